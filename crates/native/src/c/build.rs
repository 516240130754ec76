//! Builds the test program for C: the user's units, the checker and the runtime.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use heapwright_c::{Unit, symbol_address};
use heapwright_emit::harness;
use heapwright_emit::runtime::Amalgam;
use heapwright_heap::Budget;
use heapwright_report::words::list;
use heapwright_shape::Diagnostic;

use super::Recipe;
use super::server::launch;
use crate::build::{Harness, Sanitize};
use crate::error::Error;
use crate::server::{Limits, Server};

const RUNTIME: [(&str, &str); 6] = [
    ("harness.c", include_str!("../../runtime/harness.c")),
    ("survey.h", include_str!("../../runtime/survey.h")),
    ("cases.h", include_str!("../../runtime/cases.h")),
    ("input.h", include_str!("../../runtime/input.h")),
    ("arena.h", include_str!("../../runtime/arena.h")),
    ("subject.h", include_str!("../../runtime/subject.h")),
];

/// The names of our own units, by which their frames are told from the user's.
pub(crate) const OWN_FILES: [&str; 3] =
    ["heapwright_unit.c", "heapwright_checker.c", "heapwright_runtime.c"];

/// With these, what no op reaches need not link. The last is for the linker.
pub(crate) const DROP_UNREACHED: [&str; 3] =
    ["-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"];

/// What the user's code is compiled with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Instrument<'a> {
    /// What to give `-fsanitize=`.
    Sanitizers(&'a str),
    Coverage,
}

impl Harness {
    /// The object file of each of the user's units.
    pub(crate) fn units(&self) -> &[PathBuf] {
        &self.objects[2..]
    }

    /// Whether it links even if the code that no op reaches is kept.
    pub(crate) fn links_whole(&self, recipe: Recipe) -> bool {
        let mut flags = recipe.link_flags(&self.sanitizers);
        flags.retain(|flag| !DROP_UNREACHED.contains(&flag.as_str()));
        recipe.program.compiler.link(&self.objects, &flags).is_ok()
    }

    /// With as many of the sanitizers as work.
    pub(crate) fn for_c(
        recipe: Recipe,
        sanitize: &Sanitize,
        limits: Limits,
        budget: &Budget,
    ) -> Result<(Harness, Server), Error> {
        let lists = match sanitize {
            Sanitize::Available => vec!["address,undefined", "undefined", ""],
            Sanitize::Exactly(list) => vec![&**list],
        };
        let mut shortfall = None;
        for list in lists {
            let started = recipe
                .link(Instrument::Sanitizers(list))
                .and_then(|harness| Ok((Server::start(&harness, limits, budget)?, harness)));
            let error = match started {
                Ok((server, harness)) => return Ok((Harness { shortfall, ..harness }, server)),
                Err(error @ Error::Build { .. }) if !list.is_empty() => error,
                Err(error) => return Err(error),
            };
            let cause = recipe.program.compiler.sanitizer(list)?.err().ok_or(error)?;
            shortfall.get_or_insert(cause);
        }
        let cause = Diagnostic::unplaced(shortfall.unwrap_or_default());
        Err(Error::Invalid(cause.help("to test without sanitizers, pass --sanitize none")))
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_whitespace().map(String::from)
}

impl Recipe<'_> {
    /// How to compile one of the user's units, here and in a reproducer.
    pub fn flags(&self, unit: &Unit, sanitizers: &str) -> Vec<String> {
        let mut flags: Vec<String> = words("-g -O1").chain(unit.flags.iter().cloned()).collect();
        // Otherwise the compiler may drop an allocation that leaks, or a loop that never ends.
        flags.extend(words(
            "-w -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free",
        ));
        if self.program.compiler.is_clang() {
            flags.push("-fno-finite-loops".into());
        }
        let chosen = self.spec.choices.iter().map(|choice| &choice.function);
        let allocator = self.spec.allocator.iter().map(|allocator| &allocator.allocate);
        if chosen.clone().chain(allocator).any(|function| function.defined) {
            flags.extend(words("-O0 -fpatchable-function-entry=14"));
        }
        flags.extend(
            chosen
                .filter(|function| !function.defined)
                .map(|function| format!("-fno-builtin-{}", function.name)),
        );
        if !sanitizers.is_empty() {
            flags.extend([format!("-fsanitize={sanitizers}"), "-fno-sanitize-recover=all".into()]);
        }
        if sanitizers.contains("undefined") {
            // It depends on the optimiser, and rejects sentinels that are cast to their nodes' type.
            flags.push("-fno-sanitize=object-size".into());
        }
        flags.extend(DROP_UNREACHED[..2].iter().map(ToString::to_string));
        flags
    }

    pub fn link_flags(&self, sanitizers: &str) -> Vec<String> {
        let sanitize = (!sanitizers.is_empty()).then(|| format!("-fsanitize={sanitizers}"));
        sanitize
            .into_iter()
            .chain(words(DROP_UNREACHED[2]))
            .chain(self.program.link_flags.iter().cloned())
            .chain(words("-lm"))
            .collect()
    }

    pub fn link(&self, instrument: Instrument) -> Result<Harness, Error> {
        // The runtime's reference to `__gcov_dump` is weak, which alone would not bring it in.
        let (sanitizers, compiling, linking) = match instrument {
            Instrument::Sanitizers(list) => (list, "", ""),
            Instrument::Coverage => ("", "-O0 -g0 --coverage", "--coverage -Wl,-u,__gcov_dump"),
        };
        let Recipe { program, spec, ops, .. } = *self;
        let own = "-std=gnu11 -w -fno-strict-aliasing -fwrapv -fno-delete-null-pointer-checks -fno-omit-frame-pointer -O2";
        let mut runtime = Amalgam::for_harness(&RUNTIME);
        runtime.add("harness.c");
        let mut jobs = vec![
            (OWN_FILES[2], runtime.text, words(own).collect()),
            (OWN_FILES[1], harness::checker(spec, ops, &RUNTIME), words(own).collect()),
        ];
        for (index, unit) in program.units.iter().enumerate() {
            let mut flags = self.flags(unit, sanitizers);
            flags.extend(words("-fno-omit-frame-pointer -fno-lto -Wno-incompatible-pointer-types"));
            flags.extend(words(compiling));
            jobs.push((OWN_FILES[0], unit.text() + &harness::exports(spec, index, ops), flags));
        }
        let objects = self.compile(&jobs)?;
        let mut link_flags = self.link_flags(sanitizers);
        link_flags.extend(words(linking));
        let executable = program.compiler.link(&objects, &link_flags).map_err(explain_link)?;
        let anchor = symbol_address(&executable, "hw_heap").ok_or_else(|| {
            Error::Invalid(
                Diagnostic::unplaced("the test program has no symbols")
                    .help("take -s out of `ldflags`"),
            )
        })?;
        let globals = program.writable_globals(&executable, &objects[2..])?;
        let globals: Vec<_> = globals
            .into_iter()
            .map(|(address, size)| (address.wrapping_sub(anchor), size))
            .collect();
        Ok(Harness {
            launch: launch(executable, &globals, &program.env),
            objects,
            sanitizers: sanitizers.into(),
            shortfall: None,
        })
    }

    fn compile(&self, jobs: &[(&str, String, Vec<String>)]) -> Result<Vec<PathBuf>, Error> {
        let mut objects: Vec<_> = jobs.iter().map(|_| Ok(PathBuf::new())).collect();
        let queue = Mutex::new(jobs.iter().zip(&mut objects));
        let compiler = &self.program.compiler;
        std::thread::scope(|scope| {
            for _ in 0..self.jobs.clamp(1, jobs.len()) {
                scope.spawn(|| {
                    while let Some(((name, text, flags), object)) =
                        queue.lock().ok().and_then(|mut queue| queue.next())
                    {
                        *object = compiler.compile(name, text, flags);
                    }
                });
            }
        });
        // The user's errors come first, since they may be the cause of ours.
        let objects = objects.into_iter().enumerate().rev().map(|(index, object)| match object {
            Err(error @ heapwright_c::Error::Compile { .. }) if index < 2 => {
                Err(Error::Internal(error.to_string()))
            }
            other => Ok(other?),
        });
        let mut objects = objects.collect::<Result<Vec<_>, _>>()?;
        objects.reverse();
        Ok(objects)
    }
}

/// The linker's own account of a missing symbol is mostly paths into the cache.
fn explain_link(error: heapwright_c::Error) -> Error {
    let heapwright_c::Error::Compile { summary, output } = error else { return error.into() };
    let missing: BTreeSet<String> = output.lines().filter_map(missing_symbol).collect();
    if missing.is_empty() {
        return Error::Build { summary, output };
    }
    let message = format!("{summary}: nothing defines {}", list(&Vec::from_iter(missing)));
    let help =
        "name the defining file with `source`, or the library with `ldflags` or `pkg_config`";
    Error::Invalid(Diagnostic::unplaced(message).help(help))
}

/// As GNU ld and gold, or lld and mold, name it.
fn missing_symbol(line: &str) -> Option<String> {
    let (_, name) =
        line.split_once("undefined reference to ").or(line.split_once("undefined symbol: "))?;
    // A sanitizer that is not installed is explained elsewhere.
    let name = Some(name.trim_matches(['`', '\''])).filter(|name| !name.contains("san_"))?;
    Some(format!("`{name}`"))
}

//! Finds out by compiling where `guard.c` can go: in a unit of its own, or at the end of a source.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use heapwright_c::{CProgram, Include, Unit};
use heapwright_emit::{Guards, Scope, UnitView};
use heapwright_shape::ir::{ExprKind, PredId, Stmt, StmtKind};
use heapwright_shape::visit::walk_exprs;
use heapwright_shape::{Diagnostic, Entity, Program, Spec};

use crate::error::Error;
use crate::reproducer::relative;

/// To be defined while the program is read for [`Wrap`], so that a source can include old guards.
pub const WRAPPING: &str = "HEAPWRIGHT_WRAP";
const MAX_ERROR_LINES: usize = 30;

/// What to make guards for.
pub struct Wrap<'a> {
    pub program: &'a CProgram,
    pub spec: &'a Spec,
    /// The shape file's name.
    pub origin: &'a str,
    pub preds: &'a [PredId],
    pub ops: &'a [usize],
    pub after: bool,
    /// Where the files will be.
    pub folder: &'a Path,
}

pub struct Wrapped {
    pub header: String,
    pub source: String,
    /// The file at whose end `guard.c` must be included, if it cannot stand alone.
    pub host: Option<String>,
}

/// One way for `guard.c` to learn of the program.
enum Placement {
    Beside(Vec<Include>),
    AtEnd,
}

impl Wrap<'_> {
    pub fn run(&self) -> Result<Wrapped, Error> {
        self.refuse_code()?;
        let (constants, none) = (self.constants(), BTreeMap::new());
        let mut rejection = String::new();
        for (index, placement) in self.placements() {
            let unit = &self.program.units[index];
            let declares = |ty| match placement {
                Placement::Beside(_) => self.program.units.iter().any(|unit| unit.declares(ty)),
                Placement::AtEnd => unit.declares(ty),
            };
            let scope =
                Scope { spec: self.spec, unit: Some(UnitView { index, declares: &declares }) };
            // A constant's name may be private although the types are not.
            for constants in [&constants, &none] {
                let Wrap { origin, preds, ops, after, .. } = *self;
                let guards = Guards { scope, origin, preds, ops, after, constants };
                let known = placement.known(unit);
                match self.compile(unit, &guards.source(&(known + &guards.header()))) {
                    Ok(()) => return Ok(self.files(&guards, unit, &placement)),
                    Err(heapwright_c::Error::Compile { output, .. }) => rejection = output,
                    Err(error) => return Err(error.into()),
                }
            }
        }
        Err(Error::Build {
            summary: "guard.c compiles neither with the program's headers nor at the end of any one source".into(),
            output: rejection.split_inclusive('\n').take(MAX_ERROR_LINES).collect::<String>()
                + "help: declare what the shape file names in a header, or leave some out with --pred, --op or --no-ops\n",
        })
    }

    /// Nothing says what a validator reads, so no guard could make it safe to run.
    fn refuse_code(&self) -> Result<(), Error> {
        let Spec { preds, ops, .. } = self.spec;
        let mut bodies: Vec<&[Stmt]> =
            self.preds.iter().map(|&id| &*preds[id].body.stmts).collect();
        for op in self.ops.iter().map(|&op| &ops[op]) {
            bodies.extend([&*op.body.stmts].into_iter().chain(self.after.then_some(&*op.after)));
        }
        let called = bodies.iter().flat_map(|stmts| self.spec.reachable(stmts));
        let is_code = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Validate { .. });
        let mut used = called.chain(self.preds.iter().copied()).map(|id| &preds[id]);
        let Some(code) = used.find(|pred| pred.body.stmts.iter().any(is_code)) else {
            return Ok(());
        };
        let message =
            format!("`{}` is code, which a guard cannot run safely on a corrupt heap", code.name);
        let help = "write it as a predicate, or leave it out with --pred, --op or --no-ops";
        Err(Error::Invalid(Diagnostic::error(code.span, message).help(help)))
    }

    /// The best first. System headers are included only if the program's own are not enough.
    fn placements(&self) -> Vec<(usize, Placement)> {
        let units = &self.program.units;
        let (own, all) = (headers(units, false), headers(units, true));
        let more = (all != own).then_some(all);
        let beside = [own].into_iter().chain(more).map(|headers| (0, Placement::Beside(headers)));
        beside.chain((0..units.len()).map(|unit| (unit, Placement::AtEnd))).collect()
    }

    fn compile(&self, unit: &Unit, text: &str) -> Result<(), heapwright_c::Error> {
        let ours = ["-std=gnu11", "-O0", "-Wno-error", "-Werror=implicit-function-declaration"];
        let flags: Vec<String> = unit.flags.iter().cloned().chain(ours.map(String::from)).collect();
        self.program.compiler.compile("guard.c", text, &flags).map(drop)
    }

    /// The program's constants that the shape file names.
    fn constants(&self) -> BTreeMap<String, i128> {
        let Spec { preds, ops, sources, .. } = self.spec;
        let of_ops = ops.iter().flat_map(|op| [&op.body.stmts, &op.after]);
        let mut constants = BTreeMap::new();
        for stmts in preds.iter().map(|pred| &pred.body.stmts).chain(of_ops) {
            walk_exprs(stmts, &mut |expr| {
                let name = sources.text(expr.span);
                if let (ExprKind::Int(_), Ok(Some(Entity::Constant(value)))) =
                    (&expr.kind, self.program.entity(name))
                {
                    constants.insert(name.to_owned(), value);
                }
            });
        }
        constants
    }

    fn files(&self, guards: &Guards, unit: &Unit, placement: &Placement) -> Wrapped {
        let (includes, host) = match placement {
            Placement::Beside(headers) => {
                let lines: String = headers.iter().map(|header| self.include(header)).collect();
                let repeatable = self.compile(unit, &placement.known(unit).repeat(2)).is_ok();
                let once = "#if __INCLUDE_LEVEL__ == 0 // a file that includes this one has them";
                (if repeatable { lines } else { format!("{once}\n{lines}#endif\n") }, None)
            }
            Placement::AtEnd => {
                let host = host_name(unit);
                let plain =
                    host.replace(|c: char| !c.is_alphanumeric() && !"._-/".contains(c), "_");
                let error = format!(
                    "#error \"include guard.c at the end of {plain}, which has what it needs\""
                );
                (format!("#if __INCLUDE_LEVEL__ == 0\n{error}\n#endif\n"), Some(host))
            }
        };
        let source = guards.source(&format!(
            "#ifndef {WRAPPING} // defined while this file's replacement is made\n\n\
             {includes}\n#include \"guard.h\"\n"
        )) + "#endif\n";
        Wrapped { header: guards.header(), source, host }
    }

    /// By its path from the folder, and by its name alone should the files be moved apart.
    fn include(&self, header: &Include) -> String {
        let Include::File(path) = header else { return include_line(header) };
        let near = relative(path, self.folder);
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        let [near, name] = [near, name].map(|path| include_line(&Include::File(path)));
        if near == name {
            return near;
        }
        let quoted = near.trim_start_matches("#include ").trim_end();
        format!("#if __has_include({quoted})\n{near}#else\n{name}#endif\n")
    }
}

impl Placement {
    /// What comes before `guard.c`'s own text, with absolute paths.
    fn known(&self, unit: &Unit) -> String {
        match self {
            Placement::Beside(headers) => headers.iter().map(include_line).collect(),
            Placement::AtEnd => unit.text(),
        }
    }
}

fn include_line(include: &Include) -> String {
    match include {
        Include::File(path) if !path.to_string_lossy().contains('"') => {
            format!("#include \"{}\"\n", path.display())
        }
        Include::File(path) => format!("#include <{}>\n", path.display()),
        Include::System(name) => format!("#include <{name}>\n"),
    }
}

fn c_file(include: &Include) -> Option<&Path> {
    match include {
        Include::File(path) if path.extension().is_some_and(|end| end == "c") => Some(path),
        _ => None,
    }
}

fn host_name(unit: &Unit) -> String {
    let source = unit.includes.iter().find_map(c_file).and_then(Path::file_name);
    source.map_or("the source".into(), |name| name.to_string_lossy().into())
}

/// The sources that are headers, and the headers that the others include.
fn headers(units: &[Unit], with_system: bool) -> Vec<Include> {
    let mut found = Vec::new();
    for source in units.iter().flat_map(|unit| &unit.includes) {
        let more = c_file(source)
            .map_or_else(|| vec![source.clone()], |path| included_by(path, with_system));
        for header in more {
            if c_file(&header).is_none() && !found.contains(&header) {
                found.push(header);
            }
        }
    }
    found
}

/// What a C file includes outside any `#if`. This is only a guess, which compiling then tests.
fn included_by(source: &Path, with_system: bool) -> Vec<Include> {
    let text = std::fs::read(source).unwrap_or_default();
    let (mut depth, mut found) = (0, Vec::new());
    for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
        let Some(directive) = line.trim().strip_prefix('#').map(str::trim_start) else { continue };
        depth += i32::from(directive.starts_with("if")) - i32::from(directive.starts_with("endif"));
        let Some(operand) = directive.strip_prefix("include").filter(|_| depth == 0) else {
            continue;
        };
        let name = operand.split(['"', '<', '>']).nth(1).unwrap_or("guard.h");
        let (quoted, beside) = (operand.trim_start().starts_with('"'), source.with_file_name(name));
        match Path::new(name).file_stem() {
            Some(stem) if stem == "guard" => {}
            _ if quoted && beside.is_file() => found.push(Include::File(beside)),
            _ if quoted || with_system => found.push(Include::System(name.into())),
            _ => {}
        }
    }
    found
}

//! Dividing the sources into translation units that compile and can be linked together.

use std::collections::{BTreeSet, HashMap};

use crate::compiler::Compiler;
use crate::probe::{self, Probe};
use crate::settings::{Settings, Source};
use crate::unit::{Include, Unit};
use crate::{messages, process};
use heapwright_toolchain::Error;

/// The sources of each unit.
type Plan<'a> = Vec<Vec<&'a Source>>;

/// The units of the first plan that works, and what their probes found.
pub fn choose(
    compiler: &Compiler,
    settings: &Settings,
    names: &BTreeSet<String>,
) -> Result<(Vec<Unit>, Vec<Probe>), Error> {
    let attempt = |plan: &Plan| attempt(compiler, settings, names, plan);
    let usual = headers_with_next(&settings.sources);
    let first_error = match attempt(&usual) {
        Err(error @ Error::Compile { .. }) => error,
        settled => return settled,
    };
    let mut tried = vec![usual];
    for plan in alternatives(&settings.sources) {
        if plan.is_empty() || tried.contains(&plan) {
            continue;
        }
        match attempt(&plan) {
            Err(halted @ Error::Halted(_)) => return Err(halted),
            Ok(found) if covers(&plan, &found.1, &settings.sources) => return Ok(found),
            _ => tried.push(plan),
        }
    }
    Err(first_error)
}

/// Each header joins the next `.c` file, or the last one if none follows.
fn headers_with_next(sources: &[Source]) -> Plan<'_> {
    let parts = sources.split_inclusive(|source| !source.include.is_header());
    let mut plan: Plan = Vec::new();
    for part in parts {
        match plan.last_mut() {
            Some(last) if part.iter().all(|source| source.include.is_header()) => last.extend(part),
            _ => plan.push(part.iter().collect()),
        }
    }
    if plan.is_empty() { vec![Vec::new()] } else { plan }
}

/// The headers in a unit of their own; all in one unit; and the headers left to the `.c` files to
/// include, which suits one that defines functions and has no guard.
fn alternatives(sources: &[Source]) -> [Plan<'_>; 3] {
    let (headers, files): (Vec<_>, Vec<_>) = sources.iter().partition(|s| s.include.is_header());
    let alone: Plan = files.into_iter().map(|file| vec![file]).collect();
    let apart = alone.iter().cloned().chain([headers]).filter(|unit| !unit.is_empty()).collect();
    [apart, vec![sources.iter().collect()], alone]
}

/// Whether each source that the plan leaves out is included by another.
fn covers(plan: &Plan, probes: &[Probe], sources: &[Source]) -> bool {
    let mut left_out = sources.iter().filter(|s| !plan.iter().any(|unit| unit.contains(s)));
    left_out.all(|source| match &source.include {
        Include::File(path) => probes.iter().any(|probe| probe.inputs.reads(path)),
        Include::System(_) => false,
    })
}

/// The units of the usual plan, which no compiler has seen.
pub fn untried(settings: &Settings) -> Result<Vec<Unit>, Error> {
    units(settings, &headers_with_next(&settings.sources))
}

fn units(settings: &Settings, plan: &Plan) -> Result<Vec<Unit>, Error> {
    let mut units = Vec::new();
    for (index, sources) in plan.iter().enumerate() {
        let includes = sources.iter().map(|source| source.include.clone()).collect();
        units.push(Unit {
            includes,
            flags: settings.flags_for(sources)?,
            index,
            ..Unit::default()
        });
    }
    Ok(units)
}

fn attempt(
    compiler: &Compiler,
    settings: &Settings,
    names: &BTreeSet<String>,
    plan: &Plan,
) -> Result<(Vec<Unit>, Vec<Probe>), Error> {
    let units = units(settings, plan)?;
    let probes = process::in_parallel(&units, |unit| {
        probe::run(compiler, unit, names).map_err(|error| explain(error, unit, &plan[unit.index]))
    });
    let probes = probes.into_iter().collect::<Result<Vec<_>, _>>()?;
    refuse_duplicates(&units, &probes)?;
    Ok((units, probes))
}

/// Restates an error in terms of the user's files.
fn explain(error: Error, unit: &Unit, sources: &[&Source]) -> Error {
    let Error::Compile { output, .. } = &error else { return error };
    let first = messages::errors(output).next();
    if let Some((probe::FILE, line)) = first
        && let Some(index) = unit.include_on(line)
        && let Include::System(name) = &unit.includes[index]
        && output.contains("fatal error")
    {
        return Error::setup(
            Some(sources[index].span),
            format!("<{name}> is not on the include path"),
        )
        .help("install its development package, or add its folder with `cflags` or `pkg_config`");
    }
    let ours = first.is_none_or(|(file, _)| file == probe::FILE);
    match messages::without_scaffolding(error, probe::FILE) {
        // The compiler rejected a flag, or reached the end with something still open.
        Error::Compile { output, .. } if ours => {
            let lines = output.lines().map(|line| match line.strip_prefix(probe::FILE) {
                Some(rest) => {
                    let rest = rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit());
                    format!("{}:{rest}\n", unit.name())
                }
                None => format!("{line}\n"),
            });
            let summary = format!("{} does not compile", unit.name());
            Error::Compile { summary, output: lines.collect() }
        }
        other => other,
    }
}

fn refuse_duplicates(units: &[Unit], probes: &[Probe]) -> Result<(), Error> {
    let mut owners = HashMap::new();
    let mut output = String::new();
    for (unit, probe) in units.iter().zip(probes) {
        for symbol in &probe.exported {
            if let Some(earlier) = owners.insert(symbol, unit) {
                let (a, b) = (earlier.name(), unit.name());
                output += &format!("`{symbol}` is defined in both {a} and {b}\n");
            }
        }
    }
    if output.is_empty() {
        return Ok(());
    }
    Err(Error::Compile { summary: "the sources cannot be linked together".into(), output })
}

/// Has one unit give an external definition to each `inline` function that none defines. Without
/// it, a call that the compiler does not inline would not link.
pub fn instantiate_inlines(units: &mut [Unit], probes: &[Probe]) {
    let mut defined: BTreeSet<&String> = probes.iter().flat_map(|probe| &probe.exported).collect();
    for (unit, probe) in units.iter_mut().zip(probes) {
        let scan = &probe.scan;
        let usable = scan.inline.iter().filter(|name| scan.object_macro(name).is_none());
        unit.instantiated = usable.filter(|name| defined.insert(name)).cloned().collect();
    }
}

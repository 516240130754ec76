//! A reproducer in C, for where it will be built: with paths from its own folder, and its command.

use std::path::Path;

use heapwright_c::{CProgram, Include, Unit};
use heapwright_emit::{Reproducer, Scope, UnitView, shell_word};
use heapwright_shape::Spec;

use super::Recipe;
use super::build::DROP_UNREACHED;
use crate::build::Harness;
use crate::reproducer::{Case, relative, with_env};

/// The lines that bring in a unit, for a file in `folder`.
pub fn include_lines(unit: &Unit, folder: &Path) -> String {
    let (mut unit, folder) =
        (unit.clone(), folder.canonicalize().unwrap_or_else(|_| folder.into()));
    for include in &mut unit.includes {
        if let Include::File(path) = include {
            *path = relative(path, &folder);
        }
    }
    unit.text()
}

/// A flag as a word for the shell, with its path taken from `folder`.
fn flag(flag: &str, folder: &Path) -> String {
    let (name, path) = flag.split_at(flag.find('/').unwrap_or(flag.len()));
    if ["", "-I", "-L", "-isystem", "-iquote", "-idirafter", "-include"].contains(&name)
        && (Path::new(path).exists() || Path::new(path).starts_with(folder))
    {
        return shell_word(&format!("{name}{}", relative(Path::new(path), folder).display()));
    }
    shell_word(flag)
}

/// The checks are C99, and read memory at other types than it was written.
fn flags(recipe: Recipe, unit: &Unit, sanitizers: &str) -> Vec<String> {
    let is_old =
        |flag: &str| ["-ansi", "-std=c89", "-std=c90", "-std=gnu89", "-std=gnu90"].contains(&flag);
    let mut flags = recipe.flags(unit, sanitizers);
    flags.iter_mut().filter(|flag| is_old(flag)).for_each(|flag| *flag = "-std=gnu99".into());
    // gcc assumes strict aliasing from -O2 on.
    if recipe.program.compiler.is_clang() || unit.flags.iter().any(|flag| flag.starts_with("-O")) {
        flags.push("-fno-strict-aliasing".into());
    }
    flags
        .iter_mut()
        .filter(|flag| flag.starts_with("-fno-builtin-"))
        .for_each(|flag| *flag = "-fno-builtin".into());
    flags.dedup();
    flags
}

/// How a file that needs only a compiler is to be built.
#[derive(Clone, Copy)]
pub struct Linking<'a> {
    pub sanitizers: &'a str,
    /// The program links without dropping what is not reached.
    pub whole: bool,
    /// More flags, as shell text that starts with a space.
    pub more: &'a str,
}

impl<'a> Linking<'a> {
    pub fn of(harness: &'a Harness, recipe: Recipe) -> Self {
        Linking { sanitizers: &harness.sanitizers, whole: harness.links_whole(recipe), more: "" }
    }
}

/// The unit that knows most of the types.
pub fn richest_unit(program: &CProgram, spec: &Spec) -> usize {
    let known = |unit: &Unit| spec.schema.types.ids().filter(|&ty| unit.declares(ty)).count();
    let units = program.units.iter().enumerate().rev();
    units.max_by_key(|(_, unit)| known(unit)).map_or(0, |(index, _)| index)
}

pub fn command(
    recipe: Recipe,
    home: Option<usize>,
    linking: Linking,
    path: &Path,
    folder: &Path,
) -> String {
    command_for(recipe, (&recipe.program.units, home), linking, path, folder)
}

/// The same, with other units in place of the program's.
pub fn command_for(
    recipe: Recipe,
    (units, home): (&[Unit], Option<usize>),
    Linking { sanitizers, whole, more }: Linking,
    path: &Path,
    folder: &Path,
) -> String {
    let program = recipe.program;
    let needless: &[&str] = if whole { &DROP_UNREACHED } else { &[] };
    let join = |flags: &[String]| {
        let needed = flags.iter().filter(|word| !needless.contains(&word.as_str()));
        needed.map(|word| flag(word, folder)).collect::<Vec<_>>().join(" ")
    };
    let cc = program
        .compiler
        .command()
        .iter()
        .map(|word| shell_word(word))
        .collect::<Vec<_>>()
        .join(" ");
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (mut steps, mut inputs) = (Vec::new(), vec![format!("{stem}.c")]);
    for (index, unit) in units.iter().enumerate().filter(|(index, _)| Some(*index) != home) {
        let (flags, number) = (join(&flags(recipe, unit, sanitizers)), index + 1);
        steps.push(format!("{cc} {flags} -DHW_UNIT={number} -c {stem}.c -o {stem}.{number}.o"));
        inputs.push(format!("{stem}.{number}.o"));
    }
    let own = flags(recipe, home.map_or(&Unit::default(), |home| &units[home]), sanitizers);
    let link: Vec<String> = recipe
        .link_flags(sanitizers)
        .into_iter()
        .filter(|flag| !flag.starts_with("-fsanitize="))
        .collect();
    steps.push(format!(
        "{cc} {}{more} {} {} -o {stem}.out",
        join(&own),
        inputs.join(" "),
        join(&link)
    ));
    steps.push(with_env(&program.env, format!("./{stem}.out")));
    steps.join(" && ")
}

pub fn text(recipe: Recipe, case: &Case, path: &Path, folder: &Path) -> String {
    let Recipe { program, spec, .. } = recipe;
    let home = spec.ops[case.op].call.unit;
    let declares = |ty| program.units[home].declares(ty);
    let text = |home: Option<usize>, includes: &[String]| {
        Reproducer {
            scope: Scope { spec, unit: home.map(|index| UnitView { index, declares: &declares }) },
            includes,
            op: case.op,
            input: case.input,
            script: case.script,
            fail_alloc: case.limits.fail_alloc,
            seconds: case.seconds(),
            command: &command(recipe, home, Linking::of(case.harness, recipe), path, folder),
            story: &case.story,
        }
        .text()
    };
    // Beside the program's own code, ours can use its names, but can also clash with them.
    let absolute: Vec<String> = program.units.iter().map(Unit::text).collect();
    let mut trial = flags(recipe, &program.units[home], &case.harness.sanitizers);
    trial.push("-fsyntax-only".into());
    let fits =
        program.compiler.compile("reproducer.c", &text(Some(home), &absolute), &trial).is_ok();
    let includes: Vec<String> =
        program.units.iter().map(|unit| include_lines(unit, folder)).collect();
    text(fits.then_some(home), &includes)
}

//! C is compiled again, with a probe on the goal's line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_c::{CProgram, Include, PROBE, Statements, Unit};
use heapwright_calls::{Entries, Error};
use heapwright_emit::{Rig, Watch, harness};
use heapwright_heap::Budget;
use heapwright_llvm::{Assembly, is_users};
use heapwright_machine::Program;
use heapwright_machine::ir::{Block, Exit, FunctionId, Instr, Line, Module, Operand};
use heapwright_native::Probe;
use heapwright_report::FileError;
use heapwright_report::words::nearby;
use heapwright_shape::Spec;

use super::{Criterion, Goal, Ground, Start, globals, no_code};
use crate::entrance::Entrance;
use crate::path::outside::Source;
use crate::study::code::Code;

/// Without a body, each ends the program unless its argument is true.
const ASSUMERS: [&str; 3] = ["__VERIFIER_assume", "__CPROVER_assume", "klee_assume"];

pub fn ground<'a>(
    program: &'a CProgram,
    entrance: &Entrance,
    goal: &Goal,
    budget: &Budget,
) -> Result<Ground<'a>, Error> {
    let (mut spec, mut rig, mut probe) = (entrance.spec.clone(), Rig::default(), None);
    let (mut module, title) = match goal {
        Goal::Line { file, line, condition } => {
            let (found, watch) = (
                locate(program, file.as_deref(), *line)?,
                Watch::Probe { name: PROBE, condition: condition.clone() },
            );
            let title = format!("{}:{line}", nearby(&found.file).display());
            let module = probed(program, &spec, (&found, &watch, &title), budget)?;
            (probe, rig.watch) = (Some(found), Some(watch));
            (module, title)
        }
        Goal::Call(name) => (lower(program, &program.units, &spec)?, format!("`{name}`")),
        Goal::All(_) => (lower(program, &program.units, &spec)?, String::new()),
    };
    let roots = roots(&module, program, entrance, &mut rig)?;
    if let Goal::Call(name) = goal {
        let is_defined = define(
            &mut module,
            name,
            true,
            vec![block(vec![Instr::Pass(0)], Exit::Abort("the goal is met".into()))],
        );
        rig.watch = Some(Watch::Call { function: name.clone(), is_defined });
    }
    for name in ASSUMERS {
        let ways = Exit::Branch { condition: Operand::Reg(0), then: 1, otherwise: 2 };
        let exits = [ways, Exit::Return(Vec::new()), Exit::Abort("an assumption fails".into())];
        let is_assumed =
            module.functions.iter().any(|it| it.name.text == name && it.blocks.is_empty());
        define(&mut module, name, false, exits.map(|exit| block(Vec::new(), exit)).into());
        rig.assumers.extend(is_assumed.then(|| name.into()));
    }
    let reachable = module.reachable(roots.iter().copied());
    let targets = match goal {
        Goal::All(Criterion::Branches) => module.mark_branches(&reachable, &is_users),
        Goal::All(Criterion::Statements) => module.mark_lines(&reachable, &is_users),
        _ => Vec::new(),
    };
    if entrance.is_free && !entrance.ops.is_empty() {
        spec.schema.symbols = globals::inputs(program, &module, &reachable);
    }
    let records = module
        .records
        .iter()
        .map(|name| Some(entrance.records.iter().find(|it| it.0 == *name)?.1))
        .collect();
    let entries = Entries::symbolic(
        program.into(),
        &Spec { program: Some(Arc::new(Program::new(module))), ..spec.clone() },
    )?;
    let mut code = study(&entries, &spec, entrance, &roots);
    let (module, mut sources) = (entries.program.module(), rustc_hash::FxHashMap::default());
    for (id, function) in
        (0..).zip(&module.functions).filter(|(_, function)| function.blocks.is_empty())
    {
        let (name, index) = (&function.name.text, code.index_of(id));
        match Source::named(name, if module.has_short_pointers { 32 } else { 64 }) {
            Some(source) => {
                rig.sources.push((name.clone(), source.carrier()));
                code.sources.extend(index);
                sources.insert(id, source);
            }
            None => rig.stubs.extend(index.map(|_| name.clone())),
        }
    }
    let start = if entrance.ops.is_empty() {
        Start::Main(roots[0])
    } else {
        Start::Ops(entrance.ops.clone())
    };
    let (program, is_free) = (program.into(), entrance.is_free);
    Ok(Ground {
        program,
        spec,
        entries,
        code,
        start,
        is_free,
        records,
        sources,
        targets,
        title,
        rig,
        probe,
    })
}

fn study(entries: &Entries, spec: &Spec, entrance: &Entrance, roots: &[FunctionId]) -> Code {
    let (program, types) = (&entries.program, &spec.schema.types);
    let pointers = |op: Option<&usize>| {
        let arguments = op.iter().flat_map(|&&op| &entries.ops[op].arguments);
        arguments.map(|(_, ty)| ty.is_none_or(|ty| types.pointee(ty).is_some())).collect()
    };
    let starts = Vec::from_iter(
        roots.iter().enumerate().map(|(at, &root)| (root, pointers(entrance.ops.get(at)))),
    );
    let passed = Vec::from_iter(
        spec.schema.symbols.iter().filter_map(|it| program.function(&it.name, it.unit)),
    );
    let mut code = Code::of_module(program, &starts, &passed);
    for global in spec.schema.symbols.iter().filter_map(|it| program.global(&it.name, it.unit)) {
        code.globals[global as usize].is_input = true;
    }
    code
}

/// The functions at which runs start.
fn roots(
    module: &Module,
    program: &CProgram,
    entrance: &Entrance,
    rig: &mut Rig,
) -> Result<Vec<FunctionId>, Error> {
    let find = |name: &str| {
        module.functions.iter().position(|it| it.name.text == name && !it.blocks.is_empty())
    };
    if module.has_short_pointers && !module.initialisers.is_empty() {
        return Err(Error::NotModelled {
            what: "a constructor in a 32-bit program".into(),
            span: None,
        });
    } else if !entrance.ops.is_empty() {
        let thunk =
            |&op: &usize| find(&harness::thunk_name(&entrance.spec, op)).map(|id| id as FunctionId);
        let thunks = entrance.ops.iter().map(thunk).collect::<Option<_>>();
        return thunks.ok_or(Error::NotModelled { what: "this call".into(), span: None });
    }
    let main = find("main").ok_or_else(|| {
        Error::usage("the sources define no function `main`", "name another with --function")
    })?;
    let unit = module.functions[main].name.unit.unwrap_or(0);
    rig.main = Some((program.units[unit].main(), unit));
    Ok(vec![main as FunctionId])
}

fn block(steps: Vec<Instr>, exit: Exit) -> Block {
    Block {
        steps: steps.into_iter().map(|instr| (instr, Line::default())).collect(),
        exit: (exit, Line::default()),
    }
}

/// Gives a function of one parameter a body if it has none, or if that `replaces` it. True if it had one.
fn define(module: &mut Module, name: &str, replaces: bool, blocks: Vec<Block>) -> bool {
    let mut had_one = false;
    for function in module.functions.iter_mut().filter(|function| function.name.text == name) {
        had_one |= !function.blocks.is_empty();
        if replaces || function.blocks.is_empty() {
            (function.blocks, function.params) = (blocks.clone(), 1);
        }
    }
    had_one
}

fn lower(program: &CProgram, units: &[Unit], spec: &Spec) -> Result<Module, Error> {
    let ops = Vec::from_iter(0..spec.ops.len());
    Ok(Assembly::of_units(&program.compiler, units, &|unit| harness::exports(spec, unit, &ops))?
        .lower()?)
}

/// The file that the user means, and where its probe goes.
fn locate(program: &CProgram, given: Option<&Path>, line: u32) -> Result<Probe, Error> {
    let includes = program.units.iter().flat_map(|unit| &unit.includes);
    let sources = Vec::from_iter(
        includes.filter_map(|it| if let Include::File(path) = it { Some(path) } else { None }),
    );
    let candidates: Vec<PathBuf> = match given {
        None => sources.iter().rev().take(1).map(|&path| path.clone()).collect(),
        Some(given) => {
            let named =
                sources.iter().filter(|path| path.ends_with(given)).map(|&path| path.clone());
            named
                .chain([given.into()])
                .chain(sources.iter().map(|path| path.with_file_name(given)))
                .collect()
        }
    };
    let file = candidates
        .iter()
        .filter(|path| path.is_file())
        .find_map(|path| path.canonicalize().ok())
        .ok_or_else(|| {
            let known =
                Vec::from_iter(sources.iter().map(|path| nearby(path).display().to_string()));
            let message =
                format!("there is no source {}", given.unwrap_or(Path::new("file")).display());
            Error::usage(message, format!("the sources are: {}", known.join(", ")))
        })?;
    let text = std::fs::read(&file).map_err(|cause| FileError { path: file.clone(), cause })?;
    let statements = Statements::of(&text);
    let insertion =
        statements.insertion(line).ok_or_else(|| no_code(&file, line, statements.nearest(line)))?;
    Ok(Probe { file, insertion })
}

/// The code with mark 0 where the probe counts.
fn probed(
    program: &CProgram,
    spec: &Spec,
    (probe, watch, title): (&Probe, &Watch, &str),
    budget: &Budget,
) -> Result<Module, Error> {
    let folder =
        tempfile::tempdir().map_err(|cause| FileError { path: std::env::temp_dir(), cause })?;
    let (units, header) =
        (probe.place(&program.units, folder.path(), budget)?, folder.path().join("probe.h"));
    let with = |prologue: &str| {
        std::fs::write(&header, prologue)
            .map_err(|cause| FileError { path: header.clone(), cause })?;
        let mut units = units.clone();
        units.iter_mut().for_each(|unit| unit.includes.insert(0, Include::File(header.clone())));
        lower(program, &units, spec)
    };
    let is_rejected =
        |error: &Error| matches!(error, Error::Native(heapwright_native::Error::Build { .. }));
    let mut module = match (with(&watch.prologue()), watch) {
        (
            Err(Error::Native(heapwright_native::Error::Build { output, .. })),
            Watch::Probe { condition, .. },
        ) => {
            lower(program, &program.units, spec)?;
            let cause = output
                .lines()
                .find_map(|line| Some(line.split_once("error: ")?.1))
                .unwrap_or_default();
            return Err(match condition {
                Some(text) => Error::usage(
                    format!("`{text}` does not compile at {title}: {cause}"),
                    "--where takes a C expression over what is in scope there",
                ),
                None => Error::usage(
                    format!("no statement starts at {title}"),
                    "name the line on which it starts",
                ),
            });
        }
        (outcome, _) => outcome?,
    };
    let hits = BTreeSet::from_iter(
        (0..).zip(&module.functions).filter(|it| it.1.name.text == Watch::HIT).map(|it| it.0),
    );
    // A compiler leaves out what nothing calls, but it reads that all the same.
    if hits.is_empty()
        && !with(&format!("#define {PROBE} hw_undeclared\n"))
            .is_err_and(|error| is_rejected(&error))
    {
        let help =
            "it is under an `#if` that is false, or in a file that no source beside it includes";
        return Err(Error::usage(format!("{title} has no code, since it is not compiled"), help));
    }
    let steps = module
        .functions
        .iter_mut()
        .flat_map(|it| &mut it.blocks)
        .flat_map(|block| &mut block.steps);
    for (instr, _) in steps {
        if matches!(instr, Instr::Call { callee: Operand::Function(id), .. } if hits.contains(id)) {
            *instr = Instr::Pass(0);
        }
    }
    Ok(module)
}

//! Java is marked as its methods are lowered.

use std::path::Path;

use heapwright_bytecode::Watching;
use heapwright_calls::{Entries, Error};
use heapwright_emit::{Rig, Watch};
use heapwright_jvm::JavaProgram;
use heapwright_report::words::nearby;

use super::{Criterion, Goal, Ground, Start, no_code};
use crate::entrance::Entrance;
use crate::study::code::Code;

pub fn ground<'a>(
    program: &'a JavaProgram,
    entrance: &Entrance,
    goal: &Goal,
) -> Result<Ground<'a>, Error> {
    let (spec, mut rig) = (entrance.spec.clone(), Rig::default());
    let types = &spec.schema.types;
    let owners =
        entrance.ops.iter().filter_map(|&op| types.class(spec.ops[op].call.method.as_ref()?.owner));
    let outermost = |name: &str| name.split('$').next().unwrap_or(name).replace('.', "/");
    let mut names = Vec::from_iter(owners.map(|class| outermost(&class.binary_name)));
    let mut has_every_mark = false;
    let (entries, targets, title) = match goal {
        Goal::All(Criterion::Branches) => {
            let (entries, branches) = Entries::marking(program, &spec, &program.nests(names))?;
            (entries, branches.all, String::new())
        }
        Goal::Line { file, line, condition: None } => {
            let own = program
                .nests(names.clone())
                .first()
                .map(|class| program.source_of(class))
                .unwrap_or_default();
            let given = file.as_deref().unwrap_or(&own);
            let stem = given.file_stem().unwrap_or_default().to_string_lossy();
            names.extend(
                names
                    .clone()
                    .iter()
                    .map(|name| Path::new(name).with_file_name(&*stem).to_string_lossy().into()),
            );
            names.extend(
                program
                    .compiled
                    .iter()
                    .flat_map(|compiled| &compiled.classes)
                    .map(|class| class.0.clone()),
            );
            names.push(given.with_extension("").to_string_lossy().into());
            let mut classes = program.nests(names);
            classes.retain(|class| class.source_path().file_name() == given.file_name());
            let Some(file) = classes.first().map(|class| program.source_of(class)) else {
                let help = format!("the method is in {}", nearby(&own).display());
                return Err(Error::usage(format!("no class comes from {}", given.display()), help));
            };
            let Watching { program: code, lines, is_uncalled } =
                heapwright_bytecode::watching_program(program, &spec, &classes, *line);
            has_every_mark = is_uncalled;
            if !lines.contains(line) {
                return Err(no_code(
                    &file,
                    *line,
                    lines.into_iter().rev().min_by_key(|other| other.abs_diff(*line)),
                ));
            }
            rig.watch = Some(Watch::Breakpoint {
                classes: classes.iter().map(|class| class.binary_name()).collect(),
                line: *line,
            });
            (
                Entries::of_methods(program, &spec, code)?,
                Vec::new(),
                format!("{}:{line}", nearby(&file).display()),
            )
        }
        _ => {
            return Err(Error::usage(
                "--where, --statements and --property are for C",
                "in Java, name a line, or cover branches",
            ));
        }
    };
    let is_own =
        |&ty: &_| types.class(ty).is_some_and(|class| class.is_named && !class.is_abstract);
    let tags = Vec::from_iter(
        entries
            .program
            .runtime()
            .into_iter()
            .flat_map(|it| types.ids().filter(is_own).map(|ty| it.tag_of(ty))),
    );
    let mut code = Code::of_runtime(
        &entries.program,
        &Vec::from_iter(entrance.ops.iter().map(|&op| entries.ops[op].function)),
        &tags,
    );
    code.has_every_mark = has_every_mark;
    let (start, (records, sources, probe)) = (Start::Ops(entrance.ops.clone()), Default::default());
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

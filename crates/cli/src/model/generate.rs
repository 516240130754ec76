//! `heapwright generate`, for a class model.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use heapwright_finder::{Error, Finder, Goal, Sampled};
use heapwright_native::{Binding, ModelTests};
use heapwright_ocl::{Diagram, Value};
use heapwright_report::{Finding, Place, Report, Tally, Warning, words};

use super::output::Output;
use super::{MODEL, Subject, refuse};
use crate::failure::Failure;
use crate::generate::Args;
use crate::instances::Emit;
use crate::session::Session;

pub fn run(args: &Args, session: &Session) -> Result<Report, Failure> {
    let Args { pred, op, print, backtrack, sequences, sampling, .. } = args;
    refuse(
        &[(pred.is_some(), "--pred"), (op.is_some(), "--op"), (print.is_some(), "--print")],
        MODEL,
    )?;
    refuse(&[(*backtrack, "--backtrack"), (sequences.are_given(), "--calls")], MODEL)?;
    refuse(&[(args.sharding.shard.is_some(), "--shard"), (args.skip.is_some(), "--skip")], MODEL)?;
    let mut subject = Subject::open(&args.subject)?;
    let (bounds, sizes) = subject.bounds(&args.model, &args.bounds)?;
    let terms = args
        .classify
        .iter()
        .map(|text| subject.expression("--classify", text.clone()))
        .collect::<Result<Vec<_>, _>>()?;
    let (subject, model) = (&subject, &subject.model);
    if let Some(term) = terms.iter().find(|term| term.expr.ty.has_objects()) {
        let why = heapwright_shape::Diagnostic::error(
            term.expr.span,
            "objects have no identity across instances, so they cannot classify them",
        );
        return Err(Failure::of(
            &why.help(
                "give a number, a truth value, a string or a literal, or a collection of them",
            ),
            &model.sources,
        ));
    }
    let program = args.model.java(&args.building, &session.budget)?;
    let binding = Binding::new(model, program.as_ref(), "").map_err(Failure::unplaced)?;
    let emit = if args.count { Emit::None } else { args.emit };
    let mut output = Output::new(
        emit,
        subject,
        ModelTests { binding: &binding, validator: None },
        &args.running.out,
    )?;
    let (finder, goal) = (Finder::new(model, &bounds, &terms, &session.budget), Goal::valid(model));
    let (mut report, mut run) = subject.report("generate", "instance");
    let (classes, mut is_uniform) = (RefCell::default(), true);
    let mut outcome = sizes.clone().try_for_each(|size| {
        if !output.is_open() {
            return Ok(());
        }
        session.progress.restart(format!("size {size}"));
        let mut count = 0u64;
        let mut each = |diagram: Diagram, values: &[Value]| {
            count += 1;
            session.progress.advance(1);
            let spelt = values.iter().map(|value| model.spell(value, &diagram));
            output.push(
                &diagram,
                &[],
                (!values.is_empty()).then(|| ("classified", spelt.collect())).as_slice(),
            )
        };
        let outcome = match sampling.sample {
            _ if !terms.is_empty() => finder.classify(size, &classes, &mut each),
            Some(draws) => {
                let how = finder.sample((&goal, size), (draws, sampling.seed), &mut |diagram| {
                    each(diagram, &[])
                });
                how.map(|how| is_uniform &= how == Sampled::Uniformly)
            }
            None => finder.instances(&goal, size, &mut |diagram| each(diagram, &[])),
        };
        run.sizes.push(Tally {
            size,
            count: count.into(),
            complete: outcome.is_ok() && output.is_open(),
        });
        outcome
    });
    let (was_read, sizes_text) = (output.finish()?, words::sizes(&Vec::from_iter(sizes.clone())));
    let is_empty = run.sizes.iter().all(|tally| tally.size == 0 || tally.count == 0u8.into());
    if outcome.is_ok()
        && was_read
        && is_empty
        && finder.gaps().is_empty()
        && (*sizes.end() > 0 || run.count() == 0u8.into())
    {
        session.progress.restart("looking for the conflict");
        outcome = conflict(subject, &finder, sizes, run.count() > 0u8.into(), &mut report);
    }
    subject.searched(&finder, outcome, &run, &mut report);
    report.scope = match (was_read, sampling.sample) {
        (false, _) => "before the reader closed the pipe".into(),
        _ if !terms.is_empty() => format!("of {sizes_text}, one for each class of values"),
        (_, Some(_)) if is_uniform => format!("drawn uniformly from {sizes_text}"),
        (_, Some(_)) => format!("of {sizes_text}, found by a random search and so not uniform"),
        (_, None) => format!("of {sizes_text}, up to isomorphism"),
    };
    report.runs.push(run);
    Ok(report)
}

/// Says why there is no instance, or none but the empty one.
fn conflict(
    subject: &Subject,
    finder: &Finder,
    sizes: RangeInclusive<u32>,
    has_empty: bool,
    report: &mut Report,
) -> Result<(), Error> {
    let (model, sizes) = (&subject.model, (*sizes.start()).max(has_empty.into())..=*sizes.end());
    let goal = Goal::valid(model);
    // A term that has no value leaves no class, though there are instances.
    if finder.smallest(&goal, sizes.clone())?.is_some() {
        return Ok(());
    }
    let rules = finder.conflict(&goal, sizes.clone())?;
    let (names, sizes) = (subject.quoted(&rules), words::sizes(&Vec::from_iter(sizes)));
    let message = match rules.len() {
        0 => format!("the classes and their bounds allow no instance of {sizes}"),
        1 => format!("no instance of {sizes} meets {names}"),
        _ => format!("no instance of {sizes} meets {names} together, and no fewer are in conflict"),
    };
    let place = |rule: &usize| Place::of(&model.sources, model.rules[*rule].span);
    let help = "another size, or more values with --values or --domain, may allow one";
    report.extra.insert("conflict".into(), subject.names(&rules).into());
    if has_empty {
        report.warnings.push(Warning {
            message,
            help: Some(help.into()),
            place: rules.first().map(place),
        });
        return Ok(());
    }
    let others =
        rules.iter().skip(1).map(place).map(|place| ("", format!("{place}: {}", place.text)));
    report.findings.push(Finding {
        subject: subject.name.clone(),
        kind: "conflict",
        message,
        place: rules.first().map(place),
        details: others.chain([("help", help.into())]).collect(),
        extra: [("conflict".into(), subject.names(&rules).into())].into_iter().collect(),
        ..Finding::default()
    });
    Ok(())
}

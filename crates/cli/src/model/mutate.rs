//! `heapwright mutate`, for a class model.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use heapwright_finder::{Finder, Input, Mutation, Unbroken, Why};
use heapwright_native::{Binding, ModelTests, ModelValidator, Trial};
use heapwright_ocl::RuleId;
use heapwright_report::{Place, Reason, Report, Tally, Warning, words};
use serde_json::{Value, json};

use super::output::Output;
use super::{MODEL, Subject, refuse, validating};
use crate::failure::Failure;
use crate::mutate::{Args, By};
use crate::session::Session;
use crate::subject::unknown;

pub fn run(args: &Args, session: &Session) -> Result<Report, Failure> {
    refuse(&[(args.pred.is_some(), "--pred"), (args.validating.dangling, "--dangling")], MODEL)?;
    let mut subject = Subject::open(&args.subject)?;
    let (bounds, sizes) = subject.bounds(&args.model, &args.bounds)?;
    let (subject, model, budget) = (&subject, &subject.model, &session.budget);
    let native = |error| Failure::native(error, &model.sources);
    let program = args.model.java(&args.building, budget)?;
    let validator = args.validating.validator.as_ref().map(|name| {
        let program = program.as_ref().ok_or_else(|| {
            Failure::usage(
                "--validator needs Java code",
                "name it with --source FILE or --classpath PATHS",
            )
        })?;
        let meaning = (args.validating.valid_when.map(Into::into), args.validating.abort_rejects);
        ModelValidator::find(model, program, name, meaning).map_err(Failure::unplaced)
    });
    let (validator, finder) = (validator.transpose()?, Finder::new(model, &bounds, &[], budget));
    let (mut report, mut run) =
        subject.report("mutate", if validator.is_some() { "input" } else { "invalid instance" });
    let mut ignored = args
        .ignore
        .iter()
        .map(|name| rules_named(subject, name))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    validator.iter().for_each(|validator| {
        validating::leave_out_unseen(subject, &finder, validator, &mut ignored, &mut report)
    });
    let plain = Binding::new(model, program.as_ref(), "").map_err(Failure::unplaced)?;
    let tests = ModelTests {
        binding: validator.as_ref().map_or(&plain, |own| &own.binding),
        validator: validator.as_ref(),
    };
    let mut output = Output::new(args.emit(), subject, tests, &args.running.out)?;
    let start = |(program, validator)| {
        Trial::start(program, validator, args.native.limits().case_time, budget)
    };
    let mut trial =
        program.as_ref().zip(validator.as_ref()).map(start).transpose().map_err(native)?;
    let mutation = Mutation {
        finder: &finder,
        sizes: sizes.clone(),
        by_instance: args.by != Some(By::Spec),
        by_spec: (args.by != Some(By::Instance)).then_some(args.negate.unwrap_or(1).into()),
        each: args.each.unwrap_or(if validator.is_some() { 10 } else { 1 }) as usize,
        sight: validator.as_ref().map(|validator| &validator.sight),
        ignored: &ignored,
    };
    let (mut classes, mut counts, mut tried) =
        (BTreeMap::<Vec<RuleId>, u64>::new(), BTreeMap::<u32, u64>::new(), Ok(()));
    let mut each = |input: Input| {
        let count = classes.entry(input.violates()).or_default();
        if args.minimize && *count > 0 {
            return ControlFlow::Continue(());
        }
        *count += 1;
        *counts.entry(input.size).or_default() += 1;
        session.progress.advance(1);
        output.push(&input.diagram, &input.judgement.violations, &keys(subject, &input))?;
        tried = trial.as_mut().map_or(Ok(()), |trial| trial.add(input));
        if tried.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut done = None;
    let outcome = mutation.run(&mut each, &mut |size| {
        done = Some(size);
        session.progress.stage(format!("size {}", size + 1));
    });
    let tally = |size| Tally {
        size,
        count: counts.get(&size).copied().unwrap_or(0).into(),
        complete: Some(size) <= done,
    };
    run.sizes = sizes
        .clone()
        .take_while(|&size| size <= done.map_or(*sizes.start(), |done| done + 1))
        .map(tally)
        .collect();
    let (was_read, sizes) = (output.finish()?, words::sizes(&Vec::from_iter(sizes)));
    report.scope =
        if was_read { format!("from {sizes}") } else { "before the reader closed the pipe".into() };
    list_classes(subject, &classes, &mut report);
    let outcome = outcome.map(|unbroken| {
        mutation
            .by_spec
            .iter()
            .for_each(|_| explain(subject, &finder, &unbroken, &sizes, &mut report))
    });
    subject.searched(&finder, outcome, &run, &mut report);
    if let Some((mut trial, validator)) = trial.zip(validator.as_ref()) {
        run.name = validator.title();
        report.scope += " are judged as the model judges them";
        let judged = tried.and_then(|()| trial.flush()).and_then(|()| {
            validating::report(subject, &trial, validator, &args.running.out, &mut report)
        });
        match judged.map_err(native) {
            // If the search ran out of time, that has been said.
            Err(Failure::Halted(_)) if outcome.is_err() => {}
            Err(Failure::Halted(halt)) => report.doubts.push(crate::session::halted(
                halt,
                &subject.name,
                "while the validator ran",
            )),
            other => other?,
        }
        if classes.is_empty() && report.doubts.is_empty() {
            report.doubts.push(subject.doubt(
                Reason::NoCase,
                "there is no input within the bounds that the validator can be given".into(),
                None,
            ));
        }
    }
    report.runs.push(run);
    Ok(report)
}

/// A rule by its name, or all of one kind.
fn rules_named(subject: &Subject, name: &str) -> Result<Vec<RuleId>, Failure> {
    let all = &subject.model.rules;
    let is_named = |rule: &RuleId| {
        all[*rule].kind() == name
            || all[*rule].name == name
            || name.rsplit_once("::").is_some_and(|(_, own)| all[*rule].name == own)
    };
    let named = Vec::from_iter((0..all.len()).filter(is_named));
    if named.is_empty() {
        Err(unknown(&subject.name, "rule", name, all.iter().map(|rule| &*rule.name).collect()))
    } else {
        Ok(named)
    }
}

pub(super) fn class_name(subject: &Subject, rules: &[RuleId]) -> String {
    if rules.is_empty() { "valid".into() } else { subject.names(rules).join(" + ") }
}

fn keys(subject: &Subject, input: &Input) -> Vec<(&'static str, Value)> {
    let rules = input.violates();
    let keys = [
        ("violates", subject.names(&rules).into()),
        ("class", class_name(subject, &rules).into()),
        ("size", input.size.into()),
    ];
    keys.into_iter().chain(input.changed.clone().map(|change| ("changed", change.into()))).collect()
}

fn list_classes(subject: &Subject, classes: &BTreeMap<Vec<RuleId>, u64>, report: &mut Report) {
    let mut classes = Vec::from_iter(classes);
    classes.sort_by_key(|(rules, _)| rules.len());
    let named = classes
        .iter()
        .map(|(rules, count)| format!("{} ({})", class_name(subject, rules), words::number(count)));
    let note = format!(
        "{}: {}",
        words::counted(classes.len(), "class"),
        crate::mutate::some(named.collect())
    );
    report.notes.extend((!classes.is_empty()).then_some(note));
    let entry = |(rules, count): (&Vec<_>, &u64)| json!({"class": class_name(subject, rules), "violates": subject.names(rules), "count": count.to_string()});
    report.extra.insert("classes".into(), classes.into_iter().map(entry).collect());
}

fn explain(
    subject: &Subject,
    finder: &Finder,
    unbroken: &[Unbroken],
    sizes: &str,
    report: &mut Report,
) {
    let (mut apart, mut larger, mut implied) = (Vec::new(), Vec::new(), Vec::new());
    for Unbroken { rules, why } in unbroken {
        let (name, rule) = (subject.quoted(rules), &subject.model.rules[rules[0]]);
        let (message, help) = match why {
            Why::Apart => {
                apart.push(class_name(subject, rules));
                continue;
            }
            Why::Larger(size) => {
                larger.push(format!("{name} (size {size})"));
                continue;
            }
            Why::Unseen => {
                let why =
                    "Java's fields cannot hold such an instance, or do not lead to all its objects";
                report.notes.push(format!("the validator is not asked about {name} alone: {why}"));
                continue;
            }
            // The doubt about the values that are lacking says more.
            Why::Implied(_) if !finder.gaps().is_empty() => continue,
            Why::Implied(others) => {
                let rest =
                    || (0..subject.model.rules.len()).filter(|other| *other != rules[0]).collect();
                implied.push(json!({"check": rule.name, "by": subject.names(&others.clone().unwrap_or_else(rest))}));
                let by = match others {
                    None => "the other rules".into(),
                    Some(others) if others.is_empty() => {
                        "the bounds, as nothing within them violates it".into()
                    }
                    Some(others) => subject.quoted(others),
                };
                (
                    format!("{name} cannot be violated alone at {sizes}: it is implied by {by}"),
                    "to violate it alone may take a larger size or more values",
                )
            }
        };
        report.warnings.push(Warning {
            message,
            help: Some(help.into()),
            place: Some(Place::of(&subject.model.sources, rule.span)),
        });
    }
    report.notes.extend((!larger.is_empty()).then(|| {
        format!("it takes a larger size to violate alone: {}", crate::mutate::some(larger))
    }));
    report.notes.extend(
        (!apart.is_empty()).then(|| {
            format!("no instance of {sizes} violates just {}", crate::mutate::some(apart))
        }),
    );
    report.extra.insert(
        "unbroken".into(),
        unbroken.iter().map(|own| class_name(subject, &own.rules)).collect(),
    );
    report.extra.insert("implied".into(), implied.into());
}

//! Puts the test of a Java validator against a class model into a report.

use std::path::Path;

use heapwright_finder::Finder;
use heapwright_heap::Budget;
use heapwright_mutate::Mistake;
use heapwright_native::{Error, ModelValidator, Trial, free_path};
use heapwright_ocl::{Evaluator, RuleId, soil};
use heapwright_report::words::{counted, list};
use heapwright_report::{Finding, Place, Reason, Report, Warning, write_file};

use super::mutate::class_name;
use super::{Subject, picture, story};

const MAX_FINDINGS: usize = 12;

/// Adds to `ignored` the rules that read what no field holds.
pub fn leave_out_unseen(
    subject: &Subject,
    finder: &Finder,
    validator: &ModelValidator,
    ignored: &mut Vec<RuleId>,
    report: &mut Report,
) {
    let (model, missing) = (&subject.model, validator.binding.missing());
    if !missing.is_empty() {
        let message =
            format!("Java has no class for {}, so no input has such an object", list(&missing));
        report.warnings.push(Warning {
            message,
            help: Some("classes are matched by their simple names".into()),
            place: None,
        });
    }
    for (id, rule) in model.rules.iter().enumerate() {
        if let Some(lack) =
            validator.binding.lacks(&finder.reads[id]).filter(|_| !ignored.contains(&id))
        {
            let message = format!(
                "the validator cannot be asked about `{}`: {lack}; --ignore {0} accepts that",
                rule.name
            );
            report.doubts.push(subject.doubt(Reason::NotModelled, message, Some(rule.span)));
            ignored.push(id);
        }
    }
}

pub fn report(
    subject: &Subject,
    trial: &Trial,
    validator: &ModelValidator,
    out: &Path,
    report: &mut Report,
) -> Result<(), Error> {
    let (model, title, budget) = (&subject.model, validator.title(), Budget::default());
    if let Some((count, why)) = &trial.unbuildable {
        report.doubts.push(subject.doubt(
            Reason::NotModelled,
            format!("{} could not be built in Java: {why}", counted(count, "input")),
            None,
        ));
    }
    let mut lapses = Vec::from_iter(&trial.lapses);
    lapses.sort_by_key(|((rules, _), lapse)| (rules.len(), lapse.input.size));
    for ((rules, mistake), lapse) in &lapses {
        let mut classes = report.extra["classes"].as_array_mut().into_iter().flatten();
        let class = classes.find(|class| class["class"] == class_name(subject, rules));
        class.into_iter().for_each(|class| class[mistake.name()] = lapse.count.to_string().into());
    }
    let (mut shown, mut taken) = (Vec::<(&[RuleId], Mistake)>::new(), Vec::new());
    for ((rules, mistake), lapse) in lapses {
        // A mistake on fewer rules, or the same exception, says it already.
        let says = |&(fewer, own): &(&[RuleId], Mistake)| {
            own == *mistake && fewer.iter().all(|rule| rules.contains(rule))
        };
        let is_thrown_before = !lapse.detail.is_empty()
            && report.findings.iter().any(|found| {
                found.kind == mistake.name() && found.message.ends_with(&lapse.detail)
            });
        if shown.len() == MAX_FINDINGS || is_thrown_before || shown.iter().any(says) {
            continue;
        }
        shown.push((rules, *mistake));
        let (diagram, violations) = (&lapse.input.diagram, &lapse.input.judgement.violations);
        let what = if rules.is_empty() {
            "a valid instance".into()
        } else {
            format!("an instance that violates {}", subject.quoted(rules))
        };
        let verb = match mistake {
            Mistake::Accepts => "accepts",
            Mistake::Rejects => "rejects",
            Mistake::Crashes => "crashes on",
            Mistake::Loops => "does not return on",
        };
        let message = format!(
            "`{title}` {verb} {what}{}{}",
            if lapse.detail.is_empty() { "" } else { ": " },
            lapse.detail
        );
        if !trial.replays(&lapse.input, *mistake)? {
            report.doubts.push(subject.doubt(
                Reason::NotReplayed,
                format!("{message}, but not when that is run alone"),
                None,
            ));
            continue;
        }
        let mut evaluator = Evaluator::new(model, diagram, &budget);
        let lines =
            diagram.objects().map(|(id, _)| story::object_line(model, &mut evaluator, id, None));
        let input = lines.collect::<Result<_, _>>()?;
        let complaints = violations
            .iter()
            .map(|violation| Ok(("violates", subject.complaint(&mut evaluator, violation)?)));
        let mut details = complaints.collect::<Result<Vec<_>, Error>>()?;
        let stem = free_path(
            out,
            &format!("{}-{}", mistake.name(), class_name(subject, rules)),
            &mut taken,
        );
        let (picture, script) = (stem.with_extension("svg"), stem.with_extension("soil"));
        write_file(
            &picture,
            heapwright_draw::of_graph(
                &model.name,
                &message,
                &picture::graph(model, diagram, violations),
            )
            .as_bytes(),
        )?;
        write_file(&script, soil::write(model, diagram).as_bytes())?;
        details.extend(lapse.input.changed.clone().map(|change| ("changed", change)));
        details.extend([
            ("inputs", format!("{} of this class", lapse.count)),
            ("script", script.display().to_string()),
        ]);
        let extra = [
            ("violates", subject.names(rules).into()),
            ("count", lapse.count.to_string().into()),
            ("script", script.to_string_lossy().into()),
        ];
        report.findings.push(Finding {
            subject: subject.name.clone(),
            kind: mistake.name(),
            check: subject.names(rules).into_iter().next(),
            size: Some(diagram.size() as u64),
            place: rules.first().map(|&rule| Place::of(&model.sources, model.rules[rule].span)),
            reproducer: Some(trial.reproduce(&lapse.input, &stem, &message)?),
            picture: Some(picture),
            extra: extra.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            message,
            input,
            details,
            ..Finding::default()
        });
    }
    Ok(())
}

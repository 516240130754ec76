//! `heapwright check` and `heapwright view`, for a class model.

use std::path::Path;

use heapwright_heap::Halt;
use heapwright_ocl::soil::{self, Shell};
use heapwright_ocl::{Diagram, Evaluator, Judgement, Obstacle, snapshot};
use heapwright_report::words::counted;
use heapwright_report::{Place, Reason, Report, Tally, file_stem, write_file};
use heapwright_shape::Sources;
use serde_json::json;

use super::{MODEL, Subject, picture, refuse};
use crate::failure::Failure;
use crate::heaps::HeapArgs;
use crate::session::Session;
use crate::view::Medium;

/// How many diagrams of a series are told of, or drawn in a page.
const MAX_SHOWN: usize = 100;

fn failure(error: soil::Error, sources: &Sources) -> Failure {
    match error {
        soil::Error::Input(why) => Failure::of(&why, sources),
        soil::Error::Halted(halt) => Failure::Halted(halt),
    }
}

/// The diagrams of all the files, each with its title.
fn read(
    subject: &Subject,
    heaps: &HeapArgs,
    session: &Session,
    report: &mut Report,
) -> Result<Vec<(String, Diagram)>, Failure> {
    refuse(&[(heaps.exe.is_some(), "--exe"), (!heaps.roots.is_empty(), "--root")], MODEL)?;
    if heaps.heaps.is_empty() {
        return Err(Failure::usage(
            "no object diagram is named",
            "give a .soil or .cmd script with --heap FILE",
        ));
    }
    session.progress.stage("reading the diagram");
    let mut all = Vec::new();
    for path in &heaps.heaps {
        let mut sources = subject.model.sources.clone();
        let script = soil::read(&subject.model, path, &mut sources, &session.budget)
            .map_err(|error| failure(error, &sources))?;
        let is_series = script.diagrams.len() > 1;
        let title = |number| {
            if is_series {
                format!("diagram {number} of {}", path.display())
            } else {
                path.display().to_string()
            }
        };
        all.extend((1..).map(title).zip(script.diagrams));
        report.notes.extend(script.notes);
    }
    Ok(all)
}

pub fn check(args: &crate::check::Args, session: &Session) -> Result<Report, Failure> {
    refuse(&[(args.pred.is_some(), "--pred")], MODEL)?;
    let mut subject = Subject::open(&args.subject)?;
    let queries =
        Vec::from_iter(args.query.iter().map(|text| subject.adopt("--query", text.clone())));
    let (subject, model) = (&subject, &subject.model);
    let (mut report, mut run) = subject.report("check", "object");
    let (mut diagrams, mut failed) = (read(subject, &args.heaps, session, &mut report)?, 0);
    session.progress.stage("checking");
    for (at, (title, diagram)) in diagrams.iter().enumerate() {
        let mut evaluator = Evaluator::new(model, diagram, &session.budget);
        let judgement = evaluator.judge_all().map_err(Failure::Halted)?;
        obstacles(subject, &judgement, &mut report);
        failed += usize::from(!judgement.violations.is_empty());
        if judgement.violations.is_empty() || failed > MAX_SHOWN {
            continue;
        }
        let number = if diagrams.len() > 1 { format!("-{}", at + 1) } else { String::new() };
        let path = args.running.out.join(format!("{}{number}.svg", file_stem(&model.name)));
        let drawn = write_file(
            &path,
            heapwright_draw::of_graph(
                title,
                "",
                &picture::graph(model, diagram, &judgement.violations),
            )
            .as_bytes(),
        );
        report.notes.extend(drawn.as_ref().err().map(ToString::to_string));
        for violation in &judgement.violations {
            let mut finding =
                subject.finding(diagram, &mut evaluator, violation).map_err(Failure::Halted)?;
            finding.details.extend((diagrams.len() > 1).then(|| ("heap", title.clone())));
            finding.extra.insert("heap".into(), title.clone().into());
            finding.picture = drawn.is_ok().then(|| path.clone());
            report.findings.push(finding);
        }
    }
    report.notes.extend((failed > MAX_SHOWN).then(|| {
        format!("{} are invalid, and the first {MAX_SHOWN} are shown", counted(failed, "diagram"))
    }));
    let size: usize = diagrams.iter().map(|(_, diagram)| diagram.size()).sum();
    run.sizes.push(Tally { size: size as u32, count: size.into(), complete: true });
    report.runs.push(run);
    let within = if diagrams.len() > 1 {
        format!("in {} ", counted(diagrams.len(), "diagram"))
    } else {
        String::new()
    };
    report.scope = format!(
        "{within}under {} and the multiplicities",
        counted(model.invariants.len(), "invariant")
    );
    if let Some(path) = &args.save {
        write_file(
            path,
            String::from_iter(
                diagrams
                    .iter()
                    .map(|(_, diagram)| format!("{}\n", snapshot::write(model, diagram))),
            )
            .as_bytes(),
        )?;
    }
    let shell =
        Shell::on(model, diagrams.pop().map(|(_, last)| last).unwrap_or_default(), &session.budget);
    for span in queries {
        let query = model.sources.text(span);
        let (value, ty) =
            shell.query(query, span).map_err(|error| failure(error, &model.sources))?;
        let (value, ty) = (model.spell(&value, &shell.diagram), model.spell_type(&ty));
        *report.summary.get_or_insert_default() += &format!("{query} -> {value} : {ty}\n");
        let answers = report.extra.entry("queries").or_insert(json!([])).as_array_mut();
        answers
            .into_iter()
            .for_each(|all| all.push(json!({"query": query, "value": value, "type": ty})));
    }
    Ok(report)
}

/// Says which rules could not be evaluated.
fn obstacles(subject: &Subject, judgement: &Judgement, report: &mut Report) {
    for &(rule, obstacle) in &judgement.obstacles {
        let name = subject.quoted(&[rule]);
        let (message, span) = match obstacle {
            Obstacle::Overfull(span) if !judgement.violations.is_empty() => {
                let note = format!(
                    "{name} has no value where {} finds several objects in place of one",
                    Place::of(&subject.model.sources, span)
                );
                report.notes.extend((!report.notes.contains(&note)).then_some(note));
                continue;
            }
            Obstacle::Overfull(span) => {
                (format!("{name} has no value: this finds several objects in place of one"), span)
            }
            Obstacle::Limit(what, span) => (format!("{name} has no value: it meets {what}"), span),
        };
        let doubt = subject.doubt(Reason::NotModelled, message, Some(span));
        report.doubts.extend((!report.doubts.contains(&doubt)).then_some(doubt));
    }
}

/// Writes the file, and gives what to say of it. A picture shows the last diagram of a series.
pub fn view(
    subject: &Path,
    heaps: &HeapArgs,
    (path, medium): (&Path, Medium),
    session: &Session,
    report: &mut Report,
) -> Result<String, Failure> {
    let subject = &Subject::open(subject)?;
    let (model, mut run) = (&subject.model, subject.report("view", "object").1);
    let (diagrams, mut sections, mut complaints) =
        (read(subject, heaps, session, report)?, Vec::new(), Vec::new());
    let shown = &diagrams
        [diagrams.len().saturating_sub(if medium == Medium::Html { MAX_SHOWN } else { 1 })..];
    for (title, diagram) in shown {
        let mut evaluator = Evaluator::new(model, diagram, &session.budget);
        let violations = evaluator.judge_all().map_err(Failure::Halted)?.violations;
        let said = violations.iter().map(|violation| subject.complaint(&mut evaluator, violation));
        let said = said.collect::<Result<Vec<_>, Halt>>().map_err(Failure::Halted)?;
        let (graph, escape) =
            (picture::graph(model, diagram, &violations), heapwright_draw::escape);
        sections.push(match medium {
            Medium::Dot => heapwright_draw::dot_of_graph(title, &graph),
            Medium::Svg => heapwright_draw::of_graph(title, &said.join("; "), &graph),
            Medium::Html => {
                let items = String::from_iter(
                    said.iter().map(|line| format!("<li>{}</li>\n", escape(line))),
                );
                format!(
                    "<section>\n<ul>\n{items}</ul>\n{}</section>\n",
                    heapwright_draw::of_graph(title, "", &graph)
                )
            }
        });
        complaints.extend(said);
    }
    if medium == Medium::Html {
        let title = heapwright_draw::escape(&model.name);
        sections.insert(0, format!("<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<body style=\"font-family: sans-serif\">\n"));
    }
    write_file(path, sections.concat().as_bytes())?;
    let size: usize = shown.iter().map(|(_, diagram)| diagram.size()).sum();
    run.sizes.push(Tally { size: size as u32, count: size.into(), complete: true });
    report.runs.push(run);
    report.scope = format!("in {}", path.display());
    report.extra.extend([
        ("output".into(), json!(path.to_string_lossy())),
        ("violations".into(), json!(complaints)),
    ]);
    let lines = String::from_iter(complaints.iter().map(|line| format!("{line}\n")));
    Ok(format!("{lines}wrote {}: {}\n", path.display(), counted(size, "object")))
}

//! `heapwright lint`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use heapwright_heap::Budget;
use heapwright_report::words::counted;
use heapwright_report::{Report, Warning};
use heapwright_search::{Bounds, Error, Generator, Strategy, Vacuity};
use heapwright_shape::Diagnostic;

use crate::args::{Building, Format, Running};
use crate::failure::Failure;
use crate::session::Session;
use crate::subject::{Form, Subject};
use crate::terminal;

/// Inputs are generated up to this size, for at most this long, to see whether there are any.
const TRIAL_SIZE: u32 = 4;
const TRIAL_TIME: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Shape files or class models (.use)
    #[arg(required = true, value_name = "SUBJECT")]
    subjects: Vec<PathBuf>,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let session = Session::start(&args.running, false);
    let (mut report, mut text) = (Report::new("lint", "case"), String::new());
    for path in &args.subjects {
        if Form::of(path, &args.building) == Form::Model {
            text += &crate::model::lint(path, &mut report)?;
            continue;
        }
        let subject = Subject::open(path, &args.building, &session.budget)?;
        let Subject { name, spec, .. } = &subject;
        let warnings = [heapwright_shape::lint(spec), trial(&subject, &session)?].concat();
        for warning in &warnings {
            text += &(warning.render(&spec.sources, terminal::stdout_has_color()) + "\n\n");
        }
        let preds = spec.preds.iter().filter(|pred| !spec.sources.is_built_in(pred.span)).count();
        let counts = [
            counted(preds, "predicate"),
            counted(spec.ops.len(), "op"),
            counted(warnings.len(), "warning"),
        ];
        text += &format!("{name} fits the code: {}\n", counts.join(", "));
        report
            .warnings
            .extend(warnings.into_iter().map(|warning| Warning::of(warning, &spec.sources)));
    }
    if args.running.format != Format::Text {
        return session.finish(&report);
    }
    terminal::print(text.as_bytes())?;
    Ok(0)
}

/// What generating small instances of each op and outermost predicate shows.
fn trial(subject: &Subject, session: &Session) -> Result<Vec<Diagnostic>, Failure> {
    use heapwright_search::Subject::{Op, Pred};
    let (spec, pure) = (&subject.spec, subject.pure(session.jobs, &session.budget)?);
    let ops = spec.ops.iter().enumerate().map(|(index, op)| (Op(index), &op.name));
    let preds = spec
        .preds
        .iter()
        .enumerate()
        .filter(|(_, pred)| spec.ops.is_empty() && !pred.inner && pred.body.roots.is_some());
    let roots: Vec<_> = ops.chain(preds.map(|(index, pred)| (Pred(index), &pred.name))).collect();
    let (mut vacuity, mut warnings) = (Vacuity::default(), Vec::new());
    for (position, &(root, name)) in roots.iter().enumerate() {
        let budget: Budget = session.budget.until(Instant::now() + TRIAL_TIME / roots.len() as u32);
        let tried =
            Generator::new(spec, root, &*pure, Strategy::Fastest).and_then(|mut generator| {
                let mut seen = Vec::new();
                for size in 0..=if root.can_grow(spec) { TRIAL_SIZE } else { 0 } {
                    let space = generator.space(Bounds::new(size, None), &budget)?;
                    seen.push((
                        size,
                        space.count_up_to(1000)?.is_some_and(|count| count == 0u8.into()),
                        space.observed(),
                    ));
                }
                // An op that needs a few nodes to work on is as it should be.
                let needs = seen.iter().position(|(_, empty, _)| !empty).unwrap_or(0);
                seen.into_iter().skip(needs).for_each(|(size, empty, observed)| {
                    vacuity.observe((position, name), size, empty, observed)
                });
                Ok(())
            });
        match tried {
            Err(Error::Invalid(diagnostic)) if matches!(root, Op(_)) => {
                return Err(Failure::of(&diagnostic, &spec.sources));
            }
            Err(Error::NotModelled { what, span }) => warnings.push(Diagnostic::warning(
                span,
                format!("generating `{name}` needs what is not modelled: {what}"),
            )),
            _ => {}
        }
    }
    Ok([warnings, vacuity.warnings("instance", heapwright_report::words::sizes)].concat())
}

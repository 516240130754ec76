//! Puts predicates in the place of the validators whose form allows it.

use std::time::{Duration, Instant};

use heapwright_calls::Entries;
use heapwright_lift::{Lifted, Obstacle, lift};
use heapwright_report::{file_stem, write_file};
use heapwright_shape::Spec;
use heapwright_shape::ir::{PredId, Stmt};
use heapwright_verify::{AGREED_SIZE, agree};

use super::Args;
use crate::failure::Failure;
use crate::sequences;
use crate::session::Session;
use crate::subject::{Code, Subject};

/// How long predicates may take to be shown to agree with their validator.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Lifting {
    /// What to prove, if any validator is lifted. It has the subject's ops and types.
    pub spec: Option<Spec>,
    /// The predicates that are code, and have been replaced.
    pub names: Vec<String>,
    pub assumed: Vec<String>,
    pub notes: Vec<String>,
}

/// The subject gains the new predicates, and keeps its own as they are.
pub fn lift_validators(
    args: &Args,
    subject: &mut Subject,
    ops: &[usize],
    session: &Session,
) -> Result<Lifting, Failure> {
    let spec = &subject.spec;
    let parts = ops.iter().flat_map(|&op| [&spec.ops[op].body.stmts, &spec.ops[op].after]);
    let mut preds =
        std::collections::BTreeSet::from_iter(parts.flat_map(|stmts| spec.reachable(stmts)));
    preds.retain(|&pred| spec.preds[pred].body.stmts.iter().any(Stmt::validates));
    let mut lifting = Lifting::default();
    let mut pairs = Vec::new();
    for name in Vec::from_iter(preds.into_iter().map(|pred| spec.preds[pred].name.clone())) {
        session.progress.stage(format!("lifting {name}"));
        match attempt(args, subject, &name, session)? {
            Ok(Lifted { name: new, text, rejects_sharing }) => {
                let path = args.running.out.join(format!("{}.shape", file_stem(&new)));
                lifting.notes.push(match write_file(&path, text.as_bytes()) {
                    Ok(()) => format!("`{name}` is lifted to the predicates in {}", path.display()),
                    Err(error) => error.to_string(),
                });
                lifting.assumed.extend((!rejects_sharing).then(|| {
                    format!("`{name}` accepts no input with an object that it comes to twice or does not walk, as is proved up to size {AGREED_SIZE}")
                }));
                lifting.assumed.extend(
                    subject.c().is_ok().then(|| format!("the arithmetic of `{name}` wraps")),
                );
                pairs.push((name, new));
            }
            Err(obstacle) => {
                lifting.notes.push(format!("`{name}` cannot be lifted to predicates: {obstacle}"))
            }
        }
    }
    for (old, new) in pairs {
        let [replaced, by] = [subject.pred(Some(&old))?, subject.pred(Some(&new))?];
        let spec = lifting.spec.get_or_insert_with(|| subject.spec.clone());
        spec.preds[replaced].body = spec.preds[by].body.clone();
        lifting.names.push(old);
    }
    Ok(lifting)
}

fn attempt(
    args: &Args,
    subject: &mut Subject,
    name: &str,
    session: &Session,
) -> Result<Result<Lifted, Obstacle>, Failure> {
    let (spec, pred): (_, PredId) = (&subject.spec, subject.pred(Some(name))?);
    let lifted = match (&subject.program, &spec.program) {
        (Code::Java(java), _) => lift(spec, &heapwright_bytecode::plain_program(java, spec), pred),
        (_, Some(program)) => lift(spec, program, pred),
        _ => Err("its code has not been read".into()),
    };
    let Ok(lifted) = lifted else { return Ok(lifted) };
    let extended = match subject.extended(&lifted.text, &args.building, &session.budget) {
        Err(halted @ Failure::Halted(_)) => return Err(halted),
        Err(_) => return Ok(Err("a shape file cannot name all that it reads".into())),
        Ok(extended) => extended,
    };
    let (spec, preds) =
        (&extended.spec, [extended.pred(Some(name))?, extended.pred(Some(&lifted.name))?]);
    let entries = Entries::symbolic(extended.code(), spec)
        .map_err(|error| sequences::failure(error, &spec.sources))?;
    let budget = session.budget.until(Instant::now() + PATIENCE);
    let obstacle = match agree(
        spec,
        &entries,
        preds,
        args.symbolic.solving.solver(session)?,
        &budget,
    ) {
        // Without an input of some size, the two have hardly been compared.
        Ok(Some(largest)) => (largest + 1 < AGREED_SIZE && !lifted.rejects_sharing).then_some(
            "it has no set of visited nodes, and too few small inputs to show that it needs none",
        ),
        Ok(None) => Some("it may accept shared nodes, or objects that it does not walk"),
        Err(_) => Some("the predicates could not be held against it in time"),
    };
    if let Some(obstacle) = obstacle {
        return Ok(Err(obstacle.into()));
    }
    *subject = extended;
    Ok(Ok(lifted))
}

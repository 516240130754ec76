//! From walks to formulas.
//!
//! A walk may read whatever has been owned so far, but a formula sees only what it owns itself. So
//! values travel in further parameters: down as loans, and up as yields. Which ones are needed is
//! learned by lowering every predicate again until a pass teaches nothing new.

mod arrays;
mod calls;
mod collections;
mod exprs;
mod lessons;
mod loops;
mod owning;
mod path;
mod reading;
mod references;
mod stmts;

use std::cell::RefCell;

use heapwright_shape::Spec;
use heapwright_shape::ir::PredId;

pub use lessons::Obstacle;
use lessons::{Knowledge, Lesson};

use path::Path;

use crate::logic::{Conjunct, Definition, Theory};
use crate::names::Names;
use crate::{Omission, Options, Refusal, Target, prose, smtlib, verifast};

/// One lowering of every predicate.
struct Pass<'a> {
    spec: &'a Spec,
    options: Options,
    preds: &'a [PredId],
    /// What each predicate is called in the target.
    titles: &'a [String],
    names: &'a Names,
    known: &'a Knowledge,
    learned: RefCell<Vec<Lesson>>,
}

pub fn lower(spec: &Spec, roots: &[PredId], options: Options) -> Theory {
    let mut preds = roots.to_vec();
    preds.extend(roots.iter().flat_map(|&root| spec.reachable(&spec.preds[root].body.stmts)));
    preds.sort_unstable();
    preds.dedup();
    let mut names = Names::avoiding(match options.target {
        Target::VeriFast => verifast::reserved(spec),
        Target::SmtLib => smtlib::reserved(spec),
    });
    let mut titles = vec![String::new(); spec.preds.len()];
    for &pred in &preds {
        titles[pred] = names.fresh(&[&spec.preds[pred].name]);
    }
    let (names, mut known) = (names.inner(), Knowledge::default());
    loop {
        let learned = RefCell::default();
        let pass = Pass {
            spec,
            options,
            preds: &preds,
            titles: &titles,
            names: &names,
            known: &known,
            learned,
        };
        let definitions = preds.iter().flat_map(|&pred| pass.define(pred)).collect();
        if !known.absorb(pass.learned.into_inner()) {
            return theory(spec, definitions, &known);
        }
    }
}

fn theory(spec: &Spec, definitions: Vec<Definition>, known: &Knowledge) -> Theory {
    let mut omissions = known.losses(spec);
    for conjunct in definitions.iter().flat_map(|definition| definition.body.all_conjuncts()) {
        match conjunct {
            Conjunct::Omitted(omission) if !omissions.contains(omission) => {
                omissions.push(omission.clone())
            }
            _ => {}
        }
    }
    omissions.sort_by_key(|omission: &Omission| omission.cause.span);
    Theory { definitions, cells: known.cells(), omissions }
}

impl Pass<'_> {
    fn learn(&self, lesson: Lesson) {
        let mut learned = self.learned.borrow_mut();
        if !self.known.has(&lesson) && !learned.contains(&lesson) {
            learned.push(lesson);
        }
    }

    /// The predicate and its loops, or nothing if it cannot be said.
    fn define(&self, pred: PredId) -> Vec<Definition> {
        if self.known.lost_pred(pred).is_some() {
            return Vec::new();
        }
        self.try_define(pred).unwrap_or_else(|refusal| {
            self.learn(Lesson::LostPred(pred, refusal));
            Vec::new()
        })
    }

    fn try_define(&self, pred: PredId) -> Result<Vec<Definition>, Refusal> {
        let declared = &self.spec.preds[pred];
        if declared.shared {
            let what = "a `shared` predicate, whose calls overlap".into();
            return Err(Refusal { what, span: declared.span });
        }
        let shared = path::Shared::default();
        let mut path = Path::new(self, pred, &shared);
        let mut comments = Vec::from_iter(prose::above(self.spec, declared.span));
        path.declare_inputs(&mut comments)?;
        let outputs = path.declare_outputs(&mut comments);
        let body = path.explore(&|path| path.body())?;
        let (name, inputs) = (self.titles[pred].clone(), path.inputs);
        let mut definitions = shared.loops.take();
        definitions.push(Definition { name, comments, inputs, outputs, body });
        Ok(definitions)
    }
}

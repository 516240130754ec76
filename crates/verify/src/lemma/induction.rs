//! Finds the lemmas that hold. All are taken to be true of the calls below, one level of each body
//! is run on unknown arguments, and those that it does not bear out are dropped. What survives a
//! whole round is true by induction on the depth of the walk.

use heapwright_heap::Types;
use heapwright_logic::Int;
use heapwright_shape::ir::{PredId, StmtKind, Ty};
use heapwright_symbolic::{End, Outcome, Script};

use super::{Lemma, Sighting, Summaries, Summary};
use crate::context::{Bounds, Context, MOST_OBJECTS};
use crate::value::{FoldId, INFINITY, Slots, Value};
use crate::walk::pointers::{Pointer, Role};
use crate::walk::{Phase, Walk};
use crate::worker::Worker;

/// A body with more paths than this is not worth putting off.
const MAX_PATHS: usize = 1 << 12;

struct Inference<'a, 'p> {
    context: &'a Context<'p>,
    worker: &'a mut Worker<'p>,
}

pub fn infer<'p>(
    context: &Context<'p>,
    worker: &mut Worker<'p>,
    preds: &[PredId],
) -> Outcome<Summaries> {
    let all = &context.spec.preds;
    // The parameters that are left to try as each predicate's root.
    let mut roots = vec![Vec::new(); all.len()];
    for &pred in preds.iter().filter(|&&pred| all[pred].recursive && !all[pred].shared) {
        let body = &all[pred].body;
        let is_sized = context.reaches(&body.stmts, |stmt| matches!(stmt.kind, StmtKind::Size(_)));
        if body.roots.is_some() && !is_sized && !context.needs_order(&body.stmts) {
            roots[pred] = Vec::from_iter(
                (0..body.params).rev().filter(|&at| body.locals[at].ty.target().is_some()),
            );
        }
    }
    let mut inference = Inference { context, worker };
    'roots: loop {
        let hopeful =
            |pred: PredId| roots[pred].last().map(|&root| Summary::hopeful(context, pred, root));
        let mut summaries =
            Summaries((0..all.len()).map(|pred| hopeful(pred).unwrap_or_default()).collect());
        loop {
            let mut next = summaries.clone();
            for pred in (0..all.len()).filter(|&pred| summaries.foldable(pred).is_some()) {
                if !inference.round(&summaries, pred, &mut next.0[pred])? {
                    roots[pred].pop();
                    continue 'roots;
                }
            }
            if next == summaries {
                summaries.finish();
                return Ok(summaries);
            }
            summaries = next;
        }
    }
}

impl<'p> Inference<'_, 'p> {
    /// False if the predicate cannot be put off with this root.
    fn round(&mut self, summaries: &Summaries, pred: PredId, next: &mut Summary) -> Outcome<bool> {
        if !self.on_every_path(summaries, |walk| walk.induce(pred, next))? {
            return Ok(false);
        }
        for &lemma in &summaries.of(pred).lemmas {
            if let Lemma::Widens { param, is_upward } = lemma
                && !self.on_every_path(summaries, |walk| walk.widen(pred, param, is_upward))?
            {
                next.lemmas.retain(|&other| other != lemma);
            }
        }
        Ok(true)
    }

    fn on_every_path(
        &mut self,
        summaries: &Summaries,
        mut step: impl FnMut(&mut Walk<'_, 'p>) -> Outcome,
    ) -> Outcome<bool> {
        let mut script = Script::default();
        for _ in 0..MAX_PATHS {
            script.rewind();
            match Walk::take(
                (self.context, summaries),
                self.worker,
                (&mut script, Bounds::default()),
                &mut step,
            ) {
                Ok(()) if self.worker.state.logic.is_spoilt() => return Ok(false),
                Ok(()) | Err(End::Infeasible) => {}
                Err(end @ End::Halted(_)) => return Err(end),
                Err(_) => return Ok(false),
            }
            if !script.advance() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Walk<'_, '_> {
    pub fn unknown_argument(&mut self, ty: &Ty, role: Role) -> Outcome<Value> {
        Ok(match *ty {
            Ty::Ptr(ty) => Value::Int(self.make_pointer(Pointer { role, ..Pointer::to(ty) })?),
            Ty::Bool => {
                let bit = self.datum((0, 1), None, Types::INT);
                Value::Bool(self.logic().eq(bit, 1))
            }
            _ => Value::Int(self.logic().fresh(-INFINITY, INFINITY)),
        })
    }

    /// The root is made last, so that it gives way when it is found equal to another.
    fn unknown_arguments(&mut self, pred: PredId) -> Outcome<Vec<Value>> {
        let (body, root) = (&self.spec.preds[pred].body, self.summaries.of(pred).root);
        self.sighting = Some(Sighting::default());
        self.level.height = self.logic().fresh(0, MOST_OBJECTS);
        let mut args = vec![Value::Unit; body.params];
        for param in (0..body.params).filter(|&param| param != root).chain([root]) {
            let role = if param == root { Role::Input } else { Role::Parameter(param) };
            args[param] = self.unknown_argument(&body.locals[param].ty, role)?;
        }
        Ok(args)
    }

    /// What a fold reads outside itself, the call that makes it reads too.
    pub fn note_fold(&mut self, fold: FoldId) -> Outcome {
        for outside in
            self.summary(fold).reads.iter().filter(|_| self.sighting.is_some()).collect::<Vec<_>>()
        {
            let base = outside
                .param
                .map_or(outside.address.into(), |param| self.folds[fold].args[param].int());
            if self.logic().constant(base) == Some(0) {
                continue;
            } else if self.unchosen(base).is_some_and(|(_, pointer)| pointer.role == Role::Input) {
                return Err(End::Unsure);
            }
            let (object, offset) = self.target(base, Types::VOID).map_err(|_| End::Unsure)?;
            self.borrows(
                object,
                &(offset * 8 + outside.bits.start..offset * 8 + outside.bits.end),
            )?;
        }
        Ok(())
    }

    fn induce(&mut self, pred: PredId, next: &mut Summary) -> Outcome {
        let (summary, args) = (self.summaries.of(pred), self.unknown_arguments(pred)?);
        let (height, mut result) = (self.level.height, Slots::new());
        self.activate(pred, args.clone())?.flatten(&mut result);
        self.note_root(&args, next)?;
        let Sighting { reads } = self.sighting.clone().unwrap_or_default();
        reads.into_iter().for_each(|outside| {
            next.reads.extend((!next.reads.contains(&outside)).then_some(outside))
        });
        let logic = &mut self.worker.state.logic;
        let below = self
            .folds
            .iter()
            .map(|fold| (fold.pred, logic.distance(height, fold.height).unwrap_or(0)));
        next.growths.insert((self.nodes, below.collect()));
        self.phase = Phase::Call;
        let setting = (&args[..], self.weight, height);
        for lemma in next.lemmas.clone() {
            let is_true =
                match self.attempt(|walk| walk.bears_out(lemma, summary, &result, setting)) {
                    Err(End::Solver(_)) => None,
                    outcome => outcome?,
                };
            if is_true != Some(true) {
                next.lemmas.retain(|&other| other != lemma);
            }
        }
        Ok(())
    }

    /// The root must be null, an object of this call's, an exit, or the root of a fold below.
    fn note_root(&mut self, args: &[Value], next: &mut Summary) -> Outcome {
        let root = args[next.root].int();
        let ends = match self
            .unchosen(root)
            .and_then(|(var, pointer)| self.fold_rooted_at(var, &pointer))
        {
            Some(fold) if self.worker.state.logic.same(self.folds[fold].root, root) => {
                next.globals.extend(&self.summary(fold).globals);
                Vec::from_iter(
                    self.summary(fold).exits.iter().map(|&exit| self.folds[fold].args[exit].int()),
                )
            }
            _ => vec![root],
        };
        for end in ends {
            let known = self.logic().constant(end);
            let object = known.and_then(|known| self.state().locate(known as u64));
            if known == Some(0) || object.is_some_and(|(object, _)| self.is_input(object)) {
                continue;
            }
            let is_exit = |&param: &usize| {
                param != next.root
                    && matches!(args[param], Value::Int(arg) if self.logic().same(arg, end))
            };
            match (0..args.len()).find(is_exit) {
                Some(param) => _ = next.exits.insert(param),
                None => _ = next.globals.insert(known.ok_or(End::Unsure)?),
            }
        }
        Ok(())
    }

    /// A level that succeeds does so again with a wider argument, and gives the same.
    fn widen(&mut self, pred: PredId, param: usize, is_upward: bool) -> Outcome {
        let (declared, mut args) = (&self.spec.preds[pred], self.unknown_arguments(pred)?);
        let first = self.activate(pred, args.clone())?;
        let wider = self.unknown_argument(&declared.body.locals[param].ty, Role::Input)?;
        let ends: [Int; 2] = [self.number(&args[param]), self.number(&wider)];
        let is_wider = self.logic().le(ends[usize::from(!is_upward)], ends[usize::from(is_upward)]);
        self.state().assume(is_wider)?;
        (args[param], self.phase) = (wider, Phase::After);
        let second = self.activate(pred, args)?;
        let is_same = self.equal_values(&first, &second, &declared.result)?;
        let owns_as_much = self.folds.iter().all(|fold| fold.is_owned_after)
            && self
                .usage
                .iter()
                .all(|of| of.before.ranges().iter().all(|bits| of.after.covers(bits)));
        if owns_as_much { self.demand(is_same) } else { self.fail() }
    }
}

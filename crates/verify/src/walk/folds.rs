//! A fold is a recursive call above the op's call that has been put off. It stands for every
//! substructure that the call accepts, and is opened one level when something needs what is in it.
//! Below the call, the same call on an untouched fold needs no walk.

use heapwright_logic::{Bool, Int, Var};
use heapwright_shape::ir::{PredId, Ty};
use heapwright_symbolic::{Cell, End, Outcome, View, read};
use smallvec::SmallVec;

use super::pointers::{Pointer, Role};
use super::{Errand, Level, Phase, Walk};
use crate::lemma::{Lemma, Outside, Summary};
use crate::value::{FoldId, Form, Hidden, Piece, Slots, Value};

pub struct Fold {
    pub pred: PredId,
    pub args: SmallVec<[Value; 5]>,
    /// The argument through which it owns.
    pub root: Int,
    pub height: Int,
    /// Its number of nodes.
    pub size: Int,
    /// The parts of its result: unknowns, and once it is open what they really are.
    pub slots: Slots,
    /// The lengths of its collections that have been asked for.
    pub lengths: Vec<(usize, Int)>,
    pub is_open: bool,
    pub is_finished: bool,
    pub is_owned_after: bool,
}

impl<'w> Walk<'w, '_> {
    pub fn summary(&self, fold: FoldId) -> &'w Summary {
        self.summaries.of(self.folds[fold].pred)
    }

    pub fn is_folding(&self) -> bool {
        self.level.is_late || self.sighting.is_some()
    }

    pub fn closed_folds(&self) -> impl Iterator<Item = FoldId> {
        self.folds.iter().enumerate().filter(|(_, fold)| !fold.is_open).map(|(id, _)| id)
    }

    /// Makes a fold, if the predicate allows that and its root is yet to be chosen.
    pub fn put_off(&mut self, pred: PredId, args: &[Value]) -> Outcome<Option<Value>> {
        let Some(summary) = self.summaries.foldable(pred) else {
            return if self.sighting.is_some() { Err(End::Unsure) } else { Ok(None) };
        };
        let root = args[summary.root].int();
        let Some((var, pointer)) = self.unchosen(root) else { return Ok(None) };
        if pointer.role != Role::Input || self.fold_deciding(var, &pointer, false).is_some() {
            return Ok(None);
        }
        let (id, height) = (self.folds.len(), self.level.height);
        let (size, counted) = match self.census.is_some() {
            true => self.look_up(pred, args)?,
            false => {
                let most =
                    height.literal().map_or(self.most_nodes, |height| summary.most_nodes(height));
                (
                    self.worker.state.logic.fresh(0, most.min(self.most_nodes - self.nodes)),
                    Vec::new(),
                )
            }
        };
        let mut slots = Slots::new();
        for (slot, (_, ty)) in summary.slots.iter().enumerate() {
            slots.push(match (ty, counted.get(slot).copied().flatten()) {
                (Ty::Int, Some(known)) => Value::Int(known.into()),
                (Ty::Bool, Some(known)) => Value::Bool(Bool::of(known != 0)),
                (Ty::Int, None) => {
                    Value::Int(self.unknown_result(summary, slot, (args, size, height))?)
                }
                (Ty::Bool, None) => {
                    let bit = self.logic().fresh(0, 1);
                    Value::Bool(self.logic().eq(bit, 1))
                }
                (&Ty::Ptr(ty), _) => {
                    self.has_ties = true;
                    Value::Int(self.make_pointer(Pointer::to(ty))?)
                }
                _ => Value::List(
                    Form::of(ty),
                    [Piece::Hidden(Hidden { fold: id, slot, field: None, is_reversed: false })]
                        .into(),
                ),
            });
        }
        let (weight, is_owned_after) = (self.weight, self.level.is_owned_after);
        self.weight = self.logic().add(weight, size);
        self.pointer_mut(var).into_iter().for_each(|pointer| pointer.fold = Some(id));
        let (args, lengths) = (args.into(), Vec::new());
        self.folds.push(Fold {
            pred,
            args,
            root,
            height,
            size,
            slots,
            lengths,
            is_open: false,
            is_finished: false,
            is_owned_after,
        });
        if self.census.is_some() && summary.lemmas.contains(&Lemma::EndsAt { param: None }) {
            let is_null = self.logic().eq(root, 0);
            self.state().assume(is_null.being(size.literal() == Some(0)))?;
        }
        self.note_fold(id)?;
        Ok(Some(self.result(id)))
    }

    fn result(&self, fold: FoldId) -> Value {
        let Fold { pred, ref slots, .. } = self.folds[fold];
        Value::assemble(&self.spec.preds[pred].result, &mut slots.iter().cloned())
    }

    #[inline]
    pub fn fold_rooted_at(&mut self, var: Var, pointer: &Pointer) -> Option<FoldId> {
        let (logic, folds) = (&mut self.worker.state.logic, &self.folds);
        let mut is_it =
            |&fold: &FoldId| !folds[fold].is_open && logic.variable(folds[fold].root) == Some(var);
        pointer
            .fold
            .filter(&mut is_it)
            .or_else(|| (0..folds.len()).take_while(|_| self.has_ties).find(is_it))
    }

    /// A closed fold that has a pointer for its root or its result, or else that is given it.
    pub fn fold_deciding(
        &mut self,
        var: Var,
        pointer: &Pointer,
        is_thorough: bool,
    ) -> Option<FoldId> {
        if let Some(fold) = self.fold_rooted_at(var, pointer) {
            return Some(fold);
        } else if !is_thorough && !self.has_ties {
            return None;
        }
        (0..self.folds.len()).filter(|_| pointer.role == Role::Input).find(|&id| {
            let (fold, summary) = (&self.folds[id], self.summaries.of(self.folds[id].pred));
            let state = &mut self.worker.state;
            let mut mentioned = fold.slots.iter().chain(fold.args.iter().filter(|_| is_thorough));
            let is_it = |value: &Value| matches!(*value, Value::Int(term) if state.logic.variable(term) == Some(var));
            !fold.is_open
                && (mentioned.any(is_it)
                    || is_thorough && summary.reads.iter().any(|outside| self.holds_pointer(id, outside, var)))
        })
    }

    /// The object and the bits of something that a fold may read outside itself.
    pub fn outside(
        &mut self,
        args: &[Value],
        outside: &Outside,
    ) -> Option<(usize, std::ops::Range<i64>)> {
        let base = outside.param.map_or(outside.address.into(), |param| args[param].int());
        let address = self.logic().constant(base)?;
        let (object, offset) = self.state().locate(address as u64)?;
        Some((object, offset * 8 + outside.bits.start..offset * 8 + outside.bits.end))
    }

    fn holds_pointer(&mut self, fold: FoldId, outside: &Outside, var: Var) -> bool {
        let Some((object, bits)) = self.outside(&self.folds[fold].args.clone(), outside) else {
            return false;
        };
        let state = &mut self.worker.state;
        let cells = &state.memory[object].initial;
        cells[Cell::overlapping(cells, &bits)]
            .iter()
            .any(|cell| state.logic.variable(cell.value) == Some(var))
    }

    /// Runs one level of a fold, on the input as it was before the call.
    pub fn open(&mut self, id: FoldId) -> Outcome {
        self.state().be_sure()?;
        if self.sighting.is_some() || self.census.is_some() {
            return Err(End::Unsure);
        }
        self.foresee(id)?;
        let fold = &mut self.folds[id];
        fold.is_open = true;
        let (pred, height, is_owned_after) = (fold.pred, fold.height, fold.is_owned_after);
        let mut args = Vec::with_capacity(self.spec.preds[pred].body.locals.len());
        args.extend_from_slice(&fold.args);
        let outer = (self.phase, self.level, self.errand, self.weight);
        // The calls that are running are not its callers.
        self.claims += 1;
        self.level =
            Level { height, is_recursive: true, has_owned: false, is_late: true, is_owned_after };
        (self.phase, self.errand, self.weight) = (Phase::Before, Errand::None, Int::ZERO);
        let outcome = self.activate(pred, args).and_then(|result| self.finish(id, result));
        (self.phase, self.level, self.errand, self.weight) = outer;
        outcome
    }

    /// What was unknown of a fold is what its walk has given.
    fn finish(&mut self, id: FoldId, result: Value) -> Outcome {
        let (size, weight, summary) = (self.folds[id].size, self.weight, self.summary(id));
        let is_size = self.logic().eq(size, weight);
        self.state().assume(is_size)?;
        let mut slots = Slots::new();
        result.flatten(&mut slots);
        for (slot, actual) in slots.iter().enumerate() {
            let is_so = match (&self.folds[id].slots[slot], actual) {
                (&Value::Int(unknown), &Value::Int(actual)) => self.logic().eq(unknown, actual),
                (&Value::Bool(unknown), &Value::Bool(actual)) => {
                    self.logic().either(unknown, actual, !actual)
                }
                _ => continue,
            };
            self.state().assume(is_so)?;
        }
        for (slot, length) in std::mem::take(&mut self.folds[id].lengths) {
            let actual = self.len(&slots[slot], &summary.slots[slot].1)?;
            let is_so = self.logic().eq(length, actual);
            self.state().assume(is_so)?;
        }
        (self.folds[id].slots, self.folds[id].is_finished) = (slots, true);
        Ok(())
    }

    pub fn open_all(&mut self) -> Outcome {
        let mut next = 0;
        while let Some(fold) = self.folds.get(next) {
            if !fold.is_open {
                self.open(next)?;
            }
            next += 1;
        }
        Ok(())
    }

    /// Below the call: a closed fold's result, if this call must give it too.
    pub fn reuse(&mut self, pred: PredId, args: &[Value]) -> Outcome<Option<Value>> {
        let Some(summary) = self.summaries.foldable(pred) else { return Ok(None) };
        let root = self.unchosen(args[summary.root].int());
        let Some(id) = root.and_then(|(var, pointer)| self.fold_rooted_at(var, &pointer)) else {
            return Ok(None);
        };
        if self.folds[id].pred != pred || !self.is_as_before(id, args)? {
            return self.open(id).map(|()| None);
        }
        self.folds[id].is_owned_after = true;
        Ok(Some(self.result(id)))
    }

    fn is_as_before(&mut self, id: FoldId, args: &[Value]) -> Outcome<bool> {
        let summary = self.summary(id);
        for (param, new) in args.iter().enumerate() {
            let old = self.folds[id].args[param].clone();
            if !self.is_identical(&old, new) && !self.is_wider(summary, param, &old, new) {
                return Ok(false);
            }
        }
        for outside in &summary.reads {
            if !self.is_undisturbed(args, outside)? {
                return Ok(false);
            }
        }
        Ok(!self.folds[id].is_owned_after)
    }

    /// Whether an argument is the same, or has moved in a way that a lemma allows.
    fn is_wider(&mut self, summary: &Summary, param: usize, old: &Value, new: &Value) -> bool {
        let mut is_at_most = |a: &Value, b: &Value| {
            let exceeds = match (a, b) {
                (&Value::Int(a), &Value::Int(b)) if self.logic().knows_le(a, b, 0) => return true,
                (&Value::Int(a), &Value::Int(b)) => self.logic().lt(b, a),
                (&Value::Bool(a), &Value::Bool(b)) => self.logic().and(a, !b),
                _ => return false,
            };
            self.logic().refutes(exceeds, 4)
        };
        let allows = |is_upward| summary.lemmas.contains(&Lemma::Widens { param, is_upward });
        (allows(false) || is_at_most(old, new)) && (allows(true) || is_at_most(new, old))
    }

    /// Whether something outside a fold is as it was, and can still be read.
    fn is_undisturbed(&mut self, args: &[Value], outside: &Outside) -> Outcome<bool> {
        let Some((object, bits)) = self.outside(args, outside) else {
            let base = outside.param.map_or(Int::ZERO, |param| args[param].int());
            return Ok(self.logic().constant(base) == Some(0) || self.sighting.is_some());
        };
        let (was_owned, is_owned) =
            (self.usage(object).before.overlaps(&bits), self.owns(object, &bits));
        let found = &self.worker.state.memory[object];
        if !found.is_live || was_owned && !is_owned {
            return Ok(false);
        } else if Cell::overlapping(&found.written, &bits).is_empty() {
            return Ok(true);
        }
        let width = (bits.end - bits.start).min(65) as u32;
        let both = |walk: &mut Self| {
            Ok((
                read(walk, object, bits.clone(), View::Initial)?,
                read(walk, object, bits, View::Current)?,
            ))
        };
        let Some((old, new)) = (if width <= 64 { self.attempt(both)? } else { None }) else {
            return Ok(false);
        };
        let (old, new) = (self.logic().signed(old, width), self.logic().signed(new, width));
        Ok(self.logic().same(old, new))
    }
}

//! What each lemma says: as a fact about a fold, and as a goal about one level of its body.

use heapwright_logic::{Bool, Int, Logic};
use heapwright_shape::ir::Ty;
use heapwright_symbolic::Outcome;

use super::{Lemma, Summary};
use crate::context::MOST_OBJECTS;
use crate::value::{FoldId, INFINITY, Piece, Value, element};
use crate::walk::Walk;
use crate::walk::folds::Fold;

/// What one node may add to a finite result.
const WORDS: i128 = 1 << 68;

/// The arguments of a call, its number of nodes, and the height that it is allowed.
pub type Setting<'a> = (&'a [Value], Int, Int);

/// What a lemma says of a call that has no nodes, and of one that has some.
fn by_emptiness(
    logic: &mut Logic,
    lemma: Lemma,
    root: usize,
    args: &[Value],
    result: &[Value],
) -> [Bool; 2] {
    match lemma {
        Lemma::EndsAt { param } => {
            let ends =
                logic.eq(args[root].int(), param.map_or(Int::ZERO, |param| args[param].int()));
            [ends, !ends]
        }
        Lemma::WhenEmpty { slot, number } => [logic.eq(result[slot].int(), number), Bool::TRUE],
        Lemma::Otherwise { slot, least } => [Bool::TRUE, logic.le(least, result[slot].int())],
        _ => [Bool::TRUE; 2],
    }
}

impl Walk<'_, '_> {
    /// Before a fold is opened, decides whether it is empty. The lemmas may rule one side out, which
    /// the body would only do after the path had forked.
    pub fn foresee(&mut self, id: FoldId) -> Outcome {
        let (summary, Fold { args, size, slots, .. }) = (self.summary(id), &self.folds[id]);
        let Some(&lemma) =
            summary.lemmas.iter().find(|lemma| matches!(lemma, Lemma::EndsAt { .. }))
        else {
            return Ok(());
        };
        let state = &mut self.worker.state;
        let is_known = |param: usize| state.logic.constant(args[param].int()).is_some();
        if matches!(lemma, Lemma::EndsAt { param } if !param.is_none_or(is_known)) {
            return Ok(());
        }
        let [ends, _] = by_emptiness(&mut state.logic, lemma, summary.root, args, slots);
        let implied = |logic: &mut Logic| {
            let is_empty = logic.eq(*size, 0);
            summary.lemmas.iter().fold([is_empty, !is_empty], |sides, &lemma| {
                let more = by_emptiness(logic, lemma, summary.root, args, slots);
                [0, 1].map(|side| logic.and(sides[side], more[side]))
            })
        };
        state.fork(ends, implied).map(drop)
    }

    /// What a lemma says of a number. It is true if the lemma is about something else.
    fn about_number(
        &mut self,
        lemma: Lemma,
        (wanted, number): (usize, Int),
        (args, size, height): Setting,
    ) -> Bool {
        let logic = self.logic();
        match lemma {
            Lemma::IsSize { slot } if slot == wanted => logic.eq(number, size),
            Lemma::AtLeast { slot, least } if slot == wanted => logic.le(least, number),
            Lemma::AtMostHeight { slot, plus } | Lemma::AtMostSize { slot, plus }
                if slot == wanted =>
            {
                let most = logic
                    .add(if let Lemma::AtMostSize { .. } = lemma { size } else { height }, plus);
                logic.le(number, most)
            }
            Lemma::Beside { slot, param, is_upper: true } if slot == wanted => {
                logic.le(number, args[param].int())
            }
            Lemma::Beside { slot, param, .. } if slot == wanted => {
                logic.le(args[param].int(), number)
            }
            _ => Bool::TRUE,
        }
    }

    /// A fold's result. Outside a proof by induction, a range does for most lemmas.
    pub fn unknown_result(
        &mut self,
        summary: &Summary,
        wanted: usize,
        setting: Setting,
    ) -> Outcome<Int> {
        let ((_, size, height), (mut least, mut most)) = (setting, (-INFINITY, INFINITY));
        let (tallest, largest) = (self.logic().range(height).1, self.logic().range(size).1);
        for &lemma in &summary.lemmas {
            match lemma {
                Lemma::IsSize { slot } if slot == wanted && self.sighting.is_none() => {
                    return Ok(size);
                }
                Lemma::AtLeast { slot, least: floor } if slot == wanted => {
                    least = least.max(floor.into())
                }
                Lemma::AtMostHeight { slot, plus } if slot == wanted => {
                    most = most.min(tallest + i128::from(plus))
                }
                Lemma::AtMostSize { slot, plus } if slot == wanted => {
                    most = most.min(largest + i128::from(plus))
                }
                Lemma::Finite { slot } if slot == wanted => {
                    (least, most) =
                        (least.max(-WORDS * MOST_OBJECTS), most.min(WORDS * MOST_OBJECTS));
                }
                _ => {}
            }
        }
        let number = self.logic().fresh(least, most.max(least));
        for &lemma in &summary.lemmas {
            let is_sized = matches!(lemma, Lemma::AtMostSize { .. }) && self.bounds.size.is_some();
            if is_sized || self.sighting.is_some() || matches!(lemma, Lemma::Beside { .. }) {
                let fact = self.about_number(lemma, (wanted, number), setting);
                self.state().assume(fact)?;
            }
        }
        Ok(number)
    }

    /// Whether a lemma is true of the result of one level, given that it is of the folds below.
    pub(super) fn bears_out(
        &mut self,
        lemma: Lemma,
        summary: &Summary,
        result: &[Value],
        setting: Setting,
    ) -> Outcome<bool> {
        let goal = match lemma {
            Lemma::Widens { .. } => Bool::TRUE,
            Lemma::LengthIsSize { slot } => {
                let length = self.len(&result[slot], &summary.slots[slot].1)?;
                self.logic().eq(length, setting.1)
            }
            Lemma::OwnNodes { slot } => {
                let pieces = self.pieces(&result[slot], &summary.slots[slot].1)?;
                Bool::of(pieces.iter().all(|piece| self.is_own_node(piece)))
            }
            Lemma::Readable { slot, field } => {
                let is_own = summary.lemmas.contains(&Lemma::OwnNodes { slot });
                Bool::of(self.projected(summary, result, slot, Some(field))?.is_some() && is_own)
            }
            Lemma::Distinct { slot, field } => {
                let ty = if field.is_some() { &Ty::Int } else { element(&summary.slots[slot].1) };
                Bool::of(
                    self.projected(summary, result, slot, field)?
                        .is_some_and(|pieces| self.are_distinct(&pieces, ty)),
                )
            }
            Lemma::Bounded { slot, field, param, is_upper, is_strict } => {
                let Some(pieces) = self.projected(summary, result, slot, field)? else {
                    return Ok(false);
                };
                let (limit, mut all) = (setting.0[param].int(), Bool::TRUE);
                for piece in &pieces {
                    let Some(end) = self.span(piece)[usize::from(is_upper)] else {
                        return Ok(false);
                    };
                    let (low, high) = if is_upper { (end, limit) } else { (limit, end) };
                    let keeps = if is_strict {
                        self.logic().lt(low, high)
                    } else {
                        self.logic().le(low, high)
                    };
                    all = self.logic().and(all, keeps);
                }
                all
            }
            Lemma::EndsAt { .. } | Lemma::WhenEmpty { .. } | Lemma::Otherwise { .. } => {
                let logic = self.logic();
                let [if_empty, if_not] =
                    by_emptiness(logic, lemma, summary.root, setting.0, result);
                let is_empty = logic.eq(setting.1, 0);
                logic.either(is_empty, if_empty, if_not)
            }
            Lemma::Finite { slot } => return Ok(self.is_finite(result[slot].int())),
            Lemma::IsSize { slot }
            | Lemma::AtLeast { slot, .. }
            | Lemma::AtMostHeight { slot, .. }
            | Lemma::AtMostSize { slot, .. }
            | Lemma::Beside { slot, .. } => {
                self.about_number(lemma, (slot, result[slot].int()), setting)
            }
        };
        self.state().proves(goal)
    }

    /// Whether a number is at most one node's words beyond the finite results of the folds, each
    /// taken once. A level without a node adds nothing.
    fn is_finite(&mut self, number: Int) -> bool {
        let (mut rest, allowance) = (self.logic().normal(number), WORDS * self.nodes);
        for fold in 0..self.folds.len() {
            let is_finite =
                |&slot: &usize| self.summary(fold).lemmas.contains(&Lemma::Finite { slot });
            let results = Vec::from_iter((0..self.folds[fold].slots.len()).filter(is_finite));
            let share = |&slot: &usize| {
                let (result, logic) =
                    (self.folds[fold].slots[slot].int(), &mut self.worker.state.logic);
                let var =
                    logic.variable(result).filter(|&var| logic.same(logic.term(var), result))?;
                logic.items(rest).iter().find(|item| item.0 == var && item.1.abs() == 1).copied()
            };
            if let Some((var, times)) = results.iter().find_map(share) {
                let result = self.logic().term(var);
                rest = self.logic().combine(rest, -times, result);
            }
        }
        let (least, most) = self.logic().range(rest);
        -allowance <= least && most <= allowance
    }

    fn is_own_node(&mut self, piece: &Piece) -> bool {
        match *piece {
            Piece::Hidden(hidden) => self.has_own_nodes(hidden),
            Piece::One(ref pointer) => {
                let found = self
                    .logic()
                    .constant(pointer.int())
                    .and_then(|known| self.state().locate(known as u64));
                found.is_some_and(|(object, _)| {
                    self.is_input(object) && !self.usage(object).before.is_empty()
                })
            }
        }
    }

    /// A collection, or a field of each of its elements, if that can be read.
    fn projected(
        &mut self,
        summary: &Summary,
        result: &[Value],
        slot: usize,
        field: Option<usize>,
    ) -> Outcome<Option<Vec<Piece>>> {
        let mut pieces = match &result[slot] {
            Value::List(_, pieces) => pieces.to_vec(),
            other => self.pieces(other, &summary.slots[slot].1)?,
        };
        let Some(field) = field else { return Ok(Some(pieces)) };
        for piece in &mut pieces {
            let is_readable = |it: crate::value::Hidden| {
                self.summary(it.fold).lemmas.contains(&Lemma::Readable { slot: it.slot, field })
            };
            if !piece.hidden().is_none_or(is_readable) {
                return Ok(None);
            }
            self.project(piece, field)?;
        }
        Ok(Some(pieces))
    }
}

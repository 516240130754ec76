//! Answers the real code's questions about its input.

use std::ops::Range;

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::FunctionId;
use heapwright_symbolic::{End, Host, ObjectId, Origin, Outcome, State};

use super::pointers::Role;
use super::{Errand, Phase, Walk};
use crate::assumption::Assumption;

impl<'p> Host<'p> for Walk<'_, 'p> {
    #[inline]
    fn state(&mut self) -> &mut State<'p> {
        &mut self.worker.state
    }

    fn settle(&mut self, term: Int) -> Outcome<Int> {
        match self.settle_fully(term)? {
            Some((_, pointer)) if pointer.role == Role::Element => Err(End::Unsure),
            _ => Ok(self.logic().normal(term)),
        }
    }

    fn equal(&mut self, a: Int, b: Int) -> Outcome<Bool> {
        self.same_address(a, b)
    }

    fn follow(&mut self, term: Int) -> Outcome<Int> {
        match self.settle_fully(term)? {
            None => Ok(term),
            Some((_, pointer)) if pointer.role != Role::Input => {
                self.unknown_target(term, pointer.ty).map(Int::of)
            }
            Some((var, pointer)) if self.errand == Errand::Pure && self.phase == Phase::Before => {
                let own = self.logic().term(var);
                self.unknown_target(own, pointer.ty).map(|_| term)
            }
            Some(_) => Err(End::not_modelled(
                "following a pointer that the predicate says nothing about (`assume p == null;` would rule that out)",
            )),
        }
    }

    fn fill(&mut self, object: ObjectId, bit: i64) -> Outcome<bool> {
        self.fill_for_code(object, bit)
    }

    #[inline]
    fn access(&mut self, object: ObjectId, bits: Range<i64>, writes: bool) -> Outcome {
        if self.errand == Errand::None {
            return Ok(());
        }
        let is_input = self.worker.state.memory[object].origin == Origin::Input;
        if writes && (is_input || self.errand == Errand::Pure && !self.types.is_java()) {
            return Err(End::not_modelled(
                "a `pure` function or a validator that writes to what it is given",
            ));
        } else if self.usage(object).ghost == Some(Role::Element) && !self.owns(object, &bits) {
            return Err(End::Unsure);
        }
        self.borrows(object, &bits).map(drop)
    }

    fn answer(&mut self, function: FunctionId) -> Outcome<Int> {
        let chosen = self.context.entries.chosen.iter().find(|(known, _)| *known == function);
        let choose = &self.spec.choices[chosen.map_or(0, |found| found.1)];
        let index = if self.decisions.len() < self.context.choices as usize {
            self.state().choose(choose.values.len())?
        } else {
            self.rely_on(Assumption::Choices(self.context.choices));
            choose.values.len() - 1
        };
        self.decisions.push(index as u64);
        Ok(self.as_register(choose.values[index].into(), choose.function.result))
    }
}

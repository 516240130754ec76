//! Looks for values under which the facts hold, by trying likely ones. What it finds is checked by
//! plain evaluation, so it relies on nothing that the quick prover has concluded.

use crate::bits::Bitwise;
use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::store::{Definition, Logic};

/// How many times it starts afresh, and how many values it tries for one variable.
const ROUNDS: u64 = 3;
const TRIES: u64 = 96;
/// This many of those are the nearest to zero.
const NEAR: u64 = 24;

/// A value for each variable. One whose definition has none, such as `1 / 0`, is left out.
pub struct Assignment(Vec<Option<i128>>);

impl Logic {
    /// It makes the conditions true too, and each wish in turn that can be at a glance.
    pub fn guess(&mut self, conditions: &[Bool], wishes: &[Bool]) -> Option<Assignment> {
        (0..ROUNDS).find_map(|round| {
            let mark = self.begin();
            let found = self.try_guess(conditions, wishes, round);
            self.end(mark);
            found.filter(|found| {
                self.facts
                    .iter()
                    .chain(conditions)
                    .all(|&fact| found.truth(self, fact) == Some(true))
            })
        })
    }

    fn try_guess(
        &mut self,
        conditions: &[Bool],
        wishes: &[Bool],
        round: u64,
    ) -> Option<Assignment> {
        conditions.iter().try_for_each(|&condition| self.absorb(condition)).ok()?;
        for &wish in wishes {
            if !self.refutes(wish, 2) {
                self.absorb(wish).ok()?;
            }
        }
        let mut order = Vec::from_iter(0..self.next_variable());
        order.retain(|&var| {
            matches!(
                self.variables[var as usize].definition,
                Definition::Free | Definition::Address
            )
        });
        if round % 2 == 1 {
            order.reverse();
        }
        for &var in &order {
            self.pick(var, round)?;
        }
        let mut found = Assignment(Vec::new());
        for var in 0..self.next_variable() {
            let (variable, own) = (self.variables[var as usize], self.constant(self.term(var)));
            let value = found.defined(self, variable.definition, own);
            found
                .0
                .push(value.filter(|value| (variable.range.0..=variable.range.1).contains(value)));
        }
        Some(found)
    }

    fn pick(&mut self, var: Var, round: u64) -> Option<()> {
        let (term, mut seed) = (self.term(var), u64::from(var) << 8 | round);
        let (least, most) = self.range(term);
        let nearest = 0.clamp(least, most);
        for turn in 0..if least == most { 0 } else { TRIES } {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let value = match turn {
                _ if turn < NEAR && round < 2 => {
                    nearest
                        + if turn < NEAR / 2 {
                            i128::from(turn)
                        } else {
                            i128::from(NEAR / 2) - i128::from(turn) - 1
                        }
                }
                NEAR => least,
                _ if turn == NEAR + 1 => most,
                _ => {
                    least
                        + ((u128::from(seed) << 32 ^ u128::from(seed >> 29))
                            % (most.abs_diff(least) + 1)) as i128
                }
            };
            let is_it = self.eq(term, value);
            if (least..=most).contains(&value) && !self.refutes(is_it, 0) {
                return self.absorb(is_it).ok();
            }
        }
        (least == most).then_some(())
    }
}

impl Assignment {
    pub fn value(&self, logic: &Logic, term: Int) -> Option<i128> {
        let add = |sum: i128, &(var, times): &(Var, i128)| {
            sum.checked_add((*self.0.get(var as usize)?)?.checked_mul(times)?)
        };
        logic.items(term).iter().try_fold(term.offset, add)
    }

    fn truth(&self, logic: &Logic, condition: Bool) -> Option<bool> {
        let truth = match logic.node(condition) {
            Node::True => true,
            Node::AtMostZero(term) => self.value(logic, term)? <= 0,
            Node::Zero(term) => self.value(logic, term)? == 0,
            Node::And(a, b) => self.truth(logic, a)? && self.truth(logic, b)?,
        };
        Some(truth != condition.is_negated())
    }

    fn defined(&self, logic: &Logic, definition: Definition, own: Option<i128>) -> Option<i128> {
        match definition {
            Definition::Free | Definition::Address => own,
            Definition::Choice(condition, a, b) => {
                self.value(logic, if self.truth(logic, condition)? { a } else { b })
            }
            _ => definition.apply(|term| self.value(logic, term)),
        }
    }
}

impl Definition {
    /// Of a function of two numbers.
    pub fn apply(self, mut value: impl FnMut(Int) -> Option<i128>) -> Option<i128> {
        use Definition::*;
        let (Quotient(a, b) | Remainder(a, b) | Product(a, b) | Bits(_, a, b)) = self else {
            return None;
        };
        let (a, b) = (value(a)?, value(b)?);
        match self {
            Quotient(..) => a.checked_div_euclid(b),
            Remainder(..) => a.checked_rem_euclid(b),
            Bits(Bitwise::And, ..) => Some(a & b),
            Bits(Bitwise::Or, ..) => Some(a | b),
            Bits(Bitwise::Xor, ..) => Some(a ^ b),
            _ => a.checked_mul(b),
        }
    }
}

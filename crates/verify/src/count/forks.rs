//! While structures are counted, each comparison forks. Otherwise these do nothing.

use heapwright_logic::{Bool, Int};
use heapwright_symbolic::{End, Outcome};

use crate::value::Value;
use crate::walk::Walk;

/// A field with no more values than this is told apart by its value.
pub const FEW: usize = 16;

impl Walk<'_, '_> {
    #[inline]
    pub fn decide_if_counting(&mut self, condition: Bool) -> Outcome<Bool> {
        let Some(census) = &self.census else { return Ok(condition) };
        let (logic, mut is_vague) = (&mut self.worker.state.logic, false);
        logic.terms(condition, &mut |term| {
            is_vague |= logic.items(term).iter().any(|item| census.vague.contains(&item.0))
        });
        if is_vague && logic.truth(condition).is_none() {
            return Err(End::Unsure);
        }
        self.state().decide(condition).map(Bool::of)
    }

    /// Two unknown keys may be in either order, or equal.
    #[inline]
    pub fn split_if_counting(
        &mut self,
        condition: Bool,
        low: &Value,
        high: &Value,
    ) -> Outcome<Bool> {
        if let (Some(_), &Value::Int(low), &Value::Int(high)) = (&self.census, low, high)
            && self.logic().constant(low).or(self.logic().constant(high)).is_none()
        {
            let is_equal = self.logic().eq(low, high);
            self.decide_if_counting(is_equal)?;
        }
        self.decide_if_counting(condition)
    }

    /// A number that must be one of a few is told apart by its value.
    pub fn tell_apart(&mut self, is_in: Bool, item: &Value, collection: &Value) -> Outcome<Bool> {
        let is_in = self.decide_if_counting(is_in)?;
        if let (Some(_), Bool::TRUE, Value::List(_, pieces)) = (&self.census, is_in, collection) {
            let number = self.number(item);
            let (least, most) = self.logic().range(number);
            if pieces.len() <= FEW && most - least < 1 << 10 {
                self.state().number(number, "a field")?;
            }
        }
        Ok(is_in)
    }

    /// An equality that must hold. It may define a stored count from sizes that are vague.
    pub fn tie(&mut self, a: Int, b: Int) -> Outcome<Bool> {
        let (is_equal, difference) = (self.logic().eq(a, b), self.logic().sub(a, b));
        let difference = self.logic().normal(difference);
        let is_vague =
            |var: &u32| self.census.as_ref().is_some_and(|census| census.vague.contains(var));
        let defines =
            self.worker.state.logic.items(difference).iter().any(|(var, _)| !is_vague(var));
        if !defines {
            return self.decide_if_counting(is_equal);
        }
        let all = self.worker.state.logic.items(difference).iter().map(|item| item.0);
        let tainted = Vec::from_iter(all.clone().filter(|_| all.clone().any(|var| is_vague(&var))));
        self.census.iter_mut().for_each(|census| census.vague.extend(&tainted));
        Ok(is_equal)
    }
}

//! What some code comes to on the inputs that it does not reject, with its branches joined.

use std::collections::BTreeMap;

use heapwright_heap::TypeId;

use crate::Obstacle;
use crate::facts::{Clause, Test, require, subsumes};
use crate::term::{RoutineId, Slot, Term};

pub type Slots = BTreeMap<Slot, Term>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Call(RoutineId),
    /// It is put into this set, and the input is rejected if it was there.
    Visit(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub act: Act,
    pub of: Term,
    /// 1 where it happens, and else 0.
    pub guard: Term,
    pub args: Slots,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub checks: Vec<Clause>,
    pub events: Vec<Event>,
    pub values: Slots,
}

/// A recursive function or a loop, at one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    /// That of the function that it is, or is in.
    pub name: String,
    pub node: TypeId,
    pub outcome: Outcome,
}

impl Event {
    fn is_like(&self, other: &Event) -> bool {
        self.act == other.act && self.of == other.of
    }
}

impl Outcome {
    /// This, and then that.
    pub fn then(mut self, next: Outcome) -> Result<Outcome, Obstacle> {
        next.checks.iter().for_each(|clause| require(&mut self.checks, clause));
        for event in next.events {
            match self.events.iter().find(|own| own.is_like(&event)) {
                None => self.events.push(event),
                Some(own) if own.args == event.args && own.guard.constant() == Some(1) => {}
                Some(_) => return Err("it walks one subtree twice, in different ways".into()),
            }
        }
        Ok(Outcome { values: next.values, ..self })
    }

    /// A side that is missing rejects every input.
    pub fn either(
        test: &Test,
        then: Option<Outcome>,
        otherwise: Option<Outcome>,
    ) -> Option<Outcome> {
        let is_then = then.is_some();
        let (then, otherwise) = match (then, otherwise) {
            (Some(then), Some(otherwise)) => (then, otherwise),
            (then, otherwise) => {
                let mut only = then.or(otherwise)?;
                let later = std::mem::replace(&mut only.checks, vec![vec![test.being(is_then)]]);
                later.iter().for_each(|clause| require(&mut only.checks, clause));
                return Some(only);
            }
        };
        let mut joined = Outcome::default();
        for (own, other, truth) in [(&then, &otherwise, true), (&otherwise, &then, false)] {
            for clause in &own.checks {
                let is_shared = other.checks.iter().any(|other| subsumes(other, clause));
                let unless = (!is_shared).then(|| test.being(!truth));
                require(&mut joined.checks, &unless.into_iter().chain(clause.clone()).collect());
            }
        }
        let choose = |a: &Term, b: &Term| Term::choice(test.clone(), a.clone(), b.clone());
        let zip = |a: &Slots, b: &Slots| {
            Slots::from_iter(
                a.iter().filter_map(|(slot, a)| Some((*slot, choose(a, b.get(slot)?)))),
            )
        };
        // The side with more events has them in the order in which they happen.
        let mut all = [&then.events, &otherwise.events];
        all.sort_by_key(|events| std::cmp::Reverse(events.len()));
        for event in all.into_iter().flatten() {
            if !joined.events.iter().any(|known| known.is_like(event)) {
                let never = Event { guard: Term::of(0), ..event.clone() };
                let [a, b] = [&then, &otherwise].map(|side| {
                    side.events.iter().find(|own| own.is_like(event)).unwrap_or(&never)
                });
                let (guard, args) = (choose(&a.guard, &b.guard), zip(&a.args, &b.args));
                joined.events.push(Event { guard, args, ..event.clone() });
            }
        }
        Some(Outcome { values: zip(&then.values, &otherwise.values), ..joined })
    }

    pub fn map(&self, each: &mut dyn FnMut(&Term) -> Term) -> Outcome {
        let mut checks = Vec::new();
        for clause in &self.checks {
            require(&mut checks, &clause.iter().map(|test| test.map(each)).collect());
        }
        let mut events = self.events.clone();
        for event in &mut events {
            let terms =
                [&mut event.of, &mut event.guard].into_iter().chain(event.args.values_mut());
            terms.for_each(|term| *term = each(term));
        }
        let values = self.values.iter().map(|(slot, value)| (*slot, each(value))).collect();
        Outcome { checks, events, values }
    }

    /// Calls `each` with every part of every term.
    pub fn walk(&self, each: &mut dyn FnMut(&Term)) {
        let sides = self.checks.iter().flatten().flat_map(|test| [&test.left, &test.right]);
        let passed = self.events.iter().flat_map(|it| it.args.values().chain([&it.of, &it.guard]));
        for term in sides.chain(passed).chain(self.values.values()) {
            term.any(&mut |part| {
                each(part);
                false
            });
        }
    }

    pub fn has(&self, wanted: &Term) -> bool {
        let mut found = false;
        self.walk(&mut |part| found |= part == wanted);
        found
    }
}

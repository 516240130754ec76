//! Draws the consequences of a fact, and refutes one by trying it.

use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::order::Edge;
use crate::store::{Definition, Logic, NONE, Pending, State};

/// The facts cannot all be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict;

type Step<T = ()> = Result<T, Conflict>;

/// After this many steps for one fact, its further consequences are not drawn.
const MAX_STEPS: usize = 1 << 15;
/// A sum narrows a wider range only by half or more, since it could creep down it for ever.
const NARROW: i128 = 1 << 10;

impl Logic {
    /// After a conflict, the logic is good only for ending a trial, or for clearing.
    #[inline]
    pub fn assume(&mut self, fact: Bool) -> Step {
        match fact.literal() {
            Some(truth) => truth.then_some(()).ok_or(Conflict),
            None => {
                self.facts.push(fact);
                self.absorb(fact)
            }
        }
    }

    /// Takes in what follows from facts or definitions, so a solver need not be told of it.
    pub(crate) fn absorb(&mut self, fact: Bool) -> Step {
        self.queue.new.push(fact);
        let outcome = self.propagate();
        self.queue.moved.clear();
        self.queue.new.clear();
        self.queue.woken.clear();
        outcome
    }

    /// Whether a condition is shown to be false, with at most this many splits into cases.
    pub fn refutes(&mut self, condition: Bool, mut splits: u32) -> bool {
        self.refutes_since(condition, self.touched.len(), &mut splits)
    }

    fn refutes_since(&mut self, condition: Bool, since: usize, splits: &mut u32) -> bool {
        let mark = self.begin();
        let is_false = self.absorb(condition).is_err() || *splits > 0 && self.split(since, splits);
        self.end(mark);
        is_false
    }

    /// On the first disjunction that the trial has come to.
    fn split(&mut self, since: usize, splits: &mut u32) -> bool {
        let open = self.touched[since..].iter().find_map(|&id| {
            let Pending { fact, is_active } = self.pending[id as usize];
            if let (true, Node::And(a, b)) = (is_active, self.node(fact)) {
                Some((id, a, b))
            } else {
                None
            }
        });
        let Some((id, a, b)) = open else { return false };
        *splits -= 1;
        self.retire(id);
        let second = self.and(a, !b);
        self.refutes_since(!a, since, splits) && self.refutes_since(second, since, splits)
    }

    fn propagate(&mut self) -> Step {
        for _ in 0..MAX_STEPS {
            if let Some(var) = self.queue.moved.pop() {
                self.edges_at(var, Logic::follow)?;
            } else if let Some(fact) = self.queue.new.pop() {
                if !self.settle(fact)? {
                    self.keep(fact);
                }
            } else if let Some(id) = self.queue.woken.pop() {
                let Pending { fact, is_active } = self.pending[id as usize];
                if is_active && self.settle(fact)? {
                    self.retire(id);
                } else if is_active && self.trials > 0 {
                    self.touched.push(id);
                }
            } else if !(std::mem::take(&mut self.queue.has_solved) && self.equate_functions()) {
                break;
            }
        }
        Ok(())
    }

    fn keep(&mut self, fact: Bool) {
        let id = self.pending.len() as u32;
        self.pending.push(Pending { fact, is_active: true });
        self.touched.extend((self.trials > 0).then_some(id));
        self.watch_all(fact, id);
    }

    fn watch_all(&mut self, part: Bool, id: u32) {
        match self.node(part) {
            Node::True => {}
            Node::AtMostZero(term) | Node::Zero(term) => {
                let term = self.normal(term);
                self.watch(term, id);
            }
            Node::And(a, b) => [a, b].into_iter().for_each(|part| self.watch_all(part, id)),
        }
    }

    fn watch(&mut self, term: Int, id: u32) {
        for index in 0..term.len {
            let (var, new) = (self.item(term, index).0, self.watches.len() as u32);
            let mut all = std::iter::successors(Some(self.states[var as usize].watches), |&at| {
                Some(self.watches.get(at as usize)?.1)
            });
            if !all.any(|at| self.watches.get(at as usize).is_some_and(|watch| watch.0 == id)) {
                let next = std::mem::replace(&mut self.edit(var).watches, new);
                self.watches.push((id, next));
            }
        }
    }

    fn wake(&mut self, var: Var) {
        let mut watch = self.states[var as usize].watches;
        while watch != NONE {
            let id;
            (id, watch) = self.watches[watch as usize];
            if self.pending[id as usize].is_active {
                self.queue.woken.push(id);
            }
        }
    }

    /// True if nothing more can come of the fact.
    fn settle(&mut self, fact: Bool) -> Step<bool> {
        match (self.node(fact), fact.is_negated()) {
            (Node::True, is_negated) => (!is_negated).then_some(true).ok_or(Conflict),
            (Node::AtMostZero(term), false) => self.bound(term),
            (Node::AtMostZero(term), true) => {
                let opposite = self.sub(Int::ONE, term);
                self.bound(opposite)
            }
            (Node::Zero(term), false) => self.solve(term).map(|()| true),
            (Node::Zero(term), true) => self.exclude(term),
            (Node::And(a, b), false) => {
                self.queue.new.extend([b, a]);
                Ok(true)
            }
            (Node::And(a, b), true) => {
                match (self.truth(a), self.truth(b)) {
                    (Some(false), _) | (_, Some(false)) => {}
                    (Some(true), _) => self.queue.new.push(!b),
                    (_, Some(true)) => self.queue.new.push(!a),
                    (None, None) => {
                        if let Some((var, least, most)) = self.hull(fact) {
                            self.tighten(var, least, most)?;
                        }
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }

    /// The range of the one variable that a disjunction of equalities is about.
    fn hull(&mut self, fact: Bool) -> Option<(Var, i128, i128)> {
        match (self.node(fact), fact.is_negated()) {
            (Node::Zero(term), false) => {
                let term = self.normal(term);
                let [(var, times @ (1 | -1))] = *self.items(term) else { return None };
                Some((var, -times * term.offset, -times * term.offset))
            }
            (Node::And(a, b), true) => {
                let (a, b) = (self.hull(!a)?, self.hull(!b)?);
                (a.0 == b.0).then(|| (a.0, a.1.min(b.1), a.2.max(b.2)))
            }
            _ => None,
        }
    }

    fn tighten(&mut self, var: Var, least: i128, most: i128) -> Step {
        let state = &self.states[var as usize];
        if least <= state.least && state.most <= most {
            return Ok(());
        }
        let (least, most) = (least.max(state.least), most.min(state.most));
        if least > most {
            return Err(Conflict);
        }
        let state = self.edit(var);
        (state.least, state.most) = (least, most);
        state.value = (least == most).then_some(Int::of(least));
        self.queue.has_solved |= least == most;
        self.queue.moved.push(var);
        self.wake(var);
        Ok(())
    }

    fn follow(&mut self, Edge { low, high, slack, .. }: Edge) -> Step {
        let ceiling = self.states[high as usize].most.saturating_add(slack);
        self.tighten(low, -i128::MAX, ceiling)?;
        self.tighten(high, self.states[low as usize].least.saturating_sub(slack), i128::MAX)
    }

    /// `term <= 0`.
    fn bound(&mut self, term: Int) -> Step<bool> {
        let term = self.reduced(term).0;
        let (least, most) = self.interval(term);
        if least > 0 || most <= 0 {
            return (most <= 0).then_some(true).ok_or(Conflict);
        }
        if let Some((low, high)) = self.ends(term, 1) {
            match self.shortest(high, low, term.offset - 1).cmp(&term.offset()) {
                std::cmp::Ordering::Less => return Err(Conflict),
                std::cmp::Ordering::Equal => self.solve(term)?,
                std::cmp::Ordering::Greater => {
                    self.link(low, high, -term.offset);
                    self.follow(self.edges[self.edges.len() - 1])?;
                    [low, high].into_iter().for_each(|var| self.wake(var));
                }
            }
            return Ok(true);
        } else if self.is_bounded(term, -1, -1) {
            return Err(Conflict);
        }
        for index in (0..term.len).filter(|_| least > -i128::MAX) {
            let (var, times) = self.item(term, index);
            let State { least: low, most: high, .. } = self.states[var as usize];
            let room = if times.abs() == 1 { -least } else { -least / times.abs() };
            if term.len == 1 || room < NARROW.max(high / 2 - low / 2) {
                match times > 0 {
                    true => self.tighten(var, low, low.saturating_add(room))?,
                    false => self.tighten(var, high.saturating_sub(room), high)?,
                }
            }
        }
        Ok(term.len == 1)
    }

    /// `term != 0`.
    fn exclude(&mut self, term: Int) -> Step<bool> {
        let (term, is_exact) = self.reduced(term);
        let (least, most) = self.interval(term);
        if !is_exact || least > 0 || most < 0 {
            return Ok(true);
        }
        let strict = if most == 0 || self.is_bounded(term, 1, 0) {
            self.lt(term, 0)
        } else if least == 0 || self.is_bounded(term, -1, 0) {
            self.lt(0, term)
        } else {
            return Ok(false);
        };
        self.queue.new.push(strict);
        Ok(true)
    }

    /// `term == 0`. The variable with the widest range goes, since the others may then imply it.
    fn solve(&mut self, term: Int) -> Step {
        let (term, is_exact) = self.reduced(term);
        let (least, most) = self.interval(term);
        if !is_exact || least > 0 || most < 0 {
            return Err(Conflict);
        }
        let merit = |&&(var, _): &&(Var, i128)| match self.variables[var as usize].definition {
            Definition::Address => u128::MAX,
            _ => self.states[var as usize].most.abs_diff(self.states[var as usize].least),
        };
        let units = self.items(term).iter().filter(|item| item.1.abs() == 1);
        let Some(&(var, times)) = units.max_by_key(merit) else {
            let sides = [self.le(term, 0), self.le(0, term)];
            self.queue.new.extend(sides);
            return Ok(());
        };
        let value = self.combine(self.term(var), -times, term);
        match value.literal() {
            Some(number) => self.tighten(var, number, number),
            None => self.replace(var, value),
        }
    }

    /// All that was known of the variable is said again of its value.
    fn replace(&mut self, var: Var, value: Int) -> Step {
        self.edit(var).value = Some(value);
        self.queue.has_solved = true;
        self.queue.moved.retain(|&moved| moved != var);
        let (state, (least, most)) = (self.states[var as usize], self.interval(value));
        if least < state.least || state.most < most {
            let range = self.within(value, state.least, state.most);
            self.queue.new.push(range);
        }
        let first = self.queue.woken.len();
        self.wake(var);
        for index in first..self.queue.woken.len() {
            self.watch(value, self.queue.woken[index]);
        }
        self.edges_at(var, |logic, Edge { low, high, slack, .. }| {
            let ceiling = logic.add(logic.term(high), slack);
            let fact = logic.le(logic.term(low), ceiling);
            logic.queue.new.push(fact);
            Ok(())
        })
    }
}

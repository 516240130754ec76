//! Facts of the form `x - y <= c` are edges of a graph, and what follows from them is a path.

use crate::formula::Node;
use crate::int::{Int, Var};
use crate::store::{Logic, NONE};

/// `low - high <= slack`.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub low: Var,
    pub high: Var,
    pub slack: i128,
    pub next_above: u32,
    pub next_below: u32,
}

/// The scratch space of a search for a path.
#[derive(Default)]
pub struct Search {
    round: u64,
    /// For each variable, the last round that reached it, and at what distance.
    reached: Vec<(u64, i128)>,
    frontier: Vec<Var>,
}

/// A cycle that propagation gave up on could keep a search going for ever.
const MAX_STEPS: usize = 1 << 12;

impl Logic {
    /// The two variables of a normal term that is `sign * (x - y)` plus a constant.
    #[inline]
    pub(crate) fn ends(&self, term: Int, sign: i128) -> Option<(Var, Var)> {
        match *self.items(term) {
            [(x, p), (y, q)] if p == sign && q == -sign => Some((x, y)),
            [(y, q), (x, p)] if p == sign && q == -sign => Some((x, y)),
            _ => None,
        }
    }

    /// Whether an edge, a path or a pending fact gives `sign * term <= limit`, for a normal term.
    #[inline]
    pub(crate) fn is_bounded(&mut self, term: Int, sign: i128, limit: i128) -> bool {
        let room = limit.saturating_sub(sign * term.offset);
        match self.ends(term, sign) {
            Some((low, high)) => self.shortest(low, high, room) <= room,
            None if term.len < 2 => false,
            None => self.any_watched(term, &|logic, node, is_negated| {
                let Node::AtMostZero(other) = node else { return false };
                let other = logic.normal(other);
                // It says that `turn * other <= ceiling`.
                let (turn, ceiling) = if is_negated { (-1, -1) } else { (1, 0) };
                logic.is_multiple(term, other, sign * turn) && ceiling - turn * other.offset <= room
            }),
        }
    }

    /// Whether it has been assumed that a normal term is not zero.
    pub(crate) fn is_excluded(&mut self, term: Int) -> bool {
        term.len > 0
            && self.any_watched(term, &|logic, node, _| {
                let Node::Zero(other) = node else { return false };
                let other = logic.normal(other);
                let is_it = |sign| {
                    logic.is_multiple(term, other, sign) && term.offset == sign * other.offset
                };
                is_it(1) || is_it(-1)
            })
    }

    fn is_multiple(&self, a: Int, b: Int, sign: i128) -> bool {
        let mut pairs = self.items(a).iter().zip(self.items(b));
        a.len == b.len && pairs.all(|(&(x, p), &(y, q))| x == y && p == sign * q)
    }

    /// A pending equality is always a negated one.
    fn any_watched(&mut self, term: Int, test: &dyn Fn(&mut Logic, Node, bool) -> bool) -> bool {
        let mut watch = self.states[self.item(term, term.len - 1).0 as usize].watches;
        while watch != NONE {
            let pending;
            (pending, watch) = self.watches[watch as usize];
            let pending = self.pending[pending as usize];
            let is_claim =
                pending.fact.is_negated() || !matches!(self.node(pending.fact), Node::Zero(_));
            if pending.is_active
                && is_claim
                && test(self, self.node(pending.fact), pending.fact.is_negated())
            {
                return true;
            }
        }
        false
    }

    /// The least known bound on `low - high`, or the first that is `enough`.
    pub(crate) fn shortest(&mut self, low: Var, high: Var, enough: i128) -> i128 {
        if self.states[low as usize].above == NONE || self.states[high as usize].below == NONE {
            return i128::MAX;
        }
        let Search { round, reached, frontier } = &mut self.search;
        *round += 1;
        if reached.len() < self.states.len() {
            reached.resize(self.states.len(), (0, 0));
        }
        reached[low as usize] = (*round, 0);
        frontier.clear();
        frontier.push(low);
        let (mut best, mut next) = (i128::MAX, 0);
        while let Some(&from) = frontier.get(next).filter(|_| next < MAX_STEPS) {
            let (so_far, mut index) = (reached[from as usize].1, self.states[from as usize].above);
            while index != NONE {
                let edge = &self.edges[index as usize];
                let (to, distance) = (edge.high as usize, so_far.saturating_add(edge.slack));
                if edge.high == high {
                    best = best.min(distance);
                    if best <= enough {
                        return best;
                    }
                } else if (reached[to].0 != *round || distance < reached[to].1)
                    && self.states[to].value.is_none()
                {
                    reached[to] = (*round, distance);
                    frontier.push(edge.high);
                }
                index = edge.next_above;
            }
            next += 1;
        }
        best
    }

    pub(crate) fn link(&mut self, low: Var, high: Var, slack: i128) {
        let index = self.edges.len() as u32;
        let next_above = std::mem::replace(&mut self.edit(low).above, index);
        let next_below = std::mem::replace(&mut self.edit(high).below, index);
        self.edges.push(Edge { low, high, slack, next_above, next_below });
    }

    /// Calls `each` with the edges at a variable, but those that were left behind by a solved one.
    pub(crate) fn edges_at<E>(
        &mut self,
        var: Var,
        mut each: impl FnMut(&mut Logic, Edge) -> Result<(), E>,
    ) -> Result<(), E> {
        let state = self.states[var as usize];
        for (mut index, is_above) in [(state.above, true), (state.below, false)] {
            while index != NONE {
                let edge = self.edges[index as usize];
                let other = &self.states[if is_above { edge.high } else { edge.low } as usize];
                if other.value.is_none() || other.least == other.most {
                    each(self, edge)?;
                }
                index = if is_above { edge.next_above } else { edge.next_below };
            }
        }
        Ok(())
    }
}

//! Collections that a call returns without showing their elements. Most are only joined, measured
//! and handed on, and showing them would put every instance in a group of its own.

use heapwright_shape::ir::PredId;

use super::demand::{Demand, Demands, Show};
use super::fragment::{Export, Fragment, Term};
use crate::walk::{List, Machine, Parts, Step, Stop, Value};

/// Bounds on the integers of a set, over all the alternatives of a group.
#[derive(Clone, Copy, Debug)]
pub struct Hull(i128, i128);

impl Hull {
    pub const EMPTY: Hull = Hull(i128::MAX, i128::MIN);

    pub fn take_in(&mut self, other: Hull) {
        *self = Hull(self.0.min(other.0), self.1.max(other.1));
    }
}

/// What is known of a set's elements, by which two sets can be shown not to meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Spread {
    /// Integers within a [`Hull`].
    Numbers,
    /// Ordered keys of the call.
    Keys,
    /// Pointers into objects that the call made.
    Objects,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Facts {
    leaf: u32,
    set: bool,
    len: Option<u32>,
    spread: Option<Spread>,
    /// It holds an integer that the call left unchosen and that no caller can reach.
    unsettled: bool,
    /// The call chose elements on the promise that the collection is needed at the end.
    forced: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Summary {
    facts: Facts,
    /// The unchosen integers in it that the caller can reach.
    pub pending: Vec<Term>,
}

/// A hidden collection, in the machine that received it.
#[derive(Clone, Debug)]
pub struct Hidden {
    pred: PredId,
    child: u32,
    facts: Facts,
    hull: Hull,
    pending: Vec<Value>,
}

/// An element, or a hidden part, of a set that is being measured.
struct Piece {
    spread: Spread,
    hull: Hull,
    /// The call that made it.
    child: Option<u32>,
    hidden: bool,
}

impl Machine<'_> {
    /// The value for a summary from the call that is about to be recorded.
    pub(super) fn hide(
        &mut self,
        pred: PredId,
        summary: &Summary,
        hull: Hull,
        pending: Vec<Value>,
    ) -> Value {
        let child = self.store.children.len() as u32;
        self.store.hidden.push(Hidden { pred, child, facts: summary.facts, hull, pending });
        let list = self.store.add_list(List::Hidden(self.store.hidden.len() as u32 - 1));
        if summary.facts.set { Value::Set(list) } else { Value::Seq(list) }
    }

    fn demand_of(&self, part: u32, show: Show) -> Stop {
        let hidden = &self.store.hidden[part as usize];
        self.demand(Demand::Collection { pred: hidden.pred, leaf: hidden.facts.leaf, show })
    }

    pub fn reveal(&self, part: u32) -> Stop {
        self.demand_of(part, Show::Elements)
    }

    pub fn need_hidden(&mut self, part: u32) -> Step {
        let Hidden { facts, ref pending, .. } = self.store.hidden[part as usize];
        if facts.unsettled {
            return Err(self.demand_of(part, Show::Forced));
        }
        pending.clone().into_iter().try_for_each(|value| self.need_at_end(value))?;
        self.store.consumed.push(part);
        Ok(())
    }

    /// Fails if a call chose elements for a collection that was not needed after all.
    pub fn check_forced(&self) -> Step {
        self.check_consumed(&self.store.consumed)
    }

    fn check_consumed(&self, consumed: &[u32]) -> Step {
        match self
            .store
            .hidden
            .iter()
            .zip(0..)
            .find(|(hidden, part)| hidden.facts.forced && !consumed.contains(part))
        {
            Some((_, part)) => Err(self.reveal(part)),
            None => Ok(()),
        }
    }

    /// The length of a list that may have hidden parts, if their summaries settle it.
    pub fn known_len(&self, list: u32, set: bool) -> Option<u32> {
        self.measure_list(list, set).0
    }

    fn measure_list(&self, list: u32, set: bool) -> (Option<u32>, Option<Spread>, Hull) {
        let Parts { mut items, hidden: parts, .. } = self.parts(list);
        let parts = parts
            .iter()
            .map(|&part| &self.store.hidden[part as usize])
            .filter(|p| p.facts.len != Some(0));
        let hidden_len = parts.clone().map(|part| part.facts.len).sum::<Option<u32>>();
        if !set {
            return (hidden_len.map(|len| len + items.len() as u32), None, Hull::EMPTY);
        }
        items.iter_mut().for_each(|item| *item = self.store.resolve(*item));
        items.sort_unstable();
        items.dedup();
        let hidden = parts.map(|part| {
            Some(Piece {
                spread: part.facts.spread?,
                hull: part.hull,
                child: Some(part.child),
                hidden: true,
            })
        });
        let pieces: Option<Vec<Piece>> =
            items.iter().map(|&item| self.piece(item)).chain(hidden).collect();
        let Some(pieces) = pieces else { return (None, None, Hull::EMPTY) };
        let apart =
            pieces.iter().enumerate().all(|(i, a)| pieces[..i].iter().all(|b| self.apart(a, b)));
        let mut hull = Hull::EMPTY;
        pieces.iter().for_each(|piece| hull.take_in(piece.hull));
        let spread = pieces
            .first()
            .map(|first| first.spread)
            .filter(|&all| pieces.iter().all(|p| p.spread == all));
        let given = items
            .iter()
            .any(|item| matches!(item, Value::Ptr(object, _) if *object < self.inputs.0));
        (
            hidden_len.filter(|_| apart).map(|len| len + items.len() as u32),
            spread.filter(|_| !given),
            hull,
        )
    }

    fn piece(&self, item: Value) -> Option<Piece> {
        let mut children = self.store.children.iter();
        let (spread, hull, child) = match item {
            Value::Int(value) => (Spread::Numbers, Hull(value, value), None),
            Value::Key(run, _) => {
                (Spread::Keys, Hull::EMPTY, children.position(|child| child.run == Some(run)))
            }
            Value::Ptr(object, _) => {
                (Spread::Objects, Hull::EMPTY, children.position(|c| c.created.contains(&object)))
            }
            _ => return None,
        };
        Some(Piece { spread, hull, child: child.map(|child| child as u32), hidden: false })
    }

    fn apart(&self, a: &Piece, b: &Piece) -> bool {
        let separate = a.child != b.child || !a.hidden && !b.hidden;
        match (a.spread, b.spread) {
            (Spread::Numbers, Spread::Numbers) => a.hull.1 < b.hull.0 || b.hull.1 < a.hull.0,
            (Spread::Objects, Spread::Objects) => separate,
            // The root's runs are chosen independently; a call's are all in one order.
            (Spread::Keys, Spread::Keys) => {
                separate && (self.callee.is_some() || a.child == b.child)
            }
            _ => false,
        }
    }

    /// Gathers the unchosen integers and the hidden parts anywhere in a value.
    fn gather_open(&self, value: Value, vars: &mut Vec<u32>, parts: &mut Vec<u32>) -> Step {
        let inner = match self.store.resolve(value) {
            Value::Var(var, _) if !self.is_open_pointer(var) || self.default_box(var).is_some() => {
                vars.extend(Some(var).filter(|var| !vars.contains(var)));
                return Ok(());
            }
            Value::Boxed(_, number) => vec![Value::Var(number, 0)],
            Value::Key(run, _) if run < 2 => return Err(crate::walk::Abort::Unordered.into()),
            Value::Record(start, end) => self.store.items[start as usize..end as usize].to_vec(),
            Value::Seq(list) | Value::Set(list) => {
                let Parts { mut items, hidden, .. } = self.parts(list);
                items.extend(
                    hidden.iter().flat_map(|&part| &self.store.hidden[part as usize].pending),
                );
                parts.extend(hidden);
                items
            }
            _ => return Ok(()),
        };
        inner.into_iter().try_for_each(|item| self.gather_open(item, vars, parts))
    }

    /// Adds the summaries to an outcome, and gives their hulls. Gives nothing if it had to choose
    /// an element first, which leaves the outcome out of date.
    pub(super) fn summarise(
        &mut self,
        pred: PredId,
        outcome: &mut Fragment,
        export: &Export,
        demands: &Demands,
    ) -> Step<Option<Vec<Hull>>> {
        let (mut hulls, mut consumed) = (Vec::new(), Vec::new());
        for &(leaf, value) in &export.hidden {
            let (Value::Seq(list) | Value::Set(list)) = value else { continue };
            let (mut vars, mut parts) = (Vec::new(), Vec::new());
            self.gather_open(value, &mut vars, &mut parts)?;
            let facts_of = |part: u32| self.store.hidden[part as usize].facts;
            let unsettled_part = parts.iter().copied().find(|&part| facts_of(part).unsettled);
            let flag = 1 << leaf.min(31);
            let mut forced = false;
            let lost = vars.iter().copied().find(|var| !export.vars.contains(var));
            if demands.show(pred, leaf) == Show::Forced {
                forced = self.store.at.forced & flag != 0
                    || parts.iter().any(|&part| facts_of(part).forced);
                if let Some(part) = unsettled_part {
                    return Err(self.demand_of(part, Show::Forced));
                }
                if let Some(var) = lost {
                    self.store.at.forced |= flag;
                    return self.settle(var).map(|()| None);
                }
                consumed.extend(parts);
            }
            let set = matches!(value, Value::Set(_));
            let (len, spread, hull) = self.measure_list(list, set);
            let facts = Facts {
                leaf,
                set,
                len,
                spread,
                unsettled: lost.is_some() || unsettled_part.is_some(),
                forced,
            };
            let pending =
                vars.into_iter().filter_map(|var| export.listed(Value::Var(var, 0))).collect();
            outcome.summaries.push(Summary { facts, pending });
            hulls.push(hull);
        }
        self.check_consumed(&consumed).map(|()| Some(hulls))
    }
}

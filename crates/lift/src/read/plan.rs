//! What has been learnt of a routine: which slots change from node to node, and how.

use std::collections::BTreeMap;

use heapwright_heap::TypeId;
use heapwright_machine::ir::FunctionId;

use super::{Flow, Reader, Stop, obstacle};
use crate::facts::{EQUAL, Test, UNEQUAL};
use crate::term::{Form, OWN, Slot, Sort, Term};

/// The results that a function may use to say that the input is wrong.
const REJECTIONS: [Rejection; 3] = [Rejection::ZERO, Rejection(UNEQUAL, 0), Rejection(EQUAL, -1)];

/// The results that stand in some orders to a number.
#[derive(Clone, Copy)]
pub struct Rejection(u8, i8);

impl Rejection {
    pub const ZERO: Rejection = Rejection(EQUAL, 0);

    pub fn of(self, result: &Term) -> Test {
        Test::of(result.clone(), self.0, Term::of(self.1))
    }

    /// The result, if there is just one.
    pub fn only(self) -> Option<Term> {
        (self.0 == EQUAL).then(|| Term::of(self.1))
    }
}

/// A function, or the loop in it that has this head.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub function: FunctionId,
    pub head: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It is only added to, so each node can say what it adds without knowing the rest.
    Total,
    Argument,
    Node,
}

#[derive(Clone, Default)]
pub struct Plan {
    /// Any other slot is the same at every node.
    pub inputs: BTreeMap<Slot, (Role, Sort)>,
    pub outputs: BTreeMap<Slot, Sort>,
    pub node: Option<TypeId>,
    /// The block at which a loop ends.
    pub exit: Option<usize>,
    /// The object that gives a loop its nodes, and whether it may hold null.
    pub work_list: Option<usize>,
    pub has_nulls: bool,
    /// How many of the [`REJECTIONS`] some caller has turned out to go on after.
    pub guesses: usize,
}

impl Plan {
    pub fn rejection(&self) -> Option<Rejection> {
        REJECTIONS.get(self.guesses).copied()
    }

    pub fn role(&self, slot: Slot) -> Option<Role> {
        self.inputs.get(&slot).map(|input| input.0)
    }

    /// What the routine finds in a slot that changes.
    pub fn input(&self, slot: Slot) -> Option<Term> {
        Some(match *self.inputs.get(&slot)? {
            (Role::Node, _) => Form::Node(self.node?).into(),
            (Role::Total, _) => Form::Param(OWN, slot, Sort::Number).into(),
            (_, sort) => Form::Param(OWN, slot, sort).into(),
        })
    }
}

fn joined(known: Sort, value: &Term) -> Flow<Sort> {
    match **value {
        Form::Local(..) => obstacle("it hands objects of its own from node to node"),
        Form::Undefined => Ok(known),
        _ => known
            .join(value.sort())
            .map_or_else(|| obstacle("it keeps values of several types in one variable"), Ok),
    }
}

impl Reader<'_> {
    /// Changes a plan, and so starts again.
    pub(super) fn plan<T>(&mut self, site: Site, change: impl FnOnce(&mut Plan)) -> Flow<T> {
        change(self.plans.entry(site).or_default());
        Err(Stop::Restart)
    }

    /// A slot that changes is given this at some node.
    pub(super) fn admit_input(&mut self, site: Site, slot: Slot, value: &Term) -> Flow {
        let known = self.plans[&site].inputs.get(&slot).copied();
        let may_add = site.head.is_some() || matches!(slot, Slot::Cell { .. });
        let (role, sort) =
            known.unwrap_or((if may_add { Role::Total } else { Role::Argument }, Sort::Bit));
        let wider = match (role, value.sort()) {
            (Role::Total, sort @ Sort::Pointer(_)) => (Role::Argument, sort),
            // A total that turns out to be none learns its sort afresh.
            (Role::Total, _) => joined(sort, value).map(|_| (role, sort))?,
            _ => (role, joined(sort, value)?),
        };
        if known == Some(wider) {
            Ok(())
        } else {
            self.plan(site, |plan| _ = plan.inputs.insert(slot, wider))
        }
    }

    pub(super) fn admit_output(&mut self, site: Site, slot: Slot, value: &Term) -> Flow {
        let known = self.plans[&site].outputs.get(&slot).copied();
        let is_total = self.plans[&site].role(slot) == Some(Role::Total);
        let wider = if is_total { Sort::Bit } else { joined(known.unwrap_or(Sort::Bit), value)? };
        if known == Some(wider) {
            Ok(())
        } else {
            self.plan(site, |plan| _ = plan.outputs.insert(slot, wider))
        }
    }
}

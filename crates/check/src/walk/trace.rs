//! What a second walk gathers about the faults that the first one met.
//!
//! Both take the same steps, so the second knows when a fault is near and looks closely only then.

use std::ops::Range;

use heapwright_shape::Span;
use heapwright_shape::ir::Expr;

use super::outcome::{Cause, Fault, Trouble};
use crate::code::{Instr, Op, Operand};
use crate::value::{Origin, Value};

/// How many steps before a fault are watched.
const WINDOW: u64 = 400;

/// One step on the way to a value: a read, an `&` or a `container_of`.
#[derive(Clone, Copy)]
pub struct Hop {
    /// That of `base`. Zero for a start.
    pub from: Origin,
    pub instr: u32,
    /// The pointer that it went through. For a start, the number of an argument, or of a symbol
    /// after those.
    pub base: u64,
}

#[derive(Default)]
pub struct Trail {
    hops: Vec<Hop>,
    /// The indexes of the hops that have any, in order.
    indexes: Vec<(Origin, i64)>,
}

impl Trail {
    /// Where a value has no history, a path starts with a question mark.
    pub const NOWHERE: Origin = Origin::MAX;

    pub fn start(&mut self, number: usize) -> Origin {
        self.hops.push(Hop { from: 0, instr: 0, base: number as u64 });
        self.hops.len() as Origin
    }

    #[inline]
    fn add(&mut self, instr: usize, base: u64, ins: &[Operand], registers: &[Value]) -> Origin {
        let from = Some(registers[ins[0].register].origin()).filter(|&from| from != 0);
        self.hops.push(Hop { from: from.unwrap_or(Trail::NOWHERE), instr: instr as u32, base });
        let origin = Origin::try_from(self.hops.len()).unwrap_or(0);
        let index = |operand: &Operand| registers[operand.register].number().unwrap_or(0) as i64;
        self.indexes.extend(ins[1..].iter().map(|operand| (origin, index(operand))));
        origin
    }

    pub fn get(&self, origin: Origin) -> Option<Hop> {
        self.hops.get((origin as usize).checked_sub(1)?).copied()
    }

    pub fn indexes(&self, origin: Origin) -> impl Iterator<Item = i64> {
        let first = self.indexes.partition_point(|&(of, _)| of < origin);
        self.indexes[first..].iter().take_while(move |&&(of, _)| of == origin).map(|&(_, i)| i)
    }

    /// This hop and those before it, back to the start.
    pub fn back_from(&self, origin: Origin) -> impl Iterator<Item = (Origin, Hop)> {
        let entry = |origin| Some((origin, self.get(origin)?));
        std::iter::successors(entry(origin), move |(_, hop)| entry(hop.from))
    }
}

/// The operands of an instruction that ran shortly before a fault.
struct Note<'a> {
    depth: usize,
    statement: Span,
    is_comparison: bool,
    /// The last hop before it.
    latest: Origin,
    operands: Vec<(Option<&'a Expr>, Value)>,
}

/// What the statement of one fault had evaluated.
#[derive(Default)]
pub struct Evidence<'a> {
    /// Those of the instruction that failed.
    pub operands: Vec<Value>,
    /// In order, each with whether it was a side of a comparison.
    pub seen: Vec<(Option<&'a Expr>, Value, bool)>,
    pub subject: Option<(&'a Expr, Value)>,
    /// The hop of the `own` or the read that failed.
    pub site: Origin,
    /// The last hop before the statement, and the last before the fault.
    pub earliest: Origin,
    pub latest: Origin,
}

#[derive(Default)]
pub struct Trace<'a> {
    pub trail: Trail,
    /// One for each fault so far.
    pub evidence: Vec<Evidence<'a>>,
    /// Each byte that will be owned twice, with the hop of its first `own`.
    pub first_owners: Vec<(u64, Origin)>,
    /// The step and the instruction of each fault.
    faults: Vec<(u64, usize)>,
    notes: Vec<Note<'a>>,
}

impl<'a> Trace<'a> {
    pub fn of(faults: &[Fault]) -> Self {
        let contested = faults.iter().filter_map(|fault| match fault.cause {
            Cause::CannotOwn(Trouble::Owned(address)) => Some((address, 0)),
            _ => None,
        });
        let steps = faults.iter().map(|fault| (fault.step, fault.identity.0)).collect();
        Trace { first_owners: contested.collect(), faults: steps, ..Trace::default() }
    }

    /// Notes an instruction if a fault is near, and gives the step from which one is. None once
    /// there are no more.
    pub fn watch(
        &mut self,
        step: u64,
        depth: usize,
        instr: &Instr<'a>,
        registers: &[Value],
    ) -> Option<u64> {
        let from = self.faults.get(self.evidence.len())?.0.saturating_sub(WINDOW);
        if step < from {
            self.notes.clear();
        } else {
            let operands =
                instr.ins.iter().map(|o| (o.expr, registers[o.register].clone())).collect();
            let is_comparison = matches!(instr.op, Op::Compare(_));
            let (statement, latest) = (instr.statement, self.trail.hops.len() as Origin);
            self.notes.push(Note { depth, statement, is_comparison, latest, operands });
        }
        Some(from)
    }

    /// A value that is not `kept` needs a history only near a fault.
    #[inline]
    pub fn hop(
        &mut self,
        instr: usize,
        base: u64,
        ins: &[Operand],
        registers: &[Value],
        kept: bool,
    ) -> Origin {
        if kept || !self.notes.is_empty() { self.trail.add(instr, base, ins, registers) } else { 0 }
    }

    #[inline]
    pub fn claimed(
        &mut self,
        bytes: &Range<u64>,
        instr: usize,
        ins: &[Operand],
        registers: &[Value],
    ) {
        for (_, owner) in self.first_owners.iter_mut().filter(|(at, _)| bytes.contains(at)) {
            let base = registers[ins[0].register].number().unwrap_or(0) as u64;
            *owner = self.trail.add(instr, base, ins, registers);
        }
    }

    pub fn testify(&mut self, depth: usize, instr: &Instr<'a>, registers: &[Value]) {
        let own = self.notes.iter().rev().filter(|note| note.depth <= depth);
        let notes: Vec<_> =
            own.take_while(|n| (n.depth, n.statement) == (depth, instr.statement)).collect();
        let mut evidence =
            Evidence { latest: self.trail.hops.len() as Origin, ..Evidence::default() };
        evidence.earliest = notes.last().map_or(0, |note| note.latest);
        for note in notes.iter().rev() {
            evidence.operands = note.operands.iter().map(|(_, value)| value.clone()).collect();
            let seen = note
                .operands
                .iter()
                .map(|(expr, value)| (*expr, value.clone(), note.is_comparison));
            evidence.seen.extend(seen);
        }
        if matches!(instr.op, Op::Check { .. } | Op::Index) {
            evidence.subject =
                instr.subject.and_then(|s| Some((s.expr?, registers[s.register].clone())));
        }
        if let Op::Own(_) | Op::OwnRange(..) | Op::Read { .. } | Op::String(_) = instr.op
            && let Some(&(_, at)) = self.faults.get(self.evidence.len())
        {
            let base = registers[instr.ins[0].register].number().unwrap_or(0) as u64;
            evidence.site = self.trail.add(at, base, &instr.ins, registers);
        }
        self.evidence.push(evidence);
    }
}

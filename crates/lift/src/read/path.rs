//! The state of one way through a validator.

use std::collections::BTreeMap;
use std::rc::Rc;

use heapwright_heap::TypeId;
use heapwright_machine::ir::{Instr, Operand, Reg, Tag};

use super::body::Body;
use super::collections::Collection;
use super::plan::Rejection;
use crate::facts::Facts;
use crate::outcome::Slots;
use crate::term::{Form, Slot, Term};

#[derive(Clone)]
pub struct Frame {
    pub body: Rc<Body>,
    pub block: usize,
    pub step: usize,
    /// The block that has just jumped to this one.
    pub from: Option<usize>,
    pub registers: BTreeMap<Reg, Term>,
    /// At the head of each loop that is being unrolled: its slots, and the items taken so far.
    pub rounds: BTreeMap<usize, (Slots, usize)>,
}

/// Something that the validator has made for itself.
#[derive(Clone, PartialEq)]
pub struct Object {
    pub tag: Tag,
    pub size: i128,
    pub is_zeroed: bool,
    pub collection: Option<Collection>,
}

#[derive(Clone, Default)]
pub struct Path {
    pub frames: Vec<Frame>,
    pub objects: Vec<Object>,
    pub cells: Slots,
    pub facts: Facts,
    /// The result of the outermost frame that rejects the input.
    pub rejection: Option<Rejection>,
    /// For each item that has been taken from a work list: the list, and what it points to.
    pub taken: Vec<(usize, Option<TypeId>)>,
    /// A call has been skipped, so memory may hold anything.
    pub is_blind: bool,
    unknowns: u32,
}

impl Frame {
    pub fn new(body: Rc<Body>, args: Vec<Term>) -> Frame {
        let registers = (0..body.function.params).zip(args).collect();
        Frame { body, block: 0, step: 0, from: None, registers, rounds: BTreeMap::new() }
    }

    pub fn jump(&mut self, to: usize) {
        (self.from, self.block, self.step) = (Some(self.block), to, 0);
    }
}

impl Path {
    pub fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub fn frame_mut(&mut self) -> &mut Frame {
        let top = self.frames.len() - 1;
        &mut self.frames[top]
    }

    pub fn unknown(&mut self, least: i128) -> Term {
        self.unknowns += 1;
        Form::Unknown(self.unknowns, least).into()
    }

    pub fn anything(&mut self) -> Term {
        self.unknown(i64::MIN.into())
    }

    pub fn get(&mut self, operand: Operand) -> Term {
        match operand {
            Operand::Reg(reg) => self.slot(Slot::Register(reg)),
            Operand::Const(number) => Term::of(number),
            Operand::Global(..) | Operand::Function(_) => self.unknown(1),
            _ => Form::Undefined.into(),
        }
    }

    pub fn slot(&self, slot: Slot) -> Term {
        let (found, is_zero) = match slot {
            Slot::Register(reg) => (self.frame().registers.get(&reg), false),
            Slot::Cell { object, .. } => {
                (self.cells.get(&slot), self.objects.get(object).is_some_and(|of| of.is_zeroed))
            }
            Slot::Result => (None, false),
        };
        found.cloned().unwrap_or_else(|| if is_zero { Term::of(0) } else { Form::Undefined.into() })
    }

    pub fn set(&mut self, slot: Slot, value: Term) {
        match slot {
            Slot::Register(reg) => _ = self.frame_mut().registers.insert(reg, value),
            _ => _ = self.cells.insert(slot, value),
        }
    }

    /// The registers that are live at the start of this block, and the cells of the first objects.
    pub fn slots(&self, objects: usize) -> Slots {
        let live = &self.frame().body.live.on_entry[self.frame().block];
        let is_old = |slot: &&Slot| matches!(slot, Slot::Cell { object, .. } if *object < objects);
        let all = live.iter().map(|&reg| Slot::Register(reg));
        all.chain(self.cells.keys().filter(is_old).copied())
            .map(|slot| (slot, self.slot(slot)))
            .collect()
    }

    /// The instruction that the innermost frame is at gives this.
    pub fn resume(&mut self, value: Term) {
        let frame = self.frame_mut();
        let step = frame.body.function.blocks[frame.block].steps.get(frame.step);
        let targets = step.map_or_else(Vec::new, |(instr, _)| Instr::writes(instr));
        for (index, reg) in targets.into_iter().enumerate() {
            frame
                .registers
                .insert(reg, if index == 0 { value.clone() } else { Form::Undefined.into() });
        }
        frame.step += 1;
    }

    pub fn make(&mut self, object: Object) -> Term {
        self.objects.push(object);
        Form::Local(self.objects.len() - 1, 0).into()
    }
}

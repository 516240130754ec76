//! The running calls and their registers, with what is needed to wind them back.
//!
//! A mark saves only the innermost call. Each of the others is saved when it is about to run again,
//! so that backtracking costs no more than the work that it undoes.

use std::cell::Cell;

use crate::code::{Code, Pc, Slot};
use crate::memory::NO_OBJECT;
use crate::stop::Fault;
use crate::value::Value;

/// Every slot number indexes this many registers, so the interpreter checks no bounds.
pub const WINDOW: usize = 1 << Slot::BITS;
const MAX_DEPTH: usize = 1 << 17;
const MAX_REGISTERS: usize = 1 << 24;

thread_local! {
    /// Registers take megabytes, and some drivers make a machine for each heap that they judge.
    static SPARE_REGISTERS: Cell<Vec<Value>> = Cell::default();
}

#[derive(Clone, Copy)]
pub struct Frame<'p> {
    pub code: &'p Code,
    /// The op that it runs next, or the call that it waits on.
    pub pc: Pc,
    /// Where its slots start among the registers.
    pub base: u32,
    /// The last object that it allocated for its own lifetime.
    pub local: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct StackMark {
    depth: u32,
    saved: u32,
}

pub struct Stack<'p> {
    /// Those past `depth` are left over.
    frames: Vec<Frame<'p>>,
    pub depth: usize,
    pub registers: Vec<Value>,
    /// Frames with their positions, and where their slots lie in `saved_registers`.
    saved: Vec<(Frame<'p>, u32, u32)>,
    saved_registers: Vec<Value>,
    /// This many frames are as they were at the last mark, and not saved.
    untouched: usize,
}

impl<'p> Stack<'p> {
    pub fn new() -> Self {
        Stack {
            frames: Vec::new(),
            depth: 0,
            registers: SPARE_REGISTERS.take(),
            saved: Vec::new(),
            saved_registers: Vec::new(),
            untouched: 0,
        }
    }

    pub fn frames(&self) -> &[Frame<'p>] {
        &self.frames[..self.depth]
    }

    #[inline]
    pub fn top(&mut self) -> &mut Frame<'p> {
        &mut self.frames[self.depth - 1]
    }

    #[inline]
    pub fn push(&mut self, code: &'p Code, base: usize) -> Result<(), Fault> {
        if self.depth == MAX_DEPTH || base > MAX_REGISTERS {
            return Err(Fault::StackOverflow);
        }
        if base + WINDOW > self.registers.len() {
            self.registers.resize(base + 2 * WINDOW, Value::default());
        }
        let frame = Frame { code, pc: 0, base: base as u32, local: NO_OBJECT };
        match self.frames.get_mut(self.depth) {
            Some(left_over) => *left_over = frame,
            None => self.frames.push(frame),
        }
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self) {
        self.depth -= 1;
        if self.depth > 0 && self.depth <= self.untouched {
            self.save_top();
        }
    }

    /// Ends every call.
    pub fn clear(&mut self) {
        while self.depth > 0 {
            self.pop();
        }
    }

    #[inline]
    fn save_top(&mut self) {
        let frame = *self.top();
        self.untouched = self.depth - 1;
        self.saved.push((frame, self.untouched as u32, self.saved_registers.len() as u32));
        let slots = &self.registers[frame.base as usize..][..frame.code.slots];
        self.saved_registers.extend_from_slice(slots);
    }

    #[inline]
    pub fn mark(&mut self) -> StackMark {
        if self.depth > 0 {
            self.save_top();
        }
        StackMark { depth: self.depth as u32, saved: self.saved.len() as u32 }
    }

    #[inline]
    pub fn undo(&mut self, mark: StackMark) {
        self.depth = mark.depth as usize;
        self.untouched = self.depth.saturating_sub(1);
        // The mark's own entry is restored too, and kept for the next time.
        let first = mark.saved as usize - usize::from(self.depth > 0);
        for &(frame, position, start) in self.saved[first..].iter().rev() {
            if position < mark.depth {
                self.frames[position as usize] = frame;
                let slots = &self.saved_registers[start as usize..][..frame.code.slots];
                self.registers[frame.base as usize..][..slots.len()].copy_from_slice(slots);
            }
        }
        if let Some(&(_, _, start)) = self.saved.get(mark.saved as usize) {
            self.saved_registers.truncate(start as usize);
            self.saved.truncate(mark.saved as usize);
        }
    }
}

impl Drop for Stack<'_> {
    fn drop(&mut self) {
        // While a thread ends there is nowhere to keep them, and no need to.
        let _ = SPARE_REGISTERS.try_with(|spare| spare.set(std::mem::take(&mut self.registers)));
    }
}

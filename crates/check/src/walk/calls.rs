//! Calls and returns, and the calls that would never return.

use heapwright_shape::ir::PredId;

use super::outcome::Cause;
use super::{Step, Stop, Walker, not_modelled, stop};
use crate::code::{Op, Operand, Register};
use crate::value::Value;

/// Calls that own nothing may nest this deep, and one deeper for each byte that is owned.
const MAX_IDLE_DEPTH: u64 = 1 << 20;
/// No call is remembered until this many are running that own nothing.
const FIRST_WINDOW: usize = 8;

/// Finds a call that repeats a running one with nothing owned since. Such calls go round for
/// ever, so it is enough to remember one, and a deeper one now and then, as Brent's algorithm does.
#[derive(Default)]
pub struct Repeats {
    /// The calls deeper than this have owned nothing.
    idle_from: usize,
    /// The depth, the predicate and the arguments of a running call.
    remembered: Option<(usize, PredId, Vec<Value>)>,
}

impl Repeats {
    #[inline]
    pub fn owned_at(&mut self, depth: usize) {
        self.idle_from = depth;
        if self.remembered.is_some() {
            self.remembered = None;
        }
    }

    #[inline]
    fn returned_to(&mut self, depth: usize) {
        self.idle_from = self.idle_from.min(depth);
        self.remembered.take_if(|(at, ..)| *at > depth);
    }

    /// `depth` is that of the new call.
    #[inline]
    fn is_repeat(&mut self, depth: usize, pred: PredId, args: &[Value]) -> bool {
        let idle = depth - self.idle_from;
        match &self.remembered {
            _ if idle < FIRST_WINDOW => {}
            Some((_, running, with)) if *running == pred && with == args => return true,
            Some((at, ..)) if idle < 2 * (at - self.idle_from) => {}
            _ => self.remembered = Some((depth, pred, args.into())),
        }
        false
    }
}

impl Walker<'_> {
    #[inline]
    pub(super) fn call(&mut self, pred: PredId, ins: &[Operand], saved: &[Register]) -> Step<()> {
        self.arguments.resize_with(ins.len(), Value::default);
        for (argument, operand) in self.arguments.iter_mut().zip(ins) {
            argument.put(self.registers[operand.register].take(operand.is_last));
        }
        if self.repeats.is_repeat(self.depth + 1, pred, &self.arguments) {
            return self.cycle();
        }
        if (self.depth - self.repeats.idle_from) as u64 > MAX_IDLE_DEPTH + self.owned_bytes {
            (self.outcome.gave_up, self.alarm) = (true, 0);
            return not_modelled(
                "recursion that goes on for over a million calls and owns nothing",
            );
        }
        if self.question.spec.preds[pred].shared && self.recall(pred)? {
            return Ok(());
        }
        for &register in saved {
            self.stack.push(self.registers[register].take(true));
        }
        self.stack.push_number(self.next as u64);
        let routine = &self.code.routines[pred];
        for (&register, value) in routine.params.iter().zip(&mut self.arguments) {
            self.registers[register].put(value.take(true));
        }
        self.depth += 1;
        self.next = routine.body.start;
        Ok(())
    }

    fn cycle<T>(&self) -> Step<T> {
        let is_sure = self.arguments.iter().all(Value::is_known);
        stop(if is_sure { Stop::Fault(Cause::Cycle) } else { Stop::Unknown })
    }

    /// Gives a shared predicate's results if it has run with these arguments.
    fn recall(&mut self, pred: PredId) -> Step<bool> {
        let call = (pred, self.arguments.clone());
        match self.shared.get(&call) {
            _ if !call.1.iter().all(Value::is_known) => stop(Stop::Unknown),
            Some(None) => self.cycle(),
            Some(Some(results)) => {
                for (&register, value) in self.code.routines[pred].results.iter().zip(results) {
                    self.registers[register] = value.clone();
                }
                Ok(true)
            }
            None => {
                self.shared.insert(call.clone(), None);
                self.sharing.push((self.depth + 1, call));
                Ok(false)
            }
        }
    }

    /// Ends the call to which instruction `at` belongs, with unknown results.
    #[cold]
    pub(super) fn abandon(&mut self, at: usize) {
        self.is_partial = true;
        self.forget(&self.code.routines[self.code.pred_at(at)].results);
        self.finish(at);
    }

    /// Returns from the call to which instruction `at` belongs.
    #[inline]
    pub(super) fn finish(&mut self, at: usize) {
        let (code, depth) = (self.code, self.depth);
        if self.tainted.pop_if(|tainted| *tainted == depth).is_some() {
            self.forget(&code.routines[code.pred_at(at)].results);
        }
        if let Some((_, call)) = self.sharing.pop_if(|(running, _)| *running == depth) {
            let results = code.routines[call.0].results.iter().map(|&r| self.registers[r].clone());
            self.shared.insert(call, Some(results.collect()));
        }
        if depth == 0 {
            return self.next = usize::MAX;
        }
        self.depth -= 1;
        self.repeats.returned_to(self.depth);
        self.next = self.stack.pop_number() as usize;
        if let Op::Call { saved, .. } = &code.instrs[self.next - 1].op {
            for &register in saved.iter().rev() {
                self.registers[register].put(self.stack.pop());
            }
        }
    }
}

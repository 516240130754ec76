//! Runs a predicate's code over a heap, and goes on past faults where it can.
//!
//! After a false check the call goes on, but gives an unknown result. After any other fault it
//! ends there with one. What depends on an unknown value is not reported.

mod access;
mod bytecode;
mod calls;
mod footprint;
mod interpret;
pub mod objects;
mod operators;
pub mod outcome;
mod reach;
mod stack;
pub mod trace;

use std::collections::BTreeMap;

use heapwright_dump::memory::Area;
use heapwright_machine::Machine;
use heapwright_shape::ir::{PredId, Ty};
use rustc_hash::FxHashSet;

use crate::code::{Code, Instr, Op, Operand, Register};
use crate::value::Value;
pub use access::pointee;
pub use footprint::Footprint;
use outcome::{Blank, Cause, Claim, Fault, Gap, Outcome, Patch, Question};
use stack::Stack;
use trace::Trace;

/// The walk stops at this many faults, which are then mostly echoes of the first.
pub const MAX_FAULTS: usize = 100;
/// How many steps pass between looks at the budget.
const PATIENCE: u64 = 1 << 16;

/// Why an instruction could not be completed.
enum Stop {
    Fault(Cause),
    Gap(Blank),
    /// It needed an unknown value.
    Unknown,
}

/// Boxed, so that the usual outcome costs one word.
type Step<T> = Result<T, Box<Stop>>;

#[cold]
fn stop<T>(why: Stop) -> Step<T> {
    Err(Box::new(why))
}

#[cold]
fn not_modelled<T>(what: &str) -> Step<T> {
    stop(Stop::Gap(Blank::NotModelled(what.into())))
}

#[inline]
fn known<T>(value: Option<T>) -> Step<T> {
    value.map_or_else(|| stop(Stop::Unknown), Ok)
}

pub struct Walker<'a> {
    question: Question<'a>,
    code: &'a Code<'a>,
    /// Changes to the heap, for this walk alone.
    pub patches: &'a [Patch],
    /// If set, the walk stops at the first fault that is not one of these.
    pub expected: Option<&'a [Fault]>,
    /// If set, it takes everything that is owned.
    pub claims: Option<Vec<Claim>>,
    pub trace: Option<Trace<'a>>,
    outcome: Outcome,
    /// The next instruction. Past the last, the walk is over.
    next: usize,
    /// The step at which to look up from the work.
    alarm: u64,
    registers: Vec<Value>,
    stack: Stack,
    depth: usize,
    /// The depths of the running calls in which a check has failed.
    tainted: Vec<usize>,
    /// Some call ended early, so what is not owned now might have been.
    is_partial: bool,
    arguments: Vec<Value>,
    repeats: calls::Repeats,
    /// The results of shared predicates, which are absent while they run.
    shared: BTreeMap<(PredId, Vec<Value>), Option<Vec<Value>>>,
    /// The running calls of shared predicates, each with its depth.
    sharing: Vec<(usize, (PredId, Vec<Value>))>,
    pub(crate) footprint: Footprint,
    /// How many bytes are owned. It bounds loops and recursion that own nothing.
    owned_bytes: u64,
    /// Objects that are counted although their first byte is not owned.
    counted: FxHashSet<u64>,
    /// That of the last access.
    area: Area<'a>,
    last_read: u64,
    java: Option<objects::Java<'a>>,
    /// Started at the first call of the real code.
    machine: Option<Machine<'a>>,
}

impl<'a> Walker<'a> {
    pub fn new(question: Question<'a>, code: &'a Code<'a>) -> Self {
        Walker {
            question,
            code,
            patches: &[],
            expected: None,
            claims: None,
            trace: None,
            outcome: Outcome::default(),
            next: code.routines[question.pred].body.start,
            alarm: 0,
            registers: code.registers.clone(),
            stack: Stack::default(),
            depth: 0,
            tainted: Vec::new(),
            is_partial: false,
            arguments: Vec::new(),
            repeats: calls::Repeats::default(),
            shared: BTreeMap::new(),
            sharing: Vec::new(),
            footprint: Footprint::default(),
            owned_bytes: 0,
            counted: FxHashSet::default(),
            area: Area::default(),
            last_read: 0,
            java: question.memory.objects().map(|objects| objects::Java { objects, last: None }),
            machine: None,
        }
    }

    pub fn run(&mut self) -> Outcome {
        self.run_on(self.question.args)
    }

    /// A further walk, with other arguments. The footprint must have been emptied.
    pub(crate) fn run_again(&mut self, args: &[i128]) -> Outcome {
        let (footprint, machine) = (std::mem::take(&mut self.footprint), self.machine.take());
        *self = Walker { footprint, machine, ..Walker::new(self.question, self.code) };
        self.run_on(args)
    }

    fn run_on(&mut self, args: &[i128]) -> Outcome {
        self.start(args);
        let code = self.code;
        while let Some(instr) = code.instrs.get(self.next) {
            if self.outcome.steps >= self.alarm && !self.attend(instr) {
                break;
            }
            let at = self.next;
            self.next += 1;
            if let Err(stop) = self.execute(instr) {
                self.record(at, *stop);
                self.abandon(at);
            }
            self.outcome.steps += 1;
        }
        std::mem::take(&mut self.outcome)
    }

    /// Sets the parameters and the addresses of symbols.
    fn start(&mut self, args: &[i128]) {
        let Question { spec, pred, symbols, .. } = self.question;
        let params = self.code.routines[pred].params.iter().zip(&spec.preds[pred].body.locals);
        for (index, ((&register, param), &arg)) in params.zip(args).enumerate() {
            let origin = self.trace.as_mut().map_or(0, |trace| trace.trail.start(index));
            let arg = match param.ty {
                Ty::Ptr(_) => (arg as i64).into(),
                Ty::Bool => (arg != 0).into(),
                _ => arg,
            };
            self.registers[register] = Value::int(arg, origin);
            self.arguments.push(Value::int(arg, origin));
        }
        if spec.preds[pred].shared {
            self.shared.insert((pred, self.arguments.clone()), None);
        }
        for &(register, symbol) in &self.code.symbols {
            let origin = self.trace.as_mut().map_or(0, |t| t.trail.start(args.len() + symbol));
            match symbols[symbol] {
                Some(address) => self.registers[register] = Value::pointer(address, origin),
                None => {
                    let name = &spec.schema.symbols[symbol].name;
                    let what = format!("the address of `{name}`, which the program does not have");
                    self.outcome
                        .gaps
                        .push(Gap { blank: Blank::NotModelled(what), span: spec.preds[pred].span });
                }
            }
        }
    }

    /// Looks at the budget, and at the next instruction if a fault is near. Says whether to go on.
    #[cold]
    fn attend(&mut self, instr: &'a Instr<'a>) -> bool {
        let step = self.outcome.steps;
        self.alarm = step + PATIENCE;
        self.stack.shrink();
        if let Some(trace) = &mut self.trace {
            let Some(watch_from) = trace.watch(step, self.depth, instr, &self.registers) else {
                return false;
            };
            self.alarm = self.alarm.min(watch_from);
        }
        self.outcome.halt = self.question.budget.check().err();
        self.outcome.halt.is_none() && !self.outcome.gave_up
    }

    #[cold]
    fn record(&mut self, at: usize, stop: Stop) {
        let span = self.code.instrs[at].span;
        match stop {
            Stop::Fault(cause) => {
                let (identity, step) = ((at, self.last_read), self.outcome.steps);
                let faults = &mut self.outcome.faults;
                // Calls that go round in a circle meet the same fault until that is noticed.
                if faults.iter().any(|fault| fault.identity == identity && fault.cause == cause) {
                    return;
                }
                faults.push(Fault { cause, span, identity, step });
                if let Some(trace) = &mut self.trace {
                    trace.testify(self.depth, &self.code.instrs[at], &self.registers);
                }
                let is_new = |known: &[Fault]| known.iter().all(|fault| fault.identity != identity);
                if faults.len() >= MAX_FAULTS || self.expected.is_some_and(is_new) {
                    (self.outcome.gave_up, self.alarm) = (true, 0);
                }
            }
            Stop::Gap(blank) if self.outcome.gaps.iter().all(|gap| gap.span != span) => {
                self.outcome.gaps.push(Gap { blank, span });
            }
            Stop::Gap(_) | Stop::Unknown => {}
        }
    }

    #[inline]
    fn get(&self, operand: &Operand) -> &Value {
        &self.registers[operand.register]
    }

    #[inline(always)]
    fn take(&mut self, operand: &Operand) -> Value {
        self.registers[operand.register].take(operand.is_last)
    }

    fn forget(&mut self, registers: &[Register]) {
        registers.iter().for_each(|&register| self.registers[register] = Value::Unknown);
    }

    #[inline(always)]
    fn execute(&mut self, instr: &'a Instr<'a>) -> Step<()> {
        let Instr { op, ins, outs, .. } = instr;
        let truth = |walker: &Self| walker.get(&ins[0]).number().map(|number| number != 0);
        match op {
            Op::Copy => {
                let value = self.take(&ins[0]);
                self.registers[outs[0]].put(value);
            }
            Op::Compare(op) => match (self.get(&ins[0]), self.get(&ins[1])) {
                (Value::Unknown, _) | (_, Value::Unknown) => self.forget(outs),
                (a, b) => {
                    let truth = op.accepts(a.cmp(b));
                    self.registers[outs[0]].put(Value::truth(truth));
                }
            },
            Op::Read { place, kept } => self.read(place, ins, *kept, outs[0])?,
            Op::Own(place) => self.own(place, ins)?,
            Op::OwnRange(first, length) => self.own_range(first, *length, ins)?,
            Op::Call { pred, saved } => self.call(*pred, ins, saved)?,
            Op::Validate { pred, function } => self.validate(*pred, *function, ins)?,
            Op::Return => self.finish(self.next - 1),
            Op::Jump(target) => self.next = *target,
            Op::JumpUnless(target) if !known(truth(self))? => self.next = *target,
            Op::Shortcut { decisive, target } if truth(self) != Some(!decisive) => {
                self.is_partial |= truth(self).is_none();
                self.next = *target;
            }
            Op::Check { skip, .. } if truth(self) != Some(true) => {
                self.fail_check(truth(self).is_some(), *skip);
            }
            Op::JumpUnless(_) | Op::Shortcut { .. } | Op::Check { .. } => {}
            Op::Turn(top) => self.turn(instr).map(|()| self.next = *top)?,
            Op::Unpack => self.unpack(instr),
            Op::AddLengths => self.add_lengths(instr)?,
            _ => {
                let value = self.operate(instr)?;
                self.registers[outs[0]].put(value);
            }
        }
        Ok(())
    }

    /// An unknown conjunct is no fault, but the ones after it may rely on it.
    #[cold]
    fn fail_check(&mut self, is_false: bool, skip: usize) {
        if is_false {
            self.record(self.next - 1, Stop::Fault(Cause::Check));
            if self.tainted.last() != Some(&self.depth) {
                self.tainted.push(self.depth);
            }
        }
        let skipped = &self.code.instrs[self.next..skip];
        self.is_partial |= skipped.iter().any(|i| matches!(i.op, Op::Call { .. } | Op::String(_)));
        self.next = skip;
    }
}

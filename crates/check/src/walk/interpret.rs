//! Runs the real code's functions on a heap whose program is no longer running: `pure` ones, and
//! validators. The machine reads the heap where it lies, and keeps what the code writes to itself.

use heapwright_dump::memory::{Absence, BlockKind, Memory};
use heapwright_heap::{Repr, address};
use heapwright_machine::{self as machine, Machine, Outside, Value};
use heapwright_shape::ir::{PredId, PureId, Ty};

use super::outcome::{Blank, Cause, RealCode};
use super::{Step, Stop, Walker, known, not_modelled, stop};
use crate::code::Operand;

/// A snapshot's made-up addresses are those of the machine's own objects, so it sees them this
/// much higher.
const SNAPSHOT_SHIFT: u64 = 1 << 46;
/// Fuel between two looks at the budget.
const STINT: u64 = 1 << 22;

impl RealCode {
    /// An address of the heap, or any other word, as the machine must see it.
    pub fn inward(word: u64, is_snapshot: bool) -> u64 {
        let is_address = is_snapshot && address::split(word & address::MASK).is_some();
        if is_address { word + SNAPSHOT_SHIFT } else { word }
    }

    fn outward(word: u64, is_snapshot: bool) -> u64 {
        let lowered = word.wrapping_sub(SNAPSHOT_SHIFT);
        if RealCode::inward(lowered, is_snapshot) == word { lowered } else { word }
    }
}

struct Captured<'a> {
    memory: &'a dyn Memory,
    is_snapshot: bool,
}

impl Outside for Captured<'_> {
    fn read(&self, address: u64, bytes: u8) -> Result<Option<u64>, String> {
        let address = RealCode::outward(address, self.is_snapshot);
        if self.memory.block(address).is_some_and(|block| block.kind == BlockKind::Freed) {
            return Ok(None);
        }
        match self.memory.bits(address, 0, u32::from(bytes) * 8) {
            Ok(bits) => Ok(Some(RealCode::inward(bits, self.is_snapshot))),
            Err(Absence::Unmapped) => Ok(None),
            Err(Absence::Missing) => {
                Err(format!("the memory at {address:#x}, which the file lacks"))
            }
        }
    }
}

/// How a function ended, unless it needed what is not modelled.
pub(super) enum Ending {
    Returned(Value),
    /// It crashed or hung. The text completes a sentence that starts with its name.
    Failed(String),
}

impl Ending {
    pub(super) fn of(machine: &Machine, stop: &machine::Stop) -> Result<Ending, String> {
        match stop {
            machine::Stop::Returned => Ok(Ending::Returned(machine.result())),
            machine::Stop::Fault(_) => {
                Ok(Ending::Failed(format!("crashes: {}", machine.explain(stop))))
            }
            machine::Stop::OutOfFuel => {
                Ok(Ending::Failed(format!("hangs: {}", machine.explain(stop))))
            }
            _ => Err(machine.explain(stop)),
        }
    }
}

impl<'a> Walker<'a> {
    /// The result of a pure function. The error is a noun phrase.
    pub(super) fn call_pure(&mut self, function: PureId, args: &[i128]) -> Result<i128, String> {
        let spec = self.question.spec;
        let declared = &spec.pure[function];
        let failed =
            |how: &str| format!("a call of the pure function `{}`, which {how}", declared.name);
        let result = match self.interpret(function, args, self.outcome.objects)? {
            Ending::Returned(result) => result.known(),
            Ending::Failed(how) => return Err(failed(&how)),
        };
        let is_snapshot = self.question.code.is_some_and(|code| code.is_snapshot);
        let scalar = spec.schema.types.scalar(declared.result, 0, None);
        let number = result.zip(scalar).and_then(|(bits, scalar)| match scalar.repr {
            Repr::Pointer { .. } => Some(RealCode::outward(bits, is_snapshot).into()),
            _ => scalar.decode(bits & scalar.ones()),
        });
        number.ok_or_else(|| failed("returns no whole number"))
    }

    pub(super) fn validate(&mut self, pred: PredId, function: PureId, ins: &[Operand]) -> Step<()> {
        let params = self.question.spec.preds[pred].body.locals.iter().map(|local| &local.ty);
        let (mut args, mut roots) = (Vec::new(), Vec::new());
        for (operand, ty) in ins.iter().zip(params) {
            let number = known(self.get(operand).number())?;
            if let Ty::Ptr(pointee) = *ty {
                roots.push((number as u64, pointee));
            }
            args.push(if matches!(ty, Ty::Ptr(_)) { (number as u64).into() } else { number });
        }
        let objects = self.reach(roots);
        let how = match self.interpret(function, &args, objects) {
            Ok(Ending::Returned(result)) if self.question.spec.accepts(function, result) => {
                return Ok(());
            }
            Ok(Ending::Returned(_)) => "returns false".into(),
            Ok(Ending::Failed(how)) => how,
            Err(what) => return stop(Stop::Gap(Blank::NotModelled(what))),
        };
        if self.outcome.halt.is_some() {
            return not_modelled("more time");
        }
        stop(Stop::Fault(Cause::Rejected(how)))
    }

    /// `objects` is how many the function has reason to look at.
    fn interpret(
        &mut self,
        function: PureId,
        args: &[i128],
        objects: u64,
    ) -> Result<Ending, String> {
        if let Some(java) = self.java {
            return self.run_method(java.objects, (function, args), objects);
        }
        let (spec, name) = (self.question.spec, &self.question.spec.pure[function].name);
        let unread = || format!("a call of `{name}`, whose code could not be read");
        let code = self.question.code.ok_or_else(unread)?;
        let id = code.functions[function].ok_or_else(unread)?;
        let mut machine = self.machine.take().map_or_else(|| self.start_machine(code), Ok)?;
        let before = machine.mark();
        let placed = |&arg: &i128| {
            u64::try_from(arg).map_or(arg, |word| RealCode::inward(word, code.is_snapshot).into())
        };
        let called = machine.call(id, &spec.arguments(function, args.iter().map(placed)));
        let mut fuel = Machine::ample_fuel(objects);
        let stop = called.err().unwrap_or_else(|| self.run_machine(&mut machine, &mut fuel));
        let ending = Ending::of(&machine, &stop);
        machine.undo(before);
        self.machine = Some(machine);
        ending
    }

    pub(super) fn run_machine(&mut self, machine: &mut Machine, left: &mut u64) -> machine::Stop {
        loop {
            machine.fuel = STINT.min(*left);
            *left -= machine.fuel;
            let stop = machine.run();
            *left += machine.fuel;
            if stop != machine::Stop::OutOfFuel || *left == 0 {
                return stop;
            }
            self.outcome.halt = self.question.budget.check().err();
            if self.outcome.halt.is_some() {
                return stop;
            }
        }
    }

    fn start_machine(&self, code: &'a RealCode) -> Result<Machine<'a>, String> {
        let captured = Captured { memory: self.question.memory, is_snapshot: code.is_snapshot };
        let mut machine =
            Machine::beside(&code.program, Box::new(captured)).map_err(|stop| stop.to_string())?;
        for patch in self.patches {
            let (scalar, base) = (patch.scalar, RealCode::inward(patch.base, code.is_snapshot));
            let (at, shift) = (base + scalar.bit / 64 * 8, scalar.bit % 64);
            let bytes = (shift + u64::from(scalar.width)).div_ceil(8).min(8) as u8;
            let value = u64::try_from(patch.value)
                .map_or(patch.value, |word| RealCode::inward(word, code.is_snapshot).into());
            let changed = machine.memory.load(at, bytes).and_then(|old| {
                let bits = old.bits & !(scalar.ones() << shift) | scalar.encode(value) << shift;
                machine.memory.store(at, bytes, Value::of(bits))
            });
            changed.map_err(|stop| stop.to_string())?;
        }
        Ok(machine)
    }
}

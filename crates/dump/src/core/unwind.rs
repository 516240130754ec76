//! From a thread's registers to those of each function that it is in, by call frame information.

use gimli::{
    BaseAddresses, CfaRule, DebugFrame, EhFrame, EndianSlice, LittleEndian, RegisterRule,
    UnwindContext, UnwindSection,
};

use super::machine::Registers;
use super::{Core, Module};
use crate::debug::location::{Context, Storage};
use crate::memory::Memory;

/// Frames beyond this many, as after a runaway recursion, are not looked at.
const MAX_FRAMES: usize = 256;
/// Pointer authentication signs return addresses in the bits above these.
const CODE_BITS: u64 = (1 << 48) - 1;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Clone, Debug)]
pub struct Frame {
    pub registers: Registers,
    /// An address in the instruction that is running, which in a caller is the call.
    pub at: u64,
    /// The canonical frame address.
    pub cfa: Option<u64>,
}

/// One step up the stack.
struct Step {
    cfa: u64,
    caller: Registers,
    /// The caller was interrupted by a signal, and made no call.
    interrupted: bool,
}

impl Core {
    pub fn threads(&self) -> usize {
        self.contents.threads.len()
    }

    /// Innermost first.
    pub fn frames(&self, thread: usize) -> Vec<Frame> {
        let mut frames = Vec::new();
        let mut next = self.contents.threads.get(thread).map(|first| (first.clone(), first.pc));
        while let Some((registers, at)) = next.filter(|_| frames.len() < MAX_FRAMES) {
            let mut frame = Frame { registers, at, cfa: None };
            let step = match self.module_at(at) {
                Some(module) => self.step(module, &frame),
                None if frames.is_empty() => self.after_wild_call(&frame.registers),
                None => None,
            };
            frame.cfa = step.as_ref().map(|step| step.cfa);
            frames.push(frame);
            next = step.filter(|step| step.caller.pc != 0).map(|step| {
                let at = step.caller.pc - u64::from(!step.interrupted);
                (step.caller, at)
            });
        }
        frames
    }

    /// After a call through a bad pointer, the return address is still where the call left it.
    fn after_wild_call(&self, registers: &Registers) -> Option<Step> {
        let machine = self.contents.machine;
        let pointer = registers.get(machine.sp)?;
        let mut caller = machine.preserved(registers);
        let cfa;
        (caller.pc, cfa) = match machine.link {
            Some(link) => (registers.get(link)?, pointer),
            None => (self.word(pointer).ok()?, pointer.wrapping_add(8)),
        };
        caller.set(machine.sp, Some(cfa));
        Some(Step { cfa, caller, interrupted: false })
    }

    fn step(&self, module: &Module, frame: &Frame) -> Option<Step> {
        let for_exceptions = || {
            let (address, bytes) = module.image.section(".eh_frame")?;
            let bases = BaseAddresses::default().set_eh_frame(address);
            self.step_by(&EhFrame::new(&bytes, LittleEndian), &bases, module, frame)
        };
        for_exceptions().or_else(|| {
            let (_, bytes) = module.image.section(".debug_frame")?;
            let section = DebugFrame::new(&bytes, LittleEndian);
            self.step_by(&section, &BaseAddresses::default(), module, frame)
        })
    }

    fn step_by<'a, S: UnwindSection<Slice<'a>>>(
        &self,
        section: &S,
        bases: &BaseAddresses,
        module: &Module,
        frame: &Frame,
    ) -> Option<Step> {
        let (machine, at) = (self.contents.machine, frame.at.wrapping_sub(module.bias));
        let entry = section.fde_for_address(bases, at, S::cie_from_offset).ok()?;
        let mut scratch = UnwindContext::new();
        let row = entry.unwind_info_for_address(section, bases, &mut scratch, at).ok()?;
        let context = Context { core: self, module, frame: Some(frame), base: None, unit: None };
        let compute = |code: &gimli::UnwindExpression<usize>, start| match context.evaluate(
            code.get(section).ok()?,
            entry.cie().encoding(),
            start,
        ) {
            Storage::At(address) => Some(address),
            _ => None,
        };
        let cfa = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                frame.registers.get(register.0)?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(code) => compute(code, None)?,
        };
        let mut caller = machine.preserved(&frame.registers);
        caller.set(machine.sp, Some(cfa));
        for (register, rule) in row.registers() {
            let value = match rule {
                RegisterRule::SameValue => frame.registers.get(register.0),
                RegisterRule::Offset(offset) => self.word(cfa.wrapping_add_signed(*offset)).ok(),
                RegisterRule::ValOffset(offset) => Some(cfa.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => frame.registers.get(other.0),
                RegisterRule::Expression(code) => {
                    compute(code, Some(cfa)).and_then(|address| self.word(address).ok())
                }
                RegisterRule::ValExpression(code) => compute(code, Some(cfa)),
                _ => None,
            };
            caller.set(register.0, value);
        }
        caller.pc = caller.get(entry.cie().return_address_register().0).unwrap_or(0) & CODE_BITS;
        Some(Step { cfa, caller, interrupted: entry.is_signal_trampoline() })
    }
}

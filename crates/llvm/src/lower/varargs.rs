//! Variadic functions. The caller lays the extra arguments out as they would lie on the stack, and
//! passes their address last. `va_start` says that no argument is left in a register, so that the
//! code which clang writes for `va_arg` finds them all there.

use heapwright_machine::ir::{Builder, Instr, Operand, Reg};

use super::function::Lowering;
use super::{Lowered, Unmodelled};
use crate::read::{Architecture, Argument, Part};

const SLOT: u64 = 8;

#[derive(Default)]
pub struct Varargs {
    /// The address of this function's own extra arguments.
    pub received: Option<Reg>,
    /// The address of each call's area. It is null until the call first runs, so that a call
    /// costs nothing if it never does, and takes no more memory in a loop.
    areas: Vec<Reg>,
}

impl Varargs {
    pub fn prepare(&self, code: &mut Builder) {
        let entry = &mut code.blocks[0];
        let clear = |&to| (Instr::Move { to, from: Operand::Const(0) }, entry.exit.1);
        entry.steps.splice(..0, self.areas.iter().map(clear));
    }
}

/// The layout of a `va_list`.
struct List {
    size: i64,
    /// The offset of the pointer to arguments on the stack.
    stack: u64,
    /// The offset of each 32-bit counter of registers, and its value when they are used up.
    counters: [(u64, i64); 2],
}

impl<'a> Lowering<'_, '_, 'a> {
    fn list(&self) -> Lowered<List> {
        match self.linker.units[self.unit].target.architecture {
            Architecture::X86_64 => Ok(List { size: 24, stack: 8, counters: [(0, 48), (4, 176)] }),
            Architecture::Aarch64 => Ok(List { size: 32, stack: 0, counters: [(24, 0), (28, 0)] }),
            Architecture::Other => Err(Unmodelled::new("a variadic function on this target")),
        }
    }

    /// Stores the extra arguments of a call, and gives their address.
    pub fn pack(&mut self, extra: &[Argument<'a>]) -> Lowered<Operand> {
        if extra.is_empty() {
            return Ok(Operand::Const(0));
        }
        let (offsets, size) = lay_out(extra).ok_or_else(Unmodelled::malformed)?;
        let register = self.code.registers(1);
        self.varargs.areas.push(register);
        let area = Operand::Reg(register);
        let missing = self.code.not(area);
        self.code.when(missing, |code| {
            let new = code.allocate(Operand::Const(size));
            code.assign(register, new);
        });
        for (argument, offset) in extra.iter().zip(offsets) {
            let destination = self.code.offset(area, offset);
            match &argument.copied {
                Some(ty) => {
                    let (source, size) = (self.operand(&argument.typed)?, ty.size() as i64);
                    self.code.push(Instr::Copy { destination, source, size: Operand::Const(size) });
                }
                None => self.store_at(destination, &argument.typed)?,
            }
        }
        Ok(area)
    }

    pub fn start_list(&mut self, address: Operand) -> Lowered {
        let (list, area) = (self.list()?, self.varargs.received.ok_or_else(Unmodelled::malformed)?);
        let (byte, size) = (Operand::Const(0), Operand::Const(list.size));
        self.code.push(Instr::Fill { destination: address, byte, size });
        let stack = Part { offset: list.stack, bits: 64, pointer: true };
        super::memory::store(&mut self.code, address, stack, Operand::Reg(area));
        for (offset, spent) in list.counters {
            let counter = Part { offset, bits: 32, pointer: false };
            super::memory::store(&mut self.code, address, counter, Operand::Const(spent));
        }
        Ok(())
    }

    pub fn copy_list(&mut self, destination: Operand, source: Operand) -> Lowered {
        let size = Operand::Const(self.list()?.size);
        self.code.push(Instr::Copy { destination, source, size });
        Ok(())
    }
}

/// The offset of each argument, and the size of them all.
fn lay_out(arguments: &[Argument]) -> Option<(Vec<i64>, i64)> {
    let (mut offsets, mut end) = (Vec::new(), 0_u64);
    for argument in arguments {
        let ty = argument.copied.as_ref().unwrap_or(&argument.typed.ty);
        let start = end.checked_next_multiple_of(ty.align().max(argument.align))?;
        offsets.push(start as i64);
        end = start.checked_add(ty.size())?.checked_next_multiple_of(SLOT)?;
    }
    Some((offsets, end.try_into().ok()?))
}

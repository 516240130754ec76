//! Runs DWARF's expressions, which say where a variable is.

use gimli::{EvaluationResult as Needs, Location, Piece, Reader, UnitRef, Value};
use heapwright_c::dwarf::Bytes;

use crate::core::unwind::Frame;
use crate::core::{Core, Module};
use crate::memory::Memory;

/// A longer expression has a loop that does not end.
const MAX_STEPS: u32 = 10_000;

/// Where a variable's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    At(u64),
    /// It is in a register or was computed, and has no address.
    Value(u64),
    Lost(Loss),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    OptimisedAway,
    /// The memory that would tell is not in the file.
    Missing,
    /// It is thread-local, in a library or on a processor where that is not followed.
    ThreadLocal,
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub core: &'a Core,
    pub module: &'a Module,
    pub frame: Option<&'a Frame>,
    /// The frame base of the function.
    pub base: Option<u64>,
    pub unit: Option<UnitRef<'a, Bytes>>,
}

impl Context<'_> {
    /// Follows a location attribute, which may be a list with an entry for each stretch of code.
    pub fn locate(&self, attribute: gimli::AttributeValue<Bytes>) -> Storage {
        let find = |unit: UnitRef<Bytes>| {
            let code = attribute.exprloc_value().or_else(|| {
                let at = self.frame?.at.wrapping_sub(self.module.bias);
                let mut list = unit.attr_locations(attribute).ok()??;
                let mut entries = std::iter::from_fn(|| list.next().ok()?);
                Some(entries.find(|entry| (entry.range.begin..entry.range.end).contains(&at))?.data)
            })?;
            Some(self.evaluate(code, unit.encoding(), None))
        };
        self.unit.and_then(find).unwrap_or(Storage::Lost(Loss::OptimisedAway))
    }

    /// `start` is pushed first.
    pub fn evaluate<R: Reader<Offset = usize>>(
        &self,
        code: gimli::Expression<R>,
        encoding: gimli::Encoding,
        start: Option<u64>,
    ) -> Storage {
        let mut run = code.evaluation(encoding);
        run.set_max_iterations(MAX_STEPS);
        start.into_iter().for_each(|value| run.set_initial_value(value));
        let mut state = run.evaluate().map_err(|_| Loss::OptimisedAway);
        loop {
            state = match state {
                Ok(Needs::Complete) => {
                    break self.whole(&run.result()).unwrap_or_else(Storage::Lost);
                }
                Ok(needs) => self.supply(&mut run, needs),
                Err(loss) => break Storage::Lost(loss),
            };
        }
    }

    fn supply<R: Reader<Offset = usize>>(
        &self,
        run: &mut gimli::Evaluation<R>,
        needs: Needs<R>,
    ) -> Result<Needs<R>, Loss> {
        let (gone, bias) = (Loss::OptimisedAway, self.module.bias);
        let resumed = match needs {
            Needs::RequiresMemory { address, size: size @ 1..=8, .. } => {
                let bits = self.core.bits(address, 0, u32::from(size) * 8);
                run.resume_with_memory(Value::Generic(bits.map_err(|_| Loss::Missing)?))
            }
            Needs::RequiresRegister { register, .. } => {
                run.resume_with_register(Value::Generic(self.register(register)?))
            }
            Needs::RequiresFrameBase => run.resume_with_frame_base(self.base.ok_or(gone)?),
            Needs::RequiresCallFrameCfa => {
                run.resume_with_call_frame_cfa(self.frame.and_then(|frame| frame.cfa).ok_or(gone)?)
            }
            Needs::RequiresRelocatedAddress(address) => {
                run.resume_with_relocated_address(self.relocated(address)?)
            }
            Needs::RequiresIndexedAddress { index, relocate } => {
                let address = self.unit.and_then(|unit| unit.address(index).ok()).ok_or(gone)?;
                run.resume_with_indexed_address(address.wrapping_add(if relocate {
                    bias
                } else {
                    0
                }))
            }
            Needs::RequiresTls(offset) => {
                run.resume_with_tls(self.thread_local(offset).ok_or(Loss::ThreadLocal)?)
            }
            _ => return Err(gone),
        };
        resumed.map_err(|_| gone)
    }

    /// The linker leaves zero as the address of what it has discarded.
    fn relocated(&self, address: u64) -> Result<u64, Loss> {
        let kept = address != 0 && self.module.image.span.contains(&address);
        kept.then(|| address.wrapping_add(self.module.bias)).ok_or(Loss::OptimisedAway)
    }

    fn register(&self, register: gimli::Register) -> Result<u64, Loss> {
        self.frame.and_then(|frame| frame.registers.get(register.0)).ok_or(Loss::OptimisedAway)
    }

    /// Only the executable's own block lies at a fixed distance from the thread pointer.
    fn thread_local(&self, offset: u64) -> Option<u64> {
        let pointer = self.frame?.registers.thread_pointer?;
        let block = pointer.wrapping_sub(self.module.image.thread_bytes);
        std::ptr::eq(self.module, self.core.modules.first()?).then(|| block.wrapping_add(offset))
    }

    /// A variable that the optimiser has taken apart has no one place.
    fn whole<R: Reader>(&self, pieces: &[Piece<R>]) -> Result<Storage, Loss> {
        let [Piece { location, size_in_bits: None, .. }] = pieces else {
            return Err(Loss::OptimisedAway);
        };
        match location {
            Location::Address { address } => Ok(Storage::At(*address)),
            Location::Register { register } => self.register(*register).map(Storage::Value),
            Location::Value { value } => {
                value.to_u64(u64::MAX).map(Storage::Value).map_err(|_| Loss::OptimisedAway)
            }
            _ => Err(Loss::OptimisedAway),
        }
    }
}

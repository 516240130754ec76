//! The functions that `runtime/library.h` declares and nothing defines, which are instructions.

use heapwright_machine::ir::{Exit, Float, Instr, Lifetime};

use super::function::Lowering;
use super::operands::Parts;
use super::{Lowered, Unmodelled};
use crate::link::plain;
use crate::read::{Definition, Op, Typed, Value};

impl<'a> Lowering<'_, '_, 'a> {
    pub fn primitive(&mut self, name: &str, args: &[&Typed<'a>]) -> Lowered<Parts> {
        if let ("hw_abort" | "hw_not_modelled", [message]) = (name, args) {
            let text = self.literal(&message.value).ok_or_else(Unmodelled::malformed)?;
            let exit = if name == "hw_abort" { Exit::Abort } else { Exit::NotModelled };
            self.code.stop(exit(text));
            return Ok(Parts::NONE);
        }
        let args = args.iter().map(|arg| self.operand(arg)).collect::<Lowered<Vec<_>>>()?;
        let code = &mut self.code;
        Ok(Parts::One(match (name, &args[..]) {
            ("hw_allocate", &[size]) => {
                code.compute(|to| Instr::Allocate { to, size, lifetime: Lifetime::Manual })
            }
            ("hw_size_of", &[address]) => code.compute(|to| Instr::SizeOf { to, address }),
            ("hw_sqrt", &[value]) => code.convert(Float::Sqrt, 64, value),
            ("hw_floor", &[value]) => code.convert(Float::Floor, 64, value),
            ("hw_remainder", &[left, right]) => code.float(Float::Rem, 64, left, right),
            ("hw_free", &[address]) => {
                code.push(Instr::Free { address });
                return Ok(Parts::NONE);
            }
            _ => return Err(Unmodelled::malformed()),
        }))
    }

    /// The text of the string literal at an address.
    fn literal(&self, address: &Value<'a>) -> Option<String> {
        let name = match address {
            Value::Symbol(name) => name,
            Value::Expression(op) => {
                let Op::Address { base, .. } = &**op else { return None };
                return self.literal(&base.value);
            }
            _ => return None,
        };
        let unit = &self.linker.units[self.unit];
        let Definition::Variable { value, .. } = unit.symbols[unit.find(name)?].definition else {
            return None;
        };
        let Value::Text(text) = unit.constant(value?)?.value else { return None };
        Some(plain(text.trim_end_matches("\\00")))
    }
}

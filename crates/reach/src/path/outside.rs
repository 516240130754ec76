//! The functions through which a program takes inputs, in the competitions' convention.

use heapwright_logic::Int;
use heapwright_symbolic::Outcome;

use super::guide::Guide;

const PREFIX: &str = "__VERIFIER_nondet_";

/// What such a function gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Integer { bits: u32, is_signed: bool },
    Float { bits: u32 },
    Pointer,
}

impl Source {
    /// `word` is the number of bits in a `long`.
    pub fn named(name: &str, word: u32) -> Option<Source> {
        let (bits, is_signed) = match name.strip_prefix(PREFIX)? {
            "bool" | "_Bool" => (1, false),
            "char" | "schar" => (8, true),
            "uchar" | "u8" | "unsigned_char" => (8, false),
            "short" => (16, true),
            "ushort" | "u16" => (16, false),
            "int" => (32, true),
            "uint" | "unsigned" | "u32" | "unsigned_int" => (32, false),
            "long" => (word, true),
            "ulong" | "size_t" => (word, false),
            "longlong" | "loff_t" => (64, true),
            "ulonglong" | "u64" | "sector_t" => (64, false),
            "float" => return Some(Source::Float { bits: 32 }),
            "double" => return Some(Source::Float { bits: 64 }),
            "pointer" | "pchar" => return Some(Source::Pointer),
            _ => return None,
        };
        Some(Source::Integer { bits, is_signed })
    }

    /// A C type in which it can be returned.
    pub fn carrier(self) -> &'static str {
        match self {
            Source::Float { bits: 32 } => "float",
            Source::Float { .. } => "double",
            _ => "long long",
        }
    }
}

impl Guide<'_, '_, '_> {
    /// The next input, as a register holds it.
    pub fn draw(&mut self, source: Source) -> Outcome<Int> {
        let (number, register) = match source {
            Source::Integer { bits, is_signed } => {
                let least = if is_signed { -(1 << (bits - 1)) } else { 0 };
                let number = self.walk.datum(
                    (least, least + (1 << bits) - 1),
                    None,
                    heapwright_heap::Types::INT,
                );
                (number, if bits == 1 { number } else { self.walk.logic().signed(number, bits) })
            }
            Source::Float { bits } => {
                let whole = self.sample_float()?;
                let register = if bits == 32 {
                    ((whole as f32).to_bits() as i32).into()
                } else {
                    (whole as f64).to_bits() as i64
                };
                (whole.into(), register.into())
            }
            Source::Pointer => {
                self.inputs.gaps.push("a pointer from outside that is not null");
                (Int::ZERO, Int::ZERO)
            }
        };
        self.inputs.drawn.push(number);
        Ok(register)
    }
}

//! LLVM's intrinsic functions. Those that take more than a few instructions are in the library.

use heapwright_machine::ir::{Arith, Builder, Exit, Float, Instr, Operand, Test, mask};

use super::arithmetic::float_width;
use super::function::Lowering;
use super::operands::{Parts, width_of};
use super::{Lowered, Unmodelled};
use crate::read::{Type, Typed};

const ZERO: Operand = Operand::Const(0);

/// These only advise the optimiser, or give stack memory back early.
const IDLE: [&str; 8] =
    ["lifetime", "assume", "prefetch", "donothing", "sideeffect", "var", "stackrestore", "va_end"];

/// The greater or the lesser of two integers, if LLVM has this name for one of them.
pub fn extreme(code: &mut Builder, name: &str, a: Operand, b: Operand) -> Option<Operand> {
    let first = match name {
        "smin" | "min" => code.compare(Test::Lt, a, b),
        "smax" | "max" => code.compare(Test::Lt, b, a),
        "umin" => code.compare(Test::UnsignedLt, a, b),
        "umax" => code.compare(Test::UnsignedLt, b, a),
        _ => return None,
    };
    Some(code.select(first, a, b))
}

/// Whether two words both have their signs set.
fn both_negative(code: &mut Builder, a: Operand, b: Operand) -> Operand {
    let both = code.arith(Arith::And, 64, a, b);
    code.compare(Test::Lt, both, ZERO)
}

impl<'a> Lowering<'_, '_, 'a> {
    /// `name` is what follows `llvm.`, and ends with the types that it is overloaded on.
    pub fn intrinsic(&mut self, name: &str, args: &[&Typed<'a>], result: &Type) -> Lowered<Parts> {
        let (family, rest) = name.split_once('.').unwrap_or((name, ""));
        if IDLE.contains(&family) || name.starts_with("experimental.noalias") {
            return Ok(Parts::NONE);
        }
        if let (true, [left, right]) = (rest.starts_with("with.overflow"), args) {
            return self.with_overflow(family, left, right);
        }
        let operands = args.iter().map(|arg| self.operand(arg)).collect::<Lowered<Vec<_>>>()?;
        let value = match (result, args.first().map(|first| &first.ty)) {
            (Type::Void, _) => self.effect(family, &operands)?.then_some(ZERO),
            (&Type::Float(width), Some(Type::Float(_))) => {
                Some(self.on_floats(family, width, &operands)?)
            }
            (Type::Int(_), Some(ty @ Type::Float(_))) if rest.starts_with("fpclass") => {
                let width = Operand::Const(float_width(ty)?.into());
                Some(self.call_library("hw_is_class", [&operands[..], &[width]].concat())?)
            }
            _ => self.on_integers(name, width_of(result)?, &operands)?,
        };
        value.map(Parts::One).ok_or_else(|| Unmodelled(format!("the intrinsic `llvm.{name}`")))
    }

    /// Returns whether the intrinsic is known.
    fn effect(&mut self, family: &str, args: &[Operand]) -> Lowered<bool> {
        match (family, args) {
            ("memcpy" | "memmove", &[destination, source, size, _]) => {
                self.code.push(Instr::Copy { destination, source, size });
            }
            ("memset", &[destination, byte, size, _]) => {
                self.code.push(Instr::Fill { destination, byte, size });
            }
            ("va_start", &[list]) => self.start_list(list)?,
            ("va_copy", &[destination, source]) => self.copy_list(destination, source)?,
            ("trap" | "debugtrap" | "ubsantrap", _) => {
                self.code.stop(Exit::Abort("the program traps".into()));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn on_integers(&mut self, name: &str, width: u8, args: &[Operand]) -> Lowered<Option<Operand>> {
        let family = name.split('.').next().unwrap_or(name);
        Ok(match (family, args) {
            ("expect" | "threadlocal" | "annotation" | "ptr", &[value, ..]) => Some(value),
            ("stacksave", []) => Some(ZERO),
            ("is", _) if name.starts_with("is.constant") => Some(ZERO),
            // Unoptimised code knows no size: the least is 0, and the greatest is all ones.
            ("objectsize", &[_, least, ..]) => Some(Operand::Const(-i64::from(least == ZERO))),
            ("ptrmask", &[address, bits]) => Some(self.code.arith(Arith::And, 64, address, bits)),
            ("abs", &[value, exact]) => {
                let op = if exact == ZERO { Arith::Sub } else { Arith::ExactSub };
                let negated = self.code.arith(op, width, ZERO, value);
                extreme(&mut self.code, "smax", value, negated)
            }
            ("ctlz" | "cttz" | "ctpop" | "bswap" | "bitreverse", [value, ..]) => {
                Some(self.on_bits(family, width, &[*value])?)
            }
            ("fshl" | "fshr", [_, _, _]) => Some(self.on_bits(family, width, args)?),
            (_, &[a, b]) => extreme(&mut self.code, family, a, b),
            _ => None,
        })
    }

    /// Calls a function of `bits.c`.
    fn on_bits(&mut self, family: &str, width: u8, args: &[Operand]) -> Lowered<Operand> {
        let mut args: Vec<_> =
            args.iter().map(|&arg| self.code.extend(arg, width, false)).collect();
        args.push(Operand::Const(width.into()));
        let result = self.call_library(&format!("hw_{family}"), args)?;
        Ok(self.code.narrow(result, width))
    }

    fn on_floats(&mut self, family: &str, width: u8, args: &[Operand]) -> Lowered<Operand> {
        let function = match (family, args) {
            ("fabs", &[value]) => {
                return Ok(self.code.arith(
                    Arith::And,
                    width,
                    value,
                    Operand::Const(mask(width - 1)),
                ));
            }
            ("fmuladd", &[a, b, c]) => {
                let product = self.code.float(Float::Mul, width, a, b);
                return Ok(self.code.float(Float::Add, width, product, c));
            }
            ("minnum", _) => "fmin",
            ("maxnum", _) => "fmax",
            _ => family,
        };
        let suffix = if width == 32 { "f" } else { "" };
        self.call_library(&format!("{function}{suffix}"), args.to_vec())
    }

    fn with_overflow(&mut self, name: &str, left: &Typed<'a>, right: &Typed<'a>) -> Lowered<Parts> {
        let (width, a, b) = (width_of(&left.ty)?, self.operand(left)?, self.operand(right)?);
        let op = match name {
            "sadd" | "uadd" if width > 1 => Arith::Add,
            "ssub" | "usub" if width > 1 => Arith::Sub,
            "smul" | "umul" if width > 1 => Arith::Mul,
            _ => return Err(Unmodelled::malformed()),
        };
        let code = &mut self.code;
        let result = code.arith(op, width, a, b);
        let overflows = match name {
            "uadd" => code.compare(Test::UnsignedLt, result, a),
            "usub" => code.compare(Test::UnsignedLt, a, b),
            "sadd" | "ssub" => {
                let changed = code.arith(Arith::Xor, 64, a, result);
                let other = if name == "sadd" { result } else { a };
                let opposed = code.arith(Arith::Xor, 64, b, other);
                both_negative(code, changed, opposed)
            }
            _ => {
                let args = [a, b, result].map(|value| code.extend(value, width, name == "smul"));
                self.call_library(&format!("hw_{name}_overflows"), args.into())?
            }
        };
        Ok(Parts::Several(vec![result, overflows]))
    }
}

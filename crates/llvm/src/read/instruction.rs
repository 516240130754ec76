//! The grammar of instructions. Alignments, orderings and metadata at their ends are left unread.

use heapwright_machine::ir::{Arith, Float};

use super::parser::Parser;
use super::syntax::{Argument, Call, Callee, Cast, Local, Op, Typed, Value};
use super::types::{Shape, Type};

/// An opcode's operation, and the one that it stands for with the flag `nsw`.
fn arith(opcode: &str) -> Option<(Arith, Arith)> {
    let plain = match opcode {
        "add" => return Some((Arith::Add, Arith::ExactAdd)),
        "sub" => return Some((Arith::Sub, Arith::ExactSub)),
        "mul" => return Some((Arith::Mul, Arith::ExactMul)),
        "sdiv" => Arith::Div,
        "srem" => Arith::Rem,
        "udiv" => Arith::UnsignedDiv,
        "urem" => Arith::UnsignedRem,
        "shl" => Arith::Shl,
        "ashr" => Arith::Shr,
        "lshr" => Arith::UnsignedShr,
        "and" => Arith::And,
        "or" => Arith::Or,
        "xor" => Arith::Xor,
        _ => return None,
    };
    Some((plain, plain))
}

fn float(opcode: &str) -> Option<Float> {
    Some(match opcode {
        "fadd" => Float::Add,
        "fsub" => Float::Sub,
        "fmul" => Float::Mul,
        "fdiv" => Float::Div,
        "frem" => Float::Rem,
        _ => return None,
    })
}

fn cast(opcode: &str) -> Option<Cast> {
    Some(match opcode {
        "trunc" | "zext" | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Cast::Unsigned,
        "sext" => Cast::Signed,
        "fpext" | "fptrunc" => Cast::Resize,
        "sitofp" => Cast::FromSigned,
        "uitofp" => Cast::FromUnsigned,
        "fptosi" => Cast::ToSigned,
        "fptoui" => Cast::ToUnsigned,
        _ => return None,
    })
}

/// Whether a constant expression can start with this opcode.
pub fn is_pure(opcode: &str) -> bool {
    matches!(opcode, "getelementptr" | "icmp" | "fcmp" | "select" | "fneg")
        || cast(opcode).is_some()
        || arith(opcode).is_some()
        || float(opcode).is_some()
}

impl<'a> Parser<'_, 'a> {
    pub fn instruction(&mut self, opcode: &'a str) -> Option<Op<'a>> {
        Some(match opcode {
            "load" => Op::Load { ty: self.ty()?, address: self.next_typed()? },
            "store" => Op::Store { value: self.typed()?, address: self.next_typed()? },
            "alloca" => self.alloca()?,
            "call" | "tail" | "musttail" | "notail" => Op::Call(self.call()?),
            "br" => self.branch()?,
            "switch" => self.switch()?,
            "indirectbr" => self.computed_jump()?,
            "ret" if self.text.rest().starts_with("void,") => Op::Return(None),
            "ret" if self.text.rest().trim_end() == "void" => Op::Return(None),
            "ret" => Op::Return(Some(self.typed()?)),
            "unreachable" => Op::Unreachable,
            "phi" => self.phi()?,
            "fence" => Op::Nothing,
            "freeze" => self.typed().map(|from| Op::Extract { from, path: Vec::new() })?,
            "extractvalue" => Op::Extract { from: self.typed()?, path: self.path() },
            "insertvalue" => {
                Op::Insert { into: self.typed()?, element: self.next_typed()?, path: self.path() }
            }
            "atomicrmw" => {
                self.text.eat_word("volatile");
                let how = self.text.word()?;
                Op::Modify { how, address: self.typed()?, value: self.next_typed()? }
            }
            "cmpxchg" => Op::Exchange {
                address: self.typed()?,
                expected: self.next_typed()?,
                new: self.next_typed()?,
            },
            _ => self.pure(opcode, false)?,
        })
    }

    /// An instruction that can also be a `constant`, whose operands are then in brackets.
    pub fn pure(&mut self, opcode: &'a str, constant: bool) -> Option<Op<'a>> {
        let flags = self.text;
        let mut predicate = "";
        if matches!(opcode, "icmp" | "fcmp") {
            const FLAGS: [&str; 9] =
                ["samesign", "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
            self.text.skip_words(|word| !FLAGS.contains(&word));
            predicate = self.text.word()?;
        }
        if constant {
            self.text.skip_words(|_| false);
            self.text.expect("(")?;
        }
        let op = if opcode == "getelementptr" {
            self.address()?
        } else if let Some(cast) = cast(opcode) {
            let from = self.typed()?;
            self.text.expect("to")?;
            Op::Cast(cast, from, self.ty()?)
        } else if opcode == "fneg" {
            Op::Negate(self.typed()?)
        } else if opcode == "select" {
            let condition = self.typed()?;
            Op::Select { condition, then: self.next_typed()?, otherwise: self.next_typed()? }
        } else {
            let (left, right) = self.pair(constant)?;
            let exact = flags.rest().trim_start_matches("nuw ").starts_with("nsw");
            match (opcode, arith(opcode)) {
                ("icmp", _) => Op::Compare(predicate, left, right),
                ("fcmp", _) => Op::FloatCompare(predicate, left, right),
                (_, Some((_, op))) if exact => Op::Arith(op, left, right),
                (_, Some((op, _))) => Op::Arith(op, left, right),
                _ => Op::Float(float(opcode)?, left, right),
            }
        };
        (!constant || self.text.eat(")")).then_some(op)
    }

    fn pair(&mut self, both_typed: bool) -> Option<(Typed<'a>, Typed<'a>)> {
        let left = self.typed()?;
        self.text.expect(",")?;
        let right = if both_typed { self.typed()? } else { self.value_of(left.ty.clone())? };
        Some((left, right))
    }

    /// Passes over a comma if another operand follows it.
    fn has_more(&mut self) -> bool {
        let mut ahead = self.text;
        let more = ahead.eat(",") && ahead.peek() != Some(b'!') && ahead.peek_word() != "align";
        more && self.text.eat(",")
    }

    fn address(&mut self) -> Option<Op<'a>> {
        let (source, base) = (self.ty()?, self.next_typed()?);
        let mut indices = Vec::new();
        while self.has_more() {
            indices.push(self.typed()?);
        }
        Some(Op::Address { source, base, indices })
    }

    fn alloca(&mut self) -> Option<Op<'a>> {
        let ty = self.ty()?;
        let count = if self.has_more() { Some(self.typed()?) } else { None };
        Some(Op::Alloca { ty, count })
    }

    fn path(&mut self) -> Vec<u64> {
        std::iter::from_fn(|| self.has_more().then(|| self.text.number())?).collect()
    }

    fn call(&mut self) -> Option<Call<'a>> {
        let ty = self.ty()?;
        let (result, fixed) = match ty.shape() {
            Some(Shape::Function { result, params, variadic }) => {
                (result.clone(), variadic.then_some(*params))
            }
            _ => (ty, None),
        };
        if self.text.eat_word("asm") {
            self.text.skip_words(|_| false);
            let template = self.text.string()?;
            self.text.expect(",")?;
            let callee = Callee::Assembly { template, constraints: self.text.string()? };
            return Some(Call { result, callee, args: self.arguments()?, fixed });
        }
        let callee = Callee::Value(self.value_of(Type::Pointer)?.value);
        Some(Call { result, callee, args: self.arguments()?, fixed })
    }

    fn arguments(&mut self) -> Option<Vec<Argument<'a>>> {
        self.text.expect("(")?;
        self.list(")", Self::argument)
    }

    fn label(&mut self) -> Option<Local> {
        self.text.eat(",");
        self.text.expect("label")?;
        self.local()
    }

    fn branch(&mut self) -> Option<Op<'a>> {
        if self.text.peek_word() == "label" {
            return self.label().map(Op::Jump);
        }
        Some(Op::Branch { condition: self.typed()?, then: self.label()?, otherwise: self.label()? })
    }

    fn switch(&mut self) -> Option<Op<'a>> {
        let (on, otherwise) = (self.typed()?, self.label()?);
        self.text.expect("[")?;
        let mut cases = Vec::new();
        while !self.text.eat("]") {
            let value = match self.typed()?.value {
                Value::Bits(value) => value,
                Value::Zero => 0,
                _ => return None,
            };
            cases.push((value, self.label()?));
        }
        Some(Op::Switch { on, cases, otherwise: Some(otherwise) })
    }

    fn computed_jump(&mut self) -> Option<Op<'a>> {
        let on = self.typed()?;
        self.text.expect(", [")?;
        let cases = self.list("]", |p| p.label().map(|label| (label.into(), label)))?;
        Some(Op::Switch { on, cases, otherwise: None })
    }

    fn phi(&mut self) -> Option<Op<'a>> {
        let ty = self.ty()?;
        let mut incoming = Vec::new();
        while self.text.eat("[") {
            let value = self.value_of(ty.clone())?;
            self.text.expect(",")?;
            incoming.push((value, self.local()?));
            self.text.expect("]")?;
            self.text.eat(",");
        }
        Some(Op::Phi(ty, incoming))
    }
}

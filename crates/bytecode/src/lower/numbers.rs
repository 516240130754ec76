//! Arithmetic. Java defines what the machine would take for a fault: a long shift, an overflow.

use heapwright_machine::ir::{Arith, Float, Operand, Test};

use super::frame::Frame;
use super::{DAMAGED, Lowering};
use crate::Result;
use crate::insn::Insn;
use crate::insn::Letter::{self, C, D, F, I, J};

impl Lowering<'_> {
    pub(super) fn number(&mut self, frame: &mut Frame, insn: &Insn) -> Result<()> {
        let (letter, value) = match *insn {
            Insn::Arith(letter, op) => (letter, self.arith(frame, letter, op)?),
            Insn::Real(letter, op) => {
                let (right, left) = (frame.value(letter)?, frame.value(letter)?);
                (letter, self.code.float(op, letter.width(), left, right))
            }
            Insn::Negate(letter @ (F | D)) => {
                let sign = Operand::Const(-1 << (letter.width() - 1));
                (letter, self.code.arith(Arith::Xor, letter.width(), frame.value(letter)?, sign))
            }
            Insn::Negate(letter) => (
                letter,
                self.code.arith(
                    Arith::Sub,
                    letter.width(),
                    Operand::Const(0),
                    frame.value(letter)?,
                ),
            ),
            Insn::Convert(from, to) => (to, self.convert(frame.value(from)?, from, to)),
            Insn::Compare(letter, unordered) => {
                let (right, left) = (frame.value(letter)?, frame.value(letter)?);
                (I, self.three_way(letter, left, right, unordered))
            }
            _ => return Err(DAMAGED.into()),
        };
        frame.push(letter, value);
        Ok(())
    }

    fn arith(&mut self, frame: &mut Frame, letter: Letter, op: Arith) -> Result<Operand> {
        let (width, is_shift) =
            (letter.width(), matches!(op, Arith::Shl | Arith::Shr | Arith::UnsignedShr));
        let (right, left) = (frame.value(if is_shift { I } else { letter })?, frame.value(letter)?);
        if is_shift {
            let count =
                self.code.arith(Arith::And, 32, right, Operand::Const(i64::from(width) - 1));
            return Ok(self.code.arith(op, width, left, count));
        } else if !matches!(op, Arith::Div | Arith::Rem) || matches!(right, Operand::Const(1..)) {
            return Ok(self.code.arith(op, width, left, right));
        }
        if frame.is_guarded() {
            let is_zero = self.code.not(right);
            self.raise_if(frame, is_zero, "java.lang.ArithmeticException")?;
        }
        if letter == I {
            let wide = self.code.arith(op, 64, left, right);
            return Ok(self.code.narrow(wide, 32));
        }
        // The least number divided by -1 wraps, as its negation does.
        let is_negation = self.code.compare(Test::Eq, right, Operand::Const(-1));
        let negated = self.code.arith(Arith::Sub, 64, Operand::Const(0), left);
        let left = self.code.select(is_negation, negated, left);
        let right = self.code.select(is_negation, Operand::Const(1), right);
        Ok(self.code.arith(op, 64, left, right))
    }

    fn convert(&mut self, value: Operand, from: Letter, to: Letter) -> Operand {
        let code = &mut self.code;
        match (from, to) {
            _ if from == to => value,
            (F | D, F | D) => code.convert(Float::Resize, to.width(), value),
            (_, F | D) => code.convert(Float::FromSigned, to.width(), value),
            (F | D, J) => code.convert(Float::ToSigned, from.width(), value),
            (F | D, _) => {
                let [least, greatest] = [i32::MIN, i32::MAX].map(|end| Operand::Const(end.into()));
                let whole = code.convert(Float::ToSigned, from.width(), value);
                let (is_low, is_high) =
                    (code.compare(Test::Lt, whole, least), code.compare(Test::Lt, greatest, whole));
                let raised = code.select(is_low, least, whole);
                code.select(is_high, greatest, raised)
            }
            (_, C) => code.extend(value, 16, false),
            _ => code.narrow(value, to.width()),
        }
    }

    fn three_way(
        &mut self,
        letter: Letter,
        left: Operand,
        right: Operand,
        unordered: i64,
    ) -> Operand {
        let (code, width) = (&mut self.code, letter.width());
        // Where neither side is the smaller and they differ, the one that is not a number is.
        let mut is_less = |left, right, also_unordered: bool| match letter {
            J => code.compare(Test::Lt, left, right),
            _ if also_unordered => {
                let is_not = code.float(Float::Le, width, right, left);
                code.not(is_not)
            }
            _ => code.float(Float::Lt, width, left, right),
        };
        let (above, below) =
            (is_less(right, left, unordered > 0), is_less(left, right, unordered < 0));
        code.arith(Arith::Sub, 32, above, below)
    }
}

//! The grammar of operands and constants.

use super::parser::Parser;
use super::syntax::{Argument, Typed, Value};
use super::types::{Shape, Type};

/// More than any integer has that fits in registers.
const MAX_DIGITS: usize = 2500;

/// Whether a word after a type is its value, and not an attribute.
fn starts_value(word: &str) -> bool {
    const CONSTANTS: [&str; 9] =
        ["null", "true", "false", "undef", "poison", "zeroinitializer", "c", "blockaddress", "asm"];
    word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        || CONSTANTS.contains(&word)
        || super::instruction::is_pure(word)
}

impl<'a> Parser<'_, 'a> {
    pub fn typed(&mut self) -> Option<Typed<'a>> {
        let ty = self.ty()?;
        self.value_of(ty)
    }

    /// A comma, and then a typed value.
    pub fn next_typed(&mut self) -> Option<Typed<'a>> {
        self.text.expect(",")?;
        self.typed()
    }

    pub fn argument(&mut self) -> Option<Argument<'a>> {
        let ty = self.ty()?;
        self.text.skip_words(|word| word == "byval" || starts_value(word));
        let (mut copied, mut align) = (None, 1);
        if self.text.eat("byval(") {
            copied = Some(self.ty()?);
            self.text.expect(")")?;
            if self.text.eat_word("align") {
                align = self.text.number()?;
            }
            self.text.skip_words(starts_value);
        }
        Some(Argument { typed: self.value_of(ty)?, copied, align })
    }

    pub fn value_of(&mut self, ty: Type<'a>) -> Option<Typed<'a>> {
        Some(Typed { value: self.nested(|p| p.value(&ty))?, ty })
    }

    fn value(&mut self, ty: &Type<'a>) -> Option<Value<'a>> {
        if self.text.peek()? == b'%' {
            let local = self.local()?;
            self.uses[local as usize] += 1;
            return Some(Value::Local(local));
        }
        if self.text.eat("@") {
            return self.text.name().map(Value::Symbol);
        }
        let Some(word) = self.text.word() else { return self.aggregate(ty) };
        match word {
            "null" | "false" | "zeroinitializer" => Some(Value::Zero),
            "true" => Some(Value::Bits(1)),
            "undef" | "poison" => Some(Value::Undefined),
            "c" => self.text.string().map(Value::Text),
            "blockaddress" => self.label_address(),
            _ if word.starts_with(char::is_alphabetic) => {
                Some(Value::Expression(Box::new(self.pure(word, true)?)))
            }
            _ => number(word, ty),
        }
    }

    fn aggregate(&mut self, ty: &Type<'a>) -> Option<Value<'a>> {
        let close = match ty.shape()? {
            Shape::Array(..) => self.text.expect("[").and(Some("]")),
            Shape::Vector(..) => self.text.expect("<").and(Some(">")),
            _ if self.text.eat("<{") => Some("}>"),
            _ => self.text.expect("{").and(Some("}")),
        };
        self.list(close?, Self::typed).map(Value::Aggregate)
    }

    fn label_address(&mut self) -> Option<Value<'a>> {
        self.text.expect("(@")?;
        self.text.name()?;
        self.text.expect(", %")?;
        let label = self.text.number()?;
        self.text.expect(")").and(Some(Value::Bits(label)))
    }
}

fn number<'a>(word: &str, ty: &Type) -> Option<Value<'a>> {
    match (ty, ty.shape()) {
        (Type::Int(_), _) => word.parse().ok().map(Value::Bits),
        (Type::Float(64), _) => Some(Value::Bits(double(word)?.to_bits() as i64)),
        (Type::Float(_), _) => Some(Value::Bits(((double(word)? as f32).to_bits() as i32).into())),
        (_, Some(&Shape::Wide(bits))) => limbs(word, bits).map(Value::Limbs),
        (_, Some(Shape::OddFloat(_))) => {
            let bits = u128::from_str_radix(word.get(3..)?, 16).ok()?;
            // Of 128 bits, the low half is written first.
            let bits = if word.starts_with("0xL") { bits.rotate_left(64) } else { bits };
            Some(Value::Limbs(vec![bits as u64, (bits >> 64) as u64]))
        }
        _ => None,
    }
}

/// A `float` is also written as the `double` of the same value.
fn double(word: &str) -> Option<f64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => word.parse().ok(),
    }
}

/// A decimal integer in two's complement.
fn limbs(word: &str, bits: u32) -> Option<Vec<u64>> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    if digits.len().max(bits as usize / 4) > MAX_DIGITS {
        return None;
    }
    let mut limbs = vec![0_u64; bits.div_ceil(64) as usize];
    for digit in digits.chars() {
        let mut carry = sign * i128::from(digit.to_digit(10)?);
        for limb in &mut limbs {
            carry += i128::from(*limb) * 10;
            *limb = carry as u64;
            carry >>= 64;
        }
    }
    Some(limbs)
}

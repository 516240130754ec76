//! Writes terms as bit-vectors. Every variable has a range, so each term gets a width at which it
//! cannot wrap. Solvers are far better at hashes this way, and far worse at orders.

use crate::bits::{Bitwise, magnitude};
use crate::int::Int;
use crate::smtlib::Script;
use crate::store::{Definition, Logic};

/// A remainder of a term with a larger factor than this is taken for a hash.
const LARGE_FACTOR: i128 = 1 << 12;

/// With this many shifts, numbers are being taken apart into their bits or bytes.
pub const MANY_SHIFTS: usize = 3;

pub fn is_shift(definition: Definition) -> bool {
    matches!(definition, Definition::Quotient(_, by) if by.literal().is_some_and(|by| by > 2 && by.count_ones() == 1))
}

pub fn width(range: (i128, i128)) -> u32 {
    magnitude(range) + 1
}

pub fn word(value: i128, width: u32) -> String {
    let text = format!("(_ bv{} {width})", value.unsigned_abs());
    if value < 0 { format!("(bvneg {text})") } else { text }
}

fn resized(text: String, from: u32, to: u32) -> String {
    match from.cmp(&to) {
        std::cmp::Ordering::Less => format!("((_ sign_extend {}) {text})", to - from),
        std::cmp::Ordering::Equal => text,
        std::cmp::Ordering::Greater => format!("((_ extract {} 0) {text})", to - 1),
    }
}

impl Logic {
    pub(crate) fn needs_words(&self, definition: Definition) -> bool {
        match definition {
            Definition::Bits(..) | Definition::Product(..) => true,
            Definition::Quotient(a, b) | Definition::Remainder(a, b) => {
                b.literal().is_none()
                    || self.items(a).iter().any(|item| item.1.abs() > LARGE_FACTOR)
            }
            _ => false,
        }
    }

    /// The bits that hold a term, whatever its variables are.
    pub(crate) fn width_of(&self, term: Int) -> u32 {
        let part = |&(var, times): &(u32, i128)| {
            width(self.variables[var as usize].range) + 128
                - (times.unsigned_abs() - 1).leading_zeros()
        };
        let widest =
            self.items(term).iter().map(part).chain([width((term.offset, term.offset))]).max();
        widest.unwrap_or(1) + 32 - term.len.leading_zeros()
    }
}

impl Script<'_> {
    /// The low `bits` of a term.
    pub(crate) fn word(&mut self, term: Int, bits: u32) -> String {
        let cut =
            |value: i128| if bits < 128 { value << (128 - bits) >> (128 - bits) } else { value };
        let mut parts = vec![word(cut(term.offset), bits)];
        for &(var, times) in self.logic.items(term) {
            let name =
                resized(self.name(var), width(self.logic.variables[var as usize].range), bits);
            parts.push(if times == 1 {
                name
            } else {
                format!("(bvmul {} {name})", word(cut(times), bits))
            });
        }
        parts.into_iter().reduce(|sum, part| format!("(bvadd {sum} {part})")).unwrap_or_default()
    }

    /// The low `bits` of what a variable is defined to be.
    pub(crate) fn defined_word(&mut self, definition: Definition, bits: u32) -> Option<String> {
        let mut binary =
            |op, a, b| Some(format!("({op} {} {})", self.word(a, bits), self.word(b, bits)));
        match definition {
            Definition::Free | Definition::Address => None,
            Definition::Product(a, b) => binary("bvmul", a, b),
            Definition::Bits(Bitwise::And, a, b) => binary("bvand", a, b),
            Definition::Bits(Bitwise::Or, a, b) => binary("bvor", a, b),
            Definition::Bits(Bitwise::Xor, a, b) => binary("bvxor", a, b),
            Definition::Choice(condition, a, b) => Some(format!(
                "(ite {} {} {})",
                self.condition(condition),
                self.word(a, bits),
                self.word(b, bits)
            )),
            Definition::Quotient(a, b) | Definition::Remainder(a, b) => {
                let wide = self.logic.width_of(a).max(self.logic.width_of(b)) + 1;
                Some(resized(
                    self.division(matches!(definition, Definition::Quotient(..)), (a, b), wide),
                    wide,
                    bits,
                ))
            }
        }
    }

    fn division(&mut self, is_quotient: bool, (a, b): (Int, Int), bits: u32) -> String {
        let (dividend, divisor) = (self.word(a, bits), self.word(b, bits));
        match b.literal().filter(|&by| by > 0 && by.count_ones() == 1) {
            Some(by) if is_quotient => {
                format!("(bvashr {dividend} {})", word(by.ilog2().into(), bits))
            }
            Some(by) => format!("(bvand {dividend} {})", word(by - 1, bits)),
            None => {
                let size = format!(
                    "(ite (bvslt {divisor} {}) (bvneg {divisor}) {divisor})",
                    word(0, bits)
                );
                let rest = format!("(bvsmod {dividend} {size})");
                if is_quotient {
                    format!("(bvsdiv (bvsub {dividend} {rest}) {divisor})")
                } else {
                    rest
                }
            }
        }
    }
}

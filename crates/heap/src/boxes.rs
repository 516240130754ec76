//! Java's boxes, strings and enum constants. They are values, so a heap keeps each in the word that
//! would point to it, and two are equal exactly when their words are.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use crate::types::{TypeId, Types};

/// A word has a kind's code above [`MASK`](crate::address::MASK), and its payload below every address.
const KIND_SHIFT: u32 = 48;
const PAYLOAD_BITS: u32 = 44;
/// The payload is a place in [`LARGE`], and not the value.
const IS_LARGE: u64 = 1 << PAYLOAD_BITS;
const FIRST_CODE: u64 = 0x4000;
const ORDINAL_BITS: u32 = 16;
/// Only this many strings have a number, which keeps them short.
const NUMBERED_STRINGS: i128 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BoxKind {
    Boolean,
    Byte,
    Short,
    Character,
    Integer,
    Long,
    Float,
    Double,
    /// The number of a string is its place among those that are generated; see [`numbered_string`].
    String,
    /// The number of a constant is its ordinal.
    Enum(TypeId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Boxed {
    Number(BoxKind, i128),
    /// A `Float` or a `Double`, as the bits of a double.
    Real(BoxKind, u64),
    /// UTF-16.
    Text(Arc<[u16]>),
}

/// The values that do not fit in a word. Their places differ from run to run, so they order nothing.
static LARGE: LazyLock<Mutex<Large>> = LazyLock::new(Mutex::default);

#[derive(Default)]
struct Large {
    values: Vec<Boxed>,
    places: HashMap<Boxed, u64>,
}

fn large() -> MutexGuard<'static, Large> {
    LARGE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl BoxKind {
    pub const PLAIN: [BoxKind; 9] = [
        BoxKind::Boolean,
        BoxKind::Byte,
        BoxKind::Short,
        BoxKind::Character,
        BoxKind::Integer,
        BoxKind::Long,
        BoxKind::Float,
        BoxKind::Double,
        BoxKind::String,
    ];

    /// Its class in `java.lang`.
    pub fn name(self) -> &'static str {
        ["Boolean", "Byte", "Short", "Character", "Integer", "Long", "Float", "Double", "String"]
            .get(self.index())
            .unwrap_or(&"Enum")
    }

    #[inline]
    fn index(self) -> usize {
        match self {
            BoxKind::Boolean => 0,
            BoxKind::Byte => 1,
            BoxKind::Short => 2,
            BoxKind::Character => 3,
            BoxKind::Integer => 4,
            BoxKind::Long => 5,
            BoxKind::Float => 6,
            BoxKind::Double => 7,
            BoxKind::String => 8,
            BoxKind::Enum(_) => 9,
        }
    }

    /// The numbers that it can hold. An enum's are fewer; see [`Types::box_range`].
    pub fn range(self) -> RangeInclusive<i128> {
        match self {
            BoxKind::Boolean => 0..=1,
            BoxKind::Byte => i8::MIN.into()..=i8::MAX.into(),
            BoxKind::Short => i16::MIN.into()..=i16::MAX.into(),
            BoxKind::Character | BoxKind::Enum(_) => 0..=u16::MAX.into(),
            BoxKind::Integer => i32::MIN.into()..=i32::MAX.into(),
            BoxKind::Long => i64::MIN.into()..=i64::MAX.into(),
            BoxKind::Float => -(1 << 24)..=1 << 24,
            BoxKind::Double => -(1 << 53)..=1 << 53,
            BoxKind::String => 0..=NUMBERED_STRINGS - 1,
        }
    }

    /// The word for a number in its range.
    #[inline]
    pub fn word(self, number: i128) -> u64 {
        let payload = match self {
            BoxKind::Enum(ty) => (ty.index() as i128) << ORDINAL_BITS | number,
            _ => number,
        };
        if (-(1 << (PAYLOAD_BITS - 1))..1 << (PAYLOAD_BITS - 1)).contains(&payload) {
            self.tag() | payload as u64 & (IS_LARGE - 1)
        } else {
            Boxed::Number(self, number).place()
        }
    }

    /// How many of the low bits of a word are its number, where that fits in an `int`.
    pub fn number_bits(self) -> u8 {
        if let BoxKind::Enum(_) = self { ORDINAL_BITS as u8 } else { PAYLOAD_BITS as u8 }
    }

    #[inline]
    fn tag(self) -> u64 {
        (FIRST_CODE + self.index() as u64) << KIND_SHIFT
    }
}

impl Boxed {
    /// Whether a reference is to a box, and so is neither null nor an address.
    #[inline]
    pub fn is_word(word: u64) -> bool {
        (word >> KIND_SHIFT).wrapping_sub(FIRST_CODE) <= BoxKind::PLAIN.len() as u64
    }

    /// The kind and the number of a box that has one. It allocates nothing.
    #[inline]
    pub fn number_of(word: u64) -> Option<(BoxKind, i128)> {
        if !Boxed::is_word(word) {
            return None;
        } else if word & IS_LARGE != 0 {
            return match Boxed::of(word)? {
                Boxed::Number(kind, number) => Some((kind, number)),
                _ => None,
            };
        }
        let payload = (word << (64 - PAYLOAD_BITS)) as i64 >> (64 - PAYLOAD_BITS);
        Some(match BoxKind::PLAIN.get(((word >> KIND_SHIFT) - FIRST_CODE) as usize) {
            Some(&kind) => (kind, payload.into()),
            None => {
                let ty = TypeId::from_index((payload >> ORDINAL_BITS) as usize);
                (BoxKind::Enum(ty), (payload as u16).into())
            }
        })
    }

    /// What a word holds. A string is always `Text`.
    pub fn of(word: u64) -> Option<Boxed> {
        if Boxed::is_word(word) && word & IS_LARGE != 0 {
            return large().values.get((word & (IS_LARGE - 1)) as usize).cloned();
        }
        Some(match Boxed::number_of(word)? {
            (BoxKind::String, number) => Boxed::Text(numbered_string(number as u64).into()),
            (kind, number) => Boxed::Number(kind, number),
        })
    }

    /// The values so far that do not fit in a word, from this place on. A word has such a place.
    pub fn large_from(place: usize) -> Vec<Boxed> {
        large().values.get(place..).unwrap_or_default().into()
    }

    pub fn text(text: &str) -> Boxed {
        Boxed::Text(text.encode_utf16().collect())
    }

    pub fn kind(&self) -> BoxKind {
        match *self {
            Boxed::Number(kind, _) | Boxed::Real(kind, _) => kind,
            Boxed::Text(_) => BoxKind::String,
        }
    }

    /// The one word that stands for it.
    pub fn word(&self) -> u64 {
        let number = match *self {
            Boxed::Number(_, number) => Some(number),
            Boxed::Real(kind, bits) => Some(f64::from_bits(bits) as i128)
                .filter(|&whole| (whole as f64).to_bits() == bits && kind.range().contains(&whole)),
            Boxed::Text(ref units) => string_number(units),
        };
        number.map_or_else(|| self.place(), |number| self.kind().word(number))
    }

    #[cold]
    fn place(&self) -> u64 {
        let Large { values, places } = &mut *large();
        let place = *places.entry(self.clone()).or_insert_with(|| {
            values.push(self.clone());
            values.len() as u64 - 1
        });
        self.kind().tag() | IS_LARGE | place
    }

    /// As Java source would have it: `3`, `3L`, `"ab"`, `RED`.
    pub fn literal(&self, types: &Types) -> String {
        let real = |kind, real: f64| match kind {
            BoxKind::Float => format!("{:?}f", real as f32),
            _ => format!("{real:?}"),
        };
        match *self {
            Boxed::Number(BoxKind::Boolean, number) => (number != 0).to_string(),
            Boxed::Number(BoxKind::Byte, number) => format!("(byte) {number}"),
            Boxed::Number(BoxKind::Short, number) => format!("(short) {number}"),
            Boxed::Number(BoxKind::Character, unit) => quoted(&[unit as u16], '\''),
            Boxed::Number(BoxKind::Integer, number) => number.to_string(),
            Boxed::Number(BoxKind::Long, number) => format!("{number}L"),
            Boxed::Number(BoxKind::String, number) => quoted(&numbered_string(number as u64), '"'),
            Boxed::Number(BoxKind::Enum(ty), ordinal) => {
                let constant = types.class(ty).and_then(|of| of.constants.get(ordinal as usize));
                constant.cloned().unwrap_or_else(|| ordinal.to_string())
            }
            Boxed::Number(kind, number) => real(kind, number as f64),
            Boxed::Real(kind, bits) => real(kind, f64::from_bits(bits)),
            Boxed::Text(ref units) => quoted(units, '"'),
        }
    }
}

/// ASCII only. Java reads `\u000a` as the end of a line, so control characters are octal.
fn quoted(units: &[u16], quote: char) -> String {
    let each = units.iter().map(|&unit| match char::from_u32(unit.into()) {
        Some(special) if special == quote || special == '\\' => format!("\\{special}"),
        Some(plain @ ' '..='~') => plain.to_string(),
        _ if unit < 0x80 => format!("\\{unit:03o}"),
        _ => format!("\\u{unit:04x}"),
    });
    format!("{quote}{}{quote}", each.collect::<String>())
}

const ENDINGS: [&str; 4] = ["", "a", "aa", "ab"];

/// `""`, `a`, `aa`, `ab`, `b`, `ba`, `baa`…: they share prefixes, and `compareTo` keeps their order.
pub fn numbered_string(number: u64) -> Vec<u16> {
    let text =
        "b".repeat(number as usize / ENDINGS.len()) + ENDINGS[number as usize % ENDINGS.len()];
    text.encode_utf16().collect()
}

fn string_number(units: &[u16]) -> Option<i128> {
    let run = units.iter().take_while(|&&unit| unit == u16::from(b'b')).count();
    let ending = ENDINGS.iter().position(|end| end.encode_utf16().eq(units[run..].iter().copied()));
    Some((run * ENDINGS.len() + ending?) as i128).filter(|&number| number < NUMBERED_STRINGS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::address;

    #[test]
    fn each_value_has_one_word_which_is_no_address() {
        let ends = BoxKind::PLAIN[..8].iter().flat_map(|&kind| {
            [*kind.range().start(), 1, *kind.range().end()].map(|end| Boxed::Number(kind, end))
        });
        let reals = [0.5, -0.0, f64::NAN, 1e300].map(|x| Boxed::Real(BoxKind::Double, x.to_bits()));
        let texts = ["", "bab", "c", "é\n"].map(Boxed::text);
        let constant = Boxed::Number(BoxKind::Enum(Types::INT), 7);
        for value in ends.chain(reals).chain(texts).chain([constant]) {
            assert_eq!(Boxed::of(value.word()), Some(value.clone()));
            assert_eq!(address::split(value.word() & address::MASK), None);
        }
        assert_eq!(Boxed::Real(BoxKind::Double, 2f64.to_bits()).word(), BoxKind::Double.word(2));
        assert_eq!([0, address::of(3), crate::JUNK].map(Boxed::of), [None, None, None]);
    }

    #[test]
    fn numbered_strings_ascend() {
        let strings = Vec::from_iter((0..50).map(numbered_string));
        assert!(strings.is_sorted_by(|a, b| a < b));
        assert!(strings.iter().zip(0..).all(|(text, number)| string_number(text) == Some(number)));
    }
}

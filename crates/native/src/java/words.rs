//! Text and boxes in the words that go to a JVM and back. `Wire.java` and `Boxes.java` mirror this.

use heapwright_heap::{BoxKind, Boxed, TypeId, address};

/// A reference starts with one of these, or with the place of its kind in [`BoxKind::PLAIN`].
const ENUM: u64 = 9;
const NULL: u64 = 10;
const OBJECT: u64 = 11;

#[derive(Default)]
pub struct Writer(pub Vec<u64>);

impl Writer {
    pub fn number(&mut self, number: usize) {
        self.0.push(number as u64);
    }

    pub fn text(&mut self, text: &str) {
        self.units(&Vec::from_iter(text.encode_utf16()));
    }

    fn units(&mut self, units: &[u16]) {
        self.number(units.len());
        self.0.extend(units.iter().map(|&unit| u64::from(unit)));
    }

    pub fn texts(&mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) {
        let texts = Vec::from_iter(texts);
        self.number(texts.len());
        texts.iter().for_each(|text| self.text(text.as_ref()));
    }

    pub fn truths(&mut self, truths: impl ExactSizeIterator<Item = bool>) {
        self.number(truths.len());
        self.0.extend(truths.map(u64::from));
    }

    /// One that is too large for a word, as no enum constant is.
    pub fn large(&mut self, boxed: &Boxed) {
        self.number(BoxKind::PLAIN.iter().position(|&kind| kind == boxed.kind()).unwrap_or(0));
        match *boxed {
            Boxed::Number(BoxKind::Float | BoxKind::Double, whole) => {
                self.0.push((whole as f64).to_bits())
            }
            Boxed::Number(_, number) => self.0.push(number as u64),
            Boxed::Real(_, bits) => self.0.push(bits),
            Boxed::Text(ref units) => self.units(units),
        }
    }
}

pub struct Reader<'a>(pub &'a [u64]);

impl Reader<'_> {
    pub fn word(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    fn units(&mut self) -> Option<Vec<u16>> {
        let length = self.word()? as usize;
        Some(self.0.split_off(..length)?.iter().map(|&unit| unit as u16).collect())
    }

    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf16_lossy(&self.units()?))
    }

    /// As the word that a heap has for it.
    pub fn reference(&mut self) -> Option<u64> {
        let kind = match self.word()? {
            NULL => return Some(0),
            OBJECT => return Some(address::of(self.word()? as usize)),
            ENUM => {
                let both = self.word()?;
                let kind = BoxKind::Enum(TypeId::from_index((both >> 16) as usize));
                return Some(kind.word((both as u16).into()));
            }
            place => *BoxKind::PLAIN.get(place as usize)?,
        };
        let boxed = match kind {
            BoxKind::String => Boxed::Text(self.units()?.into()),
            BoxKind::Float | BoxKind::Double => Boxed::Real(kind, self.word()?),
            _ => Boxed::Number(kind, (self.word()? as i64).into()),
        };
        Some(boxed.word())
    }
}

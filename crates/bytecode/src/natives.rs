//! What cannot be written as bytecode.

use heapwright_heap::{BoxKind, Boxed};
use heapwright_jvm::descriptor::class_name;
use heapwright_machine::ir::Tag;
use heapwright_machine::{Fault, Objects, Stop, Value};

use crate::insn::Letter;
use crate::kinds::OBJECT;
use crate::linker::Linker;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    /// From a box's word to a new string.
    Text,
    /// From a tag to a new object.
    Make,
    Clone,
    ArrayCopy,
    /// From a `Class` and the name of a field to its offset.
    FieldOffset,
    /// From the same to the first letter of its descriptor.
    FieldLetter,
    /// Whether a hash table has several keys, and one may have an identity hash code.
    HasOpenOrder,
    /// Gives back a number that is about to be written as text. Without one, the text has been printed.
    Spelt,
    /// An index into [`REAL_FUNCTIONS`].
    Real(u8),
}

type RealFunction = fn(f64) -> f64;

/// The natives of `StrictMath`. `Math`, which calls them, promises only one unit in the last place.
pub const REAL_FUNCTIONS: [(&str, RealFunction); 10] = [
    ("sqrt", f64::sqrt),
    ("log", f64::ln),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("asin", f64::asin),
    ("acos", f64::acos),
    ("atan", f64::atan),
];

const PLAIN: [Native; 8] = [
    Native::Text,
    Native::Make,
    Native::Clone,
    Native::ArrayCopy,
    Native::FieldOffset,
    Native::FieldLetter,
    Native::HasOpenOrder,
    Native::Spelt,
];

/// No chain in a table is longer, unless it is a cycle.
const MAX_CHAIN: usize = 1 << 20;

fn raise<T>(class: &str) -> Result<T, Stop> {
    Err(Fault::raised(class).into())
}

impl Native {
    pub fn number(self) -> u32 {
        match self {
            Native::Real(index) => PLAIN.len() as u32 + u32::from(index),
            _ => PLAIN.iter().position(|&known| known == self).unwrap_or(0) as u32,
        }
    }

    pub fn numbered(number: u32) -> Native {
        let real = || Native::Real((number as usize - PLAIN.len()) as u8);
        PLAIN.get(number as usize).copied().unwrap_or_else(real)
    }
}

impl Linker {
    pub fn run(
        &self,
        native: Native,
        args: &[Value],
        memory: &mut dyn Objects,
    ) -> Result<u64, Stop> {
        let arg =
            |index: usize| args.get(index).and_then(|it| it.known()).ok_or(Fault::Uninitialised);
        match native {
            Native::Text => match Boxed::of(arg(0)?) {
                Some(Boxed::Text(units)) => self.make_string(&units, memory),
                _ => Ok(0),
            },
            Native::Make => memory.make(self.kinds.of(arg(0)? as Tag).size(), arg(0)? as Tag),
            Native::Clone => {
                let (tag, size) = (memory.tag(arg(0)?)?, memory.size(arg(0)?)?);
                let copy = memory.make(size, tag)?;
                memory.copy(copy, arg(0)?, size).map(|()| copy)
            }
            Native::ArrayCopy => {
                let (from, to) = ((arg(0)?, arg(1)? as i64), (arg(2)?, arg(3)? as i64));
                self.copy(from, to, arg(4)? as i64, memory).map(|()| 0)
            }
            Native::FieldOffset | Native::FieldLetter => {
                let class = self.kinds.of(memory.tag(arg(0)?)?).describes.as_deref();
                let name = String::from_utf16_lossy(&self.read_string(arg(1)?, memory)?);
                let kind =
                    self.kinds.of(self.tag(class.unwrap_or(OBJECT)).map_err(Stop::NotModelled)?);
                let Some(index) = kind.fields.iter().rposition(|field| field.name == name) else {
                    return raise("java.lang.NoSuchFieldException");
                };
                let letter = Letter::of(&kind.fields[index].descriptor);
                Ok(if native == Native::FieldOffset { index as u64 * 8 } else { letter as u64 })
            }
            Native::HasOpenOrder => self.has_open_order(arg(0)?, memory).map(u64::from),
            Native::Spelt => Ok(arg(0)?),
            Native::Real(index) => {
                Ok(REAL_FUNCTIONS[usize::from(index)].1(f64::from_bits(arg(0)?)).to_bits())
            }
        }
    }

    /// `System.arraycopy`. Each side is an array and an index.
    fn copy(
        &self,
        from: (u64, i64),
        to: (u64, i64),
        count: i64,
        memory: &mut dyn Objects,
    ) -> Result<(), Stop> {
        const WRONG_TYPE: &str = "java.lang.ArrayStoreException";
        let (source, target) = (memory.tag(from.0)?, memory.tag(to.0)?);
        let elements = self.kinds.of(source).element().zip(self.kinds.of(target).element());
        let Some((given, wanted)) = elements.filter(|&(a, b)| Letter::of(a) == Letter::of(b))
        else {
            return raise(WRONG_TYPE);
        };
        let bytes = i64::from(Letter::of(given).bytes());
        for (array, index) in [from, to] {
            if index < 0 || count < 0 || (index + count) * bytes > memory.size(array)? as i64 {
                return raise("java.lang.ArrayIndexOutOfBoundsException");
            }
        }
        let [from, to] = [from, to].map(|(array, index)| array + (index * bytes) as u64);
        let mut fitting = if given == wanted || wanted == OBJECT { count } else { 0 };
        while fitting < count
            && self.may_hold(wanted, memory.need(from + fitting as u64 * 8, 8)?, memory)?
        {
            fitting += 1;
        }
        memory.copy(to, from, (fitting * bytes) as u64)?;
        if fitting < count { raise(WRONG_TYPE) } else { Ok(()) }
    }

    fn may_hold(&self, wanted: &str, object: u64, memory: &mut dyn Objects) -> Result<bool, Stop> {
        if object == 0 {
            return Ok(true);
        }
        let kind = self.kinds.of(memory.tag(object)?);
        let is_above = |name| kind.above.iter().any(|class| class.name == name);
        Ok(class_name(wanted).is_some_and(is_above) || self.loader.fits(&kind.descriptor, wanted))
    }

    /// A table holds chains of nodes, or else keys and values in turn.
    fn has_open_order(&self, table: u64, memory: &mut dyn Objects) -> Result<bool, Stop> {
        if table == 0 {
            return Ok(false);
        }
        let is_flat = self.kinds.of(memory.tag(table)?).element() == Some(OBJECT);
        let end = table + memory.size(table)?;
        let (mut keys, mut is_open) = (0, is_flat);
        for slot in (table..end).step_by(if is_flat { 16 } else { 8 }) {
            let mut node = memory.need(slot, 8)?;
            while node != 0 && keys < MAX_CHAIN {
                keys += 1;
                if is_flat {
                    break;
                }
                let key = self.read(node, "key", 8, memory)?;
                let boxes = memory.tag(key).map(|tag| self.kinds.of(tag).boxes);
                is_open |= matches!(boxes, Ok(None | Some(BoxKind::Enum(_))));
                node = self.read(node, "next", 8, memory)?;
            }
        }
        Ok(is_open && keys > 1)
    }
}

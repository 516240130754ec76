//! Strings in the machine's memory, laid out as `java.lang.String` has them.

use heapwright_machine::{Fault, Objects, Reading, Stop};

use crate::kinds::STRING;
use crate::linker::Linker;

impl Linker {
    /// Its hash code is worked out too, so that using a constant never changes it.
    pub fn make_string(&self, units: &[u16], memory: &mut dyn Objects) -> Result<u64, Stop> {
        let tag = |descriptor| self.tag(descriptor).map_err(Stop::NotModelled);
        let (string, bytes) = (tag(STRING)?, tag("[B")?);
        let is_wide = units.iter().any(|&unit| unit > 0xff);
        let width = 1 + u8::from(is_wide);
        let value = memory.make(units.len() as u64 * u64::from(width), bytes)?;
        for (&unit, at) in units.iter().zip((value..).step_by(width.into())) {
            memory.store(at, width, unit.into())?;
        }
        let hash =
            units.iter().fold(0u32, |hash, &it| hash.wrapping_mul(31).wrapping_add(it.into()));
        let kind = self.kinds.of(string);
        let object = memory.make(kind.size(), string)?;
        let fields = [
            ("value", value),
            ("coder", is_wide.into()),
            ("hash", hash.into()),
            ("hashIsZero", (hash == 0).into()),
        ];
        for (name, word) in fields {
            if let Some(offset) = kind.offset(name) {
                memory.store(object + offset, 8, word)?;
            }
        }
        Ok(object)
    }

    pub fn read_string(&self, string: u64, memory: &mut dyn Reading) -> Result<Vec<u16>, Stop> {
        let (value, coder) =
            (self.read(string, "value", 8, memory)?, self.read(string, "coder", 1, memory)?);
        let (size, width) = (memory.size(value)?, 1 + u8::from(coder != 0));
        let unit = |at| {
            memory
                .need(at, width)
                .map(|bits| if width == 1 { (bits as u8).into() } else { bits as u16 })
        };
        (value..value + size).step_by(width.into()).map(unit).collect()
    }

    /// A field of an object, by its name.
    pub fn read(
        &self,
        object: u64,
        field: &str,
        bytes: u8,
        memory: &mut dyn Reading,
    ) -> Result<u64, Stop> {
        let offset = self.kinds.of(memory.tag(object)?).offset(field);
        memory.need(object + offset.ok_or(Fault::raised("java.lang.NoSuchFieldError"))?, bytes)
    }
}

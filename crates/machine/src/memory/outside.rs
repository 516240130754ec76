//! Memory that is not the machine's own, such as that of a captured process.

use rustc_hash::FxHashMap;

use crate::value::Value;

/// Serves every address that lies in no object's window.
pub trait Outside {
    /// `None` if the address was not mapped. The error names what is missing, as a noun phrase.
    fn byte(&self, address: u64) -> Result<Option<u8>, String>;
}

/// The outside, with what the code has written over it.
#[derive(Default)]
pub struct Overlay<'p> {
    pub outside: Option<&'p dyn Outside>,
    written: FxHashMap<u64, Value>,
    log: Vec<(u64, Option<Value>)>,
}

impl Overlay<'_> {
    pub fn read(&self, address: u64) -> Result<Option<Value>, String> {
        match (self.written.get(&address), self.outside) {
            (Some(&byte), _) => Ok(Some(byte)),
            (None, Some(outside)) => Ok(outside.byte(address)?.map(|byte| Value::of(byte.into()))),
            (None, None) => Ok(None),
        }
    }

    pub fn write(&mut self, address: u64, byte: Value) {
        self.log.push((address, self.written.insert(address, byte)));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub fn truncate(&mut self, len: usize) {
        while self.log.len() > len {
            match self.log.pop() {
                Some((address, Some(old))) => self.written.insert(address, old),
                Some((address, None)) => self.written.remove(&address),
                None => None,
            };
        }
    }
}

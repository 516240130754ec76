//! Memory that is not the machine's own, such as that of a captured process.

use rustc_hash::FxHashMap;

use crate::value::Value;

/// Serves every address that lies in no object's window. Objects with tags cannot be served: cut them
/// into an instance, and [`import`](crate::Machine::import) that.
pub trait Outside: Send {
    /// From 1 to 8 bytes, or `None` if the program could not have read them. The error names what
    /// is missing, as a noun phrase.
    fn read(&self, address: u64, bytes: u8) -> Result<Option<u64>, String>;
}

/// The outside, with the bytes that the code has written over it.
#[derive(Default)]
pub struct Overlay<'p> {
    pub outside: Option<Box<dyn Outside + 'p>>,
    written: FxHashMap<u64, Value>,
    log: Vec<(u64, Option<Value>)>,
}

impl Overlay<'_> {
    pub fn read(&self, address: u64, bytes: u8) -> Result<Option<Value>, String> {
        let Some(outside) = &self.outside else { return Ok(None) };
        let overwrite = |value: Value, index: u64| match self.written.get(&(address + index)) {
            Some(byte) => value.merge(byte.map(|bits| bits << (index * 8)), 0xff << (index * 8)),
            None => value,
        };
        let changed = if self.written.is_empty() { 0 } else { bytes.into() };
        Ok(outside.read(address, bytes)?.map(|bits| (0..changed).fold(Value::of(bits), overwrite)))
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

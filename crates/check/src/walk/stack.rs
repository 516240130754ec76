//! What running calls have saved, with no more bytes for a number than it needs.

use crate::value::{Origin, Value};

/// Tags beyond the lengths of numbers, which run from 0 to 8.
const WITH_ORIGIN: u8 = 9;
const BOXED: u8 = 10;

#[derive(Default)]
pub struct Stack {
    /// Each entry ends in its tag.
    bytes: Vec<u8>,
    boxed: Vec<Value>,
}

impl Stack {
    #[inline(always)]
    pub fn push_number(&mut self, number: u64) {
        let length = 8 - number.leading_zeros() as usize / 8;
        self.bytes.extend_from_slice(&number.to_le_bytes());
        self.bytes.truncate(self.bytes.len() - 8 + length);
        self.bytes.push(length as u8);
    }

    #[inline(always)]
    pub fn pop_number(&mut self) -> u64 {
        let length = self.bytes.pop().map_or(0, usize::from);
        let start = self.bytes.len() - length;
        let number = self.bytes[start..].iter().rev().fold(0, |n, &byte| n << 8 | u64::from(byte));
        self.bytes.truncate(start);
        number
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        match value {
            Value::Small(number, 0) => self.push_number(number as u64),
            Value::Small(number, origin) => {
                self.push_number(number as u64);
                self.push_number(origin.into());
                self.bytes.push(WITH_ORIGIN);
            }
            other => {
                self.boxed.push(other);
                self.bytes.push(BOXED);
            }
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Value {
        let origin = match self.bytes.pop_if(|tag| *tag >= WITH_ORIGIN) {
            Some(BOXED) => return self.boxed.pop().unwrap_or_default(),
            Some(_) => self.pop_number() as Origin,
            None => 0,
        };
        Value::Small(self.pop_number() as i64, origin)
    }

    /// Gives back the memory of calls that have returned, which their results may want.
    pub fn shrink(&mut self) {
        const SLACK: usize = 1 << 22;
        if self.bytes.capacity() > self.bytes.len() * 2 + SLACK {
            self.bytes.shrink_to(self.bytes.len() + SLACK);
        }
    }
}

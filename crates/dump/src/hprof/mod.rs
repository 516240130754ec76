//! Reads an HPROF dump once, from start to end, into a form about half its size.
//!
//! A reference shrinks to four bytes and a header to eight. Long arrays of numbers stay on disk.
//! This module knows the file's classes by name, and nothing of types.

mod ids;
mod input;
mod records;
mod routes;
mod segments;
mod store;
mod vault;

use std::sync::Arc;

use heapwright_heap::Halt;

pub use input::{Origin, is_hprof};
pub use records::load;
pub use routes::Route;
pub use store::{Cell, Form, Layout, MISSING, Member, Store};

/// Why a dump was not read.
#[derive(Debug)]
pub enum Flaw {
    /// A clause: `it is truncated…`.
    Damaged(String),
    Halted(Halt),
}

type Outcome<T> = Result<T, Flaw>;

/// The type of a field or an element, as far as a dump tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basic {
    Reference,
    Boolean,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
}

impl Basic {
    const ALL: [Basic; 9] = {
        use Basic::*;
        [Reference, Boolean, Char, Float, Double, Byte, Short, Int, Long]
    };

    fn of_tag(tag: u8) -> Option<Basic> {
        match tag {
            2 => Some(Basic::Reference),
            4..=11 => Some(Basic::ALL[usize::from(tag) - 3]),
            _ => None,
        }
    }

    pub fn of_descriptor(descriptor: &str) -> Basic {
        let found = Basic::ALL.into_iter().find(|basic| basic.descriptor() == descriptor);
        found.unwrap_or(Basic::Reference)
    }

    pub fn descriptor(self) -> &'static str {
        ["Ljava/lang/Object;", "Z", "C", "F", "D", "B", "S", "I", "J"][self as usize]
    }

    /// In a [`Store`].
    #[inline]
    pub fn bytes(self) -> usize {
        [4, 1, 2, 4, 8, 1, 2, 4, 8][self as usize]
    }
}

#[derive(Default)]
pub struct Class {
    /// `java/util/Map$Entry`, or an array's descriptor.
    pub name: String,
    /// An index into [`Store::classes`].
    pub superclass: Option<usize>,
    /// Those that it declares itself.
    pub fields: Vec<(Arc<str>, Basic)>,
    /// It is no part of the JDK.
    pub is_own: bool,
}

pub struct Static {
    pub class: usize,
    pub name: Arc<str>,
    pub basic: Basic,
    /// It is stored as an object with one field.
    pub cell: Cell,
}

/// An object that the JVM itself keeps alive.
pub struct GcRoot {
    pub cell: Cell,
    pub holder: Holder,
}

#[derive(Clone)]
pub enum Holder {
    /// A variable of a running method, whose name no dump has.
    Frame { method: Option<(usize, Arc<str>)>, thread: Option<Cell> },
    /// A noun phrase.
    Other(&'static str),
}

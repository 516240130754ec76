//! What a language with classes adds to a program: code that is loaded as it is needed, objects
//! that carry a tag, dispatch on that tag, and exceptions. The machine knows no class.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heapwright_heap::{Symbol, TypeId};

use crate::ir::{Function, FunctionId, Selector, Tag};
use crate::memory::{Memory, Objects, Reading};
use crate::stop::{Exception, Fault, Stop};
use crate::value::Value;

/// A runtime numbers its functions and its selectors below these.
pub const MAX_FUNCTIONS: usize = 1 << 17;
pub const MAX_SELECTORS: usize = 1 << 16;

pub trait Runtime: Send + Sync {
    /// The function that a driver knows by this name.
    fn entry(&self, name: &str) -> Option<FunctionId>;

    /// It has a body. What cannot be loaded is a body that says so.
    fn function(&self, id: FunctionId) -> Function;

    /// The answer for objects with this tag. It is always the same.
    fn select(&self, selector: Selector, tag: Tag) -> u32;

    /// After a stop it is run again, so it must read all that it needs before it writes.
    fn native(&self, native: u32, args: &[Value], memory: &mut dyn Objects) -> Result<Value, Stop>;

    /// Whether a native only gives back its argument, which is then written as text. With none,
    /// it says that the text has been printed and is gone.
    fn is_spelling(&self, native: u32) -> bool;

    /// The binary name of the exception that a fault is, if it is one.
    fn class_of<'f>(&self, fault: &'f Fault) -> Option<&'f str>;

    /// A function that throws what this fault is, if a program can catch it.
    fn raiser(&self, fault: &Fault) -> Option<FunctionId>;

    /// What has been thrown.
    fn exception(&self, object: u64, memory: &mut dyn Reading) -> Exception;

    /// Whether this fault is an exception of this class.
    fn is_instance(&self, fault: &Fault, class: TypeId) -> bool;

    fn tag_of(&self, ty: TypeId) -> Tag;

    fn layout(&self, tag: Tag) -> Layout;

    /// The word for a box, a string or a constant of an enum.
    fn unbox(&self, object: u64, memory: &Memory) -> Option<u64>;

    /// A function that makes the box for such a word, and its argument.
    fn boxer(&self, word: u64) -> (FunctionId, u64);

    /// A function that gives a symbol's address.
    fn locator(&self, symbol: &Symbol) -> FunctionId;
}

/// The objects with one tag, as an instance has them.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Their class, or else the nearest above it that has a type.
    pub ty: TypeId,
    /// They are of a class below `ty`, so an instance keeps the tag in a further word of each.
    pub is_below: bool,
    pub is_box: bool,
    /// Which words are references. An array's first stands for all.
    pub references: Vec<bool>,
}

impl Layout {
    #[inline]
    pub(crate) fn is_reference(&self, word: usize) -> bool {
        self.references.get(word).or(self.references.last()).is_some_and(|&is| is)
    }
}

/// The answers that a selector has given, each in the place that the low bits of its tag choose.
pub(crate) struct Answers([AtomicU64; 64]);

pub(crate) struct Dispatch {
    pub runtime: Box<dyn Runtime>,
    answers: Vec<OnceLock<Box<Answers>>>,
}

impl Dispatch {
    pub fn new(runtime: Box<dyn Runtime>) -> Dispatch {
        Dispatch { runtime, answers: (0..MAX_SELECTORS).map(|_| OnceLock::new()).collect() }
    }

    /// No object has the tag 0, so an empty place matches none.
    #[inline(always)]
    pub fn select(&self, selector: Selector, tag: Tag) -> u32 {
        let known = self.answers[selector as usize].get();
        match known.map(|answers| answers.0[tag as usize % 64].load(Relaxed)) {
            Some(entry) if (entry >> 32) as Tag == tag => entry as u32,
            _ => self.ask(selector, tag),
        }
    }

    #[cold]
    fn ask(&self, selector: Selector, tag: Tag) -> u32 {
        let answer = self.runtime.select(selector, tag);
        let empty = || Box::new(Answers(std::array::from_fn(|_| AtomicU64::new(0))));
        let answers = self.answers[selector as usize].get_or_init(empty);
        answers.0[tag as usize % 64].store(u64::from(tag) << 32 | u64::from(answer), Relaxed);
        answer
    }
}

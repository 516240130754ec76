//! Why a machine stops. "The program is wrong" is kept apart from "I cannot model this".

use std::fmt;

use crate::ir::{FunctionId, Usage};

/// After any but `Returned`, running again retries the instruction that stopped.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// The outermost call is over; see [`Machine::result`](crate::Machine::result).
    Returned,
    /// The code needs bits of an input object that have no value yet.
    Unchosen(Access),
    /// The code calls this function; see [`Machine::answer`](crate::Machine::answer).
    Intercepted(FunctionId),
    Fault(Fault),
    /// A noun phrase: "inline assembly".
    NotModelled(String),
    OutOfFuel,
}

/// A read or a write of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub address: u64,
    pub bytes: u64,
    pub write: bool,
    /// Which bits of the first eight bytes the code goes on to use.
    pub demand: u64,
    pub usage: Usage,
}

impl Access {
    pub(crate) fn plain(address: u64, bytes: u64, write: bool) -> Access {
        Access { address, bytes, write, demand: u64::MAX, usage: Usage::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    Null(Access),
    /// The address belongs to no object.
    Wild(Access),
    OutOfBounds(Access),
    Freed(Access),
    /// The object was local to a call that has returned.
    Expired(Access),
    ReadOnly(Access),
    Uninitialised,
    DoubleFree,
    BadFree,
    BadCall,
    Overflow,
    DivisionByZero,
    BadShift,
    StackOverflow,
    Abort(String),
    /// Nothing catches it.
    Thrown(Box<Exception>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exception {
    /// Its binary name.
    pub class: String,
    pub message: Option<String>,
    /// None if the language itself raises it, as for a bad cast, and no statement throws it. A null
    /// reference, a bad index and a division by zero are faults of their own.
    pub object: Option<u64>,
}

impl Fault {
    pub fn raised(class: &str) -> Fault {
        Fault::Thrown(Box::new(Exception { class: class.into(), message: None, object: None }))
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

/// A clause for what the program did, and a noun phrase for what is not modelled.
impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Returned => f.write_str("it returns"),
            Stop::Unchosen(_) => f.write_str("a read of an input that has no value"),
            Stop::Intercepted(_) => f.write_str("a call of a function whose result is chosen"),
            Stop::Fault(fault) => fault.fmt(f),
            Stop::NotModelled(what) => f.write_str(what),
            Stop::OutOfFuel => f.write_str("it runs without end"),
        }
    }
}

/// A clause that can follow "it crashes:".
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut access = |access: &Access, place: &str| {
            write!(f, "it {} {place}", if access.write { "writes" } else { "reads" })
        };
        match self {
            Fault::Null(at) => access(at, "through a null pointer"),
            Fault::Wild(at) => access(at, "through a pointer to no object"),
            Fault::OutOfBounds(at) => access(at, "outside an object"),
            Fault::Freed(at) => access(at, "memory that was freed"),
            Fault::Expired(at) => access(at, "a variable of a call that has returned"),
            Fault::ReadOnly(at) => access(at, "a constant"),
            Fault::Uninitialised => f.write_str("it depends on a value that was never initialised"),
            Fault::DoubleFree => f.write_str("it frees a block twice"),
            Fault::BadFree => f.write_str("it frees what is not the start of an allocated block"),
            Fault::BadCall => f.write_str("it calls a pointer to no function"),
            Fault::Overflow => f.write_str("a signed integer overflows"),
            Fault::DivisionByZero => f.write_str("it divides by zero"),
            Fault::BadShift => f.write_str("it shifts by more bits than the value has"),
            Fault::StackOverflow => f.write_str("it recurses without end"),
            Fault::Abort(how) => f.write_str(how),
            Fault::Thrown(thrown) => {
                write!(f, "it throws {}", thrown.class)?;
                thrown.message.iter().try_for_each(|message| write!(f, " ({message})"))
            }
        }
    }
}

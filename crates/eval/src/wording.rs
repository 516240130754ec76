//! The sentences for failures, so that every walker words them alike. Each argument is text that
//! is ready to show: a path, an object's name, or a piece of the shape file.

use std::ops::Range;

use crate::show::integer;

/// Source text on one line, without a statement's semicolon.
pub fn quoted(text: &str) -> String {
    text.trim_end_matches(';').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `part` is the conjunct of `whole` that is false. An `assume` has no name.
pub fn false_check(name: Option<&str>, whole: &str, part: &str, object: Option<&str>) -> String {
    let is_label = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let at = object.map(|object| format!(" at {object}")).unwrap_or_default();
    match name {
        None => format!("the assumption `{part}` is false{at}"),
        Some(name) if is_label(name) && name != whole => {
            format!("check `{name}` fails{at}: `{part}` is false")
        }
        Some(_) => format!("`{part}` is false{at}"),
    }
}

pub fn undefined(text: &str, why: &str) -> String {
    format!("`{}` is undefined: {why}", quoted(text))
}

pub fn null_reference(operand: &str, whole: &str) -> String {
    format!("`{}` is null, but `{}` needs a value there", quoted(operand), quoted(whole))
}

pub fn bad_index(index: i128, length: u64) -> String {
    format!("the index is {} and the length is {length}", integer(index))
}

pub fn bad_range(from: i128, to: i128, length: u64) -> String {
    format!("the range is {}..{} and the length is {length}", integer(from), integer(to))
}

pub fn cycle(call: &str, shared: bool) -> String {
    let why = if shared { "" } else { ", and nothing has been owned since" };
    format!("`{call}` is called again while it is still running{why}")
}

pub fn unterminated(path: &str, object: &str) -> String {
    format!("the string at `{path}` has no NUL before the end of {object}")
}

/// Memory that could not be owned or read.
pub struct Access<'a> {
    /// The path to the pointer.
    pub base: &'a str,
    /// The path to the member or the elements, or `base` again.
    pub place: &'a str,
    /// The pointer's value.
    pub target: &'a str,
}

/// What is wrong with an [`Access`].
pub enum Flaw<'a> {
    Null,
    Junk,
    Wild,
    Freed { object: &'a str },
    Miscast { class: &'a str },
    Misaligned { ty: &'a str, align: u64 },
    Outside { object: &'a str, size: u64, bytes: Range<i128> },
    Owned { object: &'a str, first: &'a str },
    Unowned { object: &'a str, in_part: bool },
}

impl Access<'_> {
    pub fn cannot_own(&self, flaw: &Flaw, statement: &str) -> String {
        match flaw {
            Flaw::Null => {
                format!(
                    "{}, but `{}` needs an object there",
                    self.describe(flaw),
                    quoted(statement)
                )
            }
            _ => self.describe(flaw),
        }
    }

    pub fn cannot_read(&self, flaw: &Flaw, read: &str) -> String {
        format!("`{}` cannot be read: {}", quoted(read), self.describe(flaw))
    }

    fn describe(&self, flaw: &Flaw) -> String {
        let Access { base, place, target } = *self;
        let member = if place == base { place } else { place.trim_start_matches('&') };
        match flaw {
            Flaw::Null => format!("`{base}` is null"),
            Flaw::Junk => format!("`{base}` is junk, as if it was never initialised"),
            Flaw::Wild => format!("`{base}` is {target}, which is not the address of any object"),
            Flaw::Miscast { class } => format!("`{base}` is {target}, which is not a `{class}`"),
            Flaw::Freed { object } => format!("`{base}` points to {object}, which has been freed"),
            Flaw::Misaligned { ty, align } => {
                format!("`{base}` is {target}, but `{ty}` must be aligned to {align} bytes")
            }
            Flaw::Outside { object, size, bytes: Range { start, end } } => {
                format!("`{member}` needs bytes {start}..{end} of {object}, whose size is {size}")
            }
            Flaw::Owned { object, first } if *first == place => {
                format!("`{member}`, in {object}, is owned twice by the same path")
            }
            Flaw::Owned { object, first } => {
                format!("`{place}` leads to {object}, which is already owned through `{first}`")
            }
            Flaw::Unowned { object, in_part } => {
                let part = if *in_part { "that part of " } else { "" };
                format!("nothing has owned {part}{object} (`{base}`) yet")
            }
        }
    }
}

/// `how` completes a sentence that starts with the validator's name.
pub fn rejected(check: &str, validator: &str, how: &str) -> String {
    format!("check `{check}` fails: `{validator}` {how}")
}

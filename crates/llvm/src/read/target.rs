//! What a unit says of the processor that it was compiled for.

use super::cursor::Cursor;
use super::types::Type;
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub triple: &'a str,
    pub architecture: Architecture,
    /// The alignment of integers wider than 64 bits, which clang 18 raised on x86-64.
    pub wide_align: u64,
    /// It is 32-bit x86, whose pointers are read as integers.
    pub is_short: bool,
}

impl<'a> Target<'a> {
    pub fn pointer(&self) -> Type<'a> {
        if self.is_short { Type::Int(32) } else { Type::Pointer }
    }

    pub fn of(text: &'a str) -> Result<Target<'a>, Error> {
        let setting = |prefix| {
            let found = text.lines().find_map(|line| line.strip_prefix(prefix));
            found.and_then(|rest| Cursor::new(rest).string()).unwrap_or_default()
        };
        let (layout, triple) = (setting("target datalayout ="), setting("target triple ="));
        let is_short = ["i386", "i486", "i586", "i686"].iter().any(|name| triple.starts_with(name));
        let is_foreign = |rule: &str| match rule.strip_prefix("p:") {
            Some(pointer) => !pointer.starts_with("64") && !is_short,
            None => rule == "E",
        };
        if layout.split('-').any(is_foreign) {
            return Err(Error::Target(triple.into()));
        }
        let architecture = match triple.split('-').next() {
            _ if !triple.contains("linux") => Architecture::Other,
            Some("x86_64") => Architecture::X86_64,
            Some("aarch64") => Architecture::Aarch64,
            _ => Architecture::Other,
        };
        let wide_align = if layout.contains("-i128:128") { 16 } else { 8 };
        Ok(Target { triple, architecture, wide_align, is_short })
    }
}

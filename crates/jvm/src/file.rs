//! Parses a class file, and keeps from the parser what it would not survive.

use cafebabe::attributes::AttributeData;
use cafebabe::{ClassFile, ParseOptions};

const TABLE_SWITCH: u8 = 0xaa;
const LOOKUP_SWITCH: u8 = 0xab;
const WIDE: u8 = 0xc4;
const INCREMENT: u8 = 0x84;

/// The error is a clause.
pub fn parse(bytes: &[u8], with_code: bool) -> Result<ClassFile<'_>, String> {
    let read = |with_code| {
        let mut options = ParseOptions::default();
        cafebabe::parse_class_with_options(bytes, options.parse_bytecode(with_code))
            .map_err(|error| error.to_string())
    };
    let file = read(false)?;
    if !with_code {
        return Ok(file);
    }
    for method in &file.methods {
        let overruns = |data: &AttributeData| matches!(data, AttributeData::Code(code) if walk(code.code).is_none());
        if method.attributes.iter().any(|attribute| overruns(&attribute.data)) {
            return Err(format!("an instruction of `{}` runs past its end", method.name));
        }
    }
    read(true)
}

/// The parser sets room aside for as many cases as a switch claims to have.
fn walk(code: &[u8]) -> Option<()> {
    let mut at = 0;
    while let Some(&opcode) = code.get(at) {
        let table = (at + 4) & !3;
        let number = |index: usize| {
            Some(i64::from(i32::from_be_bytes(*code.get(table + index * 4..)?.first_chunk()?)))
        };
        at = match opcode {
            TABLE_SWITCH => table + 12 + usize::try_from(number(2)? - number(1)? + 1).ok()? * 4,
            LOOKUP_SWITCH => table + 8 + usize::try_from(number(1)?).ok()? * 8,
            WIDE if code.get(at + 1) == Some(&INCREMENT) => at + 6,
            WIDE | 0xc5 => at + 4,
            0xb9 | 0xba | 0xc8 | 0xc9 => at + 5,
            0x11
            | 0x13
            | 0x14
            | INCREMENT
            | 0x99..=0xa8
            | 0xb2..=0xb8
            | 0xbb
            | 0xbd
            | 0xc0
            | 0xc1
            | 0xc6
            | 0xc7 => at + 3,
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => at + 2,
            _ => at + 1,
        };
    }
    (at == code.len()).then_some(())
}

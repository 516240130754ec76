//! Types from DWARF, in objects and in linked executables.
//!
//! Each compilation unit is read into a [`Catalog`] as it stands. A [`Converter`] then turns the
//! types that are asked for into the program's own, merging those that units share.

mod catalog;
mod convert;
mod layout;
mod naming;
mod read;
mod same;
mod units;

use std::sync::Arc;

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};

pub use catalog::{Catalog, NodeId};
pub use convert::Converter;
pub use naming::POINTER_TO;
pub use units::Units;

pub type Bytes = gimli::EndianArcSlice<gimli::LittleEndian>;

/// The debug sections of a file, uncompressed and relocated.
pub fn load(file: &object::File) -> Result<gimli::Dwarf<Bytes>, object::Error> {
    load_named(file, |id| Some(id.name()))
}

/// As [`load`], for a `.dwo` file.
fn load_split(file: &object::File) -> Result<gimli::Dwarf<Bytes>, object::Error> {
    load_named(file, gimli::SectionId::dwo_name)
}

pub fn damaged(cause: impl std::fmt::Display) -> String {
    format!("its debug information is damaged: {cause}")
}

fn load_named(
    file: &object::File,
    name: impl Fn(gimli::SectionId) -> Option<&'static str>,
) -> Result<gimli::Dwarf<Bytes>, object::Error> {
    gimli::Dwarf::load(|id| {
        let mut bytes = Vec::new();
        if let Some(section) = name(id).and_then(|name| file.section_by_name(name)) {
            bytes = section.uncompressed_data()?.into_owned();
            if file.kind() == ObjectKind::Relocatable {
                relocate(file, &section, &mut bytes)?;
            }
        }
        Ok(Bytes::new(Arc::from(bytes), gimli::LittleEndian))
    })
}

/// In an object, offsets into other debug sections are left for the linker to fill in. They are
/// all absolute relocations; the other kinds concern only code and thread-local addresses.
fn relocate(
    file: &object::File,
    section: &object::Section,
    bytes: &mut [u8],
) -> object::Result<()> {
    for (offset, relocation) in section.relocations() {
        let (RelocationKind::Absolute, RelocationTarget::Symbol(symbol)) =
            (relocation.kind(), relocation.target())
        else {
            continue;
        };
        let value =
            file.symbol_by_index(symbol)?.address().wrapping_add_signed(relocation.addend());
        let width = usize::from(relocation.size() / 8).min(8);
        if let Some(place) = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..width))
        {
            place.copy_from_slice(&value.to_le_bytes()[..width]);
        }
    }
    Ok(())
}

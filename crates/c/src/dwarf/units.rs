//! The units of a file's debug information, and references from one to another.
//!
//! Link-time optimisation, `dwz`, type sections and split DWARF all spread a program's entries over
//! units and files. Each entry has one [`NodeId`] across all of them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use gimli::{AttributeValue, Dwarf, Reader, UnitOffset, UnitRef, UnitSectionOffset, UnitType};

use super::Bytes;
use super::catalog::NodeId;

/// Each file has this many ids to itself: half for `.debug_info`, and half for `.debug_types`.
const IDS_PER_FILE: usize = 1 << 41;
const SUPPLEMENT: usize = 1;

struct Unit {
    dwarf: Arc<Dwarf<Bytes>>,
    unit: gimli::Unit<Bytes>,
    /// The id of its first byte.
    base: NodeId,
}

/// In order of id.
#[derive(Default)]
pub struct Units {
    list: Vec<Unit>,
    signatures: HashMap<gimli::DebugTypeSignature, NodeId>,
    /// The files of split DWARF that could not be read.
    pub lost: Vec<PathBuf>,
}

impl Units {
    /// `supplement` is the file into which `dwz` moved what several programs share.
    pub fn read(file: &object::File, supplement: Option<&object::File>) -> Result<Units, String> {
        let mut dwarf = super::load(file).map_err(super::damaged)?;
        if let Some(supplement) = supplement {
            dwarf.set_sup(super::load(supplement).map_err(super::damaged)?);
        }
        Units::of(Arc::new(dwarf)).map_err(super::damaged)
    }

    fn of(dwarf: Arc<Dwarf<Bytes>>) -> gimli::Result<Units> {
        let mut units = Units::default();
        units.add(&dwarf, 0)?;
        let own = units.list.len();
        if let Some(supplement) = &dwarf.sup {
            units.add(supplement, SUPPLEMENT)?;
        }
        for skeleton in 0..own {
            units.add_split(skeleton, SUPPLEMENT + 1 + skeleton)?;
        }
        Ok(units)
    }

    fn add(&mut self, dwarf: &Arc<Dwarf<Bytes>>, file: usize) -> gimli::Result<()> {
        let (mut info, mut types) = (dwarf.units(), dwarf.type_units());
        while let Some(header) = info.next()?.map_or_else(|| types.next(), |h| Ok(Some(h)))? {
            let base = file * IDS_PER_FILE
                + match header.offset() {
                    UnitSectionOffset::DebugInfoOffset(offset) => offset.0,
                    UnitSectionOffset::DebugTypesOffset(offset) => IDS_PER_FILE / 2 + offset.0,
                };
            if let UnitType::Type { type_signature, type_offset }
            | UnitType::SplitType { type_signature, type_offset } = header.type_()
            {
                self.signatures.insert(type_signature, base.saturating_add(type_offset.0));
            }
            self.list.push(Unit { dwarf: dwarf.clone(), unit: dwarf.unit(header)?, base });
        }
        Ok(())
    }

    /// Adds the `.dwo` file that a unit stands for, if it stands for one.
    fn add_split(&mut self, skeleton: usize, file: usize) -> gimli::Result<()> {
        let unit = self.get(skeleton);
        let Some(name) = unit.dwo_name()? else { return Ok(()) };
        let mut path = PathBuf::new();
        for part in unit.comp_dir.iter().chain([&unit.attr_string(name)?]) {
            path.push(&*part.to_string_lossy()?);
        }
        let bytes = if path.is_file() { std::fs::read(&path).ok() } else { None };
        let object = object::File::parse(bytes.as_deref().unwrap_or_default());
        let Ok(mut dwarf) = object.and_then(|object| super::load_split(&object)) else {
            self.lost.push(path);
            return Ok(());
        };
        dwarf.make_dwo(unit.dwarf);
        let first = self.list.len();
        self.add(&Arc::new(dwarf), file)?;
        let (known, added) = self.list.split_at_mut(first);
        for split in added {
            split.unit.copy_relocated_attributes(&known[skeleton].unit);
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn get(&self, index: usize) -> UnitRef<'_, Bytes> {
        let Unit { dwarf, unit, .. } = &self.list[index];
        unit.unit_ref(dwarf)
    }

    pub fn id(&self, unit: usize, offset: UnitOffset) -> NodeId {
        self.list[unit].base.saturating_add(offset.0)
    }

    /// The unit that holds an entry, and the entry's place in it.
    pub fn holder(&self, id: NodeId) -> Option<(usize, UnitOffset)> {
        let index = self.list.partition_point(|unit| unit.base <= id).checked_sub(1)?;
        Some((index, UnitOffset(id - self.list[index].base)))
    }

    /// The entry to which an attribute in `unit` refers.
    pub fn reference(&self, unit: usize, value: &AttributeValue<Bytes>) -> Option<NodeId> {
        let file = self.list[unit].base / IDS_PER_FILE * IDS_PER_FILE;
        match value {
            AttributeValue::UnitRef(offset) => Some(self.id(unit, *offset)),
            AttributeValue::DebugInfoRef(offset) => file.checked_add(offset.0),
            AttributeValue::DebugInfoRefSup(offset) => {
                self.list[unit].dwarf.sup()?;
                offset.0.checked_add(SUPPLEMENT * IDS_PER_FILE)
            }
            AttributeValue::DebugTypesRef(signature) => self.signatures.get(signature).copied(),
            _ => None,
        }
    }
}

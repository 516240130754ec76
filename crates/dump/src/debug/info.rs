//! The debug information of one program or library: its catalogs of types, and its variables.

use std::sync::Arc;

use gimli::{AttributeValue, DwAt, Operation, Reader};
use heapwright_c::dwarf::{Bytes, Catalog, NodeId, Units, damaged};
use heapwright_c::process::in_parallel;

use super::Image;

/// How many entries a description may be spread over. More means that they go round in circles.
const MAX_ORIGINS: usize = 8;

pub type Entry<'a> = gimli::DebuggingInformationEntry<'a, 'a, Bytes>;

pub struct Info {
    pub image: Arc<Image>,
    pub units: Units,
    /// One for each unit.
    pub catalogs: Vec<Arc<Catalog>>,
    /// Those with static storage, and the declarations of those that are defined elsewhere.
    pub globals: Vec<Declared>,
}

/// A variable or a parameter.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub unit: usize,
    pub ty: NodeId,
    /// The function in which it is declared.
    pub function: Option<String>,
    pub location: Option<AttributeValue<Bytes>>,
    pub constant: Option<u64>,
    pub external: bool,
    pub is_parameter: bool,
}

impl Info {
    /// None if the image has no debug information.
    pub fn read(image: &Arc<Image>) -> Result<Option<Info>, String> {
        let Some(units) = image.units()? else { return Ok(None) };
        if let Some(lost) = units.lost.first() {
            return Err(format!(
                "its debug information is in {}, which is not here",
                lost.display()
            ));
        }
        let mut info = Info { image: image.clone(), units, catalogs: vec![], globals: vec![] };
        let indexes: Vec<usize> = (0..info.units.count()).collect();
        let read = |&unit: &usize| -> Result<_, String> {
            Ok((Catalog::of_unit(&info.units, unit)?, info.globals_of(unit).map_err(damaged)?))
        };
        for found in in_parallel(&indexes, read) {
            let (catalog, globals) = found?;
            info.catalogs.push(Arc::new(catalog));
            info.globals.extend(globals);
        }
        // `-g1` describes functions and lines, but no types.
        Ok(info.catalogs.iter().any(|catalog| catalog.has_types()).then_some(info))
    }

    fn globals_of(&self, index: usize) -> gimli::Result<Vec<Declared>> {
        let unit = self.units.get(index);
        let (mut entries, mut depth) = (unit.entries(), 0);
        let (mut globals, mut function) = (Vec::new(), None);
        while let Some((deeper, entry)) = entries.next_dfs()? {
            depth += deeper;
            if depth == 1 {
                function = (entry.tag() == gimli::DW_TAG_subprogram).then(|| entry.offset());
            }
            if entry.tag() == gimli::DW_TAG_variable
                && (depth == 1 || is_static(entry, unit.encoding()))
            {
                let function = function.and_then(|at| self.name(index, &unit.entry(at).ok()?));
                globals.extend(self.declared(index, entry).map(|d| Declared { function, ..d }));
            }
        }
        Ok(globals)
    }

    /// An attribute of an entry, or of one that it completes or is an instance of, with the unit
    /// in which it was found.
    fn inherited(
        &self,
        unit: usize,
        entry: &Entry,
        name: DwAt,
    ) -> Option<(usize, AttributeValue<Bytes>)> {
        let mut at = (unit, entry.offset());
        for _ in 0..MAX_ORIGINS {
            let holder = self.units.get(at.0);
            let entry = holder.entry(at.1).ok()?;
            let get = |name| entry.attr_value(name).ok().flatten();
            if let Some(value) = get(name) {
                return Some((at.0, value));
            }
            let origin = get(gimli::DW_AT_abstract_origin).or(get(gimli::DW_AT_specification))?;
            at = self.units.holder(self.units.reference(at.0, &origin)?)?;
        }
        None
    }

    pub fn name(&self, unit: usize, entry: &Entry) -> Option<String> {
        let (unit, value) = self.inherited(unit, entry, gimli::DW_AT_name)?;
        Some(self.units.get(unit).attr_string(value).ok()?.to_string_lossy().ok()?.into())
    }

    pub fn declared(&self, unit: usize, entry: &Entry) -> Option<Declared> {
        let (typed_in, ty) = self.inherited(unit, entry, gimli::DW_AT_type)?;
        let constant = self.inherited(unit, entry, gimli::DW_AT_const_value);
        let bits = |value: AttributeValue<Bytes>| {
            value.udata_value().or(value.sdata_value().map(|n| n as u64))
        };
        Some(Declared {
            name: self.name(unit, entry)?,
            unit,
            ty: self.units.reference(typed_in, &ty)?,
            function: None,
            is_parameter: entry.tag() == gimli::DW_TAG_formal_parameter,
            location: entry.attr_value(gimli::DW_AT_location).ok()?,
            constant: constant.and_then(|(_, value)| bits(value)),
            external: self.inherited(unit, entry, gimli::DW_AT_external).is_some(),
        })
    }

    /// The name of a unit's source file, without its folder.
    pub fn file(&self, unit: usize) -> String {
        let name =
            self.units.get(unit).unit.name.as_ref().and_then(|name| name.to_string_lossy().ok());
        name.unwrap_or_default().rsplit('/').next().unwrap_or_default().into()
    }

    /// The linker's address for a variable that has one.
    pub fn link_address(&self, variable: &Declared) -> Option<u64> {
        let unit = self.units.get(variable.unit);
        match variable
            .location
            .as_ref()?
            .exprloc_value()?
            .operations(unit.encoding())
            .next()
            .ok()??
        {
            Operation::Address { address } => Some(address),
            Operation::AddressIndex { index } => unit.address(index).ok(),
            _ => None,
        }
    }
}

/// Whether a variable in a function has one address for the whole run.
fn is_static(entry: &Entry, encoding: gimli::Encoding) -> bool {
    let location = entry.attr_value(gimli::DW_AT_location).ok().flatten();
    let Some(code) = location.and_then(|value| value.exprloc_value()) else { return false };
    let mut steps = code.operations(encoding);
    matches!(steps.next(), Ok(Some(Operation::Address { .. } | Operation::AddressIndex { .. })))
        && matches!(steps.next(), Ok(None))
}

//! Reading DWARF 4 and 5 entries, as gcc and clang write them, into a [`Catalog`].

use std::collections::{HashMap, HashSet};

use gimli::{AttributeValue, DwTag, Reader, UnitOffset, UnitRef};

use super::catalog::{Catalog, Compound, Function, Member, Node, NodeId, VOID};
use super::{Bytes, Units};

/// The attributes of one entry that matter here.
#[derive(Default)]
struct Entry {
    name: Option<String>,
    ty: NodeId,
    size: Option<u64>,
    align: Option<u64>,
    encoding: Option<gimli::DwAte>,
    big_endian: bool,
    byte: u64,
    width: Option<u64>,
    data_bit: Option<u64>,
    /// The older form: bits from the high end of the storage unit to the high end of the field.
    high_bit: Option<i64>,
    length: Option<u64>,
    value: i128,
    file: u64,
    line: u64,
    declaration: bool,
    prototyped: bool,
    vector: bool,
    /// It only stands for `ty`, which is in a type section.
    stand_in: bool,
}

impl Catalog {
    /// An object that defines nothing may have no compilation unit.
    pub fn of_object(file: &object::File) -> Result<Catalog, String> {
        let units = Units::read(file, None)?;
        let last = units.count().checked_sub(1);
        last.map_or_else(|| Ok(Catalog::default()), |unit| Catalog::of_unit(&units, unit))
    }

    /// One unit's entries, with the types that it takes from other units.
    pub fn of_unit(units: &Units, unit: usize) -> Result<Catalog, String> {
        let mut reading = Reading {
            units,
            catalog: Catalog::default(),
            wanted: Vec::new(),
            files: HashMap::new(),
        };
        reading.tree(unit, None).map_err(super::damaged)?;
        let mut tried = HashSet::new();
        while let Some(id) = reading.wanted.pop() {
            if !reading.catalog.nodes.contains_key(&id)
                && tried.insert(id)
                && let Some((holder, offset)) = units.holder(id).filter(|found| found.0 != unit)
            {
                reading.tree(holder, Some(offset)).map_err(super::damaged)?;
            }
        }
        reading.catalog.name_compounds();
        Ok(reading.catalog)
    }
}

struct Reading<'a> {
    units: &'a Units,
    catalog: Catalog,
    /// The types that the entries so far refer to.
    wanted: Vec<NodeId>,
    /// Real paths, by unit and index in its line table.
    files: HashMap<(usize, u64), String>,
}

impl Reading<'_> {
    /// Reads the entry at `start` with all that is in it, or else the whole unit.
    fn tree(&mut self, index: usize, start: Option<UnitOffset>) -> gimli::Result<()> {
        let unit = self.units.get(index);
        // The entries that enclose the current one, and whether each lies in a function.
        let mut parents: Vec<(NodeId, bool)> = Vec::new();
        let mut entries = unit.entries_raw(start)?;
        while !entries.is_empty() {
            let id = self.units.id(index, entries.next_offset());
            if let Some(abbreviation) = entries.read_abbreviation()? {
                let mut entry = Entry::default();
                for &specification in abbreviation.attributes() {
                    entry.take(self.units, index, entries.read_attribute(specification)?)?;
                }
                let (tag, (parent, local)) =
                    (abbreviation.tag(), parents.last().copied().unwrap_or_default());
                if abbreviation.has_children() {
                    parents.push((id, local || tag == gimli::DW_TAG_subprogram));
                }
                self.wanted.extend((entry.ty != VOID).then_some(entry.ty));
                let node = entry.node(tag);
                self.index((index, id), tag, &entry, node.as_ref(), local);
                self.keep(id, tag, entry, node, parent);
            } else {
                parents.pop();
            }
            if parents.is_empty() {
                break;
            }
        }
        Ok(())
    }

    /// Lets an entry be found by its name.
    fn index(
        &mut self,
        (unit, id): (usize, NodeId),
        tag: DwTag,
        entry: &Entry,
        node: Option<&Node>,
        local: bool,
    ) {
        let catalog = &mut self.catalog;
        match (tag, node, entry.name.clone()) {
            (gimli::DW_TAG_variable, _, Some(name)) if local => {
                catalog.locals.insert(name, entry.ty);
            }
            (_, _, None) => {}
            _ if local => {}
            (gimli::DW_TAG_variable, _, Some(name)) => {
                catalog.globals.insert(name, entry.ty);
            }
            (gimli::DW_TAG_typedef, _, Some(name)) => {
                catalog.typedefs.insert(name, id);
            }
            (gimli::DW_TAG_subprogram, _, Some(name)) if !entry.declaration => {
                let find = || file_name(self.units.get(unit), entry.file).unwrap_or_default();
                let file = self.files.entry((unit, entry.file)).or_insert_with(find).clone();
                catalog.functions.insert(name, Function { ty: id, origin: (file, entry.line) });
            }
            (_, Some(Node::Compound(compound)), Some(name)) => {
                let known =
                    catalog.spelled.entry(format!("{} {name}", compound.keyword)).or_insert(id);
                if compound.size.is_some() {
                    *known = id;
                }
            }
            _ => {}
        }
    }

    /// Keeps an entry as a type, or as a part of its parent.
    fn keep(&mut self, id: NodeId, tag: DwTag, entry: Entry, node: Option<Node>, parent: NodeId) {
        if let (gimli::DW_TAG_enumerator, Some(name)) = (tag, &entry.name) {
            self.catalog.enumerators.entry(name.clone()).or_insert(parent);
        }
        match (node, self.catalog.nodes.get_mut(&parent)) {
            (Some(node), _) => {
                self.catalog.nodes.insert(id, node);
            }
            (None, Some(parent)) => entry.add_to(parent, tag),
            (None, None) => {}
        }
    }
}

/// The real path of a file in the unit's line table, so that two routes to a header compare equal.
fn file_name(unit: UnitRef<Bytes>, index: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let mut path = std::path::PathBuf::new();
    for part in file.directory(header).into_iter().chain([file.path_name()]) {
        path.push(&*unit.attr_string(part).ok()?.to_string_lossy().ok()?);
    }
    Some(path.canonicalize().unwrap_or(path).to_string_lossy().into())
}

impl Entry {
    fn take(
        &mut self,
        units: &Units,
        index: usize,
        attribute: gimli::Attribute<Bytes>,
    ) -> gimli::Result<()> {
        let unit = units.get(index);
        let (raw, number) = (attribute.raw_value(), attribute.udata_value());
        let signed = match raw {
            AttributeValue::Sdata(value) => Some(i128::from(value)),
            _ => number.map(i128::from),
        };
        let set = !matches!(raw, AttributeValue::Flag(false));
        match attribute.name() {
            gimli::DW_AT_name => self.name = Some(unit.attr_string(raw)?.to_string_lossy()?.into()),
            name @ (gimli::DW_AT_type | gimli::DW_AT_signature) => {
                let target = units.reference(index, &raw);
                self.ty = target.ok_or(gimli::Error::UnsupportedAttributeForm)?;
                self.stand_in |= name == gimli::DW_AT_signature;
            }
            gimli::DW_AT_byte_size => self.size = number,
            gimli::DW_AT_alignment => self.align = number,
            gimli::DW_AT_encoding => self.encoding = number.map(|code| gimli::DwAte(code as u8)),
            gimli::DW_AT_endianity => self.big_endian = number == Some(gimli::DW_END_big.0.into()),
            gimli::DW_AT_data_member_location => self.byte = member_offset(raw, number)?,
            gimli::DW_AT_bit_size => self.width = number,
            gimli::DW_AT_data_bit_offset => self.data_bit = number,
            // It is negative in a packed record, which clang writes as a huge unsigned number.
            gimli::DW_AT_bit_offset => self.high_bit = signed.map(|bits| bits as i64),
            gimli::DW_AT_count => self.length = number,
            gimli::DW_AT_upper_bound => self.length = signed.map(|last| (last + 1) as u64),
            gimli::DW_AT_const_value => self.value = signed.unwrap_or(0),
            gimli::DW_AT_decl_file => self.file = number.unwrap_or(0),
            gimli::DW_AT_decl_line => self.line = number.unwrap_or(0),
            gimli::DW_AT_declaration => self.declaration = set,
            gimli::DW_AT_prototyped => self.prototyped = set,
            gimli::DW_AT_GNU_vector => self.vector = set,
            _ => {}
        }
        Ok(())
    }

    /// The type that the entry is, without the parts that its children add.
    fn node(&self, tag: DwTag) -> Option<Node> {
        let compound = |keyword| {
            Node::Compound(Compound {
                keyword,
                tag: self.name.clone(),
                size: (!self.declaration).then(|| self.size.unwrap_or(0)),
                align: self.align,
                base: self.ty,
                ..Compound::default()
            })
        };
        Some(match tag {
            _ if self.stand_in => Node::Alias { target: self.ty, tag, align: None },
            // With an encoding that nothing knows, it is opaque and cannot be misread.
            gimli::DW_TAG_base_type if self.big_endian => Node::Base {
                name: format!("big-endian {}", self.name.as_deref().unwrap_or_default()),
                encoding: gimli::DW_ATE_hi_user,
                size: self.size.unwrap_or(0),
            },
            gimli::DW_TAG_base_type => Node::Base {
                name: self.name.clone().unwrap_or_default(),
                encoding: self.encoding?,
                size: self.size.unwrap_or(0),
            },
            gimli::DW_TAG_typedef
            | gimli::DW_TAG_const_type
            | gimli::DW_TAG_volatile_type
            | gimli::DW_TAG_restrict_type
            | gimli::DW_TAG_atomic_type => Node::Alias { target: self.ty, tag, align: self.align },
            gimli::DW_TAG_pointer_type => Node::Pointer(self.ty),
            gimli::DW_TAG_array_type => {
                Node::Array { element: self.ty, lengths: Vec::new(), vector: self.vector }
            }
            gimli::DW_TAG_subroutine_type | gimli::DW_TAG_subprogram => {
                // Without a prototype, a declaration says nothing about the arguments.
                let variadic = tag == gimli::DW_TAG_subroutine_type && !self.prototyped;
                Node::Function { result: self.ty, params: Vec::new(), variadic }
            }
            gimli::DW_TAG_structure_type => compound("struct"),
            gimli::DW_TAG_union_type => compound("union"),
            gimli::DW_TAG_enumeration_type => compound("enum"),
            _ => return None,
        })
    }

    fn add_to(self, parent: &mut Node, tag: DwTag) {
        match (tag, parent) {
            (gimli::DW_TAG_member, Node::Compound(record)) => {
                let (bit, width) = (self.bit(), self.width.map(|width| width as u32));
                record.members.push(Member {
                    name: self.name,
                    ty: self.ty,
                    bit,
                    width,
                    align: self.align,
                });
            }
            (gimli::DW_TAG_enumerator, Node::Compound(list)) => {
                list.variants.push((self.name.unwrap_or_default(), self.value));
            }
            (gimli::DW_TAG_subrange_type, Node::Array { lengths, .. }) => lengths.push(self.length),
            (gimli::DW_TAG_formal_parameter, Node::Function { params, .. }) if self.ty != VOID => {
                params.push(self.ty);
            }
            (gimli::DW_TAG_unspecified_parameters, Node::Function { variadic, .. }) => {
                *variadic = true
            }
            _ => {}
        }
    }

    /// Where a member starts, in bits from the start of its record.
    fn bit(&self) -> u64 {
        let start = self.byte.wrapping_mul(8);
        match (self.data_bit, self.high_bit) {
            (Some(bit), _) => bit,
            (None, Some(high)) => start
                .wrapping_add(self.size.unwrap_or(0).wrapping_mul(8))
                .wrapping_sub(high as u64)
                .wrapping_sub(self.width.unwrap_or(0)),
            (None, None) => start,
        }
    }
}

/// DWARF 2 writes a member's offset as the expression `DW_OP_plus_uconst N`.
fn member_offset(raw: AttributeValue<Bytes>, number: Option<u64>) -> gimli::Result<u64> {
    match raw {
        AttributeValue::Block(mut code) => code.skip(1).and_then(|()| code.read_uleb128()),
        _ => number.ok_or(gimli::Error::UnsupportedAttributeForm),
    }
}

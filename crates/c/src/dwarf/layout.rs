//! Fields, sizes and alignments. DWARF states an alignment only where an attribute sets it.

use super::catalog::{Catalog, Compound, MAX_DEPTH, Member, Node, NodeId};
use heapwright_heap::POINTER_BYTES;

impl Catalog {
    /// The named members of a record and their bit offsets, with those of an anonymous member in
    /// its place.
    pub(super) fn fields(&self, id: NodeId) -> Vec<(&str, &Member, u64)> {
        let mut fields = Vec::new();
        self.flatten(id, 0, 0, &mut fields);
        fields
    }

    fn flatten<'a>(
        &'a self,
        id: NodeId,
        start: u64,
        depth: usize,
        into: &mut Vec<(&'a str, &'a Member, u64)>,
    ) {
        for member in self.compound(id).iter().flat_map(|record| &record.members) {
            let bit = start.saturating_add(member.bit);
            match &member.name {
                Some(name) => into.push((name, member, bit)),
                None if depth < MAX_DEPTH => self.flatten(member.ty, bit, depth + 1, into),
                None => {}
            }
        }
    }

    /// The size of a scalar; zero for anything else.
    pub(super) fn scalar_size(&self, id: NodeId) -> u64 {
        match self.node(self.bare(id)) {
            Node::Base { size, .. } => *size,
            Node::Pointer(_) => POINTER_BYTES,
            _ => 0,
        }
    }

    /// A vector takes a power of two of bytes, and is aligned to that.
    pub(super) fn vector_size(&self, element: NodeId, lengths: &[Option<u64>]) -> u64 {
        let count = lengths.first().copied().flatten().unwrap_or(1);
        self.scalar_size(element).saturating_mul(count).checked_next_power_of_two().unwrap_or(1)
    }

    pub(super) fn alignment(&self, id: NodeId, depth: usize) -> u64 {
        if let Some(&known) = self.alignments.get(&id) {
            return known;
        }
        let align = match self.node(id) {
            _ if depth > MAX_DEPTH => 1,
            Node::Void | Node::Function { .. } => 1,
            Node::Base { encoding: gimli::DW_ATE_complex_float, size, .. } => size / 2,
            Node::Base { .. } | Node::Pointer(_) => self.scalar_size(id),
            Node::Alias { align: Some(align), .. } => *align,
            Node::Alias { target, tag, .. } => {
                // A small atomic record is aligned as an integer of its size.
                let size = self.compound(*target).and_then(|record| record.size).unwrap_or(0);
                let atomic =
                    *tag == gimli::DW_TAG_atomic_type && size.is_power_of_two() && size <= 16;
                self.alignment(*target, depth + 1).max(if atomic { size } else { 1 })
            }
            Node::Array { element, lengths, vector: true } => self.vector_size(*element, lengths),
            Node::Array { element, .. } => self.alignment(*element, depth + 1),
            Node::Compound(list) if list.keyword == "enum" => list.size.unwrap_or(1),
            Node::Compound(record) => self.inferred(record, depth).max(record.align.unwrap_or(1)),
        };
        align.max(1)
    }

    /// The strictest alignment among a record's members, unless its layout shows that it is packed.
    fn inferred(&self, record: &Compound, depth: usize) -> u64 {
        let (mut natural, mut limit) = (1, largest_factor(record.size.unwrap_or(0)));
        for member in &record.members {
            let align = self.alignment(member.ty, depth + 1).max(member.align.unwrap_or(1));
            natural = natural.max(align);
            let (unit, offset) = (align.saturating_mul(8), member.bit / 8);
            match member.width {
                None if offset % align != 0 => limit = limit.min(largest_factor(offset)),
                Some(width) if member.bit % unit + u64::from(width) > unit => limit = 1,
                _ => {}
            }
        }
        natural.min(limit)
    }
}

/// The largest power of two that divides `number`.
fn largest_factor(number: u64) -> u64 {
    1 << number.trailing_zeros().min(63)
}

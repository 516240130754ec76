//! A plan is a set of moves, each of which adds one header or one owning link to a skeleton.

use heapwright_heap::TypeId;

use super::{Field, Part, Skeleton, TOP};
use crate::layout::{Index, Target};

/// The most records that the outermost predicate owns by itself.
const MAX_HEADERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Move {
    /// The outermost part owns the one record behind its field: a header or a sentinel.
    Header(usize),
    /// A field of the outermost part leads to a structure.
    Enter(usize),
    /// This member of every record of a type leads to more of the structure.
    Follow(TypeId, usize),
    /// All the nodes behind the field `entry` share the one header behind their `member`.
    Shared { entry: usize, member: usize },
    /// A second chain, by `member`, leads from the field `entry` through nodes that are owned.
    Overlay { entry: usize, member: usize },
}

/// The order in which a part returns its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Order {
    /// In a binary tree a node comes between its subtrees, and in any other before them.
    #[default]
    Natural,
    NodeFirst,
    /// Only the nodes along this member, as of siblings.
    Along(TypeId, usize),
}

/// Fields of the outermost part are numbered as headers add them, so the moves are in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Plan {
    pub moves: Vec<Move>,
    pub order: Order,
}

impl Plan {
    pub fn with(&self, next: Move) -> Plan {
        Plan { moves: [&self.moves[..], &[next]].concat(), order: self.order }
    }

    /// The same for plans that differ only in an order that does not matter.
    pub fn key(&self) -> Vec<Move> {
        let mut key = self.moves.clone();
        key.sort_by_key(|step| match step {
            Move::Header(_) | Move::Shared { .. } => None,
            _ => Some(*step),
        });
        key
    }
}

impl Skeleton<'_> {
    /// The moves that could be added to the plan that made this skeleton.
    pub fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        for (index, part) in self.parts.iter().enumerate() {
            for (field, found) in part.fields.iter().enumerate() {
                if found.is_header || self.is_edge(index, field) {
                    continue;
                }
                if index == TOP && self.may_lead_to_header(field) {
                    moves.push(Move::Header(field));
                }
                let Some(target) = found.member.target() else { continue };
                let is_own_kind = found.base.is_some_and(|base| part.bases[base].ty == target.ty);
                let may_own =
                    is_own_kind || found.member.is_unshared || self.survey.is_node(target.ty);
                match part.target {
                    _ if !self.leads_further(index, field, target) => {}
                    None if may_own && self.is_early(found) => moves.push(Move::Enter(field)),
                    None => {}
                    Some(node) if may_own => moves.push(Move::Follow(node.ty, field)),
                    Some(_) if found.is_plain() && target.offset == 0 => {
                        let entries = self.parts[TOP].edges.iter().map(|&edge| &self.edges[edge]);
                        let entries = entries.filter(|edge| edge.to == index);
                        moves.extend(
                            entries.map(|e| Move::Shared { entry: e.field, member: field }),
                        );
                    }
                    Some(_) => {}
                }
            }
        }
        moves
    }

    /// Whether a field points to a record that is not owned yet. Asking is cheaper than walking.
    fn leads_further(&self, part: usize, field: usize, target: Target) -> bool {
        let has_type = |other: &&Part| other.target.is_some_and(|node| node.ty == target.ty);
        let owned: usize = self.parts.iter().filter(has_type).map(|other| other.rows.len()).sum();
        let headers = self.parts[TOP].bases.iter().filter(|base| base.ty == target.ty);
        let headers = headers.flat_map(|base| &base.places).filter(|&&at| at != 0).count();
        if self.survey.census.get(&target.ty).is_some_and(|&all| owned + headers >= all) {
            return false;
        }
        let mut sites = self.parts[part].rows.iter().flat_map(|&row| self.sites_in(row, field));
        sites.any(|site| {
            let link = self.value(site, field).filter(|&link| link != 0);
            let record = link.map(|link| (link as u64).wrapping_sub(target.offset));
            record.is_some_and(|at| !self.owners.contains_key(&(self.row(site.row).example, at)))
        })
    }

    pub fn is_edge(&self, part: usize, field: usize) -> bool {
        self.parts[part].edges.iter().any(|&edge| self.edges[edge].field == field)
    }

    /// Whether a field of the outermost part can be read before any call.
    pub fn is_early(&self, field: &Field) -> bool {
        field.base.is_none_or(|base| self.parts[TOP].bases[base].after.is_none())
    }

    /// The type of the record that a field of the outermost part would own as a header.
    pub(super) fn header_type(&self, field: usize) -> Option<TypeId> {
        let Field { member, base, .. } = &self.parts[TOP].fields[field];
        let declared = self.types().pointee(member.scalar.ty).filter(|_| base.is_none());
        let declared = declared.filter(|ty| self.survey.layouts.contains_key(ty));
        declared.or(member.target().filter(|target| target.offset == 0).map(|target| target.ty))
    }

    fn may_lead_to_header(&self, field: usize) -> bool {
        let top = &self.parts[TOP];
        let (found, Some(ty)) = (&top.fields[field], self.header_type(field)) else { return false };
        // What a sentinel links to is an ordinary node.
        let is_from_node = found.base.is_some_and(|base| top.bases[base].ty == ty);
        let is_single = found.member.index == Index::None && self.is_early(found);
        is_single && !is_from_node && top.bases.len() < MAX_HEADERS
    }
}

//! A skeleton: which links own what they point to, and the walk that they make over the examples.
//!
//! A part becomes a predicate, an edge a call, and a row is one run of a part on one record.

mod moves;
mod walk;

use heapwright_heap::{TypeId, Types};
use rustc_hash::FxHashMap;

pub use moves::{Move, Order, Plan};

use crate::examples::Example;
use crate::layout::{Index, Layout, Length, Member, Target};
use crate::survey::Survey;

/// The outermost part, which holds the roots. Row `i` is its run on example `i`.
pub const TOP: usize = 0;

/// A record whose members a part reads: its node, or a header or sentinel of the outermost part.
pub struct Base<'a> {
    /// What is written before `.member`, and what is written for its address.
    pub text: String,
    pub pointer: String,
    pub ty: TypeId,
    pub layout: &'a Layout,
    /// The edge through whose first node it is found, if it is known only after that call.
    pub after: Option<usize>,
    /// What such a header's name stands for.
    pub definition: String,
    /// In the outermost part, its address in each example.
    pub places: Vec<u64>,
}

pub struct Field<'a> {
    pub text: String,
    pub member: &'a Member,
    /// None for one of the survey's starts, which are the first fields of the outermost part.
    pub base: Option<usize>,
    /// It leads to a base.
    pub is_header: bool,
}

pub struct Part<'a> {
    /// None for the outermost part.
    pub target: Option<Target>,
    /// It goes again over nodes that another part owns.
    pub is_overlay: bool,
    pub bases: Vec<Base<'a>>,
    pub fields: Vec<Field<'a>>,
    pub edges: Vec<usize>,
    pub rows: Vec<u32>,
}

pub struct Edge {
    pub from: usize,
    pub field: usize,
    pub to: usize,
    /// The nodes behind it are among those that its own part returns.
    pub joins: bool,
    /// Where it led to nothing new.
    pub ends: Vec<Site>,
    pub entries: usize,
}

/// A row, and an index for the fields that are in arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub row: u32,
    pub index: u32,
}

#[derive(Clone, Copy)]
pub struct Row {
    pub example: u32,
    pub part: u32,
    pub address: u64,
    /// The edge that led here, and from where. A caller comes before its callees.
    pub via: u32,
    pub caller: Site,
}

pub struct Skeleton<'a> {
    pub survey: &'a Survey<'a>,
    pub order: Order,
    pub parts: Vec<Part<'a>>,
    pub edges: Vec<Edge>,
    pub rows: Vec<Row>,
    /// The row that owns each record of each example; a header's is the outermost.
    pub owners: FxHashMap<(u32, u64), u32>,
}

impl Site {
    pub fn of(row: u32) -> Site {
        Site { row, index: 0 }
    }
}

impl<'a> Skeleton<'a> {
    pub fn types(&self) -> &'a Types {
        &self.survey.examples.types
    }

    pub fn row(&self, row: u32) -> &Row {
        &self.rows[row as usize]
    }

    pub fn example(&self, row: u32) -> &'a Example {
        &self.survey.examples.valid[self.row(row).example as usize]
    }

    fn part_of(&self, row: u32) -> &Part<'a> {
        &self.parts[self.row(row).part as usize]
    }

    /// The address of one of the bases of a row's part, unless the example lacks it.
    pub fn base(&self, row: u32, base: usize) -> Option<u64> {
        let place = self.part_of(row).bases[base].places.get(row as usize);
        Some(place.copied().unwrap_or(self.row(row).address)).filter(|&at| at != 0)
    }

    pub fn value(&self, site: Site, field: usize) -> Option<i128> {
        let part = self.part_of(site.row);
        let Field { member, base, .. } = &part.fields[field];
        let Some(base) = *base else {
            return Some(self.survey.starts[field].values[site.row as usize]);
        };
        let record = self.base(site.row, base)?;
        part.bases[base].layout.read(member, self.example(site.row), record, site.index)
    }

    pub fn address_of(&self, site: Site, field: usize) -> Option<i128> {
        let part = self.part_of(site.row);
        let (member, base) = (part.fields[field].member, part.fields[field].base?);
        let (example, record) = (self.example(site.row), self.base(site.row, base)?);
        let holder = part.bases[base].layout.holder(member, example, record, site.index)?;
        Some((holder + member.scalar.bit / 8).into())
    }

    /// Each place at which a row has this field.
    pub fn sites_in(
        &self,
        row: u32,
        field: usize,
    ) -> impl DoubleEndedIterator<Item = Site> + use<> {
        let part = self.part_of(row);
        let Field { member, base, .. } = &part.fields[field];
        let count = base.map_or(1, |base| {
            let count = |at| part.bases[base].layout.count(member, self.example(row), at);
            self.base(row, base).map_or(0, count)
        });
        (0..count).map(move |index| Site { row, index })
    }

    /// Every value of a field.
    pub fn column(&self, part: usize, field: usize) -> Vec<(Site, i128)> {
        let sites = self.parts[part].rows.iter().flat_map(|&row| self.sites_in(row, field));
        sites.filter_map(|site| Some((site, self.value(site, field)?))).collect()
    }

    pub fn field_of(&self, edge: usize) -> &Field<'a> {
        &self.parts[self.edges[edge].from].fields[self.edges[edge].field]
    }

    pub fn edges_into(&self, part: usize) -> Vec<usize> {
        (0..self.edges.len()).filter(|&edge| self.edges[edge].to == part).collect()
    }

    pub fn joining(&self, part: usize) -> Vec<usize> {
        self.parts[part].edges.iter().copied().filter(|&edge| self.edges[edge].joins).collect()
    }

    /// The two edges of a binary tree.
    pub fn branches(&self, part: usize) -> Option<[usize; 2]> {
        let pair: [usize; 2] = self.joining(part).try_into().ok()?;
        pair.iter().all(|&edge| self.field_of(edge).array().is_none()).then_some(pair)
    }

    pub fn is_list(&self, part: usize) -> bool {
        matches!(self.joining(part)[..], [only] if self.field_of(only).array().is_none())
    }

    /// `0..t.width`, for a field that is in an array.
    pub fn range(&self, part: usize, field: usize) -> Option<String> {
        let (base, array) = self.parts[part].fields[field].array()?;
        let base = &self.parts[part].bases[base];
        Some(format!("0..{}", base.length_text(base.layout.arrays[array].used?)))
    }
}

impl Base<'_> {
    pub fn member_text(&self, path: &str) -> String {
        match (path, self.text.starts_with('*')) {
            ("", _) => format!("*{}", self.pointer),
            (_, true) => format!("({}).{path}", self.text),
            (_, false) => format!("{}.{path}", self.text),
        }
    }

    pub fn length_text(&self, length: Length) -> String {
        match length {
            Length::Constant(length) => length.to_string(),
            Length::Own { array, may_be_null } => {
                match self.member_text(&self.layout.arrays[array].path) {
                    array if may_be_null => format!("({array} == null ? 0 : {array}.length)"),
                    array => format!("{array}.length"),
                }
            }
            Length::Member { member, plus } => {
                let stored = self.member_text(&self.layout.members[member].path);
                if plus == 0 { stored } else { format!("{stored} + {plus}") }
            }
        }
    }
}

impl Field<'_> {
    /// The base and the array whose every element has this field.
    pub fn array(&self) -> Option<(usize, usize)> {
        if let Index::Each(array) = self.member.index { Some((self.base?, array)) } else { None }
    }

    pub fn is_plain(&self) -> bool {
        self.member.index == Index::None
    }
}

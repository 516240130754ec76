//! All diagrams over some objects, as cells that are true or false.
//!
//! A cell says that an attribute has a value, that a link is there, or that one link comes before
//! another. The evaluator sees the cells that are decided, and the space notes which it read.

mod build;

use std::cell::{Cell, RefCell};

use heapwright_ocl::{
    AssociationId, AttributeId, ClassId, Diagram, Link, Model, ObjectId, Value, World,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::domains::Domains;
use crate::roster::Roster;

pub const MAX_CELLS: usize = 2_000_000;

pub type CellId = u32;
pub type RowId = u32;
/// A cell, and a value for it.
pub type Literal = (CellId, bool);

/// What a cell says, apart from the objects that it says it of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// The number of a value in the attribute's domain, or none for an object.
    Value(u32, Option<u32>),
    /// The number of its qualifiers among those of the association.
    Link(u32, u32),
    Before(u32, u32, u32),
}

pub type Key = (Label, SmallVec<[ObjectId; 4]>);

pub enum Meaning {
    Value(Value),
    Link(Link),
    Before(CellId, CellId),
}

/// So many of the literals must be true.
pub struct Quota {
    pub literals: Vec<Literal>,
    pub least: usize,
    pub most: usize,
}

#[derive(Clone, Copy)]
pub enum Read {
    /// What is decided in the row has a part in the result.
    Row(RowId),
    Cell(CellId),
    /// The row has no true cell yet.
    Open(RowId),
}

pub struct Space<'a> {
    pub roster: Roster,
    domains: &'a Domains,
    pub keys: Vec<Key>,
    pub meanings: Vec<Meaning>,
    pub cells: FxHashMap<Key, CellId>,
    /// Cells that are read together.
    pub rows: Vec<Vec<CellId>>,
    pub quotas: Vec<Quota>,
    attributes: FxHashMap<(ObjectId, AttributeId), RowId>,
    /// For an association, an end and an object: the row of its links, and that of their order.
    seats: FxHashMap<(AssociationId, usize, ObjectId), (RowId, Option<RowId>)>,
    /// For an object of an association class, the links that it may be.
    links: FxHashMap<ObjectId, RowId>,
    pub values: Vec<Cell<Option<bool>>>,
    pub reads: RefCell<Vec<Read>>,
}

impl Space<'_> {
    pub fn value(&self, cell: CellId) -> Option<bool> {
        self.values[cell as usize].get()
    }

    fn true_in(&self, row: RowId) -> impl Iterator<Item = CellId> {
        self.rows[row as usize].iter().copied().filter(|&cell| self.value(cell) == Some(true))
    }

    /// What the one true cell of the row means.
    fn choice(&self, row: RowId) -> Option<&Meaning> {
        let cell = self.true_in(row).next();
        self.reads.borrow_mut().push(cell.map_or(Read::Open(row), Read::Cell));
        cell.map(|cell| &self.meanings[cell as usize])
    }

    /// The pairs of links that the row's true cells put in order.
    fn befores(&self, cells: impl Iterator<Item = CellId>) -> Vec<(CellId, CellId)> {
        let pair = |cell: CellId| {
            if let Meaning::Before(a, b) = self.meanings[cell as usize] {
                Some((a, b))
            } else {
                None
            }
        };
        cells.filter_map(pair).collect()
    }

    /// Every cell is decided.
    pub fn diagram(&self, model: &Model) -> Diagram {
        let mut diagram = Diagram::default();
        for (name, &class) in self.roster.names.iter().zip(&self.roster.classes) {
            let object = diagram.create(model, name.clone(), class);
            model.stored(class).for_each(|(slot, id)| {
                diagram.set(object, slot, self.attribute(model, object, id))
            });
        }
        let chosen =
            || (0..self.keys.len() as CellId).filter(|&cell| self.value(cell) == Some(true));
        let (mut pending, mut befores) = (Vec::from_iter(chosen()), self.befores(chosen()));
        pending.retain(|&cell| matches!(self.meanings[cell as usize], Meaning::Link(_)));
        while let Some(next) =
            pending.iter().position(|cell| befores.iter().all(|(_, later)| later != cell))
        {
            let cell = pending.remove(next);
            befores.retain(|(earlier, _)| *earlier != cell);
            if let Meaning::Link(link) = &self.meanings[cell as usize] {
                diagram.insert(link.clone());
            }
        }
        diagram
    }
}

impl World for Space<'_> {
    fn class_of(&self, object: ObjectId) -> ClassId {
        self.roster.class_of(object)
    }

    fn name(&self, object: ObjectId) -> &str {
        self.roster.name(object)
    }

    fn instances(&self, model: &Model, class: ClassId) -> Value {
        self.roster.instances(model, class)
    }

    fn attribute(&self, _: &Model, object: ObjectId, attribute: AttributeId) -> Value {
        match self.attributes.get(&(object, attribute)).map(|&row| self.choice(row)) {
            None => self.domains.attributes[attribute].first().cloned().unwrap_or_default(),
            Some(Some(Meaning::Value(value))) => value.clone(),
            Some(_) => Value::Unknown,
        }
    }

    fn links(
        &self,
        association: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> Option<bool> {
        let Some(&(row, order)) = self.seats.get(&(association, end, object)) else {
            return Some(true);
        };
        self.reads.borrow_mut().extend([Some(row), order].into_iter().flatten().map(Read::Row));
        let possible =
            self.rows[row as usize].iter().copied().filter(|&cell| self.value(cell) != Some(false));
        let mut possible = SmallVec::<[CellId; 16]>::from_iter(possible);
        let mut is_in_order = true;
        if let Some(order) = order {
            let befores = self.befores(self.true_in(order));
            is_in_order = 2 * befores.len() == possible.len() * possible.len().saturating_sub(1);
            possible.sort_by_key(|cell| befores.iter().filter(|(_, later)| later == cell).count());
        }
        for cell in possible {
            if let Meaning::Link(link) = &self.meanings[cell as usize] {
                visit(link, self.value(cell).is_some());
            }
        }
        Some(is_in_order)
    }

    fn end_of(&self, link: ObjectId, end: usize) -> Value {
        match self.links.get(&link).and_then(|&row| self.choice(row)) {
            Some(Meaning::Link(link)) => Value::Object(link.ends[end]),
            _ => Value::Unknown,
        }
    }

    fn mark(&self) -> usize {
        self.reads.borrow().len()
    }

    fn forget(&self, reads: std::ops::Range<usize>) {
        self.reads.borrow_mut().drain(reads);
    }
}

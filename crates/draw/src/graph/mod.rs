//! A heap as boxes of named cells, with links between them. Nothing here has a position.

mod cells;
mod java;
mod read;
mod trim;

use std::ops::Range;

use heapwright_heap::{TypeId, Types};

pub use cells::{Leaves, quoted};

#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// In order of object number.
    pub nodes: Vec<Node>,
    /// The roots that point to a node.
    pub pins: Vec<Pin>,
    /// The other roots, as `key = 5`.
    pub values: Vec<String>,
    /// The titles of objects that the call released and that nothing points to.
    pub released: Vec<String>,
    /// The culprit's label.
    pub blame: String,
    /// How many objects were left out to keep the picture small.
    pub omitted: usize,
}

/// One object, or a group of them that is folded into one box.
#[derive(Clone, Debug)]
pub struct Node {
    pub object: usize,
    pub ty: TypeId,
    /// `node#3`, or a global's name.
    pub title: String,
    /// `#3`, or a global's name.
    pub short: String,
    /// None for a freed object, or for a global of which the heap says nothing.
    pub cells: Vec<Cell>,
    pub global: bool,
    pub freed: bool,
    /// No root and no global leads to it.
    pub leaked: bool,
    pub new: bool,
    pub culprit: bool,
    /// It is a group: `object` is its first, and its cells describe it.
    pub folded: bool,
}

/// A scalar, or a whole string.
#[derive(Clone, Debug)]
pub struct Cell {
    /// `key`, `link.next`, `slots[2]`.
    pub name: String,
    pub ty: TypeId,
    pub bits: Range<u64>,
    pub value: Value,
    /// Declared as a pointer, or holding an address.
    pub pointer: bool,
    /// It can lead to another object of its owner's kind.
    pub recursive: bool,
    pub changed: bool,
    pub culprit: bool,
    /// Without one, the layout judges what the cell does by how the links run.
    pub hint: Option<Hint>,
}

/// What a pointer does, from a caller that has seen more of the heap than the picture shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hint {
    pub course: Course,
    /// Its target hangs from it.
    pub carries: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Course {
    Below,
    Beside,
    Back,
    /// Its target is named, and no wire is drawn.
    Named,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Text(String),
    Junk,
    Null,
    /// A pointer to no object.
    Wild(u64),
    Link(Link),
    /// A pointer to the object of this name, which was left out.
    Omitted(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// An index into [`Graph::nodes`].
    pub to: usize,
    /// The bits that an interior pointer points to.
    pub part: Option<Range<u64>>,
    /// What an arrow cannot show: tag bits, or an offset at which there is no cell.
    pub note: String,
}

/// A root that points to a node.
#[derive(Clone, Debug)]
pub struct Pin {
    pub name: String,
    pub link: Link,
}

impl Graph {
    /// Every link, with the node and the cell that hold it.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize, &Link)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.flat_map(|(from, node)| node.links().map(move |(cell, link)| (from, cell, link)))
    }

    /// What a picture says in words: plain roots, and objects that it does not show.
    pub fn caption(&self) -> Vec<String> {
        const LISTED: usize = 6;
        let mut parts = self.values.clone();
        if !self.released.is_empty() {
            let mut list = self.released[..self.released.len().min(LISTED)].join(", ");
            if self.released.len() > LISTED {
                list += &format!(" and {} more", self.released.len() - LISTED);
            }
            parts.push(format!("freed: {list}"));
        }
        match self.omitted {
            0 => {}
            1 => parts.push("1 object left out".into()),
            count => parts.push(format!("{count} objects left out")),
        }
        parts
    }
}

impl Node {
    pub(crate) fn is_hinted(&self) -> bool {
        self.cells.iter().any(|cell| cell.hint.is_some())
    }

    pub fn links(&self) -> impl Iterator<Item = (usize, &Link)> {
        self.cells.iter().enumerate().filter_map(|(index, cell)| Some((index, cell.link()?)))
    }

    /// The cells that a link to this node points to. None if it points to the node as a whole.
    pub fn cells_at(&self, link: &Link) -> Option<Range<usize>> {
        let part = link.part.as_ref()?;
        let hit = |cell: &Cell| cell.bits.start < part.end && part.start < cell.bits.end;
        // Only unions put cells out of order, so the bulk of a large array can be skipped.
        let near =
            self.cells.partition_point(|cell| cell.bits.start < part.start).saturating_sub(64);
        let first = near + self.cells[near..].iter().take(128).position(hit)?;
        let count = self.cells[first..].iter().take_while(|cell| hit(cell)).count();
        (count < self.cells.len()).then_some(first..first + count)
    }
}

impl Cell {
    /// A row that stands for no memory.
    pub fn row(name: String, value: Value) -> Cell {
        Cell {
            name,
            ty: Types::VOID,
            bits: 0..0,
            pointer: matches!(value, Value::Link(_)),
            value,
            recursive: false,
            changed: false,
            culprit: false,
            hint: None,
        }
    }

    pub(crate) fn runs(&self, course: Course) -> bool {
        self.hint.is_some_and(|hint| hint.course == course)
    }

    pub fn link(&self) -> Option<&Link> {
        match &self.value {
            Value::Link(link) => Some(link),
            _ => None,
        }
    }

    /// The name around its last index: `slots[2].key` is `slots`, 2 and `.key`.
    pub fn element(&self) -> Option<(&str, usize, &str)> {
        let (array, rest) = self.name.rsplit_once('[')?;
        let (index, member) = rest.split_once(']')?;
        Some((array, index.parse().ok()?, member))
    }
}

impl Value {
    /// The value in words. A link has only its note.
    pub fn text(&self) -> String {
        match self {
            Value::Text(text) | Value::Omitted(text) => text.clone(),
            Value::Junk => "junk".into(),
            Value::Null => "∅".into(),
            Value::Wild(word) => format!("{word:#x}"),
            Value::Link(link) => link.note.clone(),
        }
    }
}

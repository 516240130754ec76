//! What calls must show each other. It starts as nothing and only grows.

use heapwright_heap::TypeId;
use heapwright_shape::ir::PredId;
use rustc_hash::FxHashMap;

use crate::code::Field;

/// How many pointers away from a call's arguments or results a cell may be shown. A walk that wants
/// more is reading its way through another call's structure, and then tables gain nothing.
const MAX_DEPTH: u8 = 3;
const MAX_CELLS: usize = 256;

/// How an object came to a machine that did not claim it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub pred: PredId,
    /// It came back from a call of `pred`, rather than into one.
    pub returned: bool,
    pub depth: u8,
    /// Its type at that moment.
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug)]
pub enum Demand {
    /// Show this cell of objects that come this way.
    Cell { origin: Origin, bit: i64, field: Field },
    /// Treat collection number `leaf` of this predicate's result so.
    Collection { pred: PredId, leaf: u32, show: Show },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Show {
    /// Only a summary.
    #[default]
    Hidden,
    /// Only a summary; but it is needed at the end, so the call chooses its elements.
    Forced,
    Elements,
}

#[derive(Clone, Debug)]
pub struct Demands {
    /// Keys of search trees are known only by their order.
    pub ordered: bool,
    cells: Vec<(Origin, i64, Field)>,
    collections: FxHashMap<(PredId, u32), Show>,
}

impl Default for Demands {
    fn default() -> Self {
        Demands { ordered: true, cells: Vec::new(), collections: FxHashMap::default() }
    }
}

impl Demands {
    /// False if the demand cannot be met.
    pub fn grant(&mut self, demand: Demand) -> bool {
        match demand {
            Demand::Cell { origin, bit, field } => {
                let new = !self.cells(origin).any(|(known, _)| known == bit);
                let granted = new && origin.depth < MAX_DEPTH && self.cells.len() < MAX_CELLS;
                if granted {
                    self.cells.push((origin, bit, field));
                }
                granted
            }
            Demand::Collection { pred, leaf, show } => {
                let known = self.collections.entry((pred, leaf)).or_default();
                std::mem::replace(known, show.max(*known)) < show
            }
        }
    }

    /// The cells to show of an object that goes this way.
    pub fn cells(&self, way: Origin) -> impl Iterator<Item = (i64, Field)> {
        let applies = move |origin: Origin| {
            Origin { depth: way.depth, ..origin } == way && way.depth <= origin.depth
        };
        self.cells
            .iter()
            .filter(move |(origin, ..)| applies(*origin))
            .map(|&(_, bit, field)| (bit, field))
    }

    pub fn show(&self, pred: PredId, leaf: u32) -> Show {
        self.collections.get(&(pred, leaf)).copied().unwrap_or_default()
    }
}

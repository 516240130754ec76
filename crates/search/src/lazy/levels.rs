//! Which numbers of nodes to search. A declared size says nothing of them, so they are tried
//! upward until the validator wants no more, or instances have come and stopped coming.

use super::search::Search;
use super::sketch::Sketch;
use super::{Extent, Quest, Remarks, Sizing};
use crate::error::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Found,
    /// It has worked for a while, and can go on.
    Paused,
    Done,
}

pub struct Levels {
    extent: Extent,
    pub nodes: u32,
    any_found: bool,
    pub remarks: Remarks,
}

impl Levels {
    pub fn new(extent: Extent) -> Levels {
        let nodes = if let Sizing::Nodes = extent.sizing { extent.size } else { 0 };
        Levels { extent, nodes, any_found: false, remarks: Remarks::default() }
    }

    /// Takes the outcome of a level, and is true if there is another.
    pub fn step(&mut self, found: bool, wanted_more: bool) -> bool {
        let Extent { sizing, size } = self.extent;
        if let Sizing::Nodes = sizing {
            return false;
        }
        self.any_found |= found;
        let is_spent = self.nodes > size && self.any_found && !found || self.nodes >= 2 * size + 4;
        if wanted_more && is_spent {
            self.remarks.object_limit = Some(self.nodes);
        }
        self.nodes += 1;
        wanted_more && !is_spent
    }
}

/// Every heap that a validator accepts, one after another.
pub struct Validation<'a> {
    pub(super) search: Search<'a>,
    levels: Levels,
    found: bool,
    pub sketch: Sketch,
}

impl<'a> Validation<'a> {
    pub fn new(quest: Quest<'a>) -> Result<Self, Error> {
        let levels = Levels::new(quest.extent);
        let search = Search::new(quest, levels.nodes)?;
        Ok(Validation { search, levels, found: false, sketch: Sketch::default() })
    }

    /// After `Found`, the heap is in `sketch`.
    pub fn advance(&mut self) -> Result<Progress, Error> {
        let progress = self.search.advance()?;
        match progress {
            Progress::Found => {
                self.found = true;
                self.search.sketch(&mut self.sketch);
            }
            Progress::Done => {
                self.levels.remarks.absorb(self.search.remarks.clone());
                if self.levels.step(std::mem::take(&mut self.found), self.search.wanted_more) {
                    self.search = Search::new(self.search.quest.clone(), self.levels.nodes)?;
                    return Ok(Progress::Paused);
                }
            }
            Progress::Paused => {}
        }
        Ok(progress)
    }

    pub fn remarks(&self) -> Remarks {
        let mut remarks = self.levels.remarks.clone();
        remarks.absorb(self.search.remarks.clone());
        remarks
    }
}

//! The cells that are decided, in order and with their reasons, and what the quotas make of them.

use crate::space::{CellId, Literal, Meaning, Quota, Space};

/// Cells whose values cannot all stand.
pub type Conflict = Vec<CellId>;

#[derive(Clone)]
enum Reason {
    Decision,
    /// The quota's earlier literals that had this truth.
    Quota(usize, bool),
    Cells(Vec<CellId>),
}

pub struct Trail<'a> {
    space: &'a Space<'a>,
    pub cells: Vec<CellId>,
    /// Where each level starts.
    levels: Vec<usize>,
    places: Vec<usize>,
    reasons: Vec<Reason>,
    /// For each cell: its quotas, and the value with which it counts in each.
    quotas_of: Vec<Vec<(usize, bool)>>,
    /// For each quota: how many literals are false, and how many true.
    tallies: Vec<[usize; 2]>,
    /// The quotas that need true literals, each with a weight that goes up when it fails.
    weights: Vec<(usize, u32)>,
    /// For each link, the cells that put it before another.
    successors: Vec<Vec<(CellId, CellId)>>,
    propagated: Option<usize>,
    marks: Vec<bool>,
}

impl<'a> Trail<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let count = space.keys.len();
        let (mut quotas_of, mut successors) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for (at, quota) in space.quotas.iter().enumerate() {
            quota
                .literals
                .iter()
                .for_each(|&(cell, value)| quotas_of[cell as usize].push((at, value)));
        }
        for (meaning, cell) in space.meanings.iter().zip(0..) {
            if let Meaning::Before(earlier, later) = *meaning {
                successors[earlier as usize].push((cell, later));
            }
        }
        Trail {
            space,
            cells: Vec::new(),
            levels: Vec::new(),
            places: vec![0; count],
            reasons: vec![Reason::Decision; count],
            quotas_of,
            tallies: vec![[0, 0]; space.quotas.len()],
            weights: (0..space.quotas.len())
                .filter(|&at| space.quotas[at].least > 0)
                .map(|at| (at, 0))
                .collect(),
            successors,
            propagated: None,
            marks: vec![false; count],
        }
    }

    pub fn level(&self) -> usize {
        self.levels.len()
    }

    pub fn level_of(&self, cell: CellId) -> usize {
        self.levels.partition_point(|&start| start <= self.places[cell as usize])
    }

    pub fn decisions(&self) -> Vec<CellId> {
        self.levels.iter().map(|&start| self.cells[start]).collect()
    }

    pub fn decide(&mut self, literal: Literal) {
        self.levels.push(self.cells.len());
        self.assign(literal, Reason::Decision);
    }

    pub fn imply(&mut self, literal: Literal, reason: Vec<CellId>) {
        self.assign(literal, Reason::Cells(reason));
    }

    fn assign(&mut self, (cell, value): Literal, reason: Reason) {
        let at = cell as usize;
        self.space.values[at].set(Some(value));
        (self.places[at], self.reasons[at]) = (self.cells.len(), reason);
        self.cells.push(cell);
        self.quotas_of[at]
            .iter()
            .for_each(|&(quota, own)| self.tallies[quota][usize::from(own == value)] += 1);
    }

    pub fn undo(&mut self, level: usize) {
        let Some(&start) = self.levels.get(level) else { return };
        for cell in self.cells.drain(start..) {
            let value = self.space.values[cell as usize].take() == Some(true);
            self.quotas_of[cell as usize]
                .iter()
                .for_each(|&(quota, own)| self.tallies[quota][usize::from(own == value)] -= 1);
        }
        self.levels.truncate(level);
        self.propagated = self.propagated.min(Some(start));
    }

    fn is_short(&self, quota: usize) -> bool {
        self.tallies[quota][1] < self.space.quotas[quota].least
    }

    pub fn is_needed(&self, cell: CellId) -> bool {
        self.quotas_of[cell as usize].iter().any(|&(quota, _)| self.is_short(quota))
    }

    /// The heaviest quota that lacks true literals, with its weight.
    pub fn neediest(&self) -> Option<(&'a Quota, u32)> {
        let short = self.weights.iter().rev().filter(|(quota, _)| self.is_short(*quota));
        short
            .max_by_key(|(_, weight)| weight)
            .map(|&(quota, weight)| (&self.space.quotas[quota], weight))
    }

    pub fn propagate(&mut self) -> Option<Conflict> {
        if self.propagated.is_none() {
            self.propagated = Some(0);
            if let Some(conflict) = (0..self.tallies.len()).find_map(|quota| self.enforce(quota)) {
                return Some(conflict);
            }
        }
        while let Some(&cell) = self.propagated.and_then(|next| self.cells.get(next)) {
            let quotas = 0..self.quotas_of[cell as usize].len();
            let conflict =
                quotas.into_iter().find_map(|at| self.enforce(self.quotas_of[cell as usize][at].0));
            if let Some(conflict) = conflict.or_else(|| self.cycle(cell)) {
                return Some(conflict);
            }
            self.propagated = self.propagated.map(|next| next + 1);
        }
        None
    }

    fn enforce(&mut self, at: usize) -> Option<Conflict> {
        let (space, [falses, trues]) = (self.space, self.tallies[at]);
        let Quota { literals, least, most } = &space.quotas[at];
        if trues > *most || literals.len() - falses < *least {
            if let Ok(found) = self.weights.binary_search_by_key(&at, |(quota, _)| *quota) {
                self.weights[found].1 += 1;
            }
            return Some(self.literals_of(at, trues > *most).collect());
        } else if trues + falses < literals.len()
            && (trues == *most || literals.len() - falses == *least)
        {
            let is_full = trues == *most;
            for &(cell, value) in literals.iter().filter(|(cell, _)| space.value(*cell).is_none()) {
                self.assign((cell, value != is_full), Reason::Quota(at, is_full));
            }
        }
        None
    }

    fn literals_of(&self, quota: usize, truth: bool) -> impl Iterator<Item = CellId> + use<'a> {
        let space = self.space;
        let literals = space.quotas[quota].literals.iter();
        literals
            .filter(move |&&(cell, value)| space.value(cell) == Some(value == truth))
            .map(|&(cell, _)| cell)
    }

    /// The cycle in the order of links that this cell closes.
    fn cycle(&self, cell: CellId) -> Option<Conflict> {
        let is_true = |cell| self.space.value(cell) == Some(true);
        let (&Meaning::Before(start, next), true) =
            (&self.space.meanings[cell as usize], is_true(cell))
        else {
            return None;
        };
        let (mut pending, mut seen) = (vec![(next, vec![cell])], vec![next]);
        while let Some((link, path)) = pending.pop() {
            if link == start {
                return Some(path);
            }
            for &(step, later) in
                self.successors[link as usize].iter().filter(|(step, _)| is_true(*step))
            {
                if !seen.contains(&later) {
                    seen.push(later);
                    pending.push((later, [&path[..], &[step]].concat()));
                }
            }
        }
        None
    }

    /// The decisions from which these cells follow, earliest first.
    pub fn decisions_behind(&mut self, conflict: &[CellId]) -> Vec<CellId> {
        conflict.iter().for_each(|&cell| self.marks[cell as usize] = true);
        let mut decisions = Vec::new();
        for (place, &cell) in self.cells.iter().enumerate().rev() {
            if !std::mem::take(&mut self.marks[cell as usize]) {
                continue;
            }
            match &self.reasons[cell as usize] {
                Reason::Decision => decisions.push(cell),
                Reason::Cells(cells) => {
                    cells.iter().for_each(|&cause| self.marks[cause as usize] = true)
                }
                &Reason::Quota(quota, truth) => {
                    for cause in self
                        .literals_of(quota, truth)
                        .filter(|&cause| self.places[cause as usize] < place)
                    {
                        self.marks[cause as usize] = true;
                    }
                }
            }
        }
        decisions.reverse();
        decisions
    }
}

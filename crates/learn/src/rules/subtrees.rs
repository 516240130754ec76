//! What each call would return: its nodes in order, their number and their height.

use rustc_hash::FxHashMap;

use crate::skeleton::{Order, Site, Skeleton};

pub struct Subtrees {
    callees: FxHashMap<(usize, Site), u32>,
    /// For each row, the rows behind its joining edges.
    pub children: Vec<Vec<u32>>,
    pub sizes: Vec<u32>,
    pub heights: Vec<u32>,
    /// For each row at which a structure starts, its rows in the order returned.
    sequences: FxHashMap<u32, Vec<u32>>,
}

impl Subtrees {
    pub fn of(skeleton: &Skeleton) -> Subtrees {
        let count = skeleton.rows.len();
        let mut all = Subtrees {
            callees: FxHashMap::default(),
            children: vec![Vec::new(); count],
            sizes: vec![1; count],
            heights: vec![1; count],
            sequences: FxHashMap::default(),
        };
        let mut starts = Vec::new();
        for index in (skeleton.survey.examples.valid.len()..count).rev() {
            let row = &skeleton.rows[index];
            let (via, caller) = (row.via as usize, row.caller.row as usize);
            all.callees.insert((via, row.caller), index as u32);
            all.children[index].reverse();
            if skeleton.edges[via].joins {
                all.children[caller].push(index as u32);
                all.sizes[caller] += all.sizes[index];
                all.heights[caller] = all.heights[caller].max(all.heights[index] + 1);
            } else {
                starts.push(index as u32);
            }
        }
        let parts = 0..skeleton.parts.len();
        let lefts: Vec<_> = parts.map(|part| skeleton.edge_before_node(part)).collect();
        for start in starts {
            let left = lefts[skeleton.row(start).part as usize];
            all.sequences.insert(start, all.in_order(skeleton, start, left));
        }
        all
    }

    fn in_order(&self, skeleton: &Skeleton, start: u32, left: Option<usize>) -> Vec<u32> {
        let (mut rows, mut pending) = (Vec::new(), vec![(start, false)]);
        while let Some((row, is_opened)) = pending.pop() {
            if is_opened {
                rows.push(row);
                continue;
            }
            let children = &self.children[row as usize];
            let is_before = |child: &&u32| Some(skeleton.row(**child).via as usize) == left;
            pending.extend(children.iter().rev().filter(|c| !is_before(c)).map(|&c| (c, false)));
            pending.push((row, true));
            pending.extend(children.iter().filter(is_before).map(|&child| (child, false)));
        }
        rows
    }

    pub fn callee(&self, edge: usize, site: Site) -> Option<u32> {
        self.callees.get(&(edge, site)).copied()
    }

    /// The nodes behind an edge that does not join.
    pub fn behind(&self, edge: usize, site: Site) -> &[u32] {
        self.callee(edge, site).and_then(|row| self.sequences.get(&row)).map_or(&[], Vec::as_slice)
    }

    pub fn height_behind(&self, edge: usize, row: u32) -> i128 {
        self.callee(edge, Site::of(row)).map_or(0, |child| self.heights[child as usize].into())
    }
}

impl Skeleton<'_> {
    /// The edge whose nodes are returned before the node itself.
    pub fn edge_before_node(&self, part: usize) -> Option<usize> {
        self.branches(part).filter(|_| self.order != Order::NodeFirst).map(|[left, _]| left)
    }
}

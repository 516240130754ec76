//! The blocks of one function as a graph: their order, their loops, and where their ways meet again.

use std::collections::BTreeSet;

use heapwright_machine::ir::Block;

pub struct Flow {
    pub successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
    /// The blocks that can run. Each comes after those that it leads to, but for the heads of loops.
    pub postorder: Vec<usize>,
    rank: Vec<usize>,
    /// The first block that every way from each to the end has. None where that is the end itself.
    pub join: Vec<Option<usize>>,
    /// The blocks whose ways out decide whether each runs.
    pub controllers: Vec<Vec<usize>>,
}

const UNSEEN: usize = usize::MAX;

/// Adds what a node leads to, and then the node.
fn search(start: usize, edges: &[Vec<usize>], rank: &mut [usize], order: &mut Vec<usize>) {
    let mut stack = vec![(start, 0)];
    rank[start] = 0;
    while let Some((node, next)) = stack.pop() {
        match edges[node].get(next) {
            Some(&child) => {
                stack.push((node, next + 1));
                if rank[child] == UNSEEN {
                    rank[child] = 0;
                    stack.push((child, 0));
                }
            }
            None => {
                rank[node] = order.len();
                order.push(node);
            }
        }
    }
}

fn reversed(edges: &[Vec<usize>], nodes: &[usize]) -> Vec<Vec<usize>> {
    let mut back = vec![Vec::new(); edges.len()];
    nodes.iter().for_each(|&from| edges[from].iter().for_each(|&to| back[to].push(from)));
    back
}

impl Flow {
    pub fn of(blocks: &[Block]) -> Flow {
        let successors = Vec::from_iter(blocks.iter().map(|block| block.exit.0.targets()));
        let (mut rank, mut postorder) = (vec![UNSEEN; blocks.len()], Vec::new());
        if !blocks.is_empty() {
            search(0, &successors, &mut rank, &mut postorder);
        }
        let predecessors = reversed(&successors, &postorder);
        let (join, controllers) = Default::default();
        let mut flow = Flow { successors, predecessors, postorder, rank, join, controllers };
        flow.find_joins();
        flow
    }

    /// Whether a jump goes back to the head of a loop.
    pub fn goes_back(&self, from: usize, to: usize) -> bool {
        self.rank[from] <= self.rank[to]
    }

    pub fn is_head(&self, block: usize) -> bool {
        self.predecessors[block].iter().any(|&from| self.goes_back(from, block))
    }

    pub fn loop_at(&self, head: usize) -> BTreeSet<usize> {
        let latches = self.predecessors[head].iter().filter(|&&from| self.goes_back(from, head));
        let (mut body, mut pending) = (BTreeSet::from([head]), Vec::from_iter(latches.copied()));
        while let Some(block) = pending.pop() {
            if body.insert(block) {
                pending.extend(&self.predecessors[block]);
            }
        }
        body
    }

    /// Post-dominators, by the method of Cooper, Harvey and Kennedy. A loop with no way out is given one.
    fn find_joins(&mut self) {
        let (end, mut onward) = (self.successors.len(), self.successors.clone());
        onward.push(Vec::new());
        let (mut back, mut rank) = (reversed(&onward, &self.postorder), vec![UNSEEN; end + 1]);
        let lasts = self.postorder.iter().filter(|&&block| self.successors[block].is_empty());
        for &block in lasts.chain(&self.postorder) {
            if rank[block] == UNSEEN {
                search(block, &back, &mut rank, &mut Vec::new());
                onward[block].push(end);
                back[end].push(block);
            }
        }
        let (mut rank, mut order, mut join) =
            (vec![UNSEEN; end + 1], Vec::new(), vec![UNSEEN; end + 1]);
        search(end, &back, &mut rank, &mut order);
        join[end] = end;
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            for &block in order.iter().rev().skip(1) {
                let meet = |mut a: usize, mut b: usize| {
                    while a != b {
                        if rank[a] < rank[b] { a = join[a] } else { b = join[b] }
                    }
                    a
                };
                let known = onward[block].iter().copied().filter(|&next| join[next] != UNSEEN);
                let met = known.reduce(meet).unwrap_or(end);
                is_changing |= std::mem::replace(&mut join[block], met) != met;
            }
        }
        self.controllers = vec![Vec::new(); end];
        for &block in &self.postorder {
            for mut at in onward[block].iter().copied() {
                while at != join[block] && at != end {
                    self.controllers[at].push(block);
                    at = join[at];
                }
            }
        }
        self.join = join[..end].iter().map(|&block| (block < end).then_some(block)).collect();
    }
}

//! Picks the links that give the picture its shape, and says how every link is to be drawn.

use std::collections::{HashMap, HashSet};

use heapwright_heap::TypeId;

use super::roles::{Roles, field, starts};
use crate::graph::{Cell, Course, Graph};

/// Past this many stray links to one node, naming it is clearer than drawing them.
const CROWD: usize = 8;

/// How a link is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// To a child below.
    Down,
    /// To a child on the right.
    Right,
    /// Back along the link by which its owner hangs in the forest.
    Return,
    /// Through a field that usually leads back, but to somewhere else.
    Back,
    Cross,
    /// Not drawn: the cell names its target.
    Named,
}

/// The node and the cell that a node hangs from.
type Parent = Option<(usize, usize)>;

pub(super) struct Forest {
    pub parent: Vec<Parent>,
    /// Every node, parents before their children.
    pub order: Vec<usize>,
    /// For each node and cell, if it holds a link.
    pub ways: Vec<Vec<Option<Way>>>,
    /// For each node, the cells along its bottom edge, in order. Children hang below these.
    pub feet: Vec<Vec<usize>>,
    /// The tops of the trees, in reading order.
    pub tops: Vec<usize>,
}

impl Forest {
    /// One forest for each panel.
    pub fn span(graphs: &[&Graph]) -> Vec<Forest> {
        let roles = Roles::judge(graphs);
        let mut forests: Vec<_> = graphs.iter().map(|graph| Forest::new(graph, &roles)).collect();
        let express = express_arrays(graphs, &forests);
        for (forest, graph) in forests.iter_mut().zip(graphs) {
            forest.choose_feet(graph, &roles, &express);
            forest.choose_ways(graph, &roles);
        }
        forests
    }

    /// Each node hangs from its deepest predecessor, so that shortcuts such as a tail pointer do
    /// not pull it out of its chain.
    fn new(graph: &Graph, roles: &Roles) -> Forest {
        let nodes = &graph.nodes;
        let mut forward = vec![Vec::new(); nodes.len()];
        for (from, cell, link) in graph.links() {
            let apart = roles.is_sentinel(graph, link.to) || roles.is_sentinel(graph, from);
            let same_side = nodes[from].leaked == nodes[link.to].leaked;
            let held = &nodes[from].cells[cell];
            let may_carry = || !apart && same_side && !roles.is_back(held);
            if held.hint.map_or_else(may_carry, |hint| hint.carries) {
                forward[from].push((cell, link.to));
            }
        }
        let (order, found) = topological(&forward, &starts(graph));
        let mut parent: Vec<Parent> = vec![None; nodes.len()];
        let (mut depth, mut done) = (vec![0; nodes.len()], vec![false; nodes.len()]);
        for &from in &order {
            done[from] = true;
            for &(cell, to) in forward[from].iter().filter(|&&(_, to)| !done[to]) {
                let earlier = parent[to].is_some_and(|(rival, _)| found[from] < found[rival]);
                if depth[from] + 1 > depth[to] || (depth[from] + 1 == depth[to] && earlier) {
                    (parent[to], depth[to]) = (Some((from, cell)), depth[from] + 1);
                }
            }
        }
        let mut tops: Vec<usize> = (0..nodes.len()).filter(|&n| parent[n].is_none()).collect();
        tops.sort_by_key(|&top| (nodes[top].leaked, roles.is_sentinel(graph, top), found[top]));
        Forest { parent, order, ways: Vec::new(), feet: vec![Vec::new(); nodes.len()], tops }
    }

    fn choose_feet(&mut self, graph: &Graph, roles: &Roles, express: &HashSet<Array>) {
        let mut branches = vec![false; graph.nodes.len()];
        for &index in self.order.iter().rev() {
            let node = &graph.nodes[index];
            let cells = &node.cells;
            let onward = |&cell: &usize| cells[cell].recursive && !roles.is_back(&cells[cell]);
            let plain = |&cell: &usize| array(&cells[cell]).is_none_or(|a| !express.contains(&a.0));
            let slots: Vec<usize> = (0..cells.len()).filter(onward).filter(plain).collect();
            let hangs = |&(cell, to): &(usize, usize)| self.parent[to] == Some((index, cell));
            let children: Vec<_> =
                node.links().map(|(c, link)| (c, link.to)).filter(hangs).collect();
            let lone = |cell: usize| cells[cell].element().is_none();

            branches[index] = slots.iter().any(|&s| field(&cells[s]) != field(&cells[slots[0]]));
            self.feet[index] = if node.is_hinted() {
                (0..cells.len()).filter(|&cell| cells[cell].runs(Course::Below)).collect()
            } else if branches[index] {
                slots
            } else if (0..cells.len()).any(|cell| onward(&cell)) {
                // The chain needs the room on the right, so what its links carry goes below.
                let carried = |cell: &usize| !cells[*cell].recursive && lone(*cell);
                children.iter().map(|&(cell, _)| cell).filter(carried).collect()
            } else {
                match children[..] {
                    [(cell, child)] if branches[child] && lone(cell) => vec![cell],
                    _ => Vec::new(),
                }
            };
        }
    }

    fn choose_ways(&mut self, graph: &Graph, roles: &Roles) {
        self.ways = graph.nodes.iter().map(|node| vec![None; node.cells.len()]).collect();
        let mut strays = vec![Vec::new(); graph.nodes.len()];
        let mut returned = vec![false; graph.nodes.len()];
        for (from, index, link) in graph.links() {
            let cell = &graph.nodes[from].cells[index];
            let at_foot = self.feet[from].binary_search(&index).is_ok();
            let to_parent = self.parent[from].is_some_and(|(parent, _)| parent == link.to);
            let way = if self.parent[link.to] == Some((from, index)) {
                if at_foot { Way::Down } else { Way::Right }
            } else if cell.runs(Course::Named) || roles.is_sentinel(graph, link.to) {
                Way::Named
            } else if !roles.is_back(cell) {
                Way::Cross
            } else if to_parent && !std::mem::replace(&mut returned[from], true) {
                Way::Return
            } else {
                Way::Back
            };
            let marked = cell.changed || cell.culprit || graph.nodes[link.to].freed;
            if matches!(way, Way::Cross | Way::Back) && !marked {
                strays[link.to].push((from, index));
            }
            self.ways[from][index] = Some(way);
        }
        for (from, cell) in strays.into_iter().filter(|links| links.len() > CROWD).flatten() {
            self.ways[from][cell] = Some(Way::Named);
        }
    }
}

/// The nodes in an order in which only links that close a cycle run backward, and when a
/// depth-first walk found each.
fn topological(forward: &[Vec<(usize, usize)>], starts: &[usize]) -> (Vec<usize>, Vec<usize>) {
    let mut found = vec![usize::MAX; forward.len()];
    let (mut finished, mut clock) = (Vec::new(), 0);
    for &start in starts {
        let mut stack = if found[start] == usize::MAX { vec![(start, 0)] } else { continue };
        while let Some((at, next)) = stack.pop() {
            if next == 0 {
                (found[at], clock) = (clock, clock + 1);
            }
            let Some(&(_, to)) = forward[at].get(next) else {
                finished.push(at);
                continue;
            };
            stack.push((at, next + 1));
            if found[to] == usize::MAX {
                stack.push((to, 0));
            }
        }
    }
    finished.reverse();
    (finished, found)
}

type Array<'a> = (TypeId, &'a str);

/// The array of which a cell is an element, and its index.
fn array(cell: &Cell) -> Option<(Array<'_>, usize)> {
    cell.element().map(|(name, index, _)| ((cell.ty, name), index))
}

/// Arrays of links whose first element makes a chain, along which the others only jump ahead.
fn express_arrays<'a>(graphs: &[&'a Graph], forests: &[Forest]) -> HashSet<Array<'a>> {
    #[derive(Default)]
    struct Tally {
        jumps: usize,
        children: usize,
        chained: bool,
        lengths: HashSet<usize>,
    }
    let mut tallies: HashMap<Array, Tally> = HashMap::new();
    for (graph, forest) in graphs.iter().zip(forests) {
        for (from, node) in graph.nodes.iter().enumerate() {
            let mut lengths = HashMap::new();
            for (at, cell) in node.cells.iter().enumerate().filter(|(_, cell)| cell.recursive) {
                let Some((array, index)) = array(cell) else { continue };
                lengths.insert(array, index + 1);
                let Some(link) = cell.link() else { continue };
                let tally = tallies.entry(array).or_default();
                match (forest.parent[link.to], index) {
                    (parent, 0) => tally.chained |= parent == Some((from, at)),
                    (Some(parent), _) if parent == (from, at) => tally.children += 1,
                    (Some(_), _) => tally.jumps += 1,
                    (None, _) => {}
                }
            }
            for (array, length) in lengths {
                tallies.entry(array).or_default().lengths.insert(length);
            }
        }
    }
    let express = |tally: &Tally| {
        let pair = tally.lengths.iter().all(|&length| length == 2);
        tally.jumps > tally.children || (tally.children == 0 && tally.chained && !pair)
    };
    tallies.into_iter().filter(|(_, tally)| express(tally)).map(|(array, _)| array).collect()
}

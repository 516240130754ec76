//! What each pointer field does, judged by how the links run and never by its name.
//!
//! The panels of one picture are judged together, so that a field is drawn the same way in each.

use std::collections::{HashMap, HashSet};

use heapwright_heap::TypeId;

use crate::graph::{Cell, Course, Graph};

/// A field, wherever its record is embedded: its type and the last part of its name.
pub(super) type Field<'a> = (TypeId, &'a str);

pub(super) fn field(cell: &Cell) -> Field<'_> {
    (cell.ty, cell.name.rsplit('.').next().unwrap_or_default())
}

pub(super) struct Roles<'a> {
    /// Fields that lead back to where their owner was reached from.
    back: HashSet<Field<'a>>,
    /// The numbers of objects that stand in for null.
    sentinels: HashSet<usize>,
}

impl<'a> Roles<'a> {
    pub fn judge(graphs: &[&'a Graph]) -> Self {
        let mut roles = Roles { back: HashSet::new(), sentinels: HashSet::new() };
        if graphs.iter().flat_map(|graph| &graph.nodes).any(|node| node.is_hinted()) {
            return roles;
        }
        let joined =
            |graph: &&Graph| graph.links().map(|(from, _, link)| (from, link.to)).collect();
        let pairs: Vec<HashSet<(usize, usize)>> = graphs.iter().map(joined).collect();
        for (graph, pairs) in graphs.iter().zip(&pairs) {
            roles.find_sentinels(graph, pairs);
        }
        for (graph, pairs) in graphs.iter().zip(&pairs) {
            roles.find_converging(graph, pairs);
        }
        let mut votes = HashMap::new();
        for (age, graph) in graphs.iter().rev().enumerate() {
            // An earlier heap is the likelier to be well formed.
            roles.vote(graph, 2 + age as i64, &mut votes);
        }
        roles.back.extend(votes.into_iter().filter(|&(_, sum)| sum < 0).map(|(field, _)| field));
        roles
    }

    pub fn is_back(&self, cell: &Cell) -> bool {
        cell.hint.map_or_else(|| self.back.contains(&field(cell)), |_| cell.runs(Course::Back))
    }

    pub fn is_sentinel(&self, graph: &Graph, node: usize) -> bool {
        let node = &graph.nodes[node];
        !node.freed && self.sentinels.contains(&node.object)
    }

    /// A sentinel leads next to nowhere, yet many point to it: through one field of several
    /// objects, or several fields of one.
    fn find_sentinels(&mut self, graph: &Graph, pairs: &HashSet<(usize, usize)>) {
        let mut incoming = vec![Vec::new(); graph.nodes.len()];
        for (from, cell, link) in graph.links() {
            if !pairs.contains(&(link.to, from)) {
                incoming[link.to].push((from, &graph.nodes[from].cells[cell]));
            }
        }
        for (index, (node, incoming)) in graph.nodes.iter().zip(incoming).enumerate() {
            let exits = node.links().filter(|(_, link)| link.to != index).count();
            if incoming.len() < if node.global { 2 } else { 3 } || exits > 1 {
                continue;
            }
            let (mut fields, mut owners) = (HashSet::new(), HashSet::new());
            let repeats =
                incoming.iter().filter(|(_, cell)| cell.recursive).any(|&(from, cell)| {
                    !fields.insert(field(cell))
                        || (cell.element().is_none() && !owners.insert(from))
                });
            if repeats {
                self.sentinels.insert(node.object);
            }
        }
    }

    /// A field through which two objects answer the same one leads upward, wherever the roots are.
    fn find_converging(&mut self, graph: &'a Graph, pairs: &HashSet<(usize, usize)>) {
        let mut seen = HashSet::new();
        let mut balance: HashMap<Field, i64> = HashMap::new();
        let mut converging = Vec::new();
        for (from, cell, link) in graph.links() {
            if from == link.to || self.is_sentinel(graph, link.to) {
                continue;
            }
            let field = field(&graph.nodes[from].cells[cell]);
            let answered = pairs.contains(&(link.to, from));
            *balance.entry(field).or_default() += if answered { 1 } else { -1 };
            if answered && !seen.insert((field, link.to, link.part.clone())) {
                converging.push((field, link.to));
            }
        }
        for (field, to) in converging {
            // A list that loops back by one step also converges, but has only one way forward.
            let exits = graph.nodes[to].links().map(|(cell, _)| &graph.nodes[to].cells[cell]);
            if balance[&field] > 0 && exits.filter(|&c| self::field(c) != field).nth(1).is_some() {
                self.back.insert(field);
            }
        }
    }

    /// Walks depth first. A field gains for finding an object, and loses for pointing straight back.
    fn vote(&self, graph: &'a Graph, weight: i64, votes: &mut HashMap<Field<'a>, i64>) {
        let mut seen = vec![false; graph.nodes.len()];
        for start in starts(graph) {
            let mut stack: Vec<(usize, Option<(usize, Field)>)> = vec![(start, None)];
            while let Some((at, via)) = stack.pop() {
                if self.is_sentinel(graph, at) || std::mem::replace(&mut seen[at], true) {
                    continue;
                }
                if let Some((_, used)) = via {
                    *votes.entry(used).or_default() += weight;
                }
                let first = stack.len();
                for (cell, link) in graph.nodes[at].links() {
                    let cell = &graph.nodes[at].cells[cell];
                    if via.is_some_and(|(from, used)| from == link.to && used != field(cell)) {
                        *votes.entry(field(cell)).or_default() -= weight;
                    } else if !self.is_back(cell) {
                        stack.push((link.to, Some((at, field(cell)))));
                    }
                }
                stack[first..].reverse();
            }
        }
    }
}

/// Where walks begin, best first: roots and globals that nothing points to, the other roots, and
/// then every node.
pub(super) fn starts(graph: &Graph) -> Vec<usize> {
    let all = 0..graph.nodes.len();
    let mut pointed_to = vec![false; all.len()];
    graph.links().for_each(|(_, _, link)| pointed_to[link.to] = true);
    let globals = all.clone().filter(|&node| graph.nodes[node].global);
    let pins = graph.pins.iter().map(|pin| pin.link.to);
    let tops = globals.clone().filter(|&node| !pointed_to[node]);
    tops.chain(pins).chain(globals).chain(all).collect()
}

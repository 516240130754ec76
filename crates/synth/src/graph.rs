//! The states that calls reach, each with the call that first did.

use heapwright_logic::{Closure, Projection};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::scene::{Scene, Shape};

/// One path through one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub op: usize,
    pub answers: Box<[u32]>,
    /// Which of the things that the client may then hold it goes on with.
    pub holding: usize,
}

pub struct Node {
    shape: usize,
    facts: Projection,
    pub edge: Edge,
}

/// Why some sequences were not followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cut {
    /// An op, and a noun phrase.
    NotModelled(usize, String),
    /// An argument gave the size of an object, and was not small.
    Large,
    /// The same, for the length of a loop.
    Long,
    Objects,
}

pub struct Graph {
    /// Each with its nodes.
    shapes: IndexMap<Shape, Vec<usize>, FxBuildHasher>,
    pub nodes: Vec<Node>,
    /// Where the nodes end that each number of calls reaches. Any beyond are of a level that is unfinished.
    pub levels: Vec<usize>,
    /// Each with the fewest calls that meet it.
    pub cuts: IndexMap<Cut, usize, FxBuildHasher>,
    pub bytes: usize,
}

impl Graph {
    pub fn new() -> Graph {
        let (shapes, nodes, cuts) = Default::default();
        let mut graph = Graph { shapes, nodes, levels: vec![1], cuts, bytes: 0 };
        graph.add(Shape::default(), Projection::default(), Edge::default());
        graph
    }

    pub fn scene(&self, node: usize) -> Scene<'_> {
        let Node { shape, facts, .. } = &self.nodes[node];
        Scene {
            shape: self
                .shapes
                .get_index(*shape)
                .map_or_else(|| unreachable!("a node has a shape"), |found| found.0),
            facts,
            is_first: node == 0,
        }
    }

    /// The nodes that it takes this many calls to reach.
    pub fn level(&self, calls: usize) -> std::ops::Range<usize> {
        calls.checked_sub(1).map_or(0, |before| self.levels[before])..self.levels[calls]
    }

    /// The most calls of which every sequence has been followed.
    pub fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn shape_count(&self) -> usize {
        self.shapes.len()
    }

    /// Whether a node has all of these states already.
    pub fn includes(&self, shape: &Shape, facts: &Closure) -> bool {
        self.shapes
            .get(shape)
            .is_some_and(|nodes| nodes.iter().any(|&node| self.nodes[node].facts.includes(facts)))
    }

    pub fn add(&mut self, shape: Shape, facts: Projection, edge: Edge) {
        self.bytes += size_of::<Node>() + facts.bytes() + size_of_val(&*edge.answers);
        let size = shape.bytes();
        let entry = self.shapes.entry(shape);
        let shape = entry.index();
        let nodes = entry.or_default();
        self.bytes += if nodes.is_empty() { size } else { 0 };
        nodes.push(self.nodes.len());
        self.nodes.push(Node { shape, facts, edge });
    }

    /// The edges that lead to a node, first to last.
    pub fn way_to(&self, node: usize) -> Vec<Edge> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node].edge.from));
        let mut edges = Vec::from_iter(
            nodes.take_while(|&node| node > 0).map(|node| self.nodes[node].edge.clone()),
        );
        edges.reverse();
        edges
    }
}

//! Pictures of heaps, in three steps that can be used apart: [`graph`] reads a heap into boxes and
//! links, [`layout`] gives them coordinates, and the writers make SVG or DOT.
//!
//! Internal to heapwright; this interface may change in any release.

mod dot;
pub mod graph;
mod infer;
pub mod layout;
mod svg;

use heapwright_heap::{Heap, Root, Schema};

use graph::Graph;
pub use infer::infer_types;
pub use svg::escape;

/// The most objects that one panel shows.
pub const MAX_OBJECTS: usize = 500;

/// A heap, and the named values through which it is seen.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    pub schema: &'a Schema,
    pub heap: &'a Heap,
    pub roots: &'a [Root],
    /// One for each root.
    pub args: &'a [i128],
}

/// What a finding blames.
#[derive(Clone, Debug, Default)]
pub struct Culprit {
    pub object: Option<usize>,
    /// An object, and the bit offset of one of its scalars.
    pub fields: Vec<(usize, u64)>,
    /// A few words, such as the name of the check that failed.
    pub label: String,
}

/// A self-contained picture of one heap.
pub fn svg(scene: &Scene, title: &str) -> String {
    finding(title, "", scene, None, &Culprit::default())
}

/// A picture of a graph that the caller has cut down or renamed.
pub fn of_graph(title: &str, subtitle: &str, graph: &Graph) -> String {
    svg::write(title, subtitle, &[("", graph)])
}

/// The same boxes and links, for Graphviz to lay out.
pub fn dot(scene: &Scene, title: &str) -> String {
    dot::write(&Graph::read(scene, None, &Culprit::default()).nearest(MAX_OBJECTS), title)
}

/// The heap before and after a call, with the changes and the culprit marked on the last panel.
///
/// `after` keeps the object numbers of `before`, adds new objects at the end, marks released ones
/// `freed`, and may have further roots. Without it there is one panel.
pub fn finding(
    title: &str,
    subtitle: &str,
    before: &Scene,
    after: Option<&Scene>,
    culprit: &Culprit,
) -> String {
    let Some(after) = after else {
        let graph = Graph::read(before, None, culprit).nearest(MAX_OBJECTS);
        return svg::write(title, subtitle, &[("", &graph)]);
    };
    let new = Graph::read(after, Some(before), culprit);
    // Both panels are cut around the same objects, so that they can be compared.
    let focus = new.marked_objects();
    let old = Graph::read(before, None, &Culprit::default()).around(&focus, MAX_OBJECTS);
    svg::write(title, subtitle, &[("before", &old), ("after", &new.around(&focus, MAX_OBJECTS))])
}

/// As [`of_graph`], for Graphviz to lay out.
pub fn dot_of_graph(title: &str, graph: &Graph) -> String {
    dot::write(graph, title)
}

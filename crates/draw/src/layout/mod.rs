//! Coordinates for a graph: a face for each node, a label for each root and a wire for each link.

mod elision;
mod face;
mod forest;
mod geometry;
mod labels;
mod maze;
mod outline;
mod place;
mod roles;
mod wires;

pub use face::{Face, Form, Tile};
use forest::Forest;
pub use forest::Way;
pub use geometry::{FONT, Point, ROW, Rect, SMALL_FONT, text_width};
pub use labels::Label;

use crate::graph::{Cell, Graph, Link};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// One for each node of the graph.
    pub faces: Vec<Face>,
    pub labels: Vec<Label>,
    pub wires: Vec<Wire>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Cell {
        node: usize,
        cell: usize,
    },
    /// An index into [`Layout::labels`].
    Label(usize),
}

#[derive(Clone, Debug)]
pub struct Wire {
    pub source: Source,
    pub to: usize,
    /// The tiles that an interior pointer points to.
    pub part: Option<Rect>,
    pub way: Way,
    /// Its corners, from the source to the tip of the arrow. At least two.
    pub points: Vec<Point>,
}

impl Source {
    pub fn cell(self, graph: &Graph) -> Option<&Cell> {
        match self {
            Source::Cell { node, cell } => Some(&graph.nodes[node].cells[cell]),
            Source::Label(_) => None,
        }
    }
}

/// A layout for each graph. They are taken to be states of one heap, earliest first, and are made
/// to look alike.
pub fn lay_out(graphs: &[&Graph]) -> Vec<Layout> {
    let forests = Forest::span(graphs);
    let panels = || graphs.iter().zip(&forests);
    let mut faces: Vec<_> = panels().map(|(graph, forest)| face::faces(graph, forest)).collect();
    face::match_sizes(graphs, &mut faces);
    panels().zip(faces).map(|((graph, forest), faces)| Layout::new(graph, forest, faces)).collect()
}

impl Layout {
    fn new(graph: &Graph, forest: &Forest, faces: Vec<Face>) -> Layout {
        let mut layout = Layout { faces, ..Layout::default() };
        layout.labels = labels::above_boxes(graph, forest, &layout);
        let reach = place::place(graph, forest, &mut layout);
        layout.wires = wires::route(graph, forest, &layout, &reach);
        layout
    }

    /// The tiles that a link points to, unless it points to a whole box.
    fn part(&self, graph: &Graph, link: &Link) -> Option<Rect> {
        self.faces[link.to].area(graph.nodes[link.to].cells_at(link)?)
    }

    /// The least rectangle that holds everything.
    pub fn extent(&self) -> Rect {
        let corners = self.wires.iter().flat_map(|wire| &wire.points);
        let corners = corners.map(|&Point { x, y }| Rect { x, y, width: 0, height: 0 });
        let boxes = self.faces.iter().map(|face| face.rect);
        let all = boxes.chain(self.labels.iter().map(|label| label.rect)).chain(corners);
        all.reduce(|a, b| a.union(&b)).unwrap_or_default()
    }
}

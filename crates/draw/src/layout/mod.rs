//! Coordinates for a graph: a face for each node, a label for each root and a wire for each link.

mod face;
mod forest;
mod geometry;
mod maze;
mod outline;
mod place;
mod roles;
mod wires;

pub use face::{Face, Form, Tile};
use forest::Forest;
pub use forest::Way;
pub use geometry::{FONT, Point, ROW, Rect, SMALL_FONT, text_width};
use geometry::{GRID, round_up};

use crate::graph::{Cell, Graph, Link};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// One for each node of the graph.
    pub faces: Vec<Face>,
    pub labels: Vec<Label>,
    pub wires: Vec<Wire>,
}

/// Words above a box that point to it: the names of roots, or the culprit's label.
#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub node: usize,
    pub link: Link,
    pub blames: bool,
    pub rect: Rect,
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
    let panels = graphs.iter().zip(Forest::span(graphs));
    panels.map(|(graph, forest)| Layout::new(graph, &forest)).collect()
}

impl Layout {
    fn new(graph: &Graph, forest: &Forest) -> Layout {
        let mut aimed_at: Vec<_> = graph.nodes.iter().map(|n| vec![false; n.cells.len()]).collect();
        let pins = graph.pins.iter().map(|pin| &pin.link);
        for link in graph.links().map(|(_, _, link)| link).chain(pins) {
            if let Some(cells) = graph.nodes[link.to].cells_at(link) {
                aimed_at[link.to][cells.start] = true;
            }
        }
        let face = |(node, aimed_at): (usize, &Vec<bool>)| Face::new(graph, forest, node, aimed_at);
        let mut layout =
            Layout { faces: aimed_at.iter().enumerate().map(face).collect(), ..Layout::default() };
        layout.add_labels(graph, forest);
        let reach = place::place(graph, forest, &mut layout);
        layout.wires = wires::route(graph, forest, &layout, &reach);
        layout
    }

    fn add_labels(&mut self, graph: &Graph, forest: &Forest) {
        let label = |text: String, link: Link, blames| Label {
            text,
            node: link.to,
            link,
            blames,
            rect: Rect::default(),
        };
        for pin in &graph.pins {
            let text = format!("{}{}", pin.name, pin.link.note);
            match self.labels.iter_mut().find(|label| label.link == pin.link) {
                Some(label) => label.text += &format!(", {text}"),
                None => self.labels.push(label(text, pin.link.clone(), false)),
            }
        }
        let by_cell = || graph.nodes.iter().position(|n| n.cells.iter().any(|cell| cell.culprit));
        let blamed = graph.nodes.iter().position(|node| node.culprit).or_else(by_cell);
        // A long label would push the boxes apart, and the legend has it anyway.
        if let Some(to) = blamed.filter(|_| (1..=32).contains(&graph.blame.chars().count())) {
            let link = Link { to, part: None, note: String::new() };
            self.labels.push(label(graph.blame.clone(), link, true));
        }

        let mut taken = vec![0; graph.nodes.len()];
        for index in 0..self.labels.len() {
            let Label { node, ref text, .. } = self.labels[index];
            let width = round_up(text_width(text, FONT) + GRID, 2 * GRID);
            let own = self.faces[node].rect.width;
            // Labels keep to the side away from the wires that come down from the parent.
            let above =
                forest.parent[node].filter(|&(p, cell)| forest.ways[p][cell] == Some(Way::Down));
            let rightward = above.is_none_or(|(parent, cell)| {
                let face = &self.faces[parent];
                face.tile(cell).is_some_and(|tile| tile.rect.centre().x >= face.rect.centre().x)
            });
            let first = if above.is_some() {
                (own - GRID - width / 2).max(own / 2 + ROW)
            } else {
                (own - width) / 2
            };
            let x = if taken[node] == 0 { first } else { taken[node] };
            taken[node] = (x + width).max(GRID);
            let x = if rightward { x } else { own - x - width };
            self.labels[index].rect = Rect { x, y: -2 * ROW, width, height: ROW };
        }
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

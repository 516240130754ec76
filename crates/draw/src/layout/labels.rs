//! The words that stand above boxes and point to them: the names of roots, and the culprit's label.

use super::Layout;
use super::forest::{Forest, Way};
use super::geometry::{FONT, GRID, ROW, Rect, round_up, text_width};
use crate::graph::{Graph, Link};

/// A longer label would push the boxes apart, and the legend has it anyway.
const LONGEST_BLAME: usize = 32;

#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub link: Link,
    pub blames: bool,
    pub rect: Rect,
}

/// Each label is measured from the corner of its box.
pub(super) fn above_boxes(graph: &Graph, forest: &Forest, layout: &Layout) -> Vec<Label> {
    let mut labels = words(graph);
    let mut taken = vec![None; graph.nodes.len()];
    for label in &mut labels {
        let node = label.link.to;
        let (own, width) = (layout.faces[node].rect.width, text_width(&label.text, FONT) + GRID);
        let width = round_up(width, 2 * GRID);
        // Labels keep to the side away from the wires that come down from the parent.
        let above =
            forest.parent[node].filter(|&(p, cell)| forest.ways[p][cell] == Some(Way::Down));
        let interior = layout.part(graph, &label.link).is_some();
        let mirrored = above.is_some_and(|(parent, cell)| {
            let face = &layout.faces[parent];
            face.tile(cell).is_some_and(|tile| tile.rect.centre().x < face.rect.centre().x)
        });
        // The wire to a row comes down beside the box.
        let centre = match (above, interior) {
            (Some(_), true) => own + ROW,
            (None, true) => -ROW,
            (Some(_), false) => (own - GRID).max(own / 2 + ROW + width / 2),
            (None, false) => own / 2,
        };
        let x = match taken[node] {
            Some(edge) if above.is_none() && !interior => (centre - width / 2).max(edge),
            Some(edge) => edge,
            None => centre - width / 2,
        };
        taken[node] = Some(x + width);
        let x = if mirrored { own - x - width } else { x };
        label.rect = Rect { x, y: -2 * ROW, width, height: ROW };
    }
    labels
}

fn words(graph: &Graph) -> Vec<Label> {
    let mut labels: Vec<Label> = Vec::new();
    let label = |text, link, blames| Label { text, link, blames, rect: Rect::default() };
    for pin in &graph.pins {
        let text = format!("{}{}", pin.name, pin.link.note);
        match labels.iter_mut().find(|label| label.link == pin.link) {
            Some(label) => label.text += &format!(", {text}"),
            None => labels.push(label(text, pin.link.clone(), false)),
        }
    }
    let by_cell = || graph.nodes.iter().position(|n| n.cells.iter().any(|cell| cell.culprit));
    let blamed = graph.nodes.iter().position(|node| node.culprit).or_else(by_cell);
    if let Some(to) = blamed
        && (1..=LONGEST_BLAME).contains(&graph.blame.chars().count())
    {
        labels.push(label(graph.blame.clone(), Link { to, part: None, note: String::new() }, true));
    }
    labels
}

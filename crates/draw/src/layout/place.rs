//! Gives each box its position: children tidily below or to the right, and trees on shelves.

use super::Layout;
use super::forest::{Forest, Way};
use super::geometry::{GRID, Point, ROW, Rect, point, round_up};
use super::outline::Outline;
use crate::graph::{Graph, Link};

const SIBLING_GAP: i32 = 40;
/// The height in which a wire to a child below makes its sideways move.
pub(super) const LEVEL_GAP: i32 = 50;
const CHAIN_GAP: i32 = 50;
const STACK_GAP: i32 = 20;
const TREE_GAP: i32 = 60;
/// Small trees share a shelf up to this width.
const SHELF: i32 = 900;

/// Moves the faces and labels, which start at the origin. Gives, for each node on the right of
/// its parent, how far from the parent's side the wire to it has finished bending.
pub(super) fn place(graph: &Graph, forest: &Forest, layout: &mut Layout) -> Vec<i32> {
    let count = graph.nodes.len();
    let mut placer = Placer {
        graph,
        forest,
        layout,
        outlines: layout.faces.iter().map(|face| Outline::of(face.rect)).collect(),
        offsets: vec![Point::default(); count],
        reach: vec![0; count],
    };
    for label in &layout.labels {
        let height = -label.rect.y;
        placer.outlines[label.link.to].join(Outline::of(Rect { height, ..label.rect }));
    }
    for &node in forest.order.iter().rev() {
        placer.hang_below(node);
        placer.hang_right(node);
    }
    placer.shelve();

    let Placer { mut offsets, reach, .. } = placer;
    for &node in &forest.order {
        if let Some((parent, _)) = forest.parent[node] {
            let (own, base) = (offsets[node], offsets[parent]);
            offsets[node] = point(base.x + own.x, base.y + own.y);
        }
        layout.faces[node].rect = layout.faces[node].rect.moved(offsets[node]);
    }
    for label in &mut layout.labels {
        label.rect = label.rect.moved(offsets[label.link.to]);
    }
    reach
}

struct Placer<'a> {
    graph: &'a Graph,
    forest: &'a Forest,
    layout: &'a Layout,
    /// Of each subtree that has not yet joined its parent's, measured from its top box.
    outlines: Vec<Outline>,
    /// From the corner of each node's parent.
    offsets: Vec<Point>,
    reach: Vec<i32>,
}

impl<'a> Placer<'a> {
    /// The children that hang one way, each with the tile that points to it, from top or left.
    fn children(&self, node: usize, way: Way) -> Vec<(Rect, &'a Link)> {
        let graph = self.graph;
        let tiles = self.layout.faces[node].tiles.iter();
        let held = tiles.filter_map(|tile| Some((tile.rect, tile.cell?)));
        held.filter(|&(_, cell)| self.forest.ways[node][cell] == Some(way))
            .filter_map(|(tile, cell)| Some((tile, graph.nodes[node].cells[cell].link()?)))
            .collect()
    }

    fn size(&self, node: usize) -> Rect {
        self.layout.faces[node].rect
    }

    fn hang_below(&mut self, node: usize) {
        let children = self.children(node, Way::Down);
        let (Some(&(tile, first)), Some(&(_, last))) = (children.first(), children.last()) else {
            return;
        };
        let mut row = Outline::default();
        for &(_, link) in &children {
            let mut outline = std::mem::take(&mut self.outlines[link.to]);
            if self.layout.part(self.graph, link).is_some() {
                // The wire needs a lane beside the box to reach its row.
                let size = self.size(link.to);
                outline.join(Outline::of(Rect { x: -GRID, width: size.width + ROW, ..size }));
            }
            let x = row.clearance(&outline).map_or(0, |clear| clear + SIBLING_GAP);
            outline.shift(point(x, 0));
            row.join(outline);
            self.offsets[link.to].x = x;
        }
        let own = self.size(node);
        let centre = |link: &Link| self.offsets[link.to].x + self.size(link.to).width / 2;
        let (left, right) = (centre(first), centre(last));
        // A lone child leans the way of its cell, as far as if it had a sibling.
        let side = if children.len() == 1 { (tile.centre().x - own.width / 2).signum() } else { 0 };
        let lean = side * (own.width + SIBLING_GAP) / 2;
        let x = round_up(own.width / 2 + lean - (left + right) / 2, GRID);
        let drop =
            LEVEL_GAP.max(GRID - row.bounds.y).max(round_up((right - left) / 10, GRID).min(160));
        let by = point(x, own.height + drop);
        row.shift(by);
        for &(_, link) in &children {
            self.offsets[link.to] = point(self.offsets[link.to].x + by.x, by.y);
        }
        // The wires take room too.
        let (left, right) =
            (round_up(left + x, GRID).min(0), round_up(right + x, GRID).max(own.width));
        row.join(Outline::of(Rect { x: left, y: own.height, width: right - left, height: drop }));
        self.outlines[node].join(row);
    }

    fn hang_right(&mut self, node: usize) {
        let children = self.children(node, Way::Right);
        let own = self.size(node);
        let (mut column, mut slack) = (Outline::default(), 0);
        for (at, &(tile, link)) in children.iter().enumerate() {
            let mut outline = std::mem::take(&mut self.outlines[link.to]);
            let level = self.level_with(node, tile, link);
            let free = column.bounds.bottom() + STACK_GAP - outline.bounds.y;
            let y = if at == 0 { level } else { level.max(free) };
            let x = if children.len() == 1 { 0 } else { -outline.bounds.x };
            slack += y - level;
            outline.shift(point(x, y));
            column.join(outline);
            self.offsets[link.to] = point(x, y);
        }
        if children.is_empty() {
            return;
        }
        // A fan opens evenly up and down, unless a wire comes in from above.
        let hangs_below = self.forest.parent[node]
            .is_some_and(|(parent, cell)| self.forest.ways[parent][cell] == Some(Way::Down));
        let mut rise = slack / children.len() as i32 / GRID * GRID;
        if hangs_below {
            rise = rise.min(column.bounds.y.max(0));
        }
        let spread = (column.bounds.height - own.height).max(0);
        let fan = if children.len() == 1 { 0 } else { round_up(spread / 8, GRID).min(200) };
        column.shift(point(0, -rise));
        let clear = self.outlines[node].clearance(&column).unwrap_or(0).max(own.width);
        let x = clear + CHAIN_GAP + fan;
        column.shift(point(x, 0));
        for &(_, link) in &children {
            let Point { x: indent, y } = self.offsets[link.to];
            self.offsets[link.to] = point(x + indent, y - rise);
            self.reach[link.to] = x - own.width;
        }
        if children.len() > 1 {
            let wires = Rect { x: own.width, width: x - own.width, ..column.bounds };
            column.join(Outline::of(wires));
        }
        self.outlines[node].join(column);
    }

    /// The height at which a child makes the wire from `tile` straight. Links of a chain stay in line.
    fn level_with(&self, node: usize, tile: Rect, link: &Link) -> i32 {
        let y = tile.y + ROW / 2;
        let part = self.layout.part(self.graph, link);
        let landing = part.unwrap_or(self.size(link.to));
        let alike = self.graph.nodes[node].ty == self.graph.nodes[link.to].ty;
        if alike && (landing.y..landing.bottom()).contains(&y) { 0 } else { tile.y - landing.y }
    }

    /// Unreachable objects start a shelf of their own.
    fn shelve(&mut self) {
        let tops = &self.forest.tops;
        let bounds = |top: &usize| self.outlines[*top].bounds;
        let area: i64 =
            tops.iter().map(bounds).map(|b| i64::from(b.width) * i64::from(b.height)).sum();
        let widest = tops.iter().map(|top| bounds(top).width + 250).max().unwrap_or(0);
        let limit = SHELF.max(widest).max(2 * area.isqrt() as i32);
        let (mut at, mut bottom, mut leaked) = (Point::default(), 0, false);
        for top in tops {
            let (bounds, apart) = (bounds(top), self.graph.nodes[*top].leaked != leaked);
            if at.x > 0 && (apart || at.x + bounds.width > limit) {
                at = point(0, bottom + TREE_GAP - GRID);
            }
            leaked = self.graph.nodes[*top].leaked;
            self.offsets[*top] = point(at.x - bounds.x, at.y - bounds.y);
            bottom = bottom.max(at.y + bounds.height);
            at.x += bounds.width + TREE_GAP;
        }
    }
}

//! The course of each wire. Those of the forest follow from where the boxes are; the rest go
//! through the maze.

use std::collections::HashSet;

use super::face::Form;
use super::forest::{Forest, Way};
use super::geometry::{GRID, Point, ROW, Rect, point};
use super::maze::{DOWN, Gate, LEFT, Maze, RIGHT, UP};
use super::{Layout, Source, Wire};
use crate::graph::{Graph, Link};

/// How far a returning wire keeps from the one that it answers.
const APART: i32 = 6;
/// From the side of a box to the dot of a row.
const DOT: i32 = 7;

pub(super) fn route(graph: &Graph, forest: &Forest, layout: &Layout, reach: &[i32]) -> Vec<Wire> {
    let router = Router { graph, forest, layout, reach };
    let mut maze = Maze::new(layout.extent().grown(8 * GRID));
    layout.faces.iter().for_each(|face| maze.add_box(face.rect));
    layout.labels.iter().for_each(|label| maze.add_box(label.rect));

    let mut wires = Vec::new();
    let mut loose = Vec::new();
    for (index, label) in layout.labels.iter().enumerate() {
        let source = Source::Label(index);
        match router.drop_from(label.rect, &label.link).filter(|points| !maze.obstructs(points)) {
            Some(points) => wires.push(router.wire(source, &label.link, Way::Down, points)),
            None => loose.push((source, &label.link, Way::Cross)),
        }
    }
    for (node, cell, link) in graph.links() {
        let source = Source::Cell { node, cell };
        let (Some(way), Some(tile)) = (forest.ways[node][cell], router.tile(node, cell)) else {
            continue;
        };
        let points = match way {
            Way::Down => Some(router.down(tile, link)),
            Way::Right => Some(router.right(tile, link)),
            Way::Return => Some(router.back(node, tile, link)),
            Way::Back | Way::Cross => None,
            Way::Named => continue,
        };
        match points.filter(|points| !maze.obstructs(points)) {
            Some(points) => wires.push(router.wire(source, link, way, points)),
            None => loose.push((source, link, way)),
        }
    }
    wires.iter().for_each(|wire| maze.add_wire(&wire.points));
    // Effort may run out, so marked wires go first. Then short ones, which long ones can go round.
    loose.sort_by_cached_key(|&(source, link, way)| {
        let (from, to) = (router.exits(source)[0].0.at, layout.faces[link.to].rect.centre());
        let plain = source.cell(graph).is_some_and(|cell| !cell.changed && !cell.culprit);
        (plain, way == Way::Back, (from.x - to.x).abs() + (from.y - to.y).abs())
    });
    let favourite = |&(source, ..): &(Source, _, _)| {
        router.exits(source).into_iter().find(|(gate, _)| gate.cost == 0)
    };
    let claimed: HashSet<Point> =
        loose.iter().filter_map(favourite).map(|(gate, _)| gate.at).collect();
    for (source, link, way) in loose {
        let (exits, mut entries) = (router.exits(source), router.entries(link));
        // Arriving where another wire must leave would make the two look like one.
        entries
            .iter_mut()
            .filter(|gate| claimed.contains(&gate.at))
            .for_each(|gate| gate.cost += 60);
        let gates: Vec<Gate> = exits.iter().map(|&(gate, _)| gate).collect();
        let routed = maze.straight(&gates, &entries).or_else(|| maze.route(&gates, &entries));
        let routed = routed.inspect(|points| maze.add_wire(points));
        let mut points = routed.unwrap_or_else(|| beeline(&gates, &entries));
        if let Some(&(_, dot)) = exits.iter().find(|(gate, _)| gate.at == points[0]) {
            points[0] = dot;
        }
        wires.push(router.wire(source, link, way, points));
    }
    wires
}

/// The last resort: straight between the nearest gates, whatever lies between.
fn beeline(exits: &[Gate], entries: &[Gate]) -> Vec<Point> {
    let pairs = exits.iter().flat_map(|from| entries.iter().map(move |to| (from, to)));
    let length = |(a, b): &(&Gate, &Gate)| (a.at.x - b.at.x).abs() + (a.at.y - b.at.y).abs();
    let (from, to) = pairs.min_by_key(length).unwrap_or((&exits[0], &exits[0]));
    let step = |gate: &Gate, by: i32| match gate.heading {
        RIGHT => point(gate.at.x + by, gate.at.y),
        LEFT => point(gate.at.x - by, gate.at.y),
        DOWN => point(gate.at.x, gate.at.y + by),
        _ => point(gate.at.x, gate.at.y - by),
    };
    vec![from.at, step(from, GRID), step(to, -ROW), to.at]
}

fn gate(x: i32, y: i32, heading: usize, cost: u32) -> Gate {
    Gate { at: point(x, y), heading, cost }
}

fn snap(length: i32) -> i32 {
    (length + GRID / 2).div_euclid(GRID) * GRID
}

/// `y` if a wire can meet the side of `area` there, or else the nearest row's middle.
fn nearest_row(area: Rect, y: i32) -> i32 {
    y.min(area.bottom() - ROW / 2).max(area.y + ROW / 2)
}

struct Router<'a> {
    graph: &'a Graph,
    forest: &'a Forest,
    layout: &'a Layout,
    reach: &'a [i32],
}

impl Router<'_> {
    fn wire(&self, source: Source, link: &Link, way: Way, points: Vec<Point>) -> Wire {
        Wire { source, to: link.to, part: self.layout.part(self.graph, link), way, points }
    }

    fn frame(&self, node: usize) -> Rect {
        self.layout.faces[node].rect
    }

    fn tile(&self, node: usize, cell: usize) -> Option<Rect> {
        self.layout.faces[node].area(cell..cell + 1)
    }

    /// Down from a label, if that meets what it points to or passes just beside it.
    fn drop_from(&self, label: Rect, link: &Link) -> Option<Vec<Point>> {
        let (frame, start) = (self.frame(link.to), point(label.centre().x, label.bottom()));
        let Some(part) = self.layout.part(self.graph, link) else {
            let x = start.x.clamp(frame.x + GRID, frame.right() - GRID);
            let under = (label.x + GRID..=label.right() - GRID).contains(&x);
            return under.then(|| vec![point(x, start.y), point(x, frame.y)]);
        };
        let side = start.x.clamp(frame.x, frame.right());
        let at_edge = side == part.x || side == part.right();
        // High on the row, clear of a wire that meets its middle.
        let y = part.y + 3;
        (at_edge && (side - start.x).abs() == ROW)
            .then(|| vec![start, point(start.x, y), point(side, y)])
    }

    fn down(&self, tile: Rect, link: &Link) -> Vec<Point> {
        let (child, x) = (self.frame(link.to), tile.centre().x);
        let mut points = vec![point(x, tile.bottom() - 9), point(x, tile.bottom() + 2)];
        let Some(part) = self.layout.part(self.graph, link) else {
            points.push(point(child.centre().x, child.y));
            return points;
        };
        let on_left = x < child.centre().x;
        let (side, lane) =
            if on_left { (child.x, child.x - 18) } else { (child.right(), child.right() + 18) };
        let y = part.y + ROW / 2;
        points.extend([point(lane, child.y - GRID), point(lane, y), point(side, y)]);
        points
    }

    fn right(&self, tile: Rect, link: &Link) -> Vec<Point> {
        let (child, y) = (self.frame(link.to), tile.centre().y);
        let start = point(tile.right() - DOT, y);
        let landing = self.layout.part(self.graph, link).unwrap_or(child);
        if nearest_row(landing, y) == y {
            return vec![start, point(child.x, y)];
        }
        let (end, bend) = (landing.y + ROW / 2, tile.right() + self.reach[link.to]);
        vec![start, point(tile.right() + GRID, y), point(bend - 18, end), point(child.x, end)]
    }

    /// Beside the wire that `node` hangs from.
    fn back(&self, node: usize, tile: Rect, link: &Link) -> Vec<Point> {
        let (own, parent) = (self.frame(node), self.frame(link.to));
        let cell = self.forest.parent[node].map_or(0, |(_, cell)| cell);
        let holder = self.tile(link.to, cell).unwrap_or(parent);
        if self.forest.ways[link.to][cell] == Some(Way::Down) {
            let outward = if own.centre().x > holder.centre().x { 1 } else { -1 };
            let aside = outward * (holder.width / 2 - 5).min(2 * ROW / 3 + 2);
            let from = point(own.centre().x + outward * (own.width / 2 - 8).min(24), own.y);
            return vec![from, point(holder.centre().x + aside, parent.bottom())];
        }
        let y = tile.centre().y;
        let mut end = nearest_row(self.layout.part(self.graph, link).unwrap_or(parent), y);
        let mut start = y;
        if end == holder.centre().y {
            end += APART;
            start += if y == holder.centre().y { APART } else { 0 };
        }
        let (from, to) = (point(own.x, start), point(parent.right(), end));
        if start == end {
            return vec![from, to];
        }
        let bend = parent.right() + self.reach[node];
        vec![from, point(bend - GRID, start), point(to.x + 18, end), to]
    }

    /// Where a wire may leave its source, each with the point at which it then starts.
    fn exits(&self, source: Source) -> Vec<(Gate, Point)> {
        let (node, cell) = match source {
            Source::Cell { node, cell } => (node, cell),
            Source::Label(index) => {
                let rect = self.layout.labels[index].rect;
                let exit = gate(snap(rect.centre().x), rect.bottom(), DOWN, 0);
                return vec![(exit, exit.at)];
            }
        };
        let frame = self.frame(node);
        let tile = self.tile(node, cell).unwrap_or(frame);
        if self.layout.faces[node].tile(cell).is_some_and(|tile| tile.form == Form::Foot) {
            let x = snap(tile.centre().x);
            return vec![(gate(x, frame.bottom(), DOWN, 0), point(x, frame.bottom() - 9))];
        }
        let y = tile.y + ROW / 2;
        // Leaving by the side that its kind usually takes keeps a chain's two directions apart.
        let back = matches!(self.forest.ways[node][cell], Some(Way::Back | Way::Return));
        let (left, right) = if back { (0, 20) } else { (50, 0) };
        vec![
            (gate(frame.right(), y, RIGHT, right), point(frame.right() - DOT, y)),
            (gate(frame.x, y, LEFT, left), point(frame.x, y)),
        ]
    }

    fn entries(&self, link: &Link) -> Vec<Gate> {
        let frame = self.frame(link.to);
        let part = self.layout.part(self.graph, link);
        let area = part.unwrap_or(frame);
        let mut gates = Vec::new();
        let walled_in = area.x > frame.x && area.right() < frame.right();
        let last_line = area.bottom() == frame.bottom();
        for y in (area.y + ROW / 2..area.bottom()).step_by(ROW as usize).take(64) {
            let cost = if y < area.y + ROW { 0 } else { 8 };
            if area.x == frame.x || (walled_in && !last_line) {
                gates.push(gate(frame.x, y, RIGHT, cost));
            }
            if area.right() == frame.right() || (walled_in && !last_line) {
                gates.push(gate(frame.right(), y, LEFT, cost));
            }
        }
        if part.is_none() {
            let along = (frame.x + ROW..frame.right() - GRID).step_by(GRID as usize).take(64);
            gates.extend(along.map(|x| gate(x, frame.y, DOWN, 2)));
        }
        if last_line && (part.is_none() || area.width < frame.width) {
            gates.push(gate(snap(area.centre().x), frame.bottom(), UP, part.map_or(10, |_| 0)));
        }
        gates
    }
}

//! The inside of one box: a title, rows, strips of array elements, and a foot of child pointers.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::elision::{elide, notable};
use super::forest::{Forest, Way};
use super::geometry::{FONT, GRID, ROW, Rect, SMALL_FONT, round_up, text_width};
use crate::graph::{Cell, Graph, Node};

/// The height of a tile that has its label above its value.
const STACKED: i32 = 30;
const PAD: i32 = 9;
/// The widest that a strip grows before it wraps.
const STRIP_WIDTH: i32 = 640;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The label on the left and the value on the right.
    Row,
    /// An array element, under its index.
    Element,
    /// A child pointer, under its name.
    Foot,
}

#[derive(Clone, Debug)]
pub struct Tile {
    /// None for the name of a strip, and for a run of elided cells.
    pub cell: Option<usize>,
    pub form: Form,
    pub label: String,
    pub text: String,
    /// A wire may start in it.
    pub wired: bool,
    /// Measured from the corner of the box.
    pub rect: Rect,
}

#[derive(Clone, Debug)]
pub struct Face {
    pub rect: Rect,
    /// A word beside the title: `new`, `freed`.
    pub badge: &'static str,
    pub tiles: Vec<Tile>,
}

/// A horizontal run of tiles that share the box's width.
struct Line {
    tiles: Vec<Tile>,
    tile_width: i32,
    /// How many tiles it has room for. More than it holds, on the last line of a wrapped strip.
    columns: i32,
}

/// A face for each node, at the origin.
pub(super) fn faces(graph: &Graph, forest: &Forest) -> Vec<Face> {
    let mut aimed_at: Vec<_> = graph.nodes.iter().map(|n| vec![false; n.cells.len()]).collect();
    let pins = graph.pins.iter().map(|pin| &pin.link);
    for link in graph.links().map(|(_, _, link)| link).chain(pins) {
        if let Some(cells) = graph.nodes[link.to].cells_at(link) {
            aimed_at[link.to][cells.start] = true;
        }
    }
    (0..graph.nodes.len()).map(|node| Face::new(graph, forest, node, &aimed_at[node])).collect()
}

/// Gives boxes of one type one width where they are close, and ghosts the height that they had.
pub(super) fn match_sizes(graphs: &[&Graph], faces: &mut [Vec<Face>]) {
    let nodes = || graphs.iter().flat_map(|graph| &graph.nodes);
    let is_typical = |node: &Node| !node.cells.is_empty() && !node.folded;
    let mut sizes: HashMap<_, Vec<Rect>> = HashMap::new();
    for (node, face) in nodes().zip(faces.iter().flatten()).filter(|(n, _)| is_typical(n)) {
        sizes.entry(node.ty).or_default().push(face.rect);
    }
    for sizes in sizes.values_mut() {
        sizes.sort_by_key(|size| size.width);
        let narrowest = sizes[0].width;
        sizes.retain(|size| size.width <= narrowest + 2 * GRID);
    }
    for (node, face) in nodes().zip(faces.iter_mut().flatten()).filter(|(node, _)| !node.folded) {
        let Some(usual) = sizes.get(&node.ty).and_then(|sizes| sizes.last()) else { continue };
        face.widen(usual.width);
        if node.freed {
            face.rect.height = usual.height;
        }
    }
}

impl Face {
    fn new(graph: &Graph, forest: &Forest, index: usize, aimed_at: &[bool]) -> Face {
        let node = &graph.nodes[index];
        let ways = &forest.ways[index];
        let sheet = Sheet { graph, node, ways, notable: notable(node, ways, aimed_at) };
        let lines = sheet.lines(&forest.feet[index]);
        let badge = match node {
            Node { freed: true, .. } => "freed",
            Node { leaked: true, new: true, .. } => "new, unreachable",
            Node { leaked: true, .. } => "unreachable",
            Node { new: true, .. } => "new",
            _ => "",
        };
        let badge_width = if badge.is_empty() { 0 } else { text_width(badge, SMALL_FONT) + PAD };
        let title = text_width(&node.title, FONT) + badge_width + 2 * PAD;
        let widest = lines.iter().map(|line| line.tile_width * line.columns).max().unwrap_or(0);
        let width = round_up(widest.max(title).max(60), 2 * GRID);

        let (mut tiles, mut y) = (Vec::new(), ROW);
        for line in lines {
            let height = if line.tiles[0].form == Form::Row { ROW } else { STACKED };
            let edge =
                |at: i32| (i64::from(width) * i64::from(at) / i64::from(line.columns)) as i32;
            for (at, tile) in (0..).zip(line.tiles) {
                let rect = Rect { x: edge(at), y, width: edge(at + 1) - edge(at), height };
                tiles.push(Tile { rect, ..tile });
            }
            y += height;
        }
        let height = if node.freed { 2 * ROW } else { y };
        Face { rect: Rect { x: 0, y: 0, width, height }, badge, tiles }
    }

    fn widen(&mut self, width: i32) {
        let old = self.rect.width;
        if width > old {
            let scaled = |x: i32| (i64::from(x) * i64::from(width) / i64::from(old)) as i32;
            for Tile { rect, .. } in &mut self.tiles {
                (rect.x, rect.width) = (scaled(rect.x), scaled(rect.right()) - scaled(rect.x));
            }
            self.rect.width = width;
        }
    }

    pub fn tile(&self, cell: usize) -> Option<&Tile> {
        self.tiles.iter().find(|tile| tile.cell == Some(cell))
    }

    /// Where some cells are, in the coordinates of the picture.
    pub fn area(&self, cells: Range<usize>) -> Option<Rect> {
        let tiles = self.tiles.iter().filter(|tile| tile.cell.is_some_and(|c| cells.contains(&c)));
        let area = tiles.map(|tile| tile.rect).reduce(|a, b| a.union(&b))?;
        Some(Rect { x: area.x + self.rect.x, y: area.y + self.rect.y, ..area })
    }
}

struct Sheet<'a> {
    graph: &'a Graph,
    node: &'a Node,
    ways: &'a [Option<Way>],
    notable: Vec<bool>,
}

impl Sheet<'_> {
    fn lines(&self, foot: &[usize]) -> Vec<Line> {
        let cells = &self.node.cells;
        // An array's cells are gathered at its first. Plain data makes a group for each member of
        // its elements; an array with pointers stays in memory order.
        let pointers = cells.iter().filter(|cell| cell.pointer).filter_map(Cell::element);
        let linked: HashSet<&str> = pointers.map(|(array, ..)| array).collect();
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut arrays = HashMap::new();
        for index in (0..cells.len()).filter(|index| foot.binary_search(index).is_err()) {
            let key = cells[index].element().map(|(array, _, member)| {
                (array, if linked.contains(array) { "" } else { member })
            });
            let group = key.map_or(groups.len(), |key| *arrays.entry(key).or_insert(groups.len()));
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(index);
        }
        let mut lines = Vec::new();

        let dull = |at: usize| groups[at].iter().all(|&cell| !self.notable[cell]);
        for run in elide(groups.len(), 40, 24, dull) {
            let group = &groups[run.start];
            if run.len() > 1 {
                lines.push(Line::row(gap(Form::Row, run.len())));
            } else if group.len() > 1 && group.iter().all(|&cell| !cells[cell].pointer) {
                lines.extend(self.strip(group));
            } else {
                lines.extend(self.tiles(group, Form::Row, 16, 2).into_iter().map(Line::row));
            }
        }
        if !foot.is_empty() {
            let tiles = self.tiles(foot, Form::Foot, 8, 0);
            let tile_width = round_up(stacked_width(&tiles), 2 * GRID);
            lines.push(Line { columns: tiles.len() as i32, tiles, tile_width });
        }
        lines
    }

    fn strip(&self, group: &[usize]) -> Vec<Line> {
        let tiles = self.tiles(group, Form::Element, 32, 12);
        let tile_width = stacked_width(&tiles).max(30);
        let columns = (STRIP_WIDTH / tile_width).clamp(1, 16).min(tiles.len() as i32);
        let name = match self.node.cells[group[0]].element() {
            Some(("", _, "")) | None => None,
            Some((array, _, member)) => Some(format!("{array}[]{member}")),
        };
        let heading =
            name.map(|label| Line::row(Tile { label, text: "".into(), ..gap(Form::Row, 0) }));
        let wrapped = tiles.chunks(columns as usize);
        let lines = wrapped.map(|tiles| Line { tiles: tiles.to_vec(), tile_width, columns });
        heading.into_iter().chain(lines).collect()
    }

    fn tiles(&self, cells: &[usize], form: Form, most: usize, lead: usize) -> Vec<Tile> {
        let runs = elide(cells.len(), most, lead, |at| !self.notable[cells[at]]);
        let tile = |run: Range<usize>| match run.len() {
            1 => self.tile(cells[run.start], form),
            count => gap(form, count),
        };
        runs.into_iter().map(tile).collect()
    }

    fn tile(&self, index: usize, form: Form) -> Tile {
        let cell = &self.node.cells[index];
        let label = match (form, cell.element()) {
            (Form::Element, Some((_, index, _))) => index.to_string(),
            (Form::Foot, Some((array, index @ 1.., ""))) if array.len() > 5 => format!("[{index}]"),
            _ => cell.name.clone(),
        };
        let text = self.text(cell, self.ways[index], form);
        let wired = !matches!(self.ways[index], None | Some(Way::Return | Way::Named));
        Tile { cell: Some(index), form, label, text, wired, rect: Rect::default() }
    }

    /// A link that is hard to follow by eye also names its target.
    fn text(&self, cell: &Cell, way: Option<Way>, form: Form) -> String {
        let Some(link) = cell.link() else { return cell.value.text() };
        let name = &self.graph.nodes[link.to].short;
        match (way, form) {
            (Some(Way::Down | Way::Right), _) | (Some(Way::Cross), Form::Foot) => link.note.clone(),
            _ => format!("{name}{}", link.note),
        }
    }
}

impl Line {
    fn row(tile: Tile) -> Line {
        let words = text_width(&tile.label, FONT) + text_width(&tile.text, FONT);
        Line { tiles: vec![tile], tile_width: words + 2 * PAD + ROW, columns: 1 }
    }
}

fn stacked_width(tiles: &[Tile]) -> i32 {
    let width = |tile: &Tile| text_width(&tile.label, SMALL_FONT).max(text_width(&tile.text, FONT));
    tiles.iter().map(width).max().unwrap_or(0) + 8
}

fn gap(form: Form, count: usize) -> Tile {
    let (label, text) = match form {
        Form::Row => (format!("… {count} more"), String::new()),
        _ => (String::new(), "…".into()),
    };
    Tile { cell: None, form, label, text, wired: false, rect: Rect::default() }
}

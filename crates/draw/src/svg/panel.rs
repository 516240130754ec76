//! Draws one laid-out graph: its boxes, wires and labels.

use std::collections::BTreeSet;

use super::canvas::{Canvas, Font, Pen, escape};
use super::marks::{FRAME, GROUP_FILL, GROUP_FRAME, INK, MUTED, Mark, RULE, TITLE_FILL, WIRE};
use crate::graph::{Cell, Graph, Node, Value};
use crate::layout::{
    FONT, Face, Form, Label, Layout, Point, ROW, Rect, SMALL_FONT, Source, Tile, Way, Wire,
};

const PAD: i32 = 7;
const RADIUS: i32 = 3;

pub(super) struct Painter<'a> {
    pub canvas: &'a mut Canvas,
    pub graph: &'a Graph,
    pub layout: &'a Layout,
    /// The marks drawn so far, for the legend.
    pub used: &'a mut BTreeSet<Mark>,
}

/// The marks that apply, strongest first.
fn marks<const N: usize>(candidates: [(bool, Mark); N]) -> Vec<Mark> {
    candidates.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}

impl Painter<'_> {
    pub fn paint(&mut self) {
        for (node, face) in self.graph.nodes.iter().zip(&self.layout.faces) {
            self.object(node, face);
        }
        let mut wires: Vec<_> = self.layout.wires.iter().map(|w| (self.wire_marks(w), w)).collect();
        // The strongest marks go on top.
        wires.sort_by_key(|(marks, _)| match marks.first() {
            Some(Mark::Back) => 0,
            None => 1,
            Some(_) => 2,
        });
        for (marks, wire) in wires {
            self.wire(wire, &marks);
        }
        self.layout.labels.iter().for_each(|label| self.label(label));
    }

    fn open(&mut self, kind: &str, marks: &[Mark], attributes: &str) {
        let classes: Vec<&str> =
            [kind].into_iter().chain(marks.iter().map(|m| m.class())).collect();
        self.canvas.open(&classes.join(" "), attributes);
    }

    fn object(&mut self, node: &Node, face: &Face) {
        let states =
            marks([(node.freed, Mark::Freed), (node.leaked, Mark::Leaked), (node.new, Mark::New)]);
        let all = [marks([(node.culprit, Mark::Culprit)]), states.clone()].concat();
        let (kind, title_fill, outline) = match node.folded {
            true => ("group", GROUP_FILL, GROUP_FRAME),
            false => ("object", TITLE_FILL, FRAME),
        };
        self.open(kind, &all, &format!("data-name=\"{}\"", escape(&node.title)));
        let (frame, state) = (face.rect, states.first().copied());
        self.used.extend(state.into_iter().chain(all.first().copied()));

        // A group looks like a stack of boxes.
        for depth in [6, 3].into_iter().filter(|_| node.folded) {
            self.canvas.rect(
                frame.moved(Point { x: depth, y: depth }),
                RADIUS,
                GROUP_FILL,
                outline,
            );
        }
        self.canvas.rect(
            frame,
            RADIUS,
            if node.freed { Mark::Freed.fill() } else { "#fff" },
            Pen::NONE,
        );
        let band = Rect { height: ROW, ..frame };
        let fill = state.or(all.first().copied()).map_or(title_fill, Mark::fill);
        self.canvas.rect(band, RADIUS, fill, Pen::NONE);
        let font = Font::new(FONT, if node.freed { MUTED } else { INK }).bold();
        let middle = band.centre();
        match state {
            Some(state) => {
                let colour = if node.freed { MUTED } else { state.pen().colour };
                let badge = Font::new(SMALL_FONT, colour).anchored("end");
                self.canvas.text(frame.x + PAD, middle.y, &node.title, font);
                self.canvas.text(frame.right() - PAD, middle.y, face.badge, badge);
            }
            None => self.canvas.text(middle.x, middle.y, &node.title, font.anchored("middle")),
        }

        let corner = Point { x: frame.x, y: frame.y };
        let mut rules = String::new();
        for tile in &face.tiles {
            let rect = tile.rect.moved(corner);
            self.tile(tile, rect, tile.cell.map(|cell| &node.cells[cell]));
            rules += &format!("M{} {}h{}", rect.x, rect.y, rect.width);
            if rect.right() < frame.right() {
                rules += &format!("v{}", rect.height);
            }
        }
        if !rules.is_empty() {
            self.canvas.path(&rules, "none", Pen::solid(RULE, 1.0));
        }
        self.canvas.rect(frame, RADIUS, "none", all.first().map_or(outline, |mark| mark.pen()));
        for tile in
            face.tiles.iter().filter(|t| t.cell.is_some_and(|cell| node.cells[cell].culprit))
        {
            let pen = Pen { width: 1.6, ..Mark::Culprit.pen() };
            self.canvas.rect(tile.rect.moved(corner), 0, "none", pen);
        }
        self.canvas.close();
    }

    fn tile(&mut self, tile: &Tile, rect: Rect, cell: Option<&Cell>) {
        let marks = cell.map_or(Vec::new(), |cell| {
            let wild = matches!(cell.value, Value::Wild(_));
            marks([
                (cell.culprit, Mark::Culprit),
                (wild, Mark::Wild),
                (cell.changed, Mark::Changed),
            ])
        });
        let name =
            cell.map_or(String::new(), |cell| format!("data-name=\"{}\"", escape(&cell.name)));
        self.open("cell", &marks, &name);
        let faint = cell.is_none_or(|cell| !matches!(cell.value, Value::Text(_)));
        let mut font = Font::new(FONT, if faint { MUTED } else { INK });
        // With two marks, the ground shows the first and the value the last.
        if let (Some(first), Some(last)) = (marks.first(), marks.last()) {
            self.canvas.rect(rect, 0, first.fill(), Pen::NONE);
            font = Font::new(FONT, last.pen().colour).bold();
            self.used.extend([first, last]);
        }
        let middle = rect.centre();
        if tile.form == Form::Row {
            let dot = if tile.wired { 7 } else { 0 };
            self.canvas.text(rect.x + PAD, middle.y, &tile.label, Font::new(FONT, MUTED));
            self.canvas.text(rect.right() - PAD - dot, middle.y, &tile.text, font.anchored("end"));
        } else {
            let label = Font::new(SMALL_FONT, MUTED).anchored("middle");
            self.canvas.text(middle.x, rect.y + 8, &tile.label, label);
            // A note keeps clear of its wire's dot.

            let (x, anchor) =
                if tile.wired { (middle.x + 4, "start") } else { (middle.x, "middle") };
            self.canvas.text(x, rect.y + 21, &tile.text, font.anchored(anchor));
        }
        self.canvas.close();
    }

    fn wire_marks(&self, wire: &Wire) -> Vec<Mark> {
        let cell = wire.source.cell(self.graph);
        let blames =
            matches!(wire.source, Source::Label(index) if self.layout.labels[index].blames);
        marks([
            (self.graph.nodes[wire.to].freed && !blames, Mark::Dangling),
            (blames || cell.is_some_and(|cell| cell.culprit), Mark::Culprit),
            (cell.is_some_and(|cell| cell.changed), Mark::Changed),
            (matches!(wire.way, Way::Return | Way::Back), Mark::Back),
        ])
    }

    fn wire(&mut self, wire: &Wire, marks: &[Mark]) {
        let nodes = &self.graph.nodes;
        let from = match wire.source {
            Source::Cell { node, cell } => {
                format!("{}.{}", nodes[node].title, nodes[node].cells[cell].name)
            }
            Source::Label(index) => self.layout.labels[index].text.clone(),
        };
        let ends = format!(
            "data-from=\"{}\" data-to=\"{}\"",
            escape(&from),
            escape(&nodes[wire.to].title)
        );
        self.open("wire", marks, &ends);
        self.used.extend(marks.first());
        let mut pen = marks.first().map_or(WIRE, |mark| mark.pen());
        match (wire.source, marks) {
            (Source::Label(_), _) => pen.width = pen.width.min(1.6),
            (_, [Mark::Changed, Mark::Back]) => pen.width = 1.0,
            _ => {}
        }
        self.canvas.arrow(&wire.points, pen);
        if let (Source::Cell { .. }, Some(&start)) = (wire.source, wire.points.first()) {
            self.canvas.dot(start, pen.colour);
        }
        if let (Some(part), Some(&tip)) = (wire.part, wire.points.last()) {
            self.bracket(self.layout.faces[wire.to].rect, part, tip);
        }
        self.canvas.close();
    }

    /// A bar along the tiles that an interior pointer means, to tell it from one to the whole box.
    fn bracket(&mut self, frame: Rect, part: Rect, tip: Point) {
        let bar = if tip.x == frame.x || tip.x == frame.right() {
            let x = if tip.x == frame.x { part.x } else { part.right() - 3 };
            Rect { x, y: part.y + 2, width: 3, height: part.height - 4 }
        } else if tip.y == part.bottom() && part.width < frame.width {
            Rect { x: part.x + 2, y: tip.y - 3, width: part.width - 4, height: 3 }
        } else {
            return;
        };
        self.canvas.rect(bar, 0, FRAME.colour, Pen::NONE);
    }

    fn label(&mut self, label: &Label) {
        let middle = label.rect.centre();
        let font = Font::new(FONT, if label.blames { "#fff" } else { INK }).bold();
        self.open("label", &marks([(label.blames, Mark::Culprit)]), "");
        if label.blames {
            self.canvas.rect(label.rect, ROW / 2, Mark::Culprit.pen().colour, Pen::NONE);
        }
        self.canvas.text(middle.x, middle.y, &label.text, font.anchored("middle"));
        self.canvas.close();
    }
}

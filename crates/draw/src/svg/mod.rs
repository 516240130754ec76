//! The page: a heading, one or two captioned panels, and a legend.

mod canvas;
mod marks;
mod panel;

use std::collections::BTreeSet;

pub use canvas::escape;
use canvas::{Canvas, Font, Pen};
use marks::{INK, MUTED, Mark, RULE};
use panel::Painter;

use crate::graph::Graph;
use crate::layout::{FONT, Layout, Point, Rect, lay_out, text_width};

const FONTS: &str =
    "ui-monospace, 'SF Mono', Menlo, Consolas, 'DejaVu Sans Mono', 'Liberation Mono', monospace";
const MARGIN: i32 = 20;
const LINE: i32 = 18;
/// Panels sit side by side at least up to this width.
const SCREEN: i32 = 1400;

struct Panel<'a> {
    name: &'a str,
    graph: &'a Graph,
    layout: Layout,
    extent: Rect,
    caption: Vec<String>,
}

pub(crate) fn write(title: &str, subtitle: &str, graphs: &[(&str, &Graph)]) -> String {
    let layouts = lay_out(&graphs.iter().map(|&(_, graph)| graph).collect::<Vec<_>>());
    let mut panels: Vec<Panel> = graphs
        .iter()
        .zip(layouts)
        .map(|(&(name, graph), layout)| Panel::new(name, graph, layout))
        .collect();
    // Captions of equal height keep the heaps level with each other.
    let lines = panels.iter().map(|panel| panel.caption.len()).max().unwrap_or(0);
    panels.iter_mut().for_each(|panel| panel.caption.resize(lines, String::new()));
    let mut frames = arrange(&panels);
    let width = frames.iter().map(Rect::right).max().unwrap_or(0).max(480);

    let mut canvas = Canvas::default();
    let mut page = Rect { x: MARGIN, y: MARGIN, width: 0, height: 0 };
    for (text, font) in [(title, Font::new(16, INK).bold()), (subtitle, Font::new(13, MUTED))] {
        for line in wrap(text, font.size, width) {
            let area = Rect {
                y: page.bottom(),
                width: text_width(&line, font.size),
                height: font.size + 7,
                ..page
            };
            canvas.text(MARGIN, area.y + font.size / 2, &line, font);
            page = page.union(&area);
        }
    }
    let top = page.bottom() + if page.height > 0 { 8 } else { 0 };
    let mut used = BTreeSet::new();
    for (panel, frame) in panels.iter().zip(&mut frames) {
        *frame = frame.moved(Point { x: MARGIN, y: top });
        panel.draw(&mut canvas, *frame, &mut used);
        page = page.union(frame);
    }
    let blame = panels.last().map_or("", |panel| &panel.graph.blame);
    if !used.is_empty() {
        let corner = Point { x: MARGIN, y: page.bottom() + 10 };
        page = page.union(&marks::legend(
            &mut canvas,
            used.into_iter(),
            blame,
            corner,
            page.width.max(width),
        ));
    }

    let (width, height) = (page.right() + MARGIN, page.bottom() + MARGIN);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"{FONTS}\" xml:space=\"preserve\" role=\"img\">\n\
         <title>{}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
        escape(title),
        canvas.0
    )
}

/// Side by side if that fits a screen or is the squarer shape, and otherwise one above the other.
fn arrange(panels: &[Panel]) -> Vec<Rect> {
    const GAP: i32 = 16;
    let sizes: Vec<Rect> = panels.iter().map(Panel::size).collect();
    let Rect { width, height, .. } =
        sizes.iter().fold(Rect::default(), |all, size| all.union(size));
    let total: i32 = sizes.iter().map(|size| size.width).sum();
    let beside = width < height * 3 / 2 || (total <= SCREEN && width < height * 5 / 2);
    let mut next = 0;
    let frame = |size: &Rect| {
        let frame = if beside {
            Rect { x: next, height, ..*size }
        } else {
            Rect { y: next, width, ..*size }
        };
        next = GAP + if beside { frame.right() } else { frame.bottom() };
        frame
    };
    sizes.iter().map(frame).collect()
}

impl<'a> Panel<'a> {
    fn new(name: &'a str, graph: &'a Graph, layout: Layout) -> Self {
        let extent = layout.extent();
        let mut parts = graph.caption();
        if graph.nodes.is_empty() {
            parts.push("no objects".into());
        }
        let caption = wrap(&parts.join(" · "), FONT, extent.width.max(320));
        Panel { name, graph, layout, extent, caption }
    }

    fn heading_height(&self) -> i32 {
        (self.caption.len() as i32 + i32::from(!self.name.is_empty())) * LINE
    }

    fn size(&self) -> Rect {
        let words = self.caption.iter().map(|line| text_width(line, FONT)).max().unwrap_or(0);
        let width = self.extent.width.max(words).max(100) + 2 * MARGIN;
        Rect { x: 0, y: 0, width, height: self.heading_height() + self.extent.height + 2 * MARGIN }
    }

    fn draw(&self, canvas: &mut Canvas, frame: Rect, used: &mut BTreeSet<Mark>) {
        canvas.open("panel", &format!("data-name=\"{}\"", self.name));
        canvas.rect(frame, 6, "none", Pen::solid(RULE, 1.0));
        let name = (!self.name.is_empty()).then_some((self.name, Font::new(13, INK).bold()));
        let caption = self.caption.iter().map(|line| (line.as_str(), Font::new(FONT, INK)));
        for (row, (text, font)) in (1..).zip(name.into_iter().chain(caption)) {
            canvas.text(frame.x + 14, frame.y + row * LINE, text, font);
        }
        let x = frame.x + (frame.width - self.extent.width) / 2 - self.extent.x;
        let y = frame.y + MARGIN + self.heading_height() - self.extent.y;
        canvas.open("heap", &format!("transform=\"translate({x} {y})\""));
        Painter { canvas, graph: self.graph, layout: &self.layout, used }.paint();
        canvas.close();
        canvas.close();
    }
}

/// Breaks text at its own line ends, and at spaces where it would pass `width`.
fn wrap(text: &str, font: i32, width: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for paragraph in text.lines() {
        let first = lines.len();
        for word in paragraph.split(' ') {
            match lines[first..].last_mut() {
                Some(line) if text_width(line, font) + text_width(word, font) + font <= width => {
                    line.push(' ');
                    line.push_str(word);
                }
                _ => lines.push(word.into()),
            }
        }
    }
    lines
}

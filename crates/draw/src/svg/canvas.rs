//! SVG elements as text. Styles are attributes, not a style sheet, so that a picture survives
//! being inlined in a page or passed through a sanitiser.

use crate::layout::{Point, Rect};

/// Text that is safe in XML content and attributes.
pub fn escape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '\n' | '\t' => out.push(' '),
            // XML has no way to write most of these.
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => out.push('\u{fffd}'),
            _ => out.push(c),
        }
    }
    out
}

#[derive(Clone, Copy)]
pub(super) struct Pen {
    pub colour: &'static str,
    pub width: f32,
    /// A dash array, or empty.
    pub dashes: &'static str,
}

impl Pen {
    pub const NONE: Pen = Pen::solid("none", 0.0);

    pub const fn solid(colour: &'static str, width: f32) -> Pen {
        Pen { colour, width, dashes: "" }
    }

    fn attributes(&self) -> String {
        let Pen { colour, width, dashes } = *self;
        match (colour, dashes) {
            ("none", _) => String::new(),
            (_, "") => format!(r#" stroke="{colour}" stroke-width="{width}""#),
            _ => {
                format!(r#" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}""#)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Font {
    pub size: i32,
    pub colour: &'static str,
    pub bold: bool,
    /// `start`, `middle` or `end`.
    pub anchor: &'static str,
}

impl Font {
    pub const fn new(size: i32, colour: &'static str) -> Font {
        Font { size, colour, bold: false, anchor: "start" }
    }

    pub const fn bold(self) -> Font {
        Font { bold: true, ..self }
    }

    pub const fn anchored(self, anchor: &'static str) -> Font {
        Font { anchor, ..self }
    }
}

#[derive(Default)]
pub(super) struct Canvas(pub String);

impl Canvas {
    /// Starts a group. Its classes say what it is, for style sheets and scripts.
    pub fn open(&mut self, classes: &str, attributes: &str) {
        let space = if attributes.is_empty() { "" } else { " " };
        self.0 += &format!("<g class=\"{classes}\"{space}{attributes}>\n");
    }

    pub fn close(&mut self) {
        self.0 += "</g>\n";
    }

    pub fn rect(&mut self, rect: Rect, radius: i32, fill: &str, pen: Pen) {
        let (Rect { x, y, width, height }, pen) = (rect, pen.attributes());
        self.0 += &format!(
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"{radius}\" fill=\"{fill}\"{pen}/>\n"
        );
    }

    pub fn dot(&mut self, Point { x, y }: Point, colour: &str) {
        self.0 += &format!("<circle cx=\"{x}\" cy=\"{y}\" r=\"2.6\" fill=\"{colour}\"/>\n");
    }

    pub fn path(&mut self, data: &str, fill: &str, pen: Pen) {
        self.0 += &format!("<path d=\"{data}\" fill=\"{fill}\"{}/>\n", pen.attributes());
    }

    /// Text whose middle is at height `y`.
    pub fn text(&mut self, x: i32, y: i32, text: &str, font: Font) {
        if text.is_empty() {
            return;
        }
        let Font { size, colour, bold, anchor } = font;
        let (y, text) = (y + (size + 1) / 3, escape(text));
        let weight = if bold { " font-weight=\"bold\"" } else { "" };
        self.0 += &format!(
            "<text x=\"{x}\" y=\"{y}\" font-size=\"{size}\" fill=\"{colour}\" text-anchor=\"{anchor}\"{weight}>{text}</text>\n"
        );
    }

    /// A line through `points` with rounded corners, and an arrowhead at the last.
    pub fn arrow(&mut self, points: &[Point], pen: Pen) {
        let mut points: Vec<Spot> = points.iter().map(|p| Spot(p.x as f32, p.y as f32)).collect();
        points.dedup();
        let [first, before, tip] = match points[..] {
            [first, tip] => [first, first, tip],
            [first, .., before, tip] => [first, before, tip],
            _ => return,
        };
        let length = 5.5 + 1.5 * pen.width;
        let base = tip.toward(before, length);
        let mut data = format!("M{first}");
        for corner in points.windows(3) {
            let reach = |other: Spot| {
                let room = corner[1].distance(other);
                corner[1].toward(
                    other,
                    if other == tip {
                        (room - length).clamp(0.0, 9.0)
                    } else {
                        (room / 2.0).min(9.0)
                    },
                )
            };
            data += &format!("L{}Q{} {}", reach(corner[0]), corner[1], reach(corner[2]));
        }
        self.path(&format!("{data}L{base}"), "none", pen);
        let (dx, dy) = ((tip.1 - base.1) * 0.42, (base.0 - tip.0) * 0.42);
        let (left, right) = (Spot(base.0 + dx, base.1 + dy), Spot(base.0 - dx, base.1 - dy));
        self.path(&format!("M{tip}L{left}L{right}Z"), pen.colour, Pen::NONE);
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Spot(f32, f32);

impl Spot {
    fn distance(self, other: Spot) -> f32 {
        ((other.0 - self.0).powi(2) + (other.1 - self.1).powi(2)).sqrt()
    }

    fn toward(self, other: Spot, by: f32) -> Spot {
        let share = by / self.distance(other).max(0.01);
        Spot(self.0 + (other.0 - self.0) * share, self.1 + (other.1 - self.1) * share)
    }
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tenths = |value: f32| (value * 10.0).round() / 10.0;
        write!(f, "{} {}", tenths(self.0), tenths(self.1))
    }
}

//! Points, rectangles, and the measures that the layout and the writers agree on. All in pixels.

/// Boxes, row centres and routed wires lie on a grid of this pitch.
pub const GRID: i32 = 10;
/// The height of a title or a row.
pub const ROW: i32 = 20;
pub const FONT: i32 = 12;
pub const SMALL_FONT: i32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub(crate) fn point(x: i32, y: i32) -> Point {
    Point { x, y }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn right(&self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(&self) -> i32 {
        self.y + self.height
    }

    pub fn centre(&self) -> Point {
        point(self.x + self.width / 2, self.y + self.height / 2)
    }

    pub fn moved(&self, by: Point) -> Rect {
        Rect { x: self.x + by.x, y: self.y + by.y, ..*self }
    }

    pub fn grown(&self, by: i32) -> Rect {
        Rect {
            x: self.x - by,
            y: self.y - by,
            width: self.width + 2 * by,
            height: self.height + 2 * by,
        }
    }

    pub fn union(&self, other: &Rect) -> Rect {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Rect { x, y, width: right - x, height: bottom - y }
    }
}

/// Enough room for `text` in any common monospace font.
pub fn text_width(text: &str, font: i32) -> i32 {
    // From the CJK blocks on, a character takes two columns.
    let columns: usize = text.chars().map(|c| if c >= '\u{2e80}' { 2 } else { 1 }).sum();
    (columns.min(1 << 16) as i32 * font * 62 + 99) / 100
}

pub(crate) fn round_up(length: i32, step: i32) -> i32 {
    (length + step - 1).div_euclid(step) * step
}

//! The palette, the marks, and the legend that explains them.
//!
//! Hues follow Okabe and Ito's palette for colour-blind readers, and no mark relies on hue alone:
//! each also has its own weight, dash or word.

use super::canvas::{Canvas, Font, Pen};
use crate::layout::{FONT, Point, Rect, text_width};

pub(super) const INK: &str = "#22272e";
pub(super) const MUTED: &str = "#636c76";
pub(super) const RULE: &str = "#d5dae0";
pub(super) const TITLE_FILL: &str = "#eceff3";
pub(super) const FRAME: Pen = Pen::solid("#444c56", 1.1);
pub(super) const GROUP_FILL: &str = "#e4e0f5";
pub(super) const GROUP_FRAME: Pen = Pen::solid("#5b4fa0", 1.1);
pub(super) const WIRE: Pen = Pen::solid(INK, 1.3);

/// In the legend's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Culprit,
    Changed,
    New,
    Freed,
    Dangling,
    Wild,
    Leaked,
    Back,
}

impl Mark {
    pub fn class(self) -> &'static str {
        match self {
            Mark::Culprit => "culprit",
            Mark::Changed => "changed",
            Mark::New => "new",
            Mark::Freed => "freed",
            Mark::Dangling => "dangling",
            Mark::Wild => "wild",
            Mark::Leaked => "unreachable",
            Mark::Back => "back",
        }
    }

    pub fn pen(self) -> Pen {
        let (colour, width, dashes) = match self {
            Mark::Culprit => ("#c84e00", 2.6, ""),
            Mark::Changed => ("#0072b2", 2.0, ""),
            Mark::New => ("#007d5b", 1.8, ""),
            Mark::Freed => ("#8c959f", 1.2, "5 3"),
            Mark::Dangling | Mark::Wild => ("#b0488a", 2.0, "6 3"),
            Mark::Leaked => ("#8a6500", 1.6, "2 2"),
            Mark::Back => ("#98a1ab", 1.0, ""),
        };
        Pen { colour, width, dashes }
    }

    pub fn fill(self) -> &'static str {
        match self {
            Mark::Culprit => "#fde0cc",
            Mark::Changed => "#d9ecf9",
            Mark::New => "#cdeee2",
            Mark::Dangling | Mark::Wild => "#f8e3ef",
            Mark::Leaked => "#faf0c4",
            Mark::Freed | Mark::Back => "#fafbfc",
        }
    }

    fn meaning(self, blame: &str) -> String {
        match self {
            Mark::Culprit if !blame.is_empty() => format!("culprit: {blame}"),
            Mark::Dangling | Mark::Wild | Mark::Back => format!("{} pointer", self.class()),
            _ => self.class().into(),
        }
    }

    fn sample(self, canvas: &mut Canvas, x: i32, y: i32) {
        let rect = Rect { x, y: y - 6, width: 24, height: 12 };
        match self {
            Mark::Dangling | Mark::Back => {
                canvas.arrow(&[Point { x, y }, Point { x: rect.right(), y }], self.pen());
            }
            Mark::Changed => {
                canvas.rect(rect, 0, self.fill(), Pen::NONE);
                canvas.arrow(&[Point { x, y }, Point { x: rect.right(), y }], self.pen());
            }
            Mark::Wild => {
                canvas.rect(rect, 0, self.fill(), Pen::NONE);
                canvas.text(x + 12, y, "0x", Font::new(10, self.pen().colour).anchored("middle"));
            }
            _ => canvas.rect(rect, 2, self.fill(), self.pen()),
        }
    }
}

/// Draws the marks from `corner`, in lines that wrap at `width`. Gives the area that they take.
pub(super) fn legend(
    canvas: &mut Canvas,
    marks: impl Iterator<Item = Mark>,
    blame: &str,
    corner: Point,
    width: i32,
) -> Rect {
    const LINE: i32 = 22;
    let mut area = Rect { x: corner.x, y: corner.y, width: 0, height: 0 };
    let mut at = corner;
    canvas.open("legend", "");
    for mark in marks {
        let meaning = mark.meaning(blame);
        let needed = 32 + text_width(&meaning, FONT);
        if at.x > corner.x && at.x + needed > corner.x + width {
            at = Point { x: corner.x, y: at.y + LINE };
        }
        mark.sample(canvas, at.x, at.y + LINE / 2);
        canvas.text(at.x + 32, at.y + LINE / 2, &meaning, Font::new(FONT, MUTED));
        area = area.union(&Rect { x: at.x, y: at.y, width: needed, height: LINE });
        at.x += needed + 22;
    }
    canvas.close();
    area
}

//! Finds a path on the grid that keeps off boxes and, where it can, off other wires.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::geometry::{GRID, Point, Rect, point, round_up};

/// Right, down, left and up. An even heading is horizontal.
const STEPS: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];
pub(super) const RIGHT: usize = 0;
pub(super) const DOWN: usize = 1;
pub(super) const LEFT: usize = 2;
pub(super) const UP: usize = 3;

const BOX: u8 = 1;
const BESIDE_BOX: u8 = 2;
/// A wire passes horizontally, or vertically.
const WIRE: [u8; 2] = [4, 8];
const SLANT: u8 = 16;
const DEEP_IN_BOX: u8 = 32;

const STEP_COST: u32 = 2;
const BEND_COST: u32 = 10;
const CROSSING_COST: u32 = 14;
const OVERLAP_COST: u32 = 90;
const BESIDE_COST: u32 = 4;

/// These bound the memory and the time for a picture, whatever the heap.
const MOST_POINTS: i64 = 2_000_000;
const EFFORT: usize = 400_000;

/// A point on a border, and the heading of a wire that passes it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gate {
    pub at: Point,
    pub heading: usize,
    /// How much less welcome it is than the best gate.
    pub cost: u32,
}

pub(super) struct Maze {
    area: Rect,
    columns: i32,
    ground: Vec<u8>,
    /// For each point and heading: the search that last reached it, at what cost, and from which
    /// heading.
    visits: Vec<[u32; 3]>,
    search: u32,
    effort: usize,
}

impl Maze {
    /// If `area` is too large, the maze finds no paths.
    pub fn new(area: Rect) -> Maze {
        let (x, y) = (round_up(area.x, GRID), round_up(area.y, GRID));
        let (width, height) = (round_up(area.width, GRID), round_up(area.height, GRID));
        let area = Rect { x, y, width, height };
        let columns = area.width / GRID + 1;
        let points = i64::from(columns) * i64::from(area.height / GRID + 1);
        let points = if points > MOST_POINTS { 0 } else { points as usize };
        let visits = vec![[0; 3]; points * 4];
        Maze { area, columns, ground: vec![0; points], visits, search: 0, effort: EFFORT }
    }

    fn index(&self, at: Point) -> Option<usize> {
        let (x, y) = (at.x - self.area.x, at.y - self.area.y);
        let inside = x >= 0 && y >= 0 && x <= self.area.width && y <= self.area.height;
        let snap = |length: i32| (length + GRID / 2) / GRID;
        (inside && !self.ground.is_empty()).then(|| (snap(y) * self.columns + snap(x)) as usize)
    }

    fn point(&self, index: usize) -> Point {
        let index = index as i32;
        point(self.area.x + index % self.columns * GRID, self.area.y + index / self.columns * GRID)
    }

    fn mark(&mut self, at: Point, what: u8) {
        if let Some(index) = self.index(at) {
            self.ground[index] |= what;
        }
    }

    pub fn add_box(&mut self, rect: Rect) {
        for (rect, what) in
            [(rect.grown(GRID), BESIDE_BOX), (rect, BOX), (rect.grown(-GRID), DEEP_IN_BOX)]
        {
            for y in (rect.y..=rect.bottom()).step_by(GRID as usize) {
                let ends = self.index(point(rect.x, y)).zip(self.index(point(rect.right(), y)));
                let Some((first, last)) = ends else { continue };
                self.ground[first..=last].iter_mut().for_each(|ground| *ground |= what);
            }
        }
    }

    pub fn add_wire(&mut self, points: &[Point]) {
        if self.ground.is_empty() {
            return;
        }
        for pair in points.windows(2) {
            let (dx, dy) = (pair[1].x - pair[0].x, pair[1].y - pair[0].y);
            let what = if dx != 0 && dy != 0 { SLANT } else { WIRE[usize::from(dx == 0)] };
            along(pair[0], pair[1]).for_each(|at| self.mark(at, what));
        }
    }

    /// Whether a wire runs through a box, once it has left its own.
    pub fn obstructs(&self, points: &[Point]) -> bool {
        let spots = points.windows(2).flat_map(|pair| along(pair[0], pair[1])).skip(1);
        !self.ground.is_empty()
            && spots
                .filter_map(|at| self.index(at))
                .any(|index| self.ground[index] & DEEP_IN_BOX != 0)
    }

    fn toll(&self, index: usize, heading: usize) -> u32 {
        let ground = self.ground[index];
        let charge = |what: u8, cost: u32| if ground & what == 0 { 0 } else { cost };
        STEP_COST
            + charge(BESIDE_BOX, BESIDE_COST)
            + charge(WIRE[heading % 2], OVERLAP_COST)
            + charge(WIRE[1 - heading % 2] | SLANT, CROSSING_COST)
    }

    /// The free point one step from `at`.
    fn step(&self, at: Point, heading: usize) -> Option<usize> {
        let (dx, dy) = STEPS[heading];
        let index = self.index(point(at.x + dx * GRID, at.y + dy * GRID))?;
        (self.ground[index] & BOX == 0).then_some(index)
    }

    /// A level line from a welcome exit, if nothing is in its way. It may pass close to boxes.
    pub fn straight(&self, exits: &[Gate], entries: &[Gate]) -> Option<Vec<Point>> {
        let from = exits.iter().find(|gate| gate.cost == 0 && gate.heading.is_multiple_of(2))?;
        let to = entries.iter().find(|to| to.heading == from.heading && to.at.y == from.at.y)?;
        let (start, end) = (self.index(from.at)?, self.index(to.at)?);
        let between = if from.heading == RIGHT { start + 1..end } else { end + 1..start };
        let clear = self.ground.get(between)?.iter().all(|ground| ground & (BOX | WIRE[0]) == 0);
        clear.then(|| vec![from.at, to.at])
    }

    /// The corners of a cheap path from an exit to an entry, by A*. None once effort runs out.
    pub fn route(&mut self, exits: &[Gate], entries: &[Gate]) -> Option<Vec<Point>> {
        const START: u32 = 4;
        let spots =
            entries.iter().map(|gate| Rect { x: gate.at.x, y: gate.at.y, width: 0, height: 0 });
        let goal = spots.reduce(|a, b| a.union(&b)).filter(|_| self.effort > 0)?;
        // Overestimating keeps searches narrow at some cost to the path, so only the first few,
        // in a small picture, are exact.
        let haste = if self.search < 4 && self.ground.len() < 20_000 { 2 } else { 3 };
        let estimate = |at: Point| {
            let dx = (goal.x - at.x).max(at.x - goal.right()).max(0);
            let dy = (goal.y - at.y).max(at.y - goal.bottom()).max(0);
            ((dx + dy) / GRID) as u32 * STEP_COST * haste / 2
        };
        let before = |gate: &Gate| Some(self.step(gate.at, gate.heading ^ 2)? * 4 + gate.heading);
        let mut ends: Vec<_> = entries.iter().filter_map(|g| Some((before(g)?, g))).collect();
        ends.sort_by_key(|&(state, _)| state);

        self.search += 1;
        let mut queue = BinaryHeap::new();
        for gate in exits {
            let Some(index) = self.step(gate.at, gate.heading) else { continue };
            let (state, cost) =
                (index * 4 + gate.heading, gate.cost + self.toll(index, gate.heading));
            self.visits[state] = [self.search, cost, START];
            queue.push(Reverse((cost + estimate(gate.at), state, cost)));
        }
        let mut best: Option<(u32, usize, Point)> = None;
        while let Some(Reverse((bound, state, cost))) = queue.pop() {
            if self.effort == 0 || best.is_some_and(|(best, ..)| best <= bound) {
                break;
            }
            if self.visits[state][1] < cost {
                continue;
            }
            self.effort -= 1;
            if let Ok(end) = ends.binary_search_by_key(&state, |&(state, _)| state) {
                let gate = ends[end].1;
                if best.is_none_or(|(best, ..)| cost + gate.cost < best) {
                    best = Some((cost + gate.cost, state, gate.at));
                }
            }
            let (at, heading) = (self.point(state / 4), state % 4);
            for turn in [heading, (heading + 1) % 4, (heading + 3) % 4] {
                let Some(index) = self.step(at, turn) else { continue };
                let bend = if turn == heading { 0 } else { BEND_COST };
                let (next, cost) = (index * 4 + turn, cost + bend + self.toll(index, turn));
                let [search, known, _] = self.visits[next];
                if search != self.search || cost < known {
                    self.visits[next] = [self.search, cost, heading as u32];
                    queue.push(Reverse((cost + estimate(self.point(index)), next, cost)));
                }
            }
        }

        let (_, mut state, end) = best?;
        let mut corners = vec![end];
        loop {
            let (at, (dx, dy)) = (self.point(state / 4), STEPS[state % 4]);
            let (previous, heading) =
                (point(at.x - dx * GRID, at.y - dy * GRID), self.visits[state][2]);
            if heading as usize != state % 4 {
                corners.push(previous);
            }
            if heading == START {
                corners.reverse();
                return Some(corners);
            }
            state = self.index(previous)? * 4 + heading as usize;
        }
    }
}

/// Points about a grid step apart, from `from` to `to`.
fn along(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let (dx, dy) = (to.x - from.x, to.y - from.y);
    let steps = (dx.abs().max(dy.abs()) / GRID).max(1);
    (0..=steps).map(move |step| {
        let part = |length| (i64::from(length) * i64::from(step) / i64::from(steps)) as i32;
        point(from.x + part(dx), from.y + part(dy))
    })
}

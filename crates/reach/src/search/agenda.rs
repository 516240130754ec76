//! The paths that are yet to be taken. Four orders share the work equally, so that what one of them
//! finds quickly is found quickly, and nothing waits for ever.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;

use crate::path::{Allowance, Ending, Fitness, Trip};
use crate::study::{Chart, FAR, UNCHARTED};

/// A path may make this many new forks, and a share of those that it has made.
const FORKS: u32 = 48;
const FIRST_FUEL: u32 = 1 << 15;
/// What a way costs that cannot lead anywhere, and is only taken to be sure of that.
const LOST_TOLL: u32 = 1 << 8;

#[derive(Clone, Copy)]
enum Order {
    /// The offspring of the path that has come nearest.
    Fittest,
    /// Ways to the nearest block, and to one that has seldom been tried.
    Nearest,
    /// The fewest forks, which deepens every loop in turn.
    Shallowest,
    /// Paths that run long without forking get ever more fuel.
    Longest,
}

/// The start of a path: some answers of an earlier one, and perhaps another.
#[derive(Clone)]
pub struct Turn {
    answers: Rc<[u32]>,
    length: usize,
    answer: Option<u32>,
    fuel: u32,
    toll: u32,
    /// The best of its forebears', and for how many generations that has stood.
    fitness: Fitness,
    stale: u32,
    order: Order,
}

type Queue<Key> = BinaryHeap<Reverse<(Key, usize)>>;

#[derive(Default)]
struct Site {
    waiting: Queue<u32>,
    tries: u32,
}

#[derive(Default)]
pub struct Agenda {
    /// One that has been taken is gone, though other queues may still name it.
    turns: Vec<Option<Box<Turn>>>,
    fittest: Queue<(Fitness, u32, u32)>,
    /// By their function, their block and their toll.
    sites: BTreeMap<(u32, u32, u32), Site>,
    shallowest: Queue<u32>,
    longest: Queue<u32>,
    efforts: [u64; 4],
    room: u64,
}

impl Turn {
    pub fn allowance(&self) -> Allowance {
        Allowance { fuel: self.fuel, forks: FORKS + self.length as u32 / 2 }
    }
}

fn pop<Key: Ord>(queue: &mut Queue<Key>, turns: &mut [Option<Box<Turn>>]) -> Option<Box<Turn>> {
    std::iter::from_fn(|| queue.pop()).find_map(|Reverse((_, id))| turns[id].take())
}

impl Agenda {
    pub fn new(room: u64) -> Agenda {
        let (answers, fitness, order) = (Rc::from([]), (u32::MAX, FAR, 0), Order::Shallowest);
        let first = Turn {
            answers,
            length: 0,
            answer: None,
            fuel: FIRST_FUEL,
            toll: 0,
            fitness,
            stale: 0,
            order,
        };
        Agenda {
            turns: vec![Some(first.into())],
            shallowest: [Reverse((0, 0))].into(),
            room,
            ..Agenda::default()
        }
    }

    /// The next, and all its answers. In a survey, what leads to no mark may still lead to a fault.
    pub fn take(&mut self, charts: &[Chart], is_survey: bool) -> Option<(Turn, Vec<u32>)> {
        let mut orders = [Order::Fittest, Order::Nearest, Order::Shallowest, Order::Longest];
        orders.sort_by_key(|&order| self.efforts[order as usize]);
        for (place, order) in orders.into_iter().enumerate() {
            let found = match order {
                Order::Fittest => pop(&mut self.fittest, &mut self.turns),
                Order::Nearest => self.nearest(charts, is_survey),
                Order::Shallowest => pop(&mut self.shallowest, &mut self.turns),
                Order::Longest => pop(&mut self.longest, &mut self.turns),
            };
            if let Some(turn) = found {
                // An order that had nothing to do saves up nothing.
                orders[..place]
                    .iter()
                    .for_each(|&idle| self.efforts[idle as usize] = self.efforts[order as usize]);
                let answers =
                    turn.answers[..turn.length].iter().copied().chain(turn.answer).collect();
                return Some((Turn { order, ..*turn }, answers));
            }
        }
        None
    }

    fn nearest(&mut self, charts: &[Chart], is_survey: bool) -> Option<Box<Turn>> {
        let price = |&(&(routine, block, toll), ref site): &(&(u32, u32, u32), &mut Site)| {
            let distance = charts
                .get(routine as usize)
                .map_or(FAR, |chart| chart.distance(block as usize, 16));
            distance.min(if is_survey { 32 } else { UNCHARTED }) + toll + site.tries
        };
        loop {
            let (_, site) = self
                .sites
                .iter_mut()
                .filter(|(_, site)| !site.waiting.is_empty())
                .min_by_key(price)?;
            if let Some(turn) = pop(&mut site.waiting, &mut self.turns) {
                site.tries += 1;
                return Some(turn);
            }
        }
    }

    /// Enters the ways that a path has left open. False if there is no room for them.
    pub fn enter(&mut self, parent: &Turn, trip: &mut Trip) -> bool {
        self.efforts[parent.order as usize] += trip.effort;
        let (answers, labels) =
            (Rc::<[u32]>::from(&*trip.answers), std::mem::take(&mut trip.labels));
        let is_paused = matches!(trip.ending, Ending::Paused { .. });
        let count = labels.len() + usize::from(is_paused);
        let bytes = count * (size_of::<Turn>() + 128) + count.min(1) * size_of_val(&*answers);
        let Some(room) = self.room.checked_sub(bytes as u64) else { return false };
        self.room = room;
        let stale = if trip.fitness < parent.fitness { 0 } else { parent.stale + 1 };
        let heir = Turn {
            length: answers.len(),
            answers,
            answer: None,
            fitness: trip.fitness.min(parent.fitness),
            stale,
            ..*parent
        };
        for label in labels {
            let own = label.toll + if label.distance == FAR { LOST_TOLL } else { 0 };
            let (length, answer) = (label.opening.turn, Some(label.opening.answer));
            let turn = Turn { length, answer, toll: heir.toll + own, ..heir.clone() };
            self.add(turn, (label.site, own), (trip.fitness, label.distance));
        }
        match trip.ending {
            Ending::Paused { is_tired: true } => {
                let Some(fuel) = heir.fuel.checked_mul(4) else { return false };
                self.longest.push(Reverse((fuel, self.turns.len())));
                self.turns.push(Some(Turn { fuel, ..heir }.into()));
            }
            Ending::Paused { .. } => self.add(heir, (trip.site, 0), (trip.fitness, 0)),
            _ => {}
        }
        true
    }

    fn add(
        &mut self,
        turn: Turn,
        ((routine, block), toll): ((u32, u32), u32),
        (fitness, distance): (Fitness, u32),
    ) {
        let (id, cost) = (self.turns.len(), turn.length as u32 + turn.toll);
        if toll < LOST_TOLL {
            self.fittest.push(Reverse(((fitness, turn.stale + toll, distance), id)));
        }
        self.sites.entry((routine, block, toll)).or_default().waiting.push(Reverse((cost, id)));
        self.shallowest.push(Reverse((cost, id)));
        self.turns.push(Some(turn.into()));
    }

    pub fn forget_fitness(&mut self) {
        self.fittest.clear();
    }
}

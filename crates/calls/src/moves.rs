//! Calls that can be made again with others left out, and so the shrinking of a sequence that fails.

use heapwright_heap::address;
use heapwright_machine::Class;
use rustc_hash::FxHashMap;

use crate::error::Error;
use crate::explore::Explorer;
use crate::history::Step;
use crate::roles::Supply;
use crate::world::{Choice, Mishap, Scene};

/// Shrinking ends after it has made this many calls.
const EFFORT: u64 = 400_000;

/// Names an object across runs that leave some calls out: the move that made it, and its turn there.
type Birth = (usize, usize);

/// A call that can be made again in a world that differs.
#[derive(Clone)]
pub(crate) struct Move {
    id: usize,
    choice: Choice,
    /// How many objects its scene had, and the births of those that it mentions.
    known: usize,
    mentions: Vec<(usize, Birth)>,
    /// For each parameter that was a structure, its place among those of its class.
    structures: Vec<(usize, usize)>,
    decisions: Vec<u32>,
    holding: u32,
}

#[derive(Default)]
pub(crate) struct Births {
    by_address: FxHashMap<u64, Birth>,
    addresses: FxHashMap<Birth, u64>,
    /// The machine's objects from this one on have not been looked at.
    seen: usize,
}

/// How the last of some moves went wrong. Shrinking keeps to one op and one way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wrong {
    Contract(usize),
    Crash(usize),
    NotModelled(usize),
}

impl Wrong {
    pub fn op(self) -> usize {
        let (Wrong::Contract(op) | Wrong::Crash(op) | Wrong::NotModelled(op)) = self;
        op
    }
}

impl Explorer<'_> {
    pub(crate) fn wrong(&self, step: &Step, checks: bool) -> Result<Option<Wrong>, Error> {
        let Step { scene, choice, ending, .. } = step;
        Ok(match ending {
            Err(Mishap::Crash { .. }) => Some(Wrong::Crash(choice.op)),
            Err(Mishap::NotModelled(_)) => Some(Wrong::NotModelled(choice.op)),
            Ok(returned)
                if checks && !self.search.holds(&self.world, scene, choice, returned)? =>
            {
                Some(Wrong::Contract(choice.op))
            }
            Ok(_) => None,
        })
    }

    pub(crate) fn begin(&mut self) -> Births {
        self.world.reset();
        Births { seen: self.world.machine.memory.object_count(), ..Births::default() }
    }

    pub(crate) fn note_births(&self, id: usize, births: &mut Births) {
        let memory = &self.world.machine.memory;
        let made =
            std::mem::replace(&mut births.seen, memory.object_count())..memory.object_count();
        let made = made.filter_map(|object| memory.extent(address::of(object)));
        for (turn, extent) in made.filter(|of| of.live && of.class == Class::Allocated).enumerate()
        {
            births.by_address.insert(extent.start, (id, turn));
            births.addresses.insert((id, turn), extent.start);
        }
    }

    pub(crate) fn remember(&self, id: usize, step: &Step, holding: u32, births: &Births) -> Move {
        let Step { scene, choice, decisions, .. } = step;
        let words = choice.params.iter().map(|&param| param as u64).chain(choice.new.words.clone());
        let objects = words.filter_map(|word| scene.instance.heap.locate(word & address::MASK));
        let born =
            |(object, _)| Some((object, *births.by_address.get(&scene.image.addresses[object])?));
        let place = |(param, class)| {
            Some((param, scene.held(class, false).position(|at| at == choice.params[param])?))
        };
        Move {
            id,
            choice: choice.clone(),
            known: scene.instance.heap.objects.len(),
            mentions: objects.filter_map(born).collect(),
            structures: self.search.library.roles.ops[choice.op]
                .takes()
                .filter_map(place)
                .collect(),
            decisions: decisions.clone(),
            holding,
        }
    }

    /// A move's choice in another scene, unless an object that it mentions is not there.
    fn adapt(&self, made: &Move, scene: &Scene, births: &Births) -> Option<Choice> {
        let known = scene.instance.heap.objects.len();
        let moved = |word: u64| -> Option<u64> {
            let Some((old, _)) = address::split(word & address::MASK) else { return Some(word) };
            let new = match made.mentions.iter().find(|(object, _)| *object == old) {
                Some((_, birth)) => {
                    let address = births.addresses.get(birth)?;
                    scene.image.addresses.iter().position(|at| at == address)?
                }
                None if old >= made.known => old - made.known + known,
                None => old,
            };
            Some(word.wrapping_sub(address::of(old)).wrapping_add(address::of(new)))
        };
        let (mut choice, role) =
            (made.choice.clone(), &self.search.library.roles.ops[made.choice.op]);
        for (index, param) in choice.params.iter_mut().enumerate() {
            let place = made.structures.iter().find(|(at, _)| *at == index);
            *param = match (place, role.params[index], u64::try_from(*param)) {
                (Some(&(_, place)), Supply::Structure { class, .. }, _) => {
                    scene.held(class, false).nth(place).unwrap_or(0)
                }
                (.., Ok(word)) => moved(word)?.into(),
                _ => *param,
            };
        }
        for word in &mut choice.new.words {
            *word = moved(*word)?;
        }
        Some(choice)
    }

    /// Makes those of the moves that are enabled, up to one that goes wrong. Only the contract of
    /// `op` is checked. Gives the moves that were made.
    pub(crate) fn play(
        &mut self,
        moves: &[Move],
        op: usize,
        each: &mut dyn FnMut(Step),
    ) -> Result<(Vec<Move>, Option<Wrong>), Error> {
        let (mut births, mut played) = (self.begin(), Vec::new());
        for made in moves {
            self.search.budget.check()?;
            let scene = self.world.scene();
            let Some(wanted) = self.adapt(made, &scene, &births) else { continue };
            let Some(choice) = self.chooser.complete(&scene, played.is_empty(), wanted)? else {
                continue;
            };
            let step = self.step(scene, choice, &made.decisions, made.holding);
            self.note_births(made.id, &mut births);
            played.push(made.clone());
            let wrong = self.wrong(&step, step.choice.op == op)?;
            each(step);
            if wrong.is_some() {
                return Ok((played, wrong));
            }
        }
        Ok((played, None))
    }

    /// Leaves out ever shorter runs of calls, then makes the numbers small, while that helps.
    pub(crate) fn shrink(&mut self, mut best: Vec<Move>, wrong: Wrong) -> Result<Vec<Move>, Error> {
        let mut effort = if let Wrong::NotModelled(_) = wrong { 0 } else { EFFORT };
        let mut improves = |best: &mut Vec<Move>, other: Vec<Move>| -> Result<bool, Error> {
            let Some(left) = effort.checked_sub(other.len() as u64 + 1) else { return Ok(false) };
            effort = left;
            let (played, outcome) = self.play(&other, wrong.op(), &mut drop)?;
            Ok((outcome == Some(wrong)).then(|| *best = played).is_some())
        };
        loop {
            let length = best.len();
            let halves =
                std::iter::successors(Some(length / 2), |&run| (run > 3).then_some(run / 2));
            for run in halves.chain([3, 2, 1]).filter(|&run| run > 0) {
                let mut at = 0;
                while at + run < best.len() {
                    let shorter = [&best[..at], &best[at + run..]].concat();
                    if !improves(&mut best, shorter)? {
                        at += if run > 3 { run } else { 1 };
                    }
                }
            }
            if best.len() == length {
                break;
            }
        }
        let ranked = rank_numbers(&best);
        improves(&mut best, ranked)?;
        Ok(best)
    }
}

/// The same moves, with each small number among the parameters replaced by its rank.
fn rank_numbers(moves: &[Move]) -> Vec<Move> {
    let is_number = |param: &i128| (0..1 << 32).contains(param);
    let mut numbers: Vec<i128> =
        moves.iter().flat_map(|made| made.choice.params.clone()).filter(is_number).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let mut moves = moves.to_vec();
    for param in moves.iter_mut().flat_map(|made| &mut made.choice.params) {
        *param = numbers.binary_search(param).map_or(*param, |rank| rank as i128);
    }
    moves
}

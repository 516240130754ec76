//! A fingerprint that two diagrams share just when they are isomorphic.
//!
//! Colours are refined until they are stable. Where objects still share one, each is singled out in
//! turn, and the least result counts. Two choices that give the same result show a symmetry, which
//! spares the rest of the second.

use std::hash::{Hash, Hasher};

use heapwright_ocl::{Diagram, Link, Model, Value, World};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::Xxh3Default;

/// Something that is said of some objects, which are numbered from 0.
type Fact = (u64, SmallVec<[usize; 4]>);

/// The last step of SplitMix64.
fn mix(a: u64, b: u64) -> u64 {
    let mut bits = (a.rotate_left(23) ^ b).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_add(a << 1);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn label(seed: u64, value: &Value) -> u64 {
    match *value {
        Value::Int(int) => mix(mix(seed, 1), int as u64),
        _ => {
            let mut hasher = Xxh3Default::new();
            value.hash(&mut hasher);
            mix(seed, hasher.finish())
        }
    }
}

/// An attribute may hold one object, but not a collection of them.
pub fn fingerprint(model: &Model, diagram: &Diagram) -> u128 {
    let mut numbers = vec![0; diagram.capacity()];
    diagram
        .objects()
        .enumerate()
        .for_each(|(number, (object, _))| numbers[object as usize] = number);
    let (mut colours, mut facts) = (Vec::new(), Vec::<Fact>::new());
    let of_link = |link: &Link| -> Fact {
        let objects = link.ends.iter().chain(&link.object).map(|&object| numbers[object as usize]);
        (link.qualifiers.iter().fold(mix(1, link.association as u64), label), objects.collect())
    };
    facts.extend(diagram.all_links().map(|(_, link)| of_link(link)));
    for (id, object) in diagram.objects() {
        let mut colour = mix(2, object.class as u64);
        for (slot, attribute) in model.stored(object.class) {
            match diagram.value(id, slot) {
                Value::Object(target) => facts.push((
                    mix(3, attribute as u64),
                    [id, target].iter().map(|&own| numbers[own as usize]).collect(),
                )),
                value => colour = label(mix(colour, slot as u64), &value),
            }
        }
        colours.push(colour);
        for (association, own) in model.associations.iter().enumerate() {
            for end in (0..own.ends.len()).filter(|&end| own.is_ordered_from(end)) {
                let mut rank = 0;
                diagram.links(association, end, id, &mut |link, _| {
                    let (label, objects) = of_link(link);
                    rank += 1;
                    facts.push((mix(mix(label, end as u64), rank), objects));
                });
            }
        }
    }
    let mut search =
        Search { facts, first: colours.clone(), path: Vec::new(), leaves: FxHashMap::default() };
    search.descend(colours);
    search.leaves.into_keys().min().unwrap_or_default()
}

struct Search {
    facts: Vec<Fact>,
    first: Vec<u64>,
    path: Vec<usize>,
    /// Each result, with the choices that first gave it.
    leaves: FxHashMap<u128, Vec<usize>>,
}

fn distinct(colours: &[u64]) -> usize {
    let mut sorted = SmallVec::<[u64; 32]>::from(colours);
    sorted.sort_unstable();
    sorted.chunk_by(|a, b| a == b).count()
}

impl Search {
    fn refine(&self, colours: &mut Vec<u64>) {
        let mut count = distinct(colours);
        while count < colours.len() {
            let mut next = Vec::from_iter(colours.iter().map(|&colour| mix(4, colour)));
            for (label, objects) in &self.facts {
                let whole = objects.iter().fold(*label, |hash, &object| mix(hash, colours[object]));
                objects.iter().zip(0..).for_each(|(&object, at)| {
                    next[object] = next[object].wrapping_add(mix(whole, at))
                });
            }
            *colours = next;
            if std::mem::replace(&mut count, distinct(colours)) >= count {
                break;
            }
        }
    }

    /// The diagram, with each object named by its colour.
    fn result(&self, colours: &[u64]) -> u128 {
        let half = |seed: u64| {
            let objects = self
                .first
                .iter()
                .zip(colours)
                .map(|(&first, &colour)| mix(mix(seed, first), colour));
            let facts = self.facts.iter().map(|(label, objects)| {
                objects.iter().fold(mix(seed, *label), |hash, &at| mix(hash, colours[at]))
            });
            u128::from(objects.chain(facts).fold(0, u64::wrapping_add))
        };
        half(5) << 64 | half(6)
    }

    fn are_twins(&self, colours: &mut [u64], a: usize, b: usize) -> bool {
        let before = self.result(colours);
        colours.swap(a, b);
        let after = self.result(colours);
        colours.swap(a, b);
        before == after
    }

    /// Gives the depth to go back to.
    fn descend(&mut self, mut colours: Vec<u64>) -> usize {
        self.refine(&mut colours);
        let is_shared = |colour: &&u64| colours.iter().filter(|own| own == colour).count() > 1;
        let (Some(&shared), depth) = (colours.iter().filter(is_shared).min(), self.path.len())
        else {
            let path = self.path.clone();
            let earlier = self.leaves.entry(self.result(&colours)).or_insert(path);
            return earlier.iter().zip(&self.path).take_while(|(a, b)| a == b).count();
        };
        let cell = Vec::from_iter((0..colours.len()).filter(|&object| colours[object] == shared));
        let mut names = Vec::from_iter((0..colours.len() as u64).map(|object| mix(7, object)));
        // Objects that can all be swapped are singled out at once, in any order.
        let are_twins = cell[1..].iter().all(|&other| self.are_twins(&mut names, cell[0], other));
        for chosen in cell.chunks(if are_twins { cell.len() } else { 1 }) {
            let mut next = colours.clone();
            chosen
                .iter()
                .zip(8..)
                .for_each(|(&object, rank)| next[object] = mix(mix(shared, depth as u64), rank));
            self.path.push(chosen[0]);
            let back = self.descend(next);
            self.path.pop();
            if back < depth {
                return back;
            }
        }
        depth
    }
}

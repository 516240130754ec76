//! From changed instances to mutants: copies are dropped, and the rest are judged.

use std::hash::{Hash, Hasher};

use heapwright_eval::Violation;
use heapwright_heap::Instance;
use heapwright_search::Bounds;
use rustc_hash::FxHashSet;

use crate::change::{Change, Spot};
use crate::class::Class;
use crate::validity::{Undecided, Validity};

/// So many are judged at once: enough to be worth a thread, and few enough to stay in the cache.
const BATCH: usize = 1 << 11;

/// An instance with its verdict.
#[derive(Clone, Debug, PartialEq)]
pub struct Input<'a> {
    pub instance: Instance,
    /// Its size, or that of the valid instance that it was made from.
    pub size: u32,
    /// In the order met, with repeats. Empty if it is valid.
    pub violations: Vec<Violation<'a>>,
    /// Set if it was made from a valid instance.
    pub change: Option<Change>,
}

impl<'a> Input<'a> {
    pub fn class(&self) -> Class<'a> {
        Class::of(&self.violations)
    }

    /// The names of the checks and kinds of failure that reject it, each once, in the order met.
    pub fn violates(&self) -> Vec<&'a str> {
        let mut names = Vec::new();
        for name in self.violations.iter().map(|violation| violation.name()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// Every instance that differs from `valid` in one argument, pointer or value that matters, without
/// copies. Those that are still valid are among them, with no violations.
pub fn single_mutants<'a>(
    validity: &'a dyn Validity,
    valid: &Instance,
    bounds: Bounds,
) -> Vec<Input<'a>> {
    let mut sieve = Sieve::new(validity, 1);
    sieve.add_changes(valid, &validity.spots(valid, bounds), bounds.size);
    sieve.judge()
}

pub struct Sieve<'a> {
    validity: &'a dyn Validity,
    jobs: usize,
    /// A 128-bit hash of each instance so far.
    seen: FxHashSet<u128>,
    words: Words,
    waiting: Vec<Input<'a>>,
    /// How many were left out because they could not be judged, and why the first was.
    pub undecided: Option<(u64, Undecided)>,
}

impl<'a> Sieve<'a> {
    pub fn new(validity: &'a dyn Validity, jobs: usize) -> Self {
        let (seen, words, waiting, undecided) = Default::default();
        Sieve { validity, jobs, seen, words, waiting, undecided }
    }

    /// Whether an instance in canonical form comes for the first time.
    pub fn is_new(&mut self, instance: &Instance) -> bool {
        self.words.0.clear();
        instance.hash(&mut self.words);
        self.seen.insert(self.words.digest())
    }

    pub fn add_changes(&mut self, valid: &Instance, spots: &[Spot], size: u32) {
        let (mut valid, symbols) = (valid.clone(), self.validity.schema().symbols.len());
        for spot in spots {
            spot.vary(&mut valid, symbols, |instance, change| {
                self.add(instance, size, Some(change))
            });
        }
        for recast in self.validity.recasts(&valid) {
            let (instance, change) = recast.apply(&self.validity.schema().types, &valid, symbols);
            self.add(instance, size, Some(change));
        }
    }

    /// Takes an instance in canonical form.
    pub fn add(&mut self, instance: Instance, size: u32, change: Option<Change>) {
        if self.is_new(&instance) {
            self.waiting.push(Input { instance, size, violations: Vec::new(), change });
        }
    }

    pub fn is_full(&self) -> bool {
        self.waiting.len() >= BATCH
    }

    /// What was added since the last time, in order.
    pub fn judge(&mut self) -> Vec<Input<'a>> {
        let waiting = std::mem::take(&mut self.waiting);
        let mut judged = Vec::with_capacity(waiting.len());
        let verdicts = self.verdicts(&waiting);
        for (input, verdict) in waiting.into_iter().zip(verdicts) {
            match verdict {
                Ok(violations) => judged.push(Input { violations, ..input }),
                Err(why) => self.undecided.get_or_insert((0, why)).0 += 1,
            }
        }
        judged
    }

    fn verdicts(&self, inputs: &[Input]) -> Vec<Result<Vec<Violation<'a>>, Undecided>> {
        let validity = self.validity;
        let judge = |share: &[Input]| -> Vec<_> {
            share.iter().map(|input| validity.violations(&input.instance)).collect()
        };
        let mut shares = inputs.chunks(inputs.len().div_ceil(self.jobs).max(BATCH / 16));
        let own = shares.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let others: Vec<_> = shares.map(|share| scope.spawn(move || judge(share))).collect();
            let mut verdicts = judge(own);
            for other in others {
                verdicts.extend(other.join().unwrap_or_else(|why| std::panic::resume_unwind(why)));
            }
            verdicts
        })
    }
}

/// Gathers what `Hash` writes, since hashing it in one piece is several times faster.
#[derive(Default)]
struct Words(Vec<u64>);

impl Words {
    fn digest(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&self.0))
    }
}

impl Hasher for Words {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        self.0.extend(words.iter().map(|&word| u64::from_ne_bytes(word)));
        self.0.extend(rest.iter().map(|&byte| u64::from(byte)));
    }

    #[inline]
    fn write_u8(&mut self, number: u8) {
        self.0.push(number.into());
    }

    #[inline]
    fn write_u32(&mut self, number: u32) {
        self.0.push(number.into());
    }

    fn finish(&self) -> u64 {
        self.digest() as u64
    }
}

//! The heap between two calls, in a canonical form: heaps that differ only in addresses, or in
//! objects that nothing reaches, are equal and hash alike.

use heapwright_heap::address;
use rustc_hash::FxHashMap;

use crate::ir::Tag;
use crate::machine::Machine;
use crate::memory::{Class, Memory};
use crate::stop::Stop;
use crate::value::Value;

/// Runs of values: the roots; the words of the starting memory that changed, after their positions;
/// the starting objects that ended; then for each further object, its size and tag, any identity, and
/// its words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State(Box<[u64]>);

/// Marks the length of a run whose masks of unknown bits follow it.
const HAS_UNKNOWN: u64 = 1 << 32;
const HAS_IDENTITY: u64 = 1 << 31;
/// Stands for the size of an object that has ended.
const ENDED: u64 = u64::MAX;

struct Capture<'a> {
    memory: &'a Memory<'a>,
    /// Objects that the program starts with keep their numbers.
    fixed: usize,
    /// The others in order of discovery, and their new numbers.
    order: Vec<usize>,
    numbers: FxHashMap<usize, usize>,
    words: Vec<u64>,
}

impl Capture<'_> {
    /// Any whole word that looks like an address is taken for one.
    fn renumber(&mut self, value: Value) -> u64 {
        let target = value.known().and_then(|address| self.memory.extent(address));
        let Some(old) = target.map(|extent| extent.object).filter(|&old| old >= self.fixed) else {
            return value.bits;
        };
        let new = *self.numbers.entry(old).or_insert_with(|| {
            self.order.push(old);
            self.fixed + self.order.len() - 1
        });
        value.bits.wrapping_add(address::of(new)).wrapping_sub(address::of(old))
    }

    fn run(&mut self, values: &[Value]) {
        let has_unknown = values.iter().any(|value| value.unknown != 0);
        self.words.push(values.len() as u64 | if has_unknown { HAS_UNKNOWN } else { 0 });
        for &value in values {
            let bits = self.renumber(value);
            self.words.push(bits);
        }
        if has_unknown {
            self.words.extend(values.iter().map(|value| value.unknown));
        }
    }
}

/// Takes one run from the front.
fn take_run<'a>(words: &mut &'a [u64]) -> impl Iterator<Item = Value> + use<'a> {
    let (len, has_unknown) = (words[0] as u32 as usize, words[0] & HAS_UNKNOWN != 0);
    let (bits, rest) = words[1..].split_at(len);
    let (unknown, rest) = rest.split_at(if has_unknown { len } else { 0 });
    *words = rest;
    let unknown = unknown.iter().copied().chain(std::iter::repeat(0));
    bits.iter().zip(unknown).map(|(&bits, unknown)| Value { bits, unknown })
}

impl State {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<State>() + size_of_val(&*self.0)
    }
}

impl Machine<'_> {
    /// What the roots and the globals reach. No call may be running. Also gives the present number
    /// of each object after the starting ones, in the order in which `restore` will make them.
    pub fn capture(&self, roots: &[Value]) -> (State, Vec<usize>) {
        let (memory, start) = (&self.memory, self.start.memory);
        let (order, numbers, words) = Default::default();
        let mut capture = Capture { memory, fixed: start.objects as usize, order, numbers, words };
        let (positions, changed): (Vec<u32>, Vec<Value>) =
            memory.changed_words(start).into_iter().unzip();
        let plain =
            |numbers: Vec<u32>| Vec::from_iter(numbers.into_iter().map(|n| Value::of(n.into())));
        for run in [roots, &plain(positions), &changed, &plain(memory.ended_objects(start))] {
            capture.run(run);
        }
        let mut done = 0;
        while let Some(&object) = capture.order.get(done) {
            let extent = memory.extent(address::of(object)).filter(|extent| extent.live);
            let (tag, identity) = memory.label(object);
            let label = u64::from(tag) << 32 | if identity != 0 { HAS_IDENTITY } else { 0 };
            capture.words.push(extent.map_or(ENDED, |extent| extent.size | label));
            capture.words.extend((identity != 0).then_some(u64::from(identity)));
            capture.run(memory.words(object));
            done += 1;
        }
        (State(capture.words.into()), capture.order)
    }

    /// Makes the heap that was captured, and gives its roots. This spoils every mark.
    pub fn restore(&mut self, state: &State) -> Result<Vec<Value>, Stop> {
        self.reset();
        self.catch_up();
        let (memory, mut words) = (&mut self.memory, &*state.0);
        let roots = take_run(&mut words).collect();
        for (position, value) in take_run(&mut words).zip(take_run(&mut words)) {
            memory.set_word(position.bits as usize, value, u64::MAX);
        }
        take_run(&mut words).for_each(|object| memory.end(object.bits as usize));
        while let Some((&size, rest)) = words.split_first() {
            let label = if size == ENDED { 0 } else { size };
            let (identity, rest) = rest.split_at(usize::from(label & HAS_IDENTITY != 0));
            words = rest;
            let start =
                memory.allocate(label % HAS_IDENTITY, Class::Allocated, Value::default())?;
            memory.label_newest((label >> 32) as Tag, identity.first().map_or(0, |&it| it as u32));
            for (word, value) in memory.newest_words().iter_mut().zip(take_run(&mut words)) {
                *word = value;
            }
            if size == ENDED {
                memory.free(start)?;
            }
        }
        Ok(roots)
    }
}

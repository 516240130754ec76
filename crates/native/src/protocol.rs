//! What goes to the test program and back, in 64-bit words. `runtime/` is the other side.
//!
//! A request is a header, a script of decisions, and cases. A case that starts with 1 gives a whole
//! heap: its objects, its patches to globals, then its words, with two more for each argument. One
//! that starts with 0 has the last layout, and gives a mask for each 64 words and those that changed.

use heapwright_heap::{Instance, Object, Patch, Types};
use heapwright_search::Variety;
use heapwright_shape::FailureKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Many cases in an arena.
    Fast,
    /// One case with the real allocator, keeping its output and the heap that it leaves.
    Confirm,
    /// A `pure` function.
    Pure,
    /// Many cases in an arena, with a word in the dump for how the call of each ended.
    Survey,
    /// As `Confirm`, but as in a survey nothing is a leak.
    SurveyAlone,
    /// Asks a JVM that measures coverage for its counts.
    Count,
}

const HEADER: usize = 5;

/// Cases as a request holds them. The first gives a whole heap, so that runs of them can be joined.
#[derive(Debug, Default)]
pub struct Cases {
    pub count: u64,
    words: Vec<u64>,
}

impl Cases {
    pub fn append(&mut self, other: Cases) {
        self.count += other.count;
        self.words.extend(other.words);
    }

    /// Whether they are worth a request of their own.
    pub fn are_many(&self) -> bool {
        self.words.len() >= 1 << 16
    }
}

pub struct Request<'a> {
    types: &'a Types,
    words: Vec<u64>,
    /// The last case's layout and words.
    objects: Vec<Object>,
    patches: Vec<Patch>,
    last: Vec<u64>,
    /// The bits of each word that have been set since the layout last changed.
    seen: Vec<u64>,
    arguments: Vec<u64>,
    variety: Variety,
}

impl<'a> Request<'a> {
    pub fn new(types: &'a Types) -> Self {
        let (words, objects, patches, last, seen, arguments, variety) = Default::default();
        Request { types, words, objects, patches, last, seen, arguments, variety }
    }

    pub fn begin(&mut self, mode: Mode, op: usize, script: &[u64]) {
        self.words.clear();
        self.words.extend([mode as u64, op as u64, 0, script.len() as u64, 0]);
        self.words.extend(script);
    }

    /// Whether its case must find the program as it was at the start.
    pub fn is_alone(&self) -> bool {
        [Mode::Confirm as u64, Mode::SurveyAlone as u64].contains(&self.words[0])
    }

    /// The cases of a request that has no script.
    pub fn cases(&self) -> Cases {
        Cases { count: self.words[2], words: self.words[HEADER..].into() }
    }

    pub fn repeat(&mut self, op: usize, cases: &Cases) {
        self.begin(Mode::Fast, op, &[]);
        self.words[2] = cases.count;
        self.words.extend(&cases.words);
    }

    #[inline]
    pub fn add(&mut self, case: &Instance) {
        let heap = &case.heap;
        self.arguments.clear();
        self.arguments.extend(case.args.iter().flat_map(|&arg| [arg as u64, (arg >> 64) as u64]));
        self.words[2] += 1;
        if self.words[2] == 1
            || !same_layout(&heap.objects, &self.objects)
            || heap.patches != self.patches
        {
            return self.add_whole(case);
        }
        self.words.push(0);
        let mut mask = 0;
        let (objects, arguments) = self.last.split_at_mut(heap.words.len());
        let chunks = heap.words.chunks(8).zip(objects.chunks_mut(8)).zip((0..).step_by(8));
        for ((new, old), first) in chunks {
            if first % 64 == 0 {
                mask = self.words.len();
                self.words.push(0);
            }
            if new.iter().zip(&*old).fold(0, |changed, (new, old)| changed | new ^ old) == 0 {
                continue;
            }
            for ((&new, old), at) in new.iter().zip(old).zip(first..) {
                if new != *old {
                    (*old, self.seen[at]) = (new, self.seen[at] | Variety::telling(new));
                    self.words[mask] |= 1 << (at % 64);
                    self.words.push(new);
                }
            }
        }
        for ((&new, old), at) in self.arguments.iter().zip(arguments).zip(heap.words.len()..) {
            if at % 64 == 0 {
                mask = self.words.len();
                self.words.push(0);
            }
            if new != std::mem::replace(old, new) {
                self.words[mask] |= 1 << (at % 64);
                self.words.push(new);
            }
        }
    }

    fn add_whole(&mut self, Instance { heap, .. }: &Instance) {
        self.variety.add(&self.objects, &self.seen);
        self.objects.clone_from(&heap.objects);
        self.patches.clone_from(&heap.patches);
        self.seen.clear();
        self.seen.extend(heap.words.iter().map(|&word| Variety::telling(word)));
        self.last.clone_from(&heap.words);
        self.last.extend(&self.arguments);
        self.words.extend([1, heap.objects.len() as u64]);
        for object in &heap.objects {
            // C needs an object's alignment to make it, and Java its class.
            let class = self.types.is_java().then_some(object.ty.index() as u64);
            let kind = class.unwrap_or(self.types[object.ty].align);
            self.words.extend([u64::from(object.size) | kind << 32, object.word.into()]);
        }
        self.words.push(heap.patches.len() as u64);
        self.words.extend(
            heap.patches
                .iter()
                .flat_map(|patch| [patch.object, patch.bits.start, patch.bits.end].map(u64::from)),
        );
        self.words.push(self.last.len() as u64);
        self.words.extend(&self.last);
    }

    /// Whether it should be sent before more is added, to bound memory.
    pub fn is_full(&self) -> bool {
        self.words.len() >= 1 << 18
    }

    pub fn bytes(&mut self) -> &[u8] {
        self.words[4] = (self.words.len() - HEADER) as u64;
        bytemuck::cast_slice(&self.words)
    }

    /// What all its cases have held.
    pub fn into_variety(mut self) -> Variety {
        self.variety.add(&self.objects, &self.seen);
        self.variety
    }
}

#[inline]
fn same_layout(a: &[Object], b: &[Object]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).fold(true, |same, (a, b)| {
            same & (a.ty == b.ty) & (a.size == b.size) & (a.word == b.word)
        })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    Before,
    #[default]
    During,
    After,
}

/// One answer of `choose`, or whether an allocation failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    /// `None` for an allocation.
    pub choice: Option<usize>,
    pub taken: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Finished,
    Failed(FailureKind),
    /// It fails with some identity hash codes, and not with others.
    Unsteady,
    NotModelled,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub end: End,
    /// Inputs begun, and runs of them: one for each way that the decisions can go.
    pub started: u64,
    pub runs: u64,
    pub runs_of_last: u64,
    pub phase: Phase,
    pub signal: i32,
    pub status: i32,
    pub alloc_failed: bool,
    pub result: Option<i128>,
    pub script: Vec<Decision>,
    pub message: String,
    /// The message is a whole sentence, and not only a label.
    pub is_worded: bool,
    /// In Java: the call threw what its op expects.
    pub threw: bool,
    /// In Java: the call failed by an exception or an exit that it meant, and did not trip.
    pub is_deliberate: bool,
    /// In Java: the calls take identity hash codes.
    pub hashes: bool,
    pub output: String,
    /// For each block its address, size, whether it was freed, and if not its words. For a `pure`
    /// function, the address of each object. Java's is described in `java/aftermath.rs`.
    pub dump: Vec<u64>,
}

impl Reply {
    /// `fill` reads exactly as many bytes as it is given.
    pub fn read<E>(mut fill: impl FnMut(&mut [u8]) -> Result<(), E>) -> Result<Reply, E> {
        let mut head = [0u64; 16];
        fill(bytemuck::cast_slice_mut(&mut head))?;
        let [
            started,
            runs,
            _,
            failure,
            phase,
            signal,
            status,
            alloc_failed,
            has_result,
            low,
            high,
            ..,
        ] = head;
        // The program under test can scribble on these, so they are held to its buffers' sizes.
        let length = |index: usize, most: u64| head[index].min(most) as usize;
        let (mut script, mut dump) =
            (vec![[0u64; 3]; length(11, 1 << 10)], vec![0u64; length(14, 1 << 24)]);
        let (mut message, mut output) =
            (vec![0; length(12, 1 << 10)], vec![0; length(13, 1 << 17)]);
        fill(bytemuck::cast_slice_mut(&mut script))?;
        fill(&mut message)?;
        fill(&mut output)?;
        fill(bytemuck::cast_slice_mut(&mut dump))?;
        use FailureKind::*;
        let kinds =
            [Check, Null, Dangling, Aliased, Unowned, Cycle, Undefined, Leak, Crash, Timeout];
        let decision = |[function, taken, _]: [u64; 3]| Decision {
            choice: usize::try_from(function as i64).ok(),
            taken,
        };
        Ok(Reply {
            end: match failure {
                0 => End::Finished,
                _ => kinds
                    .get(failure as usize - 1)
                    .map_or(End::NotModelled, |&kind| End::Failed(kind)),
            },
            started,
            runs,
            runs_of_last: runs.saturating_sub(head[15]),
            phase: match phase {
                1 => Phase::Before,
                2 => Phase::During,
                _ => Phase::After,
            },
            signal: signal as i32,
            status: status as i32,
            alloc_failed: alloc_failed != 0,
            result: (has_result != 0).then_some(i128::from(high as i64) << 64 | i128::from(low)),
            script: script.into_iter().map(decision).collect(),
            message: String::from_utf8_lossy(&message).into(),
            output: String::from_utf8_lossy(&output).into(),
            dump,
            ..Reply::default()
        })
    }

    pub fn taken(&self) -> Vec<u64> {
        self.script.iter().map(|decision| decision.taken).collect()
    }
}

//! Reads a walk's trail: the path to a value, and the field that it came from.

use heapwright_dump::Seed;
use heapwright_dump::memory::Memory;
use heapwright_eval::{Hop, write_path};
use heapwright_heap::{Scalar, TypeId, Types};
use heapwright_shape::ir::{ExprKind, Place, Step};
use rustc_hash::FxHashSet;

use crate::code::{Code, Op};
use crate::value::Origin;
use crate::walk::pointee;
use crate::walk::trace::Trail;

/// A scalar of one object.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The object, and the type at which the walk used it.
    pub base: u64,
    pub holder: TypeId,
    /// Measured from `base`.
    pub scalar: Scalar,
    /// The way from the object: `.link.next`, `[2]`.
    pub steps: String,
}

impl Field {
    pub fn current(&self, memory: &dyn Memory) -> Option<i128> {
        self.scalar.decode(memory.bits(self.base, self.scalar.bit, self.scalar.width).ok()?)
    }

    pub fn address(&self) -> u64 {
        self.base.wrapping_add(self.scalar.bit / 8)
    }
}

pub struct Paths<'a> {
    pub types: &'a Types,
    pub code: &'a Code<'a>,
    pub trail: &'a Trail,
    /// The first step of a path from each argument, and then from each symbol.
    pub starts: Vec<Hop>,
}

impl Paths<'_> {
    /// None for a start.
    fn op(&self, origin: Origin) -> Option<&Op<'_>> {
        let hop = self.trail.get(origin).filter(|hop| hop.from != 0)?;
        Some(&self.code.instrs[hop.instr as usize].op)
    }

    fn steps(&self, place: &Place, origin: Origin) -> String {
        let mut indexes = self.trail.indexes(origin);
        let step = |step: &Step| match step {
            Step::Field { record, index } => {
                format!(".{}", self.types.fields(*record)[*index].name)
            }
            Step::View { record, index } => format!(".{}", self.types.views(*record)[*index].name),
            Step::Element { .. } => format!("[{}]", indexes.next().unwrap_or(0)),
        };
        place.path.iter().map(step).collect()
    }

    fn hop(&self, origin: Origin) -> Hop {
        match self.op(origin) {
            Some(Op::Read { place, .. }) => Hop::Load(self.steps(place, origin)),
            Some(Op::Address(place) | Op::Own(place)) => Hop::Into(self.steps(place, origin)),
            Some(Op::OwnRange(first, _)) => {
                let (steps, indexes) =
                    (self.steps(first, origin), self.trail.indexes(origin).collect::<Vec<_>>());
                let [from, to] = indexes.last_chunk().copied().unwrap_or_default();
                Hop::Into(format!("{}[{from}..{to}]", steps.strip_suffix("[0]").unwrap_or(&steps)))
            }
            Some(Op::Container { whole, .. }) => {
                let member =
                    if let ExprKind::Container { member, .. } = &whole.kind { member } else { "" };
                Hop::Container {
                    record: self.types[pointee(whole)].name.clone(),
                    member: member.into(),
                }
            }
            Some(_) => Hop::Into(String::new()),
            None => self.starts[self.trail.get(origin).map_or(0, |hop| hop.base as usize)].clone(),
        }
    }

    /// The steps that lead to a value, last first. Out to a container and back into the same
    /// member is one step, and a step is worked out only if it differs from the one before.
    fn runs(&self, origin: Origin) -> Vec<(Hop, usize)> {
        let (mut runs, mut last): (Vec<(Hop, usize)>, _) = (Vec::new(), None);
        let mut trail = self.trail.back_from(origin).peekable();
        while let Some((origin, hop)) = trail.next() {
            let container = trail
                .peek()
                .filter(|(at, _)| matches!(self.op(*at), Some(Op::Container { .. })))
                .copied();
            let is_plain = hop.from != 0 && self.trail.indexes(origin).next().is_none();
            let key = is_plain.then_some((hop.instr, container.map(|(_, hop)| hop.instr)));
            let (step, is_merged) = match last {
                Some((known, is_merged))
                    if Some(known) == key && (is_merged || container.is_none()) =>
                {
                    (None, is_merged)
                }
                _ => match container.and_then(|(at, _)| merged(&self.hop(at), &self.hop(origin))) {
                    Some(step) => (Some(step), true),
                    None => (Some(self.hop(origin)), false),
                },
            };
            trail.next_if(|_| is_merged);
            last = key.map(|key| (key, is_merged));
            match (step, runs.last_mut()) {
                (Some(Hop::Into(steps)), _) if steps.is_empty() => {}
                (Some(step), run) if run.as_ref().is_none_or(|run| run.0 != step) => {
                    runs.push((step, 1))
                }
                (_, run) => run.into_iter().for_each(|run| run.1 += 1),
            }
        }
        runs
    }

    /// From a root to a value. One that a `pure` function gave starts with a question mark.
    pub fn path(&self, origin: Origin) -> String {
        let mut runs = self.runs(origin);
        if !matches!(runs.last(), Some((Hop::Name(_) | Hop::Symbol(_), _))) {
            runs.push((Hop::Name("?".into()), 1));
        }
        write_path(&runs.iter().rev().map(|(hop, count)| (hop, *count)).collect::<Vec<_>>())
    }

    /// The pointer that first led back into a circle, on a path that has gone round it.
    pub fn first_lap(&self, origin: Origin) -> Origin {
        let reads = self
            .trail
            .back_from(origin)
            .filter(|(at, _)| matches!(self.op(*at), Some(Op::Read { .. })));
        let (reads, mut seen) = (reads.collect::<Vec<_>>(), FxHashSet::default());
        let again = reads
            .iter()
            .rev()
            .find(|(at, hop)| !seen.insert((hop.instr, hop.base, self.trail.indexes(*at).next())));
        again.map_or(origin, |(_, hop)| hop.from)
    }

    /// The field that this hop read, if it is a read.
    pub fn field(&self, origin: Origin) -> Option<Field> {
        let Op::Read { place, .. } = self.op(origin)? else { return None };
        let (mut scalar, mut base) = (place.scalar?, self.trail.get(origin)?.base);
        let stride = |step: &Step| {
            if let Step::Element { stride, .. } = step { Some(*stride) } else { None }
        };
        for (stride, index) in place.path.iter().filter_map(stride).zip(self.trail.indexes(origin))
        {
            let distance = stride.wrapping_mul(index as u64);
            match index {
                ..0 => base = base.wrapping_add(distance),
                _ => scalar.bit = scalar.bit.wrapping_add(distance.wrapping_mul(8)),
            }
        }
        Some(Field { base, holder: pointee(&place.base), scalar, steps: self.steps(place, origin) })
    }

    /// The fields that were read on the way to a value, last first.
    pub fn fields(&self, origin: Origin) -> impl Iterator<Item = Field> {
        self.trail.back_from(origin).filter_map(|(origin, _)| self.field(origin))
    }

    /// The name of each member that the code reads anywhere.
    pub fn members_read(&self) -> Vec<String> {
        let places = self.code.instrs.iter().filter_map(|instr| match instr.op {
            Op::Read { place, .. } => Some(self.steps(place, 0)),
            _ => None,
        });
        let last = |steps: String| Some(steps.rsplit('.').next()?.split('[').next()?.to_string());
        places.filter_map(last).collect()
    }

    /// The objects that hold those fields.
    pub fn holders(&self, origin: Origin) -> impl Iterator<Item = Seed> {
        self.fields(origin).map(|field| Seed { address: field.base, ty: field.holder, bytes: None })
    }
}

fn merged(container: &Hop, next: &Hop) -> Option<Hop> {
    let (Hop::Container { member, .. }, Hop::Load(steps)) = (container, next) else { return None };
    let rest = steps.strip_prefix('.')?.strip_prefix(member.as_str())?;
    rest.starts_with('.').then(|| Hop::Load(rest.into()))
}

//! Everything that a walk has decided so far, with the log that undoes it.

use std::ops::Range;

use heapwright_heap::TypeId;
use heapwright_shape::ir::PredId;

use crate::code::{Field, Growth, Reg};
use crate::table::{Child, Hidden, Origin, Run};

/// Booleans are 0 and 1. Null, and any other pointer that holds a number, is an `Int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    Int(i128),
    /// An object, and bytes from its origin.
    Ptr(u32, i32),
    /// A variable, which may not be chosen yet, plus bytes if it is a pointer.
    Var(u32, i32),
    /// A key known only by its order: a run of keys, and a rank in it.
    Key(u32, u32),
    Seq(u32),
    Set(u32),
    /// Where its fields start and end in [`Store::items`].
    Record(u32, u32),
}

impl Value {
    pub const NULL: Value = Value::Int(0);

    /// This pointer, `bytes` further on.
    #[inline]
    pub fn offset(self, bytes: i32) -> Value {
        match self {
            _ if bytes == 0 => self,
            Value::Ptr(object, offset) => Value::Ptr(object, offset.saturating_add(bytes)),
            Value::Var(var, offset) => Value::Var(var, offset.saturating_add(bytes)),
            Value::Int(address) => {
                Value::Int((address as u64).wrapping_add_signed(bytes.into()).into())
            }
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Var {
    pub value: Option<Value>,
    pub field: Field,
    /// For a pointer, the outermost type known to lie around its target, and where that starts.
    pub target: Option<(TypeId, i32)>,
    /// It has been looked at, so it cannot be left as zero.
    pub needed: bool,
    pub non_null: bool,
    /// It takes part in [`Store::unlike`].
    pub constrained: bool,
    /// It took one of 0 to K-1.
    pub defaulted: bool,
}

/// An object's type and extent. Its origin is where the walk first met it; finding a larger object
/// around it moves `start` below zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub ty: TypeId,
    pub start: i32,
    pub size: u32,
    /// A recursive predicate has claimed some of it.
    pub counted: bool,
}

impl Shape {
    pub fn bits(&self) -> Range<i64> {
        i64::from(self.start) * 8..(i64::from(self.start) + i64::from(self.size)) * 8
    }
}

/// Who decides what is in some claimed bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// This machine; what it never needs is zero.
    Here,
    /// This machine, in the body of an op; what it never needs is junk.
    Junk,
    /// The caller of this machine, or a tabled call that it made.
    Foreign(Origin),
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub bits: Range<i64>,
    pub source: Source,
}

/// A scalar that the walk has read.
#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub bit: i64,
    pub field: Field,
    pub value: Value,
    /// It belongs to the caller of this machine.
    pub inherited: bool,
}

impl Cell {
    pub fn bits(&self) -> Range<i64> {
        self.bit..self.bit + i64::from(self.field.width)
    }
}

#[derive(Clone, Debug)]
pub struct Object {
    pub shape: Shape,
    pub claims: Vec<Claim>,
    pub cells: Vec<Cell>,
}

/// The elements of a sequence or a set. Joining takes constant time.
#[derive(Clone, Copy, Debug)]
pub enum List {
    /// A run of [`Store::items`]. For a set, `distinct` says that it is sorted and without repeats.
    Items {
        start: u32,
        end: u32,
        distinct: bool,
    },
    Join(u32, u32),
    /// One of [`Store::hidden`].
    Hidden(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub function: u32,
    pub base: u32,
    /// The caller's frame and the position of its call.
    pub caller: Option<(u32, u32)>,
    /// What the callers can still add once this returns.
    pub later: Growth,
    /// [`Position::claims`] when it began.
    pub claims: u32,
}

/// A call of a `shared pred`. It has no result while it runs.
#[derive(Clone, Copy, Debug)]
pub struct SharedCall {
    pub pred: PredId,
    pub frame: u32,
    pub result: Option<Value>,
}

/// The counters of a walk, which a choice point simply copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub pc: u32,
    pub frame: u32,
    /// The running frame's first register, and whether its writes must be logged.
    pub base: u32,
    pub loops: bool,
    pub objects: u32,
    pub nodes: u32,
    /// The sum of `size` statements.
    pub size: u32,
    pub claims: u32,
    /// Conditions that held.
    pub passed: u32,
    /// A bit for each collection in the result whose elements were chosen ahead of their need.
    pub forced: u32,
}

enum Undo {
    Register(u32, Value),
    Bind(u32),
    Var(u32, Var),
    Shape(u32, Shape),
    Claim(u32),
    Cell(u32),
    List(u32, List),
    Run(u32),
    Shared(u32),
}

#[derive(Default)]
pub struct Store {
    pub at: Position,
    pub registers: Vec<Value>,
    /// Frames stay after they return, because a choice point may lie inside one.
    pub frames: Vec<Frame>,
    pub vars: Vec<Var>,
    pub items: Vec<Value>,
    pub lists: Vec<List>,
    /// Pairs that must stay different.
    pub unlike: Vec<(Value, Value)>,
    pub shared: Vec<SharedCall>,
    pub children: Vec<Child>,
    pub hidden: Vec<Hidden>,
    /// Those of `hidden` that were needed at the end.
    pub consumed: Vec<u32>,
    pub runs: Vec<Run>,
    /// Pairs of runs, the first wholly below the second.
    pub below: Vec<(u32, u32)>,
    /// Those past `at.objects` are spare, and keep their buffers.
    objects: Vec<Object>,
    log: Vec<Undo>,
}

pub struct Mark {
    at: Position,
    lengths: [u32; 13],
}

macro_rules! with_stacks {
    ($store:expr, $action:ident) => {
        $action!($store; log registers frames vars items lists unlike shared children hidden consumed runs below)
    };
}

impl Store {
    #[inline]
    pub fn mark(&self) -> Mark {
        macro_rules! lengths {
            ($store:expr; $($stack:ident)*) => { [$($store.$stack.len() as u32),*] };
        }
        Mark { at: self.at, lengths: with_stacks!(self, lengths) }
    }

    #[inline]
    pub fn undo(&mut self, mark: &Mark) {
        while self.log.len() > mark.lengths[0] as usize {
            match self.log.pop() {
                Some(Undo::Register(index, value)) => self.registers[index as usize] = value,
                Some(Undo::Bind(var)) => {
                    let var = &mut self.vars[var as usize];
                    (var.value, var.defaulted) = (None, false);
                }
                Some(Undo::Var(index, var)) => self.vars[index as usize] = var,
                Some(Undo::Shape(object, shape)) => self.objects[object as usize].shape = shape,
                Some(Undo::Claim(object)) => drop(self.objects[object as usize].claims.pop()),
                Some(Undo::Cell(object)) => drop(self.objects[object as usize].cells.pop()),
                Some(Undo::List(index, list)) => self.lists[index as usize] = list,
                Some(Undo::Run(run)) => self.runs[run as usize].chosen = None,
                Some(Undo::Shared(call)) => self.shared[call as usize].result = None,
                None => {}
            }
        }
        macro_rules! truncate {
            ($store:expr; $($stack:ident)*) => {{
                let [$($stack),*] = mark.lengths;
                $($store.$stack.truncate($stack as usize);)*
            }};
        }
        with_stacks!(self, truncate);
        self.at = mark.at;
    }

    #[inline]
    pub fn register(&self, register: Reg) -> Value {
        self.registers[(self.at.base + register) as usize]
    }

    #[inline]
    pub fn set(&mut self, register: Reg, value: Value) {
        let index = self.at.base + register;
        let old = std::mem::replace(&mut self.registers[index as usize], value);
        if self.at.loops {
            self.log.push(Undo::Register(index, old));
        }
    }

    /// What a value stands for, as far as that is chosen.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        loop {
            value = match value {
                Value::Var(var, offset) => match self.vars[var as usize].value {
                    Some(bound) => bound.offset(offset),
                    None => return value,
                },
                Value::Key(run, rank) => match self.runs[run as usize].chosen {
                    Some(first) => self.items[(first + rank) as usize],
                    None => return value,
                },
                _ => return value,
            }
        }
    }

    pub fn var(&self, var: u32) -> &Var {
        &self.vars[var as usize]
    }

    pub fn add_var(&mut self, var: Var) -> u32 {
        self.vars.push(var);
        self.vars.len() as u32 - 1
    }

    pub fn update_var(&mut self, index: u32, change: impl FnOnce(&mut Var)) {
        let var = &mut self.vars[index as usize];
        self.log.push(Undo::Var(index, *var));
        change(var);
    }

    #[inline]
    pub fn assign(&mut self, var: u32, value: Value) {
        self.vars[var as usize].value = Some(value);
        self.log.push(Undo::Bind(var));
    }

    pub fn objects(&self) -> &[Object] {
        &self.objects[..self.at.objects as usize]
    }

    #[inline]
    pub fn object(&self, object: u32) -> &Object {
        &self.objects[object as usize]
    }

    pub fn add_object(&mut self, shape: Shape) -> u32 {
        match self.objects.get_mut(self.at.objects as usize) {
            Some(spare) => spare.shape = shape,
            None => self.objects.push(Object { shape, claims: Vec::new(), cells: Vec::new() }),
        }
        self.at.objects += 1;
        self.at.objects - 1
    }

    pub fn reshape(&mut self, object: u32, shape: Shape) {
        let old = std::mem::replace(&mut self.objects[object as usize].shape, shape);
        if old != shape {
            self.log.push(Undo::Shape(object, old));
        }
    }

    pub fn add_claim(&mut self, object: u32, claim: Claim) {
        self.objects[object as usize].claims.push(claim);
        self.at.claims += 1;
        self.log.push(Undo::Claim(object));
    }

    pub fn add_cell(&mut self, object: u32, cell: Cell) {
        self.objects[object as usize].cells.push(cell);
        self.log.push(Undo::Cell(object));
    }

    pub fn add_list(&mut self, list: List) -> u32 {
        self.lists.push(list);
        self.lists.len() as u32 - 1
    }

    /// Replaces a list by another form of the same elements.
    pub fn rewrite_list(&mut self, index: u32, list: List) {
        let old = std::mem::replace(&mut self.lists[index as usize], list);
        self.log.push(Undo::List(index, old));
    }

    /// Gives a run of keys the values that start at `first` in `items`.
    pub fn fix_run(&mut self, run: u32, first: u32) {
        self.runs[run as usize].chosen = Some(first);
        self.log.push(Undo::Run(run));
    }

    pub fn finish_shared(&mut self, call: usize, result: Value) {
        self.shared[call].result = Some(result);
        self.log.push(Undo::Shared(call as u32));
    }
}

pub fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Object {
    pub fn is_free(&self, bits: &Range<i64>) -> bool {
        !self.claims.iter().any(|claim| overlap(&claim.bits, bits))
    }

    pub fn claim_at(&self, bit: i64) -> Option<&Claim> {
        self.claims.iter().rfind(|claim| claim.bits.contains(&bit))
    }

    pub fn owns(&self, bits: &Range<i64>) -> bool {
        let mut at = bits.start;
        while at < bits.end {
            let Some(claim) = self.claim_at(at) else { return false };
            at = claim.bits.end;
        }
        true
    }

    /// The bits of the claims that `keep` accepts, as few ascending ranges as can hold them.
    pub fn claimed(&self, keep: impl Fn(Source) -> bool) -> Vec<Range<i64>> {
        let kept = self.claims.iter().filter(|claim| keep(claim.source));
        let mut ranges: Vec<_> = kept.map(|claim| claim.bits.clone()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, last| {
            let touches = last.end == next.start;
            if touches {
                last.end = next.end;
            }
            touches
        });
        ranges
    }
}

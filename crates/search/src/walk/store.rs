//! Everything that a walk has decided so far, with the log that undoes it.

use heapwright_heap::BoxKind;
use heapwright_shape::ir::PredId;

use super::object::Object;
use super::{Cell, Claim, List, Shape, Value, Var};
use crate::code::{Growth, Reg};
use crate::table::{Child, Hidden, Run};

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
    /// How many running calls began since anything was owned, and the one to compare the next with.
    pub idle: u32,
    pub anchor: u32,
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
    /// A bit for each breach that has been made.
    pub breaches: u32,
    /// How many predicates that are code have run.
    pub validations: u32,
    /// A given heap held a string that is not among those generated.
    pub odd_string: bool,
}

enum Undo {
    Bind(u32),
    Default(u32),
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
    /// In a random walk that wants distinct integers, each one drawn and where.
    pub drawn: Vec<(u32, u32)>,
    /// Those past `at.objects` are spare, and keep their buffers.
    objects: Vec<Object>,
    log: Vec<Undo>,
    /// Registers that loops have written again, with what they held.
    overwritten: Vec<(u32, Value)>,
}

pub struct Mark {
    at: Position,
    lengths: [u32; 15],
}

macro_rules! with_stacks {
    ($store:expr, $action:ident) => {
        $action!($store; log overwritten registers frames vars items lists unlike shared children hidden consumed runs below drawn)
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
        for &(index, value) in self.overwritten[mark.lengths[1] as usize..].iter().rev() {
            self.registers[index as usize] = value;
        }
        while self.log.len() > mark.lengths[0] as usize {
            match self.log.pop() {
                Some(Undo::Bind(var)) => self.vars[var as usize].value = None,
                Some(Undo::Default(var)) => self.vars[var as usize].defaulted = false,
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

    #[inline(always)]
    pub fn set(&mut self, register: Reg, value: Value) {
        let index = self.at.base + register;
        let old = std::mem::replace(&mut self.registers[index as usize], value);
        if self.at.loops {
            self.overwritten.push((index, old));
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
                Value::Boxed(kind, number) => return self.resolve_box(kind, number),
                _ => return value,
            }
        }
    }

    #[inline(never)]
    fn resolve_box(&self, kind: BoxKind, number: u32) -> Value {
        match self.resolve(Value::Var(number, 0)) {
            Value::Int(number) => Value::Int(kind.word(number).into()),
            _ => Value::Boxed(kind, number),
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

    /// Notes that a variable took one of 0 to K-1.
    pub fn mark_default(&mut self, var: u32) {
        self.vars[var as usize].defaulted = true;
        self.log.push(Undo::Default(var));
    }

    /// A measure of the memory in use.
    pub fn entries(&self) -> usize {
        self.registers.len() + self.items.len() + self.log.len() + self.overwritten.len()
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
            None => self.objects.push(Object::new(shape)),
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
        self.objects[object as usize].add_cell(cell);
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

//! Walks over a heap that already exists: to choose the remaining arguments of an op there, or to
//! tell which instance of a predicate it is.

use std::cell::RefCell;
use std::ops::ControlFlow;

use heapwright_heap::{Budget, Heap, TypeId};
use heapwright_shape::{PureFunctions, Spec};
use rustc_hash::FxHashMap;

use crate::code::{Instr, Reg};
use crate::error::Error;
use crate::generator::{Bounds, Generator, MAX_SIZE, Strategy, Subject, declared};
use crate::lazy::Inspector;
use crate::space::into_error;
use crate::walk::{Env, Leaning, Machine, Projection, Store, Value, Whim, enum_values};

/// What is known of a parameter before a walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A number, or an address in the heap.
    Is(i128),
    /// Chosen as generation would choose it, but no recursive predicate makes an object.
    Open,
    /// As `Open`, but no predicate makes its object: it stands for a structure not yet built.
    Hollow,
}

/// Where a guided walk starts.
#[derive(Clone, Copy)]
pub struct Start<'h> {
    pub heap: &'h Heap,
    pub params: &'h [Binding],
    /// K.
    pub values: u32,
    /// With one, the paths come in a random order.
    pub seed: Option<u64>,
}

pub struct Guide<'a> {
    root: Root<'a>,
    enums: FxHashMap<TypeId, Vec<Value>>,
    inspector: RefCell<Inspector<'a>>,
    /// Kept for its buffers.
    store: Store,
}

/// The compiled predicate or op, and what a path needs to know of it.
struct Root<'a> {
    generator: Generator<'a>,
    budget: Budget,
    /// `size` statements give the size.
    declares_size: bool,
    /// The registers of the root that hold the arguments of an op's call.
    arguments: Vec<Reg>,
    /// What the `values` declarations give, by size.
    declared: RefCell<FxHashMap<u32, Vec<Vec<Value>>>>,
}

impl<'a> Guide<'a> {
    pub fn new(
        spec: &'a Spec,
        subject: Subject,
        pure: &'a dyn PureFunctions,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut generator = Generator::new(spec, subject, pure, Strategy::Backtracking)?;
        let code = &mut generator.code;
        // Otherwise the walk would insist on one number of objects.
        let declares_size = std::mem::replace(&mut code.explicit_size, true);
        let root = code.functions.last().map_or(0, |root| root.entry as usize);
        let needs = code.instrs[root..].iter().filter_map(|instr| match instr {
            Instr::Need(register) => Some(*register),
            _ => None,
        });
        let passed = match subject {
            Subject::Op(op) => spec.ops[op].call.args.iter().filter_map(|arg| arg.expr()).count(),
            Subject::Pred(_) => 0,
        };
        let (arguments, budget) = (needs.take(passed).collect(), budget.clone());
        Ok(Guide {
            root: Root {
                generator,
                budget,
                declares_size,
                arguments,
                declared: RefCell::default(),
            },
            enums: enum_values(&spec.schema.types),
            inspector: Inspector::new(spec).into(),
            store: Store::default(),
        })
    }

    pub fn declares_size(&self) -> bool {
        self.root.declares_size
    }

    /// Gives `each` every way for the walk to succeed, in the same order every time.
    pub fn walk(
        &mut self,
        start: Start,
        each: &mut dyn FnMut(&Path) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        let root = &self.root;
        let mut env = root.generator.env(Bounds::new(MAX_SIZE, Some(start.values)), &root.budget);
        env.declared = root.declared_at(start.values.saturating_sub(1), Vec::clone)?;
        env.enums = std::mem::take(&mut self.enums);
        let mut machine = Machine::new(&env, None, u32::MAX);
        machine.store = std::mem::take(&mut self.store);
        let empty = machine.store.mark();
        machine.follow(start.heap, &self.inspector);
        begin(&mut machine, start);
        let outcome = root.paths(&mut machine, start.params.len(), each);
        machine.store.undo(&empty);
        self.store = std::mem::take(&mut machine.store);
        drop(machine);
        self.enums = env.enums;
        outcome
    }
}

impl Root<'_> {
    fn paths(
        &self,
        machine: &mut Machine,
        params: usize,
        each: &mut dyn FnMut(&Path) -> Result<ControlFlow<()>, Error>,
    ) -> Result<(), Error> {
        while machine.next(None).map_err(into_error)? {
            if each(&Path { root: self, machine, params })?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn declared_at<T>(
        &self,
        size: u32,
        look: impl FnOnce(&Vec<Vec<Value>>) -> T,
    ) -> Result<T, Error> {
        let mut known = self.declared.borrow_mut();
        if let Some(values) = known.get(&size) {
            return Ok(look(values));
        }
        let values = declared(&self.generator.env(Bounds::new(size, None), &self.budget))?;
        Ok(look(known.entry(size).or_insert(values)))
    }
}

/// Enters the root, whose first instructions would each make a parameter.
fn begin(machine: &mut Machine, start: Start) {
    let env: &Env = machine.env;
    machine.whim = start.seed.map(|seed| Whim::new(seed, Leaning::FAIR, u64::MAX));
    machine.enter(env.code.functions.len() - 1, 0);
    while let Instr::Fresh { to, field } = env.code.instrs[machine.store.at.pc as usize] {
        let binding = start.params[to as usize];
        let value = match binding {
            Binding::Is(number) => machine.given_number(number),
            Binding::Open | Binding::Hollow => machine.fresh(field),
        };
        if let (Binding::Hollow, Value::Var(var, _), Some(given)) =
            (binding, value, &mut machine.given)
        {
            given.hollow.push(var);
        }
        machine.store.set(to, value);
        machine.store.at.pc += 1;
    }
}

/// One way in which a guided walk succeeded. Objects that it made are numbered after the heap's.
pub struct Path<'p> {
    root: &'p Root<'p>,
    machine: &'p Machine<'p>,
    params: usize,
}

impl Path<'_> {
    pub fn size(&self) -> u32 {
        let at = &self.machine.store.at;
        if self.root.declares_size { at.size } else { at.nodes }
    }

    pub fn params(&self) -> Vec<i128> {
        let params = self.machine.arguments(self.params);
        params.map(|param| self.machine.number(param).unwrap_or(0)).collect()
    }

    /// The value of each argument of an op's call that is not a bare word.
    pub fn arguments(&self) -> Vec<i128> {
        let values = self.root.arguments.iter().map(|&register| self.machine.get(register));
        values.map(|value| self.machine.number(value).unwrap_or(0)).collect()
    }

    pub fn new_objects(&self) -> Heap {
        let mut heap = Heap::default();
        for object in self.machine.given_objects()..self.machine.store.at.objects {
            self.machine.append_object(object, &mut heap);
        }
        heap
    }

    /// The outermost type at which the walk used each object of the heap, or else the one it had.
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        let given = &self.machine.store.objects()[..self.machine.given_objects() as usize];
        given.iter().map(|object| object.shape.ty)
    }

    /// Which instance this is, and whether generation at its size and this K produces it.
    pub fn projection(&self) -> Result<(Projection, bool), Error> {
        let (projection, leaves_footprint) = self.machine.project(self.params);
        let keeps = |declared: &Vec<Vec<Value>>| self.machine.keeps_to_domains(declared);
        Ok((projection, !leaves_footprint && self.root.declared_at(self.size(), keeps)?))
    }
}

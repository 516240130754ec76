//! The machine that walks a predicate over a heap which it chooses on the way.
//!
//! An instruction that must choose calls [`Machine::choose`]. To take the next alternative, the
//! machine undoes what followed and runs that instruction again. So whatever an instruction does
//! before it chooses must be safe to do twice, and must not choose again the second time.

mod calls;
mod compare;
mod given;
mod graft;
mod image;
mod integers;
mod intervals;
mod lists;
mod memory;
mod meter;
mod object;
mod pointers;
mod projection;
mod pure;
mod references;
mod step;
mod store;
mod strings;
mod value;
mod whim;

use std::cell::RefCell;

use heapwright_heap::{Budget, Instance, TypeId, Types};
use heapwright_shape::ir::{PredId, PureId};
use heapwright_shape::{Diagnostic, PureFunctions, Span, Spec};
use rustc_hash::FxHashMap;

pub use image::word_masks;
pub use integers::{Domain, Domains, enum_values};
pub use lists::Parts;
pub use meter::Meter;
pub use object::{Cell, Claim, Shape, Source, overlap};
pub use projection::Projection;
pub use references::number_field;
pub use store::{Frame, Store};
pub use strings::string;
pub use value::{List, Value, Var};
pub use whim::{Leaning, Whim};

use crate::code::{CONSTANT, Code, Reg, Site};
use crate::error::Error;
use crate::generator::Bounds;
use crate::lazy::{Fuel, Remarks, Validation};
use crate::table::{Demand, Returned, Tables};
use store::Mark;

/// What all the machines of one search share.
pub struct Env<'a> {
    pub spec: &'a Spec,
    pub code: &'a Code,
    pub bounds: Bounds,
    pub budget: Budget,
    pub meter: Meter,
    pub fuel: Fuel,
    pub pure: &'a dyn PureFunctions,
    pub pure_results: &'a RefCell<PureResults>,
    /// What each `values` declaration gives at this size.
    pub declared: Vec<Vec<Value>>,
    pub enums: FxHashMap<TypeId, Vec<Value>>,
    pub notes: RefCell<Notes>,
}

pub type PureResults = FxHashMap<(PureId, Instance), Result<i128, String>>;

/// What the search met that might make a test vacuous.
#[derive(Debug, Default)]
pub struct Notes {
    /// The check that failed furthest into a walk, with how far that was.
    pub furthest: Option<((u32, bool, u32), Site)>,
    /// Equalities that met an integer already chosen from the default values.
    pub late_equalities: Vec<Site>,
    /// The limit on objects cut off some walk.
    pub capped: bool,
    pub remarks: Remarks,
}

/// Why a step did not complete.
#[derive(Debug)]
pub enum Stop {
    /// This path has no instance.
    Fail,
    Abort(Box<Abort>),
}

/// Why a whole search did not complete.
#[derive(Debug)]
pub enum Abort {
    Error(Error),
    /// The tables hid something that is wanted. They must be built again with it showing.
    Demand(Demand, Span),
    /// Keys are used for more than their order. The tables must be built again with real keys.
    Unordered,
    /// Tables cannot express this.
    Untabled(&'static str, Span),
    /// The steps that the [`Meter`] allowed are used up.
    Spent,
}

impl From<Abort> for Stop {
    fn from(abort: Abort) -> Stop {
        Stop::Abort(Box::new(abort))
    }
}

pub type Step<T = ()> = Result<T, Stop>;

pub fn require(condition: bool) -> Step {
    if condition { Ok(()) } else { Err(Stop::Fail) }
}

struct ChoicePoint {
    mark: Mark,
    next: u64,
    count: u64,
    /// Rotates the alternatives, in a random walk.
    first: u64,
    /// How many choices lie above it.
    depth: usize,
}

pub struct Machine<'a> {
    pub env: &'a Env<'a>,
    pub store: Store,
    /// The tabled call that this machine evaluates. Without one it walks from the root.
    pub callee: Option<PredId>,
    /// How many objects the walk may count.
    pub node_limit: u32,
    /// The least size that a path had added up when it wanted more objects than that.
    pub cramped: Option<u32>,
    /// What the outermost function returned.
    pub result: Value,
    /// For a tabled call: how many objects and variables it was given, and what it gave back.
    pub inputs: (u32, u32),
    pub returned: Option<Returned>,
    /// Makes this a random walk.
    pub whim: Option<Whim>,
    /// Makes this a guided walk.
    pub given: Option<given::Given<'a>>,
    /// Makes this one shard's walk.
    pub cut: Option<crate::share::Cut>,
    /// How many bits it takes to write the path's choices.
    pub depth: usize,
    choices: Vec<ChoicePoint>,
    /// The searches of the predicates that are code, in the order in which the walk met them.
    validations: Vec<Validation<'a>>,
    /// The alternative that the instruction being run again is to take.
    decision: Option<u64>,
    started: bool,
}

/// The most alternatives that one choice may have.
pub const MAX_CHOICE: u64 = 1 << 24;

impl<'a> Machine<'a> {
    pub fn new(env: &'a Env<'a>, callee: Option<PredId>, node_limit: u32) -> Self {
        Machine {
            env,
            store: Store::default(),
            callee,
            node_limit,
            cramped: None,
            result: Value::NULL,
            inputs: (0, 0),
            returned: None,
            whim: None,
            given: None,
            cut: None,
            depth: 0,
            choices: Vec::new(),
            validations: Vec::new(),
            decision: None,
            started: false,
        }
    }

    /// A machine about to run a function of [`Code::functions`] on a heap of only the symbols.
    pub fn start(env: &'a Env<'a>, function: usize) -> Self {
        let mut machine = Machine::new(env, None, env.node_limit());
        for symbol in &env.spec.schema.symbols {
            let size = env.types()[symbol.ty].size as u32;
            machine.store.add_object(Shape { ty: symbol.ty, start: 0, size, counted: false });
        }
        machine.enter(function, 0);
        machine
    }

    pub fn root(env: &'a Env<'a>) -> Self {
        Machine::start(env, env.code.functions.len() - 1)
    }

    /// Runs to the end of the next path. False when there is none left.
    pub fn next(&mut self, mut tables: Option<&mut Tables>) -> Result<bool, Abort> {
        if std::mem::replace(&mut self.started, true) && !self.backtrack() {
            return Ok(false);
        }
        loop {
            match self.run(tables.as_deref_mut()) {
                Ok(()) => return Ok(true),
                Err(Stop::Abort(abort)) => return Err(*abort),
                Err(Stop::Fail) => {
                    self.note_failure();
                    let progress = self.store.at.passed + self.store.at.claims;
                    let endures = self.whim.as_mut().is_none_or(|whim| whim.endures(progress));
                    if !endures || !self.backtrack() {
                        return Ok(false);
                    }
                }
            }
        }
    }

    /// One of `count` alternatives. The others follow on backtracking.
    #[inline]
    pub fn choose(&mut self, count: u64) -> Step<u64> {
        self.choose_leaning(count, |whim| whim.below(count))
    }

    /// As [`choose`](Self::choose), where `first` says what a random walk tries first.
    #[inline]
    fn choose_leaning(&mut self, count: u64, first: impl FnOnce(&mut Whim) -> u64) -> Step<u64> {
        if count <= 1 {
            return require(count == 1).map(|()| 0);
        }
        let decision = self.decision.take().unwrap_or_else(|| {
            let (first, depth) = (self.whim.as_mut().map_or(0, first), self.depth);
            self.choices.push(ChoicePoint {
                mark: self.store.mark(),
                next: 1,
                count,
                first,
                depth,
            });
            first
        });
        let above = self.depth;
        self.depth += (count - 1).ilog2() as usize + 1;
        self.cut.as_mut().map_or(Ok(()), |cut| cut.pass(above, self.depth)).map(|()| decision)
    }

    fn backtrack(&mut self) -> bool {
        let Some(choice) = self.choices.last_mut() else { return false };
        self.store.undo(&choice.mark);
        self.depth = choice.depth;
        let decision = choice.first + choice.next;
        self.decision =
            Some(if decision < choice.count { decision } else { decision - choice.count });
        choice.next += 1;
        if choice.next == choice.count {
            self.choices.pop();
        }
        true
    }

    fn note_failure(&mut self) {
        let site = self.site();
        if site.check.is_some() {
            let at = &self.store.at;
            let progress = (at.nodes, self.callee.is_none(), at.passed);
            let furthest = &mut self.env.notes.borrow_mut().furthest;
            if furthest.is_none_or(|(best, _)| progress > best) {
                *furthest = Some((progress, site));
            }
        }
    }

    #[inline]
    pub fn get(&self, register: Reg) -> Value {
        *self.raw(register)
    }

    #[inline(always)]
    fn raw(&self, register: Reg) -> &Value {
        match register.checked_sub(CONSTANT) {
            Some(constant) => &self.env.code.constants[constant as usize],
            None => &self.store.registers[(self.store.at.base + register) as usize],
        }
    }

    /// A register, seen through a variable that is chosen. It copies nothing, so the commonest
    /// instructions try it first.
    #[inline(always)]
    fn peek(&self, register: Reg) -> &Value {
        match self.raw(register) {
            open @ &Value::Var(var, 0) => self.store.var(var).value.as_ref().unwrap_or(open),
            value => value,
        }
    }

    pub fn types(&self) -> &'a Types {
        self.env.types()
    }

    pub fn site(&self) -> Site {
        self.env.code.sites[self.store.at.pc as usize]
    }

    pub fn invalid(&self, message: &str, help: &str) -> Stop {
        Abort::Error(Error::Invalid(Diagnostic::error(self.site().span, message).help(help))).into()
    }

    pub fn not_modelled(&self, what: impl Into<String>) -> Stop {
        Abort::Error(Error::NotModelled { what: what.into(), span: self.site().span }).into()
    }

    pub fn untabled(&self, reason: &'static str) -> Stop {
        Abort::Untabled(reason, self.site().span).into()
    }

    pub fn demand(&self, demand: Demand) -> Stop {
        Abort::Demand(demand, self.site().span).into()
    }
}

impl<'a> Env<'a> {
    /// Without `declared` and `enums`, which are worth keeping from one to the next.
    pub fn new(
        spec: &'a Spec,
        code: &'a Code,
        pure: &'a dyn PureFunctions,
        pure_results: &'a RefCell<PureResults>,
        bounds: Bounds,
        budget: &Budget,
    ) -> Self {
        let (budget, (meter, declared, enums, notes)) = (budget.clone(), Default::default());
        let fuel = Fuel::new(bounds.size);
        Env { spec, code, bounds, budget, meter, fuel, pure, pure_results, declared, enums, notes }
    }

    pub fn types(&self) -> &'a Types {
        &self.spec.schema.types
    }

    pub fn domains(&self) -> Domains<'_> {
        Domains {
            types: self.types(),
            bounds: self.bounds,
            declared: &self.declared,
            enums: &self.enums,
        }
    }

    pub fn symbols(&self) -> usize {
        self.spec.schema.symbols.len()
    }

    /// How many objects recursive predicates may claim. Where `size` statements define the size,
    /// something else must end the recursion; a tree with its keys in the leaves fits in this.
    pub fn node_limit(&self) -> u32 {
        if self.code.explicit_size { 2 * self.bounds.size + 4 } else { self.bounds.size }
    }
}

//! What to generate, and the choice between tables and backtracking.

use std::cell::RefCell;

use heapwright_heap::{Budget, Root};
use heapwright_shape::ir::{Body, PredId};
use heapwright_shape::{Diagnostic, PureFunctions, Span, Spec};

use crate::code::{self, Code};
use crate::error::Error;
use crate::lazy::Bare;
use crate::space::{Method, Space, into_error};
use crate::table::{Demands, Tabled};
use crate::walk::{Abort, Env, Machine, PureResults, Value, enum_values};

/// The largest size that can be asked for.
pub const MAX_SIZE: u32 = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Pred(PredId),
    /// The inputs of this one of [`Spec::ops`].
    Op(usize),
}

impl Subject {
    pub fn body(self, spec: &Spec) -> (&Body, Span) {
        match self {
            Subject::Pred(pred) => (&spec.preds[pred].body, spec.preds[pred].span),
            Subject::Op(op) => (&spec.ops[op].body, spec.ops[op].span),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub size: u32,
    /// K: integers that nothing else decides run from 0 to K-1.
    pub values: u32,
}

impl Bounds {
    pub fn new(size: u32, values: Option<u32>) -> Bounds {
        Bounds { size, values: values.unwrap_or(size.saturating_add(1)) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Tables where the predicate allows them.
    #[default]
    Fastest,
    Backtracking,
}

/// Conjuncts of checks, by their places. Exactly one of them is to be false, at one step of a walk.
pub type Breach = Vec<Span>;

/// Makes the spaces of one subject. What it learns at one size saves work at the next.
pub struct Generator<'a> {
    spec: &'a Spec,
    roots: &'a [Root],
    span: Span,
    pure: &'a dyn PureFunctions,
    pub(crate) code: Code,
    pure_results: RefCell<PureResults>,
    /// What tables must show, or why there are none.
    demands: Result<Demands, Method>,
    bare: Option<Bare>,
}

impl<'a> Generator<'a> {
    pub fn new(
        spec: &'a Spec,
        subject: Subject,
        pure: &'a dyn PureFunctions,
        strategy: Strategy,
    ) -> Result<Self, Error> {
        Generator::compile(spec, subject, pure, strategy, &[])
    }

    /// For the heaps on which the walk makes each of a few breaches, and otherwise succeeds.
    pub fn breaking(
        spec: &'a Spec,
        subject: Subject,
        pure: &'a dyn PureFunctions,
        breaches: &[Breach],
    ) -> Result<Self, Error> {
        Generator::compile(spec, subject, pure, Strategy::Backtracking, breaches)
    }

    fn compile(
        spec: &'a Spec,
        subject: Subject,
        pure: &'a dyn PureFunctions,
        strategy: Strategy,
        breaches: &[Breach],
    ) -> Result<Self, Error> {
        let (body, span) = subject.body(spec);
        let Some(roots) = &body.roots else {
            let error =
                Diagnostic::error(span, "a collection or a record cannot be chosen as an argument");
            return Err(Error::Invalid(
                error.help("call this from a predicate that takes only pointers and numbers"),
            ));
        };
        let itself = if let Subject::Pred(pred) = subject { Some(pred) } else { None };
        let recurs = spec
            .reachable(&body.stmts)
            .into_iter()
            .chain(itself)
            .any(|pred| spec.preds[pred].recursive);
        let tabled = recurs && strategy == Strategy::Fastest;
        let demands = match spec.runs_validator(&body.stmts) {
            true => Err(Method::Validator),
            false if tabled => Ok(Demands::default()),
            false => Err(Method::Backtracking(None)),
        };
        let bare = Bare::of(body).filter(|_| strategy == Strategy::Fastest);
        let code = code::compile(spec, subject, roots, breaches);
        Ok(Generator {
            spec,
            roots,
            span,
            pure,
            code,
            pure_results: RefCell::default(),
            demands,
            bare,
        })
    }

    pub fn roots(&self) -> &'a [Root] {
        self.roots
    }

    pub(crate) fn env(&self, bounds: Bounds, budget: &Budget) -> Env<'_> {
        Env::new(self.spec, &self.code, self.pure, &self.pure_results, bounds, budget)
    }

    /// Builds the tables for one size, if there are to be any.
    pub fn space(&mut self, bounds: Bounds, budget: &Budget) -> Result<Space<'_>, Error> {
        let (spec, pure) = (self.spec, self.pure);
        let mut env = Env::new(spec, &self.code, pure, &self.pure_results, bounds, budget);
        env.enums = enum_values(&spec.schema.types);
        env.declared = declared(&env)?;
        let args = self.roots.len();
        loop {
            let demands = match &mut self.demands {
                Ok(demands) => demands,
                Err(method) => {
                    let bare = self.bare.clone();
                    return Ok(Space { env, args, method: method.clone(), tabled: None, bare });
                }
            };
            let obstacle = match Tabled::build(&env, args, self.span, demands.clone()) {
                Ok(tabled) => {
                    return Ok(Space {
                        env,
                        args,
                        method: Method::Tables,
                        tabled: Some(tabled),
                        bare: None,
                    });
                }
                Err(Abort::Error(Error::Halted(halt))) => return Err(Error::Halted(halt)),
                Err(Abort::Demand(demand, _)) if demands.grant(demand) => None,
                Err(Abort::Demand(_, span)) => {
                    Some(Some(("this reads far into what another call owns", span)))
                }
                Err(Abort::Untabled(reason, span))
                    if !demands.ordered || !uses_bounds(&self.code) =>
                {
                    Some(Some((reason, span)))
                }
                // An error may lie on a path that no caller takes. Backtracking meets the real ones.
                Err(_) => (!std::mem::take(&mut demands.ordered)).then_some(None),
            };
            if let Some(obstacle) = obstacle {
                self.demands = Err(Method::Backtracking(obstacle));
            }
            env.notes.take();
        }
    }
}

fn uses_bounds(code: &Code) -> bool {
    code.functions.iter().any(|function| function.bounds != [None, None])
}

/// What each `values` declaration gives.
pub(crate) fn declared(env: &Env) -> Result<Vec<Vec<Value>>, Error> {
    (0..env.spec.values.len()).map(|index| listed(env, index)).collect()
}

/// The values of a `values` declaration, in order and without repeats.
fn listed(env: &Env, index: usize) -> Result<Vec<Value>, Error> {
    let mut machine = Machine::start(env, env.spec.preds.len() + index);
    let undefined = || {
        Error::Invalid(Diagnostic::error(env.spec.values[index].span, "these values are undefined"))
    };
    if !machine.next(None).map_err(into_error)? {
        return Err(undefined());
    }
    let items = machine.items(machine.result).map_err(|_| undefined())?;
    let mut values = machine.store.items[items].to_vec();
    values.sort_unstable();
    values.dedup();
    Ok(values)
}

//! The instances of one predicate or op at one size, and the choice of how to find them.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::Arc;

use heapwright_heap::{Budget, Instance, Root};
use heapwright_shape::ir::{Body, PredId};
use heapwright_shape::{Diagnostic, PureFunctions, Span, Spec};
use num_bigint::BigUint;

use crate::block::{Block, Contents};
use crate::code::{self, Code};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::table::{Demands, Product, Tables};
use crate::walk::{Abort, Env, Machine, PureResults, Stop, Value, enum_values};

/// The largest size that can be asked for.
pub const MAX_SIZE: u32 = 100_000;
/// Paths through the root that are kept. With more, the root is walked again when they are wanted.
const MAX_KEPT: usize = 50_000;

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
        Bounds { size, values: values.unwrap_or(size + 1) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Tables where the predicate allows them.
    #[default]
    Fastest,
    Backtracking,
}

/// How a space was searched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Method {
    Tables,
    /// With what prevented tables, unless there was no recursion to table.
    Backtracking(Option<(&'static str, Span)>),
}

/// What the search of a space has met so far that might make a test vacuous.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// The check that stopped the walk which came furthest.
    pub furthest_check: Option<(String, Span)>,
    /// Checks whose equality met an integer already chosen from 0 to K-1.
    pub late_equalities: Vec<Span>,
    /// Walks were cut off at this many objects.
    pub object_limit: Option<u32>,
}

/// Makes the spaces of one subject. What it learns at one size saves work at the next.
pub struct Generator<'a> {
    spec: &'a Spec,
    roots: &'a [Root],
    pure: &'a dyn PureFunctions,
    code: Code,
    pure_results: RefCell<PureResults>,
    /// What tables must show, or why there are none.
    demands: Result<Demands, Method>,
}

impl<'a> Generator<'a> {
    pub fn new(
        spec: &'a Spec,
        subject: Subject,
        pure: &'a dyn PureFunctions,
        strategy: Strategy,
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
        let demands = if tabled { Ok(Demands::default()) } else { Err(Method::Backtracking(None)) };
        let code = code::compile(spec, subject, roots);
        Ok(Generator { spec, roots, pure, code, pure_results: RefCell::default(), demands })
    }

    pub fn roots(&self) -> &'a [Root] {
        self.roots
    }

    /// Builds the tables for one size, if there are to be any.
    pub fn space(&mut self, bounds: Bounds, budget: &Budget) -> Result<Space<'_>, Error> {
        let mut env = Env {
            spec: self.spec,
            code: &self.code,
            bounds,
            budget: budget.clone(),
            pure: self.pure,
            pure_results: &self.pure_results,
            declared: Vec::new(),
            enums: enum_values(&self.spec.schema.types),
            notes: RefCell::default(),
        };
        env.declared = (0..self.spec.values.len())
            .map(|index| declared(&env, index))
            .collect::<Result<_, _>>()?;
        let args = self.roots.len();
        loop {
            let demands = match &mut self.demands {
                Ok(demands) => demands,
                Err(method) => {
                    return Ok(Space { env, args, method: method.clone(), tabled: None });
                }
            };
            let obstacle = match tabulate(&env, args, demands.clone()) {
                Ok(tabled) => {
                    return Ok(Space { env, args, method: Method::Tables, tabled: Some(tabled) });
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

/// The values of a `values` declaration, in order and without repeats.
fn declared(env: &Env, index: usize) -> Result<Vec<Value>, Error> {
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

pub(crate) fn into_error(abort: Abort) -> Error {
    match abort {
        Abort::Error(error) => error,
        other => unreachable!("only tables that are being built can raise {other:?}"),
    }
}

fn stopped(stop: Stop) -> Abort {
    match stop {
        Stop::Abort(abort) => *abort,
        Stop::Fail => unreachable!("a path that has ended cannot fail"),
    }
}

struct Tabled {
    tables: Tables,
    count: BigUint,
    products: Option<Vec<Arc<Product>>>,
}

/// Walks the whole root once, which builds every state that it needs and raises every demand.
fn tabulate(env: &Env, args: usize, demands: Demands) -> Result<Tabled, Abort> {
    let (mut tables, mut count, mut products) =
        (Tables::new(demands), BigUint::ZERO, Some(Vec::new()));
    let mut machine = root(env);
    while machine.next(Some(&mut tables))? {
        let product = machine.product(args, &tables).map_err(stopped)?;
        count += &product.count;
        products = products.filter(|kept| kept.len() < MAX_KEPT);
        products.iter_mut().zip([product]).for_each(|(kept, product)| kept.push(Arc::new(product)));
    }
    tables.check_separate(env.types())?;
    Ok(Tabled { tables, count, products })
}

pub(crate) fn root<'a>(env: &'a Env<'a>) -> Machine<'a> {
    Machine::start(env, env.code.functions.len() - 1)
}

/// Instances come in the same order every time.
pub struct Space<'a> {
    pub(crate) env: Env<'a>,
    pub(crate) args: usize,
    method: Method,
    tabled: Option<Tabled>,
}

impl Space<'_> {
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The count, if it is known without visiting the instances.
    pub fn known_count(&self) -> Option<&BigUint> {
        self.tabled.as_ref().map(|tabled| &tabled.count)
    }

    pub fn count(&self) -> Result<BigUint, Error> {
        if let Some(count) = self.known_count() {
            return Ok(count.clone());
        }
        let (mut machine, mut count) = (root(&self.env), 0u64);
        while machine.next(None).map_err(into_error)? {
            count += 1;
        }
        Ok(count.into())
    }

    pub fn blocks(&mut self, each: &mut dyn FnMut(Block) -> ControlFlow<()>) -> Result<(), Error> {
        let Some(Tabled { tables, products, .. }) = &mut self.tabled else {
            return self.instances(|instance| each(instance.clone().into()));
        };
        let groups = tables.groups.clone();
        let mut give = |product| each(Block(Contents::Many(product, groups.clone()))).is_continue();
        if let Some(products) = products {
            products.iter().cloned().all(give);
            return Ok(());
        }
        let mut machine = root(&self.env);
        while machine.next(Some(tables)).map_err(into_error)? {
            if !give(Arc::new(
                machine.product(self.args, tables).map_err(|stop| into_error(stopped(stop)))?,
            )) {
                break;
            }
        }
        Ok(())
    }

    /// Builds each instance in turn, in one heap.
    pub fn instances(
        &mut self,
        mut each: impl FnMut(&Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if self.tabled.is_none() {
            let (mut machine, mut instance) = (root(&self.env), Instance::default());
            while machine.next(None).map_err(into_error)? {
                machine.write_instance(self.args, &mut instance);
                if each(&instance).is_break() {
                    break;
                }
            }
            return Ok(());
        }
        let (budget, mut halted, mut steps) = (self.env.budget.clone(), Ok(()), 0u16);
        self.blocks(&mut |block| {
            let mut cursor = Cursor::new(&block, BigUint::ZERO);
            loop {
                each(cursor.instance())?;
                steps = steps.wrapping_add(1);
                if steps.is_multiple_of(1 << 12) {
                    halted = budget.check();
                    if halted.is_err() {
                        return ControlFlow::Break(());
                    }
                }
                if !cursor.advance() {
                    return ControlFlow::Continue(());
                }
            }
        })?;
        halted.map_err(Error::Halted)
    }

    pub fn observed(&self) -> Observed {
        let (notes, names) = (self.env.notes.borrow(), &self.env.code.names);
        let named = |site: code::Site| Some((names[site.check? as usize].clone(), site.span));
        Observed {
            furthest_check: notes.furthest.and_then(|(_, site)| named(site)),
            late_equalities: notes.late_equalities.iter().map(|site| site.span).collect(),
            object_limit: notes.capped.then(|| self.env.node_limit()),
        }
    }
}

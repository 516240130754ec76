//! The state of a walk, and what statements and calls of predicates do to it.

use std::collections::BTreeMap;

use heapwright_heap::{Heap, TypeId};
use heapwright_shape::ir::{Arith, Expr, ExprKind, LocalId, PredId, Stmt, StmtKind};
use heapwright_shape::{PureFunctions, Span, Spec};

use crate::evaluator::Evaluator;
use crate::explain::Seen;
use crate::footprint::Footprint;
use crate::judge::{Judging, Violation};
use crate::outcome::{Outcome, Stop, Walk};
use crate::route::Route;
use crate::value::Value;

const MAX_DEPTH: usize = 1_000_000;
/// How many running calls a new one is always compared with.
const NEAREST_CALLS: usize = 64;

/// One running predicate, or the op at the bottom of the stack.
#[derive(Default)]
pub(crate) struct Frame<'a> {
    pub pred: Option<PredId>,
    /// Tells this call from every other in the walk.
    pub serial: u64,
    /// [`Walker::claims`] when it began.
    claims: u64,
    /// How many running calls had begun since anything was owned, itself included.
    idle: usize,
    pub locals: Vec<Value>,
    /// The first object that it claimed.
    pub subject: Option<usize>,
    /// What its current statement has evaluated so far.
    pub seen: Seen<'a>,
}

impl Frame<'_> {
    pub fn arguments(&self, spec: &Spec) -> &[Value] {
        &self.locals[..self.pred.map_or(0, |pred| spec.preds[pred].body.params)]
    }
}

/// What the walk knows about one object.
#[derive(Clone, Default)]
pub(crate) struct Usage {
    /// The way by which it was first owned, if it is.
    pub route: Option<Route>,
    pub ty: Option<TypeId>,
    /// A recursive predicate claimed some of it, so it adds to the size.
    pub counts: bool,
}

type Call = (PredId, Vec<Value>);

pub(crate) struct Walker<'a, 'h> {
    pub spec: &'a Spec,
    pub pure: &'a dyn PureFunctions,
    pub heap: &'h Heap,
    pub assumes: bool,
    pub alloc_failed: bool,
    pub frame: Frame<'a>,
    pub callers: Vec<Frame<'a>>,
    pub footprint: Footprint,
    pub usage: Vec<Usage>,
    /// How often something has been owned.
    pub claims: u64,
    /// Set in a walk that gives only a verdict.
    pub judging: Option<Judging<'a>>,
    /// What `size` means, in a `values` declaration.
    pub target_size: Option<u32>,
    /// The calls of shared predicates, with no result while they run.
    shared: BTreeMap<Call, Option<Value>>,
    calls: u64,
    declared_size: i128,
}

/// What a `return` gave, if one ran.
type Returned = Option<Value>;

impl<'a, 'h> Walker<'a, 'h> {
    pub fn new(evaluator: Evaluator<'a>, heap: &'h Heap) -> Self {
        Walker {
            spec: evaluator.spec,
            pure: evaluator.pure,
            heap,
            assumes: true,
            alloc_failed: false,
            frame: Frame::default(),
            callers: Vec::new(),
            footprint: Footprint::default(),
            usage: vec![Usage::default(); heap.objects.len()],
            claims: 0,
            judging: None,
            target_size: None,
            shared: BTreeMap::new(),
            calls: 0,
            declared_size: 0,
        }
    }

    pub fn finish(self, outcome: Outcome<Value>, declares_size: bool) -> Walk {
        let usage = self.usage;
        let counted = usage.iter().filter(|usage| usage.counts).count();
        Walk {
            outcome,
            size: if declares_size { self.declared_size } else { counted as i128 },
            owned: (0..usage.len()).filter(|&object| usage[object].route.is_some()).collect(),
            types: usage.iter().map(|usage| usage.ty).collect(),
            arguments: Vec::new(),
            variables: self.frame.locals,
            routes: usage.into_iter().map(|usage| usage.route).collect(),
        }
    }

    pub fn call(&mut self, pred: PredId, args: Vec<Value>, span: Span) -> Outcome<Value> {
        if let Some(known) = self.enter(pred, args, span)? {
            return Ok(known);
        }
        let returned = self.block(&self.spec.preds[pred].body.stmts)?;
        Ok(self.leave(pred, returned))
    }

    /// Starts a call, unless its result is known already.
    fn enter(&mut self, id: PredId, args: Vec<Value>, span: Span) -> Outcome<Option<Value>> {
        let pred = &self.spec.preds[id];
        if pred.shared {
            let call = (id, args.clone());
            match self.shared.get(&call) {
                Some(Some(result)) => return Ok(Some(result.clone())),
                Some(None) => return Err(self.cycle(pred, &args, span)),
                None => self.shared.insert(call, None),
            };
        }
        let idle = if self.frame.claims == self.claims { self.frame.idle } else { 0 };
        if self.repeats(id, &args, idle) {
            return Err(self.cycle(pred, &args, span));
        }
        if self.callers.len() >= MAX_DEPTH {
            return Err(Stop::not_modelled("recursion deeper than 1,000,000 calls", span));
        }
        let mut locals = args;
        locals.resize(pred.body.locals.len(), Value::Unit);
        self.calls += 1;
        let (serial, claims, idle) = (self.calls, self.claims, idle + 1);
        let frame = Frame { pred: Some(id), serial, claims, idle, locals, ..Frame::default() };
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(None)
    }

    /// Whether one of the `idle` innermost calls has these arguments. Such calls go round for ever,
    /// so past the nearest it is enough to look at one, as Brent's algorithm does.
    fn repeats(&self, pred: PredId, args: &[Value], idle: usize) -> bool {
        let is_same = |back: usize| {
            let frame =
                if back == 0 { &self.frame } else { &self.callers[self.callers.len() - back] };
            frame.pred == Some(pred) && frame.arguments(self.spec) == args
        };
        let anchor = (idle > NEAREST_CALLS).then(|| idle - (1 << idle.ilog2()));
        (0..idle.min(NEAREST_CALLS)).chain(anchor).any(is_same)
    }

    fn leave(&mut self, pred: PredId, returned: Returned) -> Value {
        let result = returned.unwrap_or(Value::Unit);
        if self.spec.preds[pred].shared {
            let call = (pred, self.frame.arguments(self.spec).to_vec());
            self.shared.insert(call, Some(result.clone()));
        }
        self.frame = self.callers.pop().unwrap_or_default();
        result
    }

    pub fn block(&mut self, stmts: &'a [Stmt]) -> Outcome<Returned> {
        for stmt in stmts {
            if self.explains() {
                self.frame.seen.clear();
            }
            self.spend_statement(stmt.span)?;
            match self.stmt(stmt) {
                Ok(None) => {}
                ended => return ended,
            }
        }
        Ok(None)
    }

    // Each arm is one call, here and in `expr`, so that a level of recursion takes little stack.
    fn stmt(&mut self, stmt: &'a Stmt) -> Outcome<Returned> {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Own(place) => self.own(place, span),
            StmtKind::OwnRange { first, from, to, length } => {
                self.own_range(first, (from, to), *length, span)
            }
            StmtKind::Check { name, condition } => self.check(Some(name), condition, span),
            StmtKind::Assume(condition) if self.assumes => self.check(None, condition, span),
            StmtKind::Assume(_) => Ok(()),
            StmtKind::Let(local, expr) => self.expr(expr).map(|v| self.frame.locals[*local] = v),
            StmtKind::Run(expr) => self.expr(expr).map(drop),
            StmtKind::Size(expr) => self.add_size(expr),
            StmtKind::Validate { name, function, call } => {
                self.validate(name, *function, call, span)
            }
            StmtKind::Return(None) => return Ok(Some(Value::Unit)),
            StmtKind::Return(Some(expr)) => return self.expr(expr).map(Some),
            StmtKind::If(condition, then, otherwise) => {
                return self
                    .truth(condition)
                    .and_then(|c| self.block(if c { then } else { otherwise }));
            }
            StmtKind::For(local, source, body) => return self.repeat(*local, source, body),
        }
        .map(|()| None)
    }

    /// An `assume` has no name.
    fn check(&mut self, name: Option<&'a str>, condition: &'a Expr, span: Span) -> Outcome<()> {
        let Some(conjunct) = self.false_conjunct(condition)? else { return Ok(()) };
        if self.explains() {
            return Err(self.failed_check(name, condition, conjunct, span));
        }
        self.violated(Violation::Check { name: name.unwrap_or_default(), clause: conjunct.span });
        Ok(())
    }

    fn false_conjunct(&mut self, condition: &'a Expr) -> Outcome<Option<&'a Expr>> {
        match &condition.kind {
            ExprKind::And(a, b) => match self.false_conjunct(a)? {
                None => self.false_conjunct(b),
                found => Ok(found),
            },
            _ => Ok((!self.truth(condition)?).then_some(condition)),
        }
    }

    fn repeat(&mut self, local: LocalId, source: &'a Expr, body: &'a [Stmt]) -> Outcome<Returned> {
        self.each(source, &mut |walker, item| {
            walker.frame.locals[local] = item;
            walker.block(body)
        })
    }

    fn add_size(&mut self, expr: &'a Expr) -> Outcome<()> {
        let more = self.int(expr)?;
        self.declared_size = self.apply(Arith::Add, self.declared_size, more, expr.span)?;
        Ok(())
    }
}

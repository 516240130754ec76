//! Evaluates OCL as USE does.
//!
//! Where the world is undecided, so is the value. What is known of a value stays true however the
//! rest is decided, so a search may prune by it.

mod collection;
mod navigate;
mod partial;
mod query;
mod scalar;

use std::rc::Rc;

use heapwright_heap::{Budget, Halt};
use heapwright_shape::Span;
pub use navigate::objects;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::diagram::World;
use crate::expr::{Body, Expr, Logic, Node, Operator, Test};
use crate::model::{AttributeId, ClassId, Model};
use crate::types::{Kind, Type, part};
use crate::value::Value;

/// How deep expressions may be, through all the calls that are under way.
const MAX_DEPTH: u32 = 50_000;
/// How many items a collection may have, and how many bytes a string.
const MAX_ITEMS: usize = 10_000_000;
const STRIDE: u32 = 1 << 12;

/// Why a value is unknown although the world is decided. USE fails on each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// An end that allows one object has several.
    Overfull(Span),
    /// A noun phrase, and where it is.
    Limit(&'static str, Span),
}

impl Obstacle {
    /// The one limit that no machine could lift.
    pub const ENDLESS: &str = "a recursion that never ends";
}

/// The budget has run out.
pub type Stop = Halt;
type Outcome = Result<Value, Stop>;
type Index = FxHashMap<Value, Vec<Value>>;

pub struct Evaluator<'a> {
    pub(crate) model: &'a Model,
    pub(crate) world: &'a dyn World,
    budget: &'a Budget,
    /// The gravest that was met. The caller clears it.
    pub obstacle: Option<Obstacle>,
    variables: Vec<Value>,
    base: usize,
    /// For each call under way: its body, and where its variables start.
    calls: Vec<(*const Expr, usize)>,
    depth: u32,
    steps: u32,
    /// In a settled world: the values of expressions without variables, and the indexes of iterators.
    closed: FxHashMap<*const Expr, Value>,
    indexes: FxHashMap<*const Expr, Option<Rc<Index>>>,
}

impl<'a> Evaluator<'a> {
    /// The world must not change while it lives, nor any expression that it has seen be dropped.
    pub fn new(model: &'a Model, world: &'a dyn World, budget: &'a Budget) -> Self {
        Evaluator {
            model,
            world,
            budget,
            obstacle: None,
            variables: Vec::new(),
            base: 0,
            calls: Vec::new(),
            depth: 0,
            steps: 0,
            closed: FxHashMap::default(),
            indexes: FxHashMap::default(),
        }
    }

    pub fn run(&mut self, body: &Body, args: &[Value]) -> Outcome {
        let (outer, base) = (self.base, self.variables.len());
        // A call that repeats one under way never ends. Brent's method compares it with just one.
        let earlier = self.calls.len().checked_ilog2().map(|power| self.calls[(1 << power) - 1]);
        let repeats = earlier.is_some_and(|(expr, start)| {
            expr == Rc::as_ptr(&body.expr) && self.variables[start..start + args.len()] == *args
        });
        if repeats && args.iter().all(Value::is_known) {
            return Ok(self.give_up(Obstacle::ENDLESS, body.expr.span));
        } else if repeats
            || !self.calls.is_empty() && matches!(self.obstacle, Some(Obstacle::Limit(..)))
        {
            return Ok(Value::Unknown);
        }
        self.variables.extend_from_slice(args);
        self.variables.resize(base + body.variables.max(args.len()), Value::Undefined);
        self.base = base;
        self.calls.push((Rc::as_ptr(&body.expr), base));
        let value = self.eval(&body.expr);
        self.calls.pop();
        self.variables.truncate(base);
        self.base = outer;
        value
    }

    fn give_up(&mut self, what: &'static str, span: Span) -> Value {
        if !matches!(self.obstacle, Some(Obstacle::Limit(..))) {
            self.obstacle = Some(Obstacle::Limit(what, span));
        }
        Value::Unknown
    }

    fn too_large(&mut self, span: Span) -> Value {
        self.give_up("a value of over ten million items", span)
    }

    pub fn world(&self) -> &'a dyn World {
        self.world
    }

    /// Counts a step, and now and then looks at the budget.
    pub fn tick(&mut self) -> Result<(), Stop> {
        self.steps = self.steps.wrapping_add(1);
        if self.steps.is_multiple_of(STRIDE) { self.budget.check() } else { Ok(()) }
    }

    fn with(&mut self, variable: usize, value: &Value, expr: &Expr) -> Outcome {
        self.variables[self.base + variable] = value.clone();
        self.eval(expr)
    }

    fn eval(&mut self, expr: &Expr) -> Outcome {
        match &expr.node {
            Node::Constant(value) => return Ok(value.clone()),
            Node::Variable(variable) => return Ok(self.variables[self.base + variable].clone()),
            _ if self.depth == MAX_DEPTH => {
                return Ok(self.give_up("a recursion that is too deep", expr.span));
            }
            _ => self.tick()?,
        }
        let is_closed = expr.free == 0 && self.world.is_settled();
        if is_closed && let Some(value) = self.closed.get(&std::ptr::from_ref(expr)) {
            return Ok(value.clone());
        }
        self.depth += 1;
        let value = self.compute(expr);
        self.depth -= 1;
        if is_closed && let Some(value) = value.as_ref().ok().filter(|value| value.is_known()) {
            self.closed.insert(expr, value.clone());
        }
        value
    }

    fn compute(&mut self, expr: &Expr) -> Outcome {
        match &expr.node {
            Node::Constant(_) | Node::Variable(_) => self.eval(expr),
            Node::Collection(kind, items) => self.literal(*kind, items, expr.span),
            Node::Tuple(parts) => self.tuple(parts),
            Node::Part(of, name) => self.eval(of).map(|of| match of {
                Value::Tuple(parts) => part(&parts, name).cloned().unwrap_or_default(),
                other => other,
            }),
            Node::Construct(class, args) => self.construct(*class, args),
            Node::If(parts) => self.conditional(parts),
            Node::Let(variable, value, body) => {
                self.eval(value).and_then(|value| self.with(*variable, &value, body))
            }
            Node::Logic(logic, a, b) => self.logic(*logic, a, b),
            Node::Apply(operator, args) => self.apply(*operator, args, expr),
            Node::Attribute(of, attribute) => {
                self.eval(of).and_then(|of| self.attribute(of, *attribute))
            }
            Node::Navigate(of, step, qualifiers) => self.navigate(of, *step, qualifiers, expr),
            Node::LinkEnd(of, end) => self.eval(of).map(|of| match of {
                Value::Object(link) => self.world.end_of(link, *end),
                other => other,
            }),
            Node::Call(operation, args) => self.call(*operation, args, expr.span),
            Node::AllInstances(class) => Ok(self.world.instances(self.model, *class)),
            Node::Test(test, of, ty) => self.eval(of).map(|of| self.test(*test, of, ty)),
            Node::Query(query) => self.query(query, expr),
            Node::Iterate { range, variables, total, start, body } => {
                self.iterate(range, variables, *total, start, body)
            }
        }
    }

    fn eval_all(&mut self, exprs: &[Rc<Expr>]) -> Result<SmallVec<[Value; 3]>, Stop> {
        let mut values = SmallVec::new();
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    fn literal(
        &mut self,
        kind: Kind,
        items: &[(Rc<Expr>, Option<Rc<Expr>>)],
        span: Span,
    ) -> Outcome {
        let (mut all, mut is_known) = (Vec::new(), true);
        for (first, last) in items {
            match (self.eval(first)?, last.as_ref().map(|last| self.eval(last)).transpose()?) {
                (first, last)
                    if !first.is_known() || last.as_ref().is_some_and(|last| !last.is_known()) =>
                {
                    is_known = false;
                }
                (Value::Int(first), Some(Value::Int(last))) => {
                    if i64::from(last) - i64::from(first) + all.len() as i64 >= MAX_ITEMS as i64 {
                        return Ok(self.too_large(span));
                    }
                    all.extend((first..=last).map(Value::Int));
                }
                (first, None) => all.push(first),
                _ => all.push(Value::Undefined),
            }
        }
        Ok(if is_known { Value::many(kind, all) } else { Value::open(kind, all, None) })
    }

    fn tuple(&mut self, parts: &[(crate::Name, Rc<Expr>)]) -> Outcome {
        let parts = parts.iter().map(|(name, part)| Ok((name.clone(), self.eval(part)?)));
        let parts = parts.collect::<Result<Rc<[_]>, Stop>>()?;
        Ok(if parts.iter().all(|(_, part)| part.is_known()) {
            Value::Tuple(parts)
        } else {
            Value::Unknown
        })
    }

    fn construct(&mut self, id: ClassId, args: &[Rc<Expr>]) -> Outcome {
        let (class, args) = (&self.model.classes[id], self.eval_all(args)?);
        let given = |attribute| {
            class.constructor.iter().position(|own| own == attribute).map(|at| args[at].clone())
        };
        let parts = || {
            class.attributes.iter().map(|attribute| given(attribute).unwrap_or_default()).collect()
        };
        Ok(if args.iter().all(Value::is_known) {
            Value::Data(id, Rc::new(parts()))
        } else {
            Value::Unknown
        })
    }

    fn conditional(&mut self, [test, then, otherwise]: &[Rc<Expr>; 3]) -> Outcome {
        match self.eval(test)? {
            Value::Bool(truth) => self.eval(if truth { then } else { otherwise }),
            other => Ok(other),
        }
    }

    fn logic(&mut self, logic: Logic, a: &Expr, b: &Expr) -> Outcome {
        let (decides, result) = (logic == Logic::Or, logic != Logic::And);
        let (start, first) = (self.world.mark(), self.eval(a)?);
        if first == Value::Bool(decides) {
            return Ok(Value::Bool(result));
        }
        let (middle, second) = (self.world.mark(), self.eval(b)?);
        if second == Value::Bool(result) {
            self.world.forget(start..middle);
            return Ok(second);
        }
        Ok(if matches!(first, Value::Bool(_)) || !second.is_known() { second } else { first })
    }

    fn apply(&mut self, operator: Operator, args: &[Rc<Expr>], expr: &Expr) -> Outcome {
        let args = self.eval_all(args)?;
        if !args.iter().all(Value::is_known) {
            return Ok(partial::apply(operator, &args, &expr.ty));
        }
        let value = match operator {
            Operator::Many(many) => collection::apply(self, many, &args, expr),
            _ => scalar::apply(self.model, operator, &args),
        };
        Ok(value.unwrap_or_else(|| match operator {
            Operator::Text(crate::expr::Text::Split) => {
                self.give_up("this regular expression", expr.span)
            }
            _ => self.too_large(expr.span),
        }))
    }

    /// A derived attribute is computed.
    pub fn attribute(&mut self, of: Value, id: AttributeId) -> Outcome {
        let (model, attribute) = (self.model, &self.model.attributes[id]);
        match (&of, &attribute.body) {
            (Value::Object(_) | Value::Data(..), Some(body)) if attribute.is_derived => {
                self.run(body, &[of])
            }
            (Value::Object(object), _) => Ok(self.world.attribute(model, *object, id)),
            (Value::Data(class, parts), _) => Ok(model.classes[*class]
                .slot(id)
                .map_or(Value::Undefined, |slot| parts[slot].clone())),
            _ => Ok(of),
        }
    }

    fn call(&mut self, declared: usize, args: &[Rc<Expr>], span: Span) -> Outcome {
        let (model, args) = (self.model, self.eval_all(args)?);
        let class = match args[0] {
            Value::Object(object) => self.world.class_of(object),
            Value::Data(class, _) => class,
            _ => return Ok(args[0].clone()),
        };
        let own =
            model.operation_named(class, &model.operations[declared].name).unwrap_or(declared);
        match &model.operations[own].body {
            Some(body) => self.run(body, &args),
            None => Ok(self.give_up("a call of an operation that is overridden by no query", span)),
        }
    }

    fn test(&self, test: Test, value: Value, ty: &Type) -> Value {
        let is = |value: &Value, exactly: bool| {
            let own = self.model.type_of(value, self.world);
            if exactly { own == *ty } else { self.model.conforms(&own, ty) }
        };
        let keep = |items: &[Value]| {
            let fits = |item: &&Value| !item.is_undefined() && is(item, test == Test::SelectByType);
            Vec::from_iter(items.iter().filter(fits).cloned())
        };
        match (test, &value) {
            (Test::SelectByKind | Test::SelectByType, Value::Collection(all)) => {
                Value::many(all.kind, keep(&all.items))
            }
            (Test::SelectByKind | Test::SelectByType, Value::Open(open)) => {
                Value::open(open.kind, keep(&open.sure), open.maybe.as_deref().map(keep))
            }
            _ if !value.is_known() => Value::Unknown,
            (Test::IsKindOf | Test::IsTypeOf, _) => Value::Bool(is(&value, test == Test::IsTypeOf)),
            (Test::AsType, _) if is(&value, false) => value,
            _ => Value::Undefined,
        }
    }
}

//! The values that each attribute may take.
//!
//! Numbers and strings have no end, so each attribute gets a few plain ones and those at the edges of
//! the constants that it is compared with. Values that meet in an operation share their constants.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_ocl::expr::{Body, Expr, Iterator as Loop, Many, Node, Number, Operator};
use heapwright_ocl::{AssociationId, AttributeId, Model, Type, Value};

use crate::finder::Bounds;
use crate::reads::{Reads, overrides};
use crate::values::{is_plain, values, zero};

/// This many of the values that the user gives an attribute count as its constants.
const SHARED: usize = 16;

/// Which values are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Only 0 to K-1, where the user gave K.
    Asked,
    /// Also the edges.
    Wide,
}

pub struct Domains {
    /// For each attribute. One that holds an object may also hold any of its class.
    pub attributes: Vec<Vec<Value>>,
    /// For each association, the qualifiers that a link may have.
    pub qualifiers: Vec<Vec<Vec<Value>>>,
    /// The attributes that take more than one value.
    pub varied: Vec<bool>,
}

/// Sets of values that meet, each with its constants.
pub struct Flows {
    parent: Vec<usize>,
    constants: Vec<BTreeSet<Value>>,
    /// The attributes that meet others, or themselves in another object. They need room to differ.
    chained: BTreeSet<usize>,
    /// The first nodes are those of the attributes, and the next those of the associations' qualifiers.
    attributes: usize,
    /// For each operation: its parameters and its result.
    operations: BTreeMap<usize, Vec<usize>>,
    read: BTreeSet<AttributeId>,
}

impl Flows {
    pub fn new<'m>(model: &'m Model, reads: &Reads, terms: &'m [Body], bounds: &Bounds) -> Flows {
        let (attributes, read) = (model.attributes.len(), reads.attributes.clone());
        let mut flows = Flows {
            parent: Vec::new(),
            constants: Vec::new(),
            chained: BTreeSet::new(),
            attributes,
            operations: BTreeMap::new(),
            read,
        };
        (0..attributes + model.associations.len()).for_each(|_| _ = flows.fresh());
        bounds.domains.iter().for_each(|(&id, values)| {
            flows.constants[id]
                .extend(values.iter().take(SHARED).filter(|value| !value.is_undefined()).cloned())
        });
        let ends = reads
            .associations
            .iter()
            .flat_map(|&id| &model.associations[id].ends)
            .flat_map(|end| &end.derived);
        for body in
            model.invariants.iter().map(|invariant| &invariant.body).chain(terms).chain(ends)
        {
            flows.body(model, body, &[]);
        }
        for &id in reads.attributes.iter().filter(|&&id| model.attributes[id].is_derived) {
            let value = model.attributes[id].body.as_ref().map(|body| flows.body(model, body, &[]));
            flows.join([id].into_iter().chain(value));
        }
        flows
    }

    fn fresh(&mut self) -> usize {
        self.parent.push(self.parent.len());
        self.constants.push(BTreeSet::new());
        self.parent.len() - 1
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parent[node] != node {
            node = self.parent[node];
        }
        node
    }

    fn join(&mut self, nodes: impl IntoIterator<Item = usize>) -> usize {
        let roots = BTreeSet::from_iter(nodes.into_iter().map(|node| self.root(node)));
        let first = roots.first().copied().unwrap_or_else(|| self.fresh());
        for root in roots.into_iter().skip(1) {
            self.parent[root] = first;
            let constants = std::mem::take(&mut self.constants[root]);
            self.constants[first].extend(constants);
        }
        first
    }

    fn constant(&mut self, value: Value) -> usize {
        let node = self.fresh();
        self.constants[node].insert(value);
        node
    }

    fn body(&mut self, model: &Model, body: &Body, params: &[usize]) -> usize {
        let mut frame = params.to_vec();
        frame.resize_with(body.variables.max(params.len()), || self.fresh());
        self.expr(model, &body.expr, &mut frame)
    }

    fn operation(&mut self, model: &Model, id: usize) -> Vec<usize> {
        if !self.operations.contains_key(&id) {
            let nodes =
                Vec::from_iter((0..model.operations[id].params.len() + 2).map(|_| self.fresh()));
            self.operations.insert(id, nodes.clone());
            let value =
                model.operations[id].body.as_ref().map(|body| self.body(model, body, &nodes[1..]));
            self.join([nodes[0]].into_iter().chain(value));
        }
        self.operations[&id].clone()
    }

    fn expr(&mut self, model: &Model, expr: &Expr, frame: &mut [usize]) -> usize {
        match &expr.node {
            Node::Constant(value) => return self.constant(value.clone()),
            Node::Variable(variable) => return frame[*variable],
            Node::Apply(Operator::Number(Number::Negate), args)
                if let Node::Constant(value) = &args[0].node =>
            {
                let negated = if let Value::Int(int) = value {
                    Value::Int(int.wrapping_neg())
                } else {
                    Value::Real(-value.number().unwrap_or_default())
                };
                return self.constant(negated);
            }
            Node::Let(variable, value, body) => {
                frame[*variable] = self.expr(model, value, frame);
                return self.expr(model, body, frame);
            }
            Node::Query(query) => {
                let range = self.expr(model, &query.range, frame);
                frame[query.variable] = range;
                let body = self.expr(model, &query.body, frame);
                return match query.kind {
                    Loop::Select | Loop::Reject | Loop::Any | Loop::SortedBy => range,
                    Loop::ForAll | Loop::Exists => self.fresh(),
                    Loop::IsUnique => {
                        self.chained.insert(body);
                        self.fresh()
                    }
                    Loop::Collect | Loop::CollectNested | Loop::Closure => body,
                };
            }
            Node::Iterate { range, variables, total, start, body } => {
                let (range, start) =
                    (self.expr(model, range, frame), self.expr(model, start, frame));
                variables.iter().for_each(|&variable| frame[variable] = range);
                frame[*total] = start;
                let body = self.expr(model, body, frame);
                return self.join([start, body]);
            }
            _ => {}
        }
        let parts =
            Vec::from_iter(expr.children().into_iter().map(|child| self.expr(model, child, frame)));
        if let (Node::Apply(..), &[a, b]) = (&expr.node, &parts[..])
            && self.root(a).max(self.root(b)) < self.attributes
        {
            self.chained.insert(a);
        }
        match expr.node {
            Node::Attribute(_, id) => return id,
            Node::If(_) => return self.join(parts[1..].to_vec()),
            Node::Call(declared, _) => {
                let result = self.fresh();
                for id in overrides(model, declared) {
                    let own = self.operation(model, id);
                    own.into_iter()
                        .zip([result].into_iter().chain(parts.clone()))
                        .for_each(|pair| _ = self.join(<[_; 2]>::from(pair)));
                }
                return result;
            }
            Node::Navigate(_, step, _) => {
                _ = self
                    .join(parts[1..].iter().copied().chain([self.attributes + step.association]))
            }
            Node::Apply(Operator::IsDefined | Operator::IsUndefined, _) => {
                let undefined = self.constant(Value::Undefined);
                self.join([parts[0], undefined]);
            }
            Node::Logic(..)
            | Node::Apply(Operator::Many(Many::Size) | Operator::Not | Operator::Xor, _) => {}
            _ if expr.ty == Type::Boolean => _ = self.join(parts),
            _ => return self.join(parts),
        }
        self.fresh()
    }

    /// The attributes that are read, and whose values cannot be made up.
    pub fn gaps(&self, model: &Model, bounds: &Bounds) -> Vec<AttributeId> {
        let is_gap = |id: &AttributeId| {
            let attribute = &model.attributes[*id];
            let is_known = holds_object(model, &attribute.ty)
                || is_plain(&attribute.ty)
                || bounds.domains.contains_key(id);
            !is_known && !attribute.is_derived && !model.classes[attribute.class].is_data
        };
        self.read.iter().copied().filter(is_gap).collect()
    }

    pub fn domains(&self, model: &Model, bounds: &Bounds, size: u32, breadth: Breadth) -> Domains {
        let count = bounds.values.unwrap_or(size + 1) as usize;
        let edges = breadth == Breadth::Wide || bounds.values.is_none();
        let of = |node: usize, ty: &Type| {
            let root = self.root(node);
            let reach = match self.chained.iter().any(|&own| self.root(own) == root) {
                true => (0..self.attributes)
                    .filter(|&own| self.root(own) == root)
                    .count()
                    .max(count.min(size as usize)),
                false => 1,
            };
            values(model, ty, count, &self.constants[root], if edges { reach as i32 } else { 0 })
        };
        let attribute = |id: AttributeId| match bounds.domains.get(&id) {
            Some(given) => given.clone(),
            None if self.read.contains(&id) => of(id, &model.attributes[id].ty),
            None => vec![zero(model, &model.attributes[id].ty)],
        };
        let qualifiers = |id: AssociationId| {
            let types = model.associations[id].ends.iter().flat_map(|end| &end.qualifiers);
            types.fold(vec![Vec::new()], |all: Vec<Vec<Value>>, (_, ty)| {
                let own = of(self.attributes + id, ty);
                let extend = |start: &Vec<Value>| {
                    Vec::from_iter(
                        own.iter().map(|last| [&start[..], std::slice::from_ref(last)].concat()),
                    )
                };
                all.iter().flat_map(extend).take(crate::space::MAX_CELLS + 1).collect()
            })
        };
        let attributes = Vec::from_iter((0..self.attributes).map(attribute));
        let is_varied = |id: AttributeId| {
            attributes[id].len() != 1
                || self.read.contains(&id) && holds_object(model, &model.attributes[id].ty)
        };
        let varied = (0..self.attributes).map(is_varied).collect();
        Domains {
            attributes,
            qualifiers: (0..model.associations.len()).map(qualifiers).collect(),
            varied,
        }
    }
}

pub fn holds_object(model: &Model, ty: &Type) -> bool {
    matches!(*ty, Type::Class(class) if !model.classes[class].is_data)
}

//! What rules and terms read of a diagram, through calls and derivations.

use std::collections::BTreeSet;

use heapwright_ocl::expr::{Body, Expr, Node};
use heapwright_ocl::{AssociationId, AttributeId, Demand, Model, RuleId};

#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub attributes: BTreeSet<AttributeId>,
    pub associations: BTreeSet<AssociationId>,
    pub operations: BTreeSet<usize>,
    pub all_instances: bool,
}

impl Reads {
    pub fn of_rule(model: &Model, rule: RuleId) -> Reads {
        let mut reads = Reads::default();
        match model.rules[rule].demand {
            Demand::Invariant(id) => reads.add(model, &model.invariants[id].body),
            Demand::Multiplicity(id, _)
            | Demand::Unshared(id)
            | Demand::Acyclic(id)
            | Demand::Redefined(id, _) => {
                reads.association(model, id);
            }
            Demand::Subset(id, above) => {
                [id, above].into_iter().for_each(|id| reads.association(model, id))
            }
        }
        reads
    }

    pub fn add(&mut self, model: &Model, body: &Body) {
        self.expr(model, &body.expr);
    }

    pub fn absorb(&mut self, other: &Reads) {
        self.attributes.extend(&other.attributes);
        self.associations.extend(&other.associations);
        self.operations.extend(&other.operations);
        self.all_instances |= other.all_instances;
    }

    fn association(&mut self, model: &Model, id: AssociationId) {
        if self.associations.insert(id) {
            let own = &model.associations[id];
            own.ends.iter().flat_map(|end| &end.derived).for_each(|body| self.add(model, body));
            own.includes.iter().for_each(|&child| self.association(model, child));
        }
    }

    fn expr(&mut self, model: &Model, expr: &Expr) {
        match expr.node {
            Node::Attribute(_, id)
                if self.attributes.insert(id) && model.attributes[id].is_derived =>
            {
                model.attributes[id].body.iter().for_each(|body| self.add(model, body));
            }
            Node::Navigate(_, step, _) => self.association(model, step.association),
            Node::AllInstances(_) => self.all_instances = true,
            Node::Call(declared, _) => {
                for id in overrides(model, declared) {
                    if self.operations.insert(id) {
                        model.operations[id].body.iter().for_each(|body| self.add(model, body));
                    }
                }
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.expr(model, child));
    }
}

/// The operations that a call of this one may run.
pub fn overrides(model: &Model, declared: usize) -> impl Iterator<Item = usize> {
    let own = &model.operations[declared];
    let below = (0..model.classes.len()).filter(|&class| model.is_a(class, own.class));
    below.filter_map(|class| model.operation_named(class, &own.name))
}

//! What an instance must keep to.

use heapwright_shape::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::eval::Obstacle;
use crate::model::{AssociationId, ClassId, Model, Whole};
use crate::syntax::File;
use crate::value::ObjectId;

pub type RuleId = usize;

#[derive(Debug)]
pub struct Rule {
    /// No other rule has it.
    pub name: String,
    pub span: Span,
    pub demand: Demand,
    /// It is asked of each object of this class. Without one, it is asked once.
    pub class: Option<ClassId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Invariant(usize),
    /// How many objects are at this end.
    Multiplicity(AssociationId, usize),
    /// Each link is also one of the second association.
    Subset(AssociationId, AssociationId),
    /// No link of the first association has an object for which the second redefines it.
    Redefined(AssociationId, AssociationId),
    /// A part in this composition has no other whole in it, or in a later one.
    Unshared(AssociationId),
    /// No part in this association has its whole among its own parts, by it and later ones.
    Acyclic(AssociationId),
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: RuleId,
    pub objects: Vec<ObjectId>,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub violations: Vec<Violation>,
    /// The rules that could not be evaluated on some object.
    pub obstacles: Vec<(RuleId, Obstacle)>,
}

impl Rule {
    /// What sort of rule it is, as a finding says.
    pub fn kind(&self) -> &'static str {
        match self.demand {
            Demand::Invariant(_) => "invariant",
            Demand::Multiplicity(..) => "multiplicity",
            Demand::Subset(..) => "subsets",
            Demand::Redefined(..) => "redefines",
            Demand::Unshared(_) => "sharing",
            Demand::Acyclic(_) => "cycle",
        }
    }
}

pub(crate) fn list(model: &Model, file: &File) -> Vec<Rule> {
    let mut rules = Vec::new();
    for (id, association) in model.associations.iter().enumerate() {
        let (name, ends) = (&association.name, &association.ends);
        let mut add = |word: &str, span, demand, end: usize| {
            if rules.iter().all(|rule: &Rule| rule.demand != demand) {
                rules.push(Rule {
                    name: format!("{name}.{word}"),
                    span,
                    demand,
                    class: Some(ends[end].class),
                });
            }
        };
        for (at, end) in ends.iter().enumerate() {
            if end.multiplicity.allows(0, usize::MAX) != Some(true) {
                add(&end.role, end.span, Demand::Multiplicity(id, at), association.opposite(at));
            }
            for &(above, _) in end
                .subsets
                .iter()
                .filter(|(above, _)| !model.associations[*above].includes.contains(&id))
            {
                add(
                    &format!("subsets.{}", model.associations[above].name),
                    end.span,
                    Demand::Subset(id, above),
                    0,
                );
            }
        }
        for &below in association.includes.iter().filter(|_| association.is_stored()) {
            let own = &model.associations[below];
            if own.ends.iter().any(|end| !end.redefines.is_empty()) {
                add(&format!("redefined.{}", own.name), own.span, Demand::Redefined(id, below), 0);
            }
        }
        if model.can_share(id) {
            add("unshared", association.span, Demand::Unshared(id), 1);
        }
        if model.can_cycle(id) {
            add("acyclic", association.span, Demand::Acyclic(id), 0);
        }
    }
    let mut uses = FxHashMap::<&str, usize>::default();
    model.invariants.iter().for_each(|invariant| *uses.entry(&invariant.name).or_default() += 1);
    for (id, (invariant, text)) in model.invariants.iter().zip(&file.invariants).enumerate() {
        let name = match uses[&*invariant.name] {
            1 => invariant.name.to_string(),
            _ => format!("{}::{}", model.classes[invariant.class].name, invariant.name),
        };
        let class = (!invariant.is_existential).then_some(invariant.class);
        rules.push(Rule { name, span: text.span, demand: Demand::Invariant(id), class });
    }
    rules
}

impl Model {
    /// Whether an object can be of both classes.
    fn overlap(&self, a: ClassId, b: ClassId) -> bool {
        (0..self.classes.len()).any(|class| self.is_a(class, a) && self.is_a(class, b))
    }

    /// The aggregations and compositions from this one on. A fault that involves several is the first one's.
    pub(crate) fn wholes(&self, first: AssociationId) -> impl Iterator<Item = AssociationId> {
        (first..self.associations.len()).filter(|&id| {
            self.associations[id].whole.is_some() && self.associations[id].is_stored()
        })
    }

    /// The compositions whose links count against one of this composition. One that specialises it does not.
    pub(crate) fn rivals(&self, id: AssociationId) -> impl Iterator<Item = AssociationId> {
        let refines = |a: AssociationId, b: AssociationId| {
            let subsets = self.associations[a]
                .ends
                .iter()
                .flat_map(|end| &end.subsets)
                .any(|(above, _)| *above == b);
            subsets || self.associations[b].includes.contains(&a)
        };
        let compositions = self
            .wholes(id)
            .filter(|&other| self.associations[other].whole == Some(Whole::Composition));
        compositions.filter(move |&other| !refines(id, other) && !refines(other, id))
    }

    /// It is false where a multiplicity says all that there is to say.
    fn can_share(&self, id: AssociationId) -> bool {
        let ends = &self.associations[id].ends;
        let competes = |other: AssociationId| match other == id {
            true => ends[0].multiplicity.most() > 1,
            false => self.overlap(ends[1].class, self.associations[other].ends[1].class),
        };
        self.rivals(id).any(|other| other == id) && self.rivals(id).any(competes)
    }

    fn can_cycle(&self, id: AssociationId) -> bool {
        let follows = |a: AssociationId, b: AssociationId| {
            self.overlap(self.associations[a].ends[1].class, self.associations[b].ends[0].class)
        };
        let mut reached = FxHashSet::<AssociationId>::default();
        let mut pending: Vec<_> = self.wholes(id).filter(|&own| own == id).collect();
        while let Some(at) = pending.pop() {
            pending
                .extend(self.wholes(id).filter(|&next| follows(at, next) && reached.insert(next)));
        }
        reached.contains(&id)
    }
}

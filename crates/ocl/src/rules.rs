//! What an instance must keep to, and whether an object does.

use heapwright_shape::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagram::{Link, Objects};
use crate::eval::{Evaluator, Obstacle, Stop, objects};
use crate::expr::Step;
use crate::model::{AssociationId, ClassId, Model, Whole};
use crate::syntax::File;
use crate::types::Kind;
use crate::value::{ObjectId, Value};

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
    fn wholes(&self, first: AssociationId) -> impl Iterator<Item = AssociationId> {
        (first..self.associations.len()).filter(|&id| {
            self.associations[id].whole.is_some() && self.associations[id].is_stored()
        })
    }

    /// The compositions whose links count against one of this composition. One that specialises it does not.
    fn rivals(&self, id: AssociationId) -> impl Iterator<Item = AssociationId> {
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

/// Three-valued `all`.
fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

impl Evaluator<'_> {
    /// The objects of which a rule is asked. One that is asked once has no object.
    pub fn subjects(&self, rule: RuleId) -> Vec<Option<ObjectId>> {
        let Some(class) = self.model.rules[rule].class else { return vec![None] };
        let all = self.world.instances(self.model, class);
        objects(all.members().map_or(&[], |(_, sure, _)| sure)).map(Some).collect()
    }

    pub fn judge_all(&mut self) -> Result<Judgement, Stop> {
        let mut judgement = Judgement::default();
        for rule in 0..self.model.rules.len() {
            let (mut failed, mut obstacle) = (Vec::new(), None);
            for subject in self.subjects(rule) {
                self.obstacle = None;
                match self.judge(rule, subject)? {
                    Some(true) => {}
                    Some(false) => failed.push(subject),
                    None if matches!(obstacle, Some(Obstacle::Limit(..))) => {}
                    None => obstacle = self.obstacle,
                }
            }
            judgement.obstacles.extend(obstacle.map(|obstacle| (rule, obstacle)));
            if !failed.is_empty() {
                judgement
                    .violations
                    .push(Violation { rule, objects: failed.into_iter().flatten().collect() });
            }
        }
        Ok(judgement)
    }

    /// Whether the rule holds of its subject, if that is known.
    pub fn judge(&mut self, rule: RuleId, subject: Option<ObjectId>) -> Result<Option<bool>, Stop> {
        self.tick()?;
        let (model, object) = (self.model, subject.unwrap_or_default());
        match model.rules[rule].demand {
            Demand::Invariant(id) => Ok(self
                .run(&model.invariants[id].body, subject.map(Value::Object).as_slice())?
                .truth()),
            Demand::Multiplicity(id, end) => {
                let allowed = &model.associations[id].ends[end].multiplicity;
                let counts = self.counts(id, end, object)?;
                Ok(counts
                    .into_iter()
                    .map(|(least, most)| allowed.allows(least, most))
                    .fold(Some(true), both))
            }
            Demand::Subset(id, above) => {
                let (own, listed) = self.gather(id, 0, object)?;
                let (others, all_listed) = self.gather(above, 0, object)?;
                let is_covered = |(link, is_sure): &(Link, bool)| {
                    let mut same =
                        others.iter().filter(|(other, _)| other.ends == link.ends).peekable();
                    match same.peek() {
                        None => (*is_sure && all_listed).then_some(false),
                        Some(_) => same.any(|(_, is_sure)| *is_sure).then_some(true),
                    }
                };
                Ok(own.iter().map(is_covered).fold(listed.then_some(true), both))
            }
            Demand::Redefined(id, below) => {
                let (own, listed) = self.gather(id, 0, object)?;
                let ends =
                    || model.associations[id].ends.iter().zip(&model.associations[below].ends);
                let is_redefined = |link: &Link| {
                    let narrows =
                        |((above, below), &object): ((&crate::End, &crate::End), &ObjectId)| {
                            above.class != below.class
                                && model.is_a(self.world.class_of(object), below.class)
                        };
                    link.association == id && ends().zip(&link.ends).any(narrows)
                };
                let wrong = own.iter().filter(|(link, _)| is_redefined(link));
                Ok(wrong
                    .map(|(_, is_sure)| is_sure.then_some(false))
                    .fold(listed.then_some(true), both))
            }
            Demand::Unshared(id) => self.is_unshared(id, object),
            Demand::Acyclic(id) => self.is_acyclic(id, object),
        }
    }

    /// The links that may be there, and whether those are all.
    fn gather(
        &mut self,
        id: AssociationId,
        end: usize,
        object: ObjectId,
    ) -> Result<(Vec<(Link, bool)>, bool), Stop> {
        let mut all = Vec::new();
        let listed =
            self.links(id, end, object, &mut |link, is_sure| all.push((link.clone(), is_sure)))?;
        Ok((all, listed.is_some()))
    }

    /// The least and the most objects at `end`, for each way to fix the other ends and their
    /// qualifiers that has `object` at the first of them.
    pub fn counts(
        &mut self,
        id: AssociationId,
        end: usize,
        object: ObjectId,
    ) -> Result<Vec<(usize, usize)>, Stop> {
        let association = &self.model.associations[id];
        let from = association.opposite(end);
        if association.ends.len() == 2 && association.ends[from].qualifiers.is_empty() {
            let all =
                self.step(object, Step { association: id, from, to: Some(end) }, &[], Kind::Set)?;
            let count = |(_, sure, maybe): (_, &[_], Option<&[_]>)| {
                (sure.len(), maybe.map_or(usize::MAX, |more| sure.len() + more.len()))
            };
            return Ok(all.members().map(count).into_iter().collect());
        }
        let (links, true) = self.gather(id, from, object)? else {
            return Ok(vec![(0, usize::MAX)]);
        };
        let mut groups =
            std::collections::BTreeMap::<(Objects, Vec<Value>), [FxHashSet<ObjectId>; 2]>::new();
        for (mut link, is_sure) in links {
            let target = std::mem::replace(&mut link.ends[end], object);
            let key =
                link.qualifiers.get(association.qualifiers_of(from)).unwrap_or_default().to_vec();
            let [all, sure] = groups.entry((link.ends, key)).or_default();
            all.insert(target);
            sure.extend(is_sure.then_some(target));
        }
        let mut counts = Vec::from_iter(groups.values().map(|[all, sure]| (sure.len(), all.len())));
        if association.ends.len() == 2 {
            // A qualifier without a link asks for nothing, but an object without one counts as none.
            counts.iter_mut().filter(|count| count.0 == 0).for_each(|count| count.1 = usize::MAX);
            counts.extend(groups.is_empty().then_some((0, 0)));
            return Ok(counts);
        }
        let mut is_lacking = false;
        let listed = self.combinations(id, (from, object), end, &mut |_, ends| {
            is_lacking = !groups.contains_key(&(ends.clone(), Vec::new()));
            Ok(!is_lacking)
        })?;
        counts.extend(if listed.is_none() {
            Some((0, usize::MAX))
        } else {
            is_lacking.then_some((0, 0))
        });
        Ok(counts)
    }

    /// Calls `visit` with each link of the stored association, if `object` can be at `end`. False if there may be more.
    fn own_links(
        &self,
        id: AssociationId,
        end: usize,
        object: ObjectId,
        visit: &mut dyn FnMut(&Link, bool),
    ) -> bool {
        !self.model.is_a(self.world.class_of(object), self.model.associations[id].ends[end].class)
            || self.world.links(id, end, object, visit).is_some()
    }

    fn is_unshared(&mut self, id: AssociationId, part: ObjectId) -> Result<Option<bool>, Stop> {
        // For this composition and for all: how many links there surely are, and how many may be.
        let (mut own, mut all, mut listed) = ([0, 0], [0, 0], true);
        for rival in self.model.rivals(id) {
            // Its own multiplicity speaks of two links of one composition.
            let most = if self.model.associations[rival].ends[0].multiplicity.most() > 1 {
                usize::MAX
            } else {
                1
            };
            let mut count = [0, 0];
            listed &= self.own_links(rival, 1, part, &mut |_, is_sure| {
                count = [count[0] + usize::from(is_sure), count[1] + 1]
            });
            all = [all[0] + count[0].min(most), all[1] + count[1].min(most)];
            own = if rival == id { count } else { own };
        }
        Ok(match own[0] > 0 && all[0] > 1 {
            true => Some(false),
            false => (listed && (own[1] == 0 || all[1] < 2)).then_some(true),
        })
    }

    /// Walks up from a whole, as hierarchies are narrow in that direction.
    fn is_acyclic(&mut self, id: AssociationId, whole: ObjectId) -> Result<Option<bool>, Stop> {
        let (mut parts, mut is_known) = (FxHashSet::default(), true);
        let listed = self.own_links(id, 0, whole, &mut |link, is_sure| {
            is_known &= is_sure;
            parts.extend(is_sure.then_some(link.ends[1]));
        });
        is_known &= listed;
        let (mut seen, mut pending) = (FxHashSet::from_iter([whole]), vec![whole]);
        while let Some(above) = pending.pop().filter(|_| !parts.is_empty()) {
            if parts.contains(&above) {
                return Ok(Some(false));
            }
            self.tick()?;
            for association in self.model.wholes(id) {
                let listed = self.own_links(association, 1, above, &mut |link, is_sure| {
                    is_known &= is_sure;
                    pending.extend(Some(link.ends[0]).filter(|&next| is_sure && seen.insert(next)));
                });
                is_known &= listed;
            }
        }
        Ok(is_known.then_some(true))
    }
}

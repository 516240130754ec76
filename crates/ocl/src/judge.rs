//! Whether an object keeps to a rule.

use rustc_hash::FxHashSet;

use crate::diagram::{Link, Objects};
use crate::eval::{Evaluator, Obstacle, Stop, objects};
use crate::expr::Step;
use crate::model::AssociationId;
use crate::rules::{Demand, Judgement, RuleId, Violation};
use crate::types::Kind;
use crate::value::{ObjectId, Value};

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

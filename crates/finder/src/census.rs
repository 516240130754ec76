//! The ways to share a number of objects among the classes. Those that cannot work are cut off early.

use std::ops::ControlFlow;

use heapwright_ocl::{Association, ClassId, Demand, Evaluator, RuleId, Stop};

use crate::finder::Finder;
use crate::goal::{Goal, Stance};
use crate::roster::Roster;
use crate::{Random, below};

/// The visitor is called with nothing after this many steps, so that it can try something else.
pub const STRIDE: u32 = 500;

/// The least and the most.
type Range = (usize, usize);

/// A class of which one call must see every object, how many it is given, and the fields that lead to more.
type Seen = (ClassId, usize, Vec<(ClassId, bool)>);

/// What a goal asks of the counts.
pub struct Census<'a> {
    finder: &'a Finder<'a>,
    goal: &'a Goal<'a>,
    /// The classes that may have objects, in order.
    possible: Vec<ClassId>,
    /// For each class: one past the last possible class that is one, and past the last that is not.
    ends: Vec<(ClassId, ClassId)>,
    /// The binary associations that limit the counts, with what each end allows.
    associations: Vec<(&'a Association, [Range; 2])>,
    /// The classes that need an object, for a rule to be broken.
    needed: Vec<ClassId>,
    seen: Vec<Seen>,
    /// The invariants that may count objects.
    counting: Vec<RuleId>,
}

/// Counts for the first classes.
struct Tally<'r> {
    counts: Vec<u32>,
    /// For each class, with its subclasses.
    totals: Vec<usize>,
    left: u32,
    steps: u32,
    random: Option<&'r mut Random>,
}

type Visit<'v, B> = dyn FnMut(Option<&[u32]>) -> ControlFlow<B> + 'v;

impl<'a> Census<'a> {
    pub fn new(finder: &'a Finder<'a>, goal: &'a Goal<'a>) -> Self {
        let (model, all) = (finder.model, 0..finder.model.classes.len());
        let is_possible = |class: &ClassId| {
            model.classes[*class].has_objects()
                && goal.sight.is_none_or(|sight| sight.classes.contains(class))
        };
        let possible = Vec::from_iter(all.clone().filter(is_possible));
        let end = |class, is_one| {
            possible
                .iter()
                .rfind(|&&own| model.is_a(own, class) == is_one)
                .map_or(0, |last| last + 1)
        };
        let ends = all.map(|class| (end(class, true), end(class, false))).collect();
        let mut allowed = vec![[(0, usize::MAX); 2]; model.associations.len()];
        for rule in goal.held() {
            if let Demand::Multiplicity(id, end @ 0..2) = model.rules[rule].demand {
                let own = &model.associations[id].ends[end].multiplicity;
                allowed[id][end] = (own.least(), own.most());
            }
        }
        let limits = |(own, [a, b]): &(&Association, [Range; 2])| {
            own.ends.len() == 2 && (own.class.is_some() || a.0 + b.0 > 0)
        };
        let associations = model.associations.iter().zip(allowed).filter(limits).collect();
        let broken = model
            .rules
            .iter()
            .zip(&goal.stances)
            .filter(|(_, stance)| matches!(stance, Stance::Break(_)));
        let needed = broken.filter_map(|(rule, _)| rule.class).collect();
        let counting = goal.held().filter(|&rule| finder.reads[rule].all_instances).collect();
        let seen = goal.sight.iter().flat_map(|sight| {
            let unbounded = |class: &&ClassId| !sight.together || !sight.roots.contains(class);
            possible.iter().filter(unbounded).map(|&class| {
                (class, usize::from(sight.roots.contains(&class)), sight.ways_to(model, class))
            })
        });
        let seen = seen.collect();
        Census { finder, goal, possible, ends, associations, needed, seen, counting }
    }

    /// Visits each, the most even first unless the order is random.
    pub fn walk<B>(
        &self,
        size: u32,
        random: Option<&mut Random>,
        visit: &mut Visit<B>,
    ) -> Result<ControlFlow<B>, Stop> {
        let mut tally = Tally {
            counts: Vec::new(),
            totals: vec![0; self.ends.len()],
            left: size,
            steps: 0,
            random,
        };
        self.extend(&mut tally, &self.possible, visit)
    }

    fn extend<B>(
        &self,
        tally: &mut Tally,
        open: &[ClassId],
        visit: &mut Visit<B>,
    ) -> Result<ControlFlow<B>, Stop> {
        let (left, open) = (tally.left, if tally.left == 0 { &[] } else { open });
        tally.counts.resize(open.first().copied().unwrap_or(self.ends.len()), 0);
        tally.steps += 1;
        if tally.steps.is_multiple_of(STRIDE) {
            self.finder.budget.check()?;
            if let stop @ ControlFlow::Break(_) = visit(None) {
                return Ok(stop);
            }
        }
        if open.is_empty() && left > 0 || !self.may_work(tally)? {
            return Ok(ControlFlow::Continue(()));
        }
        let Some((&class, later)) = open.split_first() else {
            return Ok(visit(Some(&tally.counts)));
        };
        let mut choices = Vec::from_iter(if later.is_empty() { left..=left } else { 0..=left });
        let aim = match &mut tally.random {
            Some(random) => (below(random, 2 * left as usize + open.len()) / open.len()) as u32,
            None => left.div_ceil(open.len() as u32),
        };
        choices.sort_by_key(|count| count.abs_diff(aim));
        let lineage = &self.finder.model.classes[class].lineage;
        for count in choices {
            tally.counts.truncate(class);
            tally.counts.push(count);
            tally.left = left - count;
            lineage.iter().for_each(|&above| tally.totals[above] += count as usize);
            let outcome = self.extend(tally, later, visit)?;
            lineage.iter().for_each(|&above| tally.totals[above] -= count as usize);
            if outcome.is_break() {
                return Ok(outcome);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// How many objects a class will have.
    fn range(&self, tally: &Tally, class: ClassId) -> Range {
        let ((own, others), decided) = (self.ends[class], tally.counts.len());
        let most = tally.totals[class] + if own > decided { tally.left as usize } else { 0 };
        (if others > decided { tally.totals[class] } else { most }, most)
    }

    fn may_work(&self, tally: &Tally) -> Result<bool, Stop> {
        let Finder { model, bounds, budget, .. } = self.finder;
        let is_within = |(class, wanted): &(ClassId, std::ops::RangeInclusive<u32>)| {
            let (least, most) = self.range(tally, *class);
            least <= *wanted.end() as usize && most >= *wanted.start() as usize
        };
        let has = |&class: &ClassId| self.range(tally, class).1 > 0;
        let is_seen = |(class, given, ways): &Seen| {
            let led = ways.iter().map(|&(owner, is_single)| {
                self.range(tally, owner).1 * if is_single { 1 } else { crate::MAX_SIZE as usize }
            });
            tally
                .counts
                .get(*class)
                .is_none_or(|&count| count as usize <= given + led.sum::<usize>())
        };
        if !bounds.objects.iter().all(is_within)
            || !self.seen.iter().all(is_seen)
            || !self.needed.iter().all(has)
            || !self.goal.sight.is_none_or(|sight| sight.roots.iter().any(has))
            || !self
                .associations
                .iter()
                .all(|(association, allowed)| self.can_link(tally, association, *allowed))
        {
            return Ok(false);
        }
        let has_subject =
            |rule: &&RuleId| model.rules[**rule].class.is_none_or(|class| tally.totals[class] > 0);
        let mut counting = self.counting.iter().filter(has_subject).peekable();
        let Some(roster) = counting.peek().map(|_| Roster::new(model, &tally.counts)) else {
            return Ok(true);
        };
        let mut evaluator = Evaluator::new(model, &roster, budget);
        for &rule in counting {
            if evaluator.judge(rule, evaluator.subjects(rule)[0])? == Some(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether some number of links suits both ends.
    fn can_link(&self, tally: &Tally, association: &Association, [at_a, at_b]: [Range; 2]) -> bool {
        let [a, b] = [0, 1].map(|end| self.range(tally, association.ends[end].class));
        let mut least = (a.0 * at_b.0).max(b.0 * at_a.0);
        if association.ends.iter().any(|end| !end.qualifiers.is_empty()) {
            return least == 0 || a.1 * b.1 > 0;
        }
        let mut most = (a.1 * at_b.1.min(b.1)).min(b.1 * at_a.1.min(a.1));
        if let Some(class) = association.class.filter(|_| association.includes.is_empty()) {
            let links = self.range(tally, class);
            (least, most) = (least.max(links.0), most.min(links.1));
        }
        least <= most
    }
}

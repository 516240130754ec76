//! The ways to share a number of objects among the classes. Those that cannot work are cut off early.

use std::ops::ControlFlow;

use heapwright_ocl::{Association, ClassId, Demand, Evaluator, Stop};

use crate::finder::Finder;
use crate::goal::{Goal, Stance};
use crate::roster::Roster;
use crate::{Random, below};

/// The visitor is called with nothing after this many steps, so that it can try something else.
pub const STRIDE: u32 = 500;

pub struct Census<'a> {
    finder: &'a Finder<'a>,
    goal: &'a Goal<'a>,
    random: Option<&'a mut Random>,
    counts: Vec<u32>,
    left: u32,
    steps: u32,
}

type Visit<'v, B> = dyn FnMut(Option<&[u32]>) -> ControlFlow<B> + 'v;

impl<'a> Census<'a> {
    pub fn new(
        finder: &'a Finder<'a>,
        goal: &'a Goal<'a>,
        size: u32,
        random: Option<&'a mut Random>,
    ) -> Self {
        Census { finder, goal, random, counts: Vec::new(), left: size, steps: 0 }
    }

    /// Visits each, the most even first unless the order is random.
    pub fn walk<B>(&mut self, visit: &mut Visit<B>) -> Result<ControlFlow<B>, Stop> {
        let classes = &self.finder.model.classes[self.counts.len()..];
        self.steps += 1;
        if self.steps.is_multiple_of(STRIDE) {
            self.finder.budget.check()?;
            if let stop @ ControlFlow::Break(_) = visit(None) {
                return Ok(stop);
            }
        }
        let (open, left) = (
            (0..classes.len()).filter(|at| self.is_possible(self.counts.len() + at)).count() as u32,
            self.left,
        );
        let is_new = self
            .counts
            .last()
            .is_none_or(|_| self.finder.model.classes[self.counts.len() - 1].has_objects());
        if open == 0 && left > 0 || is_new && !self.may_work()? {
            return Ok(ControlFlow::Continue(()));
        }
        let mut choices = match classes.first() {
            None => return Ok(visit(Some(&self.counts))),
            Some(_) if !self.is_possible(self.counts.len()) => vec![0],
            Some(_) if open == 1 => vec![left],
            Some(_) => Vec::from_iter(0..=left),
        };
        let share = left.div_ceil(open.max(1));
        let aim = self
            .random
            .as_mut()
            .map_or(share, |random| below(random, 2 * share as usize + 1) as u32);
        choices.sort_by_key(|count| count.abs_diff(aim));
        for count in choices {
            self.counts.push(count);
            self.left = left - count;
            let outcome = self.walk(visit)?;
            self.counts.pop();
            if outcome.is_break() {
                return Ok(outcome);
            }
        }
        self.left = left;
        Ok(ControlFlow::Continue(()))
    }

    fn is_possible(&self, class: ClassId) -> bool {
        self.finder.model.classes[class].has_objects()
            && self.goal.sight.is_none_or(|sight| sight.classes.contains(&class))
    }

    /// The least and the most objects that a class will have.
    fn range(&self, class: ClassId) -> (usize, usize) {
        let (mut least, mut is_open, mut is_all) = (0, false, true);
        for &own in &self.finder.concrete {
            match (self.counts.get(own), self.finder.model.is_a(own, class)) {
                (Some(&count), true) => least += count as usize,
                (None, true) => is_open = true,
                (None, false) => is_all = false,
                (Some(_), false) => {}
            }
        }
        let left = if is_open { self.left as usize } else { 0 };
        (least + if is_all { left } else { 0 }, least + left)
    }

    fn may_work(&self) -> Result<bool, Stop> {
        let Finder { model, bounds, budget, .. } = self.finder;
        let is_within = |(class, wanted): &(ClassId, std::ops::RangeInclusive<u32>)| {
            let (least, most) = self.range(*class);
            least <= *wanted.end() as usize && most >= *wanted.start() as usize
        };
        let has = |class: ClassId| self.range(class).1 > 0;
        let mut broken = model
            .rules
            .iter()
            .zip(&self.goal.stances)
            .filter(|(_, stance)| matches!(stance, Stance::Break(_)));
        if !bounds.objects.iter().all(is_within)
            || !broken.all(|(rule, _)| rule.class.is_none_or(has))
            || !self.goal.sight.is_none_or(|sight| sight.roots.iter().copied().any(has))
            || !model
                .associations
                .iter()
                .enumerate()
                .all(|(id, association)| self.can_link(id, association))
        {
            return Ok(false);
        }
        let mut counting =
            self.goal.held().filter(|&rule| self.finder.reads[rule].all_instances).peekable();
        let Some(roster) = counting.peek().map(|_| Roster::new(model, &self.counts)) else {
            return Ok(true);
        };
        let mut evaluator = Evaluator::new(model, &roster, budget);
        for rule in counting {
            if let Some(&subject) = evaluator.subjects(rule).first()
                && evaluator.judge(rule, subject)? == Some(false)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether some number of links suits both ends.
    fn can_link(&self, id: usize, association: &Association) -> bool {
        let [a, b] = &association.ends[..] else { return true };
        let allowed = |end: usize| {
            let own = &association.ends[end].multiplicity;
            let is_held = self.goal.holds(self.finder.model, Demand::Multiplicity(id, end));
            if is_held { (own.least(), own.most()) } else { (0, usize::MAX) }
        };
        let ((at_a, at_b), (a_count, b_count)) =
            ((allowed(0), allowed(1)), (self.range(a.class), self.range(b.class)));
        let mut least = a_count.0.saturating_mul(at_b.0).max(b_count.0.saturating_mul(at_a.0));
        let mut most = a_count.1 * b_count.1;
        if !a.qualifiers.is_empty() || !b.qualifiers.is_empty() {
            return least == 0 || most > 0;
        }
        most = (a_count.1 * at_b.1.min(b_count.1)).min(b_count.1 * at_a.1.min(a_count.1));
        if let Some(links) = association
            .class
            .filter(|_| association.includes.is_empty())
            .map(|class| self.range(class))
        {
            (least, most) = (least.max(links.0), most.min(links.1));
        }
        least <= most
    }
}

//! Loops. One that moves through the input is a routine, and any other is unrolled.

use super::collections::{Collection, List};
use super::path::Path;
use super::plan::Site;
use super::{Flow, Goal, Run, Stop, obstacle};
use crate::facts::Test;
use crate::outcome::Slots;
use crate::term::{OWN, Term};

pub fn work_list(path: &mut Path, object: usize) -> Flow<&mut List> {
    match path.objects.get_mut(object).and_then(|object| object.collection.as_mut()) {
        Some(Collection::List(list)) => Ok(list),
        _ => obstacle("one loop has several work lists"),
    }
}

impl Run<'_, '_> {
    /// The innermost frame has jumped to its block.
    pub(super) fn arrive(&mut self, from: usize) -> Flow<Option<Slots>> {
        let (body, block) = (self.path.frame().body.clone(), self.path.frame().block);
        if let Goal::Routine(site @ Site { head: Some(head), .. }, start) = self.goal
            && start.frames.len() == self.path.frames.len()
            && (block == *head || !body.loops[head].contains(&block))
        {
            return match block == *head {
                _ if self.reader.rejects(self.path.clone()) => Err(Stop::Rejects),
                true => self.go_round(*site, start).map(Some),
                false => self.end_loop(*site, start).map(Some),
            };
        }
        let Some(blocks) = body.loops.get(&block) else { return Ok(None) };
        let (site, is_back) =
            (Site { function: body.id, head: Some(block) }, blocks.contains(&from));
        if self.reader.plans.contains_key(&site) {
            self.act()?;
            return if is_back {
                obstacle("a loop goes on without its work list")
            } else {
                self.run_loop(site)
            };
        }
        let (now, taken) = (self.path.slots(usize::MAX), self.path.taken.len());
        let earlier = self.path.frame_mut().rounds.insert(block, (now.clone(), taken));
        let Some((before, taken_before)) = earlier.filter(|_| is_back) else { return Ok(None) };
        if let Some(&(list, node)) = self.path.taken.get(taken_before) {
            self.reader.plan(site, |plan| (plan.work_list, plan.node) = (Some(list), node))
        } else if now
            .iter()
            .any(|(slot, value)| value.target().is_some() && before.get(slot) != Some(value))
        {
            self.reader.plan(site, |_| {})
        } else {
            Ok(None)
        }
    }

    /// Takes the items of a loop's work list, if it has one.
    fn drain(&mut self, site: Site) -> Flow<Option<Vec<Term>>> {
        let plan = &self.reader.plans[&site];
        let Some(object) = plan.work_list else { return Ok(None) };
        let items = std::mem::take(&mut work_list(&mut self.path, object)?.items);
        let is_there = |item: &Term| self.path.facts.truth(&Test::is_set(item)) == Some(true);
        if (1..items.len()).any(|at| items[..at].contains(&items[at])) {
            obstacle("it puts one node on its work list twice")
        } else if !plan.has_nulls && !items.iter().all(is_there) {
            self.reader.plan(site, |plan| plan.has_nulls = true)
        } else {
            Ok(Some(items))
        }
    }

    fn run_loop(&mut self, site: Site) -> Flow<Option<Slots>> {
        let (items, start) = (self.drain(site)?, self.path.clone());
        if items.as_ref().is_some_and(Vec::is_empty) {
            return Ok(None);
        }
        let routine = self.reader.summarise(site, start.clone())?;
        for (slot, value) in self.invoke(site, routine, &start, items.as_deref())? {
            self.path.set(slot, value);
        }
        match (items, self.reader.plans[&site].exit) {
            // It goes on from its head, where it finds the list empty.
            (Some(_), _) => {}
            (None, Some(exit)) => self.path.frame_mut().jump(exit),
            (None, None) => return Err(Stop::Rejects),
        }
        Ok(None)
    }

    fn go_round(&mut self, site: Site, start: &Path) -> Flow<Slots> {
        let (items, now) = (self.drain(site)?, self.path.clone());
        if now.taken.len() != start.taken.len() + usize::from(items.is_some()) {
            return obstacle("a loop does not take one node from its work list each time round");
        }
        self.again(site, start, &now)?;
        self.invoke(site, (OWN, Slots::new()), &now, items.as_deref())
    }

    fn end_loop(&mut self, site: Site, start: &Path) -> Flow<Slots> {
        let (plan, block) = (&self.reader.plans[&site], self.path.frame().block);
        match plan.exit {
            _ if plan.work_list.is_some() => {
                obstacle("it may accept with nodes left on its work list")
            }
            None => self.reader.plan(site, |plan| plan.exit = Some(block)),
            Some(exit) if exit == block => self.finish(site, start, None),
            Some(_) => obstacle("a loop has several ways to end well"),
        }
    }
}

//! Reads a routine at any one node, and stands in for it where it is called.

use super::collections::Collection;
use super::loops::work_list;
use super::path::Path;
use super::plan::{Plan, Role, Site};
use super::{Flow, Goal, Reader, Run, Stop, obstacle};
use crate::facts::{Facts, Test};
use crate::outcome::{Act, Event, Outcome, Routine, Slots};
use crate::term::{Form, OWN, RoutineId, Slot, Sort, Term, limits};

/// A routine, and for some slots what its result comes to, as a term about the bare result.
pub type Summary = (RoutineId, Slots);

/// Stands for a routine's bare result, in a [`Summary`].
fn bare() -> Term {
    Form::Result(OWN, Term::of(0), Slot::Result, Sort::Number).into()
}

impl Reader<'_> {
    /// `path` is at its start.
    pub(super) fn summarise(&mut self, site: Site, mut path: Path) -> Flow<Summary> {
        if self.active.contains(&site) {
            return obstacle("its loops and functions call each other in a circle");
        }
        for (slot, value) in path.slots(usize::MAX) {
            if !value.is_outer() || self.plans[&site].inputs.contains_key(&slot) {
                self.admit_input(site, slot, &value)?;
            }
        }
        let (plan, name) = (self.plans[&site].clone(), path.frame().body.names().1.to_owned());
        generalise(&mut path, &plan)?;
        self.active.push(site);
        let outcome = self.run(path.clone(), &Goal::Routine(site, path.into()));
        self.active.pop();
        let (Some(mut outcome), Some(node)) = (outcome?, plan.node) else {
            // It may have rejected all for a result that was taken to say so.
            return match plan.rejection().filter(|_| site.head.is_none()) {
                Some(_) => self.plan(site, |plan| plan.guesses += 1),
                None => obstacle(format!("`{name}` does not follow a link from node to node")),
            };
        };
        let mut forms = Slots::new();
        for (&slot, &(role, _)) in &plan.inputs {
            if role == Role::Total && as_total(&mut outcome, &plan, slot, &mut forms).is_none() {
                return self.plan(site, |plan| {
                    plan.inputs.insert(slot, (Role::Argument, Sort::Bit));
                    plan.outputs.clear();
                });
            } else if role != Role::Total && plan.work_list.is_some() {
                return obstacle("the order of its work list may matter");
            }
        }
        for &slot in plan.outputs.keys().filter(|&&slot| plan.role(slot) != Some(Role::Total)) {
            simplify_result(&mut outcome, slot, &mut forms);
        }
        let named = |id| Routine { name: name.clone(), node, outcome: renumbered(&outcome, id) };
        let id = (0..)
            .find(|&id| self.routines.get(id).is_none_or(|known| *known == named(id)))
            .unwrap_or(0);
        self.routines.extend((id == self.routines.len()).then(|| named(id)));
        Ok((id, forms))
    }
}

/// Forgets what is particular to one call.
fn generalise(path: &mut Path, plan: &Plan) -> Flow {
    let mut frames = std::mem::take(&mut path.frames);
    for value in frames.iter_mut().flat_map(|frame| frame.registers.values_mut()) {
        *value = if value.is_outer() { value.clone() } else { path.anything() };
    }
    path.frames = frames;
    for &slot in plan.inputs.keys() {
        plan.input(slot).into_iter().for_each(|value| path.set(slot, value));
    }
    let is_kept =
        |fact: &Test| matches!(*fact.left, Form::Root(..)) && *fact == Test::is_set(&fact.left);
    path.facts = Facts(path.facts.0.iter().filter(|fact| is_kept(fact)).cloned().collect());
    for collection in path.objects.iter_mut().flat_map(|object| &mut object.collection) {
        if let Collection::Set(set) = collection {
            (set.members, set.is_walked) = (Vec::new(), true);
        }
    }
    if let Some((object, ty)) = plan.work_list.zip(plan.node) {
        let (node, list) = (Term::from(Form::Node(ty)), work_list(path, object)?);
        (list.items, list.is_open) = (vec![node.clone()], true);
        path.facts.0.extend((!plan.has_nulls).then(|| Test::is_set(&node)));
    }
    Ok(())
}

fn renumbered(outcome: &Outcome, id: RoutineId) -> Outcome {
    fn each(term: &Term, id: RoutineId) -> Term {
        match &**term {
            &Form::Param(OWN, slot, sort) => Form::Param(id, slot, sort).into(),
            Form::Result(OWN, of, slot, sort) => {
                Form::Result(id, each(of, id), *slot, *sort).into()
            }
            _ => term.map(&mut |part| each(part, id)),
        }
    }
    let mut outcome = outcome.map(&mut |term| each(term, id));
    outcome
        .events
        .iter_mut()
        .filter(|it| it.act == Act::Call(OWN))
        .for_each(|it| it.act = Act::Call(id));
    outcome
}

/// Leaves in a slot only what the routine adds to it. None if it does more with it.
fn as_total(outcome: &mut Outcome, plan: &Plan, slot: Slot, forms: &mut Slots) -> Option<()> {
    fn added(term: &Term, given: &Term, width: &mut Option<u8>) -> Option<Term> {
        term.map_leaves(&mut |leaf| match &**leaf {
            _ if leaf == given => Some(Term::of(0)),
            &Form::Wrap(ref inner, own, true) if *width.get_or_insert(own) == own => {
                added(inner, given, width)
            }
            Form::Sum(parts, _) => {
                let (part, _) =
                    parts.iter().find(|(part, times)| *times == 1 && part.has(given))?;
                Some(leaf.plus(-1, part).plus(1, &added(part, given, width)?))
            }
            _ => None,
        })
    }
    let (given, mut width) = (plan.input(slot)?, None);
    if let Some(value) = outcome.values.get_mut(&slot) {
        *value = added(value, &given, &mut width)?;
    }
    forms.extend(width.map(|width| (slot, bare().wrap(width, true))));
    (!outcome.has(&given)).then_some(())
}

/// A result that is the same at every node is that. One that wraps does so where it is used, which
/// leaves the recursion itself as plain as it would be written.
fn simplify_result(outcome: &mut Outcome, slot: Slot, forms: &mut Slots) {
    let is_own = |term: &Term| matches!(**term, Form::Result(OWN, _, of, _) if of == slot);
    let mut leaves = outcome.values.get(&slot).map_or_else(Vec::new, Term::leaves);
    leaves.retain(|leaf| !is_own(leaf));
    let wraps =
        |leaf: &Term| if let Form::Wrap(_, width, true) = **leaf { Some(width) } else { None };
    let width = leaves.iter().filter_map(wraps).max();
    let form = match (leaves.first(), width) {
        (Some(first), _) if first.is_outer() && leaves.iter().all(|leaf| leaf == first) => {
            first.clone()
        }
        (_, Some(width)) if leaves.iter().all(|leaf| leaf.fits(limits(width, true))) => {
            bare().wrap(width, true)
        }
        _ => return,
    };
    *outcome = outcome.map(&mut |term| {
        term.replace(&mut |part| is_own(part).then(|| form.substitute(&bare(), part)))
    });
    if let Some(value) = outcome.values.get_mut(&slot) {
        let mut unwrap = |leaf: &Term| {
            Some(
                leaf.parts()
                    .first()
                    .filter(|_| width.is_some() && wraps(leaf) == width)
                    .copied()
                    .unwrap_or(leaf)
                    .clone(),
            )
        };
        *value = value.map_leaves(&mut unwrap).unwrap_or(value.clone());
    }
    forms.insert(slot, form);
}

impl Run<'_, '_> {
    /// The routine that is being read comes to its start again, in the state `now`.
    pub(super) fn again(&mut self, site: Site, start: &Path, now: &Path) -> Flow {
        let (slots, plan) = (now.slots(start.objects.len()), self.reader.plans[&site].clone());
        let kind = |path: &Path, index: usize| {
            let object = path.objects.get(index)?;
            let collection = object.collection.as_ref().map(|collection| match collection {
                Collection::Set(set) => (set.id, Vec::new()),
                Collection::List(list) if plan.work_list != Some(index) => (0, list.items.clone()),
                Collection::List(_) => Default::default(),
            });
            Some((object.tag, object.size, collection))
        };
        if (0..start.objects.len()).any(|object| kind(start, object) != kind(now, object)) {
            return obstacle("it hands objects of its own from node to node");
        }
        let cells = start.cells.keys().map(|&slot| (slot, now.slot(slot)));
        for (slot, value) in slots.clone().into_iter().chain(cells) {
            if plan.inputs.contains_key(&slot) || value != start.slot(slot) {
                self.reader.admit_input(site, slot, &value)?;
            }
            if plan.work_list.is_some() && plan.inputs.contains_key(&slot) {
                self.reader.admit_output(site, slot, &value)?;
            }
        }
        let descends = |(&slot, value): (&Slot, &Term)| match &**value {
            Form::Read(base, _) if *base == start.slot(slot) && base.sort() == value.sort() => {
                Some((slot, value.target()?))
            }
            _ => None,
        };
        match (plan.node, slots.iter().find_map(descends)) {
            (Some(_), _) => Ok(()),
            (None, Some((slot, ty))) => self.reader.plan(site, |plan| {
                plan.node = Some(ty);
                plan.inputs.insert(slot, (Role::Node, Sort::Pointer(ty)));
            }),
            (None, None) => obstacle(format!(
                "`{}` does not follow a link from node to node",
                now.frame().body.names().1
            )),
        }
    }

    /// Calls a routine that starts in a state, on its node or else on each of some items. Gives what
    /// it leaves in the slots.
    pub(super) fn invoke(
        &mut self,
        site: Site,
        (id, forms): Summary,
        state: &Path,
        items: Option<&[Term]>,
    ) -> Flow<Slots> {
        self.settle_visits()?;
        let plan = &self.reader.plans[&site].clone();
        let having = |role| plan.inputs.keys().filter(move |&&slot| plan.role(slot) == Some(role));
        let own = Vec::from_iter(having(Role::Node).map(|&slot| state.slot(slot)));
        let args = Slots::from_iter(having(Role::Argument).map(|&slot| (slot, state.slot(slot))));
        let nodes = items.unwrap_or(&own);
        for node in nodes {
            let call = Event {
                act: Act::Call(id),
                of: node.clone(),
                guard: Term::of(1),
                args: args.clone(),
            };
            let call = Outcome { events: vec![call], ..Outcome::default() };
            self.done = std::mem::take(&mut self.done).then(call).map_err(Stop::Obstacle)?;
        }
        for collection in self.path.objects.iter_mut().flat_map(|object| &mut object.collection) {
            if let Collection::Set(set) = collection {
                set.is_walked = true;
            }
        }
        let result = |(&slot, &sort): (&Slot, &Sort)| {
            let is_total = plan.role(slot) == Some(Role::Total);
            let sort = if is_total { Sort::Number } else { sort };
            let each =
                nodes.iter().map(|node| Term::from(Form::Result(id, node.clone(), slot, sort)));
            let value =
                Term::sum(each.chain(is_total.then(|| state.slot(slot))).map(|part| (part, 1)), 0);
            (slot, forms.get(&slot).map_or(value.clone(), |form| form.substitute(&bare(), &value)))
        };
        Ok(plan.outputs.iter().map(result).collect())
    }

    /// The routine that is being read ends, and a function gives a result.
    pub(super) fn finish(&mut self, site: Site, start: &Path, result: Option<Term>) -> Flow<Slots> {
        self.settle_visits()?;
        let (mut slots, plan) = (self.path.slots(start.objects.len()), &self.reader.plans[&site]);
        slots.retain(|&slot, value| {
            (result.is_none() || matches!(slot, Slot::Cell { .. }))
                && (plan.inputs.contains_key(&slot) || *value != start.slot(slot))
        });
        slots.extend(plan.outputs.keys().map(|&slot| (slot, self.path.slot(slot))));
        slots.extend(result.map(|value| (Slot::Result, value)));
        for (&slot, value) in &slots {
            self.reader.admit_output(site, slot, value)?;
            // What one call leaves in a cell, the next may find there.
            if let Slot::Cell { .. } = slot {
                self.reader.admit_input(site, slot, &start.slot(slot))?;
            }
        }
        Ok(slots)
    }
}

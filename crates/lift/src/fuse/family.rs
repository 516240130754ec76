//! The routines that walk the structure below one pointer, and whether one walk can do for them all.

use heapwright_heap::TypeId;

use crate::Obstacle;
use crate::facts::{Clause, EQUAL, Facts, Test, UNEQUAL, require};
use crate::outcome::{Act, Event, Outcome, Routine};
use crate::term::{Form, RoutineId, Slot, Term};

const UNEVEN: &str = "it does not treat all nodes alike";
const MAX_LINKS: usize = 8;

pub struct Family<'a> {
    pub routines: &'a [Routine],
    /// The validator as a whole.
    pub top: &'a Outcome,
    pub root: Term,
    pub ty: TypeId,
    pub node: Term,
    /// What a link holds where there is no node: null, or a sentinel.
    pub end: Term,
    pub links: Vec<Term>,
    /// With whether each is ever called on the end.
    members: Vec<(RoutineId, bool)>,
}

/// Whether an event happens when it is at a node, and when it is at the end.
fn occurs(event: &Event, end: &Term, checks: &[Clause], facts: &Facts) -> [Option<i128>; 2] {
    [UNEQUAL, EQUAL].map(|orders| {
        let test = Test::of(event.of.clone(), orders, end.clone());
        let mut facts = facts.clone();
        facts.absorb(checks);
        if facts.truth(&test) == Some(false) {
            return Some((orders == UNEQUAL).into());
        }
        facts.assume(test);
        facts.absorb(checks);
        facts.term(&event.guard).constant()
    })
}

fn calls(outcome: &Outcome) -> impl Iterator<Item = (RoutineId, &Event)> {
    outcome
        .events
        .iter()
        .filter_map(|event| if let Act::Call(id) = event.act { Some((id, event)) } else { None })
}

/// The pointers that the validator starts a walk from.
pub fn roots(top: &Outcome) -> Vec<Term> {
    let mut roots = Vec::new();
    calls(top)
        .for_each(|(_, call)| roots.extend((!roots.contains(&call.of)).then(|| call.of.clone())));
    roots
}

impl<'a> Family<'a> {
    pub fn gather(routines: &'a [Routine], top: &'a Outcome, root: Term) -> Result<Self, Obstacle> {
        let ty = root.target().ok_or("it walks from what is no pointer of its input")?;
        let (node, end, links) = (Term::from(Form::Node(ty)), Term::of(0), Vec::new());
        let members =
            calls(top).filter(|(_, call)| call.of == root).map(|(id, _)| (id, false)).collect();
        let mut family = Family { routines, top, root, ty, node, end, links, members };
        let mut next = 0;
        while let Some(&(id, _)) = family.members.get(next) {
            family.take_in(id)?;
            next += 1;
        }
        if !(1..=MAX_LINKS).contains(&family.links.len()) {
            return Err(UNEVEN.into());
        }
        family.find_end();
        for _ in 0..=family.members.len() {
            for index in 0..family.members.len() {
                family.members[index].1 =
                    family.at_ends(family.members[index].0).iter().any(|&guard| guard != Some(0));
            }
        }
        family.check_cover().map(|()| family)
    }

    fn take_in(&mut self, id: RoutineId) -> Result<(), Obstacle> {
        for (callee, call) in calls(&self.routines[id].outcome) {
            let is_link = matches!(&*call.of, Form::Read(base, _) if *base == self.node);
            if [id, callee].iter().any(|&it| self.routines[it].node != self.ty)
                || !is_link && call.of != self.node
            {
                return Err("it walks a structure inside another, or skips nodes".into());
            }
            self.links.extend((is_link && !self.links.contains(&call.of)).then(|| call.of.clone()));
            self.members.extend(
                self.members.iter().all(|known| known.0 != callee).then_some((callee, false)),
            );
        }
        Ok(())
    }

    /// A pointer from outside that decides whether a walk goes on.
    fn find_end(&mut self) {
        let mut guards =
            Vec::from_iter(self.outcomes().flat_map(calls).map(|(_, call)| call.guard.clone()));
        while let Some(guard) = guards.pop() {
            let Form::If(test, then, otherwise) = &*guard else { continue };
            for (own, other) in [(&test.left, &test.right), (&test.right, &test.left)] {
                if (*own == self.node || self.links.contains(own))
                    && other.is_outer()
                    && other.target().is_some()
                {
                    self.end = other.clone();
                }
            }
            guards.extend([then.clone(), otherwise.clone()]);
        }
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &'a Outcome> {
        self.members.iter().map(|&(id, _)| &self.routines[id].outcome)
    }

    /// What is so once a node is owned.
    pub fn at_node(&self) -> Facts {
        Facts::default().with(Test::is_set(&self.node)).with(Test::of(
            self.node.clone(),
            UNEQUAL,
            self.end.clone(),
        ))
    }

    /// For an event of a routine or else of the top: whether it happens at a node, and at the end.
    fn occurs(&self, caller: Option<RoutineId>, event: &Event) -> [Option<i128>; 2] {
        let Some(caller) = caller else {
            return occurs(event, &self.end, &self.top.checks, &Facts::default());
        };
        let [on_node, on_end] =
            occurs(event, &self.end, &self.routines[caller].outcome.checks, &self.at_node());
        let from_end = event.guard.substitute(&self.node, &self.end).constant();
        [
            on_node,
            if self.is_called_on_end(caller) && from_end != Some(0) { from_end } else { on_end },
        ]
    }

    fn is_called_on_end(&self, id: RoutineId) -> bool {
        self.members.contains(&(id, true))
    }

    /// Each event of a kind in this family, with the routine that has it.
    fn events(&self, act: Act) -> Vec<(Option<RoutineId>, &'a Event)> {
        let own = |id: RoutineId| {
            self.routines[id].outcome.events.iter().map(move |event| (Some(id), event))
        };
        let first =
            self.top.events.iter().filter(|event| event.of == self.root).map(|event| (None, event));
        first
            .chain(self.members.iter().flat_map(|member| own(member.0)))
            .filter(|(_, event)| event.act == act)
            .collect()
    }

    fn at_ends(&self, id: RoutineId) -> Vec<Option<i128>> {
        self.events(Act::Call(id))
            .into_iter()
            .map(|(caller, call)| self.occurs(caller, call)[1])
            .collect()
    }

    /// Whether the top has some events at the root, and one routine has them at each link: so that
    /// there is just one at every node.
    fn is_handed_down(&self, events: &[(Option<RoutineId>, &Event)], id: RoutineId) -> bool {
        let has = |caller, of: &Term| {
            events.iter().any(|(by, event)| {
                *by == caller && event.of == *of && self.occurs(caller, event)[0] == Some(1)
            })
        };
        events.len() == self.links.len() + 1
            && has(None, &self.root)
            && self.links.iter().all(|link| has(Some(id), link))
    }

    fn is_everywhere(&self, id: RoutineId) -> bool {
        self.is_handed_down(&self.events(Act::Call(id)), id)
    }

    /// Whether a routine is run on every node, once or more.
    fn covers(&self, id: RoutineId) -> bool {
        let mut events = self.events(Act::Call(id));
        events.retain(|(caller, _)| caller.is_none_or(|caller| caller == id));
        self.is_handed_down(&events, id)
    }

    /// A routine that only computes may be run anywhere. One that checks must be run everywhere.
    fn check_cover(&self) -> Result<(), Obstacle> {
        let goes_on = |(_, call): (_, &Event)| {
            call.of != self.node
                && call.guard.substitute(&self.node, &self.end).constant() != Some(0)
        };
        if self
            .members
            .iter()
            .any(|&(id, at_end)| at_end && calls(&self.routines[id].outcome).any(goes_on))
        {
            return Err("it may go on where a link ends".into());
        }
        for &(id, is_called_on_end) in &self.members {
            let (outcome, mut has_params) = (&self.routines[id].outcome, false);
            outcome.walk(&mut |part| has_params |= matches!(**part, Form::Param(..)));
            let checks_nodes =
                outcome.checks.iter().any(|clause| self.at_node().clause(clause).is_some());
            let visits = outcome.events.iter().any(|event| matches!(event.act, Act::Visit(_)));
            let checks_ends = is_called_on_end && !self.checks_at_end(&outcome.checks).is_empty();
            if (has_params || visits) && !self.is_everywhere(id)
                || (checks_nodes || checks_ends) && !self.covers(id)
                || checks_ends && self.at_ends(id).iter().any(|&guard| guard != Some(1))
            {
                return Err(UNEVEN.into());
            }
        }
        if self.members.iter().any(|member| self.covers(member.0)) {
            Ok(())
        } else {
            Err(UNEVEN.into())
        }
    }

    /// Whether each node is put into a set just once. It is an obstacle if only some are.
    pub fn fills(&self, set: usize) -> Result<bool, Obstacle> {
        let visits = self.events(Act::Visit(set));
        let Some(&(last, event)) = visits.last() else { return Ok(false) };
        let is_own =
            visits.len() == 1 && event.of == self.node && self.occurs(last, event)[0] == Some(1);
        let is_once = is_own || last.is_some_and(|id| self.is_handed_down(&visits, id));
        match is_once
            && visits.iter().all(|&(caller, event)| self.occurs(caller, event)[1] == Some(0))
        {
            true => Ok(true),
            false => Err("its set of visited nodes does not get each node once".into()),
        }
    }

    pub fn checks_at_end(&self, checks: &[Clause]) -> Vec<Clause> {
        let mut left = Vec::new();
        for clause in checks {
            require(
                &mut left,
                &clause.iter().map(|test| test.map(&mut |side| self.at_end(side))).collect(),
            );
        }
        left
    }

    /// The checks of the routines: at a node, and at the end.
    pub fn checks(&self) -> [Vec<Clause>; 2] {
        let (mut at_node, mut at_end) = (Vec::new(), Vec::new());
        for &(id, is_called_on_end) in &self.members {
            let checks = &self.routines[id].outcome.checks;
            checks
                .iter()
                .filter_map(|clause| self.at_node().clause(clause))
                .for_each(|clause| require(&mut at_node, &clause));
            at_end.extend(self.checks_at_end(if is_called_on_end { checks } else { &[] }));
        }
        [at_node, at_end]
    }

    /// What a term is where there is no node.
    pub fn at_end(&self, term: &Term) -> Term {
        self.ended(&term.substitute(&self.node, &self.end))
    }

    /// Works out the results at the end. A routine that is never called there gives 0.
    fn ended(&self, term: &Term) -> Term {
        term.replace(&mut |part| match &**part {
            Form::Count(of) if *of == self.end => Some(Term::of(0)),
            Form::Result(id, of, slot, _) if *of == self.end => {
                Some(if self.is_called_on_end(*id) {
                    self.at_end(&self.value(*id, *slot))
                } else {
                    Term::of(0)
                })
            }
            _ => None,
        })
    }

    pub fn value(&self, id: RoutineId, slot: Slot) -> Term {
        self.routines[id].outcome.values.get(&slot).cloned().unwrap_or(Form::Undefined.into())
    }

    /// Drops each test for the end of a link whose other side gives the same there.
    pub fn evened(&self, term: &Term) -> Term {
        let term = term.map(&mut |part| self.evened(part));
        if let Form::If(test, then, otherwise) = &*term {
            for link in self.links.iter().chain([&self.root]) {
                let ends = Test::of(link.clone(), EQUAL, self.end.clone());
                let (special, general) =
                    if *test == ends { (then, otherwise) } else { (otherwise, then) };
                // A parameter at the end is not that of the node above it.
                let at_end = self.ended(&general.substitute(link, &self.end));
                let has_params = at_end.any(&mut |part| matches!(**part, Form::Param(..)));
                if test.is_about(&ends) && at_end == *special && !has_params {
                    return general.clone();
                }
            }
        }
        term
    }

    /// What a routine is given in a slot at the root, or else at a link.
    pub fn argument(&self, id: RoutineId, slot: Slot, link: Option<&Term>) -> Term {
        let (caller, of) =
            link.map_or((self.top, &self.root), |link| (&self.routines[id].outcome, link));
        let call = calls(caller).find(|(callee, call)| *callee == id && call.of == *of);
        call.and_then(|(_, call)| call.args.get(&slot).cloned()).unwrap_or(Form::Undefined.into())
    }
}

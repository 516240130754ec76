//! Writes the one recursive predicate that does what a family's routines do.
//!
//! A level of it reads its own node and no other, so that the levels below can stay folded. What it
//! needs from above is a parameter, and what it needs from below is a part of the result.

use std::fmt::Write;

use heapwright_heap::Types;

use super::family::Family;
use super::print::{Printer, Scope, StandIn, Text};
use super::{Names, owning, spelling};
use crate::Obstacle;
use crate::facts::{Clause, EQUAL, Facts, Test, require};
use crate::term::{Form, Sort, Term};

/// The most parameters, and parts of the result.
const MAX_NAMES: usize = 24;
/// Among the bits for links, that for the pointer to the root.
const TOP: u32 = 1 << 31;

pub struct Walk<'a> {
    pub family: Family<'a>,
    pub name: String,
    types: &'a Types,
    names: Names,
    params: Vec<(Term, String)>,
    results: Vec<(Term, String)>,
    /// For each link, the variable that takes its result. Only the first `ready` have been called.
    below: Vec<String>,
    ready: usize,
    /// At a node, and at the end.
    checks: [Vec<Clause>; 2],
    /// It reads through pointers that are no links.
    pub reads_aside: bool,
}

fn is_result(term: &Term) -> bool {
    matches!(**term, Form::Result(..) | Form::Count(_))
}

fn is_derived(term: &Term) -> bool {
    term.any(&mut |part| is_result(part) || matches!(**part, Form::Param(..)))
}

impl<'a> Walk<'a> {
    pub fn new(family: Family<'a>, name: String, types: &'a Types) -> Walk<'a> {
        let mut names = Names::reserving(["n"]);
        let below = family.links.iter().map(|link| names.fresh(&hint(&family, link))).collect();
        let (checks, (params, results, ready, reads_aside)) = (family.checks(), Default::default());
        let mut walk =
            Walk { family, name, types, names, params, results, below, ready, checks, reads_aside };
        walk.push_checks_down();
        walk
    }

    /// The links that a term is about, a bit for each, and whether it is about the node besides.
    fn mentions(&self, term: &Term) -> (u32, bool) {
        match self.family.links.iter().position(|link| link == term) {
            Some(link) => (1 << link, false),
            None if term.parts().is_empty() => (0, !term.is_outer()),
            None => term
                .parts()
                .into_iter()
                .map(|part| self.mentions(part))
                .fold((0, false), |a, b| (a.0 | b.0, a.1 || b.1)),
        }
    }

    /// A term about one link, as the node at that link sees it.
    fn lowered(&self, term: &Term) -> Term {
        term.replace(&mut |part| match self.mentions(part) {
            _ if self.family.links.contains(part) => Some(self.family.node.clone()),
            (0, true) => Some(Form::Above(part.clone()).into()),
            _ => None,
        })
    }

    /// A check of a child, such as of its link to its parent, is made by the child.
    fn push_checks_down(&mut self) {
        let mut pushed = Vec::<(Clause, u32)>::new();
        for clause in std::mem::take(&mut self.checks[0]) {
            let links = clause.iter().fold(0, |links, test| links | self.mentions(&test.bit()).0);
            if links.count_ones() != 1 || clause.iter().any(|test| is_derived(&test.bit())) {
                self.checks[0].push(clause);
                continue;
            }
            let lower = |test: &Test| match self.mentions(&test.bit()) {
                (0, true) => {
                    Test::is_set(&self.lowered(&test.being(test.orders & EQUAL == 0).bit()))
                        .being(test.orders & EQUAL == 0)
                }
                _ => test.map(&mut |side| self.lowered(side)),
            };
            let mut clause = Vec::from_iter(clause.iter().map(lower));
            clause.sort_by_key(|test| test.bit().any(&mut |part| matches!(**part, Form::Read(..))));
            match pushed.iter_mut().find(|known| known.0 == clause) {
                Some(known) => known.1 |= links,
                None => pushed.push((clause, links)),
            }
        }
        for (clause, links) in pushed {
            self.check_under(links, clause);
        }
    }

    /// Takes over a check of the root.
    pub fn check_root(&mut self, clause: &Clause) {
        let Family { root, node, .. } = &self.family;
        self.check_under(
            TOP,
            clause.iter().map(|test| test.map(&mut |side| side.substitute(root, node))).collect(),
        );
    }

    fn check_under(&mut self, links: u32, mut clause: Clause) {
        clause.insert(0, Test::is_set(&Form::Under(links).into()).negated());
        self.checks[1].extend(self.family.checks_at_end(std::slice::from_ref(&clause)));
        self.family
            .at_node()
            .clause(&clause)
            .iter()
            .for_each(|clause| require(&mut self.checks[0], clause));
    }

    /// The part of the result that is this term at the root.
    pub fn result(&mut self, term: Term) -> Text {
        let hint = hint(&self.family, &term);
        named(&mut self.results, &mut self.names, term, &hint)
    }

    /// What is passed for each parameter at a link, or else at the root.
    pub fn arguments(&self, link: Option<usize>) -> Vec<(Term, Sort)> {
        let mut passed = |part: &Term| match &**part {
            &Form::Param(id, slot, _) => {
                Some(self.family.argument(id, slot, link.map(|at| &self.family.links[at])))
            }
            Form::Above(term) => Some(if link.is_some() { term.clone() } else { Term::of(0) }),
            Form::Under(links) => Some(Term::of(links & link.map_or(TOP, |at| 1 << at) != 0)),
            _ => None,
        };
        self.params.iter().map(|(term, _)| (term.replace(&mut passed), term.sort())).collect()
    }

    pub fn has_result(&self) -> bool {
        !self.results.is_empty()
    }

    /// Writing it may show that it needs more parameters or results, and then it is written again.
    pub fn declaration(&mut self) -> Text {
        loop {
            let (known, body) = ((self.params.len(), self.results.len()), self.body()?);
            if known != (self.params.len(), self.results.len()) {
                continue;
            }
            let typed = |(term, name): &(Term, String)| {
                Ok(format!("{name}: {}", spelling(self.types, term.sort())?))
            };
            let list = |all: &[(Term, String)]| {
                Ok::<_, Obstacle>(
                    all.iter().map(typed).collect::<Result<Vec<_>, Obstacle>>()?.join(", "),
                )
            };
            let params =
                list(&[&[(self.family.node.clone(), "n".into())], &self.params[..]].concat())?;
            let result = if self.has_result() {
                format!(" -> {{ {} }}", list(&self.results)?)
            } else {
                String::new()
            };
            return Ok(format!("pred {}({params}){result} {{\n{body}}}\n", self.name));
        }
    }

    fn body(&mut self) -> Text {
        let (family, [at_node, at_end]) = (&self.family, self.checks.clone());
        let ends = Test::of(family.node.clone(), EQUAL, family.end.clone());
        let empty = Vec::from_iter(self.results.iter().map(|(term, _)| family.at_end(term)));
        let (mut facts, mut text) = (family.at_node(), String::new());
        self.ready = 0;
        _ = writeln!(text, "    if {} {{", self.printer(Facts::default()).clause(&vec![ends])?);
        text += &self.checked(&at_end, &Facts::default(), "        ")?;
        _ = writeln!(
            text,
            "        return{};\n    }}\n    own n;",
            self.record(&empty, Facts::default())?
        );
        let is_needed = |clause: &&Clause| matches!(&clause[..], [test] if test.left.target().is_some() && *test == Test::is_set(&test.left) && self.mentions(&test.left).0 == 0);
        let (first, rest): (Vec<_>, Vec<_>) = at_node.iter().partition(is_needed);
        let (late, early): (Vec<_>, Vec<_>) = rest.into_iter().cloned().partition(|clause| {
            clause.iter().any(|test| {
                self.mentions(&test.bit()).0 != 0 || test.bit().any(&mut |part| is_result(part))
            })
        });
        for clause in first {
            text += &self.checked(std::slice::from_ref(clause), &facts, "    ")?;
            facts.assume(clause[0].clone());
        }
        for pointer in self.pointers_aside() {
            text += &owning(&mut self.printer(facts.clone()), &pointer)?;
        }
        text += &self.checked(&early, &facts, "    ")?;
        for link in 0..self.below.len() {
            let mut args = vec![(self.family.links[link].clone(), self.family.node.sort())];
            args.extend(self.arguments(Some(link)));
            let mut printer = self.printer(facts.clone());
            let args = args
                .iter()
                .map(|(arg, sort)| printer.value(arg, *sort))
                .collect::<Result<Vec<_>, _>>()?;
            let binding = if self.has_result() {
                format!("let {} = ", self.below[link])
            } else {
                String::new()
            };
            _ = writeln!(text, "    {binding}{}({});", self.name, args.join(", "));
            self.ready += 1;
        }
        text += &self.checked(&late, &facts, "    ")?;
        if self.has_result() {
            let values = Vec::from_iter(self.results.iter().map(|(term, _)| term.clone()));
            _ = writeln!(text, "    return{};", self.record(&values, facts)?);
        }
        Ok(text)
    }

    /// The objects that hang from a node, such as its payload. Other nodes are owned by their links.
    fn pointers_aside(&mut self) -> Vec<Term> {
        let mut found = Vec::new();
        let mut note = |part: &Term| {
            if let Form::Read(base, _) = &**part
                && matches!(**base, Form::Read(..))
                && !base.is_outer()
            {
                let own = self
                    .family
                    .links
                    .iter()
                    .fold(base.clone(), |of, link| of.substitute(link, &self.family.node));
                found.extend((own != self.family.node && !is_derived(&own)).then_some(own));
            }
        };
        self.family.outcomes().for_each(|outcome| outcome.walk(&mut note));
        self.reads_aside = !found.is_empty();
        found.retain(|pointer| pointer.target() != Some(self.family.ty));
        super::outermost_first(found)
    }

    fn printer(&mut self, facts: Facts) -> Printer<'_> {
        Printer { scope: self, facts }
    }

    fn checked(&mut self, clauses: &[Clause], facts: &Facts, indent: &str) -> Text {
        let mut text = String::new();
        for clause in clauses.iter().filter_map(|clause| facts.clause(clause)) {
            let clause =
                clause.iter().map(|test| test.map(&mut |side| self.family.evened(side))).collect();
            _ = writeln!(text, "{indent}check {};", self.printer(facts.clone()).clause(&clause)?);
        }
        Ok(text)
    }

    fn record(&mut self, values: &[Term], facts: Facts) -> Text {
        let mut fields = Vec::new();
        for (value, (term, name)) in values.iter().zip(self.results.clone()) {
            fields.push(format!(
                "{name}: {}",
                self.printer(facts.clone()).value(value, term.sort())?
            ));
        }
        Ok(if fields.is_empty() { String::new() } else { format!(" {{ {} }}", fields.join(", ")) })
    }

    /// Whether the level above works a term out, so that this one need not see what it is made of.
    fn is_passed(&self, term: &Term) -> bool {
        match &**term {
            Form::Param(..) | Form::Above(_) | Form::Under(_) => true,
            Form::Read(of, _) | Form::Unbox(of, _) if self.is_passed(of) => true,
            Form::If(test, ..)
                if *term == test.bit()
                    && test.left.target().is_some()
                    && test.right.constant().is_some() =>
            {
                self.is_passed(&test.left)
            }
            _ => term.is_outer(),
        }
    }
}

impl Scope for Walk<'_> {
    fn stand_in(&mut self, term: &Term) -> Result<Option<StandIn>, Obstacle> {
        let (family, (links, has_more)) = (&self.family, self.mentions(term));
        let compares_pointers = matches!(&**term, Form::If(test, ..) if *term == test.bit() && test.left.target().or(test.right.target()).is_some());
        let is_below = match &**term {
            Form::Node(_) => return Ok(Some(StandIn::Name("n".into()))),
            Form::Undefined | Form::Unknown(..) | Form::Local(..) => return Ok(None),
            Form::Result(id, of, slot, _) if *of == family.node => {
                return Ok(Some(StandIn::Term(
                    family.evened(&family.at_node().term(&family.value(*id, *slot))),
                )));
            }
            Form::Count(of) if *of == family.node => {
                let below = family.links.iter().map(|link| (Form::Count(link.clone()).into(), 1));
                return Ok(Some(StandIn::Term(Term::sum(below, 1))));
            }
            _ if self.is_passed(term) => {
                let hint = hint(family, term);
                return named(&mut self.params, &mut self.names, term.clone(), &hint)
                    .map(|name| Some(StandIn::Name(name)));
            }
            Form::Result(..) | Form::Count(_) => true,
            _ => {
                !family.links.contains(term)
                    && !is_derived(term)
                    && (!has_more || compares_pointers)
            }
        };
        let link = links.trailing_zeros() as usize;
        match links.count_ones() {
            1 if is_below && link < self.ready => {
                let result = self.result(self.lowered(term))?;
                Ok(Some(StandIn::Name(format!("{}.{result}", self.below[link]))))
            }
            1 if is_below => Err("what it passes to a subtree depends on that subtree".into()),
            1.. if compares_pointers => Err("it compares pointers from several subtrees".into()),
            _ => Ok(None),
        }
    }
}

fn named(known: &mut Vec<(Term, String)>, names: &mut Names, term: Term, hint: &str) -> Text {
    if let Some((_, name)) = known.iter().find(|known| known.0 == term) {
        return Ok(name.clone());
    } else if known.len() == MAX_NAMES {
        return Err("it hands too much from node to node".into());
    }
    known.push((term, names.fresh(hint)));
    Ok(known[known.len() - 1].1.clone())
}

/// A word for a term.
pub fn hint(family: &Family, term: &Term) -> String {
    match &**term {
        Form::Read(_, field) => field.path.rsplit('.').next().unwrap_or_default().into(),
        Form::Result(_, _, _, Sort::Pointer(_)) => "last".into(),
        Form::Result(id, ..) => family.routines[*id].name.clone(),
        Form::Param(id, ..) => format!("{}_arg", family.routines[*id].name),
        Form::Count(_) => "nodes".into(),
        Form::Node(_) => "node".into(),
        Form::Above(of) => format!("{}_above", hint(family, of)),
        Form::Under(TOP) => "is_root".into(),
        &Form::Under(links) if links.count_ones() == 1 && family.links.len() > 1 => {
            format!("is_{}", hint(family, &family.links[links.ilog2() as usize]))
        }
        Form::Under(_) => "is_child".into(),
        Form::If(test, ..) if *term == test.bit() => format!("has_{}", hint(family, &test.left)),
        _ => term
            .parts()
            .iter()
            .rfind(|part| part.constant().is_none())
            .map_or("outer".into(), |part| hint(family, part)),
    }
}

//! Joins routines into predicates: one for each structure, and one that takes the validator's place.

mod family;
mod print;
mod walk;

use std::collections::BTreeSet;
use std::fmt::Write;

use heapwright_heap::Types;
use heapwright_shape::Spec;
use heapwright_shape::ir::{Pred, Ty};

use crate::facts::{Clause, Facts, Test};
use crate::outcome::{Act, Outcome, Routine};
use crate::term::{Form, Sort, Term};
use crate::{Lifted, Obstacle};
use family::Family;
use print::{Printer, Scope, StandIn, Text};
use walk::Walk;

/// The names that one predicate has given out.
pub struct Names(BTreeSet<String>);

impl Names {
    fn reserving<'n>(names: impl IntoIterator<Item = &'n str>) -> Names {
        Names(
            names
                .into_iter()
                .chain(heapwright_shape::RESERVED.iter().copied())
                .map(String::from)
                .collect(),
        )
    }

    fn fresh(&mut self, hint: &str) -> String {
        let word = hint.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "");
        let word = if word.starts_with(char::is_alphabetic) { word } else { format!("it{word}") };
        let mut all =
            [word.clone()].into_iter().chain((2..).map(|number| format!("{word}{number}")));
        all.find(|name| self.0.insert(name.clone())).unwrap_or_default()
    }
}

fn spelling(types: &Types, sort: Sort) -> Text {
    match sort {
        Sort::Bit => Ok("bool".into()),
        Sort::Number => Ok("int".into()),
        Sort::Pointer(ty) => Ok(format!(
            "*{}",
            heapwright_shape::spelling(types, ty).ok_or("it has a type without a name")?
        )),
    }
}

fn outermost_first(pointers: Vec<Term>) -> Vec<Term> {
    let depth = |pointer: &Term| {
        std::iter::successors(Some(pointer), |of| of.parts().first().copied()).count()
    };
    BTreeSet::from_iter(pointers.into_iter().map(|pointer| (depth(&pointer), pointer)))
        .into_iter()
        .map(|it| it.1)
        .collect()
}

/// The statement that owns what a pointer leads to, if anything.
fn owning(printer: &mut Printer, pointer: &Term) -> Text {
    let is_there = Test::is_set(pointer);
    if printer.facts.truth(&is_there) == Some(true) {
        return Ok(format!("    own {};\n", printer.value(pointer, pointer.sort())?));
    }
    let (condition, outer) = (printer.clause(&vec![is_there.clone()])?, printer.facts.clone());
    printer.facts.assume(is_there);
    let text =
        format!("    if {condition} {{ own {}; }}\n", printer.value(pointer, pointer.sort())?);
    printer.facts = outer;
    Ok(text)
}

/// The predicate that takes the validator's place.
struct Top<'a> {
    pred: &'a Pred,
    /// Each with the variable that takes its result. Only the first `ready` have been called.
    walks: Vec<(Walk<'a>, String)>,
    ready: usize,
}

impl Scope for Top<'_> {
    fn stand_in(&mut self, term: &Term) -> Result<Option<StandIn>, Obstacle> {
        Ok(Some(StandIn::Name(match &**term {
            &Form::Root(index, _) => self.pred.body.locals[index].name.clone(),
            Form::Result(_, of, ..) | Form::Count(of) => {
                let found =
                    self.walks[..self.ready].iter_mut().find(|walk| walk.0.family.root == *of);
                let (walk, name) =
                    found.ok_or("one of its walks depends on another over the same nodes")?;
                format!("{name}.{}", walk.result(term.substitute(of, &walk.family.node))?)
            }
            _ => return Ok(None),
        })))
    }
}

pub fn write(
    spec: &Spec,
    pred: &Pred,
    outcome: &Outcome,
    routines: &[Routine],
) -> Result<Lifted, Obstacle> {
    let (types, params) = (&spec.schema.types, &pred.body.locals[..pred.body.params]);
    let mut preds = Names::reserving(spec.preds.iter().map(|pred| &*pred.name));
    let mut locals = Names::reserving(params.iter().map(|param| &*param.name));
    let (name, roots) = (preds.fresh(&format!("{}_lifted", pred.name)), family::roots(outcome));
    if roots.iter().any(|root| roots.iter().any(|other| other != root && other.has(root))) {
        return Err("one of its walks starts in the middle of another".into());
    }
    let mut top = Top { pred, walks: Vec::new(), ready: 0 };
    for root in roots {
        let family = Family::gather(routines, outcome, root)?;
        let hint = if let Form::Root(..) = *family.root {
            "nodes".into()
        } else {
            walk::hint(&family, &family.root)
        };
        top.walks.push((
            Walk::new(family, preds.fresh(&format!("{}_{hint}", pred.name)), types),
            locals.fresh(&hint),
        ));
    }
    let (owned, reads_aside) = top.headers(outcome, types);
    let (mut counted, is_guarded) = top.count_visits(outcome, &owned)?;
    counted.checks.retain(|clause| !top.hand_down(clause, &owned));
    // The walks learn what is wanted of them, and then the top what they want.
    let (mut text, mut before) = (String::new(), None);
    while before.replace(text.clone()).as_ref() != Some(&text) {
        let body = top.body(&counted, &owned)?;
        text = top
            .walks
            .iter_mut()
            .map(|(walk, _)| Ok(walk.declaration()? + "\n"))
            .collect::<Text>()?;
        let sort = |ty: &Ty| {
            ty.target()
                .map_or(if *ty == Ty::Bool { Sort::Bit } else { Sort::Number }, Sort::Pointer)
        };
        let typed = params
            .iter()
            .map(|param| Ok(format!("{}: {}", param.name, spelling(types, sort(&param.ty))?)));
        _ = write!(
            text,
            "pred {name}({}) {{\n{body}}}\n",
            typed.collect::<Result<Vec<_>, Obstacle>>()?.join(", ")
        );
    }
    let is_plain =
        !reads_aside && owned.len() <= 1 && top.walks.iter().all(|(walk, _)| !walk.reads_aside);
    Ok(Lifted { name, text, rejects_sharing: is_plain && is_guarded })
}

impl Top<'_> {
    /// The objects outside the structures that are read, and whether a node is read from outside.
    fn headers(&self, outcome: &Outcome, types: &Types) -> (Vec<Term>, bool) {
        let (families, mut bases) =
            (Vec::from_iter(self.walks.iter().map(|walk| &walk.0.family)), Vec::new());
        for outcome in families.iter().flat_map(|family| family.outcomes()).chain([outcome]) {
            outcome.walk(&mut |part| {
                if let Form::Read(base, _) = &**part
                    && base.is_outer()
                {
                    bases.push(base.clone());
                }
            });
        }
        bases.retain(|base| families.iter().all(|family| family.root != *base));
        let is_header = |base: &Term| {
            let is_node = families.iter().any(|family| {
                base.target().is_some_and(|ty| {
                    ty == family.ty || types.is_java() && types.overlap(ty, family.ty)
                })
            });
            !is_node || families.iter().any(|family| family.root.has(base) || family.end == *base)
        };
        let (owned, aside): (Vec<_>, Vec<_>) = bases.into_iter().partition(is_header);
        (outermost_first(owned), !aside.is_empty())
    }

    /// Works out the size of each set. It is also true if one set gets every node.
    fn count_visits(&self, outcome: &Outcome, owned: &[Term]) -> Result<(Outcome, bool), Obstacle> {
        let (families, mut sets) =
            (Vec::from_iter(self.walks.iter().map(|walk| &walk.0.family)), BTreeSet::new());
        for outcome in families.iter().flat_map(|family| family.outcomes()).chain([outcome]) {
            sets.extend(outcome.events.iter().filter_map(|event| {
                if let Act::Visit(set) = event.act { Some(set) } else { None }
            }));
            outcome.walk(&mut |part| {
                sets.extend(if let Form::Visited(set) = **part { Some(set) } else { None })
            });
        }
        let (mut counted, mut is_guarded) = (outcome.clone(), families.is_empty());
        for set in sets {
            let mut parts = Vec::new();
            for family in &families {
                parts.extend(
                    family.fills(set)?.then(|| (Term::from(Form::Count(family.root.clone())), 1)),
                );
            }
            is_guarded |= parts.len() == families.len();
            let is_apart = |of: &Term| families.iter().all(|family| family.root != *of);
            for visit in
                outcome.events.iter().filter(|it| it.act == Act::Visit(set) && is_apart(&it.of))
            {
                if !owned.contains(&visit.of) {
                    return Err("its set of visited nodes does not get each node once".into());
                }
                parts.push((visit.guard.clone(), 1));
            }
            counted = counted.map(&mut |term| {
                term.substitute(&Form::Visited(set).into(), &Term::sum(parts.clone(), 0))
            });
        }
        Ok((
            counted.map(&mut |term| {
                families.iter().fold(term.clone(), |term, family| family.evened(&term))
            }),
            is_guarded,
        ))
    }

    /// A check that reads a root is made by that node, which can then stay folded.
    fn hand_down(&mut self, clause: &Clause, owned: &[Term]) -> bool {
        let (mut bases, mut has_results) = (BTreeSet::new(), false);
        Outcome { checks: vec![clause.clone()], ..Outcome::default() }.walk(&mut |part| {
            match &**part {
                Form::Read(base, _) if !owned.contains(base) => _ = bases.insert(base.clone()),
                Form::Result(..) | Form::Count(_) => has_results = true,
                _ => {}
            }
        });
        let is_it = |walk: &&mut Walk| !has_results && bases.iter().eq([&walk.family.root]);
        self.walks
            .iter_mut()
            .map(|(walk, _)| walk)
            .find(is_it)
            .map(|walk| walk.check_root(clause))
            .is_some()
    }

    fn body(&mut self, outcome: &Outcome, owned: &[Term]) -> Text {
        let (mut facts, mut text) = (Facts::default(), String::new());
        // Owning through null fails, as the check would.
        for test in owned
            .iter()
            .map(Test::is_set)
            .filter(|test| outcome.checks.contains(&vec![test.clone()]))
        {
            facts.assume(test);
        }
        self.ready = 0;
        for pointer in owned {
            text += &owning(&mut Printer { scope: self, facts: facts.clone() }, pointer)?;
        }
        for index in 0..self.walks.len() {
            let (walk, name) = &self.walks[index];
            let binding = if walk.has_result() { format!("let {name} = ") } else { String::new() };
            let (root, call) = (walk.family.root.clone(), format!("{binding}{}", walk.name));
            let args = [vec![(root.clone(), root.sort())], walk.arguments(None)].concat();
            let mut printer = Printer { scope: self, facts: facts.clone() };
            let args = args
                .iter()
                .map(|(arg, sort)| printer.value(arg, *sort))
                .collect::<Result<Vec<_>, _>>()?;
            _ = writeln!(text, "    {call}({});", args.join(", "));
            self.ready += 1;
        }
        for clause in outcome.checks.iter().filter_map(|clause| facts.clause(clause)) {
            _ = writeln!(
                text,
                "    check {};",
                Printer { scope: self, facts: facts.clone() }.clause(&clause)?
            );
        }
        Ok(text)
    }
}

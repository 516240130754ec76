//! Lowers a pattern by Glushkov's construction, and checks that each of its steps can be taken.

use std::collections::HashSet;

use heapwright_heap::{Kind, TypeId, Types};

use super::{Check, Checker, fail, refuse, twice};
use crate::pattern::{Move, Pattern};
use crate::source::Span;
use crate::syntax::ast::{Name, Route};

/// An automaton can have a transition for each pair of steps.
const MAX_STEPS: usize = 256;

/// The moves with which the paths of a route can begin and end.
#[derive(Default)]
struct Ends {
    first: Vec<usize>,
    last: Vec<usize>,
    may_be_empty: bool,
}

/// A type at which a path has arrived, and whether it got there through a pointer.
type Arrival = (TypeId, bool);

#[derive(Default)]
struct Automaton {
    moves: Vec<Move>,
    spans: Vec<Span>,
}

impl Automaton {
    fn add(&mut self, route: &Route) -> Check<Ends> {
        let mut all = Ends { may_be_empty: matches!(route, Route::Then(_)), ..Ends::default() };
        match route {
            Route::Member(name) => return self.step(Some(name.text.clone()), name.span),
            Route::Element(span) => return self.step(None, *span),
            Route::Either(routes) => {
                for route in routes {
                    let ends = self.add(route)?;
                    all.first.extend(ends.first);
                    all.last.extend(ends.last);
                    all.may_be_empty |= ends.may_be_empty;
                }
            }
            Route::Then(routes) => {
                for route in routes {
                    let ends = self.add(route)?;
                    self.join(&all.last, &ends.first);
                    all.first.extend(ends.first.iter().filter(|_| all.may_be_empty));
                    all.last.retain(|_| ends.may_be_empty);
                    all.last.extend(ends.last);
                    all.may_be_empty &= ends.may_be_empty;
                }
            }
            Route::Times { route, optional, repeated } => {
                all = self.add(route)?;
                all.may_be_empty |= optional;
                if *repeated {
                    self.join(&all.last, &all.first);
                }
            }
        }
        Ok(all)
    }

    fn step(&mut self, member: Option<String>, span: Span) -> Check<Ends> {
        let index = self.moves.len();
        if index == MAX_STEPS {
            return fail(span, format!("this pattern has over {MAX_STEPS} steps"));
        }
        self.moves.push(Move { member, next: Vec::new() });
        self.spans.push(span);
        Ok(Ends { first: vec![index], last: vec![index], may_be_empty: false })
    }

    fn join(&mut self, from: &[usize], to: &[usize]) {
        for &from in from {
            let next = &mut self.moves[from].next;
            next.extend(to);
            next.sort_unstable();
            next.dedup();
        }
    }
}

impl Checker<'_> {
    pub(super) fn pattern(&mut self, name: &Name, from: &Name, route: &Route) -> Check<()> {
        if let Some(first) = self.spec.patterns.iter().find(|other| other.name == name.text) {
            return twice(&format!("the pattern `{}`", name.text), name.span, first.span);
        }
        let (from, mut automaton) = (self.named_type(from)?, Automaton::default());
        let first = automaton.add(route)?.first;
        self.check_moves(&automaton, &first, from)?;
        let (span, name) = (name.span, name.text.clone());
        self.spec.patterns.push(Pattern { name, span, from, moves: automaton.moves, first });
        Ok(())
    }

    /// A step is a mistake only if it fits none of the types that can come before it.
    fn check_moves(&self, automaton: &Automaton, first: &[usize], from: TypeId) -> Check<()> {
        let mut pending: Vec<_> = first.iter().map(|&step| (step, (from, true))).collect();
        let (mut seen, mut taken, mut errors) = (HashSet::new(), HashSet::new(), Vec::new());
        while let Some((step, arrival)) = pending.pop() {
            if !seen.insert((step, arrival)) {
                continue;
            }
            match self.take(&automaton.moves[step], automaton.spans[step], arrival) {
                Ok(ty) => {
                    let arrival = self.types().pointee(ty).map_or((ty, false), |to| (to, true));
                    pending.extend(automaton.moves[step].next.iter().map(|&next| (next, arrival)));
                    taken.insert(step);
                }
                Err(error) => errors.push((step, error)),
            }
        }
        let errors = errors.into_iter().filter(|(step, _)| !taken.contains(step));
        errors.min_by_key(|(step, _)| *step).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// The type of a field of this class, or of one below it, since the heap may hold any.
    fn field_below(&self, class: TypeId, text: &str, span: Span) -> Check<TypeId> {
        let (types, name) = (self.types(), Name { text: text.into(), span });
        let mut below = types.ids().filter(|&ty| types.extends(ty, class));
        let found = self.find_member(class, &name);
        Ok(found
            .or_else(|error| below.find_map(|ty| self.find_member(ty, &name).ok()).ok_or(error))?
            .ty)
    }

    /// The type of what a step names.
    fn take(&self, step: &Move, span: Span, (ty, is_pointed): Arrival) -> Check<TypeId> {
        match (&step.member, &self.types()[ty].kind) {
            // Only the heap can say what a `void *` leads to.
            _ if ty == Types::VOID => Ok(ty),
            (Some(text), _) if self.is_java() => self.field_below(ty, text, span),
            (Some(text), _) => Ok(self.find_member(ty, &Name { text: text.clone(), span })?.ty),
            (None, Kind::Array { element, .. }) => Ok(*element),
            (None, _) if is_pointed => Ok(ty),
            (None, _) => {
                let message = format!("`{}` has no elements", self.types()[ty].name);
                refuse(span, message, "`[*]` follows an array or a pointer")
            }
        }
    }
}

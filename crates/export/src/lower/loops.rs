//! `for` and comprehensions. A short one is written out; any other becomes a predicate that counts.

use heapwright_heap::Repr;
use heapwright_shape::ir::{Arith, Compare, Expr, ExprKind, LocalId, Step, Stmt, Ty};

use super::collections::{RECORDS, holds_records};
use super::lessons::{Access, Obstacle, Supplier};
use super::owning::{array_start, noun_of};
use super::path::{Lowered, Path, Stop, blocked};
use super::reading::split;
use super::stmts::owns;
use crate::logic::{Conjunct, Definition};
use crate::prose;
use crate::term::{Function, Op, Term};

const MAX_WRITTEN_OUT: i128 = 8;

/// The integers from `from` up to `to`, or the elements of `list` at those indexes.
struct Course {
    from: Term,
    to: Term,
    list: Option<Term>,
}

impl Course {
    fn at(&self, index: Term) -> Term {
        self.list.as_ref().map_or(index.clone(), |list| list.nth(index))
    }

    fn few(&self) -> Option<Vec<Term>> {
        let (from, to) = self.from.number().zip(self.to.number())?;
        (to.saturating_sub(from) <= MAX_WRITTEN_OUT)
            .then(|| (from..to).map(|at| self.at(Term::int(at))).collect())
    }
}

/// Lowers one turn, given its element. Gives the list of what that adds to the result.
type Turn<'t, 'a> = &'t dyn Fn(&mut Path<'a>, Term) -> Lowered<Term>;

impl<'a> Path<'a> {
    fn course(&mut self, source: &Expr, is_ordered: bool) -> Lowered<Course> {
        if let ExprKind::Range { from, to, inclusive } = &source.kind {
            let (from, to) = self.bounds(from, to, *inclusive)?;
            return Ok(Course { from, to, list: None });
        }
        let list = self.expr(source)?;
        let list = if is_ordered { self.in_order(&list) } else { list };
        Ok(Course { from: Term::int(0), to: list.length(), list: Some(list) })
    }

    pub fn for_loop(
        &mut self,
        local: LocalId,
        source: &Expr,
        body: &[Stmt],
    ) -> Lowered<Option<Term>> {
        let course = self.course(source, false)?;
        let turn = |path: &mut Self, element| {
            path.locals[local] = Some(element);
            path.block(body)
        };
        if let Some(elements) = course.few() {
            return elements
                .into_iter()
                .find_map(|element| turn(self, element).transpose())
                .transpose();
        }
        let counter = &self.declared().body.locals[local].name;
        let said =
            self.count(&course, counter, None, &|path, element| match turn(path, element)? {
                Some(_) => path.refuse("a `return` inside a loop"),
                None => Ok(Term::zero(&Ty::Unit)),
            });
        said.map(|_| None)
    }

    /// Also a range that is used as a sequence.
    pub fn comprehension(&mut self, expr: &Expr, name: &str) -> Lowered<Term> {
        match self.try_comprehension(expr, name) {
            Err(Stop::Refused(cause)) if !owns(expr) => {
                Ok(blocked(Obstacle::Refused(cause), &expr.ty))
            }
            other => other,
        }
    }

    fn try_comprehension(&mut self, expr: &Expr, name: &str) -> Lowered<Term> {
        let ty = &expr.ty;
        if holds_records(ty) {
            return self.refuse(RECORDS);
        }
        let one = |item| Term::new(Op::List, [item], ty.clone());
        let result = Some((if name.is_empty() { "listed" } else { name }, ty));
        let ExprKind::Comprehension { local, source, filter, item } = &expr.kind else {
            let course = self.course(expr, true)?;
            return self.count(&course, "i", result, &|_, element| Ok(one(element)));
        };
        let course = self.course(source, true)?;
        let turn = |path: &mut Self, element| {
            path.locals[*local] = Some(element);
            let test = filter.as_ref().map_or(Ok(Term::truth(true)), |filter| path.expr(filter))?;
            Ok(if path.branch(test)? { one(path.expr(item)?) } else { Term::zero(ty) })
        };
        if filter.is_none() {
            if let Some(elements) = course.few() {
                let lists = elements
                    .into_iter()
                    .map(|element| turn(self, element))
                    .collect::<Lowered<Vec<_>>>()?;
                return Ok(Term::new(
                    Op::List,
                    Vec::from_iter(lists.iter().map(|list| list.args[0].clone())),
                    ty.clone(),
                ));
            }
            if let Some(values) = self.column(&course, *local, item)? {
                return Ok(values);
            }
        }
        self.count(&course, &self.declared().body.locals[*local].name, result, &turn)
    }

    /// `[x.f for x in xs]` and `[a[i] for i in 0..n]` are lists that some variable holds already.
    fn column(&mut self, course: &Course, local: LocalId, item: &Expr) -> Lowered<Option<Term>> {
        let ExprKind::Read(place) = &item.kind else { return Ok(None) };
        let is_counter =
            |expr: &Expr| matches!(expr.kind, ExprKind::Local(named) if named == local);
        let mut uses = 0;
        item.walk(&mut |part| uses += usize::from(is_counter(part)));
        if uses != 1 || owns(item) || place.scalar.is_some_and(|scalar| scalar.repr == Repr::Float)
        {
            return Ok(None);
        }
        match (&course.list, place.path.split_last()) {
            (Some(list), _) if is_counter(&place.base) && place.operands().len() == 1 => {
                let element = course.at(Term::int(0));
                self.locals[local] = Some(element.clone());
                let (holder, access) = split(self.address(place)?, &item.ty);
                Ok((holder == element).then(|| self.find(list, &access).value))
            }
            (None, Some((Step::Element { index, .. }, steps)))
                if is_counter(index) && course.from.number() == Some(0) =>
            {
                let first = array_start(self.follow(&place.base, steps)?);
                let (values, from) = self.elements(first, &item.ty)?;
                let to = self.at_least(&course.from, course.to.clone());
                (from.number() == Some(0)).then(|| self.slice(&values, &from, &to)).transpose()
            }
            _ => Ok(None),
        }
    }

    /// Defines a predicate that takes one turn and calls itself for the rest, and calls it.
    /// `result` is the name and type of the list that it builds.
    fn count(
        &mut self,
        course: &Course,
        counter: &str,
        result: Option<(&str, &Ty)>,
        turn: Turn<'_, 'a>,
    ) -> Lowered<Term> {
        self.settle(&course.from)?;
        let supplier = Supplier::Loop(self.pred, self.span);
        let yields = self.pass.known.yields(|other| other == supplier);
        let mut inner = self.clone();
        let index = inner.variable(&[if course.list.is_some() { "i" } else { counter }], &Ty::Int);
        let outputs = inner.loop_outputs(result, &yields);
        inner.facts.push(course.from.clone().compare(Compare::Le, index.clone()));
        // The loop's own name is not settled until its body shows whether it is a new one.
        let itself = format!("{:?}", self.span);
        let body = inner.explore(&|path| {
            if path.branch(index.clone().compare(Compare::Ge, course.to.clone()))? {
                return Ok(outputs.iter().map(|output| Term::zero(&output.ty)).collect());
            }
            let added = turn(path, course.at(index.clone()))?;
            let columns = yields.iter().map(|(_, access)| path.find(&added, access).value);
            let heads = Vec::from_iter(added.parts().into_iter().chain(columns));
            heads.iter().try_for_each(|head| path.settle(head))?;
            path.send(&added, supplier);
            let rests =
                Vec::from_iter(outputs.iter().map(|output| path.variable(&["rest"], &output.ty)));
            let inputs = vec![index.clone().arith(Arith::Add, Term::int(1))];
            path.conjuncts.push(Conjunct::Call {
                name: itself.clone(),
                inputs,
                outputs: rests.clone(),
            });
            let lists = heads.into_iter().zip(rests);
            Ok(lists
                .map(|(head, rest)| Term::apply(Function::Append, &[head, rest.clone()], rest.ty))
                .collect())
        });
        let mut body = body.map_err(Stop::Refused)?;
        let bound = Vec::from_iter(body.all_conjuncts().into_iter().flat_map(Conjunct::binds));
        let free =
            body.variables().into_iter().filter(|&used| *used != index && !bound.contains(&used));
        let captured = Vec::from_iter(free.cloned());
        body.edit_calls(&itself, &|_, inputs| inputs.extend_from_slice(&captured));
        let comments = vec![format!(
            "The loop at {}, from {} on.",
            prose::place(self.pass.spec, self.span),
            noun_of(&index)
        )];
        let inputs = [&[index], &captured[..]].concat();
        let name = self.define_loop(Definition { name: itself, comments, inputs, outputs, body });
        let outputs = self.loop_outputs(result, &yields);
        let list = outputs.first().cloned().unwrap_or_else(|| Term::zero(&Ty::Unit));
        self.receive(&list, supplier);
        self.suppliers.push((list.clone(), supplier));
        let inputs = [std::slice::from_ref(&course.from), &captured].concat();
        self.conjuncts.push(Conjunct::Call { name, inputs, outputs });
        Ok(list)
    }

    fn loop_outputs(
        &mut self,
        result: Option<(&str, &Ty)>,
        yields: &[(Supplier, &Access)],
    ) -> Vec<Term> {
        let Some((name, ty)) = result else { return Vec::new() };
        let list = self.variable(&[name], ty);
        let columns = yields.iter().map(|(_, access)| self.take_yield(list.clone(), access));
        [vec![list.clone()], columns.collect()].concat()
    }

    /// Several paths may come to the same loop. Gives its name.
    pub fn define_loop(&self, definition: Definition) -> String {
        let mut loops = self.shared.loops.borrow_mut();
        let named = |name: &str| {
            let mut renamed = Definition { name: name.into(), ..definition.clone() };
            renamed.body.edit_calls(&definition.name, &|callee, _| *callee = name.into());
            renamed
        };
        if let Some(same) = loops.iter().find(|other| **other == named(&other.name)) {
            return same.name.clone();
        }
        let title = &self.pass.titles[self.pred];
        let name = self.pass.names.clone().fresh(&[&format!("{title}_loop{}", loops.len() + 1)]);
        loops.push(named(&name));
        name
    }
}

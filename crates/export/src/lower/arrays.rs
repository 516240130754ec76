//! Owned ranges of arrays. One of scalars is a list, and one of structs a list for each field.

use heapwright_heap::TypeId;
use heapwright_shape::ir::{Arith, Compare, Expr, ExprKind, Place, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;

use super::owning::{array_start, noun_of};
use super::path::{Lowered, Owned, Path, Stop};
use super::references::array_length;
use crate::layout::{layout, scalar};
use crate::logic::{Conjunct, Definition, End, Formula};
use crate::term::{Function, Member, Op, Term};

/// The name of a step that leads to every element of an array of structs at once.
pub const EACH: &str = "[..]";

/// Stands for one field of every element, as if those were an array of their own.
pub fn column_address(first: Term, record: TypeId, path: &[Member]) -> Term {
    let each = first.member(&Member { record, name: EACH.into(), ty: record });
    path.iter().fold(each, Term::member)
}

impl Path<'_> {
    pub fn own_range(
        &mut self,
        first: &Place,
        from: &Expr,
        to: &Expr,
        length: Option<u64>,
    ) -> Lowered<()> {
        if self.is_smtlib() {
            return self.refuse("ownership of a range of an array");
        }
        let (from, to) = self.bounds(from, to, false)?;
        if let Some(length) = length {
            let starts_inside = Term::int(0).compare(Compare::Le, from.clone());
            let ends_inside = to.clone().compare(Compare::Le, Term::int(length.into()));
            let is_empty = to.clone().compare(Compare::Le, from.clone());
            self.require(is_empty.or(starts_inside.and(ends_inside)))?;
        }
        // In Java even an empty slice needs an array that has room for it.
        if self.is_java() && !self.branch(from.clone().compare(Compare::Lt, to.clone()))? {
            let (address, held) = (self.expr(&first.base)?, scalar(self.types(), first.ty));
            let value = Term::zero(&Ty::Seq(held.unwrap_or(Ty::Int).into()));
            self.owned.push(Owned { address, value, from: Some(from) });
            return Ok(());
        }
        let (start, to) = (array_start(self.address(first)?), self.at_least(&from, to));
        let earlier = self.owned.len();
        self.own_array(start, from, to, first.ty)?;
        if self.is_owned_in_pieces(first.ty) {
            for index in earlier..self.owned.len() {
                let ty = self.owned[index].value.ty.clone();
                self.owned[index].value =
                    self.unsayable("a read of an array that may be owned in several pieces", &ty);
            }
        }
        Ok(())
    }

    pub fn own_java_array(&mut self, array: Term, ty: TypeId, element: TypeId) -> Lowered<()> {
        if self.is_smtlib() {
            return self.refuse("ownership of an array");
        }
        self.require_class(&array, ty)?;
        self.own_array(array.clone(), Term::int(0), array_length(array.clone()), element)?;
        self.facts.push(array.is_null().negated());
        Ok(())
    }

    /// Then an index outside one range is not wrong: it may lie in another predicate's.
    fn is_owned_in_pieces(&self, element: TypeId) -> bool {
        let mut starts = Vec::new();
        for &pred in self.pass.preds {
            walk_stmts(&self.pass.spec.preds[pred].body.stmts, &mut |stmt| match &stmt.kind {
                StmtKind::OwnRange { first, from, .. } if first.ty == element => {
                    starts.push(if let ExprKind::Int(start) = from.kind {
                        Some(start)
                    } else {
                        None
                    });
                }
                _ => {}
            });
        }
        starts.iter().any(|start| start.is_none() || *start != starts[0])
    }

    /// The end of a range, which is empty rather than wrong if it ends before it starts.
    pub fn at_least(&self, from: &Term, to: Term) -> Term {
        let is_ordered = self.knows(&from.clone().compare(Compare::Le, to.clone()));
        if is_ordered { to } else { from.clone().arith(Arith::Max, to) }
    }

    pub fn own_array(&mut self, first: Term, from: Term, to: Term, element: TypeId) -> Lowered<()> {
        [&first, &from, &to].into_iter().try_for_each(|term| self.settle(term))?;
        let Some(held) = scalar(self.types(), element) else {
            return self.own_structs(first, from, to, element);
        };
        let values = self.hold(first.clone(), &from, &to, held);
        self.conjuncts.push(Conjunct::Array { first, from, to, values });
        Ok(())
    }

    /// A variable for the list of what lies in a range.
    fn hold(&mut self, address: Term, from: &Term, to: &Term, element: Ty) -> Term {
        let values =
            self.variable(&[&format!("{}_list", noun_of(&address))], &Ty::Seq(element.into()));
        if let Some(length) = to.number().filter(|_| from.number() == Some(0)) {
            self.facts.push(Term::int(length).compare(Compare::Le, values.length()));
            self.facts.push(Term::int(length - 1).compare(Compare::Lt, values.length()));
        }
        self.owned.push(Owned { address, value: values.clone(), from: Some(from.clone()) });
        values
    }

    fn own_structs(&mut self, first: Term, from: Term, to: Term, record: TypeId) -> Lowered<()> {
        let shapes = layout(self.types(), record, self.pass.options.target);
        let mut fields = Vec::new();
        for shape in shapes.map_err(|what| Stop::Refused(self.refusal(what)))? {
            match scalar(self.types(), shape.ty) {
                Some(ty) if shape.length.is_none() => fields.push((shape.path, ty)),
                _ => return self.refuse("an array whose elements hold arrays"),
            }
        }
        let definition = Path::new(self.pass, self.pred, self.shared).struct_array(record, &fields);
        let name = self.define_loop(definition);
        let columns = fields.into_iter().map(|(path, ty)| {
            self.hold(column_address(first.clone(), record, &path), &from, &to, ty)
        });
        let outputs = columns.collect();
        self.conjuncts.push(Conjunct::Call { name, inputs: vec![first, from, to], outputs });
        Ok(())
    }

    /// A predicate that owns the elements from `i` up to `end`, and lists each of their fields.
    fn struct_array(mut self, record: TypeId, fields: &[(Vec<Member>, Ty)]) -> Definition {
        let first = self.variable(&["first"], &Ty::Ptr(record));
        let [index, end] = ["i", "end"].map(|name| self.variable(&[name], &Ty::Int));
        let pointer = self.element(first.clone(), index.clone());
        let (mut contents, mut outputs, mut rests, mut lists) = (vec![], vec![], vec![], vec![]);
        for (path, ty) in fields {
            let address = path.iter().fold(pointer.clone(), Term::member);
            let (noun, list) = (noun_of(&address), Ty::Seq(ty.clone().into()));
            let (value, rest) =
                (self.variable(&[noun], ty), self.variable(&[&format!("{noun}_rest")], &list));
            outputs.push(self.variable(&[&format!("{noun}_list")], &list));
            let head = Term::new(Op::List, [value.clone()], list.clone());
            lists.push(Term::apply(Function::Append, &[head, rest.clone()], list));
            rests.push(rest);
            contents.push((address, value));
        }
        let next = vec![first.clone(), index.clone().arith(Arith::Add, Term::int(1)), end.clone()];
        let again = Conjunct::Call { name: EACH.into(), inputs: next, outputs: rests };
        let turn = Formula {
            conjuncts: vec![Conjunct::Object { pointer, contents }, again],
            end: End::Return(lists),
        };
        let empty = outputs.iter().map(|output| Term::zero(&output.ty)).collect();
        let done = Formula { conjuncts: Vec::new(), end: End::Return(empty) };
        let branch =
            End::Branch(index.clone().compare(Compare::Ge, end.clone()), done.into(), turn.into());
        Definition {
            name: EACH.into(),
            comments: vec!["A range of an array, with a list for each field.".into()],
            inputs: vec![first, index, end],
            outputs,
            body: Formula { conjuncts: Vec::new(), end: branch },
        }
    }
}

//! Addresses, and the claims that `own` and `string` make.

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_shape::ir::{Arith, Compare, Expr, Place, Step, Ty};

use super::lessons::Lesson;
use super::path::{Lowered, Owned, Path, Stop};
use crate::Target;
use crate::logic::Conjunct;
use crate::term::{Function, Member, Op, Term};

/// SL-COMP has no arrays, so each element of one in a struct is a field.
const MAX_ELEMENTS: u64 = 64;
const MAX_PARTS: usize = 1000;

/// A scalar in an object, or an array of scalars.
pub struct Shape {
    pub path: Vec<Member>,
    pub ty: Ty,
    pub length: Option<u64>,
}

/// What owning a `ty` claims, or else what the target lacks for it.
pub fn layout(types: &Types, ty: TypeId, target: Target) -> Result<Vec<Shape>, String> {
    let name = &types[ty].name;
    let whole = |ty, length| Ok(vec![Shape { path: Vec::new(), ty, length }]);
    match types[ty].kind {
        Kind::Array { length: None | Some(0), .. } => Ok(Vec::new()),
        Kind::Array { length: Some(length), .. }
            if target == Target::SmtLib && length > MAX_ELEMENTS =>
        {
            Err(format!("`{name}`, an array of more than {MAX_ELEMENTS} elements"))
        }
        Kind::Array { element, length } => match scalar(types, element) {
            Some(element) => whole(element, length),
            None => Err(format!("`{name}`, an array of structs or arrays")),
        },
        Kind::Record { .. } => record_layout(types, ty, target),
        _ => whole(scalar(types, ty).ok_or_else(|| format!("ownership of a `{name}`"))?, None),
    }
}

fn record_layout(types: &Types, record: TypeId, target: Target) -> Result<Vec<Shape>, String> {
    let (mut shapes, mut end, name) = (Vec::new(), 0, &types[record].name);
    for field in types.fields(record) {
        if field.bit < end {
            return Err(format!("a union, in `{name}`"));
        }
        if field.width.is_some() && target == Target::VeriFast {
            return Err(format!("the bit-field `{name}.{}`", field.name));
        }
        end = field.bit + field.width.map_or(types[field.ty].size * 8, u64::from);
        // A cell of SL-COMP has no layout, so views can be its fields.
        let views = types
            .views(record)
            .iter()
            .filter(|view| target == Target::SmtLib && view.field == field.name);
        let mut members = Vec::from_iter(views.map(|view| (&view.name, view.scalar.ty)));
        if members.is_empty() {
            members.push((&field.name, field.ty));
        }
        for (name, ty) in members {
            for mut shape in layout(types, ty, target)? {
                shape.path.insert(0, Member { record, name: name.clone(), ty });
                shapes.push(shape);
            }
        }
        if shapes.len() > MAX_PARTS {
            return Err(format!("`{name}`, which has more than {MAX_PARTS} fields"));
        }
    }
    Ok(shapes)
}

/// A float counts as a number that is never read.
fn scalar(types: &Types, ty: TypeId) -> Option<Ty> {
    match types[ty].kind {
        Kind::Bool => Some(Ty::Bool),
        Kind::Int { .. } | Kind::Enum { .. } | Kind::Float => Some(Ty::Int),
        Kind::Pointer(target) => Some(Ty::Ptr(target)),
        _ => None,
    }
}

impl<'a> Path<'a> {
    pub fn types(&self) -> &'a Types {
        &self.pass.spec.schema.types
    }

    pub fn address(&mut self, place: &Place) -> Lowered<Term> {
        self.follow(&place.base, &place.path)
    }

    pub fn follow(&mut self, base: &Expr, steps: &[Step]) -> Lowered<Term> {
        let mut at = self.expr(base)?;
        for step in steps {
            at = match step {
                &Step::Field { record, index } => {
                    let field = &self.types().fields(record)[index];
                    at.member(&Member { record, name: field.name.clone(), ty: field.ty })
                }
                &Step::View { record, index } => {
                    let view = &self.types().views(record)[index];
                    if !self.is_smtlib() {
                        return Ok(self.unsayable(
                            format!("the view `{}`", view.name),
                            &Ty::Ptr(view.scalar.ty),
                        ));
                    }
                    at.member(&Member { record, name: view.name.clone(), ty: view.scalar.ty })
                }
                Step::Element { index, length, .. } => {
                    let index = self.expr(index)?;
                    if let Some(length) = length {
                        self.require(Term::int(0).compare(Compare::Le, index.clone()))?;
                        self.require(
                            index.clone().compare(Compare::Lt, Term::int((*length).into())),
                        )?;
                    }
                    self.element(at, index)
                }
            };
        }
        Ok(at)
    }

    fn element(&self, first: Term, index: Term) -> Term {
        let ty = match first.ty {
            Ty::Ptr(target) => match self.types()[target].kind {
                Kind::Array { element, .. } => Ty::Ptr(element),
                _ => first.ty.clone(),
            },
            _ => first.ty.clone(),
        };
        if index.number() == Some(0) && ty == first.ty {
            first
        } else {
            Term::new(Op::Element, [first, index], ty)
        }
    }

    pub fn container(&mut self, pointer: &Expr, path: &str, ty: &Ty) -> Lowered<Term> {
        let pointer = self.expr(pointer)?;
        let Ty::Ptr(mut record) = *ty else { return Ok(pointer) };
        let mut members = Vec::new();
        for name in path.split('.') {
            let Some(field) = self.types().fields(record).iter().find(|field| field.name == name)
            else {
                return Ok(self.unsayable("`container_of` an element of an array", ty));
            };
            members.push(Member { record, name: name.into(), ty: field.ty });
            record = field.ty;
        }
        Ok(members.iter().rev().fold(pointer, Term::container))
    }

    pub fn own(&mut self, place: &Place) -> Lowered<()> {
        let pointer = self.address(place)?;
        self.settle(&pointer)?;
        let shapes = layout(self.types(), place.ty, self.pass.options.target);
        let shapes = shapes.map_err(|what| Stop::Refused(self.refusal(what)))?;
        self.pass.learn(Lesson::Cell(place.ty));
        let (mut contents, mut arrays) = (Vec::new(), Vec::new());
        for Shape { path, ty, length } in shapes {
            let address = path.iter().fold(pointer.clone(), Term::member);
            let noun = path.last().map_or("value", |member| &member.name);
            let qualified = format!("{}_{noun}", noun_of(&pointer));
            let Some(length) = length else {
                let value = self.variable(&[noun, &qualified], &ty);
                contents.push((address.clone(), value.clone()));
                self.owned.push(Owned { address, value, from: None });
                continue;
            };
            if !self.is_smtlib() {
                arrays.push((address, length, ty));
                continue;
            }
            let items =
                Vec::from_iter((0..length).map(|at| self.variable(&[&format!("{noun}{at}")], &ty)));
            contents.extend(items.iter().map(|item| (address.clone(), item.clone())));
            let value = Term::new(Op::List, items, Ty::Seq(ty.into()));
            self.owned.push(Owned { address, value, from: Some(Term::int(0)) });
        }
        self.conjuncts.push(Conjunct::Object { pointer: pointer.clone(), contents });
        for (first, length, ty) in arrays {
            self.own_array(first, Term::int(0), Term::int(length.into()), ty)?;
        }
        self.facts.push(pointer.is_null().negated());
        Ok(())
    }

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
        let Some(element) = scalar(self.types(), first.ty) else {
            return self.refuse("ownership of an array of structs");
        };
        let (from, mut to) = self.bounds(from, to, false)?;
        if let Some(length) = length {
            let is_inside = Term::int(0)
                .compare(Compare::Le, from.clone())
                .and(to.clone().compare(Compare::Le, Term::int(length.into())));
            self.require(to.clone().compare(Compare::Le, from.clone()).or(is_inside))?;
        }
        if !self.knows(&from.clone().compare(Compare::Le, to.clone())) {
            to = from.clone().arith(Arith::Max, to);
        }
        let first = array_start(self.address(first)?);
        self.own_array(first, from, to, element)
    }

    fn own_array(&mut self, first: Term, from: Term, to: Term, element: Ty) -> Lowered<()> {
        [&first, &from, &to].into_iter().try_for_each(|term| self.settle(term))?;
        let noun = noun_of(&first);
        let values = self.variable(&[noun, &format!("{noun}_values")], &Ty::Seq(element.into()));
        if let Some(length) = to.number().filter(|_| from.number() == Some(0)) {
            self.facts.push(Term::int(length).compare(Compare::Le, values.length()));
            self.facts.push(Term::int(length - 1).compare(Compare::Lt, values.length()));
        }
        self.owned.push(Owned {
            address: first.clone(),
            value: values.clone(),
            from: Some(from.clone()),
        });
        self.conjuncts.push(Conjunct::Array { first, from, to, values });
        Ok(())
    }

    pub fn own_string(&mut self, pointer: &Expr, name: &str) -> Lowered<Term> {
        if self.is_smtlib() {
            return self.refuse("a string");
        }
        let pointer = self.expr(pointer)?;
        self.settle(&pointer)?;
        let ty = Ty::Seq(Ty::Int.into());
        let noun = if name.is_empty() { noun_of(&pointer) } else { name };
        let chars = self.variable(&[&format!("{noun}_chars")], &ty);
        self.conjuncts.push(Conjunct::Text { pointer, chars: chars.clone() });
        Ok(Term::apply(Function::Bytes, &[chars], ty))
    }
}

/// An array and its first element are one place.
pub fn array_start(address: Term) -> Term {
    match (&address.op, &address.args[..]) {
        (Op::Element, [array, index]) if index.number() == Some(0) => array.clone(),
        _ => address,
    }
}

/// A word for what a term stands for, to name variables after.
pub fn noun_of(term: &Term) -> &str {
    match &term.op {
        Op::Var(name) | Op::Member(Member { name, .. }) => name,
        _ => term.args.last().map_or("the", noun_of),
    }
}

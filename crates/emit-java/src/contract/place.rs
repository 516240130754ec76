//! Owning and reading fields, elements and static fields.

use heapwright_heap::{TypeId, Types};
use heapwright_shape::Span;
use heapwright_shape::ir::{Expr, ExprKind, LocalId, Place, Step};

use super::Emitter;
use crate::text::{bare, call, upper_camel};

/// The variable that an expression is, under any casts.
fn variable(expr: &Expr) -> Option<LocalId> {
    match &expr.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Cast(inner) => variable(inner),
        _ => None,
    }
}

fn target(place: &Place) -> TypeId {
    place.base.ty.target().unwrap_or(Types::VOID)
}

impl<'a> Emitter<'_, 'a> {
    /// The base, and the class that it must be of. A static field is owned as its `Field` is.
    fn base(&mut self, place: &'a Place) -> [String; 2] {
        let class = match self.source.types().class(target(place)) {
            Some(_) => self.source.class(target(place)),
            None => "Object.class".into(),
        };
        [self.expr(&place.base), class]
    }

    pub(super) fn own(&mut self, place: &'a Place, span: Span) -> String {
        let ([base, class], at) = (self.base(place), self.place_of(span));
        match place.path.first() {
            Some(Step::Field { index, .. }) => {
                call("ownParts", [base, class, index.to_string(), (index + 1).to_string(), at])
            }
            Some(Step::Element { index, .. }) => {
                call("ownElement", [base, class, self.expr(index), at])
            }
            _ => {
                self.owned.extend(variable(&place.base).map(|local| (local, target(place))));
                call("own", [base, class, at])
            }
        }
    }

    pub(super) fn own_range(&mut self, first: &'a Place, from: &'a Expr, to: &'a Expr, span: Span) {
        let (start, end) = (self.names.fresh("from"), self.names.fresh("to"));
        for (name, bound) in [(&start, from), (&end, to)] {
            let value = self.expr(bound);
            self.out.line(format!("long {name} = {};", bare(&value)));
        }
        self.out.open(format!("if (compare({start}, {end}) < 0)"));
        let [base, class] = self.base(first);
        self.out.line(call("ownParts", [base, class, start, end, self.place_of(span)]) + ";");
        self.out.close();
    }

    pub(super) fn is_owned(&mut self, place: &'a Place, span: Span) -> String {
        let [base, class] = self.base(place);
        match place.path.first() {
            Some(Step::Field { index, .. }) => call("owned", [base, class, index.to_string()]),
            Some(Step::Element { index, .. }) => {
                call("ownedElement", [base, class, self.expr(index), self.place_of(span)])
            }
            _ => call("owned", [base, class, "0".into()]),
        }
    }

    pub(super) fn read(&mut self, place: &'a Place, span: Span) -> String {
        let (types, at) = (self.source.types(), self.place_of(span));
        let value = match place.path.first() {
            Some(&Step::Field { record, index }) => {
                let is_it = |&(local, class): &(LocalId, TypeId)| {
                    variable(&place.base) == Some(local) && types.extends(class, target(place))
                };
                let object = if self.owned.iter().any(is_it) {
                    self.expr(&place.base)
                } else {
                    let [base, class] = self.base(place);
                    call("readable", [base, class, index.to_string(), at])
                };
                call(&self.source.getter(record, index), [object])
            }
            Some(Step::Element { index, .. }) => {
                let ([base, class], reader) = (self.base(place), self.element_reader(place.ty));
                call(&reader, [base, class, self.expr(index), at])
            }
            _ => {
                let [base, class] = self.base(place);
                let value =
                    call("Access.valueOf", [call("readable", [base, class, "0".into(), at])]);
                match types.pointee(place.ty) {
                    Some(_) => value,
                    None => {
                        let (own, boxed) =
                            (self.source.erased(place.ty), self.source.wrapper(place.ty));
                        format!("(({boxed}) {value}).{own}Value()")
                    }
                }
            }
        };
        self.source.imported(place.ty, value)
    }

    fn element_reader(&mut self, element: TypeId) -> String {
        let ty = self.source.erased(element);
        let wanted = format!("read{}At", upper_camel(ty));
        self.source.once(format!("element {ty}"), &wanted, |source, name| {
            source.contracts.preds.member(&format!(
                "final {ty} {name}(Object array, Class<?> type, long index, String where) {{\n  \
                 int at = element(array, type, index, where);\n  \
                 return (({ty}[]) array)[at];\n}}"
            ));
        })
    }
}

//! The language's types in C, and how collections hold and compare them.

use heapwright_shape::ir::{Expr, Ty};

use super::Emitter;
use crate::text::{bare, call, declare};

/// The type of a collection's elements.
pub fn element(ty: &Ty) -> &Ty {
    match ty {
        Ty::Seq(element) | Ty::Set(element) => element,
        other => other,
    }
}

impl Emitter<'_> {
    pub(super) fn c_type(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Unit => "void".into(),
            Ty::Int => "hw_int".into(),
            Ty::Bool => "int".into(),
            Ty::Ptr(target) => self.scope.pointer_to(*target),
            Ty::Seq(_) | Ty::Set(_) => {
                self.runtime.insert("lists.h");
                if let Ty::Seq(_) = ty { "hw_seq" } else { "hw_set" }.into()
            }
            Ty::Record(fields) => {
                let members = fields.iter().zip(self.members(ty));
                let members: String = members
                    .map(|((_, ty), name)| declare(&self.c_type(ty), &name) + "; ")
                    .collect();
                if !self.records.contains(&members) {
                    self.declarations.line(format!(
                        "typedef struct {{ {members}}} hw_record{};",
                        self.records.len()
                    ));
                    self.records.push(members.clone());
                }
                format!(
                    "hw_record{}",
                    self.records.iter().position(|known| *known == members).unwrap_or(0)
                )
            }
        }
    }

    /// The C names of a record's fields.
    pub(super) fn members(&self, record: &Ty) -> Vec<String> {
        let (Ty::Record(fields), mut names) = (record, self.scope.names()) else {
            return Vec::new();
        };
        fields.iter().map(|(name, _)| names.fresh(name)).collect()
    }

    /// A value as an element of a collection.
    pub(super) fn boxed(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            Ty::Unit | Ty::Int | Ty::Bool => value.into(),
            Ty::Ptr(_) | Ty::Seq(_) => format!("(uintptr_t){value}"),
            Ty::Set(_) | Ty::Record(_) => {
                self.runtime.insert("lists.h");
                let ty = self.c_type(ty);
                format!("(uintptr_t)hw_box(hw, ({ty}[]){{{}}}, sizeof({ty}))", bare(value))
            }
        }
    }

    pub(crate) fn unboxed(&mut self, ty: &Ty, item: &str) -> String {
        match ty {
            Ty::Unit | Ty::Int => item.into(),
            Ty::Bool => format!("({item} != 0)"),
            Ty::Ptr(_) | Ty::Seq(_) => format!("(({})(uintptr_t){item})", self.c_type(ty)),
            Ty::Set(_) | Ty::Record(_) => format!("(*({} *)(uintptr_t){item})", self.c_type(ty)),
        }
    }

    /// The function that orders elements of this type, or `NULL` if they order as numbers.
    pub(super) fn order(&mut self, ty: &Ty) -> String {
        if matches!(ty, Ty::Unit | Ty::Int | Ty::Bool | Ty::Ptr(_)) {
            return "NULL".into();
        }
        if !self.orders.contains(ty) {
            let (a, b) = (self.unboxed(ty, "a"), self.unboxed(ty, "b"));
            let signs = match ty {
                Ty::Record(fields) => {
                    let fields = fields.iter().zip(self.members(ty));
                    fields
                        .map(|((_, ty), name)| {
                            self.compare(ty, &format!("{a}.{name}"), &format!("{b}.{name}"))
                        })
                        .collect()
                }
                _ => vec![self.compare(ty, &a, &b)],
            };
            let out = &mut self.declarations;
            out.open(format!(
                "HW_PLAIN static int hw_order{}(hw_walk *hw, hw_int a, hw_int b)",
                self.orders.len()
            ));
            out.line("int sign = 0;");
            signs.iter().for_each(|sign| out.line(format!("sign = sign ? sign : {sign};")));
            out.line("return sign;");
            out.close();
            self.orders.push(ty.clone());
        }
        format!("hw_order{}", self.orders.iter().position(|known| known == ty).unwrap_or(0))
    }

    /// -1, 0 or 1, as `a` is below, equal to or above `b`.
    pub(super) fn compare(&mut self, ty: &Ty, a: &str, b: &str) -> String {
        self.runtime.insert("lists.h");
        match ty {
            Ty::Seq(element) | Ty::Set(element) => {
                let (a, b) = (self.as_seq(ty, a), self.as_seq(ty, b));
                call("hw_compare_seqs", ["hw", &a, &b, &self.order(element)])
            }
            _ => {
                call("hw_compare", ["hw", &self.boxed(ty, a), &self.boxed(ty, b), &self.order(ty)])
            }
        }
    }

    /// A collection's elements as a sequence, in the order that a loop takes them.
    fn as_seq(&mut self, ty: &Ty, value: &str) -> String {
        match ty {
            Ty::Set(element) => call("hw_elements", ["hw", value, &self.order(element)]),
            _ => value.into(),
        }
    }

    pub(super) fn elements<'e>(&mut self, collection: &'e Expr) -> (&'e Ty, String) {
        let value = self.expr(collection);
        (element(&collection.ty), self.as_seq(&collection.ty, &value))
    }

    pub(super) fn empty(&mut self, ty: &Ty) -> String {
        if self.c_type(ty) == "hw_set" { "((hw_set){0})" } else { "((hw_seq)NULL)" }.into()
    }

    pub(super) fn singleton(&mut self, ty: &Ty, value: &str) -> String {
        let make = match ty {
            Ty::Set(element) if **element == Ty::Int => "hw_set_of_int",
            Ty::Set(_) => "hw_set_of",
            _ => "hw_one",
        };
        self.runtime.insert("lists.h");
        call(make, ["hw", &self.boxed(element(ty), value)])
    }
}

pub fn join(ty: &Ty, a: &str, b: &str) -> String {
    call(if let Ty::Set(_) = ty { "hw_unite" } else { "hw_join" }, ["hw", a, b])
}

//! The language's types in C, and how collections hold and compare them.

use heapwright_shape::ir::{Expr, Ty};

use super::{Emitter, Need, Slot, Target};
use crate::text::{bare, call, declare};

/// The type of a collection's elements.
pub fn element(ty: &Ty) -> &Ty {
    match ty {
        Ty::Seq(element) | Ty::Set(element) => element,
        other => other,
    }
}

impl Emitter<'_> {
    pub(crate) fn c_type(&mut self, ty: &Ty) -> String {
        match (ty, self.target) {
            (Ty::Unit, _) => "void".into(),
            (Ty::Int, _) => "hw_int".into(),
            (Ty::Bool, Target::Test) => "int".into(),
            (Ty::Bool, Target::Guard) => "bool".into(),
            (Ty::Ptr(target), Target::Test) => self.scope.pointer_to(*target),
            (Ty::Ptr(target), Target::Guard) => format!("const {}", self.scope.pointer_to(*target)),
            (Ty::Seq(_), _) => {
                self.runtime.insert("lists.h");
                "hw_seq".into()
            }
            (Ty::Set(_), _) => {
                self.runtime.insert("sets.h");
                "hw_set".into()
            }
            (Ty::Record(_), _) => self.record_type(ty),
        }
    }

    /// A struct of the fields that something reads.
    fn record_type(&mut self, ty: &Ty) -> String {
        if let Some((_, name)) = self.records.iter().find(|(known, _)| known == ty) {
            return name.clone();
        }
        let members = self.members(ty).into_iter().enumerate().filter_map(|(index, name)| {
            Some(declare(&self.slot_type(&Slot::Field(ty.clone(), index))?, &name) + ";")
        });
        let mut members: Vec<String> = members.collect();
        if members.is_empty() {
            members.push("char unread;".into());
        }
        let returned_by = self.scope.spec.preds.iter().position(|pred| pred.result == *ty);
        let name = match returned_by {
            Some(pred) => format!("{}_result", self.pred_name(pred)),
            None => format!("hw_record{}", self.records.len()),
        };
        self.declarations.line("");
        self.declarations.open("typedef struct");
        members.iter().for_each(|member| self.declarations.line(member));
        self.declarations.close_with(&format!(" {name};"));
        self.records.push((ty.clone(), name.clone()));
        name
    }

    /// Comparing a record reads all of it.
    fn demand_fields(&mut self, record: &Ty) {
        for index in 0..self.members(record).len() {
            self.demand(Slot::Field(record.clone(), index), Need::Value);
        }
    }

    /// The C names of a record's fields.
    pub(super) fn members(&self, record: &Ty) -> Vec<String> {
        let (Ty::Record(fields), mut names) = (record, self.scope.names()) else {
            return Vec::new();
        };
        let slots = (0..).map(|index| Slot::Field(record.clone(), index));
        fields
            .iter()
            .zip(slots)
            .map(|((name, _), slot)| names.fresh(&self.stem(name, &slot)))
            .collect()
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
            Ty::Set(_) | Ty::Record(_) => {
                let ty = self.c_type(ty);
                format!("(*({ty} const *)hw_unbox({item}, &({ty}){{0}}))")
            }
        }
    }

    /// The function that orders elements of this type, or `NULL` if they order as numbers.
    pub(super) fn order(&mut self, ty: &Ty) -> String {
        if matches!(ty, Ty::Unit | Ty::Int | Ty::Bool | Ty::Ptr(_)) {
            return "NULL".into();
        }
        if !self.orders.contains(ty) {
            let (a, b) = (self.unboxed(ty, "left"), self.unboxed(ty, "right"));
            let c_type = self.c_type(ty);
            let signs = match ty {
                Ty::Record(fields) => {
                    self.demand_fields(ty);
                    let members = self.members(ty);
                    let sign = |(at, (_, field)): (usize, &(String, Ty))| {
                        let [a, b] = ["a", "b"].map(|side| format!("{side}.{}", members[at]));
                        self.compare(field, &a, &b)
                    };
                    fields.iter().enumerate().map(sign).collect()
                }
                _ => vec![self.compare(ty, "a", "b")],
            };
            let out = &mut self.declarations;
            out.line("");
            out.open(format!(
                "HW_PLAIN static int hw_order{}(hw_walk *hw, hw_int left, hw_int right)",
                self.orders.len()
            ));
            out.line(format!("{c_type} a = {}, b = {};", bare(&a), bare(&b)));
            out.line(format!("int sign = {};", signs.first().map_or("0", |sign| sign)));
            for sign in signs.iter().skip(1) {
                out.line(format!("sign = sign ? sign : {sign};"));
            }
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
        self.c_type(ty);
        call(make, ["hw", &self.boxed(element(ty), value)])
    }
}

pub fn join(ty: &Ty, a: &str, b: &str) -> String {
    call(if let Ty::Set(_) = ty { "hw_unite" } else { "hw_join" }, ["hw", a, b])
}

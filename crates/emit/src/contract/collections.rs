//! Expressions that make or look into sequences and sets.

use heapwright_shape::ir::{Builtin, Expr, ExprKind, LocalId, Ty};

use super::values::{element, join};
use super::{Emitter, Need};
use crate::text::{bare, call};

impl Emitter<'_> {
    pub(super) fn collection(&mut self, ty: &Ty, items: &[Expr]) -> String {
        let items = self.in_order(&items.iter().collect::<Vec<_>>());
        let items = items.iter().map(|item| self.singleton(ty, item)).collect();
        joined(ty, items).unwrap_or_else(|| self.empty(ty))
    }

    /// Runs `body` on each element that passes the filter.
    pub(super) fn each_passing(
        &mut self,
        (local, source): (LocalId, &Expr),
        filter: Option<&Expr>,
        body: impl FnOnce(&mut Self),
    ) {
        self.each(local, source, |this| {
            if let Some(filter) = filter {
                let fails = this.negation(filter);
                this.line(format!("if ({})", bare(&fails)));
                this.line("    continue;");
            }
            body(this);
        });
    }

    pub(super) fn comprehension(
        &mut self,
        ty: &Ty,
        over: (LocalId, &Expr),
        filter: Option<&Expr>,
        item: &Expr,
    ) -> String {
        let (c_type, empty) = (self.c_type(ty), self.empty(ty));
        let result = self.temporary(&c_type, "items", &empty);
        self.each_passing(over, filter, |this| {
            let item = this.expr(item);
            let item = this.singleton(ty, &item);
            this.line(format!("{result} = {};", join(ty, &result, &item)));
        });
        result
    }

    pub(super) fn membership(&mut self, item: &Expr, collection: &Expr) -> String {
        if let ExprKind::Range { from, to, inclusive } = &collection.kind {
            let function = if *inclusive { "hw_between" } else { "hw_within" };
            return call(function, self.operands([item, from, to]));
        }
        if let Some(options) = constant_options(collection) {
            let item = self.expr(item);
            let tests: Vec<String> =
                options.iter().map(|option| format!("{item} == {}", self.expr(option))).collect();
            return format!("({})", tests.join(" || "));
        }
        let [value, list] = self.operands([item, collection]);
        let function = if let Ty::Set(_) = collection.ty { "hw_in_set" } else { "hw_in_seq" };
        let (value, order) = (self.boxed(&item.ty, &value), self.order(element(&collection.ty)));
        call(function, ["hw", &value, &list, &order])
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, of: &Expr, result: &Ty) -> String {
        match (builtin, &of.ty) {
            (Builtin::Abs, _) => return self.magnitude(of),
            (Builtin::Len, _) => return self.evaluate(of, Need::Length),
            (Builtin::Set, Ty::Set(_)) => return self.expr(of),
            (Builtin::Flatten, _) => return self.flattened(of, result),
            _ => {}
        }
        let (element, items) = self.elements(of);
        match builtin {
            Builtin::Min | Builtin::Max => {
                let (sign, order) =
                    (if builtin == Builtin::Min { "-1" } else { "1" }, self.order(element));
                let extreme = self.fallible("hw_extreme", [&*items, sign, &order]);
                self.unboxed(element, &extreme)
            }
            Builtin::Sum => self.fallible("hw_sum", [&items]),
            Builtin::Sort => call("hw_sort", ["hw", &items, &self.order(element)]),
            Builtin::Reverse => call("hw_reverse", ["hw", &items]),
            _ => {
                self.runtime.insert("sets.h");
                call("hw_set_from", ["hw", &items, self.truth(*element == Ty::Int)])
            }
        }
    }

    fn flattened(&mut self, parts: &Expr, ty: &Ty) -> String {
        let (c_type, empty) = (self.c_type(ty), self.empty(ty));
        let joined = self.temporary(&c_type, "joined", &empty);
        let append = |this: &mut Self, part: String| {
            this.line(format!("{joined} = {};", join(ty, &joined, &part)));
        };
        if let ExprKind::Comprehension { local, source, filter, item } = &parts.kind {
            self.each_passing((*local, source), filter.as_deref(), |this| {
                let part = this.expr(item);
                append(this, part);
            });
        } else {
            let (_, parts) = self.elements(parts);
            self.each_item(&parts, |this, item| {
                let part = this.unboxed(ty, item);
                append(this, part);
            });
        }
        joined
    }
}

fn constant_options(collection: &Expr) -> Option<&[Expr]> {
    let ExprKind::Collection(options) = &collection.kind else { return None };
    let constant = options.iter().all(|option| matches!(option.kind, ExprKind::Int(_)));
    (constant && !options.is_empty()).then_some(options)
}

/// Joins collections as a balanced tree, because compilers limit how deeply calls may nest.
fn joined(ty: &Ty, mut parts: Vec<String>) -> Option<String> {
    if parts.len() <= 1 {
        return parts.pop();
    }
    let back = parts.split_off(parts.len() / 2);
    Some(join(ty, &joined(ty, parts)?, &joined(ty, back)?))
}

//! Expressions on sequences, sets and ranges.

use std::collections::BTreeSet;

use heapwright_shape::ir::{Builtin, Expr, ExprKind, LocalId, Ty};

use super::Emitter;
use super::values::{element, nesting};
use crate::text::{bare, call};

impl<'a> Emitter<'_, 'a> {
    pub(super) fn collection(&mut self, expr: &'a Expr) -> String {
        let at = self.place_of(expr.span);
        match &expr.kind {
            ExprKind::Collection(items) => {
                let class = self.source.java_type(&expr.ty);
                let items = Vec::from_iter(items.iter().map(|item| self.packed(item)));
                if items.is_empty() { class + ".EMPTY" } else { call(&(class + ".of"), items) }
            }
            ExprKind::Range { from, to, inclusive } => {
                call("range", [self.expr(from), self.expr(to), inclusive.to_string()])
            }
            ExprKind::Join(a, b) => call(&(self.expr(a) + ".join"), [self.expr(b)]),
            ExprKind::Subtract(a, b) => call(&(self.expr(a) + ".without"), [self.expr(b)]),
            ExprKind::In(item, among) => {
                let item = self.packed(item);
                if let ExprKind::Range { from, to, inclusive } = &among.kind {
                    let (from, to) = (self.expr(from), self.expr(to));
                    return call("within", [item, from, to, inclusive.to_string()]);
                }
                call(&(self.source.java_type(&among.ty) + ".contains"), [item, self.expr(among)])
            }
            ExprKind::Index(list, index) => {
                let item = call(&(self.expr(list) + ".at"), [self.expr(index), at]);
                self.source.unpack(&expr.ty, &item)
            }
            ExprKind::Slice(list, from, to) => {
                call(&(self.expr(list) + ".slice"), [self.expr(from), self.expr(to), at])
            }
            ExprKind::Comprehension { .. } => self.comprehension(expr, None),
            ExprKind::Builtin(builtin, of) => self.builtin(*builtin, of, expr),
            _ => self.unsupported(expr),
        }
    }

    fn packed(&mut self, expr: &'a Expr) -> String {
        let value = self.expr(expr);
        self.source.pack(&expr.ty, &value)
    }

    /// A collection as a `Sequence`, in any order.
    fn listed(&mut self, of: &'a Expr) -> String {
        self.expr(of) + if matches!(of.ty, Ty::Set(_)) { ".listed()" } else { "" }
    }

    /// A collection as a `Sequence`, in the order in which it is walked.
    pub(super) fn in_order(&mut self, of: &'a Expr) -> String {
        match (&of.ty, nesting(element(&of.ty))) {
            (Ty::Set(_), Some(nesting)) => call("sort", [self.listed(of), nesting.to_string()]),
            _ => self.listed(of),
        }
    }

    fn builtin(&mut self, builtin: Builtin, of: &'a Expr, whole: &Expr) -> String {
        let (at, is_set) = (self.place_of(whole.span), matches!(of.ty, Ty::Set(_)));
        let nesting = nesting(element(&of.ty)).unwrap_or(0).to_string();
        match builtin {
            Builtin::Len => self.expr(of) + if is_set { ".size()" } else { ".length" },
            Builtin::Abs => call("abs", [self.expr(of)]),
            Builtin::Min | Builtin::Max => {
                let sign = if builtin == Builtin::Min { "-1" } else { "1" };
                let best = call("extreme", [self.listed(of), sign.into(), nesting, at]);
                self.source.unpack(&whole.ty, &best)
            }
            Builtin::Sum => call("sum", [self.listed(of), at]),
            Builtin::Sort => call("sort", [self.listed(of), nesting]),
            Builtin::Reverse => self.in_order(of) + ".reverse()",
            Builtin::Set if is_set => self.expr(of),
            Builtin::Set => format!("Members.of({}.items())", self.expr(of)),
            Builtin::Flatten if matches!(of.kind, ExprKind::Comprehension { .. }) => {
                self.comprehension(of, Some(&whole.ty))
            }
            Builtin::Flatten => {
                let are_sets = matches!(whole.ty, Ty::Set(_));
                call(if are_sets { "flattenSets" } else { "flattenSequences" }, [self.in_order(of)])
            }
        }
    }

    /// A call of a method that holds the loop. If the items are `joined`, they are never packed.
    fn comprehension(&mut self, whole: &'a Expr, joined: Option<&Ty>) -> String {
        let ExprKind::Comprehension { local, source, filter, item } = &whole.kind else {
            return self.expr(whole);
        };
        let free = free_variables(whole);
        let (name, all) = (self.source.fresh("collect"), self.names.fresh("all"));
        let class = self.source.java_type(joined.unwrap_or(&whole.ty));
        let mut params = vec!["int depth".to_owned()];
        params.extend(free.iter().map(|&local| self.declaration(local)));

        let outer = std::mem::take(&mut self.out);
        let depth = std::mem::replace(&mut self.depth, "depth + 1");
        self.out.open(format!("final {class} {}", call(&name, params)));
        self.out.line(match joined {
            Some(_) => format!("{class} {all} = {class}.EMPTY;"),
            None => format!("Growing {all} = new Growing();"),
        });
        self.open_loop(*local, source);
        if let Some(filter) = filter {
            let condition = self.expr(filter);
            self.out.open(format!("if ({})", bare(&condition)));
        }
        let turn = match joined {
            Some(_) => call(&format!("{all} = {all}.join"), [self.expr(item)]),
            None => call(&format!("{all}.append"), [self.packed(item)]),
        };
        self.out.line(turn + ";");
        (0..=filter.iter().len()).for_each(|_| self.out.close());
        self.out.line(format!("return {all}{};", if joined.is_some() { "" } else { ".done()" }));
        self.out.close();
        let method = std::mem::replace(&mut self.out, outer);
        self.source.contracts.preds.member(&method.text);
        self.depth = depth;
        call(&name, [depth].into_iter().chain(free.iter().map(|&local| &*self.locals[local])))
    }
}

fn free_variables(expr: &Expr) -> BTreeSet<LocalId> {
    let (mut used, mut bound) = (BTreeSet::new(), BTreeSet::new());
    expr.walk(&mut |part| match part.kind {
        ExprKind::Local(local) => _ = used.insert(local),
        ExprKind::Comprehension { local, .. } => _ = bound.insert(local),
        _ => {}
    });
    &used - &bound
}

//! Explains a false condition, and how two collections differ.

use std::collections::BTreeMap;

use heapwright_shape::ir::{Compare, Expr, ExprKind, Ty};
use heapwright_shape::{FailureKind, Span};

use super::{Scene, add_new};
use crate::list::List;
use crate::outcome::Stop;
use crate::value::Value;
use crate::walker::Walker;
use crate::wording;

impl Walker<'_, '_> {
    /// `conjunct` is the part of `condition` that is false. An `assume` has no name.
    pub fn failed_check(
        &self,
        name: Option<&str>,
        condition: &Expr,
        conjunct: &Expr,
        span: Span,
    ) -> Stop {
        let scene = self.scene();
        let (whole, part) = (self.text(condition.span), self.text(conjunct.span));
        let at = scene.subject().map(|object| scene.name(object));
        let message = wording::false_check(name, &whole, &part, at.as_deref());
        let mut failure = scene.in_statement(FailureKind::Check, span, message);
        failure.check = Some(name.map_or(whole, String::from));
        for entry in scene.comparison(conjunct) {
            add_new(&mut failure.values, entry);
        }
        failure.into()
    }
}

impl Scene<'_, '_> {
    /// Both sides of a false comparison, and how they differ.
    fn comparison(&self, conjunct: &Expr) -> Vec<(String, String)> {
        let sides = self.walker.frame.seen.sides(conjunct);
        let (ExprKind::Compare(op, a, b), Some((left, right))) = (&conjunct.kind, sides) else {
            return Vec::new();
        };
        let mut entries = Vec::new();
        for (side, value) in [(a, left), (b, right)] {
            if !is_constant(side) {
                entries.push(self.entry(side, value));
            }
        }
        if *op == Compare::Eq {
            self.difference(&self.walker.text(a.span), &a.ty, left, right, &mut entries);
        }
        entries
    }

    /// What `found`, which is written `name`, lacks or has too much of.
    fn difference(
        &self,
        name: &str,
        ty: &Ty,
        found: &Value,
        wanted: &Value,
        entries: &mut Vec<(String, String)>,
    ) {
        let (found, wanted, wrap): (_, _, fn(List<Value>) -> Value) = match (found, wanted, ty) {
            (Value::Seq(a), Value::Seq(b), _) => (a, b, Value::Seq),
            (Value::Set(a), Value::Set(b), _) => (a, b, Value::Set),
            (Value::Record(a), Value::Record(b), Ty::Record(fields)) => {
                for ((field, ty), (a, b)) in fields.iter().zip(a.iter().zip(b.iter())) {
                    self.difference(&format!("{name}.{field}"), ty, a, b, entries);
                }
                return;
            }
            _ => return,
        };
        let (missing, extra) = (surplus(wanted, found), surplus(found, wanted));
        if missing.is_empty()
            && extra.is_empty()
            && let Some(index) = found.iter().zip(wanted.iter()).position(|(a, b)| a != b)
        {
            entries.push((format!("order of {name}"), format!("differs from index {index}")));
        }
        for (label, items) in [("missing from", missing), ("extra in", extra)] {
            if !items.is_empty() {
                entries.push((format!("{label} {name}"), self.show(ty, &wrap(items))));
            }
        }
    }
}

/// The items of `a` that are left once each item of `b` has cancelled one.
fn surplus(a: &List<Value>, b: &List<Value>) -> List<Value> {
    let mut spare = BTreeMap::new();
    for item in b.iter() {
        *spare.entry(item).or_insert(0) += 1;
    }
    let left = a.iter().filter(|item| {
        let count = spare.entry(item).or_insert(0);
        *count -= 1;
        *count < 0
    });
    left.cloned().collect()
}

/// Whether its text already tells its value.
fn is_constant(expr: &Expr) -> bool {
    use ExprKind::*;
    match expr.kind {
        Int(_) | Bool(_) | Null | Symbol(_) => true,
        Collection(_) | Record(_) => expr.operands().into_iter().all(is_constant),
        _ => false,
    }
}

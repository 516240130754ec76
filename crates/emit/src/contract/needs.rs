//! Computing no more of a value than is read: nothing, a collection's length, or all of it.
//!
//! Each use raises the need of the slot that it reads, and slots start with none. A value that is
//! not needed must still own what it would own, and fail where it would fail.

use heapwright_heap::Repr;
use heapwright_shape::ir::{Arith, Builtin, Expr, ExprKind, LocalId, Ty};

use super::values::element;
use super::{Emitter, Slot};
use crate::text::{bare, call};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    Nothing,
    Length,
    Value,
}

impl Emitter<'_> {
    pub(crate) fn need(&self, slot: &Slot) -> Need {
        self.needs.get(slot).copied().unwrap_or_default()
    }

    pub(crate) fn demand(&mut self, slot: Slot, need: Need) {
        let known = self.needs.entry(slot).or_default();
        self.stale |= need > *known;
        *known = need.max(*known);
    }

    /// What to call a slot that the shape file calls `name`.
    pub(super) fn stem(&self, name: &str, slot: &Slot) -> String {
        if self.need(slot) == Need::Length { format!("{name}_len") } else { name.into() }
    }

    fn language_type(&self, slot: &Slot) -> Ty {
        let spec = self.scope.spec;
        match slot {
            Slot::Local(owner, local) => owner.body(spec).locals[*local].ty.clone(),
            Slot::Result(pred) => spec.preds[*pred].result.clone(),
            Slot::Field(Ty::Record(fields), index) => fields[*index].1.clone(),
            Slot::Field(ty, _) | Slot::Element(ty) => ty.clone(),
        }
    }

    /// None if nothing reads it.
    pub(super) fn slot_type(&mut self, slot: &Slot) -> Option<String> {
        match (self.need(slot), self.language_type(slot)) {
            (Need::Nothing, _) | (_, Ty::Unit) => None,
            (Need::Length, _) => Some("int64_t".into()),
            (_, Ty::Int) if self.ranges.slot(slot).is_narrow() => Some("int64_t".into()),
            (_, ty) => Some(self.c_type(&ty)),
        }
    }

    /// As much of `expr` as is read from `slot`.
    pub(super) fn wanted(&mut self, expr: &Expr, slot: &Slot) -> Option<String> {
        if self.need(slot) == Need::Nothing {
            self.discard(expr);
            return None;
        }
        let value = self.evaluate_last(expr, self.need(slot));
        Some(self.encoded(slot, self.range(expr), value))
    }

    /// What to store in each of these slots, evaluated from left to right.
    pub(super) fn for_slots(&mut self, wanted: &[(&Expr, Slot)]) -> Vec<Option<String>> {
        let needed: Vec<_> = wanted.iter().map(|(expr, slot)| (*expr, self.need(slot))).collect();
        let values = self.as_needed(&needed).into_iter().zip(wanted);
        values
            .map(|(value, (expr, slot))| Some(self.encoded(slot, self.range(expr), value?)))
            .collect()
    }

    pub(super) fn as_needed(&mut self, exprs: &[(&Expr, Need)]) -> Vec<Option<String>> {
        let writes = |&(expr, need): &(&Expr, Need)| self.takes_statements(expr, need);
        let last = exprs.iter().rposition(writes).unwrap_or(0);
        let value = |(index, &(expr, need)): (usize, &(&Expr, Need))| {
            if need == Need::Nothing {
                self.discard(expr);
                return None;
            }
            let value = self.evaluate(expr, need);
            Some(if index < last { self.settled(expr, need, value) } else { value })
        };
        exprs.iter().enumerate().map(value).collect()
    }

    /// What `need` asks for, from `value`, which is what `slot` keeps.
    pub(super) fn taken_from(&mut self, slot: Slot, value: String, need: Need) -> String {
        match (need, self.need(&slot)) {
            (Need::Length, Need::Value) => self.length_of(&self.language_type(&slot), &value),
            _ => self.decoded(&slot, value),
        }
    }

    fn length_of(&mut self, ty: &Ty, value: &str) -> String {
        let length = match ty {
            Ty::Set(_) => call("hw_set_len", ["hw", value, &self.order(element(ty))]),
            _ => call("hw_len", [value]),
        };
        format!("(int64_t){length}")
    }

    /// The length of a collection that an expression makes, without making it if that can be.
    pub(super) fn length(&mut self, expr: &Expr) -> String {
        let is_seq = matches!(expr.ty, Ty::Seq(_));
        match &expr.kind {
            ExprKind::Collection(items) if is_seq || items.len() <= 1 => {
                items.iter().for_each(|item| self.discard(item));
                items.len().to_string()
            }
            ExprKind::Join(a, b) if is_seq || self.disjoint_unions.contains(&(expr as _)) => {
                let lengths = self.as_needed(&[(a, Need::Length), (b, Need::Length)]);
                let lengths: Vec<String> = lengths.into_iter().flatten().collect();
                call("hw_tally", ["hw", &lengths.join(" + ")])
            }
            ExprKind::Builtin(Builtin::Sort | Builtin::Reverse, inner) => {
                self.evaluate(inner, Need::Length)
            }
            ExprKind::Comprehension { local, source, filter, item } => {
                self.total((*local, source), filter.as_deref(), |this| {
                    this.discard(item);
                    "1".into()
                })
            }
            ExprKind::Builtin(Builtin::Flatten, parts) if is_seq => match &parts.kind {
                ExprKind::Comprehension { local, source, filter, item } => {
                    let length = |this: &mut Self| this.evaluate_last(item, Need::Length);
                    self.total((*local, source), filter.as_deref(), length)
                }
                _ => self.length_once_made(expr),
            },
            ExprKind::String(pointer) => self.own_string(pointer, expr.span).1,
            _ => self.length_once_made(expr),
        }
    }

    fn length_once_made(&mut self, expr: &Expr) -> String {
        let value = self.expr(expr);
        self.length_of(&expr.ty, &value)
    }

    fn total(
        &mut self,
        over: (LocalId, &Expr),
        filter: Option<&Expr>,
        term: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let total = self.temporary("int64_t", "count", "0");
        self.each_passing(over, filter, |this| {
            let term = term(this);
            this.line(format!("{total} = hw_tally(hw, {total} + {term});"));
        });
        total
    }

    /// Whether an expression neither owns nor fails, once its operands are there.
    fn is_total(&self, expr: &Expr) -> bool {
        use ExprKind::*;
        match &expr.kind {
            Read(place) => {
                self.sure_reads.contains(&(place as _))
                    && place.operands().len() == 1
                    && place.scalar.is_some_and(|scalar| scalar.repr != Repr::Float)
            }
            Address(place) | Owned(place) => place.operands().len() == 1,
            // Too large a result is a limit of ours, and no failure.
            Arith(self::Arith::Add | self::Arith::Sub | self::Arith::Mul, a, b) => {
                !self.range(a).infinite && !self.range(b).infinite
            }
            Arith(op, a, b) => self.is_defined(*op, a, b),
            Builtin(builtin, _) => {
                !matches!(builtin, self::Builtin::Min | self::Builtin::Max | self::Builtin::Sum)
            }
            Index(..) | Slice(..) | String(_) | Pred(..) => false,
            _ => true,
        }
    }

    pub(super) fn is_inert(&self, expr: &Expr) -> bool {
        self.is_total(expr) && expr.operands().into_iter().all(|operand| self.is_inert(operand))
    }

    /// Whether its evaluation can take statements, and so must stay out of C's `&&` and `?:`.
    pub(super) fn takes_statements(&self, expr: &Expr, need: Need) -> bool {
        use ExprKind::{Comprehension, Local, Member, Pred, Record, String};
        let any = |need| expr.operands().iter().any(|part| self.takes_statements(part, need));
        match (&expr.kind, need) {
            (_, Need::Nothing) => !self.is_inert(expr),
            (Pred(..) | String(_) | Comprehension { .. }, _) => true,
            (ExprKind::Builtin(Builtin::Flatten, _), _) => true,
            (ExprKind::Builtin(Builtin::Len, _), _) => any(Need::Length),
            (Local(_) | Member(..), _) => any(Need::Value),
            // Some of the parts may be discarded.
            (Record(_), _) | (_, Need::Length) => {
                let mut found = !self.is_inert(expr);
                expr.walk(&mut |part| {
                    found |= matches!(
                        part.kind,
                        Comprehension { .. } | ExprKind::Builtin(Builtin::Flatten, _)
                    );
                });
                found
            }
            _ => any(Need::Value),
        }
    }

    /// Evaluates an expression for what it owns and for how it can fail.
    pub(crate) fn discard(&mut self, expr: &Expr) {
        if self.is_inert(expr) {
            return;
        }
        match &expr.kind {
            ExprKind::Pred(pred, args) => drop(self.run_pred(*pred, args, None)),
            ExprKind::String(pointer) => drop(self.own_string(pointer, expr.span)),
            ExprKind::And(a, b) | ExprKind::Or(a, b) if !self.is_inert(b) => {
                let is_and = matches!(expr.kind, ExprKind::And(..));
                let goes_on = if is_and { self.expr(a) } else { self.negation(a) };
                self.open(format!("if ({})", bare(&goes_on)));
                self.discard(b);
                self.out.close();
            }
            ExprKind::If(condition, a, b) if !self.is_inert(a) || !self.is_inert(b) => {
                let condition = self.expr(condition);
                self.open(format!("if ({})", bare(&condition)));
                self.discard(a);
                self.out.otherwise();
                self.discard(b);
                self.out.close();
            }
            ExprKind::Comprehension { local, source, filter, item }
                if !expr.operands()[1..].iter().all(|operand| self.is_inert(operand)) =>
            {
                self.each_passing((*local, source), filter.as_deref(), |this| this.discard(item));
            }
            _ if self.is_total(expr) => {
                expr.operands().into_iter().for_each(|operand| self.discard(operand));
            }
            _ => {
                let value = self.expr(expr);
                self.line(format!("(void){value};"));
            }
        }
    }
}

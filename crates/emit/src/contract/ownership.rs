//! Which reads are sure to be of owned memory, and so need no check.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use heapwright_shape::Spec;
use heapwright_shape::ir::{
    Arg, Builtin, Compare, Expr, ExprKind, LocalId, Place, Step, Stmt, StmtKind, Ty,
};

use super::slots::{Entries, Owner, Slot, stores};
use super::stmt::always_returns;

/// What is known of a pointer's target, best first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    #[default]
    Owned,
    OwnedOrNull,
    Unknown,
}

/// Something that holds of a variable from a statement or a condition on.
enum Fact {
    /// These bits are owned, from where it points.
    Owns(LocalId, Range<u64>),
    NotNull(LocalId),
}

struct Analysis<'a> {
    spec: &'a Spec,
    slots: HashMap<Slot, Target>,
    changed: bool,
    sure: HashSet<*const Place>,
    owner: Owner,
    facts: Vec<Fact>,
}

/// Starts from the hope that every slot holds owned pointers, and gives it up slot by slot.
pub fn sure_reads(entries: Entries) -> HashSet<*const Place> {
    let (spec, owners) = (entries.spec, entries.reachable());
    let (slots, sure, facts) = Default::default();
    let mut analysis = Analysis { spec, slots, changed: true, sure, owner: Owner::Op(0), facts };
    for &owner in entries.owners {
        for param in 0..owner.body(spec).params {
            analysis.store(Slot::Local(owner, param), Target::Unknown);
        }
    }
    while std::mem::take(&mut analysis.changed) {
        analysis.sure.clear();
        owners.iter().for_each(|&owner| analysis.visit(owner));
    }
    analysis.sure
}

impl Analysis<'_> {
    fn store(&mut self, slot: Slot, target: Target) {
        let known = self.slots.entry(slot).or_default();
        self.changed |= target > *known;
        *known = target.max(*known);
    }

    fn visit(&mut self, owner: Owner) {
        let spec = self.spec;
        self.owner = owner;
        self.facts.clear();
        owner.body(spec).stmts.iter().for_each(|stmt| self.stmt(stmt));
        let Owner::Op(op) = owner else { return };
        let op = &spec.ops[op];
        op.call.args.iter().filter_map(Arg::expr).for_each(|arg| self.expr(arg));
        // Ownership starts afresh below the call, so what is carried across it may point anywhere.
        self.facts.clear();
        let carried = op.needed.iter().filter_map(|expr| match expr.kind {
            ExprKind::Local(local) => Some(local),
            _ => None,
        });
        for local in carried.chain(op.call.result.map(|(local, _)| local)) {
            self.forget(Slot::Local(owner, local), &op.body.locals[local].ty);
        }
        self.block(&op.after);
    }

    fn forget(&mut self, slot: Slot, ty: &Ty) {
        self.store(slot, Target::Unknown);
        match ty {
            Ty::Seq(item) | Ty::Set(item) => self.forget(Slot::Element((**item).clone()), item),
            Ty::Record(fields) => {
                for (index, (_, field)) in fields.iter().enumerate() {
                    self.forget(Slot::Field(ty.clone(), index), field);
                }
            }
            _ => {}
        }
    }

    fn block(&mut self, stmts: &[Stmt]) {
        let known = self.facts.len();
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.facts.truncate(known);
    }

    fn stmt(&mut self, stmt: &Stmt) {
        stmt.operands().into_iter().for_each(|expr| self.expr(expr));
        if let Some((slot, value)) = self.owner.store(stmt) {
            self.store(slot, self.target(value));
        }
        match &stmt.kind {
            StmtKind::Own(place) if place.operands().len() == 1 => {
                if let ExprKind::Local(local) = place.base.kind {
                    self.facts.push(Fact::Owns(local, place.bit..place.bit + place.width));
                }
            }
            StmtKind::Check { condition, .. } => self.learn(condition, true),
            StmtKind::If(condition, then, otherwise) => {
                self.given(condition, true, |this| this.block(then));
                self.given(condition, false, |this| this.block(otherwise));
                if always_returns(then) {
                    self.learn(condition, false);
                }
            }
            StmtKind::For(local, _, body) => {
                self.take_element(*local);
                self.block(body);
            }
            _ => {}
        }
    }

    fn take_element(&mut self, local: LocalId) {
        let element = Slot::Element(self.owner.body(self.spec).locals[local].ty.clone());
        let target = self.slots.get(&element).copied().unwrap_or_default();
        self.store(Slot::Local(self.owner, local), target);
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                self.expr(a);
                self.given(a, matches!(expr.kind, ExprKind::And(..)), |this| this.expr(b));
            }
            ExprKind::If(condition, then, otherwise) => {
                self.expr(condition);
                self.given(condition, true, |this| this.expr(then));
                self.given(condition, false, |this| this.expr(otherwise));
            }
            kind => {
                if let ExprKind::Comprehension { local, .. } = kind {
                    self.take_element(*local);
                }
                // Where there is no such element, a guard goes on for a moment with zeros.
                if let ExprKind::Index(..) | ExprKind::Builtin(Builtin::Min | Builtin::Max, _) =
                    kind
                    && let Ty::Record(_) = expr.ty
                {
                    self.forget(Slot::Element(expr.ty.clone()), &expr.ty);
                }
                expr.operands().into_iter().for_each(|operand| self.expr(operand));
            }
        }
        for (slot, value) in stores(expr) {
            self.store(slot, self.target(value));
        }
        if let ExprKind::Read(place) = &expr.kind
            && self.is_owned(place)
        {
            self.sure.insert(place);
        }
    }

    fn given(&mut self, condition: &Expr, truth: bool, visit: impl FnOnce(&mut Self)) {
        let known = self.facts.len();
        self.learn(condition, truth);
        visit(self);
        self.facts.truncate(known);
    }

    fn learn(&mut self, condition: &Expr, truth: bool) {
        match (&condition.kind, truth) {
            (ExprKind::Not(inner), _) => self.learn(inner, !truth),
            (ExprKind::And(a, b), true) | (ExprKind::Or(a, b), false) => {
                self.learn(a, truth);
                self.learn(b, truth);
            }
            (ExprKind::Compare(Compare::Ne, a, b), true)
            | (ExprKind::Compare(Compare::Eq, a, b), false) => {
                if let (&ExprKind::Local(local), ExprKind::Null) = (&a.kind, &b.kind) {
                    self.facts.push(Fact::NotNull(local));
                }
            }
            _ => {}
        }
    }

    fn owns(&self, local: LocalId, bits: &Range<u64>) -> bool {
        self.facts.iter().any(|fact| {
            matches!(fact, Fact::Owns(known, owned)
                if *known == local && owned.start <= bits.start && bits.end <= owned.end)
        })
    }

    fn whole(&self, pointer: &Expr) -> Option<Range<u64>> {
        let Ty::Ptr(target) = pointer.ty else { return None };
        Some(0..self.spec.schema.types[target].size * 8).filter(|bits| !bits.is_empty())
    }

    fn target(&self, pointer: &Expr) -> Target {
        let stored = self
            .owner
            .source(pointer)
            .map_or(Target::Unknown, |slot| self.slots.get(&slot).copied().unwrap_or_default());
        match &pointer.kind {
            ExprKind::Null => Target::OwnedOrNull,
            ExprKind::If(_, a, b) => self.target(a).max(self.target(b)),
            &ExprKind::Local(local) => {
                let not_null =
                    |fact: &Fact| matches!(fact, Fact::NotNull(known) if *known == local);
                let owned = self.whole(pointer).is_some_and(|bits| self.owns(local, &bits))
                    || stored == Target::OwnedOrNull && self.facts.iter().any(not_null);
                if owned { Target::Owned } else { stored }
            }
            _ => stored,
        }
    }

    fn is_owned(&self, place: &Place) -> bool {
        let Some(whole) = self.whole(&place.base) else { return false };
        let mut bits = place.bit..place.bit + place.width;
        for step in &place.path {
            match step {
                Step::Element { length: None | Some(0), .. } => return false,
                Step::Element { .. } => bits = whole.clone(),
                _ => {}
            }
        }
        self.target(&place.base) == Target::Owned && bits.end <= whole.end
            || matches!(place.base.kind, ExprKind::Local(local) if self.owns(local, &bits))
    }
}

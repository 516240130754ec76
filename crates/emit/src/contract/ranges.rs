//! How large each integer can be, so that most are `int64_t` and need no check for overflow.

use std::collections::HashMap;

use heapwright_heap::{INF, Kind, Repr, TypeId};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arith, Builtin, Expr, ExprKind, LocalId, StmtKind, Ty};

use super::slots::{Entries, Owner, Slot, stores};

/// Sums of numbers of up to this many bits count as tallies.
const SMALL_BITS: u32 = 40;
/// A slot that has grown this often is taken to grow without end.
const PATIENCE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// A finite value is at least `-2^bits` and below `2^bits`.
    pub bits: u32,
    /// A count or a sum of small numbers. No heap has enough nodes to take one past 61 bits, so it
    /// is an `int64_t`, and the walk stops if it does get there.
    pub tally: bool,
    pub infinite: bool,
}

impl Range {
    pub const ANY: Range = Range { bits: 127, tally: false, infinite: true };
    pub const TALLY: Range = Range { bits: 62, tally: true, infinite: false };

    pub fn finite(bits: u32) -> Range {
        Range { bits: bits.min(127), tally: false, infinite: false }
    }

    fn of_number(value: i128) -> Range {
        match value.abs() {
            INF => Range { infinite: true, ..Range::finite(0) },
            size => Range::finite(128 - size.leading_zeros()),
        }
    }

    fn of_type(spec: &Spec, ty: TypeId) -> Range {
        let ty = &spec.schema.types[ty];
        match ty.kind {
            Kind::Int { signed } | Kind::Enum { signed, .. } => {
                Range::finite(ty.size as u32 * 8 - u32::from(signed))
            }
            _ => Range::ANY,
        }
    }

    /// Whether an `int64_t` holds it, with its two extremes for the infinities.
    pub fn is_narrow(self) -> bool {
        self.bits + u32::from(self.infinite) <= 63
    }

    /// Whether it is kept in an `int64_t` that may stand for an infinity.
    pub fn is_encoded(self) -> bool {
        self.infinite && self.is_narrow()
    }

    pub fn join(self, other: Range) -> Range {
        let is_small = |range: Range| range.tally || range.bits <= SMALL_BITS;
        Range {
            bits: self.bits.max(other.bits),
            tally: (self.tally || other.tally) && is_small(self) && is_small(other),
            infinite: self.infinite || other.infinite,
        }
    }

    /// With room for a carry.
    fn grown(self) -> Range {
        let plain = Range { infinite: self.infinite, ..Range::finite(self.bits + 1) };
        if self.tally && !self.infinite { self } else { plain }
    }
}

pub struct Ranges<'a> {
    spec: &'a Spec,
    /// With how often each has grown.
    slots: HashMap<Slot, (Range, u32)>,
    changed: bool,
}

impl<'a> Ranges<'a> {
    /// `given` is the range of the entries' parameters.
    pub fn new(entries: Entries<'a, '_>, given: Range) -> Self {
        let (spec, owners) = (entries.spec, entries.reachable());
        let mut ranges = Ranges { spec, slots: HashMap::new(), changed: true };
        for &owner in entries.owners {
            for param in 0..owner.body(spec).params {
                ranges.store(Slot::Local(owner, param), given);
            }
            if let Owner::Op(op) = owner
                && let Some((local, ty)) = spec.ops[op].call.result
            {
                ranges.store(Slot::Local(owner, local), Range::of_type(spec, ty));
            }
        }
        while std::mem::take(&mut ranges.changed) {
            owners.iter().for_each(|&owner| ranges.visit(owner));
        }
        ranges
    }

    fn visit(&mut self, owner: Owner) {
        let (mut stored, mut loops) = (Vec::new(), Vec::new());
        owner.stmts(self.spec, &mut |stmt| {
            stored.extend(owner.store(stmt));
            if let StmtKind::For(local, source, _) = &stmt.kind {
                loops.push((*local, source));
            }
        });
        owner.exprs(self.spec, &mut |expr| {
            stored.extend(stores(expr));
            if let ExprKind::Comprehension { local, source, .. } = &expr.kind {
                loops.push((*local, &**source));
            }
        });
        loops.into_iter().for_each(|(local, source)| self.visit_loop(owner, local, source));
        for (slot, value) in stored.into_iter().filter(|(_, value)| value.ty == Ty::Int) {
            self.store(slot, self.of(owner, value));
        }
    }

    fn visit_loop(&mut self, owner: Owner, local: LocalId, source: &Expr) {
        let range = match &source.kind {
            ExprKind::Range { from, to, inclusive } => {
                let ends = self.of(owner, from).join(self.of(owner, to));
                if *inclusive { ends.grown() } else { ends }
            }
            _ => Range::ANY,
        };
        self.store(Slot::Local(owner, local), if range.infinite { Range::ANY } else { range });
    }

    fn store(&mut self, slot: Slot, range: Range) {
        // Sharing lets a few nodes stand for more paths than a tally can count.
        let shared = matches!(slot, Slot::Result(pred) if self.spec.preds[pred].shared);
        let (known, growths) = self.slots.entry(slot).or_insert((Range::finite(0), 0));
        let mut joined = known.join(range);
        if joined == *known {
            return;
        }
        *growths += 1;
        if *growths > PATIENCE && joined.bits > known.bits {
            joined = joined.join(if joined.bits <= SMALL_BITS || joined.tally {
                Range::TALLY
            } else {
                Range::finite(127)
            });
        }
        *known = if shared && joined.tally { joined.join(Range::finite(127)) } else { joined };
        self.changed = true;
    }

    /// A slot that nothing was seen to fill may hold anything.
    pub fn slot(&self, slot: &Slot) -> Range {
        self.slots.get(slot).map_or(Range::ANY, |(range, _)| *range)
    }

    pub fn of(&self, owner: Owner, expr: &Expr) -> Range {
        if let Some(slot) = owner.source(expr) {
            return self.slots.get(&slot).map_or(Range::finite(0), |(range, _)| *range);
        }
        match &expr.kind {
            ExprKind::Int(value) => Range::of_number(*value),
            ExprKind::Read(place) => match place.scalar.map(|scalar| (scalar.repr, scalar.width)) {
                Some((Repr::Signed, width)) => Range::finite(width - 1),
                Some((Repr::Unsigned, width)) => Range::finite(width),
                _ => Range::ANY,
            },
            ExprKind::Cast(inner) => match inner.ty {
                Ty::Int => self.of(owner, inner),
                Ty::Bool => Range::finite(1),
                _ => Range::finite(63),
            },
            ExprKind::If(_, a, b) => self.of(owner, a).join(self.of(owner, b)),
            ExprKind::Arith(op, a, b) => self.of_arith(owner, *op, a, b),
            ExprKind::Builtin(Builtin::Len, _) => Range::TALLY,
            ExprKind::Builtin(Builtin::Abs, inner) => self.of(owner, inner).grown(),
            ExprKind::Pure(function, _) => {
                Range::of_type(self.spec, self.spec.pure[*function].result)
            }
            _ => Range::ANY,
        }
    }

    fn of_arith(&self, owner: Owner, op: Arith, left: &Expr, right: &Expr) -> Range {
        let (a, b) = (self.of(owner, left), self.of(owner, right));
        match (op, &right.kind) {
            (Arith::Min | Arith::Max, _) => a.join(b),
            (Arith::Add | Arith::Sub, _) => a.join(b).grown(),
            (Arith::Mul, _) => Range::finite(a.bits + b.bits + 1),
            (Arith::Div, ExprKind::Int(1..)) | (Arith::Shr, _) => Range { infinite: false, ..a },
            (Arith::Div, _) => Range { infinite: false, ..a.grown() },
            (Arith::Rem, _) => Range::finite(a.bits.min(b.bits)),
            (Arith::Shl, &ExprKind::Int(by @ 0..127)) => Range::finite(a.bits + by as u32),
            (Arith::Shl, _) => Range::finite(127),
            (Arith::BitAnd, ExprKind::Int(0..)) => Range::finite(b.bits),
            (Arith::BitAnd | Arith::BitOr | Arith::BitXor, _) => Range::finite(a.bits.max(b.bits)),
        }
    }
}

//! Compiles expressions on scalars and records, and the statements that own.

use heapwright_heap::{TypeId, Types, address};
use heapwright_shape::ir::{Arith, Compare, Expr, ExprKind, Place, Step, Ty};

use super::state::{State, narrow, widen};
use super::{Code, Walk, call, collections, references};

pub fn unknown() -> Code {
    Box::new(|state, _| state.give_up())
}

pub fn constant(value: i64) -> Code {
    Box::new(move |_, _| value)
}

pub fn is_scalar(ty: &Ty) -> bool {
    matches!(ty, Ty::Int | Ty::Bool | Ty::Ptr(_))
}

/// An expression that is often too simple to be worth a call.
pub enum Operand {
    Local(usize),
    Constant(i64),
    Code(Code),
}

impl Operand {
    pub fn of(expr: &Expr) -> Operand {
        let value = match expr.kind {
            ExprKind::Local(local) => return Operand::Local(local),
            ExprKind::Int(number) => narrow(number),
            ExprKind::Bool(truth) => Some(truth.into()),
            ExprKind::Null => Some(0),
            ExprKind::Symbol(symbol) => Some(address::of(symbol) as i64),
            _ => return Operand::Code(compound(expr)),
        };
        value.map_or_else(|| Operand::Code(unknown()), Operand::Constant)
    }

    #[inline(always)]
    pub fn get(&self, state: &mut State, walk: &Walk) -> i64 {
        match self {
            Operand::Local(local) => state.get(*local),
            Operand::Constant(value) => *value,
            Operand::Code(code) => code(state, walk),
        }
    }
}

pub fn compile(expr: &Expr) -> Code {
    match Operand::of(expr) {
        Operand::Local(local) => Box::new(move |state, _| state.get(local)),
        Operand::Constant(value) => constant(value),
        Operand::Code(code) => code,
    }
}

pub fn unary(a: &Expr, then: impl Fn(&mut State, i64) -> i64 + Send + Sync + 'static) -> Code {
    let a = Operand::of(a);
    Box::new(move |state, walk| {
        let a = a.get(state, walk);
        then(state, a)
    })
}

pub fn binary(
    a: &Expr,
    b: &Expr,
    then: impl Fn(&mut State, i64, i64) -> i64 + Send + Sync + 'static,
) -> Code {
    let (a, b) = (Operand::of(a), Operand::of(b));
    Box::new(move |state, walk| {
        let (a, b) = (a.get(state, walk), b.get(state, walk));
        then(state, a, b)
    })
}

/// Evaluates these onto the stack, and says where they start.
#[inline(always)]
pub fn push_all(operands: &[Operand], state: &mut State, walk: &Walk) -> usize {
    let start = state.top;
    for operand in operands {
        let value = operand.get(state, walk);
        state.push(value);
    }
    start
}

fn compound(expr: &Expr) -> Code {
    match &expr.kind {
        ExprKind::Read(place) => read(place),
        ExprKind::Address(place) => at(place, |state, _, base, bit| {
            state
                .or_give_up(narrow(i128::from(base) + i128::from(bit >> 3)).filter(|&sum| sum >= 0))
        }),
        &ExprKind::Container { ref pointer, offset, .. } => unary(pointer, move |state, inner| {
            let outer = inner.checked_sub_unsigned(offset).filter(|&outer| outer >= 0);
            if inner == 0 { 0 } else { state.or_give_up(outer) }
        }),
        // A negative number is another as a pointer, and infinity is none.
        ExprKind::Cast(inner) => unary(inner, |state, value| {
            state.or_give_up((0..i64::MAX).contains(&value).then_some(value))
        }),
        ExprKind::Not(inner) => unary(inner, |_, truth| (truth == 0).into()),
        &ExprKind::Arith(op, ref a, ref b) => arith(op, a, b),
        &ExprKind::Compare(op, ref a, ref b) if is_scalar(&a.ty) => compare(op, a, b),
        ExprKind::And(a, b) => choice(a, Operand::of(b), Operand::Constant(0)),
        ExprKind::Or(a, b) => choice(a, Operand::Constant(1), Operand::of(b)),
        ExprKind::If(condition, a, b) => choice(condition, Operand::of(a), Operand::of(b)),
        ExprKind::Record(fields) => record(fields),
        &ExprKind::Member(ref record, index) => unary(record, move |state, record| {
            state.places(record).nth(index).map_or(0, |place| state.items[place])
        }),
        &ExprKind::Pred(pred, ref args) => {
            let args: Vec<Operand> = args.iter().map(Operand::of).collect();
            Box::new(move |state, walk| {
                let base = push_all(&args, state, walk);
                call(state, walk, pred, base)
            })
        }
        &ExprKind::Reference(operator, ref of) => references::compile(operator, of),
        _ => collections::compile(expr).unwrap_or_else(unknown),
    }
}

fn arith(op: Arith, a: &Expr, b: &Expr) -> Code {
    binary(a, b, move |state, a, b| match (op, i32::try_from(a), i32::try_from(b)) {
        (Arith::Add, Ok(_), Ok(_)) => a + b,
        (Arith::Sub, Ok(_), Ok(_)) => a - b,
        _ => state.or_give_up(op.apply(widen(a), widen(b)).ok().and_then(narrow)),
    })
}

fn compare(op: Compare, a: &Expr, b: &Expr) -> Code {
    match op {
        Compare::Eq => binary(a, b, |_, a, b| (a == b).into()),
        Compare::Ne => binary(a, b, |_, a, b| (a != b).into()),
        Compare::Lt => binary(a, b, |_, a, b| (a < b).into()),
        _ => binary(a, b, move |_, a, b| op.accepts(a.cmp(&b)).into()),
    }
}

fn choice(condition: &Expr, then: Operand, otherwise: Operand) -> Code {
    let condition = Operand::of(condition);
    Box::new(move |state, walk| match condition.get(state, walk) {
        0 => otherwise.get(state, walk),
        _ => then.get(state, walk),
    })
}

fn record(fields: &[(usize, Expr)]) -> Code {
    let fields: Vec<_> = fields.iter().map(|(index, field)| (*index, Operand::of(field))).collect();
    Box::new(move |state, walk| {
        let start = state.items.len();
        fields.iter().for_each(|_| state.items.push(0));
        let record = state.packed_from(start);
        for (index, field) in &fields {
            state.items[start + index] = field.get(state, walk);
        }
        record
    })
}

/// A place, ready to be found.
struct Site {
    base: Operand,
    target: TypeId,
    bit: i64,
    /// Each with its stride in bytes, and the length of its array.
    indexes: Vec<(Operand, u64, Option<u64>)>,
}

impl Site {
    fn of(place: &Place) -> Site {
        let indexes = place.path.iter().filter_map(|step| match step {
            Step::Element { index, stride, length } => Some((Operand::of(index), *stride, *length)),
            _ => None,
        });
        let target = place.base.ty.target().unwrap_or(Types::VOID);
        Site {
            base: Operand::of(&place.base),
            target,
            bit: place.bit as i64,
            indexes: indexes.collect(),
        }
    }

    /// Its base, and how many bits on from that it starts.
    #[inline(always)]
    fn find(&self, state: &mut State, walk: &Walk) -> (i64, i64) {
        let (base, mut bit) = (self.base.get(state, walk), self.bit);
        if walk.is_miscast(base, self.target) {
            state.give_up();
        }
        for (index, stride, length) in &self.indexes {
            let index = index.get(state, walk);
            let fits = length.is_none_or(|length| (index as u64) < length);
            bit = state.or_give_up(moved(bit, index, *stride).filter(|_| fits));
        }
        (base, bit)
    }
}

fn moved(bit: i64, count: i64, stride: u64) -> Option<i64> {
    bit.checked_add(count.checked_mul(8)?.checked_mul(stride.try_into().ok()?)?)
}

fn at(
    place: &Place,
    then: impl Fn(&mut State, &Walk, i64, i64) -> i64 + Send + Sync + 'static,
) -> Code {
    let site = Site::of(place);
    Box::new(move |state, walk| {
        let (base, bit) = site.find(state, walk);
        then(state, walk, base, bit)
    })
}

fn read(place: &Place) -> Code {
    match place.scalar {
        Some(scalar) => {
            at(place, move |state, walk, base, bit| state.read(walk, base, bit, &scalar))
        }
        None => unknown(),
    }
}

pub fn own(types: &Types, place: &Place) -> Code {
    let align = match place.base.ty {
        Ty::Ptr(target) if place.path.is_empty() => types[target].align.max(1) as i64,
        _ => 1,
    };
    let width = place.width;
    at(place, move |state, walk, base, bit| match base & (align - 1) {
        0 => state.own(walk, base, bit, width),
        _ => state.give_up(),
    })
}

pub fn own_range(types: &Types, first: &Place, ends: [&Expr; 2], length: Option<u64>) -> Code {
    let (site, [from, to], stride) = (Site::of(first), ends.map(Operand::of), types[first.ty].size);
    Box::new(move |state, walk| {
        let (from, to) = (from.get(state, walk), to.get(state, walk));
        if to <= from {
            return 0;
        }
        let (base, bit) = site.find(state, walk);
        let fits = length.is_none_or(|length| from >= 0 && to as u64 <= length);
        match moved(bit, from, stride).zip(moved(bit, to, stride)).filter(|_| fits) {
            Some((start, end)) => state.own(walk, base, start, end.abs_diff(start)),
            None => state.give_up(),
        }
    })
}

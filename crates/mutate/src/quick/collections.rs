//! Compiles expressions on sequences and sets. A set's elements ascend, and are scalars.

use heapwright_shape::ir::{Builtin, Expr, ExprKind, LocalId, Ty};

use super::Code;
use super::expr::{Operand, binary, constant, is_scalar, push_all, unary};
use super::state::State;

fn is_flat(ty: &Ty) -> bool {
    matches!(ty, Ty::Seq(element) | Ty::Set(element) if is_scalar(element))
}

/// `None` for what only the plain evaluator knows.
pub fn compile(expr: &Expr) -> Option<Code> {
    let is_set = matches!(expr.ty, Ty::Set(_));
    if is_set && !is_flat(&expr.ty) {
        return None;
    }
    Some(match &expr.kind {
        ExprKind::Collection(items) if items.is_empty() => constant(0),
        ExprKind::Collection(items) => {
            let items: Vec<Operand> = items.iter().map(Operand::of).collect();
            Box::new(move |state, walk| {
                let (start, first) = (push_all(&items, state, walk), state.items.len());
                let all = state.gather(start);
                if is_set { state.set_from(first) } else { all }
            })
        }
        &ExprKind::Range { ref from, ref to, inclusive } => {
            binary(from, to, move |state, from, to| {
                let (first, numbers) =
                    (state.items.len(), from..to.saturating_add(inclusive.into()));
                let is_finite = from > -i64::MAX && to < i64::MAX;
                if state.spend(if is_finite { numbers.size_hint().0 } else { usize::MAX }) {
                    state.items.extend(numbers);
                }
                state.packed_from(first)
            })
        }
        ExprKind::Join(a, b) => binary(a, b, move |state, a, b| state.join(a, b, is_set)),
        &ExprKind::Compare(op, ref a, ref b) if is_flat(&a.ty) => {
            binary(a, b, move |state, a, b| {
                op.accepts(state.elements(a).cmp(state.elements(b))).into()
            })
        }
        ExprKind::In(item, list) if is_scalar(&item.ty) => contains(item, list),
        ExprKind::Index(list, index) => binary(list, index, |state, list, index| {
            let item =
                usize::try_from(index).ok().and_then(|index| state.elements(list).get(index));
            state.or_give_up(item.copied())
        }),
        ExprKind::Comprehension { local, source, filter, item } => {
            comprehension(*local, source, filter.as_deref(), item)
        }
        ExprKind::Builtin(builtin, of) => return apply(*builtin, of),
        _ => return None,
    })
}

fn contains(item: &Expr, list: &Expr) -> Code {
    let listed = match &list.kind {
        ExprKind::Collection(items) => items
            .iter()
            .map(|item| match Operand::of(item) {
                Operand::Constant(value) => Some(value),
                _ => None,
            })
            .collect::<Option<Vec<i64>>>(),
        _ => None,
    };
    match listed {
        Some(listed) => unary(item, move |_, item| listed.contains(&item).into()),
        None => binary(item, list, |state, item, list| state.elements(list).contains(&item).into()),
    }
}

fn comprehension(local: LocalId, source: &Expr, filter: Option<&Expr>, item: &Expr) -> Code {
    let (source, filter, item) = (Operand::of(source), filter.map(Operand::of), Operand::of(item));
    Box::new(move |state, walk| {
        let (source, start) = (source.get(state, walk), state.top);
        for place in state.places(source) {
            state.set(local, state.items[place]);
            if state.spend(1) && filter.as_ref().is_none_or(|filter| filter.get(state, walk) != 0) {
                let value = item.get(state, walk);
                state.push(value);
            }
        }
        state.gather(start)
    })
}

fn apply(builtin: Builtin, of: &Expr) -> Option<Code> {
    Some(match builtin {
        Builtin::Abs => unary(of, |_, number| number.abs()),
        Builtin::Len => unary(of, |state, list| state.places(list).len() as i64),
        _ if !is_flat(&of.ty) => return None,
        Builtin::Min => {
            unary(of, |state, list| state.or_give_up(state.elements(list).iter().copied().min()))
        }
        Builtin::Max => {
            unary(of, |state, list| state.or_give_up(state.elements(list).iter().copied().max()))
        }
        Builtin::Sort => unary(of, |state, list| {
            let first = state.copy(list);
            state.items[first..].sort_unstable();
            state.packed_from(first)
        }),
        Builtin::Set => unary(of, |state, list| {
            let first = state.copy(list);
            state.set_from(first)
        }),
        Builtin::Sum | Builtin::Reverse | Builtin::Flatten => return None,
    })
}

impl State {
    fn elements(&self, list: i64) -> &[i64] {
        &self.items[self.places(list)]
    }

    /// Adds a collection's elements to the items, and says where they start.
    #[inline]
    fn copy(&mut self, list: i64) -> usize {
        let first = self.items.len();
        // They are too few to be worth a call of `memmove`.
        self.places(list).for_each(|place| self.items.push(self.items[place]));
        first
    }

    #[inline]
    fn join(&mut self, a: i64, b: i64, is_set: bool) -> i64 {
        if self.places(a).is_empty() || !self.spend(0) {
            return b;
        } else if self.places(b).is_empty() {
            return a;
        }
        let first = self.copy(a);
        self.copy(b);
        if is_set { self.set_from(first) } else { self.packed_from(first) }
    }

    /// The items from `first` on, as a set.
    #[inline]
    fn set_from(&mut self, first: usize) -> i64 {
        if !self.items[first..].is_sorted_by(|a, b| a < b) {
            let mut elements = self.items.split_off(first);
            elements.sort_unstable();
            elements.dedup();
            self.items.extend(elements);
        }
        self.packed_from(first)
    }
}

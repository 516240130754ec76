//! Compiles what Java adds: boxes, class tests, lengths, and owning an object of any class.

use heapwright_eval::Violation;
use heapwright_heap::{Boxed, Object, TypeId, Types};
use heapwright_shape::FailureKind;
use heapwright_shape::ir::{Expr, Reference};

use super::expr::{Operand, unknown};
use super::state::{End, State, narrow};
use super::{Code, Walk};

impl Walk<'_> {
    #[inline]
    fn object(&self, reference: i64) -> Option<&Object> {
        let heap = &self.input.heap;
        heap.locate(reference as u64).map(|(object, _)| &heap.objects[object])
    }

    #[inline(always)]
    pub fn is_miscast(&self, reference: i64, class: TypeId) -> bool {
        self.classes.is_some_and(|types| {
            self.object(reference).is_some_and(|object| !types.extends(object.ty, class))
        })
    }
}

fn with(
    of: &Expr,
    then: impl Fn(&mut State, &Walk, &Types, i64) -> i64 + Send + Sync + 'static,
) -> Code {
    let of = Operand::of(of);
    Box::new(move |state, walk| match (of.get(state, walk), walk.classes) {
        (value, Some(types)) => then(state, walk, types, value),
        (_, None) => state.give_up(),
    })
}

/// Null fails.
fn follow(
    of: &Expr,
    then: impl Fn(&Walk, &Types, i64) -> Option<i64> + Send + Sync + 'static,
) -> Code {
    with(of, move |state, walk, types, reference| {
        if reference == 0 {
            state.end.get_or_insert(End::Failed(Violation::Other(FailureKind::Null)));
        }
        state.or_give_up(then(walk, types, reference))
    })
}

pub fn compile(operator: Reference, of: &Expr) -> Code {
    match operator {
        Reference::Is(class) => with(of, move |_, walk, types, reference| {
            let object = walk.object(reference).map(|object| object.ty);
            let exact = object.or_else(|| types.class_of_box(reference as u64));
            exact.is_some_and(|exact| types.extends(exact, class)).into()
        }),
        Reference::Box(kind) => with(of, move |state, _, types, number| {
            let fits = number.abs() < i64::MAX && types.box_range(kind).contains(&number.into());
            state.or_give_up(fits.then(|| kind.word(number.into()) as i64))
        }),
        Reference::Unbox => follow(of, |_, _, word| narrow(Boxed::number_of(word as u64)?.1)),
        Reference::Length => follow(of, |walk, types, array| {
            let array = walk.object(array)?;
            Some(i64::from(array.size) / types[types.element(array.ty)?].size as i64)
        }),
        Reference::Chars | Reference::Text => unknown(),
    }
}

pub fn own(reference: &Expr) -> Code {
    let class = reference.ty.target().unwrap_or(Types::VOID);
    with(reference, move |state, walk, _, reference| match walk.object(reference) {
        _ if walk.is_miscast(reference, class) => state.give_up(),
        object => state.own(walk, reference, 0, object.map_or(0, |of| u64::from(of.size) * 8)),
    })
}

//! Checks an op's contract on a call that the machine has made.

use heapwright_eval::{Evaluator, Failure, Stop, Walk};
use heapwright_heap::{Instance, Types, address};
use heapwright_machine::{Class, Value};
use heapwright_shape::FailureKind;

use crate::error::Error;
use crate::search::Search;
use crate::world::{Choice, Return, Scene, Thrown, World};

/// A call, as its contract sees it.
pub struct Checked {
    pub before: Walk,
    /// The input's objects keep their numbers. The arguments are the parameters, then the result.
    pub after: Instance,
    pub failure: Option<Failure>,
}

impl Search<'_> {
    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { spec: &self.library.relaxed, pure: self.pure }
    }

    pub(crate) fn before(&self, op: usize, input: &Instance) -> Walk {
        self.evaluator().before(&self.library.relaxed.ops[op], input)
    }

    /// Whether a call keeps its contract. `world` is as the call left it.
    pub(crate) fn holds(
        &self,
        world: &World,
        scene: &Scene,
        choice: &Choice,
        returned: &Return,
    ) -> Result<bool, Error> {
        if !self.library.has_contracts {
            return Ok(true);
        }
        let (input, op) = (choice.input(scene), &self.library.relaxed.ops[choice.op]);
        let (after, made) = aftermath(world, choice.op, &input, returned);
        let result = returned.result.and(after.args.last().copied());
        Ok(returned.thrown.is_none()
            && self.evaluator().keeps(op, &input, (&after.heap, result), made)
            || self.check(world, choice.op, &input, returned)?.failure.is_none())
    }

    /// As [`holds`](Self::holds), with the whole story.
    pub(crate) fn check(
        &self,
        world: &World,
        op: usize,
        input: &Instance,
        returned: &Return,
    ) -> Result<Checked, Error> {
        let (mut before, contract) = (self.before(op, input), &self.library.relaxed.ops[op]);
        let clause = if let Some(Thrown::Expected(at)) = returned.thrown { Some(at) } else { None };
        before.catch(&contract.call.throws, clause);
        let (mut after, answerable) = aftermath(world, op, input, returned);
        let result = returned.result.and(after.args.last().copied());
        let walk = |after: &Instance| {
            self.evaluator().after(contract, &before, &after.heap, result, false)
        };
        let mut outcome = walk(&after);
        if outcome.failure().is_some_and(|failure| failure.kind == FailureKind::Leak) {
            // What the op never owned is another structure's, or the library's.
            let mut own = after.clone();
            for (index, object) in own.heap.objects.iter_mut().enumerate() {
                let owns = |walk: &Walk| walk.owned.binary_search(&index).is_ok();
                let is_symbol = index < self.spec.schema.symbols.len();
                let is_made = answerable.contains(&index);
                object.freed |= !(is_symbol || is_made || owns(&before) || owns(&outcome));
            }
            outcome = walk(&own);
        }
        for (object, ty) in after.heap.objects.iter_mut().zip(&outcome.types) {
            object.ty = ty.filter(|_| object.ty == Types::VOID).unwrap_or(object.ty);
        }
        match outcome.outcome {
            Ok(_) => Ok(Checked { before, after, failure: None }),
            Err(Stop::Failed(failure)) => Ok(Checked { before, after, failure: Some(*failure) }),
            Err(Stop::NotModelled { what, span }) => {
                Err(Error::NotModelled { what, span: Some(span) })
            }
        }
    }
}

/// The heap after a call, and which of its objects the call allocated and did not free.
fn aftermath(
    world: &World,
    op: usize,
    input: &Instance,
    returned: &Return,
) -> (Instance, std::ops::Range<usize>) {
    let (machine, spec, mut image) =
        (&world.machine, &world.library.relaxed, returned.image.clone());
    let made = returned.first_made..machine.memory.object_count();
    let made = made.filter_map(|object| machine.memory.extent(address::of(object)));
    let made = made.filter(|extent| extent.live && extent.class == Class::Allocated);
    image.addresses.extend(made.filter(|_| !world.library.is_java()).map(|extent| extent.start));
    let answerable = returned.image.addresses.len()..image.addresses.len();
    let is_pointer = |(_, ty)| spec.schema.types.pointee(ty).is_some();
    let pointer = returned.result.filter(|_| spec.ops[op].call.result.is_some_and(is_pointer));
    let roots = Vec::from_iter(pointer.map(|address| Value::of(address as u64)));
    let mut after = machine.export(&spec.schema, &mut image, &roots);
    let result = after.args.pop().or(returned.result);
    after.args = input.args.iter().copied().chain(result).collect();
    for (object, old) in after.heap.objects.iter_mut().zip(&input.heap.objects) {
        object.ty = old.ty;
    }
    (after, answerable)
}

//! Walks that give a verdict and no story. They go on past false checks, and build no text.

use std::ops::Range;

use heapwright_heap::{Heap, Instance, Scalar, TypeId};
use heapwright_shape::ir::{Op, PredId, Stmt, Ty, ValuesId};
use heapwright_shape::{FailureKind, Span};

use crate::evaluator::{Evaluator, parameters};
use crate::outcome::{Failure, Outcome, Stop};
use crate::value::Value;
use crate::walker::Walker;

/// A check may be all that ends a walk, so once one has failed only this many statements follow.
const STATEMENTS_AFTER_FAILURE: u32 = 1 << 16;

/// One reason why a predicate rejects a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Violation<'a> {
    /// `clause` is the first conjunct of the check that is false.
    Check {
        name: &'a str,
        clause: Span,
    },
    /// `aliased`, by a pointer to what a caller owns.
    Cycle,
    /// `aliased` in any other way.
    Sharing,
    Other(FailureKind),
}

impl<'a> Violation<'a> {
    /// The name of the check, or of the kind of failure.
    pub fn name(self) -> &'a str {
        match self {
            Violation::Check { name, .. } => name,
            Violation::Cycle | Violation::Sharing => FailureKind::Aliased.name(),
            Violation::Other(kind) => kind.name(),
        }
    }

    /// As [`name`](Self::name), but it tells a cycle from sharing.
    pub fn label(self) -> &'a str {
        match self {
            Violation::Cycle => "cycle",
            Violation::Sharing => "sharing",
            other => other.name(),
        }
    }
}

/// A scalar on which a verdict rests.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub object: usize,
    /// Measured from the start of the object.
    pub scalar: Scalar,
    pub values: Option<ValuesId>,
    pub role: Role,
}

/// What the walk took a scalar for, which a cast can make other than its type says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Number,
    /// To this type.
    Pointer(TypeId),
    /// A byte of a string, before its end.
    Letter,
}

impl Role {
    pub fn of(ty: &Ty) -> Role {
        if let Ty::Ptr(target) = ty { Role::Pointer(*target) } else { Role::Number }
    }
}

/// What a judging walk is asked for besides its violations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inquiry {
    #[default]
    Verdict,
    /// List what is read.
    Readings,
    /// Walk shared objects again, as a validator without a visited set would.
    Unfolded,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement<'a> {
    /// In the order met, with repeats. A failure that is no check ends the walk.
    pub violations: Vec<Violation<'a>>,
    /// What stopped the walk before anything had failed, so that there is no verdict.
    pub undecided: Option<(String, Span)>,
    pub readings: Vec<Reading>,
}

pub(crate) struct Judging<'a> {
    pub inquiry: Inquiry,
    pub judgement: Judgement<'a>,
    statements_left: u32,
}

impl<'a> Evaluator<'a> {
    /// Every check that an input fails, up to the first failure of another kind. `assume` is
    /// ignored, since it narrows what is generated and not what is valid.
    pub fn judge(&self, pred: PredId, input: &Instance, inquiry: Inquiry) -> Judgement<'a> {
        let mut walker = self.judging(&input.heap, inquiry);
        let root = &self.spec.preds[pred];
        let outcome = parameters(&root.body, input, root.span, false)
            .and_then(|args| walker.call(pred, args, root.span));
        let mut judgement = walker.judging.map(|judging| judging.judgement).unwrap_or_default();
        match outcome {
            Err(Stop::Failed(failure)) if failure.kind != FailureKind::Aliased => {
                judgement.violations.push(Violation::Other(failure.kind));
            }
            Err(Stop::NotModelled { what, span }) if judgement.violations.is_empty() => {
                judgement.undecided = Some((what, span));
            }
            _ => {}
        }
        judgement
    }

    /// Whether a call surely keeps its contract; [`after`](Self::after) says why not. Only the
    /// objects that the op owned, and those that the call `made`, can leak.
    pub fn keeps(
        &self,
        op: &'a Op,
        input: &Instance,
        (after, result): (&Heap, Option<i128>),
        made: Range<usize>,
    ) -> bool {
        let Ok(mut variables) = parameters(&op.body, input, op.span, false) else { return false };
        variables.resize(op.body.locals.len(), Value::Unit);
        if let Some(((local, _), result)) = op.call.result.zip(result) {
            variables[local] = Value::bare(&op.body.locals[local].ty, result);
        }
        let mut above = self.judging(&input.heap, Inquiry::Verdict);
        above.frame.locals = variables;
        if !above.passes(&op.body.stmts) {
            return false;
        }
        let mut below = self.judging(after, Inquiry::Verdict);
        below.frame.locals = std::mem::take(&mut above.frame.locals);
        let owned = (self.spec.schema.symbols.len()..input.heap.objects.len())
            .filter(|&object| above.usage[object].route.is_some());
        let may_leak = !self.spec.schema.types.is_java();
        below.passes(&op.after)
            && (owned.chain(made).filter(|_| may_leak))
                .all(|object| after.objects[object].freed || below.usage[object].route.is_some())
    }

    fn judging<'h>(&self, heap: &'h Heap, inquiry: Inquiry) -> Walker<'a, 'h> {
        let mut walker = Walker::new(*self, heap);
        let (judgement, statements_left) = (Judgement::default(), STATEMENTS_AFTER_FAILURE);
        walker.judging = Some(Judging { inquiry, judgement, statements_left });
        walker.assumes = false;
        walker
    }
}

impl<'a> Walker<'a, '_> {
    fn passes(&mut self, stmts: &'a [Stmt]) -> bool {
        self.block(stmts).is_ok()
            && self.judging.as_ref().is_some_and(|of| of.judgement.violations.is_empty())
    }

    /// Whether this walk must be able to say how it failed.
    #[inline]
    pub fn explains(&self) -> bool {
        self.judging.is_none()
    }

    /// A failure without a story, if the walk needs none.
    pub fn terse(&self, kind: FailureKind, span: Span) -> Option<Stop> {
        (!self.explains()).then(|| Failure::bare(kind, span).into())
    }

    pub fn violated(&mut self, violation: Violation<'a>) {
        if let Some(judging) = &mut self.judging {
            judging.judgement.violations.push(violation);
        }
    }

    /// Notes an `own` of what the call `owner` has claimed, and says whether the walk goes on.
    pub fn aliased(&mut self, owner: u64) -> bool {
        let is_cycle = self.callers.binary_search_by_key(&owner, |frame| frame.serial).is_ok();
        self.violated(if is_cycle { Violation::Cycle } else { Violation::Sharing });
        !is_cycle && self.judging.as_ref().is_some_and(|of| of.inquiry == Inquiry::Unfolded)
    }

    /// What has been read so far, if that is asked for.
    #[inline]
    pub fn readings(&mut self) -> Option<&mut Vec<Reading>> {
        let judging = self.judging.as_mut().filter(|of| of.inquiry == Inquiry::Readings)?;
        Some(&mut judging.judgement.readings)
    }

    /// Notes every scalar of the object at `address`, for a reader that cannot be watched.
    pub fn read_whole(&mut self, address: u64) {
        let (spec, heap) = (self.spec, self.heap);
        let (Some(readings), Some((object, _))) = (self.readings(), heap.locate(address)) else {
            return;
        };
        let (types, found) = (&spec.schema.types, heap.objects[object]);
        readings.extend(types.leaves(found.ty, found.size.into()).into_iter().map(|leaf| {
            let role = types.pointee(leaf.scalar.ty).map_or(Role::Number, Role::Pointer);
            let values = spec.values_at(found.ty, leaf.scalar.bit);
            Reading { object, scalar: leaf.scalar, values, role }
        }));
    }

    #[inline]
    pub fn spend_statement(&mut self, span: Span) -> Outcome<()> {
        match &mut self.judging {
            Some(judging) if !judging.judgement.violations.is_empty() => {
                let left = judging.statements_left.checked_sub(1);
                judging.statements_left = left.ok_or_else(|| Stop::not_modelled("", span))?;
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

//! Turns the state of a walk that has failed into a [`Failure`].

mod check;
mod leak;
mod pointer;
mod seen;

use heapwright_heap::{Heap, Types};
use heapwright_shape::ir::{Expr, ExprKind, Pred, Ty};
use heapwright_shape::{FailureKind, Span};

use crate::outcome::{Failure, Stop};
use crate::route::Route;
use crate::show::{self, object_name};
use crate::value::{Pointer, Value};
use crate::walker::{Frame, Walker};
use crate::wording;

pub(crate) use seen::Seen;

/// How many calls are kept at each end of a long stack.
const KEPT_CALLS: usize = 5;

/// A walk that has failed, with its heap as the reader should see it.
pub(crate) struct Scene<'w, 'a> {
    walker: &'w Walker<'a, 'w>,
    /// Objects that a call allocated have the types at which the walk used them.
    heap: Heap,
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Failed(Box::new(failure))
    }
}

impl<'a> Walker<'a, '_> {
    /// Source text, on one line.
    pub fn text(&self, span: Span) -> String {
        self.spec.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn scene(&self) -> Scene<'_, 'a> {
        let mut heap = Heap { objects: self.heap.objects.clone(), ..Heap::default() };
        for (object, usage) in heap.objects.iter_mut().zip(&self.usage) {
            if object.ty == Types::VOID {
                object.ty = usage.ty.unwrap_or(Types::VOID);
            }
        }
        Scene { walker: self, heap }
    }

    pub fn undefined(&self, span: Span, why: &str) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Undefined, span) {
            return stop;
        }
        let text = self.text(span);
        let message = wording::undefined(&text, why);
        self.scene().in_statement(FailureKind::Undefined, span, message).into()
    }

    pub fn cycle(&self, pred: &Pred, args: &[Value], span: Span) -> Stop {
        if let Some(stop) = self.terse(FailureKind::Cycle, span) {
            return stop;
        }
        let scene = self.scene();
        let call = scene.call(pred, args);
        let message = wording::cycle(&call, pred.shared);
        let kind = FailureKind::Cycle;
        match scene.first_pointer(args) {
            Some(pointer) => scene.at_pointer(kind, span, message, pointer).into(),
            None => scene.in_statement(kind, span, message).into(),
        }
    }
}

impl Scene<'_, '_> {
    pub fn name(&self, object: usize) -> String {
        object_name(&self.walker.spec.schema, &self.heap, object)
    }

    /// A failure that points at nothing in the heap.
    pub fn failure(&self, kind: FailureKind, span: Span, message: String) -> Failure {
        Failure { message, calls: self.calls(), ..Failure::bare(kind, span) }
    }

    /// A failure that lies in what the current statement has evaluated.
    fn in_statement(&self, kind: FailureKind, span: Span, message: String) -> Failure {
        let object = self.subject();
        Failure {
            path: object.and_then(|object| self.path(object)),
            object,
            fields: self.walker.frame.seen.fields(),
            values: self.values(),
            ..self.failure(kind, span, message)
        }
    }

    /// A failure that lies in a pointer, and so in the object that holds it.
    fn at_pointer(&self, kind: FailureKind, span: Span, message: String, bad: &Pointer) -> Failure {
        let holder = bad.route.holder();
        Failure {
            path: Some(bad.route.to_string()),
            object: holder.map(|(object, _)| object).or(self.target(bad)),
            fields: holder.into_iter().collect(),
            values: self.values(),
            ..self.failure(kind, span, message)
        }
    }

    /// The object that the current statement is about: for choice, one that this call owns.
    fn subject(&self) -> Option<usize> {
        let Walker { frame, footprint, .. } = self.walker;
        let fields = frame.seen.fields();
        let own_field = fields.iter().find(|&&(object, bit)| {
            footprint.overlap(object, bit..bit + 1).is_some_and(|claim| claim.frame == frame.serial)
        });
        (own_field.map(|&(object, _)| object))
            // An op's spare node is no more to blame than the rest.
            .or(frame.subject.filter(|_| frame.pred.is_some()))
            .or(fields.first().map(|&(object, _)| object))
            .or_else(|| self.target(self.first_pointer(self.arguments(frame))?))
    }

    fn path(&self, object: usize) -> Option<String> {
        let owned = self.walker.usage[object].route.as_ref();
        let passed = || {
            let pointer = self.first_pointer(self.arguments(&self.walker.frame))?;
            (self.target(pointer) == Some(object)).then_some(&pointer.route)
        };
        owned.or_else(passed).map(Route::to_string)
    }

    fn target(&self, pointer: &Pointer) -> Option<usize> {
        self.heap.locate(pointer.address).map(|(object, _)| object)
    }

    /// The first of these values that points to an object.
    fn first_pointer<'v>(&self, values: &'v [Value]) -> Option<&'v Pointer> {
        values.iter().find_map(|value| match value {
            Value::Ptr(pointer) if self.target(pointer).is_some() => Some(pointer),
            _ => None,
        })
    }

    fn arguments<'f>(&self, frame: &'f Frame) -> &'f [Value] {
        frame.arguments(self.walker.spec)
    }

    fn show(&self, ty: &Ty, value: &Value) -> String {
        show::show(&self.walker.spec.schema, &self.heap, ty, value)
    }

    /// An expression's text and its value.
    fn entry(&self, expr: &Expr, value: &Value) -> (String, String) {
        let scalar = if let ExprKind::Read(place) = &expr.kind { place.scalar } else { None };
        let shown = match (scalar, value) {
            (Some(scalar), Value::Int(number)) => {
                show::stored_integer(&self.walker.spec.schema.types, &scalar, *number)
            }
            _ => self.show(&expr.ty, value),
        };
        (self.walker.text(expr.span), shown)
    }

    fn values(&self) -> Vec<(String, String)> {
        let mut values = Vec::new();
        for (expr, value) in self.walker.frame.seen.values() {
            add_new(&mut values, self.entry(expr, value));
        }
        values
    }

    fn call(&self, pred: &Pred, args: &[Value]) -> String {
        let shown: Vec<_> = (pred.body.locals.iter().zip(args))
            .map(|(local, value)| format!("{}: {}", local.name, self.show(&local.ty, value)))
            .collect();
        format!("{}({})", pred.name, shown.join(", "))
    }

    fn calls(&self) -> Vec<String> {
        let Walker { callers, frame, spec, .. } = self.walker;
        let running: Vec<_> = (callers.iter().chain([frame]))
            .filter_map(|frame| Some((&spec.preds[frame.pred?], self.arguments(frame))))
            .collect();
        let shown = |calls: &[(&Pred, &[Value])]| -> Vec<String> {
            calls.iter().map(|(pred, args)| self.call(pred, args)).collect()
        };
        match running.len().saturating_sub(2 * KEPT_CALLS) {
            0 | 1 => shown(&running),
            hidden => {
                let (outer, inner) = (&running[..KEPT_CALLS], &running[KEPT_CALLS + hidden..]);
                [shown(outer), vec![format!("… {hidden} more calls")], shown(inner)].concat()
            }
        }
    }
}

/// Adds an entry, unless it is there already or says no more than `0 = 0`.
fn add_new(values: &mut Vec<(String, String)>, entry: (String, String)) {
    if entry.0 != entry.1 && !values.contains(&entry) {
        values.push(entry);
    }
}

//! What a walk gives back: its result or why it stopped, and what it learnt about the heap.

use heapwright_heap::TypeId;
use heapwright_shape::ir::{Throws, Ty};
use heapwright_shape::{FailureKind, Span};

use crate::route::Route;
use crate::value::Value;

/// One run of a predicate, or of one half of an op. If it stopped, this holds what came before.
#[derive(Clone, Debug)]
pub struct Walk {
    pub outcome: Result<Value, Stop>,
    /// The sum of the `size` statements if any can be reached; otherwise the number of objects
    /// claimed by `own` in the bodies of recursive predicates.
    pub size: i128,
    /// The objects owned at least in part, in ascending order.
    pub owned: Vec<usize>,
    /// For each object, the outermost type at which the walk used it.
    pub types: Vec<Option<TypeId>>,
    /// From [`before`](crate::Evaluator::before): the source text, type and value of each argument
    /// of the call that is not a bare word, not yet converted to the parameter's C type.
    pub arguments: Vec<(String, Ty, Value)>,
    /// The op's variables.
    pub(crate) variables: Vec<Value>,
    /// For each object, the way by which it was first owned.
    pub(crate) routes: Vec<Option<Route>>,
}

impl Walk {
    /// After the statements above a call: whether it must throw this.
    pub fn expects(&self, throws: &Throws) -> bool {
        matches!(self.variables.get(throws.expected), Some(Value::Bool(true)))
    }

    /// Says, for the statements below the call, which of its exceptions it threw.
    pub fn catch(&mut self, all: &[Throws], thrown: Option<usize>) {
        for (clause, throws) in all.iter().enumerate() {
            if let Some(variable) = self.variables.get_mut(throws.thrown) {
                *variable = Value::Bool(thrown == Some(clause));
            }
        }
    }

    /// The failure that ended it, if one did.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Err(Stop::Failed(failure)) => Some(failure),
            _ => None,
        }
    }
}

/// "The heap is wrong" is kept apart from "the evaluator cannot tell".
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Failed(Box<Failure>),
    /// `what` is a noun phrase: "an integer of more than 127 bits".
    NotModelled {
        what: String,
        span: Span,
    },
}

impl Stop {
    pub(crate) fn not_modelled(what: impl Into<String>, span: Span) -> Stop {
        Stop::NotModelled { what: what.into(), span }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// The name of the check. An `assume` fails as a check that is named by its text.
    pub check: Option<String>,
    pub span: Span,
    /// One sentence, without a full stop.
    pub message: String,
    /// From an argument or a global to the offending object, as the walk got there:
    /// `t.root.left.right`. A long run of one step is written `.next{40}`.
    pub path: Option<String>,
    /// What to mark in a picture: the node whose check failed, or what holds the bad pointer.
    pub object: Option<usize>,
    /// The object and bit offset of each scalar that the condition read, or of the bad pointer.
    pub fields: Vec<(usize, u64)>,
    /// The source text and shown value of the variables, reads and calls in the condition.
    pub values: Vec<(String, String)>,
    /// The running predicates with their arguments, outermost first.
    pub calls: Vec<String>,
}

impl Failure {
    /// One that says nothing but its kind and place.
    pub(crate) fn bare(kind: FailureKind, span: Span) -> Failure {
        let (check, message, path, object, fields, values, calls) = Default::default();
        Failure { kind, check, span, message, path, object, fields, values, calls }
    }
}

pub(crate) type Outcome<T> = Result<T, Stop>;

//! UML class models with OCL, in the format of USE: reads them, and judges their object diagrams.
//!
//! Internal to heapwright; this interface may change in any release.

mod check;
mod diagram;
mod eval;
pub mod expr;
mod judge;
mod load;
mod model;
mod rules;
pub mod snapshot;
pub mod soil;
mod syntax;
mod types;
mod value;

pub use check::lower_first;
pub use diagram::{Diagram, Link, Object, Objects, World};
pub use eval::{Evaluator, Obstacle, Stop, objects};
pub use load::{load, load_text, read_text};
pub use model::{
    Association, AssociationId, Attribute, AttributeId, Class, ClassId, End, Invariant, Model,
    Multiplicity, Operation, Whole,
};
pub use rules::{Demand, Judgement, Rule, RuleId, Violation};
pub use types::{Kind, Type};
pub use value::{Collection, Name, ObjectId, Open, Value};

use heapwright_shape::Diagnostic;

/// It is boxed because it travels up through every level of the parser and the checker.
type Checked<T> = Result<T, Box<Diagnostic>>;

fn error<T>(span: heapwright_shape::Span, message: impl Into<String>) -> Checked<T> {
    Err(Diagnostic::error(span, message).into())
}

//! Turns a validator, such as a `repOk`, into shape predicates that accept the same heaps.
//!
//! `read/` runs the validator's code on terms. Each recursive function and each loop over the input
//! becomes a *routine*: what it checks at one node, and which routines it calls on which links.
//! `fuse/` joins all the routines over one structure into a single walk, and writes that as text.
//!
//! Internal to heapwright; this interface may change in any release.

mod facts;
mod fuse;
mod outcome;
mod read;
mod term;

use heapwright_machine::Program;
use heapwright_shape::Spec;
use heapwright_shape::ir::{PredId, Stmt, StmtKind};

/// What stands in the way, as a clause: "it writes to its input".
pub type Obstacle = String;

pub struct Lifted {
    /// The predicate that takes the validator's place.
    pub name: String,
    /// Its declaration, and those of the predicates that it calls.
    pub text: String,
    /// The validator itself rejects a heap in which it comes to one object twice.
    pub rejects_sharing: bool,
}

/// `pred` is code. In Java, `program` has no method in the place of its call.
pub fn lift(spec: &Spec, program: &Program, pred: PredId) -> Result<Lifted, Obstacle> {
    let declared = &spec.preds[pred];
    let [Stmt { kind: StmtKind::Validate { function, .. }, .. }] = declared.body.stmts[..] else {
        return Err("it declares its size".into());
    };
    let (outcome, routines) = read::validator(spec, program, declared, &spec.pure[function])?;
    fuse::write(spec, declared, &outcome, &routines)
}

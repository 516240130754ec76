//! Shape predicates as the inductive definitions of other verifiers: VeriFast, and SL-COMP's SMT-LIB.
//!
//! `lower` turns each walk into a formula of separation logic, and a printer for each target
//! spells it. Internal to heapwright; this interface may change in any release.

mod layout;
mod library;
mod logic;
mod lower;
mod names;
mod prose;
mod smtlib;
mod term;
mod verifast;

use heapwright_shape::ir::PredId;
use heapwright_shape::{Diagnostic, Span, Spec};

/// Stands in the first line of every export.
pub const MARK: &str = "Exported by heapwright";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    VeriFast,
    SmtLib,
}

impl Target {
    pub fn name(self) -> &'static str {
        match self {
            Target::VeriFast => "VeriFast",
            Target::SmtLib => "SL-COMP",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub target: Target,
    /// Keep the results that no check depends on.
    pub results: bool,
    /// For VeriFast: each struct that is owned whole may also be freed.
    pub malloc_blocks: bool,
}

/// Something that cannot be said in the target.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// A noun phrase: "a call of the C function `hash`".
    pub what: String,
    pub span: Span,
}

/// A part of a predicate, or a whole one, that the text leaves out with a comment.
#[derive(Clone, Debug, PartialEq)]
pub struct Omission {
    /// "check `ordered` of `subtree`".
    pub part: String,
    pub cause: Refusal,
}

impl Omission {
    pub fn diagnostic(&self, target: Target) -> Diagnostic {
        let Omission { part, cause } = self;
        let message = format!("{part} cannot be exported to {}: {}", target.name(), cause.what);
        Diagnostic::error(cause.span, message)
    }
}

pub struct Export {
    pub text: String,
    /// How many predicates the text defines.
    pub definitions: usize,
    /// Unless this is empty, the text says less than the shape file.
    pub omissions: Vec<Omission>,
}

/// Exports these predicates and all that they call.
pub fn export(spec: &Spec, roots: &[PredId], options: Options) -> Export {
    let theory = lower::lower(spec, roots, options);
    let text = match options.target {
        Target::VeriFast => verifast::print(spec, &theory, options),
        Target::SmtLib => smtlib::print(spec, &theory),
    };
    Export { text, definitions: theory.definitions.len(), omissions: theory.omissions }
}

/// The user's own predicates, and the ready-made ones that ops run.
pub fn default_roots(spec: &Spec) -> Vec<PredId> {
    let blocks = spec.ops.iter().flat_map(|op| [&op.body.stmts, &op.after]);
    let run: Vec<PredId> = blocks.flat_map(|stmts| spec.reachable(stmts)).collect();
    let wanted =
        |pred: &PredId| run.contains(pred) || !spec.sources.is_built_in(spec.preds[*pred].span);
    (0..spec.preds.len()).filter(wanted).collect()
}

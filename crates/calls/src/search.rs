//! What every command on sequences is given: the code that can be called, and the bounds.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use heapwright_heap::{Budget, TypeId, Types};
use heapwright_machine::Program;
use heapwright_machine::ir::FunctionId;
use heapwright_native::{Code, Limits, Sanitize};
use heapwright_report::{Doubt, Progress, Reason, Report};
use heapwright_shape::ir::{Method, Stmt, StmtKind};
use heapwright_shape::{PureFunctions, Spec};

use crate::class::Client;
use crate::counters::Counter;
use crate::entries::Entry;
use crate::error::Error;
use crate::java::entry_of;
use crate::roles::Roles;

/// A method that looks at one object, for a predicate or for its size.
pub(crate) struct Reader {
    pub function: FunctionId,
    pub class: TypeId,
    pub has_result: bool,
}

pub struct Library {
    /// The shape file without `assume`, which sequences ignore.
    pub(crate) relaxed: Spec,
    pub(crate) has_assumptions: bool,
    pub(crate) program: Arc<Program>,
    pub(crate) entries: Vec<Entry>,
    /// Each function that forks, with its place in [`Spec::choices`].
    pub(crate) chosen: Vec<(FunctionId, usize)>,
    pub roles: Roles,
    /// Without contracts, nothing says which calls are allowed, nor what must hold after one.
    pub(crate) has_contracts: bool,
    /// Private methods build no state.
    pub(crate) is_for_clients: bool,
    /// For a class without contracts: which exceptions are refusals, and its `size()`.
    pub(crate) client: Option<Client>,
    pub(crate) measure: Option<FunctionId>,
    pub(crate) readers: Vec<Reader>,
    /// The fields that states leave out, once a search has looked for some.
    pub(crate) counters: Mutex<Option<Vec<Counter>>>,
}

impl Library {
    pub(crate) fn new(
        spec: &Spec,
        program: Arc<Program>,
        entries: Vec<Entry>,
        chosen: Vec<(FunctionId, usize)>,
        roles: Roles,
        has_contracts: bool,
    ) -> Library {
        let (relaxed, has_assumptions) = relax(spec);
        let reader = |method: &Method| {
            let &[param] = &method.params[..] else { return None };
            let (function, class) =
                (entry_of(&program, spec, method)?, spec.schema.types.pointee(param)?);
            Some(Reader { function, class, has_result: method.result != Types::VOID })
        };
        let readers = spec.pure.iter().filter_map(|of| reader(of.method.as_ref()?)).collect();
        Library {
            relaxed,
            has_assumptions,
            program,
            entries,
            chosen,
            roles,
            has_contracts,
            is_for_clients: false,
            client: None,
            measure: None,
            readers,
            counters: Mutex::default(),
        }
    }

    /// The same, but that states are built only by calls that a client could make.
    pub fn for_clients(self) -> Library {
        Library { is_for_clients: true, ..self }
    }

    pub(crate) fn types(&self) -> &Types {
        &self.relaxed.schema.types
    }

    pub(crate) fn is_java(&self) -> bool {
        self.types().is_java()
    }

    fn counter_names(&self) -> Vec<String> {
        let counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner);
        counters.iter().flatten().map(|counter| counter.name(self.types())).collect()
    }
}

/// Also says whether there was any `assume` to drop.
pub fn relax(spec: &Spec) -> (Spec, bool) {
    let (mut relaxed, mut dropped) = (spec.clone(), false);
    for pred in &mut relaxed.preds {
        dropped |= drop_assumptions(&mut pred.body.stmts);
    }
    for op in &mut relaxed.ops {
        dropped |= drop_assumptions(&mut op.body.stmts);
    }
    (relaxed, dropped)
}

fn drop_assumptions(stmts: &mut Vec<Stmt>) -> bool {
    let before = stmts.len();
    stmts.retain(|stmt| !matches!(stmt.kind, StmtKind::Assume(_)));
    let mut dropped = stmts.len() < before;
    for stmt in stmts {
        dropped |= match &mut stmt.kind {
            StmtKind::If(_, then, otherwise) => {
                drop_assumptions(then) | drop_assumptions(otherwise)
            }
            StmtKind::For(_, _, body) => drop_assumptions(body),
            _ => false,
        };
    }
    dropped
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// What the report calls the subject.
    pub subject: &'a str,
    pub program: Code<'a>,
    pub spec: &'a Spec,
    pub library: &'a Library,
    pub pure: &'a dyn PureFunctions,
    /// L: the most calls in a sequence.
    pub calls: u32,
    /// K.
    pub values: u32,
    /// The most bytes that states may take.
    pub memory: u64,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
    pub jobs: usize,
    pub out: &'a Path,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
}

impl Search<'_> {
    pub(crate) fn doubt(&self, reason: Reason, op: Option<usize>, message: String) -> Doubt {
        let op = op.map(|op| self.spec.ops[op].name.clone());
        Doubt { reason, subject: self.subject.into(), op, message, place: None }
    }

    pub(crate) fn no_start(&self) -> Doubt {
        let message = "no op starts a sequence: add one that makes or initialises the structure, \
                       and names its predicate below the call";
        self.doubt(Reason::NoCase, None, message.into())
    }

    /// A report with the bounds, to which `work` adds. What ends it early becomes a doubt.
    /// It may be started more than once.
    pub(crate) fn reporting(
        &self,
        mut report: Report,
        mut work: impl FnMut(&mut Report) -> Result<(), Error>,
    ) -> Result<Report, heapwright_native::Error> {
        report.extra.insert("max_calls".into(), self.calls.into());
        report.extra.insert("values".into(), self.values.into());
        let empty = report.clone();
        let outcome = self.without_counters(|| {
            report.clone_from(&empty);
            work(&mut report)
        });
        if let Err(error) = outcome {
            let when = format!("at {}", self.progress.status().stage);
            report.doubts.push(error.into_doubt(self.subject, self.spec, &when)?);
        }
        if self.library.is_java() {
            report.extra.insert("counters".into(), self.library.counter_names().into());
        }
        Ok(report)
    }
}

//! Warnings that a run may have tested less than it seems to.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_shape::ir::StmtKind;
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{Diagnostic, Span, Spec};

use crate::generator::Subject;
use crate::space::{Method, Observed};

impl Subject {
    /// Whether an instance can have a size other than 0.
    pub fn can_grow(self, spec: &Spec) -> bool {
        let stmts = &self.body(spec).0.stmts;
        let mut preds = spec.reachable(stmts);
        if let Subject::Op(op) = self {
            let args = spec.ops[op].call.args.iter().filter_map(|arg| arg.expr());
            let runs = args.map(|arg| heapwright_shape::ir::Stmt {
                kind: StmtKind::Run(arg.clone()),
                span: arg.span,
            });
            preds.extend(spec.reachable(&runs.collect::<Vec<_>>()));
        }
        let mut grows =
            preds.iter().any(|&pred| spec.preds[pred].recursive) || spec.runs_validator(stmts);
        for stmts in preds.iter().map(|&pred| &spec.preds[pred].body.stmts).chain([stmts]) {
            walk_stmts(stmts, &mut |stmt| grows |= matches!(stmt.kind, StmtKind::Size(_)));
        }
        grows
    }
}

impl Method {
    /// `tables`, or `backtracking` with the line that prevented tables.
    pub fn describe(&self, spec: &Spec) -> String {
        match self {
            Method::Tables => "tables".into(),
            Method::Validator => "running the validator".into(),
            Method::Backtracking(None) => "backtracking".into(),
            Method::Backtracking(Some((reason, span))) => {
                format!("backtracking ({}: {reason})", spec.sources.locate(*span))
            }
        }
    }
}

/// The check that emptied some sizes.
type Cause = Option<(String, Span)>;

/// Gathers what the spaces of a run observed.
#[derive(Debug, Default)]
pub struct Vacuity {
    /// For each op or predicate, by its position and name.
    empty: BTreeMap<(usize, String, Cause), Vec<u32>>,
    late_equalities: BTreeSet<Span>,
    cut_off: BTreeMap<u32, u32>,
    crash: Option<String>,
    endless: Option<String>,
    /// A validator ran where the default values stop short of the size.
    short_of_values: bool,
}

impl Vacuity {
    pub fn observe(
        &mut self,
        (position, name): (usize, &str),
        size: u32,
        is_empty: bool,
        observed: Observed,
    ) {
        self.late_equalities.extend(observed.late_equalities);
        self.cut_off.extend(observed.object_limit.map(|limit| (size, limit)));
        self.crash = self.crash.take().or(observed.crash);
        self.endless = self.endless.take().or(observed.endless);
        if is_empty {
            self.short_of_values |= observed.short_of_values;
            self.empty
                .entry((position, name.into(), observed.furthest_check))
                .or_default()
                .push(size);
        }
    }

    /// Forgets the empty sizes of which `reached` says that the run did not get there.
    pub fn keep(&mut self, reached: impl Fn(usize, u32) -> bool) {
        self.empty
            .iter_mut()
            .for_each(|((position, ..), sizes)| sizes.retain(|&size| reached(*position, size)));
        self.empty.retain(|_, sizes| !sizes.is_empty());
    }

    /// `noun` is what the sizes lack, and `show` writes a list of them.
    pub fn warnings(&self, noun: &str, show: impl Fn(&[u32]) -> String) -> Vec<Diagnostic> {
        // Subjects that lack the same sizes for the same check share a warning.
        let mut alike = BTreeMap::new();
        for ((_, name, cause), sizes) in &self.empty {
            let (check, span) = cause.as_ref().map(|(check, span)| (&**check, *span)).unzip();
            alike.entry((sizes, check)).or_insert((Vec::new(), span)).0.push(format!("`{name}`"));
        }
        let mut warnings = Vec::new();
        for ((sizes, check), (names, span)) in alike {
            let cause = check
                .map(|check| format!(": nothing gets past check `{check}`"))
                .unwrap_or_default();
            let subjects = match &names[..] {
                [others @ .., last] if !others.is_empty() => {
                    format!("{} and {last} have", others.join(", "))
                }
                _ => format!("{} has", names.concat()),
            };
            let message = format!("{subjects} no {noun} at {}{cause}", show(sizes));
            let warning = Diagnostic { span, ..Diagnostic::warning(Span::default(), message) };
            let help =
                "a field that holds the size needs more --values, or `values T.f in {size};`";
            warnings.push(if self.short_of_values { warning.help(help) } else { warning });
        }
        for &span in &self.late_equalities {
            let warning = Diagnostic::warning(
                span,
                "this equality meets an integer that was already chosen from 0 to K-1",
            );
            warnings.push(warning.help("instances that need a larger value are missed; put the equality before the integer's other uses"));
        }
        if let Some((size, limit)) = self.cut_off.first_key_value() {
            let message = format!(
                "from size {size} on, instances with many objects that add nothing to the size were left out (more than {limit} at that size)"
            );
            let warning = Diagnostic::warning(Span::default(), message)
                .help("count those objects in a `size` statement, or bound them with a check");
            warnings.push(Diagnostic { span: None, ..warning });
        }
        for (what, how) in [("crashes", &self.crash), ("hangs", &self.endless)] {
            let Some(how) = how else { continue };
            let message =
                format!("the validator {what} on some candidates, which rejects them: {how}");
            let warning = Diagnostic::warning(Span::default(), message);
            let warning = if how.contains("outside an object") || how.contains("IndexOutOfBounds") {
                warning.help(
                    "if a field `f` of a `T` points to an array, declare `values T.f.length in …;`",
                )
            } else if how.contains("NullPointerException") {
                warning.help("only named classes are generated; if a field holds a collection, build inputs with --calls")
            } else {
                warning
            };
            warnings.push(Diagnostic { span: None, ..warning });
        }
        warnings
    }
}

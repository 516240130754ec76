//! Warnings about fields that generated inputs never vary.

use std::collections::{BTreeMap, HashSet};

use heapwright_heap::{Kind, TypeId, Types};

use crate::ir::{Arg, Expr, ExprKind, Place, PredId, Spec, Step, Stmt, StmtKind, Ty};
use crate::source::{Diagnostic, Span};
use crate::visit::{walk_exprs, walk_stmts};

const MAX_LISTED: usize = 8;

fn blocks(spec: &Spec) -> impl Iterator<Item = &[Stmt]> {
    let ops = spec.ops.iter().flat_map(|op| [&op.body.stmts[..], &op.after[..]]);
    spec.preds.iter().map(|pred| &pred.body.stmts[..]).chain(ops)
}

fn every_expr<'a>(spec: &'a Spec, each: &mut dyn FnMut(&'a Expr)) {
    blocks(spec).for_each(|stmts| walk_exprs(stmts, each));
    let args = spec.ops.iter().flat_map(|op| &op.call.args);
    args.filter_map(Arg::expr).for_each(|arg| arg.walk(each));
}

/// The places that are read or pointed to.
fn mentioned(spec: &Spec) -> Vec<&Place> {
    let mut places = Vec::new();
    every_expr(spec, &mut |expr| {
        if let ExprKind::Read(place) | ExprKind::Address(place) = &expr.kind {
            places.push(place);
        }
    });
    places
}

pub(super) fn unread_values(spec: &Spec) -> Vec<Diagnostic> {
    // What code reads is not known until it runs.
    if spec.has_validators() {
        return Vec::new();
    }
    let used: HashSet<_> = mentioned(spec).iter().filter_map(|place| place.values).collect();
    let unread =
        spec.values.iter().enumerate().filter(|(id, of)| !used.contains(id) && !of.is_length);
    let warnings = unread.map(|(_, values)| {
        let field = spec.sources.text(values.span);
        Diagnostic::warning(
            values.span,
            format!("nothing reads `{field}`, so these values go unused"),
        )
        .help("a field is chosen only when a check, a result or the call needs it")
    });
    warnings.collect()
}

/// The fields that something in the file can need.
struct Named<'a> {
    types: &'a Types,
    fields: HashSet<(TypeId, &'a str)>,
    /// Records that a pure function is given, which needs all that they hold.
    whole: HashSet<TypeId>,
}

impl<'a> Named<'a> {
    fn of(spec: &'a Spec) -> Self {
        let types = &spec.schema.types;
        let mut named = Named { types, fields: HashSet::new(), whole: HashSet::new() };
        for step in mentioned(spec).into_iter().flat_map(|place| &place.path) {
            match *step {
                Step::Field { record, index } => {
                    named.fields.insert((record, &types.fields(record)[index].name));
                }
                Step::View { record, index } => {
                    named.path(record, &types.views(record)[index].field)
                }
                Step::Element { .. } => {}
            }
        }
        every_expr(spec, &mut |expr| {
            let ExprKind::Pure(_, args) = &expr.kind else { return };
            for mut arg in args {
                while let ExprKind::Cast(inner) = &arg.kind {
                    arg = inner;
                }
                if let Ty::Ptr(target) = arg.ty {
                    named.whole.insert(target);
                }
            }
        });
        named
    }

    fn path(&mut self, mut record: TypeId, path: &'a str) {
        for name in path.split('.') {
            self.fields.insert((record, name));
            let field = self.types.fields(record).iter().find(|field| field.name == name);
            record = field.map_or(Types::VOID, |field| field.ty);
        }
    }

    /// The paths to what nothing names in a `ty`. A field that shares bits with one that is named,
    /// as in a union, is not always zero.
    fn missing(&self, mut ty: TypeId) -> Vec<String> {
        while let Kind::Array { element, .. } = self.types[ty].kind {
            ty = element;
        }
        if self.whole.contains(&ty) {
            return Vec::new();
        }
        let fields = self.types.fields(ty);
        let is_named = |name: &str| self.fields.contains(&(ty, name));
        let mut missing = Vec::new();
        for field in fields.iter().filter(|field| self.types[field.ty].size > 0) {
            let overlaid = fields.iter().any(|other| {
                other.name != field.name && other.bit == field.bit && is_named(&other.name)
            });
            let reached = self.fields.iter().any(|&(record, _)| record == field.ty);
            if overlaid {
                continue;
            } else if is_named(&field.name) || reached {
                let inner = self.missing(field.ty).into_iter();
                missing.extend(inner.map(|path| format!("{}.{path}", field.name)));
            } else if !self.whole.contains(&field.ty) {
                missing.push(field.name.clone());
            }
        }
        missing
    }

    /// What owning a `ty` leaves blank: for each class or struct, a phrase that lists the fields.
    fn blanks(&self, ty: TypeId) -> Vec<(TypeId, String)> {
        let types = self.types;
        if !types.is_java() {
            let missing = self.missing(ty);
            return Vec::from_iter((!missing.is_empty()).then(|| (ty, listed("zero", &missing))));
        }
        let of_class = |class: TypeId| {
            let mut by_value = BTreeMap::<_, Vec<_>>::new();
            for (index, field) in types.fields(class).iter().enumerate() {
                let declarer = types.declarer(class, index);
                let is_named =
                    self.fields.contains(&(declarer, &types.fields(declarer)[index].name));
                if !is_named && !types.is_bookkeeping(class, index) {
                    by_value
                        .entry(types.blank_literal(field.ty))
                        .or_default()
                        .push(field.name.clone());
                }
            }
            let phrases =
                Vec::from_iter(by_value.iter().map(|(value, names)| listed(value, names)));
            let is_read = self.whole.iter().any(|&whole| types.extends(class, whole));
            (!phrases.is_empty() && !is_read).then(|| (class, phrases.join(", and ")))
        };
        types.choices(ty).into_iter().filter_map(of_class).collect()
    }
}

fn listed(value: &str, fields: &[String]) -> String {
    let mut list = Vec::from_iter(fields.iter().take(MAX_LISTED).map(|name| format!("`{name}`")));
    if fields.len() > MAX_LISTED {
        list.push(format!("{} more", fields.len() - MAX_LISTED));
    }
    format!("{value} in {}", list.join(", "))
}

/// What an op owns by itself is junk rather than zero, so only predicates count.
pub(super) fn unnamed_fields(spec: &Spec) -> Vec<Diagnostic> {
    let named = Named::of(spec);
    let mut seen = HashSet::new();
    let mut warnings = Vec::new();
    for (id, pred) in spec.preds.iter().enumerate() {
        walk_stmts(&pred.body.stmts, &mut |stmt| {
            let (StmtKind::Own(place) | StmtKind::OwnRange { first: place, .. }) = &stmt.kind
            else {
                return;
            };
            for (ty, list) in named.blanks(place.ty).into_iter().filter(|(ty, _)| seen.insert(*ty))
            {
                let message =
                    format!("every generated `{}` will have {list}", named.types[ty].name);
                let help = "nothing names that; to vary a field, `check` it or return it";
                let span = users_span(spec, id, stmt.span);
                warnings.push(Diagnostic::warning(span, message).help(help));
            }
        });
    }
    warnings
}

/// A span in a predicate or, if that is ready-made, the user's first use that leads to it.
fn users_span(spec: &Spec, pred: PredId, span: Span) -> Span {
    if !spec.sources.is_built_in(span) {
        return span;
    }
    let mut uses = Vec::new();
    every_expr(spec, &mut |expr| {
        if let ExprKind::Pred(used, _) = expr.kind
            && !spec.sources.is_built_in(expr.span)
            && spec.sources.is_built_in(spec.preds[used].span)
            && (used == pred || spec.reachable(&spec.preds[used].body.stmts).contains(&pred))
        {
            uses.push(expr.span);
        }
    });
    uses.into_iter().min().unwrap_or(span)
}

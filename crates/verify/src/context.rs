//! What all the paths of a proof share.

use heapwright_calls::Entries;
use heapwright_eval::Evaluator;
use heapwright_heap::{Repr, Scalar, TypeId};
use heapwright_shape::ir::{Expr, ExprKind, Place, Reference, Step, Stmt, StmtKind, Ty};
use heapwright_shape::visit::{walk_exprs, walk_stmts};
use heapwright_shape::{NoPureFunctions, Spec};

/// No address space has room for more objects.
pub const MOST_OBJECTS: i128 = 1 << 44;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub height: Option<u32>,
    pub size: Option<u32>,
}

/// A field that a collection of pointers may be mapped to.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub record: TypeId,
    pub scalar: Scalar,
    pub values: Option<usize>,
    /// It is a reference, which is read with `as int`.
    pub is_boxed: bool,
    pub name: String,
}

pub struct Context<'a> {
    pub spec: &'a Spec,
    pub entries: &'a Entries,
    /// The numbers of each `values` declaration, in order. None if it cannot be told at this bound.
    pub domains: Vec<Option<Vec<i128>>>,
    pub fields: Vec<Field>,
    /// How many calls of a `choose` function fork.
    pub choices: u32,
    /// The predicates stand for validators, and know nothing of the methods of a subclass.
    pub is_lifted: bool,
}

impl<'a> Context<'a> {
    pub fn new(spec: &'a Spec, entries: &'a Entries, largest: Option<u32>, choices: u32) -> Self {
        let evaluator = Evaluator { spec, pure: &NoPureFunctions };
        let domain = |id: usize| {
            let mut has_size = false;
            walk_exprs(&spec.values[id].body.stmts, &mut |expr| {
                has_size |= matches!(expr.kind, ExprKind::Size)
            });
            let mut all = std::collections::BTreeSet::new();
            for size in 0..=if has_size { largest? } else { 0 } {
                all.extend(evaluator.values(id, size).ok()?);
            }
            Some(Vec::from_iter(all))
        };
        let domains = (0..spec.values.len()).map(domain).collect();
        let mut context =
            Context { spec, entries, domains, fields: Vec::new(), choices, is_lifted: false };
        let ops = spec.ops.iter().flat_map(|op| [&op.body.stmts, &op.after]);
        for stmts in spec.preds.iter().map(|pred| &pred.body.stmts).chain(ops) {
            walk_exprs(stmts, &mut |expr| {
                let field = context.field(expr).map(|(field, _)| field);
                context.fields.extend(field.filter(|field| !context.fields.contains(field)));
            });
        }
        context
    }

    /// The number that an expression reads, and the pointer that it reads through.
    pub fn field<'e>(&self, expr: &'e Expr) -> Option<(Field, &'e Expr)> {
        let (read, is_boxed) = match &expr.kind {
            ExprKind::Reference(Reference::Unbox, boxed) => (&**boxed, true),
            _ => (expr, false),
        };
        let ExprKind::Read(Place { base, path, scalar: Some(scalar), values, .. }) = &read.kind
        else {
            return None;
        };
        let types = &self.spec.schema.types;
        let name = |step: &Step| match *step {
            Step::Field { record, index } => Some(&*types.fields(record)[index].name),
            Step::View { record, index } => Some(&*types.views(record)[index].name),
            Step::Element { .. } => None,
        };
        let name = path.iter().map(name).collect::<Option<Vec<_>>>()?.join(".");
        let field =
            Field { record: base.ty.target()?, scalar: *scalar, values: *values, is_boxed, name };
        (expr.ty == Ty::Int && scalar.repr != Repr::Float).then_some((field, base))
    }

    /// Whether some statements, or the predicates that they can come to, have one like this.
    pub fn reaches(&self, stmts: &[Stmt], is_it: impl Fn(&Stmt) -> bool) -> bool {
        let (mut found, called) = (false, self.spec.reachable(stmts));
        for stmts in called.iter().map(|&pred| &self.spec.preds[pred].body.stmts[..]).chain([stmts])
        {
            walk_stmts(stmts, &mut |stmt| found |= is_it(stmt));
        }
        found
    }

    pub fn declares_size(&self, stmts: &[Stmt]) -> bool {
        self.reaches(stmts, |stmt| matches!(stmt.kind, StmtKind::Size(_)))
    }

    /// Whether what they do depends on all that was owned before, so that nothing can be put off.
    /// A node that is owned in parts may be in two structures.
    pub fn needs_order(&self, stmts: &[Stmt]) -> bool {
        self.reaches(stmts, |stmt| {
            let is_node = |ty: TypeId| self.spec.schema.types.is_recursive(ty);
            let mut found = match &stmt.kind {
                StmtKind::Own(place) => {
                    !place.path.is_empty() && place.base.ty.target().is_some_and(is_node)
                }
                _ => stmt.validates(),
            };
            for operand in stmt.operands() {
                operand.walk(&mut |expr| match expr.kind {
                    ExprKind::Owned(_) => found = true,
                    ExprKind::Pred(pred, _) => found |= self.spec.preds[pred].shared,
                    _ => {}
                });
            }
            found
        })
    }
}

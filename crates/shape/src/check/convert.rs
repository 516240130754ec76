//! Gives `null`, `[]` and `{}` the type that their context wants, and converts `void *`.
//!
//! Every expression is first lowered by itself, with `int` elements and `*void` where it does not
//! say. Context then retypes the literals in place, so nothing is ever lowered twice.

use heapwright_heap::{TypeId, Types};

use super::{Check, Checker, Stop, node};
use crate::ir::{Builtin, Expr, ExprKind, Ty};
use crate::source::Diagnostic;

/// In an outline, stands for a type that the expression leaves open.
const OPEN: Ty = Ty::Unit;

/// The parts that an expression is put together from, each with the type that it must have for the
/// whole to have `ty`. Nothing, if the expression's type is not decided by its parts.
fn part_types(expr: &Expr, ty: &Ty) -> Option<Vec<Ty>> {
    match (&expr.kind, &expr.ty, ty) {
        (ExprKind::Null, _, Ty::Ptr(_)) => Some(Vec::new()),
        (
            ExprKind::Collection(_) | ExprKind::Comprehension { .. },
            Ty::Seq(_),
            Ty::Seq(element),
        )
        | (ExprKind::Collection(_), Ty::Set(_), Ty::Set(element)) => {
            Some(vec![(**element).clone(); parts(expr).len()])
        }
        (ExprKind::Builtin(Builtin::Set, source), _, Ty::Set(element)) => match source.ty {
            Ty::Seq(_) => Some(vec![Ty::Seq(element.clone())]),
            _ => Some(vec![ty.clone()]),
        },
        (ExprKind::Record(fields), Ty::Record(have), Ty::Record(want)) => {
            let same = have.iter().map(|(name, _)| name).eq(want.iter().map(|(name, _)| name));
            same.then(|| fields.iter().map(|&(index, _)| want[index].1.clone()).collect())
        }
        (ExprKind::If(..) | ExprKind::Join(..) | ExprKind::Subtract(..), ..) => {
            Some(vec![ty.clone(); 2])
        }
        _ => None,
    }
}

fn parts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::If(_, a, b) => vec![a, b],
        ExprKind::Comprehension { item, .. } => vec![item],
        _ => expr.operands(),
    }
}

fn parts_mut(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        ExprKind::If(_, a, b) | ExprKind::Join(a, b) | ExprKind::Subtract(a, b) => vec![a, b],
        ExprKind::Comprehension { item: a, .. } | ExprKind::Builtin(_, a) => vec![a],
        ExprKind::Collection(items) => items.iter_mut().collect(),
        ExprKind::Record(fields) => fields.iter_mut().map(|(_, field)| field).collect(),
        _ => Vec::new(),
    }
}

fn either_void(a: &Ty, b: &Ty) -> bool {
    matches!((a, b), (Ty::Ptr(a), Ty::Ptr(b)) if *a == Types::VOID || *b == Types::VOID)
}

/// Java's generic types are erased, so a reference converts to any class that its object could have.
fn may_be(types: &Types, a: &Ty, b: &Ty) -> bool {
    match (a, b) {
        (&Ty::Ptr(a), &Ty::Ptr(b)) => types.overlap(a, b),
        (Ty::Seq(a), Ty::Seq(b)) | (Ty::Set(a), Ty::Set(b)) => may_be(types, a, b),
        _ => false,
    }
}

/// The innermost part that keeps an expression from having this type, and the type it should have.
fn misfit<'e>(types: &Types, expr: &'e Expr, ty: &Ty) -> Option<(&'e Expr, Ty)> {
    if expr.ty == *ty || either_void(&expr.ty, ty) || types.is_java() && may_be(types, &expr.ty, ty)
    {
        return None;
    }
    match part_types(expr, ty) {
        Some(all) => {
            parts(expr).into_iter().zip(&all).find_map(|(part, ty)| misfit(types, part, ty))
        }
        None => Some((expr, ty.clone())),
    }
}

/// There must be no [`misfit`].
fn retype(expr: &mut Expr, ty: &Ty) {
    if expr.ty == *ty {
        return;
    }
    match part_types(expr, ty) {
        Some(types) => parts_mut(expr).into_iter().zip(&types).for_each(|(e, ty)| retype(e, ty)),
        None => {
            let operand = std::mem::replace(expr, node(ExprKind::Null, OPEN, expr.span));
            expr.kind = ExprKind::Cast(operand.into());
        }
    }
    expr.ty = ty.clone();
}

/// An expression's type, left [`OPEN`] inside its empty collections.
fn outline(expr: &Expr) -> Ty {
    let merged = || parts(expr).into_iter().map(outline).fold(OPEN, |a, b| merge(&a, &b, false));
    match (&expr.kind, &expr.ty) {
        (ExprKind::Collection(_), Ty::Seq(_)) => Ty::Seq(merged().into()),
        (ExprKind::Collection(_), _) => Ty::Set(merged().into()),
        (ExprKind::If(..) | ExprKind::Join(..) | ExprKind::Subtract(..), _) => merged(),
        (ExprKind::Record(fields), Ty::Record(types)) => {
            let mut types = types.clone();
            fields.iter().for_each(|(index, field)| types[*index].1 = outline(field));
            Ty::Record(types)
        }
        _ => expr.ty.clone(),
    }
}

/// What two outlines say together; where they disagree, what the first says.
fn merge(a: &Ty, b: &Ty, prefer_void: bool) -> Ty {
    match (a, b) {
        (&OPEN, _) => b.clone(),
        (Ty::Ptr(first), Ty::Ptr(_)) if either_void(a, b) => {
            if (*first == Types::VOID) == prefer_void { a.clone() } else { b.clone() }
        }
        (Ty::Seq(a), Ty::Seq(b)) => Ty::Seq(merge(a, b, prefer_void).into()),
        (Ty::Set(a), Ty::Set(b)) => Ty::Set(merge(a, b, prefer_void).into()),
        (Ty::Record(a), Ty::Record(b)) if a.len() == b.len() => {
            let each = a.iter().zip(b).map(|(a, b)| (a.0.clone(), merge(&a.1, &b.1, prefer_void)));
            Ty::Record(each.collect())
        }
        _ => a.clone(),
    }
}

fn close(outline: Ty) -> Ty {
    match outline {
        OPEN => Ty::Int,
        Ty::Seq(element) => Ty::Seq(close(*element).into()),
        Ty::Set(element) => Ty::Set(close(*element).into()),
        Ty::Record(fields) => {
            Ty::Record(fields.into_iter().map(|(n, ty)| (n, close(ty))).collect())
        }
        other => other,
    }
}

impl Checker<'_> {
    pub(super) fn convert(&self, mut expr: Expr, ty: &Ty) -> Check<Expr> {
        self.convert_in_place(&mut expr, ty)?;
        Ok(expr)
    }

    fn convert_in_place(&self, expr: &mut Expr, ty: &Ty) -> Check<()> {
        if let Some((part, wanted)) = misfit(self.types(), expr, ty) {
            return Err(self.mismatch(part, &wanted));
        }
        retype(expr, ty);
        Ok(())
    }

    /// Gives them all one type.
    pub(super) fn unify(&self, exprs: &mut [Expr]) -> Check<Ty> {
        let outlines: Vec<Ty> = exprs.iter().map(outline).collect();
        let common =
            |prefer_void| close(outlines.iter().fold(OPEN, |a, b| merge(&a, b, prefer_void)));
        // A variable that holds `void *` elements cannot be retyped, so the others give way.
        let fits = |ty: &Ty| exprs.iter().all(|expr| misfit(self.types(), expr, ty).is_none());
        let ty =
            self.superclass(&outlines).or_else(|| [false, true].map(common).into_iter().find(fits));
        let ty = ty.unwrap_or_else(|| common(false));
        exprs.iter_mut().try_for_each(|expr| self.convert_in_place(expr, &ty))?;
        Ok(ty)
    }

    /// The nearest class that these references all fit.
    fn superclass(&self, all: &[Ty]) -> Option<Ty> {
        let types = self.types();
        let mut classes = all.iter().map(Ty::target).collect::<Option<Vec<_>>>()?;
        classes.retain(|&class| class != Types::VOID);
        let chain =
            std::iter::successors(classes.first().copied(), |&ty| types.class(ty)?.superclass);
        let is_above = |&ty: &TypeId| classes.iter().all(|&class| types.extends(class, ty));
        classes.iter().copied().chain(chain).find(is_above).filter(|_| self.is_java()).map(Ty::Ptr)
    }

    /// Makes `element` fit to be looked for in `collection`.
    pub(super) fn unify_element(&self, element: &mut Expr, collection: &mut Expr) -> Check<()> {
        let held = self.element_type(collection)?;
        let (Ty::Seq(open) | Ty::Set(open)) = outline(collection) else { return Ok(()) };
        let common = close(merge(&open, &outline(element), false));
        let retyped = match collection.ty {
            Ty::Seq(_) => Ty::Seq(common.clone().into()),
            _ => Ty::Set(common.clone().into()),
        };
        if misfit(self.types(), collection, &retyped).is_none() {
            retype(collection, &retyped);
            return self.convert_in_place(element, &common);
        }
        self.convert_in_place(element, &held)
    }

    /// Whether pointers to these types can be equal.
    pub(super) fn comparable(&self, a: TypeId, b: TypeId) -> bool {
        let types = self.types();
        types.overlap(a, b)
            || a == Types::VOID
            || b == Types::VOID
            || types.holds(a, 0, b)
            || types.holds(b, 0, a)
    }

    pub(super) fn mismatch(&self, found: &Expr, wanted: &Ty) -> Stop {
        let shown = self.show(wanted);
        let have = match found.kind {
            ExprKind::Null => "null".into(),
            _ => self.show(&outline(found)),
        };
        let error = Diagnostic::error(found.span, format!("expected `{shown}`, found `{have}`"));
        let help = match (&found.ty, wanted) {
            (Ty::Int, Ty::Bool) => "an integer is no condition; compare it, as with `!= 0`".into(),
            (Ty::Ptr(_), Ty::Bool) => {
                "a pointer is no condition; compare it, as with `!= null`".into()
            }
            (Ty::Int, Ty::Ptr(_)) if matches!(found.kind, ExprKind::Int(0)) => {
                "write `null`".into()
            }
            (Ty::Bool | Ty::Ptr(_), Ty::Int) | (Ty::Int | Ty::Ptr(_), Ty::Ptr(_)) => {
                format!("if that is meant, convert it with `as {shown}`")
            }
            (Ty::Seq(_), Ty::Set(_)) => "`set(…)` makes a set of a sequence".into(),
            (Ty::Set(_), Ty::Seq(_)) => "`sort(…)` or `[x for x in …]` makes a sequence".into(),
            (ty, Ty::Set(element)) if *ty == **element => "a set of one is written `{x}`".into(),
            (ty, Ty::Seq(element)) if *ty == **element => "a sequence of one is `[x]`".into(),
            (Ty::Record(have), Ty::Record(want)) => {
                let lacks = |fields: &[(String, Ty)], name| fields.iter().all(|f| f.0 != name);
                let missing = want.iter().find(|(name, _)| lacks(have, name.clone()));
                let extra = have.iter().find(|(name, _)| lacks(want, name.clone()));
                match (missing, extra) {
                    (Some((missing, _)), Some((extra, _))) => {
                        format!("did you mean `{missing}` for `{extra}`?")
                    }
                    (Some((missing, _)), None) => format!("the field `{missing}` is missing"),
                    (None, Some((extra, _))) => format!("the field `{extra}` is one too many"),
                    (None, None) => return error.into(),
                }
            }
            (Ty::Record(fields), _) => match fields.iter().find(|(_, ty)| ty == wanted) {
                Some((name, _)) => format!("did you mean its field `.{name}`?"),
                None => return error.into(),
            },
            _ => return error.into(),
        };
        error.help(help).into()
    }
}

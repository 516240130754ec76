//! Members of C records: finding them, and the `view` and `values` declarations about them.

use std::collections::HashMap;

use heapwright_heap::{Kind, Repr, Scalar, TypeId, Types, View};

use super::{Check, Checker, Part, Stop, fail, refuse, twice};
use crate::ir::{Body, ExprKind, Place, Step, Stmt, StmtKind, Ty, Values, ValuesId};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Name, path_span, path_text};

/// A field or a view.
#[derive(Clone)]
pub(super) struct Member {
    pub step: Step,
    pub ty: TypeId,
    pub bit: u64,
    /// Its bits, if it is a bit-field or a view, measured from the start of the record.
    pub part: Option<Scalar>,
}

impl Checker<'_> {
    /// Refuses a class that is missing or damaged.
    pub(super) fn readable(&self, ty: TypeId, span: Span) -> Check<()> {
        let why = self.program.unreadable(ty);
        why.map_or(Ok(()), |why| Err(Diagnostic::error(span, why).into()))
    }

    pub(super) fn find_member(&self, record: TypeId, name: &Name) -> Check<Member> {
        let types = self.types();
        let (fields, views) = (types.fields(record), types.views(record));
        if let Some(index) = fields.iter().position(|field| field.name == name.text) {
            let field = &fields[index];
            let part = field.width.and_then(|_| types.scalar(field.ty, field.bit, field.width));
            let step = Step::Field { record: types.declarer(record, index), index };
            return Ok(Member { step, ty: field.ty, bit: field.bit, part });
        }
        if let Some(index) = views.iter().position(|view| view.name == name.text) {
            let (step, scalar) = (Step::View { record, index }, views[index].scalar);
            return Ok(Member { step, ty: scalar.ty, bit: scalar.bit, part: Some(scalar) });
        }
        if self.broken_views.contains(&name.text) {
            return Err(Stop::Echo);
        }
        self.readable(record, name.span)?;
        let message = format!("`{}` has no member `{}`", types[record].name, name.text);
        let error = Diagnostic::error(name.span, message);
        let names = fields.iter().map(|field| &*field.name).chain(views.iter().map(|v| &*v.name));
        let names: Vec<_> = names.collect();
        let has_it = |ty: &TypeId| types.fields(*ty).iter().any(|field| field.name == name.text);
        let below = types.ids().filter(|&ty| types.extends(ty, record)).find(has_it);
        if let Some(below) = below.map(|below| &types[below].name) {
            return Err(error.help(format!("a `{below}` has one; cast with `as *{below}`")).into());
        }
        Err(match types[record].kind {
            _ if types.is_value(record) => error.help("it is a value; read it with `as int`"),
            Kind::Record { .. } if (1..=12).contains(&names.len()) => {
                error.help(format!("it has {}", names.join(", "))).suggest(&name.text, names)
            }
            Kind::Record { .. } => error.suggest(&name.text, names),
            Kind::Void => error.help("say what the pointer points to, with `as *T`"),
            Kind::Opaque => error.help("add the `source` that defines this type"),
            Kind::Pointer(_) => error.help("it is a pointer itself, and not a struct"),
            _ => error,
        }
        .into())
    }

    /// The member that a dotted path reaches without following a pointer.
    pub(super) fn find_nested(&self, record: TypeId, path: &[Name]) -> Check<Member> {
        let mut found: Option<Member> = None;
        for name in path {
            let (outer, offset) = found.map_or((record, 0), |member| (member.ty, member.bit));
            let member = self.find_member(outer, name)?;
            let bit = offset + member.bit;
            let part = member.part.map(|part| Scalar { bit, ..part });
            found = Some(Member { bit, part, ..member });
        }
        found.map_or_else(|| fail(path_span(path), "expected a member"), Ok)
    }

    pub(super) fn view(
        &mut self,
        view: &ast::View,
        declared: &mut HashMap<(TypeId, String), Span>,
    ) -> Check<()> {
        let record = self.named_type(&view.record)?;
        self.only_c("`view`", view.name.span, "take the bits with `&` and `>>`")?;
        let (name, span) = (view.name.text.clone(), view.name.span);
        if let Some(first) = declared.insert((record, name.clone()), span) {
            return twice(&format!("the view `{name}`"), span, first);
        }
        if self.types().fields(record).iter().any(|field| field.name == name) {
            return fail(span, format!("`{}` already has a field `{name}`", view.record.text));
        }
        let field = self.find_nested(record, &view.field)?;
        let holder = field.part.or_else(|| self.types().scalar(field.ty, field.bit, None));
        let is_field = matches!(field.step, Step::Field { .. });
        let Some(holder) = holder.filter(|holder| is_field && holder.repr != Repr::Float) else {
            return fail(path_span(&view.field), "a view lies in an integer or pointer field");
        };
        let (shift, width) = self.mask(&view.mask, &holder)?;
        let (ty, repr) = self.view_type(&view.ty, &holder, shift, width)?;
        let scalar = Scalar { ty, bit: holder.bit + u64::from(shift), width, repr };
        let view = View { name, field: path_text(&view.field), holder, scalar };
        if let Kind::Record { views, .. } = &mut self.program.types_mut().get_mut(record).kind {
            // A program that was checked against before still has that file's views.
            match views.iter_mut().find(|old| old.name == view.name) {
                Some(old) => *old = view,
                None => views.push(view),
            }
        }
        Ok(())
    }

    /// Where a mask's ones start, and how many there are.
    fn mask(&mut self, mask: &ast::Expr, holder: &Scalar) -> Check<(u32, u32)> {
        let ExprKind::Int(value) = self.expr(mask)?.kind else {
            return fail(mask.span, "a view's mask must be a constant integer");
        };
        let bits = value as u64 & holder.ones();
        if bits == 0 {
            let message = format!("this mask selects none of the field's {} bits", holder.width);
            return fail(mask.span, message);
        }
        let (shift, width) = (bits.trailing_zeros(), bits.count_ones());
        if (bits >> shift).trailing_ones() != width {
            let message = format!("the bits of the mask {bits:#x} are not next to each other");
            return refuse(mask.span, message, "declare one view for each run of bits");
        }
        Ok((shift, width))
    }

    fn view_type(
        &mut self,
        written: &ast::Type,
        holder: &Scalar,
        shift: u32,
        width: u32,
    ) -> Check<(TypeId, Repr)> {
        let ty = self.c_type(written)?;
        match self.types()[ty].kind {
            Kind::Bool => Ok((ty, Repr::Bool)),
            Kind::Enum { .. } => Ok((ty, Repr::Unsigned)),
            Kind::Int { .. } => {
                let (name, size) =
                    if width > 32 { ("unsigned long", 8) } else { ("unsigned int", 4) };
                let kind = Kind::Int { signed: false };
                Ok((self.program.types_mut().primitive(name, size, kind), Repr::Unsigned))
            }
            Kind::Pointer(_) if holder.width == 64 => Ok((ty, Repr::Pointer { low: shift as u8 })),
            Kind::Pointer(_) => {
                fail(written.span, format!("a field of {} bits holds no pointer", holder.width))
            }
            _ => fail(written.span, "a view is an `int`, a `bool`, an enum or a pointer"),
        }
    }

    pub(super) fn values(&mut self, record: &Name, path: &[Name], among: &ast::Expr) -> Check<()> {
        let span = record.span.to(path_span(path));
        let (mut ty, path) = self.values_owner(record, path)?;
        let mut steps = Vec::new();
        let (mut is_array, mut is_length) = (false, false);
        for (index, name) in path.iter().enumerate() {
            if name.text == "length" && is_array && index + 1 == path.len() {
                (ty, is_length) = (Types::INT, true);
                break;
            }
            let member = self.find_member(ty, name)?;
            is_array = match self.types()[member.ty].kind {
                Kind::Pointer(target) if self.is_java() => self.types().element(target).is_some(),
                Kind::Pointer(element) => self.types()[element].size > 0,
                Kind::Array { .. } => self.types().is_flexible(member.ty),
                _ => false,
            };
            steps.push(member.step);
            ty = member.ty;
            while let Kind::Array { element, .. } = self.types()[ty].kind {
                ty = element;
            }
        }
        if let Some(first) = self
            .spec
            .values
            .iter()
            .find(|other| other.names(&steps) && other.is_length == is_length)
        {
            let what = format!("`values {}`", self.text(span));
            return twice(&what, span, first.span);
        }
        // What is said of a Java array is said of its elements.
        let array = self.types().pointee(ty).filter(|_| self.is_java());
        let Some(field) =
            self.value_type(array.and_then(|of| self.types().element(of)).unwrap_or(ty))
        else {
            let message = format!("`{}` is not a scalar", self.text(span));
            return refuse(span, message, "give each of its members its own `values`");
        };
        let body = self.values_body(among, field)?;
        self.spec.values.push(Values { path: steps, is_length, body, span });
        Ok(())
    }

    /// The record, and the path in it. A Java class's name may take in the start of what is written.
    fn values_owner<'n>(&mut self, first: &Name, path: &'n [Name]) -> Check<(TypeId, &'n [Name])> {
        for taken in
            (1..path.len()).rev().filter(|_| self.program.types().is_java()).collect::<Vec<_>>()
        {
            let name = format!("{}.{}", first.text, path_text(&path[..taken]));
            if let Ok(Some(class)) = self.program.type_named(&name) {
                return Ok((class, &path[taken..]));
            }
        }
        Ok((self.named_type(first)?, path))
    }

    fn values_body(&mut self, among: &ast::Expr, field: Ty) -> Check<Body> {
        self.frame.part = Part::Values;
        let among = self.expr(among)?;
        // Integers for a pointer field are what it points to, or what it holds `as int`.
        let element = match (self.element_type(&among)?, field) {
            (Ty::Int, Ty::Ptr(_)) => Ty::Int.into(),
            (_, field) => field.into(),
        };
        let wanted =
            if matches!(among.ty, Ty::Set(_)) { Ty::Set(element) } else { Ty::Seq(element) };
        let among = self.convert(among, &wanted)?;
        let mut impure = None;
        among.walk(&mut |expr| {
            use ExprKind::*;
            if matches!(expr.kind, Read(_) | Owned(_) | String(_) | Pred(..) | Pure(..)) {
                impure.get_or_insert(expr.span);
            }
        });
        if let Some(span) = impure {
            let help = "to depend on the heap, write `assume p.f in …;` in the predicate";
            return refuse(span, "`values` may use only constants and `size`", help);
        }
        let stmts = vec![Stmt { span: among.span, kind: StmtKind::Return(Some(among)) }];
        let locals = std::mem::take(&mut self.frame.locals);
        Ok(Body { params: 0, locals, stmts, roots: Some(Vec::new()) })
    }

    /// The integers that a pointer field points to share the field's declaration.
    pub(super) fn values_for(&self, place: &Place) -> Option<ValuesId> {
        if place.path.iter().all(|step| matches!(step, Step::Element { .. })) {
            let mut base = &*place.base;
            while let ExprKind::Cast(inner) = &base.kind {
                base = inner;
            }
            let integer = self.value_type(place.ty) == Some(Ty::Int);
            return match &base.kind {
                ExprKind::Read(pointer) if self.is_java() => pointer.values,
                ExprKind::Read(pointer) if integer => {
                    pointer.values.filter(|&id| self.spec.values[id].lists_integers())
                }
                _ => None,
            };
        }
        self.spec.values_on(&place.path)
    }
}

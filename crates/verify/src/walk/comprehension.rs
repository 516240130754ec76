//! Comprehensions. A fold stays closed if the filter says the same of all its elements, and the
//! item is the element or one of its fields.

use heapwright_heap::BoxKind;
use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Expr, ExprKind, LocalId, Ty};
use heapwright_symbolic::{Cell, End, Outcome, View};

use super::pointers::{Pointer, Role};
use super::{Phase, Walk};
use crate::lemma::Lemma;
use crate::value::{Form, Hidden, INFINITY, Piece, Value, element};

/// How many splits into cases are spent on a filter.
const SPLITS: u32 = 4;

impl Walk<'_, '_> {
    /// If the result is only wanted as a set, the order is no matter.
    pub fn comprehension(
        &mut self,
        whole: &Expr,
        form: Form,
        locals: &mut [Value],
    ) -> Outcome<Value> {
        let ExprKind::Comprehension { local, source, filter, item } = &whole.kind else {
            return Ok(Value::Unit);
        };
        let (collection, ty) = (self.expr(source, locals)?, element(&source.ty));
        let mut has_effects = false;
        for part in filter.iter().chain([item]) {
            part.walk(&mut |expr| {
                has_effects |= matches!(expr.kind, ExprKind::Pred(..) | ExprKind::String(_))
            });
        }
        let mut pieces = self.pieces(&collection, &source.ty)?;
        if has_effects || form == Form::Seq && Form::of(&source.ty) == Form::Set {
            if let (Some(filter), false) = (filter, has_effects) {
                for piece in std::mem::take(&mut pieces) {
                    let verdict = piece
                        .hidden()
                        .map(|hidden| self.verdict(hidden, (*local, ty), filter, locals))
                        .transpose()?;
                    pieces.extend((verdict.flatten() != Some(false)).then_some(piece));
                }
            }
            pieces = self
                .elements(&Value::List(Form::of(&source.ty), pieces.into()), &source.ty)?
                .into_iter()
                .map(Piece::One)
                .collect();
        }
        let mut result = Vec::new();
        pieces.reverse();
        while let Some(piece) = pieces.pop() {
            let hidden = match piece {
                Piece::Hidden(hidden) => hidden,
                Piece::One(value) => {
                    locals[*local] = value;
                    if filter.as_ref().map_or(Ok(true), |filter| self.branch(filter, locals))? {
                        result.push(Piece::One(self.expr(item, locals)?));
                    }
                    continue;
                }
            };
            let verdict = match filter {
                _ if self.folds[hidden.fold].is_open => None,
                Some(filter) => self.verdict(hidden, (*local, ty), filter, locals)?,
                None => Some(true),
            };
            match (verdict, self.mapped(hidden, *local, item)) {
                (Some(false), _) => {}
                (Some(true), Some(mapped)) => result.push(Piece::Hidden(mapped)),
                _ => {
                    let mut inner = vec![piece];
                    self.reveal(&mut inner, hidden)?;
                    pieces.extend(inner.into_iter().rev());
                }
            }
        }
        Ok(Value::List(form, result.into()))
    }

    fn may_read(&self, hidden: Hidden, field: usize) -> bool {
        (self.phase == Phase::Before || self.folds[hidden.fold].is_owned_after)
            && self
                .summary(hidden.fold)
                .lemmas
                .contains(&Lemma::Readable { slot: hidden.slot, field })
    }

    fn mapped(&self, hidden: Hidden, local: LocalId, item: &Expr) -> Option<Hidden> {
        let is_local = |expr: &Expr| matches!(expr.kind, ExprKind::Local(found) if found == local);
        if is_local(item) {
            return Some(hidden);
        }
        let (wanted, _) = self.context.field(item).filter(|(_, base)| is_local(base))?;
        let field = self.context.fields.iter().position(|field| *field == wanted)?;
        self.may_read(hidden, field).then_some(Hidden { field: Some(field), ..hidden })
    }

    /// In place of a pointer, a field of its object. No fold was changed while it was closed, so
    /// that is read as it was at the start.
    pub fn project(&mut self, piece: &mut Piece, field: usize) -> Outcome {
        match piece {
            Piece::Hidden(hidden) => hidden.field = Some(field),
            Piece::One(value) => {
                let field = &self.context.fields[field];
                let (object, offset) = self.target(value.int(), field.record)?;
                let start = offset * 8 + field.scalar.bit as i64;
                let bits = start..start + i64::from(field.scalar.width);
                if !self.usage(object).before.covers(&bits) {
                    return Err(End::Unsure);
                }
                let number =
                    self.scalar(object, bits, (field.scalar, field.values), View::Initial)?;
                *value = Value::Int(if field.is_boxed { self.unbox(number)? } else { number });
            }
        }
        Ok(())
    }

    /// What a filter says of every element of a fold, if it says the same of all.
    fn verdict(
        &mut self,
        hidden: Hidden,
        (local, ty): (LocalId, &Ty),
        filter: &Expr,
        locals: &mut [Value],
    ) -> Outcome<Option<bool>> {
        let mark = self.logic().begin();
        let outcome = self.attempt(|walk| {
            let (any, is_bounded) = walk.any_element(hidden, ty)?;
            if walk.logic().assume(is_bounded).is_err() {
                return Ok(Some(false));
            }
            locals[local] = Value::Int(any);
            let (passes, logic) = (walk.expr(filter, locals)?.bool(), walk.logic());
            Ok(logic.truth(passes).or_else(|| {
                [false, true].into_iter().find(|&it| logic.refutes(passes.being(!it), SPLITS))
            }))
        });
        self.logic().end(mark);
        outcome.map(Option::flatten)
    }

    fn any_number(&mut self, hidden: Hidden, (least, most): (i128, i128)) -> (Int, Bool) {
        let ([low, high], number) =
            (self.span(&Piece::Hidden(hidden)), self.logic().fresh(least, most));
        (number, self.logic().within(number, low.unwrap_or(number), high.unwrap_or(number)))
    }

    /// An unknown element of a fold, and what the lemmas say of it.
    fn any_element(&mut self, hidden: Hidden, ty: &Ty) -> Outcome<(Int, Bool)> {
        let record = match *ty {
            Ty::Int => return Ok(self.any_number(hidden, (-INFINITY, INFINITY))),
            Ty::Ptr(record) if self.has_own_nodes(hidden) => record,
            _ => return Err(End::Unsure),
        };
        let (object, mut all) =
            (self.make_object(record, self.types[record].size.into())?, Bool::TRUE);
        self.usage(object).ghost = Some(Role::Element);
        for (index, field) in self.context.fields.iter().enumerate() {
            let bits =
                field.scalar.bit as i64..field.scalar.bit as i64 + i64::from(field.scalar.width);
            let kind = self.types.pointee(field.scalar.ty).and_then(|ty| self.types.boxes(ty));
            if !self.may_read(hidden, index)
                || self.usage(object).before.overlaps(&bits)
                || kind.is_some_and(|kind| kind != BoxKind::Integer)
            {
                continue;
            }
            let range = kind.map_or(field.scalar.range(), BoxKind::range).into_inner();
            let (number, is_bounded) =
                self.any_number(Hidden { field: Some(index), ..hidden }, range);
            let value = kind.map_or(Ok(number), |kind| self.boxed(kind, number))?;
            self.state().memory[object].initialise(Cell::new(
                bits.start,
                field.scalar.width,
                value,
            ));
            self.usage(object).before.add(bits.clone());
            self.usage(object).after.add(bits);
            all = self.logic().and(all, is_bounded);
        }
        Ok((
            self.make_pointer(Pointer {
                role: Role::Element,
                ghost: Some(object),
                ..Pointer::to(record)
            })?,
            all,
        ))
    }
}

//! Compiles expressions and places.

use heapwright_heap::Types;
use heapwright_shape::ir::{Arith, Builtin, Compare, Expr, ExprKind, Place, PredId, Step, Ty};

use super::compile::Compiler;
use super::{Field, Instr, Loc, Mode, Reg};
use crate::walk::Value;

fn target(pointer: &Ty) -> heapwright_heap::TypeId {
    if let Ty::Ptr(target) = pointer { *target } else { Types::VOID }
}

fn opposite(op: Compare) -> Compare {
    match op {
        Compare::Eq => Compare::Ne,
        Compare::Ne => Compare::Eq,
        Compare::Lt => Compare::Ge,
        Compare::Le => Compare::Gt,
        Compare::Gt => Compare::Le,
        Compare::Ge => Compare::Lt,
    }
}

impl Compiler<'_> {
    pub fn expr(&mut self, expr: &Expr) -> Reg {
        let set = matches!(expr.ty, Ty::Set(_));
        match &expr.kind {
            ExprKind::Int(value) => self.int(*value),
            ExprKind::Bool(value) => self.int((*value).into()),
            ExprKind::Null | ExprKind::AllocFailed => self.int(0),
            ExprKind::Local(local) => self.locals[*local],
            ExprKind::Symbol(symbol) => self.constant(Value::Ptr(*symbol as u32, 0)),
            ExprKind::Size => self.value(|to| Instr::TargetSize { to }),
            ExprKind::Read(place) => {
                let loc = self.loc(place);
                let Some(scalar) = place.scalar else { return self.int(0) };
                self.value(|to| Instr::Read { to, loc, field: Field::new(scalar, place.values) })
            }
            ExprKind::Address(place) => {
                let loc = self.loc(place);
                self.value(|to| Instr::Address { to, loc })
            }
            ExprKind::Owned(place) => {
                let loc = self.loc(place);
                self.value(|to| Instr::Owned { to, loc })
            }
            ExprKind::Container { pointer, offset, .. } => {
                let (offset, ty) = (*offset as i32, target(&expr.ty));
                self.unary(pointer, |to, pointer| Instr::Container { to, pointer, offset, ty })
            }
            ExprKind::Cast(inner) => match (&inner.ty, &expr.ty) {
                (Ty::Ptr(_), Ty::Int) => self.unary(inner, |to, from| Instr::ToInt { to, from }),
                (Ty::Int, &Ty::Ptr(ty)) => {
                    self.unary(inner, |to, from| Instr::ToPointer { to, from, ty })
                }
                _ => self.expr(inner),
            },
            ExprKind::String(pointer) => {
                let ty = target(&pointer.ty);
                self.unary(pointer, |to, pointer| Instr::String { to, pointer, ty })
            }
            &ExprKind::Reference(operator, ref of) => {
                self.unary(of, |to, of| Instr::Reference { to, operator, of })
            }
            &ExprKind::Arith(op, ref a, ref b) => {
                self.binary(a, b, |to, a, b| Instr::Arith { to, op, a, b })
            }
            ExprKind::Not(_) | ExprKind::Compare(..) | ExprKind::And(..) | ExprKind::Or(..) => {
                self.select(expr, |this, holds| this.int(holds.into()))
            }
            ExprKind::If(condition, then, otherwise) => self
                .select(condition, |this, holds| this.expr(if holds { then } else { otherwise })),
            ExprKind::Collection(items) => {
                let items = self.exprs(items);
                self.value(|to| Instr::List { to, set, items })
            }
            ExprKind::Record(written) => {
                let mut fields = vec![0; written.len()];
                written.iter().for_each(|(index, field)| fields[*index] = self.expr(field));
                self.value(|to| Instr::Record { to, fields: fields.into() })
            }
            &ExprKind::Member(ref record, index) => {
                self.unary(record, |to, record| Instr::Member { to, record, index: index as u32 })
            }
            ExprKind::Range { from, to, inclusive } => {
                let (from, until) = self.range(from, to, *inclusive);
                self.emit(Instr::Finite { from, until });
                self.value(|to| Instr::Range { to, from, until })
            }
            ExprKind::Join(a, b) => self.binary(a, b, |to, a, b| Instr::Join { to, a, b }),
            ExprKind::Subtract(a, b) => self.binary(a, b, |to, a, b| Instr::Subtract { to, a, b }),
            ExprKind::In(item, list) => self.membership(item, list, Mode::Test),
            ExprKind::Index(list, index) => {
                self.binary(list, index, |to, list, index| Instr::Index { to, list, index })
            }
            ExprKind::Slice(list, from, until) => {
                let list = self.expr(list);
                self.binary(from, until, |to, from, until| Instr::Slice { to, list, from, until })
            }
            ExprKind::Comprehension { local, source, filter, item } => {
                let result = self.value(|to| Instr::List { to, set: false, items: Box::new([]) });
                self.each(*local, source, |this| {
                    let skip = filter.as_ref().map(|filter| this.jump_if(filter, false));
                    let item = this.expr(item);
                    this.emit(Instr::Append { to: result, item });
                    this.land(skip.into_iter().flatten());
                });
                result
            }
            &ExprKind::Builtin(builtin, ref of) => {
                self.unary(of, |to, of| Instr::Builtin { to, builtin, of, set })
            }
            ExprKind::Pred(pred, args) => {
                let args = self.exprs(args);
                self.call(*pred, args)
            }
            &ExprKind::Pure(function, ref args) => {
                let args = self.exprs(args);
                self.value(|to| Instr::Pure { to, function, args })
            }
        }
    }

    fn exprs(&mut self, exprs: &[Expr]) -> Box<[Reg]> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn unary(&mut self, a: &Expr, instr: impl FnOnce(Reg, Reg) -> Instr) -> Reg {
        let a = self.expr(a);
        self.value(|to| instr(to, a))
    }

    fn binary(&mut self, a: &Expr, b: &Expr, instr: impl FnOnce(Reg, Reg, Reg) -> Instr) -> Reg {
        let (a, b) = (self.expr(a), self.expr(b));
        self.value(|to| instr(to, a, b))
    }

    /// Gives one of two values, each worked out only if the condition calls for it.
    fn select(&mut self, condition: &Expr, mut side: impl FnMut(&mut Self, bool) -> Reg) -> Reg {
        let (to, skip) = (self.register(), self.jump_if(condition, false));
        let from = side(self, true);
        self.emit(Instr::Move { to, from });
        let done = self.emit(Instr::Jump(0));
        self.land(skip);
        let from = side(self, false);
        self.emit(Instr::Move { to, from });
        self.land([done]);
        to
    }

    /// Emits the jumps that are taken if the condition is `when`.
    pub fn jump_if(&mut self, condition: &Expr, when: bool) -> Vec<usize> {
        match &condition.kind {
            ExprKind::Not(inner) => self.jump_if(inner, !when),
            ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                let settled_by = matches!(condition.kind, ExprKind::Or(..));
                let (early, mut jumps) = (self.jump_if(a, settled_by), self.jump_if(b, when));
                if settled_by == when {
                    jumps.extend(early)
                } else {
                    self.land(early)
                }
                jumps
            }
            &ExprKind::Compare(op, ref a, ref b) => {
                let (op, a, b) = (if when { op } else { opposite(op) }, self.expr(a), self.expr(b));
                vec![self.emit(Instr::Compare { op, a, b, target: 0 })]
            }
            _ => {
                let condition = self.expr(condition);
                vec![self.emit(Instr::Branch { condition, when, target: 0 })]
            }
        }
    }

    pub fn len(&mut self, of: Reg) -> Reg {
        self.value(|to| Instr::Builtin { to, builtin: Builtin::Len, of, set: false })
    }

    /// The ends of a range, the second being just past it.
    pub fn range(&mut self, from: &Expr, to: &Expr, inclusive: bool) -> (Reg, Reg) {
        let (from, a) = (self.expr(from), self.expr(to));
        let b = self.int(inclusive.into());
        (from, self.value(|to| Instr::Arith { to, op: Arith::Add, a, b }))
    }

    pub fn membership(&mut self, item: &Expr, list: &Expr, mode: Mode) -> Reg {
        match list.kind {
            ExprKind::Range { ref from, ref to, inclusive } => {
                let item = self.expr(item);
                self.binary(from, to, |to, from, until| Instr::InRange {
                    to,
                    item,
                    from,
                    until,
                    inclusive,
                    mode,
                })
            }
            _ => self.binary(item, list, |to, item, list| Instr::In { to, item, list, mode }),
        }
    }

    pub fn call(&mut self, pred: PredId, args: Box<[Reg]>) -> Reg {
        let share = match self.spec.preds[pred].recursive {
            true => self.value(|to| Instr::Share { to }),
            false => self.int(0),
        };
        self.value(|to| Instr::Call { to, pred, args, share })
    }

    pub fn loc(&mut self, place: &Place) -> Loc {
        // The commonest index needs no instruction of its own.
        let mut elements = place.path.iter().filter(|step| matches!(step, Step::Element { .. }));
        match (elements.next(), elements.next()) {
            (Some(&Step::Element { ref index, stride, length: None }), None)
                if stride < 1 << 30 =>
            {
                let loc = self.loc_along(place, &[]);
                Loc { extra: self.expr(index), stride: stride as i32, ..loc }
            }
            _ => self.loc_in_bytes(place),
        }
    }

    /// A place whose stride is one.
    pub fn loc_in_bytes(&mut self, place: &Place) -> Loc {
        self.loc_along(place, &place.path)
    }

    fn loc_along(&mut self, place: &Place, steps: &[Step]) -> Loc {
        let base = self.expr(&place.base);
        let mut extra = self.int(0);
        for step in steps {
            if let Step::Element { ref index, stride, length } = *step {
                let (sum, stride) = (extra, stride as i64);
                extra =
                    self.unary(index, |to, index| Instr::Scale { to, sum, index, stride, length });
            }
        }
        let indexed = matches!(place.path.first(), Some(Step::Element { .. }));
        let (ty, bit, whole) = (target(&place.base.ty), place.bit as i64, place.path.is_empty());
        Loc { base, ty, extra, stride: 1, bit, indexed, whole }
    }
}

//! Compiles expressions, from left to right.

use heapwright_shape::Span;
use heapwright_shape::ir::{Builtin, Expr, ExprKind, LocalId, PredId, Ty};

use super::compile::{Compiler, width};
use super::{Op, Operand};
use crate::rope::Rope;
use crate::value::Value;

fn is_set(expr: &Expr) -> bool {
    matches!(expr.ty, Ty::Set(_))
}

fn only_item(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Collection(items) if items.len() == 1 => items.first(),
        _ => None,
    }
}

impl<'a> Compiler<'a> {
    /// The registers of an expression's value.
    pub fn expr(&mut self, expr: &'a Expr) -> Vec<Operand<'a>> {
        let mut parts = self.parts(expr);
        let shown = (!self.is_quiet && !matches!(expr.ty, Ty::Record(_))).then_some(expr);
        parts.iter_mut().for_each(|part| part.expr = shown);
        parts
    }

    /// An expression's value in one register, which makes a record a list.
    pub fn one(&mut self, expr: &'a Expr) -> Operand<'a> {
        match self.expr(expr) {
            parts if matches!(expr.ty, Ty::Record(_) | Ty::Unit) => {
                self.compute(Op::Collect { set: false }, parts, expr.span)
            }
            parts => parts[0],
        }
    }

    fn parts(&mut self, expr: &'a Expr) -> Vec<Operand<'a>> {
        match &expr.kind {
            ExprKind::Local(local) => {
                self.locals[*local].iter().copied().map(Operand::of).collect()
            }
            ExprKind::If(condition, then, otherwise) => self.choose(condition, then, otherwise),
            ExprKind::Record(fields) => {
                let mut parts: Vec<_> =
                    fields.iter().map(|(at, field)| (*at, self.expr(field))).collect();
                parts.sort_by_key(|(at, _)| *at);
                parts.into_iter().flat_map(|(_, parts)| parts).collect()
            }
            ExprKind::Member(record, index) => {
                let fields =
                    if let Ty::Record(fields) = &record.ty { &fields[..*index] } else { &[] };
                let before = fields.iter().map(|(_, ty)| width(ty)).sum();
                self.expr(record).into_iter().skip(before).take(width(&expr.ty)).collect()
            }
            ExprKind::Index(list, index) => {
                let (items, index) = (self.one(list), self.one(index));
                self.element(items, index, &list.ty, expr.span)
            }
            ExprKind::Pred(pred, args) => self.call(*pred, args, expr.span),
            _ => vec![self.single(expr)],
        }
    }

    /// For an expression that cannot be a record.
    fn single(&mut self, expr: &'a Expr) -> Operand<'a> {
        let (span, set) = (expr.span, is_set(expr));
        let op = match &expr.kind {
            ExprKind::Int(number) => return self.constant(Value::int(*number, 0)),
            ExprKind::Bool(truth) => return self.constant(Value::truth(*truth)),
            ExprKind::Symbol(symbol) => {
                let operand = self.constant(Value::Unknown);
                self.code.symbols.push((operand.register, *symbol));
                return operand;
            }
            ExprKind::Read(place) | ExprKind::Address(place) | ExprKind::Owned(place) => {
                let op = match expr.kind {
                    ExprKind::Read(_) => Op::Read { place, kept: true },
                    ExprKind::Address(_) => Op::Address(place),
                    _ => Op::Owned(place),
                };
                let ins = self.place(place);
                return self.compute(op, ins, span);
            }
            ExprKind::Cast(inner) if inner.ty == Ty::Int && expr.ty != Ty::Int => Op::ToPointer,
            ExprKind::Cast(inner) => return self.one(inner),
            ExprKind::And(a, b) => return self.shortcut(a, false, b),
            ExprKind::Or(a, b) => return self.shortcut(a, true, b),
            ExprKind::Join(a, b) => return self.join(a, b, span),
            ExprKind::Comprehension { local, source, filter, item } => {
                return self.comprehension(*local, source, filter.as_deref(), item);
            }
            ExprKind::In(item, among) => match &among.kind {
                ExprKind::Range { from, to, inclusive } => {
                    let ins = vec![self.one(item), self.one(from), self.one(to)];
                    return self.compute(Op::InRange { inclusive: *inclusive }, ins, span);
                }
                _ => Op::In { set: is_set(among) },
            },
            ExprKind::Collection(items) => match constants(items, set) {
                Some(list) => return self.constant(Value::List(list)),
                None => Op::Collect { set },
            },
            ExprKind::Container { offset, .. } => Op::Container { offset: *offset, whole: expr },
            ExprKind::Not(_) => Op::Not,
            ExprKind::Arith(op, ..) => Op::Arith(*op),
            ExprKind::Compare(op, ..) => Op::Compare(*op),
            ExprKind::Range { inclusive, .. } => Op::Range { inclusive: *inclusive },
            ExprKind::Subtract(..) => Op::Subtract,
            ExprKind::Slice(..) => Op::Slice,
            ExprKind::Builtin(builtin, of) => {
                Op::Builtin { builtin: *builtin, of_set: is_set(of), to_set: set }
            }
            ExprKind::String(pointer) => Op::String(pointer),
            ExprKind::Reference(operator, of) => Op::Reference(*operator, of),
            ExprKind::Pure(function, _) => Op::Pure(*function, expr),
            // Null, and what has a value only in ops and `values`.
            _ => return self.constant(Value::int(0, 0)),
        };
        let ins = expr.operands().into_iter().map(|operand| self.one(operand)).collect();
        self.compute(op, ins, span)
    }

    pub fn length(&mut self, list: Operand<'a>, span: Span) -> Operand<'a> {
        let op = Op::Builtin { builtin: Builtin::Len, of_set: false, to_set: false };
        self.compute(op, vec![list], span)
    }

    /// `ty` is that of the collection.
    pub fn element(
        &mut self,
        list: Operand<'a>,
        index: Operand<'a>,
        ty: &Ty,
        span: Span,
    ) -> Vec<Operand<'a>> {
        let item = self.compute(Op::Index, vec![list, index], span);
        match ty {
            Ty::Seq(element) | Ty::Set(element) if matches!(**element, Ty::Record(_)) => {
                let outs = self.fresh(width(element));
                self.emit(Op::Unpack, vec![item], outs.clone(), span);
                outs.into_iter().map(Operand::of).collect()
            }
            _ => vec![item],
        }
    }

    fn call(&mut self, pred: PredId, args: &'a [Expr], span: Span) -> Vec<Operand<'a>> {
        let ins = args.iter().flat_map(|arg| self.expr(arg)).collect();
        let results = self.code.routines[pred].results.clone();
        self.emit(Op::Call { pred, saved: Vec::new() }, ins, results.clone(), span);
        let keep = |result| self.compute(Op::Copy, vec![Operand::of(result)], span);
        results.into_iter().map(keep).collect()
    }

    fn choose(
        &mut self,
        condition: &'a Expr,
        then: &'a Expr,
        otherwise: &'a Expr,
    ) -> Vec<Operand<'a>> {
        let (outs, truth) = (self.fresh(width(&then.ty)), self.one(condition));
        let first = self.unless(truth, condition.span);
        let parts = self.expr(then);
        self.copy(&parts, &outs, then.span);
        let over = self.emit(Op::Jump(0), vec![], vec![], then.span);
        self.land(first);
        let parts = self.expr(otherwise);
        self.copy(&parts, &outs, otherwise.span);
        self.land(over);
        outs.into_iter().map(Operand::of).collect()
    }

    fn shortcut(&mut self, a: &'a Expr, decisive: bool, b: &'a Expr) -> Operand<'a> {
        let first = self.one(a);
        let out = self.compute(Op::Copy, vec![first], a.span);
        let jump = self.emit(Op::Shortcut { decisive, target: 0 }, vec![out], vec![], a.span);
        let second = self.one(b);
        self.copy(&[second], &[out.register], b.span);
        self.land(jump);
        out
    }

    /// `[x] + rest` keeps `x` across the call for `rest`, and not a list of its own.
    fn join(&mut self, a: &'a Expr, b: &'a Expr, span: Span) -> Operand<'a> {
        let set = is_set(a);
        let (op, ins) = match (only_item(a), only_item(b)) {
            (Some(item), _) => {
                let item = self.one(item);
                (Op::Add { set, front: true }, vec![self.one(b), item])
            }
            (_, Some(item)) => (Op::Add { set, front: false }, vec![self.one(a), self.one(item)]),
            _ => (Op::Join { set }, vec![self.one(a), self.one(b)]),
        };
        self.compute(op, ins, span)
    }

    fn comprehension(
        &mut self,
        local: LocalId,
        source: &'a Expr,
        filter: Option<&'a Expr>,
        item: &'a Expr,
    ) -> Operand<'a> {
        let (span, empty) = (item.span, self.constant(Value::List(Rope::default())));
        let list = self.compute(Op::Copy, vec![empty], span);
        self.repeat(local, source, &mut |compiler| {
            let was_quiet = std::mem::replace(&mut compiler.is_quiet, true);
            let kept = filter.map(|filter| compiler.one(filter));
            let skip = kept.map(|kept| compiler.unless(kept, span));
            let ins = vec![list, compiler.one(item)];
            compiler.emit(Op::Add { set: false, front: false }, ins, vec![list.register], span);
            skip.into_iter().for_each(|skip| compiler.land(skip));
            compiler.is_quiet = was_quiet;
        });
        list
    }
}

/// A collection of integer literals, built once.
fn constants(items: &[Expr], set: bool) -> Option<Rope<Value>> {
    let literal = |item: &Expr| match item.kind {
        ExprKind::Int(number) => Some(Value::int(number, 0)),
        _ => None,
    };
    let items: Vec<Value> = items.iter().map(literal).collect::<Option<_>>()?;
    Some(if set { Rope::set_of(items) } else { items.into_iter().collect() })
}

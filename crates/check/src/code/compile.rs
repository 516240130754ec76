//! Compiles predicates and their statements.

use heapwright_shape::ir::{Compare, Expr, ExprKind, LocalId, Place, PredId, Stmt, StmtKind, Ty};
use heapwright_shape::{Span, Spec};

use super::{Code, Instr, Op, Operand, Register, Routine};
use crate::value::Value;

pub struct Compiler<'a> {
    pub code: Code<'a>,
    pred: PredId,
    /// The registers of each variable.
    pub locals: Vec<Vec<Register>>,
    statement: Span,
    /// The first pointer that the statements so far are sure to have owned.
    subject: Option<Operand<'a>>,
    /// In a comprehension, whose values differ from turn to turn and are not shown.
    pub is_quiet: bool,
}

/// How many registers a value of this type takes.
pub fn width(ty: &Ty) -> usize {
    match ty {
        Ty::Unit => 0,
        Ty::Record(fields) => fields.iter().map(|(_, ty)| width(ty)).sum(),
        _ => 1,
    }
}

pub fn compile(spec: &Spec, root: PredId) -> Code<'_> {
    let code = Code { instrs: vec![], routines: vec![], registers: vec![], symbols: vec![] };
    let (locals, statement) = Default::default();
    let mut compiler =
        Compiler { code, pred: root, locals, statement, subject: None, is_quiet: false };
    for pred in &spec.preds {
        let params = pred.body.locals[..pred.body.params].iter().map(|param| width(&param.ty));
        let (params, results) = (compiler.fresh(params.sum()), compiler.fresh(width(&pred.result)));
        compiler.code.routines.push(Routine { body: 0..0, params, results });
    }
    let others = spec.reachable(&spec.preds[root].body.stmts).into_iter().filter(|&p| p != root);
    for id in others.chain([root]) {
        let (pred, start) = (&spec.preds[id], compiler.here());
        let mut params = compiler.code.routines[id].params.clone().into_iter();
        let bind = |ty| params.by_ref().take(width(ty)).collect();
        compiler.locals = pred.body.locals.iter().map(|local| &local.ty).map(bind).collect();
        compiler.pred = id;
        compiler.block(&pred.body.stmts);
        compiler.emit(Op::Return, vec![], vec![], pred.span);
        compiler.code.routines[id].body = start..compiler.here();
    }
    compiler.code
}

impl<'a> Compiler<'a> {
    pub fn fresh(&mut self, count: usize) -> Vec<Register> {
        (0..count).map(|_| self.code.register(Value::Unknown)).collect()
    }

    pub fn constant(&mut self, value: Value) -> Operand<'a> {
        Operand::of(self.code.register(value))
    }

    pub fn here(&self) -> usize {
        self.code.instrs.len()
    }

    /// Gives the instruction's index.
    pub fn emit(
        &mut self,
        op: Op<'a>,
        ins: Vec<Operand<'a>>,
        outs: Vec<Register>,
        span: Span,
    ) -> usize {
        let (statement, subject) = (self.statement, self.subject);
        self.code.instrs.push(Instr { op, ins, outs, span, statement, subject });
        self.here() - 1
    }

    /// Emits an instruction with one result.
    pub fn compute(&mut self, op: Op<'a>, ins: Vec<Operand<'a>>, span: Span) -> Operand<'a> {
        let out = self.code.register(Value::Unknown);
        self.emit(op, ins, vec![out], span);
        Operand::of(out)
    }

    pub fn copy(&mut self, from: &[Operand<'a>], to: &[Register], span: Span) {
        for (&from, &to) in from.iter().zip(to) {
            self.emit(Op::Copy, vec![from], vec![to], span);
        }
    }

    /// Makes an earlier jump lead to the next instruction.
    pub fn land(&mut self, jump: usize) {
        let here = self.here();
        self.code.instrs[jump].op.target_mut().into_iter().for_each(|target| *target = here);
    }

    /// Emits a jump that is taken unless the condition holds.
    pub fn unless(&mut self, condition: Operand<'a>, span: Span) -> usize {
        self.emit(Op::JumpUnless(0), vec![condition], vec![], span)
    }

    pub fn place(&mut self, place: &'a Place) -> Vec<Operand<'a>> {
        let mut operands: Vec<_> = place.operands().into_iter().map(|e| self.one(e)).collect();
        // The `n` of `n.key` is not worth showing beside `n.key`.
        if matches!(place.base.kind, ExprKind::Local(_) | ExprKind::Member(..)) {
            operands[0].expr = None;
        }
        operands
    }

    fn block(&mut self, stmts: &'a [Stmt]) {
        let (subject, statement) = (self.subject, self.statement);
        for stmt in stmts {
            self.statement = stmt.span;
            self.stmt(stmt);
        }
        (self.subject, self.statement) = (subject, statement);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Own(place) => {
                let ins = self.place(place);
                let base = Operand { expr: Some(&*place.base), ..ins[0] };
                self.emit(Op::Own(place), ins, vec![], span);
                self.subject.get_or_insert(base);
            }
            StmtKind::OwnRange { first, from, to, length } => {
                let bounds = vec![self.one(from), self.one(to)];
                let some = self.compute(Op::Compare(Compare::Lt), bounds.clone(), span);
                let skip = self.unless(some, span);
                let ins = [self.place(first), bounds].concat();
                self.emit(Op::OwnRange(first, *length), ins, vec![], span);
                self.land(skip);
            }
            StmtKind::Check { name, condition } => self.check(name, condition, span),
            StmtKind::Assume(_) => {}
            StmtKind::Validate { function, call, .. } => {
                let ins = call.operands().into_iter().map(|arg| self.one(arg)).collect();
                self.emit(Op::Validate { pred: self.pred, function: *function }, ins, vec![], span);
            }
            StmtKind::Let(local, value) => {
                self.locals[*local] = self.expr(value).iter().map(|part| part.register).collect();
            }
            StmtKind::Run(expr) | StmtKind::Size(expr) => drop(self.expr(expr)),
            StmtKind::Return(value) => {
                let parts = value.as_ref().map(|value| self.expr(value)).unwrap_or_default();
                self.copy(&parts, &self.code.routines[self.pred].results.clone(), span);
                self.emit(Op::Return, vec![], vec![], span);
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.one(condition);
                let mut jump = self.unless(condition, span);
                self.block(then);
                if !otherwise.is_empty() {
                    let over = self.emit(Op::Jump(0), vec![], vec![], span);
                    self.land(std::mem::replace(&mut jump, over));
                    self.block(otherwise);
                }
                self.land(jump);
            }
            StmtKind::For(local, source, body) => {
                self.repeat(*local, source, &mut |compiler| compiler.block(body));
            }
        }
    }

    fn check(&mut self, name: &'a str, condition: &'a Expr, span: Span) {
        let mut jumps = Vec::new();
        for conjunct in condition.conjuncts() {
            let ins = vec![self.one(conjunct)];
            jumps.push(self.emit(
                Op::Check { name, condition, conjunct, skip: 0 },
                ins,
                vec![],
                span,
            ));
        }
        jumps.into_iter().for_each(|jump| self.land(jump));
    }

    /// A loop over a collection. A range is not built, so that an early turn can fail first.
    pub fn repeat(&mut self, local: LocalId, source: &'a Expr, body: &mut dyn FnMut(&mut Self)) {
        let (span, zero) = (source.span, self.constant(Value::int(0, 0)));
        let (from, to, test, list) = match &source.kind {
            ExprKind::Range { from, to, inclusive } => (
                self.one(from),
                self.one(to),
                if *inclusive { Compare::Le } else { Compare::Lt },
                None,
            ),
            _ => {
                let list = self.one(source);
                (zero, self.length(list, span), Compare::Lt, Some(list))
            }
        };
        let [counter, turns] = [from, zero].map(|start| self.compute(Op::Copy, vec![start], span));
        let top = self.here();
        let more = self.compute(Op::Compare(test), vec![counter, to], span);
        let exit = self.unless(more, span);
        let item = match list {
            Some(list) => self.element(list, counter, &source.ty, span),
            None => vec![counter],
        };
        self.locals[local] = item.iter().map(|part| part.register).collect();
        body(self);
        self.emit(
            Op::Turn(top),
            vec![counter, turns],
            vec![counter.register, turns.register],
            span,
        );
        self.land(exit);
    }
}

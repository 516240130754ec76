//! Compiles statements, and the root that wraps a predicate or the first half of an op.

use heapwright_heap::{Root, Types};
use heapwright_shape::ir::{Arith, Body, Compare, Expr, ExprKind, LocalId, Place, Stmt, StmtKind};
use heapwright_shape::{Span, Spec};

use super::check::bound_params;
use super::{CONSTANT, Code, Field, Function, Instr, Owner, Reg, Site, flow};
use crate::generator::{Breach, Subject};
use crate::lazy::Sizing;
use crate::walk::Value;

pub fn compile(spec: &Spec, subject: Subject, roots: &[Root], breaches: &[Breach]) -> Code {
    let code = Code::default();
    let (site, owner) = (Site::default(), Owner::Pred);
    let mut compiler = Compiler {
        spec,
        breaches,
        code,
        function: Function::default(),
        locals: Vec::new(),
        site,
        owner,
    };
    for pred in &spec.preds {
        compiler.owner = if pred.recursive { Owner::RecursivePred } else { Owner::Pred };
        compiler.function(&pred.body, pred.span);
    }
    for values in &spec.values {
        compiler.function(&values.body, values.span);
    }
    compiler.root(subject, roots);
    flow::analyse(&mut compiler.code);
    compiler.code
}

pub(super) struct Compiler<'a> {
    pub spec: &'a Spec,
    pub breaches: &'a [Breach],
    pub code: Code,
    function: Function,
    /// The register of each variable. A `let` only names the one that has its value.
    pub locals: Vec<Reg>,
    pub site: Site,
    owner: Owner,
}

impl Compiler<'_> {
    pub fn emit(&mut self, instr: Instr) -> usize {
        self.code.instrs.push(instr);
        self.code.sites.push(self.site);
        self.code.instrs.len() - 1
    }

    pub fn register(&mut self) -> Reg {
        self.function.registers += 1;
        self.function.registers - 1
    }

    /// Emits an instruction that writes a new register, and gives that register.
    pub fn value(&mut self, instr: impl FnOnce(Reg) -> Instr) -> Reg {
        let to = self.register();
        self.emit(instr(to));
        to
    }

    pub fn constant(&mut self, value: Value) -> Reg {
        self.code.constants.push(value);
        CONSTANT + self.code.constants.len() as Reg - 1
    }

    pub fn int(&mut self, value: i128) -> Reg {
        self.constant(Value::Int(value))
    }

    /// Makes earlier jumps lead to the next instruction.
    pub fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.code.instrs.len() as u32;
        for jump in jumps {
            if let Instr::Jump(target)
            | Instr::Branch { target, .. }
            | Instr::Breach { target, .. }
            | Instr::Compare { target, .. } = &mut self.code.instrs[jump]
            {
                *target = here;
            }
        }
    }

    fn begin(&mut self, body: &Body, span: Span) {
        let entry = self.code.instrs.len() as u32;
        self.function = Function { entry, registers: body.params as u32, ..Function::default() };
        self.locals = (0..body.locals.len() as Reg).collect();
        self.site = Site { span, check: None };
    }

    fn function(&mut self, body: &Body, span: Span) {
        self.begin(body, span);
        self.function.bounds = bound_params(body);
        self.validator(body);
        self.block(&body.stmts);
        let nothing = self.int(0);
        self.emit(Instr::Return(nothing));
        self.code.functions.push(self.function.clone());
    }

    /// Starts the body of a predicate that is code, if this is one.
    fn validator(&mut self, body: &Body) {
        let [Stmt { kind: StmtKind::Validate { function, .. }, span }, rest @ ..] = &body.stmts[..]
        else {
            return;
        };
        self.site = Site { span: *span, check: None };
        let sizing = Sizing::of(rest.first(), body.params);
        let field =
            |root: &Root| Some(Field::new(self.spec.schema.types.scalar(root.ty, 0, None)?, None));
        let args = (0..).zip(body.roots.iter().flatten().filter_map(field)).collect();
        let portion = self.value(|to| Instr::Portion { to, sizing });
        self.emit(Instr::Validate { function: *function, args, portion, sizing });
    }

    fn root(&mut self, subject: Subject, roots: &[Root]) {
        let spec = self.spec;
        let (body, span) = subject.body(spec);
        self.begin(body, span);
        self.owner = Owner::Op;
        for (to, root) in (0..).zip(roots) {
            if let Some(scalar) = spec.schema.types.scalar(root.ty, 0, None) {
                let field = Field::new(scalar, None);
                let width = if root.ty == Types::LONG_LONG { 0 } else { field.width };
                self.emit(Instr::Fresh { to, field: Field { width, ..field } });
            }
        }
        let (needed, fields) = match subject {
            Subject::Pred(pred) => {
                (vec![self.call(pred, (0..roots.len() as Reg).collect())], &[][..])
            }
            Subject::Op(op) => {
                let op = &spec.ops[op];
                self.block(&body.stmts);
                let args = op.call.args.iter().filter_map(|arg| arg.expr());
                (args.map(|arg| self.expr(arg)).collect(), &op.needed[..])
            }
        };
        self.site = Site { span, check: None };
        self.emit(Instr::Measure { breaches: (1 << self.breaches.len()) - 1 });
        for register in needed {
            self.emit(Instr::Need(register));
        }
        for expr in fields {
            let instr = match &expr.kind {
                ExprKind::Read(place @ Place { scalar: Some(scalar), .. }) => Instr::NeedField {
                    loc: self.loc(place),
                    field: Field::new(*scalar, place.values),
                },
                _ => Instr::Need(self.expr(expr)),
            };
            self.emit(instr);
        }
        self.emit(Instr::Finish);
        self.code.functions.push(self.function.clone());
    }

    fn block(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        self.site = Site { span: stmt.span, check: None };
        match &stmt.kind {
            StmtKind::Own(place) => {
                let (loc, count) = (self.loc(place), self.int(1));
                self.emit(Instr::Own { loc, width: place.width as i64, count, owner: self.owner });
            }
            StmtKind::OwnRange { first, from, to, length } => {
                self.own_range(first, from, to, *length)
            }
            StmtKind::Check { name, condition } => self.check(name, condition),
            StmtKind::Assume(condition) => {
                self.check(self.spec.sources.text(condition.span), condition)
            }
            StmtKind::Let(local, value) => self.locals[*local] = self.expr(value),
            StmtKind::Run(expr) => drop(self.expr(expr)),
            StmtKind::Return(result) => {
                let result = match result {
                    Some(result) => self.expr(result),
                    None => self.int(0),
                };
                self.emit(Instr::Return(result));
            }
            StmtKind::If(condition, then, otherwise) => {
                let skip = self.jump_if(condition, false);
                self.block(then);
                let done = (!otherwise.is_empty()).then(|| self.emit(Instr::Jump(0)));
                self.land(skip);
                self.block(otherwise);
                self.land(done);
            }
            StmtKind::For(local, source, body) => {
                self.each(*local, source, |this| this.block(body))
            }
            // It is always first, and is compiled together with the size that may follow it.
            StmtKind::Validate { .. } => {}
            StmtKind::Size(size) => {
                let size = self.expr(size);
                self.emit(Instr::Size(size));
            }
        }
    }

    fn own_range(&mut self, first: &Place, from: &Expr, to: &Expr, length: Option<u64>) {
        let (from, until) = (self.expr(from), self.expr(to));
        let skip = self.emit(Instr::Compare { op: Compare::Le, a: until, b: from, target: 0 });
        let count = self.value(|to| Instr::Arith { to, op: Arith::Sub, a: until, b: from });
        let mut loc = self.loc_in_bytes(first);
        let (sum, stride) = (loc.extra, first.width as i64 / 8);
        if let Some(length) = length {
            let b = self.int(length.into());
            self.emit(Instr::RequireBelow { a: until, b, strict: false });
        }
        loc.extra = self.value(|to| Instr::Scale { to, sum, index: from, stride, length });
        loc.indexed |= first.path.is_empty();
        self.emit(Instr::Own { loc, width: first.width as i64, count, owner: self.owner });
        self.land([skip]);
    }

    /// Runs `body` with `local` bound to each element of `source`.
    pub fn each(&mut self, local: LocalId, source: &Expr, body: impl FnOnce(&mut Self)) {
        self.function.loops = true;
        let (list, from, until) = match &source.kind {
            ExprKind::Range { from, to, inclusive } => {
                let (from, until) = self.range(from, to, *inclusive);
                self.emit(Instr::Finite { from, until });
                (None, from, until)
            }
            _ => {
                let list = self.expr(source);
                (Some(list), self.int(0), self.len(list))
            }
        };
        let index = self.value(|to| Instr::Move { to, from });
        let exit = self.emit(Instr::Compare { op: Compare::Ge, a: index, b: until, target: 0 });
        let target = self.code.instrs.len() as u32;
        self.locals[local] = match list {
            Some(list) => self.value(|to| Instr::Index { to, list, index }),
            None => index,
        };
        body(self);
        self.emit(Instr::Repeat { index, until, target });
        self.land([exit]);
    }
}

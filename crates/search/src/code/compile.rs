//! Compiles statements, and the root that wraps a predicate or the first half of an op.

use heapwright_heap::{Root, Types};
use heapwright_shape::ir::{Arith, Body, Compare, Expr, ExprKind, LocalId, Place, Stmt, StmtKind};
use heapwright_shape::visit::walk_stmts;
use heapwright_shape::{Span, Spec};

use super::{CONSTANT, Code, Field, Function, Instr, Mode, Owner, Reg, Site, flow};
use crate::space::Subject;
use crate::walk::Value;

pub fn compile(spec: &Spec, subject: Subject, roots: &[Root]) -> Code {
    let code = Code::default();
    let (site, owner) = (Site::default(), Owner::Pred);
    let mut compiler = Compiler { spec, code, function: Function::default(), site, owner };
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
    code: Code,
    function: Function,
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

    pub fn branch(&mut self, condition: Reg, when: bool) -> usize {
        self.emit(Instr::Branch { condition, when, target: 0 })
    }

    /// Makes an earlier jump or branch lead to the next instruction.
    pub fn land(&mut self, jump: usize) {
        let here = self.code.instrs.len() as u32;
        if let Instr::Jump(target) | Instr::Branch { target, .. } = &mut self.code.instrs[jump] {
            *target = here;
        }
    }

    fn begin(&mut self, locals: usize, span: Span) {
        let entry = self.code.instrs.len() as u32;
        self.function = Function { entry, registers: locals as u32, ..Function::default() };
        self.site = Site { span, check: None };
    }

    fn function(&mut self, body: &Body, span: Span) {
        self.begin(body.locals.len(), span);
        self.function.bounds = bound_params(body);
        self.block(&body.stmts);
        let nothing = self.int(0);
        self.emit(Instr::Return(nothing));
        self.code.functions.push(self.function.clone());
    }

    fn root(&mut self, subject: Subject, roots: &[Root]) {
        let spec = self.spec;
        let (body, span) = subject.body(spec);
        self.begin(body.locals.len(), span);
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
        self.emit(Instr::Measure);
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
            StmtKind::Let(local, value) => {
                let from = self.expr(value);
                self.emit(Instr::Move { to: *local as Reg, from });
            }
            StmtKind::Run(expr) => drop(self.expr(expr)),
            StmtKind::Return(result) => {
                let result = match result {
                    Some(result) => self.expr(result),
                    None => self.int(0),
                };
                self.emit(Instr::Return(result));
            }
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                let skip = self.branch(condition, false);
                self.block(then);
                let done = (!otherwise.is_empty()).then(|| self.emit(Instr::Jump(0)));
                self.land(skip);
                self.block(otherwise);
                done.into_iter().for_each(|done| self.land(done));
            }
            StmtKind::For(local, source, body) => {
                self.each(*local, source, |this| this.block(body))
            }
            StmtKind::Size(size) => {
                let size = self.expr(size);
                self.emit(Instr::Size(size));
            }
        }
    }

    fn own_range(&mut self, first: &Place, from: &Expr, to: &Expr, length: Option<u64>) {
        let (from, until) = (self.expr(from), self.expr(to));
        let empty = self.value(|to| Instr::Order { to, op: Compare::Le, a: until, b: from });
        let skip = self.branch(empty, true);
        let count = self.value(|to| Instr::Arith { to, op: Arith::Sub, a: until, b: from });
        let mut loc = self.loc(first);
        let (sum, stride) = (loc.extra, first.width as i64 / 8);
        if let Some(length) = length {
            let b = self.int(length.into());
            self.emit(Instr::RequireBelow { a: until, b, strict: false });
        }
        loc.extra = self.value(|to| Instr::Scale { to, sum, index: from, stride, length });
        loc.indexed |= first.path.is_empty();
        self.emit(Instr::Own { loc, width: first.width as i64, count, owner: self.owner });
        self.land(skip);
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
        let (one, to) = (self.int(1), local as Reg);
        let index = self.value(|to| Instr::Move { to, from });
        let top = self.code.instrs.len() as u32;
        let more = self.value(|to| Instr::Order { to, op: Compare::Lt, a: index, b: until });
        let exit = self.branch(more, false);
        self.emit(match list {
            Some(list) => Instr::Index { to, list, index },
            None => Instr::Move { to, from: index },
        });
        body(self);
        self.emit(Instr::Arith { to: index, op: Arith::Add, a: index, b: one });
        self.emit(Instr::Jump(top));
        self.land(exit);
    }

    fn check(&mut self, name: &str, condition: &Expr) {
        self.code.names.push(name.into());
        self.site.check = Some(self.code.names.len() as u32 - 1);
        for conjunct in condition.conjuncts() {
            if let Some((a, b, strict, swapped)) = as_below(conjunct) {
                let (a, b) = (self.expr(a), self.expr(b));
                let (a, b) = if swapped { (b, a) } else { (a, b) };
                self.emit(Instr::RequireBelow { a, b, strict });
            } else if !self.alternatives(conjunct) {
                let condition = self.expr(conjunct);
                self.emit(Instr::Require(condition));
            }
        }
    }

    /// Compiles `x == e`, `e == x`, `x in c`, or an `||` of these with one `x`, so that an `x` not
    /// yet chosen takes those values. False if the conjunct has another form.
    fn alternatives(&mut self, conjunct: &Expr) -> bool {
        let text = |expr: &Expr| self.spec.sources.text(expr.span);
        let sides = disjuncts(conjunct);
        let shared =
            |x: &&Expr| sides.iter().all(|side| subjects(side).iter().any(|y| text(x) == text(y)));
        let Some(subject) = subjects(sides[0]).into_iter().find(shared).map(text) else {
            return false;
        };
        let mut exits = Vec::new();
        for (index, side) in sides.iter().enumerate() {
            let mode = if index + 1 == sides.len() { Mode::Must } else { Mode::Offer };
            let holds = match &side.kind {
                ExprKind::Compare(_, left, right) => {
                    let (a, b) = (self.expr(left), self.expr(right));
                    let (a, b) =
                        if self.spec.sources.text(left.span) == subject { (a, b) } else { (b, a) };
                    self.value(|to| Instr::Equal { to, a, b, mode })
                }
                ExprKind::In(item, list) => self.membership(item, list, mode),
                _ => continue,
            };
            if mode == Mode::Offer {
                exits.push(self.branch(holds, true));
            }
        }
        exits.into_iter().for_each(|exit| self.land(exit));
        true
    }
}

fn disjuncts(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Or(a, b) => [disjuncts(a), disjuncts(b)].concat(),
        _ => vec![expr],
    }
}

/// The parts of a condition that could take their value from it.
fn subjects(condition: &Expr) -> Vec<&Expr> {
    let parts = match &condition.kind {
        ExprKind::Compare(Compare::Eq, a, b) => vec![&**a, &**b],
        ExprKind::In(item, _) => vec![&**item],
        _ => Vec::new(),
    };
    let literal =
        |e: &Expr| matches!(e.kind, ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Null);
    parts.into_iter().filter(|part| !literal(part)).collect()
}

/// The sides of an ordering as written, whether it is strict, and whether the right is the lesser.
fn as_below(condition: &Expr) -> Option<(&Expr, &Expr, bool, bool)> {
    match &condition.kind {
        ExprKind::Compare(Compare::Eq | Compare::Ne, ..) => None,
        ExprKind::Compare(op, a, b) => {
            let strict = matches!(op, Compare::Lt | Compare::Gt);
            Some((a, b, strict, matches!(op, Compare::Gt | Compare::Ge)))
        }
        _ => None,
    }
}

/// A guess at which parameters bound the keys of a search tree. The tables verify it as they go.
fn bound_params(body: &Body) -> [Option<usize>; 2] {
    let mut bounds = [None, None];
    walk_stmts(&body.stmts, &mut |stmt| {
        let (StmtKind::Check { condition, .. } | StmtKind::Assume(condition)) = &stmt.kind else {
            return;
        };
        for (a, b, strict, swapped) in condition.conjuncts().into_iter().filter_map(as_below) {
            let sides = if swapped { [b, a] } else { [a, b] };
            for (bound, side) in bounds.iter_mut().zip(sides) {
                if let ExprKind::Local(local) = side.kind
                    && strict
                    && local < body.params
                {
                    bound.get_or_insert(local);
                }
            }
        }
    });
    bounds
}

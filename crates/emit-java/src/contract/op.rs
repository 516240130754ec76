//! An op as a class: one object of it is one run, and keeps the variables across the call.

use heapwright_heap::Types;
use heapwright_shape::ir::{Arg, Op, StmtKind, Ty};

use super::Emitter;
use crate::source::Source;
use crate::text::{bare, call, upper_camel};

impl Source<'_> {
    /// The name of a class that implements the runtime's `Operation`. Its constructor takes the
    /// op's parameters, each an `Object`, a `long` or a `boolean`. `assume` is ignored. After the
    /// call, its field `returned` has the result, and `caught` an exception that was expected.
    pub fn op(&mut self, index: usize) -> String {
        let op = &self.spec.ops[index];
        self.once(format!("op {index}"), &format!("{}Op", upper_camel(&op.name)), |source, name| {
            let mut emitter = Emitter::new(source, &op.body, "0");
            emitter.op(op, name);
            let text = emitter.out.text;
            source.contracts.ops.member(&text);
            source.write_pending();
        })
    }
}

impl<'a> Emitter<'_, 'a> {
    fn op(&mut self, op: &'a Op, name: &str) {
        let Some(method) = &op.call.method else { return };
        let bound = op.body.stmts.iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Let(local, value) if value.ty != Ty::Unit => Some(*local),
            _ => None,
        });
        let outcomes = op.call.throws.iter().map(|throws| throws.thrown);
        let outcomes = outcomes.chain(op.call.result.map(|(local, _)| local));
        self.fields = (0..op.body.params).chain(bound).chain(outcomes).collect();
        let args = Vec::from_iter(method.params.iter().map(|_| self.names.fresh("argument")));
        let returned = String::from("returned");

        self.out.open(format!("static final class {name} extends Predicates implements Operation"));
        for local in self.fields.clone() {
            let declared = self.declaration(local);
            self.out.line(format!("private {declared};"));
        }
        let kept = (method.result != Types::VOID).then_some((method.result, &returned));
        for (ty, name) in method.params.iter().copied().zip(&args).chain(kept) {
            self.out.line(format!("private {} {name};", self.source.erased(ty)));
        }
        if !op.call.throws.is_empty() {
            self.out.line("private Throwable caught;");
        }
        self.constructor(name);

        self.part("void before()", "walk(this::above);");
        self.out.gap();
        self.out.open("private void above()");
        self.block(&op.body.stmts);
        let values = op.call.args.iter().filter_map(Arg::expr);
        for ((value, &ty), name) in values.zip(&method.params).zip(&args) {
            let value = self.expr(value);
            self.out.line(format!("{name} = {};", bare(&self.source.exported(ty, value))));
        }
        self.out.close();

        let made = call(&self.source.invoker(method), &args);
        self.call(op, &kept.map_or(format!("{made};"), |_| format!("{returned} = {made};")));

        self.part("void after()", "walk(this::below);");
        self.out.gap();
        self.out.open("private void below()");
        if let Some((local, ty)) = op.call.result {
            let value = self.source.imported(ty, returned.clone());
            self.out.line(format!("{} = {value};", self.locals[local]));
        }
        self.owned.clear();
        self.block(&op.after);
        self.out.close();

        self.part(
            "Object result()",
            &format!("return {};", op.call.result.map_or("null", |_| &returned)),
        );
        let thrown = Vec::from_iter(op.call.throws.iter().map(|of| &*self.locals[of.thrown]));
        let threw = if thrown.is_empty() { "false".into() } else { thrown.join(" || ") };
        self.part("boolean threw()", &format!("return {threw};"));
        self.out.close();
    }

    fn part(&mut self, head: &str, statement: &str) {
        self.out.member(&format!("@Override\npublic {head} {{\n  {statement}\n}}"));
    }

    fn constructor(&mut self, class: &str) {
        let params = self.params();
        self.out.gap();
        self.out.open(call(class, params));
        for (local, name) in self.body.locals.iter().zip(&self.locals).take(self.body.params) {
            let value = if local.ty == Ty::Int { call("integer", [name]) } else { name.clone() };
            self.out.line(format!("this.{name} = {value};"));
        }
        self.out.close();
    }

    fn call(&mut self, op: &Op, statement: &str) {
        if op.call.throws.is_empty() {
            return self.part("void call()", statement);
        }
        let thrown = self.names.fresh("thrown");
        self.out.member("@Override");
        self.out.open("public void call()");
        self.out.open("try");
        self.out.line(statement);
        self.out.reopen(format!("catch (Throwable {thrown})"));
        for throws in &op.call.throws {
            let (flag, expected) = (&self.locals[throws.thrown], &self.locals[throws.expected]);
            let class = self.source.class(throws.class);
            self.out.line(format!("{flag} = {expected} && {class}.isInstance({thrown});"));
        }
        self.out.line(format!("if (!threw()) {{\n  throw {thrown};\n}}\ncaught = {thrown};"));
        self.out.close();
        self.out.close();
    }
}

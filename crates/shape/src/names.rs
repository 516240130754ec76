//! The names that shape files leave to the program, found before the program is read.

use std::collections::{BTreeSet, HashSet};

use crate::check::BUILTINS;
use crate::scope::Scope;
use crate::source::Sources;
use crate::syntax::ast::{
    Apply, Binding, Decl, Expr, ExprKind, Name, Stmt, StmtKind, TemplateArg, Type, TypeKind,
};
use crate::syntax::is_c_scalar_word;

/// Each is one identifier: `struct node` gives `node`. A word passed to a macro or a template may
/// turn out to be a member's name, which the program does not know by itself.
pub fn free_names(decls: &[Decl], sources: &Sources) -> BTreeSet<String> {
    let preds = decls.iter().filter_map(|decl| match decl {
        Decl::Pred(pred) => Some(pred.name.text.as_str()),
        _ => None,
    });
    let mut finder = Finder {
        preds: preds.collect(),
        template: &[],
        variables: Scope::default(),
        found: BTreeSet::new(),
    };
    for decl in decls {
        if !matches!(decl, Decl::Pred(pred) if sources.is_built_in(pred.name.span)) {
            finder.decl(decl);
        }
    }
    finder.found
}

struct Finder<'a> {
    preds: HashSet<&'a str>,
    template: &'a [Name],
    variables: Scope<()>,
    found: BTreeSet<String>,
}

impl<'a> Finder<'a> {
    fn note(&mut self, name: &Name) {
        let word = name.text.rsplit(' ').next().unwrap_or_default();
        let known = is_c_scalar_word(word) || matches!(word, "void" | "bool" | "_Bool");
        if !known && !self.template.iter().any(|param| param.text == name.text) {
            self.found.insert(word.into());
        }
    }

    fn decl(&mut self, decl: &'a Decl) {
        self.variables.leave(0);
        self.template = &[];
        match decl {
            Decl::Setting(..) | Decl::Use(..) => {}
            Decl::Allocator { allocate, release } => {
                self.note(allocate);
                self.note(release);
            }
            Decl::Pred(pred) => {
                self.template = &pred.template;
                pred.result.iter().for_each(|result| self.ty(result));
                pred.validator.iter().for_each(|function| self.note(function));
                self.body(&pred.params, &pred.body);
            }
            Decl::Op(op) => self.body(&op.params, &op.body),
            Decl::Values { record, among, .. } => {
                self.note(record);
                self.variables.bind("size", ());
                self.expr(among);
            }
            Decl::Pattern { from, .. } => self.note(from),
            Decl::Pure(function) => self.note(function),
            Decl::View(view) => {
                self.note(&view.record);
                self.ty(&view.ty);
                self.expr(&view.mask);
            }
            Decl::Choose { function, among } => {
                self.note(function);
                self.expr(among);
            }
        }
    }

    fn body(&mut self, params: &[(Name, Type)], stmts: &[Stmt]) {
        for (name, ty) in params {
            self.ty(ty);
            self.variables.bind(&name.text, ());
        }
        self.block(stmts);
    }

    fn ty(&mut self, ty: &Type) {
        match &ty.kind {
            TypeKind::Named(name) => self.note(name),
            TypeKind::Pointer(inner) | TypeKind::Seq(inner) | TypeKind::Set(inner) => {
                self.ty(inner)
            }
            TypeKind::Record(fields) => fields.iter().for_each(|(_, field)| self.ty(field)),
        }
    }

    fn binding(&mut self, binding: &Binding) {
        binding.ty.iter().for_each(|ty| self.ty(ty));
        self.variables.bind(&binding.name.text, ());
    }

    fn block(&mut self, stmts: &[Stmt]) {
        let mark = self.variables.mark();
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        self.variables.leave(mark);
    }

    fn stmt(&mut self, stmt: &Stmt) {
        use StmtKind::*;
        match &stmt.kind {
            Own(e) | Check(_, e) | Assume(e) | Run(e) | Size(e) | Return(Some(e)) => self.expr(e),
            Return(None) => {}
            Let(binding, value) => {
                self.expr(value);
                self.binding(binding);
            }
            If(condition, then, otherwise) => {
                self.expr(condition);
                self.block(then);
                self.block(otherwise);
            }
            For(variable, source, body) => {
                self.expr(source);
                let mark = self.variables.mark();
                self.variables.bind(&variable.text, ());
                self.block(body);
                self.variables.leave(mark);
            }
            Call(call) => {
                self.note(&call.callee);
                call.args.iter().for_each(|arg| self.expr(arg));
                self.variables.bind("alloc_failed", ());
                call.result.iter().for_each(|result| self.binding(result));
            }
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &*expr.kind {
            ExprKind::Name(name) if self.variables.get(&name.text).is_none() => self.note(name),
            ExprKind::Cast(_, ty) | ExprKind::SizeOf(ty) => self.ty(ty),
            ExprKind::ContainerOf(_, record, _) | ExprKind::Is(_, record) => self.note(record),
            ExprKind::Apply(apply) => self.apply(apply),
            ExprKind::Comprehension(comprehension) => {
                self.expr(&comprehension.source);
                let mark = self.variables.mark();
                self.variables.bind(&comprehension.variable.text, ());
                self.expr(&comprehension.item);
                comprehension.filter.iter().for_each(|filter| self.expr(filter));
                return self.variables.leave(mark);
            }
            _ => {}
        }
        expr.kind.operands().into_iter().for_each(|operand| self.expr(operand));
    }

    fn apply(&mut self, apply: &Apply) {
        let callee = apply.callee.text.as_str();
        if !self.preds.contains(callee) && !BUILTINS.contains(&callee) {
            self.note(&apply.callee);
        }
        // A predicate's name is noted here too: a type may be called the same.
        for arg in &apply.template {
            if let TemplateArg::Path(path) = arg
                && let [name] = &path[..]
            {
                self.note(name);
            }
        }
    }
}

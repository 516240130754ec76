//! `name(arguments)`: predicates, pure functions and the built-in functions.

use heapwright_heap::{Kind, TypeId, Types};

use super::operators::arithmetic;
use super::types::is_ordered;
use super::{Callee, Check, Checker, Stop, count, fail, node, refuse};
use crate::ir::{Arith, Builtin, Expr, ExprKind, PredId, PureId, Ty};
use crate::program::Entity;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Apply, Name};

pub(crate) const BUILTINS: [&str; 11] =
    ["len", "min", "max", "abs", "sum", "sort", "reverse", "flatten", "set", "owned", "string"];

pub(super) fn arity(callee: &Name, wanted: usize, given: usize) -> Result<(), Diagnostic> {
    if wanted == given {
        return Ok(());
    }
    let message = format!("`{}` takes {}, not {given}", callee.text, count(wanted, "argument"));
    Err(Diagnostic::error(callee.span, message))
}

enum Target {
    Pred(PredId),
    Pure(PureId),
    Method(Option<TypeId>),
    Builtin,
}

impl<'a> Checker<'a> {
    /// The user's files see their own names first. The built-in files see only theirs.
    pub(super) fn callee(&self, name: &Name) -> Option<Callee<'a>> {
        let find = |built_in| self.callees.get(&(name.text.clone(), built_in));
        let own = find(self.sources.is_built_in(name.span));
        own.or_else(|| find(true)).map(|&(callee, _)| callee)
    }

    pub(super) fn applied_value(&mut self, apply: &Apply, span: Span) -> Check<Expr> {
        let value = self.apply(apply, span)?;
        if value.ty == Ty::Unit {
            let help = "run it as a statement, or give it a result with `-> T`";
            return refuse(span, format!("`{}` has no result", apply.callee.text), help);
        }
        Ok(value)
    }

    pub(super) fn apply(&mut self, apply: &Apply, span: Span) -> Check<Expr> {
        let name = self.substitute_name(&apply.callee, "a predicate or a pure function")?;
        match self.target(&name, apply, span)? {
            Target::Pred(id) => self.apply_pred(id, &name, &apply.args, span),
            Target::Pure(id) => self.apply_pure(id, &name, &apply.args, span),
            Target::Method(owner) => self.apply_method(owner, &name, &apply.args, span),
            Target::Builtin => self.builtin(&name, &apply.args, span),
        }
    }

    fn target(&mut self, name: &Name, apply: &Apply, span: Span) -> Check<Target> {
        let target = match self.callee(name) {
            Some(Callee::Template(template)) => {
                return self.instantiate(template, &apply.template, span).map(Target::Pred);
            }
            Some(Callee::Pred(id)) => Target::Pred(id),
            Some(Callee::Pure(id)) => Target::Pure(id),
            Some(Callee::Method(owner)) => Target::Method(owner),
            Some(Callee::Broken) => return Err(Stop::Echo),
            None if BUILTINS.contains(&name.text.as_str()) => Target::Builtin,
            None => return Err(self.unknown_callee(name)),
        };
        match apply.template.first() {
            Some(arg) => fail(arg.span(), format!("`{}` is not a template", name.text)),
            None => Ok(target),
        }
    }

    fn unknown_callee(&self, name: &Name) -> Stop {
        let text = &name.text;
        let error = |message| Diagnostic::error(name.span, message);
        let unknown = error(format!("unknown predicate `{text}`"));
        match self.program.entity(text) {
            _ if text == "assert" => unknown.help("write `check …;`"),
            _ if self.frame.scope.get(text).is_some() => {
                error(format!("`{text}` is a variable, and cannot be called"))
                    .help("name the function itself, and declare it `pure`")
            }
            _ if self.is_java() && self.program.value_names().contains(text) => {
                unknown.help(format!("to use the method here, declare `pure {text};`"))
            }
            Ok(Some(Entity::Function { .. })) => error(format!("`{text}` is a C function")).help(
                format!("declare `pure {text};` to use it here, or `call` it as an op's subject"),
            ),
            Ok(Some(Entity::Macro)) => return self.not_a_function(name, Some(Entity::Macro)),
            _ => match crate::library::file_that_declares(text) {
                Some(file) => unknown.help(format!("it is ready-made: add `use \"{file}\";`")),
                None => {
                    let declared = self.callees.keys().map(|(name, _)| name.as_str());
                    let words = ["sizeof", "container_of", "check", "assume", "return", "own"];
                    unknown.suggest(text, declared.chain(BUILTINS).chain(words))
                }
            },
        }
        .into()
    }

    fn apply_pred(
        &mut self,
        id: PredId,
        name: &Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Check<Expr> {
        let pred = &self.spec.preds[id];
        arity(name, pred.body.params, args.len()).map_err(|error| {
            let params = pred.body.locals[..pred.body.params].iter();
            let each: Vec<_> =
                params.map(|p| format!("{}: {}", p.name, self.show(&p.ty))).collect();
            error.help(format!("it is `{}({})`", pred.name, each.join(", ")))
        })?;
        let mut lowered = Vec::new();
        for (index, arg) in args.iter().enumerate() {
            let ty = self.spec.preds[id].body.locals[index].ty.clone();
            lowered.push(self.expr(arg).and_then(|arg| self.passed(arg, &ty))?);
        }
        Ok(node(ExprKind::Pred(id, lowered), self.spec.preds[id].result.clone(), span))
    }

    fn apply_pure(
        &mut self,
        id: PureId,
        name: &Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Check<Expr> {
        let (params, result) = (self.spec.pure[id].params.clone(), self.spec.pure[id].result);
        arity(name, params.len(), args.len())?;
        let mut lowered = Vec::new();
        for (arg, param) in args.iter().zip(params) {
            lowered.push(self.expr(arg).and_then(|arg| self.passed_as(arg, param))?);
        }
        Ok(node(ExprKind::Pure(id, lowered), self.value_type(result).unwrap_or(Ty::Unit), span))
    }

    fn builtin(&mut self, name: &Name, args: &[ast::Expr], span: Span) -> Check<Expr> {
        if let ("min" | "max", [a, b]) = (name.text.as_str(), args) {
            let operator = if name.text == "min" { Arith::Min } else { Arith::Max };
            return arithmetic(
                operator,
                self.expect(a, &Ty::Int)?,
                self.expect(b, &Ty::Int)?,
                span,
            );
        }
        arity(name, 1, args.len()).map_err(|error| match name.text.as_str() {
            "min" | "max" => error.help("give it one collection, or two integers"),
            _ => error,
        })?;
        if name.text == "owned" {
            return self.pointed_at(&args[0]).map(|at| node(ExprKind::Owned(at), Ty::Bool, span));
        }
        self.expr(&args[0]).and_then(|arg| self.builtin_of(&name.text, arg, span))
    }

    fn builtin_of(&mut self, name: &str, arg: Expr, span: Span) -> Check<Expr> {
        if name == "string" {
            return if self.is_java() { self.chars(arg, span) } else { self.string(arg, span) };
        }
        if name == "abs" {
            let arg = self.number(arg)?.into();
            return Ok(node(ExprKind::Builtin(Builtin::Abs, arg), Ty::Int, span));
        }
        let element = self.element_type(&arg)?;
        let ordered = is_ordered(&element);
        let (builtin, ty) = match (name, &element) {
            ("len", _) => (Builtin::Len, Ty::Int),
            ("set", _) => (Builtin::Set, Ty::Set(element.into())),
            ("min", _) if ordered => (Builtin::Min, element),
            ("max", _) if ordered => (Builtin::Max, element),
            ("sort", _) if ordered => (Builtin::Sort, Ty::Seq(element.into())),
            ("sum", Ty::Int) => (Builtin::Sum, Ty::Int),
            ("reverse", _) if matches!(arg.ty, Ty::Seq(_)) => (Builtin::Reverse, arg.ty.clone()),
            ("flatten", Ty::Seq(_) | Ty::Set(_)) => (Builtin::Flatten, element),
            _ => {
                let wanted = match name {
                    "sum" => "a collection of integers",
                    "reverse" => "a sequence",
                    "flatten" => "a collection of sequences or of sets",
                    _ => "a collection of integers or of sequences of them",
                };
                let found = self.show(&arg.ty);
                return fail(arg.span, format!("`{name}` takes {wanted}, not `{found}`"));
            }
        };
        Ok(node(ExprKind::Builtin(builtin, arg.into()), ty, span))
    }

    fn string(&mut self, pointer: Expr, span: Span) -> Check<Expr> {
        let is_byte =
            |ty: &heapwright_heap::Type| ty.size == 1 && matches!(ty.kind, Kind::Int { .. });
        let pointer = match pointer.ty {
            Ty::Ptr(target) if is_byte(&self.types()[target]) => pointer,
            Ty::Ptr(Types::VOID) => {
                let char = self.named_type(&Name { text: "char".into(), span })?;
                self.convert(pointer, &Ty::Ptr(char))?
            }
            _ => {
                let found = self.show(&pointer.ty);
                return fail(pointer.span, format!("`string` takes a `*char`, not `{found}`"));
            }
        };
        Ok(node(ExprKind::String(pointer.into()), Ty::Seq(Ty::Int.into()), span))
    }
}

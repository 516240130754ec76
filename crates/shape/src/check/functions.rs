//! The declarations that name functions of the real code: `pure`, `choose`, `allocator`, and
//! predicates that are code.

use heapwright_heap::{Kind, Signature, TypeId, Types};

use super::{Callee, Check, Checker, Stop, count, fail, node, refuse, twice};
use crate::ir::{Allocator, Choose, Expr, ExprKind, Function, PureId, Stmt, StmtKind, Ty};
use crate::program::Entity;
use crate::source::Diagnostic;
use crate::syntax::ast::{self, Name};

/// Each value is a fork at every call.
const MAX_CHOICES: i128 = 256;

impl Checker<'_> {
    pub(super) fn pure(&mut self, name: &Name) -> Check<()> {
        self.declare(name, |checker| {
            let function = checker.function(name)?;
            if function.result == Types::VOID {
                return fail(name.span, format!("`{}` returns nothing to use", name.text));
            }
            checker.spec.pure.push(function);
            Ok(Callee::Pure(checker.spec.pure.len() - 1))
        })
    }

    /// The body of a predicate that is code, whose parameters are bound.
    pub(super) fn validation(&mut self, pred: &ast::Pred, name: &Name) -> Check<Stmt> {
        if let Some(result) = &pred.result {
            let help = "wrap it in a predicate that runs it, and then reads what it owns";
            return refuse(result.span, "a predicate that is code has no result", help);
        }
        let name = &self.substitute_name(name, "a function")?;
        let (function, args) =
            if self.is_java() { self.validator_method(name)? } else { self.validator(pred, name)? };
        let result = self.value_type(self.spec.pure[function].result).unwrap_or(Ty::Unit);
        let call = node(ExprKind::Pure(function, args), result, name.span);
        let kind = StmtKind::Validate { name: pred.name.text.clone(), function, call };
        Ok(Stmt { kind, span: name.span })
    }

    /// A C validator, and the predicate's parameters as its arguments.
    fn validator(&mut self, pred: &ast::Pred, name: &Name) -> Check<(PureId, Vec<Expr>)> {
        let function = self.function(name)?;
        if function.params.len() != pred.params.len() {
            let (takes, given) = (count(function.params.len(), "argument"), pred.params.len());
            let message = format!("`{}` takes {takes}, and the predicate has {given}", name.text);
            return refuse(name.span, message, "give the predicate the function's parameters");
        }
        let mut args = Vec::new();
        for (index, &param) in function.params.iter().enumerate() {
            let local = &self.frame.locals[index];
            let arg = node(ExprKind::Local(index), local.ty.clone(), local.span);
            args.push(self.passed_as(arg, param)?);
        }
        let known = self.spec.pure.iter().position(|known| known.name == function.name);
        let function = known.unwrap_or_else(|| {
            self.spec.pure.push(function);
            self.spec.pure.len() - 1
        });
        Ok((function, args))
    }

    pub(super) fn allocator(&mut self, allocate: &Name, release: &Name) -> Check<()> {
        self.only_c("`allocator`", allocate.span, "leave it out")?;
        if let Some(first) = &self.spec.allocator {
            return twice("the allocator", allocate.span, first.allocate.span);
        }
        let (allocate, release) = (self.function(allocate)?, self.function(release)?);
        let is_pointer = |ty| self.types().pointee(ty).is_some();
        let is_integer = |ty: TypeId| matches!(self.types()[ty].kind, Kind::Int { .. });
        let unlike = |function: &Function, model: &str, shape: &str| {
            let message = format!("`{}` does not look like `{model}`", function.name);
            refuse(function.span, message, format!("it must {shape}; a small C wrapper will do"))
        };
        if !matches!(allocate.params[..], [size] if is_integer(size) && is_pointer(allocate.result))
        {
            return unlike(&allocate, "malloc", "take a size and return a pointer");
        }
        if !matches!(release.params[..], [pointer] if is_pointer(pointer)) {
            return unlike(&release, "free", "take one pointer");
        }
        self.spec.allocator = Some(Allocator { allocate, release });
        Ok(())
    }

    pub(super) fn choose(&mut self, name: &Name, among: &ast::Expr) -> Check<()> {
        self.only_c("`choose`", name.span, "pass the value to the method as an argument")?;
        if let Some(first) = self.spec.choices.iter().find(|c| c.function.name == name.text) {
            return twice(&format!("`choose {}`", name.text), name.span, first.function.span);
        }
        let function = self.function(name)?;
        let Some(result) = self.types().scalar(function.result, 0, None) else {
            return fail(name.span, format!("`{}` returns nothing to choose", name.text));
        };
        let values = constants(&self.expr(among)?)?;
        if let Some(value) = values.iter().find(|value| !result.range().contains(value)) {
            let ty = &self.types()[result.ty].name;
            return fail(among.span, format!("`{}` returns `{ty}`, never {value}", name.text));
        }
        self.spec.choices.push(Choose { function, values });
        Ok(())
    }

    /// A function with scalar parameters, and a scalar result or none.
    fn function(&mut self, name: &Name) -> Check<Function> {
        let (ty, unit, defined) = match self.entity(name)? {
            Some(Entity::Function { ty, unit, defined }) => (ty, unit, defined),
            other => return Err(self.not_a_function(name, other)),
        };
        let Signature { params, result, variadic } = self.signature_of(ty, name)?;
        if variadic && !params.is_empty() {
            let message = format!("`{}` takes a varying number of arguments", name.text);
            return refuse(name.span, message, "name a C wrapper that takes a fixed number");
        }
        let mut used = params.iter().chain(Some(&result).filter(|&&ty| ty != Types::VOID));
        if let Some(&ty) = used.find(|&&ty| self.value_type(ty).is_none()) {
            let message = format!("`{}` passes a `{}` by value", name.text, self.types()[ty].name);
            return refuse(name.span, message, "name a C wrapper that passes a pointer to it");
        }
        let (name, span) = (name.text.clone(), name.span);
        Ok(Function { name, params, result, unit, defined, method: None, span })
    }

    pub(super) fn signature_of(&self, ty: TypeId, name: &Name) -> Check<Signature> {
        match &self.types()[ty].kind {
            Kind::Function(signature) => Ok(signature.clone()),
            _ => fail(name.span, format!("the type of `{}` is not known", name.text)),
        }
    }

    pub(super) fn not_a_function(&self, name: &Name, found: Option<Entity>) -> Stop {
        let error = |message: &str| Diagnostic::error(name.span, message.replace("{}", &name.text));
        let wrap = "name a small C function that makes this call";
        match found {
            Some(Entity::Macro) => error("`{}` is a macro, and only `call` takes one").help(wrap),
            Some(Entity::Global { .. }) => error("`{}` is a variable, not a function").help(wrap),
            Some(_) => error("`{}` is a constant, not a function"),
            None => error("the sources have no function `{}`")
                .help("is the file that declares it named by a `source`?")
                .suggest(&name.text, self.program.value_names()),
        }
        .into()
    }
}

/// The members of a literal collection or range, in order.
fn constants(among: &Expr) -> Check<Vec<i128>> {
    let constant = |expr: &Expr| match expr.kind {
        ExprKind::Int(value) => Ok(value),
        ExprKind::Bool(value) => Ok(value.into()),
        ExprKind::Null => Ok(0),
        _ => fail(expr.span, "this must be a constant"),
    };
    let values: Vec<i128> = match &among.kind {
        ExprKind::Collection(items) => items.iter().map(constant).collect::<Check<_>>()?,
        ExprKind::Range { from, to, inclusive } => {
            let end = constant(to)?.saturating_add((*inclusive).into());
            (constant(from)?..end).take(MAX_CHOICES as usize + 1).collect()
        }
        _ if matches!(among.ty, Ty::Seq(_) | Ty::Set(_)) => {
            return fail(among.span, "`choose` needs its values written out, or as a range");
        }
        _ => return refuse(among.span, "`choose` needs a collection", "as in `{0, 1}`"),
    };
    if !(1..=MAX_CHOICES).contains(&(values.len() as i128)) {
        return fail(among.span, format!("`choose` takes from 1 to {MAX_CHOICES} values"));
    }
    Ok(values)
}

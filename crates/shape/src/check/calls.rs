//! An op's `call` of a C function or macro, and what must be chosen before it runs.

use std::collections::HashSet;

use heapwright_heap::{Kind, Signature, TypeId, Types};

use super::apply::arity;
use super::exprs::integer;
use super::places::Operand;
use super::{Check, Checker, fail, node, refuse};
use crate::ir::{Arg, Call, Compare, Expr, ExprKind, LocalId, Step, Stmt, Ty};
use crate::program::{Entity, MacroArg};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Binding, CallForm, Unary};
use crate::visit::walk_exprs;

const C_KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue \
    default do double else enum extern false float for goto if inline int long nullptr register \
    restrict return short signed sizeof static static_assert struct switch thread_local true \
    typedef typeof typeof_unqual union unsigned void volatile while _Alignas _Alignof _Atomic \
    _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local errno linux unix";

impl Checker<'_> {
    /// The call, and a read of each scalar that it is given as an lvalue.
    pub(super) fn call(&mut self, call: &ast::Call, span: Span) -> Check<(Call, Vec<Expr>)> {
        let callee = &call.callee;
        match (&call.form, call.throws.first()) {
            (CallForm::On(_), _) => self.no_indirect_call(span)?,
            (CallForm::New, _) => {
                self.only_java("`new`", span, "call the function that makes one")?
            }
            (_, Some((class, _))) => {
                let help = "bind the result with `let r = call …;` and check the error code";
                self.only_java("`throws`", class.span, help)?;
            }
            _ => {}
        }
        let mut reads = Vec::new();
        let (args, unit, result) = match self.entity(callee)? {
            Some(Entity::Function { ty, unit, .. }) => {
                let signature = self.signature_of(ty, callee)?;
                (self.function_args(call, &signature)?, unit, signature.result)
            }
            Some(Entity::Macro) => {
                let args = call.args.iter().map(|arg| self.macro_arg(arg, &mut reads));
                let mut args = args.collect::<Check<Vec<_>>>()?;
                self.name_args(call, &mut args, true);
                let (unit, result) = self.expand(call, &args, span)?;
                (args, unit, result)
            }
            None if self.callee(callee).is_some() => {
                let message = format!("`{}` is a predicate, not C code", callee.text);
                return refuse(callee.span, message, "run it without `call`");
            }
            other => return Err(self.not_a_function(callee, other)),
        };
        let result = match &call.result {
            Some(binding) => Some((self.bind_result(binding, result, call)?, result)),
            None => None,
        };
        let (callee, method, throws) = (callee.text.clone(), None, Vec::new());
        Ok((Call { callee, unit, args, result, method, throws, span }, reads))
    }

    pub(super) fn bind_result(
        &mut self,
        binding: &Binding,
        result: TypeId,
        call: &ast::Call,
    ) -> Check<LocalId> {
        let (callee, span) = (&call.callee.text, binding.name.span);
        let Some(mut ty) = self.value_type(result) else {
            if result == Types::VOID {
                return refuse(span, format!("`{callee}` returns nothing"), "leave out the `let`");
            }
            let name = &self.types()[result].name;
            return refuse(
                span,
                format!("`{callee}` returns a `{name}` by value, which `let` cannot hold"),
                "call a small C wrapper that stores it through a pointer",
            );
        };
        if let Some(written) = &binding.ty {
            let wanted = self.ty(written)?;
            let stand_in = node(ExprKind::Local(0), ty, call.callee.span);
            ty = self.convert(stand_in, &wanted)?.ty;
        }
        self.bind(&binding.name, ty)
    }

    fn function_args(&mut self, call: &ast::Call, signature: &Signature) -> Check<Vec<Arg>> {
        if !signature.variadic || call.args.len() < signature.params.len() {
            arity(&call.callee, signature.params.len(), call.args.len()).map_err(|error| {
                let params = signature.params.iter().map(|&ty| &*self.types()[ty].name);
                let params = params.collect::<Vec<_>>().join(", ");
                error.help(format!("it is `{}({params})`", call.callee.text))
            })?;
        }
        let mut args = Vec::new();
        for (index, arg) in call.args.iter().enumerate() {
            args.push(self.function_arg(arg, signature.params.get(index).copied())?);
        }
        self.name_args(call, &mut args, false);
        Ok(args)
    }

    /// An extra argument of a variadic function has no `param`.
    fn function_arg(&mut self, arg: &ast::Expr, param: Option<TypeId>) -> Check<Arg> {
        let name = String::new();
        let target = param.map_or(Some(Types::VOID), |param| self.types().pointee(param));
        if let (ast::ExprKind::Text(bytes), Some(target)) = (&*arg.kind, target)
            && self.types()[target].size <= 1
        {
            return Ok(Arg::Word(c_string(bytes)));
        }
        if let (Some(variable), Some(target)) = (self.addressed_variable(arg), target) {
            let value = self.expr(variable)?;
            let ty = if target == Types::VOID { self.promoted(&value)? } else { target };
            return Ok(Arg::Temporary { name, ty, value: self.passed_as(value, ty)? });
        }
        let operand = self.operand(arg)?;
        if let Some(ty) = param.filter(|&ty| matches!(self.types()[ty].kind, Kind::Record { .. })) {
            return match operand {
                Operand::Place(place) if place.ty == ty => {
                    Ok(Arg::Lvalue { name, ty, address: self.address(place, arg.span)? })
                }
                _ => refuse(
                    arg.span,
                    format!("expected a `{}` by value", self.types()[ty].name),
                    "pass one that is in memory, such as `*p` or `p.member`",
                ),
            };
        }
        let value = self.value(operand, arg.span)?;
        let ty = match param {
            Some(param) => param,
            None if value.ty == Ty::Bool => Types::INT,
            None => self.promoted(&value)?,
        };
        Ok(Arg::Value { name, ty, value: self.passed_as(value, ty)? })
    }

    /// Converts a value for a C parameter.
    pub(super) fn passed_as(&self, value: Expr, param: TypeId) -> Check<Expr> {
        let span = value.span;
        match (self.value_type(param), &value.ty) {
            (Some(Ty::Int), Ty::Bool) => Ok(node(ExprKind::Cast(value.into()), Ty::Int, span)),
            (Some(Ty::Bool), Ty::Int) => {
                let test = ExprKind::Compare(Compare::Ne, value.into(), integer(0, span).into());
                Ok(node(test, Ty::Bool, span))
            }
            (Some(ty), _) => self.passed(value, &ty),
            (None, _) => refuse(
                span,
                format!("this cannot be passed as a `{}`", self.types()[param].name),
                "call a small C wrapper that takes integers and pointers",
            ),
        }
    }

    /// The C type of a value that no parameter speaks for.
    fn promoted(&mut self, value: &Expr) -> Check<TypeId> {
        if value.ty == Ty::Int { Ok(Types::INT) } else { self.held_as(value) }
    }

    fn held_as(&mut self, value: &Expr) -> Check<TypeId> {
        self.c_type_of(&value.ty).map_or_else(
            || fail(value.span, format!("a `{}` cannot be passed to C", self.show(&value.ty))),
            Ok,
        )
    }

    /// The `key` of `&key`.
    fn addressed_variable<'e>(&self, arg: &'e ast::Expr) -> Option<&'e ast::Expr> {
        match &*arg.kind {
            ast::ExprKind::Unary(Unary::Address, inner) => self.variable(inner).map(|_| inner),
            _ => None,
        }
    }

    fn macro_arg(&mut self, arg: &ast::Expr, reads: &mut Vec<Expr>) -> Check<Arg> {
        if let Some(word) = self.word(arg)? {
            return Ok(Arg::Word(word));
        }
        let name = String::new();
        let addressed = self.addressed_variable(arg);
        let value = match self.operand(addressed.unwrap_or(arg))? {
            Operand::Place(place) if !self.is_part(&place) => {
                if let Some(ty) = self.value_type(place.ty) {
                    reads.push(node(ExprKind::Read(place.clone()), ty, arg.span));
                }
                let ty = place.ty;
                return Ok(Arg::Lvalue { name, ty, address: self.address(place, arg.span)? });
            }
            operand => self.value(operand, arg.span)?,
        };
        let ty = match value.kind {
            ExprKind::Local(local) if local < self.frame.params => self.promoted(&value)?,
            _ => self.held_as(&value)?,
        };
        Ok(match addressed {
            Some(_) => Arg::Temporary { name, ty, value },
            None => Arg::Value { name, ty, value },
        })
    }

    /// The C text of a literal, or of a dotted name that starts with no variable.
    fn word(&self, arg: &ast::Expr) -> Check<Option<String>> {
        Ok(match &*arg.kind {
            &ast::ExprKind::Int(value) => Some(match value {
                _ if i64::try_from(value.abs()).is_ok() => value.to_string(),
                _ if u64::try_from(value).is_ok() => format!("{value}ULL"),
                _ => return fail(arg.span, "this does not fit in a C integer literal"),
            }),
            // `NULL` needs a header, which the sources may not include.
            ast::ExprKind::Null => Some("((void *)0)".into()),
            ast::ExprKind::Text(bytes) => Some(c_string(bytes)),
            _ => self.dotted_name(arg),
        })
    }

    pub(super) fn dotted_name(&self, arg: &ast::Expr) -> Option<String> {
        match &*arg.kind {
            ast::ExprKind::Name(name) if self.variable(arg).is_none() => Some(name.text.clone()),
            ast::ExprKind::Member(of, name) => Some(self.dotted_name(of)? + "." + &name.text),
            _ => None,
        }
    }

    fn expand(&mut self, call: &ast::Call, args: &[Arg], span: Span) -> Check<(usize, TypeId)> {
        let args = args.iter().map(|arg| match arg {
            Arg::Word(word) => MacroArg::Word(word.clone()),
            Arg::Temporary { name, ty, .. } => MacroArg::AddressOf(name.clone(), *ty),
            Arg::Value { name, ty, .. } | Arg::Lvalue { name, ty, .. } => {
                MacroArg::Variable(name.clone(), *ty)
            }
        });
        let (name, args) = (&call.callee.text, args.collect::<Vec<_>>());
        self.program.expand(name, &args, call.result.is_some()).map_err(|complaint| {
            let message = format!("this use of the macro `{name}` does not compile");
            Diagnostic::error(span, message).help(complaint).into()
        })
    }

    /// Gives each argument a C variable. Bare variables choose first, because a macro may also use
    /// such a name as a member's; for that reason they may repeat there.
    fn name_args(&self, call: &ast::Call, args: &mut [Arg], is_macro: bool) {
        let mut taken: HashSet<String> = C_KEYWORDS.split(' ').map(String::from).collect();
        taken.insert(call.callee.text.clone());
        for arg in args.iter() {
            let text = match arg {
                Arg::Word(word) => word.split('.').next(),
                _ if is_macro => None,
                // A variable would hide a typedef of its name from the next declaration.
                Arg::Value { ty, .. } | Arg::Temporary { ty, .. } | Arg::Lvalue { ty, .. } => {
                    self.types()[*ty].spelling.split(' ').next()
                }
            };
            taken.extend(text.map(String::from));
        }
        let mut order: Vec<usize> = (0..args.len()).collect();
        order.sort_by_key(|&index| self.variable(&call.args[index]).is_none());
        let mut own_names = vec![None; self.frame.locals.len()];
        for index in order {
            let (Arg::Value { name, .. } | Arg::Temporary { name, .. } | Arg::Lvalue { name, .. }) =
                &mut args[index]
            else {
                continue;
            };
            let written = &call.args[index];
            let bare = self.variable(written).filter(|_| is_macro);
            if let Some(earlier) = bare.and_then(|local| own_names[local].clone()) {
                *name = earlier;
                continue;
            }
            let numbered = format!("arg{}", index + 1);
            let variable = self.variable(self.addressed_variable(written).unwrap_or(written));
            let own = variable.map(|local| &self.frame.locals[local].name);
            let choices = own.into_iter().flat_map(|own| [own.clone(), format!("{own}_")]);
            *name = choices.into_iter().find(|name| !taken.contains(name)).unwrap_or(numbered);
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            if let Some(local) = bare {
                own_names[local] = Some(name.clone());
            }
        }
    }

    /// What the statements below a call name of its input: the first `above` variables, and the
    /// members of parameters.
    pub(super) fn needed(&self, after: &[Stmt], above: usize) -> Vec<Expr> {
        let (mut variables, mut reads) = (Vec::new(), Vec::new());
        let (mut seen_variables, mut seen_reads) = (HashSet::new(), HashSet::new());
        walk_exprs(after, &mut |expr| match &expr.kind {
            &ExprKind::Local(local) if local < above && seen_variables.insert(local) => {
                variables.push(expr.clone());
            }
            ExprKind::Read(place) => {
                if let ExprKind::Local(local) = place.base.kind
                    && local < self.frame.params
                    && let Some(indexes) = constant_indexes(&place.path)
                    && seen_reads.insert((local, place.bit, place.width, indexes))
                {
                    reads.push(expr.clone());
                }
            }
            _ => {}
        });
        [variables, reads].concat()
    }
}

/// The index and stride of each element on a path, unless one has to be worked out.
fn constant_indexes(path: &[Step]) -> Option<Vec<(i128, u64)>> {
    let each = path.iter().filter_map(|step| match step {
        Step::Element { index: Expr { kind: ExprKind::Int(index), .. }, stride, .. } => {
            Some(Some((*index, *stride)))
        }
        Step::Element { .. } => Some(None),
        _ => None,
    });
    each.collect()
}

/// Three octal digits end an escape whatever follows, and an escaped `?` starts no trigraph.
fn c_string(bytes: &[u8]) -> String {
    let each = bytes.iter().map(|&byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", each.collect::<String>())
}

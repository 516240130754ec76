//! Java's methods: which overload a use means, and calls, `pure` methods and validators.

use heapwright_heap::{Kind, TypeId};

use super::{Callee, Check, Checker, Stop, fail, node, refuse};
use crate::ir::{
    Arg, Call, Expr, ExprKind, Function, Local, LocalId, Method, MethodKind, PureId, Stmt,
    StmtKind, Throws, Ty,
};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, CallForm, Name};

const CONSTRUCTOR: &str = "<init>";

/// What must be done to pass an argument. Java tries every overload one way before the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effort {
    Widening,
    Boxing,
    /// Java would want a cast, but an `int` here has no width, and generic types are erased.
    Narrowing,
}

/// A use of a method, with its arguments lowered.
struct Use {
    /// Where to look, if not in the named classes.
    owner: Option<TypeId>,
    /// The first argument is written before the dot.
    has_receiver: bool,
    args: Vec<Expr>,
}

impl Checker<'_> {
    /// The call, and the statements that its `throws` add above and below it.
    pub(super) fn java_call(
        &mut self,
        call: &ast::Call,
        span: Span,
    ) -> Check<(Call, [Vec<Stmt>; 2])> {
        let (mut name, mut used) = (call.callee.clone(), self.uses(None, &call.args)?);
        match &call.form {
            CallForm::Plain => {}
            CallForm::On(receiver) => used = self.on(receiver, used)?,
            CallForm::New => {
                used.owner = Some(self.instantiable(&call.callee)?);
                name.text = CONSTRUCTOR.into();
            }
        }
        let (method, values) = self.resolve(&name, used)?;
        let names = values.iter().zip(1..).map(|(value, number)| match value.kind {
            ExprKind::Local(local) => format!("{}{number}", self.frame.locals[local].name),
            _ => format!("arg{number}"),
        });
        let args = names.zip(&method.params).zip(values.iter().cloned());
        let args = args.map(|((name, &ty), value)| Arg::Value { name, ty, value }).collect();
        let (mut throws, mut added) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (class, when) in &call.throws {
            throws.push(self.throws(class, when, &mut added)?);
        }
        let bound =
            call.result.as_ref().map(|binding| self.bind_result(binding, method.result, call));
        let result = bound.transpose()?.map(|local| (local, method.result));
        let (callee, method) = (call.callee.text.clone(), Some(method));
        Ok((Call { callee, unit: 0, args, result, method, throws, span }, added))
    }

    fn instantiable(&mut self, name: &Name) -> Check<TypeId> {
        let ty = self.named_class(name)?;
        if self.types().class(ty).is_some_and(|class| class.is_abstract) {
            return fail(
                name.span,
                format!("`{}` is abstract, so `new` cannot make one", name.text),
            );
        }
        Ok(ty)
    }

    fn throws(
        &mut self,
        name: &Name,
        when: &ast::Expr,
        added: &mut [Vec<Stmt>; 2],
    ) -> Check<Throws> {
        let (class, types) = (self.named_type(name)?, self.types());
        if !types.class_named("java.lang.Throwable").is_some_and(|root| types.extends(class, root))
        {
            return fail(name.span, format!("`{}` is not an exception", name.text));
        }
        let (condition, span) = (self.expect(when, &Ty::Bool)?, name.span.to(when.span));
        let (expected, thrown) =
            (self.hidden("must_throw", when.span), self.hidden("threw", name.span));
        let read = |local, span| Box::new(node(ExprKind::Local(local), Ty::Bool, span));
        let excused = node(ExprKind::Not(read(expected, when.span)), Ty::Bool, when.span);
        let kept = node(ExprKind::Or(excused.into(), read(thrown, name.span)), Ty::Bool, span);
        added[0].push(Stmt { kind: StmtKind::Let(expected, condition), span });
        added[1]
            .push(Stmt { kind: StmtKind::Check { name: "throws".into(), condition: kept }, span });
        Ok(Throws { class, expected, thrown })
    }

    /// A variable that the shape file cannot name.
    fn hidden(&mut self, name: &str, span: Span) -> LocalId {
        self.frame.locals.push(Local { name: name.into(), ty: Ty::Bool, span });
        self.frame.locals.len() - 1
    }

    /// `pure m;`. Which overload is meant is left to each use.
    pub(super) fn pure_method(&mut self, name: &Name) -> Check<()> {
        let (owner, name) = self.split(name)?;
        self.declare(&name, |_| Ok(Callee::Method(owner)))
    }

    /// `m(args)`, where an instance method is given its receiver first.
    pub(super) fn apply_method(
        &mut self,
        owner: Option<TypeId>,
        name: &Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Check<Expr> {
        let used = self.uses(owner, args)?;
        self.pure_use(name, used, span)
    }

    /// `receiver.m(args)`, in an expression.
    pub(super) fn method(
        &mut self,
        receiver: &ast::Expr,
        name: &Name,
        args: &[ast::Expr],
        span: Span,
    ) -> Check<Expr> {
        self.no_indirect_call(span)?;
        if !matches!(self.callee(name), Some(Callee::Method(_))) {
            let message = format!("`{}` is not declared `pure`", name.text);
            let help = format!("if it changes nothing, declare `pure {};`", name.text);
            return refuse(name.span, message, help);
        }
        let used = self.uses(None, args).and_then(|used| self.on(receiver, used))?;
        self.pure_use(name, used, span)
    }

    pub(super) fn no_indirect_call(&self, span: Span) -> Check<()> {
        if self.is_java() {
            return Ok(());
        }
        let help = "name the function itself, or a small C function that makes this call";
        refuse(span, "a call through a function pointer is not supported", help)
    }

    fn pure_use(&mut self, name: &Name, used: Use, span: Span) -> Check<Expr> {
        let (method, args) = self.resolve(name, used)?;
        let Some(ty) = self.value_type(method.result) else {
            return fail(name.span, format!("`{}` returns nothing to use", name.text));
        };
        Ok(node(ExprKind::Pure(self.pure_id(method, name.span), args), ty, span))
    }

    /// The method of a predicate that is code, and the predicate's parameters as its arguments.
    pub(super) fn validator_method(&mut self, name: &Name) -> Check<(PureId, Vec<Expr>)> {
        let (owner, name) = self.split(name)?;
        let param = |(index, local): (usize, &Local)| {
            node(ExprKind::Local(index), local.ty.clone(), local.span)
        };
        let args = self.frame.locals.iter().enumerate().map(param).collect();
        let (method, args) = self.resolve(&name, Use { owner, has_receiver: false, args })?;
        if !matches!(self.types()[method.result].kind, Kind::Bool | Kind::Void) {
            let help = "it must return a `boolean`, or nothing and reject by throwing";
            return refuse(name.span, format!("`{}` is not a validator", name.text), help);
        }
        // Code names its sentinels where the shape file cannot see it.
        self.program.sentinels().into_iter().for_each(|symbol| _ = self.symbol(symbol, name.span));
        Ok((self.pure_id(method, name.span), args))
    }

    fn pure_id(&mut self, method: Method, span: Span) -> PureId {
        let name = method.symbol(self.types());
        self.spec.pure.iter().position(|known| known.name == name).unwrap_or_else(|| {
            let (params, result, method) = (method.params.clone(), method.result, Some(method));
            self.spec.pure.push(Function {
                name,
                params,
                result,
                unit: 0,
                defined: true,
                method,
                span,
            });
            self.spec.pure.len() - 1
        })
    }

    /// The class and the method of `C.m`.
    fn split(&mut self, name: &Name) -> Check<(Option<TypeId>, Name)> {
        let Some((class, method)) = name.text.rsplit_once('.') else {
            return Ok((None, name.clone()));
        };
        let owner = self.named_type(&Name { text: class.into(), span: name.span })?;
        Ok((Some(owner), Name { text: method.into(), span: name.span }))
    }

    fn uses(&mut self, owner: Option<TypeId>, args: &[ast::Expr]) -> Check<Use> {
        let args = args.iter().map(|arg| self.expr(arg)).collect::<Check<_>>()?;
        Ok(Use { owner, has_receiver: false, args })
    }

    fn on(&mut self, receiver: &ast::Expr, mut used: Use) -> Check<Use> {
        used.owner = self.as_class(receiver)?;
        if used.owner.is_none() {
            let receiver = self.expr(receiver)?;
            let Ty::Ptr(owner) = receiver.ty else {
                return fail(
                    receiver.span,
                    format!("a `{}` has no methods", self.show(&receiver.ty)),
                );
            };
            (used.owner, used.has_receiver) = (Some(owner), true);
            used.args.insert(0, receiver);
        }
        Ok(used)
    }

    /// The overload that Java would choose, and the arguments as it takes them.
    fn resolve(&mut self, name: &Name, used: Use) -> Check<(Method, Vec<Expr>)> {
        let Use { owner, has_receiver, args } = used;
        let mut look =
            |owner| self.program.methods(owner, &name.text).or_else(|why| fail(name.span, why));
        let mut all = look(owner)?;
        let first = args.first().and_then(|first| first.ty.target()).filter(|_| owner.is_none());
        if first.is_some() {
            let further = look(first)?.into_iter().filter(|method| !all.contains(method));
            all.extend(further.collect::<Vec<_>>());
        }
        // A static method may be called on an object, which it is then not given.
        let given = |method: &Method| {
            &args[usize::from(has_receiver && method.kind == MethodKind::Static)..]
        };
        let effort = |method: &Method| {
            let each =
                given(method).iter().zip(&method.params).map(|(arg, &to)| self.effort(arg, to));
            let efforts = each.collect::<Option<Vec<_>>>()?.into_iter();
            let fits = given(method).len() == method.params.len();
            fits.then(|| efforts.max().unwrap_or(Effort::Widening))
        };
        let least = all.iter().filter_map(effort).min();
        let fitting =
            Vec::from_iter(all.iter().filter(|of| least.is_some() && effort(of) == least));
        let is_best = |a: &&&Method| fitting.iter().all(|b| self.is_as_specific(a, b));
        let Some(&method) = fitting.iter().find(is_best) else {
            return Err(self.unresolved(name, owner.or(first), &all, &fitting));
        };
        let passed = given(method).iter().zip(&method.params);
        let args = passed.map(|(arg, &param)| self.passed_as(arg.clone(), param));
        Ok((method.clone(), args.collect::<Check<_>>()?))
    }

    fn effort(&self, arg: &Expr, param: TypeId) -> Option<Effort> {
        let types = self.types();
        match (&arg.ty, &types[param].kind) {
            (Ty::Bool, Kind::Bool) | (Ty::Int, Kind::Float) => Some(Effort::Widening),
            (Ty::Int, Kind::Int { .. }) if types[param].size >= 4 => Some(Effort::Widening),
            (Ty::Int, Kind::Int { .. }) => Some(Effort::Narrowing),
            (Ty::Ptr(_), Kind::Pointer(_)) if matches!(arg.kind, ExprKind::Null) => {
                Some(Effort::Widening)
            }
            (&Ty::Ptr(from), &Kind::Pointer(to)) if types.extends(from, to) => {
                Some(Effort::Widening)
            }
            (&Ty::Ptr(from), &Kind::Pointer(to)) => {
                types.overlap(from, to).then_some(Effort::Narrowing)
            }
            (ty, &Kind::Pointer(to)) => self.box_for(ty, to).map(|kind| match (ty, kind) {
                (Ty::Int, kind) if kind != heapwright_heap::BoxKind::Integer => Effort::Narrowing,
                _ => Effort::Boxing,
            }),
            _ => None,
        }
    }

    /// Whether `b` could be given whatever `a` can.
    fn is_as_specific(&self, a: &Method, b: &Method) -> bool {
        let types = self.types();
        let width = |ty: TypeId| (types[ty].kind == Kind::Float, types[ty].size);
        let narrower = |(&a, &b): (&TypeId, &TypeId)| match (types.pointee(a), types.pointee(b)) {
            (Some(a), Some(b)) => types.extends(a, b),
            (None, None) => width(a) <= width(b),
            (a, _) => a.is_none(),
        };
        a.params.iter().rev().zip(b.params.iter().rev()).all(narrower)
    }

    fn unresolved(
        &self,
        name: &Name,
        owner: Option<TypeId>,
        all: &[Method],
        fitting: &[&Method],
    ) -> Stop {
        let (types, text) = (self.types(), &name.text);
        let list = |methods: &mut dyn Iterator<Item = &Method>| {
            Vec::from_iter(methods.map(|method| format!("`{}`", method.signature(types))))
                .join(", ")
        };
        let what =
            if text == CONSTRUCTOR { "constructor".into() } else { format!("method `{text}`") };
        let error = |message| Diagnostic::error(name.span, message);
        match owner {
            _ if !fitting.is_empty() => {
                error(format!("more than one {what} takes these arguments"))
                    .help(format!("choose with `as` among {}", list(&mut fitting.iter().copied())))
            }
            _ if !all.is_empty() => error(format!("no {what} takes these arguments"))
                .help(format!("there is {}", list(&mut all.iter()))),
            Some(owner) => error(format!("`{}` has no {what}", types[owner].name))
                .suggest(text, self.program.member_names(owner)),
            None => error(format!("the named classes have no {what}"))
                .suggest(text, self.program.value_names()),
        }
        .into()
    }
}

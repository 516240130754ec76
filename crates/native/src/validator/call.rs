//! Finds the validator in the program, and makes an op that does nothing but call it.

use heapwright_c::CProgram;
use heapwright_heap::{Instance, Kind, Root, Signature, TypeId, Types};
use heapwright_mutate::ValidWhen;
use heapwright_shape::ir::{
    Arg, Body, Call, Expr, ExprKind, Local, Method, MethodKind, Op, PredId, Ty,
};
use heapwright_shape::{Diagnostic, Entity, Program, Spec};

const WRAP_IT: &str = "write a small function that takes the predicate's arguments and calls it";

pub struct Validator {
    pub name: String,
    pub(crate) op: usize,
    pub(crate) unit: usize,
    /// It takes this many of the predicate's first arguments.
    pub(crate) params: usize,
    pub(crate) result: TypeId,
    /// It is a method of its first argument.
    has_receiver: bool,
    /// What its type lets it mean.
    pub(crate) conventions: &'static [ValidWhen],
}

impl Validator {
    /// Adds its op to `spec`. The program must have been asked about `name` when it was opened.
    pub fn of_function(
        program: &CProgram,
        spec: &mut Spec,
        pred: PredId,
        name: &str,
    ) -> Result<Validator, Diagnostic> {
        let (signature, unit) = find(program, name)?;
        let (types, root) = (&spec.schema.types, &spec.preds[pred]);
        let roots = root.body.roots.as_deref().unwrap_or_default();
        let fits = |(&param, root): (&TypeId, &Root)| can_pass(types, root.ty, param);
        if signature.params.len() > roots.len() || !signature.params.iter().zip(roots).all(fits) {
            let list = |all: Vec<TypeId>| {
                all.iter().map(|&ty| &*types[ty].name).collect::<Vec<_>>().join(", ")
            };
            let (takes, has) =
                (list(signature.params), list(roots.iter().map(|of| of.ty).collect()));
            let message = format!("`{name}` takes ({takes}), but `{}` has ({has})", root.name);
            return Err(Diagnostic::error(root.span, message).help(WRAP_IT));
        }
        Validator::declare(spec, pred, name, (&signature.params, signature.result), unit)
    }

    /// The same for a method that takes the predicate's first arguments.
    pub fn of_method(
        method: Method,
        spec: &mut Spec,
        pred: PredId,
    ) -> Result<Validator, Diagnostic> {
        let validator =
            Validator::declare(spec, pred, &method.name, (&method.params, method.result), 0)?;
        let has_receiver = method.kind == MethodKind::Instance;
        spec.ops[validator.op].call.method = Some(method);
        Ok(Validator { has_receiver, ..validator })
    }

    fn declare(
        spec: &mut Spec,
        pred: PredId,
        name: &str,
        (params, result): (&[TypeId], TypeId),
        unit: usize,
    ) -> Result<Validator, Diagnostic> {
        let types = &spec.schema.types;
        let conventions = conventions(types, result).ok_or_else(|| {
            let message =
                format!("`{name}` returns a `{}`, which is no verdict", types[result].name);
            Diagnostic::unplaced(message).help(WRAP_IT)
        })?;
        spec.ops.push(calling_op(spec, pred, name, (params, result), unit));
        let (name, op, params) = (name.into(), spec.ops.len() - 1, params.len());
        Ok(Validator { name, op, unit, params, result, has_receiver: false, conventions })
    }

    /// A method cannot be called on null.
    pub fn takes(&self, input: &Instance) -> bool {
        !self.has_receiver || input.args.first() != Some(&0)
    }

    /// Whether its type leaves open which results mean valid.
    pub(crate) fn is_ambiguous(&self) -> bool {
        self.conventions.contains(&ValidWhen::Zero)
    }

    /// Why it cannot have this convention, if it cannot.
    pub fn refuses(&self, valid_when: ValidWhen) -> Option<Diagnostic> {
        (self.result == Types::VOID && valid_when != ValidWhen::Returns).then(|| {
            let message = format!("`{}` returns nothing, so it accepts by returning", self.name);
            Diagnostic::unplaced(message).help("leave out --valid-when")
        })
    }
}

fn find(program: &CProgram, name: &str) -> Result<(Signature, usize), Diagnostic> {
    let Some(entity) = program.entity(name).map_err(Diagnostic::unplaced)? else {
        let known = program.value_names();
        return Err(Diagnostic::unplaced(format!("the program has no function `{name}`"))
            .help("name the file that declares it with `source`, in the shape file")
            .suggest(name, known.iter().map(String::as_str)));
    };
    if let Entity::Function { ty, unit, .. } = entity
        && let Kind::Function(signature) = &program.types()[ty].kind
    {
        return Ok((signature.clone(), unit));
    }
    Err(Diagnostic::unplaced(format!("`{name}` is not a function")).help(WRAP_IT))
}

fn can_pass(types: &Types, given: TypeId, param: TypeId) -> bool {
    match (types.pointee(given), types.pointee(param)) {
        (Some(given), Some(wanted)) => {
            [given, wanted].contains(&Types::VOID) || types.holds(given, 0, wanted)
        }
        (None, None) => types.scalar(param, 0, None).is_some(),
        _ => false,
    }
}

/// Where several fit a validator's results equally well, the first is taken.
fn conventions(types: &Types, result: TypeId) -> Option<&'static [ValidWhen]> {
    use ValidWhen::*;
    Some(match types[result].kind {
        Kind::Void => &[Returns],
        Kind::Bool => &[NonZero, Returns],
        Kind::Int { signed: true } | Kind::Enum { signed: true, .. } => {
            &[Zero, Positive, NonNegative, NonZero, Returns]
        }
        Kind::Int { .. } | Kind::Enum { .. } | Kind::Pointer(_) => &[Zero, NonZero, Returns],
        _ => return None,
    })
}

/// It owns and checks nothing.
fn calling_op(
    spec: &Spec,
    pred: PredId,
    name: &str,
    (taken, returned): (&[TypeId], TypeId),
    unit: usize,
) -> Op {
    let (types, span) = (&spec.schema.types, spec.preds[pred].span);
    let Body { params, locals, roots, .. } = spec.preds[pred].body.clone();
    let mut locals = locals[..params].to_vec();
    let arg = |(index, &ty): (usize, &TypeId)| {
        let value = Expr { kind: ExprKind::Local(index), ty: locals[index].ty.clone(), span };
        Arg::Value { name: format!("hw_argument{index}"), ty, value }
    };
    let args = taken.iter().enumerate().map(arg).collect();
    let result = (returned != Types::VOID).then_some((params, returned));
    let plain = if types.is_java() && returned == Types::BOOL { Ty::Bool } else { Ty::Int };
    let ty = types.pointee(returned).map_or(plain, Ty::Ptr);
    locals.push(Local { name: "verdict".into(), ty, span });
    Op {
        name: name.into(),
        span,
        body: Body { params, locals, stmts: Vec::new(), roots },
        call: Call {
            callee: name.into(),
            unit,
            args,
            result,
            method: None,
            throws: Vec::new(),
            span,
        },
        after: Vec::new(),
        needed: Vec::new(),
    }
}

//! A goal, or an invariant: an op that holds just where a predicate or a boolean function does.

use heapwright_c::CProgram;
use heapwright_calls::forwarding::{self, NOWHERE};
use heapwright_calls::{Error, with_judging_op};
use heapwright_heap::{Kind, Signature, Types};
use heapwright_jvm::Catalogue;
use heapwright_native::Error::Invalid;
use heapwright_shape::ir::{Compare, Expr, ExprKind, Method, Op, Stmt, StmtKind, Ty};
use heapwright_shape::{Diagnostic, Entity, Program};

use super::{Api, Role, Supply};

/// Where a goal that is no predicate is looked for.
pub enum GoalKind<'a> {
    Function(&'a CProgram),
    Method(&'a mut Catalogue),
}

fn unplaced(diagnostic: Diagnostic) -> Error {
    Invalid(diagnostic).into()
}

/// With the unit that has it.
pub fn signature(program: &CProgram, name: &str) -> Result<(Signature, usize), Diagnostic> {
    match program.entity(name).map_err(Diagnostic::unplaced)? {
        Some(Entity::Function { ty, unit, .. })
            if let Kind::Function(signature) = &program.types()[ty].kind =>
        {
            Ok((signature.clone(), unit))
        }
        _ => Err(Diagnostic::unplaced(format!("there is no predicate or function `{name}`"))),
    }
}

fn not_boolean(name: &str, result: &str) -> Error {
    Error::usage(
        format!("`{name}` returns `{result}`, and not a truth value"),
        "write a function that compares its result with what you want",
    )
}

impl Api {
    /// Lets a goal that is a Java method be passed null, as an invariant never is.
    pub fn pass_null_to_goal(&mut self) {
        let method = self.goal_op().and_then(|op| self.spec.ops[op].call.method.as_ref());
        let Some((method, goal)) = method.zip(self.goal.as_mut()) else { return };
        let declared = goal.params.iter_mut().rev().take(method.declared_params().len());
        for supplies in declared.filter(|all| matches!(all[0], Supply::Held(_))) {
            supplies.push(Supply::Number(0));
        }
    }

    /// Adds the op for the predicate, the function or the method with this name.
    pub fn set_goal(&mut self, name: &str, mut kind: GoalKind) -> Result<(), Error> {
        let preds = Vec::from_iter(self.spec.preds.iter().map(|pred| pred.name.clone()));
        let found = match (preds.iter().position(|pred| pred == name), &mut kind) {
            (Some(pred), _) if self.spec.preds[pred].body.roots.is_none() => {
                return Err(Error::usage(
                    format!("`{name}` takes a collection or a record"),
                    "call it from a predicate that does not",
                ));
            }
            (Some(pred), _) => {
                self.spec = with_judging_op(&self.spec, pred);
                None
            }
            (None, GoalKind::Function(program)) => Some(function_op(program, name, &preds)?),
            (None, GoalKind::Method(catalogue)) => {
                let method = self.find_method(catalogue, name, &preds)?;
                self.spec.schema.types = catalogue.types().clone();
                Some(forwarding::of_method(&method.name, &method, "result", catalogue.types()))
            }
        };
        self.spec.ops.extend(found.map(|op| checking(op, name)));
        let op = &self.spec.ops[self.roles.len()];
        let supplies = (0..op.body.params).map(|param| self.goal_supplies(op, param));
        let role = Role {
            params: supplies.collect::<Result<_, _>>()?,
            may_repeat: true,
            ..Role::default()
        };
        for (id, class) in self.classes.iter_mut().enumerate() {
            class.room = class.room.max(role.takes(id));
        }
        self.goal = Some(role);
        Ok(())
    }

    fn find_method(
        &self,
        catalogue: &mut Catalogue,
        name: &str,
        preds: &[String],
    ) -> Result<Method, Error> {
        let (class, own) =
            name.rsplit_once('.').map_or((None, name), |(class, own)| (Some(class), own));
        let mut named = |class: &str| {
            let found = catalogue.type_named(class).map_err(Diagnostic::unplaced)?;
            found.ok_or_else(|| {
                Diagnostic::unplaced(format!("there is no class `{class}`"))
                    .help("put it on --classpath, or its source beside the subject's")
            })
        };
        let owner = class.map(&mut named).transpose().map_err(unplaced)?;
        let mut all = Vec::new();
        for owner in [owner]
            .into_iter()
            .chain(self.classes.iter().filter(|_| class.is_none()).map(|of| Some(of.ty)))
        {
            let found =
                catalogue.methods(owner, own).map_err(|why| unplaced(Diagnostic::unplaced(why)))?;
            all.extend(
                found.into_iter().filter(|method| !all.contains(method)).collect::<Vec<_>>(),
            );
        }
        let types = catalogue.types();
        // Of several, a private one is most likely a helper of the one that is meant.
        let is_held = |ty| {
            self.classes.iter().any(|class| types.extends(class.ty, ty))
                || types.boxes(ty).is_some()
        };
        let can_be_called = |method: &&Method| {
            method.params.iter().filter_map(|&ty| types.pointee(ty)).all(is_held)
        };
        let booleans = Vec::from_iter(all.iter().filter(|method| method.result == Types::BOOL));
        match (
            &Vec::from_iter(booleans.iter().copied().filter(can_be_called))[..],
            booleans.first(),
            all.first(),
        ) {
            (&[only], ..) | (&[], Some(&only), _) => Ok(only.clone()),
            (several @ [_, ..], ..) => {
                let known =
                    Vec::from_iter(several.iter().map(|of| format!("`{}`", of.signature(types))));
                Err(Error::usage(
                    format!("`{name}` may mean {}", known.join(" or ")),
                    "give the one that you mean a name of its own",
                ))
            }
            (_, _, Some(other)) => Err(not_boolean(
                name,
                &types[types.pointee(other.result).unwrap_or(other.result)].name,
            )),
            _ => {
                let near = owner
                    .or(self.classes.first().map(|class| class.ty))
                    .map_or_else(Vec::new, |ty| catalogue.member_names(ty));
                let missing =
                    Diagnostic::unplaced(format!("there is no predicate or method `{name}`"));
                Err(unplaced(
                    missing
                        .help("write `pkg.Class.method` for a method of another class")
                        .suggest(own, near.iter().chain(preds)),
                ))
            }
        }
    }

    fn goal_supplies(&self, op: &Op, param: usize) -> Result<Vec<Supply>, Error> {
        let (types, declared) = (&self.spec.schema.types, &op.body.locals[param]);
        let Ty::Ptr(target) = declared.ty else {
            let is_real = op.call.method.as_ref().is_some_and(|of| {
                of.params.get(param).is_some_and(|&ty| types[ty].kind == Kind::Float)
            });
            return Ok(if is_real { super::java::numbers() } else { vec![Supply::Any] });
        };
        let fits = |&class: &usize| {
            self.classes[class].ty == target || types.extends(self.classes[class].ty, target)
        };
        let held = Vec::from_iter(
            (0..self.classes.len()).filter(fits).filter(|&class| self.classes[class].room > 0),
        );
        let mut supplies = super::java::values(types, target, false);
        if supplies.is_empty() {
            supplies.extend(held.iter().map(|&class| Supply::Held(class)));
        }
        // In C, an empty list or tree is a null pointer.
        let is_null = |role: &Role, class| {
            role.params.iter().flatten().any(|of| *of == Supply::Unbuilt { class, is_null: true })
        };
        let may_be_empty = |&class: &usize| {
            !types.is_java()
                && types.is_recursive(target)
                && self.roles.iter().any(|role| is_null(role, class))
        };
        supplies.extend(
            held.into_iter()
                .find(may_be_empty)
                .map(|class| Supply::Unbuilt { class, is_null: true }),
        );
        if supplies.is_empty() {
            let message =
                format!("`{}` takes a `{}`, and no call gives one", op.name, types[target].name);
            return Err(Error::usage(message, "start from the structure that holds it"));
        }
        Ok(supplies)
    }
}

fn function_op(program: &CProgram, name: &str, preds: &[String]) -> Result<Op, Error> {
    let (signature, unit) = signature(program, name).map_err(|missing| {
        unplaced(missing.suggest(name, program.value_names().iter().chain(preds)))
    })?;
    let types = program.types();
    if signature.result != Types::BOOL
        && !matches!(types[signature.result].kind, Kind::Bool | Kind::Int { .. })
    {
        return Err(not_boolean(name, &types[signature.result].spelling));
    } else if let Some(&odd) =
        signature.params.iter().find(|&&ty| types.scalar(ty, 0, None).is_none())
    {
        return Err(Error::usage(
            format!("`{name}` takes a `{}` by value", types[odd].spelling),
            "pass its address",
        ));
    }
    let mut op = forwarding::calling(name, (name, unit), &signature.params, types);
    forwarding::bind_result(&mut op, signature.result, "result", types);
    Ok(op)
}

/// The op, with a check that its result is true.
fn checking(mut op: Op, name: &str) -> Op {
    let result = forwarding::local(&op, op.body.params);
    let zero = Expr { kind: ExprKind::Int(0), ty: Ty::Int, span: NOWHERE };
    let condition = match result.ty {
        Ty::Bool => result.clone(),
        _ => Expr {
            kind: ExprKind::Compare(Compare::Ne, result.clone().into(), zero.into()),
            ty: Ty::Bool,
            span: NOWHERE,
        },
    };
    let name = name.rsplit('.').next().unwrap_or(name).into();
    op.after.push(Stmt { kind: StmtKind::Check { name, condition }, span: NOWHERE });
    op.needed.push(result);
    op
}

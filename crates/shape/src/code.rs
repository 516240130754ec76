//! Running the functions that a shape file names, on the machine.

use std::collections::BTreeSet;

use heapwright_heap::{TypeId, Types};
use heapwright_machine::ir::FunctionId;
use heapwright_machine::{Image, Machine, Stop, Value};

use crate::ir::{Arg, Expr, ExprKind, Function, Method, MethodKind, PureId, Spec, Stmt, StmtKind};
use crate::visit::walk_stmts;

impl Spec {
    /// Whether any predicate is code, so that [`Spec::program`] is needed.
    pub fn has_validators(&self) -> bool {
        self.preds.iter().any(|pred| pred.body.stmts.iter().any(Stmt::validates))
    }

    /// Whether these statements can come to run a predicate that is code.
    pub fn runs_validator(&self, stmts: &[Stmt]) -> bool {
        let called = self.reachable(stmts).into_iter().map(|pred| &self.preds[pred].body.stmts[..]);
        let mut found = false;
        for stmts in called.chain([stmts]) {
            walk_stmts(stmts, &mut |stmt| found |= stmt.validates());
        }
        found
    }

    /// The functions that expressions call. The others of [`Spec::pure`] are only validators.
    pub fn pure_calls(&self) -> BTreeSet<PureId> {
        let mut called = BTreeSet::new();
        let mut note = |expr: &Expr| {
            if let ExprKind::Pure(function, _) = expr.kind {
                called.insert(function);
            }
        };
        let ops = self.ops.iter().flat_map(|op| [&op.body.stmts, &op.after]);
        let values = self.values.iter().map(|values| &values.body.stmts);
        for stmts in self.preds.iter().map(|pred| &pred.body.stmts).chain(ops).chain(values) {
            walk_stmts(stmts, &mut |stmt| {
                let operands = stmt.operands().into_iter().filter(|_| !stmt.validates());
                operands.for_each(|operand| operand.walk(&mut note));
            });
        }
        let args = self.ops.iter().flat_map(|op| &op.call.args).filter_map(Arg::expr);
        args.for_each(|arg| arg.walk(&mut note));
        called
    }

    /// A new machine, and the function in its program. The error is a noun phrase.
    pub fn machine(&self, function: PureId) -> Result<(Machine<'_>, FunctionId), String> {
        let declared = &self.pure[function];
        let unread = || format!("a call of `{}`, whose code has not been read", declared.name);
        let program = self.program.as_deref().ok_or_else(unread)?;
        let missing =
            || format!("a call of `{}`, whose body is in none of the sources", declared.name);
        let id = program.function(&declared.name, declared.unit).ok_or_else(missing)?;
        let machine = Machine::new(program).map_err(|stop| format!("a constructor: {stop}"))?;
        Ok((machine, id))
    }

    /// Numbers and addresses, converted to a function's parameters as C would.
    pub fn arguments(&self, function: PureId, numbers: impl Iterator<Item = i128>) -> Vec<Value> {
        let convert = |(&ty, number)| match self.schema.types.scalar(ty, 0, None) {
            Some(scalar) => Value::narrowed(scalar.encode(number), scalar.width as u8),
            None => Value::UNDEFINED,
        };
        self.pure[function].params.iter().zip(numbers).map(convert).collect()
    }

    /// The same, for the arguments of an instance that lies in a machine as `image` says.
    pub fn placed_arguments(
        &self,
        function: PureId,
        args: &[i128],
        machine: &mut Machine,
        image: &Image,
    ) -> Result<Vec<Value>, Stop> {
        let types = &self.schema.types;
        let place = |(&ty, &arg): (&TypeId, &i128)| match u64::try_from(arg) {
            Ok(word) if !types.is_java() || types.pointee(ty).is_some() => {
                machine.place(image, word).map(i128::from)
            }
            _ => Ok(arg),
        };
        let numbers = self.pure[function]
            .params
            .iter()
            .zip(args)
            .map(place)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(self.arguments(function, numbers.into_iter()))
    }

    /// Whether a validator that returns this accepts. One without a result rejects by aborting.
    #[inline]
    pub fn accepts(&self, function: PureId, result: Value) -> bool {
        result.bits != 0 || self.pure[function].result == Types::VOID
    }
}

impl Method {
    /// A name that is its alone: `java.util.TreeMap.get(Ljava/lang/Object;)Ljava/lang/Object;`.
    pub fn symbol(&self, types: &Types) -> String {
        let owner = types.class(self.owner).map_or("", |class| &class.binary_name);
        format!("{owner}.{}{}", self.name, self.descriptor)
    }

    /// The parameters in its declaration, without a receiver.
    pub fn declared_params(&self) -> &[TypeId] {
        &self.params[usize::from(self.kind == MethodKind::Instance)..]
    }

    /// As a person would write it: `put(Object, Object)`, `TreeMap(Comparator)`.
    pub fn signature(&self, types: &Types) -> String {
        let name = |&ty: &TypeId| &*types[types.pointee(ty).unwrap_or(ty)].name;
        let params = Vec::from_iter(self.declared_params().iter().map(name)).join(", ");
        let own = if self.kind == MethodKind::Constructor { name(&self.owner) } else { &self.name };
        format!("{own}({params})")
    }
}

impl Function {
    /// What a report calls it.
    pub fn title(&self) -> &str {
        self.method.as_ref().map_or(&self.name, |method| &method.name)
    }
}

impl Stmt {
    pub fn validates(&self) -> bool {
        matches!(self.kind, StmtKind::Validate { .. })
    }
}

//! An op from its parameters to its last check.

use heapwright_heap::{TypeId, Types};
use heapwright_logic::{Bool, Int};
use heapwright_machine::Fault;
use heapwright_shape::ir::{Arg, ExprKind, Op, Reference, Ty};
use heapwright_symbolic::{End, FUEL, Origin, Outcome, View, call};

use super::pointers::Pointer;
use super::{Phase, Walk};
use crate::context::MOST_OBJECTS;
use crate::value::Value;

impl Walk<'_, '_> {
    /// Gives the op's variables, with unknowns for its parameters.
    pub fn begin(&mut self, op: &Op, declares_size: bool) -> Outcome<Vec<Value>> {
        self.declared_size = declares_size.then_some(Int::ZERO);
        let most = |size: u32| if declares_size { 2 * i128::from(size) + 2 } else { size.into() };
        self.most_nodes = self.bounds.size.map_or(MOST_OBJECTS, most);
        self.level.height = self.level.height.offset().min(self.most_nodes).into();
        let mut locals = vec![Value::Unit; op.body.locals.len()];
        for (param, local) in locals.iter_mut().enumerate().take(op.body.params) {
            *local = match op.body.locals[param].ty {
                Ty::Ptr(ty) => Value::Int(self.make_pointer(Pointer::to(ty))?),
                Ty::Bool => {
                    let bit = self.datum((0, 1), None, Types::INT);
                    Value::Bool(self.logic().eq(bit, 1))
                }
                _ => {
                    let (range, ty) = self.passed_as(op, param);
                    Value::Int(self.datum(range, None, ty))
                }
            };
        }
        Ok(locals)
    }

    /// The range and the type of the first argument that is an integer parameter itself.
    fn passed_as(&self, op: &Op, param: usize) -> ((i128, i128), TypeId) {
        let passed = op.call.args.iter().find_map(|arg| {
            let (Arg::Value { ty, value, .. } | Arg::Temporary { ty, value, .. }) = arg else {
                return None;
            };
            let mut inner = value;
            while let ExprKind::Cast(operand) = &inner.kind {
                inner = operand;
            }
            let (range, inner) = match &inner.kind {
                &ExprKind::Reference(Reference::Box(kind), ref inner) => {
                    (self.types.box_range(kind), &**inner)
                }
                _ if self.types.pointee(*ty).is_some() => return None,
                _ => (self.types.scalar(*ty, 0, None)?.range(), inner),
            };
            matches!(inner.kind, ExprKind::Local(local) if local == param)
                .then(|| (range.into_inner(), *ty))
        });
        passed.unwrap_or(((i64::MIN.into(), i64::MAX.into()), Types::INT))
    }

    pub fn bound_size(&mut self) -> Outcome {
        let (weight, most) = (self.weight, self.most_nodes);
        let fits = self.logic().le(weight, most);
        self.demand(fits).and_then(|()| self.impose_domains())
    }

    pub fn run_op(&mut self, index: usize, locals: &mut [Value]) -> Outcome {
        let passed = self.prepare(index, locals)?;
        self.make_call(index, &passed, locals)?;
        self.check_after(index, locals)
    }

    /// The statements above the call. Gives its arguments.
    pub fn prepare(&mut self, index: usize, locals: &mut [Value]) -> Outcome<Vec<Int>> {
        let op = &self.spec.ops[index];
        self.block(&op.body.stmts, locals)?;
        let passed = op.call.args.iter().filter_map(Arg::expr);
        let passed = passed.map(|arg| self.expr(arg, locals).map(|value| self.number(&value)));
        let passed = passed.collect::<Outcome<Vec<_>>>()?;
        self.bound_size().map(|()| passed)
    }

    /// The registers that an op's call starts with.
    pub fn enter_call(&mut self, index: usize, passed: &[Int]) -> Outcome<Vec<Int>> {
        let entry = &self.context.entries.ops[index];
        let convert = |&(index, ty): &(usize, Option<TypeId>)| {
            // A thunk takes each scalar in 64 bits.
            let carrier = ty.filter(|_| self.types.is_java()).unwrap_or(Types::LONG_LONG);
            match (self.refuse_floats(ty.as_slice()), passed[index].literal()) {
                (Ok(()), _) => Ok(self.as_register(passed[index], carrier)),
                (_, Some(whole)) if self.types[carrier].size == 4 => {
                    Ok(Int::from((whole as f32).to_bits() as i32))
                }
                (_, Some(whole)) => Ok(Int::from((whole as f64).to_bits() as i64)),
                (Err(end), None) => Err(end),
            }
        };
        let args = entry.arguments.iter().map(convert).collect::<Outcome<Vec<_>>>()?;
        self.phase = Phase::Call;
        Ok(args)
    }

    pub fn make_call(&mut self, index: usize, passed: &[Int], locals: &mut [Value]) -> Outcome {
        let (op, entry) = (&self.spec.ops[index], &self.context.entries.ops[index]);
        let args = self.enter_call(index, passed)?;
        op.call.throws.iter().for_each(|throws| locals[throws.thrown] = Value::Bool(Bool::FALSE));
        let result = match call(self, entry.function, &args, View::Current, FUEL) {
            Err(End::Fault(fault)) => self.catch(op, *fault, locals).map(|()| Int::ZERO)?,
            result => result?,
        };
        if let Some((local, ty)) = op.call.result {
            locals[local] = self.result_of(result, ty, &op.body.locals[local].ty)?;
        }
        Ok(())
    }

    pub fn check_after(&mut self, index: usize, locals: &mut [Value]) -> Outcome {
        self.phase = Phase::After;
        self.shared.clear();
        self.block(&self.spec.ops[index].after, locals)?;
        if self.types.is_java() { Ok(()) } else { self.find_leaks() }
    }

    fn catch(&mut self, op: &Op, fault: Fault, locals: &mut [Value]) -> Outcome {
        let runtime = self.state().machine.program.runtime();
        for throws in &op.call.throws {
            let fits = runtime.is_some_and(|runtime| runtime.is_instance(&fault, throws.class));
            if fits && self.state().holds(locals[throws.expected].bool())? {
                locals[throws.thrown] = Value::Bool(Bool::TRUE);
                return Ok(());
            }
        }
        Err(fault.into())
    }

    /// A fold that nothing owns any more is a leak unless it is empty.
    pub fn find_leaks(&mut self) -> Outcome {
        loop {
            for object in self.state().memory.ids() {
                let found = &self.worker.state.memory[object];
                let is_block =
                    found.is_live && matches!(found.origin, Origin::Input | Origin::Allocated);
                let is_apart = self.is_inherited(object) && self.usage(object).before.is_empty();
                if is_block
                    && !is_apart
                    && self.usage(object).ghost.is_none()
                    && self.usage(object).after.is_empty()
                {
                    return self.fail();
                }
            }
            let Some(lost) = self.closed_folds().find(|&fold| !self.folds[fold].is_owned_after)
            else {
                return Ok(());
            };
            self.open(lost)?;
        }
    }
}

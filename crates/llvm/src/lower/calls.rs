//! Calls of functions and of inline assembly.

use heapwright_machine::ir::{Instr, Operand};

use super::function::Lowering;
use super::operands::{Parts, parts_of};
use super::{Lowered, Unmodelled};
use crate::read::{Call, Callee, Type, Typed, Value};

/// What a call of a function with no body amounts to, where that says more than its name.
fn construct(function: &str) -> Option<&'static str> {
    match function.trim_start_matches('_') {
        "setjmp" | "sigsetjmp" => Some("setjmp"),
        "longjmp" | "siglongjmp" | "longjmp_chk" => Some("longjmp"),
        "pthread_create" | "thrd_create" => Some("the creation of a thread"),
        _ => None,
    }
}

impl<'a> Lowering<'_, '_, 'a> {
    pub fn call(&mut self, call: &Call<'a>) -> Lowered<Parts> {
        let callee = match &call.callee {
            Callee::Value(value) => value,
            Callee::Assembly { template, constraints } => {
                return self.assembly(template, constraints, call);
            }
        };
        if let Value::Symbol(name) = callee
            && let Some(parts) = self.built_in(name, call)?
        {
            return Ok(parts);
        }
        let callee = self.operand(&Typed {
            ty: self.linker.units[self.unit].target.pointer(),
            value: callee.clone(),
        })?;
        let named = call.fixed.unwrap_or(usize::MAX).min(call.args.len());
        let mut args = Vec::new();
        for argument in &call.args[..named] {
            args.extend(self.operands(&argument.typed)?.iter());
        }
        if call.fixed.is_some() {
            args.push(self.pack(&call.args[named..])?);
        }
        Ok(self.invoke(callee, args, parts_of(&call.result)?.len()))
    }

    /// Lowers the call if it is not of a function that the machine could run.
    fn built_in(&mut self, name: &str, call: &Call<'a>) -> Lowered<Option<Parts>> {
        let args: Vec<&Typed> = call.args.iter().map(|argument| &argument.typed).collect();
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            return self.intrinsic(intrinsic, &args, &call.result).map(Some);
        }
        match construct(name) {
            _ if self.linker.is_defined(self.unit, name) => Ok(None),
            _ if self.unit == self.linker.library() => self.primitive(name, &args).map(Some),
            Some(what) => Err(Unmodelled::new(what)),
            None => Ok(None),
        }
    }

    fn invoke(&mut self, callee: Operand, args: Vec<Operand>, count: usize) -> Parts {
        let results: Vec<_> = (self.code.registers(count)..).take(count).collect();
        let parts = results.iter().copied().map(Operand::Reg).collect();
        self.code.push(Instr::Call { callee, args, results, catches: None });
        parts
    }

    /// Calls a function of the library that has one result.
    pub fn call_library(&mut self, name: &str, args: Vec<Operand>) -> Lowered<Operand> {
        let place = self.linker.resolve(self.linker.library(), name);
        let place = place.ok_or_else(|| Unmodelled(format!("a call of `{name}`")))?;
        let callee = self.linker.address(place);
        Ok(self.invoke(callee, args, 1)[0])
    }

    /// Empty assembly only holds the optimiser back, and hands on the value that it is given.
    fn assembly(&mut self, template: &str, constraints: &str, call: &Call<'a>) -> Lowered<Parts> {
        let tied = constraints.split(',').nth(1) == Some("0");
        match (&call.result, &call.args[..]) {
            (Type::Void, _) if template.trim().is_empty() => Ok(Parts::NONE),
            (result, [only]) if template.trim().is_empty() && tied && *result == only.typed.ty => {
                self.operands(&only.typed)
            }
            _ => Err(Unmodelled::new("inline assembly")),
        }
    }
}

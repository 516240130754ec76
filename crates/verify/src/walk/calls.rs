//! Calls of predicates, and of `pure` functions.

use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{PredId, PureId, Ty};
use heapwright_symbolic::{End, FUEL, Outcome, View, call};

use super::{Errand, Level, Phase, Walk};
use crate::value::Value;

/// Each takes some kilobytes of the real stack.
const MAX_DEPTH: usize = 1 << 12;

impl Walk<'_, '_> {
    pub fn call_pred(&mut self, pred: PredId, args: Vec<Value>) -> Outcome<Value> {
        self.state().be_sure()?;
        let put_off = match self.phase {
            _ if !self.spec.preds[pred].recursive => None,
            Phase::Before => self.put_off(pred, &args)?,
            _ => self.reuse(pred, &args)?,
        };
        match put_off {
            Some(result) => Ok(result),
            None if self.spec.preds[pred].shared => self.call_shared(pred, args),
            None => self.activate(pred, args),
        }
    }

    fn call_shared(&mut self, pred: PredId, args: Vec<Value>) -> Outcome<Value> {
        let locals = &self.spec.preds[pred].body.locals;
        for index in 0..self.shared.len() {
            let (earlier, given, result) = self.shared[index].clone();
            let mut is_repeat = Bool::of(earlier == pred);
            for ((a, b), local) in args.iter().zip(&given).zip(locals).filter(|_| earlier == pred) {
                let is_equal = self.equal_values(a, b, &local.ty)?;
                is_repeat = self.logic().and(is_repeat, is_equal);
            }
            if self.state().decide(is_repeat)? {
                return result.map_or_else(|| self.fail(), Ok);
            }
        }
        let index = self.shared.len();
        self.shared.push((pred, args.clone(), None));
        let result = self.activate(pred, args)?;
        self.shared[index].2 = Some(result.clone());
        Ok(result)
    }

    /// Runs a predicate's body.
    pub fn activate(&mut self, pred: PredId, args: Vec<Value>) -> Outcome<Value> {
        let declared = &self.spec.preds[pred];
        if self.running.len() % 64 == 63 {
            self.state().check_limits()?;
        }
        if self.is_cycle(pred, &args) {
            return self.fail();
        } else if self.running.len() == if self.sighting.is_some() { 16 } else { MAX_DEPTH } {
            return Err(End::not_modelled(format!(
                "calls of `{}` that nest without end",
                declared.name
            )));
        }
        // Only a call that follows another with nothing owned between can be in a cycle.
        let is_idle = self.running.last().is_some_and(|call| call.2 == self.claims);
        let (kept, mut locals) = (is_idle.then(|| args.clone()), args);
        locals.resize(declared.body.locals.len(), Value::Unit);
        let outer = self.level;
        self.level = Level { is_recursive: declared.recursive, has_owned: false, ..outer };
        self.running.push((pred, kept, self.claims));
        let result = self.block(&declared.body.stmts, &mut locals);
        self.running.pop();
        self.level = outer;
        let result = result?.unwrap_or_default();
        self.impose_domains().map(|()| result)
    }

    /// Whether a running call has these arguments, with nothing owned since.
    fn is_cycle(&mut self, pred: PredId, args: &[Value]) -> bool {
        let idle = self.running.iter().rev().take_while(|call| call.2 == self.claims);
        let earlier =
            Vec::from_iter(idle.filter(|call| call.0 == pred).filter_map(|call| call.1.clone()));
        earlier.iter().any(|given| given.iter().zip(args).all(|(a, b)| self.is_identical(a, b)))
    }

    /// The register that a function of the shape file returns.
    pub fn run_errand(
        &mut self,
        errand: Errand,
        function: PureId,
        args: &[Value],
        fuel: u32,
    ) -> Outcome<Int> {
        let declared = &self.spec.pure[function];
        let missing = || {
            End::not_modelled(format!(
                "a call of `{}`, whose body is in none of the sources",
                declared.title()
            ))
        };
        let id = self.context.entries.pure[function].ok_or_else(missing)?;
        self.refuse_floats(&declared.params)?;
        self.impose_domains()?;
        let convert = |(arg, &ty)| {
            let number = self.number(arg);
            self.as_register(number, ty)
        };
        let args = Vec::from_iter(args.iter().zip(&declared.params).map(convert));
        let view = if self.phase == Phase::Before { View::Initial } else { View::Current };
        let outer = std::mem::replace(&mut self.errand, errand);
        let result = call(self, id, &args, view, fuel);
        self.errand = outer;
        result
    }

    pub fn call_pure(&mut self, function: PureId, args: &[Value], ty: &Ty) -> Outcome<Value> {
        let declared = &self.spec.pure[function];
        match self.run_errand(Errand::Pure, function, args, FUEL) {
            Err(End::Fault(_) | End::OutOfFuel) if self.phase == Phase::Before => {
                Err(End::not_modelled(format!(
                    "a call of `{}` above the call that does not return",
                    declared.title()
                )))
            }
            result => self.result_of(result?, declared.result, ty),
        }
    }
}

//! Ops as `test` runs them: both halves of the contract, with the call between.

use std::collections::BTreeSet;

use super::{Emitter, Need, Owner, Range, Slot, Target, carried};
use crate::scope::Scope;
use crate::text::{call, declare, integer};
use crate::thunk::{self, Thunk, carrier};

/// The C for some ops.
pub struct Contract {
    pub text: String,
    /// The runtime files that it needs before it.
    pub runtime: BTreeSet<&'static str>,
}

impl Contract {
    /// Defines `hw_check_OP` for each op, and `hw_prepare`. With `reports`, each call's result goes
    /// to `hw_returned`.
    pub fn new(scope: Scope, ops: &[usize], reports: bool) -> Contract {
        let owners: Vec<Owner> = ops.iter().map(|&op| Owner::Op(op)).collect();
        let mut emitter = Emitter::for_entries(scope, Target::Test, &owners, Range::ANY);
        let code = emitter.write(|emitter| {
            thunk::imports(scope, ops, &mut emitter.declarations);
            ops.iter().for_each(|&op| emitter.op(op, reports));
            emitter.prepare();
        });
        let text = [code.declarations, code.preds, code.entries].concat();
        Contract { text, runtime: emitter.runtime }
    }
}

impl Emitter<'_> {
    fn op(&mut self, index: usize, reports: bool) {
        let (spec, owner) = (self.scope.spec, Owner::Op(index));
        let (op, thunk) = (&spec.ops[index], Thunk::of_op(spec, index));
        self.begin(&[owner]);
        for param in 0..op.body.params {
            self.demand(Slot::Local(owner, param), Need::Value);
        }
        let name = format!("hw_check_{}", thunk::op_name(spec, index));
        let head = self.head(&name, owner, None);
        self.out.line("");
        self.out.open(head);
        self.block(&op.body.stmts);
        let exprs = thunk.sources.iter().filter_map(|&source| op.call.args[source].expr());
        let mut args = Vec::new();
        for (expr, carrier) in exprs.zip(thunk.carriers(self.scope.types())) {
            let value = self.expr(expr);
            args.push(carried(carrier, &self.settled(expr, Need::Value, value)));
        }
        if !reports {
            self.line("hw_excuse_unowned(hw);");
        }
        self.line("hw_call_begins();");
        let run = call(&thunk.name, args);
        match op.call.result {
            Some((_, ty)) => {
                let result = declare(carrier(self.scope.types(), ty), "hw_result");
                self.line(format!("{result} = {run};"));
            }
            None => self.line(format!("{run};")),
        }
        self.line("hw_call_ends(hw);");
        if let Some((local, ty)) = op.call.result {
            if reports {
                self.demand(Slot::Local(owner, local), Need::Value);
            }
            self.bind(local, &self.received(ty, "hw_result"));
            if reports {
                let result = self.boxed(&op.body.locals[local].ty, &self.local(local));
                self.line(format!("hw_returned({result});"));
            }
        }
        self.function.ending = Some("hw_check_leaks(hw);");
        self.block(&op.after);
        self.finish(&op.after);
        self.out.close();
    }

    /// Defines the stand-ins for chosen functions, and `hw_prepare`, which installs them.
    fn prepare(&mut self) {
        let (scope, mut steps) = (self.scope, Vec::new());
        for (index, choice) in scope.spec.choices.iter().enumerate() {
            let (function, types) = (&choice.function, scope.types());
            let result = match carrier(types, function.result) {
                "double" => &types[function.result].spelling,
                other => other,
            };
            let head = declare(result, &format!("hw_chosen_{}(void)", function.name));
            self.out.line("");
            if function.defined {
                let address = scope.address_of(&function.name, function.unit);
                steps.push(format!("hw_redirect({address}, (void *)hw_chosen_{});", function.name));
            } else {
                self.out.line(format!("{head} __asm__(\"{}\");", function.name));
            }
            let values: Vec<String> = choice.values.iter().map(|&value| integer(value)).collect();
            self.out.open(format!("HW_PLAIN {head}"));
            self.out.line(format!("static const hw_int values[] = {{{}}};", values.join(", ")));
            self.out
                .line(format!("return ({result})values[hw_choose({index}, {})];", values.len()));
            self.out.close();
        }
        if let Some(allocator) = &scope.spec.allocator {
            let [allocate, release] = [&allocator.allocate, &allocator.release]
                .map(|f| scope.address_of(&f.name, f.unit));
            let redirect = u8::from(allocator.allocate.defined && allocator.release.defined);
            steps.push(format!("hw_use_allocator({allocate}, {release}, {redirect});"));
        }
        self.out.line("");
        self.out.open("HW_PLAIN void hw_prepare(void)");
        steps.into_iter().for_each(|step| self.out.line(step));
        self.out.close();
    }
}

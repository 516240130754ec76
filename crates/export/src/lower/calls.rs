//! A predicate's parameters, from both sides of a call.
//!
//! The inputs are the declared parameters, then the loans. The outputs are the results that are
//! kept, then the yields.

use heapwright_shape::ir::{Expr, ExprKind, PredId, StmtKind, Ty};
use heapwright_shape::visit::walk_stmts;

use super::arrays::EACH;
use super::collections::{RECORDS, holds_records};
use super::lessons::{Access, Lesson, Loan, Obstacle, Supplier, joined, named_parts};
use super::owning::noun_of;
use super::path::{Lowered, Passed, Path, Stop, blocked};
use crate::Refusal;
use crate::logic::Conjunct;
use crate::term::{Op, Term, element};

/// Puts the parts of a value together again.
fn assemble(ty: &Ty, parts: &mut dyn Iterator<Item = Term>) -> Term {
    match ty {
        Ty::Unit => Term::zero(ty),
        Ty::Record(fields) => {
            let fields = Vec::from_iter(fields.iter().map(|(_, ty)| assemble(ty, parts)));
            Term::new(Op::Record, fields, ty.clone())
        }
        _ => parts.next().expect("there is a part for each field"),
    }
}

/// A name for a result that the shape file gave none.
fn result_noun(ty: &Ty) -> &'static str {
    match element(ty) {
        Some(Ty::Ptr(_)) => "elems",
        Some(_) => "values",
        None => "value",
    }
}

fn describe(variable: &Term, holder: &str, access: &Access, owner: &str) -> String {
    let path: String = access.path.iter().map(|member| format!(".{}", member.name)).collect();
    let path = path.replace(&format!(".{EACH}"), EACH);
    let what = match &variable.ty {
        ty if *ty != access.ty => format!("lists x{path} for each x in {holder}"),
        Ty::Seq(_) => format!("lists the elements of {holder}{path}"),
        _ if path.is_empty() => format!("is *{holder}"),
        _ => format!("is {holder}{path}"),
    };
    format!("{} {what}, {owner}.", noun_of(variable))
}

impl<'a> Path<'a> {
    pub fn declare_inputs(&mut self, comments: &mut Vec<String>) -> Result<(), Refusal> {
        let body = &self.declared().body;
        for (index, local) in body.locals[..body.params].iter().enumerate() {
            let first = self.inputs.len();
            for (name, ty) in named_parts(&local.name, &local.ty) {
                if holds_records(&ty) {
                    return Err(Refusal { what: RECORDS.into(), span: local.span });
                }
                let input = self.variable(&[&name], &ty);
                self.receive(&input, Supplier::Input(self.pred, self.inputs.len()));
                self.inputs.push(input);
            }
            self.locals[index] =
                Some(assemble(&local.ty, &mut self.inputs[first..].iter().cloned()));
        }
        for Loan { holder, access, .. } in self.pass.known.loans(self.pred) {
            let noun = match holder.op {
                Op::Symbol(symbol) => &self.pass.spec.schema.symbols[symbol].name,
                _ => noun_of(holder),
            };
            let input = self.variable(&[&joined(noun, access.noun())], &access.through(&holder.ty));
            comments.push(describe(&input, noun, access, "which the caller passes down"));
            self.inputs.push(input);
        }
        Ok(())
    }

    pub fn declare_outputs(&mut self, comments: &mut Vec<String>) -> Vec<Term> {
        let (mut outputs, mut results) = (Vec::new(), Vec::new());
        for (index, (name, ty)) in named_parts("", &self.declared().result).iter().enumerate() {
            let name = if name.is_empty() { result_noun(ty) } else { name };
            let result = self.variable(&[name], ty);
            outputs.extend(self.obstacle(self.pred, index).is_none().then(|| result.clone()));
            results.push(result);
        }
        for (holder, access) in self.yields(self.pred, &self.inputs, &results) {
            let output = self
                .variable(&[&joined(noun_of(&holder), access.noun())], &access.through(&holder.ty));
            comments.push(describe(&output, noun_of(&holder), access, "which the caller reads"));
            outputs.push(output);
        }
        outputs
    }

    /// Why a result is not among the outputs.
    fn obstacle(&self, pred: PredId, index: usize) -> Option<Obstacle> {
        if let Some(cause) = self.pass.known.lost_result(pred, index) {
            return Some(Obstacle::Refused(cause.clone()));
        }
        let needed = Lesson::Needed(pred, index);
        (!self.pass.options.results && !self.pass.known.has(&needed))
            .then_some(Obstacle::Until(needed))
    }

    /// What a predicate yields, with the holders among these inputs and results.
    fn yields(&self, pred: PredId, inputs: &[Term], results: &[Term]) -> Vec<(Term, &'a Access)> {
        let holder = |supplier| match supplier {
            Supplier::Input(of, index) if of == pred => Some(inputs[index].clone()),
            Supplier::Result(of, index) if of == pred => Some(results[index].clone()),
            _ => None,
        };
        let yields = self.pass.known.yields(|_| true).into_iter();
        yields.filter_map(|(supplier, access)| Some((holder(supplier)?, access))).collect()
    }

    /// The values of the outputs, at a `return`.
    pub fn give(&mut self, result: &Term) -> Lowered<Vec<Term>> {
        let (results, mut values) = (result.parts(), Vec::new());
        for (index, part) in results.iter().enumerate() {
            if self.obstacle(self.pred, index).is_some() {
                continue;
            }
            if let Err(Stop::Refused(cause)) = self.settle(part) {
                self.pass.learn(Lesson::LostResult(self.pred, index, cause));
            }
            self.send(part, Supplier::Result(self.pred, index));
            values.push(part.clone());
        }
        for (holder, access) in self.yields(self.pred, &self.inputs, &results) {
            let value = self.find(&holder, access).value;
            self.settle(&value)?;
            values.push(value);
        }
        Ok(values)
    }

    pub fn call(&mut self, pred: PredId, args: &[Expr], name: &str) -> Lowered<Term> {
        let callee = &self.pass.spec.preds[pred];
        if self.pass.known.lost_pred(pred).is_some() {
            return self.refuse(format!("a call of `{}`, which cannot be exported", callee.name));
        }
        let mut inputs = Vec::new();
        for arg in args {
            inputs.extend(self.expr(arg)?.parts());
        }
        for (index, input) in inputs.iter().enumerate() {
            self.settle(input)?;
            self.send(input, Supplier::Input(pred, index));
        }
        self.lend(pred, &mut inputs)?;
        let prefix = if name.is_empty() { inputs.first().map_or("", noun_of) } else { name };
        let (mut outputs, mut results) = (Vec::new(), Vec::new());
        for (index, (field, ty)) in named_parts("", &callee.result).iter().enumerate() {
            let result = if let Some(obstacle) = self.obstacle(pred, index) {
                blocked(obstacle, ty)
            } else {
                let field =
                    if field.is_empty() && name.is_empty() { result_noun(ty) } else { field };
                let output = self.variable(&[&joined(prefix, field)], ty);
                self.receive(&output, Supplier::Result(pred, index));
                self.suppliers.push((output.clone(), Supplier::Result(pred, index)));
                outputs.push(output.clone());
                output
            };
            results.push(result);
        }
        for (holder, access) in self.yields(pred, &inputs, &results) {
            outputs.push(self.take_yield(holder, access));
        }
        for index in self.owned_inputs(pred) {
            self.suppliers.push((inputs[index].clone(), Supplier::Input(pred, index)));
        }
        self.conjuncts.push(Conjunct::Call {
            name: self.pass.titles[pred].clone(),
            inputs,
            outputs,
        });
        Ok(assemble(&callee.result, &mut results.into_iter()))
    }

    /// A variable for what a callee yields.
    pub fn take_yield(&mut self, holder: Term, access: &Access) -> Term {
        let value =
            self.variable(&[&joined(noun_of(&holder), access.noun())], &access.through(&holder.ty));
        self.yielded.push(Passed { holder, access: access.clone(), value: value.clone() });
        value
    }

    /// Adds the value of each loan to the arguments.
    fn lend(&mut self, pred: PredId, args: &mut Vec<Term>) -> Lowered<()> {
        let mut callee = Path::new(self.pass, pred, self.shared);
        callee.declare_inputs(&mut Vec::new()).map_err(Stop::Refused)?;
        for loan in self.pass.known.loans(pred) {
            let holder = loan.holder.replace(&callee.inputs, args);
            let alias = self.owned_inputs(pred).into_iter().find(|&index| {
                args[index] == holder
                    && callee.inputs[index] != loan.holder
                    && holder.op != Op::Null
            });
            if let (Some(alias), None) = (alias, self.held(&holder, &loan.access)) {
                self.pass.learn(Lesson::Alias(loan.clone(), alias));
                args.push(Term::zero(&loan.access.ty));
                continue;
            }
            let found = self.find(&holder, &loan.access);
            self.settle(&found.value)?;
            if found.nullable {
                self.pass.learn(Lesson::Nullable(loan.clone()));
            }
            args.push(found.value);
        }
        Ok(())
    }

    /// The inputs that a predicate names in an `own`.
    fn owned_inputs(&self, pred: PredId) -> Vec<usize> {
        let body = &self.pass.spec.preds[pred].body;
        let mut owned = Vec::new();
        walk_stmts(&body.stmts, &mut |stmt| {
            if let StmtKind::Own(place) = &stmt.kind
                && let ExprKind::Local(local) = place.base.kind
                && local < body.params
                && place.path.is_empty()
            {
                owned.push(
                    body.locals[..local]
                        .iter()
                        .map(|earlier| named_parts("", &earlier.ty).len())
                        .sum(),
                );
            }
        });
        owned
    }
}

//! Predicates as C functions. Each gives whether it holds, and puts its result where it is told.

use heapwright_shape::ir::{Expr, ExprKind, PredId, Stmt, StmtKind, Ty};

use super::stmt::always_returns;
use super::{Emitter, Need, Owner, Range, Slot, Target};
use crate::text::{bare, call, declare, identifier};

impl Emitter<'_> {
    pub(super) fn pred_name(&self, pred: PredId) -> String {
        let preds = &self.scope.spec.preds;
        let name = identifier(&preds[pred].name);
        let repeated = preds[..pred].iter().any(|other| identifier(&other.name) == name);
        if repeated { format!("pred_{name}_{pred}") } else { format!("pred_{name}") }
    }

    /// The parameters that something reads, each with its C type and name.
    pub(super) fn params(&mut self, owner: Owner) -> Vec<(usize, String, String)> {
        let typed = (0..owner.body(self.scope.spec).params).filter_map(|param| {
            let ty = self.slot_type(&Slot::Local(owner, param))?;
            Some((param, ty, self.function.locals[&(owner, param)].clone()))
        });
        typed.collect()
    }

    pub(crate) fn head(&mut self, name: &str, owner: Owner, last: Option<String>) -> String {
        let params = self.params(owner).into_iter().map(|(_, ty, name)| declare(&ty, &name));
        let params = ["hw_walk *hw".to_owned()].into_iter().chain(params).chain(last);
        match self.target {
            Target::Test => format!("HW_INLINE int {}", call(name, params)),
            Target::Guard => format!("static bool {}", call(name, params)),
        }
    }

    /// Defines the function for a predicate, and gives its head.
    pub(super) fn pred(&mut self, id: PredId) -> String {
        let (pred, group) = (&self.scope.spec.preds[id], self.group(id));
        let mut owners = vec![Owner::Pred(id)];
        owners.extend(group.iter().skip(1).map(|&member| Owner::Pred(member)));
        self.begin(&owners);
        let result = self.slot_type(&Slot::Result(id)).map(|ty| {
            self.function.result = self.function.names.fresh("result");
            declare(&declare(&ty, "*"), &self.function.result)
        });
        let head = self.head(&self.pred_name(id), Owner::Pred(id), result);
        self.out.line("");
        self.out.comment(&format!("{} ({})", pred.name, self.place_of(pred.span)));
        self.out.open(&head);
        let start = self.out.text.len();
        if group.is_empty() {
            self.body(id)
        } else {
            self.unrolled(&group)
        }
        if !self.out.text[start..].contains("hw") && !self.out.text[start..].contains("HW_OWN") {
            self.out.text.insert_str(start, "    (void)hw;\n");
        }
        self.out.close();
        head
    }

    pub(super) fn body(&mut self, id: PredId) {
        let pred = &self.scope.spec.preds[id];
        let stmts = &pred.body.stmts[..];
        (self.function.owner, self.function.subject, self.function.call) =
            (Owner::Pred(id), None, None);
        if pred.shared || pred.recursive && self.may_recur_first(stmts).is_none() {
            self.look_up_call(id);
        }
        // A compiler copies a leading base case into the callers, if nothing stands before it.
        let leading = stmts.iter().take_while(|stmt| !self.recurs_within(stmt)).count();
        self.block(&stmts[..leading]);
        if pred.recursive && self.target == Target::Test {
            self.line("hw_descend(hw);");
        }
        self.block(&stmts[leading..]);
        self.finish(stmts);
    }

    fn recurs_within(&self, stmt: &Stmt) -> bool {
        let spec = self.scope.spec;
        spec.reachable(std::slice::from_ref(stmt)).iter().any(|&pred| spec.preds[pred].recursive)
    }

    /// `None` if a recursive call can come before any `own`; else whether one is sure to be made.
    fn may_recur_first(&self, stmts: &[Stmt]) -> Option<bool> {
        let preds = &self.scope.spec.preds;
        for stmt in stmts {
            let mut recurs = false;
            let mut note = |expr: &Expr| {
                recurs |= matches!(expr.kind, ExprKind::Pred(pred, _) if preds[pred].recursive)
            };
            stmt.operands().into_iter().for_each(|expr| expr.walk(&mut note));
            let owns = match &stmt.kind {
                _ if recurs => return None,
                StmtKind::Own(_) | StmtKind::Return(_) => true,
                StmtKind::If(_, then, otherwise) => {
                    self.may_recur_first(then)? & self.may_recur_first(otherwise)?
                }
                StmtKind::For(_, _, body) => self.may_recur_first(body).map(|_| false)?,
                _ => false,
            };
            if owns {
                return Some(true);
            }
        }
        Some(false)
    }

    /// Compares the arguments with those of earlier calls, and returns what such a call gave.
    fn look_up_call(&mut self, id: PredId) {
        self.runtime.insert("calls.h");
        let pred = &self.scope.spec.preds[id];
        let (mut fields, mut args, mut hash) = (Vec::new(), Vec::new(), String::from("0"));
        for (param, local) in pred.body.locals[..pred.body.params].iter().enumerate() {
            self.demand(Slot::Local(Owner::Pred(id), param), Need::Value);
            let arg = self.local(param);
            if let Some(more) = self.hashed(&local.ty, &arg) {
                hash = call("hw_mix", [hash, more]);
            }
            fields.push((local.name.clone(), local.ty.clone()));
            args.push(bare(&arg).to_owned());
        }
        fields.push(("hw_end".into(), Ty::Bool));
        args.push("0".into());
        let key = Ty::Record(fields);
        let record = format!("(({}){{{}}})", self.c_type(&key), args.join(", "));
        let (boxed, order) = (self.boxed(&key, &record), self.order(&key));
        let (name, shared) = (self.function.names.fresh("call"), self.truth(pred.shared));
        let entered = call("hw_enter", ["hw", &id.to_string(), shared, &boxed, &hash, &order]);
        (self.function.place, self.function.fallible) = (self.place_of(pred.span), true);
        self.define("hw_call *", &name, &entered);
        self.give_up_if(&format!("!{name}"));
        if pred.shared {
            self.open(format!("if ({name}->done)"));
            let known = self.kept_type(id).map(|ty| self.unboxed(&ty, &format!("{name}->result")));
            self.give(known.map(|known| self.encoded(&Slot::Result(id), Range::ANY, known)));
            self.out.close();
        }
        self.function.call = Some(name);
    }

    /// A number that equal values share.
    fn hashed(&self, ty: &Ty, value: &str) -> Option<String> {
        match ty {
            Ty::Int | Ty::Bool => Some(format!("(uint64_t){value}")),
            Ty::Ptr(_) => Some(format!("(uintptr_t){value}")),
            Ty::Seq(_) => Some(call("hw_len", [value])),
            Ty::Unit | Ty::Set(_) | Ty::Record(_) => None,
        }
    }

    /// The type of as much of a predicate's result as is read.
    fn kept_type(&self, pred: PredId) -> Option<Ty> {
        match self.need(&Slot::Result(pred)) {
            Need::Nothing => None,
            Need::Length => Some(Ty::Int),
            Need::Value => Some(self.scope.spec.preds[pred].result.clone()),
        }
    }

    /// Returns at the end of a body, if it can get there.
    pub(crate) fn finish(&mut self, stmts: &[Stmt]) {
        if !always_returns(stmts) {
            self.give(None);
        }
    }

    pub(super) fn return_stmt(&mut self, result: Option<&Expr>) {
        let value = match (result, self.function.owner) {
            (Some(result), Owner::Pred(pred)) => self.wanted(result, &Slot::Result(pred)),
            _ => None,
        };
        self.give(value);
    }

    fn give(&mut self, value: Option<String>) {
        if let Some(ending) = self.function.ending {
            self.line(ending);
        }
        let Owner::Pred(pred) = self.function.owner else {
            return self.line(format!("return {};", self.truth(true)));
        };
        let slot = Slot::Result(pred);
        let result = self.result_variable(pred).unwrap_or(format!("*{}", self.function.result));
        if let Some(value) = value
            && value != result
        {
            self.line(format!("{result} = {};", bare(&value)));
        }
        match self.function.call.clone() {
            Some(name) if self.scope.spec.preds[pred].shared => {
                let result = self.decoded(&slot, format!("({result})"));
                let boxed = self.kept_type(pred).map(|ty| self.boxed(&ty, &result));
                self.line(call("hw_remember", [name, boxed.unwrap_or("0".into())]) + ";");
            }
            Some(name) => self.line(format!("hw_leave(hw, {name});")),
            None => {}
        }
        match self.function.recursion {
            Some(_) => self.line(super::frames::LEAVE),
            None => self.line(format!("return {};", self.truth(true))),
        }
    }

    /// Runs a predicate, and gives the variable that then holds its result, if anything reads that.
    /// The next call may overwrite it. `name` is for the variable, if one is made.
    pub(super) fn run_pred(&mut self, pred: PredId, args: &[Expr], name: Option<&str>) -> String {
        let slots = (0..).map(|param| Slot::Local(Owner::Pred(pred), param));
        let wanted: Vec<(&Expr, Slot)> = args.iter().zip(slots).collect();
        let values: Vec<String> = self.for_slots(&wanted).into_iter().flatten().collect();
        if self.is_unrolled(pred) {
            self.recur(pred, args, values);
            return self.result_variable(pred).unwrap_or_default();
        }
        let (run, result) = self.call_text(pred, values, name);
        self.give_up_if(&format!("!{run}"));
        result
    }

    /// A call with these arguments, and the variable that it declares for the result.
    pub(crate) fn call_text(
        &mut self,
        pred: PredId,
        mut args: Vec<String>,
        name: Option<&str>,
    ) -> (String, String) {
        if !self.called.contains(&pred) {
            self.called.push(pred);
        }
        let result = self.slot_type(&Slot::Result(pred)).map(|ty| {
            let name = name.map_or_else(|| self.function.names.fresh("part"), String::from);
            // Compilers cannot always see that a call which holds has set it.
            let start = if self.target == Target::Guard { " = {0}" } else { "" };
            self.out.line(format!("{}{start};", declare(&ty, &name)));
            self.note_variable(&ty, &name);
            args.push(format!("&{name}"));
            name
        });
        args.insert(0, "hw".into());
        (call(&self.pred_name(pred), args), result.unwrap_or_default())
    }
}

//! Expressions. Each comes out as a C expression that can stand beside any operator, after any
//! statements that it needs. Only statements own, so they alone must keep their order.

use heapwright_heap::Kind;
use heapwright_shape::Span;
use heapwright_shape::ir::{Compare, Expr, ExprKind, LocalId, PureId, Ty};

use super::values::{element, join};
use super::{Emitter, Need, Slot, Target, carried};
use crate::text::{bare, call};
use crate::thunk::Thunk;

fn is_variable(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Member(record, _) => is_variable(record),
        kind => matches!(kind, ExprKind::Local(_)),
    }
}

impl Emitter<'_> {
    fn value_type(&mut self, expr: &Expr, need: Need) -> String {
        let range = self.range(expr);
        let narrow = expr.ty == Ty::Int && range.is_narrow() && !range.infinite;
        if narrow || need == Need::Length { "int64_t".into() } else { self.c_type(&expr.ty) }
    }

    /// `value`, evaluated now, so that it can be used later or twice.
    pub(crate) fn settled(&mut self, expr: &Expr, need: Need, value: String) -> String {
        use ExprKind::{Bool, Int, Null, Symbol};
        let is_name = value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if is_name || is_variable(expr) || matches!(expr.kind, Int(_) | Bool(_) | Null | Symbol(_))
        {
            return value;
        }
        let c_type = self.value_type(expr, need);
        let member = value.rsplit_once("->").map(|(_, member)| member);
        let stem = member.filter(|member| member.chars().all(|c| c.is_alphanumeric() || c == '_'));
        self.temporary(&c_type, stem.unwrap_or("part"), &value)
    }

    /// Evaluates from left to right.
    pub(super) fn in_order(&mut self, exprs: &[&Expr]) -> Vec<String> {
        let needed: Vec<_> = exprs.iter().map(|&expr| (expr, Need::Value)).collect();
        self.as_needed(&needed).into_iter().flatten().collect()
    }

    pub(super) fn operands<const N: usize>(&mut self, exprs: [&Expr; N]) -> [String; N] {
        let mut values = self.in_order(&exprs).into_iter();
        std::array::from_fn(|_| values.next().unwrap_or_default())
    }

    pub(crate) fn expr(&mut self, expr: &Expr) -> String {
        self.evaluate(expr, Need::Value)
    }

    pub(super) fn evaluate(&mut self, expr: &Expr, need: Need) -> String {
        let value = self.evaluate_last(expr, need);
        if !matches!(expr.kind, ExprKind::Pred(pred, _) if self.is_unrolled(pred)) {
            return value;
        }
        let c_type = self.value_type(expr, need);
        self.temporary(&c_type, "part", &value)
    }

    /// As [`evaluate`](Self::evaluate), for a value that is used before any other predicate runs.
    pub(super) fn evaluate_last(&mut self, expr: &Expr, need: Need) -> String {
        if let Some(slot) = self.function.owner.source(expr) {
            self.demand(slot.clone(), need);
            let kept = match &expr.kind {
                ExprKind::Member(record, index) => {
                    format!("{}.{}", self.expr(record), self.members(&record.ty)[*index])
                }
                ExprKind::Pred(pred, args) => self.run_pred(*pred, args, None),
                ExprKind::Local(local) => self.name_of(*local),
                _ => String::new(),
            };
            return self.taken_from(slot, kept, need);
        }
        match &expr.kind {
            ExprKind::If(condition, then, otherwise) => {
                self.conditional(expr, need, condition, [then, otherwise])
            }
            _ if need == Need::Length => self.length(expr),
            _ => self.computed(expr),
        }
    }

    pub(super) fn name_of(&self, local: LocalId) -> String {
        self.function.locals[&(self.function.owner, local)].clone()
    }

    pub(super) fn local(&self, local: LocalId) -> String {
        self.decoded(&Slot::Local(self.function.owner, local), self.name_of(local))
    }

    fn computed(&mut self, expr: &Expr) -> String {
        let all = |this: &mut Self| this.in_order(&expr.operands());
        match &expr.kind {
            ExprKind::Int(value) => self.number(expr, *value),
            ExprKind::Bool(value) => self.truth(*value).into(),
            ExprKind::AllocFailed if self.target == Target::Guard => "false".into(),
            ExprKind::AllocFailed => "hw_heap.alloc_failed".into(),
            ExprKind::Null | ExprKind::Size => "NULL".into(),
            ExprKind::Local(_) | ExprKind::Member(..) | ExprKind::Pred(..) | ExprKind::If(..) => {
                self.expr(expr)
            }
            ExprKind::Symbol(symbol) => self.symbol(*symbol, &expr.ty),
            ExprKind::Read(place) => self.read(place, &expr.ty),
            ExprKind::Address(place) => {
                format!("(({}){})", self.c_type(&expr.ty), self.spot(place).address)
            }
            ExprKind::Owned(place) => self.is_owned(place),
            ExprKind::Container { pointer, offset, member } => {
                self.container(&expr.ty, pointer, *offset, member)
            }
            ExprKind::Cast(inner) => self.cast(inner, &expr.ty),
            ExprKind::Not(inner) => self.negation(inner),
            ExprKind::Arith(op, a, b) => self.arith(expr, *op, a, b),
            ExprKind::Compare(op, a, b) => self.comparison(*op, a, b),
            ExprKind::And(a, b) => self.short_circuit(a, "&&", b),
            ExprKind::Or(a, b) => self.short_circuit(a, "||", b),
            ExprKind::Collection(items) => self.collection(&expr.ty, items),
            ExprKind::Record(fields) => self.record(&expr.ty, fields),
            ExprKind::Range { from, to, inclusive } => {
                self.runtime.insert("lists.h");
                let [from, to] = self.operands([from, to]);
                let end = if *inclusive { call("hw_add", ["hw", &to, "1"]) } else { to };
                call("hw_range", ["hw", &from, &end])
            }
            ExprKind::Join(a, b) => {
                let [a, b] = self.operands([a, b]);
                join(&expr.ty, &a, &b)
            }
            ExprKind::Subtract(a, b) => {
                let [a, b] = self.operands([a, b]);
                call("hw_subtract", ["hw", &a, &b, &self.order(element(&expr.ty))])
            }
            ExprKind::In(item, collection) => self.membership(item, collection),
            ExprKind::Index(..) => {
                let operands = all(self);
                let item = self.fallible("hw_at", operands);
                self.unboxed(&expr.ty, &item)
            }
            ExprKind::Slice(..) => {
                let operands = all(self);
                self.fallible("hw_slice", operands)
            }
            ExprKind::Comprehension { local, source, filter, item } => {
                self.comprehension(&expr.ty, (*local, source), filter.as_deref(), item)
            }
            ExprKind::Builtin(builtin, of) => self.builtin(*builtin, of, &expr.ty),
            ExprKind::String(pointer) => {
                let (start, length) = self.own_string(pointer, expr.span);
                call("hw_string", ["hw", &start, &length])
            }
            ExprKind::Reference(..) => unreachable!("only a shape file for Java has references"),
            ExprKind::Pure(function, args) => self.pure_call(*function, args, &expr.ty),
        }
    }

    fn symbol(&mut self, symbol: usize, ty: &Ty) -> String {
        let (symbol, ty) = (&self.scope.spec.schema.symbols[symbol], self.c_type(ty));
        match (self.target, &self.scope.types()[symbol.ty].kind) {
            (Target::Guard, Kind::Function(_)) => format!("(({ty})(uintptr_t)&{})", symbol.name),
            (Target::Guard, _) => format!("(({ty})&{})", symbol.name),
            (Target::Test, _) => {
                let address = self.scope.address_of(&symbol.name, symbol.unit);
                format!("(({ty}){})", address.trim_start_matches("(void *)"))
            }
        }
    }

    fn cast(&mut self, inner: &Expr, to: &Ty) -> String {
        let (value, ty) = (self.expr(inner), self.c_type(to));
        match (&inner.ty, to) {
            (Ty::Ptr(_), Ty::Int) => format!("((intptr_t){value})"),
            (Ty::Int, Ty::Ptr(_)) => format!("(({ty})(uintptr_t){value})"),
            (Ty::Bool, _) => format!("((int){value})"),
            (Ty::Ptr(_), _) => format!("(({ty}){value})"),
            _ => value,
        }
    }

    fn record(&mut self, ty: &Ty, fields: &[(usize, Expr)]) -> String {
        let wanted: Vec<_> =
            fields.iter().map(|(at, value)| (value, Slot::Field(ty.clone(), *at))).collect();
        let (values, members) = (self.for_slots(&wanted), self.members(ty));
        let kept = fields
            .iter()
            .zip(values)
            .filter_map(|((at, _), value)| Some(format!(".{} = {}", members[*at], bare(&value?))));
        let kept: Vec<String> = kept.collect();
        let kept = if kept.is_empty() { "0".into() } else { kept.join(", ") };
        format!("(({}){{{kept}}})", self.c_type(ty))
    }

    /// Gives where the string starts, and its length.
    pub(super) fn own_string(&mut self, pointer: &Expr, span: Span) -> (String, String) {
        self.runtime.insert("text.h");
        self.mentions.claim_bits |= 8;
        let start = self.expr(pointer);
        let start = self.settled(pointer, Need::Value, start);
        let label = self.label(self.scope.spec.sources.text(span), span);
        let length = call("hw_own_string", ["hw", &start, &label]);
        let length = self.temporary("int64_t", "length", &length);
        self.give_up_if(&format!("{length} < 0"));
        (start, length)
    }

    fn pure_call(&mut self, function: PureId, args: &[Expr], ty: &Ty) -> String {
        let spec = self.scope.spec;
        let thunk = Thunk::of_pure(spec, function);
        self.mentions.pure.insert(function);
        let args = self.in_order(&args.iter().collect::<Vec<_>>());
        let args = thunk.carriers(self.scope.types()).into_iter().zip(args);
        let walk = (self.target == Target::Guard).then(|| "hw".to_owned());
        let args = walk.into_iter().chain(args.map(|(carrier, arg)| carried(carrier, &arg)));
        let name = match self.target {
            Target::Test => thunk.name.clone(),
            Target::Guard => format!("hw_use_{}", spec.pure[function].name),
        };
        if *ty == Ty::Unit {
            return call(&name, args);
        }
        let value = self.received(spec.pure[function].result, &call(&name, args));
        if *ty == Ty::Int { value } else { format!("(({}){value})", self.c_type(ty)) }
    }

    pub(super) fn negation(&mut self, condition: &Expr) -> String {
        use Compare::*;
        match &condition.kind {
            ExprKind::Not(inner) => self.expr(inner),
            ExprKind::Compare(op, a, b) => {
                self.comparison([Ne, Eq, Ge, Gt, Le, Lt][*op as usize], a, b)
            }
            _ => format!("(!{})", self.expr(condition)),
        }
    }

    fn comparison(&mut self, op: Compare, left: &Expr, right: &Expr) -> String {
        let mut values = self.operands([left, right]);
        if left.ty == Ty::Int {
            values = self.comparable([left, right], values);
        }
        let ([a, b], sign) = (values, ["==", "!=", "<", "<=", ">", ">="][op as usize]);
        match &left.ty {
            Ty::Ptr(_) if left.ty != right.ty && a != "NULL" && b != "NULL" => {
                format!("((const void *){a} {sign} (const void *){b})")
            }
            Ty::Unit | Ty::Int | Ty::Bool | Ty::Ptr(_) => format!("({a} {sign} {b})"),
            Ty::Set(element) => {
                let same = call("hw_same_set", ["hw", &a, &b, &self.order(element)]);
                if op == Compare::Eq { same } else { format!("(!{same})") }
            }
            ty => format!("({} {sign} 0)", self.compare(ty, &a, &b)),
        }
    }

    fn short_circuit(&mut self, a: &Expr, operator: &str, b: &Expr) -> String {
        let (left, a) = (a, self.expr(a));
        if !self.takes_statements(b, Need::Value) {
            let plain = |side: &Expr, text: &str| match (&side.kind, operator) {
                (ExprKind::Compare(..), _)
                | (ExprKind::And(..), "&&")
                | (ExprKind::Or(..), "||") => bare(text).to_owned(),
                _ => text.to_owned(),
            };
            return format!("({} {operator} {})", plain(left, &a), plain(b, &self.expr(b)));
        }
        let c_type = self.c_type(&Ty::Bool);
        let result = self.temporary(&c_type, "holds", &a);
        self.open(format!("if ({}{result})", if operator == "||" { "!" } else { "" }));
        self.assign(&result, b, Need::Value);
        self.out.close();
        result
    }

    fn conditional(&mut self, whole: &Expr, need: Need, test: &Expr, arms: [&Expr; 2]) -> String {
        let test = self.expr(test);
        if !arms.iter().any(|arm| self.takes_statements(arm, need)) {
            let [then, otherwise] = arms.map(|arm| self.evaluate(arm, need));
            return format!("({test} ? {then} : {otherwise})");
        }
        let c_type = self.value_type(whole, need);
        let zero = if matches!(whole.ty, Ty::Set(_) | Ty::Record(_)) && need == Need::Value {
            "{0}"
        } else {
            "0"
        };
        let (fallible, result) = (self.function.fallible, self.temporary(&c_type, "part", zero));
        self.function.fallible = fallible;
        self.open(format!("if ({})", bare(&test)));
        self.assign(&result, arms[0], need);
        self.out.otherwise();
        self.assign(&result, arms[1], need);
        self.out.close();
        result
    }

    fn assign(&mut self, variable: &str, expr: &Expr, need: Need) {
        let value = self.evaluate_last(expr, need);
        self.line(format!("{variable} = {};", bare(&value)));
    }
}

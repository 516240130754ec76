//! Expressions. Each comes out as a C expression that can stand beside any operator, after any
//! statements that it needs. Only statements own, so they alone must keep their order.

use heapwright_shape::ir::{Arith, Builtin, Compare, Expr, ExprKind, Ty};

use super::values::{element, join};
use super::{Emitter, carried};
use crate::text::{bare, call, declare, integer};
use crate::thunk::Thunk;

pub fn has_statements(expr: &Expr) -> bool {
    use ExprKind::{Comprehension, Pred, String};
    matches!(
        expr.kind,
        Pred(..) | String(_) | Comprehension { .. } | ExprKind::Builtin(Builtin::Flatten, _)
    ) || expr.operands().into_iter().any(has_statements)
}

impl Emitter<'_> {
    pub(super) fn temporary(&mut self, ty: &Ty, value: &str) -> String {
        let name = self.names.fresh("part");
        let declaration = declare(&self.c_type(ty), &name);
        self.out.line(format!("{declaration} = {};", bare(value)));
        name
    }

    /// `value`, evaluated now, so that it can be used later or twice.
    pub(super) fn settled(&mut self, expr: &Expr, value: String) -> String {
        use ExprKind::{Bool, Int, Local, Null, Pred, Symbol};
        match expr.kind {
            Int(_) | Bool(_) | Null | Local(_) | Symbol(_) | Pred(..) => value,
            _ => self.temporary(&expr.ty, &value),
        }
    }

    /// Evaluates from left to right.
    pub(super) fn in_order(&mut self, exprs: &[&Expr]) -> Vec<String> {
        let last = exprs.iter().rposition(|expr| has_statements(expr)).unwrap_or(0);
        let value = |(index, expr): (usize, &&Expr)| {
            let value = self.expr(expr);
            if index < last { self.settled(expr, value) } else { value }
        };
        exprs.iter().enumerate().map(value).collect()
    }

    pub(super) fn operands<const N: usize>(&mut self, exprs: [&Expr; N]) -> [String; N] {
        let mut values = self.in_order(&exprs).into_iter();
        std::array::from_fn(|_| values.next().unwrap_or_default())
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        let value = self.last_expr(expr);
        match expr.kind {
            ExprKind::Pred(..) | ExprKind::String(_) => self.temporary(&expr.ty, &value),
            _ => value,
        }
    }

    /// As [`expr`](Self::expr), for one that is evaluated at once and so may itself own.
    pub(super) fn last_expr(&mut self, expr: &Expr) -> String {
        let spec = self.scope.spec;
        let all = |this: &mut Self| this.in_order(&expr.operands());
        match &expr.kind {
            ExprKind::Int(value) => integer(*value),
            ExprKind::Bool(value) => u8::from(*value).to_string(),
            ExprKind::Null | ExprKind::Size => "NULL".into(),
            ExprKind::AllocFailed => "hw_heap.alloc_failed".into(),
            ExprKind::Local(local) => self.locals[*local].clone(),
            ExprKind::Symbol(symbol) => {
                let symbol = &spec.schema.symbols[*symbol];
                let address = self.scope.address_of(&symbol.name, symbol.unit);
                format!("(({}){})", self.c_type(&expr.ty), address.trim_start_matches("(void *)"))
            }
            ExprKind::Read(place) => self.read(place, &expr.ty),
            ExprKind::Address(place) => {
                format!("(({}){})", self.c_type(&expr.ty), self.spot(place).address)
            }
            ExprKind::Owned(place) => self.is_owned(place),
            ExprKind::Container { pointer, offset, member } => {
                let (pointer, ty) = (self.expr(pointer), self.c_type(&expr.ty));
                let offset = match ty.strip_suffix(" *").filter(|&record| record != "void") {
                    Some(record) => format!("offsetof({record}, {member})"),
                    None => offset.to_string(),
                };
                format!("(({ty}){})", call("hw_container", [pointer, offset]))
            }
            ExprKind::Cast(inner) => {
                let (value, ty) = (self.expr(inner), self.c_type(&expr.ty));
                match (&inner.ty, &expr.ty) {
                    (Ty::Ptr(_), Ty::Int) => format!("((hw_int)(intptr_t){value})"),
                    (Ty::Int, Ty::Ptr(_)) => format!("(({ty})(uintptr_t){value})"),
                    (Ty::Bool | Ty::Ptr(_), _) => format!("(({ty}){value})"),
                    _ => value,
                }
            }
            ExprKind::Not(inner) => format!("(!{})", self.expr(inner)),
            ExprKind::Arith(op, ..) => call(arith(*op), all(self)),
            ExprKind::Compare(op, a, b) => self.comparison(*op, a, b),
            ExprKind::And(a, b) => self.short_circuit(a, "&&", b),
            ExprKind::Or(a, b) => self.short_circuit(a, "||", b),
            ExprKind::If(condition, then, otherwise) => {
                self.conditional(&expr.ty, condition, [then, otherwise])
            }
            ExprKind::Collection(_) => {
                let items = all(self).iter().map(|item| self.singleton(&expr.ty, item)).collect();
                joined(&expr.ty, items).unwrap_or_else(|| self.empty(&expr.ty))
            }
            ExprKind::Record(fields) => {
                let (values, members) = (all(self), self.members(&expr.ty));
                let fields = fields
                    .iter()
                    .zip(&values)
                    .map(|((at, _), value)| format!(".{} = {}", members[*at], bare(value)));
                format!(
                    "(({}){{{}}})",
                    self.c_type(&expr.ty),
                    fields.collect::<Vec<_>>().join(", ")
                )
            }
            ExprKind::Member(record, index) => {
                format!("{}.{}", self.expr(record), self.members(&record.ty)[*index])
            }
            ExprKind::Range { from, to, inclusive } => {
                self.runtime.insert("lists.h");
                let [from, to] = self.operands([from, to]);
                call(
                    "hw_range",
                    ["hw".into(), from, if *inclusive { call("hw_add", [&*to, "1"]) } else { to }],
                )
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
            ExprKind::Index(list, index) => {
                let [list, index] = self.operands([list, index]);
                self.unboxed(&expr.ty, &call("hw_at", ["hw", &list, &index]))
            }
            ExprKind::Slice(..) => call("hw_slice", ["hw".to_owned()].into_iter().chain(all(self))),
            ExprKind::Comprehension { local, source, filter, item } => {
                let empty = self.empty(&expr.ty);
                let result = self.temporary(&expr.ty, &empty);
                self.each(*local, source, |this| {
                    if let Some(filter) = filter {
                        let filter = this.expr(filter);
                        this.out.line(format!("if (!{filter})"));
                        this.out.line("    continue;");
                    }
                    let item = this.expr(item);
                    let item = this.singleton(&expr.ty, &item);
                    this.out.line(format!("{result} = {};", join(&expr.ty, &result, &item)));
                });
                result
            }
            ExprKind::Builtin(builtin, of) => self.builtin(*builtin, of, &expr.ty),
            ExprKind::String(pointer) => {
                self.runtime.insert("text.h");
                call(
                    "hw_string",
                    [
                        "hw",
                        &self.expr(pointer),
                        &self.label(spec.sources.text(expr.span), expr.span),
                    ],
                )
            }
            ExprKind::Pred(pred, _) => {
                call(&self.pred_name(*pred), ["hw".to_owned()].into_iter().chain(all(self)))
            }
            ExprKind::Pure(function, _) => {
                let thunk = Thunk::of_pure(spec, *function);
                let args = thunk.carriers(self.scope.types()).into_iter().zip(all(self));
                let value = call(&thunk.name, args.map(|(carrier, arg)| carried(carrier, &arg)));
                format!(
                    "(({}){})",
                    self.c_type(&expr.ty),
                    self.received(spec.pure[*function].result, &value)
                )
            }
        }
    }

    fn comparison(&mut self, op: Compare, left: &Expr, right: &Expr) -> String {
        let [a, b] = self.operands([left, right]);
        let sign = ["==", "!=", "<", "<=", ">", ">="][op as usize];
        match &left.ty {
            Ty::Ptr(_) if left.ty != right.ty && a != "NULL" && b != "NULL" => {
                format!("((void *){a} {sign} (void *){b})")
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
        let a = self.expr(a);
        if !has_statements(b) {
            return format!("({a} {operator} {})", self.expr(b));
        }
        let result = self.temporary(&Ty::Bool, &a);
        self.out.open(format!("if ({}{result})", if operator == "||" { "!" } else { "" }));
        self.assign(&result, b);
        self.out.close();
        result
    }

    fn conditional(&mut self, ty: &Ty, condition: &Expr, [then, otherwise]: [&Expr; 2]) -> String {
        let condition = self.expr(condition);
        if !has_statements(then) && !has_statements(otherwise) {
            return format!("({condition} ? {} : {})", self.expr(then), self.expr(otherwise));
        }
        let result = self.names.fresh("part");
        let declaration = declare(&self.c_type(ty), &result);
        self.out.line(format!("{declaration};"));
        self.out.open(format!("if ({})", bare(&condition)));
        self.assign(&result, then);
        self.out.otherwise();
        self.assign(&result, otherwise);
        self.out.close();
        result
    }

    fn assign(&mut self, variable: &str, expr: &Expr) {
        let value = self.last_expr(expr);
        self.out.line(format!("{variable} = {};", bare(&value)));
    }

    fn membership(&mut self, item: &Expr, collection: &Expr) -> String {
        if let ExprKind::Range { from, to, inclusive } = &collection.kind {
            let [item, from, to] = self.operands([item, from, to]);
            return call(
                "hw_between",
                [item, from, if *inclusive { to } else { format!("(hw_int){to} - 1") }],
            );
        }
        if let ExprKind::Collection(options) = &collection.kind
            && options.iter().all(|option| matches!(option.kind, ExprKind::Int(_)))
            && !options.is_empty()
        {
            let item = self.expr(item);
            let tests: Vec<String> =
                options.iter().map(|option| format!("{item} == {}", self.expr(option))).collect();
            return format!("({})", tests.join(" || "));
        }
        let [value, list] = self.operands([item, collection]);
        let function = if let Ty::Set(_) = collection.ty { "hw_in_set" } else { "hw_in_seq" };
        call(
            function,
            ["hw", &self.boxed(&item.ty, &value), &list, &self.order(element(&collection.ty))],
        )
    }

    fn builtin(&mut self, builtin: Builtin, of: &Expr, result: &Ty) -> String {
        let order = self.order(element(&of.ty));
        match (builtin, &of.ty) {
            (Builtin::Abs, _) => return call("hw_abs", [self.expr(of)]),
            (Builtin::Len, Ty::Set(_)) => {
                return format!("((hw_int){})", call("hw_set_len", ["hw", &self.expr(of), &order]));
            }
            (Builtin::Set, Ty::Set(_)) => return self.expr(of),
            _ => {}
        }
        let (element, items) = self.elements(of);
        match builtin {
            Builtin::Abs | Builtin::Len => format!("((hw_int){})", call("hw_len", [items])),
            Builtin::Min | Builtin::Max => {
                let sign = if builtin == Builtin::Min { "-1" } else { "1" };
                self.unboxed(element, &call("hw_extreme", ["hw", &items, sign, &order]))
            }
            Builtin::Sum => call("hw_sum", ["hw", &items]),
            Builtin::Sort => call("hw_sort", ["hw", &items, &order]),
            Builtin::Reverse => call("hw_reverse", ["hw", &items]),
            Builtin::Set => {
                call("hw_set_from", ["hw", &items, if *element == Ty::Int { "1" } else { "0" }])
            }
            Builtin::Flatten => {
                let (items, empty) =
                    (self.temporary(&Ty::Seq(element.clone().into()), &items), self.empty(result));
                let (joined, index) = (self.temporary(result, &empty), self.names.fresh("i"));
                let item = self.unboxed(element, &format!("hw_items(hw, {items})[{index}]"));
                self.out.line(format!(
                    "for (size_t {index} = 0; {index} < hw_len({items}); {index}++)"
                ));
                self.out.line(format!("    {joined} = {};", join(result, &joined, &item)));
                joined
            }
        }
    }
}

/// Joins collections as a balanced tree, because compilers limit how deeply calls may nest.
fn joined(ty: &Ty, mut parts: Vec<String>) -> Option<String> {
    if parts.len() <= 1 {
        return parts.pop();
    }
    let back = parts.split_off(parts.len() / 2);
    Some(join(ty, &joined(ty, parts)?, &joined(ty, back)?))
}

fn arith(op: Arith) -> &'static str {
    match op {
        Arith::Add => "hw_add",
        Arith::Sub => "hw_sub",
        Arith::Mul => "hw_mul",
        Arith::Div => "hw_div",
        Arith::Rem => "hw_rem",
        Arith::Shl => "hw_shl",
        Arith::Shr => "hw_shr",
        Arith::BitAnd => "hw_and",
        Arith::BitOr => "hw_or",
        Arith::BitXor => "hw_xor",
        Arith::Min => "hw_min",
        Arith::Max => "hw_max",
    }
}

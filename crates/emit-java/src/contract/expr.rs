//! Expressions on scalars, references and records. Each result can stand before a dot.

use heapwright_heap::{BoxKind, Boxed, INF, Kind};
use heapwright_shape::ir::{Arith, Builtin, Compare, Expr, ExprKind, PureId, Reference, Ty};

use super::Emitter;
use super::values::{element, field_names, integer, is_small, nesting};
use crate::text::{bare, call, upper_camel};

impl<'a> Emitter<'_, 'a> {
    pub(super) fn expr(&mut self, expr: &'a Expr) -> String {
        match &expr.kind {
            ExprKind::Int(number) => integer(*number),
            ExprKind::Bool(truth) => truth.to_string(),
            ExprKind::AllocFailed => "false".into(),
            ExprKind::Null => "null".into(),
            ExprKind::Local(local) => self.locals[*local].clone(),
            ExprKind::Symbol(symbol) => self.source.symbol(*symbol),
            ExprKind::Read(place) => self.read(place, expr.span),
            ExprKind::Owned(place) => self.is_owned(place, expr.span),
            ExprKind::Address(place) if place.path.is_empty() => self.expr(&place.base),
            ExprKind::Cast(inner) if inner.ty == Ty::Bool => {
                format!("({} ? 1 : 0)", self.expr(inner))
            }
            ExprKind::Cast(inner) => self.expr(inner),
            ExprKind::Not(inner) => format!("(!{})", self.expr(inner)),
            ExprKind::Arith(op, a, b) => self.arith(*op, a, b, expr),
            ExprKind::Compare(op, a, b) => self.compare(*op, a, b),
            ExprKind::And(a, b) => format!("({} && {})", self.expr(a), self.expr(b)),
            ExprKind::Or(a, b) => format!("({} || {})", self.expr(a), self.expr(b)),
            ExprKind::If(condition, a, b) => {
                format!("({} ? {} : {})", self.expr(condition), self.expr(a), self.expr(b))
            }
            ExprKind::Record(fields) => {
                let order = Vec::from_iter(fields.iter().map(|&(index, _)| index));
                let maker = self.source.record_maker(&expr.ty, &order);
                call(&maker, Vec::from_iter(fields.iter().map(|(_, field)| self.expr(field))))
            }
            ExprKind::Member(record, index) => {
                let Ty::Record(fields) = &record.ty else { return self.expr(record) };
                format!("{}.{}", self.expr(record), field_names(fields)[*index])
            }
            ExprKind::Pred(pred, args) => {
                let (method, depth) = (self.source.pred_method(*pred), self.depth.to_owned());
                let args = Vec::from_iter(args.iter().map(|arg| self.expr(arg)));
                call(&method, [depth].into_iter().chain(args))
            }
            ExprKind::Pure(function, args) => {
                let value = self.pure_call(*function, args.iter().collect());
                self.source.imported(self.source.spec.pure[*function].result, value)
            }
            ExprKind::Reference(operator, of) => self.reference(*operator, of, expr),
            _ => self.collection(expr),
        }
    }

    /// For what only C has. It stops the walk, and says so.
    pub(super) fn unsupported(&mut self, expr: &Expr) -> String {
        let ty = self.source.java_type(&expr.ty);
        let wanted = format!("unsupported{}", upper_camel(&ty));
        let method = self.source.once(format!("unsupported {ty}"), &wanted, |source, name| {
            source.contracts.preds.member(&format!(
                "static {ty} {name}(String what) {{\n  \
                 throw Failure.limit(what + \", which has no meaning in Java\");\n}}"
            ));
        });
        call(&method, [self.place_of(expr.span)])
    }

    pub(super) fn pure_call(&mut self, function: PureId, args: Vec<&'a Expr>) -> String {
        let function = &self.source.spec.pure[function];
        let invoker = function.method.as_ref().map(|method| self.source.invoker(method));
        let pass = |(arg, &ty)| {
            let value = self.expr(arg);
            self.source.exported(ty, value)
        };
        let args = Vec::from_iter(args.into_iter().zip(&function.params).map(pass));
        call(&invoker.unwrap_or_default(), args)
    }

    fn arith(&mut self, op: Arith, a: &'a Expr, b: &'a Expr, whole: &Expr) -> String {
        let (left, right) = (self.expr(a), self.expr(b));
        let method = match op {
            Arith::Min => return call("min", [left, right]),
            Arith::Max => return call("max", [left, right]),
            Arith::Sub if matches!((&a.kind, &b.kind), (ExprKind::Int(0), ExprKind::Int(_))) => {
                return format!("(-{right})");
            }
            Arith::Add => "add",
            Arith::Sub => "subtract",
            Arith::Mul => "multiply",
            Arith::Div => "divide",
            Arith::Rem => "remainder",
            Arith::Shl => "shiftLeft",
            Arith::Shr => "shiftRight",
            Arith::BitAnd => "bitAnd",
            Arith::BitOr => "bitOr",
            Arith::BitXor => "bitXor",
        };
        call(method, [left, right, self.place_of(whole.span)])
    }

    /// Whether its `long` is in the right order with that of any other integer.
    fn is_plain(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Int(number) => is_small(*number) || number.abs() == INF,
            ExprKind::Read(place) => {
                let of = &self.source.types()[place.ty];
                matches!(of.kind, Kind::Int { .. }) && of.size < 8
            }
            ExprKind::Builtin(Builtin::Len, _) | ExprKind::Reference(Reference::Length, _) => true,
            _ => false,
        }
    }

    /// Whether it can only be null or an object, which equals nothing but itself.
    fn has_identity(&self, expr: &Expr) -> bool {
        let class = expr.ty.target().and_then(|target| self.source.types().class(target));
        matches!(expr.kind, ExprKind::Null)
            || class.is_some_and(|class| class.boxes.is_none() && !class.is_interface)
    }

    fn compare(&mut self, op: Compare, a: &'a Expr, b: &'a Expr) -> String {
        let (left, right) = (self.expr(a), self.expr(b));
        let (sign, is_order) = match op {
            Compare::Eq => ("==", false),
            Compare::Ne => ("!=", false),
            Compare::Lt => ("<", true),
            Compare::Le => ("<=", true),
            Compare::Gt => (">", true),
            Compare::Ge => (">=", true),
        };
        let truth = |equal: String| if op == Compare::Eq { equal } else { format!("(!{equal})") };
        let (left, right) = match &a.ty {
            Ty::Int if is_order && !self.is_plain(a) && !self.is_plain(b) => {
                (call("compare", [left, right]), "0".into())
            }
            Ty::Seq(_) if is_order => {
                let nesting = nesting(element(&a.ty)).unwrap_or(0).to_string();
                (call("compareSequences", [left, right, nesting]), "0".into())
            }
            Ty::Seq(_) | Ty::Set(_) => return truth(format!("{left}.equals({})", bare(&right))),
            Ty::Ptr(_) if !self.has_identity(a) && !self.has_identity(b) => {
                return truth(call("same", [left, right]));
            }
            Ty::Record(_) => (self.source.pack(&a.ty, &left), self.source.pack(&a.ty, &right)),
            _ => (left, right),
        };
        format!("({left} {sign} {right})")
    }

    fn reference(&mut self, operator: Reference, of: &'a Expr, whole: &Expr) -> String {
        let at = self.place_of(whole.span);
        if let Some(text) = constant_text(of).filter(|_| operator == Reference::Text) {
            return format!("((Object) {})", self.source.boxed(&Boxed::Text(text.into())));
        }
        let value = self.expr(of);
        match operator {
            Reference::Is(class) => call(&(self.source.class(class) + ".isInstance"), [value]),
            Reference::Length => call("arrayLength", [value, at]),
            Reference::Unbox => call("unbox", [value, at]),
            Reference::Chars => call("chars", [value, at]),
            Reference::Text => format!("((Object) {})", call("text", [value, at])),
            Reference::Box(kind) => {
                let number = self.source.pack(&of.ty, &value);
                self.boxing(kind, number, at)
            }
        }
    }

    /// An `Object`, so that `?:` cannot turn one kind of box into another.
    fn boxing(&mut self, kind: BoxKind, number: String, at: String) -> String {
        let range = self.source.types().box_range(kind);
        let (least, most) = (format!("{}L", range.start()), format!("{}L", range.end()));
        let fitting = call("fitting", [number, least, most, at]);
        let value = match kind {
            BoxKind::Enum(ty) => return call("Access.constant", [self.source.class(ty), fitting]),
            BoxKind::String => call("numbered", [fitting]) + ".intern()",
            BoxKind::Boolean => format!("({fitting} != 0)"),
            BoxKind::Long => fitting,
            BoxKind::Integer => format!("(int) {fitting}"),
            BoxKind::Character => format!("(char) {fitting}"),
            _ => format!("({}) {fitting}", kind.name().to_lowercase()),
        };
        format!("((Object) {value})")
    }
}

/// The units of a string that is written out.
fn constant_text(units: &Expr) -> Option<Vec<u16>> {
    let ExprKind::Collection(items) = &units.kind else { return None };
    let unit = |item: &Expr| match item.kind {
        ExprKind::Int(unit) => u16::try_from(unit).ok(),
        _ => None,
    };
    items.iter().map(unit).collect()
}

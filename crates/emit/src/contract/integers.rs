//! Integers. An expression's text always has its true value, in some signed C type. Only a slot
//! may hold an infinity in an `int64_t`, so values are encoded on the way in and decoded after.

use heapwright_heap::Kind;
use heapwright_shape::ir::{Arith, Expr, ExprKind};

use super::{Emitter, Need, Range, Slot};
use crate::text::{bare, call, integer};

impl Emitter<'_> {
    pub(super) fn range(&self, expr: &Expr) -> Range {
        self.ranges.of(self.function.owner, expr)
    }

    fn encodes(&self, slot: &Slot) -> bool {
        self.need(slot) == Need::Value && self.ranges.slot(slot).is_encoded()
    }

    pub(super) fn decoded(&self, slot: &Slot, value: String) -> String {
        if self.encodes(slot) { call("hw_widen", [value]) } else { value }
    }

    /// `value`, which has this range, as `slot` keeps it.
    pub(super) fn encoded(&self, slot: &Slot, range: Range, value: String) -> String {
        if self.encodes(slot) { narrowed(range, value) } else { value }
    }

    /// Two integers in a form in which C compares them rightly.
    pub(super) fn comparable(&self, exprs: [&Expr; 2], values: [String; 2]) -> [String; 2] {
        let ([left, right], [a, b]) = (exprs.map(|expr| self.range(expr)), values);
        if left.join(right).is_encoded() { [narrowed(left, a), narrowed(right, b)] } else { [a, b] }
    }

    /// A number, by the program's name for it if the shape file used that.
    pub(super) fn number(&mut self, expr: &Expr, value: i128) -> String {
        let (name, types) = (self.scope.spec.sources.text(expr.span), self.scope.types());
        if self.constants.get(name) != Some(&value) || i32::try_from(value).is_err() {
            return integer(value);
        }
        self.mentions.constants.insert(name.into(), value);
        let is_variant = types.ids().any(|ty| {
            matches!(&types[ty].kind, Kind::Enum { variants, .. }
                if variants.iter().any(|(variant, _)| variant == name))
        });
        if is_variant { name.into() } else { format!("(int)({name})") }
    }

    pub(super) fn magnitude(&mut self, of: &Expr) -> String {
        let range = self.range(of);
        call(
            if range.bits < 63 && !range.infinite { "hw_abs64" } else { "hw_abs" },
            [self.expr(of)],
        )
    }

    /// Whether the operator has a result for all that its operands can be.
    pub(super) fn is_defined(&self, op: Arith, a: &Expr, b: &Expr) -> bool {
        let both = self.range(a).join(self.range(b));
        match (op, &b.kind) {
            (Arith::Min | Arith::Max, _) => true,
            _ if both.infinite || both.bits > 125 => false,
            (Arith::Div | Arith::Rem, by) => matches!(by, ExprKind::Int(1..)),
            (Arith::Shr, by) => matches!(by, ExprKind::Int(0..63)),
            (Arith::Shl, _) => false,
            (Arith::Mul, _) => self.range(a).bits + self.range(b).bits < 125,
            _ => true,
        }
    }

    pub(super) fn arith(&mut self, whole: &Expr, op: Arith, left: &Expr, right: &Expr) -> String {
        let [a, b] = self.operands([left, right]);
        let (range, given) = (self.range(whole), self.range(left).join(self.range(right)));
        let narrow = range.join(given).is_narrow() && !given.infinite;
        let (name, sign) = spelling(op);
        let Some(sign) = sign else {
            return call(&format!("{name}{}", if narrow { "64" } else { "" }), [a, b]);
        };
        // The runtime divides in 64 bits where it can, which C would not.
        let slow = matches!(op, Arith::Div | Arith::Rem)
            && !narrow
            && !matches!(right.kind, ExprKind::Int(by) if by.count_ones() == 1);
        if slow || !self.is_defined(op, left, right) {
            let value = self.fallible(name, [a, b]);
            return if range.is_narrow() && !range.infinite {
                format!("(int64_t){value}")
            } else {
                value
            };
        }
        let is_kept = |expr: &Expr| self.function.owner.source(expr).is_some();
        let value = match narrow {
            true if is_kept(left) || is_kept(right) && op != Arith::Shr => {
                format!("({a} {sign} {b})")
            }
            true if a.starts_with("(int64_t)") => format!("({a} {sign} {b})"),
            false
                if a.starts_with("(hw_int)") || is_kept(left) && !self.range(left).is_narrow() =>
            {
                format!("({a} {sign} {b})")
            }
            true => format!("((int64_t){a} {sign} {b})"),
            false => format!("((hw_int){a} {sign} {b})"),
        };
        match op {
            Arith::Add | Arith::Sub if range.tally => call("hw_tally", ["hw", &value]),
            _ => value,
        }
    }
}

/// A value that is finite and narrow, or else infinite, as an encoded slot holds it.
fn narrowed(range: Range, value: String) -> String {
    let decoded = value.strip_prefix("hw_widen").map(|inner| (inner, bare(inner)));
    match decoded {
        _ if !range.infinite => value,
        Some((enclosed, inner)) if inner != enclosed => inner.into(),
        _ if matches!(bare(&value), "HW_INF" | "-HW_INF") => value.replace("HW_INF", "HW_INF64"),
        _ => call("hw_narrow", [value]),
    }
}

/// The runtime's function, and C's operator.
fn spelling(op: Arith) -> (&'static str, Option<&'static str>) {
    match op {
        Arith::Add => ("hw_add", Some("+")),
        Arith::Sub => ("hw_sub", Some("-")),
        Arith::Mul => ("hw_mul", Some("*")),
        Arith::Div => ("hw_div", Some("/")),
        Arith::Rem => ("hw_rem", Some("%")),
        Arith::Shl => ("hw_shl", Some("<<")),
        Arith::Shr => ("hw_shr", Some(">>")),
        Arith::BitAnd => ("hw_and", Some("&")),
        Arith::BitOr => ("hw_or", Some("|")),
        Arith::BitXor => ("hw_xor", Some("^")),
        Arith::Min => ("hw_min", None),
        Arith::Max => ("hw_max", None),
    }
}

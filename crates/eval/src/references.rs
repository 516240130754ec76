//! The rules for Java's references: boxes, class tests and the lengths of arrays.

use heapwright_heap::{Boxed, TypeId};
use heapwright_shape::ir::{Expr, Reference};

use crate::expr::ill_typed;
use crate::outcome::{Outcome, Stop};
use crate::value::Value;
use crate::walker::Walker;

impl<'a> Walker<'a, '_> {
    pub fn reference(
        &mut self,
        operator: Reference,
        operand: &'a Expr,
        whole: &Expr,
    ) -> Outcome<Value> {
        let (types, span) = (&self.spec.schema.types, whole.span);
        let value = self.expr(operand)?;
        let word = match (operator, &value) {
            (Reference::Box(kind), _) => {
                let number = value.number().filter(|number| types.box_range(kind).contains(number));
                let misfit =
                    || self.undefined(span, &format!("it does not fit in a `{}`", kind.name()));
                return Ok(self.boxed(kind.word(number.ok_or_else(misfit)?), whole));
            }
            (Reference::Text, Value::Seq(units)) => {
                let unit = |unit: &Value| u16::try_from(unit.number()?).ok();
                let units = units.iter().map(unit).collect::<Option<_>>();
                let misfit = || self.undefined(span, "an element is not a `char`");
                return Ok(self.boxed(Boxed::Text(units.ok_or_else(misfit)?).word(), whole));
            }
            (_, Value::Ptr(pointer)) => pointer.address,
            _ => return Err(ill_typed(span)),
        };
        let answer = match operator {
            Reference::Is(class) => {
                Some(Value::Bool(self.class_at(word).is_some_and(|of| types.extends(of, class))))
            }
            _ if word == 0 => return Err(self.null_reference(operand, span)),
            Reference::Unbox => Boxed::number_of(word).map(|(_, number)| Value::Int(number)),
            Reference::Chars => match Boxed::of(word) {
                Some(Boxed::Text(units)) => {
                    Some(Value::Seq(units.iter().map(|&unit| Value::Int(unit.into())).collect()))
                }
                _ => None,
            },
            _ => self.length_at(word).map(|length| Value::Int(length.into())),
        };
        answer.ok_or_else(|| self.misused(operator, word, whole))
    }

    fn boxed(&self, word: u64, whole: &Expr) -> Value {
        match self.explains() {
            true => Value::pointer(word).named(&self.text(whole.span)),
            false => Value::bare(&whole.ty, word.into()),
        }
    }

    fn class_at(&self, word: u64) -> Option<TypeId> {
        let object = self.heap.locate(word).map(|(object, _)| self.heap.objects[object].ty);
        object.or_else(|| self.spec.schema.types.class_of_box(word))
    }

    pub fn length_at(&self, word: u64) -> Option<u64> {
        let (types, (object, _)) = (&self.spec.schema.types, self.heap.locate(word)?);
        let object = self.heap.objects[object];
        Some(u64::from(object.size) / types[types.element(object.ty)?].size)
    }

    fn misused(&self, operator: Reference, word: u64, whole: &Expr) -> Stop {
        let types = &self.spec.schema.types;
        if let (Reference::Unbox, Some(boxed)) = (operator, Boxed::of(word)) {
            let what = format!("`as int` of {}, which has no number", boxed.literal(types));
            return Stop::not_modelled(what, whole.span);
        }
        let wanted = match operator {
            Reference::Unbox => "a box",
            Reference::Chars => "a string",
            _ => "an array",
        };
        let class = self.class_at(word).map_or("?", |class| &types[class].name);
        self.undefined(whole.span, &format!("a `{class}` is not {wanted}"))
    }
}

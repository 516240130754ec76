//! How the language's values are held in Java, and how they pass to and from the real code.

use heapwright_heap::{INF, Kind, TypeId};
use heapwright_shape::ir::Ty;

use crate::source::Source;
use crate::text::{Lines, Names, call};

/// Integers this close to zero are plain `long`s.
const LARGE: u128 = 1 << 62;

pub fn integer(number: i128) -> String {
    match number {
        INF => "INF".into(),
        _ if number < 0 => format!("(-{})", integer(-number)),
        _ if i32::try_from(number).is_ok() => number.to_string(),
        _ if is_small(number) => format!("{number}L"),
        _ => format!("literal(\"{number}\")"),
    }
}

pub fn is_small(number: i128) -> bool {
    number.unsigned_abs() < LARGE
}

/// How many sequences deep the integers of an ordered type lie.
pub fn nesting(ty: &Ty) -> Option<usize> {
    match ty {
        Ty::Int | Ty::Bool => Some(0),
        Ty::Seq(element) => Some(nesting(element)? + 1),
        _ => None,
    }
}

pub fn element(collection: &Ty) -> &Ty {
    match collection {
        Ty::Seq(element) | Ty::Set(element) => element,
        other => other,
    }
}

/// The Java names of a record's fields.
pub fn field_names(fields: &[(String, Ty)]) -> Vec<String> {
    let mut names = Names::default();
    fields.iter().map(|(name, _)| names.variable(name)).collect()
}

/// Records whose fields differ only in what they refer to, or hold, can stand for each other.
fn outline(ty: &Ty) -> String {
    match ty {
        Ty::Record(fields) => {
            let each = fields.iter().map(|(name, ty)| format!("{name}: {}, ", outline(ty)));
            format!("{{{}}}", each.collect::<String>())
        }
        Ty::Ptr(_) => "reference".into(),
        Ty::Seq(_) => "sequence".into(),
        Ty::Set(_) => "set".into(),
        other => format!("{other:?}"),
    }
}

impl Source<'_> {
    pub(super) fn java_type(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Unit => "void".into(),
            Ty::Int => "long".into(),
            Ty::Bool => "boolean".into(),
            Ty::Ptr(_) => "Object".into(),
            Ty::Seq(_) => "Sequence".into(),
            Ty::Set(_) => "Members".into(),
            Ty::Record(fields) => self.once(outline(ty), "Result", |source, name| {
                let mut out = Lines::default();
                out.open(format!("static final class {name}"));
                for ((_, ty), field) in fields.iter().zip(field_names(fields)) {
                    out.line(format!("{} {field};", source.java_type(ty)));
                }
                out.close();
                source.contracts.records.member(&out.text);
            }),
        }
    }

    /// The method that makes a record from its fields, when they are given in this order.
    pub(super) fn record_maker(&mut self, ty: &Ty, order: &[usize]) -> String {
        let (class, Ty::Record(fields)) = (self.java_type(ty), ty) else { return String::new() };
        self.once(format!("{class} {order:?}"), &format!("new{class}"), |source, name| {
            let (names, mut out) = (field_names(fields), Lines::default());
            let param = |&at: &usize| format!("{} {}", source.java_type(&fields[at].1), names[at]);
            out.open(format!("static {class} {}", call(name, order.iter().map(param))));
            out.line(format!("{class} $ = new {class}();"));
            names.iter().for_each(|field| out.line(format!("$.{field} = {field};")));
            out.line("return $;");
            out.close();
            source.contracts.records.member(&out.text);
        })
    }

    /// A value as the `long` that a collection holds.
    pub(super) fn pack(&mut self, ty: &Ty, value: &str) -> String {
        let method = match ty {
            Ty::Unit | Ty::Int => return value.into(),
            Ty::Bool => return format!("({value} ? 1 : 0)"),
            Ty::Ptr(_) => "packReference".into(),
            Ty::Seq(_) | Ty::Set(_) => "pack".into(),
            Ty::Record(fields) => {
                let class = self.java_type(ty);
                self.once(format!("pack {class}"), &format!("pack{class}"), |source, name| {
                    let each = fields.iter().zip(field_names(fields));
                    let each = each.map(|((_, ty), field)| source.pack(ty, &format!("of.{field}")));
                    let all = call("Sequence.of", each.collect::<Vec<_>>());
                    let text =
                        format!("final long {name}({class} of) {{\n  return pack({all});\n}}");
                    source.contracts.preds.member(&text);
                })
            }
        };
        call(&method, [value])
    }

    pub(super) fn unpack(&mut self, ty: &Ty, packed: &str) -> String {
        let class = self.java_type(ty);
        match ty {
            Ty::Unit | Ty::Int => packed.into(),
            Ty::Bool => format!("({packed} != 0)"),
            Ty::Ptr(_) => call("unpack", [packed]),
            Ty::Seq(_) | Ty::Set(_) => format!("(({class}) {})", call("unpack", [packed])),
            Ty::Record(fields) => {
                let wanted = format!("unpack{class}");
                let method = self.once(format!("unpack {class}"), &wanted, |source, name| {
                    let maker = source.record_maker(ty, &Vec::from_iter(0..fields.len()));
                    let each = fields.iter().enumerate();
                    let each =
                        each.map(|(at, (_, ty))| source.unpack(ty, &format!("fields[{at}]")));
                    let made = call(&maker, each.collect::<Vec<_>>());
                    source.contracts.preds.member(&format!(
                        "final {class} {name}(long packed) {{\n  \
                         long[] fields = ((Sequence) unpack(packed)).items();\n  \
                         return {made};\n}}"
                    ));
                });
                call(&method, [packed])
            }
        }
    }

    /// A value of the real code's, as one of the language's.
    pub(super) fn imported(&self, ty: TypeId, value: String) -> String {
        let of = &self.types()[ty];
        match of.kind {
            Kind::Float => call("whole", [value]),
            Kind::Int { .. } if of.size == 8 => call("integer", [value]),
            _ => value,
        }
    }

    /// A value of the language's, cast to a type of the real code's.
    pub(super) fn exported(&self, ty: TypeId, value: String) -> String {
        let whole = match self.types()[ty].kind {
            Kind::Float => call("real", [value]),
            Kind::Int { .. } => call("lowBits", [value]),
            _ => return value,
        };
        if self.types()[ty].size == 8 { whole } else { format!("({}) {whole}", self.erased(ty)) }
    }
}

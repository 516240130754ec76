//! Roots in Java: a static field, a snapshot's root or an object's name, then fields and elements.
//! Each step goes by the class that the object has, so nothing needs a cast.

use heapwright_heap::{Boxed, Root, TypeId, Types, address};
use heapwright_shape::Diagnostic;

use super::dumped::Dumped;
use crate::expr::{Outcome, Refusal};
use crate::objects::{Object, Objects};
use crate::roots::Argument;
use crate::snapshot::Snapshot;

const MAX_REPEATS: u64 = 1 << 28;

#[derive(Clone, Copy)]
pub enum Names<'a> {
    Dump(&'a Dumped),
    Snapshot(&'a Snapshot),
}

/// A number of some type, or a reference.
#[derive(Clone, Copy)]
enum Value {
    Number(TypeId, i128),
    Word(u64),
}

struct Evaluation<'a> {
    types: &'a Types,
    objects: &'a dyn Objects,
    names: Names<'a>,
}

fn refuse<T>(message: String) -> Outcome<T> {
    Err(Diagnostic::unplaced(message).into())
}

fn in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

fn integer(text: &str) -> Option<i128> {
    let (text, sign) = text.trim().strip_prefix('-').map_or((text.trim(), 1), |rest| (rest, -1));
    let digits = text.trim_end_matches(['l', 'L']).replace('_', "");
    let hex = digits.strip_prefix("0x").map(|hex| u64::from_str_radix(hex, 16));
    Some(sign * i128::from(hex.unwrap_or_else(|| digits.parse()).ok()?))
}

/// Without the parentheses and the casts of `((Tree) Main.all[0]).root`.
fn without_casts(text: &str) -> String {
    let mut parts = text.split('(');
    let mut plain = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let cast = part.split_once(')').filter(|(_, rest)| {
            rest.trim_start().starts_with(in_name)
                || rest.trim().is_empty() && !text.ends_with(part)
        });
        plain += cast.map_or(part, |(_, rest)| rest);
    }
    plain.replace([')', ' ', '\t'], "")
}

pub fn evaluate(types: &mut Types, names: Names, text: &str) -> Outcome<Argument> {
    let objects: &dyn Objects = match names {
        Names::Dump(dump) => dump,
        Names::Snapshot(snapshot) => snapshot,
    };
    let (ty, value) = match (Evaluation { types, objects, names }).whole(text)? {
        Value::Number(ty, number) => (ty, number),
        Value::Word(word) => {
            let class = objects.class_at(types, word).unwrap_or(Types::VOID);
            (types.pointer_to(class), word.into())
        }
    };
    Ok(Argument { root: Root { name: text.into(), ty }, value, address: None })
}

impl Evaluation<'_> {
    fn whole(&self, text: &str) -> Outcome<Value> {
        if let Some(string) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            return Ok(Value::Word(self.objects.word(&Boxed::text(string))));
        } else if text.matches('(').count() != text.matches(')').count() {
            return refuse("its parentheses do not match".into());
        }
        let text = without_casts(text);
        let (mut value, mut rest) = self.start(&text)?;
        while !rest.is_empty() {
            let before = &text[..text.len() - rest.len()];
            let (step, after) = match rest.split_at(rest.ceil_char_boundary(1)) {
                (".", name) => rest.split_at(1 + name.find(|c| !in_name(c)).unwrap_or(name.len())),
                ("[", index) if index.contains(']') => {
                    rest.split_at(rest.find(']').unwrap_or(0) + 1)
                }
                _ => ("", rest),
            };
            if step.len() < 2 {
                let help = "a root is a static field, then fields and elements; it calls no method";
                let message = format!("`{rest}` has no meaning after `{before}`");
                return Err(Diagnostic::unplaced(message).help(help).into());
            }
            // Reports write a run of steps as `next{21}`.
            let run = after.strip_prefix('{').and_then(|run| run.split_once('}'));
            let run = run.and_then(|(count, after)| Some((count.parse::<u64>().ok()?, after)));
            let (count, after) = run.filter(|run| run.0 <= MAX_REPEATS).unwrap_or((1, after));
            for _ in 0..count {
                value = self.step(value, before, step)?;
            }
            rest = after;
        }
        Ok(value)
    }

    /// Also gives the text after it.
    fn start<'t>(&self, text: &'t str) -> Outcome<(Value, &'t str)> {
        let end = |from: usize| text[from..].find(|c| !in_name(c)).map_or(text.len(), |n| from + n);
        let first = &text[..end(0)];
        match (text, integer(text), self.names) {
            ("null", ..) => return Ok((Value::Word(0), "")),
            ("true" | "false", ..) => {
                return Ok((Value::Number(Types::BOOL, (text == "true").into()), ""));
            }
            (_, Some(id), Names::Dump(dump))
                if text.starts_with("0x") && dump.with_id(id as u64).is_some() => {}
            (_, Some(number), _) => return Ok((Value::Number(Types::LONG_LONG, number), "")),
            _ => {}
        }
        let label = text.find(['@', '#']).map(|at| at + 1).or(first.starts_with("0x").then_some(0));
        if let Some(from) = label {
            let number = integer(&text[from..end(from)]).and_then(|n| u64::try_from(n).ok());
            let word = number.and_then(|number| match self.names {
                Names::Dump(dump) => dump.with_id(number),
                Names::Snapshot(snapshot) => {
                    let index = snapshot.symbols.len() + number.checked_sub(1)? as usize;
                    (index < snapshot.instance.heap.objects.len()).then(|| address::of(index))
                }
            });
            return match word {
                Some(word) => Ok((Value::Word(word), &text[end(from)..])),
                None => refuse(format!("there is no object `{}`", &text[..end(from)])),
            };
        }
        let dotted = &text[..text.find(|c| !in_name(c) && c != '.').unwrap_or(text.len())];
        let (value, length) = match self.names {
            Names::Dump(dump) => self.static_field(dump, dotted)?,
            Names::Snapshot(snapshot) => self.variable(snapshot, dotted)?,
        };
        Ok((value, &text[length..]))
    }

    /// The static field with which some words start, and the length of its name. The package may
    /// be left out, and a member class may follow a dot.
    fn static_field(&self, dump: &Dumped, dotted: &str) -> Outcome<(Value, usize)> {
        let (classes, mut lacking) = (dump.class_names(), None);
        for (dot, _) in dotted.match_indices('.') {
            let (written, rest) = (dotted[..dot].replace('$', "."), &dotted[dot + 1..]);
            let field = rest.split('.').next().unwrap_or_default();
            let mut meant = Vec::from_iter(classes.iter().filter(|(name, _)| {
                let name = name.replace('$', ".");
                name.strip_suffix(&written)
                    .is_some_and(|start| start.is_empty() || start.ends_with('.'))
            }));
            meant.sort_by_key(|(name, _)| name.len() != written.len());
            lacking = meant.first().map(|class| (&class.0, field)).or(lacking);
            let with_field = |class: &&'_ (String, bool)| {
                Some((
                    class.0.clone(),
                    class.1,
                    dump.static_field(&format!("{}.{field}", class.0))?,
                ))
            };
            match &Vec::from_iter(meant.iter().filter_map(with_field))[..] {
                [(one, own, a), (other, also, b), ..]
                    if one.len() != written.len() && own == also && a != b =>
                {
                    return refuse(format!("`{written}` may be `{one}` or `{other}`"));
                }
                [(.., cell), ..] => return Ok((self.read(cell, 0)?, dot + 1 + field.len())),
                [] => {}
            }
        }
        Err(match lacking {
            Some((class, field)) => {
                let known = dump.static_names(class);
                let listed = if known.is_empty() { "none".into() } else { known.join(", ") };
                Diagnostic::unplaced(format!("`{class}` has no static field `{field}`"))
                    .help(format!("its static fields are: {listed}"))
                    .suggest(field, known)
            }
            None => {
                let own = classes.iter().filter(|class| class.1).map(|class| &class.0);
                let fields = own.flat_map(|class| {
                    dump.static_names(class)
                        .into_iter()
                        .map(move |field| format!("{class}.{field}"))
                });
                Diagnostic::unplaced(format!(
                    "`{dotted}` starts with no static field of a loaded class"
                ))
                .help("name one, as in `demo.Main.cache`, or an object, as in `Tree@0x7ff01238`")
                .suggest(dotted, Vec::from_iter(fields))
            }
        }
        .into())
    }

    fn variable(&self, snapshot: &Snapshot, dotted: &str) -> Outcome<(Value, usize)> {
        let starts = |name: &str| {
            dotted.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let mut roots = snapshot.roots.iter().zip(&snapshot.instance.args);
        if let Some((root, &value)) = roots.find(|(root, _)| starts(&root.name)) {
            let word = self.types.pointee(root.ty).map(|_| Value::Word(value as u64));
            return Ok((word.unwrap_or(Value::Number(root.ty, value)), root.name.len()));
        }
        for (index, symbol) in snapshot.symbols.iter().enumerate() {
            let names = [&symbol.name, symbol.title(self.types)];
            let Some(name) = names.into_iter().find(|name| starts(name)) else { continue };
            let cell = self
                .objects
                .locate(address::of(index))
                .filter(|of| self.types.class(of.ty).is_none());
            let value =
                cell.map_or(Ok(Value::Word(address::of(index))), |cell| self.read(&cell, 0));
            return Ok((value?, name.len()));
        }
        let known = Vec::from_iter(snapshot.roots.iter().map(|root| &*root.name));
        let first = dotted.split('.').next().unwrap_or_default();
        let unknown = Diagnostic::unplaced(format!("there is no variable `{first}`"));
        Err(unknown
            .help(format!("the snapshot's roots are: {}", known.join(", ")))
            .suggest(first, known)
            .into())
    }

    /// `step` is `.name` or `[index]`, and `before` is the text of `value`.
    fn step(&self, value: Value, before: &str, step: &str) -> Outcome<Value> {
        let object = match value {
            Value::Word(0) => return refuse(format!("`{before}` is or leads to null")),
            Value::Word(word) => self.objects.locate(word),
            Value::Number(..) => None,
        };
        let Some(object) = object else {
            return refuse(format!("`{before}` is a value, not an object"));
        };
        let (class, is_array) =
            (&self.types[object.ty].name, self.types.element(object.ty).is_some());
        let Some(name) = step.strip_prefix('.') else {
            let (length, index) = (object.slots, integer(&step[1..step.len() - 1]));
            return match index {
                _ if !is_array => refuse(format!("`{before}` is a `{class}`, not an array")),
                Some(index) if (0..length.into()).contains(&index) => {
                    self.read(&object, index as u64)
                }
                Some(index) => {
                    refuse(format!("the index is {index} and the length of `{before}` is {length}"))
                }
                None => refuse(format!("the index in `{step}` is not a number")),
            };
        };
        let fields = self.types.fields(object.ty);
        if is_array && name == "length" {
            Ok(Value::Number(Types::INT, object.slots.into()))
        } else if let Some(slot) = fields.iter().position(|field| field.name == name) {
            self.read(&object, slot as u64)
        } else if let Some((ty, bits)) = self.objects.hidden_field(&object, name) {
            self.decode(ty, bits)
        } else {
            let unknown = Diagnostic::unplaced(format!(
                "`{before}` is a `{class}`, which has no field `{name}`"
            ));
            Err(unknown.suggest(name, fields.iter().map(|field| &field.name)).into())
        }
    }

    fn read(&self, object: &Object, slot: u64) -> Outcome<Value> {
        let ty = object.scalar(self.types, slot).map_or(Types::VOID, |scalar| scalar.ty);
        self.decode(ty, self.objects.slot(object, slot))
    }

    fn decode(&self, ty: TypeId, bits: Option<u64>) -> Outcome<Value> {
        let missing =
            || Refusal::Missing(Diagnostic::unplaced("it leads to an object that the dump lacks"));
        let bits = bits.ok_or_else(missing)?;
        if self.types.pointee(ty).is_some() {
            return Ok(Value::Word(bits));
        }
        match self.types.scalar(ty, 0, None).and_then(|scalar| scalar.decode(bits & scalar.ones()))
        {
            Some(number) => Ok(Value::Number(ty, number)),
            None => refuse("it is not a whole number".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn casts_are_passed_over() {
        let plain = super::without_casts;
        assert_eq!(plain("((demo.Tree) Main.all[0]).root"), "Main.all[0].root");
        assert_eq!(plain("(Tree) (Main.tree)"), "Main.tree");
        assert_eq!(plain("(Main.tree)"), "Main.tree");
    }
}

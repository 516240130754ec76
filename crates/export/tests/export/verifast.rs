//! Runs exported annotations on a heap. It panics at what VeriFast is known to reject: a variable
//! that is unbound, hidden or out of its branch, a read in an expression, an output left open.

use std::cell::RefCell;
use std::collections::HashMap;

use heapwright_heap::{Heap, Kind, Schema, TypeId, address};

use crate::annotation::{Declaration, Tree, parse};
use crate::memory::{Memory, Reader, Value};

/// A value and, for a pointer, the type of its target where that is known.
pub type Typed = (Value, Option<TypeId>);
pub type Bindings = HashMap<String, Typed>;

const MAX_DEPTH: usize = 40;

pub struct Annotations<'a> {
    pub schema: &'a Schema,
    /// For Java, where classes and lengths can be asked for without owning anything.
    pub heap: RefCell<Heap>,
    declarations: HashMap<String, Declaration>,
    /// The macros of the C source.
    macros: &'a [(&'a str, i128)],
}

pub fn list(items: impl IntoIterator<Item = Value, IntoIter: DoubleEndedIterator>) -> Value {
    let nil = Value::Data("nil".into(), Vec::new());
    items.into_iter().rfold(nil, |rest, item| Value::Data("cons".into(), vec![item, rest]))
}

pub fn word(tree: &Tree) -> &str {
    if let Tree::Word(word) = tree { word } else { "" }
}

impl<'a> Annotations<'a> {
    pub fn read(text: &str, schema: &'a Schema, macros: &'a [(&'a str, i128)]) -> Self {
        let declarations =
            parse(text).into_iter().map(|found| (found.name.clone(), found)).collect();
        Annotations { schema, heap: RefCell::default(), declarations, macros }
    }

    /// What a pointer of this type points to, or the pointers in a list of this type.
    fn target(&self, spelling: &str) -> Option<TypeId> {
        let spelling = spelling.trim_start_matches("list < ").trim_end_matches(" >");
        if self.schema.types.is_java() {
            return self.class(spelling);
        }
        let target = spelling.strip_suffix(" *")?.replace("* *", "**");
        self.schema.types.ids().find(|&ty| self.schema.types[ty].spelling == target)
    }

    /// The address and type of an lvalue.
    fn place(&self, tree: &Tree, bindings: &Bindings) -> (i128, TypeId) {
        let pointer = |tree| {
            let (value, target) = self.value(tree, bindings);
            (value.number(), target.unwrap_or_else(|| panic!("{tree:?} is no pointer")))
        };
        let Tree::Form(operator, args) = tree else {
            let symbol =
                self.schema.symbols.iter().position(|symbol| symbol.name == word(tree)).unwrap();
            return (address::of(symbol).into(), self.schema.symbols[symbol].ty);
        };
        let (base, record) = match operator.as_str() {
            "*" => return pointer(&args[0]),
            "." if let Some(symbol) = self.static_field(tree, bindings) => return symbol,
            "." if !self.schema.types.is_java() => self.place(&args[0], bindings),
            _ => pointer(&args[0]),
        };
        let field = self
            .schema
            .types
            .fields(record)
            .iter()
            .find(|field| field.name == word(&args[1]))
            .unwrap();
        (base + i128::from(field.bit / 8), field.ty)
    }

    fn constant(&self, name: &str) -> Value {
        let types = &self.schema.types;
        let mut variants = types.ids().flat_map(|ty| match &types[ty].kind {
            Kind::Enum { variants, .. } => variants.clone(),
            _ => Vec::new(),
        });
        let number = match name {
            "null" => Some(0),
            "nil" => return list([]),
            "true" | "false" => return (name == "true").into(),
            _ => name
                .strip_prefix("0x")
                .map_or(name.parse(), |digits| i128::from_str_radix(digits, 16))
                .ok(),
        };
        let number = number
            .or_else(|| self.macros.iter().find(|known| known.0 == name).map(|known| known.1));
        let number =
            number.or_else(|| variants.find(|variant| variant.0 == name).map(|variant| variant.1));
        Value::Number(number.unwrap_or_else(|| panic!("`{name}` is not bound")))
    }

    pub fn value(&self, tree: &Tree, bindings: &Bindings) -> Typed {
        let value = |tree| self.value(tree, bindings);
        let (head, args) = match tree {
            Tree::Word(name) => {
                return bindings.get(name).cloned().unwrap_or_else(|| (self.constant(name), None));
            }
            Tree::Cast(ty, operand) => return (value(operand).0, self.target(ty)),
            Tree::Form(head, args) => (head.as_str(), &args[..]),
        };
        match (head, args) {
            _ if let Some(found) = self.java_value(head, args, bindings) => found,
            ("?", [test, a, b]) => value(if value(test).0.holds() { a } else { b }),
            ("&&" | "||", [a, b]) => {
                value(if value(a).0.holds() == (head == "||") { a } else { b })
            }
            ("->" | ".", _) => {
                let (first, array) = self.place(tree, bindings);
                let Kind::Array { element, .. } = self.schema.types[array].kind else {
                    panic!("{tree:?} reads memory")
                };
                (Value::Number(first), Some(element))
            }
            ("+", [a, b]) if value(a).1.is_some() => {
                let (first, element) = value(a);
                let stride = i128::from(self.schema.types[element.unwrap()].size);
                (Value::Number(first.number() + stride * value(b).0.number()), element)
            }
            ("&", [lvalue]) => {
                let (address, ty) = self.place(lvalue, bindings);
                (Value::Number(address), Some(ty))
            }
            ("switch", [subject, empty, Tree::Form(_, names), otherwise]) => match value(subject) {
                (Value::Data(_, fields), target) if !fields.is_empty() => {
                    let mut inner = bindings.clone();
                    inner.extend(
                        names
                            .iter()
                            .zip(fields)
                            .map(|(name, field)| (word(name).into(), (field, target))),
                    );
                    self.value(otherwise, &inner)
                }
                _ => value(empty),
            },
            _ => {
                assert!(!bindings.contains_key(head), "a variable hides `{head}`");
                let (args, targets): (Vec<_>, Vec<_>) = args.iter().map(value).unzip();
                let target = targets.into_iter().flatten().last().filter(|_| head != "length");
                let Some(fixpoint) = self.declarations.get(head) else {
                    return (operate(head, &args), target);
                };
                assert!(fixpoint.inputs.is_none() && fixpoint.params.len() == args.len(), "{head}");
                (
                    self.value(&fixpoint.body, &self.bind(fixpoint, args)).0,
                    self.target(&fixpoint.result).or(target),
                )
            }
        }
    }

    fn bind(&self, callee: &Declaration, args: Vec<Value>) -> Bindings {
        let params = callee.params.iter().zip(args);
        params.map(|((name, ty), arg)| (name.clone(), (arg, self.target(ty)))).collect()
    }

    fn call(
        &self,
        callee: &Declaration,
        inputs: Vec<Value>,
        memory: &mut Memory,
        depth: usize,
    ) -> Option<Vec<Typed>> {
        assert_eq!(Some(inputs.len()), callee.inputs);
        let (outputs, mut bindings) = (&callee.params[inputs.len()..], self.bind(callee, inputs));
        (depth < MAX_DEPTH).then_some(())?;
        self.consume(&callee.body, callee, &mut bindings, memory, depth)?;
        Some(outputs.iter().map(|(name, ty)| (bindings[name].0.clone(), self.target(ty))).collect())
    }

    fn consume(
        &self,
        tree: &Tree,
        within: &Declaration,
        bindings: &mut Bindings,
        memory: &mut Memory,
        depth: usize,
    ) -> Option<()> {
        let is_param = |name: &str| within.params.iter().any(|param| param.0 == name);
        let Tree::Form(head, args) = tree else {
            return self.value(tree, bindings).0.holds().then_some(());
        };
        let (patterns, values) = match (head.as_str(), &args[..]) {
            ("&*&", _) => {
                return args
                    .iter()
                    .try_for_each(|part| self.consume(part, within, bindings, memory, depth));
            }
            ("?", [test, a, b]) => {
                let mut inner = bindings.clone();
                self.consume(
                    if self.value(test, bindings).0.holds() { a } else { b },
                    within,
                    &mut inner,
                    memory,
                    depth,
                )?;
                bindings.extend(inner.into_iter().filter(|(name, _)| is_param(name)));
                return Some(());
            }
            ("==", [Tree::Word(output), value])
                if is_param(output) && !bindings.contains_key(output) =>
            {
                bindings.insert(output.clone(), self.value(value, bindings));
                return Some(());
            }
            ("|->", [place, _]) => (&args[1..], vec![self.contents(place, bindings, memory)?]),
            ("string", [pointer, _]) => {
                (&args[1..], vec![self.string(self.value(pointer, bindings), memory)?])
            }
            (name, _) if name.starts_with(char::is_alphabetic) => {
                let callee = &self.declarations[name];
                assert!(
                    !bindings.contains_key(name) && callee.params.len() == args.len(),
                    "{name}"
                );
                let (inputs, patterns) = args.split_at(callee.inputs.unwrap());
                let inputs = inputs.iter().zip(&callee.params);
                let inputs = inputs
                    .map(|(input, (_, ty))| self.argument(input, self.target(ty), bindings))
                    .collect();
                (patterns, self.call(callee, inputs, memory, depth + 1)?)
            }
            _ => return self.value(tree, bindings).0.holds().then_some(()),
        };
        for (pattern, value) in patterns.iter().zip(values) {
            let Tree::Form(_, name) = pattern else { continue };
            let name = word(&name[0]);
            assert!(
                !is_param(name) && bindings.insert(name.into(), value).is_none(),
                "{name} is hidden"
            );
        }
        Some(())
    }

    fn take(&self, address: i128, ty: TypeId, memory: &mut Memory) -> Option<Value> {
        memory.take(address, ty, &self.schema.types.scalar(ty, 0, None).unwrap()).map(Value::Number)
    }

    fn string(&self, (start, ty): Typed, memory: &mut Memory) -> Option<Typed> {
        let chars = (start.number()..).map(|address| self.take(address, ty.unwrap(), memory));
        let chars = chars.take_while(|char| *char != Some(Value::Number(0)));
        Some((list(chars.collect::<Option<Vec<_>>>()?), None))
    }

    fn contents(&self, place: &Tree, bindings: &Bindings, memory: &mut Memory) -> Option<Typed> {
        let types = &self.schema.types;
        let args = match place {
            Tree::Form(head, args) if head == "slice" => args,
            Tree::Form(head, args) if head == "[_]" => {
                let (address, class) = self.place(&args[0], bindings);
                return Some((Value::Number(address), Some(class)));
            }
            _ => {
                let (address, ty) = self.place(place, bindings);
                return Some((self.take(address, ty, memory)?, types.pointee(ty)));
            }
        };
        let (first, element) = self.value(&args[0], bindings);
        let (first, mut element) = (first.number(), element.unwrap());
        if types.is_java() {
            (first != 0).then_some(())?;
            element = types.element(element).unwrap();
        }
        let [from, to] = [1, 2].map(|index| self.value(&args[index], bindings).0.number());
        let items = (from..to).map(|index| {
            self.take(first + index * i128::from(types[element].size), element, memory)
        });
        let items = items.collect::<Option<Vec<_>>>().filter(|_| from <= to)?;
        Some((list(items), types.pointee(element)))
    }
}

/// The operators, and the fixpoints of the prelude.
fn operate(operator: &str, args: &[Value]) -> Value {
    let (number, items) = (|index: usize| args[index].number(), |index: usize| args[index].items());
    let count = || usize::try_from(number(0)).unwrap_or(usize::MAX);
    Value::Number(match (operator, args.len()) {
        ("cons", 2) => return Value::Data("cons".into(), args.into()),
        ("append", 2) => return list([items(0), items(1)].concat()),
        ("reverse", 1) => return list(items(0).into_iter().rev()),
        ("take", 2) => return list(items(1).into_iter().take(count())),
        ("drop", 2) => return list(items(1).into_iter().skip(count())),
        ("nth", 2) => return items(1).get(count()).cloned().unwrap_or(Value::Number(0)),
        ("length", 1) => items(0).len() as i128,
        ("mem", 2) => items(1).contains(&args[0]).into(),
        ("index_of", 2) => items(1).iter().take_while(|item| **item != args[0]).count() as i128,
        ("==", 2) => (args[0] == args[1]).into(),
        ("!=", 2) => (args[0] != args[1]).into(),
        ("!", 1) => (number(0) == 0).into(),
        ("<", 2) => (number(0) < number(1)).into(),
        ("<=", 2) => (number(0) <= number(1)).into(),
        (">", 2) => (number(0) > number(1)).into(),
        (">=", 2) => (number(0) >= number(1)).into(),
        ("-", 1) => -number(0),
        ("abs", 1) => number(0).abs(),
        ("+", 2) => number(0) + number(1),
        ("-" | "field_ptr_parent", 2) => number(0) - number(1),
        ("*", 2) => number(0) * number(1),
        ("/", 2) => number(0) / number(1),
        ("%", 2) => number(0) % number(1),
        ("&", 2) => number(0) & number(1),
        ("|", 2) => number(0) | number(1),
        ("^", 2) => number(0) ^ number(1),
        ("<<", 2) => number(0) << number(1),
        (">>", 2) => number(0) >> number(1),
        _ => panic!("`{operator}` does not take {args:?}"),
    })
}

impl Reader for Annotations<'_> {
    fn run(&self, predicate: &str, inputs: &[i128], memory: &mut Memory) -> Option<Vec<Value>> {
        self.heap.replace(memory.heap.clone());
        let inputs = inputs.iter().copied().map(Value::Number).collect();
        let outputs = self.call(&self.declarations[predicate], inputs, memory, 0)?;
        Some(outputs.into_iter().map(|(value, _)| value).collect())
    }
}

//! A reader of SL-COMP's dialect that shares nothing with the exporter. It checks that each name is
//! declared before its use, and decides a predicate on a heap by solving for its variables in order.

use std::collections::{HashMap, HashSet};

use heapwright_heap::{Boxed, Schema, address};

use crate::memory::{Memory, Reader, Value};

const BUILT_IN: &str = "true false and or not ite = distinct < <= > >= + - * div abs exists sep pto \
    _ emp as nil Int Bool";
/// Deeper than any walk over the small heaps of the tests, so that only a loop gets there.
const MAX_DEPTH: usize = 40;

#[derive(Clone, Debug)]
enum Sexp {
    Atom(String),
    List(Vec<Sexp>),
}

impl Sexp {
    fn atom(&self) -> &str {
        if let Sexp::Atom(atom) = self { atom } else { "" }
    }

    fn items(&self) -> &[Sexp] {
        if let Sexp::List(items) = self { items } else { &[] }
    }

    /// The operator and its operands. An atom has none.
    fn form(&self) -> (&str, &[Sexp]) {
        self.items().split_first().map_or((self.atom(), &[]), |(head, rest)| (head.atom(), rest))
    }

    /// The names in a list such as `((x Int) (y Int))`.
    fn names(&self) -> Vec<String> {
        self.items().iter().map(|pair| pair.form().0.into()).collect()
    }
}

fn parse(text: &str) -> Vec<Sexp> {
    let code = Vec::from_iter(text.lines().map(|line| line.split(';').next().unwrap())).join("\n");
    let mut open = vec![Vec::new()];
    for token in code.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let finished = match token {
            "(" => {
                open.push(Vec::new());
                continue;
            }
            ")" => Sexp::List(open.pop().unwrap()),
            atom => Sexp::Atom(atom.into()),
        };
        open.last_mut().expect("too many `)`").push(finished);
    }
    assert_eq!(open.len(), 1, "too few `)`");
    open.remove(0)
}

type Bindings<'a> = HashMap<&'a str, Value>;

#[derive(Default)]
pub struct Script {
    declared: HashSet<String>,
    definitions: HashMap<String, (Vec<String>, Sexp)>,
    predicates: HashSet<String>,
    constructors: HashMap<String, Vec<String>>,
    selectors: HashMap<String, usize>,
    constants: HashMap<String, i128>,
}

impl Script {
    pub fn read(text: &str, schema: &Schema) -> Script {
        let mut script = Script {
            declared: BUILT_IN.split(' ').map(String::from).collect(),
            ..Script::default()
        };
        for command in parse(text) {
            match command.form() {
                ("set-logic", [_]) => {}
                ("declare-heap" | "assert", args) => {
                    args.iter().for_each(|arg| script.resolve(arg, &[]))
                }
                ("declare-sort", [name, _]) => script.declare(name.atom()),
                ("declare-const", [name, _]) => {
                    let symbol =
                        schema.symbols.iter().position(|symbol| symbol.name == name.atom()[1..]);
                    script
                        .constants
                        .insert(name.atom().into(), address::of(symbol.unwrap()).into());
                    script.declare(name.atom());
                }
                ("declare-datatypes", [sorts, constructors]) => {
                    script.datatypes(sorts, constructors)
                }
                ("define-fun" | "define-fun-rec", [signature @ .., body]) => {
                    script.define(&[(signature, body)])
                }
                ("define-funs-rec", [signatures, bodies]) => {
                    script.define(&Vec::from_iter(
                        signatures.items().iter().map(Sexp::items).zip(bodies.items()),
                    ));
                }
                _ => panic!("{command:?} is no command"),
            }
        }
        script
    }

    fn declare(&mut self, name: &str) {
        assert!(self.declared.insert(name.into()), "{name} is declared twice");
    }

    fn datatypes(&mut self, sorts: &Sexp, constructors: &Sexp) {
        sorts.names().iter().for_each(|sort| self.declare(sort));
        for constructor in constructors.items().iter().flat_map(Sexp::items) {
            let (name, fields) = constructor.form();
            self.declare(name);
            for (index, field) in fields.iter().enumerate() {
                self.declare(field.form().0);
                self.resolve(field, &[]);
                self.selectors.insert(field.form().0.into(), index);
            }
            self.constructors
                .insert(name.into(), fields.iter().map(|field| field.form().0.into()).collect());
        }
    }

    fn define(&mut self, group: &[(&[Sexp], &Sexp)]) {
        group.iter().for_each(|(signature, _)| self.declare(signature[0].atom()));
        for &(signature, body) in group {
            let (name, params) = (signature[0].atom(), signature[1].names());
            self.resolve(&signature[1], &params);
            self.resolve(body, &params);
            // The functions on lists are named after their sort.
            if signature[2].atom() == "Bool" && !name.contains('.') {
                self.predicates.insert(name.into());
            }
            self.definitions.insert(name.into(), (params, body.clone()));
        }
    }

    fn resolve(&self, term: &Sexp, scope: &[String]) {
        match term {
            Sexp::Atom(atom) => {
                let is_numeral = atom.bytes().all(|byte| byte.is_ascii_digit());
                assert!(
                    is_numeral || self.declared.contains(atom) != scope.contains(atom),
                    "{atom} is unknown or hidden"
                );
            }
            Sexp::List(items) => {
                let bound = if term.form().0 == "exists" { items[1].names() } else { Vec::new() };
                items.iter().for_each(|item| self.resolve(item, &[scope, &bound].concat()));
            }
        }
    }

    /// None while it depends on a variable that is not bound.
    fn value(&self, term: &Sexp, bindings: &Bindings) -> Option<Value> {
        let value = |term| self.value(term, bindings);
        let (head, args) = term.form();
        match (head, args) {
            ("as", _) | ("false", _) => return Some(false.into()),
            ("true", _) => return Some(true.into()),
            ("ite", [test, a, b]) => return value(if value(test)?.holds() { a } else { b }),
            ("and" | "or", _) => {
                for arg in args {
                    if value(arg)?.holds() == (head == "or") {
                        return Some((head == "or").into());
                    }
                }
                return Some((head == "and").into());
            }
            _ => {}
        }
        let args = args.iter().map(value).collect::<Option<Vec<_>>>()?;
        if let Some((params, body)) = self.definitions.get(head) {
            assert_eq!(params.len(), args.len(), "{head}");
            return self.value(body, &params.iter().map(String::as_str).zip(args).collect());
        }
        match (self.selectors.get(head), &args[..]) {
            (Some(&index), [Value::Data(_, fields)]) => {
                Some(fields.get(index).cloned().unwrap_or(Value::Number(0)))
            }
            _ if self.constructors.contains_key(head) => Some(Value::Data(head.into(), args)),
            (_, []) => {
                let number = head.parse().ok().or(self.constants.get(head).copied());
                number.map(Value::Number).or_else(|| bindings.get(head).cloned())
            }
            _ => Some(operate(head, &args)),
        }
    }

    fn call(
        &self,
        name: &str,
        args: Vec<Option<Value>>,
        memory: &mut Memory,
        depth: usize,
    ) -> Option<Vec<Value>> {
        let (params, body) = &self.definitions[name];
        assert_eq!(params.len(), args.len(), "{name}");
        let given = params.iter().zip(args).filter_map(|(param, arg)| Some((param.as_str(), arg?)));
        let given: Bindings = given.collect();
        let cases = if body.form().0 == "or" { body.form().1 } else { std::slice::from_ref(body) };
        let solve = |case| {
            let (mut bindings, mut rest) = (given.clone(), memory.clone());
            self.solve(case, &mut bindings, &mut rest, depth)?;
            Some((params.iter().map(|param| bindings[param.as_str()].clone()).collect(), rest))
        };
        let mut solutions =
            Vec::from_iter(cases.iter().filter(|_| depth < MAX_DEPTH).filter_map(solve));
        assert!(solutions.len() <= 1, "the cases of {name} overlap");
        let (values, rest) = solutions.pop()?;
        *memory = rest;
        Some(values)
    }

    fn solve<'a>(
        &self,
        case: &'a Sexp,
        bindings: &mut Bindings<'a>,
        memory: &mut Memory,
        depth: usize,
    ) -> Option<()> {
        let (mut pure, mut spatial) = (Vec::new(), Vec::new());
        self.sort_out(case, &mut pure, &mut spatial);
        for part in spatial {
            pure = self.propagate(pure, bindings)?;
            let (patterns, values) = match part.form() {
                ("pto", [pointer, cell]) => {
                    let address = self.value(pointer, bindings).unwrap().number();
                    (cell.form().1, self.cell(cell.form().0, address, memory)?)
                }
                (name, args) => {
                    let given = args.iter().map(|arg| self.value(arg, bindings)).collect();
                    (args, self.call(name, given, memory, depth + 1)?)
                }
            };
            assert_eq!(patterns.len(), values.len());
            for (pattern, value) in patterns.iter().zip(values) {
                match self.value(pattern, bindings) {
                    Some(known) => (known == value).then_some(())?,
                    None => drop(bindings.insert(pattern.atom(), value)),
                }
            }
        }
        assert!(self.propagate(pure, bindings)?.is_empty(), "a variable is never determined");
        Some(())
    }

    fn sort_out<'a>(
        &self,
        formula: &'a Sexp,
        pure: &mut Vec<&'a Sexp>,
        spatial: &mut Vec<&'a Sexp>,
    ) {
        match formula.form() {
            ("exists", [_, body]) => self.sort_out(body, pure, spatial),
            ("and" | "sep", parts) => {
                parts.iter().for_each(|part| self.sort_out(part, pure, spatial))
            }
            ("_", _) => {}
            (head, _) if head == "pto" || self.predicates.contains(head) => spatial.push(formula),
            _ => pure.push(formula),
        }
    }

    /// Decides the conditions that can be decided, and gives the others.
    fn propagate<'a>(
        &self,
        conditions: Vec<&'a Sexp>,
        bindings: &mut Bindings<'a>,
    ) -> Option<Vec<&'a Sexp>> {
        let mut open = Vec::new();
        for condition in conditions {
            match (self.value(condition, bindings), condition.form()) {
                (Some(value), _) => value.holds().then_some(())?,
                (None, ("=", [Sexp::Atom(name), value]))
                    if self.value(value, bindings).is_some() =>
                {
                    bindings.insert(name, self.value(value, bindings)?);
                }
                _ => open.push(condition),
            }
        }
        Some(open)
    }

    /// The fields of a cell, found in the C type by the names of their selectors.
    fn cell(&self, constructor: &str, address: i128, memory: &mut Memory) -> Option<Vec<Value>> {
        let types = memory.types;
        let is_it = |&ty: &_| format!("c_{}_t", types[ty].noun().replace('.', "_")) == constructor;
        let ty = types.ids().find(is_it).unwrap();
        let leaves = types.leaves(ty, types[ty].size);
        assert_eq!(leaves.len(), self.constructors[constructor].len(), "{constructor}");
        let field = |selector: &String| {
            let path = selector.split_once('.').unwrap().1;
            let leaf = leaves.iter().find(|leaf| {
                leaf.path.is_empty() || leaf.path.replace('[', ".").replace(']', "") == path
            });
            let word = memory.take(address, ty, &leaf.unwrap().scalar)?;
            let boxed = Boxed::number_of(word as u64).filter(|_| types.is_java());
            Some(Value::Number(boxed.map_or(word, |(_, number)| number + i128::from(number >= 0))))
        };
        self.constructors[constructor].iter().map(field).collect()
    }
}

fn operate(operator: &str, args: &[Value]) -> Value {
    let number = |index: usize| args[index].number();
    match (operator, args.len()) {
        ("=", 2) => (args[0] == args[1]).into(),
        ("distinct", 2) => (args[0] != args[1]).into(),
        ("not", 1) => (!args[0].holds()).into(),
        ("<", 2) => (number(0) < number(1)).into(),
        ("<=", 2) => (number(0) <= number(1)).into(),
        (">", 2) => (number(0) > number(1)).into(),
        (">=", 2) => (number(0) >= number(1)).into(),
        ("-", 1) => Value::Number(-number(0)),
        ("abs", 1) => Value::Number(number(0).abs()),
        ("+", 2) => Value::Number(number(0) + number(1)),
        ("-", 2) => Value::Number(number(0) - number(1)),
        ("*", 2) => Value::Number(number(0) * number(1)),
        ("div", 2) => Value::Number(number(0).checked_div_euclid(number(1)).unwrap_or(0)),
        _ => panic!("`{operator}` does not take {args:?}"),
    }
}

impl Reader for Script {
    fn run(&self, predicate: &str, inputs: &[i128], memory: &mut Memory) -> Option<Vec<Value>> {
        let mut args = Vec::from_iter(inputs.iter().map(|&input| Some(Value::Number(input))));
        args.resize(self.definitions[predicate].0.len(), None);
        Some(self.call(predicate, args, memory, 0)?.split_off(inputs.len()))
    }
}

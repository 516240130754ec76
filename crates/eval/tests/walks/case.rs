//! Checks shape text against `program.c`, and builds heaps from a short notation.
//!
//! An object is a type or a global, an optional `/size`, then `freed` or `field=value`:
//! `node key=3 left=#2`. A value is a number, `junk`, `#2` or `#2+8`.

use std::path::Path;

use heapwright_c::{CProgram, Options};
use heapwright_eval::{Evaluator, Failure, Stop, Walk, show};
use heapwright_heap::{Heap, Instance, JUNK, Repr, address};
use heapwright_shape::{NoPureFunctions, Spec, load_text};

pub struct Case {
    pub spec: Spec,
}

impl Case {
    pub fn new(text: &str) -> Case {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/walks/case.shape");
        let text = format!("source \"program.c\";\n{text}");
        let parsed = load_text(&path, &text).unwrap_or_else(|error| panic!("{error}"));
        let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
        Case { spec: parsed.check(&mut program).unwrap_or_else(|error| panic!("{error}")) }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator { spec: &self.spec, pure: &NoPureFunctions }
    }

    /// The index of `#number`.
    pub fn object(&self, number: usize) -> usize {
        self.spec.schema.symbols.len() + number - 1
    }

    pub fn value(&self, text: &str) -> i128 {
        let Some(reference) = text.strip_prefix('#') else {
            return if text == "junk" { JUNK.into() } else { text.parse().unwrap() };
        };
        let (number, offset) = reference.split_once('+').unwrap_or((reference, "0"));
        i128::from(address::of(self.object(number.parse().unwrap()))) + self.value(offset)
    }

    /// Objects are separated by `;`. Globals come first, in the order of the schema.
    pub fn heap(&self, objects: &str) -> Heap {
        let mut heap = Heap::default();
        let mut objects = objects.split_terminator(';').map(str::trim).peekable();
        for symbol in &self.spec.schema.symbols {
            match objects.next_if(|text| text.starts_with(&symbol.name)) {
                Some(text) => self.add(&mut heap, text),
                None => _ = heap.allocate(symbol.ty, 0),
            }
        }
        objects.for_each(|text| self.add(&mut heap, text));
        heap
    }

    fn add(&self, heap: &mut Heap, text: &str) {
        let (types, symbols) = (&self.spec.schema.types, &self.spec.schema.symbols);
        let mut words = text.split_whitespace();
        let head = words.next().unwrap();
        let (name, size) = head.split_once('/').unwrap_or((head, ""));
        let global = symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.ty);
        let ty = global.or_else(|| types.ids().find(|&id| types[id].name == name)).unwrap();
        let size = size.parse().unwrap_or(types[ty].size);
        let object = heap.allocate(ty, size as u32);
        let leaves = types.declared_leaves(ty, size.max(types[ty].size));
        for word in words {
            let Some((path, value)) = word.split_once('=') else {
                assert_eq!(word, "freed");
                heap.objects[object].freed = true;
                continue;
            };
            let scalar = leaves.iter().find(|leaf| leaf.path == path).unwrap().scalar;
            if scalar.repr == Repr::Float {
                heap.set_bits(object, scalar.bit, 64, value.parse::<f64>().unwrap().to_bits());
            } else {
                heap.set(object, &scalar, self.value(value));
            }
        }
    }

    pub fn input(&self, args: &str, objects: &str) -> Instance {
        let args = args.split_whitespace().map(|arg| self.value(arg)).collect();
        Instance { heap: self.heap(objects), args }
    }

    pub fn pred(&self, name: &str) -> usize {
        self.spec.preds.iter().position(|pred| pred.name == name).unwrap()
    }

    pub fn walk(&self, pred: &str, args: &str, objects: &str) -> Walk {
        self.evaluator().pred(self.pred(pred), &self.input(args, objects))
    }

    pub fn failure(&self, pred: &str, args: &str, objects: &str) -> Failure {
        self.walk(pred, args, objects).failure().expect("the walk must fail").clone()
    }

    /// The result as it is shown, or the kind and message of what stopped the walk.
    pub fn run(&self, pred: &str, args: &str, objects: &str) -> String {
        let ty = &self.spec.preds[self.pred(pred)].result;
        match self.walk(pred, args, objects).outcome {
            Ok(value) => show(&self.spec.schema, &self.heap(objects), ty, &value),
            Err(Stop::Failed(failure)) => format!("{}: {}", failure.kind.name(), failure.message),
            Err(Stop::NotModelled { what, .. }) => format!("not modelled: {what}"),
        }
    }
}

pub fn values(failure: &Failure) -> String {
    let each = failure.values.iter().map(|(text, value)| format!("{text} = {value}"));
    each.collect::<Vec<_>>().join("; ")
}

pub const TREE: &str = "
pred subtree(n: *node, lo: int, hi: int) -> { keys: set<int>, black: int } {
    if n == null { return { keys: {}, black: 0 }; }
    own n;
    check ordered: lo < n.key && n.key < hi;
    let l = subtree(n.left, lo, n.key);
    let r = subtree(n.right, n.key, hi);
    check no_red_red: n.left == null || n.left.color == BLACK || n.color == BLACK;
    check balanced: l.black == r.black;
    return { keys: l.keys + {n.key} + r.keys, black: l.black + (n.color == BLACK ? 1 : 0) };
}
pred valid(t: *tree) -> set<int> {
    own t;
    return subtree(t.root, -inf, inf).keys;
}";

//! Predicates and ops as methods of subclasses of the runtime's `Walk`.
//!
//! An `int` is a `long` as `Integers` encodes it, a reference is an `Object`, and the elements of
//! collections are packed into `long`s that are equal exactly when the values are.

mod collections;
mod expr;
mod op;
mod place;
mod stmt;
mod values;

use heapwright_heap::TypeId;
use heapwright_shape::Span;
use heapwright_shape::ir::{Body, LocalId, PredId, Ty};

use crate::source::Source;
use crate::text::{Lines, Names, call, string, upper_camel};

/// What has been written of the contracts.
#[derive(Default)]
pub(crate) struct Contracts {
    ops: Lines,
    /// The members of the class `Predicates`, which each op extends.
    preds: Lines,
    records: Lines,
    /// Predicates that have a name, and no text yet.
    pending: Vec<(PredId, String)>,
}

impl Contracts {
    pub fn text(&self) -> String {
        let mut out = self.ops.clone();
        if !self.ops.text.is_empty() || !self.preds.text.is_empty() {
            out.gap();
            out.open("static class Predicates extends Walk");
            out.member(&self.preds.text);
            out.close();
        }
        out.member(&self.records.text);
        out.text
    }
}

/// Writes the statements of one predicate or op.
struct Emitter<'s, 'a> {
    source: &'s mut Source<'a>,
    body: &'a Body,
    names: Names,
    /// The Java variable for each of the body's.
    locals: Vec<String>,
    /// The variables that are fields of an op, and so need no declaration.
    fields: Vec<LocalId>,
    /// The variables whose whole objects are surely owned here, each with its class.
    owned: Vec<(LocalId, TypeId)>,
    /// How many predicates are running, as Java.
    depth: &'static str,
    out: Lines,
}

impl<'a> Source<'a> {
    /// The name of a static method that takes a predicate's arguments (each an `Object`, a `long`
    /// or a `boolean`), and throws a `Failure` unless it holds. `assume` is ignored. It keeps no
    /// state between calls. The predicate must have roots.
    pub fn pred(&mut self, pred: PredId) -> String {
        let of = &self.spec.preds[pred];
        let wanted = format!("check{}", upper_camel(&of.name));
        self.once(format!("entry {pred}"), &wanted, |source, name| {
            let method = source.pred_method(pred);
            let mut emitter = Emitter::new(source, &of.body, "0");
            let (walk, params) = (emitter.names.fresh("walk"), emitter.params());
            let entered = |local: LocalId| match of.body.locals[local].ty {
                Ty::Int => format!("{walk}.integer({})", emitter.locals[local]),
                _ => emitter.locals[local].clone(),
            };
            let args = ["0".into()].into_iter().chain((0..of.body.params).map(entered));
            let run = call(&format!("{walk}.{method}"), args);
            let out = &mut source.contracts.ops;
            out.gap();
            out.open(format!("static void {}", call(name, params)));
            out.line(format!("Predicates {walk} = new Predicates();"));
            out.line(format!("{walk}.walk(() -> {run});"));
            out.close();
            source.write_pending();
        })
    }

    fn pred_method(&mut self, pred: PredId) -> String {
        let wanted = format!("pred{}", upper_camel(&self.spec.preds[pred].name));
        self.once(format!("pred {pred}"), &wanted, |source, name| {
            source.contracts.pending.push((pred, name.into()));
        })
    }

    fn write_pending(&mut self) {
        while let Some((pred, name)) = self.contracts.pending.pop() {
            let mut emitter = Emitter::new(self, &self.spec.preds[pred].body, "depth + 1");
            emitter.pred(pred, &name);
            let text = emitter.out.text;
            self.contracts.preds.member(&text);
        }
    }
}

impl<'s, 'a> Emitter<'s, 'a> {
    fn new(source: &'s mut Source<'a>, body: &'a Body, depth: &'static str) -> Self {
        let mut names = Names::default();
        ["depth", "validating", "returned", "caught"].iter().for_each(|name| _ = names.take(name));
        let locals = body.locals.iter().map(|local| names.variable(&local.name)).collect();
        let (fields, owned, out) = Default::default();
        Emitter { source, body, names, locals, fields, owned, depth, out }
    }

    fn declaration(&mut self, local: LocalId) -> String {
        format!("{} {}", self.source.java_type(&self.body.locals[local].ty), self.locals[local])
    }

    fn params(&mut self) -> Vec<String> {
        (0..self.body.params).map(|local| self.declaration(local)).collect()
    }

    /// A literal that names something by its text and its place.
    fn place_of(&self, span: Span) -> String {
        self.label(self.source.spec.sources.text(span), span)
    }

    fn label(&self, what: &str, span: Span) -> String {
        string(&heapwright_emit::label(self.source.spec, what, span))
    }

    fn pred(&mut self, id: PredId, name: &str) {
        let pred = &self.source.spec.preds[id];
        let (result, label) =
            (self.source.java_type(&pred.result), self.label(&pred.name, pred.span));
        let params = [vec!["int depth".into()], self.params()].concat();
        let head = |name: &str| format!("final {result} {}", call(name, &params));
        self.out.open(head(name));
        if pred.shared {
            let first = self.source.fresh(&format!("{name}First"));
            self.recall(id, &first, &label);
            self.out.close();
            self.out.gap();
            self.out.open(head(&first));
        }
        if pred.recursive {
            let key = self.key(id);
            self.out.open("if (enter(depth))");
            self.out.line(format!("watch(depth, {key}, {label});"));
            self.out.close();
        }
        self.block(&pred.body.stmts);
        self.out.close();
    }

    /// A call, as a sequence that equals that of any call of the same predicate and arguments.
    fn key(&mut self, id: PredId) -> String {
        let params = self.body.locals.iter().zip(&self.locals).take(self.body.params);
        let packed = Vec::from_iter(params.map(|(local, name)| self.source.pack(&local.ty, name)));
        call("Sequence.of", [id.to_string()].into_iter().chain(packed))
    }

    /// The body of a shared predicate, which leaves its first call to another method.
    fn recall(&mut self, id: PredId, first: &str, label: &str) {
        let result = &self.source.spec.preds[id].result;
        let (key, known, value) =
            (self.names.fresh("call"), self.names.fresh("known"), self.key(id));
        let args = self.locals[..self.body.params].iter().map(String::as_str);
        let first = call(first, ["depth"].into_iter().chain(args));
        self.out.line(format!("Sequence {key} = {value};\nLong {known} = recall({key}, {label});"));
        self.out.open(format!("if ({known} == null)"));
        if *result == Ty::Unit {
            self.out.line(format!("{first};\nremember({key}, 0);"));
            return self.out.close();
        }
        self.out.line(format!("{known} = remember({key}, {});", self.source.pack(result, &first)));
        self.out.close();
        self.out.line(format!("return {};", self.source.unpack(result, &known)));
    }
}

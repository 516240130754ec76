//! Statements that make a sequence of calls, as a client of the code would write them.

use std::collections::{HashMap, VecDeque};

use heapwright_heap::{Heap, Instance, Kind, TypeId, Types, address};
use heapwright_shape::ir::{Arg, Op, Ty};

use crate::build::Builder;
use crate::scope::{Names, Scope};
use crate::text::{Lines, call, declare};
use crate::thunk::Thunk;

pub struct Sequence {
    pub steps: Vec<Step>,
    /// The last call is not written, but left to its contract.
    pub checks_last: bool,
}

/// One call, with the heap in which it is made.
pub struct Step {
    pub op: usize,
    /// Its arguments are the op's parameters.
    pub input: Instance,
    /// The objects from this one on are made for the call. Those that are globals are only set.
    pub known: usize,
    /// The value of each argument of the call that is not a bare word.
    pub arguments: Vec<i128>,
    /// For each object, a number that it keeps from step to step.
    pub identities: Vec<u64>,
    pub result: Option<Made>,
    /// It throws an exception, which the caller catches.
    pub throws: bool,
    pub observed: Option<Observed>,
}

/// What a test may assert of a call.
#[derive(Clone)]
pub enum Observed {
    /// A number, a box or null.
    Value(i128),
    Object,
    /// With the binary name of its class.
    Thrown(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Every call is written as it stands, even where only a thunk or a handle could make it.
    Reading,
    Running,
    /// What was observed is asserted too.
    Asserting,
}

/// A result that points into an object.
#[derive(Clone, Copy)]
pub struct Made {
    pub identity: u64,
    pub offset: i64,
    /// It is how the caller knows a structure from now on.
    pub is_held: bool,
}

/// An expression for an address `offset` bytes into an object, which is declared to point to a `ty`.
#[derive(Clone)]
struct Name {
    text: String,
    ty: TypeId,
    offset: i64,
}

impl Name {
    /// As [`Builder`] wants it: a pointer to the object, and whether that has the object's type.
    fn start(&self, scope: Scope, ty: TypeId) -> (String, bool) {
        match self.offset {
            0 => (self.text.clone(), self.ty == ty && scope.can_spell(ty) && ty != Types::VOID),
            offset => (format!("((char *){} - {offset})", self.text), false),
        }
    }
}

struct Writer<'a> {
    scope: Scope<'a>,
    style: Style,
    names: Names,
    variables: HashMap<u64, Name>,
    /// Each line, and the variable and declaration that go before it if a later line uses that.
    lines: Vec<(String, Option<(String, String)>)>,
}

impl Sequence {
    /// The lines that build the last call's input, or that make every call if none is checked.
    pub fn lines(&self, scope: Scope) -> Vec<String> {
        self.write(scope, Style::Reading).0
    }

    /// What those lines call the parameters of the call that is checked.
    pub fn parameters(&self, scope: Scope) -> Vec<String> {
        self.write(scope, Style::Reading).1
    }

    /// The ops whose calls are written.
    pub(crate) fn ops(&self) -> Vec<usize> {
        let made = &self.steps[..self.steps.len() - usize::from(self.checks_last)];
        let mut ops: Vec<usize> = made.iter().map(|step| step.op).collect();
        ops.sort_unstable();
        ops.dedup();
        ops
    }

    /// Also gives the parameters of the call that is checked.
    pub(crate) fn write(&self, scope: Scope, style: Style) -> (Vec<String>, Vec<String>) {
        let ((variables, lines), mut params) = (Default::default(), Vec::new());
        let mut writer = Writer { scope, style, names: scope.names(), variables, lines };
        scope.spec.ops.iter().for_each(|op| drop(writer.names.fresh(&op.call.callee)));
        for (index, step) in self.steps.iter().enumerate() {
            let (op, builder) = (&scope.spec.ops[step.op], writer.prepare(step));
            if self.checks_last && index + 1 == self.steps.len() {
                let roots = op.body.roots.iter().flatten().zip(&step.input.args);
                params = roots.map(|(root, &arg)| builder.value(root.ty, arg)).collect();
            } else {
                writer.call(op, step, &builder);
            }
        }
        (writer.finish(&params), params)
    }
}

impl<'a> Writer<'a> {
    fn line(&mut self, line: String) {
        self.lines.push((line, None));
    }

    /// Gives a variable to each object that a step mentions, and makes those that are new.
    fn prepare<'s>(&mut self, step: &'s Step) -> Builder<'s>
    where
        'a: 's,
    {
        let (scope, heap) = (self.scope, &step.input.heap);
        let symbols = scope.spec.schema.symbols.len();
        let numbers = step.input.args.iter().chain(&step.arguments).map(|&number| number as u64);
        let new = heap.objects[step.known..].iter().flat_map(|object| &heap.words[object.words()]);
        for word in numbers.chain(new.copied()) {
            if let Some((object, _)) = heap.locate(word & address::MASK)
                && (symbols..step.known).contains(&object)
                && !self.variables.contains_key(&step.identities[object])
            {
                self.fetch(step, object);
            }
        }
        let (mut builder, mut out) = (self.builder(step), Lines::default());
        for object in step.known.max(symbols)..heap.objects.len() {
            let name = self.names.fresh(&self.stem(step, object));
            builder.make(object, &name, &mut out);
            let name = Name { text: name, ty: heap.objects[object].ty, offset: 0 };
            self.variables.extend(step.identities.get(object).map(|&identity| (identity, name)));
        }
        (step.known..heap.objects.len()).for_each(|object| builder.fill(object, &mut out));
        out.text.lines().for_each(|line| self.line(line.into()));
        builder
    }

    /// A builder that knows the objects which have variables.
    fn builder<'s>(&self, step: &'s Step) -> Builder<'s>
    where
        'a: 's,
    {
        let heap = &step.input.heap;
        let known = (self.scope.spec.schema.symbols.len()..step.known).map(|object| {
            let name = self.variables.get(&step.identities[object]);
            name.map(|name| name.start(self.scope, heap.objects[object].ty)).unwrap_or_default()
        });
        Builder::for_client(self.scope, heap, known)
    }

    /// The parameter that points to an object, or else the object's type.
    fn stem(&self, step: &Step, object: usize) -> String {
        let (spec, heap) = (self.scope.spec, &step.input.heap);
        let leads_there = |&arg: &i128| heap.locate(arg as u64).is_some_and(|(at, _)| at == object);
        match step.input.args.iter().position(leads_there) {
            Some(param) => spec.ops[step.op].body.locals[param].name.clone(),
            None => "object".into(),
        }
    }

    /// Declares a variable for an object, by the shortest way to it from those that there are.
    fn fetch(&mut self, step: &Step, wanted: usize) {
        let (scope, heap, mut builder) = (self.scope, &step.input.heap, self.builder(step));
        let mut queue: VecDeque<usize> = (0..step.known).filter(|&at| builder.knows(at)).collect();
        while let Some(holder) = queue.pop_front() {
            for (object, name) in links(&builder, scope, heap, holder) {
                if object == wanted {
                    let variable = self.names.fresh(&self.stem(step, object));
                    let declared = declare(&scope.pointer_to(name.ty), &variable);
                    self.line(format!("{declared} = {};", name.text));
                    let ty = if declared.starts_with("void *") { Types::VOID } else { name.ty };
                    let name = Name { text: variable, ty, ..name };
                    self.variables.insert(step.identities[object], name);
                    return;
                } else if object < step.known && !builder.knows(object) {
                    builder.learn(object, name.start(scope, heap.objects[object].ty));
                    queue.push_back(object);
                }
            }
        }
    }

    fn call(&mut self, op: &Op, step: &Step, builder: &Builder) {
        let text = match self.style == Style::Reading || self.scope.is_in(op.call.unit) {
            true => self.plain_call(op, step, builder),
            false => thunk_call(self.scope, step, builder),
        };
        let result = step.result.zip(op.call.result).and_then(|(made, (local, _))| {
            let (local, is_named) =
                (&op.body.locals[local], self.variables.contains_key(&made.identity));
            let Ty::Ptr(ty) = local.ty else { return None };
            (made.is_held || !is_named).then_some(())?;
            let (text, pointer) = (self.names.fresh(&local.name), self.scope.pointer_to(ty));
            let declaration = format!("{} = ", declare(&pointer, &text));
            let ty = if pointer == "void *" { Types::VOID } else { ty };
            let name = Name { text: text.clone(), ty, offset: made.offset };
            self.variables.insert(made.identity, name);
            Some((text, declaration))
        });
        let asserted = step
            .observed
            .as_ref()
            .zip(op.call.result)
            .filter(|_| self.style == Style::Asserting && result.is_none());
        let line = match asserted {
            Some((&Observed::Value(value), (_, ty))) => {
                format!("HW_EXPECT({text} == {});", builder.value(ty, value))
            }
            Some((Observed::Object, _)) => format!("HW_EXPECT({text} != NULL);"),
            _ => format!("{text};"),
        };
        self.lines.push((line, result));
    }

    fn plain_call(&mut self, op: &Op, step: &Step, builder: &Builder) -> String {
        let (mut values, mut words) = (step.arguments.iter().copied(), Vec::new());
        for arg in &op.call.args {
            let value = arg.expr().and_then(|_| values.next()).unwrap_or(0);
            words.push(match arg {
                Arg::Word(word) => word.clone(),
                Arg::Value { ty, .. } => builder.value(*ty, value),
                Arg::Lvalue { ty, .. } => builder.lvalue(*ty, value),
                Arg::Temporary { name, ty, .. } => {
                    let name = self.names.fresh(name);
                    let declared = declare(&self.scope.types()[*ty].spelling, &name);
                    self.line(format!("{declared} = {};", builder.value(*ty, value)));
                    format!("&{name}")
                }
            });
        }
        call(&op.call.callee, words)
    }

    fn finish(self, params: &[String]) -> Vec<String> {
        let words = |text: &str| {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words.map(String::from).collect::<Vec<_>>()
        };
        let mut used: std::collections::HashSet<String> =
            params.iter().flat_map(|p| words(p)).collect();
        let mut lines = Vec::new();
        for (line, result) in self.lines.into_iter().rev() {
            let declaration = result.filter(|(name, _)| used.contains(name)).map(|(_, head)| head);
            used.extend(words(&line));
            lines.push(declaration.unwrap_or_default() + &line);
        }
        lines.reverse();
        lines
    }
}

fn thunk_call(scope: Scope, step: &Step, builder: &Builder) -> String {
    let (thunk, args) = (Thunk::of_op(scope.spec, step.op), &scope.spec.ops[step.op].call.args);
    let text = |&source: &usize| {
        let value = step.arguments[args[..source].iter().filter_map(Arg::expr).count()];
        match &args[source] {
            Arg::Value { ty, .. } | Arg::Temporary { ty, .. } => builder.value(*ty, value),
            _ => format!("(void *)({})", builder.word(value as u64)),
        }
    };
    call(&thunk.name, thunk.sources.iter().map(text))
}

/// The live objects that one points to, each with an expression that reads the pointer.
fn links(builder: &Builder, scope: Scope, heap: &Heap, holder: usize) -> Vec<(usize, Name)> {
    let (types, found) = (scope.types(), heap.objects[holder]);
    let (pointer, typed) = builder.name(holder);
    let leaves =
        if *typed { types.declared_leaves(found.ty, found.size.into()) } else { Vec::new() };
    let link = |(&word, at): (&u64, u64)| {
        let (object, offset) = heap.locate(word & address::MASK).filter(|_| !found.freed)?;
        let declared = leaves.iter().find_map(|leaf| match types[leaf.scalar.ty].kind {
            Kind::Pointer(ty) if leaf.scalar.bit == at * 8 => {
                Some((builder.member(holder, &leaf.path), ty))
            }
            _ => None,
        });
        let raw = || {
            format!("(void *)(*(unsigned long *)((char *){pointer} + {at}) & {:#x})", address::MASK)
        };
        let (text, ty) =
            declared.filter(|_| word <= address::MASK).unwrap_or_else(|| (raw(), Types::VOID));
        let text = if text.starts_with(['*', '(']) { format!("({text})") } else { text };
        Some((object, Name { text, ty, offset }))
    };
    heap.words[found.words()].iter().zip((0..).step_by(8)).filter_map(link).collect()
}

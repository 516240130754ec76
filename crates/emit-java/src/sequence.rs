//! Statements that make a sequence of calls, as a client of the code would write them.

use std::collections::{HashMap, HashSet, VecDeque};

use heapwright_emit::{Observed, Sequence, Step, Style};
use heapwright_heap::{Boxed, TypeId};
use heapwright_jvm::descriptor::signature;
use heapwright_shape::ir::{Method, MethodKind};

use crate::input::{Builder, slots, stem};
use crate::source::Source;
use crate::text::{Lines, Names, call, string, words};

/// A variable, and the class that it is declared with, unless that is `Object`.
type Variable = (String, Option<TypeId>);

struct Writer<'s, 'a> {
    source: &'s mut Source<'a>,
    style: Style,
    names: &'s mut Names,
    variables: HashMap<u64, Variable>,
    /// Each line, and the variable and declaration that go before it if a later line uses that.
    lines: Vec<(String, Option<(String, String)>)>,
}

impl Source<'_> {
    /// The lines that build the last call's input, or that make every call if none is checked.
    /// They are for reading: a private method is called as though it were public.
    pub fn lines(&mut self, sequence: &Sequence) -> Vec<String> {
        self.write_calls(sequence, &mut Names::default(), Style::Reading).0
    }

    /// What those lines call the parameters of the call that is checked.
    pub fn parameters(&mut self, sequence: &Sequence) -> Vec<String> {
        self.write_calls(sequence, &mut Names::default(), Style::Reading).1
    }

    /// The same lines so that they compile, in a method that may throw anything, and the parameters
    /// of the op that is checked. Types are raw. `names` are those of that method.
    pub fn calls(&mut self, sequence: &Sequence, names: &mut Names) -> (Vec<String>, Vec<String>) {
        self.write_calls(sequence, names, Style::Running)
    }

    pub(crate) fn write_calls(
        &mut self,
        sequence: &Sequence,
        names: &mut Names,
        style: Style,
    ) -> (Vec<String>, Vec<String>) {
        let (spec, (variables, lines), mut params) = (self.spec, Default::default(), Vec::new());
        let mut writer = Writer { source: self, style, names, variables, lines };
        for (index, step) in sequence.steps.iter().enumerate() {
            let op = &spec.ops[step.op];
            writer.prepare(step);
            if sequence.checks_last && index + 1 == sequence.steps.len() {
                let mut builder = writer.builder(step);
                let roots = op.body.roots.iter().flatten().zip(&step.input.args);
                params = roots.map(|(root, &arg)| builder.value(root.ty, arg)).collect();
            } else if let Some(method) = &op.call.method {
                writer.call(step, method);
            }
        }
        (writer.finish(&params), params)
    }
}

impl<'a> Writer<'_, 'a> {
    fn is_for_reading(&self) -> bool {
        self.style == Style::Reading
    }

    fn variable(&self, step: &Step, object: usize) -> Option<&Variable> {
        self.variables.get(step.identities.get(object)?)
    }

    /// A builder that knows the objects which have variables.
    fn builder<'b>(&'b mut self, step: &'b Step) -> Builder<'b, 'a> {
        let heap = &step.input.heap;
        let name = |object| self.variable(step, object).map(|(name, _)| name.clone());
        Builder { names: (0..heap.objects.len()).map(name).collect(), source: self.source, heap }
    }

    /// Gives a variable to each object that a step mentions, and makes those that are new.
    fn prepare(&mut self, step: &Step) {
        let (heap, symbols) = (&step.input.heap, self.source.spec.schema.symbols.len());
        let numbers = step.input.args.iter().chain(&step.arguments).map(|&number| number as u64);
        let new = heap.objects[step.known..].iter().flat_map(|object| &heap.words[object.words()]);
        for (object, _) in numbers.chain(new.copied()).filter_map(|word| heap.locate(word)) {
            if (symbols..step.known).contains(&object) && self.variable(step, object).is_none() {
                self.fetch(step, object);
            }
        }
        let first = step.known.max(symbols);
        let made = Vec::from_iter((first..heap.objects.len()).map(|at| self.name(step, at)));
        let literals =
            Vec::from_iter((first..heap.objects.len()).map(|at| self.array_literal(step, at)));
        let (mut builder, mut out) = (self.builder(step), Lines::default());
        for ((object, name), literal) in (first..).zip(&made).zip(&literals) {
            match literal {
                Some((ty, items)) => {
                    out.line(format!("{ty} {name} = {{{items}}};"));
                    builder.names[object] = Some(name.clone());
                }
                None => builder.make(object, name, &mut out),
            }
        }
        (step.known..first).for_each(|symbol| builder.fill(symbol, &mut out));
        (first..)
            .zip(&literals)
            .filter(|it| it.1.is_none())
            .for_each(|(object, _)| builder.fill(object, &mut out));
        let classes = (first..)
            .zip(&literals)
            .map(|(at, literal)| literal.as_ref().map(|_| heap.objects[at].ty));
        let identities = step.identities.iter().skip(first).copied();
        self.variables.extend(identities.zip(made.into_iter().zip(classes)));
        self.lines.extend(out.text.lines().map(|line| (line.into(), None)));
    }

    /// The type and the elements of an array of numbers or boxes.
    fn array_literal(&mut self, step: &Step, object: usize) -> Option<(String, String)> {
        let (types, heap) = (self.source.types(), &step.input.heap);
        let (found, mut builder) = (heap.objects[object], self.builder(step));
        let element = types.element(found.ty)?;
        let item = |scalar: heapwright_heap::Scalar| {
            let value = heap.get(object, &scalar)?;
            (types.pointee(element).is_none() || heap.locate(value as u64).is_none())
                .then(|| builder.value(element, value))
        };
        let items =
            slots(types, found.ty, found.size).into_iter().map(item).collect::<Option<Vec<_>>>()?;
        Some((self.spell(found.ty)?, items.join(", ")))
    }

    /// The statement that makes a call, and asserts what it gave.
    fn assertion(&mut self, step: &Step, method: &Method, text: &str) -> Option<String> {
        let types = self.source.types();
        Some(match (step.observed.as_ref()?, types.pointee(method.result)) {
            (Observed::Thrown(class), _) => {
                let class =
                    self.source.spell_class(&class.replace('.', "/")).unwrap_or("Throwable".into());
                format!("assertThrows({class}.class, () -> {text});")
            }
            (Observed::Object, _) => format!("assertNotNull({text});"),
            (Observed::Value(0), Some(_)) => format!("assertNull({text});"),
            (&Observed::Value(truth), None) if method.result == heapwright_heap::Types::BOOL => {
                format!("assert{}({text});", if truth == 0 { "False" } else { "True" })
            }
            (&Observed::Value(value), target) => {
                // A primitive beside a box would leave the overload in doubt.
                let cast =
                    if target.is_some_and(|ty| types.is_value(ty)) { "(Object) " } else { "" };
                format!(
                    "assertEquals({}, {cast}{text});",
                    self.builder(step).value(method.result, value)
                )
            }
        })
    }

    /// After the parameter that refers to an object, or else after the object's class.
    fn name(&mut self, step: &Step, object: usize) -> String {
        let (spec, heap) = (self.source.spec, &step.input.heap);
        let leads_there = |&arg: &i128| heap.locate(arg as u64).is_some_and(|(at, _)| at == object);
        self.names.variable(&match step.input.args.iter().position(leads_there) {
            Some(param) => spec.ops[step.op].body.locals[param].name.clone(),
            None => stem(&spec.schema.types, heap.objects[object].ty),
        })
    }

    /// Declares a variable for an object, by the shortest way to it from those that there are.
    fn fetch(&mut self, step: &Step, wanted: usize) {
        let (types, heap) = (self.source.types(), &step.input.heap);
        let symbols = self.source.spec.schema.symbols.len();
        let starts =
            (0..step.known).filter(|&at| at < symbols || self.variable(step, at).is_some());
        let mut queue: VecDeque<usize> = starts.collect();
        let mut ways: HashMap<usize, Option<(usize, usize)>> =
            queue.iter().map(|&start| (start, None)).collect();
        while let Some(holder) = queue.pop_front() {
            let found = heap.objects[holder];
            for (index, scalar) in slots(types, found.ty, found.size).into_iter().enumerate() {
                let word = types.pointee(scalar.ty).map(|_| heap.bits(holder, scalar.bit, 64));
                if let Some((object, _)) = word.and_then(|word| heap.locate(word)) {
                    ways.entry(object).or_insert_with(|| {
                        queue.push_back(object);
                        Some((holder, index))
                    });
                }
            }
        }
        let (mut start, mut hops) = (wanted, Vec::new());
        while let Some(&Some((holder, index))) = ways.get(&start) {
            hops.push((heap.objects[holder].ty, index));
            start = holder;
        }
        let from = self.builder(step).name(start);
        let way = hops.into_iter().rev().fold(from, |way, (ty, index)| self.hop(way, ty, index));
        let (name, class) = (self.name(step, wanted), heap.objects[wanted].ty);
        let declared = if self.is_for_reading() { &types[class].name } else { "Object" };
        self.lines.push((format!("{declared} {name} = {way};"), None));
        self.variables.insert(step.identities[wanted], (name, None));
    }

    fn hop(&mut self, from: String, ty: TypeId, index: usize) -> String {
        let types = self.source.types();
        match (types.fields(ty).get(index), self.is_for_reading()) {
            _ if types.class(ty).is_none() => call("Access.valueOf", [from]),
            (Some(field), true) => format!("{from}.{}", field.name),
            (None, true) => format!("{from}[{index}]"),
            (Some(field), false) => {
                self.source.open(self.source.binary_name(types.declarer(ty, index)));
                call("Heap.get", [from, string(&field.name)])
            }
            (None, false) => call("Heap.get", [from, index.to_string()]),
        }
    }

    fn spell(&mut self, ty: TypeId) -> Option<String> {
        let name = || self.is_for_reading().then(|| self.source.types()[ty].name.clone());
        name().or_else(|| self.source.spell(ty))
    }

    fn call(&mut self, step: &Step, method: &Method) {
        let (types, op) = (self.source.types(), &self.source.spec.ops[step.op]);
        let mut builder = self.builder(step);
        let passed = method.params.iter().zip(&step.arguments);
        let args: Vec<String> = passed.map(|(&ty, &arg)| builder.value(ty, arg)).collect();
        let plain = self.plain_call(step, method, &args);
        let class = plain.as_ref().and(types.pointee(method.result));
        let text = plain.unwrap_or_else(|| call(&self.source.invoker(method), &args));
        let is_new = |identity| !self.variables.contains_key(&identity);
        let result = step.result.filter(|made| made.is_held || is_new(made.identity)).map(|made| {
            let declared = class.and_then(|class| Some((class, self.spell(class)?)));
            let local = op.call.result.map(|(local, _)| op.body.locals[local].name.as_str());
            let name = self.names.variable(local.unwrap_or("result"));
            let (class, spelling) = declared.unzip();
            self.variables.insert(made.identity, (name.clone(), class));
            let declaration = format!("{} {name} = ", spelling.as_deref().unwrap_or("Object"));
            (name, declaration)
        });
        let is_asserted = self.style == Style::Asserting && result.is_none();
        let line = if let Some(assertion) =
            is_asserted.then(|| self.assertion(step, method, &text)).flatten()
        {
            assertion
        } else if step.throws {
            let caught = match &op.call.throws[..] {
                [only] => Some(only.class),
                _ => None,
            };
            let unchecked = types.class_named("java.lang.RuntimeException");
            let caught = caught.filter(|&ty| unchecked.is_some_and(|of| types.extends(ty, of)));
            let caught = caught.and_then(|ty| self.spell(ty)).unwrap_or("Throwable".into());
            format!("try {{ {text}; }} catch ({caught} allowed) {{}}")
        } else {
            format!("{text};")
        };
        self.lines.push((line, result));
    }

    /// The call as a client would write it, unless this file may not.
    fn plain_call(&mut self, step: &Step, method: &Method, args: &[String]) -> Option<String> {
        let (types, classes) = (self.source.types(), self.source.classes);
        let owner = self.source.binary_name(method.owner).replace('.', "/");
        let declarer = classes.find(&owner).ok()??;
        let mut declared = declarer.methods.iter();
        let own = declared.find(|m| m.name == method.name && m.descriptor == method.descriptor)?;
        let outer = method.params.first().and_then(|&first| types.pointee(first));
        let is_inner = declarer.nesting().is_some_and(|nested| {
            nested.flags & heapwright_jvm::flags::STATIC == 0 && outer.is_some()
        });
        let is_allowed = self.source.may_use(declarer.package(), own.flags)
            && !(is_inner && method.kind == MethodKind::Constructor);
        (is_allowed || self.is_for_reading()).then_some(())?;

        let receivers = usize::from(method.kind == MethodKind::Instance);
        let receiver = self.static_type(step, 0).filter(|_| receivers == 1);
        let searched = self.source.binary_name(receiver.unwrap_or(method.owner)).replace('.', "/");
        let wanted = signature(&method.descriptor).0;
        let above = classes.ancestry(&searched).ok()?;
        let is_overloaded = above.iter().flat_map(|class| &class.methods).any(|other| {
            let params = signature(&other.descriptor).0;
            other.name == method.name && params.len() == wanted.len() && params != wanted
        });
        let mut texts = Vec::new();
        for (index, (&param, text)) in method.params.iter().zip(args).enumerate() {
            let (given, is_receiver) = (self.static_type(step, index), index < receivers);
            let fits = |class| match given {
                Some(given) if is_overloaded && !is_receiver => given == class,
                Some(given) => types.extends(given, class),
                None if self.is_for_reading() && text != "null" => true,
                None => !is_receiver && !is_overloaded && text == "null",
            };
            let is_primitive = given.is_some_and(|given| types.is_value(given));
            let class = types.pointee(param);
            texts.push(
                match class.filter(|&class| !fits(class) || is_primitive && is_overloaded) {
                    Some(class) if text.starts_with('-') => {
                        format!("({}) ({text})", self.spell(class)?)
                    }
                    Some(class) if is_receiver => format!("(({}) {text})", self.spell(class)?),
                    Some(class) => format!("({}) {text}", self.spell(class)?),
                    None => text.clone(),
                },
            );
        }
        let callee = match method.kind {
            MethodKind::Instance => format!("{}.{}", texts.remove(0), method.name),
            MethodKind::Static => format!("{}.{}", self.spell(method.owner)?, method.name),
            MethodKind::Constructor => format!("new {}", self.spell(method.owner)?),
        };
        Some(format!("{callee}({})", texts.join(", ")))
    }

    /// The class that the compiler knows an argument to have.
    fn static_type(&mut self, step: &Step, index: usize) -> Option<TypeId> {
        let word = *step.arguments.get(index)? as u64;
        if Boxed::is_word(word) {
            return self.source.types().class_of_box(word).filter(|&ty| self.spell(ty).is_some());
        }
        self.variable(step, step.input.heap.locate(word)?.0)?.1
    }

    fn finish(self, params: &[String]) -> Vec<String> {
        let owned = |text: &str| Vec::from_iter(words(text).map(String::from));
        let mut used: HashSet<String> = params.iter().flat_map(|param| owned(param)).collect();
        let mut lines = Vec::new();
        for (line, result) in self.lines.into_iter().rev() {
            let declaration = result.filter(|(name, _)| used.contains(name)).map(|(_, head)| head);
            used.extend(owned(&line));
            lines.push(declaration.unwrap_or_default() + &line);
        }
        lines.reverse();
        lines
    }
}

//! Makes definitions fit VeriFast's Java, whose annotations allow no cast and no read of a field.
//!
//! Only a predicate's argument can be narrowed, by `^`. So a reference that is wanted at another
//! class goes through a predicate that gives it back, and a `static final` field is named first.

use heapwright_heap::{BoxKind, TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::logic::{Conjunct, Definition, End, Formula};
use crate::names::{Names, identifier};
use crate::term::{Function, Op, Term, element};

/// VeriFast's Java has no nested classes, so each goes by its own name.
pub fn class_name(types: &Types, class: TypeId) -> &str {
    types[class].name.rsplit('.').next().unwrap_or_default()
}

/// The fixpoint that tells what a box holds, and whether VeriFast's prelude has it.
pub fn contents(types: &Types, kind: BoxKind) -> (String, bool) {
    match kind {
        BoxKind::Integer => ("Integer_intValue".into(), true),
        BoxKind::Boolean => ("Boolean_booleanValue".into(), true),
        BoxKind::String => ("charsOfString".into(), true),
        BoxKind::Enum(ty) => (format!("{}_ordinal", class_name(types, ty)), false),
        _ => (format!("{}_value", kind.name()), false),
    }
}

/// The definitions with their conversions, after those of the predicates that convert.
pub fn converted(spec: &Spec, definitions: &[&Definition]) -> Vec<Definition> {
    let (mut converters, mut all) = (Vec::new(), Vec::new());
    for &definition in definitions {
        let bound = definition.body.all_conjuncts().into_iter().flat_map(Conjunct::binds);
        let taken = definition.inputs.iter().chain(&definition.outputs).chain(bound);
        let names = Names::avoiding(taken.filter_map(Term::name).map(String::from));
        let mut scope = Scope { spec, definitions, names, known: Vec::new(), said: Vec::new() };
        let body = scope.formula(&definition.body, &definition.outputs, &mut converters);
        all.push(Definition { body, ..definition.clone() });
    }
    converters.sort_unstable();
    converters.dedup();
    converters.into_iter().map(|class| converter(&spec.schema.types, class)).chain(all).collect()
}

fn converter_name(types: &Types, class: TypeId) -> String {
    format!("as_{}", identifier(&class_name(types, class).replace("[]", "_array")))
}

fn converter(types: &Types, class: TypeId) -> Definition {
    let [from, to] = ["from", "to"].map(|name| Term::new(Op::Var(name.into()), [], Ty::Ptr(class)));
    Definition {
        name: converter_name(types, class),
        comments: Vec::new(),
        inputs: vec![from.clone()],
        outputs: vec![to],
        body: Formula { conjuncts: Vec::new(), end: End::Return(vec![from]) },
    }
}

#[derive(Clone)]
struct Scope<'a> {
    spec: &'a Spec,
    definitions: &'a [&'a Definition],
    names: Names,
    /// Each term that has been given a variable, with that.
    known: Vec<(Term, Term)>,
    said: Vec<Conjunct>,
}

impl Scope<'_> {
    fn formula(&mut self, old: &Formula, outputs: &[Term], classes: &mut Vec<TypeId>) -> Formula {
        for conjunct in &old.conjuncts {
            let conjunct = self.conjunct(conjunct);
            self.said.push(conjunct);
        }
        let end = match &old.end {
            End::Return(values) => End::Return(self.passed(values, outputs)),
            End::Branch(test, then, otherwise) => {
                let test = self.term(test);
                let [then, otherwise] = [then, otherwise].map(|branch| {
                    Scope { said: Vec::new(), ..self.clone() }.formula(branch, outputs, classes)
                });
                End::Branch(test, then.into(), otherwise.into())
            }
        };
        let converted = self.known.iter().filter(|(term, _)| term.op == Op::Cast);
        classes.extend(converted.filter_map(|(term, _)| term.ty.target()));
        Formula { conjuncts: std::mem::take(&mut self.said), end }
    }

    fn conjunct(&mut self, old: &Conjunct) -> Conjunct {
        let mut new = old.clone();
        match &mut new {
            Conjunct::Holds { condition, .. } => *condition = self.term(condition),
            Conjunct::Object { contents, .. } => {
                contents.iter_mut().for_each(|(address, _)| *address = self.term(address));
            }
            Conjunct::Array { first, from, to, values } => {
                let types = &self.spec.schema.types;
                let held = element(&values.ty).and_then(Ty::target);
                let holds = |&array: &TypeId| match (types.element(array), held) {
                    (Some(item), Some(held)) => types.pointee(item) == Some(held),
                    (item, _) => item.is_some() && first.ty == Ty::Ptr(array),
                };
                let ty = types.ids().find(holds).map_or(first.ty.clone(), Ty::Ptr);
                (*first, *from, *to) = (self.exactly(first, &ty), self.term(from), self.term(to));
            }
            Conjunct::Call { name, inputs, .. } => {
                let callee = self.definitions.iter().find(|callee| callee.name == *name);
                *inputs = self.passed(inputs, callee.map_or(&[], |callee| &callee.inputs));
            }
            Conjunct::Text { .. } | Conjunct::Omitted(_) => {}
        }
        new
    }

    fn passed(&mut self, values: &[Term], params: &[Term]) -> Vec<Term> {
        values.iter().zip(params).map(|(value, param)| self.fitting(value, &param.ty)).collect()
    }

    fn fits(&self, from: &Ty, to: &Ty) -> bool {
        let classes = from.target().zip(to.target());
        classes.is_none_or(|(from, to)| self.spec.schema.types.extends(from, to))
    }

    /// As a `ty`, or as a subclass.
    fn fitting(&mut self, term: &Term, ty: &Ty) -> Term {
        if self.fits(&term.ty, ty) || term.op == Op::Null {
            self.term(term)
        } else {
            self.exactly(term, ty)
        }
    }

    /// As a `ty` itself, for where a type is inferred from it.
    fn exactly(&mut self, term: &Term, ty: &Ty) -> Term {
        let (types, mut term) = (&self.spec.schema.types, self.term(term));
        let Some(class) = ty.target().filter(|_| term.ty != *ty || term.op == Op::Null) else {
            return term;
        };
        let is_wider = self.fits(ty, &term.ty) && term.op != Op::Null;
        if !is_wider && !self.fits(&term.ty, ty) && term.op != Op::Null {
            let object = types.class_named("java.lang.Object").unwrap_or(class);
            term = self.exactly(&term, &Ty::Ptr(object));
        }
        let noun = term.name().unwrap_or("it");
        let wish = format!("{noun}_{}", class_name(types, class));
        let is_narrowed = term.op != Op::Null && !self.fits(&term.ty, ty);
        let cast = Term::new(Op::Cast, [term.clone()], ty.clone());
        let (name, input) = (converter_name(types, class), if is_narrowed { &cast } else { &term });
        self.bind(&cast, &wish, |output| Conjunct::Call {
            name,
            inputs: vec![input.clone()],
            outputs: vec![output],
        })
    }

    fn bind(&mut self, term: &Term, wish: &str, binder: impl FnOnce(Term) -> Conjunct) -> Term {
        if let Some((_, variable)) = self.known.iter().find(|(known, _)| known == term) {
            return variable.clone();
        }
        let variable = Term::new(Op::Var(self.names.fresh(&[wish])), [], term.ty.clone());
        self.said.push(binder(variable.clone()));
        self.known.push((term.clone(), variable.clone()));
        variable
    }

    fn term(&mut self, term: &Term) -> Term {
        let (schema, ty) = (&self.spec.schema, &term.ty);
        let args = match (&term.op, &term.args[..]) {
            (&Op::Symbol(symbol), _) if schema.types.class(schema.symbols[symbol].ty).is_some() => {
                return self.bind(term, schema.symbols[symbol].title(&schema.types), |value| {
                    Conjunct::Object {
                        pointer: term.clone(),
                        contents: vec![(term.clone(), value)],
                    }
                });
            }
            (Op::Member(member), [object]) => {
                let fields = object.ty.target().map_or(&[][..], |of| schema.types.fields(of));
                let is_hidden = fields.iter().any(|of| of.name == format!("super.{}", member.name));
                let convert = if is_hidden { Scope::exactly } else { Scope::fitting };
                vec![convert(self, object, &Ty::Ptr(member.record))]
            }
            (&Op::Unboxed(kind), [boxed]) => {
                let class =
                    schema.types.box_class(kind).filter(|_| contents(&schema.types, kind).1);
                vec![self.fitting(boxed, &class.map_or(boxed.ty.clone(), Ty::Ptr))]
            }
            (Op::Compare(_), [a, b]) if !self.fits(&b.ty, &a.ty) && self.fits(&a.ty, &b.ty) => {
                if b.op == Op::Null {
                    vec![self.term(a), b.clone()]
                } else {
                    vec![self.term(b), self.term(a)]
                }
            }
            (Op::Compare(_), [a, b]) => vec![self.term(a), self.fitting(b, &a.ty)],
            (Op::If, [test, a, b]) => {
                vec![self.term(test), self.exactly(a, ty), self.fitting(b, ty)]
            }
            (Op::List, items) => {
                items.iter().map(|item| self.exactly(item, element(ty).unwrap_or(ty))).collect()
            }
            (Op::Apply(Function::Mem | Function::IndexOf | Function::SetAdd), [item, list]) => {
                vec![self.exactly(item, element(&list.ty).unwrap_or(ty)), self.term(list)]
            }
            (_, args) => args.iter().map(|arg| self.term(arg)).collect(),
        };
        Term::new(term.op.clone(), args, ty.clone())
    }
}

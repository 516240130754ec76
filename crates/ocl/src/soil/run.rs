//! Runs statements on a diagram.

use heapwright_heap::{Budget, Halt};
use heapwright_shape::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use crate::check::{Checker, Globals, unknown};
use crate::diagram::Diagram;
use crate::eval::{Evaluator, Obstacle, objects};
use crate::expr::Body;
use crate::model::Model;
use crate::syntax::{Form, Parser, Source, Statement, Tail, Term, Word};
use crate::types::Type;
use crate::value::{Name, ObjectId, Value};

const MAX_CALLS: usize = 1000;
/// How often one `while` may go round.
const MAX_ROUNDS: u32 = 10_000_000;

#[derive(Debug)]
pub enum Error {
    Input(Box<Diagnostic>),
    Halted(Halt),
}

impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Error {
        Error::Input(diagnostic)
    }
}

pub(crate) fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T, Error> {
    Ok(crate::error(span, message)?)
}

pub(super) type Typed = (Value, Type);
type Frame = FxHashMap<Name, Typed>;

/// A diagram, with the variables of the script that builds it.
pub struct Shell<'a> {
    pub(super) model: &'a Model,
    budget: &'a Budget,
    pub diagram: Diagram,
    /// The derived associations into which it was told to insert.
    pub(super) ignored: std::collections::BTreeSet<Name>,
    pub(super) names: FxHashMap<Name, ObjectId>,
    /// For each class, the number in the last name that was made up.
    pub(super) numbers: FxHashMap<Name, usize>,
    frame: Frame,
    /// Those of the callers.
    outer: Vec<Frame>,
}

impl Globals for Shell<'_> {
    fn variable(&self, name: &str) -> Option<Typed> {
        let (value, ty) = self.frame.get(name)?;
        let is_gone = matches!(value, Value::Object(object) if !self.diagram.is_alive(*object));
        Some((if is_gone { Value::Undefined } else { value.clone() }, ty.clone()))
    }

    fn object(&self, name: &str) -> Option<Typed> {
        let object = *self.names.get(name)?;
        let value =
            if self.diagram.is_alive(object) { Value::Object(object) } else { Value::Undefined };
        Some((value, Type::Class(self.diagram.object(object).class)))
    }
}

impl Model {
    /// An expression without variables, which is `span` of `file`.
    pub fn expression(&self, file: &str, span: Span) -> Result<Body, Box<Diagnostic>> {
        Checker::new(self, None).body(&parse(file, span)?, None)
    }
}

fn parse(file: &str, span: Span) -> crate::Checked<Term> {
    let mut parser = Parser::new(file, span)?;
    let term = parser.expression()?;
    parser.finish().map(|()| term)
}

impl<'a> Shell<'a> {
    pub fn new(model: &'a Model, budget: &'a Budget) -> Self {
        let (ignored, names, numbers, frame) = Default::default();
        Shell {
            model,
            budget,
            diagram: Diagram::default(),
            ignored,
            names,
            numbers,
            frame,
            outer: Vec::new(),
        }
    }

    /// The objects of the diagram go by their names.
    pub fn on(model: &'a Model, diagram: Diagram, budget: &'a Budget) -> Self {
        let names = diagram.objects().map(|(id, object)| (object.name.clone(), id)).collect();
        Shell { diagram, names, ..Shell::new(model, budget) }
    }

    /// Runs what follows a `!`, which is `span` of `file`.
    pub fn execute(&mut self, file: &str, span: Span) -> Result<(), Error> {
        let statement = Parser::new(file, span)?.command()?;
        self.run(&statement)
    }

    /// Evaluates what follows a `?`.
    pub fn query(&self, file: &str, span: Span) -> Result<Typed, Error> {
        self.evaluate(&parse(file, span)?, None)
    }

    pub(super) fn exists(&self, name: &str) -> bool {
        self.names.get(name).is_some_and(|&object| self.diagram.is_alive(object))
    }

    pub(super) fn compute(&self, body: &Body, args: &[Value]) -> Result<Value, Error> {
        let mut evaluator = Evaluator::new(self.model, &self.diagram, self.budget);
        let value = evaluator.run(body, args).map_err(Error::Halted)?;
        match evaluator.obstacle {
            Some(Obstacle::Overfull(span)) if !value.is_known() => {
                refuse(span, "this leads to several objects, where one is allowed")
            }
            Some(Obstacle::Limit(what, span)) if !value.is_known() => {
                refuse(span, format!("this is not modelled: {what}"))
            }
            _ => Ok(value),
        }
    }

    pub(super) fn evaluate(&self, term: &Term, wanted: Option<&Type>) -> Result<Typed, Error> {
        let body = Checker::new(self.model, Some(self)).body(term, wanted)?;
        Ok((self.compute(&body, &[])?, body.expr.ty.clone()))
    }

    pub(super) fn source(
        &mut self,
        source: &Source,
        wanted: Option<&Type>,
    ) -> Result<Typed, Error> {
        let (span, (value, ty)) = match source {
            Source::New(new) => (new.class.span, self.create(new)?),
            Source::Term(term) => match self.call(term)? {
                Some(result) => (term.span, result),
                None => return self.evaluate(term, wanted),
            },
        };
        match wanted.filter(|wanted| !self.model.conforms(&ty, wanted)) {
            Some(wanted) => refuse(span, format!("expected `{}`", self.model.spell_type(wanted))),
            None => Ok((value, ty)),
        }
    }

    pub(super) fn one_object(value: Value, span: Span) -> Result<ObjectId, Error> {
        if let Value::Object(object) = value {
            Ok(object)
        } else {
            refuse(span, "this is not an object")
        }
    }

    fn is_true(&self, term: &Term) -> Result<bool, Error> {
        Ok(self.evaluate(term, Some(&Type::Boolean))?.0 == Value::Bool(true))
    }

    fn run(&mut self, statement: &Statement) -> Result<(), Error> {
        self.budget.check().map_err(Error::Halted)?;
        match statement {
            Statement::Block(declared, all) => {
                for (name, ty) in declared {
                    self.frame
                        .insert(name.text.clone(), (Value::Undefined, self.model.resolve(ty)?));
                }
                all.iter().try_for_each(|statement| self.run(statement))?;
            }
            Statement::Call(term) => {
                if self.call(term)?.is_none() {
                    return refuse(
                        term.span,
                        "this is no statement, nor a call of an operation with a body",
                    );
                }
            }
            Statement::Assign((name, ty), source) => {
                let wanted = ty.as_ref().map(|ty| self.model.resolve(ty)).transpose()?;
                let (value, ty) = self.source(source, wanted.as_ref())?;
                self.frame.insert(name.text.clone(), (value, wanted.unwrap_or(ty)));
            }
            Statement::Set(object, name, source) => self.set(object, name, source)?,
            Statement::New(new) => _ = self.create(new)?,
            Statement::Destroy(terms) => {
                for term in terms {
                    match self.evaluate(term, None)?.0 {
                        Value::Collection(all) => {
                            objects(&all.items).for_each(|object| self.diagram.destroy(object))
                        }
                        one => self.diagram.destroy(Self::one_object(one, term.span)?),
                    }
                }
            }
            // USE takes such a link, and then never follows it.
            Statement::Insert(name, _)
                if self
                    .model
                    .association_named(&name.text)
                    .is_some_and(|id| !self.model.associations[id].is_stored()) =>
            {
                self.ignored.insert(name.text.clone());
            }
            Statement::Insert(name, ends) => {
                let link = self.link(name, ends)?;
                self.insert(link, None, name)?;
            }
            Statement::Delete(name, ends) => {
                let link = self.link(name, ends)?;
                let Some(number) = self.diagram.find(&link) else {
                    return refuse(name.span, "there is no such link");
                };
                self.diagram.delete(number);
            }
            Statement::If(test, then, otherwise) => {
                self.run(if self.is_true(test)? { then } else { otherwise })?
            }
            Statement::For(name, range, body) => self.each(name, range, body)?,
            Statement::While(test, body) => {
                for _ in 0..MAX_ROUNDS {
                    if !self.is_true(test)? {
                        return Ok(());
                    }
                    self.run(body)?;
                }
                return refuse(test.span, "this loop goes round over ten million times");
            }
            Statement::Enter(object, name, args) => _ = self.enter(object, name, args)?,
            Statement::Exit => self.leave(),
        }
        Ok(())
    }

    fn each(&mut self, name: &Word, range: &Term, body: &Statement) -> Result<(), Error> {
        let (all, ty) = self.evaluate(range, None)?;
        let Some((_, element)) = ty.collection() else {
            return refuse(range.span, "this is not a collection");
        };
        let Value::Collection(all) = all else { return Ok(()) };
        for item in self.model.in_order(&all, &self.diagram) {
            self.frame.insert(name.text.clone(), (item, element.clone()));
            self.run(body)?;
        }
        Ok(())
    }

    fn set(&mut self, object: &Term, name: &Word, source: &Source) -> Result<(), Error> {
        let (model, object) =
            (self.model, Self::one_object(self.evaluate(object, None)?.0, object.span)?);
        let class = self.diagram.object(object).class;
        let stored = || model.stored(class).map(|(slot, id)| (slot, &model.attributes[id]));
        let Some((slot, attribute)) = stored().find(|(_, attribute)| attribute.name == name.text)
        else {
            let message = format!(
                "`{}` has no attribute `{}` that can be set",
                model.classes[class].name, name.text
            );
            return Ok(unknown(message, name, stored().map(|(_, attribute)| &attribute.name))?);
        };
        let (value, _) = self.source(source, Some(&attribute.ty))?;
        self.diagram.set(object, slot, value);
        Ok(())
    }

    /// Gives the operation's number.
    fn enter(&mut self, object: &Term, name: &Word, args: &[Term]) -> Result<usize, Error> {
        let (model, own) =
            (self.model, Self::one_object(self.evaluate(object, None)?.0, object.span)?);
        let id = model.operation_named(self.diagram.object(own).class, &name.text);
        let Some(id) = id.filter(|&id| model.operations[id].params.len() == args.len()) else {
            return refuse(
                name.span,
                format!("there is no operation `{}` that takes these arguments", name.text),
            );
        };
        if self.outer.len() == MAX_CALLS {
            return refuse(name.span, format!("calls may be {MAX_CALLS} deep"));
        }
        let mut frame = Frame::from_iter([(
            "self".into(),
            (Value::Object(own), Type::Class(model.operations[id].class)),
        )]);
        for (arg, (name, ty)) in args.iter().zip(&model.operations[id].params) {
            frame.insert(name.clone(), (self.evaluate(arg, Some(ty))?.0, ty.clone()));
        }
        self.outer.push(std::mem::replace(&mut self.frame, frame));
        Ok(id)
    }

    fn leave(&mut self) {
        self.outer.pop().into_iter().for_each(|outer| self.frame = outer);
    }

    /// Runs the term, if it calls an operation whose body is a statement.
    fn call(&mut self, term: &Term) -> Result<Option<Typed>, Error> {
        let (model, Form::Property(property)) = (self.model, &term.form) else { return Ok(None) };
        let (Some(object), Tail::Call(args), name) =
            (&property.source, &property.tail, &property.name)
        else {
            return Ok(None);
        };
        if !model.operations.iter().any(|own| own.name == name.text && own.statement.is_some()) {
            return Ok(None);
        }
        let Value::Object(own) = self.evaluate(object, None)?.0 else { return Ok(None) };
        let lineage = &model.classes[self.diagram.object(own).class].lineage;
        let operation = &model.operations[self.enter(object, name, args)?];
        let is_guarded = lineage.iter().any(|&class| model.classes[class].has_protocol)
            || model.operations.iter().any(|own| {
                own.name == name.text && lineage.contains(&own.class) && own.has_contract
            });
        let ran = match &operation.statement {
            Some(_) if is_guarded => refuse(
                name.span,
                "this is not modelled: a call that a pre- or postcondition or a state machine may refuse",
            ),
            Some(statement) => self.run(statement).map(|()| {
                let result = self.variable("result").map(|(value, _)| value).unwrap_or_default();
                Some((result, operation.result.clone().unwrap_or(Type::Void)))
            }),
            None => Ok(None),
        };
        self.leave();
        ran
    }
}

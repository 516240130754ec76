//! Resolves names and checks types. This file declares classes, and then has each body checked.

mod association;
mod expression;
mod key;
mod operator;
mod property;
mod query;

use std::rc::Rc;

pub use association::lower_first;
pub use expression::{Checker, Globals};
use heapwright_shape::Diagnostic;

use crate::expr::Iterator;
use crate::model::{Attribute, Class, ClassId, Enum, Invariant, Model, Operation};
use crate::syntax::{ClassText, File, InvariantText, Params, TypeName, Word};
use crate::types::Type;
use crate::value::Name;
use crate::{Checked, error};

const MAX_ERRORS: usize = 20;
const MAX_CLASSES: usize = 5000;

pub fn model(file: File) -> Result<Model, Vec<Diagnostic>> {
    let mut model = Model { name: file.name.clone(), ..Model::default() };
    model.declare(&file).map_err(|error| vec![*error])?;
    let errors = model.define(&file);
    if !errors.is_empty() {
        return Err(errors.into_iter().take(MAX_ERRORS).collect());
    }
    model.rules = crate::rules::list(&model, &file);
    let bodies = model.operations.iter().filter(|operation| operation.statement.is_some()).count();
    let skipped = [
        (file.classes.iter().map(|class| class.machines).sum(), "state machine", "state machines"),
        (bodies, "operation body", "operation bodies"),
        (file.contracts.len(), "pre- or postcondition", "pre- and postconditions"),
        (file.signals, "signal", "signals"),
    ];
    let skipped = skipped.into_iter().filter(|(count, ..)| *count > 0);
    let skipped = Vec::from_iter(
        skipped
            .map(|(count, one, many)| format!("{count} {}", if count == 1 { one } else { many })),
    );
    if !skipped.is_empty() {
        model
            .notes
            .push(format!("skipped, as they do not bear on instances: {}", skipped.join(", ")));
    }
    Ok(model)
}

fn twice<T>(name: &Word) -> Checked<T> {
    error(name.span, format!("`{}` is declared twice", name.text))
}

pub(crate) fn unknown<T, S: AsRef<str>>(
    message: String,
    name: &Word,
    known: impl IntoIterator<Item = S>,
) -> Checked<T> {
    Err(Diagnostic::error(name.span, message).suggest(&name.text, known).into())
}

impl Model {
    pub(crate) fn resolve(&self, name: &TypeName) -> Checked<Type> {
        match name {
            TypeName::Named(word) => self.types.get(&word.text).cloned().map_or_else(
                || {
                    let known = std::collections::BTreeSet::from_iter(self.types.keys());
                    unknown(format!("there is no type `{}`", word.text), word, known)
                },
                Ok,
            ),
            TypeName::Collection(kind, element) => Ok(Type::many(*kind, self.resolve(element)?)),
            TypeName::Tuple(parts) => Ok(Type::Tuple(self.resolve_params(parts)?.into())),
        }
    }

    fn resolve_params(&self, params: &Params) -> Checked<Vec<(Name, Type)>> {
        let mut all: Vec<(Name, Type)> = Vec::new();
        for (name, ty) in params {
            if all.iter().any(|(other, _)| *other == name.text) {
                return twice(name);
            }
            all.push((name.text.clone(), self.resolve(ty)?));
        }
        Ok(all)
    }

    pub(crate) fn resolve_class(&self, name: &Word) -> Checked<ClassId> {
        let known = self.classes.iter().map(|class| &class.name);
        self.class_named(&name.text)
            .map_or_else(|| unknown(format!("there is no class `{}`", name.text), name, known), Ok)
    }

    fn name_type(&mut self, name: &Word, ty: Type) -> Checked<()> {
        if self.types.len() > MAX_CLASSES {
            return error(name.span, format!("a model may have {MAX_CLASSES} types"));
        }
        // The UML metamodel has a class of this name, which as a type still means the built-in one.
        if self.types.get(&name.text) == Some(&Type::Unlimited) {
            return Ok(());
        }
        self.types.insert(name.text.clone(), ty).map_or(Ok(()), |_| twice(name))
    }

    fn declare(&mut self, file: &File) -> Checked<()> {
        self.types.extend(Type::BASIC.map(|(name, ty)| (name.into(), ty)));
        for (name, words) in &file.enums {
            self.name_type(name, Type::Enum(self.enums.len() as u32))?;
            let mut seen = rustc_hash::FxHashSet::default();
            words.iter().find(|word| !seen.insert(&word.text)).map_or(Ok(()), twice)?;
            let literals = words.iter().map(|word| word.text.clone()).collect();
            self.enums.push(Enum { name: name.text.clone(), literals });
        }
        for text @ ClassText { name, .. } in &file.classes {
            self.name_type(name, Type::Class(self.classes.len()))?;
            self.classes.push(Class {
                name: name.text.clone(),
                span: name.span,
                is_abstract: text.is_abstract,
                is_data: text.is_data,
                has_protocol: text.machines > 0,
                ..Class::default()
            });
        }
        self.inherit(file)?;
        // A class comes after those that it inherits from.
        let mut order = Vec::from_iter(0..self.classes.len());
        order.sort_by_key(|&class| self.classes[class].lineage.len());
        for &class in &order {
            self.declare_members(class, &file.classes[class])?;
        }
        for (class, name) in &file.contracts {
            let class = self.resolve_class(class)?;
            let operation = self.operation_named(class, &name.text);
            operation.into_iter().for_each(|id| self.operations[id].has_contract = true);
        }
        self.declare_associations(file)
    }

    fn inherit(&mut self, file: &File) -> Checked<()> {
        let parents =
            |text: &ClassText| text.parents.iter().map(|name| self.resolve_class(name)).collect();
        let parents = file.classes.iter().map(parents).collect::<Checked<Vec<Vec<_>>>>()?;
        for (class, text) in file.classes.iter().enumerate() {
            let (mut lineage, mut seen, mut done) = (vec![class], vec![false; parents.len()], 0);
            while let Some(&at) = lineage.get(done) {
                for &parent in &parents[at] {
                    if parent == class {
                        return error(
                            text.name.span,
                            format!("`{}` inherits from itself", text.name.text),
                        );
                    } else if !std::mem::replace(&mut seen[parent], true) {
                        lineage.push(parent);
                    }
                }
                done += 1;
            }
            let sort = |text: &ClassText| (text.is_data, text.is_association);
            let odd = parents[class].iter().position(|&at| sort(&file.classes[at]) != sort(text));
            if let Some(name) = odd.map(|at| &text.parents[at]) {
                return error(name.span, format!("`{}` is another sort of classifier", name.text));
            }
            self.classes[class].lineage = lineage;
        }
        Ok(())
    }

    fn declare_members(&mut self, class: ClassId, text: &ClassText) -> Checked<()> {
        let above = self.classes[class].lineage[1..].iter();
        let inherited = above.flat_map(|&above| &self.classes[above].attributes).copied();
        let inherited = std::collections::BTreeSet::from_iter(inherited);
        self.classes[class].attributes.extend(inherited);
        for attribute in &text.attributes {
            if self.attribute_named(class, &attribute.name.text).is_some() {
                return twice(&attribute.name);
            }
            self.add_attribute(
                class,
                &attribute.name.text,
                self.resolve(&attribute.ty)?,
                attribute.is_derived,
            );
        }
        for operation in &text.operations {
            let params = self.resolve_params(&operation.params)?;
            if text.is_data && operation.name.text == text.name.text {
                for (name, ty) in params {
                    let known = self.attribute_named(class, &name);
                    let attribute =
                        known.unwrap_or_else(|| self.add_attribute(class, &name, ty, false));
                    self.classes[class].constructor.push(attribute);
                }
                continue;
            }
            let overridden =
                self.operation_named(class, &operation.name.text).map(|id| &self.operations[id]);
            if overridden.is_some_and(|other| other.class == class) {
                return twice(&operation.name);
            } else if overridden.is_some_and(|other| other.params.len() != params.len()) {
                return error(
                    operation.name.span,
                    "the operation that this overrides has other parameters",
                );
            }
            self.classes[class].operations.push(self.operations.len());
            self.operations.push(Operation {
                name: operation.name.text.clone(),
                class,
                params,
                result: operation.result.as_ref().map(|ty| self.resolve(ty)).transpose()?,
                body: None,
                is_query: operation.query.is_some(),
                statement: operation.statement.clone().map(Rc::new),
                has_contract: false,
            });
        }
        Ok(())
    }

    fn add_attribute(&mut self, class: ClassId, name: &Name, ty: Type, is_derived: bool) -> usize {
        self.classes[class].attributes.push(self.attributes.len());
        self.attributes.push(Attribute { name: name.clone(), class, ty, is_derived, body: None });
        self.attributes.len() - 1
    }

    fn define(&mut self, file: &File) -> Vec<Diagnostic> {
        let mut outcomes = Vec::new();
        for (class, text) in file.classes.iter().enumerate() {
            for attribute in &text.attributes {
                let id = self.attribute_named(class, &attribute.name.text);
                let Some((id, term)) = id.zip(attribute.body.as_ref()) else { continue };
                let body =
                    Checker::within(self, class, &[]).body(term, Some(&self.attributes[id].ty));
                outcomes.push(body.map(|body| self.attributes[id].body = Some(body)));
            }
            for operation in &text.operations {
                let id = self.operation_named(class, &operation.name.text);
                let Some((id, term)) = id.zip(operation.query.as_ref()) else { continue };
                let Operation { params, result, .. } = &self.operations[id];
                let body = Checker::within(self, class, params).body(term, result.as_ref());
                outcomes.push(body.map(|body| {
                    self.operations[id].result.get_or_insert(body.expr.ty.clone());
                    self.operations[id].body = Some(body);
                }));
            }
        }
        outcomes.extend(self.define_ends(file));
        let mut unnamed = 0;
        for text in &file.invariants {
            unnamed += usize::from(text.name.is_none());
            outcomes.push(
                self.invariant(text, unnamed).map(|invariant| self.invariants.push(invariant)),
            );
        }
        outcomes.into_iter().filter_map(Result::err).map(|error| *error).collect()
    }

    fn invariant(&self, text: &InvariantText, unnamed: usize) -> Checked<Invariant> {
        let class = self.resolve_class(&text.class)?;
        let name =
            text.name.as_ref().map_or(format!("inv{unnamed}").into(), |name| name.text.clone());
        if let Some(word) = &text.name
            && self.invariants.iter().any(|other| other.class == class && other.name == name)
        {
            return twice(word);
        }
        let mut names = Vec::from_iter(text.variables.iter().map(|word| word.text.clone()));
        names.extend(names.is_empty().then(|| "self".into()));
        let (kind, given) =
            if text.is_existential { (Iterator::Exists, 0) } else { (Iterator::ForAll, 1) };
        let body = Checker::new(self, None).quantified(class, &names, (kind, given), &text.body)?;
        Ok(Invariant { name, class, is_existential: text.is_existential, body })
    }
}

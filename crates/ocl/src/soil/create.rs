//! Makes the objects and links that statements ask for.

use heapwright_shape::Span;

use super::run::{Error, Shell, Typed, refuse};
use crate::check::unknown;
use crate::diagram::{Link, Objects};
use crate::model::AssociationId;
use crate::syntax::{New, Participant, Source, Word};
use crate::types::Type;
use crate::value::{Name, ObjectId, Value};

const MAX_OBJECTS: usize = 20_000_000;

impl Shell<'_> {
    pub(super) fn create(&mut self, new: &New) -> Result<Typed, Error> {
        let (model, word) = (self.model, &new.class);
        let class = model.resolve_class(word)?;
        let name = match &new.name {
            Some(term) => match self.evaluate(term, Some(&Type::String))?.0 {
                Value::Text(name) if self.exists(&name) => {
                    return refuse(term.span, format!("`{name}` exists already"));
                }
                Value::Text(name) if is_name(&name) => Some(name),
                _ => return refuse(term.span, "this is not a name for an object"),
            },
            None => None,
        };
        let object = if model.classes[class].association.is_some() {
            let link = self.link(word, &new.between)?;
            self.insert(link, name, word)?.unwrap_or_default()
        } else if new.between.is_empty() {
            self.add(class, name, word.span)?
        } else {
            return refuse(word.span, format!("`{}` is not an association class", word.text));
        };
        Ok((Value::Object(object), Type::Class(class)))
    }

    fn add(&mut self, id: usize, name: Option<Name>, span: Span) -> Result<ObjectId, Error> {
        let (model, class) = (self.model, &self.model.classes[id]);
        if !class.has_objects() {
            return refuse(
                span,
                format!("`{}` is abstract or a data type, so it has no objects", class.name),
            );
        } else if self.diagram.capacity() == MAX_OBJECTS {
            return refuse(span, "a diagram may have twenty million objects");
        }
        let name = name.unwrap_or_else(|| {
            loop {
                let number = self.numbers.entry(class.name.clone()).or_default();
                *number += 1;
                let name = Name::from(format!("{}{number}", class.name));
                if !self.exists(&name) {
                    break name;
                }
            }
        });
        let object = self.diagram.create(model, name.clone(), id);
        self.names.insert(name, object);
        for (slot, attribute) in model.stored(id) {
            if let Some(body) = &model.attributes[attribute].body {
                let value = self.compute(body, &[Value::Object(object)])?;
                self.diagram.set(object, slot, value);
            }
        }
        Ok(object)
    }

    pub(super) fn association(&self, name: &Word) -> Result<AssociationId, Error> {
        let all = &self.model.associations;
        match self.model.association_named(&name.text) {
            Some(id) if all[id].is_stored() => Ok(id),
            Some(_) => refuse(
                name.span,
                format!("`{}` is derived, so its links cannot be changed", name.text),
            ),
            None => Ok(unknown(
                format!("there is no association `{}`", name.text),
                name,
                all.iter().map(|own| &own.name),
            )?),
        }
    }

    pub(super) fn link(&mut self, name: &Word, given: &[Participant]) -> Result<Link, Error> {
        let association = self.association(name)?;
        let ends = &self.model.associations[association].ends;
        if given.len() != ends.len() {
            return refuse(
                name.span,
                format!("a link of `{}` has {} objects", name.text, ends.len()),
            );
        }
        let mut link =
            Link { association, ends: Objects::new(), qualifiers: Vec::new(), object: None };
        for (end, (object, qualifiers)) in ends.iter().zip(given) {
            let span = if let Source::Term(term) = object { term.span } else { name.span };
            let object = Self::one_object(self.source(object, None)?.0, span)?;
            let class = self.diagram.object(object).class;
            if !self.model.is_a(class, end.class) {
                let [wanted, found] =
                    [end.class, class].map(|class| &self.model.classes[class].name);
                return refuse(
                    span,
                    format!("the end `{}` takes a `{wanted}`, and this is a `{found}`", end.role),
                );
            } else if qualifiers.len() != end.qualifiers.len() {
                return refuse(
                    span,
                    format!(
                        "the number of qualifiers at `{}` is {}",
                        end.role,
                        end.qualifiers.len()
                    ),
                );
            }
            link.ends.push(object);
            for (given, (_, ty)) in qualifiers.iter().zip(&end.qualifiers) {
                link.qualifiers.push(self.source(given, Some(ty))?.0);
            }
        }
        Ok(link)
    }

    /// Gives the link's object, if it is one.
    pub(super) fn insert(
        &mut self,
        mut link: Link,
        name: Option<Name>,
        word: &Word,
    ) -> Result<Option<ObjectId>, Error> {
        if self.diagram.find(&link).is_some() {
            return refuse(word.span, "this link exists already");
        }
        let class = self.model.associations[link.association].class;
        let object = class.map(|class| self.add(class, name, word.span)).transpose()?;
        link.object = object;
        self.diagram.insert(link);
        Ok(object)
    }
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || "_$".contains(c))
}

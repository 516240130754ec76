//! Checks what follows a `.` or a `->`, and names that stand alone.

use std::rc::Rc;

use heapwright_shape::{Diagnostic, Span};

use super::{Checker, unknown};
use crate::expr::{Expr, Iterator, Node, Operator, Test};
use crate::model::ClassId;
use crate::syntax::{Form, Property, Tail, Term, Word};
use crate::types::{Kind, Type, part};
use crate::value::{Name, Value};
use crate::{Checked, error};

/// USE has these, but they have no meaning for one object diagram.
const NOT_MODELLED: [&str; 6] =
    ["oclInState", "oclIsInState", "oclIsNew", "byUseId", "useToId", "shuffle"];

fn bare_name(term: &Term) -> Option<&Word> {
    match &term.form {
        Form::Property(property) if property.source.is_none() => {
            matches!(&property.tail, Tail::Plain(lists) if lists.is_empty())
                .then_some(&property.name)
        }
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn property(&mut self, property: &Property, span: Span) -> Checked<Rc<Expr>> {
        let name = &property.name;
        if NOT_MODELLED.contains(&&*name.text) {
            return error(name.span, format!("`{}` is not modelled", name.text));
        }
        let Some(source) = &property.source else { return self.alone(property, span) };
        if let Some(class) = bare_name(source).filter(|_| &*name.text == "allInstances") {
            if self.model.class_named(&class.text).is_none()
                && self.model.association_named(&class.text).is_some()
            {
                return error(span, "`allInstances` of an association is not modelled");
            }
            return Ok(self.all_instances(self.model.resolve_class(class)?, span));
        }
        let source = self.check(source)?;
        self.on(source, property.arrow, property, span)
    }

    pub(super) fn all_instances(&self, class: ClassId, span: Span) -> Rc<Expr> {
        Expr::new(Node::AllInstances(class), Type::many(Kind::Set, Type::Class(class)), span)
    }

    fn alone(&mut self, property: &Property, span: Span) -> Checked<Rc<Expr>> {
        let Property { name, tail, .. } = property;
        if let Tail::Plain(_) = tail {
            if let Some(slot) = self.scope.iter().rposition(|(own, _)| *own == name.text) {
                return Ok(self.variable(slot, span));
            }
            let global = self
                .globals
                .and_then(|all| all.variable(&name.text).or_else(|| all.object(&name.text)));
            if let Some((value, ty)) = global {
                return Ok(Expr::new(Node::Constant(value), ty, span));
            }
        } else if let (Tail::Call(args), Some(class)) = (tail, self.model.class_named(&name.text))
            && self.model.classes[class].is_data
        {
            let params = self.model.classes[class]
                .constructor
                .iter()
                .map(|&at| &self.model.attributes[at].ty);
            let args = self.arguments(name, args, params.collect())?;
            return Ok(Expr::new(Node::Construct(class, args), Type::Class(class), span));
        }
        // USE looks only at the innermost, and OCL goes on outward.
        let has_it = |&slot: &usize| self.members(&self.scope[slot].1).contains(&name.text);
        let mut outward = self.implicit.iter().rev().copied();
        match outward.clone().find(has_it).or(outward.next()) {
            Some(slot) => {
                let source = self.variable(slot, name.span);
                let arrow = source.ty.collection().is_some();
                self.on(source, arrow, property, span)
            }
            None => {
                let known = self.scope.iter().map(|(name, _)| name);
                unknown(format!("there is no variable or object `{}`", name.text), name, known)
            }
        }
    }

    fn members(&self, ty: &Type) -> Vec<Name> {
        let model = self.model;
        match *ty {
            Type::Tuple(ref parts) => parts.iter().map(|(name, _)| name.clone()).collect(),
            Type::Class(id) => {
                let class = &model.classes[id];
                let attributes = class.attributes.iter().map(|&at| &model.attributes[at].name);
                let operations = class.lineage.iter().flat_map(|&at| &model.classes[at].operations);
                let ends = class.association.iter().flat_map(|&at| &model.associations[at].ends);
                let named = attributes.chain(operations.map(|&at| &model.operations[at].name));
                let named = named.chain(ends.map(|end| &end.role)).cloned();
                named.chain(model.roles(id).map(|(role, _)| role)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn on(
        &mut self,
        source: Rc<Expr>,
        arrow: bool,
        property: &Property,
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let Property { name, tail, .. } = property;
        let element = source.ty.collection().map(|(_, element)| element.clone());
        match (tail, element) {
            (Tail::Query(binders, body), _) => {
                self.query(self.as_many(source), name, binders, body, span)
            }
            (Tail::Iterate(binders, total, start, body), _) => {
                self.iterate(self.as_many(source), binders, (total, start), body, span)
            }
            (_, Some(element)) if !arrow => {
                let slot = self.bind("".into(), element);
                let body = self.member(self.variable(slot, source.span), property, span, true);
                self.scope.pop();
                self.iteration(Iterator::Collect, source, slot, body?, span)
            }
            (Tail::Type(_), _) if !name.text.starts_with("select") => {
                self.member(source, property, span, false)
            }
            (_, None) if arrow && source.ty == Type::Void && !matches!(tail, Tail::Type(_)) => {
                let none = Node::Constant(Value::many(Kind::Bag, Vec::new()));
                self.member(
                    Expr::new(none, Type::many(Kind::Bag, Type::Void), span),
                    property,
                    span,
                    false,
                )
            }
            _ if arrow => self.member(self.as_many(source), property, span, false),
            _ => self.member(source, property, span, false),
        }
    }

    /// Before a `->`, an object is a set of one.
    fn as_many(&self, source: Rc<Expr>) -> Rc<Expr> {
        let Type::Class(_) = source.ty else { return source };
        let (ty, span) = (Type::many(Kind::Set, source.ty.clone()), source.span);
        Expr::new(Node::Apply(Operator::AsOne, vec![source]), ty, span)
    }

    fn member(
        &mut self,
        source: Rc<Expr>,
        property: &Property,
        span: Span,
        is_each: bool,
    ) -> Checked<Rc<Expr>> {
        let (name, model) = (&property.name, self.model);
        let mut args = Vec::new();
        match (&property.tail, &source.ty) {
            (Tail::Type(ty), _) => return self.test(source, name, model.resolve(ty)?, span),
            (Tail::Plain(_), Type::Tuple(parts))
                if let Some(ty) = part(parts, &name.text).cloned() =>
            {
                return Ok(Expr::new(Node::Part(source, name.text.clone()), ty, span));
            }
            (Tail::Plain(lists), &Type::Class(class)) => {
                if let Some(id) = model.attribute_named(class, &name.text) {
                    return Ok(Expr::new(
                        Node::Attribute(source, id),
                        model.attributes[id].ty.clone(),
                        span,
                    ));
                } else if let Some(found) = self.navigation(&source, class, name, lists, span)? {
                    return Ok(found);
                }
            }
            (Tail::Call(args), &Type::Class(class))
                if let Some(id) = model.operation_named(class, &name.text) =>
            {
                return self.call(id, source, name, args, span);
            }
            (Tail::Call(given), _) => args = self.check_all(given)?,
            _ => {}
        }
        let (ty, is_call) = (source.ty.clone(), matches!(property.tail, Tail::Call(_)));
        args.insert(0, source);
        if super::operator::is_named(&name.text) && (is_call || !matches!(ty, Type::Class(_))) {
            return self.operator(name, args, span).map_err(|error| match is_each {
                true => error
                    .help("`.` applies this to each element, and `->` to the collection")
                    .into(),
                false => error,
            });
        }
        self.operator(name, args, span).map_err(|_| {
            let (members, spelt) = (self.members(&ty), model.spell_type(&ty));
            let message = match members.contains(&name.text) {
                true if is_call => {
                    format!("`{}` is not an operation, so it takes no parentheses", name.text)
                }
                true => format!("`{}` is an operation, so it needs parentheses", name.text),
                false if property.source.is_none() => {
                    format!("`{}` is no variable, nor a property of `{spelt}`", name.text)
                }
                false => format!("`{spelt}` has no property `{}`", name.text),
            };
            let variables =
                self.scope.iter().filter(|_| property.source.is_none()).map(|(name, _)| &**name);
            let known =
                members.iter().map(|name| &**name).chain(variables).chain(super::operator::names());
            Diagnostic::error(name.span, message)
                .suggest(&name.text, known.filter(|known| **known != *name.text))
                .into()
        })
    }

    fn arguments(
        &mut self,
        name: &Word,
        args: &[Term],
        params: Vec<&Type>,
    ) -> Checked<Vec<Rc<Expr>>> {
        if args.len() != params.len() {
            let types =
                Vec::from_iter(params.iter().map(|ty| self.model.spell_type(ty))).join(", ");
            return error(name.span, format!("`{}` takes ({types})", name.text));
        }
        args.iter().zip(params).map(|(arg, ty)| self.expect(arg, ty)).collect()
    }

    fn call(
        &mut self,
        id: usize,
        source: Rc<Expr>,
        name: &Word,
        args: &[Term],
        span: Span,
    ) -> Checked<Rc<Expr>> {
        let operation = &self.model.operations[id];
        let Some(result) = operation.result.clone().filter(|_| operation.is_query) else {
            return error(
                name.span,
                format!("`{}` is not a query with a result type, so OCL cannot call it", name.text),
            );
        };
        let mut args =
            self.arguments(name, args, operation.params.iter().map(|(_, ty)| ty).collect())?;
        args.insert(0, source);
        Ok(Expr::new(Node::Call(id, args), result, span))
    }

    fn navigation(
        &mut self,
        source: &Rc<Expr>,
        class: ClassId,
        name: &Word,
        mut lists: &[Vec<Term>],
        span: Span,
    ) -> Checked<Option<Rc<Expr>>> {
        let model = self.model;
        for association in
            model.classes[class].lineage.iter().filter_map(|&at| model.classes[at].association)
        {
            let ends = &model.associations[association].ends;
            if let Some(end) = ends.iter().position(|end| end.role == name.text) {
                return Ok(Some(Expr::new(
                    Node::LinkEnd(source.clone(), end),
                    Type::Class(ends[end].class),
                    span,
                )));
            }
        }
        let mut steps = Vec::from_iter(
            model.roles(class).filter(|(role, _)| *role == name.text).map(|(_, step)| step),
        );
        let Some(&nearest) = steps.first() else { return Ok(None) };
        steps.retain(|step| (step.association, step.to) == (nearest.association, nearest.to));
        let ends = &model.associations[nearest.association].ends;
        let mut step = nearest;
        if steps.len() > 1 {
            let role = lists.split_off_first().and_then(|list| bare_name(list.first()?));
            let named = steps
                .iter()
                .find(|step| role.is_some_and(|role| role.text == ends[step.from].role));
            let Some(&named) = named else {
                let roles =
                    steps.iter().map(|step| format!("`{}[{}]`", name.text, ends[step.from].role));
                let roles = Vec::from_iter(roles).join(" or ");
                return error(name.span, format!("say which end this starts from: {roles}"));
            };
            step = named;
        }
        let wanted = ends[step.from].qualifiers.iter().map(|(_, ty)| ty).collect();
        let qualifiers = match lists {
            [] => Vec::new(),
            [list] => self.arguments(name, list, wanted)?,
            _ => return error(span, "this has too many lists in brackets"),
        };
        let ty = model.type_of_step(class, step, !qualifiers.is_empty());
        Ok(Some(Expr::new(Node::Navigate(source.clone(), step, qualifiers), ty, span)))
    }

    fn test(&self, source: Rc<Expr>, name: &Word, target: Type, span: Span) -> Checked<Rc<Expr>> {
        let (test, ty) = match (&*name.text, &source.ty) {
            ("oclIsKindOf", _) => (Test::IsKindOf, Type::Boolean),
            ("oclIsTypeOf", _) => (Test::IsTypeOf, Type::Boolean),
            ("oclAsType", own)
                if self.model.conforms(&target, own) || self.model.conforms(own, &target) =>
            {
                (Test::AsType, target.clone())
            }
            ("oclAsType", own) => {
                let [own, target] = [own, &target].map(|ty| self.model.spell_type(ty));
                return error(span, format!("`{target}` is not a subtype of `{own}`"));
            }
            (_, Type::Void) => return Ok(source),
            ("selectByKind", Type::Collection(kind, _)) => {
                (Test::SelectByKind, Type::many(*kind, target.clone()))
            }
            (_, Type::Collection(kind, _)) => {
                (Test::SelectByType, Type::many(*kind, target.clone()))
            }
            _ => return error(name.span, format!("`{}` needs a collection", name.text)),
        };
        Ok(Expr::new(Node::Test(test, source, target), ty, span))
    }
}

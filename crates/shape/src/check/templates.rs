//! Templates: one predicate for each list of arguments, checked with its parameters replaced.

use super::{Check, Checker, Stop, count, fail, refuse};
use crate::ir::PredId;
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{self, Name, TemplateArg, path_span, path_text};

/// A template that passes itself a longer path each time would never end.
const MAX_INSTANCES: usize = 256;
const MAX_PATH: usize = 32;

#[derive(Clone)]
pub(super) struct Instance<'a> {
    template: &'a ast::Pred,
    /// In terms of no template's parameters, and with the spans at which they were first written.
    args: Vec<TemplateArg>,
    /// The use outside any template that led here.
    pub origin: Span,
}

impl<'a> Checker<'a> {
    /// What a name stands for, if it is a parameter of the template being checked.
    pub(super) fn argument(&self, name: &Name) -> Option<TemplateArg> {
        let instance = self.frame.instance.as_ref()?;
        let index = instance.template.template.iter().position(|param| param.text == name.text)?;
        instance.args.get(index).cloned()
    }

    /// A name in a position where only one name will do. `wanted` says what it must be.
    pub(super) fn substitute_name(&self, name: &Name, wanted: &str) -> Check<Name> {
        match self.argument(name) {
            None => Ok(name.clone()),
            Some(TemplateArg::Path(path)) if path.len() == 1 => Ok(path[0].clone()),
            Some(other) => fail(other.span(), format!("`{}` must be {wanted}", name.text)),
        }
    }

    pub(super) fn substitute_path(&self, path: &[Name]) -> Check<Vec<Name>> {
        let mut whole = Vec::new();
        for name in path {
            match self.argument(name) {
                None => whole.push(name.clone()),
                Some(TemplateArg::Path(part)) => whole.extend(part),
                Some(other) => {
                    return fail(other.span(), format!("`{}` must be a member", name.text));
                }
            }
            if whole.len() > MAX_PATH {
                return fail(path_span(path), format!("this path has over {MAX_PATH} members"));
            }
        }
        Ok(whole)
    }

    fn substitute(&self, arg: &TemplateArg) -> Check<TemplateArg> {
        match arg {
            TemplateArg::Path(path) if path.len() > 1 => {
                self.substitute_path(path).map(TemplateArg::Path)
            }
            TemplateArg::Path(path) => Ok(self.argument(&path[0]).unwrap_or_else(|| arg.clone())),
            TemplateArg::Literal(_) => Ok(arg.clone()),
        }
    }

    /// Equal for arguments that mean the same. A name can mean another predicate in a built-in file.
    fn identity(&self, arg: &TemplateArg) -> String {
        match arg {
            TemplateArg::Path(path) if self.sources.is_built_in(path_span(path)) => {
                format!("<{}>", path_text(path))
            }
            TemplateArg::Path(path) => path_text(path),
            TemplateArg::Literal(literal) => format!("{:?}", literal.kind),
        }
    }

    pub(super) fn instantiate(
        &mut self,
        template: &'a ast::Pred,
        written: &[TemplateArg],
        span: Span,
    ) -> Check<PredId> {
        let name = &template.name;
        let args = match &self.frame.instance {
            Some(own) if written.is_empty() && own.template.name.span == name.span => {
                own.args.clone()
            }
            _ => written.iter().map(|arg| self.substitute(arg)).collect::<Check<_>>()?,
        };
        if args.len() != template.template.len() {
            let params: Vec<_> = template.template.iter().map(|param| &*param.text).collect();
            let wanted = count(params.len(), "argument");
            return refuse(
                span,
                format!("`{}` takes {wanted} in square brackets, not {}", name.text, args.len()),
                format!("it is `{}[{}](…)`", name.text, params.join(", ")),
            );
        }
        let key = (name.span, args.iter().map(|arg| self.identity(arg)).collect());
        if let Some(&id) = self.instances.get(&key) {
            return Ok(id);
        }
        if self.instances.len() == MAX_INSTANCES {
            return fail(span, format!("templates have more than {MAX_INSTANCES} instances"));
        }
        let origin = self.frame.instance.as_ref().map_or(span, |outer| outer.origin);
        let id = self.signature(template, Some(Instance { template, args, origin }))?;
        self.instances.insert(key, id);
        Ok(id)
    }

    /// Ties an error inside an instance to the use and the arguments that it came from.
    pub(super) fn trace(&self, stop: Stop) -> Stop {
        match (stop, &self.frame.instance) {
            (Stop::Error(error), Some(instance)) => self.traced(*error, instance).into(),
            (stop, _) => stop,
        }
    }

    fn traced(&self, mut error: Diagnostic, instance: &Instance) -> Diagnostic {
        let origin = instance.origin;
        let mut marked = error.span.into_iter().chain(error.related.iter().map(|&(span, _)| span));
        let (Some(span), false) = (error.span, marked.any(|span| span == origin)) else {
            return error;
        };
        let text = self.sources.text(span);
        let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for (param, arg) in instance.template.template.iter().zip(&instance.args) {
            let names = if let TemplateArg::Path(path) = arg { &path[..] } else { &[] };
            match names.iter().position(|name| name.span == span) {
                _ if arg.span() == span || self.sources.is_built_in(arg.span()) => {}
                // A template added the name at fault to a path that the user began.
                Some(_) if span.file != arg.span().file => {
                    error = error.related(arg.span(), format!("`{text}` is looked for in this"));
                }
                None if words.contains(&param.text.as_str()) => {
                    error = error.related(arg.span(), format!("this is `{}`", param.text));
                }
                _ => {}
            }
        }
        if self.sources.is_built_in(span) {
            // The mistake is the user's, so the user's line comes first.
            Diagnostic { span: Some(origin), ..error }.related(span, "in this ready-made shape")
        } else {
            error.related(origin, "in this use of a template")
        }
    }
}

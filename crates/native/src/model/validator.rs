//! Finds the method that validates a model's objects, and what it is given.

use std::sync::Arc;

use heapwright_finder::Sight;
use heapwright_jvm::descriptor::signature;
use heapwright_jvm::{Class, Classes, JavaProgram, Method, flags};
use heapwright_mutate::{Convention, ValidWhen};
use heapwright_ocl::{ClassId, Model};
use heapwright_shape::Diagnostic;

use super::binding::{Binding, class_names, extends, find_class, is_many};

pub struct ModelValidator<'a> {
    pub binding: Binding<'a>,
    pub sight: Sight,
    pub convention: Convention,
    pub(super) owner: Arc<Class>,
    pub(super) method: Method,
}

impl<'a> ModelValidator<'a> {
    /// `name` is `method`, `Class.method` or `pkg.Class.method`.
    pub fn find(
        model: &'a Model,
        program: &JavaProgram,
        name: &str,
        (valid_when, abort_rejects): (Option<ValidWhen>, bool),
    ) -> Result<Self, Diagnostic> {
        let classes = &*program.classes;
        let (class, wanted) = name.rsplit_once('.').unwrap_or(("", name));
        let mut known = Vec::new();
        for owner in owners(model, program, class)? {
            let ancestry = classes.ancestry(&owner.name).map_err(Diagnostic::unplaced)?;
            let methods = ancestry
                .iter()
                .filter(|class| class.module.is_none())
                .flat_map(|class| &class.methods);
            for method in methods.filter(|method| !method.is(flags::SYNTHETIC)) {
                known.push(method.name.clone());
                let Some(binding) = (method.name == wanted)
                    .then(|| Binding::new(model, Some(program), &owner.name))
                else {
                    continue;
                };
                let binding = binding?;
                let Some((roots, together)) = roots(&binding, classes, &owner, method) else {
                    continue;
                };
                let valid_when = valid_when.unwrap_or(match signature(&method.descriptor).1 {
                    "V" => ValidWhen::Returns,
                    "Z" | "Ljava/lang/Boolean;" => ValidWhen::NonZero,
                    _ => ValidWhen::Zero,
                });
                let (sight, convention) =
                    (binding.sight(roots, together), Convention::new(valid_when, abort_rejects));
                return Ok(ModelValidator {
                    binding,
                    sight,
                    convention,
                    owner: owner.clone(),
                    method: method.clone(),
                });
            }
        }
        Err(match known.iter().any(|own| own == wanted) {
            true => Diagnostic::unplaced(format!("`{name}` cannot be given the objects of `{}`", model.name)).help(
                "a validator is a method of a model's class without parameters, or takes one object, or takes collections of them",
            ),
            false => Diagnostic::unplaced(format!("there is no method `{name}`"))
                .help("name it as Class.method, and its code with --source or --classpath")
                .suggest(wanted, known),
        })
    }

    /// As the user would name it.
    pub fn title(&self) -> String {
        format!("{}.{}", self.owner.binary_name(), self.method.name)
    }
}

/// The named class, or else those of the model and of the sources.
fn owners(model: &Model, program: &JavaProgram, name: &str) -> Result<Vec<Arc<Class>>, Diagnostic> {
    let (classes, names) = (&*program.classes, class_names(program));
    let is_named = |own: &&String| {
        format!(".{}", own.replace(['/', '$'], "."))
            .ends_with(&format!(".{}", name.replace('$', ".")))
    };
    let compiled =
        program.compiled.iter().flat_map(|compiled| &compiled.classes).map(|(own, _)| own);
    let listed = if name.is_empty() {
        Vec::from_iter(compiled)
    } else {
        names.iter().filter(is_named).collect()
    };
    let mut all = Vec::new();
    for class in model.classes.iter().filter(|_| name.is_empty()) {
        all.extend(find_class(classes, &names, &class.name, "")?);
    }
    for own in listed.into_iter().chain([&name.replace('.', "/")]) {
        all.extend(classes.find(own).map_err(Diagnostic::unplaced)?);
    }
    Ok(all)
}

/// The classes whose objects the method gets, and whether it gets them all at once.
fn roots(
    binding: &Binding,
    classes: &dyn Classes,
    owner: &Class,
    method: &Method,
) -> Option<(Vec<ClassId>, bool)> {
    let below = |above: &str| {
        let fits = |(_, class): &(ClassId, &Arc<Class>)| {
            extends(classes, &format!("L{};", class.name), above)
        };
        Vec::from_iter(binding.concrete().filter(fits).map(|(id, _)| id))
    };
    let (roots, together) = match signature(&method.descriptor).0[..] {
        [] if !method.is(flags::STATIC) => (below(&owner.name), false),
        [one] if !is_many(classes, one) => {
            (below(heapwright_jvm::descriptor::class_name(one)?), false)
        }
        ref all if all.iter().all(|param| is_many(classes, param)) => {
            // Only the generic signature names the elements.
            let params =
                method.signature.as_ref().unwrap_or(&method.descriptor).split(')').next()?;
            let named = params.split([';', '<']).filter_map(|part| Some(part.split_once('L')?.1));
            let mut roots = Vec::from_iter(named.flat_map(below));
            roots.extend(if roots.is_empty() && !all.is_empty() {
                below("java/lang/Object")
            } else {
                Vec::new()
            });
            (roots, true)
        }
        _ => return None,
    };
    (!roots.is_empty()).then_some((roots, together))
}

//! Matches a model's classes, attributes and roles to Java's classes and fields, by name.

use std::sync::Arc;

use heapwright_finder::{Holder, Reads, Sight};
use heapwright_heap::{Budget, Halt};
use heapwright_jvm::descriptor::class_name;
use heapwright_jvm::{Class, Classes, JavaProgram, Member, flags};
use heapwright_ocl::expr::Step;
use heapwright_ocl::{AttributeId, ClassId, Diagram, Evaluator, Kind, Model, Name, Value, World};
use heapwright_shape::Diagnostic;

#[derive(Clone, Copy)]
enum Source {
    Attribute(AttributeId),
    Role(Step),
    /// An end of the link that the object is.
    End(usize),
}

struct Slot {
    source: Source,
    field: String,
    is_single: bool,
    is_primitive: bool,
}

pub struct Binding<'a> {
    pub(super) model: &'a Model,
    /// For each class of the model, if Java has it.
    pub(super) classes: Vec<Option<Arc<Class>>>,
    slots: Vec<Vec<Slot>>,
    /// There was no code to look at, so each name is taken as it is.
    pub(super) is_assumed: bool,
}

/// An object as `Diagram.java` takes it. A field without a list is null.
pub struct Built {
    pub name: Name,
    pub class: String,
    pub fields: Vec<(String, Option<Vec<String>>)>,
}

fn simple_name(binary: &str) -> &str {
    binary.rsplit(['/', '$']).next().unwrap_or(binary)
}

/// Case and underscores do not count, nor the usual marks of a field or of a plural.
fn likeness(field: &str, name: &str) -> Option<u8> {
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    let (own, wanted) = (plain(field), plain(name));
    let plural = wanted.strip_suffix('y').map(|stem| format!("{stem}ies"));
    let is_marked = own
        .strip_prefix(&wanted)
        .is_some_and(|end| ["s", "es", "ren", "list", "set"].contains(&end))
        || own.strip_suffix(&wanted).is_some_and(|start| ["m", "f", "is", "the"].contains(&start));
    [field == name, own == wanted, is_marked || plural == Some(own)]
        .into_iter()
        .position(|fits| fits)
        .map(|rank| rank as u8)
}

pub(super) fn is_many(classes: &dyn Classes, descriptor: &str) -> bool {
    descriptor.starts_with('[')
        || descriptor == "Ljava/lang/Iterable;"
        || extends(classes, descriptor, "java/util/Collection")
}

pub(super) fn extends(classes: &dyn Classes, descriptor: &str, above: &str) -> bool {
    let ancestry = class_name(descriptor).and_then(|name| classes.ancestry(name).ok());
    ancestry.into_iter().flatten().any(|class| class.name == above)
}

/// The user's class of this simple name that is nearest to `near`.
pub(super) fn find_class(
    classes: &dyn Classes,
    all: &[String],
    name: &str,
    near: &str,
) -> Result<Option<Arc<Class>>, Diagnostic> {
    let shared = |own: &&String| own.bytes().zip(near.bytes()).take_while(|(a, b)| a == b).count();
    let mut named = Vec::from_iter(all.iter().filter(|own| simple_name(own) == name));
    named.sort_by_key(|own| (std::cmp::Reverse(shared(own)), own.len()));
    let found = named.into_iter().filter_map(|own| classes.find(own).transpose());
    found
        .into_iter()
        .find(|class| class.as_ref().is_ok_and(|class| class.module.is_none()) || class.is_err())
        .transpose()
        .map_err(Diagnostic::unplaced)
}

/// With slashes.
pub(super) fn class_names(program: &JavaProgram) -> Vec<String> {
    program.classes.names().iter().map(|name| name.replace('.', "/")).collect()
}

fn sources(model: &Model, class: ClassId) -> Vec<(Name, Source)> {
    let own = &model.classes[class];
    let attributes =
        own.attributes.iter().map(|&id| (model.attributes[id].name.clone(), Source::Attribute(id)));
    let ends =
        own.association.iter().flat_map(|&id| model.associations[id].ends.iter().enumerate());
    let ends = ends.map(|(at, end)| (end.role.clone(), Source::End(at)));
    attributes
        .chain(ends)
        .chain(model.roles(class).map(|(role, step)| (role, Source::Role(step))))
        .collect()
}

impl<'a> Binding<'a> {
    /// Of several classes with one simple name, that nearest to the class `near` is taken.
    pub fn new(
        model: &'a Model,
        program: Option<&JavaProgram>,
        near: &str,
    ) -> Result<Self, Diagnostic> {
        let mut binding = Binding {
            model,
            classes: Vec::new(),
            slots: Vec::new(),
            is_assumed: program.is_none(),
        };
        let names = program.map(class_names).unwrap_or_default();
        for (id, own) in model.classes.iter().enumerate() {
            let Some(JavaProgram { classes, .. }) = program else {
                let assume = |(name, source): (Name, _)| Slot {
                    source,
                    field: name.to_string(),
                    is_single: false,
                    is_primitive: false,
                };
                binding
                    .classes
                    .push(Some(Class { name: own.name.to_string(), ..Class::default() }.into()));
                binding.slots.push(sources(model, id).into_iter().map(assume).collect());
                continue;
            };
            let class = find_class(&**classes, &names, &own.name, near)?;
            let lineage = class
                .iter()
                .filter(|_| own.has_objects())
                .map(|class| classes.lineage(&class.name));
            let lineage =
                lineage.collect::<Result<Vec<_>, _>>().map_err(Diagnostic::unplaced)?.concat();
            let is_usable =
                |field: &&Member| !extends(&**classes, &field.descriptor, "java/util/Map");
            let mut fields = Vec::from_iter(
                lineage.iter().flat_map(|class| class.instance_fields()).filter(is_usable),
            );
            let (mut slots, mut wanted) = (Vec::new(), sources(model, id));
            // A field goes to the name that is most like its own.
            for rank in 0..3 {
                wanted.retain(|(name, source)| {
                    let Some(at) =
                        fields.iter().position(|field| likeness(&field.name, name) == Some(rank))
                    else {
                        return true;
                    };
                    let Member { name, descriptor, .. } = fields.remove(at);
                    let (is_single, is_primitive) =
                        (!is_many(&**classes, descriptor), descriptor.len() == 1);
                    slots.push(Slot {
                        source: *source,
                        field: name.clone(),
                        is_single,
                        is_primitive,
                    });
                    false
                });
            }
            binding.classes.push(class);
            binding.slots.push(slots);
        }
        Ok(binding)
    }

    /// The model's classes that have objects, in Java too.
    pub(super) fn concrete(&self) -> impl Iterator<Item = (ClassId, &Arc<Class>)> {
        let all =
            self.classes.iter().enumerate().filter_map(|(id, class)| Some((id, class.as_ref()?)));
        all.filter(|(id, class)| {
            self.model.classes[*id].has_objects() && !class.is(flags::ABSTRACT)
        })
    }

    pub(super) fn sight(&self, roots: Vec<ClassId>, together: bool) -> Sight {
        let mut sight = Sight {
            roots,
            together,
            classes: self.concrete().map(|(id, _)| id).collect(),
            ..Sight::default()
        };
        for (class, slot) in
            self.concrete().flat_map(|(id, _)| self.slots[id].iter().map(move |slot| (id, slot)))
        {
            match slot.source {
                Source::Attribute(id) if slot.is_primitive => sight.defined.push(id),
                Source::Attribute(id) if self.model.attributes[id].ty.has_objects() => {
                    sight.attributes.push(id)
                }
                Source::Attribute(_) => {}
                Source::Role(step) => {
                    sight.holders.push(Holder { class, step, is_single: slot.is_single })
                }
                Source::End(end) => sight.link_ends.push((class, end)),
            }
        }
        sight
    }

    /// Something that is read and that no field holds, as a noun phrase.
    pub fn lacks(&self, reads: &Reads) -> Option<String> {
        let model = self.model;
        for &id in reads.attributes.iter().filter(|&&id| !model.attributes[id].is_derived) {
            let holds = |slot: &Slot| matches!(slot.source, Source::Attribute(own) if own == id);
            let mut owners =
                self.concrete().filter(|(class, _)| model.is_a(*class, model.attributes[id].class));
            if let Some((_, class)) =
                owners.find(|(class, _)| !self.slots[*class].iter().any(holds))
            {
                return Some(format!(
                    "`{}` has no field for `{}`",
                    class.binary_name(),
                    model.attributes[id].name
                ));
            }
        }
        let holds = |id, (class, slot): (ClassId, &Slot)| match slot.source {
            Source::Role(step) => {
                step.association == id
                    || model.associations[step.association].includes.contains(&id)
            }
            Source::End(_) => model.classes[class].association == Some(id),
            Source::Attribute(_) => false,
        };
        let slots = || {
            self.concrete().flat_map(|(id, _)| self.slots[id].iter().map(move |slot| (id, slot)))
        };
        let mut stored =
            reads.associations.iter().filter(|&&id| model.associations[id].is_stored());
        let association =
            &model.associations[*stored.find(|&&id| !slots().any(|slot| holds(id, slot)))?];
        let roles = Vec::from_iter(association.ends.iter().map(|end| format!("`{}`", end.role)));
        Some(format!("no class has a field for {}", roles.join(" or ")))
    }

    /// The model's classes that have objects, and that Java lacks.
    pub fn missing(&self) -> Vec<Name> {
        let lacks = |id: &ClassId| {
            self.model.classes[*id].has_objects() && self.concrete().all(|(own, _)| own != *id)
        };
        (0..self.classes.len())
            .filter(lacks)
            .map(|id| self.model.classes[id].name.clone())
            .collect()
    }

    pub(super) fn build(&self, diagram: &Diagram) -> Result<Vec<Built>, Halt> {
        let (model, budget, mut all) = (self.model, Budget::default(), Vec::new());
        let mut evaluator = Evaluator::new(model, diagram, &budget);
        let text = |value: &Value| match value {
            Value::Text(text) => text.to_string(),
            Value::Enum(ty, at) => model.enums[*ty as usize].literals[*at as usize].to_string(),
            _ => model.spell(value, diagram),
        };
        for (id, object) in diagram.objects() {
            let mut fields = Vec::new();
            for slot in &self.slots[object.class] {
                let value = match slot.source {
                    Source::Attribute(attribute) => {
                        evaluator.attribute(Value::Object(id), attribute)?
                    }
                    Source::Role(step) => evaluator.step(id, step, &[], Kind::OrderedSet)?,
                    Source::End(end) => diagram.end_of(id, end),
                };
                fields.push((
                    slot.field.clone(),
                    match &value {
                        Value::Collection(all) => Some(all.items.iter().map(text).collect()),
                        _ if value.is_undefined() || !value.is_known() => None,
                        one => Some(vec![text(one)]),
                    },
                ));
            }
            let class = self.classes[object.class]
                .as_ref()
                .map_or(model.classes[object.class].name.to_string(), |class| class.binary_name());
            all.push(Built { name: object.name.clone(), class, fields });
        }
        Ok(all)
    }
}

//! Says for each layout of a dump which type it has, and where the fields of that type are.

use heapwright_heap::{BoxKind, TypeId};
use heapwright_jvm::{Catalogue, Classes};
use heapwright_shape::Program;

use super::classes::HeapClasses;
use super::sightings::{descriptor, enum_of};
use crate::hprof::{Basic, Form, Member, Store};

pub struct Typed {
    pub ty: TypeId,
    pub form: Form,
    /// The fields, in the type's order.
    pub slots: Vec<Option<Member>>,
    pub boxing: Option<Boxing>,
}

/// How an object stands for a value.
#[derive(Clone, Copy)]
pub enum Boxing {
    /// This member has its number.
    Number(BoxKind, Member),
    Text {
        value: Member,
        coder: Option<Member>,
    },
}

/// `names` are those of the store's classes.
pub fn layouts(
    store: &Store,
    names: &[String],
    classes: &HeapClasses,
    catalogue: &mut Catalogue,
) -> Vec<Typed> {
    let typed = |kind: usize| {
        let (layout, descriptor) = (&store.layouts[kind], descriptor(store, names, kind));
        let (form, mut slots, mut boxing) = (layout.form, Vec::new(), None);
        let ty = match form {
            Form::Static(_) => catalogue.value_type(&descriptor),
            _ => catalogue.type_of(&descriptor),
        };
        if let (Form::Instance, Some(class)) = (form, layout.class) {
            for above in classes.lineage(&names[class]).unwrap_or_default().iter().rev() {
                slots.extend(above.instance_fields().map(|field| {
                    layout.members.iter().copied().find(|member| {
                        **store.name(member) == *field.name
                            && names[member.field.0] == above.name
                            && member.basic == Basic::of_descriptor(&field.descriptor)
                    })
                }));
            }
            let value = store.member(layout, "value");
            boxing = match catalogue.types().boxes(ty).filter(|_| catalogue.types().is_value(ty)) {
                Some(kind @ BoxKind::Enum(_)) => {
                    enum_of(store, layout).map(|(_, ordinal)| Boxing::Number(kind, ordinal))
                }
                Some(BoxKind::String) => value
                    .filter(|value| value.basic == Basic::Reference)
                    .map(|value| Boxing::Text { value, coder: store.member(layout, "coder") }),
                kind => kind.zip(value).map(|(kind, value)| Boxing::Number(kind, value)),
            };
        } else if let Form::Static(_) = form {
            slots.extend(layout.members.iter().copied().map(Some));
        }
        Typed { ty, form, slots, boxing }
    };
    (0..store.layouts.len()).map(typed).collect()
}

//! What heaps tell of their classes: names, superclasses, fields, and what those were seen to hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::descriptor::{PRIMITIVES, class_name, of_class};
use heapwright_jvm::{Class, flags};

use crate::hprof::{Basic, Cell, Form, Layout, MISSING, Member, Store};

pub const OBJECT: &str = "java/lang/Object";
pub const ENUM: &str = "java/lang/Enum";

#[derive(Clone, Default)]
pub struct Sighting {
    pub superclass: Option<String>,
    pub fields: Vec<Held>,
    pub statics: Vec<Held>,
    /// Those of an enum, by ordinal.
    pub constants: BTreeMap<u64, String>,
    /// It has instances or subclasses, and so is no interface.
    pub is_class: bool,
    /// Only a snapshot tells these.
    pub interfaces: Option<Vec<String>>,
    pub is_own: bool,
}

#[derive(Clone)]
pub struct Held {
    pub name: Arc<str>,
    pub basic: Basic,
    /// The descriptor of the narrowest class that fits all its values. None if all were null.
    pub values: Option<String>,
}

/// By internal name. Of two classes with one name and other fields, the second gets a longer one.
#[derive(Clone, Default)]
pub struct Sightings(pub BTreeMap<String, Sighting>);

impl Sighting {
    fn has_fields<'a>(&self, fields: impl Iterator<Item = (&'a str, Basic)>) -> bool {
        let mut own =
            Vec::from_iter(self.fields.iter().map(|held| (&*held.name, held.basic as u8)));
        let mut other = Vec::from_iter(fields.map(|(name, basic)| (name, basic as u8)));
        own.sort_unstable();
        other.sort_unstable();
        own == other
    }

    /// Whether a class file describes these very objects.
    pub fn agrees(&self, file: &Class) -> bool {
        let fields = file.instance_fields();
        let constants = Vec::from_iter(file.constants());
        let is_listed = |(&ordinal, name): (&u64, &String)| {
            constants.get(ordinal as usize).is_some_and(|constant| constant.name == *name)
        };
        (file.is(flags::INTERFACE) && !self.is_class || file.superclass == self.superclass)
            && self.has_fields(fields.map(|of| (&*of.name, Basic::of_descriptor(&of.descriptor))))
            && self.constants.iter().all(is_listed)
    }
}

impl Sightings {
    /// Takes in a dump's classes, and gives the name under which each is kept.
    pub fn add(&mut self, store: &Store) -> Vec<String> {
        let mut names = vec![String::new(); store.classes.len()];
        // Older JVMs list fields last to first, and a string declares `value` first.
        let string = store.classes.iter().find(|class| class.name == "java/lang/String");
        let is_reversed =
            string.and_then(|of| of.fields.last()).is_some_and(|of| &*of.0 == "value");
        for class in 0..store.classes.len() {
            let lineage =
                std::iter::successors(Some(class), |&class| store.classes[class].superclass);
            let unnamed = Vec::from_iter(lineage.take_while(|&class| names[class].is_empty()));
            for class in unnamed.into_iter().rev() {
                let superclass = store.classes[class].superclass.map(|above| names[above].clone());
                names[class] = self.add_class(&store.classes[class], superclass, is_reversed);
            }
        }
        let instances = store.layouts.iter().filter(|layout| layout.form == Form::Instance);
        let above = store.classes.iter().filter_map(|class| class.superclass);
        for class in instances.filter_map(|layout| layout.class).chain(above) {
            self.0.entry(names[class].clone()).or_default().is_class = true;
        }
        for field in store.statics.iter().filter(|field| Store::is_declared(field)) {
            let value = (field.basic == Basic::Reference).then(|| store.value(field) as Cell);
            let value = value.filter(|&cell| cell > MISSING);
            let Some(owner) = self.0.get_mut(&names[field.class]) else { continue };
            let known = owner.statics.iter().position(|held| held.name == field.name);
            let index = known.unwrap_or_else(|| {
                owner.statics.push(Held {
                    name: field.name.clone(),
                    basic: field.basic,
                    values: None,
                });
                owner.statics.len() - 1
            });
            if let Some(cell) = value {
                let found = descriptor(store, &names, store.kind(cell));
                self.widen(&names[field.class], |owner| &mut owner.statics[index], &found);
            }
        }
        names
    }

    fn add_class(
        &mut self,
        class: &crate::hprof::Class,
        superclass: Option<String>,
        is_reversed: bool,
    ) -> String {
        if class.name.starts_with('[') {
            return class.name.clone();
        }
        let fields = || class.fields.iter().map(|(name, basic)| (&**name, *basic));
        let is_free = |name: &String| {
            let is_same =
                |known: &Sighting| known.superclass == superclass && known.has_fields(fields());
            self.0.get(name).is_none_or(is_same)
        };
        let others = (2..).map(|number| format!("{}+{number}", class.name));
        let name = [class.name.clone()].into_iter().chain(others).find(is_free).unwrap_or_default();
        let held = |(name, basic): &(Arc<str>, Basic)| Held {
            name: name.clone(),
            basic: *basic,
            values: None,
        };
        let mut declared = Vec::from_iter(class.fields.iter().map(held));
        if is_reversed {
            declared.reverse();
        }
        self.0.entry(name.clone()).or_insert_with(|| Sighting {
            superclass,
            fields: declared,
            is_own: class.is_own,
            ..Sighting::default()
        });
        name
    }

    /// Looks at every constant of an enum, and at every instance of a class that is `undeclared`.
    pub fn observe(&mut self, store: &Store, names: &[String], undeclared: &dyn Fn(&str) -> bool) {
        let is_open = Vec::from_iter(names.iter().map(|name| undeclared(name)));
        // For each layout, the members to watch, each with the layouts of its values.
        let watch = |layout: &Layout| {
            let members = layout.members.iter().filter(|_| layout.form == Form::Instance);
            let open = members.filter(|of| of.basic == Basic::Reference && is_open[of.field.0]);
            Vec::from_iter(open.map(|&member| (member, Vec::new())))
        };
        let mut watched = Vec::from_iter(store.layouts.iter().map(watch));
        let enums = Vec::from_iter(store.layouts.iter().map(|of| enum_of(store, of)));
        for cell in store.cells() {
            let kind = store.kind(cell);
            for (member, seen) in &mut watched[kind] {
                let target = Some(store.reference(cell, member.offset)).filter(|&to| to > MISSING);
                if let Some(kind) = target.map(|target| store.kind(target))
                    && let Err(place) = seen.binary_search(&kind)
                {
                    seen.insert(place, kind);
                }
            }
            if let Some((class, ordinal)) = enums[kind]
                && let Some(name) = store.text_in(cell, "name")
                && let Some(owner) = self.0.get_mut(&names[class])
            {
                let ordinal = store.bits(cell, ordinal.offset, ordinal.basic);
                owner.constants.entry(ordinal & u64::from(u16::MAX)).or_insert(name);
            }
        }
        for (member, seen) in watched.into_iter().flatten() {
            let (owner, name) = (&names[member.field.0], store.name(&member));
            let fields = self.0.get(owner).map_or(&[][..], |owner| &owner.fields);
            let Some(index) = fields.iter().position(|held| held.name == *name) else { continue };
            for kind in seen {
                self.widen(
                    owner,
                    |owner| &mut owner.fields[index],
                    &descriptor(store, names, kind),
                );
            }
        }
    }

    fn widen(&mut self, owner: &str, held: impl Fn(&mut Sighting) -> &mut Held, found: &str) {
        let known = self.0.get_mut(owner).and_then(|owner| held(owner).values.take());
        let joined = known.map_or_else(|| found.into(), |known| self.join(&known, found));
        self.0.get_mut(owner).into_iter().for_each(|of| held(of).values = Some(joined.clone()));
    }

    /// A class and those above it.
    pub fn lineage<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(name), |&name| self.0.get(name)?.superclass.as_deref())
    }

    /// The narrowest that fits both descriptors, short of interfaces.
    pub fn join(&self, a: &str, b: &str) -> String {
        let element = |array| str::strip_prefix(array, '[').filter(|element| element.len() > 1);
        if a == b {
            return a.into();
        } else if let Some((a, b)) = element(a).zip(element(b)) {
            return format!("[{}", self.join(a, b));
        }
        let common = class_name(a).zip(class_name(b)).and_then(|(a, b)| {
            self.lineage(a).find(|above| self.lineage(b).any(|other| other == *above))
        });
        of_class(common.unwrap_or(OBJECT))
    }

    /// Takes in the classes that a snapshot defines.
    pub fn add_types(&mut self, types: &Types) {
        let name = |ty: TypeId| types.class(ty).map(|class| class.binary_name.replace('.', "/"));
        let descriptor = |ty: TypeId| match types.pointee(ty) {
            Some(target) => of_class(&name(target).unwrap_or(OBJECT.into())),
            None if ty == Types::BOOL => "Z".into(),
            None => {
                PRIMITIVES.iter().find(|of| of.1 == types[ty].name).map_or("J", |of| of.0).into()
            }
        };
        for ty in types.ids().filter(|&ty| types.element(ty).is_none()) {
            let Some((class, own)) = types.class(ty).zip(name(ty)) else { continue };
            // The fields of a box or of a thread are left out.
            if types.fields(ty).is_empty() && own.starts_with("java/") && class.superclass.is_some()
            {
                continue;
            }
            let inherited = class.superclass.map_or(0, |above| types.fields(above).len());
            let held = |field: &heapwright_heap::Field| {
                let values = descriptor(field.ty);
                let basic = Basic::of_descriptor(&values);
                Held { name: (*field.name).into(), basic, values: Some(values) }
            };
            let is_interface = |&&ty: &&TypeId| types.class(ty).is_some_and(|of| of.is_interface);
            let interfaces = class.supertypes.iter().filter(is_interface);
            let superclass = class.superclass.filter(|ty| !is_interface(&ty)).and_then(name);
            // One name for two classes would let a class be its own superclass.
            if superclass.iter().all(|above| self.lineage(above).all(|above| above != own)) {
                self.0.entry(own).or_insert_with(|| Sighting {
                    superclass,
                    fields: types.fields(ty).iter().skip(inherited).map(held).collect(),
                    statics: Vec::new(),
                    constants: (0..).zip(class.constants.iter().cloned()).collect(),
                    is_class: !class.is_interface,
                    interfaces: Some(interfaces.filter_map(|&ty| name(ty)).collect()),
                    is_own: !class.binary_name.starts_with("java."),
                });
            }
        }
    }
}

/// The enum whose constants have this layout, and where their ordinals are.
pub fn enum_of(store: &Store, layout: &Layout) -> Option<(usize, Member)> {
    let above = |class: usize| store.classes[class].superclass;
    let mut lineage = std::iter::successors(layout.class, |&class| above(class));
    let class =
        lineage.find(|&class| above(class).is_some_and(|of| store.classes[of].name == ENUM))?;
    let mut members = layout.members.iter().filter(|member| Some(member.field.0) == above(class));
    Some((class, *members.find(|member| **store.name(member) == *"ordinal")?))
}

/// That of the objects with a layout. A constant with a body of its own counts as its enum.
pub fn descriptor(store: &Store, names: &[String], kind: usize) -> String {
    let layout = &store.layouts[kind];
    let class = enum_of(store, layout).map(|(class, _)| class).or(layout.class);
    let name = class.map(|class| &*names[class]);
    match layout.form {
        Form::Array(Basic::Reference) => {
            let is_array = |name: &&str| {
                name.starts_with("[[") || name.starts_with("[L") && name.ends_with(';')
            };
            name.filter(is_array).unwrap_or("[Ljava/lang/Object;").into()
        }
        Form::Array(basic) => format!("[{}", basic.descriptor()),
        Form::Static(basic) => basic.descriptor().into(),
        Form::Mirror => of_class("java/lang/Class"),
        Form::Instance => format!("L{};", name.unwrap_or(OBJECT)),
    }
}

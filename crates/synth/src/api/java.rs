//! A Java class with no shape file: its constructors and methods, and those of what they give and take.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use heapwright_calls::{
    Error, called_methods, forwarding, links_to_its_kind, open_class, plain_name, stem,
};
use heapwright_heap::{BoxKind, Kind, TypeId, Types};
use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::{Catalogue, JavaProgram, Options, flags};
use heapwright_native::Error::{Internal, Invalid};
use heapwright_report::words::list;
use heapwright_shape::ir::{Method, MethodKind};
use heapwright_shape::{Diagnostic, Program};

use super::{Api, Class, ClassId, Role, Supply};

/// The JDK's ways into a structure.
const COMPANIONS: [&str; 4] = [
    "java.util.Iterator",
    "java.util.ListIterator",
    "java.util.Enumeration",
    "java.util.Map$Entry",
];
/// What is passed for a collection of another class, and the ops that fill one.
const BAG: (&str, [&str; 2]) = ("Ljava/util/ArrayList;", ["new", "add_Object"]);
/// How many strings and floats are tried.
const SAMPLES: i128 = 3;
const MAX_CLASSES: usize = 8;

pub fn numbers() -> Vec<Supply> {
    (0..SAMPLES).map(Supply::Number).collect()
}

/// The boxes, strings and arrays that a reference may be given.
pub fn values(types: &Types, target: TypeId, may_be_null: bool) -> Vec<Supply> {
    let null = may_be_null.then_some(Supply::Number(0));
    let constants = |kind: BoxKind, count| {
        (0..count).map(|number| Supply::Constant(kind.word(number))).chain(null.clone()).collect()
    };
    let is_plain = |ty: TypeId| match types.pointee(ty) {
        Some(target) => matches!(values(types, target, false)[..], [Supply::Box { .. }]),
        None => types[ty].kind != Kind::Float,
    };
    match types.boxes(target) {
        Some(kind) if heapwright_symbolic::box_bytes(kind).is_some() => {
            Vec::from_iter(types.box_class(kind).map(|class| Supply::Box { class, may_be_null }))
        }
        Some(kind @ (BoxKind::Boolean | BoxKind::Enum(_))) => {
            constants(kind, types.box_range(kind).end() + 1)
        }
        Some(kind) => constants(kind, SAMPLES),
        None if types.is_java() && types.element(target).is_some_and(is_plain) => {
            vec![Supply::Array(target)]
        }
        None => Vec::new(),
    }
}

struct Drafter<'a> {
    catalogue: &'a mut Catalogue,
    api: Api,
    /// A client may pass null, and one object twice. It also looks into the entries of a map.
    is_thorough: bool,
}

impl Api {
    /// `subject` is the name of a class, or a source file. With no `names`, it takes every method that
    /// a client could call.
    pub fn of_class(
        subject: &Path,
        more: &[PathBuf],
        names: &[String],
        is_thorough: bool,
        options: &Options,
    ) -> Result<(JavaProgram, Api), Error> {
        let (mut program, class, header) = open_class(subject, more, options)?;
        let parsed = heapwright_shape::load_text(&subject.with_extension("shape"), &header);
        let spec = parsed
            .and_then(|parsed| parsed.check(&mut program.catalogue))
            .map_err(|rejected| Internal(rejected.to_string()))?;
        let catalogue = &mut program.catalogue;
        let ty = catalogue.type_of(&of_class(&class.name));
        let (roles, goal, omitted, notes) = Default::default();
        let (classes, subjects) =
            (vec![Class { ty, room: 1, is_companion: false }], vec![class.name.clone()]);
        let api = Api {
            spec,
            classes,
            roles,
            goal,
            has_contracts: false,
            subjects,
            omitted,
            is_partial: !names.is_empty(),
            notes,
        };
        let mut drafter = Drafter { catalogue, api, is_thorough };
        let methods = drafter.select(names)?;
        for (class, method, name) in methods {
            drafter.add(class, &method, &name);
        }
        let api = drafter.finish()?;
        Ok((program, api))
    }
}

impl Drafter<'_> {
    fn types(&self) -> &Types {
        self.catalogue.types()
    }

    /// The methods of the class and of its companions, each with its class and the name of its op.
    fn select(&mut self, names: &[String]) -> Result<Vec<(ClassId, Method, String)>, Error> {
        let (mut selected, mut known, mut unmet, mut next) =
            (Vec::new(), Vec::new(), Vec::from_iter(0..names.len()), 0);
        while let Some(&Class { ty, .. }) = self.api.classes.get(next) {
            let class =
                self.catalogue.class_of(ty).map_err(|why| Invalid(Diagnostic::unplaced(why)))?;
            let mut methods =
                called_methods(self.catalogue, &class, if next == 0 { names } else { &[] })?;
            known.extend(
                methods
                    .iter()
                    .flat_map(|(method, op, _)| [plain_name(method).to_owned(), op.clone()]),
            );
            methods.iter().for_each(|(.., meant)| unmet.retain(|name| !meant.contains(name)));
            let makes = |method: &Method| {
                method.kind != MethodKind::Instance && self.class_of(method.result) == Some(0)
            };
            let is_started =
                methods.iter().any(|(method, _, meant)| !meant.is_empty() && makes(method));
            let has_plain =
                methods.iter().any(|(method, ..)| makes(method) && method.params.is_empty());
            methods.retain(|(method, _, meant)| {
                let is_start =
                    !is_started && makes(method) && (method.params.is_empty() || !has_plain);
                let is_main = method.name == "main" && method.kind == MethodKind::Static;
                !meant.is_empty() || (names.is_empty() || next > 0 || is_start) && !is_main
            });
            let is_bag = next > 0 && of_class(&class.name) == BAG.0;
            for (method, op, _) in
                methods.into_iter().filter(|it| !is_bag || BAG.1.contains(&&*it.1))
            {
                method.declared_params().iter().for_each(|&ty| self.admit_bag(ty));
                for &ty in method.params.iter().chain([&method.result]) {
                    self.admit_companion(ty);
                }
                let op = if next == 0 { op } else { format!("{}_{op}", stem(&class)) };
                selected.push((next, method, op));
            }
            next += 1;
        }
        match unmet.first().map(|&name| &names[name]) {
            None => Ok(selected),
            Some(name) => {
                let message = format!(
                    "`{}` has no method `{name}` that a client could call",
                    self.types()[self.api.classes[0].ty].name
                );
                Err(Invalid(Diagnostic::unplaced(message).suggest(name, known)).into())
            }
        }
    }

    /// The class that a result of this type is held as.
    fn class_of(&self, ty: TypeId) -> Option<ClassId> {
        let (target, classes) = (self.types().pointee(ty)?, &self.api.classes);
        if self.types().extends(target, classes[0].ty) {
            Some(0)
        } else {
            classes.iter().position(|class| class.ty == target)
        }
    }

    fn admit_companion(&mut self, ty: TypeId) {
        let Some(target) = self.types().pointee(ty).filter(|_| self.class_of(ty).is_none()) else {
            return;
        };
        let is_plain =
            self.types().boxes(target).is_none() && self.types().element(target).is_none();
        let Some(class) = self.catalogue.class_of(target).ok().filter(|_| is_plain) else { return };
        let is_private = class.nesting().is_some_and(|nested| nested.flags & flags::PRIVATE != 0);
        let is_own = class.module.is_none()
            && !is_private
            && !self.types().extends(self.api.classes[0].ty, target);
        let is_known = COMPANIONS[..COMPANIONS.len() - usize::from(!self.is_thorough)]
            .contains(&&*class.binary_name());
        if (is_own || is_known) && self.api.classes.len() < MAX_CLASSES {
            self.api.classes.push(Class { ty: target, room: 1, is_companion: true });
        }
    }

    fn admit_bag(&mut self, param: TypeId) {
        let bag = self.catalogue.type_of(BAG.0);
        let (types, classes) = (self.catalogue.types(), &mut self.api.classes);
        let is_wanted =
            |&target: &TypeId| types.boxes(target).is_none() && types.extends(bag, target);
        if types
            .pointee(param)
            .filter(is_wanted)
            .is_some_and(|target| classes.iter().all(|class| !types.extends(class.ty, target)))
        {
            classes.push(Class { ty: bag, room: 1, is_companion: true });
        }
    }

    fn supplies(&self, method: &Method, param: TypeId) -> Vec<Supply> {
        let (types, classes) = (self.types(), &self.api.classes);
        let Some(target) = types.pointee(param) else {
            return if types[param].kind == Kind::Float { numbers() } else { vec![Supply::Any] };
        };
        let mut supplies = values(types, target, self.is_thorough);
        let is_value = !supplies.is_empty();
        if !is_value || method.name == "equals" {
            supplies.extend(
                (0..classes.len())
                    .filter(|&id| types.extends(classes[id].ty, target))
                    .map(Supply::Held),
            );
        }
        // Null is how a comparator is left out, and a link that leads nowhere yet.
        let is_order =
            types.class(target).is_some_and(|class| class.binary_name == "java.util.Comparator");
        let is_link = links_to_its_kind(types, target) && !supplies.is_empty();
        supplies.extend(
            (!is_value && (is_order || is_link || self.is_thorough && !supplies.is_empty()))
                .then_some(Supply::Number(0)),
        );
        supplies
    }

    fn add(&mut self, class: ClassId, method: &Method, name: &str) {
        let receiver = (method.kind == MethodKind::Instance).then(|| vec![Supply::Held(class)]);
        let others = method.declared_params().iter().map(|&param| self.supplies(method, param));
        let (params, types) =
            (Vec::from_iter(receiver.into_iter().chain(others)), self.catalogue.types());
        let result = types
            .pointee(method.result)
            .and_then(|ty| types.class(ty))
            .map_or("", |of| &of.binary_name);
        if params.iter().any(Vec::is_empty)
            || result.starts_with("java.util.stream.")
            || result.starts_with("java.util.Spliterator")
        {
            return self.api.omitted.push(method.clone());
        }
        let given = self.class_of(method.result);
        let stem = given
            .and_then(|id| self.catalogue.class_of(self.api.classes[id].ty).ok())
            .map_or("result".into(), |class| stem(&class));
        let op = forwarding::of_method(name, method, &stem, types);
        let takes_none = params.iter().flatten().all(|supply| !matches!(supply, Supply::Held(_)));
        let (gives, starts) = (
            Vec::from_iter(given.map(|class| (op.body.params, class))),
            takes_none && given.is_some(),
        );
        let role = Role { params, gives, starts, may_repeat: self.is_thorough, ..Role::default() };
        for (id, class) in self
            .api
            .classes
            .iter_mut()
            .enumerate()
            .filter(|_| method.name != "equals" || self.is_thorough)
        {
            // A client may hold a node while it works on the next.
            let steps_on =
                given == Some(id) && role.takes(id) > 0 && links_to_its_kind(types, class.ty);
            class.room = class.room.max(role.takes(id)).max(1 + usize::from(steps_on));
        }
        self.api.roles.push(role);
        self.api.spec.ops.push(op);
    }

    fn finish(mut self) -> Result<Api, Error> {
        let (types, api) = (self.catalogue.types(), &mut self.api);
        api.spec.schema.types = types.clone();
        let can_start = |role: &Role| {
            role.params.iter().all(|all| all.iter().any(|supply| *supply != Supply::Held(0)))
        };
        let is_made = api
            .roles
            .iter()
            .any(|role| can_start(role) && role.gives.iter().any(|given| given.1 == 0));
        let is_needed = api.roles.iter().any(|role| !can_start(role));
        if api.roles.is_empty() || is_needed && !is_made {
            let message = format!(
                "no constructor or static method that a client could call makes a first `{}`",
                types[api.classes[0].ty].name
            );
            return Err(Error::usage(
                message,
                "`heapwright init` writes a shape file, whose ops can call anything",
            ));
        } else if !api.omitted.is_empty() {
            let names = BTreeSet::from_iter(
                api.omitted.iter().map(|method| format!("`{}`", method.signature(types))),
            );
            let names = Vec::from_iter(names);
            api.notes.push(format!(
                "left out, since nothing says what to pass or to do with the result: {}",
                list(&names)
            ));
        }
        Ok(self.api)
    }
}

//! One Java file in the making: what it has been asked for, and what it can call things.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_jvm::{Classes, flags};
use heapwright_shape::Spec;

use crate::contract::Contracts;
use crate::runtime;
use crate::text::{Lines, Names, words};

pub struct Source<'a> {
    pub spec: &'a Spec,
    pub(crate) classes: &'a dyn Classes,
    /// With dots, and empty for the unnamed package.
    package: String,
    /// Those of the members of the top-level class, and the simple names of classes.
    pub(crate) names: Names,
    /// The name of each member that has been written, by a key that says what it is for.
    known: HashMap<String, String>,
    pub(crate) constants: Lines,
    pub(crate) accessors: Lines,
    pub(crate) contracts: Contracts,
    /// The simple name of each top-level class that goes by one.
    spelt: BTreeMap<String, String>,
    opens: BTreeSet<String>,
}

/// The rest of a file, around what a [`Source`] has written.
#[derive(Clone, Copy, Default)]
pub struct File<'a> {
    /// Lines that come first, which must be comments already; see [`Lines::comment`].
    pub banner: &'a str,
    /// What follows `import`, for the members.
    pub imports: &'a [&'a str],
    /// The top-level class up to its brace: `public final class Guard`.
    pub head: &'a str,
    /// Its first members, not indented.
    pub members: &'a str,
    /// The runtime's files are compiled beside this one, in [`runtime::PACKAGE`], and not nested.
    pub runtime_is_beside: bool,
}

impl<'a> Source<'a> {
    /// For a file in this package, which is written with dots and may be empty.
    pub fn new(spec: &'a Spec, classes: &'a dyn Classes, package: &str) -> Source<'a> {
        let mut names = Names::default();
        let own = ["Predicates", "INF", "EMPTY"];
        runtime::class_names().chain(own).for_each(|name| _ = names.take(name));
        let (known, constants, accessors, contracts, spelt, opens) = Default::default();
        let package = package.into();
        Source {
            spec,
            classes,
            package,
            names,
            known,
            constants,
            accessors,
            contracts,
            spelt,
            opens,
        }
    }

    pub fn types(&self) -> &'a Types {
        &self.spec.schema.types
    }

    /// A name for a member or a class of the caller's, which nothing here will take.
    pub fn fresh(&mut self, wanted: &str) -> String {
        self.names.fresh(wanted)
    }

    /// The member for `key`. The first time, `write` is given its name, made from `wanted`.
    pub(crate) fn once(
        &mut self,
        key: String,
        wanted: &str,
        write: impl FnOnce(&mut Self, &str),
    ) -> String {
        if let Some(name) = self.known.get(&key) {
            return name.clone();
        }
        let name = self.names.fresh(wanted);
        self.known.insert(key, name.clone());
        write(self, &name);
        name
    }

    pub(crate) fn binary_name(&self, ty: TypeId) -> &'a str {
        self.types().class(ty).map_or("java.lang.Object", |class| &class.binary_name)
    }

    /// Notes that the code looks inside a class.
    pub(crate) fn open(&mut self, binary_name: &str) {
        if let Ok(Some(class)) = self.classes.find(&binary_name.replace('.', "/"))
            && let Some(module) = &class.module
        {
            self.opens.insert(format!("{module}/{}", class.package().replace('/', ".")));
        }
    }

    /// Notes that the code may look inside any object.
    pub fn open_all(&mut self) {
        let types = self.types();
        for ty in types.ids().filter(|&ty| !types.fields(ty).is_empty()) {
            self.open(self.binary_name(ty));
        }
    }

    /// The options that a JVM needs to run what has been written so far.
    pub fn opens(&self) -> Vec<String> {
        self.opens.iter().map(|package| format!("--add-opens={package}=ALL-UNNAMED")).collect()
    }

    /// How generated code declares a value of this type: any reference is an `Object`.
    pub fn erased(&self, ty: TypeId) -> &'a str {
        match self.types()[ty].kind {
            Kind::Pointer(_) => "Object",
            _ if ty == Types::LONG_LONG => "long",
            _ => &self.types()[ty].name,
        }
    }

    /// Whether this file may use a member of a class that has these flags.
    pub(crate) fn may_use(&self, package: &str, access: u16) -> bool {
        access & flags::PUBLIC != 0
            || access & flags::PRIVATE == 0 && package.replace('/', ".") == self.package
    }

    /// What this file can call a class, an array or a primitive, unless it may not name it.
    pub fn spell(&mut self, ty: TypeId) -> Option<String> {
        let types = self.types();
        if let Some(inner) = types.pointee(ty) {
            return self.spell(inner);
        } else if let Some(element) = types.element(ty) {
            return Some(self.spell(element)? + "[]");
        }
        match types.class(ty) {
            Some(class) => self.spell_class(&class.binary_name.replace('.', "/")),
            None => Some(self.erased(ty).into()),
        }
    }

    pub(crate) fn spell_class(&mut self, name: &str) -> Option<String> {
        let class = self.classes.find(name).ok()??;
        if let Some(nested) = class.nesting().filter(|nested| nested.outer.len() < name.len()) {
            self.may_use(class.package(), nested.flags).then_some(())?;
            return Some(format!("{}.{}", self.spell_class(&nested.outer)?, nested.simple_name));
        }
        let is_internal = ["jdk/internal/", "sun/"].iter().any(|start| name.starts_with(start));
        // What lies beside the runtime is compiled without the real code.
        let is_lost = class.package().is_empty() && !self.package.is_empty()
            || self.package == runtime::PACKAGE && class.module.is_none();
        if name.contains('$') || is_internal || is_lost {
            return None;
        }
        self.may_use(class.package(), class.flags).then_some(())?;
        let (whole, simple) = (class.binary_name(), name.rsplit('/').next().unwrap_or(name));
        let is_runtimes = || {
            let import = format!("import {whole};");
            runtime::CLASSES.iter().any(|(_, source)| source.contains(&import))
        };
        // Importing a class would hide the one of that name in `java.lang`.
        let hides = class.package() != "java/lang"
            && matches!(self.classes.find(&format!("java/lang/{simple}")), Ok(Some(_)));
        if self.spelt.contains_key(&whole) || is_runtimes() || !hides && self.names.take(simple) {
            self.spelt.insert(whole, simple.into());
            return Some(simple.into());
        }
        Some(whole).filter(|_| !class.package().is_empty())
    }

    /// The whole file.
    pub fn file(&self, file: File) -> String {
        let mut body = Lines::default();
        let contracts = self.contracts.text();
        for part in [file.members, &contracts, &self.constants.text, &self.accessors.text] {
            body.member(part);
        }
        let (nested, mut imports) =
            if file.runtime_is_beside { Default::default() } else { runtime::nested(&body.text) };
        let used: BTreeSet<&str> = words(&body.text).collect();
        let is_needed = |(whole, simple): &(&String, &String)| {
            let package = whole.rsplit_once('.').map_or("", |(package, _)| package);
            used.contains(simple.as_str()) && ![&*self.package, "java.lang"].contains(&package)
        };
        imports.extend(self.spelt.iter().filter(is_needed).map(|(whole, _)| whole.clone()));
        imports.extend(file.imports.iter().map(ToString::to_string));
        imports.extend(used.get("MethodHandle").map(|_| "java.lang.invoke.MethodHandle".into()));
        let mut out = Lines::default();
        out.member(file.banner);
        if !self.package.is_empty() {
            out.member(&format!("package {};", self.package));
        }
        out.member(&imports.iter().map(|name| format!("import {name};\n")).collect::<String>());
        out.gap();
        out.open(file.head);
        out.member(&body.text);
        out.member(&nested);
        out.close();
        out.text
    }
}

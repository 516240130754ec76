//! Java's heaps: where their types come from, and how a shape file is checked against those.

mod classes;
pub mod cut;
mod dumped;
pub mod expr;
mod holders;
mod opening;
mod sightings;
mod typed;
mod values;

use std::path::PathBuf;
use std::sync::Arc;

use heapwright_heap::{Budget, Symbol};
use heapwright_jvm::{Catalogue, Classes, JavaProgram};
use heapwright_shape::{Diagnostic, Program};

use crate::files::{Content, Entry};
use crate::hprof::{self, Flaw, Form, Origin, Store};
use crate::objects::Objects;
use classes::HeapClasses;
pub use dumped::Dumped;
pub use opening::{is_java, open};
use sightings::Sightings;

pub struct Java {
    pub catalogue: Catalogue,
    /// The class path and the sources, unless there is no JDK.
    pub program: Option<JavaProgram>,
    classes: Arc<HeapClasses>,
    sightings: Sightings,
    /// The dump that was last looked at for its classes, which need not be loaded again.
    loaded: Option<(PathBuf, Store)>,
}

/// None for a snapshot.
fn load(entry: &Entry, budget: &Budget) -> Option<Result<Store, Flaw>> {
    let Content::Hprof(file) = &entry.content else { return None };
    let origin = if entry.path.is_file() { Origin::File(&entry.path) } else { Origin::Bytes(file) };
    Some(hprof::load(origin, budget))
}

impl Java {
    pub fn read(&mut self, entry: &Entry) -> Result<Dumped, Diagnostic> {
        let kept = self.loaded.take().filter(|(path, _)| *path == entry.path);
        let store =
            match kept.map(|(_, store)| Ok(store)).or_else(|| load(entry, &Budget::default())) {
                Some(Ok(store)) => store,
                Some(Err(Flaw::Damaged(why))) => return Err(entry.flaw(why)),
                _ => return Err(entry.flaw("it is not a dump".into())),
            };
        let names = self.sightings.add(&store);
        let layouts = typed::layouts(&store, &names, &self.classes, &mut self.catalogue);
        let is_guessed = |class: usize| {
            self.sightings.lineage(&names[class]).any(|above| self.classes.is_guessed(above))
        };
        let instances =
            store.layouts.iter().zip(&layouts).filter(|(of, _)| of.form == Form::Instance);
        let guessed = instances.filter(|(layout, _)| layout.class.is_some_and(is_guessed));
        let field = |field: &hprof::Static| {
            let (class, name) = (&store.classes[field.class], &names[field.class]);
            let simple = class.name.rsplit(['/', '$']).next().unwrap_or_default();
            let may_be_final = self.classes.was_made_up(name);
            (field.cell, format!("{simple}.{}", field.name), may_be_final)
        };
        Ok(Dumped {
            guessed: guessed.map(|(_, typed)| typed.ty).collect(),
            statics: store.statics.iter().map(field).collect(),
            values: Default::default(),
            layouts,
            store,
        })
    }

    /// That of a static field, or what a `final` one holds.
    pub fn address_of(&self, dump: &Dumped, symbol: &Symbol) -> Option<u64> {
        let field = dump.static_field(&symbol.name)?;
        match self.catalogue.types().class(symbol.ty) {
            Some(_) => dump.slot(&field, 0),
            None => Some(field.address),
        }
    }

    /// A warning for each class that has a type, and whose class file is of another version. The
    /// JDK's are expected to be, and count only if the shape file names them.
    fn differences(&self) -> Vec<Diagnostic> {
        let types = self.catalogue.types();
        let typed = types.ids().filter_map(|ty| types.class(ty));
        let differing = typed.filter(|class| {
            let name = class.binary_name.replace('.', "/");
            let is_own = self.sightings.0.get(&name).is_some_and(|seen| seen.is_own);
            (is_own || class.is_named) && self.classes.differs(&name)
        });
        let warning = |name: &str| {
            Diagnostic::unplaced(format!("the heap's `{name}` is not the one on the class path"))
                .help("its fields are taken from the heap, and its methods cannot be called")
        };
        differing.map(|class| warning(&class.binary_name)).collect()
    }

    /// Names the class that a simple name means, if the shape file names none that sees it.
    fn name_by(&mut self, simple: &str, candidates: &[String]) {
        let is_called = |name: &&String| {
            name.strip_suffix(simple)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '$']))
        };
        let mut called = candidates.iter().filter(is_called);
        if let (Some(only), None) = (called.next(), called.next()) {
            // A class that cannot be read is reported where it is used.
            _ = self.catalogue.name(only);
        }
    }

    /// Gives a type to the class that a snapshot calls so. Says whether there is one.
    pub fn make_type(&mut self, label: &str) -> bool {
        let is_known = |java: &mut Java| {
            let types = java.catalogue.types();
            types.ids().any(|ty| types[ty].name == label)
                || matches!(java.catalogue.type_named(label), Ok(Some(_)))
        };
        is_known(self) || {
            let outer = label.split(['.', '[']).next().unwrap_or_default();
            let mut names = self.classes.names();
            names.retain(|name| !name.ends_with(&format!("${outer}")));
            names.sort();
            names.dedup();
            self.name_by(outer, &names);
            is_known(self)
        }
    }
}

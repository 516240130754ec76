//! Gathers the classes of a series of heaps, and checks a shape file against them.

use std::collections::BTreeSet;
use std::sync::Arc;

use heapwright_heap::snapshot::Document;
use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::{Catalogue, ClassPath, JavaProgram, Jdk};
use heapwright_shape::{Build, Diagnostic, Parsed, Rejected, Setting, Sources, Spec};

use super::classes::{Guess, HeapClasses, class_file};
use super::sightings::{Sightings, descriptor};
use super::{Java, load};
use crate::files::{Content, Entry};
use crate::hprof::{Flaw, Store};
use crate::reader::{Error, Options, parse};

/// No more snapshots than this are looked at to tell their language.
const SAMPLES: usize = 16;

/// A snapshot does not say, but its types or the names of its classes do.
pub fn is_java(first: &Entry, parsed: Option<&Parsed>, options: &Options) -> bool {
    let Some(text) = first.snapshot() else { return matches!(first.content, Content::Hprof(_)) };
    let build = parsed.map(Parsed::build).unwrap_or_default();
    if build.is_java() || !options.classpath.is_empty() {
        return true;
    } else if options.exe.is_some() || !build.sources.is_empty() {
        return false;
    } else if let Ok(Ok(Some(types))) = Document::parse(text).map(|document| document.types()) {
        return types.is_java();
    }
    let entries = [first].into_iter().chain(options.series.iter().rev().take(SAMPLES));
    let documents = Vec::from_iter(entries.filter_map(|of| Document::parse(of.snapshot()?).ok()));
    let labels = BTreeSet::from_iter(documents.iter().flat_map(Document::type_names));
    let is_nested = |label: &&str| label.contains('.') || label.ends_with("[]");
    labels.iter().any(is_nested)
        && Jdk::find().is_ok_and(|jdk| {
            let mut catalogue = Catalogue::new(Arc::new(ClassPath::new(jdk)));
            let mut named = |label| heapwright_shape::Program::type_named(&mut catalogue, label);
            labels.into_iter().all(|label| matches!(named(label), Ok(Some(_))))
        })
}

/// What a series of heaps is made of.
#[derive(Default)]
struct Census {
    sightings: Sightings,
    /// The descriptors of the dumps' objects, and what the snapshots call theirs.
    descriptors: BTreeSet<String>,
    labels: BTreeSet<String>,
    loaded: Option<(std::path::PathBuf, Store)>,
}

/// Also gives the shape file, lowered, and warnings.
pub fn open(
    first: &Entry,
    parsed: Option<Parsed>,
    options: &Options,
) -> Result<(Java, Option<Spec>, Vec<Diagnostic>), Error> {
    let mut build = parsed.as_ref().map(Parsed::build).unwrap_or_default();
    let sources = parsed.as_ref().map(|parsed| parsed.sources().clone()).unwrap_or_default();
    let has_types = first.snapshot().is_none_or(|text| {
        Document::parse(text).is_ok_and(|document| !matches!(document.types(), Ok(None)))
    });
    let mut warnings = if has_types { drop_absent(&mut build) } else { Vec::new() };
    let named = std::mem::take(&mut build.classes);
    let budget = options.building.budget.clone();
    let java = heapwright_jvm::Options { classpath: options.classpath.into(), budget };
    let program = match JavaProgram::open(&build, &java) {
        Err(_) if has_types && options.classpath.is_empty() && Jdk::find().is_err() => None,
        opened => Some(opened.map_err(|error| Error::Build(error, sources.clone()))?),
    };
    let path = program.as_ref().map(|program| program.classes.clone());
    let entries =
        if options.series.is_empty() { std::slice::from_ref(first) } else { options.series };
    let Census { sightings, descriptors, labels, loaded } =
        census(entries, path.as_deref(), options)?;
    let classes = |guess| Arc::new(HeapClasses::new(sightings.clone(), path.clone(), guess));
    let narrow = classes(Guess::Narrow);
    let catalogue = Catalogue::new(narrow.clone());
    let mut java =
        Java { catalogue, program, classes: narrow, sightings: sightings.clone(), loaded };
    java.fill(&named, &build, &descriptors, &labels).map_err(|why| rejected(why, &sources))?;
    let spec = match parsed.map(|parsed| parsed.check(&mut java.catalogue)).transpose() {
        Err(first) if java.has_guesses() => {
            let mut attempt = |guess| {
                java.classes = classes(guess);
                java.catalogue = Catalogue::new(java.classes.clone());
                java.fill(&named, &build, &descriptors, &labels).ok()?;
                parse(options.shape?).ok()?.check(&mut java.catalogue).ok()
            };
            let found = [Guess::Linked, Guess::Wide].into_iter().find_map(&mut attempt);
            Some(found.ok_or_else(|| Error::Shape(with_remedy(first)))?)
        }
        checked => checked.map_err(Error::Shape)?,
    };
    warnings.extend(java.differences());
    Ok((java, spec, warnings))
}

fn rejected(why: Diagnostic, sources: &Sources) -> Error {
    Error::Shape(Rejected { sources: sources.clone(), diagnostics: vec![why] })
}

/// A heap that has its own types can be checked on a machine that lacks the program.
fn drop_absent(build: &mut Build) -> Vec<Diagnostic> {
    let is_absent = |setting: &mut Setting| {
        let mut paths = setting.text.split(':').map(|path| path.trim_end_matches('*'));
        paths.all(|path| !setting.folder.join(path).exists())
    };
    let absent =
        build.sources.extract_if(.., is_absent).chain(build.classpath.extract_if(.., is_absent));
    let warning = |Setting { text, span, .. }| {
        Diagnostic::error(
            span,
            format!("`{text}` is not there, so classes are taken from the heap alone"),
        )
    };
    absent.map(warning).collect()
}

fn census(entries: &[Entry], path: Option<&ClassPath>, options: &Options) -> Result<Census, Error> {
    let mut census = Census::default();
    // The first heap is read first, so it is looked at last.
    for entry in entries.iter().rev() {
        census.loaded = None;
        let store = match (load(entry, &options.building.budget), entry.snapshot()) {
            (Some(Ok(store)), _) => store,
            (Some(Err(Flaw::Damaged(why))), _) => return Err(entry.flaw(why).into()),
            (Some(Err(Flaw::Halted(halt))), _) => {
                return Err(Error::Build(halt.into(), Sources::default()));
            }
            (None, Some(text)) => {
                let document = entry.document(text)?;
                let types = document.types().map_err(|cause| entry.flaw(cause))?;
                types.iter().for_each(|types| census.sightings.add_types(types));
                let defined = types.iter().flat_map(|of| of.ids().filter_map(|ty| of.class(ty)));
                census
                    .descriptors
                    .extend(defined.map(|of| of_class(&of.binary_name.replace('.', "/"))));
                census.labels.extend(document.type_names().into_iter().map(String::from));
                continue;
            }
            (None, None) => {
                return Err(entry.flaw("a core cannot be in a series of Java heaps".into()).into());
            }
        };
        let names = census.sightings.add(&store);
        let lineage =
            |class: usize| std::iter::successors(Some(class), |&of| store.classes[of].superclass);
        let used = store.layouts.iter().filter_map(|layout| layout.class).flat_map(lineage);
        let is_undeclared = |name: &&str| {
            let seen = census.sightings.0.get(*name).filter(|seen| !seen.fields.is_empty());
            seen.is_some_and(|seen| !class_file(path, name).is_some_and(|file| seen.agrees(&file)))
        };
        let used = BTreeSet::from_iter(used.map(|class| &*names[class]));
        let undeclared = BTreeSet::from_iter(used.into_iter().filter(is_undeclared));
        census.sightings.observe(&store, &names, &|name| undeclared.contains(name));
        census
            .descriptors
            .extend((0..store.layouts.len()).map(|kind| descriptor(&store, &names, kind)));
        census.loaded = Some((entry.path.clone(), store));
    }
    Ok(census)
}

impl Java {
    /// Names the shape file's classes, and gives a type to every class of the heaps, so that the
    /// lowered shape file knows them all.
    fn fill(
        &mut self,
        named: &[Setting],
        build: &Build,
        descriptors: &BTreeSet<String>,
        labels: &BTreeSet<String>,
    ) -> Result<(), Diagnostic> {
        for Setting { text, span, .. } in named {
            self.catalogue.name(text).map_err(|error| Diagnostic { span: Some(*span), ..error })?;
        }
        for class in self.program.iter().flat_map(|program| program.catalogue.named()) {
            self.catalogue.name(&class.name)?;
        }
        if self.catalogue.named().is_empty() {
            for is_own in [true, false] {
                let seen = self.sightings.0.iter().filter(|(name, seen)| {
                    seen.is_own == is_own
                        && (is_own || name.starts_with("java/") && !name.contains('$'))
                });
                let candidates = Vec::from_iter(seen.map(|(name, _)| name.clone()));
                let words = build.names.iter().flat_map(|name| name.split(['.', '[']));
                words.for_each(|word| self.name_by(word, &candidates));
            }
        }
        descriptors.iter().for_each(|descriptor| _ = self.catalogue.value_type(descriptor));
        // The snapshot's reader says which object has a class that is not found.
        labels.iter().for_each(|label| _ = self.make_type(label));
        Ok(())
    }

    fn has_guesses(&self) -> bool {
        self.catalogue.named().iter().any(|class| self.classes.is_guessed(&class.name))
    }
}

fn with_remedy(mut rejected: Rejected) -> Rejected {
    for error in &mut rejected.diagnostics {
        error.help.get_or_insert_with(|| {
            "a dump has no methods, interfaces or declared types of fields; name the classes with \
             `classpath`, `source` or --classpath"
                .into()
        });
    }
    rejected
}

//! A Java class with no shape file: ops are drafted from its public constructors and methods.

mod client;
mod draft;
mod methods;
mod signature;
mod views;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_heap::{BoxKind, TypeId};
use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::{Catalogue, Class, JavaProgram, Options, flags};
use heapwright_shape::ir::Method;
use heapwright_shape::{Program, Spec};

pub use client::Client;
pub use methods::{called_methods, plain_name};
pub use views::forget_views;

use crate::bare::{Bare, parse, unplaced, unusable};
use crate::error::Error;
use crate::java::entry_of;
use crate::search::{Library, Reader};
use draft::{Draft, Numbered};
use signature::Erased;

impl Bare<JavaProgram> {
    /// `subject` is the name of a class, or a source file. With no `names`, it takes every method
    /// that a client could call.
    pub fn of_class(subject: &Path, names: &[String], options: &Options) -> Result<Self, Error> {
        let (mut program, class, header) = open_class(subject, &[], options)?;
        let catalogue = &mut program.catalogue;
        let ty = catalogue.type_of(&of_class(&class.name));
        let visible = methods::visible(catalogue, &class, !names.is_empty())?;
        let mut erased = Erased { class: ty, element: element(catalogue, &class), order: None };
        // A comparator would only double the states of a class that can do without.
        let selection =
            methods::select(&visible, names, erased, catalogue.types()).or_else(|_| {
                erased.order =
                    Some(catalogue.type_of("Ljava/util/Comparators$NaturalOrderComparator;"));
                methods::select(&visible, names, erased, catalogue.types())
            })?;
        let (notes, client) = (selection.notes(), Client::new(catalogue, class.module.is_some()));
        let statics = if selection.is_static { variables(&class) } else { Vec::new() };
        let draft = Draft { class: ty, signatures: selection.signatures, statics };
        let mut check = |stem: &str| {
            let parsed = parse(subject, &(header.clone() + &draft.text(stem)))?;
            parsed.check(&mut Numbered { draft: &draft, catalogue }).map_err(unusable)
        };
        // A class may be named as a word of the shape language is.
        let mut spec = check(&stem(&class)).or_else(|_| check("structure"))?;
        draft.name(&mut spec);
        spec.program = Some(crate::java::lower(&program, &spec));
        let library = link(&spec, &draft, methods::measure(&visible), client)?;
        Ok(Bare { program, spec, library, notes })
    }
}

/// The program, the class, and the lines of a shape file that name them and some `more` sources.
pub fn open_class(
    subject: &Path,
    more: &[PathBuf],
    options: &Options,
) -> Result<(JavaProgram, Arc<Class>, String), Error> {
    let mut header = match subject.extension().is_some_and(|extension| extension == "java") {
        true => crate::bare::header(subject),
        false => format!("class \"{}\";\n", subject.display()),
    };
    header.extend(more.iter().map(|source| crate::bare::source_line(source)));
    let build = parse(subject, &header)?.build();
    let mut program = JavaProgram::open(&build, options).map_err(unplaced)?;
    let catalogue = &mut program.catalogue;
    let class = catalogue.named().first().cloned().ok_or_else(|| {
        Error::usage(format!("{} declares no class", subject.display()), "name another file")
    })?;
    let ty = catalogue.type_of(&of_class(&class.name));
    if catalogue.types().boxes(ty).is_some() {
        let message = format!("a `{}` is a value here, and no structure", class.binary_name());
        return Err(Error::usage(message, "name a class whose objects change, or link to others"));
    }
    type_parts(catalogue, &class);
    Ok((program, class, header))
}

fn link(
    spec: &Spec,
    draft: &Draft,
    measure: Option<&Method>,
    client: Client,
) -> Result<Library, Error> {
    let mut library = Library::link(spec, draft.roles(spec), false)?;
    library.client = Some(client);
    library.measure = measure.and_then(|method| entry_of(&library.program, spec, method));
    let reader = |function| Reader { function, class: draft.class, has_result: true };
    library.readers.extend(library.measure.map(reader));
    Ok(library)
}

/// The box that a class gives as the first type argument of one above it, as a trie of strings does.
fn element(catalogue: &mut Catalogue, class: &Class) -> Option<TypeId> {
    let lineage = catalogue.classes().lineage(&class.name).ok()?;
    let signatures = lineage.iter().filter_map(|above| above.signature.as_deref());
    let firsts = signatures.flat_map(|text| text.split("<Ljava/lang/").skip(1));
    let mut names = firsts.filter_map(|rest| Some(rest.split_once(';')?.0));
    let kind =
        names.find_map(|name| BoxKind::PLAIN.into_iter().find(|kind| kind.name() == name))?;
    catalogue
        .types()
        .box_class(kind)
        .filter(|_| !matches!(kind, BoxKind::Integer | BoxKind::Boolean))
}

/// `treeMap` for a `TreeMap`.
pub fn stem(class: &Class) -> String {
    let name = class.name.rsplit(['/', '$']).next().unwrap_or_default();
    let capitals = name.chars().take_while(char::is_ascii_uppercase).count();
    let (head, rest) =
        name.split_at(if capitals > 1 && capitals < name.len() { capitals - 1 } else { capitals });
    head.to_ascii_lowercase() + rest
}

/// The static fields that can change, or lead to what can.
fn variables(class: &Class) -> Vec<String> {
    let fields = class.fields.iter().filter(|field| field.constant.is_none()).map(|of| &of.member);
    let own = fields.filter(|field| field.is(flags::STATIC) && !field.is(flags::SYNTHETIC));
    own.map(|field| field.name.clone()).collect()
}

/// Gives types to the classes that the code mentions, since a field that is declared as a `List`
/// does not tell that it holds an `ArrayList`.
fn type_parts(catalogue: &mut Catalogue, class: &Class) {
    let lineage = catalogue.classes().lineage(&class.name).unwrap_or_default();
    let mentioned =
        lineage.iter().filter(|above| above.superclass.is_some()).flat_map(|of| &of.mentions);
    let is_part = |name: &&String| {
        let package = name.rsplit_once('/').map_or("", |(package, _)| package);
        package == "java/util" || !["java/", "jdk/", "sun/"].iter().any(|of| name.starts_with(of))
    };
    mentioned.filter(is_part).for_each(|name| _ = catalogue.type_of(&of_class(name)));
}

//! A first shape file for Java, from fields, signatures and the look of the bytecode.
//!
//! Lists, trees, arrays and tables are described by the same writers as C's. Ops are simpler, since
//! nothing is freed.

mod arrays;
mod evidence;
mod guess;
mod hierarchy;
mod linked;
mod op;

use std::path::Path;

use heapwright_heap::TypeId;
use heapwright_jvm::{Error, JavaProgram, Options};
use heapwright_shape::ir::Ty;
use heapwright_shape::{Diagnostic, Program, Rejected};

use crate::code::Code;
use crate::document::Document;
use crate::names::Names;
use crate::predicate::{Predicate, Summary};
use crate::sources::Sources;
use crate::{Draft, unplaced, unusable};
use evidence::Evidence;
use guess::{Described, Guesser};

/// `subject` is a `.java` file or the name of a class. Paths in the draft start from `folder`,
/// which must exist.
pub fn draft(subject: &str, folder: &Path, options: &Options) -> Result<Draft, Error> {
    let sources = Sources::java(subject, folder, options)?;
    // From here on the class path is the draft's own, as it will be for `lint`.
    let options = Options { classpath: Vec::new(), ..options.clone() };
    let path = sources.folder.join("draft.shape");
    let open = |text: &str| {
        let parsed = heapwright_shape::load_text(&path, text).map_err(unusable)?;
        JavaProgram::open(&parsed.build(), &options).map_err(unplaced)
    };
    let evidence = Evidence::gather(&mut open(&sources.declarations)?.catalogue);
    let code = Code::of_classes(&evidence.types, &evidence.spellings);
    let classes = subjects(&code, &evidence, subject)?;
    let mut guesser = Guesser::new(&code, &evidence);
    let (mut document, mut op_names) = (Document::default(), Names::default());
    for class in classes {
        let described = guesser.describe(class);
        for (name, predicate) in guesser.written.drain(..) {
            document.add_predicate(&name, &predicate);
        }
        op::write_all(&code, &evidence, &described, &mut op_names, &mut document);
    }
    document.open(&sources, &guesser.declarations());
    document.settle(|text| objections(&path, text, &options))
}

/// An op for each method that is to keep the predicate `name` of a shape file, which has this text.
pub(crate) fn ops(path: &Path, text: &str, name: &str, options: &Options) -> Result<String, Error> {
    let parsed = heapwright_shape::load_text(path, text).map_err(unusable)?;
    let mut program = JavaProgram::open(&parsed.build(), options).map_err(unplaced)?;
    let spec = parsed.check(&mut program.catalogue).map_err(unusable)?;
    let pred = spec.preds.iter().find(|pred| pred.name == name);
    let root = pred.and_then(|pred| match &pred.body.locals[..pred.body.params] {
        [only] => Some((only.ty.target()?, &pred.result)),
        _ => None,
    });
    let Some((class, result)) = root else { return Ok(String::new()) };
    // Only a named class has its methods looked at.
    let binary_name = spec.schema.types.class(class).map_or("", |of| &of.binary_name);
    program.catalogue.name(binary_name).map_err(Error::Setup)?;
    let evidence = Evidence::gather(&mut program.catalogue);
    let code = Code::of_classes(&evidence.types, &evidence.spellings);
    let node = if let Ty::Seq(element) = result { element.target() } else { None };
    let result = Summary { keys: false, nodes: node.is_some() };
    let predicate = Predicate { name: name.into(), result, ..Predicate::default() };
    let described =
        Described { node, is_bare: node == Some(class), ..Described::new(class, predicate) };
    let mut document = Document::after(text);
    op::write_all(&code, &evidence, &described, &mut Names::default(), &mut document);
    let draft = document.settle(|text| objections(path, text, options))?;
    Ok(draft.text[text.len()..].into())
}

fn objections(path: &Path, text: &str, options: &Options) -> Result<Option<Rejected>, Error> {
    let parsed = match heapwright_shape::load_text(path, text) {
        Ok(parsed) => parsed,
        Err(rejected) => return Ok(Some(rejected)),
    };
    let mut program = JavaProgram::open(&parsed.build(), options).map_err(unplaced)?;
    Ok(parsed.check(&mut program.catalogue).err())
}

/// The class that was asked for or, if that holds nothing, the others of its file that are no part
/// of one another.
fn subjects(code: &Code, evidence: &Evidence, subject: &str) -> Result<Vec<TypeId>, Error> {
    let types = code.types;
    let has_state = |&ty: &TypeId| {
        let kinds = types.choices(ty);
        !types.is_value(ty)
            && (kinds.len() > 1 || kinds.iter().any(|&of| !types.fields(of).is_empty()))
    };
    let candidates = Vec::from_iter(evidence.named.iter().copied().filter(has_state));
    let uses = |whole: TypeId, part: TypeId| {
        let mut fields = types.fields(whole).iter();
        fields.any(|field| code.leads_to(field.ty, part)) || types.extends(part, whole)
    };
    let is_part = |part: TypeId| {
        candidates.iter().any(|&whole| whole != part && uses(whole, part) && !uses(part, whole))
            || candidates.iter().any(|&above| above != part && types.extends(part, above))
    };
    let is_helper = |ty: TypeId| crate::names::says(&types[ty].name, "iter cursor exception");
    let found = match evidence.named.first() {
        Some(main) if has_state(main) => vec![*main],
        _ => candidates.iter().copied().filter(|&ty| !is_part(ty) && !is_helper(ty)).collect(),
    };
    if !found.is_empty() {
        return Ok(found);
    }
    let is_abstract = |&ty: &TypeId| types.class(ty).is_some_and(|class| class.is_abstract);
    let (message, help) = match evidence.named.first().is_some_and(is_abstract) {
        true => (format!("{subject} is abstract"), "name a class that extends or implements it"),
        false => (
            format!("{subject} has no instance field, so there is no shape to describe"),
            "name the class that holds the structure",
        ),
    };
    Err(Error::Setup(Diagnostic::unplaced(message).help(help)))
}

/// The shortest name by which a shape file means this class.
fn spelling(program: &mut dyn Program, class: TypeId) -> String {
    let whole = program.types()[class].spelling.clone();
    let mut starts = whole.rmatch_indices('.').map(|(dot, _)| dot + 1);
    let start = starts.find(|&start| program.type_named(&whole[start..]) == Ok(Some(class)));
    whole[start.unwrap_or(0)..].into()
}

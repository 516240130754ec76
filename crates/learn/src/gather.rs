//! Reads cores and snapshots into examples that share their types and their roots.

use std::collections::BTreeSet;

use heapwright_dump::{Argument, Cut, Dump, Entry, Home, Reader, Refusal};
use heapwright_heap::snapshot::Document;
use heapwright_heap::{Budget, Root, Schema, TypeId, Types};
use heapwright_report::words::{counted, list};
use heapwright_shape::Diagnostic;

use crate::examples::{Example, Examples};
use crate::untyped;

pub struct Gathering<'a> {
    pub valid: &'a [Entry],
    pub invalid: &'a [Entry],
    /// Root expressions. Without any, a snapshot's own roots, or the likeliest variable of a core.
    pub roots: &'a [String],
    /// Once it is spent, no more heaps are read.
    pub budget: &'a Budget,
}

impl Gathering<'_> {
    /// Shape text that names the snapshots' types, since a compiler keeps only those in use.
    pub fn mention_types(&self) -> String {
        let mut named = BTreeSet::new();
        for document in
            self.entries().filter_map(|(entry, _)| Document::parse(entry.snapshot()?).ok())
        {
            let names =
                document.type_names().into_iter().filter(|name| crate::names::is_word(name));
            named.extend(names.map(String::from));
        }
        named.iter().map(|name| format!("pred is_{name}(x: *{name}) {{}}\n")).collect()
    }

    fn entries(&self) -> impl Iterator<Item = (&Entry, bool)> {
        let valid = self.valid.iter().map(|entry| (entry, true));
        valid
            .chain(self.invalid.iter().map(|entry| (entry, false)))
            .take_while(|_| self.budget.check().is_ok())
    }
}

/// With the types that the reader has. Also gives what is wrong with the files.
pub fn gather(
    reader: &mut Reader,
    gathering: &Gathering,
) -> Result<(Examples, Vec<Diagnostic>), Diagnostic> {
    let (mut examples, mut warnings) = (Examples::default(), Vec::new());
    let (mut texts, mut classes) = (gathering.roots.to_vec(), BTreeSet::new());
    for (entry, is_valid) in gathering.entries() {
        let mut dump = reader.read(entry)?;
        warnings.append(&mut dump.warnings);
        if texts.is_empty() && dump.has_real_addresses() {
            texts.push(likeliest_root(reader, &dump)?);
        }
        let wanted = if dump.has_real_addresses() { &texts } else { gathering.roots };
        let roots = reader
            .roots(&dump, wanted)
            .map_err(|(Refusal::Invalid(why) | Refusal::Missing(why))| why)?;
        let mut cut = reader.cut(&dump, &roots);
        narrow_roots(&mut cut);
        if cut.unfollowed + cut.shortened > 0 {
            let message = format!("{} has more than 2^20 objects, or one of over 8 MiB", dump.name);
            return Err(Diagnostic::unplaced(message)
                .help("learn from a smaller heap, and `check` this one"));
        }
        let addresses = if dump.has_real_addresses() { cut.addresses } else { Vec::new() };
        let example = Example {
            name: dump.name,
            instance: cut.instance,
            symbols: cut.schema.symbols,
            addresses,
        };
        classes.extend(example.instance.heap.objects.iter().map(|object| object.ty));
        examples.types = cut.schema.types;
        examples.add(example, &cut.roots, is_valid)?;
    }
    classes.retain(|&ty| examples.types.class(ty).is_some());
    reader.mark_bookkeeping(&Vec::from_iter(classes), &mut examples.types);
    Ok((examples, warnings))
}

/// In Java, a variable may be declared as an interface, and its object has the fields.
fn narrow_roots(Cut { schema, roots, instance, .. }: &mut Cut) {
    let is_java = schema.types.is_java();
    for (root, &value) in roots.iter_mut().zip(&instance.args).filter(|_| is_java) {
        let declared = schema.types.pointee(root.ty);
        if declared.is_some_and(|ty| schema.types.fields(ty).is_empty())
            && let Some((object, _)) = instance.heap.locate(value as u64)
        {
            root.ty = schema.types.pointer_to(instance.heap.objects[object].ty);
        }
    }
}

/// From snapshots alone, with types inferred from their fields.
pub fn gather_untyped(gathering: &Gathering) -> Result<Examples, Diagnostic> {
    let flaw =
        |entry: &Entry, cause: String| Diagnostic::unplaced(format!("{}: {cause}", entry.name()));
    let mut sightings = untyped::Sightings::default();
    let mut documents = Vec::new();
    for (entry, is_valid) in gathering.entries() {
        let text = entry.snapshot().ok_or_else(|| {
            flaw(entry, "a core cannot follow a snapshot".into())
                .help("name the program with --exe")
        })?;
        documents.push((
            entry,
            is_valid,
            Document::parse(text).map_err(|cause| flaw(entry, cause))?,
        ));
        sightings.add(&serde_json::from_slice(text).unwrap_or_default());
    }
    let mut examples =
        Examples { types: sightings.types(), has_guessed_types: true, ..Examples::default() };
    for (entry, is_valid, document) in documents {
        let mut schema = Schema { types: std::mem::take(&mut examples.types), symbols: Vec::new() };
        let (mut roots, mut instance) = document.read(&mut schema).map_err(|cause| {
            flaw(entry, cause).help(
                "the types were inferred from the snapshots; --source or --exe gives the real ones",
            )
        })?;
        if !gathering.roots.is_empty() {
            let position = |text: &String| {
                roots.iter().position(|root| root.name == *text).ok_or_else(|| {
                    let names: Vec<&str> = roots.iter().map(|root| &*root.name).collect();
                    flaw(entry, format!("there is no root `{text}`")).help(format!(
                        "its roots are {}; an expression needs --source or --exe",
                        list(&names)
                    ))
                })
            };
            let chosen = gathering.roots.iter().map(position).collect::<Result<Vec<_>, _>>()?;
            instance.args = chosen.iter().map(|&index| instance.args[index]).collect();
            roots = chosen.iter().map(|&index| roots[index].clone()).collect();
        }
        examples.types = schema.types;
        let example = Example {
            name: entry.name(),
            instance,
            symbols: schema.symbols,
            addresses: Vec::new(),
        };
        examples.add(example, &roots, is_valid)?;
    }
    Ok(examples)
}

impl Examples {
    /// A root that is null in a snapshot has no type, and takes that of the other examples.
    pub fn add(
        &mut self,
        example: Example,
        roots: &[Root],
        is_valid: bool,
    ) -> Result<(), Diagnostic> {
        if self.valid.is_empty() {
            self.roots = roots.to_vec();
        }
        if roots.len() != self.roots.len() {
            let (has, had) = (counted(roots.len(), "root"), self.roots.len());
            let message = format!("{} has {has}, but the first heap has {had}", example.name);
            return Err(
                Diagnostic::unplaced(message).help("choose the same ones in all with --root")
            );
        }
        let is_vague = |ty: TypeId| self.types.pointee(ty) == Some(Types::VOID);
        for (known, root) in self.roots.iter_mut().zip(roots) {
            let (one, other) = (&self.types[known.ty].name, &self.types[root.ty].name);
            if is_vague(known.ty) {
                known.ty = root.ty;
            } else if one != other && !is_vague(root.ty) {
                let message = format!(
                    "the root `{}` is a `{other}` in {}, but a `{one}` before",
                    root.name, example.name
                );
                return Err(Diagnostic::unplaced(message).help("learn one structure at a time"));
            }
        }
        if is_valid { &mut self.valid } else { &mut self.invalid }.push(example);
        Ok(())
    }
}

/// The first parameter of the stopped function that leads to nodes, or else the only such variable.
fn likeliest_root(reader: &mut Reader, dump: &Dump) -> Result<String, Diagnostic> {
    let mut found: Vec<(bool, Argument)> = Vec::new();
    for variable in reader.variables(dump) {
        let is_parameter =
            matches!(variable.home, Home::Frame { thread: 0, depth: 0, is_parameter: true, .. });
        if leads_to_nodes(reader.types(), variable.ty) {
            found.extend(reader.value_of(dump, &variable).ok().map(|value| (is_parameter, value)));
        }
    }
    if dump.is_hprof() {
        let roots = reader.roots(dump, &[]).unwrap_or_default().into_iter();
        let fields = roots.filter(|of| !of.root.name.starts_with("in "));
        found.extend(
            fields.filter(|of| leads_to_nodes(reader.types(), of.root.ty)).map(|of| (false, of)),
        );
    }
    let parameter = found.iter().find(|(is_parameter, _)| *is_parameter);
    if let Some((_, only)) = parameter.or(found.first().filter(|_| found.len() == 1)) {
        return Ok(only.root.name.clone());
    }
    let names: Vec<String> =
        found.iter().take(12).map(|(_, value)| format!("`{}`", value.root.name)).collect();
    let help = if names.is_empty() {
        "name it with --root".into()
    } else {
        format!("name it with --root; there are {}", list(&names))
    };
    Err(Diagnostic::unplaced(format!("cannot tell which structure of {} is meant", dump.name))
        .help(help))
}

fn leads_to_nodes(types: &Types, ty: TypeId) -> bool {
    let (mut seen, mut pending) = (std::collections::HashSet::new(), vec![ty]);
    while let Some(ty) = pending.pop() {
        let ty = crate::examples::innermost_element(types, ty);
        if types[ty].name == "_IO_FILE" || !seen.insert(ty) {
            continue;
        } else if types.is_recursive(ty) {
            return true;
        }
        pending.extend(
            types.pointee(ty).into_iter().chain(types.fields(ty).iter().map(|field| field.ty)),
        );
    }
    false
}

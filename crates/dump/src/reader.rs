//! Finds a heap's types, checks a shape file against them, and reads heaps.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_c::CProgram;
use heapwright_heap::snapshot::{self, Document};
use heapwright_heap::{Schema, Symbol, TypeId, Types};
use heapwright_shape::{Diagnostic, Parsed, Program, Rejected, Sources, Spec};

use crate::core::Core;
use crate::debug::{Image, Images, Info, Linked};
use crate::expr;
use crate::files::{Content, Entry};
use crate::hprof::Route;
use crate::java::{self, Dumped, Java};
use crate::mapped::unreadable;
use crate::memory::Memory;
use crate::snapshot::Snapshot;

#[derive(Default)]
pub struct Options<'a> {
    /// The program. A core names its own, and a snapshot can do with the shape file's sources.
    pub exe: Option<&'a Path>,
    /// A shape file to check against the types. Its ops are left out.
    pub shape: Option<&'a Path>,
    /// The roots that will be asked for. Where two files define a type differently, they decide.
    pub roots: &'a [String],
    /// All the heaps that will be read. Snapshots that nothing gives types share inferred ones.
    pub series: &'a [Entry],
    /// For the shape file's sources, which are compiled only if debug information will not do.
    pub building: heapwright_c::Options,
    /// Lists of Java's folders and jars, after those of the shape file.
    pub classpath: &'a [String],
}

#[derive(Debug)]
pub enum Error {
    Input(Diagnostic),
    Shape(Rejected),
    /// The shape file's sources could not be compiled.
    Build(heapwright_c::Error, Sources),
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Input(diagnostic)
    }
}

pub(crate) enum Code {
    Linked(Box<Linked>),
    Source(Box<CProgram>),
    Java(Box<Java>),
}

/// Reads the heaps of one program. Its types only grow, so a type has one id in all of them.
pub struct Reader {
    pub(crate) code: Code,
    /// Those that the shape file names.
    pub(crate) symbols: Vec<Symbol>,
    exe: Option<PathBuf>,
    images: Images,
    /// The files whose debug information has been looked for.
    examined: HashSet<PathBuf>,
    warnings: Vec<Diagnostic>,
}

/// One heap, open for reading.
pub struct Dump {
    /// What reports call it.
    pub name: String,
    /// What is wrong with the file, short of making it useless.
    pub warnings: Vec<Diagnostic>,
    pub(crate) state: State,
}

pub(crate) enum State {
    Core(Core),
    Hprof(Box<Dumped>),
    Snapshot(Snapshot),
}

impl Dump {
    pub fn memory(&self) -> &dyn Memory {
        match &self.state {
            State::Core(core) => core,
            State::Hprof(dump) => &**dump,
            State::Snapshot(snapshot) => snapshot,
        }
    }

    /// Whether its addresses are the program's own. A snapshot's are made up.
    pub fn has_real_addresses(&self) -> bool {
        !matches!(self.state, State::Snapshot(_))
    }

    pub fn is_hprof(&self) -> bool {
        matches!(self.state, State::Hprof(_))
    }

    /// For each of these objects of an HPROF dump, a way from a root of the garbage collector.
    pub fn routes(&self, types: &Types, addresses: &[u64]) -> Vec<Option<Route>> {
        match &self.state {
            State::Hprof(dump) => dump.routes(types, addresses),
            _ => vec![None; addresses.len()],
        }
    }
}

impl Reader {
    /// Takes types from the executable, or else from the shape file's sources, or else from the
    /// snapshot itself. Gives the shape file, lowered, if there is one.
    pub fn open(first: &Entry, options: &Options) -> Result<(Reader, Option<Spec>), Error> {
        let mut reader = Reader {
            code: Code::Linked(Box::default()),
            symbols: Vec::new(),
            exe: options.exe.map(Path::to_path_buf),
            images: Images::default(),
            examined: HashSet::new(),
            warnings: Vec::new(),
        };
        let parsed = options.shape.map(parse).transpose()?;
        if java::is_java(first, parsed.as_ref(), options) {
            let (java, spec, warnings) = java::open(first, parsed, options)?;
            (reader.code, reader.warnings) = (Code::Java(java.into()), warnings);
            reader.symbols = spec.iter().flat_map(|spec| spec.schema.symbols.clone()).collect();
            return Ok((reader, spec));
        } else if parsed.as_ref().is_some_and(|parsed| parsed.build().is_java()) {
            return Err(first
                .flaw("it is a core, and the shape file is for Java".into())
                .help("`heapwright capture` takes an HPROF dump of a JVM")
                .into());
        }
        let has_sources = parsed.as_ref().is_some_and(|parsed| !parsed.build().sources.is_empty());
        match (&first.content, options.exe, &parsed) {
            (Content::Core(file), ..) => {
                let core = Core::open(&first.path, file.clone(), options.exe, &mut reader.images)?;
                reader.examine(core.modules.iter().map(|module| &module.image))?;
            }
            (_, Some(exe), _) => {
                let image = reader.images.open(exe)?;
                reader.examine([&image].into_iter())?;
            }
            (_, _, Some(parsed)) if has_sources => {
                reader.code = Code::Source(Box::new(compile(parsed, options)?));
            }
            _ => {
                reader.code = Code::Linked(Box::new(declared(
                    first,
                    first.snapshot().unwrap_or_default(),
                    options.series,
                )?));
            }
        }
        let spec = parsed.map(|parsed| reader.lower(parsed, options)).transpose()?;
        reader.symbols = spec.iter().flat_map(|spec| spec.schema.symbols.clone()).collect();
        Ok((reader, spec))
    }

    pub fn program(&mut self) -> &mut dyn Program {
        match &mut self.code {
            Code::Linked(linked) => &mut **linked,
            Code::Source(source) => &mut **source,
            Code::Java(java) => &mut java.catalogue,
        }
    }

    /// The class path and the sources, if the heap is Java's and there is a JDK.
    pub fn java_program(&self) -> Option<&heapwright_jvm::JavaProgram> {
        if let Code::Java(java) = &self.code { java.program.as_ref() } else { None }
    }

    /// In Java, marks the counters and caches of some classes, in a copy of the types.
    pub fn mark_bookkeeping(&self, classes: &[TypeId], types: &mut Types) {
        if let Code::Java(java) = &self.code {
            java.catalogue.mark_bookkeeping_of(classes, types);
        }
    }

    pub fn types(&self) -> &Types {
        match &self.code {
            Code::Linked(linked) => linked.types(),
            Code::Source(source) => source.types(),
            Code::Java(java) => java.catalogue.types(),
        }
    }

    /// Takes in the debug information of an executable and then of its libraries.
    fn examine<'a>(
        &mut self,
        images: impl Iterator<Item = &'a Arc<Image>>,
    ) -> Result<(), Diagnostic> {
        let Code::Linked(linked) = &mut self.code else { return Ok(()) };
        let mut exe = None;
        for (index, image) in images.enumerate() {
            exe.get_or_insert(image);
            if (index > 0 && image.is_runtime()) || !self.examined.insert(image.path.clone()) {
                continue;
            }
            match Info::read(image).map_err(|cause| unreadable(&image.path, cause)) {
                Ok(info) => info.into_iter().for_each(|info| linked.include(Arc::new(info))),
                Err(error) if index == 0 => return Err(error),
                Err(error) => self.warnings.push(error),
            }
        }
        match exe {
            Some(exe) if linked.infos.is_empty() => Err(no_debug_information(exe)),
            _ => Ok(()),
        }
    }

    fn lower(&mut self, parsed: Parsed, options: &Options) -> Result<Spec, Error> {
        let (Code::Linked(linked), Some(path)) = (&mut self.code, options.shape) else {
            return parsed.check(self.program()).map_err(Error::Shape);
        };
        let build = parsed.build();
        let files: Vec<&str> =
            build.sources.iter().filter_map(|s| s.text.rsplit('/').next()).collect();
        let globals: Vec<&str> = options.roots.iter().flat_map(|root| expr::words(root)).collect();
        linked.prefer(&files, &globals);
        linked.resolve(&build.names, None);
        let rejected = match parsed.check(&mut **linked) {
            Ok(spec) => return Ok(spec),
            Err(rejected) if build.sources.is_empty() => {
                return Err(Error::Shape(with_remedy(rejected)));
            }
            Err(rejected) => rejected,
        };
        // Start afresh, because a type that was only declared may now turn out to be defined.
        let parsed = parse(path)?;
        let source = compile(&parsed, options).map_err(|error| match error {
            Error::Build(heapwright_c::Error::Setup(why), _) => {
                let mut rejected = with_remedy(rejected);
                rejected.diagnostics.push(why);
                Error::Shape(rejected)
            }
            other => other,
        })?;
        let infos = std::mem::take(&mut **linked).infos;
        infos.into_iter().for_each(|(info, _)| linked.include(info));
        linked.prefer(&files, &globals);
        linked.resolve(&build.names, Some(&source));
        parsed.check(&mut **linked).map_err(Error::Shape)
    }

    pub fn read(&mut self, entry: &Entry) -> Result<Dump, Diagnostic> {
        let (state, mut warnings) = match (&entry.content, &mut self.code) {
            (Content::Hprof(_), Code::Java(java)) => {
                (State::Hprof(java.read(entry)?.into()), Vec::new())
            }
            (Content::Hprof(_), _) | (Content::Core(_), Code::Java(_)) => {
                return Err(entry.flaw("the heaps of a series must be in one language".into()));
            }
            (Content::Core(_), Code::Source(_)) => {
                return Err(entry
                    .flaw("a core cannot follow a snapshot".into())
                    .help("name the program with --exe"));
            }
            (Content::Core(file), _) => {
                let mut core =
                    Core::open(&entry.path, file.clone(), self.exe.as_deref(), &mut self.images)?;
                self.examine(core.modules.iter().map(|module| &module.image))?;
                core.find_chunks();
                let warnings = std::mem::take(&mut core.warnings);
                (State::Core(core), warnings)
            }
            (Content::Snapshot(file, bytes), _) => {
                let snapshot = self.snapshot(&entry.document(&file[bytes.clone()])?);
                (State::Snapshot(snapshot.map_err(|cause| entry.flaw(cause))?), Vec::new())
            }
        };
        warnings.append(&mut self.warnings);
        Ok(Dump { name: entry.name(), warnings, state })
    }

    fn snapshot(&mut self, document: &Document) -> Result<Snapshot, String> {
        for name in document.type_names() {
            // The snapshot's reader says which object has a type that is not found.
            self.make_type(name);
        }
        let types = std::mem::take(self.program().types_mut());
        let mut schema = Schema { types, symbols: self.symbols.clone() };
        let read = document.read(&mut schema);
        let snapshot = read.map(|(roots, instance)| Snapshot::new(&schema, roots, instance));
        *self.program().types_mut() = schema.types;
        snapshot
    }

    /// The type that reports call `name`. Types are converted only once they are asked for.
    fn make_type(&mut self, name: &str) -> Option<TypeId> {
        const LONGEST: usize = 1024;
        if let Some(known) = self.types().ids().find(|&ty| self.types()[ty].name == name) {
            return Some(known);
        } else if name.len() > LONGEST || self.types().is_java() {
            return None;
        }
        if let Some((element, length)) =
            name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['))
        {
            let element = self.make_type(element)?;
            return Some(self.program().types_mut().array_of(element, length.parse().ok()));
        }
        if let Some(target) = name.strip_prefix('*') {
            let target = self.make_type(target)?;
            return Some(self.program().types_mut().pointer_to(target));
        }
        self.program().type_named(name.split('.').next()?).ok()?
    }
}

pub(crate) fn parse(path: &Path) -> Result<Parsed, Error> {
    heapwright_shape::load(path).map(Parsed::predicates_only).map_err(Error::Shape)
}

fn compile(parsed: &Parsed, options: &Options) -> Result<CProgram, Error> {
    CProgram::open(&parsed.build(), &options.building)
        .map_err(|error| Error::Build(error, parsed.sources().clone()))
}

fn declared(first: &Entry, text: &[u8], series: &[Entry]) -> Result<Linked, Diagnostic> {
    /// Types are inferred from no more snapshots than this.
    const SAMPLES: usize = 1000;
    let mut documents = vec![first.document(text)?];
    let defined = documents[0].types().map_err(|cause| first.flaw(cause))?;
    for entry in series.iter().skip(1).rev().take(SAMPLES).filter(|_| defined.is_none()) {
        if let Content::Snapshot(file, bytes) = &entry.content {
            documents.push(entry.document(&file[bytes.clone()])?);
        }
    }
    let types = defined.or_else(|| snapshot::inferred(&documents)).ok_or_else(|| {
        first
            .flaw("the snapshot does not define its types, and they cannot be inferred".into())
            .help("name its program with --exe, or with `source` in a shape file")
    })?;
    let symbols = documents.iter().flat_map(|document| document.symbols(&types)).collect();
    Ok(Linked::declared(types, symbols))
}

fn no_debug_information(exe: &Image) -> Diagnostic {
    Diagnostic::unplaced(format!("{} has no debug information", exe.path.display())).help(
        "build it with -g and capture again; if it was stripped, name the unstripped file with \
         --exe, or put its debug file beside it",
    )
}

/// Says what debug information usually lacks, where a name is unknown and nothing else is offered.
fn with_remedy(mut rejected: Rejected) -> Rejected {
    for error in
        rejected.diagnostics.iter_mut().filter(|error| error.message.starts_with("unknown"))
    {
        error.help.get_or_insert_with(|| {
            "debug information lacks unused types, and macros unless it is built with -g3; name the \
             file that declares this with `source`".into()
        });
    }
    rejected
}

//! Finds the executable and the libraries of a core, and makes sure that they are the right ones.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use heapwright_shape::Diagnostic;

use super::Core;
use super::format::{MappedFile, Segment};
use crate::debug::{Identity, Image, Images};
use crate::mapped::Mapped;
use crate::memory::{BlockKind, Memory};

/// A program or a library, as one process had it loaded.
pub struct Module {
    pub image: Arc<Image>,
    pub range: Range<u64>,
    /// What was added to each address that the linker gave.
    pub bias: u64,
}

pub struct Found {
    pub modules: Vec<Module>,
    pub warnings: Vec<Diagnostic>,
}

impl Module {
    fn new(image: Arc<Image>, start: u64) -> Module {
        let bias = start.wrapping_sub(image.span.start);
        Module { range: start..image.span.end.wrapping_add(bias), bias, image }
    }

    /// The code and the constants, which a core leaves to the file.
    pub fn constants(&self) -> impl Iterator<Item = (Segment, Mapped)> {
        self.image.loads.iter().filter(|load| !load.writable).filter_map(|load| {
            let start = load.address.wrapping_add(self.bias);
            let range = start..start.checked_add(load.stored)?;
            Some((Segment { range, offset: load.offset, writable: false }, self.image.file.clone()))
        })
    }

    pub fn symbol_at(&self, address: u64) -> Option<(Range<u64>, BlockKind<'_>)> {
        let symbol = self.image.symbol_at(address.wrapping_sub(self.bias))?;
        let start = symbol.address.wrapping_add(self.bias);
        let kind = if symbol.is_code { BlockKind::Function } else { BlockKind::Global };
        Some((start..start.saturating_add(symbol.size), kind(&symbol.name)))
    }
}

pub fn find(
    core: &Core,
    path: &Path,
    exe: Option<&Path>,
    images: &mut Images,
) -> Result<Found, Diagnostic> {
    let files = &core.contents.files;
    let running = files.iter().find(|file| file.range.contains(&core.contents.entry));
    let running = &running.unwrap_or(&files[0]).path;
    let mut seen = HashSet::new();
    let starts: Vec<_> = files.iter().filter(|f| f.from_start && seen.insert(&f.path)).collect();
    let main = starts.iter().find(|file| file.path == *running).copied().unwrap_or(&files[0]);
    let mut found =
        Found { modules: vec![executable(core, path, main, exe, images)?], warnings: vec![] };
    for file in starts.into_iter().filter(|file| file.path != *running) {
        let Some(identity) = identity(core, file) else { continue };
        // A core is often read elsewhere, with the program's libraries put beside the program.
        let beside = exe.and_then(Path::parent).zip(file.path.file_name()).map(|(a, b)| a.join(b));
        let places = [Some(file.path.clone()), beside].into_iter().flatten();
        let copies: Vec<_> = places.filter_map(|place| images.open(&place).ok()).collect();
        match copies.iter().find(|image| image.identity.matches(&identity)) {
            Some(image) => found.modules.push(Module::new(image.clone(), file.range.start)),
            None => {
                let state = if copies.is_empty() { "is not here" } else { "is another build now" };
                let message = format!(
                    "{} {state}, so its types and globals are unknown",
                    file.path.display()
                );
                let help = "put the library that the program ran with beside the file of --exe";
                found.warnings.push(Diagnostic::unplaced(message).help(help));
            }
        }
    }
    Ok(found)
}

/// What the core holds of a file's first page.
fn identity(core: &Core, file: &MappedFile) -> Option<Identity> {
    Identity::of(core.area(file.range.start).ok()?.from(file.range.start))
}

fn executable(
    core: &Core,
    path: &Path,
    main: &MappedFile,
    exe: Option<&Path>,
    images: &mut Images,
) -> Result<Module, Diagnostic> {
    let (path, ran) = (path.display(), main.path.display());
    let image = match exe {
        Some(exe) => images.open(exe)?,
        None => images.open(&main.path).map_err(|_| {
            Diagnostic::unplaced(format!("{path} is a core of {ran}, which is not here"))
                .help("name a copy of that program with --exe")
        })?,
    };
    let module = Module::new(image, main.range.start);
    let (image, entry) = (&module.image, core.contents.entry);
    let difference = match identity(core, main) {
        Some(wanted) if !image.identity.matches(&wanted) => {
            format!("it has {}, and the core's program had {wanted}", image.identity)
        }
        _ if entry != 0 && entry != image.entry.wrapping_add(module.bias) => {
            "their entry points differ".into()
        }
        _ => return Ok(module),
    };
    let name = image.path.display();
    Err(Diagnostic::unplaced(format!("{name} is the wrong executable for {path}: {difference}"))
        .help(format!("the core is of {ran}; name that very build with --exe, or capture again")))
}

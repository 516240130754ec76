//! The options that name heaps and their roots, for the commands that read real heaps.

use std::path::{Path, PathBuf};

use heapwright_dump::{Dump, Entry, Error, Options, Reader, Refusal};
use heapwright_heap::Budget;
use heapwright_shape::Spec;

use crate::args::Building;
use crate::failure::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "Heaps")]
pub struct HeapArgs {
    /// An ELF core, an HPROF dump, a JSON snapshot or, for a class model, a .soil script. Several, a folder, or a snapshot on each line make a series
    #[arg(long = "heap", value_name = "FILE")]
    pub heaps: Vec<PathBuf>,
    /// The program, for its types and variables [default: the one that a core names]
    #[arg(long, value_name = "PROGRAM")]
    pub exe: Option<PathBuf>,
    /// A C or Java expression over globals or static fields: `&tree`, `ctx->index`, `demo.Main.cache`
    #[arg(long = "root", value_name = "EXPR", allow_hyphen_values = true)]
    pub roots: Vec<String>,
}

/// Heaps that are ready to be read, one at a time.
pub struct Heaps {
    pub reader: Reader,
    /// At least one.
    pub entries: Vec<Entry>,
}

impl HeapArgs {
    /// Also gives the shape file, if there is one, checked against the heaps' types.
    pub fn open(
        &self,
        shape: Option<&Path>,
        building: &Building,
        budget: &Budget,
    ) -> Result<(Heaps, Option<Spec>), Failure> {
        let entries = heapwright_dump::list(&self.heaps).map_err(Failure::unplaced)?;
        let first = entries.first().ok_or_else(|| {
            Failure::usage("no heap is named", "give a core, a dump or a snapshot with --heap FILE")
        })?;
        let (classpath, building) = (&building.classpath, building.options(budget)?);
        let options = Options {
            exe: self.exe.as_deref(),
            shape,
            roots: &self.roots,
            series: &entries,
            building,
            classpath,
        };
        let (reader, mut spec) = Reader::open(first, &options).map_err(|error| match error {
            Error::Input(diagnostic) => Failure::unplaced(diagnostic),
            Error::Shape(rejected) => rejected.into(),
            Error::Build(error, sources) => Failure::native(error, &sources),
        })?;
        if let Some((spec, java)) = spec.as_mut().zip(reader.java_program()) {
            spec.program = Some(heapwright_bytecode::program(java, spec).into());
        }
        Ok((Heaps { reader, entries }, spec))
    }
}

impl Heaps {
    pub fn read(&mut self, index: usize) -> Result<Dump, Failure> {
        self.reader.read(&self.entries[index]).map_err(Failure::unplaced)
    }
}

impl From<Refusal> for Failure {
    fn from((Refusal::Invalid(why) | Refusal::Missing(why)): Refusal) -> Failure {
        Failure::unplaced(why)
    }
}

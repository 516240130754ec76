//! Streams instances in the form that `--emit` names.

use std::ops::ControlFlow;
use std::path::Path;

use clap::ValueEnum;
use heapwright_draw::Scene;
use heapwright_emit::{Inputs, Scope, UnitView};
use heapwright_heap::snapshot::Writer;
use heapwright_heap::{Instance, Root};
use heapwright_native::include_lines;
use heapwright_report::{file_stem, write_file};

use crate::failure::Failure;
use crate::subject::Subject;
use crate::terminal;

const BUFFER_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// One snapshot on each line
    #[default]
    Json,
    /// A C file with a function that builds each
    C,
    /// One Graphviz graph for each
    Dot,
    /// One picture for each, in the folder that --out names; their paths are printed
    Svg,
    /// Build each in memory, and only report
    None,
}

pub struct Stream<'a> {
    emit: Emit,
    subject: &'a Subject,
    name: &'a str,
    roots: &'a [Root],
    folder: &'a Path,
    writer: Writer,
    buffer: Vec<u8>,
    count: u64,
    /// False once the reader has gone.
    state: Result<bool, Failure>,
}

impl<'a> Stream<'a> {
    pub fn new(
        emit: Emit,
        subject: &'a Subject,
        name: &'a str,
        roots: &'a [Root],
        folder: &'a Path,
    ) -> Self {
        let writer = Writer::new(&subject.spec.schema, roots);
        let mut stream = Stream {
            emit,
            subject,
            name,
            roots,
            folder,
            writer,
            buffer: Vec::new(),
            count: 0,
            state: Ok(true),
        };
        stream.write_c(|inputs, unit| inputs.header(&include_lines(unit, Path::new("."))));
        stream
    }

    /// C is written within the unit that knows most of the types.
    fn write_c(&mut self, text: impl FnOnce(&Inputs, &heapwright_c::Unit) -> String) {
        let Subject { program, spec, .. } = self.subject;
        let known = |unit: &heapwright_c::Unit| {
            spec.schema.types.ids().filter(|&ty| unit.declares(ty)).count()
        };
        let units = program.units.iter().enumerate().rev().filter(|_| self.emit == Emit::C);
        if let Some((index, unit)) = units.max_by_key(|(_, unit)| known(unit)) {
            let scope =
                Scope { spec, unit: Some(UnitView { index, declares: &|ty| unit.declares(ty) }) };
            self.buffer
                .extend(text(&Inputs { scope, name: self.name, roots: self.roots }, unit).bytes());
        }
    }

    /// `extra` are further keys of a snapshot, with their values as JSON.
    pub fn push(&mut self, instance: &Instance, extra: &[(&str, String)]) -> ControlFlow<()> {
        let scene = Scene {
            schema: &self.subject.spec.schema,
            heap: &instance.heap,
            roots: self.roots,
            args: &instance.args,
        };
        let (name, number) = (self.name, self.count);
        self.count += 1;
        match self.emit {
            Emit::Json => self.writer.line(instance, extra, &mut self.buffer),
            Emit::C => self.write_c(|inputs, _| inputs.function(number, instance)),
            Emit::Dot => self
                .buffer
                .extend(heapwright_draw::dot(&scene, &format!("{name} {}", number + 1)).bytes()),
            Emit::Svg => {
                let path = self.folder.join(format!("{}-{}.svg", file_stem(name), number + 1));
                match write_file(
                    &path,
                    heapwright_draw::svg(&scene, &format!("{name} {}", number + 1)).as_bytes(),
                ) {
                    Ok(()) => self.buffer.extend(format!("{}\n", path.display()).bytes()),
                    Err(error) => self.state = Err(error.into()),
                }
            }
            Emit::None => {}
        }
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
        if let Ok(true) = self.state { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, Ok(true))
    }

    fn flush(&mut self) {
        if self.is_open() {
            self.state = terminal::print(&self.buffer);
        }
        self.buffer.clear();
    }

    /// False if the reader went before the end.
    pub fn finish(mut self) -> Result<bool, Failure> {
        let count = self.count;
        self.write_c(|inputs, _| inputs.footer(count));
        self.flush();
        self.state
    }
}

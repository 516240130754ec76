//! Streams instances in the form that `--emit` names.

use std::ops::ControlFlow;
use std::path::Path;

use clap::ValueEnum;
use heapwright_draw::Scene;
use heapwright_emit::{Inputs, Scope, UnitView};
use heapwright_emit_java::Tests;
use heapwright_heap::snapshot::Writer;
use heapwright_heap::{Instance, Root};
use heapwright_native::{include_lines, richest_unit};
use heapwright_report::words::counted;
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
    /// A Java file with a JUnit 5 test for each
    Junit,
    /// One Graphviz graph for each
    Dot,
    /// One picture for each, in the folder that --out names; their paths are printed
    Svg,
    /// Build each in memory, and only report
    None,
}

impl Emit {
    /// Refuses source code in the other language.
    pub fn suit(self, subject: &Subject) -> Result<(), Failure> {
        let (given, language, other) = match (self, subject.java().is_ok()) {
            (Emit::C, true) => ("c", "Java", "junit"),
            (Emit::Junit, false) => ("junit", "C", "c"),
            _ => return Ok(()),
        };
        let message = format!("--emit {given} is not for {language}");
        Err(Failure::usage(message, format!("use --emit {other}")))
    }
}

pub fn too_many_tests() -> Failure {
    let message = format!("one file of JUnit tests may have {}", counted(Tests::MOST, "test"));
    Failure::usage(message, "ask for fewer; `heapwright test` runs any number without writing them")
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
        let spec = &self.subject.spec;
        if let (Emit::C, Ok(program)) = (self.emit, self.subject.c()) {
            let index = richest_unit(program, spec);
            let unit = &program.units[index];
            let scope =
                Scope { spec, unit: Some(UnitView { index, declares: &|ty| unit.declares(ty) }) };
            self.buffer
                .extend(text(&Inputs { scope, name: self.name, roots: self.roots }, unit).bytes());
        }
    }

    /// `extra` are further keys of a snapshot, with their values as JSON.
    pub fn push(&mut self, instance: &Instance, extra: &[(&str, String)]) -> ControlFlow<()> {
        let (number, scene) = (self.count, self.scene(instance));
        match self.emit {
            Emit::Json => self.writer.line(instance, extra, &mut self.buffer),
            Emit::C => self.write_c(|inputs, _| inputs.function(number, instance)),
            Emit::Dot => return self.push_dot(instance, ""),
            Emit::Svg => return self.push_svg(|title| heapwright_draw::svg(&scene, title)),
            Emit::Junit | Emit::None => {}
        }
        self.count += 1;
        self.push_text("")
    }

    /// The caption follows the graph's title.
    pub fn push_dot(&mut self, instance: &Instance, caption: &str) -> ControlFlow<()> {
        let title = self.next_title() + if caption.is_empty() { "" } else { ": " } + caption;
        self.push_text(&heapwright_draw::dot(&self.scene(instance), &title))
    }

    /// Saves what `draw` makes of a title, and prints the path.
    pub fn push_svg(&mut self, draw: impl FnOnce(&str) -> String) -> ControlFlow<()> {
        let picture = draw(&self.next_title());
        let path = self.folder.join(format!("{}-{}.svg", file_stem(self.name), self.count));
        if let Err(error) = write_file(&path, picture.as_bytes()) {
            self.flush();
            self.state = Err(error.into());
        }
        self.push_text(&format!("{}\n", path.display()))
    }

    pub fn push_text(&mut self, text: &str) -> ControlFlow<()> {
        self.buffer.extend(text.bytes());
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush();
        }
        if self.is_open() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn next_title(&mut self) -> String {
        self.count += 1;
        format!("{} {}", self.name, self.count)
    }

    fn scene<'s>(&self, Instance { heap, args }: &'s Instance) -> Scene<'s>
    where
        'a: 's,
    {
        Scene { schema: &self.subject.spec.schema, heap, roots: self.roots, args }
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

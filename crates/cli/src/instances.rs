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

use crate::failure::Failure;
use crate::outlet::Outlet;
use crate::subject::Subject;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// One snapshot on each line
    #[default]
    Json,
    /// A C file with a function that builds each
    C,
    /// A Java file with a JUnit 5 test for each
    Junit,
    /// For a class model, a script for USE that builds each
    Soil,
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
            (Emit::Soil, true) => ("soil", "Java", "junit"),
            (Emit::Soil, false) => ("soil", "C", "c"),
            _ => return Ok(()),
        };
        let message = format!("--emit {given} is not for {language}");
        Err(Failure::usage(message, format!("use --emit {other}")))
    }
}

pub fn too_many_tests() -> Failure {
    let message = format!("one file of JUnit tests may have {}", counted(Tests::MOST, "test"));
    Failure::usage(
        message,
        "ask for fewer; `test`, and --validator without --emit, run any number and write none",
    )
}

pub struct Stream<'a> {
    emit: Emit,
    subject: &'a Subject,
    name: &'a str,
    roots: &'a [Root],
    writer: Writer,
    pub outlet: Outlet<'a>,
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
        let mut stream =
            Stream { emit, subject, name, roots, writer, outlet: Outlet::new(name, folder) };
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
            self.outlet
                .buffer
                .extend(text(&Inputs { scope, name: self.name, roots: self.roots }, unit).bytes());
        }
    }

    /// `extra` are further keys of a snapshot, with their values as JSON.
    pub fn push(&mut self, instance: &Instance, extra: &[(&str, String)]) -> ControlFlow<()> {
        let (number, scene) = (self.outlet.count, self.scene(instance));
        match self.emit {
            Emit::Json => self.writer.line(instance, extra, &mut self.outlet.buffer),
            Emit::C => self.write_c(|inputs, _| inputs.function(number, instance)),
            Emit::Dot => return self.push_dot(instance, ""),
            Emit::Svg => return self.outlet.push_svg(|title| heapwright_draw::svg(&scene, title)),
            Emit::Junit | Emit::Soil | Emit::None => {}
        }
        self.outlet.count += 1;
        self.outlet.push_text("")
    }

    /// The caption follows the graph's title.
    pub fn push_dot(&mut self, instance: &Instance, caption: &str) -> ControlFlow<()> {
        let title = self.outlet.next_title() + if caption.is_empty() { "" } else { ": " } + caption;
        let graph = heapwright_draw::dot(&self.scene(instance), &title);
        self.outlet.push_text(&graph)
    }

    fn scene<'s>(&self, Instance { heap, args }: &'s Instance) -> Scene<'s>
    where
        'a: 's,
    {
        Scene { schema: &self.subject.spec.schema, heap, roots: self.roots, args }
    }

    /// False if the reader went before the end.
    pub fn finish(mut self) -> Result<bool, Failure> {
        let count = self.outlet.count;
        self.write_c(|inputs, _| inputs.footer(count));
        self.outlet.finish()
    }
}

//! Streams object diagrams in the form that `--emit` names.

use std::ops::ControlFlow;
use std::path::Path;

use heapwright_emit_java::Tests;
use heapwright_native::ModelTests;
use heapwright_ocl::{Diagram, Violation, snapshot, soil};
use serde_json::Value;

use super::{Subject, picture};
use crate::failure::Failure;
use crate::instances::{Emit, too_many_tests};
use crate::outlet::Outlet;

pub struct Output<'a> {
    emit: Emit,
    subject: &'a Subject,
    tests: ModelTests<'a>,
    outlet: Outlet<'a>,
}

impl<'a> Output<'a> {
    pub fn new(
        emit: Emit,
        subject: &'a Subject,
        tests: ModelTests<'a>,
        folder: &'a Path,
    ) -> Result<Self, Failure> {
        if emit == Emit::C {
            return Err(Failure::usage(
                "--emit c is not for a class model",
                "use --emit soil or --emit junit",
            ));
        }
        let mut outlet = Outlet::new(&subject.model.name, folder);
        let _ = outlet.push_text(&if emit == Emit::Junit { tests.header() } else { String::new() });
        Ok(Output { emit, subject, tests, outlet })
    }

    pub fn is_open(&self) -> bool {
        self.outlet.is_open()
    }

    /// `keys` are further keys of a snapshot, which a script has as comments.
    pub fn push(
        &mut self,
        diagram: &Diagram,
        violations: &[Violation],
        keys: &[(&str, Value)],
    ) -> ControlFlow<()> {
        let model = &self.subject.model;
        let violates = || {
            self.subject.names(&Vec::from_iter(violations.iter().map(|violation| violation.rule)))
        };
        let graph = || picture::graph(model, diagram, violations);
        let text = match self.emit {
            Emit::C | Emit::None => return ControlFlow::Continue(()),
            Emit::Svg => {
                return self.outlet.push_svg(|title| {
                    heapwright_draw::of_graph(title, &violates().join(", "), &graph())
                });
            }
            Emit::Dot => heapwright_draw::dot_of_graph(&self.outlet.next_title(), &graph()),
            Emit::Json => {
                let mut line = snapshot::write(model, diagram);
                keys.iter().for_each(|(key, value)| line[key] = value.clone());
                format!("{line}\n")
            }
            Emit::Soil => {
                let (reset, title) = (
                    if self.outlet.count > 0 { "\nreset\n" } else { "" },
                    self.outlet.next_title(),
                );
                let comments = String::from_iter(
                    keys.iter().map(|(key, value)| format!("-- {key}: {value}\n")),
                );
                format!("{reset}-- {title}\n{comments}{}", soil::write(model, diagram))
            }
            Emit::Junit if self.outlet.count == Tests::MOST as u64 => {
                return self.outlet.fail(too_many_tests());
            }
            Emit::Junit => {
                self.outlet.count += 1;
                match self.tests.test(self.outlet.count, diagram, &violates()) {
                    Ok(text) => text,
                    Err(halt) => return self.outlet.fail(Failure::Halted(halt)),
                }
            }
        };
        self.outlet.push_text(&text)
    }

    /// False if the reader went before the end.
    pub fn finish(mut self) -> Result<bool, Failure> {
        let _ = self.outlet.push_text(&if self.emit == Emit::Junit {
            self.tests.footer()
        } else {
            String::new()
        });
        self.outlet.finish()
    }
}

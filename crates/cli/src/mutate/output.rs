//! Streams inputs in the form that `--emit` names, each with what is wrong with it.

use std::ops::ControlFlow;
use std::path::Path;

use heapwright_emit_java::Tests;
use heapwright_mutate::{Convention, Describer, Input, Predicate, ValidWhen, Validity};
use heapwright_native::{Auditor, SuiteWriter, picture};
use serde_json::Value;

use crate::failure::Failure;
use crate::instances::{Emit, Stream, too_many_tests};
use crate::subject::Subject;

/// What the first line of a streamed suite takes it to be called.
const SUITE: &str = "suite.c";

pub struct Output<'a> {
    emit: Emit,
    predicate: &'a Predicate<'a>,
    stream: Stream<'a>,
    describer: Describer<'a>,
    suite: Option<SuiteWriter<'a>>,
    count: usize,
}

impl<'a> Output<'a> {
    pub fn new(
        emit: Emit,
        subject: &'a Subject,
        predicate: &'a Predicate<'a>,
        auditor: Option<&Auditor<'a>>,
        folder: &'a Path,
    ) -> Self {
        let (name, roots) = (&subject.spec.preds[predicate.pred].name, predicate.roots());
        let form = if emit == Emit::C { Emit::None } else { emit };
        let mut stream = Stream::new(form, subject, name, roots, folder);
        let mut suite = matches!(emit, Emit::C | Emit::Junit).then(|| match auditor {
            Some(auditor) => auditor.suite(Path::new(SUITE)),
            None => SuiteWriter::open(subject.code(), predicate, Path::new(SUITE)),
        });
        if let Some(suite) = &mut suite {
            let saved = format!("Written by heapwright, to be saved as {SUITE} where it ran.");
            let story = match (emit, auditor) {
                (Emit::Junit, _) => {
                    "Each test builds an input, and wants the right verdict on it.".into()
                }
                (_, Some(_)) => {
                    saved + "\nIt exits with 0 if the validator is right on every input."
                }
                (_, None) => {
                    saved + "\nVALIDATOR names a function that must return 0 for each input."
                }
            };
            let _ = stream.outlet.push_text(&suite.header(&story));
        }
        let describer = Describer::new(&subject.spec.schema, roots);
        Output { emit, predicate, stream, describer, suite, count: 0 }
    }

    pub fn push(&mut self, input: &Input) -> ControlFlow<()> {
        self.count += 1;
        if self.has_too_many() {
            return ControlFlow::Break(());
        } else if let Some(suite) = &mut self.suite {
            return self.stream.outlet.push_text(&suite.input(input));
        }
        match self.emit {
            Emit::Json => self.push_snapshot(input),
            Emit::Dot => self.stream.push_dot(&input.instance, &self.describer.caption(input)),
            Emit::Svg => {
                let caption = self.describer.caption(input);
                self.stream.outlet.push_svg(|title| picture(self.predicate, input, title, &caption))
            }
            Emit::C | Emit::Junit | Emit::Soil | Emit::None => ControlFlow::Continue(()),
        }
    }

    fn has_too_many(&self) -> bool {
        self.emit == Emit::Junit && self.count > Tests::MOST
    }

    fn push_snapshot(&mut self, input: &Input) -> ControlFlow<()> {
        let mut keys = vec![
            ("violates", Value::from(input.violates()).to_string()),
            ("class", Value::from(input.class().to_string()).to_string()),
            ("size", input.size.to_string()),
        ];
        let changed = self.describer.changed(input);
        keys.extend(changed.map(|change| ("changed", Value::from(change).to_string())));
        self.stream.push(&input.instance, &keys)
    }

    /// False if the reader went before the end.
    pub fn finish(mut self, convention: Option<Convention>) -> Result<bool, Failure> {
        if self.has_too_many() {
            return Err(too_many_tests());
        } else if let Some(suite) = self.suite {
            let convention = convention.unwrap_or(Convention::new(ValidWhen::NonZero, false));
            let _ = self.stream.outlet.push_text(&suite.footer(convention));
        }
        self.stream.finish()
    }
}

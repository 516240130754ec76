//! Streams inputs in the form that `--emit` names, each with what is wrong with it.

use std::ops::ControlFlow;
use std::path::Path;

use heapwright_mutate::{Convention, Describer, Input, Predicate, ValidWhen, Validity};
use heapwright_native::{Auditor, SuiteWriter, picture};
use serde_json::Value;

use crate::failure::Failure;
use crate::instances::{Emit, Stream};
use crate::subject::Subject;

/// What the first line of a streamed suite takes it to be called.
const SUITE: &str = "suite.c";

pub struct Output<'a> {
    emit: Emit,
    predicate: &'a Predicate<'a>,
    stream: Stream<'a>,
    describer: Describer<'a>,
    suite: Option<SuiteWriter<'a>>,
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
        let suite = subject.c().ok().filter(|_| emit == Emit::C).map(|program| match auditor {
            Some(auditor) => auditor.suite(Path::new(SUITE)),
            None => SuiteWriter::open(program, predicate, Path::new(SUITE)),
        });
        if let Some(suite) = &suite {
            let test = match auditor {
                Some(_) => "It exits with 0 if the validator is right on every input.",
                None => "VALIDATOR names a function that must return 0 for each input.",
            };
            let story =
                format!("Written by heapwright, to be saved as {SUITE} where it ran.\n{test}");
            let _ = stream.push_text(&suite.header(&story));
        }
        let describer = Describer::new(&subject.spec.schema, roots);
        Output { emit, predicate, stream, describer, suite }
    }

    pub fn push(&mut self, input: &Input) -> ControlFlow<()> {
        if let Some(suite) = &mut self.suite {
            return self.stream.push_text(&suite.input(input));
        }
        match self.emit {
            Emit::Json => self.push_snapshot(input),
            Emit::Dot => self.stream.push_dot(&input.instance, &self.describer.caption(input)),
            Emit::Svg => {
                let caption = self.describer.caption(input);
                self.stream.push_svg(|title| picture(self.predicate, input, title, &caption))
            }
            Emit::C | Emit::None => ControlFlow::Continue(()),
        }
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
        if let Some(suite) = &self.suite {
            let convention = convention.unwrap_or(Convention::new(ValidWhen::NonZero, false));
            let _ = self.stream.push_text(&suite.footer(convention));
        }
        self.stream.finish()
    }
}

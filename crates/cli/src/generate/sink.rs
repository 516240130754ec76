//! Where instances go: into a stream, through a method that prints them, or into JUnit tests.

use std::ops::ControlFlow;

use heapwright_emit::Sequence;
use heapwright_emit_java::Tests;
use heapwright_heap::{Instance, Root};
use heapwright_native::Printer;
use heapwright_shape::ir::{Function, PureId};

use super::junit::{Case, Junit};
use crate::failure::Failure;
use crate::instances::{Emit, Stream, too_many_tests};
use crate::subject::Subject;

pub struct Sink<'a> {
    junit: Junit<'a>,
    stream: Stream<'a>,
    printer: Option<Printer<'a>>,
    cases: Vec<Case>,
    failure: Option<Failure>,
}

/// Adds the method of `--print` to the subject's `pure` functions.
pub fn declare_printer(
    subject: &mut Subject,
    name: &str,
    roots: &[Root],
) -> Result<PureId, Failure> {
    if subject.java().is_err() {
        return Err(Failure::usage(
            "--print is for Java",
            "in C, --emit c writes code that builds each instance",
        ));
    }
    let method = subject.method(name, roots)?;
    let (types, pure) = (&subject.spec.schema.types, &mut subject.spec.pure);
    if types.pointee(method.result) != types.class_named("java.lang.String")
        || !method.descriptor.ends_with(';')
    {
        let message = format!("`{}` does not return a `String`", method.signature(types));
        return Err(Failure::usage(
            message,
            "name a method that returns the text, as `toString` does",
        ));
    }
    pure.push(Function {
        name: method.symbol(types),
        params: method.params.clone(),
        result: method.result,
        unit: 0,
        defined: true,
        method: Some(method),
        span: Default::default(),
    });
    Ok(pure.len() - 1)
}

impl<'a> Sink<'a> {
    pub fn new(junit: Junit<'a>, printer: Option<PureId>) -> Result<Self, Failure> {
        let Junit { args, subject, name, roots, out, session, .. } = junit;
        let start = |function| {
            Printer::start(subject.java()?, &subject.spec, function, &session.budget)
                .map_err(|error| Failure::native(error, &subject.spec.sources))
        };
        let printer = printer.map(start).transpose()?;
        let stream = Stream::new(args.emit, subject, name, roots, out);
        Ok(Sink { junit, stream, printer, cases: Vec::new(), failure: None })
    }

    pub fn is_open(&self) -> bool {
        self.stream.outlet.is_open() && self.failure.is_none()
    }

    /// `extra` are further keys of a snapshot, with their values as JSON.
    pub fn push(
        &mut self,
        instance: &Instance,
        calls: Option<Sequence>,
        extra: &[(&str, String)],
    ) -> ControlFlow<()> {
        let Junit { args, session, .. } = self.junit;
        let failure = match self.printer.as_mut().map(|printer| printer.text(instance)) {
            Some(Ok(text)) if text.ends_with('\n') => return self.stream.outlet.push_text(&text),
            Some(Ok(text)) => return self.stream.outlet.push_text(&(text + "\n")),
            Some(Err(why)) => session.budget.check().map_or_else(Failure::Halted, |()| {
                let method = args.print.as_deref().unwrap_or_default();
                let message = format!("`{method}` gives no text for an instance: {why}");
                Failure::usage(message, "an `op` that calls it lets `test` show the smallest")
            }),
            None if args.emit != Emit::Junit => return self.stream.push(instance, extra),
            None if self.cases.len() == Tests::MOST => too_many_tests(),
            None => {
                self.cases.push((instance.clone(), calls));
                return ControlFlow::Continue(());
            }
        };
        self.failure = Some(failure);
        ControlFlow::Break(())
    }

    /// False if the reader went before the end.
    pub fn finish(mut self, notes: &mut Vec<String>) -> Result<bool, Failure> {
        if self.junit.args.emit == Emit::Junit && self.failure.is_none() {
            let (text, note) = self.junit.text(self.cases)?;
            let _ = self.stream.outlet.push_text(&text);
            notes.push(note);
        }
        let was_read = self.stream.finish();
        self.failure.map_or(was_read, Err)
    }
}

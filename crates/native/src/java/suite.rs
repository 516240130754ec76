//! Inputs for a validator, as one file of Java.

use std::path::{Path, PathBuf};

use heapwright_emit_java::text::upper_camel;
use heapwright_emit_java::{Judge, Purpose, Runner, Tests};
use heapwright_jvm::JavaProgram;
use heapwright_mutate::{Convention, Describer, Input, Predicate, Validity};
use heapwright_shape::ir::Method;

use super::reproducer::{command, package, qualified};
use crate::server::Limits;

pub struct JavaSuite<'a> {
    program: &'a JavaProgram,
    predicate: &'a Predicate<'a>,
    /// Without one, the predicate judges.
    validator: Option<&'a Method>,
    /// Where a suite with a `main` is saved. One for JUnit may go anywhere.
    path: Option<PathBuf>,
    describer: Describer<'a>,
    tests: Tests<'a>,
    pub story: String,
}

impl<'a> JavaSuite<'a> {
    pub fn new(
        program: &'a JavaProgram,
        predicate: &'a Predicate<'a>,
        validator: Option<&'a Method>,
        path: Option<&Path>,
        limits: Limits,
    ) -> Self {
        let spec = predicate.evaluator.spec;
        let name = validator.map_or(&spec.preds[predicate.pred].name, |method| &method.name);
        let (runner, kind) =
            if path.is_some() { (Runner::Main, "Suite") } else { (Runner::Junit, "ValidatorTest") };
        let (class, seconds) = (upper_camel(name) + kind, limits.case_time.as_secs() + 2);
        let tests =
            Tests::new((spec, &*program.classes, &package(program)), &class, runner, seconds);
        let (describer, path) =
            (Describer::new(&spec.schema, predicate.roots()), path.map(Into::into));
        JavaSuite { program, predicate, validator, path, describer, tests, story: String::new() }
    }

    pub fn add(&mut self, input: &Input) {
        let fault = (!input.violations.is_empty()).then(|| input.class().to_string());
        let (built, purpose) =
            (heapwright_emit::Input::Built(&input.instance), Purpose::Judge(fault.as_deref()));
        self.tests.add(&self.describer.caption(input), built, self.predicate.roots(), purpose);
    }

    pub fn text(mut self, convention: Convention) -> String {
        let judge = self.validator.map_or(Judge::Pred(self.predicate.pred), |method| {
            let (comparison, throw_rejects) =
                (convention.valid_when.comparison(), convention.abort_rejects);
            Judge::Validator { method, comparison, throw_rejects }
        });
        self.tests.judge(judge, self.predicate.roots());
        let class = self.tests.class().to_owned();
        self.tests.text(|opens| match &self.path {
            Some(path) => {
                let (main, folder) =
                    (qualified(self.program, &class), crate::reproducer::folder_of(path));
                format!("{}\n\n{}", command(self.program, opens, &main, path, &folder), self.story)
            }
            None => junit_banner(&class, opens, &self.story),
        })
    }
}

/// The comment at the top of a file of JUnit tests.
pub fn junit_banner(class: &str, opens: &[String], story: &str) -> String {
    let needs = if opens.is_empty() {
        String::new()
    } else {
        format!("\nThe JVM needs {}", opens.join(" "))
    };
    format!("Written by heapwright for JUnit 5, to be saved as {class}.java.\n{story}{needs}")
}

//! Writes inputs as a test that needs only a compiler. A reproducer is such a test with one input.

use std::path::Path;

use heapwright_mutate::{Convention, Input, Predicate};
use heapwright_report::{FileError, write_file};

use super::Audit;
use crate::build::{Code, Harness};
use crate::c::suite::CSuite;
use crate::error::Error;
use crate::java::suite::JavaSuite;
use crate::server::Limits;

/// Gives the text piece by piece: the header, each input, and the footer. Java comes all at the end.
pub struct SuiteWriter<'a>(Language<'a>);

enum Language<'a> {
    C(Box<CSuite<'a>>),
    Java(Box<JavaSuite<'a>>),
}

impl<'a> SuiteWriter<'a> {
    /// For a validator that the reader names later. C is saved at `path`, and Java is for JUnit.
    pub fn open(program: Code<'a>, predicate: &'a Predicate<'a>, path: &Path) -> Self {
        SuiteWriter(match program {
            Code::C(program) => Language::C(CSuite::open(program, predicate, path).into()),
            Code::Java(program) => Language::Java(
                JavaSuite::new(program, predicate, None, None, Limits::default()).into(),
            ),
        })
    }

    /// For a file at `path`, unless it is Java and `for_junit`.
    pub(super) fn testing(
        audit: Audit<'a>,
        harness: &Harness,
        path: &Path,
        for_junit: bool,
    ) -> Self {
        let Audit { predicate, validator, limits, .. } = audit;
        SuiteWriter(match audit.program {
            Code::C(program) => {
                let recipe = audit.recipe().of(program);
                Language::C(
                    CSuite::testing(recipe, harness, predicate, validator, limits, path).into(),
                )
            }
            Code::Java(program) => {
                let method = predicate.evaluator.spec.ops[validator.op].call.method.as_ref();
                let path = (!for_junit).then_some(path);
                Language::Java(JavaSuite::new(program, predicate, method, path, limits).into())
            }
        })
    }

    pub fn header(&mut self, story: &str) -> String {
        match &mut self.0 {
            Language::C(suite) => return suite.header(story),
            Language::Java(suite) => suite.story = story.into(),
        }
        String::new()
    }

    pub fn input(&mut self, input: &Input) -> String {
        match &mut self.0 {
            Language::C(suite) => return suite.input(input),
            Language::Java(suite) => suite.add(input),
        }
        String::new()
    }

    pub fn footer(self, convention: Convention) -> String {
        match self.0 {
            Language::C(suite) => suite.footer(convention),
            Language::Java(suite) => suite.text(convention),
        }
    }
}

/// Writes a whole suite to `path`.
pub fn write(
    audit: Audit,
    harness: &Harness,
    path: &Path,
    story: &str,
    inputs: &[Input],
    convention: Convention,
) -> Result<(), Error> {
    std::fs::create_dir_all(audit.out).map_err(|cause| FileError { path: path.into(), cause })?;
    let mut writer = SuiteWriter::testing(audit, harness, path, false);
    let mut text = writer.header(story);
    text.extend(inputs.iter().map(|input| writer.input(input)));
    text += &writer.footer(convention);
    Ok(write_file(path, text.as_bytes())?)
}

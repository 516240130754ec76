//! Has a JVM call the validator on a batch of diagrams. `DiagramRunner.java` is the other side.

use std::path::PathBuf;
use std::time::Duration;

use heapwright_heap::Budget;
use heapwright_jvm::{ClassPath, JavaProgram, Jdk};
use heapwright_mutate::Response;
use heapwright_report::write_file;
use heapwright_toolchain::{cache::Cache, process, stamp::Key};

use super::binding::Built;
use super::validator::ModelValidator;
use crate::error::Error;

pub const DIAGRAM: &str = include_str!("../../runtime/model/Diagram.java");
const FILES: [(&str, &str); 2] = [
    ("Diagram.java", DIAGRAM),
    ("DiagramRunner.java", include_str!("../../runtime/model/DiagramRunner.java")),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// One for each call, and what the last threw.
    Responses(Vec<Response>, String),
    /// Why the classes could not hold it.
    Unbuildable(String),
}

pub struct Runner<'a> {
    program: &'a JavaProgram,
    validator: &'a ModelValidator<'a>,
    case_time: Duration,
    budget: &'a Budget,
    classes: PathBuf,
    folder: tempfile::TempDir,
}

pub fn encode(objects: &[Built]) -> Vec<u8> {
    let count = |out: &mut Vec<u8>, count: usize| out.extend((count as i32).to_be_bytes());
    let text = |out: &mut Vec<u8>, text: &str| {
        count(out, text.len());
        out.extend(text.bytes());
    };
    let out = &mut Vec::new();
    count(out, objects.len());
    for Built { name, class, fields } in objects {
        [name, &**class].into_iter().for_each(|own| text(out, own));
        count(out, fields.len());
        for (field, values) in fields {
            text(out, field);
            count(out, values.as_ref().map_or(usize::MAX, Vec::len));
            values.iter().flatten().for_each(|value| text(out, value));
        }
    }
    std::mem::take(out)
}

impl<'a> Runner<'a> {
    pub fn new(
        program: &'a JavaProgram,
        validator: &'a ModelValidator<'a>,
        case_time: Duration,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let (cache, key) =
            (Cache::find()?, FILES.iter().fold(Key::default(), |key, (_, text)| key.with(text)));
        let sources = cache.entry(key).map(Ok).unwrap_or_else(|| {
            let draft = cache.draft(key)?;
            FILES
                .iter()
                .try_for_each(|(name, text)| cache.write(&draft.path().join(name), text))?;
            cache.publish(key, draft)
        })?;
        let classes = ClassPath::new(Jdk::find()?)
            .compile(&FILES.map(|(name, _)| sources.join(name)), budget)?
            .folder;
        Ok(Runner { program, validator, case_time, budget, classes, folder: cache.draft(key)? })
    }

    /// Answers the first of the inputs, and all the rest unless one ends the JVM.
    pub fn run(&self, inputs: &[&[u8]]) -> Result<Vec<Answer>, Error> {
        let (questions, answers) = (self.folder.path().join("in"), self.folder.path().join("out"));
        write_file(
            &questions,
            &[&(inputs.len() as i32).to_be_bytes()[..], &inputs.concat()].concat(),
        )?;
        write_file(&answers, b"")?;
        let ModelValidator { owner, method, .. } = self.validator;
        let paths =
            std::env::join_paths([&*self.classes].into_iter().chain(self.program.classes.paths()));
        let mut java = self.program.classes.jdk.tool("java")?;
        java.args(crate::java::QUICK_JVM.split(' ')).args([
            "-ea",
            "-Xmx512m",
            "-XX:-OmitStackTraceInFastThrow",
            "-cp",
        ]);
        java.arg(paths.map_err(|cause| Error::Internal(cause.to_string()))?)
            .arg("heapwright.DiagramRunner")
            .args([&questions, &answers]);
        java.args([
            &owner.binary_name(),
            &method.name,
            &method.descriptor,
            &self.case_time.as_millis().to_string(),
        ]);
        let output = process::run(&mut java, self.budget)?;
        let lines = std::fs::read(answers).unwrap_or_default();
        let answers = Vec::from_iter(
            String::from_utf8_lossy(&lines).lines().map_while(answer).take(inputs.len()),
        );
        match answers.is_empty() {
            true => Err(Error::Build {
                summary: "the JVM ended before the validator answered".into(),
                output: process::complaint(&output),
            }),
            false => Ok(answers),
        }
    }
}

fn answer(line: &str) -> Option<Answer> {
    let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
    let only = |response, detail: &str| Answer::Responses(vec![response], detail.into());
    let response = |sign: &str| match sign {
        "0" => Some(Response::Zero),
        "1" => Some(Response::Positive),
        _ => (sign == "-1").then_some(Response::Negative),
    };
    Some(match word {
        "returns" => Answer::Responses(
            rest.split(['[', ',', ' ', ']']).filter_map(response).collect(),
            String::new(),
        ),
        "unbuildable" => Answer::Unbuildable(rest.into()),
        "stops" => only(Response::Stopped, rest),
        "crashes" => only(Response::Crashed, rest),
        "exit" => only(Response::Stopped, "it ends the JVM"),
        "timeout" => only(Response::Looped, ""),
        _ => return None,
    })
}

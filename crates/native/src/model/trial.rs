//! Holds a validator's verdicts against the model's, and keeps the first mistake in each class of inputs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heapwright_finder::Input;
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_mutate::{Mistake, Response};
use heapwright_ocl::RuleId;
use heapwright_report::write_file;

use super::runner::{Answer, Runner, encode};
use super::source::ModelTests;
use super::validator::ModelValidator;
use crate::error::Error;

const BATCH: usize = 50_000;
/// After this many inputs of a class have ended the JVM, no more of that class are run.
const MOST_FATAL: u64 = 2;

pub struct Lapse {
    /// The first on which the validator made this mistake.
    pub input: Input,
    pub count: u64,
    /// What it threw.
    pub detail: String,
}

pub struct Trial<'a> {
    program: &'a JavaProgram,
    validator: &'a ModelValidator<'a>,
    runner: Runner<'a>,
    pending: Vec<(Input, Vec<u8>)>,
    /// By the rules that the inputs violate.
    pub lapses: BTreeMap<(Vec<RuleId>, Mistake), Lapse>,
    fatal: BTreeMap<Vec<RuleId>, u64>,
    /// How many inputs the classes could not hold, and why not the first.
    pub unbuildable: Option<(u64, String)>,
}

impl<'a> Trial<'a> {
    pub fn start(
        program: &'a JavaProgram,
        validator: &'a ModelValidator<'a>,
        case_time: Duration,
        budget: &'a Budget,
    ) -> Result<Self, Error> {
        let runner = Runner::new(program, validator, case_time, budget)?;
        let (pending, lapses, fatal) = Default::default();
        Ok(Trial { program, validator, runner, pending, lapses, fatal, unbuildable: None })
    }

    pub fn add(&mut self, input: Input) -> Result<(), Error> {
        let bytes = encode(&self.validator.binding.build(&input.diagram)?);
        self.pending.push((input, bytes));
        if self.pending.len() == BATCH { self.flush() } else { Ok(()) }
    }

    /// Runs all that was added.
    pub fn flush(&mut self) -> Result<(), Error> {
        let mut pending = std::mem::take(&mut self.pending);
        loop {
            pending.retain(|(input, _)| {
                self.fatal.get(&input.violates()).is_none_or(|&count| count < MOST_FATAL)
            });
            if pending.is_empty() {
                return Ok(());
            }
            let answers =
                self.runner.run(&Vec::from_iter(pending.iter().map(|(_, bytes)| &bytes[..])))?;
            let last = (answers.len() < pending.len()).then_some(answers.len() - 1);
            for (at, ((input, _), answer)) in
                pending.drain(..answers.len()).zip(answers).enumerate()
            {
                let class = input.violates();
                match (self.mistake(&answer, class.is_empty()), answer) {
                    (_, Answer::Unbuildable(why)) => {
                        self.unbuildable.get_or_insert((0, why)).0 += 1
                    }
                    (Some(mistake), Answer::Responses(_, detail)) => {
                        *self.fatal.entry(class.clone()).or_default() +=
                            u64::from(last == Some(at));
                        self.lapses
                            .entry((class, mistake))
                            .or_insert(Lapse { input, count: 0, detail })
                            .count += 1;
                    }
                    (None, _) => {}
                }
            }
        }
    }

    /// The validator accepts a diagram if each of its calls does.
    fn mistake(&self, answer: &Answer, is_valid: bool) -> Option<Mistake> {
        let (Answer::Responses(responses, _), convention) = (answer, self.validator.convention)
        else {
            return None;
        };
        let objects = |response: &&Response| convention.mistake(true, **response).is_some();
        convention.mistake(is_valid, *responses.iter().find(objects).or(responses.first())?)
    }

    /// Whether the validator makes the mistake again, in a JVM of its own.
    pub fn replays(&self, input: &Input, mistake: Mistake) -> Result<bool, Error> {
        let answers =
            self.runner.run(&[&encode(&self.validator.binding.build(&input.diagram)?)])?;
        Ok(self.mistake(&answers[0], input.judgement.violations.is_empty()) == Some(mistake))
    }

    /// Saves a reproducer beside `stem`, and gives its path.
    pub fn reproduce(&self, input: &Input, stem: &Path, story: &str) -> Result<PathBuf, Error> {
        let (path, main) = (stem.with_extension("java"), "DiagramReproducer");
        std::fs::create_dir_all(stem.parent().unwrap_or(stem))
            .map_err(|cause| heapwright_report::FileError { path: path.clone(), cause })?;
        let command = crate::java::reproducer::command(
            self.program,
            &[],
            main,
            &path,
            &crate::reproducer::folder_of(&path),
        );
        let tests =
            ModelTests { binding: &self.validator.binding, validator: Some(self.validator) };
        let story = format!(
            "{command}\nWritten by heapwright. It exits with 0 once this is mended:\n{story}"
        );
        write_file(
            &path,
            tests
                .reproducer(main, &story, &input.diagram, input.judgement.violations.is_empty())?
                .as_bytes(),
        )?;
        Ok(path)
    }
}

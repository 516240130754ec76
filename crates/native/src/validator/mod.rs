//! Tests a validator that the user wrote, on valid and invalid inputs.

mod call;
mod coverage;
mod suite;
mod survey;
mod witness;

use std::path::Path;

use heapwright_heap::Budget;
use heapwright_mutate::{Convention, Input, Lapse, Predicate, Scores, ValidWhen};
use heapwright_report::{Report, words};

pub use call::Validator;
pub use suite::SuiteWriter;
pub use witness::picture;

use crate::build::{Code, Harness, Recipe, Sanitize};
use crate::error::Error;
use crate::meter::{Meter, excuse};
use crate::server::Limits;
use crate::specimens::Measure;
use coverage::Specimens;
use survey::Survey;
use witness::Witness;

/// What to test, and how.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    /// What the report calls the shape file.
    pub subject: &'a str,
    pub program: Code<'a>,
    pub predicate: &'a Predicate<'a>,
    pub validator: &'a Validator,
    /// Unless it is given, it is told from the validator's type and results.
    pub valid_when: Option<ValidWhen>,
    pub abort_rejects: bool,
    pub minimize: bool,
    pub coverage: Measure,
    pub limits: Limits,
    pub jobs: usize,
    pub out: &'a Path,
    pub budget: &'a Budget,
}

/// An audit under way.
pub struct Auditor<'a> {
    audit: Audit<'a>,
    survey: Survey<'a>,
    waiting: Vec<Input<'a>>,
    scores: Scores<'a>,
    specimens: Specimens<'a>,
}

/// What an audit learnt, besides what it put in the report.
pub struct Audited<'a> {
    pub scores: Scores<'a>,
    pub convention: Convention,
    /// What minimizing kept.
    pub kept: Option<Vec<Input<'a>>>,
}

/// So many inputs go to the test program together.
const BATCH: usize = 1 << 12;

impl<'a> Audit<'a> {
    pub fn start(self, sanitize: &Sanitize) -> Result<Auditor<'a>, Error> {
        let (harness, server) = Harness::build(self.recipe(), sanitize, self.limits, self.budget)?;
        Ok(Auditor {
            audit: self,
            survey: Survey::new(self, harness, server),
            waiting: Vec::new(),
            scores: Scores::default(),
            specimens: Specimens::new(self.coverage),
        })
    }

    fn recipe(&self) -> Recipe<'a> {
        let (spec, ops) = (self.predicate.evaluator.spec, std::slice::from_ref(&self.validator.op));
        Recipe { program: self.program, spec, ops, jobs: self.jobs }
    }

    /// The convention that the user gave, or else the one that fits best.
    fn convention(&self, scores: &Scores) -> Convention {
        let possible =
            self.valid_when.map_or(self.validator.conventions.to_vec(), |given| vec![given]);
        let possible: Vec<_> =
            possible.into_iter().map(|when| Convention::new(when, self.abort_rejects)).collect();
        scores.likeliest(&possible).unwrap_or(Convention::new(ValidWhen::Returns, true))
    }
}

impl<'a> Auditor<'a> {
    /// A writer of suites that test this validator, for a C file at `path` or for JUnit.
    pub fn suite(&self, path: &Path) -> SuiteWriter<'a> {
        SuiteWriter::testing(self.audit, &self.survey.harness, path, true)
    }

    /// Whether the validator can be called on an input at all.
    pub fn takes(&self, input: &Input) -> bool {
        self.audit.validator.takes(&input.instance)
    }

    pub fn add(&mut self, input: Input<'a>) -> Result<(), Error> {
        self.waiting.push(input);
        if self.waiting.len() >= BATCH { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        let inputs = std::mem::take(&mut self.waiting);
        let responses = self.survey.run(&inputs)?;
        for (input, response) in inputs.into_iter().zip(responses) {
            self.scores.add(&input, response);
            self.specimens.add(input, response);
        }
        Ok(())
    }

    /// Adds the findings and the coverage to a report. If time has run out, the error comes with
    /// what was learnt before.
    pub fn finish(mut self, report: &mut Report) -> (Audited<'a>, Result<(), Error>) {
        let flushed = self.flush();
        let convention = self.audit.convention(&self.scores);
        let mut kept = None;
        let witnessed = self.witness(convention, report);
        let outcome = flushed.and(witnessed).and_then(|()| {
            kept = self.measure(convention, report)?;
            Ok(())
        });
        self.describe(convention, report);
        (Audited { scores: self.scores, convention, kept }, outcome)
    }

    fn witness(&mut self, convention: Convention, report: &mut Report) -> Result<(), Error> {
        let (lapses, mut shown) = (self.scores.lapses(convention), Vec::<&Lapse>::new());
        let mut witness = Witness { audit: self.audit, convention, stems: Vec::new() };
        for lapse in &lapses {
            if lapse.follows_from(&shown) {
                continue;
            }
            if let Some(reply) = self.survey.replay(&lapse.score.example, lapse.response)? {
                report.findings.push(witness.finding(&self.survey.harness, lapse, &reply)?);
                shown.push(lapse);
            }
        }
        report.doubts.append(&mut self.survey.doubts);
        Ok(())
    }

    /// Measures coverage, and gives what minimizing keeps, which it also writes as a suite.
    fn measure(
        &mut self,
        convention: Convention,
        report: &mut Report,
    ) -> Result<Option<Vec<Input<'a>>>, Error> {
        let Audit { subject, validator, limits, out, budget, .. } = self.audit;
        let meter = Meter { recipe: self.audit.recipe(), limits, budget };
        self.specimens.add_examples(&self.scores);
        let measured = (self.audit.coverage != Measure::Off).then(|| {
            let mut counter = meter.counter()?;
            Ok((self.specimens.coverage(&mut counter, validator.op)?, counter))
        });
        budget.check()?;
        let mut counter = None;
        if let Some(measured) = measured {
            let coverage = measured.map_err(excuse).map(|(coverage, used)| {
                counter = Some(used);
                coverage
            });
            report.cover(subject, coverage, out);
        }
        if !self.audit.minimize {
            return Ok(None);
        }
        let kept =
            self.specimens.fewest(counter.as_mut(), validator.op, convention, &self.scores)?;
        let stem = format!("{}-suite", validator.name);
        let path = crate::witness::free_path(out, &stem, &mut Vec::new());
        let path = path.with_extension(self.audit.program.extension());
        let story =
            "Written by heapwright. It exits with 0 if the validator is right on every input.";
        suite::write(self.audit, &self.survey.harness, &path, story, &kept, convention)?;
        report.notes.push(format!("the inputs that were kept are a test in {}", path.display()));
        report.extra.insert("suite".into(), path.to_string_lossy().into());
        Ok(Some(kept))
    }

    fn describe(&self, convention: Convention, report: &mut Report) {
        let Audit { validator, valid_when, .. } = self.audit;
        if valid_when.is_none() && validator.is_ambiguous() {
            report.notes.push(format!(
                "`{}` is taken to have --valid-when {}, which fits its results best",
                validator.name,
                convention.valid_when.name()
            ));
        }
        let unrun = self.scores.iter().filter(|(_, response, _)| response.is_none());
        let unrun: u64 = unrun.map(|(.., score)| score.count).sum();
        if unrun > 0 {
            let inputs = words::counted(unrun, "input");
            report
                .notes
                .push(format!("not run: {inputs} like those on which it crashed or looped"));
        }
        report.warnings.extend(self.survey.harness.warning());
        report.extra.insert("validator".into(), validator.name.as_str().into());
        report.extra.insert("valid_when".into(), convention.valid_when.name().into());
    }
}

//! Writes inputs as a test that needs only a compiler. A reproducer is such a test with one input.

use std::path::{Path, PathBuf};

use heapwright_c::CProgram;
use heapwright_emit::{Inputs, Scope, Suite, UnitView, Verdict};
use heapwright_mutate::{Convention, Describer, Input, Predicate, ValidWhen, Validity};
use heapwright_report::{FileError, write_file};

use super::{Audit, Validator};
use crate::build::{Harness, Recipe};
use crate::c::reproducer::{Linking, command, include_lines, richest_unit};
use crate::error::Error;
use crate::server::Limits;

/// Gives the text piece by piece: the header, each input, and the footer.
pub struct SuiteWriter<'a> {
    program: &'a CProgram,
    predicate: &'a Predicate<'a>,
    validator: Option<&'a Validator>,
    unit: usize,
    includes: Vec<String>,
    command: String,
    limits: Limits,
    describer: Describer<'a>,
    violates: Vec<Option<String>>,
}

impl<'a> SuiteWriter<'a> {
    /// For a file at `path` that tests whichever function the macro `VALIDATOR` names.
    pub fn open(program: &'a CProgram, predicate: &'a Predicate<'a>, path: &Path) -> Self {
        let linking = Linking {
            sanitizers: "address,undefined",
            whole: false,
            more: " -DVALIDATOR=$VALIDATOR",
        };
        SuiteWriter::new(program, predicate, None, linking, path)
    }

    pub(super) fn testing(audit: Audit<'a>, harness: &Harness, path: &Path) -> Self {
        let linking = Linking::of(harness, audit.recipe().of(audit.program));
        let writer =
            SuiteWriter::new(audit.program, audit.predicate, Some(audit.validator), linking, path);
        SuiteWriter { limits: audit.limits, ..writer }
    }

    fn new(
        program: &'a CProgram,
        predicate: &'a Predicate<'a>,
        validator: Option<&'a Validator>,
        linking: Linking,
        path: &Path,
    ) -> Self {
        let spec = predicate.evaluator.spec;
        let unit =
            validator.map_or_else(|| richest_unit(program, spec), |validator| validator.unit);
        let (recipe, folder) = (Recipe { program, spec, ops: &[], jobs: 1 }, folder_of(path));
        SuiteWriter {
            program,
            predicate,
            validator,
            unit,
            includes: program.units.iter().map(|unit| include_lines(unit, &folder)).collect(),
            command: command(recipe, Some(unit), linking, path, &folder),
            limits: Limits::default(),
            describer: Describer::new(predicate.schema(), predicate.roots()),
            violates: Vec::new(),
        }
    }

    pub fn header(&self, story: &str) -> String {
        self.write(|suite| suite.header(&self.command, story))
    }

    pub fn input(&mut self, input: &Input) -> String {
        let (number, caption) = (self.violates.len() as u64, self.describer.caption(input));
        self.violates.push((!input.violations.is_empty()).then(|| input.class().to_string()));
        self.write(|suite| suite.function(number, &input.instance, &caption))
    }

    pub fn footer(&self, convention: Convention) -> String {
        let verdict = Verdict {
            function: self.validator.map(|validator| &*validator.name),
            params: self.validator.map_or(self.predicate.roots().len(), |of| of.params),
            comparison: match convention.valid_when {
                ValidWhen::Zero => Some("== 0"),
                ValidWhen::Positive => Some("> 0"),
                ValidWhen::NonNegative => Some(">= 0"),
                ValidWhen::NonZero => Some("!= 0"),
                ValidWhen::Returns => None,
            },
            abort_rejects: convention.abort_rejects,
            seconds: self.limits.case_time.as_secs() + 2,
        };
        self.write(|suite| suite.footer(&self.violates, &verdict))
    }

    fn write(&self, piece: impl FnOnce(&Suite) -> String) -> String {
        let spec = self.predicate.evaluator.spec;
        let declares = |ty| self.program.units[self.unit].declares(ty);
        let scope = Scope { spec, unit: Some(UnitView { index: self.unit, declares: &declares }) };
        let (name, roots) = (&spec.preds[self.predicate.pred].name, self.predicate.roots());
        piece(&Suite { inputs: Inputs { scope, name, roots }, includes: &self.includes })
    }
}

fn folder_of(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    folder.canonicalize().unwrap_or_else(|_| folder.into())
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
    let mut writer = SuiteWriter::testing(audit, harness, path);
    let mut text = writer.header(story);
    text.extend(inputs.iter().map(|input| writer.input(input)));
    text += &writer.footer(convention);
    Ok(write_file(path, text.as_bytes())?)
}

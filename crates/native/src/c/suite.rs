//! Inputs for a validator, as one file of C.

use std::path::Path;

use heapwright_c::CProgram;
use heapwright_emit::{Inputs, Scope, Suite, UnitView, Verdict};
use heapwright_mutate::{Convention, Describer, Input, Predicate, Validity};

use super::reproducer::{Linking, command, include_lines, richest_unit};
use crate::build::{Harness, Recipe};
use crate::reproducer::folder_of;
use crate::server::Limits;
use crate::validator::Validator;

/// Gives the text piece by piece: the header, each input, and the footer.
pub struct CSuite<'a> {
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

impl<'a> CSuite<'a> {
    /// For a file at `path` that tests whichever function the macro `VALIDATOR` names.
    pub fn open(program: &'a CProgram, predicate: &'a Predicate<'a>, path: &Path) -> Self {
        let linking = Linking {
            sanitizers: "address,undefined",
            whole: false,
            more: " -DVALIDATOR=$VALIDATOR",
        };
        CSuite::new(program, predicate, None, linking, path)
    }

    pub fn testing(
        recipe: Recipe<'a, &'a CProgram>,
        harness: &Harness,
        predicate: &'a Predicate<'a>,
        validator: &'a Validator,
        limits: Limits,
        path: &Path,
    ) -> Self {
        let linking = Linking::of(harness, recipe);
        CSuite { limits, ..CSuite::new(recipe.program, predicate, Some(validator), linking, path) }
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
        CSuite {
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
            comparison: convention.valid_when.comparison(),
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

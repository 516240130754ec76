//! A suite of sequences of calls, in either language: its file, and a run of it on the real code.

use std::path::{Path, PathBuf};

use heapwright_emit::{CScenarios, Scenario, Scope, UnitView};
use heapwright_emit_java::text::upper_camel;
use heapwright_emit_java::{Runner, Source};
use heapwright_heap::Budget;
use heapwright_report::{FileError, file_stem, write_file};
use heapwright_shape::Spec;

use crate::build::{Code, Recipe};
use crate::c::reproducer::{Linking, command, include_lines, richest_unit};
use crate::error::Error;
use crate::java::reproducer::{self as java, package, qualified};
use crate::replay::run_first_line;
use crate::reproducer::folder_of;
use crate::server::Limits;

pub struct Scenarios<'a> {
    pub code: Code<'a>,
    pub spec: &'a Spec,
    /// That of the file, and of its class.
    pub stem: String,
    /// What it says of itself.
    pub story: &'a str,
    pub tests: &'a [Scenario],
    /// Calls change globals, which each test must find as they were.
    pub has_globals: bool,
}

impl Scenarios<'_> {
    /// What the suite for a subject is called.
    pub fn stem_for(code: Code, subject: &str) -> String {
        let name = subject.rsplit('/').next().unwrap_or_default();
        let stem = [".java", ".c", ".h", ".shape"]
            .iter()
            .find_map(|end| name.strip_suffix(end))
            .unwrap_or(name);
        match code {
            Code::C(_) => file_stem(stem) + "_test",
            Code::Java(_) => upper_camel(stem.rsplit('.').next().unwrap_or_default()) + "Test",
        }
    }

    /// In Java it is for JUnit 5.
    pub fn write_suite(&self, folder: &Path) -> Result<PathBuf, FileError> {
        self.write(folder, Runner::Junit)
    }

    /// Its first line builds and runs it.
    pub fn write_program(&self, folder: &Path) -> Result<PathBuf, FileError> {
        self.write(folder, Runner::Main)
    }

    fn write(&self, folder: &Path, runner: Runner) -> Result<PathBuf, FileError> {
        let Scenarios { stem, spec, story, .. } = self;
        let path = folder.join(format!("{stem}.{}", self.code.extension()));
        std::fs::create_dir_all(folder).map_err(|cause| FileError { path: path.clone(), cause })?;
        let folder = &folder_of(&path);
        let text =
            match self.code {
                Code::C(program) => {
                    let last = self.tests.last().and_then(|test| test.sequence.steps.last());
                    let index = last.map_or_else(
                        || richest_unit(program, spec),
                        |step| spec.ops[step.op].call.unit,
                    );
                    let declares = |ty| program.units[index].declares(ty);
                    let scope = Scope { spec, unit: Some(UnitView { index, declares: &declares }) };
                    let includes = &Vec::from_iter(
                        program.units.iter().map(|unit| include_lines(unit, folder)),
                    );
                    let (recipe, linking) = (
                        Recipe { program, spec, ops: &[], jobs: 1 },
                        Linking { sanitizers: "", whole: false, more: "" },
                    );
                    let suite = CScenarios {
                        scope,
                        includes,
                        tests: self.tests,
                        has_globals: self.has_globals,
                    };
                    suite.text(
                        &command(recipe, Some(index), linking, &path, folder),
                        &format!("Written by heapwright. {story}"),
                    )
                }
                Code::Java(program) => {
                    let source = Source::new(spec, &*program.classes, &package(program));
                    let class = &if runner == Runner::Junit {
                        stem.clone()
                    } else {
                        upper_camel(stem) + "Reproducer"
                    };
                    source.scenarios(class, (self.tests, self.has_globals), runner, |opens| {
                        match runner {
                            Runner::Junit => crate::junit_banner(class, opens, story),
                            Runner::Main => {
                                format!(
                                    "{}\n\nWritten by heapwright. {story}",
                                    java::command(
                                        program,
                                        opens,
                                        &qualified(program, class),
                                        &path,
                                        folder
                                    )
                                )
                            }
                        }
                    })
                }
            };
        write_file(&path, text.as_bytes()).map(|()| path)
    }

    /// What went wrong, if any test fails.
    pub fn run(&self, limits: Limits, budget: &Budget) -> Result<Option<String>, Error> {
        let folder =
            tempfile::tempdir().map_err(|cause| FileError { path: std::env::temp_dir(), cause })?;
        let patience = limits.case_time * 60;
        let ran = run_first_line(
            self.code,
            &self.write_program(folder.path())?,
            &budget.until(std::time::Instant::now() + patience),
        )?;
        let said = Vec::from_iter(
            String::from_utf8_lossy(&ran.stderr).lines().take(4).map(|line| line.trim().to_owned()),
        );
        Ok((!ran.status.success()).then(|| format!("{} ({})", said.join(" "), ran.status)))
    }
}

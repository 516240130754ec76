//! A suite of sequences of calls, in either language: its file, and a run of it on the real code.

use std::path::{Path, PathBuf};
use std::process::Output;

use heapwright_c::{CProgram, Gcov, Section};
use heapwright_emit::{CScenarios, Rig, Scenario, Scope, UnitView};
use heapwright_emit_java::text::upper_camel;
use heapwright_emit_java::{Runner, Source};
use heapwright_heap::Budget;
use heapwright_report::{FileError, file_stem, write_file};
use heapwright_shape::Spec;

use crate::build::{Code, Recipe};
use crate::c::build::OWN_FILES;
use crate::c::probe::Probe;
use crate::c::reproducer::{Linking, command_for, include_lines, richest_unit};
use crate::error::Error;
use crate::java::reproducer::{self as java, package, qualified};
use crate::replay::{Replayed, run_first_line};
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
    /// Each test must start afresh, as where calls change globals.
    pub are_apart: bool,
    pub rig: &'a Rig,
    pub instruments: Instruments<'a>,
}

/// What C is built with.
#[derive(Clone, Copy, Default)]
pub struct Instruments<'a> {
    pub probe: Option<&'a Probe>,
    /// What to give `-fsanitize=`.
    pub sanitizers: &'a str,
    /// They follow each unit's own.
    pub flags: &'a [&'a str],
}

impl Scenarios<'_> {
    /// What the suite for a subject is called.
    pub fn stem_for(code: Code, subject: &str) -> String {
        let name = subject.rsplit('/').next().unwrap_or_default();
        let stem = [".java", ".c", ".h", ".i", ".shape"]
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
        let text = match self.code {
            Code::C(program) => self.in_c(program, &path, folder),
            Code::Java(program) => {
                let source = Source::new(spec, &*program.classes, &package(program));
                let class = &if runner == Runner::Junit {
                    stem.clone()
                } else {
                    upper_camel(stem) + "Reproducer"
                };
                source.scenarios(class, (self.tests, self.are_apart, self.rig), runner, |opens| {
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

    fn in_c(&self, program: &CProgram, path: &Path, folder: &Path) -> String {
        let Scenarios { spec, tests, are_apart, rig, instruments, .. } = *self;
        let last = tests.last().and_then(|test| test.sequence.steps.last());
        let index =
            last.map(|step| spec.ops[step.op].call.unit).or(rig.main.as_ref().map(|main| main.1));
        let index = index.unwrap_or_else(|| richest_unit(program, spec));
        let declares = |ty| program.units[index].declares(ty);
        let scope = Scope { spec, unit: Some(UnitView { index, declares: &declares }) };
        let mirror = format!("{}.probed", self.stem);
        let (mut units, setup) = match instruments.probe {
            Some(probe) => (
                probe.units(&program.units, &folder.join(&mirror)),
                probe.command(&program.units, folder, &mirror) + " && ",
            ),
            None => (program.units.clone(), String::new()),
        };
        units
            .iter_mut()
            .for_each(|unit| unit.flags.extend(instruments.flags.iter().map(ToString::to_string)));
        let includes = &Vec::from_iter(units.iter().map(|unit| include_lines(unit, folder)));
        let recipe = Recipe { program, spec, ops: &[], jobs: 1 };
        let linking = Linking { sanitizers: instruments.sanitizers, whole: false, more: "" };
        let command = setup + &command_for(recipe, (&units, Some(index)), linking, path, folder);
        CScenarios { scope, includes, tests, are_apart, rig }
            .text(&command, &format!("Written by heapwright. {}", self.story))
    }

    /// Builds and runs it in a folder of its own, which `then` may look into.
    fn attempt<T>(
        &self,
        limits: Limits,
        budget: &Budget,
        then: impl FnOnce(&Output, &Path) -> T,
    ) -> Result<T, Error> {
        let folder =
            tempfile::tempdir().map_err(|cause| FileError { path: std::env::temp_dir(), cause })?;
        let patience = budget.until(std::time::Instant::now() + limits.case_time * 60);
        let ran = run_first_line(self.code, &self.write_program(folder.path())?, &patience)?;
        Ok(then(&ran, folder.path()))
    }

    /// What went wrong, if any test fails.
    pub fn run(&self, limits: Limits, budget: &Budget) -> Result<Option<String>, Error> {
        self.attempt(limits, budget, |ran, _| {
            let errors = String::from_utf8_lossy(&ran.stderr);
            let said =
                errors.lines().filter(|line| !line.starts_with("Picked up")).take(4).map(str::trim);
            (!ran.status.success()).then(|| {
                format!("{} ({})", Vec::from_iter(said).join(" "), ran.status).trim().into()
            })
        })
    }

    /// How it crashes, if it does.
    pub fn crash(&self, limits: Limits, budget: &Budget) -> Result<Option<Replayed>, Error> {
        // Under this name, its own frames are left out of stacks.
        let own = Scenarios { stem: OWN_FILES[0].trim_end_matches(".c").into(), ..*self };
        own.attempt(limits, budget, |ran, _| {
            (!ran.status.success()).then(|| Replayed::of(self.code, self.spec, ran))
        })
    }

    /// Runs tests in C that are apart. Gives the places of those that fail, and what the compiler's
    /// tool for coverage counted, or else why it could not.
    pub fn measure(
        &self,
        program: &CProgram,
        limits: Limits,
        budget: &Budget,
    ) -> Result<Measured, Error> {
        let flags = &[self.instruments.flags, &["--coverage"]].concat();
        let counted = Scenarios {
            stem: self.stem.clone(),
            instruments: Instruments { flags, ..self.instruments },
            ..*self
        };
        let failing = |ran: &Output| {
            let number = |line: &str| {
                line.rsplit_once("test ")?
                    .1
                    .strip_suffix(" fails")?
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(1)
            };
            Vec::from_iter(String::from_utf8_lossy(&ran.stderr).lines().filter_map(number))
        };
        let sections = |folder: &Path| {
            let (gcov, files) = (
                Gcov::of(&program.compiler)?,
                std::fs::read_dir(folder).into_iter().flatten().flatten(),
            );
            let counts = files
                .map(|file| file.path())
                .filter(|path| path.extension().is_some_and(|end| end == "gcda"));
            let mut all = Vec::new();
            for counts in counts {
                all.extend(gcov.list(&counts, folder)?.into_iter().filter_map(|section| {
                    Some(Section {
                        file: folder.join(&section.file).canonicalize().ok()?,
                        ..section
                    })
                }));
            }
            Ok::<_, heapwright_c::Error>(all)
        };
        let why = |error| {
            if let heapwright_c::Error::Setup(why) = error {
                why.message
            } else {
                "it failed".into()
            }
        };
        match counted
            .attempt(limits, budget, |ran, folder| (failing(ran), sections(folder).map_err(why)))
        {
            Err(Error::Build { .. }) => self.attempt(limits, budget, |ran, _| {
                (failing(ran), Err("nothing links with --coverage".into()))
            }),
            outcome => outcome,
        }
    }
}

type Measured = (Vec<usize>, Result<Vec<Section>, String>);

//! One shard of a run, and a run that goes on from an earlier one: what tells runs apart, and what is left behind.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use heapwright_heap::Shard;
use heapwright_report::{Journal, Part, Portion, Report, checksum, write_file};
use heapwright_toolchain::stamp::Key;

use crate::args::{Format, Running};
use crate::failure::Failure;
use crate::subject::{Code, Subject};

/// In a shard's folder.
pub const REPORT: &str = "report.json";

#[derive(clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Sharding {
    /// Do only part K of N equal parts, for `merge` to join; its files go into a folder of its own in --out
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

/// A run of a command that can be divided.
pub struct Run {
    shard: Option<Shard>,
    /// Where its files go.
    pub out: PathBuf,
    format: Format,
    /// What its shards must have alike.
    traits: BTreeMap<String, String>,
    subjects: Vec<String>,
}

impl Sharding {
    /// `options` are those that decide what the work is, each with its value.
    pub fn start(
        &self,
        command: &str,
        options: &[(&str, &dyn std::fmt::Debug)],
        running: &Running,
    ) -> Run {
        let folder =
            self.shard.map(|shard| format!("shard-{}-of-{}", shard.index + 1, shard.count));
        let out = folder.map_or(running.out.clone(), |folder| running.out.join(folder));
        // A report of an earlier try must not stand for one that is killed.
        self.shard.iter().for_each(|_| _ = std::fs::remove_file(out.join(REPORT)));
        let options = options.iter().map(|(name, value)| (name.to_string(), format!("{value:?}")));
        let own = [("the command", command), ("heapwright's version", env!("CARGO_PKG_VERSION"))];
        let traits = own
            .map(|(name, value)| (name.into(), value.into()))
            .into_iter()
            .chain(options)
            .collect();
        Run { shard: self.shard, out, format: running.format, traits, subjects: Vec::new() }
    }

    /// Refuses to divide a run that lacks what it needs, which is a noun phrase.
    pub fn need(&self, is_there: bool, what: &str) -> Result<(), Failure> {
        match self.shard.is_some() && !is_there {
            true => Err(Failure::usage(
                format!("--shard needs {what}"),
                "shards must agree on the work before they start",
            )),
            false => Ok(()),
        }
    }
}

fn contents(paths: impl IntoIterator<Item = PathBuf>) -> BTreeSet<String> {
    paths
        .into_iter()
        .map(|path| Key::default().with(std::fs::read(path).unwrap_or_default()).to_string())
        .collect()
}

impl Run {
    pub fn shard(&self) -> Shard {
        self.shard.unwrap_or(Shard::WHOLE)
    }

    /// Adds a subject to what shards must have alike. Its text counts, and not where it lies.
    pub fn describe(&mut self, subject: &Subject) {
        if self.shard.is_none() {
            return;
        }
        self.subjects.push(subject.name.clone());
        let texts = subject.spec.sources.files.iter().map(|file| file.text.clone()).collect();
        let code = match &subject.program {
            Code::C(program) => contents(program.own_files()),
            Code::Java(program) => {
                let named = program.catalogue.named().iter().filter(|class| class.module.is_none());
                let jars = program.classes.paths().filter(|path| path.is_file()).map(PathBuf::from);
                match program.sources.is_empty() {
                    true => named
                        .map(|class| Key::default().with(&class.bytes).to_string())
                        .chain(contents(jars))
                        .collect(),
                    false => contents(program.sources.iter().cloned().chain(jars)),
                }
            }
        };
        for (name, parts) in [("the shape file", texts), ("the code", code)] {
            let so_far = self.traits.entry(name.into()).or_default();
            *so_far = parts.iter().fold(Key::default().with(&*so_far), Key::with).to_string();
        }
    }

    /// That of this very run on this very code. `also` tells apart the searches of one subject.
    pub fn journal(&self, subject: &Subject, also: &str, restarts: bool) -> Journal {
        let code = match &subject.program {
            Code::C(program) => contents(program.own_files()).iter().fold(program.key(), Key::with),
            Code::Java(program) => program.classes.key(),
        };
        let key = subject.spec.sources.files.iter().fold(code, |key, file| key.with(&file.text));
        let key = key
            .with_file(&std::env::current_exe().unwrap_or_default())
            .with(format!("{:?} {also}", self.traits));
        let path = self.out.join(format!("resume-{}.json", &key.to_string()[..16]));
        if restarts {
            let _ = std::fs::remove_file(&path);
        }
        Journal::open(path)
    }

    /// Does the part of the work that is this process's, with a journal if it is given one.
    pub fn keep(
        &self,
        journal: Option<Journal>,
        work: impl FnOnce(Portion) -> Result<Report, Failure>,
    ) -> Result<Report, Failure> {
        let portion = Portion { shard: self.shard(), journal: journal.as_ref() };
        let mut report = work(portion)?;
        let is_cut_short = report.doubts.iter().any(|doubt| doubt.reason.is_passing());
        if portion.is_resumed() {
            report.notes.push(
                "this run went on from one that was cut short; --restart does it all again".into(),
            );
            report.extra.insert("resumed".into(), true.into());
        }
        if journal.is_some_and(|journal| journal.close(is_cut_short)) && is_cut_short {
            report.notes.push("run the same command again to go on from here".into());
        }
        Ok(report)
    }

    /// A shard saves its report for `merge`. Gives the report to print.
    pub fn finish(self, report: Report) -> Result<Report, Failure> {
        let Some(shard) = self.shard else { return Ok(report) };
        let mut part = Part::new(shard, self.traits, self.subjects, report);
        let stored = serde_json::to_value(&part).map_err(|cause| {
            Failure::usage(
                format!("the shard's report cannot be stored: {cause}"),
                "use paths in UTF-8",
            )
        })?;
        if part.report.command == "verify" {
            heapwright_verify::apportion(&mut part.report, shard);
        }
        let (plain, mut whole) = (part.shown(), part.shown());
        let sum = checksum(&stored).to_string();
        whole.extra.insert("merge".into(), serde_json::json!({"part": stored, "checksum": sum}));
        write_file(
            &self.out.join(REPORT),
            whole.render(heapwright_report::Format::Json, false).as_bytes(),
        )?;
        Ok(if self.format == Format::Json { whole } else { plain })
    }
}

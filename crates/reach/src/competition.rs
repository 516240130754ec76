//! Test-Comp's formats: its property files, and its suites of inputs.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use heapwright_calls::Error;
use heapwright_emit::Scenario;
use heapwright_report::{FileError, Report, write_file};
use quick_xml::escape::escape;
use sha2::{Digest, Sha256};

use crate::ground::{Criterion, Goal};
use crate::task::Task;

/// A property is one line.
const MAX_BYTES: u64 = 1 << 16;
const PROLOGUE: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataModel {
    Ilp32,
    Lp64,
}

pub struct Property {
    text: String,
    /// Where a run starts.
    pub function: String,
    pub goal: Goal,
}

pub struct Competition {
    pub property: Property,
    pub model: DataModel,
    pub program: PathBuf,
}

impl Property {
    pub fn read(path: &Path) -> Result<Property, Error> {
        let refuse = |why: String| {
            let help =
                "write one such as `COVER( init(main()), FQL(COVER EDGES(@CALL(reach_error))) )`";
            Error::usage(format!("{}: {why}", path.display()), help)
        };
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path).and_then(|file| {
            std::io::Read::read_to_end(&mut std::io::Read::take(file, MAX_BYTES), &mut bytes)
        });
        read.map_err(|cause| refuse(format!("cannot be read: {cause}")))?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned();
        let plain = String::from_iter(text.split_whitespace());
        let name = |text: &str| {
            (!text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_'))
                .then(|| text.to_owned())
        };
        let parsed = plain
            .strip_prefix("COVER(init(")
            .or(plain.strip_prefix("CHECK(init("))
            .and_then(|rest| {
                let (function, wanted) = rest.split_once("()),")?;
                let within =
                    |before: &str, after: &str| wanted.strip_prefix(before)?.strip_suffix(after);
                let goal = match within("FQL(COVEREDGES(@", ")))") {
                    Some("DECISIONEDGE" | "CONDITIONEDGE") => Goal::All(Criterion::Branches),
                    Some("BASICBLOCKENTRY") => Goal::All(Criterion::Statements),
                    _ => Goal::Call(name(
                        within("FQL(COVEREDGES(@CALL(", "))))")
                            .or(within("LTL(G!call(", "())))"))?,
                    )?),
                };
                Some((name(function)?, goal))
            });
        let (function, goal) = parsed.ok_or_else(|| {
            refuse(
                "line 1: this is no property of coverage, or of a call that is not reached".into(),
            )
        })?;
        Ok(Property { text, function, goal })
    }
}

impl Competition {
    fn metadata(&self, hash: &str) -> String {
        let fields = [
            ("sourcecodelang", "C".to_owned()),
            ("producer", format!("heapwright {}", env!("CARGO_PKG_VERSION"))),
            ("specification", self.property.text.clone()),
            ("programfile", self.program.display().to_string()),
            ("programhash", hash.into()),
            ("entryfunction", self.property.function.clone()),
            ("architecture", if self.model == DataModel::Ilp32 { "32bit" } else { "64bit" }.into()),
            ("creationtime", chrono::Utc::now().format("%Y-%m-%dT%H:%M:%SZ").to_string()),
        ];
        document("test-metadata", "", fields.into_iter())
    }

    /// The zip file of some tests.
    fn suite(&self, tests: &[Scenario]) -> std::io::Result<Vec<u8>> {
        let hash = String::from_iter(
            Sha256::digest(std::fs::read(&self.program)?).iter().map(|byte| format!("{byte:02x}")),
        );
        let attribute =
            if let Goal::Call(_) = self.property.goal { " coversError=\"true\"" } else { "" };
        let cases = tests.iter().zip(1..).map(|(test, number)| {
            let inputs = test.inputs.iter().map(|input| ("input", input.to_string()));
            (format!("testcase-{number}.xml"), document("testcase", attribute, inputs))
        });
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in
            [("metadata.xml".to_owned(), self.metadata(&hash))].into_iter().chain(cases)
        {
            zip.start_file(format!("test-suite/{name}"), zip::write::SimpleFileOptions::default())?;
            zip.write_all(text.as_bytes())?;
        }
        Ok(zip.finish()?.into_inner())
    }
}

fn document(
    root: &str,
    attribute: &str,
    children: impl Iterator<Item = (&'static str, String)>,
) -> String {
    let public = format!("+//IDN sosy-lab.org//DTD test-format {root} 1.1//EN");
    let children = String::from_iter(
        children.map(|(name, text)| format!("  <{name}>{}</{name}>\n", escape(text))),
    );
    format!(
        "{PROLOGUE}\n<!DOCTYPE {root} PUBLIC \"{public}\" \"https://sosy-lab.org/test-format/{root}-1.1.dtd\">\n<{root}{attribute}>\n{children}</{root}>\n"
    )
}

impl Task<'_> {
    /// Writes the competition's suite, if one is wanted.
    pub(crate) fn submit(&self, tests: &[Scenario], report: &mut Report) -> Result<(), Error> {
        let Some(competition) = self.competition else { return Ok(()) };
        let path = self.out.join("test-suite.zip");
        let bytes =
            competition.suite(tests).map_err(|cause| FileError { path: path.clone(), cause })?;
        write_file(&path, &bytes)?;
        report.notes.push(format!("the suite in Test-Comp's format is {}", path.display()));
        report.extra.insert("test_suite".into(), path.to_string_lossy().into());
        Ok(())
    }
}

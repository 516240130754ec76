//! Runs each folder `COMMAND/NAME` here as a test. README.md describes them.

#[path = "../cli/sandbox.rs"]
mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use sandbox::{Sandbox, repository};
use snapbox::filter::NormalizeToExpected;
use snapbox::{Data, Redactions};

const TRANSCRIPT: &str = "transcript.txt";
/// Whether a run is long enough for this note depends on the machine.
const FORECAST: &str = "note: this bound has";

fn main() {
    let root = repository().join("crates/cli/tests/cases");
    let trial = |case: PathBuf| {
        let name = case.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || check(&case))
    };
    let trials = folders(&root).iter().flat_map(|command| folders(command)).map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

fn check(case: &Path) -> Result<(), Failed> {
    let expected = fs::read_to_string(case.join(TRANSCRIPT))?;
    let sandbox = Sandbox::new();
    sandbox.copy(case);
    let actual = replay(&expected, &sandbox)?;
    if actual == expected {
        return Ok(());
    }
    if std::env::var_os("BLESS").is_some() {
        return Ok(fs::write(case.join(TRANSCRIPT), actual)?);
    }
    let (mut diff, palette) = (String::new(), snapbox::report::Palette::plain());
    let (expected, actual) = (Data::text(expected), Data::text(actual));
    snapbox::report::write_diff(&mut diff, &expected, &actual, None, None, palette)?;
    Err(format!("{diff}\nBLESS=1 accepts the new output").into())
}

/// The transcript as it is now, with the wildcards that still match.
fn replay(transcript: &str, sandbox: &Sandbox) -> Result<String, Failed> {
    let is_output = |line: &&str| !line.starts_with("$ ") && !line.starts_with("## ");
    let mut lines = transcript.split_inclusive('\n').peekable();
    let mut replayed = String::new();
    while let Some(line) = lines.next() {
        replayed += line;
        if let Some(command) = line.strip_prefix("$ ") {
            let expected: String = std::iter::from_fn(|| lines.next_if(is_output)).collect();
            let pattern = format!("{}\n", expected.trim_end());
            let actual = with_wildcards(run(command, sandbox)?, &pattern);
            let gap = if lines.peek().is_some() { "\n" } else { "" };
            replayed += &format!("{}{gap}", if actual == "\n" { "" } else { &actual });
        }
    }
    if !transcript.lines().any(|line| line.starts_with("$ ")) {
        return Err("the transcript has no command".into());
    }
    Ok(replayed)
}

/// Both streams, and the exit code unless it is 0.
fn run(command: &str, sandbox: &Sandbox) -> Result<String, Failed> {
    let output = sandbox.command(&format!("exec 2>&1; {command}")).output()?;
    let text = String::from_utf8_lossy(&output.stdout)
        .replace(&*sandbox.root().to_string_lossy(), "$PWD")
        .replace(&*repository().join("examples").to_string_lossy(), "$EXAMPLES");
    let mut lines: Vec<String> = text
        .trim_end()
        .lines()
        .filter(|line| !line.starts_with(FORECAST))
        .map(|line| line.trim_end().into())
        .collect();
    if !output.status.success() {
        lines.push(format!("[exit {}]", output.status.code().unwrap_or(-1)));
    }
    Ok(lines.join("\n") + "\n")
}

/// A wildcard never stands for the exit code.
fn with_wildcards(actual: String, pattern: &str) -> String {
    let exit = |text: &str| {
        text.lines().last().filter(|line| line.starts_with("[exit ")).map(String::from)
    };
    if exit(&actual) != exit(pattern) {
        return actual;
    }
    let redactions = Redactions::new();
    let filter = NormalizeToExpected::new().redact_with(&redactions);
    filter.normalize(Data::text(actual), &Data::text(pattern)).render().unwrap_or_default()
}

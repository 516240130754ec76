//! The front end, from text to diagnostics and the lowered form.

mod hostile;
mod lowering;
mod program;

use std::fs;
use std::path::Path;

use heapwright_shape::{Rejected, Spec, lint, load_text};

use self::program::Fake;

fn check(path: &Path, text: &str) -> Result<Spec, Rejected> {
    load_text(path, text)?.check(&mut Fake::new())
}

/// The errors or, if there are none, the warnings.
fn diagnose(path: &Path, text: &str) -> String {
    let (sources, diagnostics) = match check(path, text) {
        Ok(spec) => (spec.sources.clone(), lint(&spec)),
        Err(rejected) => (rejected.sources, rejected.diagnostics),
    };
    let each: Vec<_> = diagnostics.iter().map(|d| d.render(&sources, false) + "\n").collect();
    each.join("\n")
}

fn cases() -> Vec<(std::path::PathBuf, String)> {
    let mut paths: Vec<_> =
        fs::read_dir("tests/cases").unwrap().map(|e| e.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "shape"));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// `x.shape` must give what `x.expected` holds, or nothing if there is no such file.
/// With `BLESS=1` in the environment, the expected files are written instead.
#[test]
fn each_case_gives_its_expected_diagnostics() {
    let mut wrong = String::new();
    assert!(!cases().is_empty());
    for (path, text) in cases() {
        let (found, expected) = (diagnose(&path, &text), path.with_extension("expected"));
        if found == fs::read_to_string(&expected).unwrap_or_default() {
            continue;
        } else if std::env::var_os("BLESS").is_some() {
            fs::write(expected, found).unwrap();
        } else {
            wrong += &format!("{} now gives:\n{found}\n", path.display());
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

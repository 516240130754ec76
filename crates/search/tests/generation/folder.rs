//! Runs the cases in `tests/cases`. Each says what it expects in comments:
//!
//! - `// expect NAME by tables: 1 2 6`, or `by backtracking`, gives the counts from size 0 up.
//!   `NAME with 3 values by …` sets K.
//! - `// expect NAME is invalid: TEXT`, or `is not modelled`, gives part of the error that some
//!   size up to 2 meets.

use heapwright_search::{Bounds, Error, Method, Strategy};

use crate::case::{Case, Trial, in_crate, shape_files};

/// What a trial does, in the words of a comment.
fn outcome(trial: Trial, values: Option<u32>, sizes: u32) -> String {
    let (mut counts, mut method) = (String::new(), "tables");
    for size in 0..sizes {
        let bounds = Bounds::new(size, values);
        match trial.examine(bounds) {
            Ok((used, count)) => {
                method = if used == Method::Tables { method } else { "backtracking" };
                counts += &format!(" {count}");
            }
            Err(error) => {
                let plain = trial.with_space(Strategy::Backtracking, bounds, |space| space.count());
                assert_eq!(plain.as_ref(), Err(&error), "{trial}");
                return match error {
                    Error::Invalid(diagnostic) => format!("is invalid: {}", diagnostic.message),
                    Error::NotModelled { what, .. } => format!("is not modelled: {what}"),
                    Error::Halted(halt) => format!("halts: {halt:?}"),
                };
            }
        }
    }
    format!("by {method}:{counts}")
}

pub fn disappointments(case: &Case) -> Vec<String> {
    let lines = case.text.lines().filter_map(|line| line.strip_prefix("// expect "));
    assert!(lines.clone().count() > 0, "{} expects nothing", case.path.display());
    let check = |line: &str| {
        let (name, mut expected) = line.split_once(' ').unwrap();
        let mut values = None;
        if let Some((count, rest)) =
            expected.split_once(" values ").filter(|_| expected.starts_with("with"))
        {
            (values, expected) = (count["with ".len()..].parse().ok(), rest);
        }
        let (trial, (kind, detail)) = (case.named(name), expected.split_once(':').unwrap());
        let counted = kind.starts_with("by ");
        let found = outcome(
            trial,
            values,
            if counted { detail.split_whitespace().count() as u32 } else { 3 },
        );
        let met = found == expected
            || !counted && found.starts_with(kind) && found.contains(detail.trim());
        (!met).then(|| format!("{trial}\n  expected {expected}\n  found    {found}"))
    };
    lines.filter_map(check).collect()
}

#[test]
fn each_case_does_what_its_comments_expect() {
    let files = shape_files(&in_crate("tests/cases"));
    assert!(!files.is_empty());
    let faults: Vec<_> = files.iter().flat_map(|path| disappointments(&Case::open(path))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

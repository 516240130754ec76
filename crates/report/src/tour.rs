//! What became of each branch that a suite was to take.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use heapwright_machine::Branch;
use serde_json::{Value, json};

use crate::report::Report;
use crate::words::{counted, nearby, number};

/// More than this many of one fate are only in the JSON.
const MAX_LISTED: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Covered,
    /// It is proved that nothing takes it, within the bounds that the report states.
    Infeasible,
    Undecided,
}

pub struct Tour(Vec<(Branch, Fate)>);

impl Fate {
    fn name(self) -> &'static str {
        match self {
            Fate::Covered => "covered",
            Fate::Infeasible => "infeasible",
            Fate::Undecided => "undecided",
        }
    }
}

impl Tour {
    /// Branches that would read alike are told apart by their turn on the line.
    pub fn new(mut fates: Vec<(Branch, Fate)>) -> Tour {
        let mut turns = HashMap::<Branch, Vec<usize>>::new();
        for (at, (branch, _)) in fates.iter().enumerate() {
            turns.entry(branch.clone()).or_default().push(at);
        }
        for places in turns.into_values().filter(|places| places.len() > 1) {
            for (turn, &at) in (1..).zip(&places) {
                fates[at].0.way += &format!(" ({turn} of {})", places.len());
            }
        }
        Tour(fates)
    }

    pub fn count(&self, fate: Fate) -> usize {
        self.0.iter().filter(|branch| branch.1 == fate).count()
    }

    /// `proof` says of the infeasible branches who does not take them: "no input takes".
    pub fn enter(&self, report: &mut Report, (suite, tests): (&Path, usize), proof: &str) {
        let mut lines = Vec::new();
        for (fate, head) in
            [(Fate::Infeasible, proof), (Fate::Undecided, "it is undecided whether anything takes")]
        {
            let own = Vec::from_iter(self.0.iter().filter(|branch| branch.1 == fate));
            lines.extend((!own.is_empty()).then(|| head.to_owned()));
            let line = |(Branch { function, file, line, way }, _): &&(Branch, Fate)| {
                format!("  {}:{line}: {function}, {way}", nearby(file).display())
            };
            lines.extend(own.iter().take(MAX_LISTED).map(line));
            lines.extend((own.len() > MAX_LISTED).then(|| {
                format!("  and {} more, which --format json lists", own.len() - MAX_LISTED)
            }));
        }
        let [covered, infeasible, undecided] =
            [Fate::Covered, Fate::Infeasible, Fate::Undecided].map(|fate| self.count(fate));
        let unit = if self.0.iter().any(|branch| branch.0.way == Branch::STATEMENT) {
            "line"
        } else {
            "branch"
        };
        let totals = format!("{} of {}", number(covered), counted(self.0.len(), unit));
        lines.push(format!(
            "{}suite: {}, with {} for {totals}",
            if lines.is_empty() { "" } else { "\n" },
            suite.display(),
            counted(tests, "test")
        ));
        report.summary = Some(lines.join("\n"));
        report.scope = format!(
            "explored; the suite takes {totals}{}",
            if infeasible > 0 { ", and within the bounds no other can be taken" } else { "" }
        );
        let each = |(Branch { function, file, line, way }, fate): &(Branch, Fate)| json!({"file": nearby(file).to_string_lossy(), "line": line, "function": function, "way": way, "status": fate.name()});
        let extra = json!({
            "branches": self.0.len(),
            "covered": covered,
            "infeasible": infeasible,
            "undecided": undecided,
            "suite": suite.to_string_lossy(),
            "tests": tests,
            "each_branch": self.0.iter().map(each).collect::<Value>(),
        });
        report.extra.extend(extra.as_object().cloned().unwrap_or_default());
    }
}

/// Takes the test that meets the most of what is left, until nothing is. They stay in their order.
pub fn fewest<T, Target: Ord>(tests: Vec<T>, met: impl Fn(&T) -> &BTreeSet<Target>) -> Vec<T> {
    let (mut left, mut chosen) =
        (BTreeSet::from_iter(tests.iter().flat_map(&met)), BTreeSet::new());
    let gain = |left: &BTreeSet<&Target>, at: usize| {
        met(&tests[at]).iter().filter(|it| left.contains(it)).count()
    };
    while let Some(best) = (0..tests.len()).rev().max_by_key(|&at| gain(&left, at)) {
        left.retain(|target| !met(&tests[best]).contains(target));
        chosen.insert(best);
        if left.is_empty() {
            break;
        }
    }
    tests
        .into_iter()
        .enumerate()
        .filter(|(at, _)| chosen.contains(at))
        .map(|(_, test)| test)
        .collect()
}

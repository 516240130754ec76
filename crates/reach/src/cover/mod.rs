//! `cover --function`: a small suite, and what became of each branch that it does not take.

mod campaign;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use heapwright_c::Section;
use heapwright_calls::Error;
use heapwright_emit::{Purpose, Scenario};
use heapwright_machine::Branch;
use heapwright_native::{Code, Scenarios};
use heapwright_report::{Fate, Reason, Report, Tour, fewest};

use crate::confirm::complaint;
use crate::ground::{Criterion, Goal, Ground};
use crate::task::Task;
use campaign::{Campaign, Test};

const STORY: &str = "Its assertions say what the code does today, which may not be what it should.";

impl Task<'_> {
    /// It gives up when it has found nothing new for as long as its `patience`.
    pub fn cover(&self, criterion: Criterion, patience: Duration) -> Result<Report, Error> {
        self.explore("cover", &Goal::All(criterion), |runner, report| {
            let (started, ground) = (Instant::now(), runner.ground);
            let mut campaign = Campaign::new(self, runner);
            let halt = campaign.run(patience)?;
            self.time(started, report);
            let Campaign { tests, infeasible, wanted, mut gaps, findings, skipped, .. } = campaign;
            self.note_skipped(&skipped, report);
            self.progress.stage("running the suite");
            let (suite, covered) = self.confirm(ground, tests, report)?;
            let fate = |mark: &u32| match (covered.contains(mark), infeasible.contains(mark)) {
                (true, _) => Fate::Covered,
                (_, true) => Fate::Infeasible,
                _ => Fate::Undecided,
            };
            let tour = Tour::new(
                wanted
                    .iter()
                    .map(|mark| (ground.targets[*mark as usize].clone(), fate(mark)))
                    .collect(),
            );
            if tour.count(Fate::Undecided) == 0 {
                gaps.retain(|gap| {
                    gap.0 == Reason::NotReplayed && gap.1.starts_with(campaign::UNSEEN)
                });
            }
            if !gaps.is_empty() || tour.count(Fate::Undecided) > 0 && report.doubts.is_empty() {
                self.doubt_for(halt.filter(|_| tour.count(Fate::Undecided) > 0), &gaps, report);
            }
            let path =
                ground.with_file(Purpose::Suite, (self.suite_name(), STORY), &suite, |file| {
                    file.write_suite(self.out)
                })?;
            tour.enter(report, (&path, suite.len()), "no input takes");
            report.scope = report.scope.replace("within the bounds ", "");
            let assumed = self.assume(runner, report);
            report
                .summary
                .iter_mut()
                .filter(|_| !infeasible.is_empty())
                .for_each(|summary| *summary += &format!("\n\n{assumed}"));
            report.findings = findings;
            self.submit(&suite, report)
        })
    }

    fn suite_name(&self) -> String {
        let own = self.entrance.name.rsplit('.').next().unwrap_or_default();
        Scenarios::stem_for(self.code, if own == "main" { self.subject } else { own })
    }

    /// The fewest tests, of those that pass on the real code, and the marks that they pass.
    fn confirm(
        &self,
        ground: &Ground,
        tests: Vec<Test>,
        report: &mut Report,
    ) -> Result<(Vec<Scenario>, BTreeSet<u32>), Error> {
        let (mut suite, mut passed): (Vec<_>, Vec<_>) = fewest(tests, |test| &test.passed)
            .into_iter()
            .map(|it| (it.scenario, it.passed))
            .unzip();
        let (budget, mut doubts) = (self.budget.with_grace(crate::confirm::GRACE), Vec::new());
        let counts = loop {
            let outcome =
                ground.with_file(Purpose::Suite, (self.suite_name(), STORY), &suite, |file| {
                    match self.code {
                        Code::C(program) => complaint(file.measure(program, self.limits, &budget))
                            .map(|it| it.map(Some)),
                        Code::Java(_) => complaint(file.run(self.limits, &budget))
                            .map(|it| it.and_then(|why| why.map_or(Ok(None), Err))),
                    }
                })?;
            match outcome {
                Ok(Some((failing, _))) if !failing.is_empty() => {
                    for &at in
                        failing.iter().rev().filter(|&&at| at < suite.len()).collect::<Vec<_>>()
                    {
                        doubts.push(format!(
                            "a test passes on the machine, but not on the real code: {}",
                            ground.lines(&suite[at]).join(" ")
                        ));
                        (_, _) = (suite.remove(at), passed.remove(at));
                    }
                }
                Ok(measured) => break measured.map(|measured| measured.1),
                Err(why) => {
                    doubts.push(format!(
                        "the suite passes on the machine, but not on the real code: {why}"
                    ));
                    (suite, passed) = Default::default();
                    break None;
                }
            }
        };
        let covered = BTreeSet::from_iter(passed.into_iter().flatten());
        match counts {
            Some(Ok(sections)) => {
                let (taken, total, is_borne_out) = compare(&ground.targets, &covered, &sections);
                report.extra.insert(
                    "confirmed".into(),
                    serde_json::json!({ "covered": taken, "of": total }),
                );
                doubts.extend((!is_borne_out).then(|| {
                    format!("the compiler's tool for coverage counts only {taken} of {total}")
                }));
            }
            Some(Err(why)) => report
                .notes
                .push(format!("the suite has run, but its coverage was not measured: {why}")),
            None => {}
        }
        report
            .doubts
            .extend(doubts.into_iter().map(|message| self.doubt((Reason::NotReplayed, message))));
        Ok((suite, covered))
    }
}

/// What gcov counted as taken, and in all, in the functions that have targets, and whether that is as
/// much as is claimed. Compilers differ in what they make a branch, so only the totals are compared.
fn compare(
    targets: &[Branch],
    covered: &BTreeSet<u32>,
    sections: &[Section],
) -> (usize, usize, bool) {
    let files = BTreeMap::from_iter(
        targets
            .iter()
            .map(|it| &it.file)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|file| (file, file.canonicalize().ok())),
    );
    let is_statements = targets.iter().any(|target| target.way == Branch::STATEMENT);
    let mut counts = BTreeMap::new();
    for section in sections {
        let own =
            targets.iter().filter(|target| files[&target.file].as_ref() == Some(&section.file));
        let own = Vec::from_iter(own.filter(|target| {
            section.functions.iter().any(|it| {
                it.name == target.function
                    || it.name.contains("_main_") && target.function == "main"
            })
        }));
        for line in section.lines.iter().filter(|line| {
            !own.is_empty() && (!is_statements || own.iter().any(|it| it.line == line.number))
        }) {
            let each =
                if is_statements { std::slice::from_ref(&line.count) } else { &line.branches };
            for (at, &count) in each.iter().enumerate() {
                *counts
                    .entry((&section.file, &own[0].function, line.number, at))
                    .or_insert(false) |= count > 0;
            }
        }
    }
    let (taken, total) = (counts.values().filter(|&&is_taken| is_taken).count(), counts.len());
    (taken, total, taken + targets.len().saturating_sub(total) >= covered.len())
}

//! One survey looks for every mark and for faults. Each mark that it is slow to find gets a quest.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use heapwright_calls::Error;
use heapwright_emit::Scenario;
use heapwright_heap::Halt;
use heapwright_machine::{Fault, Stop};
use heapwright_report::{Finding, Reason};
use heapwright_symbolic::End;

use crate::path::{Aim, Ending, Runner, Trip};
use crate::search::{Gap, Hunt, Quest, Status, gap_of};
use crate::study::Plan;
use crate::task::Task;

/// How a doubt about a fault starts.
pub const UNSEEN: &str = "the machine finds a fault that a real run does not show";
/// The effort that the survey, and then the quests together, spend in a round.
const ROUND: u64 = 1 << 17;
/// Once all is decided, the survey looks for faults for this many rounds.
const SPARE_ROUNDS: u32 = 2;
/// A fault is tried with so many inputs, and so many are reported.
const MOST_TRIES: u32 = 3;
const MOST_FINDINGS: usize = 10;

pub struct Test {
    pub scenario: Scenario,
    pub passed: BTreeSet<u32>,
}

pub struct Campaign<'a, 'r> {
    task: &'a Task<'a>,
    runner: &'a mut Runner<'r>,
    /// Until it has taken every path.
    survey: Option<Hunt>,
    /// One that can do no more leaves none.
    quests: BTreeMap<u32, Option<Quest>>,
    pub wanted: BTreeSet<u32>,
    /// By mark.
    covered: Vec<bool>,
    /// The marks that some path has passed, however it then ended.
    touched: BTreeSet<u32>,
    pub infeasible: BTreeSet<u32>,
    pub tests: Vec<Test>,
    /// How often a fault has been tried, by its place and its words, and whether it was seen.
    faults: BTreeMap<((u32, u32), String), (u32, bool)>,
    pub findings: Vec<Finding>,
    pub gaps: BTreeSet<Gap>,
    pub skipped: BTreeSet<String>,
    latest_news: Instant,
}

/// Why a round ends early.
enum Break {
    Halted(Halt),
    Failed(Error),
}

impl From<End> for Break {
    fn from(end: End) -> Break {
        match end {
            End::Halted(halt) => Break::Halted(halt),
            end => Break::Failed(Error::NotModelled { what: gap_of(&end).1, span: None }),
        }
    }
}

impl<'a, 'r> Campaign<'a, 'r> {
    pub fn new(task: &'a Task<'a>, runner: &'a mut Runner<'r>) -> Self {
        let ground = runner.ground;
        let plan = Plan::of_all(ground.code.clone());
        let (skipped, wanted, covered) =
            (plan.skipped.clone(), ground.code.marks(), vec![false; ground.targets.len()]);
        let (survey, latest_news) = (Some(Hunt::new(plan, task.memory / 4)), Instant::now());
        let (quests, touched, infeasible, tests, faults, findings, gaps) = Default::default();
        Campaign {
            task,
            runner,
            survey,
            quests,
            wanted,
            covered,
            touched,
            infeasible,
            tests,
            faults,
            findings,
            gaps,
            skipped,
            latest_news,
        }
    }

    fn open(&self) -> Vec<u32> {
        self.wanted
            .iter()
            .copied()
            .filter(|mark| !self.covered[*mark as usize] && !self.infeasible.contains(mark))
            .collect()
    }

    /// Gives what stopped it, unless it came to an end.
    pub fn run(&mut self, patience: Duration) -> Result<Option<Halt>, Error> {
        let mut spare = SPARE_ROUNDS;
        let halt = loop {
            let before = self.tests.len();
            let outcome = self.survey_round().and_then(|()| {
                if self.tests.len() > before && self.survey.is_some() {
                    Ok(())
                } else {
                    self.quest_round()
                }
            });
            let is_stuck =
                self.open().iter().all(|mark| matches!(self.quests.get(mark), Some(None)));
            spare -= u32::from(self.open().is_empty());
            match outcome {
                Err(Break::Failed(error)) => return Err(error),
                Err(Break::Halted(halt)) => break Some(halt),
                _ if spare == 0 || is_stuck && self.survey.is_none() => break None,
                _ if self.latest_news.elapsed() > patience => break Some(Halt::Deadline),
                _ => {}
            }
        };
        self.gaps.extend(self.survey.take().into_iter().flat_map(|survey| survey.gaps));
        let open = self.open();
        let quests =
            self.quests.iter_mut().filter(|it| open.contains(it.0)).filter_map(|it| it.1.as_mut());
        self.gaps.extend(quests.flat_map(|quest| std::mem::take(quest.gaps())));
        let unseen = self.faults.iter().filter(|(_, (tries, is_seen))| *tries > 0 && !is_seen);
        self.gaps.extend(
            unseen.map(|((_, fault), _)| (Reason::NotReplayed, format!("{UNSEEN}: {fault}"))),
        );
        Ok(halt)
    }

    fn survey_round(&mut self) -> Result<(), Break> {
        let Some(mut survey) = self.survey.take() else { return Ok(()) };
        let (end, mut outcome) = (survey.effort + ROUND, Ok(true));
        while survey.effort < end && matches!(outcome, Ok(true)) {
            outcome = self.survey_step(&mut survey);
        }
        if !matches!(outcome, Ok(false)) {
            self.survey = Some(survey);
        } else if survey.is_conclusive() {
            self.infeasible.extend(self.wanted.difference(&self.touched));
        } else {
            self.gaps.extend(survey.gaps);
        }
        outcome.map(drop)
    }

    /// False if every path has been taken.
    fn survey_step(&mut self, survey: &mut Hunt) -> Result<bool, Break> {
        let Some(trip) = survey.step(self.runner, Aim::Survey(&self.covered))? else {
            return Ok(false);
        };
        self.task.progress.advance(1);
        let passed = BTreeSet::from_iter(trip.passed.iter().copied());
        let is_over = !matches!(trip.ending, Ending::Lost | Ending::Paused { .. });
        if is_over && !passed.is_subset(&self.touched) && self.runner.is_feasible()? {
            self.touched.extend(&passed);
        }
        match &trip.ending {
            Ending::Returns | Ending::Leaves(_) if trip.hits > 0 || self.tests.is_empty() => {
                if let Some(witness) = self.witness(survey, &trip)? {
                    self.add(Test { scenario: witness.scenario, passed });
                    survey.aim_at(&|mark| {
                        !self.covered[mark as usize] && !self.infeasible.contains(&mark)
                    });
                }
            }
            // The real code goes on after these, and a caller that shares nodes has only itself to blame.
            Ending::Crashes(fault)
                if !matches!(fault, Fault::Overflow | Fault::BadShift) && !trip.is_tangled =>
            {
                self.try_fault(survey, &trip, fault)?;
            }
            _ => {}
        }
        Ok(true)
    }

    fn witness(
        &mut self,
        survey: &mut Hunt,
        trip: &Trip,
    ) -> Result<Option<crate::path::Witness>, Break> {
        match self.runner.witness((&survey.plan, Aim::Survey(&self.covered)), &trip.answers) {
            Err(end) if !matches!(end, End::Halted(_)) => {
                self.gaps.insert(gap_of(&end));
                Ok(None)
            }
            outcome => Ok(outcome?),
        }
    }

    fn try_fault(&mut self, survey: &mut Hunt, trip: &Trip, fault: &Fault) -> Result<(), Break> {
        let key = (trip.site, Stop::Fault(fault.clone()).to_string());
        let (tries, is_seen) = self.faults.get(&key).copied().unwrap_or_default();
        if is_seen || tries == MOST_TRIES || self.findings.len() == MOST_FINDINGS {
            return Ok(());
        }
        let Some(witness) = self.witness(survey, trip)? else { return Ok(()) };
        let found = self
            .task
            .confirm_fault(self.runner.ground, (fault, witness), self.findings.len() + 1)
            .map_err(Break::Failed)?;
        self.faults.insert(key, (tries + 1, found.is_some()));
        match found {
            Some(found)
                if self
                    .findings
                    .iter()
                    .any(|known| known.code().is_some() && known.code() == found.code()) =>
            {
                found.reproducer.iter().for_each(|path| _ = std::fs::remove_file(path));
            }
            found => self.findings.extend(found),
        }
        Ok(())
    }

    fn add(&mut self, test: Test) {
        test.passed.iter().for_each(|&mark| self.covered[mark as usize] = true);
        self.tests.push(test);
        self.latest_news = Instant::now();
    }

    fn quest_round(&mut self) -> Result<(), Break> {
        let open = self.open();
        self.quests.retain(|mark, _| open.contains(mark));
        for &mark in &open {
            let memory = self.task.memory / 4 / open.len() as u64;
            let slot = self.quests.remove(&mark).unwrap_or_else(|| {
                let quest = Quest::new(self.runner, (mark, None), false, memory);
                self.infeasible.extend(quest.is_none().then_some(mark));
                quest
            });
            let kept = slot
                .map(|quest| self.pursue(mark, quest, ROUND / open.len() as u64))
                .transpose()?;
            self.quests.insert(mark, kept.flatten());
        }
        Ok(())
    }

    /// Gives the quest back unless it is over.
    fn pursue(&mut self, mark: u32, mut quest: Quest, effort: u64) -> Result<Option<Quest>, Break> {
        let end = quest.effort() + effort.max(1);
        loop {
            self.task.progress.advance(1);
            match quest.step(self.runner)? {
                Status::Open if quest.effort() < end => continue,
                Status::Open => return Ok(Some(quest)),
                Status::Met { witness, .. } => {
                    self.add(Test { scenario: witness.scenario, passed: [mark].into() })
                }
                Status::Impossible => {
                    self.infeasible.insert(mark);
                    self.latest_news = Instant::now();
                }
                Status::Stuck => self.gaps.append(quest.gaps()),
            }
            return Ok(None);
        }
    }
}

//! Chooses among the candidates, with the plain evaluator as the judge of what each accepts.

use heapwright_heap::{Budget, Halt};

use crate::draft::{Check, Draft};
use crate::examples::{Example, Examples};
use crate::judge::Judge;
use crate::rivals::{self, Witness};
use crate::search::{self, Candidate};
use crate::skeleton::Skeleton;
use crate::survey::Survey;
use crate::text::{self, Text};

/// How many candidates are put before the evaluator, and how many alternatives are offered.
const TRIED: usize = 8;
const OFFERED: usize = 4;
/// A skeleton that costs this much more than the best is no rival.
const CLOSE: i64 = 12;

#[derive(Debug)]
pub enum Error {
    Halted(Halt),
    /// No root leads to a record.
    NothingToLearn,
    /// A fault in the learner.
    Internal(String),
}

pub struct Learned {
    pub text: Text,
    pub judge: Judge,
    pub checks: Vec<Check>,
    /// How many records of the examples it owns.
    pub records: usize,
    /// The links for which it has no rule.
    pub loose: Vec<String>,
    /// For each valid example that it rejects, its index and why.
    pub rejected: Vec<Rejection>,
    /// The invalid examples that it accepts.
    pub accepted: Vec<usize>,
    /// Likeliest first.
    pub alternatives: Vec<Alternative>,
}

pub struct Rejection {
    pub example: usize,
    pub failure: Box<heapwright_eval::Failure>,
    /// The object to mark in a picture.
    pub object: Option<usize>,
    /// Each record that does not fit, with the rule that it breaks.
    pub misfits: Vec<(String, String)>,
}

pub struct Alternative {
    pub text: Text,
    /// How it differs from what was chosen.
    pub difference: String,
    pub witness: Option<Witness>,
    /// The witness is a heap that this accepts, and not one that the choice accepts.
    pub is_looser: bool,
}

struct Trial<'a> {
    skeleton: Skeleton<'a>,
    draft: Draft,
    judge: Judge,
}

pub fn learn(examples: &Examples, budget: &Budget) -> Result<Learned, Error> {
    let survey = Survey::of(examples);
    let candidates = search::candidates(&survey, budget).map_err(Error::Halted)?;
    let (mut best, mut flaw) = (None::<(usize, Learned, Trial)>, None);
    for (rank, candidate) in candidates.iter().enumerate().take(TRIED) {
        budget.check().map_err(Error::Halted)?;
        let mut trial = match Trial::new(&survey, candidate) {
            Ok(trial) => trial,
            Err(error) => {
                flaw.get_or_insert(error);
                continue;
            }
        };
        examples.invalid.iter().for_each(|invalid| trial.tighten(invalid));
        let learned = trial.outcome()?;
        // Misfits that the search knew of are in its ranking already.
        let is_as_expected =
            learned.accepted.is_empty() && learned.rejected.iter().all(|r| !r.misfits.is_empty());
        let is_better = is_as_expected && (learned.rejected.is_empty() || best.is_none());
        if best.is_none() || is_better {
            best = Some((rank, learned, trial));
        }
        if is_better {
            break;
        }
    }
    let (rank, mut learned, trial) = best.ok_or_else(|| flaw.unwrap_or(Error::NothingToLearn))?;
    if learned.rejected.is_empty() && learned.accepted.is_empty() {
        learned.alternatives = trial.alternatives(&candidates[rank + 1..], budget);
    }
    Ok(learned)
}

impl<'a> Trial<'a> {
    fn new(survey: &'a Survey<'a>, candidate: &Candidate) -> Result<Trial<'a>, Error> {
        let skeleton =
            Skeleton::walk(survey, &candidate.plan).filter(|found| !found.owners.is_empty());
        let (skeleton, draft) = (skeleton.ok_or(Error::NothingToLearn)?, candidate.draft.clone());
        let judge = Judge::new(survey.examples, &text::write(&skeleton, &draft))
            .map_err(Error::Internal)?;
        Ok(Trial { skeleton, draft, judge })
    }

    fn accepts(judge: &Judge, example: &Example) -> bool {
        judge.objection(&example.instance, &example.symbols).is_none()
    }

    /// Each way to turn on one check that is off, best supported first.
    fn stricter(&self) -> Vec<((usize, usize), Draft)> {
        let mut off: Vec<_> = self.draft.checks().filter(|(_, check)| !check.is_on).collect();
        off.sort_by_key(|(_, check)| (check.is_constant, std::cmp::Reverse(check.cases)));
        let turn_on = |((part, index), _): ((usize, usize), &Check)| {
            let mut draft = self.draft.clone();
            draft.bodies[part].checks[index].is_on = true;
            ((part, index), draft)
        };
        off.into_iter().map(turn_on).collect()
    }

    fn judge_of(&self, draft: &Draft) -> Option<Judge> {
        Judge::new(self.skeleton.survey.examples, &text::write(&self.skeleton, draft)).ok()
    }

    /// Turns on a check that rejects this heap, if none does yet.
    fn tighten(&mut self, invalid: &Example) {
        if !Trial::accepts(&self.judge, invalid) {
            return;
        }
        for ((part, index), mut draft) in self.stricter() {
            if let Some(judge) =
                self.judge_of(&draft).filter(|judge| !Trial::accepts(judge, invalid))
            {
                draft.bodies[part].checks[index].rejects = Some(invalid.name.clone());
                (self.draft, self.judge) = (draft, judge);
                return;
            }
        }
    }

    fn outcome(&self) -> Result<Learned, Error> {
        let (examples, text) =
            (self.skeleton.survey.examples, text::write(&self.skeleton, &self.draft));
        let rejection = |(index, example): (usize, &Example)| {
            let failure = self.judge.objection(&example.instance, &example.symbols)?;
            let misfits = self.draft.misfits.iter().filter(|misfit| misfit.example == index);
            let first = misfits
                .clone()
                .next()
                .and_then(|misfit| example.instance.heap.locate(misfit.address));
            let object = first.map(|(object, _)| object);
            let misfits = misfits.map(|misfit| {
                (example.describe(&examples.types, misfit.address), misfit.rule.clone())
            });
            Some(Rejection { example: index, failure, object, misfits: misfits.collect() })
        };
        let parts = self.skeleton.parts.iter().zip(&self.draft.bodies);
        let loose = parts.flat_map(|(part, body)| {
            body.loose.iter().map(|&field| part.fields[field].text.clone())
        });
        let invalid = 0..examples.invalid.len();
        Ok(Learned {
            judge: Judge::new(examples, &text).map_err(Error::Internal)?,
            text,
            checks: self.draft.checks().map(|(_, check)| check.clone()).collect(),
            records: self.skeleton.owners.len(),
            loose: loose.collect(),
            rejected: examples.valid.iter().enumerate().filter_map(rejection).collect(),
            accepted: invalid
                .filter(|&index| Trial::accepts(&self.judge, &examples.invalid[index]))
                .collect(),
            alternatives: Vec::new(),
        })
    }

    /// The checks that are off, then other skeletons that are known to differ, then constants.
    fn alternatives(&self, others: &[Candidate], budget: &Budget) -> Vec<Alternative> {
        let (mut found, mut constants) = (Vec::new(), Vec::new());
        for ((part, index), draft) in self.stricter().into_iter().take(OFFERED) {
            let (check, Some(judge)) = (&draft.bodies[part].checks[index], self.judge_of(&draft))
            else {
                continue;
            };
            // What no check needs is generated as zero, so this one is asked and not enforced.
            let mut asking = draft.clone();
            asking.bodies[part].checks[index].condition =
                format!("({0}) || !({0})", check.condition);
            let alternative = Alternative {
                text: text::write(&self.skeleton, &draft),
                difference: format!("also `{}` ({})", check.condition, text::evidence(check)),
                witness: self
                    .judge_of(&asking)
                    .and_then(|asking| rivals::separate(&asking, &judge, budget)),
                is_looser: false,
            };
            if check.is_constant { &mut constants } else { &mut found }.push(alternative);
        }
        let close = others.iter().take_while(|other| other.draft.cost <= self.draft.cost + CLOSE);
        found.extend(close.take(2).filter_map(|other| self.rival(other, budget)));
        found.into_iter().chain(constants).take(OFFERED).collect()
    }

    fn rival(&self, candidate: &Candidate, budget: &Budget) -> Option<Alternative> {
        let survey = self.skeleton.survey;
        let other =
            Trial::new(survey, candidate).ok().filter(|other| other.draft.misfits.is_empty())?;
        let stricter = rivals::separate(&self.judge, &other.judge, budget);
        let is_looser = stricter.is_none();
        let witness = stricter.or_else(|| rivals::separate(&other.judge, &self.judge, budget))?;
        let agrees = survey.examples.valid.iter().all(|valid| Trial::accepts(&other.judge, valid))
            && !survey.examples.invalid.iter().any(|invalid| Trial::accepts(&other.judge, invalid));
        let skeleton = &other.skeleton;
        let headers = skeleton.parts[0].bases.iter().map(|base| format!("`{}`", base.pointer));
        let links =
            (0..skeleton.edges.len()).map(|edge| format!("`{}`", skeleton.field_of(edge).text));
        let (headers, links) =
            (headers.collect::<Vec<_>>().join(", "), links.collect::<Vec<_>>().join(", "));
        let difference = match &*headers {
            "" => format!("follows {links}"),
            _ => format!("sets {headers} apart, and follows {links}"),
        };
        let text = text::write(skeleton, &other.draft);
        agrees.then_some(Alternative { text, difference, witness: Some(witness), is_looser })
    }
}

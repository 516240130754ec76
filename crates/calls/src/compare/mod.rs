//! `compare`: a predicate's instances beside the states that calls reach.

mod account;
mod alarms;
mod survey;
mod witnesses;

use heapwright_report::{Report, Run, Tally};
use heapwright_search::{BigUint, Bounds, Generator, Strategy, Subject};
use heapwright_shape::ir::PredId;

use crate::census::Census;
use crate::error::Error;
use crate::explore::Explorer;
use crate::identity::Identifier;
use crate::search::Search;
use account::{Account, Case};

/// What to compare.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub pred: PredId,
    pub max_size: u32,
}

/// The work of one comparison.
struct Comparer<'a> {
    search: Search<'a>,
    pred: PredId,
    explorer: Explorer<'a>,
    max_size: u32,
    census: Census<'a>,
    identifier: Identifier<'a>,
    generator: Generator<'a>,
    /// How many instances the predicate has at each size.
    counts: Vec<BigUint>,
}

impl Search<'_> {
    pub fn compare(&self, comparison: Comparison) -> Result<Report, heapwright_native::Error> {
        self.reporting(Report::new("compare", "instance"), |report| {
            Comparer::new(*self, comparison)?.run(report)
        })
    }
}

impl<'a> Comparer<'a> {
    fn new(search: Search<'a>, Comparison { pred, max_size }: Comparison) -> Result<Self, Error> {
        let census = Census::new(search, Some(pred), max_size);
        let identifier = Identifier::new(search, Some(pred), max_size)?;
        let mut generator =
            Generator::new(search.spec, Subject::Pred(pred), search.pure, Strategy::Fastest)?;
        let mut counts = Vec::new();
        for size in 0..=max_size {
            search.progress.stage(format!("size {size} of the predicate"));
            let space = generator.space(Bounds::new(size, Some(search.values)), search.budget)?;
            counts.push(space.count_with(search.jobs)?);
        }
        let explorer = Explorer::new(search, false)?;
        Ok(Comparer { search, pred, explorer, max_size, census, identifier, generator, counts })
    }

    fn run(&mut self, report: &mut Report) -> Result<(), Error> {
        let tally =
            |(count, size): (&BigUint, u32)| Tally { size, count: count.clone(), complete: true };
        report.runs.push(Run {
            subject: self.search.subject.into(),
            name: self.search.spec.preds[self.pred].name.clone(),
            sizes: self.counts.iter().zip(0..).map(tally).collect(),
            method: None,
        });
        let mut survey = self.survey()?;
        self.explorer.report_dead_ends(&mut survey.graph, report)?;
        if survey.graph.calls == 0 {
            return Ok(());
        }
        if self.counts.iter().all(|count| *count == BigUint::ZERO) {
            let message = "the predicate has no instance within the bounds".into();
            report.doubts.push(self.search.doubt(heapwright_report::Reason::NoCase, None, message));
        }
        let mut account = Account::new(self.search, &self.counts, &survey);
        let outcome = self.judge(&survey, &mut account, report);
        account.write(report);
        outcome
    }

    /// Finds the witnesses of each difference, and so the case.
    fn judge(
        &mut self,
        survey: &survey::Survey,
        account: &mut Account,
        report: &mut Report,
    ) -> Result<(), Error> {
        self.search.progress.stage("the witnesses");
        self.show_rejected(survey, account, report)?;
        self.show_unreached(survey, account)?;
        if account.case == Case::Looser {
            self.try_unreached(survey, account, report)?;
        }
        Ok(())
    }
}

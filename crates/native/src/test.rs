//! The `test` command: every op on every input, smallest first.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use heapwright_eval::Evaluator;
use heapwright_heap::{Budget, Instance};
use heapwright_report::{Portion, Progress, Report, Run, Warning, words};
use heapwright_search::Vacuity;
use heapwright_shape::{Spec, lint_contracts};

use crate::build::{Code, Harness, Recipe, Sanitize};
use crate::error::Error;
use crate::feed::Feed;
use crate::forecast::Forecast;
use crate::meter::Meter;
use crate::pool::{Pool, lock};
use crate::pure::NativePure;
use crate::server::Limits;
use crate::shrink::shrink;
use crate::specimens::Measure;
use crate::supply::{Fed, Sample, Supply};
use crate::witness::Witness;

/// With no bound, a run ends here, or after this many sizes in a row without an input.
const LARGEST_UNASKED: u32 = 256;
const MAX_EMPTY_SIZES: u32 = 33;

#[derive(Clone, Debug)]
pub enum Extent {
    Sizes(RangeInclusive<u32>),
    /// Up from size 0, for this long.
    For(Duration),
    /// For each op, one input and its size.
    Given(Vec<(u32, Instance)>),
}

pub struct Test<'a> {
    /// What the report calls the shape file.
    pub subject: &'a str,
    pub program: Code<'a>,
    pub spec: &'a Spec,
    pub ops: &'a [usize],
    pub extent: Extent,
    pub values: Option<u32>,
    pub sample: Option<Sample>,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
    pub coverage: Measure,
    pub portion: Portion<'a>,
    pub jobs: usize,
    pub out: &'a Path,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
}

/// The input of a finding, and what `choose` and failing allocations decided on it.
pub struct Counterexample {
    pub op: usize,
    pub size: u32,
    pub input: Instance,
    pub script: Vec<u64>,
}

impl Test<'_> {
    /// Also gives a counterexample for each of the report's findings.
    pub fn run(&self) -> Result<(Report, Vec<Counterexample>), Error> {
        let Test { program, spec, ops, limits, jobs, budget, progress, .. } = *self;
        let recipe = Recipe { program, spec, ops, jobs };
        progress.restart("building");
        let (harness, server) = Harness::build(recipe, self.sanitize, limits, budget)?;
        let harness = Arc::new(harness);
        let pure = NativePure::of(harness.clone(), spec, limits, budget);
        let supplies = ops.iter().map(|&op| Supply::new(spec, op, &pure, self.values));
        let mut supplies = supplies.collect::<Result<Vec<_>, _>>()?;
        supplies.iter_mut().for_each(|supply| supply.shard = self.portion.shard);
        let pool = Pool {
            spec,
            harness: &harness,
            limits,
            jobs,
            progress,
            idle: vec![server].into(),
            variety: Mutex::default(),
        };

        let mut vacuity = Vacuity::default();
        let (sizes, allowed) = match &self.extent {
            Extent::Sizes(sizes) => (sizes.clone(), budget.clone()),
            Extent::Given(_) => (0..=0, budget.clone()),
            Extent::For(time) => (0..=LARGEST_UNASKED, budget.until(Instant::now() + *time)),
        };
        let forecast = Forecast {
            spec,
            pure: &pure,
            ops,
            sizes: sizes.clone(),
            values: self.values,
            shards: self.portion.shard.count,
            progress,
        };
        let meter = Meter { recipe, limits, budget };
        let (ledgers, coverage) = std::thread::scope(|scope| {
            let ((_running, over), ended) = (std::sync::mpsc::channel(), Budget::default());
            if let (Extent::Sizes(_), None) = (&self.extent, self.sample) {
                let (forecast, ended) = (&forecast, ended.clone());
                std::thread::Builder::new()
                    .stack_size(1 << 26)
                    .spawn_scoped(scope, move || forecast.announce(&ended, &over))
                    .ok();
            }
            meter.during(self.coverage, |tap| {
                let ledgers = pool.run_tapped(ops, &allowed, (tap, self.portion.journal), |feed| {
                    self.produce(feed, sizes.clone(), &mut supplies, &mut vacuity)
                });
                ended.interrupted.store(true, std::sync::atomic::Ordering::Relaxed);
                ledgers.map(|ledgers| (ledgers, budget.check().err()))
            })
        });
        let (mut ledgers, halt) = ledgers?;
        let variety = std::mem::take(&mut *lock(&pool.variety));

        let (mut report, mut counterexamples) = (Report::new("test", "case"), Vec::new());
        let mut hashing = Vec::new();
        let (evaluator, subject, out) = (Evaluator { spec, pure: &pure }, self.subject, self.out);
        let mut witness = Witness {
            recipe,
            harness: &harness,
            limits,
            evaluator,
            subject,
            out,
            stems: Vec::new(),
        };
        for ((&op, ledger), supply) in ops.iter().zip(&mut ledgers).zip(&mut supplies) {
            let (name, method) = (
                spec.ops[op].name.clone(),
                supply.method.as_ref().map(|method| method.describe(spec)),
            );
            let run = Run {
                subject: subject.into(),
                name,
                sizes: std::mem::take(&mut ledger.sizes),
                method,
            };
            if let Some(mut fault) = ledger.fault.clone() {
                let (found_at, mut smallest) = (fault.size, true);
                if let Some(sample) = self.sample {
                    (fault, smallest) = shrink(&pool, op, supply, fault, sample, budget)?;
                }
                progress.stage("writing findings");
                let mut finding = witness.finding(op, &fault)?;
                if self.sample.is_some() {
                    let rest = if smallest {
                        "every smaller input passes"
                    } else {
                        "smaller inputs were only sampled"
                    };
                    finding.details.push(("shrunk", format!("from size {found_at}; {rest}")));
                }
                report.sharing.orders.push((subject.into(), run.name.clone(), fault.order));
                report.findings.push(finding);
                let (size, script) = (fault.size, fault.reply.taken());
                counterexamples.push(Counterexample { op, size, input: fault.input, script });
            } else {
                report.doubts.extend(self.doubt(&run, ledger, supply, halt));
                hashing.extend(ledger.hashes.then_some(op));
            }
            report.runs.push(run);
        }
        vacuity.keep(|lane, size| report.runs[lane].completed().is_some_and(|last| size <= last));
        let mut warnings = [lint_contracts(spec), vacuity.warnings("input", words::sizes)].concat();
        // A run that stopped early has not seen enough inputs to tell.
        let finished = report.findings.is_empty() && report.doubts.is_empty();
        // What no predicate describes is junk on purpose.
        let described = |&op: &usize| !spec.reachable(&spec.ops[op].body.stmts).is_empty();
        if finished && !self.portion.is_resumed() && ops.iter().any(described) {
            let own = variety.warnings(spec);
            report.sharing.unanimous = own.iter().map(|warning| warning.message.clone()).collect();
            warnings.extend(own);
        }
        report.warnings =
            warnings.into_iter().map(|warning| Warning::of(warning, &spec.sources)).collect();
        self.describe(&mut report, &harness, &supplies);
        self.note_hashes(&mut report, &hashing);
        if let Some(coverage) = coverage {
            report.cover(subject, coverage, out);
        }
        Ok((report, counterexamples))
    }

    /// All ops go up in size together.
    fn produce(
        &self,
        feed: &Feed,
        sizes: RangeInclusive<u32>,
        supplies: &mut [Supply],
        vacuity: &mut Vacuity,
    ) -> Result<(), Error> {
        if let Extent::Given(inputs) = &self.extent {
            for (lane, (size, input)) in inputs.iter().enumerate() {
                let mut level = feed.level(lane, *size);
                let _ = level.push(input.clone().into());
                level.finish(true);
            }
            return Ok(());
        }
        let (mut last_input, first) = (0, *sizes.start());
        // A sample is about large inputs, but an op that has none should still be run.
        let fixed_at = if self.sample.is_some() { first } else { 0 };
        for size in sizes {
            let open = |(lane, supply): &(usize, &mut Supply)| {
                feed.is_open(*lane) && (supply.grows || size == fixed_at)
            };
            let lanes: Vec<_> = supplies.iter_mut().enumerate().filter(open).collect();
            if lanes.is_empty()
                || matches!(self.extent, Extent::For(_)) && size - last_input > MAX_EMPTY_SIZES
            {
                break;
            }
            self.progress.stage(format!("size {size}"));
            for (lane, supply) in lanes {
                let size = if supply.grows { size } else { 0 };
                if let Some(Fed { is_empty, observed, .. }) =
                    supply.feed(feed, lane, size, self.sample)?
                {
                    vacuity.observe(
                        (lane, &self.spec.ops[self.ops[lane]].name),
                        size,
                        is_empty,
                        observed,
                    );
                    last_input = if is_empty { last_input } else { size };
                }
            }
        }
        Ok(())
    }
}

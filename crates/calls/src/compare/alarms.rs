//! Whether the instances that calls miss do harm: the ops are tested on them, natively.

use std::ops::RangeInclusive;

use heapwright_native::{Counterexample, Extent, Measure, Sample, Test};
use heapwright_report::words::{self, counted};
use heapwright_report::{Finding, Reason, Report};
use heapwright_search::{BigUint, Subject};
use serde_json::json;

use super::Comparer;
use super::account::{Account, Case};
use super::survey::Survey;
use super::witnesses::is_reached;
use crate::error::Error;
use crate::search::Search;

/// A size with more instances than this is tested on a sample.
const MOST_INSTANCES: u64 = 20_000;
const DRAWS: u64 = 5_000;

impl Comparer<'_> {
    pub(super) fn try_unreached(
        &mut self,
        survey: &Survey,
        account: &mut Account,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (spec, max_size) = (self.search.spec, self.max_size);
        let is_large = |count: &BigUint| *count > MOST_INSTANCES.into();
        let sampled =
            self.counts.iter().position(is_large).map_or(max_size + 1, |size| size as u32);
        let takes = |&op: &usize| !self.search.library.roles.ops[op].starts;
        let mut ops: Vec<usize> = (0..spec.ops.len()).filter(takes).collect();
        let (mut alarms, mut cases, mut is_known) = (Vec::new(), BigUint::ZERO, true);
        let whole = sampled.checked_sub(1).map(|last| (0..=last, None));
        let rest = (sampled <= max_size)
            .then_some((sampled..=max_size, Some(Sample { draws: DRAWS, seed: 0 })));
        for (sizes, sample) in whole.into_iter().chain(rest) {
            ops.retain(|&op| sample.is_none() || Subject::Op(op).can_grow(spec));
            if ops.is_empty() {
                break;
            }
            let (tested, counterexamples) = self.test(&ops, sizes, sample)?;
            cases += tested.count();
            for doubt in tested.doubts.into_iter().filter(|doubt| doubt.reason != Reason::NoCase) {
                report.doubts.push(doubt);
                is_known = false;
            }
            for (finding, counterexample) in tested.findings.into_iter().zip(counterexamples) {
                ops.retain(|&op| op != counterexample.op);
                if self.is_false_alarm(survey, &counterexample)? {
                    alarms.push(finding);
                } else {
                    report.notes.push(real_fault(&finding));
                    is_known = false;
                }
            }
        }
        if !alarms.is_empty() {
            account.case = Case::FalseAlarms;
            account.paragraphs.extend(
                alarms.iter().map(|alarm| format!("false alarm: {}", alarm.story().trim_end())),
            );
            account
                .witnesses
                .insert("false_alarms".into(), alarms.iter().map(alarm_keys).collect());
        } else if is_known {
            account.case = Case::Harmless;
            let some = (sampled <= max_size).then(|| {
                format!(", with a sample of {}", words::sizes(&Vec::from_iter(sampled..=max_size)))
            });
            let cases = counted(cases, "case");
            account.paragraphs.push(format!(
                "every op keeps its contract on the predicate's instances: {cases}{}",
                some.unwrap_or_default()
            ));
        }
        Ok(())
    }

    fn test(
        &self,
        ops: &[usize],
        sizes: RangeInclusive<u32>,
        sample: Option<Sample>,
    ) -> Result<(Report, Vec<Counterexample>), Error> {
        let Search {
            subject, program, spec, sanitize, limits, jobs, out, budget, progress, ..
        } = self.search;
        let (extent, values, coverage) =
            (Extent::Sizes(sizes), Some(self.search.values), Measure::Off);
        let test = Test {
            subject,
            program,
            spec,
            ops,
            extent,
            values,
            sample,
            sanitize,
            limits,
            coverage,
            portion: heapwright_report::Portion::ALL,
            jobs,
            out,
            budget,
            progress,
        };
        Ok(test.run()?)
    }

    /// Whether some structure of an input is an instance that calls did not reach.
    fn is_false_alarm(&mut self, survey: &Survey, found: &Counterexample) -> Result<bool, Error> {
        let role = &self.search.library.roles.ops[found.op];
        for params in self.identifier.bindings_in(role, &found.input) {
            if is_reached(&mut self.identifier, survey, (&found.input, &params), u32::MAX)?
                == Some(false)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn real_fault(finding: &Finding) -> String {
    format!(
        "`{}` fails on an input that calls do reach, which is no false alarm: `test` shows it",
        finding.op.as_deref().unwrap_or_default()
    )
}

fn alarm_keys(alarm: &Finding) -> serde_json::Value {
    let path = |path: &Option<std::path::PathBuf>| {
        path.as_ref().map(|path| path.to_string_lossy().into_owned())
    };
    json!({
        "kind": alarm.kind,
        "op": alarm.op,
        "check": alarm.check,
        "size": alarm.size,
        "message": alarm.message,
        "input": alarm.input,
        "reproducer": path(&alarm.reproducer),
        "picture": path(&alarm.picture),
    })
}

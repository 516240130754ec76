//! Joins the reports of shards into the one that a single machine would have given.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_heap::Shard;
use serde::{Deserialize, Serialize};

use crate::coverage::Coverage;
use crate::finding::Finding;
use crate::report::{Doubt, Reason, Report, Run, add_new};
use crate::words::list;

/// A later release reads every earlier one.
const VERSION: u32 = 1;

/// What only a merge needs to know of a report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sharing {
    /// The warnings that are true of the whole only if every shard gives them.
    pub unanimous: Vec<String>,
    /// For each op with a finding: of two shards, that with the lower number has the earlier input.
    pub orders: Vec<(String, String, u64)>,
    /// The subjects and ops that have inputs only at size 0.
    pub fixed: Vec<(String, String)>,
}

/// One shard's report, as `merge` reads it.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub version: u32,
    /// From 1.
    pub number: u32,
    pub of: u32,
    /// All that the shards of one run have alike, each under words that can follow "differ in".
    pub run: BTreeMap<String, String>,
    /// What the report calls each shape file. Another shard may have reached it by another path.
    pub subjects: Vec<String>,
    pub report: Report,
}

impl Sharing {
    pub(crate) fn absorb(&mut self, other: Sharing) {
        self.unanimous.extend(other.unanimous);
        self.orders.extend(other.orders);
        self.fixed.extend(other.fixed);
    }
}

impl Part {
    pub fn new(
        shard: Shard,
        run: BTreeMap<String, String>,
        subjects: Vec<String>,
        report: Report,
    ) -> Part {
        Part { version: VERSION, number: shard.index + 1, of: shard.count, run, subjects, report }
    }

    /// Calls the subjects what another shard calls them.
    fn rename(&mut self, names: &[String]) {
        let Report { runs, findings, doubts, coverage, sharing, .. } = &mut self.report;
        let uses = (runs.iter_mut().map(|run| &mut run.subject))
            .chain(findings.iter_mut().map(|finding| &mut finding.subject))
            .chain(doubts.iter_mut().map(|doubt| &mut doubt.subject))
            .chain(coverage.iter_mut().map(|coverage| &mut coverage.subject))
            .chain(sharing.orders.iter_mut().map(|(subject, ..)| subject))
            .chain(sharing.fixed.iter_mut().map(|(subject, _)| subject));
        for subject in uses {
            if let Some((_, name)) =
                self.subjects.iter().zip(names).find(|(own, _)| *own == subject)
            {
                subject.clone_from(name);
            }
        }
    }

    /// The report without what one shard cannot judge.
    pub fn shown(&self) -> Report {
        let mut report = self.report.clone();
        report.doubts.retain(|doubt| doubt.reason != Reason::NoCase);
        report.warnings.retain(|warning| !self.report.sharing.unanimous.contains(&warning.message));
        let those = if report.scope.starts_with("cover") { "those that" } else { "those" };
        report.scope =
            format!("in shard {}/{}, among {those} {}", self.number, self.of, report.scope);
        report.extra.insert("shard".into(), format!("{}/{}", self.number, self.of).into());
        report
    }

    fn run_of(&self, wanted: &Run) -> Option<&Run> {
        self.report.runs.iter().find(|run| run.is(&wanted.subject, Some(&wanted.name)))
    }

    /// The finding of a run, after what says how early its input is.
    fn finding_of(&self, run: &Run) -> Option<((Option<u64>, u64), &Finding)> {
        let finding = self
            .report
            .findings
            .iter()
            .find(|found| run.is(&found.subject, found.op.as_deref()))?;
        let order =
            self.report.sharing.orders.iter().find(|(subject, op, _)| run.is(subject, Some(op)));
        Some(((finding.size, order.map_or(0, |(.., order)| *order)), finding))
    }
}

/// Each part comes with the name of its file. They are put in order, and the error says what is wrong with them.
fn vet(parts: &mut [(String, Part)]) -> Result<(), String> {
    parts.sort_by_key(|(_, part)| part.number);
    let [(first_name, first), ..] = &*parts else { return Err("no report is named".into()) };
    for (name, part) in &*parts {
        let differs = |key: &&String| first.run.get(*key) != part.run.get(*key);
        if part.version != VERSION || !(1..=part.of).contains(&part.number) {
            return Err(format!("{name} is damaged, or from a later release"));
        } else if part.of != first.of {
            return Err(format!(
                "{first_name} is one of {} shards, and {name} one of {}",
                first.of, part.of
            ));
        } else if let Some(key) = first.run.keys().chain(part.run.keys()).find(differs) {
            return Err(format!(
                "{first_name} and {name} are not of one run: they differ in {key}"
            ));
        }
    }
    if let Some([(a, part), (b, _)]) =
        parts.array_windows().find(|[(_, a), (_, b)]| a.number == b.number)
    {
        return Err(format!("shard {}/{} is repeated, in {a} and {b}", part.number, part.of));
    }
    let given = BTreeSet::from_iter(parts.iter().map(|(_, part)| part.number));
    let missing = (1..=first.of).filter(|number| !given.contains(number)).take(12);
    let mut missing = Vec::from_iter(missing.map(|number| format!("{number}/{}", first.of)));
    let more = first.of as usize - given.len() - missing.len();
    missing.extend((more > 0).then(|| format!("{more} more")));
    match &missing[..] {
        [] => Ok(()),
        [one] => Err(format!("shard {one} is missing")),
        _ => Err(format!("shards {} are missing", list(&missing))),
    }
}

/// The keys of a command's own are the first shard's, but for `completed_size`.
pub fn merge(named: &mut [(String, Part)]) -> Result<Report, String> {
    vet(named)?;
    let names = named[0].1.subjects.clone();
    named.iter_mut().for_each(|(_, part)| part.rename(&names));
    let parts = Vec::from_iter(named.iter().map(|(_, part)| part));
    let fullest = parts.iter().rev().max_by_key(|part| part.report.runs.len()).unwrap_or(&parts[0]);
    let (findings, doubts, warnings, notes, coverage) = Default::default();
    let mut whole =
        Report { findings, doubts, warnings, notes, coverage, ..fullest.report.clone() };
    for run in &mut whole.runs {
        let found =
            parts.iter().enumerate().filter_map(|(at, part)| Some((part.finding_of(run)?, at)));
        let earliest = found.min_by_key(|((order, _), at)| (*order, *at));
        whole.findings.extend(earliest.map(|((_, finding), _)| finding.clone()));
        *run = total(run, &parts, earliest.map(|((_, finding), at)| (finding.size, at)));
    }
    let busy = || parts.iter().filter(|part| part.report.count() > 0u8.into());
    for part @ Part { report, .. } in parts.iter().copied() {
        for doubt in &report.doubts {
            let is_settled = whole.findings.iter().any(|found| {
                found.op.is_some() && (&found.subject, &found.op) == (&doubt.subject, &doubt.op)
            });
            let is_own = doubt.reason.is_passing();
            let prefix =
                if is_own { format!("shard {}/{}: ", part.number, part.of) } else { String::new() };
            add_new(
                &mut whole.doubts,
                (!is_settled).then(|| Doubt { message: prefix + &doubt.message, ..doubt.clone() }),
            );
        }
        let is_agreed = |warning: &&crate::Warning| {
            !report.sharing.unanimous.contains(&warning.message)
                || busy().all(|other| other.report.warnings.contains(warning))
        };
        add_new(&mut whole.warnings, report.warnings.iter().filter(is_agreed).cloned());
        add_new(&mut whole.notes, report.notes.iter().cloned());
        report.coverage.iter().for_each(|own| cover(&mut whole.coverage, own, report));
    }
    if whole.findings.is_empty() && whole.doubts.is_empty() {
        let is_short = |run: &&Run| run.sizes.iter().any(|tally| !tally.complete);
        whole.doubts.extend(whole.runs.iter().filter(is_short).map(|run| Doubt {
            reason: Reason::Interrupted,
            subject: run.subject.clone(),
            op: Some(run.name.clone()),
            message: "not every shard finished it".into(),
            place: None,
        }));
    }
    for key in ["compiler", "sanitizers", "jdk"] {
        let values = parts.iter().filter_map(|part| part.report.extra.get(key));
        if values.clone().any(|value| Some(value) != whole.extra.get(key)) {
            whole.extra.shift_remove(key);
            whole
                .notes
                .push(format!("the shards differ in `{key}`; each one's report has its own"));
        }
    }
    if whole.extra.contains_key("completed_size") {
        whole.extra.insert("completed_size".into(), whole.completed_size().into());
    }
    let is_thinned = |own: &Coverage| {
        parts
            .iter()
            .flat_map(|part| &part.report.coverage)
            .any(|other| other.subject == own.subject && other.measured.is_some())
    };
    whole
        .coverage
        .iter_mut()
        .for_each(|own| own.measured = own.measured.filter(|_| is_thinned(own)));
    Ok(whole)
}

/// A run ends at its finding, which is in the shard with this index.
fn total(run: &Run, parts: &[&Part], finding: Option<(Option<u64>, usize)>) -> Run {
    let (mut sizes, mut given) = (BTreeMap::new(), BTreeMap::<u32, usize>::new());
    for (at, part) in parts.iter().enumerate() {
        for tally in part.run_of(run).iter().flat_map(|run| &run.sizes) {
            if finding
                .is_none_or(|(size, shard)| (Some(u64::from(tally.size)), at) <= (size, shard))
            {
                let sum = sizes
                    .entry(tally.size)
                    .or_insert(crate::Tally { count: 0u8.into(), ..tally.clone() });
                sum.count += &tally.count;
                *given.entry(tally.size).or_default() += usize::from(tally.complete);
            }
        }
    }
    sizes.values_mut().for_each(|sum| sum.complete = given[&sum.size] == parts.len());
    Run { sizes: sizes.into_values().collect(), ..run.clone() }
}

fn cover(all: &mut Vec<Coverage>, own: &Coverage, report: &Report) {
    let at = all.iter().position(|other| other.subject == own.subject).unwrap_or(all.len());
    all.extend((at == all.len()).then(|| Coverage {
        subject: own.subject.clone(),
        measured: Some(0),
        ..Coverage::default()
    }));
    let cases = report
        .runs
        .iter()
        .filter(|run| run.subject == own.subject)
        .map(Run::count)
        .sum::<num_bigint::BigUint>();
    let sum = &mut all[at];
    sum.measured = sum
        .measured
        .map(|so_far| so_far.saturating_add(own.measured.or(cases.try_into().ok()).unwrap_or(0)));
    for file in &own.files {
        match sum.files.iter_mut().find(|other| other.path == file.path) {
            Some(other) => other.absorb(file.clone()),
            None => sum.files.push(file.clone()),
        }
    }
}

//! The outcome of a comparison: the counts by size, the case that they show, and its words.

use heapwright_report::Report;
use heapwright_report::words::{counted, number};
use heapwright_search::BigUint;
use num_traits::Zero;
use serde_json::{Map, Value, json};

use super::survey::Survey;
use crate::identity::Standing;
use crate::search::Search;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Equal,
    EqualWithLongerSequences,
    /// It is not known whether the instances that calls miss do harm.
    Looser,
    Harmless,
    FalseAlarms,
    TooStrict,
}

impl Case {
    /// Its name in JSON, and in words.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Case::Equal => ("equal", "equal"),
            Case::EqualWithLongerSequences => {
                ("equal_with_longer_sequences", "equal with longer sequences")
            }
            Case::Looser => ("looser", "the predicate is looser"),
            Case::Harmless => ("looser_harmless", "the predicate is looser, but harmless"),
            Case::FalseAlarms => {
                ("looser_false_alarms", "the predicate is looser, with false alarms")
            }
            Case::TooStrict => (
                "too_strict",
                "the predicate is too strict, so tests miss states; or an op is wrong",
            ),
        }
    }
}

/// One size. All but `later` count what L calls reach.
#[derive(Default)]
pub struct Row {
    pub predicate: BigUint,
    pub both: u64,
    pub only_calls: u64,
    /// States that the predicate accepts, and generation does not produce.
    pub ungenerated: u64,
    /// Instances that only longer sequences reach.
    pub later: u64,
    /// The longest of the shortest sequences to its instances.
    pub needed: Option<u32>,
}

impl Row {
    fn only_predicate(&self) -> BigUint {
        &self.predicate - BigUint::from(self.both).min(self.predicate.clone())
    }

    /// Whether it has an instance that no sequence reached, however long.
    pub fn has_unreached(&self) -> bool {
        self.predicate > (self.both + self.later).into()
    }
}

pub struct Account {
    pub rows: Vec<Row>,
    pub case: Case,
    closed: bool,
    /// What longer sequences would do.
    outlook: String,
    bounds: String,
    limit: Option<u32>,
    /// The witnesses: as paragraphs, and by their JSON keys.
    pub paragraphs: Vec<String>,
    pub witnesses: Map<String, Value>,
}

impl Account {
    pub fn new(search: Search, counts: &[BigUint], survey: &Survey) -> Account {
        let row = |count: &BigUint| Row { predicate: count.clone(), ..Row::default() };
        let mut rows: Vec<Row> = counts.iter().map(row).collect();
        for reached in survey.reached.values() {
            let row = &mut rows[reached.size as usize];
            match (reached.standing, reached.length <= search.calls) {
                (Standing::Generated, true) => row.both += 1,
                (Standing::Generated, false) => row.later += 1,
                (Standing::Rejected, true) => row.only_calls += 1,
                (Standing::Accepted, true) => row.ungenerated += 1,
                (_, false) => {}
            }
            if reached.standing == Standing::Generated {
                row.needed = row.needed.max(Some(reached.length));
            }
        }
        let is_strict = survey.reached.values().any(|of| of.standing == Standing::Rejected);
        let case = if is_strict { Case::TooStrict } else { case(&rows) };
        let (closed, outlook) = outlook(search.calls, case, survey);
        let limit = survey.cut_within.then_some(survey.limit);
        let through = limit.map(|limit| format!(", through states up to size {limit}"));
        let bounds = format!(
            "up to size {}, against up to {} with {}{}",
            rows.len() - 1,
            counted(search.calls, "call"),
            counted(search.values, "value"),
            through.unwrap_or_default()
        );
        let (paragraphs, witnesses) = Default::default();
        Account { rows, case, closed, outlook, bounds, limit, paragraphs, witnesses }
    }

    fn total(&self) -> Row {
        self.rows.iter().fold(Row::default(), |sum, row| Row {
            predicate: sum.predicate + &row.predicate,
            both: sum.both + row.both,
            only_calls: sum.only_calls + row.only_calls,
            ungenerated: sum.ungenerated + row.ungenerated,
            later: sum.later + row.later,
            needed: sum.needed.max(row.needed),
        })
    }

    pub fn write(self, report: &mut Report) {
        let (total, (key, words)) = (self.total(), self.case.names());
        let sized = |(size, row): (usize, &Row)| {
            let mut keys = Map::from_iter([("size".into(), size.into())]);
            keys.extend(row_keys(row));
            Value::Object(keys)
        };
        report.extra.extend(row_keys(&total));
        report.extra.insert("closed".into(), self.closed.into());
        report.extra.insert("case".into(), key.into());
        report.extra.insert("through_size".into(), self.limit.into());
        report.extra.insert("sizes".into(), self.rows.iter().enumerate().map(sized).collect());
        let mut paragraphs = vec![self.table(&total), format!("case: {words}\n{}", self.outlook)];
        if total.ungenerated > 0 {
            report.notes.push(format!(
                "calls also reach {} that the predicate accepts, but that an `assume` or the bound on values keeps from being generated",
                counted(total.ungenerated, "state")
            ));
        }
        paragraphs.extend(self.paragraphs);
        report.extra.insert("witnesses".into(), self.witnesses.into());
        (report.summary, report.scope) = (Some(paragraphs.join("\n\n")), self.bounds);
    }

    fn table(&self, total: &Row) -> String {
        let cells = |label: String, row: &Row| {
            let needed = row.needed.map(number).unwrap_or_default();
            let (both, only_calls) = (number(row.both), number(row.only_calls));
            [label, number(&row.predicate), both, number(row.only_predicate()), only_calls, needed]
        };
        let heads = ["size", "predicate", "both", "only predicate", "only calls", "calls needed"];
        let mut lines = vec![heads.map(String::from)];
        lines.extend(self.rows.iter().enumerate().map(|(size, row)| cells(size.to_string(), row)));
        lines.push(cells("all".into(), total));
        let width =
            |column: usize| lines.iter().map(|line| line[column].len() + 2).max().unwrap_or(0);
        let line = |line: &[String; 6]| -> String {
            line.iter().enumerate().map(|(at, cell)| format!("{cell:>0$}", width(at))).collect()
        };
        lines.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

fn row_keys(row: &Row) -> Map<String, Value> {
    let keys = [
        ("both", json!(row.both.to_string())),
        ("only_predicate", json!(row.only_predicate().to_string())),
        ("only_calls", json!(row.only_calls.to_string())),
        ("not_generated", json!(row.ungenerated.to_string())),
        ("calls_needed", json!(row.needed)),
    ];
    keys.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// Sequences are long if they take more than one call for each unit of size, once started.
fn case(rows: &[Row]) -> Case {
    let spare = |(size, row): (usize, &Row)| Some(i64::from(row.needed?) - size as i64);
    let spares: Vec<i64> = rows.iter().enumerate().filter_map(spare).collect();
    let is_long = spares.iter().any(|&spare| spare > spares[0].max(0));
    if rows.iter().any(Row::has_unreached) {
        Case::Looser
    } else if is_long || rows.iter().any(|row| !row.only_predicate().is_zero()) {
        Case::EqualWithLongerSequences
    } else {
        Case::Equal
    }
}

/// Whether longer sequences would reach nothing new, and that in words.
fn outlook(calls: u32, case: Case, survey: &Survey) -> (bool, String) {
    let later: Vec<u32> = survey
        .reached
        .values()
        .map(|reached| reached.length)
        .filter(|&length| length > calls)
        .collect();
    let is_equal = matches!(case, Case::Equal | Case::EqualWithLongerSequences);
    let limit = survey.limit;
    match (later.iter().max(), survey.exhausted, survey.graph.cut) {
        (Some(longest), ..) => {
            let more = counted(later.len(), "more state");
            (false, format!("longer sequences reach more: --calls {longest} gives {more}"))
        }
        (None, true, false) => (true, "longer sequences reach nothing new".into()),
        (None, ..) if is_equal => {
            (true, "every instance is reached, so longer sequences can add none".into())
        }
        (None, true, true) => {
            (false, format!("sequences through states larger than size {limit} might reach more"))
        }
        (None, false, _) => (false, "longer sequences might reach more".into()),
    }
}

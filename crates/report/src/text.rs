//! The report for people.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use num_traits::{One, Zero};

use crate::coverage::Coverage;
use crate::finding::Finding;
use crate::report::{Report, Run, Verdict};
use crate::words::{counted, list, number};

/// How many rows of a table, or items of a list, are shown.
const MAX_ROWS: usize = 32;
const WIDTH: usize = 100;

struct Page {
    text: String,
    color: bool,
}

pub fn write(report: &Report, color: bool) -> String {
    let mut page = Page { text: String::new(), color };
    let subjects: Vec<&[Run]> = report.runs.chunk_by(|a, b| a.subject == b.subject).collect();
    for runs in &subjects {
        if subjects.len() > 1 {
            page.line(page.paint(Style::new().bold(), &runs[0].subject));
        }
        if let Some(summary) = &report.summary {
            summary.lines().for_each(|line| page.line(printable(line)));
            page.gap();
            continue;
        }
        // The last line says all there is to say of one predicate at one size.
        if report.unit == "case" || !matches!(runs, [run] if run.sizes.len() == 1) {
            page.table(report, runs);
        }
        report.coverage.iter().filter(|of| of.subject == runs[0].subject).for_each(|of| {
            page.coverage(of, runs.iter().all(|run| report.verdict_of(run) == Verdict::Holds))
        });
    }
    for warning in &report.warnings {
        let place = warning.place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        page.line(format!(
            "{}: {place}{}",
            page.paint(tone(Verdict::Inconclusive), "warning"),
            warning.message
        ));
        warning.help.iter().for_each(|help| page.line(format!("         {help}")));
    }
    report.notes.iter().for_each(|note| page.line(format!("note: {note}")));
    for found in &report.findings {
        page.gap();
        page.text += &finding(found, color);
    }
    page.gap();
    for doubt in &report.doubts {
        let place = doubt.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        let subject =
            if subjects.len() > 1 { format!("{}: ", doubt.subject) } else { String::new() };
        let op = doubt.op.as_ref().map(|op| format!("{op}: ")).unwrap_or_default();
        page.line(format!(
            "{}: {subject}{op}{}{place}",
            page.paint(tone(Verdict::Inconclusive), "unchecked"),
            doubt.message
        ));
    }
    let verdict = report.verdict();
    let mut parts = vec![counted(report.count(), report.unit)];
    match verdict {
        Verdict::Violated => parts.insert(0, counted(report.findings.len(), "finding") + " in"),
        Verdict::Holds if report.count().is_one() => {
            parts.push(report.scope.replacen("cover ", "covers ", 1))
        }
        Verdict::Holds => parts.push(report.scope.clone()),
        Verdict::Inconclusive => {}
    }
    page.line(format!("{}: {}", page.paint(tone(verdict), verdict.name()), parts.join(" ")));
    page.text
}

fn tone(verdict: Verdict) -> Style {
    let color = match verdict {
        Verdict::Holds => AnsiColor::Green,
        Verdict::Violated => AnsiColor::Red,
        Verdict::Inconclusive => AnsiColor::Yellow,
    };
    color.on_default().bold()
}

pub fn finding(finding: &Finding, color: bool) -> String {
    let mut page = Page { text: String::new(), color };
    let size = finding.size.map(|size| format!(" at size {size}")).unwrap_or_default();
    let head = match &finding.op {
        Some(op) => format!("{op} fails{size}"),
        None => format!("{}{size}", finding.kind),
    };
    page.line(format!(
        "{}: {}",
        page.paint(tone(Verdict::Violated), &head),
        printable(&finding.message)
    ));
    page.field("input", &finding.input);
    page.field("call", &finding.call);
    page.field("given", &finding.decisions);
    page.field("contract", finding.place.iter().map(|place| format!("{place}: {}", place.text)));
    page.field("path", &finding.path);
    page.field("values", finding.values.iter().map(|(name, value)| format!("{name} = {value}")));
    finding.details.iter().for_each(|(label, text)| page.field(label, text.lines()));
    finding
        .stacks
        .iter()
        .for_each(|stack| page.field(stack.label, stack.frames.iter().map(ToString::to_string)));
    page.field("stderr", finding.output.lines());
    page.field("picture", finding.picture.iter().map(|path| path.to_string_lossy()));
    page.field("reproducer", finding.reproducer.iter().map(|path| path.to_string_lossy()));
    page.text
}

/// Text from the user's program cannot move the cursor or change colours.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }).collect()
}

impl Page {
    fn line(&mut self, line: impl AsRef<str>) {
        let _ = writeln!(self.text, "{}", line.as_ref().trim_end());
    }

    fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    fn paint(&self, style: Style, text: &str) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.into() }
    }

    fn field<S: AsRef<str>>(&mut self, label: &str, lines: impl IntoIterator<Item = S>) {
        for (index, line) in lines.into_iter().enumerate() {
            let label = format!("{:10}", if index == 0 { label } else { "" });
            self.line(format!(
                "  {}  {}",
                self.paint(Style::new().dimmed(), &label),
                printable(line.as_ref())
            ));
        }
    }

    /// A column for each run and a row for each size, cut into as many tables as the width needs.
    fn table(&mut self, report: &Report, runs: &[Run]) {
        let mut sizes: Vec<u32> =
            runs.iter().flat_map(|run| &run.sizes).map(|tally| tally.size).collect();
        sizes.sort_unstable();
        sizes.dedup();
        let mut rows: Vec<Option<u32>> = sizes.into_iter().map(Some).collect();
        if rows.is_empty() {
            return;
        } else if rows.len() > MAX_ROWS {
            rows.splice(MAX_ROWS / 2..rows.len() - 3, [None]);
        }
        let labels = rows.iter().map(|row| row.map_or("...".into(), |size| size.to_string()));
        let labels: Vec<String> = ["size".into()]
            .into_iter()
            .chain(labels)
            .chain(["all".into(), String::new()])
            .collect();
        let mut lines: Vec<String> = Vec::new();
        let (mut used, mut partial) = (WIDTH, false);
        for run in runs {
            let verdict = report.verdict_of(run);
            let cell =
                |row: &Option<u32>| match run.sizes.iter().find(|tally| Some(tally.size) == *row) {
                    Some(tally) if tally.complete => number(&tally.count) + " ",
                    Some(tally) if !tally.count.is_zero() => number(&tally.count) + "+",
                    _ => String::new(),
                };
            let mut cells = vec![format!("{} ", run.name)];
            cells.extend(rows.iter().map(cell));
            partial |= cells.iter().any(|cell| cell.ends_with('+'));
            cells.extend([number(run.count()) + " ", format!("{} ", verdict.name())]);
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0) + 1;
            if used + width > WIDTH {
                lines.drain(..).for_each(|line| self.line(line));
                self.gap();
                (lines, used) = (labels.iter().map(|label| format!("{label:>6} ")).collect(), 7);
            }
            for (index, (line, cell)) in lines.iter_mut().zip(&cells).enumerate() {
                let cell = format!("{cell:>width$}");
                *line +=
                    &if index + 1 == cells.len() { self.paint(tone(verdict), &cell) } else { cell };
            }
            used += width;
        }
        lines.drain(..).for_each(|line| self.line(line));
        if partial {
            self.line("        + this size was not finished");
        }
        self.gap();
    }

    /// The gaps tell little of a run that stopped early.
    fn coverage(&mut self, coverage: &Coverage, with_gaps: bool) {
        let some =
            coverage.measured.map(|cases| format!(" by a sample of {}", counted(cases, "case")));
        for file in &coverage.files {
            let ((run, lines), (taken, branches)) = (file.line_totals(), file.branch_totals());
            let (lines, branches, some) = (
                counted(lines, "line"),
                counted(branches, "branch"),
                some.as_deref().unwrap_or(""),
            );
            self.line(format!(
                "coverage of {}{some}: {run} of {lines}, {taken} of {branches}",
                file.path.display()
            ));
            if !with_gaps {
                continue;
            }
            let gap = |(first, last): (u32, u32)| {
                if first == last { first.to_string() } else { format!("{first}-{last}") }
            };
            self.items("never ran: lines ", file.gaps().into_iter().map(gap).collect());
            self.items("never called: ", file.functions_not_run().map(String::from).collect());
            self.items(
                "a branch never taken: lines ",
                file.lines_partly_run().map(|line| line.to_string()).collect(),
            );
            let share = |(name, percent)| format!("{name} {percent}%");
            self.items(
                "blocks run in generated code: ",
                file.generated_partly_run().map(share).collect(),
            );
            self.items(
                "no op reaches: ",
                file.functions_out_of_reach().map(String::from).collect(),
            );
        }
        self.gap();
    }

    fn items(&mut self, label: &str, mut items: Vec<String>) {
        if items.len() > MAX_ROWS / 2 + 1 {
            let more = items.split_off(MAX_ROWS / 2).len();
            items.push(format!("{more} more"));
        }
        match &items[..] {
            [] => {}
            [one] if !one.contains('-') => {
                self.line(format!("  {}{one}", label.replace("lines", "line")))
            }
            _ => self.line(format!("  {label}{}", list(&items))),
        }
    }
}

//! Writes single statements: claims, calls, and checks with their evidence.

use heapwright_report::words::counted;

use super::{WIDTH, Writer};
use crate::draft::{Check, Stage, Stop};
use crate::layout::{Length, Storage};
use crate::names;
use crate::skeleton::Base;

/// Where the comments with the evidence start, if the check leaves room.
const EVIDENCE_COLUMN: usize = 68;

impl Writer<'_> {
    pub(super) fn line(&mut self, text: impl AsRef<str>) {
        let mut line = format!("    {}", text.as_ref());
        while let Some(at) = break_in(&line) {
            let rest = line.split_off(at);
            let indent = " ".repeat(line.len() - line.trim_start().len() + 4);
            self.lines.push(std::mem::replace(&mut line, indent + rest.trim_start()));
        }
        self.lines.push(line);
    }

    pub(super) fn own(&mut self, part: usize, base: &Base) {
        self.line(format!("own {};", base.pointer));
        for (index, array) in base.layout.arrays.iter().enumerate() {
            let Some(capacity) =
                array.capacity.filter(|_| self.draft.bodies[part].tower != Some(index))
            else {
                continue;
            };
            let length = base.length_text(capacity);
            if let Some(used @ Length::Member { .. }) = array.used.filter(|&used| used != capacity)
            {
                self.line(format!(
                    "check {}_fit: {} in 0..={length};",
                    names::of_member(&array.path),
                    base.length_text(used)
                ));
            }
            let whole = base.member_text(&array.path);
            match (array.storage, capacity) {
                (Storage::Inline { .. }, _) => {}
                (_, Length::Own { may_be_null: true, .. }) => {
                    self.line(format!("if {whole} != null {{ own {whole}; }}"));
                }
                (_, Length::Own { .. }) => self.line(format!("own {whole};")),
                _ => self.line(format!("own {whole}[0..{length}];")),
            }
        }
    }

    pub(super) fn call(&mut self, edge: usize) {
        let (found, call) = (&self.skeleton.edges[edge], &self.draft.calls[edge]);
        let (link, callee) = (&self.skeleton.field_of(edge).text, &self.draft.bodies[found.to]);
        let passed =
            |param: &crate::draft::Param| param.args.get(&edge).unwrap_or(&param.name).clone();
        let args: Vec<String> =
            [link.clone()].into_iter().chain(callee.params.iter().map(passed)).collect();
        let mut text = format!("{}({})", self.names[found.to], args.join(", "));
        let anchor = callee.params.iter().find(|param| Some(&param.name) == callee.anchor.as_ref());
        let stop = match &call.stop {
            _ if self.base_case(found.to).is_some() => None,
            Stop::Null => Some(format!("{link} == null")),
            Stop::Anchor => anchor.map(|anchor| format!("{link} == {}", passed(anchor))),
            Stop::When(condition) => Some(condition.clone()),
            Stop::Never => None,
        };
        let range = self.skeleton.range(found.from, found.field);
        if !self.returns_nodes(found.to) {
            let text =
                stop.map_or(format!("{text};"), |stop| format!("if !({stop}) {{ {text}; }}"));
            return self.line(
                range.map_or(text.clone(), |range| format!("for i in {range} {{ {text} }}")),
            );
        }
        let is_record = !callee.measures.is_empty();
        if is_record && !found.joins {
            text += ".nodes";
        }
        if let Some(stop) = stop {
            text = format!(
                "{stop} ? {} : {text}",
                if is_record && found.joins { "none" } else { "[]" }
            );
        }
        let Some(range) = range else { return self.line(format!("let {} = {text};", call.name)) };
        self.line(format!("let {} = [{text} for i in {range}];", call.name));
        if !found.joins {
            self.line(format!("let {} = flatten({});", call.all, call.name));
        }
    }

    pub(super) fn checks(&mut self, part: usize, stage: Stage) {
        for check in self.draft.bodies[part].checks.iter().filter(|check| check.stage == stage) {
            let statement = format!(
                "{}check {}: {};",
                if check.is_on { "" } else { "// " },
                check.name,
                check.condition
            );
            let indent = |depth: usize| "    ".repeat(depth);
            for (depth, each) in check.loops.iter().enumerate() {
                self.line(format!("{}for {each} {{", indent(depth)));
            }
            let statement = indent(check.loops.len()) + &statement;
            self.line(format!(
                "{statement:<width$}  // {}",
                evidence(check),
                width = EVIDENCE_COLUMN - 6
            ));
            (0..check.loops.len()).rev().for_each(|depth| self.line(indent(depth) + "}"));
        }
    }

    pub(super) fn note_loose(&mut self, part: usize) {
        for &field in &self.draft.bodies[part].loose {
            self.line(format!(
                "// No rule says where {} points.",
                self.skeleton.parts[part].fields[field].text
            ));
        }
    }
}

/// Where to break a statement that is too long: at the loosest joint that leaves a line full enough.
fn break_in(line: &str) -> Option<usize> {
    let code = line.split("//").next()?.trim_end();
    let fitting = code.get(..WIDTH).filter(|_| code.len() > WIDTH)?;
    let joints = [(" == (", 0), (" for ", 0), (" : ", 0), (", ", 1), (" && ", 0), (" || ", 0)];
    let at = |(joint, kept): (&str, usize)| Some(fitting.rfind(joint)? + kept);
    joints.into_iter().filter_map(at).find(|&at| at > WIDTH / 3)
}

pub fn evidence(check: &Check) -> String {
    let cases = counted(check.cases, check.unit);
    match (&check.rejects, check.exceptions) {
        (Some(example), _) => {
            format!("{cases}; rejects {}", example.replace(char::is_control, " "))
        }
        (None, 0) => cases,
        (None, exceptions) => format!("all but {exceptions} of {cases}"),
    }
}

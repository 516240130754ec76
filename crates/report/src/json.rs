//! The report for programs. `docs/reports.md` lists its keys, which later releases must keep.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::coverage::{Coverage, FileCoverage};
use crate::finding::{Finding, Frame, Place};
use crate::report::{Report, Run};

pub fn value(report: &Report) -> Value {
    let mut out = json!({
        "version": 1,
        "command": report.command,
        "verdict": report.verdict().name(),
        "count": report.count().to_string(),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
    });
    extend(&mut out, &report.extra);
    out["runs"] = report.runs.iter().map(|of| run(report, of)).collect();
    out["inconclusive"] = (report.doubts.iter())
        .map(|doubt| {
            let (reason, subject, op) = (doubt.reason.name(), &doubt.subject, &doubt.op);
            placed(
                json!({"reason": reason, "subject": subject, "op": op, "message": doubt.message}),
                &doubt.place,
            )
        })
        .collect();
    out["warnings"] = (report.warnings.iter())
        .map(|warning| {
            placed(json!({"message": warning.message, "help": warning.help}), &warning.place)
        })
        .collect();
    out["notes"] = json!(report.notes);
    if !report.coverage.is_empty() {
        out["coverage"] = report.coverage.iter().map(coverage).collect();
    }
    out
}

fn extend(object: &mut Value, extra: &Map<String, Value>) {
    extra.iter().for_each(|(key, value)| object[key] = value.clone());
}

fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

/// Adds the place, and drops the keys that have no value.
fn placed(mut object: Value, place: &Option<Place>) -> Value {
    if let Some(place) = place {
        (object["file"], object["line"]) = (path(&place.file), place.line.into());
    }
    if let Some(keys) = object.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
    }
    object
}

fn pairs(pairs: &[(String, String)]) -> Value {
    Value::Object(pairs.iter().map(|(name, value)| (name.clone(), json!(value))).collect())
}

fn finding(finding: &Finding) -> Value {
    let frame = |frame: &Frame| {
        let file = frame.file.as_deref().map(path);
        placed(json!({"function": frame.function, "file": file, "line": frame.line}), &None)
    };
    let stacks = finding
        .stacks
        .iter()
        .map(|stack| (stack.label.to_owned(), stack.frames.iter().map(frame).collect()));
    let mut out = json!({
        "kind": finding.kind,
        "op": finding.op,
        "check": finding.check,
        "size": finding.size,
        "message": finding.message,
        "reproducer": finding.reproducer.as_deref().map(path),
        "picture": finding.picture.as_deref().map(path),
        "subject": finding.subject,
        "call": finding.call,
        "arguments": pairs(&finding.arguments),
        "decisions": finding.decisions,
        "input": finding.input,
        "path": finding.path,
        "values": pairs(&finding.values),
        "stacks": Value::Object(stacks.collect()),
        "stderr": Some(&finding.output).filter(|output| !output.is_empty()),
    });
    extend(&mut out, &finding.extra);
    placed(out, &finding.place)
}

fn run(report: &Report, run: &Run) -> Value {
    let sizes = (run.sizes.iter())
        .map(|tally| json!({"size": tally.size, "count": tally.count.to_string(), "complete": tally.complete}));
    let out = json!({
        "subject": run.subject,
        "name": run.name,
        "verdict": report.verdict_of(run).name(),
        "count": run.count().to_string(),
        "completed_size": run.completed(),
        "method": run.method,
        "sizes": sizes.collect::<Value>(),
    });
    placed(out, &None)
}

fn coverage(coverage: &Coverage) -> Value {
    let file = |file: &FileCoverage| {
        let ((lines_run, lines), (branches_taken, branches)) =
            (file.line_totals(), file.branch_totals());
        json!({
            "file": path(&file.path),
            "lines": lines,
            "lines_run": lines_run,
            "branches": branches,
            "branches_taken": branches_taken,
            "lines_not_run": file.lines_not_run().collect::<Value>(),
            "lines_partly_run": file.lines_partly_run().collect::<Value>(),
            "functions_not_run": file.functions_not_run().collect::<Value>(),
            "functions_out_of_reach": file.functions_out_of_reach().collect::<Value>(),
        })
    };
    let out = json!({
        "subject": coverage.subject,
        "sample": coverage.measured.map(|cases| cases.to_string()),
        "lcov": coverage.lcov.as_deref().map(path),
        "files": coverage.files.iter().map(file).collect::<Value>(),
    });
    placed(out, &None)
}

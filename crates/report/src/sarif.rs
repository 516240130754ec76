//! The report for code-scanning tools, in SARIF 2.1.0.

use std::path::Path;

use serde_json::{Value, json};

use crate::finding::{Finding, Frame, Place};
use crate::report::Report;

const HELP: &str = "The message names the input, and any picture or reproducer.";

pub fn value(report: &Report) -> Value {
    let mut results: Vec<Value> = report.findings.iter().map(finding).collect();
    for doubt in &report.doubts {
        let text = doubt
            .op
            .as_ref()
            .map_or(doubt.message.clone(), |op| format!("{op}: {}", doubt.message));
        let at = doubt.place.as_ref().map_or_else(|| location(Path::new(&doubt.subject), 1), place);
        results.push(json!({"ruleId": "inconclusive", "level": "warning", "message": message(&text), "locations": [at]}));
    }
    let notification = |text: &str, level: &str, at: Option<&Place>| json!({"level": level, "message": message(text), "locations": at.into_iter().map(place).collect::<Value>()});
    let warnings = report
        .warnings
        .iter()
        .map(|warning| notification(&warning.message, "warning", warning.place.as_ref()));
    let notifications: Value =
        warnings.chain(report.notes.iter().map(|note| notification(note, "note", None))).collect();
    let mut rules: Vec<&str> =
        results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    rules.sort_unstable();
    rules.dedup();
    let rules: Value = rules
        .iter()
        .map(|id| {
            let (text, help) = (
                json!({"text": describe(id)}),
                json!({"text": format!("{}. {HELP}", describe(id))}),
            );
            json!({"id": id, "shortDescription": text, "fullDescription": text, "help": help})
        })
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "heapwright", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notifications}],
            "results": results,
            "properties": {"verdict": report.verdict().name(), "count": report.count().to_string()},
        }],
    })
}

fn describe(rule: &str) -> &'static str {
    match rule {
        "check" => "A check of the shape file is false",
        "null" => "A pointer that must lead to an object is null",
        "dangling" => "A pointer leads to memory that is freed, unmapped, misaligned or too small",
        "aliased" => "An object is reached twice: it is shared, or on a cycle",
        "unowned" => "A predicate reads memory that it does not own",
        "cycle" => "A predicate calls itself without making progress",
        "undefined" => "An expression of the shape file has no value",
        "leak" => "An object is neither part of the structure nor freed",
        "crash" => "The code crashes, fails an assertion or trips a sanitizer",
        "timeout" => "The code does not return",
        "invariant" => "An object violates an invariant of the model",
        "multiplicity" | "sharing" | "subsets" | "redefines" => {
            "Links violate the structure of the model"
        }
        "conflict" => "The model has no instance within the bounds",
        "wrongly_accepted" => "The validator accepts an invalid input",
        "wrongly_rejected" => "The validator rejects a valid input",
        "unreachable" => "No input meets the goal",
        "inconclusive" => "Something was not checked",
        _ => "The code disagrees with the shape file",
    }
}

/// In SARIF, braces mark placeholders and square brackets mark links.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn finding(finding: &Finding) -> Value {
    let frame = |frame: &Frame| Some(location(frame.file.as_deref()?, frame.line? as usize));
    let (code, contract) = (finding.code().and_then(frame), finding.place.as_ref().map(place));
    let mut locations = code.into_iter().chain(contract);
    let first = locations.next().unwrap_or_else(|| location(Path::new(&finding.subject), 1));
    let stacks = finding.stacks.iter().map(|stack| {
        let frames: Value =
            stack.frames.iter().filter_map(frame).map(|at| json!({"location": at})).collect();
        json!({"message": message(stack.label), "frames": frames})
    });
    let attachments = [&finding.picture, &finding.reproducer].into_iter().flatten();
    let identity = [
        Some(&*finding.subject),
        finding.op.as_deref(),
        Some(finding.kind),
        finding.check.as_deref(),
    ];
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": message(finding.story().trim_end()),
        "locations": [first],
        "relatedLocations": locations.collect::<Value>(),
        "stacks": stacks.collect::<Value>(),
        "attachments": attachments.map(|path| json!({"artifactLocation": {"uri": uri(path)}})).collect::<Value>(),
        "partialFingerprints": {"heapwright/v1": identity.map(Option::unwrap_or_default).join(":")},
    })
}

fn place(place: &Place) -> Value {
    location(&place.file, place.line)
}

fn location(file: &Path, line: usize) -> Value {
    json!({"physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line, "endLine": line}}})
}

fn uri(path: &Path) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(escape).collect();
    if path.is_absolute() { format!("file://{escaped}") } else { escaped }
}

//! Sums up the proofs in a report. It reads only the report, so that it serves for shards and their merge too.

use heapwright_heap::Shard;
use heapwright_report::words::{assuming, counted, number};
use heapwright_report::{Reason, Report};
use serde_json::{Value, json};

/// Each bound that was proved, with its paths.
fn rungs(proof: &Value) -> Vec<(u64, u64)> {
    let rung =
        |rung: &Value| Some((rung["bound"].as_u64()?, rung["paths"].as_str()?.parse().ok()?));
    proof["bounds"].as_array().into_iter().flatten().filter_map(rung).collect()
}

fn set_last(proof: &mut Value, paths: u64) {
    if let Some(last) = proof["bounds"]
        .as_array_mut()
        .and_then(|all| all.last_mut())
        .filter(|last| last.is_object())
    {
        last["paths"] = paths.to_string().into();
    }
}

fn proofs(report: &Report) -> Vec<Value> {
    let all = report.extra.get("proofs").and_then(Value::as_array).into_iter().flatten();
    all.filter(|proof| proof.is_object()).cloned().collect()
}

/// Writes the table, the scope, and the keys that are sums.
pub(crate) fn conclude(report: &mut Report) {
    let (proofs, extra) = (proofs(report), Value::Object(report.extra.clone()));
    let (top, measure) =
        (|proof: &Value| rungs(proof).pop(), extra["measure"].as_str().unwrap_or_default());
    let is_general = proofs.iter().all(|proof| proof["every_size"] == true);
    let paths =
        proofs.iter().filter_map(top).fold(0u64, |sum, (_, paths)| sum.saturating_add(paths));
    let bounded = proofs.iter().filter(|proof| proof["every_size"] != true || is_general);
    let completed = bounded.map(|proof| top(proof).map(|(bound, _)| bound)).min().flatten();
    let also =
        extra["max_size"].as_u64().map(|size| format!(" and size {size}")).unwrap_or_default();
    let beyond = if is_general { "; and at every size" } else { "" };
    report.scope = format!(
        "up to {measure} {}{also}, on {}{beyond}",
        completed.unwrap_or(0),
        counted(paths, "path")
    );
    let row = |(proof, run): (&Value, &heapwright_report::Run)| {
        [
            run.name.clone(),
            top(proof).map_or("none".into(), |(bound, _)| bound.to_string()),
            top(proof).map_or(String::new(), |(_, paths)| number(paths)),
            run.sizes.last().map_or(String::new(), |tally| number(&tally.count)),
            if proof["every_size"] == true { "at every size".into() } else { String::new() },
        ]
    };
    let head = ["op", &format!("to {measure}"), "paths", "structures", ""].map(String::from);
    let rows = Vec::from_iter([head].into_iter().chain(proofs.iter().zip(&report.runs).map(row)));
    let [a, b, c, d] =
        [0, 1, 2, 3].map(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let line = |[op, bound, paths, count, more]: &[String; 5]| {
        format!("  {op:a$}  {bound:>b$}  {paths:>c$}  {count:>d$}  {more}\n")
    };
    let assumed = extra["assumptions"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(String::from);
    report.summary = Some(format!(
        "{}\n{}",
        String::from_iter(rows.iter().map(line)),
        assuming(&Vec::from_iter(assumed))
    ));
    let sums = [
        ("paths", json!(paths.to_string())),
        ("completed_bound", json!(completed)),
        ("every_size", json!(is_general)),
    ];
    report.extra.extend(sums.map(|(key, value)| (key.into(), value)));
}

/// Leaves a shard an equal part of each number that all shards have, so that their numbers add up.
pub fn apportion(report: &mut Report, shard: Shard) {
    let mut proofs = proofs(report);
    for proof in proofs.iter_mut().filter(|proof| proof["in_part"] != true) {
        set_last(proof, rungs(proof).pop().map_or(0, |(_, paths)| shard.part_of(paths)));
    }
    for tally in report.runs.iter_mut().flat_map(|run| &mut run.sizes) {
        tally.count = (&tally.count + (shard.count - 1 - shard.index)) / shard.count;
    }
    if !proofs.is_empty() {
        report.extra.insert("proofs".into(), proofs.into());
        conclude(report);
    }
}

/// An op is proved as far as in the shard that came least far.
pub fn merge_proofs(whole: &mut Report, shards: &[&Report]) {
    let mut merged = proofs(whole);
    for (at, (proof, run)) in merged.iter_mut().zip(&mut whole.runs).enumerate() {
        let own = Vec::from_iter(
            shards
                .iter()
                .map(|shard| proofs(shard).get(at).cloned().unwrap_or(json!({"op": run.name}))),
        );
        let Some(least) = (0..own.len()).min_by_key(|&shard| rungs(&own[shard]).len()) else {
            continue;
        };
        *proof = own[least].clone();
        run.sizes = shards[least].runs.get(at).map(|run| run.sizes.clone()).unwrap_or_default();
        if proof.as_object_mut().and_then(|keys| keys.shift_remove("in_part")).is_some() {
            let paths = own
                .iter()
                .filter_map(|own| rungs(own).pop())
                .fold(0u64, |sum, (_, paths)| sum.saturating_add(paths));
            set_last(proof, paths);
            let (subject, op, message) = (
                run.subject.clone(),
                Some(run.name.clone()),
                "it has no input within the bounds".into(),
            );
            whole.doubts.extend((paths == 0).then_some(heapwright_report::Doubt {
                reason: Reason::NoCase,
                subject,
                op,
                message,
                place: None,
            }));
        }
    }
    for key in ["assumptions", "lemmas"] {
        let lists = shards.iter().filter_map(|shard| shard.extra.get(key)?.as_array());
        let mut all = lists.clone().max_by_key(|list| list.len()).cloned().unwrap_or_default();
        for item in lists.flatten() {
            if !all.contains(item) {
                all.push(item.clone());
            }
        }
        whole.extra.insert(key.into(), all.into());
    }
    if !merged.is_empty() {
        whole.extra.insert("proofs".into(), merged.into());
        conclude(whole);
    }
}

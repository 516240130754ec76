//! What a report says of a census: which instances fail, and how each is reached.

use heapwright_dump::{Argument, Dump, Route};
use heapwright_heap::{Root, Schema, TypeId};
use heapwright_report::Report;
use heapwright_report::words::{counted, list, number};
use serde_json::json;

use crate::census::Census;
use crate::explain::names::Names;

/// How many of the instances that have no finding of their own are named in a note.
const LISTED: usize = 10;

/// An instance that was walked.
pub struct Sample {
    /// Its place in [`Census::samples`].
    pub index: usize,
    pub argument: Argument,
    title: String,
    route: Option<Route>,
}

impl Sample {
    pub fn reached(&self) -> String {
        match &self.route {
            Some(Route { expression, holder, .. }) => {
                format!("{} is {expression}, from {holder}", self.title)
            }
            None => format!("{} is not reached from any GC root, and may be garbage", self.title),
        }
    }
}

/// The program's own come first, and garbage last. `ty` is that of the parameter.
pub fn samples(census: &Census, schema: &Schema, dump: &Dump, ty: TypeId) -> Vec<Sample> {
    let addresses = Vec::from_iter(census.samples.iter().map(|sample| sample.0));
    let names = Names { schema, memory: dump.memory(), typed: &[] };
    let routes = dump.routes(&schema.types, &addresses);
    let sample = |(index, (address, route)): (usize, (u64, Option<Route>))| {
        let title = names.object(address, ty);
        let is_short = |name: &String| name.len() < 80 && !name.contains('…');
        let name = route.as_ref().map(|route| route.expression.clone()).filter(is_short);
        let root = Root { name: name.unwrap_or(title.clone()), ty };
        Sample {
            index,
            argument: Argument { root, value: address.into(), address: None },
            title,
            route,
        }
    };
    let mut samples = Vec::from_iter(addresses.into_iter().zip(routes).enumerate().map(sample));
    samples.sort_by_cached_key(|sample| {
        let route = sample.route.as_ref();
        (
            route.is_none(),
            route.map(|route| (!route.is_own, route.expression.len(), route.expression.clone())),
        )
    });
    samples
}

/// The first `explained` of the samples have findings.
pub fn summarise(
    census: &Census,
    samples: &[Sample],
    explained: usize,
    class: &str,
    report: &mut Report,
) {
    let instances = counted(census.structures, "instance");
    let failing = if census.failures > 0 { samples } else { &[] };
    if census.failures > 0 {
        let verb = if census.failures == 1 { "fails" } else { "fail" };
        report.notes.push(format!(
            "{} of the {instances} of {class} {verb}; --root names one",
            number(census.failures)
        ));
    }
    if census.unjudged > 0 {
        report.notes.push(format!(
            "{} of the {instances} of {class} could not be judged",
            number(census.unjudged)
        ));
    }
    let others = failing.iter().skip(explained).take(LISTED);
    let mut others = Vec::from_iter(others.map(|sample| sample.argument.root.name.clone()));
    if !others.is_empty() {
        let more = census.failures - (explained + others.len()) as u64;
        others.extend((more > 0).then(|| format!("{} more", number(more))));
        report.notes.push(format!("also failing: {}", list(&others)));
    }
    let entry = |Sample { title, route, .. }: &Sample| {
        let route = route.as_ref();
        json!({"object": title, "root": route.map(|of| &of.expression), "holder": route.map(|of| &of.holder)})
    };
    report.extra.insert("instances".into(), json!(census.structures.to_string()));
    report.extra.insert("failures".into(), json!(census.failures.to_string()));
    report.extra.insert("failing".into(), failing.iter().map(entry).collect());
}

//! A short path from a root to each object, which leads backward only where it must.

use std::collections::VecDeque;

use heapwright_recognise::Role;
use serde_json::{Value, json};

use super::blobs::Blobs;
use crate::survey::Survey;
use crate::{NONE, some};

/// For each object, the object before it, and the field there. A root has neither.
pub fn write(survey: &Survey, blobs: &mut Blobs) -> Value {
    let (links, count) = (survey.links(), survey.cut.addresses.len());
    let (mut via, mut is_seen) = (vec![NONE; count], vec![false; count]);
    let mut later = VecDeque::new();
    // A path from a global says more than a shorter one from a cursor, so each root has its turn.
    let mut roots = survey.pins().map(|(_, object)| (object, NONE));
    let mut queue = VecDeque::new();
    while let Some((object, link)) =
        queue.pop_front().or_else(|| roots.next()).or_else(|| later.pop_front())
    {
        if std::mem::replace(&mut is_seen[object as usize], true) {
            continue;
        }
        via[object as usize] = link;
        for id in links.of(object).filter(|&id| !is_seen[links[id].to as usize]) {
            let is_back = survey.found.roles[id as usize] == Role::Back;
            if is_back { &mut later } else { &mut queue }.push_back((links[id].to, id));
        }
    }
    let hops = || via.iter().map(|&id| some(id).map(|id| links[id]));
    json!({
        "before": blobs.column(hops().map(|link| link.map_or(NONE, |link| link.from))),
        "bit": blobs.column(hops().map(|link| link.map_or(0, |link| link.bit))),
    })
}

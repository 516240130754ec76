//! Explains every field that a skeleton does not follow, by the cheapest term that fits.
//!
//! A term is computed from the node itself, handed down as a parameter, or built from what calls
//! return. Nothing here knows a structure: back links, tails and threads are what the terms come to.

mod balance;
mod inherit;
mod lanes;
mod links;
mod numbers;
mod order;
mod sequences;
mod stops;
mod subtrees;
mod terms;

use subtrees::Subtrees;

use crate::draft::{Body, Call, Check, Draft, Misfit, Stage};
use crate::layout::{Index, Role};
use crate::names;
use crate::skeleton::{Site, Skeleton, TOP};

/// The costs of a call, of a header, of a check, of one link that nothing explains, and of a misfit.
const CALL: i64 = 4;
const HEADER: i64 = 5;
const CHECK: i64 = 2;
const LOOSE: i64 = 6;
const MISFIT: i64 = 12;
/// A rule about data is turned on from this many cases, each of which it had about an even chance
/// to fail.
const ENOUGH: usize = 8;

struct Rules<'a> {
    skeleton: &'a Skeleton<'a>,
    subtrees: &'a Subtrees,
    draft: Draft,
}

pub fn explain(skeleton: &Skeleton) -> Draft {
    let subtrees = Subtrees::of(skeleton);
    let mut rules = Rules { skeleton, subtrees: &subtrees, draft: blank(skeleton) };
    let parts = 0..skeleton.parts.len();
    parts.clone().skip(1).for_each(|part| rules.find_stops(part));
    parts.clone().skip(1).for_each(|part| rules.find_lanes(part));
    rules.find_links();
    for part in parts.rev().filter(|&part| !skeleton.parts[part].is_overlay) {
        rules.find_numbers(part);
        if part != TOP {
            rules.find_balance(part);
            rules.find_order(part);
        }
    }
    rules.find_buckets();
    rules.draft
}

fn blank(skeleton: &Skeleton) -> Draft {
    let headers = skeleton.parts[TOP].bases.len() as i64;
    let mut draft = Draft {
        bodies: vec![Body::default(); skeleton.parts.len()],
        calls: vec![Call::default(); skeleton.edges.len()],
        cost: CALL * skeleton.edges.len() as i64 + HEADER * headers,
        misfits: Vec::new(),
    };
    for (index, (part, body)) in skeleton.parts.iter().zip(&mut draft.bodies).enumerate() {
        for (field, found) in part.fields.iter().enumerate() {
            let is_first = matches!(found.member.index, Index::First(_));
            let is_given = found.base.is_none() || found.is_header;
            body.settled.push(is_given || is_first || skeleton.is_edge(index, field));
        }
        let roots = part.fields.iter().filter(|field| field.base.is_none()).map(|f| &*f.text);
        let own = ["link", "nodes", "height", "black"].into_iter().filter(|_| index != TOP);
        roots.chain(own).for_each(|name| drop(body.scope.fresh(name)));
        for (position, &edge) in part.edges.iter().enumerate() {
            let (field, joins) = (skeleton.field_of(edge), skeleton.edges[edge].joins);
            let word = names::of_member(&field.member.path);
            let whole = match () {
                _ if index == TOP && position == 0 => "all".into(),
                _ if index == TOP && skeleton.parts[skeleton.edges[edge].to].is_overlay => {
                    "chained".into()
                }
                _ if joins && skeleton.is_list(index) => "rest".into(),
                _ if index == TOP || field.array().is_some() => format!("{word}_nodes"),
                _ => word.clone(),
            };
            let all = body.scope.fresh(&whole);
            let name = match field.array() {
                Some(_) if index == TOP => body.scope.fresh("chains"),
                Some(_) => body.scope.fresh(&word),
                None => all.clone(),
            };
            draft.calls[edge] = Call { name, all, ..Call::default() };
        }
    }
    draft
}

impl Rules<'_> {
    /// The fields of a part that have this role and no rule yet.
    fn open(&self, part: usize, wanted: impl Fn(Role) -> bool) -> Vec<usize> {
        let fields = self.skeleton.parts[part].fields.iter().enumerate();
        let open = fields.filter(|&(field, _)| !self.draft.bodies[part].settled[field]);
        open.filter(|(_, found)| wanted(found.member.role)).map(|(field, _)| field).collect()
    }

    fn word(&self, part: usize, field: usize) -> String {
        names::of_member(&self.skeleton.parts[part].fields[field].member.path)
    }

    /// A check of each value of a field, which is on.
    fn check_of(
        &self,
        part: usize,
        field: usize,
        name: String,
        condition: String,
        cases: usize,
    ) -> Check {
        let found = &self.skeleton.parts[part].fields[field];
        let range = self.skeleton.range(part, field);
        let is_late = part == TOP && !self.skeleton.is_early(found);
        Check {
            name,
            condition,
            stage: if is_late { Stage::Last } else { Stage::BeforeCalls },
            cases,
            unit: match (part, &range) {
                (_, Some(_)) => "slot",
                (TOP, None) => "heap",
                (_, None) => "node",
            },
            loops: range.iter().map(|range| format!("i in {range}")).collect(),
            is_on: true,
            ..Check::default()
        }
    }

    fn add(&mut self, part: usize, mut check: Check, misses: &[Site]) {
        let is_taken = |name: &String| self.draft.checks().any(|(_, other)| other.name == *name);
        let numbered = (2..).map(|number| format!("{}{number}", check.name));
        let name = [check.name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name));
        (check.name, check.exceptions) = (name.unwrap_or_default(), misses.len());
        self.blame(misses, &format!("`{}`", check.condition));
        self.draft.cost += if check.is_on { CHECK } else { 0 };
        self.draft.bodies[part].checks.push(check);
    }

    /// Adds a rule about data, which pays for itself by the values that it predicts.
    fn add_law(&mut self, part: usize, check: Check, misses: &[Site]) {
        self.draft.cost -= if check.is_on { CHECK + check.cases.min(200) as i64 } else { 0 };
        self.add(part, check, misses);
    }

    fn blame(&mut self, sites: &[Site], rule: &str) {
        for site in sites {
            let row = self.skeleton.row(site.row);
            let header = self.skeleton.parts[TOP]
                .bases
                .first()
                .map(|base| base.places[row.example as usize]);
            let address = if row.address == 0 { header.unwrap_or(0) } else { row.address };
            self.draft.misfits.push(Misfit {
                example: row.example as usize,
                address,
                rule: rule.into(),
            });
            self.draft.cost += MISFIT;
        }
    }
}

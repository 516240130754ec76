//! Searches for a parameter: what each edge must pass, so that callees get the values they need.
//!
//! Once it is settled which recursive edges pass the parameter on unchanged, every demand moves up
//! to the nearest edge that does not, and each such edge is solved by itself.

use std::collections::BTreeMap;

use super::Rules;
use super::terms::{self, Demand, Wanted};
use crate::names;
use crate::skeleton::{Site, TOP};

/// Through how many enclosing predicates a value may be handed down.
const MAX_NESTING: usize = 2;
/// With more recursive edges than this, either all of them pass a parameter on or none does.
const MAX_MIXED: usize = 4;

/// The value that an edge must pass from a site.
pub type Need = (usize, Site, i128);

pub struct Inherited {
    part: usize,
    args: BTreeMap<usize, Arg>,
    pub cost: i64,
    /// The calls that pass a wrong value.
    pub misses: Vec<(usize, Site)>,
}

enum Arg {
    Text(String),
    /// A parameter of the caller.
    Outer(Inherited),
}

impl Inherited {
    /// Whether an edge passes the very link that it follows.
    pub fn passes(&self, edge: usize, link: &str) -> bool {
        matches!(self.args.get(&edge), Some(Arg::Text(text)) if text.trim_end_matches(" as *void") == link)
    }
}

impl Rules<'_> {
    /// What must be passed to the rows of these demands.
    pub(super) fn needs(&self, demands: &[Demand]) -> Vec<Need> {
        let need = |&(site, value): &Demand| {
            let row = self.skeleton.row(site.row);
            (row.via as usize, row.caller, value)
        };
        demands.iter().map(need).collect()
    }

    /// The cheapest parameter that meets the needs. No edge in `barred` may pass its own link.
    pub(super) fn inherit(
        &self,
        part: usize,
        needs: &[Need],
        wanted: Wanted,
        barred: &[usize],
    ) -> Option<Inherited> {
        self.inherit_within(part, needs, wanted, barred, MAX_NESTING)
    }

    fn inherit_within(
        &self,
        part: usize,
        needs: &[Need],
        wanted: Wanted,
        barred: &[usize],
        nesting: usize,
    ) -> Option<Inherited> {
        let mut recursive = self.skeleton.edges_into(part);
        recursive.retain(|&edge| self.skeleton.edges[edge].from == part);
        let choices: Vec<Vec<usize>> = if recursive.len() > MAX_MIXED {
            vec![recursive, Vec::new()]
        } else {
            let subset = |bits: usize| (0..recursive.len()).filter(move |i| bits >> i & 1 == 1);
            (0..1 << recursive.len())
                .map(|bits| subset(bits).map(|i| recursive[i]).collect())
                .collect()
        };
        let solve = |keeping: &Vec<usize>| {
            let mut found = Inherited { part, args: BTreeMap::new(), cost: 1, misses: Vec::new() };
            for (edge, demands) in self.lift(part, needs, keeping) {
                self.solve_edge(&mut found, edge, &demands, wanted, barred, nesting)?;
            }
            Some(found).filter(|found| found.misses.len() <= wanted.tolerance)
        };
        choices.iter().filter_map(solve).min_by_key(|found| (found.misses.len(), found.cost))
    }

    /// Moves each need up past the edges that pass the parameter on.
    fn lift(&self, part: usize, needs: &[Need], keeping: &[usize]) -> BTreeMap<usize, Vec<Demand>> {
        let skeleton = self.skeleton;
        let mut heads = vec![0; if keeping.is_empty() { 0 } else { skeleton.rows.len() }];
        for &index in skeleton.parts[part].rows.iter().filter(|_| !keeping.is_empty()) {
            let row = skeleton.row(index);
            let is_kept = keeping.contains(&(row.via as usize));
            heads[index as usize] = if is_kept { heads[row.caller.row as usize] } else { index };
        }
        let passing = skeleton.edges_into(part).into_iter().filter(|edge| !keeping.contains(edge));
        let mut lifted: BTreeMap<_, _> = passing.map(|edge| (edge, Vec::new())).collect();
        for &(mut edge, mut site, value) in needs {
            if keeping.contains(&edge) {
                let head = skeleton.row(heads[site.row as usize]);
                (edge, site) = (head.via as usize, head.caller);
            }
            lifted.entry(edge).or_default().push((site, value));
        }
        lifted
    }

    fn solve_edge(
        &self,
        found: &mut Inherited,
        edge: usize,
        demands: &[Demand],
        wanted: Wanted,
        barred: &[usize],
        nesting: usize,
    ) -> Option<()> {
        let (from, link) = (self.skeleton.edges[edge].from, &self.skeleton.field_of(edge).text);
        let mut terms = self.local_terms(from, self.skeleton.edges[edge].field, wanted, demands);
        if barred.contains(&edge) {
            terms.retain(|term| term.text.trim_end_matches(" as *void") != link);
        }
        let arg = match terms::best(terms, demands, wanted.tolerance) {
            Some((term, misses)) => {
                found.misses.extend(misses.into_iter().map(|site| (edge, site)));
                found.cost += term.cost;
                Arg::Text(term.text)
            }
            None if from != TOP && from != found.part && nesting > 0 => {
                let exact = Wanted { tolerance: 0, ..wanted };
                let outer =
                    self.inherit_within(from, &self.needs(demands), exact, &[], nesting - 1)?;
                found.cost += outer.cost;
                Arg::Outer(outer)
            }
            None => return None,
        };
        found.args.insert(edge, arg);
        Some(())
    }

    /// Adds the parameter to its predicate, and gives its name there.
    pub(super) fn commit(&mut self, found: Inherited, name: &str, wanted: Wanted) -> String {
        let mut args = BTreeMap::new();
        for (edge, arg) in found.args {
            let text = match arg {
                Arg::Text(text) => text,
                Arg::Outer(outer) => self.commit(outer, name, wanted),
            };
            args.insert(edge, text);
        }
        let declared = names::of_parameter(self.skeleton.types(), wanted.ty);
        let ty = if wanted.is_number { "int".into() } else { declared };
        self.draft.cost += found.cost;
        self.draft.bodies[found.part].param(name, ty, args)
    }

    /// The demands that a parameter fails.
    pub(super) fn victims(&self, found: &Inherited) -> Vec<Site> {
        let callee =
            |&(edge, site): &(usize, Site)| self.subtrees.callee(edge, site).map_or(site, Site::of);
        found.misses.iter().map(callee).collect()
    }
}

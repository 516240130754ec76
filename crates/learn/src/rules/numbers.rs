//! Explains stored integers: counts, sizes, heights, balances, depths and constants.

use heapwright_heap::Repr;

use super::terms::{self, Demand, Term, Wanted};
use super::{ENOUGH, Rules};
use crate::draft::{Check, Stage};
use crate::layout::Role;
use crate::names;
use crate::skeleton::{Site, TOP};

/// The cost of a count that is off by one, which is more than that of a sentinel.
const OFFSET: i64 = 30;

impl<'a> Rules<'a> {
    pub(super) fn find_numbers(&mut self, part: usize) {
        for field in self.open(part, |role| role == Role::Number) {
            let member = self.skeleton.parts[part].fields[field].member;
            let demands = self.skeleton.column(part, field);
            if demands.is_empty() || matches!(member.scalar.repr, Repr::Float) {
                continue;
            }
            let is_explained = self.explain_by_measure(part, field, &demands)
                || self.explain_as_constant(part, field, &demands)
                || self.explain_as_depth(part, field, &demands);
            self.draft.bodies[part].settled[field] = is_explained;
        }
    }

    fn explain_by_measure(&mut self, part: usize, field: usize, demands: &[Demand]) -> bool {
        // In one heap, a root with dense keys passes for a sentinel that counts its left side.
        if demands.len() == 1 && part == TOP && self.is_of_a_sentinel(field) {
            return false;
        }
        let telling = demands.iter().filter(|(_, value)| *value != 0).count();
        let tolerance = terms::tolerance(demands).min(1 + telling / 20);
        let Some((term, misses)) = terms::best(self.measures(part, field), demands, tolerance)
        else {
            return false;
        };
        // A small constant agrees with a measure too easily.
        let is_varied = demands.iter().any(|(_, value)| *value != demands[0].1);
        let large = demands.iter().filter(|(_, value)| *value > 2).count();
        if telling == 0 || (!misses.is_empty() && large < 3 && telling < 2 * ENOUGH) {
            return false;
        }
        let body = &mut self.draft.bodies[part];
        body.names_nodes |= term.text.starts_with("len(nodes)");
        if term.text.contains("height") && part != TOP {
            self.measure_height(part);
        }
        let condition = format!("{} == {}", self.number_text(part, field), term.text);
        let check = self.check_of(part, field, self.word(part, field), condition, demands.len());
        let stage = if part == TOP { Stage::Last } else { Stage::AfterCalls };
        let is_on = large > 0 || (is_varied && telling >= 3);
        self.draft.cost += term.cost;
        // Each value that it predicts is worth more than a coin's toss.
        self.draft.cost -= if is_on { 2 * OFFSET } else { 0 };
        self.add_law(part, Check { stage, is_on, ..check }, &misses);
        true
    }

    /// Whether a header's field is in a record of the same type as some nodes.
    fn is_of_a_sentinel(&self, field: usize) -> bool {
        let (top, nodes) = (&self.skeleton.parts[TOP], &self.skeleton.parts[TOP + 1..]);
        let holder = top.fields[field].base.map(|base| top.bases[base].ty);
        nodes.iter().any(|part| part.bases.first().is_some_and(|base| Some(base.ty) == holder))
    }

    /// What can be computed from the results of a part's calls.
    fn measures(&self, part: usize, field: usize) -> Vec<Term<'a>> {
        let (skeleton, subtrees, mut terms) = (self.skeleton, self.subtrees, Vec::new());
        let mut add = |text: String,
                       value: &dyn Fn(i128) -> Box<dyn Fn(Site) -> Option<i128> + 'a>,
                       offset: i64| {
            terms.push(Term {
                text: format!("{text} - 1"),
                cost: offset,
                is_late: true,
                value: value(1),
            });
            terms.push(Term { text, cost: 1, is_late: true, value: value(0) });
        };
        let is_plain = skeleton.parts[part].fields[field].is_plain();
        for edge in self.results(part, field) {
            let is_indexed = skeleton.field_of(edge).array().is_some();
            let count = move |site: Site| {
                subtrees.behind(edge, if is_indexed { site } else { Site::of(site.row) }).len()
                    as i128
            };
            add(
                format!("len({})", self.result_text(edge)),
                &|less| Box::new(move |site| Some(count(site) - less)),
                OFFSET,
            );
        }
        for &edge in skeleton.parts[part].edges.iter().filter(|_| is_plain) {
            let found = &skeleton.edges[edge];
            if !found.joins
                && skeleton.field_of(edge).array().is_some()
                && !skeleton.joining(found.to).is_empty()
            {
                let total = move |site: Site| -> usize {
                    skeleton
                        .sites_in(site.row, found.field)
                        .map(|slot| subtrees.behind(edge, slot).len())
                        .sum()
                };
                add(
                    format!("len({})", self.draft.calls[edge].all),
                    &|less| Box::new(move |site| Some(total(site) as i128 - less)),
                    OFFSET,
                );
            }
        }
        if is_plain && !skeleton.joining(part).is_empty() && !skeleton.is_list(part) {
            let of = |table: &'a [u32], less: i128| {
                move |site: Site| Some(i128::from(table[site.row as usize]) - less)
            };
            add("len(nodes)".into(), &|less| Box::new(of(&subtrees.sizes, less)), 2);
            add("height".into(), &|less| Box::new(of(&subtrees.heights, less)), 2);
        }
        if let Some([left, right]) = skeleton.branches(part).filter(|_| is_plain) {
            for (one, other) in [(right, left), (left, right)] {
                let text = format!(
                    "{}.height - {}.height",
                    self.draft.calls[one].name, self.draft.calls[other].name
                );
                let tilt = move |site: Site| {
                    Some(
                        subtrees.height_behind(one, site.row)
                            - subtrees.height_behind(other, site.row),
                    )
                };
                terms.push(Term::new(text, 3, tilt));
            }
        }
        terms
    }

    /// The same everywhere. That is often an accident of the tests, unless it is a signature.
    fn explain_as_constant(&mut self, part: usize, field: usize, demands: &[Demand]) -> bool {
        let (value, found) = (demands[0].1, &self.skeleton.parts[part].fields[field]);
        if demands.len() < 2 || demands.iter().any(|demand| demand.1 != value) {
            return false;
        }
        let is_signature =
            value >= 1 << 16 && value.count_ones() > 4 && (value + 1).count_ones() > 1;
        let is_pointer = matches!(found.member.scalar.repr, Repr::Pointer { .. });
        let text = if is_pointer { self.number_text(part, field) } else { found.text.clone() };
        let condition = format!(
            "{text} == {}",
            names::of_value(self.skeleton.types(), found.member.scalar.ty, value)
        );
        let check = self.check_of(part, field, self.word(part, field), condition, demands.len());
        // A sentinel's colour is read as any node's is.
        let is_sentinel = part == TOP && found.base.is_some_and(|base| self.is_tree_sentinel(base));
        if value != 0 || part != TOP || is_sentinel {
            self.draft.cost -= if is_signature || is_sentinel { super::CHECK } else { 0 };
            self.add(
                part,
                Check {
                    is_on: is_signature || (is_sentinel && value != 0),
                    is_constant: true,
                    ..check
                },
                &[],
            );
        }
        true
    }

    fn is_tree_sentinel(&self, base: usize) -> bool {
        let skeleton = self.skeleton;
        (1..skeleton.parts.len()).any(|part| {
            let is_alike = skeleton.parts[part].bases[0].ty == skeleton.parts[TOP].bases[base].ty;
            is_alike
                && skeleton.branches(part).is_some()
                && self.draft.bodies[part].anchor.is_some()
        })
    }

    /// Handed down a tree in steps of one. Along a list, that is only what a loop put there.
    fn explain_as_depth(&mut self, part: usize, field: usize, demands: &[Demand]) -> bool {
        let found = &self.skeleton.parts[part].fields[field];
        let is_tree = !self.skeleton.joining(part).is_empty() && !self.skeleton.is_list(part);
        if !is_tree || !found.is_plain() || demands.len() < ENOUGH {
            return false;
        }
        let wanted = Wanted { ty: found.member.scalar.ty, is_number: true, tolerance: 0 };
        let Some(inherited) = self.inherit(part, &self.needs(demands), wanted, &[]) else {
            return false;
        };
        let word = self.word(part, field);
        let condition = format!(
            "{} == {}",
            self.number_text(part, field),
            self.commit(inherited, &word, wanted)
        );
        self.add_law(part, self.check_of(part, field, word, condition, demands.len()), &[]);
        true
    }

    /// Says that a field has one of two values, unless its type does.
    pub(super) fn restrict(&mut self, part: usize, field: usize, values: [i128; 2]) {
        let found = &self.skeleton.parts[part].fields[field];
        let scalar = found.member.scalar;
        if !std::mem::replace(&mut self.draft.bodies[part].settled[field], true)
            && scalar.repr != Repr::Bool
            && scalar.width > 1
        {
            let [one, other] =
                values.map(|value| names::of_value(self.skeleton.types(), scalar.ty, value));
            let (condition, cases) = (
                format!("{} in {{{one}, {other}}}", found.text),
                self.skeleton.parts[part].rows.len(),
            );
            self.add(
                part,
                self.check_of(part, field, self.word(part, field), condition, cases),
                &[],
            );
        }
    }
}

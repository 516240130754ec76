//! Finds a key that bounds the keys behind each edge: sorted lists, search trees and heaps.

use std::collections::BTreeMap;

use heapwright_heap::Repr;

use super::{ENOUGH, Rules};
use crate::draft::Check;
use crate::layout::Role;
use crate::skeleton::Site;

/// How the keys behind one edge compare with the key before it.
#[derive(Clone, Copy, Default)]
struct Tally {
    lower: usize,
    higher: usize,
    ties: usize,
}

impl Rules<'_> {
    pub(super) fn find_order(&mut self, part: usize) {
        let mut has_key = false;
        for field in self.open(part, |role| role == Role::Number) {
            let found = &self.skeleton.parts[part].fields[field];
            // Further ordered members most likely follow from the first.
            if found.is_plain() && found.member.scalar.repr != Repr::Bool && !has_key {
                has_key = self.order_by(part, field).is_some();
            }
        }
    }

    fn tallies(&self, part: usize, field: usize) -> Option<BTreeMap<usize, Tally>> {
        let skeleton = self.skeleton;
        let mut spans = vec![(i128::MAX, i128::MIN); skeleton.rows.len()];
        let mut tallies = BTreeMap::<usize, Tally>::new();
        for &index in skeleton.parts[part].rows.iter().rev() {
            let (row, key) = (skeleton.row(index), skeleton.value(Site::of(index), field)?);
            let (least, most) =
                (spans[index as usize].0.min(key), spans[index as usize].1.max(key));
            if skeleton.edges[row.via as usize].from != part {
                continue;
            }
            let above = skeleton.value(Site::of(row.caller.row), field)?;
            let tally = tallies.entry(row.via as usize).or_default();
            tally.lower += usize::from(least < above);
            tally.higher += usize::from(most > above);
            tally.ties += usize::from(least == above || most == above);
            let span = &mut spans[row.caller.row as usize];
            *span = (span.0.min(least), span.1.max(most));
        }
        Some(tallies)
    }

    fn order_by(&mut self, part: usize, field: usize) -> Option<()> {
        let tallies = self.tallies(part, field)?;
        let side = |keeps: fn(&Tally) -> bool| -> Vec<usize> {
            tallies.iter().filter(|(_, tally)| keeps(tally)).map(|(&edge, _)| edge).collect()
        };
        let rising = side(|tally| tally.lower == 0 && tally.higher > 0);
        let falling = side(|tally| tally.higher == 0 && tally.lower > 0);
        let cases: usize = rising
            .iter()
            .chain(&falling)
            .map(|edge| tallies[edge].lower + tallies[edge].higher)
            .sum();
        let is_search = !rising.is_empty() && !falling.is_empty();
        // In a tree, an order along some edges only is most often chance.
        let is_partial = rising.len() + falling.len() < tallies.len();
        if cases < if is_partial { ENOUGH } else { 2 } {
            return None;
        }
        let key = self.number_text(part, field);
        let (mut loose, mut strict, mut has_ties) = (Vec::new(), Vec::new(), false);
        for (edges, name, open) in [(&rising, "lo", "-inf"), (&falling, "hi", "inf")] {
            if edges.is_empty() {
                continue;
            }
            let mut args: BTreeMap<_, _> = edges.iter().map(|&edge| (edge, key.clone())).collect();
            let entries = self
                .skeleton
                .edges_into(part)
                .into_iter()
                .filter(|&edge| self.skeleton.edges[edge].from != part);
            args.extend(entries.map(|edge| (edge, open.into())));
            let bound = self.draft.bodies[part].param(name, "int".into(), args);
            let compare = |sign: &str| {
                if name == "lo" {
                    format!("{bound} {sign} {key}")
                } else {
                    format!("{key} {sign} {bound}")
                }
            };
            has_ties |= edges.iter().any(|edge| tallies[edge].ties > 0);
            loose.push(compare("<="));
            strict.push(compare("<"));
        }
        let name = match (is_search, self.skeleton.is_list(part)) {
            (true, _) => "ordered",
            (false, true) => "sorted",
            (false, false) => "heap_order",
        };
        let check = |name: &str, conjuncts: &[String], is_on: bool| Check {
            name: name.into(),
            condition: conjuncts.join(" && "),
            cases,
            unit: "link",
            is_on,
            ..Check::default()
        };
        // Search trees seldom hold a key twice. Lists and heaps often do, though tests may not.
        let is_strict = is_search && !has_ties;
        self.add_law(
            part,
            check(name, if is_strict { &strict } else { &loose }, cases >= ENOUGH),
            &[],
        );
        if !is_search && !has_ties && cases >= ENOUGH {
            self.add(part, check("no_ties", &strict, false), &[]);
        }
        Some(())
    }
}

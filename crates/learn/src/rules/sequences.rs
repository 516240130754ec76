//! Rules over the sequence of nodes that a call returns: threads, overlays and buckets.

use heapwright_heap::Repr;

use super::terms::Demand;
use super::{ENOUGH, LOOSE, Rules};
use crate::draft::{Check, Stage};
use crate::layout::Role;
use crate::skeleton::{Site, TOP};

/// Where a link of the `i`th of `count` nodes points, as text and as a position. None is null.
struct Relation {
    /// When it points to a node, or nothing if it always does.
    guard: &'static str,
    index: &'static str,
    position: fn(usize, usize) -> Option<usize>,
}

const RELATIONS: [Relation; 6] = [
    Relation {
        guard: "i + 1 < len(ALL)",
        index: "i + 1",
        position: |i, count| (i + 1 < count).then_some(i + 1),
    },
    Relation { guard: "i > 0", index: "i - 1", position: |i, _| i.checked_sub(1) },
    Relation { guard: "", index: "len(ALL) - 1", position: |_, count| Some(count - 1) },
    Relation { guard: "", index: "0", position: |_, _| Some(0) },
    Relation { guard: "", index: "(i + 1) % len(ALL)", position: |i, count| Some((i + 1) % count) },
    Relation {
        guard: "",
        index: "(i + len(ALL) - 1) % len(ALL)",
        position: |i, count| Some((i + count - 1) % count),
    },
];

impl Rules<'_> {
    /// The one edge by which a recursive part is entered.
    fn sole_entry(&self, part: usize) -> Option<usize> {
        let mut entries = self.skeleton.edges_into(part);
        entries.retain(|&edge| !self.skeleton.edges[edge].joins);
        let [entry] = entries[..] else { return None };
        (!self.skeleton.joining(part).is_empty()).then_some(entry)
    }

    fn add_over(&mut self, entry: usize, loops: Vec<String>, check: Check) {
        let from = self.skeleton.edges[entry].from;
        let stage = if from == TOP { Stage::Last } else { Stage::AfterCalls };
        self.add(from, Check { loops, stage, ..check }, &[]);
    }

    pub(super) fn explain_by_sequence(&mut self, part: usize, field: usize) -> bool {
        let (skeleton, subtrees) = (self.skeleton, self.subtrees);
        let member = skeleton.parts[part].fields[field].member;
        let entry = self.sole_entry(part).filter(|&edge| skeleton.field_of(edge).array().is_none());
        let (Some(entry), Some(target)) = (entry, member.target()) else { return false };
        let callers = &skeleton.parts[skeleton.edges[entry].from].rows;
        let holds = |expected: &dyn Fn(&[u32], usize) -> Option<i128>| {
            callers.iter().map(|&row| subtrees.behind(entry, Site::of(row))).all(|rows| {
                (0..rows.len())
                    .all(|i| skeleton.value(Site::of(rows[i]), field) == expected(rows, i))
            })
        };
        let fits = |relation: &&Relation| {
            holds(&|rows, i| {
                let other =
                    (relation.position)(i, rows.len()).map(|other| skeleton.row(rows[other]));
                Some(other.map_or(0, |row| (row.address + target.offset).into()))
            })
        };
        let all = self.draft.calls[entry].all.clone();
        let is_shared = skeleton.parts[TOP]
            .bases
            .iter()
            .any(|base| base.after == Some(entry) && base.ty == target.ty);
        let expected = if let Some(relation) = RELATIONS.iter().find(fits) {
            let node = format!("{all}[{}]", relation.index.replace("ALL", &all));
            let Some(link) = self.inside(&node, &node, target, member.scalar.ty) else {
                return false;
            };
            match relation.guard {
                "" => link,
                guard => format!("({} ? {link} : null)", guard.replace("ALL", &all)),
            }
        } else if is_shared && holds(&|rows, _| skeleton.value(Site::of(rows[0]), field)) {
            format!("{all}[0].{}", member.path)
        } else {
            return false;
        };
        let (name, cases) =
            (format!("{}_link", self.word(part, field)), skeleton.parts[part].rows.len());
        let check = self.check_of(
            part,
            field,
            name,
            format!("{all}[i].{} == {expected}", member.path),
            cases,
        );
        self.draft.cost += 6;
        self.add_over(entry, vec![format!("i in 0..len({all})")], check);
        true
    }

    /// Says that a link is null or points to one of the nodes, if that is so.
    pub(super) fn confine(&mut self, part: usize, field: usize, demands: &[Demand]) {
        let skeleton = self.skeleton;
        let found = &skeleton.parts[part].fields[field];
        let is_owner = |other: &usize| {
            !skeleton.parts[*other].is_overlay
                && skeleton.parts[*other].target == found.member.target()
        };
        let Some(nodes) = (1..skeleton.parts.len()).find(is_owner) else { return };
        let Some(entry) = self.sole_entry(nodes).filter(|&edge| skeleton.edges[edge].from == TOP)
        else {
            return;
        };
        let offset = found.member.target().map_or(0, |target| target.offset);
        let is_within = |&(site, value): &Demand| {
            let key = (skeleton.row(site.row).example, (value as u64).wrapping_sub(offset));
            value == 0
                || skeleton
                    .owners
                    .get(&key)
                    .is_some_and(|&row| skeleton.row(row).part as usize == nodes)
        };
        if ![TOP, nodes].contains(&part) || !found.is_plain() || !demands.iter().all(is_within) {
            return;
        }
        let all = &self.draft.calls[entry].all;
        let condition = format!(
            "{} == null || {} in {}",
            found.text,
            skeleton.node_text(nodes, &found.text),
            if part == TOP { all } else { "members" }
        );
        let loops = if part == TOP {
            vec![]
        } else {
            vec![format!("members in [set({all})]"), format!("n in {all}")]
        };
        let check = self.check_of(
            part,
            field,
            format!("{}_within", self.word(part, field)),
            condition,
            demands.len(),
        );
        self.add_over(entry, loops, check);
    }

    /// An overlay passes through every node, or else through some of them.
    pub(super) fn compare_overlays(&mut self) {
        let skeleton = self.skeleton;
        let node =
            |edge: usize| skeleton.parts[skeleton.edges[edge].to].target.map(|target| target.ty);
        let is_overlay = |edge: &usize| skeleton.parts[skeleton.edges[*edge].to].is_overlay;
        let entries = &skeleton.parts[TOP].edges;
        for overlay in entries.iter().copied().filter(is_overlay) {
            let owner =
                entries.iter().find(|edge| !is_overlay(edge) && node(**edge) == node(overlay));
            let count = |edge: usize| skeleton.parts[skeleton.edges[edge].to].rows.len();
            let Some(&owner) =
                owner.filter(|&&edge| !skeleton.joining(skeleton.edges[edge].to).is_empty())
            else {
                continue;
            };
            let (chained, all) = (&self.draft.calls[overlay].all, &self.draft.calls[owner].all);
            let left_out = count(owner).saturating_sub(count(overlay));
            let (name, condition) = match left_out {
                0 => (
                    "same_nodes",
                    format!("len({chained}) == len({all}) && set({chained}) == set({all})"),
                ),
                _ => ("among_nodes", format!("len(set({chained}) - set({all})) == 0")),
            };
            let cases = count(overlay);
            let check = Check {
                name: name.into(),
                condition,
                cases,
                unit: "node",
                is_on: true,
                ..Check::default()
            };
            // The order of an overlay is free, so it explains less than a thread does.
            self.draft.cost += LOOSE * left_out as i64 + 8;
            self.add_over(overlay, Vec::new(), check);
        }
    }

    /// An array with empty slots always had some slots, and code that divides by their number relies on it.
    fn require_buckets(&mut self, entry: usize, range: &str) {
        let (skeleton, edge) = (self.skeleton, &self.skeleton.edges[entry]);
        let (tops, width) = (&skeleton.parts[TOP].rows, range.trim_start_matches("0.."));
        let is_never_empty =
            tops.iter().all(|&top| skeleton.sites_in(top, edge.field).next().is_some());
        if is_never_empty && !edge.ends.is_empty() && width.parse::<u64>().is_err() {
            let check = self.check_of(
                TOP,
                edge.field,
                "has_buckets".into(),
                format!("{width} > 0"),
                tops.len(),
            );
            self.add(TOP, Check { loops: Vec::new(), unit: "heap", ..check }, &[]);
        }
    }

    /// A member of each node decides which element of an array it hangs from.
    pub(super) fn find_buckets(&mut self) {
        let (skeleton, subtrees) = (self.skeleton, self.subtrees);
        for &entry in &skeleton.parts[TOP].edges {
            let (field, part) = (skeleton.edges[entry].field, skeleton.edges[entry].to);
            let Some(range) =
                skeleton.range(TOP, field).filter(|_| !skeleton.joining(part).is_empty())
            else {
                continue;
            };
            self.require_buckets(entry, &range);
            let mut placed = Vec::new();
            for &top in &skeleton.parts[TOP].rows {
                let width = skeleton.sites_in(top, field).count() as i128;
                for site in skeleton.sites_in(top, field).filter(|_| width > 1) {
                    placed.extend(
                        subtrees.behind(entry, site).iter().map(|&row| (row, width, site.index)),
                    );
                }
            }
            let decides = |key: &usize| {
                let member = skeleton.parts[part].fields[*key].member;
                let is_integer = member.role == Role::Number && member.scalar.repr != Repr::Float;
                is_integer
                    && placed.iter().all(|&(row, width, index)| {
                        skeleton.value(Site::of(row), *key).map(|key| key % width)
                            == Some(index.into())
                    })
            };
            let Some(key) =
                (0..skeleton.parts[part].fields.len()).find(decides).filter(|_| !placed.is_empty())
            else {
                continue;
            };
            let width = range.trim_start_matches("0..");
            let width = if width.contains(' ') { format!("({width})") } else { width.into() };
            let condition = format!("{} % {width} == i", self.number_text(part, key));
            let check = self.check_of(part, key, "right_bucket".into(), condition, placed.len());
            let loops = vec![format!("i in {range}"), format!("n in {}", self.result_text(entry))];
            self.add_over(entry, loops, Check { is_on: placed.len() >= ENOUGH, ..check });
        }
    }
}

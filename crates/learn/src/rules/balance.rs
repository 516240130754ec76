//! Rules that keep a binary tree shallow: by heights, or by a colour that every path counts alike.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_heap::Repr;

use super::{ENOUGH, Rules};
use crate::draft::{Check, Stage, Stop};
use crate::layout::Role;
use crate::names;
use crate::skeleton::{Site, TOP};

fn after_calls(name: &str, condition: String, cases: usize, is_on: bool) -> Check {
    let (name, stage) = (name.into(), Stage::AfterCalls);
    Check { name, condition, stage, cases, unit: "subtree", is_on, ..Check::default() }
}

impl Rules<'_> {
    pub(super) fn measure_height(&mut self, part: usize) {
        let heights = self.skeleton.joining(part).into_iter().map(|edge| {
            let name = &self.draft.calls[edge].name;
            match self.skeleton.field_of(edge).array() {
                Some(_) => format!("max([0] + [each.height for each in {name}])"),
                None => format!("{name}.height"),
            }
        });
        let tallest =
            heights.reduce(|one, other| format!("max({one}, {other})")).unwrap_or_default();
        self.draft.bodies[part].measure("height", format!("1 + {tallest}"));
    }

    pub(super) fn find_balance(&mut self, part: usize) {
        let (skeleton, subtrees) = (self.skeleton, self.subtrees);
        let Some([left, right]) = skeleton.branches(part) else { return };
        let fields = self.open(part, |role| role == Role::Number);
        if fields.into_iter().any(|field| self.find_colours(part, field, [left, right])) {
            return;
        }
        let rows = &skeleton.parts[part].rows;
        let is_level = |&row: &u32| {
            (subtrees.height_behind(left, row) - subtrees.height_behind(right, row)).abs() <= 1
        };
        // A lower subtree cannot be out of balance.
        let cases = rows.iter().filter(|&&row| subtrees.heights[row as usize] >= 3).count();
        if cases >= 3 && rows.iter().all(is_level) {
            let is_stored = !self.draft.bodies[part].measures.is_empty();
            self.measure_height(part);
            let [left, right] = [left, right].map(|edge| &self.draft.calls[edge].name);
            let condition = format!("abs({left}.height - {right}.height) <= 1");
            let is_on = cases >= if is_stored { ENOUGH / 2 } else { 2 * ENOUGH };
            self.add_law(part, after_calls("balanced", condition, cases, is_on), &[]);
        }
    }

    fn find_colours(&mut self, part: usize, field: usize, branches: [usize; 2]) -> bool {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part].fields[field]);
        let column = skeleton.column(part, field);
        let values = Vec::from_iter(BTreeSet::from_iter(column.iter().map(|&(_, value)| value)));
        let is_integer = !matches!(found.member.scalar.repr, Repr::Float | Repr::Pointer { .. });
        let (&[one, other], true) = (&values[..], found.is_plain() && is_integer) else {
            return false;
        };
        let mut choices = [(one, other), (other, one)].into_iter();
        let Some((black, red)) =
            choices.find(|&(black, _)| self.paths_agree(part, field, black, branches))
        else {
            return false;
        };
        self.restrict(part, field, [one, other]);
        let shown = names::of_value(skeleton.types(), found.member.scalar.ty, black);
        let [left, right] = branches.map(|edge| self.draft.calls[edge].name.clone());
        self.draft.bodies[part]
            .measure("black", format!("{left}.black + ({} == {shown} ? 1 : 0)", found.text));
        let inner =
            column.iter().filter(|(site, _)| self.subtrees.heights[site.row as usize] > 1).count();
        let condition = format!("{left}.black == {right}.black");
        self.add_law(part, after_calls("black_height", condition, inner, inner >= ENOUGH), &[]);
        let is_red = |row: u32| skeleton.value(Site::of(row), field) == Some(red);
        let reds: Vec<u32> =
            skeleton.parts[part].rows.iter().copied().filter(|&row| is_red(row)).collect();
        if !reds
            .iter()
            .any(|&row| self.subtrees.children[row as usize].iter().any(|&child| is_red(child)))
        {
            let passed = |edge: usize| match branches.contains(&edge) {
                true => (edge, format!("{} != {shown}", found.text)),
                false => (edge, "false".into()),
            };
            let args: BTreeMap<_, _> = skeleton.edges_into(part).into_iter().map(passed).collect();
            let param = self.draft.bodies[part].param("under_red", "bool".into(), args);
            let condition = format!("{} == {shown} || !{param}", found.text);
            let check = self.check_of(part, field, "no_red_red".into(), condition, reds.len());
            self.add_law(
                part,
                Check { unit: "red node", is_on: inner >= ENOUGH && reds.len() >= 3, ..check },
                &[],
            );
        }
        self.check_root_colour(part, field, black, &shown);
        true
    }

    /// Whether every way down from a node meets as many of this value.
    fn paths_agree(&self, part: usize, field: usize, counted: i128, branches: [usize; 2]) -> bool {
        let mut counts = vec![0; self.skeleton.rows.len()];
        self.skeleton.parts[part].rows.iter().rev().all(|&row| {
            let below = |edge| {
                self.subtrees.callee(edge, Site::of(row)).map_or(0, |child| counts[child as usize])
            };
            let [left, right] = branches.map(below);
            counts[row as usize] =
                left + u32::from(self.skeleton.value(Site::of(row), field) == Some(counted));
            left == right
        })
    }

    fn check_root_colour(&mut self, part: usize, field: usize, black: i128, shown: &str) {
        let skeleton = self.skeleton;
        for entry in skeleton.edges_into(part) {
            let (from, link) = (skeleton.edges[entry].from, skeleton.field_of(entry));
            let root = |&row: &u32| self.subtrees.callee(entry, Site::of(row));
            let roots: Vec<u32> = skeleton.parts[from].rows.iter().filter_map(root).collect();
            let is_black = |&row: &u32| skeleton.value(Site::of(row), field) == Some(black);
            if from == part || !link.is_plain() || !roots.iter().all(is_black) {
                continue;
            }
            let is_empty = match self.draft.calls[entry].stop {
                Stop::Null => format!("{} == null", link.text),
                _ => format!("len({}) == 0", self.draft.calls[entry].all),
            };
            let path = &skeleton.parts[part].fields[field].member.path;
            let condition =
                format!("{is_empty} || {}.{path} == {shown}", skeleton.node_text(part, &link.text));
            let check = after_calls("black_root", condition, roots.len(), roots.len() >= 3);
            self.add_law(
                from,
                Check { unit: if from == TOP { "heap" } else { "tree" }, ..check },
                &[],
            );
        }
    }
}

//! Finds where each edge ends: at null, at itself, at an anchor, by a flag, or in a loop.

use super::inherit::Need;
use super::terms::Wanted;
use super::{LOOSE, Rules};
use crate::draft::Stop;
use crate::layout::Role;
use crate::names;
use crate::skeleton::{Site, TOP};

/// The cost of ending by a condition, and by meeting any node again.
const CONDITION: i64 = 3;
const LOOP: i64 = 10;

impl Rules<'_> {
    pub(super) fn find_stops(&mut self, part: usize) {
        let skeleton = self.skeleton;
        let mut open = skeleton.edges_into(part);
        for &edge in open.iter().filter(|&&edge| skeleton.edges[edge].ends.is_empty()) {
            // Any other link that was always set may well be null in other heaps.
            let is_payload = skeleton.parts[part].edges.is_empty();
            let is_counted_child =
                skeleton.edges[edge].joins && skeleton.field_of(edge).array().is_some();
            if is_payload || is_counted_child {
                self.draft.calls[edge].stop = Stop::Never;
            }
        }
        open.retain(|&edge| self.ends(edge).any(|(_, _, value)| value != 0));
        open.retain(|&edge| !self.ends_at_itself(edge));
        if open.is_empty() || self.end_at_anchor(part, &open, 0) {
            return;
        }
        open.retain(|&edge| !self.ends_by_flag(edge) && !self.ends_in_loop(edge));
        let strays = |edge: usize| self.ends(edge).filter(|need| need.2 != 0).map(|need| need.1);
        let count: usize = open.iter().map(|&edge| strays(edge).count()).sum();
        let strays: Vec<Vec<Site>> = open.iter().map(|&edge| strays(edge).collect()).collect();
        if count > 2 && self.end_at_anchor(part, &open, (count - 1) / 2) {
            return;
        }
        for (&edge, strays) in open.iter().zip(strays) {
            let link = &skeleton.field_of(edge).text;
            self.blame(
                &strays,
                &format!("`{link}` is null or leads to a node that nothing else owns"),
            );
        }
    }

    fn ends(&self, edge: usize) -> impl Iterator<Item = Need> {
        let (skeleton, found) = (self.skeleton, &self.skeleton.edges[edge]);
        found
            .ends
            .iter()
            .map(move |&site| (edge, site, skeleton.value(site, found.field).unwrap_or(0)))
    }

    fn stop_when(&mut self, edge: usize, condition: String, cost: i64) -> bool {
        self.draft.calls[edge].stop = Stop::When(condition);
        self.draft.cost += cost;
        true
    }

    fn ends_at_itself(&mut self, edge: usize) -> bool {
        let (skeleton, found) = (self.skeleton, &self.skeleton.edges[edge]);
        let (Some(target), true) = (skeleton.parts[found.to].target, found.from == found.to) else {
            return false;
        };
        let link = skeleton.field_of(edge);
        let is_itself = |(_, site, value): Need| {
            value == (skeleton.row(site.row).address + target.offset).into()
        };
        let itself = self.inside("n", "n", target, link.member.scalar.ty);
        match itself.filter(|_| self.ends(edge).all(is_itself)) {
            Some(itself) => self.stop_when(edge, format!("{} == {itself}", link.text), CONDITION),
            None => false,
        }
    }

    /// A sentinel, a header, or the first node of a ring.
    fn end_at_anchor(&mut self, part: usize, open: &[usize], tolerance: usize) -> bool {
        let skeleton = self.skeleton;
        let needs: Vec<Need> = open.iter().flat_map(|&edge| self.ends(edge)).collect();
        // The walk would have stopped there the first time.
        let was_passed = |&&(edge, site, _): &&Need| {
            let node =
                skeleton.node_behind(edge, site).map(|at| (skeleton.row(site.row).example, at));
            let owner =
                node.and_then(|node| skeleton.owners.get(&node)).map(|&row| skeleton.row(row));
            owner.is_some_and(|row| row.part as usize == part && open.contains(&(row.via as usize)))
        };
        let Some(&first) =
            open.first().filter(|_| needs.iter().filter(was_passed).count() <= tolerance)
        else {
            return false;
        };
        let wanted =
            Wanted { ty: skeleton.field_of(first).member.scalar.ty, is_number: false, tolerance };
        let Some(found) = self.inherit(part, &needs, wanted, open) else { return false };
        let mut is_ring = false;
        for edge in skeleton.edges_into(part) {
            let starts_ring = found.passes(edge, &skeleton.field_of(edge).text);
            is_ring |= starts_ring;
            if open.contains(&edge) || (skeleton.edges[edge].ends.is_empty() && !starts_ring) {
                self.draft.calls[edge].stop = Stop::Anchor;
            }
        }
        let name = match (is_ring, skeleton.is_list(part)) {
            (true, _) => "first",
            (false, true) => "end",
            (false, false) => "nil",
        };
        if !found.misses.is_empty() {
            let strays = self.strays(&needs, &found.misses);
            self.blame(&strays, &format!("the walk ends at `{name}`"));
        }
        self.draft.bodies[part].anchor = Some(self.commit(found, name, wanted));
        true
    }

    /// In the examples that miss their anchor, the ends that differ from the most usual one.
    fn strays(&self, needs: &[Need], misses: &[(usize, Site)]) -> Vec<Site> {
        let example = |site: Site| self.skeleton.row(site.row).example;
        let mut suspects: Vec<&Need> = needs.iter().collect();
        suspects.retain(|need| misses.iter().any(|miss| example(miss.1) == example(need.1)));
        let mut counts = rustc_hash::FxHashMap::<_, usize>::default();
        suspects.iter().for_each(|need| *counts.entry((example(need.1), need.2)).or_default() += 1);
        suspects.sort_by_key(|need| counts[&(example(need.1), need.2)]);
        suspects.iter().take(misses.len()).map(|need| need.1).collect()
    }

    /// A member says whether the link is a child. If it is not, it may be a thread.
    fn ends_by_flag(&mut self, edge: usize) -> bool {
        let (skeleton, found) = (self.skeleton, &self.skeleton.edges[edge]);
        let link = skeleton.field_of(edge);
        if found.from == TOP || !link.is_plain() {
            return false;
        }
        let fields = &skeleton.parts[found.from].fields;
        let tells = |&(flag, ends_if_set): &(usize, bool)| {
            skeleton.parts[found.from].rows.iter().map(|&row| Site::of(row)).all(|site| {
                let value = skeleton.value(site, flag);
                let ends = self.subtrees.callee(edge, site).is_none();
                value == Some((ends == ends_if_set).into())
            })
        };
        let flags = (0..fields.len())
            .filter(|&f| fields[f].member.role == Role::Number && fields[f].is_plain());
        let Some((flag, ends_if_set)) =
            flags.flat_map(|flag| [(flag, false), (flag, true)]).find(tells)
        else {
            return false;
        };
        let value =
            names::of_value(skeleton.types(), fields[flag].member.scalar.ty, ends_if_set.into());
        let (part, flag_text) = (found.from, &fields[flag].text);
        self.restrict(part, flag, [0, 1]);
        let demands: Vec<_> = self.ends(edge).map(|(_, site, value)| (site, value)).collect();
        let wanted = Wanted { ty: link.member.scalar.ty, is_number: false, tolerance: 0 };
        if let Some(thread) = self.inherit(part, &self.needs(&demands), wanted, &[]) {
            let word = format!("{}_thread", self.word(part, found.field));
            let param = self.commit(thread, &word, wanted);
            let condition = format!("{flag_text} != {value} || {} == {param}", link.text);
            self.add(part, self.check_of(part, found.field, word, condition, demands.len()), &[]);
        } else {
            self.draft.cost += LOOSE * demands.len() as i64;
        }
        self.stop_when(edge, format!("{flag_text} == {value}"), CONDITION)
    }

    /// A list that runs into itself: a lasso.
    fn ends_in_loop(&mut self, edge: usize) -> bool {
        let (skeleton, found) = (self.skeleton, &self.skeleton.edges[edge]);
        if !found.joins || !skeleton.is_list(found.to) || skeleton.parts[found.to].is_overlay {
            return false;
        }
        let target = |site: Site| {
            let owner = skeleton
                .owners
                .get(&(skeleton.row(site.row).example, skeleton.node_behind(edge, site)?));
            owner.map(|&row| skeleton.row(row)).filter(|row| row.part as usize == found.to)
        };
        let targets: Option<Vec<_>> = found.ends.iter().map(|&site| target(site)).collect();
        // One loop among many rings is a broken ring.
        let inner = targets.map(|rows| rows.iter().filter(|row| row.via as usize == edge).count());
        let link = &skeleton.field_of(edge).text;
        inner.is_some_and(|inner| inner * 3 >= found.ends.len())
            && self.stop_when(edge, format!("owned({link})"), LOOP)
    }
}

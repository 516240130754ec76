//! Explains the links that own nothing.

use super::terms::{self, Demand, Term, Wanted};
use super::{LOOSE, Rules};
use crate::draft::{Check, Stage};
use crate::layout::{Role, Storage};
use crate::names;
use crate::skeleton::{Site, TOP};

impl Rules<'_> {
    pub(super) fn find_links(&mut self) {
        let skeleton = self.skeleton;
        for part in (0..skeleton.parts.len()).rev().filter(|&part| !skeleton.parts[part].is_overlay)
        {
            let mut views = vec![part];
            let is_over = |other: &usize| {
                let (over, under) = (&skeleton.parts[*other], &skeleton.parts[part]);
                over.is_overlay && over.target.map(|t| t.ty) == under.target.map(|t| t.ty)
            };
            views.extend((0..skeleton.parts.len()).filter(is_over));
            for field in self.open(part, |role| matches!(role, Role::Link(_))) {
                if views.iter().any(|&view| skeleton.is_edge(view, field)) {
                    continue;
                }
                let mut tries = [false, true]
                    .into_iter()
                    .flat_map(|is_tolerant| views.iter().map(move |&view| (view, is_tolerant)));
                if tries.any(|(view, is_tolerant)| self.explain_link(view, field, is_tolerant)) {
                    self.draft.bodies[part].settled[field] = true;
                } else {
                    self.leave_loose(part, field);
                }
            }
            self.note_empty_arrays(part);
            self.open(part, |role| role == Role::Null)
                .into_iter()
                .for_each(|field| self.note_null(part, field));
        }
        // A further root that leads to nothing new is a cursor.
        for (field, start) in skeleton.survey.starts.iter().enumerate() {
            if !start.is_global
                && !skeleton.parts[TOP].fields[field].is_header
                && !skeleton.is_edge(TOP, field)
            {
                self.confine(TOP, field, &skeleton.column(TOP, field));
            }
        }
        self.compare_overlays();
    }

    fn explain_link(&mut self, part: usize, field: usize, is_tolerant: bool) -> bool {
        let found = &self.skeleton.parts[part].fields[field];
        let demands = self.skeleton.column(part, field);
        let is_sentinel = part == TOP
            && found.base.is_some_and(|base| {
                let top = &self.skeleton.parts[TOP];
                let leads_on =
                    top.edges.iter().any(|&edge| self.skeleton.field_of(edge).base == Some(base));
                self.skeleton.survey.is_node(top.bases[base].ty) && !leads_on
            });
        // Code often scribbles on a sentinel, so what it holds contradicts nothing.
        let tolerance = if is_tolerant && !is_sentinel { terms::tolerance(&demands) } else { 0 };
        if demands.is_empty() || (is_tolerant && tolerance == 0) {
            return demands.is_empty();
        }
        let wanted = Wanted { ty: found.member.scalar.ty, is_number: false, tolerance };
        let mut terms = self.local_terms(part, field, wanted, &demands);
        terms.extend(self.end_terms(part, field, wanted));
        let local = terms::best(terms, &demands, tolerance);
        let fewest = local.as_ref().map_or(tolerance + 1, |(_, misses)| misses.len());
        let may_inherit = part != TOP && found.is_plain() && fewest > 0;
        if may_inherit {
            let wanted = Wanted { tolerance: fewest - 1, ..wanted };
            if self.explain_by_parameter(part, field, &demands, wanted)
                || self.explain_as_inverse(part, field, wanted.tolerance)
                || (!is_tolerant && self.explain_by_sequence(part, field))
            {
                return true;
            }
        }
        let Some((term, misses)) = local else { return false };
        let mut check = self.link_check(part, field, &term.text, demands.len());
        if term.is_late {
            check.stage = if part == TOP { Stage::Last } else { Stage::AfterCalls };
        }
        self.draft.cost += term.cost;
        self.add(part, check, &misses);
        true
    }

    fn link_check(&self, part: usize, field: usize, term: &str, cases: usize) -> Check {
        let condition = format!("{} == {term}", self.skeleton.parts[part].fields[field].text);
        self.check_of(part, field, format!("{}_link", self.word(part, field)), condition, cases)
    }

    fn explain_by_parameter(
        &mut self,
        part: usize,
        field: usize,
        demands: &[Demand],
        wanted: Wanted,
    ) -> bool {
        let Some(found) = self.inherit(part, &self.needs(demands), wanted, &[]) else {
            return false;
        };
        let misses = self.victims(&found);
        let param = self.commit(found, &self.word(part, field), wanted);
        self.add(part, self.link_check(part, field, &param, demands.len()), &misses);
        true
    }

    /// `n.next.prev == n`, where the edge always leads to a node, as it does in a ring.
    fn explain_as_inverse(&mut self, part: usize, field: usize, tolerance: usize) -> bool {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part]);
        let (member, Some(node)) = (found.fields[field].member, found.target) else { return false };
        let Some(back) = member.target().filter(|back| back.ty == node.ty) else { return false };
        let itself = |&row: &u32| (Site::of(row), (skeleton.row(row).address + back.offset).into());
        let demands: Vec<Demand> = found.rows.iter().map(itself).collect();
        let mut terms = Vec::new();
        for &edge in found.edges.iter().filter(|&&edge| skeleton.edges[edge].to == part) {
            let ends_at_nodes = skeleton.edges[edge]
                .ends
                .iter()
                .all(|&site| skeleton.node_behind(edge, site).is_some());
            let value = move |site: Site| {
                skeleton.example(site.row).read(skeleton.node_behind(edge, site)?, &member.scalar)
            };
            if ends_at_nodes && skeleton.field_of(edge).is_plain() {
                let next = skeleton.node_text(part, &skeleton.field_of(edge).text);
                terms.push(Term::new(format!("{next}.{}", member.path), 3, value));
            }
        }
        let best = terms::best(terms, &demands, tolerance);
        let (Some((term, misses)), Some(itself)) =
            (best, self.inside("n", "n", back, member.scalar.ty))
        else {
            return false;
        };
        let condition = format!("{} == {itself}", term.text);
        let check = Check {
            condition,
            stage: Stage::AfterCalls,
            ..self.link_check(part, field, "", demands.len())
        };
        self.draft.cost += term.cost;
        self.add(part, check, &misses);
        true
    }

    /// All that may be left to say is that it stays within the structure.
    fn leave_loose(&mut self, part: usize, field: usize) {
        let skeleton = self.skeleton;
        let Some(target) = skeleton.parts[part].fields[field].member.target() else { return };
        let demands = skeleton.column(part, field);
        let is_owned = |&&(site, value): &&Demand| {
            let record = (value as u64).wrapping_sub(target.offset);
            skeleton.owners.contains_key(&(skeleton.row(site.row).example, record))
        };
        let inward = demands.iter().filter(is_owned).count();
        if inward > 0 {
            self.draft.cost += LOOSE * inward as i64;
            self.draft.bodies[part].loose.push(field);
            self.confine(part, field, &demands);
        }
    }

    /// An array of no elements is owned wherever it points, so say if it is always null.
    fn note_empty_arrays(&mut self, part: usize) {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part]);
        let Some(base) = found.bases.first().filter(|_| part != TOP) else { return };
        for array in &base.layout.arrays {
            let (Storage::Behind(_), Some(capacity)) = (array.storage, array.capacity) else {
                continue;
            };
            if skeleton.types().is_java() {
                continue;
            }
            let records =
                found.rows.iter().map(|&row| (skeleton.example(row), skeleton.row(row).address));
            let empty = records
                .filter(|&(example, at)| base.layout.length(capacity, example, at) == Some(0));
            let starts: Vec<_> = empty.map(|(example, at)| array.start(example, at)).collect();
            if !starts.is_empty() && starts.iter().all(|&start| start == Some(0)) {
                let check = Check {
                    name: format!("no_{}", names::of_member(&array.path)),
                    condition: format!(
                        "{} > 0 || {} == null",
                        base.length_text(capacity),
                        base.member_text(&array.path)
                    ),
                    cases: starts.len(),
                    unit: "node",
                    is_on: starts.len() >= super::ENOUGH,
                    ..Check::default()
                };
                self.add(part, check, &[]);
            }
        }
    }

    /// A link to nodes that is never set is likely a rule; any other pointer is likely just unused.
    fn note_null(&mut self, part: usize, field: usize) {
        let (skeleton, found) = (self.skeleton, &self.skeleton.parts[part].fields[field]);
        let pointee = skeleton.types().pointee(found.member.scalar.ty);
        let is_link =
            skeleton.parts.iter().any(|part| part.target.is_some_and(|t| Some(t.ty) == pointee));
        let cases = skeleton.column(part, field).len();
        if is_link && cases > 0 {
            let name = format!("no_{}", self.word(part, field));
            let check = self.check_of(part, field, name, format!("{} == null", found.text), cases);
            // Paid for either way, or a tree's first node would pass for a sentinel at no cost.
            self.draft.cost += 1;
            self.add(part, Check { is_on: cases >= super::ENOUGH, ..check }, &[]);
        }
    }
}

//! Sorts the recursive fields into families: which lead on, which lead back, which go together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::Role;
use crate::links::Links;
use crate::sites::{Edge, Sites};
use crate::slots::FieldId;

/// The two directions of a list look alike, so only names can tell them apart.
const BACKWARD: [&str; 6] = ["prev", "pred", "parent", "back", "blink", "before"];

/// The edges of one field, among nodes that edges join.
pub struct Strand {
    pub field: FieldId,
    /// Indices into [`Sites::edges`].
    pub edges: Vec<usize>,
}

/// A family whose form is not yet known.
pub struct Candidate {
    pub forward: Vec<Strand>,
    /// The back fields of its nodes, which may belong to another family.
    pub back: Vec<FieldId>,
}

/// The family with the most links comes first.
pub fn choose(sites: &Sites, links: &Links, roles: &mut [Role]) -> Vec<Candidate> {
    let mut judge = Judge { sites, links, marks: vec![0; sites.nodes.len()], stamp: 0 };
    let mut candidates = Vec::new();
    for strands in strands(sites, links.classes) {
        let (back, onward) = judge.split(strands);
        for &edge in back.iter().flat_map(|strand| &strand.edges) {
            roles[sites.edges[edge].link as usize] = Role::Back;
        }
        let back: Vec<FieldId> = back.iter().map(|strand| strand.field).collect();
        let packs = judge.pack(onward).into_iter();
        candidates.extend(packs.map(|forward| Candidate { forward, back: back.clone() }));
    }
    let size = |one: &Candidate| one.forward.iter().map(|s| s.edges.len()).sum::<usize>();
    candidates.sort_by_key(|candidate| Reverse(size(candidate)));
    candidates
}

/// For each set of classes that edges join, its edges by field.
fn strands(sites: &Sites, classes: usize) -> Vec<Vec<Strand>> {
    let mut leaders: Vec<usize> = (0..classes).collect();
    let leader = |leaders: &mut [usize], node: usize| {
        let mut class = sites.nodes[node].class as usize;
        while leaders[class] != class {
            leaders[class] = leaders[leaders[class]];
            class = leaders[class];
        }
        class
    };
    for edge in &sites.edges {
        let (from, to) = (leader(&mut leaders, edge.from), leader(&mut leaders, edge.to));
        leaders[from] = to;
    }
    let mut sets: BTreeMap<usize, BTreeMap<FieldId, Vec<usize>>> = BTreeMap::new();
    for (index, edge) in sites.edges.iter().enumerate() {
        let set = sets.entry(leader(&mut leaders, edge.from)).or_default();
        set.entry(edge.field).or_default().push(index);
    }
    let strand = |(field, edges)| Strand { field, edges };
    sets.into_values().map(|set| set.into_iter().map(strand).collect()).collect()
}

struct Judge<'a> {
    sites: &'a Sites,
    links: &'a Links,
    /// For each node, the stamp of the last count that met it.
    marks: Vec<u32>,
    stamp: u32,
}

impl<'a> Judge<'a> {
    fn edges<'s>(&self, strand: &'s Strand) -> impl Iterator<Item = Edge> + use<'a, 's> {
        let sites = self.sites;
        strand.edges.iter().map(|&edge| sites.edges[edge])
    }

    /// How many different nodes these edges lead to.
    fn targets(&mut self, edges: impl Iterator<Item = Edge>) -> usize {
        self.stamp += 1;
        edges.filter(|e| std::mem::replace(&mut self.marks[e.to], self.stamp) != self.stamp).count()
    }

    /// The fields that mostly answer another, and the rest.
    fn split(&mut self, mut strands: Vec<Strand>) -> (Vec<Strand>, Vec<Strand>) {
        let sites = self.sites;
        let is_answered = |edge: &Edge| sites.answers(*edge).next().is_some();
        strands.sort_by_cached_key(|strand| {
            let answered: Vec<Edge> = self.edges(strand).filter(is_answered).collect();
            let converges = self.targets(answered.iter().copied()) < answered.len()
                || (!answered.is_empty()
                    && self.targets(self.edges(strand)) * 2 <= strand.edges.len());
            let name = self.links.fields[strand.field as usize].path.to_lowercase();
            Reverse((converges, BACKWARD.iter().any(|word| name.contains(word)), strand.field))
        });
        let (mut back, mut onward): (Vec<Strand>, _) = (Vec::new(), Vec::new());
        for strand in strands {
            let leads_on = |edge: &Edge| back.iter().all(|other| other.field != edge.field);
            let answering = self.edges(&strand).filter(|&edge| sites.answers(edge).any(leads_on));
            // The first node of each chain may point back to a header, which proves nothing.
            let is_inner = |edge: &Edge| sites.nodes[edge.to].class == sites.nodes[edge.from].class;
            let evidence = self.edges(&strand).filter(|edge| is_inner(edge) || is_answered(edge));
            // Only the first of several siblings is pointed to by their parent.
            let (answering, evidence) = (answering.count(), evidence.count());
            if answering * 2 > evidence.min(self.targets(self.edges(&strand))) {
                back.push(strand);
            } else {
                onward.push(strand);
            }
        }
        (back, onward)
    }

    /// Fields go together if they lead to different nodes. One that goes over the same nodes again
    /// is a list of its own, or else a cross-reference that belongs to no family.
    fn pack(&mut self, strands: Vec<Strand>) -> Vec<Vec<Strand>> {
        let mut counted: Vec<_> =
            strands.into_iter().map(|strand| (self.targets(self.edges(&strand)), strand)).collect();
        counted.sort_by_key(|(targets, strand)| (Reverse(*targets), strand.field));
        let mut packs = Vec::new();
        while !counted.is_empty() {
            self.stamp += 1;
            let (mut pack, mut later) = (Vec::new(), Vec::new());
            for (targets, strand) in counted {
                let all = strand.edges.len();
                let known = self.edges(&strand).filter(|e| self.marks[e.to] == self.stamp).count();
                let overlaps = known >= 2 && known * 2 > all;
                if overlaps && targets * 10 >= all * 9 {
                    later.push((targets, strand));
                } else if !overlaps || (all - known).min(targets) * 8 >= all.max(16) {
                    self.edges(&strand).for_each(|edge| self.marks[edge.to] = self.stamp);
                    pack.push(strand);
                }
            }
            pack.sort_by_key(|strand| strand.field);
            packs.push(pack);
            counted = later;
        }
        packs
    }
}

//! Walks each family's links depth first, to find its structures and the links that do not fit.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::families::Candidate;
use crate::links::LinkId;
use crate::sites::{Edge, Sites};
use crate::slots::FieldId;
use crate::{Family, Flaw, FlawKind, Form, Member, Recognition, Role, Structure};

/// Links of one kind are mistakes if there are this few, or no more than one in `RARE`.
const FEW: usize = 2;
const RARE: usize = 200;

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Unseen,
    Open,
    Done,
}

#[derive(Clone, Copy, Default)]
struct State {
    visit: Visit,
    is_target: bool,
    /// A link that it answers leads to it, so any other that does is the wrong one.
    is_promised: bool,
    hangs_from: Option<LinkId>,
}

pub fn span(sites: &Sites, candidates: &[Candidate], found: &mut Recognition) {
    let mut states = vec![State::default(); sites.nodes.len()];
    let mut family_of = vec![usize::MAX; sites.edges.len()];
    for (family, candidate) in candidates.iter().enumerate() {
        let edges: Vec<usize> = candidate.forward.iter().flat_map(|s| &s.edges).copied().collect();
        edges.iter().for_each(|&edge| family_of[edge] = family);
        let edges: Vec<Edge> = edges.into_iter().map(|edge| sites.edges[edge]).collect();
        let mut walk = Walk {
            sites,
            candidate,
            family,
            family_of: &family_of,
            states: &mut states,
            found,
            spanning: Vec::new(),
            strays: Vec::new(),
            rings: Vec::new(),
        };
        walk.run(&edges);
    }
}

struct Walk<'a> {
    sites: &'a Sites,
    candidate: &'a Candidate,
    family: usize,
    family_of: &'a [usize],
    states: &'a mut [State],
    found: &'a mut Recognition,
    spanning: Vec<Edge>,
    strays: Vec<(Edge, FlawKind)>,
    /// The edges that return to the first node of a list, each with that list if it has members.
    rings: Vec<(Edge, Option<usize>)>,
}

impl Walk<'_> {
    fn run(&mut self, edges: &[Edge]) {
        let mut nodes: Vec<usize> = edges.iter().flat_map(|edge| [edge.from, edge.to]).collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes.iter().for_each(|&node| self.states[node] = State::default());
        for &edge in edges {
            self.states[edge.to].is_target = true;
            self.states[edge.to].is_promised |= self.answer(edge).is_some();
            self.found.roles[edge.link as usize] = Role::Forward;
        }
        let main = self.main_class(edges);
        // Where all nodes are pointed to, a header or a pointer from outside shows the start.
        nodes.sort_by_key(|&node| {
            let is_main = self.sites.nodes[node].class == main;
            (self.states[node].is_target, is_main, !self.sites.entered[node])
        });
        let mut walks = 0;
        for &node in &nodes {
            if self.states[node].visit == Visit::Unseen {
                self.structure(node, main);
                walks += 1;
            }
        }
        // One ring among many open lists is a mistake, unless its back link agrees.
        let is_usual = self.rings.len() * 2 >= walks;
        for (edge, structure) in std::mem::take(&mut self.rings) {
            if !is_usual && self.answer(edge).is_none() {
                self.strays.push((edge, FlawKind::Cycle));
                continue;
            }
            self.found.roles[edge.link as usize] = Role::Back;
            if let Some(structure) = structure {
                self.found.structures[structure].circular = true;
            }
        }
        let intrusive = nodes.iter().any(|&node| self.sites.nodes[node].embedded);
        let forward = self.candidate.forward.iter().map(|strand| strand.field).collect();
        let (form, back) = (self.form(edges.len()), self.check_answers());
        self.found.families.push(Family { form, forward, back, intrusive });
        for (edge, kind) in std::mem::take(&mut self.strays) {
            self.flaw(edge, kind);
        }
    }

    /// The class of the elements, as against that of their headers.
    fn main_class(&self, edges: &[Edge]) -> u32 {
        let (mut counts, mut last) = (FxHashMap::<u32, (usize, u32)>::default(), None);
        for edge in edges.iter().filter(|edge| edge.from != edge.to) {
            let node = self.sites.nodes[edge.from];
            if last.replace((node.object, node.class)) != Some((node.object, node.class)) {
                let count = counts.entry(node.class).or_default();
                *count = (count.0 + 1, node.object);
            }
        }
        counts.into_iter().max_by_key(|&(class, count)| (count, class)).map_or(0, |most| most.0)
    }

    fn answer(&self, edge: Edge) -> Option<Edge> {
        self.sites.answers(edge).find(|back| self.candidate.back.contains(&back.field)).copied()
    }

    fn is_chain(&self) -> bool {
        let [only] = &self.candidate.forward[..] else { return false };
        !self.found.links.fields[only.field as usize].path.contains("[*]")
    }

    fn structure(&mut self, start: usize, main: u32) {
        let (sites, is_chain, mut ring) = (self.sites, self.is_chain(), None);
        let mut members = vec![Member { object: sites.nodes[start].object, link: None }];
        let mut stack = vec![(start, sites.span(start))];
        self.states[start].visit = Visit::Open;
        while let Some((node, rest)) = stack.last_mut() {
            let Some(index) = rest.find(|&edge| self.family_of[edge] == self.family) else {
                self.states[*node].visit = Visit::Done;
                stack.pop();
                continue;
            };
            let edge = sites.edges[index];
            let target = self.states[edge.to];
            match target.visit {
                Visit::Open if is_chain && edge.to == start => ring = Some(edge),
                Visit::Open => self.strays.push((edge, FlawKind::Cycle)),
                Visit::Unseen if !target.is_promised || self.answer(edge).is_some() => {
                    let link = Some(edge.link);
                    self.states[edge.to] = State { visit: Visit::Open, hangs_from: link, ..target };
                    members.push(Member { object: sites.nodes[edge.to].object, link });
                    self.spanning.push(edge);
                    stack.push((edge.to, sites.span(edge.to)));
                }
                _ => self.strays.push((edge, FlawKind::Shared(None))),
            }
        }
        let first = sites.nodes[start];
        let is_head = is_chain && first.class != main && (first.embedded || ring.is_some());
        let header = is_head.then(|| members.remove(0).object);
        let index = (!members.is_empty()).then_some(self.found.structures.len());
        self.rings.extend(ring.map(|edge| (edge, index)));
        if let Some(first) = members.first_mut() {
            first.link = None;
            self.found.structures.push(Structure {
                family: self.family,
                header,
                circular: false,
                members,
            });
        }
    }

    fn form(&self, edges: usize) -> Form {
        let cycles = self.strays.iter().filter(|(_, kind)| *kind == FlawKind::Cycle).count();
        let is_rare = |count: usize| count <= FEW.max(edges / RARE);
        match (is_rare(cycles), is_rare(self.strays.len() - cycles)) {
            (false, _) => Form::Graph,
            (true, false) => Form::Dag,
            (true, true) if self.is_chain() => Form::List,
            (true, true) => Form::Tree,
        }
    }

    /// Blames the exceptions among fields that are mostly answered. Gives the fields that answer.
    fn check_answers(&mut self) -> Vec<FieldId> {
        let mut balance: FxHashMap<FieldId, i64> = FxHashMap::default();
        let (mut answers, mut silent) = (FxHashSet::default(), Vec::new());
        for &edge in &self.spanning {
            let answer = self.answer(edge);
            *balance.entry(edge.field).or_default() += if answer.is_some() { 1 } else { -2 };
            match answer {
                Some(answer) => drop(answers.insert((edge.field, answer.field))),
                None => silent.push(edge),
            }
        }
        answers.retain(|(forward, _)| balance[forward] >= 0);
        let back: FxHashSet<FieldId> = answers.into_iter().map(|(_, back)| back).collect();
        for edge in silent.into_iter().filter(|edge| balance[&edge.field] >= 0) {
            match self.sites.out(edge.to).iter().find(|other| back.contains(&other.field)) {
                Some(&astray) => self.strays.push((astray, FlawKind::Astray(edge.link))),
                None => self.strays.push((edge, FlawKind::Unanswered)),
            }
        }
        let mut back = Vec::from_iter(back);
        back.sort_unstable();
        back
    }

    fn flaw(&mut self, edge: Edge, kind: FlawKind) {
        let kind = match kind {
            FlawKind::Shared(_) => FlawKind::Shared(self.states[edge.to].hangs_from),
            other => other,
        };
        let (link, family) = (self.found.links[edge.link], Some(self.family));
        let flaw = Flaw { kind, object: link.from, bit: link.bit, target: Some(link.to), family };
        self.found.flaws.push(flaw);
    }
}

//! The links that can repeat without end, as a graph over nodes. One object may be several nodes.

use std::ops::Range;

use heapwright_heap::{Heap, Schema, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Role;
use crate::links::{Link, LinkId, Links};
use crate::slots::FieldId;

/// Fewer links than this from one type to another do not show that the two are recursive.
const EVIDENCE: usize = 4;
/// How many of an object's links are searched for one that points back.
const SEARCHED: usize = 16;

#[derive(Clone, Copy)]
pub struct Node {
    pub object: u32,
    pub class: u32,
    pub embedded: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub link: LinkId,
    pub field: FieldId,
}

pub struct Sites {
    pub nodes: Vec<Node>,
    /// In order of source. None leads to a sentinel.
    pub edges: Vec<Edge>,
    /// For each node, whether a link that is not an edge leads to it.
    pub entered: Vec<bool>,
    starts: Vec<u32>,
}

impl Sites {
    pub fn join(schema: &Schema, heap: &Heap, links: &Links, roles: &mut [Role]) -> Sites {
        let (mut nodes, mut first) = (Vec::new(), Vec::new());
        for object in 0..heap.objects.len() as u32 {
            first.push(nodes.len());
            let sites = links.layout(object).sites.iter();
            nodes.extend(sites.map(|s| Node { object, class: s.class, embedded: s.embedded }));
        }
        let recursive = recursive_fields(heap, links);
        let (mut edges, mut entered) = (Vec::new(), vec![false; nodes.len()]);
        for (id, link) in (0..).zip(&links.all) {
            let Some((from, to)) = ends(schema, heap, links, link) else { continue };
            let (from, to) = (first[link.from as usize] + from, first[link.to as usize] + to);
            if recursive[link.field as usize] {
                edges.push(Edge { from, to, link: id, field: link.field });
            } else {
                entered[to] = true;
            }
        }
        drop_end_marks(&mut edges, links.fields.len(), roles);
        edges.sort_by_key(|edge| edge.from);
        let mut sites = Sites { nodes, edges, entered, starts: Vec::new() };
        sites.index();
        sites.drop_sentinels(schema.symbols.len(), roles);
        sites
    }

    fn index(&mut self) {
        self.starts = vec![0; self.nodes.len() + 1];
        self.edges.iter().for_each(|edge| self.starts[edge.from + 1] += 1);
        (0..self.nodes.len()).for_each(|node| self.starts[node + 1] += self.starts[node]);
    }

    pub fn span(&self, node: usize) -> Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    pub fn out(&self, node: usize) -> &[Edge] {
        &self.edges[self.span(node)]
    }

    /// The edges that run straight back along this one, through another field.
    pub fn answers(&self, edge: Edge) -> impl Iterator<Item = &Edge> {
        let near = self.out(edge.to).iter().take(SEARCHED * SEARCHED + SEARCHED);
        near.filter(move |back| back.to == edge.from && back.field != edge.field)
    }

    /// A sentinel leads next to nowhere, yet many point to it.
    fn drop_sentinels(&mut self, globals: usize, roles: &mut [Role]) {
        let mut arrivals = vec![(0u32, None, false); self.nodes.len()];
        for edge in self.edges.iter().filter(|edge| edge.from != edge.to) {
            let (count, field, is_varied) = &mut arrivals[edge.to];
            *count += 1;
            *is_varied |= field.replace(edge.field).is_some_and(|other| other != edge.field);
        }
        let is_sentinel = |(node, &(count, _, is_varied)): (usize, &(u32, _, bool))| {
            let exits = self.out(node).iter().filter(|edge| edge.to != node).count();
            let is_global = (self.nodes[node].object as usize) < globals;
            match exits {
                0 => count >= if is_global || !self.out(node).is_empty() { 2 } else { 3 },
                1 => {
                    count >= 4 && is_varied && (is_global || count as usize > self.nodes.len() / 4)
                }
                _ => false,
            }
        };
        let sentinels: Vec<bool> = arrivals.iter().enumerate().map(is_sentinel).collect();
        for edge in self.edges.iter().filter(|edge| sentinels[edge.to]) {
            roles[edge.link as usize] = Role::Sentinel;
        }
        self.edges.retain(|edge| !sentinels[edge.to] && !sentinels[edge.from]);
        self.index();
    }
}

/// Where several nodes point to themselves through one field, that is how it says null.
fn drop_end_marks(edges: &mut Vec<Edge>, fields: usize, roles: &mut [Role]) {
    let mut loops = vec![0; fields];
    edges.iter().filter(|e| e.from == e.to).for_each(|edge| loops[edge.field as usize] += 1);
    for edge in edges.extract_if(.., |edge| edge.from == edge.to && loops[edge.field as usize] > 1)
    {
        roles[edge.link as usize] = Role::Sentinel;
    }
}

/// The sites that a link joins, each counted within its object.
fn ends(schema: &Schema, heap: &Heap, links: &Links, link: &Link) -> Option<(usize, usize)> {
    let (source, target) = (links.layout(link.from), links.layout(link.to));
    let slot = source.slot_at(link.bit).filter(|_| !heap.objects[link.to as usize].freed)?;
    // A pointer to a pointer, as `pprev` is, means the node that holds that pointer.
    let is_indirect = slot.pointee.is_some_and(|ty| schema.types.pointee(ty).is_some());
    let held = target.slot_at(link.offset.saturating_mul(8)).filter(|_| is_indirect);
    let to = target.site_at(held.map_or(link.offset, |held| held.node))?;
    let is_inner = links.fields[link.field as usize].recursive || target.sites[to].embedded;
    Some((source.site_at(if is_inner { slot.node } else { slot.element })?, to))
}

#[derive(Default)]
struct Traffic {
    links: usize,
    /// Links to an object that the field had not yet led to, and that does not point back.
    owning: usize,
}

/// For each field, whether it is declared to be recursive or is seen to be: a `void *` to the
/// owner's type, or a step on a round trip through other types, such as an array of children.
fn recursive_fields(heap: &Heap, links: &Links) -> Vec<bool> {
    let mut recursive: Vec<bool> = links.fields.iter().map(|field| field.recursive).collect();
    let mut traffic: FxHashMap<(FieldId, TypeId), Traffic> = FxHashMap::default();
    let (mut totals, mut last) = (vec![0; recursive.len()], vec![None; heap.objects.len()]);
    for link in links.all.iter().filter(|link| !recursive[link.field as usize]) {
        let is_new = last[link.to as usize].replace(link.field) != Some(link.field);
        let is_answered = links.of(link.to).take(SEARCHED).any(|back| links[back].to == link.from);
        let seen = traffic.entry((link.field, heap.objects[link.to as usize].ty)).or_default();
        seen.links += 1;
        seen.owning += usize::from(is_new && !is_answered);
        totals[link.field as usize] += 1;
    }
    let owner = |field: FieldId| links.fields[field as usize].record;
    let owns = |seen: &Traffic| seen.owning >= EVIDENCE && seen.owning * 2 > seen.links;
    let mut owned: FxHashMap<TypeId, Vec<TypeId>> = FxHashMap::default();
    for (&(field, target), _) in traffic.iter().filter(|(_, seen)| owns(seen)) {
        owned.entry(owner(field)).or_default().push(target);
    }
    for (&(field, target), seen) in &traffic {
        let returns = target == owner(field) || (owns(seen) && leads(&owned, target, owner(field)));
        recursive[field as usize] |= returns && seen.links * 8 >= totals[field as usize];
    }
    recursive
}

fn leads(owned: &FxHashMap<TypeId, Vec<TypeId>>, from: TypeId, to: TypeId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
    while let Some(ty) = pending.pop() {
        if seen.insert(ty) {
            pending.extend(owned.get(&ty).into_iter().flatten());
        }
    }
    seen.contains(&to)
}

//! Hangs each object from one link, so that whatever is folded together is a piece of a tree.

use std::collections::VecDeque;

use heapwright_dump::Cut;
use heapwright_heap::Kind;
use heapwright_recognise::{LinkId, Links, Recognition, Role, is_text};

use crate::regions::Regions;
use crate::survey::pins;
use crate::{NONE, some};

/// Each column has an entry for every object.
pub struct Forest {
    /// The link that it hangs from.
    pub parent: Vec<LinkId>,
    /// The structure in which it hangs, or of which it is the first.
    pub structure: Vec<u32>,
    /// It is not a function, a string in its holder, or something to which nothing leads.
    pub is_shown: Vec<bool>,
    /// The objects that are shown, parents first.
    pub order: Vec<u32>,
    pub tops: Vec<u32>,
}

impl Forest {
    pub fn grow(cut: &Cut, found: &Recognition, regions: &Regions) -> Forest {
        let count = cut.addresses.len();
        let mut forest = Forest {
            parent: vec![NONE; count],
            structure: vec![NONE; count],
            is_shown: vec![false; count],
            order: Vec::with_capacity(count),
            tops: Vec::new(),
        };
        forest.adopt_structures(found);
        let mut grower = Grower { forest, cut, found, regions, top_of: vec![NONE; count] };
        let is_pointed_to = pointed_to(&found.links, count);
        let (types, heap) = (&cut.schema.types, &cut.instance.heap);
        let is_code =
            |&o: &u32| matches!(types[heap.objects[o as usize].ty].kind, Kind::Function(_));
        let is_content = |&object: &u32| {
            let held = &heap.objects[object as usize];
            held.size > 0 && !held.freed && !is_text(types, held)
        };
        let rest = (0..count as u32).filter(is_content);
        let sources = rest.clone().filter(|&object| !is_pointed_to[object as usize]);
        let pinned = pins(cut).map(|(_, object)| object).filter(|object| !is_code(object));
        let blank = found.links.all.iter().map(|link| link.to);
        pinned.chain(sources).chain(rest).chain(blank).for_each(|start| grower.grow_from(start));
        let mut forest = grower.forest;
        forest.tops.retain(|&top| forest.parent[top as usize] == NONE);
        forest.arrange(&found.links);
        forest
    }

    /// An object stays with the first structure that has it.
    fn adopt_structures(&mut self, found: &Recognition) {
        for (index, structure) in (0..).zip(&found.structures) {
            for id in structure.members.iter().filter_map(|member| member.link) {
                let (from, to) = (found.links[id].from as usize, found.links[id].to as usize);
                let is_free = self.structure[to] == NONE && from != to;
                if is_free && [NONE, index].contains(&self.structure[from]) {
                    (self.structure[from], self.structure[to], self.parent[to]) =
                        (index, index, id);
                }
            }
        }
    }

    fn arrange(&mut self, links: &Links) {
        let mut stack: Vec<u32> = self.tops.iter().rev().copied().collect();
        while let Some(object) = stack.pop() {
            self.order.push(object);
            self.is_shown[object as usize] = true;
            stack.extend(self.children(links, object).rev());
        }
    }

    pub fn children<'a>(
        &'a self,
        links: &'a Links,
        object: u32,
    ) -> impl DoubleEndedIterator<Item = u32> + 'a {
        links.of(object).filter(|&id| self.carries(links, id)).map(|id| links[id].to)
    }

    pub fn carries(&self, links: &Links, link: LinkId) -> bool {
        self.parent[links[link].to as usize] == link
    }

    pub fn holder(&self, links: &Links, object: u32) -> Option<u32> {
        some(self.parent[object as usize]).map(|link| links[link].from)
    }

    /// Whether it hangs from another member of its own structure.
    pub fn is_inner(&self, links: &Links, object: u32) -> bool {
        let own = self.structure[object as usize];
        own != NONE && self.holder(links, object).is_some_and(|o| self.structure[o as usize] == own)
    }
}

fn pointed_to(links: &Links, count: usize) -> Vec<bool> {
    let mut is_pointed_to = vec![false; count];
    links.all.iter().for_each(|link| is_pointed_to[link.to as usize] = true);
    is_pointed_to
}

struct Grower<'a> {
    forest: Forest,
    cut: &'a Cut,
    found: &'a Recognition,
    regions: &'a Regions,
    /// The top of the walk that reached each object.
    top_of: Vec<u32>,
}

impl Grower<'_> {
    /// Breadth first, from the head of the structure that holds `start`.
    fn grow_from(&mut self, start: u32) {
        let (links, mut top) = (&self.found.links, start);
        if self.top_of[start as usize] != NONE {
            return;
        }
        while let Some(holder) = self.forest.holder(links, top) {
            top = holder;
        }
        self.forest.tops.push(top);
        self.top_of[top as usize] = top;
        let (mut queue, mut weak) = (VecDeque::from([top]), VecDeque::new());
        while !(queue.is_empty() && weak.is_empty()) {
            let Some(object) = queue.pop_front() else {
                queue.extend(weak.pop_front().and_then(|link| self.attach(link, top)));
                continue;
            };
            for link in links.of(object) {
                match self.found.roles[link as usize] {
                    Role::Sentinel if self.is_global(links[link].to) => {}
                    Role::Back | Role::Sentinel => weak.push_back(link),
                    _ if self.regions.intrudes(&links[link]) => weak.push_back(link),
                    _ => queue.extend(self.attach(link, top)),
                }
            }
        }
    }

    /// Hangs a link's target from it, if that is free. Gives the target if it is still to be walked.
    fn attach(&mut self, link: LinkId, top: u32) -> Option<u32> {
        let to = self.found.links[link].to;
        let (parent, reached) = (self.forest.parent[to as usize], self.top_of[to as usize]);
        if parent != NONE && parent != link {
            return None;
        }
        if reached == NONE {
            (self.forest.parent[to as usize], self.top_of[to as usize]) = (link, top);
            return Some(to);
        }
        // An earlier walk may have begun at something that this one holds.
        let leads_on = self.found.roles[link as usize] != Role::Back;
        if to != top && leads_on && !self.is_global(to) {
            self.forest.parent[to as usize] = link;
        }
        None
    }

    fn is_global(&self, object: u32) -> bool {
        (object as usize) < self.cut.schema.symbols.len()
    }
}

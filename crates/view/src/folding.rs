//! Nests a heap's objects in groups, each small enough to take in when it is opened.
//!
//! The object at each fault stands alone, and the forest is cut there and at the far end of the
//! wrong link. What remains are the fewest pieces that are sound.

use std::cmp::Reverse;
use std::collections::VecDeque;

use heapwright_recognise::Form;

use crate::faults::Fault;
use crate::survey::Survey;
use crate::{NONE, some};

/// How many faults are laid bare from the start. The others are counted on their groups.
const EXPOSED: usize = 8;
/// What an opened group shows at most: pieces side by side, one above another, and tree nodes.
const ACROSS: usize = 5;
const DOWN: usize = 10;
const CROWN: usize = 7;
/// A tree with a longer path is opened along that path, as a list is.
const DEEP: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The head and all that hangs from it.
    Subtree,
    /// `count` objects along a chain, from the one at `first`, with what they hold.
    Run { first: u32, count: u32 },
    /// `count` subtrees, from the head's to that of `last`.
    Bundle { last: u32, count: u32 },
}

#[derive(Clone, Debug)]
pub struct Group {
    pub parent: u32,
    /// Its first object.
    pub head: u32,
    pub extent: Extent,
    /// At any depth.
    pub objects: u32,
    pub faults: u32,
    /// How many of its objects are new or changed.
    pub changes: u32,
}

/// What hangs from an object, short of the cuts.
#[derive(Clone, Copy)]
pub(crate) struct Subtree {
    pub objects: u32,
    /// Those in its own structure.
    pub members: u32,
    /// The heaviest child in its own structure, and the length of the chain of these.
    next: u32,
    length: u32,
    /// The head of the largest other structure in it.
    pub nested: u32,
    /// A piece of its structure was cut from it, or it was cut from one.
    pub is_segment: bool,
    is_cut: bool,
}

pub struct Folding<'a> {
    pub(crate) survey: &'a Survey,
    /// That of each family, without the faults.
    pub(crate) forms: Vec<Form>,
    pub faults: Vec<Fault>,
    /// How many further faults there are.
    pub untold: usize,
    /// Parents come first. Group 0 is the heap, and is always open.
    pub(crate) groups: Vec<Group>,
    /// The innermost group of each object.
    pub(crate) group_of: Vec<u32>,
    pub(crate) subtrees: Vec<Subtree>,
    /// Groups that are still empty, with the chain or the heads that each stands for.
    pending: VecDeque<(u32, Vec<u32>)>,
}

impl<'a> Folding<'a> {
    /// Without a `form`, each structure is held to the one that it nearly has.
    pub fn new(survey: &'a Survey, form: Option<Form>) -> Folding<'a> {
        let (faults, untold) = survey.faults_under(form);
        let count = survey.cut.addresses.len();
        let leaf = Subtree {
            objects: 1,
            members: 1,
            next: NONE,
            length: 1,
            nested: NONE,
            is_segment: false,
            is_cut: false,
        };
        let mut folding = Folding {
            survey,
            forms: survey.found.forms(form),
            faults,
            untold,
            groups: Vec::new(),
            group_of: vec![NONE; count],
            subtrees: vec![leaf; count],
            pending: VecDeque::new(),
        };
        folding.add(NONE, 0, Extent::Subtree, Vec::new());
        folding.pending.clear();
        folding.fill_top();
        while let Some((group, objects)) = folding.pending.pop_front() {
            match folding.groups[group as usize] {
                Group { extent: Extent::Subtree, head, .. } => folding.open(head, group),
                Group { extent: Extent::Run { first, .. }, .. } => {
                    folding.chain(&objects, first, group)
                }
                _ => folding.siblings(&objects, group),
            }
        }
        folding.tally();
        folding
    }

    fn fill_top(&mut self) {
        let forest = &self.survey.forest;
        let exposed = self.faults.iter().take(EXPOSED);
        let alone: Vec<u32> = exposed.clone().map(|fault| fault.object).collect();
        let mut cuts: Vec<u32> = exposed.filter_map(|f| f.target).chain(alone.clone()).collect();
        cuts.retain(|&object| forest.is_shown[object as usize]);
        cuts.sort_unstable();
        cuts.dedup();
        cuts.iter().for_each(|&object| self.subtrees[object as usize].is_cut = true);
        self.measure();

        let mut tops = forest.tops.clone();
        tops.retain(|top| !cuts.contains(top));
        // Variables that hold nothing would crowd out what does.
        let is_idle = |&top: &u32| self.survey.links().of(top).is_empty();
        let (mut idle, busy): (Vec<u32>, Vec<u32>) = tops.iter().partition(|top| is_idle(top));
        if !busy.is_empty() || !cuts.is_empty() {
            tops = busy;
        } else {
            idle.clear();
        }
        if tops.len() > DOWN + 2 {
            tops.sort_by_key(|&top| Reverse(self.subtree(top).objects));
            idle.splice(0..0, tops.split_off(DOWN));
        }
        self.bundle(&idle, 0);
        for top in tops.into_iter().chain(cuts) {
            let children: Vec<u32> = self.children(top).collect();
            if alone.contains(&top) {
                self.group_of[top as usize] = 0;
                children.iter().for_each(|&child| self.subtrees[child as usize].is_segment = true);
                match children.len() {
                    0..=2 => self.siblings(&children, 0),
                    _ => self.bundle(&children, 0),
                }
            } else if self.is_plain(top) && children.len() <= DOWN {
                self.open(top, 0);
            } else {
                self.item(top, 0);
            }
        }
    }

    fn measure(&mut self) {
        let (forest, links) = (&self.survey.forest, self.survey.links());
        for &object in forest.order.iter().rev() {
            let Some(holder) = forest.holder(links, object) else { continue };
            let (own, mut above) = (self.subtree(object), self.subtree(holder));
            let is_kin = self.is_kin(holder, object);
            let weight = |other: u32| some(other).map_or(0, |other| self.subtree(other).objects);
            above.is_segment |= is_kin && (own.is_cut || own.is_segment);
            if !own.is_cut {
                above.objects += own.objects;
                above.members += if is_kin { own.members } else { 0 };
                if is_kin && own.objects > weight(above.next) {
                    (above.next, above.length) = (object, own.length + 1);
                }
                let nested = if is_kin || self.is_plain(object) { own.nested } else { object };
                if weight(nested) > weight(above.nested) {
                    above.nested = nested;
                }
            }
            self.subtrees[object as usize].is_segment |= is_kin && own.is_cut;
            self.subtrees[holder as usize] = above;
        }
    }

    pub(crate) fn subtree(&self, object: u32) -> Subtree {
        self.subtrees[object as usize]
    }

    /// Whether a child goes on with its holder's structure, or with its lack of one.
    fn is_kin(&self, holder: u32, child: u32) -> bool {
        let structure = &self.survey.forest.structure;
        structure[holder as usize] == structure[child as usize]
            && self.survey.regions.headed_by(child).is_none()
    }

    fn is_plain(&self, object: u32) -> bool {
        self.survey.family(object).is_none() && self.survey.regions.headed_by(object).is_none()
    }

    fn children(&self, object: u32) -> impl Iterator<Item = u32> {
        let all = self.survey.forest.children(self.survey.links(), object);
        all.filter(|&child| !self.subtree(child).is_cut)
    }

    fn add(&mut self, parent: u32, head: u32, extent: Extent, objects: Vec<u32>) {
        self.pending.push_back((self.groups.len() as u32, objects));
        self.groups.push(Group { parent, head, extent, objects: 0, faults: 0, changes: 0 });
    }

    /// Puts an object, with what hangs from it, in a group as one box.
    fn item(&mut self, object: u32, group: u32) {
        match self.subtree(object).objects {
            1 => self.group_of[object as usize] = group,
            _ => self.add(group, object, Extent::Subtree, Vec::new()),
        }
    }

    /// Puts the first level of an object's subtree in a group.
    fn open(&mut self, head: u32, group: u32) {
        let (family, subtree) = (self.survey.family(head), self.subtree(head));
        if family.is_some_and(|family| family.form == Form::List) || subtree.length > DEEP {
            let chain = std::iter::successors(Some(head), |&at| some(self.subtree(at).next));
            return self.chain(&chain.collect::<Vec<_>>(), 0, group);
        }
        let (mut crown, mut level) = (vec![head], 0);
        while family.is_some() && level < crown.len() {
            let kin =
                |&at: &u32| self.children(at).filter(|&c| self.is_kin(at, c)).collect::<Vec<_>>();
            let below: Vec<u32> = crown[level..].iter().flat_map(kin).collect();
            if crown.len() + below.len() > CROWN {
                break;
            }
            level = crown.len();
            crown.extend(below);
        }
        for &object in &crown {
            self.group_of[object as usize] = group;
            let rest: Vec<u32> = self.children(object).filter(|c| !crown.contains(c)).collect();
            self.siblings(&rest, group);
        }
    }

    fn chain(&mut self, chain: &[u32], first: u32, group: u32) {
        let size = piece_size(chain.len(), ACROSS);
        for (first, piece) in (first..).step_by(size).zip(chain.chunks(size)) {
            let &[object] = piece else {
                let extent = Extent::Run { first, count: piece.len() as u32 };
                self.add(group, piece[0], extent, piece.into());
                continue;
            };
            self.group_of[object as usize] = group;
            let next = self.subtree(object).next;
            let held: Vec<u32> = self.children(object).filter(|&child| child != next).collect();
            self.siblings(&held, group);
        }
    }

    fn siblings(&mut self, heads: &[u32], group: u32) {
        for piece in heads.chunks(piece_size(heads.len(), DOWN)) {
            self.bundle(piece, group);
        }
    }

    fn bundle(&mut self, heads: &[u32], group: u32) {
        match *heads {
            [] => {}
            [only] => self.item(only, group),
            [head, .., last] => {
                let extent = Extent::Bundle { last, count: heads.len() as u32 };
                self.add(group, head, extent, heads.into());
            }
        }
    }

    fn tally(&mut self) {
        for &object in &self.survey.forest.order {
            let group = &mut self.groups[self.group_of[object as usize] as usize];
            group.objects += 1;
            group.changes += u32::from(self.survey.is_marked(object));
        }
        for group in self.faults.iter().filter_map(|f| some(self.group_of[f.object as usize])) {
            self.groups[group as usize].faults += 1;
        }
        for index in (1..self.groups.len()).rev() {
            let Group { parent, objects, faults, changes, .. } = self.groups[index];
            let parent = &mut self.groups[parent as usize];
            parent.objects += objects;
            parent.faults += faults;
            parent.changes += changes;
        }
    }
}

/// The least round size, 1 or from 5 up, at which `count` things make no more than `most` pieces.
fn piece_size(count: usize, most: usize) -> usize {
    let round = (0..9).flat_map(|power| [5, 10, 20].map(|digits| digits * 10usize.pow(power)));
    [1].into_iter().chain(round).find(|size| count <= size * most).unwrap_or(count)
}

//! Walks a predicate from every instance of a class in a Java heap.
//!
//! An instance that the walk from another owns is a part of that structure, and none of its own.

use heapwright_dump::objects::{Object, Objects};
use heapwright_heap::{Halt, TypeId, Types};

use crate::code::Code;
use crate::walk::objects::bits;
use crate::walk::outcome::{Gap, Outcome, Question};
use crate::walk::{Footprint, Walker};

/// Further instances that fail are only counted.
const MAX_FAILING: usize = 1000;

#[derive(Default)]
pub struct Census {
    /// How many structures there are, how many of them fail, and how many could not be judged.
    pub structures: u64,
    pub failures: u64,
    pub unjudged: u64,
    /// How many objects they own.
    pub objects: u64,
    /// The first of those that fail, or else the largest.
    pub samples: Vec<(u64, Outcome)>,
    pub gaps: Vec<Gap>,
    pub halt: Option<Halt>,
}

/// A walk, as far as it is counted.
struct Tally {
    position: u64,
    objects: u32,
    fails: bool,
    has_gaps: bool,
}

fn has(set: &Footprint, position: u64) -> bool {
    set.covers(position * 8..position * 8 + 8)
}

pub fn take(question: Question, code: &Code, objects: &dyn Objects, class: TypeId) -> Census {
    let types = &question.spec.schema.types;
    let is_member = Vec::from_iter(types.ids().map(|ty| types.extends(ty, class)));
    let is_instance = |object: &Object| is_member.get(object.ty.index()) == Some(&true);
    let links = Links::find(types, objects, class, &is_instance);
    let (mut census, mut walker) = (Census::default(), Walker::new(question, code));
    let (mut inner, mut tallies, mut largest) = (Footprint::default(), Vec::new(), None);
    let (mut failing, mut gaps) = (Vec::new(), Vec::<(u64, Gap)>::new());
    let turns = (0..links.turns()).flat_map(|turn| {
        let links = &links;
        objects.all().filter(move |object| is_instance(object) && links.turn(object) == turn)
    });
    for object in turns {
        let Object { address, position, .. } = object;
        if has(&inner, position) {
            continue;
        }
        let mut outcome = walker.run_again(&[address.into()]);
        walker.footprint.move_into(&mut inner, position);
        let (fails, has_gaps) = (!outcome.faults.is_empty(), !outcome.gaps.is_empty());
        tallies.push(Tally { position, objects: outcome.objects as u32, fails, has_gaps });
        for gap in std::mem::take(&mut outcome.gaps) {
            if gaps.iter().filter(|(_, known)| known.span == gap.span).count() < MAX_FAILING / 100 {
                gaps.push((position, gap.clone()));
            }
            outcome.gaps.push(gap);
        }
        census.halt = outcome.halt;
        if fails && failing.len() < MAX_FAILING {
            failing.push((object, outcome));
        } else if !fails
            && largest.as_ref().is_none_or(|(_, of): &(u64, Outcome)| of.objects < outcome.objects)
        {
            largest = Some((address, outcome));
        }
        if census.halt.is_some() {
            break;
        }
    }
    let mut unsampled = None;
    for tally in tallies.iter().filter(|tally| !has(&inner, tally.position)) {
        census.structures += 1;
        census.failures += u64::from(tally.fails);
        census.unjudged += u64::from(tally.has_gaps && !tally.fails);
        census.objects += u64::from(tally.objects);
        unsampled = unsampled.or(tally.fails.then_some(tally.position));
    }
    failing.retain(|(object, _)| !has(&inner, object.position));
    if let Some(position) = unsampled.filter(|_| failing.is_empty()) {
        let object = objects.all().find(|object| object.position == position);
        failing.extend(object.map(|object| (object, walker.run_again(&[object.address.into()]))));
    }
    census.samples =
        failing.into_iter().map(|(object, outcome)| (object.address, outcome)).collect();
    census.samples.extend(largest.filter(|_| census.failures == 0));
    // The parts of a structure may have been tried before the whole, and their gaps are not its own.
    census.gaps = gaps.into_iter().filter(|_| census.unjudged > 0).map(|(_, gap)| gap).collect();
    census
}

/// Where instances link to each other, the likeliest heads are walked first.
#[derive(Default)]
struct Links {
    are_linked: bool,
    /// The instances that another one, or an array, refers to; and those that anything else does.
    followers: Footprint,
    entries: Footprint,
}

impl Links {
    fn find(
        types: &Types,
        objects: &dyn Objects,
        class: TypeId,
        is_instance: &dyn Fn(&Object) -> bool,
    ) -> Links {
        let mut links = Links::default();
        let is_kin = |target: Object| {
            let element = types.element(target.ty).and_then(|element| types.pointee(element));
            is_instance(&target) || element.is_some_and(|element| types.extends(element, class))
        };
        for object in objects.all().filter(is_instance) {
            objects.links(&object, &mut |_, word| {
                links.are_linked |= objects.locate(word).is_some_and(is_kin)
            });
            if links.are_linked {
                break;
            }
        }
        for holder in objects.all().take_while(|_| links.are_linked) {
            let is_inner = is_instance(&holder) || types.element(holder.ty).is_some();
            let set = if is_inner { &mut links.followers } else { &mut links.entries };
            objects.links(&holder, &mut |_, word| {
                let target = objects.locate(word).filter(is_instance);
                target.into_iter().for_each(|target| _ = set.claim(bits(&target, 0..1)));
            });
        }
        links
    }

    fn turns(&self) -> usize {
        if self.are_linked { 3 } else { 1 }
    }

    fn turn(&self, object: &Object) -> usize {
        match has(&self.followers, object.position) {
            false => 0,
            true if has(&self.entries, object.position) => 1,
            true => 2,
        }
    }
}

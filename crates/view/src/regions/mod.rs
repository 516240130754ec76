//! The sets of objects that a shape file names: instances of its predicates and of its patterns.

mod patterns;
mod predicates;

use heapwright_dump::{Argument, Dump, Reader};
use heapwright_heap::{Budget, Halt, TypeId};
use heapwright_machine::ir::Module;
use heapwright_recognise::Link;
use heapwright_shape::ir::PredId;
use heapwright_shape::{Spec, pattern};
use rustc_hash::FxHashMap;

use crate::survey::Survey;

/// What to look for.
pub struct Shapes<'a> {
    pub spec: &'a Spec,
    /// Without one, each predicate that no other calls.
    pub pred: Option<PredId>,
    /// The roots that the user named, which a predicate of as many parameters is given.
    pub arguments: &'a [Argument],
    /// The real code, if the shape file calls any, with the unit of each of its functions.
    pub module: Option<(&'a Module, &'a [usize])>,
    pub budget: &'a Budget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Pattern,
    Valid,
    Broken,
    /// Part of the predicate could not be checked.
    Unsure,
}

pub struct Region {
    pub name: String,
    pub head: u32,
    pub objects: usize,
    pub standing: Standing,
}

#[derive(Default)]
pub struct Regions {
    list: Vec<Region>,
    /// The first region that starts at an object.
    by_head: FxHashMap<u32, usize>,
    /// For each object, the smallest region that has it, and whether a predicate owns it.
    holders: Vec<(Option<u32>, bool)>,
}

/// Finds what a shape file names, and then the JDK's collections.
pub fn find(
    shapes: Option<&Shapes>,
    survey: &mut Survey,
    (reader, dump): (&mut Reader, &Dump),
    budget: &Budget,
) -> Result<(), Halt> {
    survey.regions.holders = vec![(None, false); survey.cut.addresses.len()];
    if let Some(shapes) = shapes {
        predicates::find(shapes, survey, reader, dump)?;
        patterns::find(&shapes.spec.patterns, survey, budget)?;
    }
    if survey.types().is_java() {
        patterns::find_built_in(&pattern::of_jdk(reader.program()), survey, budget)?;
    }
    Ok(())
}

impl Regions {
    fn add(&mut self, region: Region, members: &[u32]) {
        let index = self.list.len();
        for &member in members {
            let (holder, is_judged) = &mut self.holders[member as usize];
            if holder.is_none_or(|other| self.list[other as usize].objects > region.objects) {
                *holder = Some(index as u32);
            }
            *is_judged |= matches!(region.standing, Standing::Valid | Standing::Broken);
        }
        self.by_head.entry(region.head).or_insert(index);
        self.list.push(region);
    }

    pub fn headed_by(&self, object: u32) -> Option<&Region> {
        self.by_head.get(&object).map(|&region| &self.list[region])
    }

    /// Whether a predicate has said all that there is to say of this object's links.
    pub fn judges(&self, object: u32) -> bool {
        self.holders.get(object as usize).is_some_and(|holder| holder.1)
    }

    /// Whether a link enters a region from outside, past its head.
    pub fn intrudes(&self, link: &Link) -> bool {
        let Some(&(Some(region), _)) = self.holders.get(link.to as usize) else { return false };
        self.list[region as usize].head != link.to
            && self.holders[link.from as usize].0 != Some(region)
    }
}

/// Each object that is or holds a `ty`, with the offset, parents first.
fn instances(survey: &Survey, ty: TypeId) -> Vec<(u32, u64)> {
    let (mut offsets, mut found) = (FxHashMap::default(), Vec::new());
    for &object in survey.forest.order.iter().filter(|&&object| !survey.object(object).freed) {
        let held = survey.object(object);
        let find = || match survey.types() {
            types if types.is_java() => Vec::from_iter(types.extends(held.ty, ty).then_some(0)),
            types => types.offsets_of(ty, held.ty, held.size.into()),
        };
        let offsets = offsets.entry((held.ty, held.size)).or_insert_with(find);
        found.extend(offsets.iter().map(|&offset| (object, offset)));
    }
    found
}

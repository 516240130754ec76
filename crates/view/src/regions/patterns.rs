//! Follows each pattern's paths, and reports objects that two groups share without nesting.

use heapwright_heap::{Budget, Halt, Kind, Repr, Scalar, TypeId, Types, address};
use heapwright_shape::pattern::Pattern;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Region, Standing, instances};
use crate::faults::Fault;
use crate::survey::Survey;

/// A pointer: its object, and its position there.
type Pointer = (u32, u32);

/// Where a path has come to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    object: u32,
    offset: u64,
    ty: TypeId,
}

struct Group<'a> {
    pattern: &'a Pattern,
    head: u32,
    /// Each with the pointer by which it was first reached.
    members: FxHashMap<u32, Option<Pointer>>,
}

pub fn find(patterns: &[Pattern], survey: &mut Survey, budget: &Budget) -> Result<(), Halt> {
    let groups = groups(patterns, survey, budget)?;
    survey.faults.extend(sharing(survey, &groups));
    groups.into_iter().for_each(|group| add(group.pattern.name.clone(), group, survey));
    Ok(())
}

/// These yield to what a shape file names, and go by their heads' own classes. Empty collections
/// share their arrays, so sharing is no fault.
pub fn find_built_in(
    patterns: &[Pattern],
    survey: &mut Survey,
    budget: &Budget,
) -> Result<(), Halt> {
    for mut group in groups(patterns, survey, budget)? {
        group.members.retain(|&object, _| object == group.head || survey.object(object).size > 0);
        if survey.regions.headed_by(group.head).is_none() {
            add(survey.types()[survey.object(group.head).ty].noun(), group, survey);
        }
    }
    Ok(())
}

fn add(name: String, Group { head, members, .. }: Group, survey: &mut Survey) {
    let region = Region { name, head, objects: members.len(), standing: Standing::Pattern };
    survey.regions.add(region, &Vec::from_iter(members.into_keys()));
}

fn groups<'a>(
    patterns: &'a [Pattern],
    survey: &Survey,
    budget: &Budget,
) -> Result<Vec<Group<'a>>, Halt> {
    let mut groups = Vec::new();
    for pattern in patterns {
        let mut seen = FxHashSet::default();
        let mut entered = FxHashSet::default();
        for (head, offset) in instances(survey, pattern.from) {
            budget.check()?;
            // Each node of a list would otherwise start a group of the rest.
            if !entered.contains(&(head, offset)) {
                let mut walk = Walk { survey, pattern, seen: &mut seen, entered: &mut entered };
                let ty =
                    if survey.types().is_java() { survey.object(head).ty } else { pattern.from };
                let members = walk.run(Place { object: head, offset, ty });
                groups.push(Group { pattern, head, members });
            }
        }
    }
    Ok(groups)
}

struct Walk<'a> {
    survey: &'a Survey,
    pattern: &'a Pattern,
    /// The moves made from each place, by any group. What two share is thus walked only once.
    seen: &'a mut FxHashSet<(Place, usize)>,
    /// The places of the starting type from which paths have gone on as they would begin.
    entered: &'a mut FxHashSet<(u32, u64)>,
}

impl Walk<'_> {
    fn run(&mut self, start: Place) -> FxHashMap<u32, Option<Pointer>> {
        let Pattern { moves, first, from, .. } = self.pattern;
        let mut members = FxHashMap::from_iter([(start.object, None)]);
        let mut pending: Vec<_> = first.iter().map(|&step| (start, step)).collect();
        while let Some((place, step)) = pending.pop() {
            if !self.seen.insert((place, step)) || self.survey.object(place.object).freed {
                continue;
            }
            if self.survey.types().extends(place.ty, *from) && first.contains(&step) {
                self.entered.insert((place.object, place.offset));
            }
            for scalar in self.parts(place, moves[step].member.as_deref()) {
                let Some(next) = self.follow(place.object, scalar) else { continue };
                members.entry(next.object).or_insert(Some((place.object, scalar.bit as u32)));
                pending.extend(moves[step].next.iter().map(|&step| (next, step)));
            }
        }
        members
    }

    /// The member of this name, or each element. Only a pointer's width and form matter.
    fn parts(&self, place: Place, member: Option<&str>) -> Vec<Scalar> {
        let types = self.survey.types();
        let part = |ty: TypeId, bit: u64| {
            let repr =
                if types.pointee(ty).is_some() { Repr::Pointer { low: 0 } } else { Repr::Unsigned };
            Scalar { ty, bit: place.offset * 8 + bit, width: 64, repr }
        };
        if let Some(name) = member {
            let fields = types.fields(place.ty).iter().filter(|field| field.name == name);
            let views = types.views(place.ty).iter().filter(|view| view.name == name);
            let views = views.map(|v| Scalar { bit: place.offset * 8 + v.scalar.bit, ..v.scalar });
            return fields.map(|field| part(field.ty, field.bit)).chain(views).collect();
        }
        let (element, length) = match types[place.ty].kind {
            Kind::Array { element, length } => (element, length.filter(|&length| length > 0)),
            _ => (place.ty, None),
        };
        let rest = u64::from(self.survey.object(place.object).size).saturating_sub(place.offset);
        let room = rest.checked_div(types[element].size).unwrap_or(0);
        let count = length.unwrap_or(room).min(room);
        (0..count).map(|index| part(element, index * types[element].size * 8)).collect()
    }

    /// What a pointer points to, and any other part itself.
    fn follow(&self, object: u32, scalar: Scalar) -> Option<Place> {
        let (types, heap) = (self.survey.types(), self.survey.heap());
        let Some(pointee) = types.pointee(scalar.ty) else {
            return Some(Place { object, offset: scalar.bit / 8, ty: scalar.ty });
        };
        let end = u64::from(self.survey.object(object).size) * 8;
        (scalar.bit + u64::from(scalar.width) <= end).then_some(())?;
        let (to, offset) =
            heap.locate(heap.get(object as usize, &scalar)? as u64 & address::MASK)?;
        let ty =
            if pointee == Types::VOID || types.is_java() { heap.objects[to].ty } else { pointee };
        let offset = u64::try_from(offset).ok()? & !(types[ty].align.clamp(1, 8) - 1);
        Some(Place { object: to as u32, offset, ty })
    }
}

/// A fault for each pointer by which a group enters another that neither holds nor is held by it.
/// Globals are left out, since sentinels and constants are there to be shared.
fn sharing(survey: &Survey, groups: &[Group]) -> Vec<Fault> {
    let mut holders: FxHashMap<u32, Vec<&Group>> = FxHashMap::default();
    let mut faults = Vec::new();
    for group in groups {
        let is_apart = |other: &&&Group| {
            !other.members.contains_key(&group.head) && !group.members.contains_key(&other.head)
        };
        for (&object, &entry) in group.members.iter().filter(|(o, _)| survey.global(**o).is_none())
        {
            let earlier = holders.entry(object).or_default();
            let rival = earlier.iter().find(is_apart).copied();
            earlier.push(group);
            let (Some(rival), Some((holder, bit))) = (rival, entry) else { continue };
            if !rival.members.contains_key(&holder) {
                let name =
                    |g: &Group| format!("the `{}` of {}", g.pattern.name, survey.title(g.head));
                let (shared, through) = (survey.title(object), survey.place(holder, bit));
                let message = format!(
                    "{shared} is in {}, and through {through} in {}",
                    name(rival),
                    name(group)
                );
                let (bit, target) = (Some(bit), Some(object));
                faults.push(Fault { kind: "shared".into(), message, object: holder, bit, target });
            }
        }
    }
    faults.sort_by_key(|fault| (fault.object, fault.bit));
    faults
}

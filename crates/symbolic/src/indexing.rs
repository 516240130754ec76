//! Pointers whose offset is unknown, which only a [pilot](crate::Pilot) lets be. A load through one
//! chooses among what it may read, and a store goes into the object's log.

use std::collections::BTreeSet;

use heapwright_logic::{Bool, Int};

use crate::access::{self, View};
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::memory::{ObjectId, Origin, REACH};
use crate::pilot::Cause;
use crate::state::State;

/// With more places than this to read, or entries in a log, each offset gets a path of its own.
const MAX_PLACES: usize = 1 << 10;
/// The same for an input, every place of which gets a value.
const MAX_INPUTS: usize = 1 << 6;

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    offset: Int,
    bytes: u8,
    value: Int,
}

/// An object, and an offset in bytes.
pub type Spot = (ObjectId, Int);

fn common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { common_divisor(b, a % b) }
}

impl State<'_> {
    /// Where a pointer that is not a constant leads.
    pub(crate) fn spot_of(&mut self, term: Int) -> Outcome<Option<Spot>> {
        let term = self.logic.normal(term);
        let likely = self.locate(term.offset() as u64).map(|(id, _)| id);
        for id in likely.into_iter().chain(self.indexed.clone().into_iter().rev()) {
            let offset = self.logic.sub(term, self.memory[id].address);
            let is_near = self.logic.within(offset, -REACH, REACH);
            if self.proves(is_near)? {
                return Ok(Some((id, offset)));
            }
        }
        Ok(None)
    }

    /// A pointer that has moved by an unknown distance.
    pub(crate) fn roam(&mut self, (id, offset): Spot, distance: Int) -> Outcome<Int> {
        let (offset, object) = (self.logic.add(offset, distance), &self.memory[id]);
        let (address, size, is_elastic) = (object.address, object.size, object.is_elastic);
        let is_near = self.logic.within(offset, -REACH / 2, REACH / 2);
        let is_open = is_elastic || size.is_some() || object.bytes.end > REACH / 2;
        if if is_open { self.lean(is_near, true, Cause::Value)? } else { self.expect(is_near)? } {
            self.indexed.extend((!self.indexed.contains(&id)).then_some(id));
            return Ok(self.logic.add(offset, address));
        }
        let is_inside = size.map_or(Bool::of(is_open), |size| self.logic.within(offset, 0, size));
        if self.lean(is_inside, false, Cause::Value)? {
            return Err(End::not_modelled("an index that is over 4 MiB into an object"));
        }
        Ok((address - REACH as u64 / 2).into())
    }

    /// The offsets that a term may be at which something other than the default is read, and whether
    /// those are all. None if there are too many.
    fn places(&mut self, (id, offset): Spot, bytes: u8) -> Option<(BTreeSet<i64>, bool)> {
        let (offset, object) = (self.logic.normal(offset), &self.memory[id]);
        let stride = self.logic.items(offset).iter().fold(0, |sum, it| common_divisor(sum, it.1));
        let (least, most) = self.logic.range(offset);
        let least = least.max(object.bytes.start.into());
        let most = most.min((object.bytes.end - i64::from(bytes)).into());
        let between = |from: i128, to: i128| {
            let first =
                from.max(least) + (offset.offset() - from.max(least)).rem_euclid(stride.max(1));
            (first..=to.min(most)).step_by(stride.max(1) as usize).map(|at| at as i64)
        };
        let is_whole = !object.is_made_by_the_code();
        let limit = if object.origin == Origin::Input { MAX_INPUTS } else { MAX_PLACES };
        let cells = object.written.iter().chain(&object.initial).flat_map(|cell| {
            between((cell.bit / 8 + 1 - i64::from(bytes)).into(), ((cell.end() - 1) / 8).into())
        });
        let places = match is_whole {
            true => BTreeSet::from_iter(between(least, most).take(limit + 1)),
            false => BTreeSet::from_iter(cells),
        };
        (places.len() <= limit).then_some((places, is_whole))
    }

    /// When a load is of an entry. None if it may be of a part of one.
    fn meets(&mut self, entry: Entry, offset: Int, bytes: u8) -> Option<Bool> {
        let gap = self.logic.sub(offset, entry.offset);
        for distance in 1 - i64::from(bytes)..i64::from(entry.bytes) {
            let overlaps = self.logic.eq(gap, distance);
            if (distance != 0 || bytes != entry.bytes) && self.logic.truth(overlaps) != Some(false)
            {
                return None;
            }
        }
        Some(self.logic.eq(gap, 0))
    }

    /// The value of the first case that holds. Pointers are not left to a term to choose among.
    fn select(&mut self, cases: &[(Bool, Int)], otherwise: Int) -> Outcome<Int> {
        if !cases.iter().map(|case| case.1).chain([otherwise]).any(|it| self.is_pointer(it)) {
            let choose =
                |rest, &(is_it, value): &(Bool, Int)| self.logic.choice(is_it, value, rest);
            return Ok(cases.iter().rev().fold(otherwise, choose));
        }
        for &(is_it, value) in cases {
            if self.lean(is_it, true, Cause::Value)? {
                return Ok(value);
            }
        }
        Ok(otherwise)
    }
}

/// Where an access goes, unless it is an ordinary one.
#[inline]
pub fn spot<'p>(host: &mut impl Host<'p>, term: Int) -> Outcome<Option<Spot>> {
    let state = host.state();
    if state.pilot.is_none() || state.indexed.is_empty() {
        return Ok(None);
    }
    let Some(known) = state.logic.constant(term) else {
        return if state.has_address(term) { Ok(None) } else { state.spot_of(term) };
    };
    let found = state.locate(known as u64).filter(|&(id, _)| !state.memory[id].log.is_empty());
    Ok(found.map(|(id, offset)| (id, offset.into())))
}

/// Gives each offset in a log a value.
pub fn flush<'p>(host: &mut impl Host<'p>, id: ObjectId) -> Outcome {
    host.state().be_sure()?;
    for Entry { offset, bytes, value } in std::mem::take(&mut host.state().memory[id].log) {
        let address = fix(host, (id, offset))?;
        access::store(host, address, bytes, value)?;
    }
    Ok(())
}

pub fn fix<'p>(host: &mut impl Host<'p>, (id, offset): Spot) -> Outcome<u64> {
    let offset = host.state().number(offset, "an index")?;
    Ok(host.state().memory[id].address.wrapping_add_signed(offset as i64))
}

pub fn load<'p>(host: &mut impl Host<'p>, spot: Spot, bytes: u8, view: View) -> Outcome<Int> {
    let ((id, offset), state) = (spot, host.state());
    let mut found = None;
    if !state.memory[id].is_elastic {
        state.confine(id, offset, (bytes.into(), false))?;
        let log = state.memory[id].log.clone().into_iter().rev();
        let cases = log.map(|entry| Some((state.meets(entry, offset, bytes)?, entry.value)));
        found = cases.collect::<Option<Vec<_>>>().zip(state.places(spot, bytes));
    }
    let Some((mut cases, (places, is_whole))) = found else {
        let address = fix(host, spot)?;
        return access::load(host, address, bytes, view);
    };
    cases.iter_mut().for_each(|case| case.1 = state.widened(case.1, bytes));
    if let Some(sure) = cases.iter().position(|case| state.logic.truth(case.0) == Some(true)) {
        return state.select(&cases[..sure], cases[sure].1);
    }
    let is_blank = is_whole || state.memory[id].is_zeroed;
    // Neighbours that hold one value are one case.
    let mut runs = Vec::<(i64, i64, Int)>::new();
    for place in places {
        let bits = place * 8..(place + i64::from(bytes)) * 8;
        if is_whole {
            host.access(id, bits.clone(), false)?;
        }
        let value = access::read(host, id, bits, view)?;
        let (value, logic) = (host.state().widened(value, bytes), &mut host.state().logic);
        match runs.last_mut() {
            Some(run) if is_whole && logic.same(run.2, value) => run.1 = place,
            _ => runs.push((place, place, value)),
        }
    }
    let state = host.state();
    let otherwise = match runs.pop_if(|_| is_whole) {
        Some(last) => last.2,
        None if is_blank => Int::ZERO,
        None => state.fresh_junk(u32::from(bytes) * 8),
    };
    for (first, last, value) in runs {
        let logic = &mut state.logic;
        let is_it =
            if first == last { logic.eq(offset, first) } else { logic.within(offset, first, last) };
        cases.extend((!logic.same(value, otherwise)).then_some((is_it, value)));
    }
    state.select(&cases, otherwise)
}

pub fn store<'p>(host: &mut impl Host<'p>, spot: Spot, bytes: u8, value: Int) -> Outcome {
    let ((id, offset), state) = (spot, host.state());
    if state.memory[id].is_elastic || state.memory[id].log.len() == MAX_PLACES {
        let address = fix(host, spot)?;
        return access::store(host, address, bytes, value);
    }
    state.confine(id, offset, (bytes.into(), true))?;
    let mut log = std::mem::take(&mut state.memory[id].log);
    log.retain(|old| old.bytes != bytes || !state.logic.same(old.offset, offset));
    log.push(Entry { offset, bytes, value });
    state.memory[id].log = log;
    Ok(())
}

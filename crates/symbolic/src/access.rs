//! Reads and writes bits. A whole cell moves as it is, so a value that is only copied stays unknown.

use std::ops::Range;

use heapwright_logic::Int;
use heapwright_machine::{Access, Fault};

use crate::end::{End, Outcome};
use crate::host::Host;
use crate::indexing;
use crate::memory::{Cell, Object, ObjectId, Origin};
use crate::state::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// The inputs and the globals as they were before anything was written.
    Initial,
    Current,
}

/// A cell that has the first of some bits, and where what it says of them ends.
#[inline]
fn piece<'p>(
    host: &mut impl Host<'p>,
    id: ObjectId,
    bits: Range<i64>,
    view: View,
) -> Outcome<(Cell, i64)> {
    let (object, mut end) = (&host.state().memory[id], bits.end);
    if view == View::Current || object.is_made_by_the_code() {
        match object.written.get(Cell::search(&object.written, bits.start)) {
            Some(&cell) if cell.bit <= bits.start => return Ok((cell, end.min(cell.end()))),
            next => end = next.map_or(end, |next| end.min(next.bit)),
        }
    }
    loop {
        let object = &host.state().memory[id];
        let gap = match object.initial.get(Cell::search(&object.initial, bits.start)) {
            Some(&cell) if cell.bit <= bits.start => return Ok((cell, end.min(cell.end()))),
            next => next.map_or(end, |next| end.min(next.bit)).min(bits.start + 64),
        };
        if object.is_made_by_the_code() || !host.fill(id, bits.start)? {
            return blank(host, id, bits.start..gap).map(|cell| (cell, cell.end()));
        }
    }
}

/// For bits that have no cell.
fn blank<'p>(host: &mut impl Host<'p>, id: ObjectId, bits: Range<i64>) -> Outcome<Cell> {
    let state = host.state();
    let (object, mut width) = (&state.memory[id], (bits.end - bits.start) as u32);
    if object.is_zeroed {
        return Ok(Cell::new(bits.start, width, Int::ZERO));
    } else if matches!(object.origin, Origin::Global | Origin::Constant) {
        let skipped = (bits.start % 8) as u32;
        width = width.min(64 - skipped);
        let bytes = (skipped + width).div_ceil(8) as u8;
        let value = state.machine.memory.load(object.address + bits.start as u64 / 8, bytes)?;
        if let Some(known) = value.known() {
            return Ok(Cell::new(bits.start, width, Int::from(known as i64 >> skipped)));
        }
    }
    let cell = Cell::new(bits.start, width, state.fresh_junk(width));
    state.memory[id].initialise(cell);
    Ok(cell)
}

/// A number whose low bits are those of a cell from `bit` up.
fn from_bit<'p>(host: &mut impl Host<'p>, cell: Cell, bit: i64) -> Outcome<Int> {
    let value =
        if host.state().has_address(cell.value) { host.settle(cell.value)? } else { cell.value };
    let skipped = bit - cell.bit + i64::from(cell.shift);
    Ok(if skipped == 0 { value } else { host.state().logic.floor(value, 1 << skipped) })
}

/// A number whose low bits are these, of which there are at most 64.
#[inline]
pub fn read<'p>(
    host: &mut impl Host<'p>,
    id: ObjectId,
    bits: Range<i64>,
    view: View,
) -> Outcome<Int> {
    let (mut sum, mut at) = (Int::ZERO, bits.start);
    while at < bits.end {
        let (cell, end) = piece(host, id, at..bits.end, view)?;
        if (cell.bit, cell.end(), end, cell.shift) == (bits.start, bits.end, bits.end, 0)
            && at == bits.start
        {
            return Ok(cell.value);
        }
        let (part, logic) = (from_bit(host, cell, at)?, &mut host.state().logic);
        let part = logic.unsigned(part, (end - at) as u32);
        (sum, at) = (logic.combine(sum, 1 << (at - bits.start), part), end);
    }
    Ok(sum)
}

/// Takes out what was written to some bits, and gives the place for what replaces it.
fn erase<'p>(host: &mut impl Host<'p>, id: ObjectId, bits: Range<i64>) -> Outcome<usize> {
    let written = &host.state().memory[id].written;
    let places = Cell::overlapping(written, &bits);
    let ends =
        written[places.clone()].first().copied().zip(written[places.clone()].last().copied());
    let (mut before, mut after) = (None, None);
    if let Some((first, last)) = ends {
        before = (first.bit < bits.start)
            .then(|| Cell { width: (bits.start - first.bit) as u32, ..first });
        if last.end() > bits.end {
            after = Some(Cell::new(
                bits.end,
                (last.end() - bits.end) as u32,
                from_bit(host, last, bits.end)?,
            ));
        }
    }
    host.state().memory[id].written.splice(places.clone(), before.into_iter().chain(after));
    Ok(places.start + usize::from(before.is_some()))
}

/// Where a term leads. It has to be one place, so the path may fork.
#[inline]
pub fn address<'p>(host: &mut impl Host<'p>, term: Int) -> Outcome<u64> {
    match host.state().logic.constant(term) {
        Some(known) => Ok(known as u64),
        None => unknown_address(host, term),
    }
}

fn unknown_address<'p>(host: &mut impl Host<'p>, term: Int) -> Outcome<u64> {
    let term = if host.state().has_address(term) { host.follow(term)? } else { term };
    let state = host.state();
    let (least, most) = state.logic.range(term);
    let is_junk = |state: &mut State| {
        let var = state.logic.variable(term);
        var.is_some() && state.junk.iter().any(|junk| state.logic.variable(junk.0) == var)
    };
    if most.abs_diff(least) < 1 << 10 {
        return state.number(term, "an address").map(|known| known as u64);
    } else if state.pilot.is_some() && !is_junk(state) {
        let spot = state.spot_of(term)?;
        let spot =
            spot.ok_or_else(|| End::not_modelled("a pointer made from an unknown number"))?;
        return indexing::fix(host, spot);
    } else if state.types.is_java() {
        return Err(End::not_modelled("a use of a value that could not be worked out"));
    }
    let (address, bytes, write, demand, usage) = Default::default();
    Err(Fault::Wild(Access { address, bytes, write, demand, usage }).into())
}

#[inline]
fn enter<'p>(
    host: &mut impl Host<'p>,
    address: u64,
    bytes: u64,
    writes: bool,
) -> Outcome<(ObjectId, Range<i64>)> {
    let (id, bit) = host.state().place(address, bytes, writes)?;
    let bits = bit..bit + bytes as i64 * 8;
    if !host.state().memory[id].log.is_empty() {
        indexing::flush(host, id)?;
    }
    if !host.state().memory[id].is_made_by_the_code() {
        host.access(id, bits.clone(), writes)?;
    }
    Ok((id, bits))
}

/// Sign-extended, as a register holds it.
#[inline]
pub fn load<'p>(host: &mut impl Host<'p>, address: u64, bytes: u8, view: View) -> Outcome<Int> {
    let (id, bits) = enter(host, address, bytes.into(), false)?;
    let value = read(host, id, bits, view)?;
    Ok(host.state().widened(value, bytes))
}

impl State<'_> {
    /// Sign-extended. A short pointer keeps all the bits of its address.
    #[inline]
    pub(crate) fn widened(&mut self, value: Int, bytes: u8) -> Int {
        if self.has_short_pointers && bytes == 4 && self.is_pointer(value) {
            return value;
        }
        self.logic.signed(value, u32::from(bytes) * 8)
    }

    /// The object that the code has made, if a term is its start and `size` is its unknown size.
    fn whole(&mut self, start: Int, size: Option<Int>) -> Option<ObjectId> {
        let start = self.logic.constant(start)?;
        let (id, offset) = self.locate(start as u64)?;
        let object = &self.memory[id];
        let fits =
            size.is_none_or(|size| object.size.is_some_and(|own| self.logic.same(own, size)));
        (offset == 0 && object.is_live && object.is_made_by_the_code() && fits).then_some(id)
    }

    /// Zeroes an object of unknown size, as `calloc` does. False if the fill is any other.
    pub(crate) fn clear_whole(&mut self, destination: Int, size: Int) -> bool {
        let Some(id) = self.whole(destination, Some(size)) else { return false };
        let object = &mut self.memory[id];
        (object.initial, object.written, object.log) = Default::default();
        object.is_zeroed = true;
        true
    }

    /// Moves an unknown number of bytes to a new object, as `realloc` does. False if the copy is any other.
    pub(crate) fn move_whole(&mut self, destination: Int, source: Int, size: Int) -> bool {
        let Some((to, from)) = self.whole(destination, None).zip(self.whole(source, None)) else {
            return false;
        };
        let [old, new] =
            [from, to].map(|id| self.memory[id].size.unwrap_or(self.memory[id].bytes.end.into()));
        let (fits_old, fits_new) = (self.logic.le(size, old), self.logic.le(size, new));
        let is_all = self.logic.same(size, old) && self.logic.truth(fits_new) == Some(true)
            || self.logic.same(size, new) && self.logic.truth(fits_old) == Some(true);
        let (source, target) = (&self.memory[from], &self.memory[to]);
        let is_new =
            target.written.is_empty() && target.initial.is_empty() && target.log.is_empty();
        if !is_all || !is_new || target.is_zeroed && !source.is_zeroed {
            return false;
        }
        let Object { initial, written, log, is_zeroed, .. } = source.clone();
        self.indexed.push(to);
        self.memory[to] = Object { initial, written, log, is_zeroed, ..self.memory[to].clone() };
        true
    }
}

#[inline]
pub fn store<'p>(host: &mut impl Host<'p>, address: u64, bytes: u8, value: Int) -> Outcome {
    let (id, bits) = enter(host, address, bytes.into(), true)?;
    let cell = Cell::new(bits.start, u32::from(bytes) * 8, value);
    let written = &mut host.state().memory[id].written;
    let place = Cell::search(written, cell.bit);
    match written.get_mut(place) {
        Some(old) if (old.bit, old.width) == (cell.bit, cell.width) => *old = cell,
        Some(old) if old.bit < bits.end => {
            let place = erase(host, id, bits)?;
            host.state().memory[id].written.insert(place, cell);
        }
        _ => written.insert(place, cell),
    }
    Ok(())
}

pub fn copy<'p>(
    host: &mut impl Host<'p>,
    destination: u64,
    source: u64,
    size: u64,
    view: View,
) -> Outcome {
    if size == 0 {
        return Ok(());
    }
    let ((from, bits), (to, target)) =
        (enter(host, source, size, false)?, enter(host, destination, size, true)?);
    let (mut cells, mut at) = (Vec::new(), bits.start);
    while at < bits.end {
        let (mut cell, end) = piece(host, from, at..bits.end, view)?;
        if cell.bit < at || end < cell.end() {
            cell = Cell::new(at, (end - at) as u32, from_bit(host, cell, at)?);
        }
        cells.push(Cell { bit: at - bits.start + target.start, ..cell });
        at = end;
    }
    let place = erase(host, to, target)?;
    host.state().memory[to].written.splice(place..place, cells);
    Ok(())
}

pub fn fill<'p>(host: &mut impl Host<'p>, destination: u64, byte: Int, size: u64) -> Outcome {
    if size == 0 {
        return Ok(());
    }
    let (id, bits) = enter(host, destination, size, true)?;
    let (place, state) = (erase(host, id, bits.clone())?, host.state());
    let (byte, object) = (state.logic.unsigned(byte, 8), &mut state.memory[id]);
    let is_whole = object.is_made_by_the_code() && bits == (0..object.bytes.end * 8);
    if is_whole && byte.literal() == Some(0) {
        object.initial.clear();
        object.is_zeroed = true;
        return Ok(());
    }
    let word = state.logic.scale(byte, 0x0101_0101_0101_0101);
    let cell = |bit: i64| Cell::new(bit, (bits.end - bit).min(64) as u32, word);
    object.written.splice(place..place, bits.clone().step_by(64).map(cell));
    Ok(())
}

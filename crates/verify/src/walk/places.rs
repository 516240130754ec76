//! Owning memory, and reading what is owned.

use std::ops::Range;

use heapwright_heap::{Repr, Scalar, TypeId, Types};
use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{Expr, Place, Step};
use heapwright_symbolic::{Cell, End, ObjectId, Origin, Outcome, View, read};

use super::inputs::Domain;
use super::pointers::Role;
use super::{Phase, Walk};
use crate::assumption::{Assumption, LONGEST_STRING};
use crate::value::{Form, Piece, Value};

fn pointee(pointer: &Expr) -> TypeId {
    pointer.ty.target().unwrap_or(Types::VOID)
}

impl Walk<'_, '_> {
    /// The base of a place, and the bit at which it starts from there.
    #[inline]
    fn site(&mut self, place: &Place, locals: &mut [Value]) -> Outcome<(Int, i64)> {
        let (base, mut bit) = (self.int(&place.base, locals)?, place.bit as i64);
        for step in &place.path {
            let Step::Element { index, stride, length } = step else { continue };
            let index = self.int(index, locals)?;
            let length = match length {
                None if self.types.is_java() => Some(self.length(base)?),
                _ => length.map(Int::from),
            };
            if let Some(length) = length {
                let last = self.logic().sub(length, 1);
                let is_inside = self.logic().within(index, 0, last);
                self.demand(is_inside)?;
                self.state()
                    .assume(is_inside)
                    .or_else(|end| if end == End::Unsure { Ok(()) } else { Err(end) })?;
            } else {
                self.confine(base, bit, index, *stride)?;
            }
            bit += self.state().number(index, "an index")? as i64 * *stride as i64 * 8;
        }
        Ok((base, bit))
    }

    /// An unknown index into a known object can be read only within it.
    fn confine(&mut self, base: Int, bit: i64, index: Int, stride: u64) -> Outcome {
        let known = self.logic().constant(base).filter(|_| self.logic().constant(index).is_none());
        let Some((object, at)) = known.and_then(|base| self.state().locate(base as u64)) else {
            return Ok(());
        };
        let (bytes, at) = (self.state().memory[object].bytes.clone(), at + bit / 8);
        let distance = self.logic().scale(index, stride.into());
        let is_inside = self.logic().within(distance, bytes.start - at, bytes.end - at);
        self.demand(is_inside)
    }

    pub fn address(&mut self, place: &Place, locals: &mut [Value]) -> Outcome<Int> {
        let (base, bit) = self.site(place, locals)?;
        Ok(self.logic().add(base, bit >> 3))
    }

    #[inline]
    pub fn read_place(&mut self, place: &Place, locals: &mut [Value]) -> Outcome<Int> {
        let ((base, bit), target) = (self.site(place, locals)?, pointee(&place.base));
        let ((object, offset), scalar) =
            (self.target(base, target)?, place.scalar.ok_or(End::Unsure)?);
        let bits = offset * 8 + bit..offset * 8 + bit + i64::from(scalar.width);
        if !self.owns(object, &bits) && !self.borrows(object, &bits)? {
            return self.fail();
        }
        let view = if self.phase == Phase::Before { View::Initial } else { View::Current };
        self.scalar(object, bits, (scalar, place.values), view)
    }

    /// In a lemma, what lies outside the predicate is taken to be owned, and is noted.
    pub fn borrows(&mut self, object: ObjectId, bits: &Range<i64>) -> Outcome<bool> {
        let (origin, ghost) = (self.state().memory[object].origin, self.usage(object).ghost);
        let address = self.state().memory[object].address;
        match (&mut self.sighting, ghost) {
            (Some(sighting), Some(Role::Parameter(param))) => sighting.read(Some(param), 0, bits),
            (Some(sighting), None) if origin == Origin::Global => {
                sighting.read(None, address, bits)
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The number or the pointer in some bits.
    #[inline]
    pub fn scalar(
        &mut self,
        object: ObjectId,
        bits: Range<i64>,
        (scalar, values): (Scalar, Option<usize>),
        view: View,
    ) -> Outcome<Int> {
        if scalar.repr == Repr::Float {
            return self.float(object, bits, (scalar, values), view);
        }
        let found = &self.worker.state.memory[object];
        let is_whole =
            |cell: &&Cell| (cell.bit, cell.width, cell.shift) == (bits.start, scalar.width, 0);
        if (view == View::Initial || found.written.is_empty())
            && let Some(&cell) =
                found.initial.get(Cell::search(&found.initial, bits.start)).filter(is_whole)
        {
            return Ok(self.decoded(cell.value, scalar));
        }
        let is_generic = self.sighting.is_some();
        let is_owned = self.inherited.is_none() && self.usage(object).before.covers(&bits);
        let found = &self.worker.state.memory[object];
        let is_input = found.origin == Origin::Input
            || found.origin == Origin::Global && (is_owned || is_generic);
        let is_written =
            view == View::Current && !Cell::overlapping(&found.written, &bits).is_empty();
        let low = if let Repr::Pointer { low } = scalar.repr { low } else { 0 };
        match found.initial[Cell::overlapping(&found.initial, &bits)] {
            [] if is_input && !is_written => {
                return self.make_cell(object, bits.start, scalar, values);
            }
            [cell] if !is_written && low > 0 && (cell.bit, cell.shift) == (bits.start, low) => {
                return Ok(cell.value);
            }
            _ => {}
        }
        read(self, object, bits, view).map(|value| self.decoded(value, scalar))
    }

    #[inline]
    fn decoded(&mut self, bits: Int, scalar: Scalar) -> Int {
        let logic = self.logic();
        match scalar.repr {
            Repr::Signed | Repr::Pointer { low: 0 }
                if scalar.width == 64 || scalar.repr == Repr::Signed =>
            {
                logic.signed(bits, scalar.width)
            }
            Repr::Pointer { low } => {
                let high = logic.unsigned(bits, scalar.width);
                let address = logic.scale(high, 1 << low);
                logic.signed(address, 64)
            }
            _ => logic.unsigned(bits, scalar.width),
        }
    }

    /// A predicate sees a float as a whole number. Its bits can only be had for a known one.
    fn float(
        &mut self,
        object: ObjectId,
        bits: Range<i64>,
        (scalar, values): (Scalar, Option<usize>),
        view: View,
    ) -> Outcome<Int> {
        let is_it = |&&(_, domain): &&(Int, Domain)| matches!(domain, Domain::Float(of, at) if (of, at.bit as i64) == (object, bits.start));
        if let Some(&(number, _)) = self.unbound.iter().find(is_it) {
            return Ok(number);
        }
        let is_new = Cell::overlapping(&self.worker.state.memory[object].initial, &bits).is_empty();
        if is_new && self.phase == Phase::Before && self.is_input(object) {
            let (at, number) =
                (self.unbound.len(), self.datum(scalar.range().into_inner(), values, Types::INT));
            self.unbound.insert(
                at,
                (number, Domain::Float(object, Scalar { bit: bits.start as u64, ..scalar })),
            );
            return Ok(number);
        }
        let stored = read(self, object, bits, view)?;
        let whole = self
            .logic()
            .constant(stored)
            .and_then(|bits| scalar.decode(bits as u64 & scalar.ones()));
        super::integers::literal(
            whole.ok_or_else(|| End::not_modelled("a check of an unknown float"))?,
        )
    }

    pub fn own(&mut self, place: &Place, locals: &mut [Value]) -> Outcome {
        let (base, bit) = self.site(place, locals)?;
        let is_whole = self.types.is_java() && place.path.is_empty();
        self.claim(base, pointee(&place.base), (!is_whole).then_some(bit..bit + place.width as i64))
    }

    pub fn own_range(
        &mut self,
        first: &Place,
        (from, to): (Int, Int),
        length: Option<u64>,
        locals: &mut [Value],
    ) -> Outcome {
        let is_empty = self.logic().le(to, from);
        if self.state().decide(is_empty)? {
            return Ok(());
        }
        let (base, bit) = match self.types.is_java() {
            true => (self.int(&first.base, locals)?, 0),
            false => self.site(first, locals)?,
        };
        let length =
            if self.types.is_java() { Some(self.length(base)?) } else { length.map(Int::from) };
        if let Some(length) = length {
            let (starts, ends) = (self.logic().le(0, from), self.logic().le(to, length));
            self.demand(starts).and_then(|()| self.demand(ends))?;
        }
        let stride = self.types[first.ty].size as i64 * 8;
        let mut end = |index| Ok::<_, End>(bit + self.known_length(index)? as i64 * stride);
        let bits = end(from)?..end(to)?;
        self.claim(base, pointee(&first.base), Some(bits))
    }

    /// `bits` are measured from `base`. Without any, it is the whole of a Java object.
    fn claim(&mut self, base: Int, ty: TypeId, bits: Option<Range<i64>>) -> Outcome {
        self.state().be_sure()?;
        if self.phase == Phase::Before && self.logic().constant(base).is_none() {
            self.provide(base, ty, &bits)?;
        }
        let (object, offset) = self.target(base, ty)?;
        let is_before = self.phase == Phase::Before;
        if self.sighting.is_some() && !self.is_input(object) {
            return Err(End::Unsure);
        } else if self.types.is_java() && !self.is_instance(object, ty) {
            return self.fail();
        } else if self.context.is_lifted
            && self.types.is_java()
            && self.state().memory[object].tag != self.worker.tag(ty)
        {
            return Err(End::not_modelled(
                "an object of a subclass, in a validator that is lifted",
            ));
        }
        let whole = 0..self.state().memory[object].bytes.end * 8;
        let bits = bits.map_or(whole, |bits| offset * 8 + bits.start..offset * 8 + bits.end);
        if is_before && !self.types.is_java() && self.is_input(object) {
            self.grow(object, (ty, offset), &bits);
        }
        if is_before && offset == 0 && self.is_inherited(object) {
            self.usage(object).ty.get_or_insert(ty);
        }
        let found = &self.worker.state.memory[object];
        let is_inside =
            found.is_live && found.bytes.start * 8 <= bits.start && bits.end <= found.bytes.end * 8;
        let (level, is_in_pred, usage) = (self.level, !self.running.is_empty(), self.usage(object));
        if !is_inside || (if is_before { &usage.before } else { &usage.after }).overlaps(&bits) {
            return self.fail();
        }
        if is_before {
            usage.before.add(bits.clone());
            usage.is_described |= is_in_pred;
        }
        if !is_before || level.is_owned_after {
            usage.after.add(bits);
        }
        self.claims += 1;
        if is_before && level.is_recursive { self.count_node(object) } else { Ok(()) }
    }

    /// An input has the outermost type at which it is used, and room for all that is claimed.
    fn grow(&mut self, object: ObjectId, (ty, offset): (TypeId, i64), bits: &Range<i64>) {
        let size = self.types[ty].size as i64;
        let bytes = &mut self.worker.state.memory[object].bytes;
        let is_outer =
            offset <= bytes.start && offset + size >= bytes.end && size > bytes.end - bytes.start;
        if is_outer {
            (*bytes, self.usage[object].ty) = (offset..offset + size, Some(ty));
        }
        bytes.end = bytes.end.max((bits.end + 7) / 8);
    }

    /// Gives an object to a pointer that is about to be owned: a new one, or one that has room.
    fn provide(&mut self, base: Int, ty: TypeId, bits: &Option<Range<i64>>) -> Outcome {
        let Some((var, pointer)) = self.resolve(base, false)? else { return Ok(()) };
        if pointer.role != Role::Input {
            return Err(End::Unsure);
        } else if self.level.is_recursive && self.inherited.is_some() {
            return Err(End::Infeasible);
        } else if self.level.is_recursive && self.is_folding() {
            self.worker
                .assumed
                .extend((!self.spec.schema.symbols.is_empty()).then_some(Assumption::OwnNodes));
        } else {
            let mut targets = self.known_targets(ty);
            let wanted = |at: i64| {
                bits.as_ref().map_or(0..i64::MAX, |bits| at * 8 + bits.start..at * 8 + bits.end)
            };
            let memory = &self.worker.state.memory;
            targets.retain(|&(object, at)| {
                let (bits, found) = (wanted(at), &memory[object]);
                let has_room = bits.end == i64::MAX || bits.end <= found.bytes.end * 8;
                has_room
                    && found.origin != Origin::Constant
                    && !self.usage[object].before.overlaps(&bits)
            });
            if self.alias(base, &targets)? {
                return Ok(());
            }
        }
        let object = match self.types.is_java() {
            true => self.make_instance(var, pointer, ty)?,
            false => self.make_object(ty, self.types[ty].size.into())?,
        };
        self.usage(object).values = pointer.values;
        self.bind(base, object)
    }

    pub fn is_owned(&mut self, place: &Place, locals: &mut [Value]) -> Outcome<Bool> {
        let (base, bit) = self.site(place, locals)?;
        if self.resolve(base, true)?.is_some() {
            let targets = self.known_targets(pointee(&place.base));
            self.alias(base, &targets)?;
        }
        let found = self.logic().constant(base).and_then(|known| self.state().locate(known as u64));
        let is_owned =
            |(object, at): (ObjectId, i64)| self.owns(object, &(at * 8 + bit..at * 8 + bit + 1));
        Ok(Bool::of(found.is_some_and(is_owned)))
    }

    pub fn string(&mut self, pointer: &Expr, locals: &mut [Value]) -> Outcome<Value> {
        let (base, ty) = (self.int(pointer, locals)?, pointee(pointer));
        if self.phase == Phase::Before
            && self.resolve(base, false)?.is_some_and(|(_, of)| of.role == Role::Input)
        {
            self.rely_on(Assumption::Strings);
            let length = self.state().choose(LONGEST_STRING + 1)?;
            let object = self.make_object(ty, length as i128 + 1)?;
            for at in 0..=length {
                let byte =
                    if at < length { self.datum((1, 255), None, Types::INT) } else { Int::ZERO };
                self.state().memory[object].initialise(Cell::new(at as i64 * 8, 8, byte));
            }
            self.bind(base, object)?;
        }
        let ((object, start), mut bytes) = (self.target(base, ty)?, Vec::new());
        let view = if self.phase == Phase::Before { View::Initial } else { View::Current };
        for at in start..self.state().memory[object].bytes.end {
            let byte = read(self, object, at * 8..at * 8 + 8, view)?;
            let byte = self.logic().unsigned(byte, 8);
            let ends = self.logic().eq(byte, 0);
            if self.state().decide(ends)? {
                let was_recursive = std::mem::take(&mut self.level.is_recursive);
                let claimed = self.claim(base, ty, Some(0..(at + 1 - start) * 8));
                self.level.is_recursive = was_recursive;
                return claimed.map(|()| Value::List(Form::Seq, bytes.into()));
            }
            bytes.push(Piece::One(Value::Int(byte)));
        }
        self.fail()
    }
}

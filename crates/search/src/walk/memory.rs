//! Owning and reading memory.

use std::ops::Range;

use heapwright_heap::Repr;
use heapwright_heap::address::MAX_OBJECT_BYTES;

use super::integers::COMPUTED_LINKS;
use super::{Cell, Claim, Machine, Shape, Source, Step, Stop, Value, overlap, require};
use crate::code::{Field, Loc, Owner};
use crate::table::{Demand, Tables};

impl Machine<'_> {
    /// The resolved base of a place, and the place's distance from it in bits.
    #[inline]
    fn locate(&mut self, loc: &Loc) -> Step<(Value, i64)> {
        let base = self.pointer(self.get(loc.base))?;
        let extra = self.int(self.get(loc.extra))?.saturating_mul(loc.stride.into());
        require(extra.unsigned_abs() < MAX_OBJECT_BYTES.into())?;
        Ok((base, loc.bit + extra as i64 * 8))
    }

    pub(super) fn address(&mut self, loc: &Loc) -> Step<Value> {
        let (base, bit) = self.locate(loc)?;
        self.use_as(base, loc.ty);
        Ok(base.offset((bit / 8) as i32))
    }

    /// What a read gives, if it has been made before and nothing is left to choose.
    #[inline(always)]
    pub(super) fn known_cell(&self, loc: &Loc, field: Field) -> Option<&Value> {
        let (&Value::Ptr(object, offset), &Value::Int(extra)) =
            (self.peek(loc.base), self.peek(loc.extra))
        else {
            return None;
        };
        let bytes =
            i64::from(i16::try_from(extra).ok()?) * i64::from(loc.stride) + i64::from(offset);
        let cell = self.store.object(object).hinted_cell(loc.bit + bytes * 8)?;
        (cell.field == field).then_some(&cell.value)
    }

    pub(super) fn read(&mut self, loc: &Loc, field: Field) -> Step<Value> {
        let (mut base, bit) = self.locate(loc)?;
        if let Value::Var(var, _) = base {
            self.use_as(base, loc.ty);
            let targets = self.targets(var)?;
            let index = self.choose(targets.len() as u64)?;
            self.bind(var, targets[index as usize])?;
            base = self.store.resolve(base);
        }
        let Value::Ptr(object, offset) = base else { return Err(Stop::Fail) };
        require(!self.types().is_java() || self.use_as_class(base, loc.ty))?;
        self.cell(object, i64::from(offset) * 8 + bit, field)
    }

    /// The value in some owned bits, which is a new variable if they were never read.
    #[inline]
    pub fn cell(&mut self, object: u32, bit: i64, field: Field) -> Step<Value> {
        self.spend(self.store.object(object).cells.len() / 8)?;
        match self.store.object(object).cells.iter().find(|cell| cell.bit == bit) {
            Some(cell) if cell.field == field => Ok(cell.value),
            Some(&cell) => self.reinterpret(cell, field),
            None => self.new_cell(object, bit, field),
        }
    }

    fn new_cell(&mut self, object: u32, bit: i64, field: Field) -> Step<Value> {
        let (bits, state) = (bit..bit + i64::from(field.width), self.store.object(object));
        require(state.owns(&bits))?;
        if state.cells.iter().any(|cell| overlap(&cell.bits(), &bits)) {
            return Err(self.overlapping());
        }
        if self.is_given(object) {
            return Ok(self.add_given_cell(object, bit, field));
        }
        if let Some(Claim { source: Source::Foreign(origin), .. }) = state.claim_at(bit) {
            return Err(self.demand(Demand::Cell { origin: *origin, bit, field }));
        }
        if let Repr::Pointer { low } = field.repr
            && (bit - state.shape.bits().start) % 64 != i64::from(low)
        {
            return Err(self.not_modelled("a pointer that is not aligned to 8 bytes"));
        }
        let shape = state.shape;
        let value = self.fresh(field);
        if self.types().is_java()
            && let Some(var) = self.store.vars.last_mut()
        {
            var.lengths = self.env.spec.length_at(shape.ty, bit as u64 / 8).map(|id| id as u16);
        }
        self.store.add_cell(object, Cell { bit, field, value, inherited: false });
        Ok(value)
    }

    fn overlapping(&self) -> Stop {
        self.not_modelled(
            "reading the same bits as two different members, or as a field and its view",
        )
    }

    /// Reads a cell as another member of a union, or under another name.
    fn reinterpret(&mut self, cell: Cell, field: Field) -> Step<Value> {
        let floats = [cell.field, field].map(|field| field.repr == Repr::Float);
        if cell.field.width != field.width || floats[0] != floats[1] {
            return Err(self.overlapping());
        }
        match self.firm(cell.value)? {
            Value::Int(value) => {
                let bits = cell.field.scalar(0).encode(value);
                Ok(Value::Int(field.scalar(0).decode(bits).unwrap_or(value)))
            }
            Value::Var(var, _) if !self.store.var(var).needed => {
                let target = self.types().pointee(field.ty).map(|ty| (ty, 0));
                self.store.update_var(var, |var| (var.field, var.target) = (field, target));
                Ok(cell.value)
            }
            _ => Ok(cell.value),
        }
    }

    pub(super) fn need_field(&mut self, loc: &Loc, field: Field) -> Step {
        let base = self.get(loc.base);
        if let Value::Var(var, _) = self.store.resolve(base)
            && self.store.var(var).needed
        {
            self.settle(var)?;
        }
        let Value::Ptr(object, offset) = self.store.resolve(base) else { return Ok(()) };
        let bit = i64::from(offset) * 8 + self.locate(loc)?.1;
        let (bits, state) = (bit..bit + i64::from(field.width), self.store.object(object));
        let taken =
            state.cells.iter().any(|cell| cell.bits() != bits && overlap(&cell.bits(), &bits));
        if taken || !state.owns(&bits) {
            return Ok(());
        }
        let value = self.cell(object, bit, field)?;
        self.need_at_end(value)
    }

    pub(super) fn owned(&mut self, loc: &Loc) -> Step<bool> {
        let (base, bit) = self.locate(loc)?;
        let is_owned = |this: &Self, pointer| match pointer {
            Value::Ptr(object, offset) => {
                this.store.object(object).claim_at(i64::from(offset) * 8 + bit).is_some()
            }
            _ => false,
        };
        let Value::Var(var, offset) = base else { return Ok(is_owned(self, base)) };
        self.use_as(base, loc.ty);
        let mut targets = self.targets(var)?;
        targets.retain(|target| is_owned(self, target.offset(offset)));
        if let Some(&target) = targets.get(self.choose(targets.len() as u64 + 1)? as usize) {
            return self.bind(var, target).map(|()| true);
        }
        self.store.update_var(var, |var| var.needed = true);
        targets.into_iter().for_each(|target| self.separate(Value::Var(var, 0), target));
        Ok(false)
    }

    pub(super) fn own(
        &mut self,
        loc: &Loc,
        width: i128,
        owner: Owner,
        tables: Option<&mut Tables>,
    ) -> Step {
        let (mut base, bit) = self.locate(loc)?;
        if width >= i128::from(MAX_OBJECT_BYTES) * 8 {
            return Err(self.not_modelled("an object of 8 MiB or more"));
        }
        let (mut bits, is_java) = (bit..bit + width as i64, self.types().is_java());
        if let Value::Var(var, offset) = base {
            let fits = self.use_as(base, loc.ty);
            if is_java {
                require(fits)?;
                let size = self.extent(var)?;
                require(self.use_as(base, loc.ty))?;
                bits.end = if loc.whole { i64::from(size) * 8 } else { bits.end };
            }
            let wanted = shift(&bits, offset);
            if let Some(tables) = tables {
                self.note_new_object(var, &wanted, tables);
            }
            self.aim(var, &wanted, owner)?;
            base = self.store.resolve(base);
        }
        if !is_java && matches!(base, Value::Int(number) if number != 0) {
            // To fail would pass over every instance in which that integer is an address.
            let message = "this owns an address that is computed from integers";
            return Err(self.invalid(message, COMPUTED_LINKS));
        }
        let Value::Ptr(object, offset) = base else { return Err(Stop::Fail) };
        require(self.use_as(base, loc.ty))?;
        if is_java && loc.whole {
            bits = self.store.object(object).shape.bits();
        }
        let grows = loc.indexed && self.store.object(object).shape.ty == loc.ty;
        self.claim(object, shift(&bits, offset), grows, owner)
    }

    /// Points `var` at a new object, or into one that has `wanted` bits, counted from `var`, free.
    fn aim(&mut self, var: u32, wanted: &Range<i64>, owner: Owner) -> Step {
        self.spend(self.store.objects().len() / 8)?;
        let objects = self.store.objects().iter().zip(0..);
        let partial = objects.filter(|(object, _)| {
            object.claims.first().is_none_or(|c| c.bits != object.shape.bits())
        });
        let mut targets = self.targets_in(var, partial.map(|(_, index)| index));
        targets.retain(|&target| {
            let Value::Ptr(object, offset) = target else { return false };
            let (object, bits) = (self.store.object(object), shift(wanted, offset));
            object.is_free(&bits) && bits.end <= object.shape.bits().end
        });
        let room = match &self.given {
            Some(given) => self.may_make(given, var, owner),
            None => owner != Owner::RecursivePred || self.has_room(),
        };
        if let Some(&target) =
            targets.get(self.choose(targets.len() as u64 + u64::from(room))? as usize)
        {
            return self.bind(var, target);
        }
        self.allocate(var)
    }

    fn has_room(&mut self) -> bool {
        let room = self.store.at.nodes < self.node_limit;
        if !room {
            self.note_cramped(0);
        }
        room
    }

    /// Notes that this path wants more objects than it may count, after a call that adds `size`.
    pub fn note_cramped(&mut self, size: u32) {
        let size = self.store.at.size + size;
        if !self.env.code.explicit_size || size > self.env.bounds.size {
            return;
        }
        self.cramped = Some(self.cramped.map_or(size, |least| least.min(size)));
        if self.callee.is_none() {
            self.env.notes.borrow_mut().capped = true;
        }
    }

    pub(super) fn allocate(&mut self, var: u32) -> Step {
        if self.store.at.objects > 4096 + 16 * self.env.bounds.size {
            return Err(self.invalid(
                "there is no end to the objects that this can own at one size",
                "own each node in the body of the recursive predicate, or count it with `size`",
            ));
        }
        let Some((ty, start)) = self.store.var(var).target else { return Err(Stop::Fail) };
        let size =
            if self.types().is_java() { self.extent(var)? } else { self.types()[ty].size as u32 };
        let object = self.store.add_object(Shape { ty, start, size, counted: false });
        self.store.assign(var, Value::Ptr(object, 0));
        Ok(())
    }

    pub(super) fn claim(
        &mut self,
        object: u32,
        bits: Range<i64>,
        grows: bool,
        owner: Owner,
    ) -> Step {
        require(self.store.object(object).is_free(&bits))?;
        let mut shape = self.store.object(object).shape;
        let extent = shape.bits();
        if bits.start < extent.start || bits.end > extent.end {
            let flexible = bits.start >= extent.start && self.types().is_flexible(shape.ty);
            require((grows || flexible) && object as usize >= self.env.symbols())?;
            require(!self.is_given(object) && !self.types().is_java())?;
            let unit = if flexible { 8 } else { self.types()[shape.ty].size.max(1) as i64 * 8 };
            let start = extent.start + (bits.start - extent.start).min(0).div_euclid(unit) * unit;
            let size = (bits.end.max(extent.end) - start + unit - 1) / unit * unit;
            require(size / 8 < MAX_OBJECT_BYTES as i64)?;
            (shape.start, shape.size) = ((start / 8) as i32, (size / 8) as u32);
        }
        if owner == Owner::RecursivePred && !shape.counted {
            require(self.has_room())?;
            self.store.at.nodes += 1;
            shape.counted = true;
        }
        self.store.reshape(object, shape);
        let source =
            if owner == Owner::Op && !self.types().is_java() { Source::Junk } else { Source::Here };
        self.store.add_claim(object, Claim { bits, source });
        Ok(())
    }
}

fn shift(bits: &Range<i64>, bytes: i32) -> Range<i64> {
    bits.start + i64::from(bytes) * 8..bits.end + i64::from(bytes) * 8
}

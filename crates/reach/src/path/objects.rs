//! Objects that no predicate describes. What is in one, how large it is and what it is a part of are
//! all learnt from how the code reads it.

use heapwright_heap::{Kind, Repr, Scalar, TypeId, Types};
use heapwright_logic::Int;
use heapwright_symbolic::{Cell, End, ObjectId, Origin, Outcome};
use heapwright_verify::Pointer;

use super::guide::Guide;

impl Guide<'_, '_, '_> {
    /// The record that the code takes itself to be loading from, and its offset in the object.
    fn record_read(&mut self, offset: i64) -> Option<(TypeId, i64)> {
        let member = self.walk.state().reading.0.member?;
        Some((
            (*self.ground.records.get(member.record as usize)?)?,
            offset - i64::from(member.offset),
        ))
    }

    fn anchor(&self, object: ObjectId) -> i64 {
        self.inputs.anchors.get(&object).copied().unwrap_or(0)
    }

    pub fn retype(&mut self, object: ObjectId, ty: TypeId, anchor: i64) {
        self.walk.usage(object).ty = Some(ty);
        self.inputs.anchors.insert(object, anchor);
        let (size, bytes) =
            (self.walk.types[ty].size as i64, &mut self.walk.state().memory[object].bytes);
        *bytes = bytes.start.min(anchor)..bytes.end.max(anchor + size);
    }

    /// An object becomes the record that it is read as, if it had no type or is a member of that.
    pub fn learn_type(&mut self, object: ObjectId, offset: i64) {
        if self.walk.state().memory[object].is_elastic
            && let Some((record, start)) = self.record_read(offset)
            && let Some(ty) = self.walk.usage(object).ty.filter(|&ty| ty != record)
            && let Ok(within) = u64::try_from(self.anchor(object) - start)
            && (self.walk.types[ty].size == 0 && within == 0
                || self.walk.types.holds(record, within, ty))
        {
            self.retype(object, record, start);
        }
    }

    /// Makes the cell for a bit that the code reads. False if that bit is no input.
    pub fn fill_freely(&mut self, object: ObjectId, bit: i64) -> Outcome<bool> {
        let (types, origin) = (self.walk.types, self.walk.state().memory[object].origin);
        let Some(ty) = self.walk.usage(object).ty.filter(|_| origin != Origin::Constant) else {
            return Ok(false);
        };
        let leaf = match types.element(ty).filter(|_| types.is_java()) {
            Some(element) => types
                .scalar(element, bit as u64 - bit as u64 % (types[element].size * 8), None)
                .map(|leaf| (leaf.bit as i64, leaf)),
            None if types.is_java() => return self.walk.fill_for_code(object, bit),
            None => {
                let (ty, anchor) =
                    self.record_read(bit.div_euclid(8)).unwrap_or((ty, self.anchor(object)));
                self.leaf(object, (ty, anchor), bit)
            }
        };
        let cell = match leaf {
            Some((bit, leaf)) if leaf.repr == Repr::Float => {
                Cell::new(bit, leaf.width, leaf.encode(self.sample_float()?).into())
            }
            Some((bit, leaf)) => Cell::new(bit, leaf.width, self.value_of(leaf)?),
            None => self.raw(object, bit)?,
        };
        self.walk.state().memory[object].initialise(cell);
        if origin == Origin::Global {
            self.note_global(object, cell);
        }
        self.walk.impose_domains().map(|()| true)
    }

    fn value_of(&mut self, leaf: Scalar) -> Outcome<Int> {
        match self.walk.types.pointee(leaf.ty) {
            Some(ty) => self.walk.make_pointer(Pointer::to(ty)),
            None => Ok(self.walk.datum(leaf.range().into_inner(), None, leaf.ty)),
        }
    }

    /// The scalar that has a bit, and where it starts, unless the code reads it as something else. In a
    /// union it is the one that is read.
    fn leaf(
        &mut self,
        object: ObjectId,
        (mut ty, anchor): (TypeId, i64),
        bit: i64,
    ) -> Option<(i64, Scalar)> {
        let (types, (usage, bytes)) = (self.walk.types, self.walk.state().reading);
        while let Kind::Array { element, .. } = types[ty].kind {
            ty = element;
        }
        let (size, offset) =
            (Some(types[ty].size as i64).filter(|&size| size > 0)?, bit.div_euclid(8) - anchor);
        let (start, size) = match types.is_flexible(ty) && offset >= 0 {
            true => (anchor * 8, size.max((offset as u64 + 64).next_power_of_two() as i64)),
            false => ((anchor + offset - offset.rem_euclid(size)) * 8, size),
        };
        let (leaves, cells) =
            (self.walk.worker.leaves(ty, size), &self.walk.worker.state.memory[object].initial);
        let placed =
            leaves.iter().map(|&leaf| (start + leaf.bit as i64, leaf)).filter(|&(first, leaf)| {
                let bits = first..first + i64::from(leaf.width);
                bits.contains(&bit) && Cell::overlapping(cells, &bits).is_empty()
            });
        let is_pointer = |leaf: &Scalar| matches!(leaf.repr, Repr::Pointer { .. });
        let suits = |leaf: &Scalar| bytes == 0 || is_pointer(leaf) == usage.pointer;
        let rank = |(_, leaf): &(i64, Scalar)| {
            (
                suits(leaf),
                leaf.width == u32::from(bytes) * 8,
                leaf.repr != Repr::Float,
                is_pointer(leaf),
                leaf.width,
            )
        };
        // Bytes that are read as a word are simpler as one.
        let is_pun =
            |leaf: &Scalar| usage.pointer && !is_pointer(leaf) || bytes > 1 && types[ty].size == 1;
        placed.max_by_key(rank).filter(|(_, leaf)| !is_pun(leaf))
    }

    /// A cell of the kind that is being read.
    fn raw(&mut self, object: ObjectId, bit: i64) -> Outcome<Cell> {
        let (state, start) = (self.walk.state(), bit.div_euclid(8) * 8);
        let ((usage, bytes), found) = (state.reading, &state.memory[object]);
        let next =
            found.initial.get(Cell::search(&found.initial, bit)).map_or(i64::MAX, |cell| cell.bit);
        let end = if bit == start { bit + i64::from(bytes.max(1)) * 8 } else { start + 8 };
        let width = (end.min(next).min(found.bytes.end * 8) - bit) as u32;
        let value = match usage.pointer && width == 64 {
            true => self.walk.make_pointer(Pointer::to(Types::VOID))?,
            false => {
                self.walk.datum((-(1 << (width - 1)), (1 << (width - 1)) - 1), None, Types::INT)
            }
        };
        Ok(Cell::new(bit, width, value))
    }

    /// A global is set by the input, and keeps its first value if it can.
    fn note_global(&mut self, object: ObjectId, cell: Cell) {
        self.walk.usage(object).before.add(cell.bit..cell.end());
        let state = self.walk.state();
        let address = state.memory[object].address + cell.bit as u64 / 8;
        if (cell.bit % 8, cell.width % 8) == (0, 0)
            && !state.has_address(cell.value)
            && let Some(first) = state
                .machine
                .memory
                .load(address, (cell.width / 8) as u8)
                .ok()
                .and_then(|it| it.known())
        {
            let is_signed = state.logic.range(cell.value).0 < 0;
            let first = if is_signed {
                Int::from(first as i64)
            } else {
                state.logic.unsigned(first.into(), cell.width)
            };
            let is_first = state.logic.eq(cell.value, first);
            state.wishes.push(is_first);
        }
    }

    /// Gives each object a size, and a type that starts where it does.
    pub fn settle_objects(&mut self) -> Outcome {
        let types = self.walk.types;
        for object in self.walk.state().memory.ids() {
            let (anchor, Some(mut ty)) = (self.anchor(object), self.walk.usage(object).ty) else {
                continue;
            };
            let state = self.walk.state();
            if let Some(size) = state.memory[object].size {
                let wishes =
                    Vec::from_iter((0..24).rev().map(|bits| state.logic.lt(size, 1 << bits)));
                let small = state
                    .solver
                    .model(&mut state.logic, &wishes, &[size])?
                    .ok_or(End::Infeasible)?[0];
                let is_it = state.logic.eq(size, small);
                state.assume(is_it).and_then(|()| state.fix_size(object))?;
            } else if state.memory[object].is_elastic {
                let bytes = &mut state.memory[object].bytes;
                let lead = (anchor - bytes.start) as u64;
                if !lead.is_multiple_of(types[ty].size.max(1)) {
                    ty = types
                        .containers(ty)
                        .find(|&outer| types.holds(outer, lead, ty))
                        .unwrap_or(Types::VOID);
                }
                let (used, size) = ((bytes.end - bytes.start) as u64, types[ty].size);
                // What may be a string is given an end.
                let whole = if size <= 1 || types.is_flexible(ty) {
                    used + 1
                } else {
                    used.next_multiple_of(size)
                };
                bytes.end = bytes.start + whole as i64;
                self.walk.usage(object).ty = Some(ty);
            }
        }
        Ok(())
    }
}

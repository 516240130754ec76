//! Makes the objects and the unknown values of an input.

use heapwright_heap::{Kind, Repr, Scalar, TypeId, Types};
use heapwright_logic::{Bool, Int};
use heapwright_symbolic::{Cell, End, ObjectId, Origin, Outcome};

use super::claims::Claims;
use super::pointers::{Pointer, Role};
use super::{Phase, Walk};
use crate::assumption::Assumption;

/// With no bound, a proof that opens deeper than this is taken to go on for ever.
const DEEPEST: i128 = 8;

/// What the walks have made of an object.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// The outermost type of an input, or of a global that the shape file names.
    pub ty: Option<TypeId>,
    pub before: Claims,
    pub after: Claims,
    pub is_node: bool,
    /// Some predicate owns it, and not only the op.
    pub is_described: bool,
    /// How many nodes lead to it, itself included, if a validator has made it.
    pub depth: u32,
    /// It stands for any object that this pointer may lead to.
    pub ghost: Option<Role>,
    /// The `values` of an array's elements.
    pub values: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum Domain<'w> {
    Declared(usize),
    Enum(&'w [(String, i128)]),
    /// It is this scalar of an object, and is tried with each value that is left to it.
    Float(ObjectId, Scalar),
}

impl<'w, 'p> Walk<'w, 'p> {
    #[inline]
    pub fn usage(&mut self, object: ObjectId) -> &mut Usage {
        if self.usage.len() <= object {
            self.usage.resize_with(object + 1, Usage::default);
        }
        &mut self.usage[object]
    }

    pub fn address_of(&mut self, object: ObjectId) -> Int {
        self.state().memory[object].address.into()
    }

    pub fn make_object(&mut self, ty: TypeId, size: i128) -> Outcome<ObjectId> {
        let tag = self.worker.tag(ty);
        let object = self.state().memory.allocate(size, Origin::Input, tag)?;
        self.usage(object).ty = Some(ty);
        Ok(object)
    }

    /// The address of a global, a function or a constant that the shape file names.
    pub fn symbol(&mut self, index: usize) -> Int {
        let address = self.worker.symbols.addresses[index];
        if let Some((object, _)) = self.state().locate(address) {
            self.usage(object).ty = Some(self.spec.schema.symbols[index].ty);
        }
        address.into()
    }

    /// Counts an object toward the size, and the running call toward the height.
    pub fn count_node(&mut self, object: ObjectId) -> Outcome {
        if std::mem::replace(&mut self.usage(object).is_node, true) {
            return Ok(());
        }
        let (weight, height) = (self.weight, self.level.height);
        (self.nodes, self.weight) = (self.nodes + 1, self.logic().add(weight, 1));
        if self.nodes > self.most_nodes {
            return Err(End::Infeasible);
        } else if self.level.is_recursive && !std::mem::replace(&mut self.level.has_owned, true) {
            let has_room = self.logic().le(1, height);
            self.state().assume(has_room)?;
            self.level.height = self.logic().sub(height, 1);
        }
        let depth = height.literal().map_or(0, |height| crate::context::MOST_OBJECTS - height);
        let is_deep =
            depth.max(self.usage(object).depth.into()) > DEEPEST || self.nodes > 1 << DEEPEST;
        if self.is_unbounded() && is_deep { Err(End::Unsure) } else { Ok(()) }
    }

    fn is_unbounded(&self) -> bool {
        self.bounds == Default::default() && self.sighting.is_none() && self.inherited.is_none()
    }

    /// Each length that an array may have. A limit on those is a limit on the size too.
    pub fn known_length(&mut self, length: Int) -> Outcome<i128> {
        let length = self.state().number(length, "the length of an array")?;
        if self.is_unbounded() && self.phase == Phase::Before && !self.running.is_empty() {
            Err(End::Unsure)
        } else {
            Ok(length)
        }
    }

    /// An unknown number of the input.
    pub fn datum(&mut self, (least, most): (i128, i128), values: Option<usize>, ty: TypeId) -> Int {
        let number = self.logic().fresh(least, most);
        self.data.push(number);
        match (values, &self.types[ty].kind) {
            (Some(id), _) => self.unbound.push((number, Domain::Declared(id))),
            (_, Kind::Enum { variants, .. }) if !variants.is_empty() => {
                self.unbound.push((number, Domain::Enum(variants)));
            }
            _ => {}
        }
        number
    }

    /// Gives an object a cell for a scalar that starts at `bit`, and gives its value.
    pub fn make_cell(
        &mut self,
        object: ObjectId,
        bit: i64,
        scalar: Scalar,
        values: Option<usize>,
    ) -> Outcome<Int> {
        let Usage { ty: holder, depth, ghost, .. } = *self.usage(object);
        let (value, shift) = match (scalar.repr, self.types.pointee(scalar.ty)) {
            (Repr::Pointer { low }, Some(ty)) => {
                let start = self.state().memory[object].bytes.start;
                let length =
                    holder.and_then(|of| self.spec.length_at(of, (bit / 8 - start) as u64));
                let is_far = ghost.is_some() && self.types.boxes(ty).is_none();
                let role = if is_far { Role::Far } else { Role::Input };
                (
                    self.make_pointer(Pointer {
                        role,
                        values,
                        lengths: length,
                        depth,
                        ..Pointer::to(ty)
                    })?,
                    low,
                )
            }
            (Repr::Float, _) => (self.state().fresh_junk(scalar.width), 0),
            _ if ghost.is_some() => (self.datum(scalar.range().into_inner(), None, Types::INT), 0),
            _ => (self.datum(scalar.range().into_inner(), values, scalar.ty), 0),
        };
        self.state().memory[object].initialise(Cell { bit, width: scalar.width, shift, value });
        Ok(value)
    }

    /// Makes the cell for a bit that the real code reads. False if that bit is no input.
    pub fn fill_for_code(&mut self, object: ObjectId, bit: i64) -> Outcome<bool> {
        let (origin, bytes) = {
            let found = &self.state().memory[object];
            if found.is_zeroed {
                return Ok(false);
            }
            (found.origin, found.bytes.clone())
        };
        let (is_generic, is_made_up) = (self.sighting.is_some(), self.inherited.is_none());
        let usage = self.usage(object);
        let is_input = origin == Origin::Input
            || is_generic && origin == Origin::Global
            || is_made_up && usage.before.covers(&(bit..bit + 1));
        let (Some(ty), values) = (usage.ty.filter(|_| is_input), usage.values) else {
            return Ok(false);
        };
        let (leaves, start) = (self.worker.leaves(ty, bytes.end - bytes.start), bytes.start * 8);
        let cells = &self.worker.state.memory[object].initial;
        let fits = |leaf: &&Scalar| {
            let bits = start + leaf.bit as i64..start + leaf.bit as i64 + i64::from(leaf.width);
            bits.contains(&bit) && Cell::overlapping(cells, &bits).is_empty()
        };
        // Of the members of a union, a pointer can stand for any other.
        let rank = |leaf: &&Scalar| (matches!(leaf.repr, Repr::Pointer { .. }), leaf.width);
        let is_shared = leaves.iter().filter(fits).nth(1).is_some();
        match leaves.iter().filter(fits).max_by_key(rank) {
            None => {
                let next = cells.get(Cell::search(cells, bit)).map_or(i64::MAX, |cell| cell.bit);
                let width = ((bit | 7) + 1).min(next) - bit;
                let padding = Cell::new(bit, width as u32, self.state().fresh_junk(8));
                self.state().memory[object].initialise(padding);
            }
            Some(leaf)
                if self.types.pointee(leaf.ty).is_some()
                    && self.types.is_bookkeeping(ty, leaf.bit as usize / 64) =>
            {
                self.rely_on(Assumption::Caches);
                self.state().memory[object].initialise(Cell::new(leaf.bit as i64, 64, Int::ZERO));
            }
            Some(&leaf) if is_shared && !matches!(leaf.repr, Repr::Pointer { .. }) => {
                let plain = Scalar { ty: Types::INT, repr: Repr::Signed, ..leaf };
                self.make_cell(object, start + leaf.bit as i64, plain, None)?;
            }
            Some(&leaf) => {
                let values = self.spec.values_at(ty, leaf.bit).or(values);
                self.make_cell(object, start + leaf.bit as i64, leaf, values)?;
            }
        }
        self.impose_domains().map(|()| true)
    }

    /// A number whose first need is an equality takes no domain, so each waits for the statement's end.
    #[inline]
    pub fn impose_domains(&mut self) -> Outcome {
        while !self.state().is_attempting
            && let Some((number, domain)) = self.unbound.pop()
        {
            let is_in = match domain {
                Domain::Declared(id) if let Some(values) = &self.context.domains[id] => {
                    self.rely_on(Assumption::Values(id));
                    self.is_one_of(number, values)
                }
                Domain::Declared(_) => continue,
                Domain::Float(object, scalar) => {
                    self.rely_on(Assumption::Floats);
                    let bits = scalar.encode(self.state().number(number, "a float")?);
                    self.state().memory[object].initialise(Cell::new(
                        scalar.bit as i64,
                        scalar.width,
                        bits.into(),
                    ));
                    continue;
                }
                Domain::Enum(variants) => {
                    self.rely_on(Assumption::Enums);
                    let values =
                        std::collections::BTreeSet::from_iter(variants.iter().map(|of| of.1));
                    self.is_one_of(number, &Vec::from_iter(values))
                }
            };
            self.state().assume(is_in)?;
        }
        Ok(())
    }

    /// The values are in order, and none repeats.
    pub fn is_one_of(&mut self, number: Int, values: &[i128]) -> Bool {
        let (logic, mut any) = (self.logic(), Bool::FALSE);
        for run in values.chunk_by(|&a, &b| a + 1 == b) {
            let is_in = match *run {
                [only] => logic.eq(number, only),
                _ => logic.within(number, run[0], run[run.len() - 1]),
            };
            any = logic.or(any, is_in);
        }
        let Some((&least, &most)) = values.first().zip(values.last()) else { return any };
        let hull = if most - least >= values.len() as i128 {
            logic.within(number, least, most)
        } else {
            Bool::TRUE
        };
        logic.and(hull, any)
    }

    /// Whether the walk that is running owns these bits.
    #[inline]
    pub fn owns(&mut self, object: ObjectId, bits: &std::ops::Range<i64>) -> bool {
        let (is_before, usage) = (self.phase == Phase::Before, self.usage(object));
        (if is_before { &usage.before } else { &usage.after }).covers(bits)
    }
}

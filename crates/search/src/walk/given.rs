//! What changes when a walk is guided by a concrete heap. Its objects exist from the start, and a
//! scalar in one is a variable that can take only the value that is there. So the walk needs just
//! what it would need if it were generating, and chooses only what the heap leaves open.

use heapwright_heap::{Heap, Repr, TypeId};
use heapwright_shape::ir::PureId;

use super::{Cell, Machine, Shape, Step, Stop, Value, require};
use crate::code::{Field, Owner, Reg};
use crate::generator::MAX_SIZE;
use crate::lazy::{Inspect, Sizing};

pub struct Given<'a> {
    pub heap: &'a Heap,
    inspector: &'a dyn Inspect,
    /// Open arguments for which no predicate may make an object.
    pub hollow: Vec<u32>,
}

impl<'a> Machine<'a> {
    pub fn follow(&mut self, heap: &'a Heap, inspector: &'a dyn Inspect) {
        for object in &heap.objects {
            let size = if object.freed { 0 } else { object.size };
            self.store.add_object(Shape { ty: object.ty, start: 0, size, counted: false });
        }
        self.given = Some(Given { heap, inspector, hollow: Vec::new() });
    }

    pub fn given_objects(&self) -> u32 {
        self.given.as_ref().map_or(0, |given| given.heap.objects.len() as u32)
    }

    #[inline]
    pub(super) fn is_given(&self, object: u32) -> bool {
        object < self.given_objects()
    }

    /// A given object that the walk does not own belongs to something else.
    pub(super) fn is_foreign(&self, object: u32) -> bool {
        self.is_given(object)
            && object as usize >= self.env.symbols()
            && self.store.object(object).claims.is_empty()
    }

    /// A number of the given heap, which may be an address in it.
    pub fn given_number(&self, number: i128) -> Value {
        let heap = self.given.as_ref().map(|given| given.heap);
        match heap.zip(u64::try_from(number).ok()).and_then(|(heap, at)| heap.locate(at)) {
            Some((object, offset)) => Value::Ptr(object as u32, offset as i32),
            None => Value::Int(number),
        }
    }

    /// What the heap holds for a variable, if it is one of the heap's.
    pub(super) fn given_value(&self, var: u32) -> Step<Option<Value>> {
        let state = self.store.var(var);
        let (Some((object, bit)), Some(given)) = (state.given, &self.given) else {
            return Ok(None);
        };
        let Some(number) = given.heap.get(object as usize, &state.field.scalar(bit.into())) else {
            return Err(self.not_modelled("a float that is not a whole number"));
        };
        Ok(Some(match self.given_number(number) {
            Value::Int(_) if state.field.is_pointer() && state.target.is_none() => {
                Value::Int((number as i64).into())
            }
            _ if state.field.repr == Repr::Float => Value::Int(number),
            value => value,
        }))
    }

    /// Binds a variable of the heap where generation would bind it to `value`.
    #[cold]
    pub(super) fn agree(&mut self, var: u32, value: Value) -> Step {
        // A float that is not a whole number equals no value of the language.
        let is_float = self.store.var(var).field.repr == Repr::Float;
        let held = self.given_value(var).map_err(|stop| if is_float { Stop::Fail } else { stop });
        let held = held?.ok_or(Stop::Fail)?;
        self.store.assign(var, held);
        match self.store.resolve(value) {
            Value::Var(open, offset) => self.bind(open, held.offset(-offset)),
            value => require(value == held),
        }
    }

    /// Binds a variable of the heap where generation would try each value of its domain, and notes
    /// that. A pointer has no domain, but is null if nothing looks at it before the end.
    pub(super) fn accept(&mut self, var: u32, held: Value, at_end: bool) {
        let is_wild = matches!(held, Value::Int(address) if address != 0);
        if at_end || is_wild || !self.may_lead_anywhere(var) {
            self.store.mark_default(var);
        }
        self.store.assign(var, held);
    }

    /// Whether an `own` of this open pointer may make an object. Only calls make structures.
    pub(super) fn may_make(&self, given: &Given, var: u32, owner: Owner) -> bool {
        owner == Owner::Op || owner == Owner::Pred && !given.hollow.contains(&var)
    }

    /// A given object keeps its extent, and takes the outermost type at which it is used.
    pub(super) fn retype(&mut self, object: u32, ty: TypeId, offset: i32) {
        let (types, shape) = (self.types(), self.store.object(object).shape);
        if !types.is_java()
            && offset == 0
            && (types[shape.ty].size + 1..=shape.size.into()).contains(&types[ty].size)
        {
            self.store.reshape(object, Shape { ty, ..shape });
        }
    }

    /// The size is whatever the heap makes it. One that is open is chosen as any integer is.
    pub(super) fn add_given_size(&mut self, size: Value) -> Step {
        let most = match self.store.resolve(size) {
            Value::Var(var, _) if self.store.var(var).given.is_none() => {
                i128::from(self.env.bounds.values) - 1
            }
            _ => (MAX_SIZE - self.store.at.size).into(),
        };
        require(self.within(size, 0, most, crate::code::Mode::Must)?)?;
        self.store.at.size += self.int(size)? as u32;
        Ok(())
    }

    /// The bytes before the NUL, if `pointer` leads into the given heap.
    pub(super) fn given_string(&self, pointer: Value) -> Step<Option<Vec<u8>>> {
        let (Value::Ptr(object, offset), Some(given)) = (pointer, &self.given) else {
            return Ok(None);
        };
        if !self.is_given(object) {
            return Ok(None);
        }
        let (mut text, size) = (Vec::new(), self.store.object(object).shape.size);
        for at in u32::try_from(offset).map_err(|_| Stop::Fail)?..size {
            match given.heap.bits(object as usize, u64::from(at) * 8, 8) as u8 {
                0 => return Ok(Some(text)),
                byte => text.push(byte),
            }
        }
        Err(Stop::Fail)
    }

    /// Runs a predicate that is code. It owns what its arguments reach, and needs what it reads.
    pub(super) fn validate_given(
        &mut self,
        function: PureId,
        args: &[(Reg, Field)],
        sizing: Sizing,
    ) -> Step {
        let numbers = args.iter().map(|&(arg, _)| self.given_argument(self.get(arg)));
        let numbers = numbers.collect::<Step<Vec<i128>>>()?;
        let &Given { heap, inspector, .. } = self.given.as_ref().ok_or(Stop::Fail)?;
        let inspection = inspector.inspect(function, heap, &numbers);
        let inspection = inspection.map_err(|what| self.not_modelled(what))?.ok_or(Stop::Fail)?;
        for reached in inspection.reached {
            let object = reached.object as u32;
            self.retype(object, reached.ty, 0);
            if self.store.object(object).claims.is_empty() {
                let owner = if reached.is_node { Owner::RecursivePred } else { Owner::Pred };
                self.claim(object, self.store.object(object).shape.bits(), false, owner)?;
            }
        }
        let size = match sizing {
            Sizing::Field { arg, scalar } => {
                heap.locate(numbers[arg] as u64).map(|(object, _)| (object, scalar.bit))
            }
            _ => None,
        };
        for read in inspection.reads {
            let value = self.cell(read.object as u32, read.bit as i64, read.field)?;
            let Value::Var(var, _) = self.store.resolve(value) else { continue };
            let held = self.given_value(var)?.ok_or(Stop::Fail)?;
            match read.has_domain && size != Some((read.object, read.bit)) {
                true => self.accept(var, held, false),
                false => self.store.assign(var, held),
            }
        }
        Ok(())
    }

    /// A validator sees only the given heap, so a pointer that is still open is null.
    fn given_argument(&mut self, value: Value) -> Step<i128> {
        match self.atom(value)? {
            Value::Var(var, _) => self.bind(var, Value::NULL)?,
            Value::Ptr(object, _) => require(self.is_given(object))?,
            _ => {}
        }
        self.number(value).ok_or(Stop::Fail)
    }

    pub(super) fn add_given_cell(&mut self, object: u32, bit: i64, field: Field) -> Value {
        let value = self.fresh(field);
        if let Some(var) = self.store.vars.last_mut() {
            var.given = Some((object, bit as u32));
        }
        self.store.add_cell(object, Cell { bit, field, value, inherited: false });
        value
    }
}

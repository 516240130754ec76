//! Runs a validator on a heap that exists, and learns which fields it reads. The objects start with
//! no values, as in a search, and each read is answered from the heap.

use std::cell::RefCell;
use std::rc::Rc;

use heapwright_heap::{Heap, Object, Scalar, TypeId, Types, address};
use heapwright_machine::ir::FunctionId;
use heapwright_machine::{Access, Class, Image, Machine, Stop, Value};
use heapwright_shape::Spec;
use heapwright_shape::ir::PureId;
use rustc_hash::FxHashMap;

use crate::code::Field;

/// An object that the arguments reach.
#[derive(Clone, Copy)]
pub struct Reached {
    pub object: usize,
    pub ty: TypeId,
    /// It adds to the size.
    pub is_node: bool,
}

/// A field that the validator read.
pub struct Read {
    pub object: usize,
    pub bit: u64,
    pub field: Field,
    /// Its type is known and is no letter, so a search would take it from its domain.
    pub has_domain: bool,
}

#[derive(Default)]
pub struct Inspection {
    pub reached: Vec<Reached>,
    pub reads: Vec<Read>,
}

/// Hides from a walk how long the machine lives.
pub trait Inspect {
    /// Nothing if the validator rejects. The error is a noun phrase.
    fn inspect(
        &self,
        function: PureId,
        heap: &Heap,
        args: &[i128],
    ) -> Result<Option<Inspection>, String>;
}

type Fields = Rc<[(u64, Field)]>;

pub struct Inspector<'a> {
    spec: &'a Spec,
    machines: FxHashMap<PureId, (Machine<'a>, FunctionId)>,
    fields: FxHashMap<(TypeId, u32), Fields>,
    /// By a pointer's target type, its offset and the object's size: the object's type, and whether
    /// it is a node.
    typings: FxHashMap<(TypeId, i64, u32), (TypeId, bool)>,
}

impl Inspect for RefCell<Inspector<'_>> {
    fn inspect(
        &self,
        function: PureId,
        heap: &Heap,
        args: &[i128],
    ) -> Result<Option<Inspection>, String> {
        let inspector = &mut *self.borrow_mut();
        let (mut machine, id) = match inspector.machines.remove(&function) {
            Some(known) => known,
            None => inspector.spec.machine(function)?,
        };
        let reached = inspector.reach(function, heap, args);
        let mut inspection = Inspection { reached, reads: Vec::new() };
        let verdict = match inspector.run((&mut machine, id), function, heap, args, &mut inspection)
        {
            Ok(()) => Ok(inspector.spec.accepts(function, machine.result()).then_some(inspection)),
            Err(Stop::Fault(_) | Stop::OutOfFuel) => Ok(None),
            Err(stop) => Err(machine.explain(&stop)),
        };
        inspector.machines.insert(function, (machine, id));
        verdict
    }
}

impl<'a> Inspector<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let (machines, fields, typings) = Default::default();
        Inspector { spec, machines, fields, typings }
    }

    fn fields(&mut self, ty: TypeId, size: u32) -> Fields {
        let spec = self.spec;
        let field = |leaf: Scalar| (leaf.bit, Field::new(leaf, spec.values_at(ty, leaf.bit)));
        let list = || {
            let leaves =
                spec.schema.types.leaves(ty, size.into()).into_iter().map(|leaf| leaf.scalar);
            let inside =
                leaves.filter(|leaf| leaf.bit + u64::from(leaf.width) <= u64::from(size) * 8);
            inside.map(field).collect()
        };
        self.fields.entry((ty, size)).or_insert_with(list).clone()
    }

    fn typing(&mut self, pointee: TypeId, offset: i64, found: Object) -> (TypeId, bool) {
        let (types, Object { ty, size, .. }) = (&self.spec.schema.types, found);
        if types.is_java() {
            return *self.typings.entry((ty, 0, 0)).or_insert_with(|| (ty, types.is_recursive(ty)));
        }
        *self.typings.entry((pointee, offset, size)).or_insert_with(|| {
            let fits = |&outer: &TypeId| {
                types[outer].size == u64::from(size) && types.holds(outer, offset as u64, pointee)
            };
            // A run of scalars is an array, though some record may be as large and start alike.
            let is_array = types.fields(pointee).is_empty();
            let is_whole = offset == 0 && (is_array || types[pointee].size == u64::from(size));
            let outer = types.containers(pointee).find(fits).filter(|_| !is_whole);
            let plain = if offset == 0 { pointee } else { Types::VOID };
            (outer.unwrap_or(plain), types.is_recursive(pointee))
        })
    }

    /// The live objects that the arguments reach. Symbols are not the validator's to own.
    fn reach(&mut self, function: PureId, heap: &Heap, args: &[i128]) -> Vec<Reached> {
        let (schema, mut reached) = (&self.spec.schema, Vec::new());
        let pointer = |(&ty, &arg): (&TypeId, &i128)| Some((arg as u64, schema.types.pointee(ty)?));
        let params = self.spec.pure[function].params.iter().zip(args);
        let (mut leads, mut untyped) = (Vec::from_iter(params.filter_map(pointer)), Vec::new());
        let mut seen = vec![false; heap.objects.len()];
        seen[..schema.symbols.len()].fill(true);
        while let Some((word, pointee)) = leads.pop().or_else(|| untyped.pop()) {
            let Some((object, offset)) = heap.locate(word & address::MASK) else { continue };
            let found = heap.objects[object];
            if std::mem::replace(&mut seen[object], true) || found.freed {
                continue;
            }
            let (ty, is_node) = self.typing(pointee, offset, found);
            reached.push(Reached { object, ty, is_node });
            for &(bit, field) in self.fields(ty, found.size).iter() {
                let word = || heap.get(object, &field.scalar(bit)).unwrap_or(0) as u64;
                leads.extend(schema.types.pointee(field.ty).map(|pointee| (word(), pointee)));
            }
            if !schema.types.is_java() {
                untyped.extend(heap.words[found.words()].iter().map(|&word| (word, Types::VOID)));
            }
        }
        reached
    }

    fn run(
        &mut self,
        (machine, id): (&mut Machine, FunctionId),
        function: PureId,
        heap: &Heap,
        args: &[i128],
        inspection: &mut Inspection,
    ) -> Result<(), Stop> {
        machine.reset();
        let mut image = machine.symbols(&self.spec.schema)?;
        let (symbols, first) = (image.addresses.len(), machine.memory.object_count());
        let types = &self.spec.schema.types;
        for object in symbols..heap.objects.len() {
            let blank =
                machine.allocate_like(types, heap, object, Class::Input, Value::UNDEFINED)?;
            image.addresses.push(blank);
        }
        let args = self.spec.placed_arguments(function, args, machine, &image)?;
        machine.fuel = Machine::ample_fuel(heap.objects.len() as u64);
        machine.call(id, &args)?;
        loop {
            let access = match machine.run() {
                Stop::Returned => return Ok(()),
                Stop::Unchosen(access) => access,
                stop => return Err(stop),
            };
            let extent = machine.memory.extent(access.address).ok_or(Stop::Unchosen(access))?;
            let object = extent.object - first + symbols;
            let Object { ty, size, .. } = heap.objects[object];
            if types.is_java() && types.element(ty).is_none() && u64::from(size) > types[ty].size {
                let what = format!(
                    "a validator that reads a `{}` whose class no `class` declaration names",
                    types[ty].name
                );
                return Err(Stop::NotModelled(what));
            }
            let read =
                self.read(heap, object, &access, (access.address - extent.start) * 8, inspection);
            let bits = match types.is_java() {
                true => word(machine, extent.start, heap, &image, &read)?,
                false => bits(heap, &image, &read),
            };
            let place = read.bit..read.bit + u64::from(read.field.width);
            machine.memory.set_bits(extent.object, place, bits);
            inspection.reads.push(read);
        }
    }

    /// The field that an access, which starts at bit `start` of an object, asks for.
    fn read(
        &mut self,
        heap: &Heap,
        object: usize,
        access: &Access,
        start: u64,
        known: &Inspection,
    ) -> Read {
        let wanted = start + u64::from(access.demand.trailing_zeros());
        let reached = known.reached.iter().find(|reached| reached.object == object);
        let ty = reached.map_or(Types::VOID, |reached| reached.ty);
        let fields = self.fields(ty, heap.objects[object].size);
        let covers =
            |&&(bit, field): &&(u64, Field)| (bit..bit + u64::from(field.width)).contains(&wanted);
        let likeness = |&&(bit, field): &&(u64, Field)| {
            let is_whole = bit == start && u64::from(field.width) == access.bytes * 8;
            (is_whole, field.is_pointer() == access.usage.pointer)
        };
        match fields.iter().rev().filter(covers).max_by_key(likeness) {
            Some(&(bit, field)) => {
                let types = &self.spec.schema.types;
                Read { object, bit, field, has_domain: types.is_java() || types[ty].size > 1 }
            }
            None => {
                let (ty, repr) = (Types::LONG_LONG, heapwright_heap::Repr::Unsigned);
                let field = Field { ty, width: access.bytes as u8 * 8, repr, values: None };
                Read { object, bit: start, field, has_domain: false }
            }
        }
    }
}

/// A field of a C object, as the machine needs it.
fn bits(heap: &Heap, image: &Image, read: &Read) -> u64 {
    let (width, word) = (u64::from(read.field.width), read.bit / 64 * 64);
    let size = u64::from(heap.objects[read.object].size) * 8;
    match read.bit + width <= word + 64 && word + 64 <= size {
        true => image.translate(heap.bits(read.object, word, 64)) >> (read.bit - word),
        false => heap.bits(read.object, read.bit, width as u32),
    }
}

/// The same for a Java object, which lies at `start`.
fn word(
    machine: &mut Machine,
    start: u64,
    heap: &Heap,
    image: &Image,
    read: &Read,
) -> Result<u64, Stop> {
    let bits = heap.bits(read.object, read.bit, read.field.width.into());
    let is_reference = machine.is_reference(start, read.bit as usize / 64);
    if is_reference { machine.place(image, bits) } else { Ok(bits) }
}

//! Runs Java's `pure` methods and validators. An object enters the machine when the code comes to it,
//! and a field when it is read, so a call costs only what it looks at.

use heapwright_dump::objects::{Object, Objects};
use heapwright_machine::{Access, Class, Machine, Stop, Value};
use heapwright_shape::ir::PureId;
use rustc_hash::FxHashMap;

use super::Walker;
use super::interpret::Ending;

/// Which of the machine's objects stands for which of the heap's.
#[derive(Default)]
struct Mirror {
    addresses: FxHashMap<u64, u64>,
    objects: FxHashMap<u64, Object>,
}

impl<'a> Walker<'a> {
    /// `reached` is how many objects the method has reason to look at.
    pub(super) fn run_method(
        &mut self,
        objects: &dyn Objects,
        (function, args): (PureId, &[i128]),
        reached: u64,
    ) -> Result<Ending, String> {
        let spec = self.question.spec;
        let (declared, types) = (&spec.pure[function], &spec.schema.types);
        let unread = || format!("a call of `{}`, for which there is no JDK", declared.title());
        let id = spec
            .program
            .as_ref()
            .and_then(|of| of.function(&declared.name, 0))
            .ok_or_else(unread)?;
        let mut machine =
            self.machine.take().map_or_else(|| spec.machine(function).map(|it| it.0), Ok)?;
        let (before, mut mirror) = (machine.mark(), Mirror::default());
        let mut run = || {
            let sentinels =
                machine.symbols(&spec.schema)?.addresses.into_iter().zip(self.question.symbols);
            for (own, object) in
                sentinels.filter_map(|(own, &at)| Some((own, objects.locate(at?)?)))
            {
                mirror.addresses.insert(object.address, own);
                mirror.objects.insert(own, object);
            }
            let mut numbers = args.to_vec();
            for (number, &ty) in numbers.iter_mut().zip(&declared.params) {
                if types.pointee(ty).is_some() {
                    *number =
                        self.bring_in(objects, *number as u64, (&mut machine, &mut mirror))?.into();
                }
            }
            machine.call(id, &spec.arguments(function, numbers.into_iter()))?;
            let mut fuel = Machine::ample_fuel(reached);
            loop {
                match self.run_machine(&mut machine, &mut fuel) {
                    Stop::Unchosen(access) => {
                        self.supply(objects, access, (&mut machine, &mut mirror))?
                    }
                    stop => return Ok(stop),
                }
            }
        };
        let stop = run().unwrap_or_else(|stop| stop);
        let mut ending = Ending::of(&machine, &stop);
        if let (Ok(Ending::Returned(result)), Some(_)) =
            (&mut ending, types.pointee(declared.result))
        {
            let boxed = machine.boxed(result.bits).and_then(heapwright_heap::Boxed::of);
            let known = mirror.objects.get(&result.bits).map(|object| object.address);
            let word = known
                .or(boxed.map(|boxed| objects.word(&boxed)))
                .or((result.bits == 0).then_some(0));
            *result = word.map_or(Value::UNDEFINED, Value::of);
        }
        machine.undo(before);
        self.machine = Some(machine);
        ending
    }

    fn bring_in(
        &self,
        objects: &dyn Objects,
        word: u64,
        (machine, mirror): (&mut Machine, &mut Mirror),
    ) -> Result<u64, Stop> {
        if let Some(&known) = mirror.addresses.get(&word) {
            return Ok(known);
        }
        let Some(object) = objects.locate(word) else {
            return objects.boxed(word).map_or(Ok(0), |boxed| machine.place_box(boxed.word()));
        };
        let address = machine.allocate(
            object.ty,
            object.slots * object.stride,
            Class::Input,
            Value::UNDEFINED,
        )?;
        if machine.class_at(address) != Some(object.ty) {
            let class = &self.question.spec.schema.types[object.ty].name;
            return Err(Stop::NotModelled(format!(
                "an object of `{class}`, which has no class file"
            )));
        }
        mirror.addresses.insert(word, address);
        mirror.objects.insert(address, object);
        Ok(address)
    }

    /// Gives the machine the field or the element that it has asked for.
    fn supply(
        &self,
        objects: &dyn Objects,
        access: Access,
        (machine, mirror): (&mut Machine, &mut Mirror),
    ) -> Result<(), Stop> {
        let missing = || Stop::NotModelled("a field that the heap lacks".into());
        let extent = machine.memory.extent(access.address).ok_or_else(missing)?;
        let object = *mirror.objects.get(&extent.start).ok_or_else(missing)?;
        let asked = (access.address - extent.start) * 8;
        for slot in object.slot_at(asked)..=object.slot_at(asked + access.bytes * 8 - 1) {
            let (start, address) =
                (slot * object.stride * 8, object.address + slot * object.stride);
            let mut patches = self.patches.iter().rev();
            let patch = patches.find(|patch| patch.base + patch.scalar.bit / 8 == address);
            let bits = patch
                .map(|patch| patch.scalar.encode(patch.value))
                .or_else(|| objects.slot(&object, slot));
            let mut bits = bits.ok_or_else(missing)?;
            if machine.is_reference(extent.start, slot as usize) {
                bits = self.bring_in(objects, bits, (machine, mirror))?;
            }
            machine.memory.set_bits(extent.object, start..start + object.stride * 8, bits);
        }
        Ok(())
    }
}

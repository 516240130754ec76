//! Runs the methods that a shape file declares `pure`.

use heapwright_heap::{Instance, Types};
use heapwright_machine::{Machine, Stop};
use heapwright_shape::ir::PureId;
use heapwright_shape::{PureFunctions, Spec};

/// The spec must have its program.
pub struct MachinePure<'a>(pub &'a Spec);

impl PureFunctions for MachinePure<'_> {
    fn call(&self, function: PureId, input: &Instance) -> Result<i128, String> {
        let (spec, result) = (self.0, self.0.pure[function].result);
        let (mut machine, id) = spec.machine(function)?;
        machine.fuel = Machine::ample_fuel(input.heap.objects.len() as u64);
        let started = machine.import(&spec.schema, input).and_then(|image| {
            let args = spec.placed_arguments(function, &input.args, &mut machine, &image)?;
            machine.call(id, &args).map(|()| image)
        });
        let (image, value) = match started.map(|image| (image, machine.run())) {
            Ok((image, Stop::Returned)) => (image, machine.result()),
            Ok((_, stop)) | Err(stop) => return Err(machine.explain(&stop)),
        };
        let Some(scalar) =
            spec.schema.types.scalar(result, 0, None).filter(|_| result != Types::VOID)
        else {
            return Ok(0);
        };
        let bits = value.known().ok_or("its result could not be worked out")?;
        if spec.schema.types.pointee(result).is_none() || bits == 0 {
            return scalar.decode(bits).ok_or("its result is no whole number".into());
        }
        let object = image.addresses.iter().position(|&address| address == bits);
        let word = machine.boxed(bits).or(object.map(heapwright_heap::address::of));
        word.map(i128::from).ok_or("it returns an object that is not in the heap".into())
    }
}

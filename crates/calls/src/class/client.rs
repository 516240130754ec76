//! What a client of a class with no contracts may expect of it.

use heapwright_heap::{Kind, TypeId};
use heapwright_jvm::Catalogue;
use heapwright_machine::{Fault, Machine, Stop};
use heapwright_shape::Spec;

use crate::world::Choice;

pub struct Client {
    /// No argument is null and no iterator is held, so no call has earned one of these.
    faults: [TypeId; 3],
    bad_index: TypeId,
    bad_cast: TypeId,
    bad_store: TypeId,
    is_jdk: bool,
}

impl Client {
    pub fn new(catalogue: &mut Catalogue, is_jdk: bool) -> Client {
        let mut class = |name: &str| catalogue.type_of(&format!("Ljava/{name};"));
        let faults =
            ["lang/Error", "lang/NullPointerException", "util/ConcurrentModificationException"];
        Client {
            faults: faults.map(&mut class),
            bad_index: class("lang/IndexOutOfBoundsException"),
            bad_cast: class("lang/ClassCastException"),
            bad_store: class("lang/ArrayStoreException"),
            is_jdk,
        }
    }

    /// Whether a call that stops in this way only declines its arguments, or its state.
    pub fn is_refusal(&self, machine: &Machine, stop: &Stop, spec: &Spec, choice: &Choice) -> bool {
        let (Stop::Fault(fault), Some(method)) = (stop, &spec.ops[choice.op].call.method) else {
            return false;
        };
        let (types, params) = (&spec.schema.types, method.declared_params());
        let passed = params.iter().zip(&choice.arguments[method.params.len() - params.len()..]);
        let mut numbers = passed.filter(|(ty, _)| matches!(types[**ty].kind, Kind::Int { .. }));
        let mut references = params.iter().filter_map(|&ty| types.pointee(ty));
        let has_array = references.clone().any(|ty| types.element(ty).is_some());
        let is_stated = matches!(fault, Fault::Thrown(thrown) if thrown.object.is_some());
        let throws = |class| machine.throws(stop, class);
        match fault {
            _ if self.faults.into_iter().any(throws) => false,
            _ if has_array && (throws(self.bad_index) || throws(self.bad_store)) => true,
            // Where types are erased, a cast is how a class checks what it is given.
            _ if throws(self.bad_cast) => is_stated || references.any(|ty| !types.is_value(ty)),
            // A class may leave it to an array to check an index that it is given.
            Fault::OutOfBounds(access) => {
                machine.memory.extent(access.address).is_some_and(|array| {
                    let element = machine.class_at(array.start).and_then(|ty| types.element(ty));
                    let stride = element.map_or(8, |ty| i128::from(types[ty].size));
                    let offset = i128::from(access.address) - i128::from(array.start);
                    numbers.any(|(_, index)| index * stride == offset)
                })
            }
            _ if throws(self.bad_index) => {
                numbers.next().is_some() || is_stated && (self.is_jdk || !is_in_jdk(machine))
            }
            _ => is_stated,
        }
    }
}

fn is_in_jdk(machine: &Machine) -> bool {
    let line = machine.backtrace().find_map(|activation| activation.line);
    line.is_some_and(|(file, _)| file.starts_with("java") || file.starts_with("jdk"))
}

//! Puts the real code's globals and functions where a heap has them.

use heapwright_dump::{Dump, Reader};
use heapwright_machine::Program;
use heapwright_machine::ir::Module;
use heapwright_shape::Spec;
use rustc_hash::FxHashMap;

use crate::walk::outcome::RealCode;

/// A name that the heap lacks, or that several units have, keeps the value that its source gives.
pub fn place(
    spec: &Spec,
    (module, units): (&Module, &[usize]),
    reader: &mut Reader,
    dump: &Dump,
) -> RealCode {
    let is_snapshot = !dump.has_real_addresses();
    let functions = module.functions.iter().filter(|function| !function.library);
    let names = module
        .globals
        .iter()
        .map(|global| &global.name)
        .chain(functions.map(|function| &function.name));
    let mut addresses = FxHashMap::<&str, Option<u64>>::default();
    for name in names.map(|name| &*name.text) {
        let mut find = || reader.address_of(dump, name).map(|at| RealCode::inward(at, is_snapshot));
        addresses.entry(name).and_modify(|twice| *twice = None).or_insert_with(&mut find);
    }
    let program = Program::placed(module.clone(), &|name| *addresses.get(&*name.text)?);
    let declared = spec.pure.iter().zip(units);
    let functions =
        declared.map(|(function, &unit)| program.function(&function.name, unit)).collect();
    RealCode { program, functions, is_snapshot }
}

//! Turns linked units of LLVM IR into the machine's code.
//!
//! A value takes one register for each of its [parts](crate::read::Part). An `i1` is 0 or 1.

mod arithmetic;
mod calls;
mod casts;
mod constants;
mod function;
mod intrinsics;
mod locals;
mod memory;
mod operands;
mod primitives;
mod varargs;
mod wide;

use heapwright_machine::ir::{FunctionId, Module, Operand};

use crate::link::{Linker, Pending};
use crate::read::{Definition, Linkage, Shape, Type, Unit, Value};

/// Something that the machine cannot do, as a noun phrase.
#[derive(Debug)]
struct Unmodelled(String);

type Lowered<T = ()> = Result<T, Unmodelled>;

impl Unmodelled {
    fn new(what: impl Into<String>) -> Unmodelled {
        Unmodelled(what.into())
    }

    /// For IR that breaks LLVM's rules, or follows rules that are newer than this crate.
    fn malformed() -> Unmodelled {
        Unmodelled::new("LLVM IR of an unknown form")
    }

    /// For an operation that cannot be done on this type.
    fn computing_with(ty: &Type) -> Unmodelled {
        match ty.shape() {
            Some(Shape::Wide(bits)) => Unmodelled(format!("arithmetic on {bits}-bit integers")),
            Some(Shape::OddFloat(16)) => Unmodelled::new("arithmetic on 16-bit floats"),
            Some(Shape::OddFloat(_)) => Unmodelled::new("arithmetic on long double"),
            Some(Shape::Vector(..)) => Unmodelled::new("a vector operation"),
            _ => Unmodelled::malformed(),
        }
    }
}

/// All that the user's units define, and what that needs of the library, which is the last unit.
pub fn module(units: &[Unit]) -> Module {
    let mut linker = Linker::new(units);
    for place in linker.places() {
        let symbol = linker.symbol(place);
        let defined = symbol.linkage > Linkage::Declared && !symbol.name.starts_with("llvm.");
        let wanted = place.unit != linker.library();
        if defined && wanted && linker.resolve(place.unit, symbol.name) == Some(place) {
            linker.address(place);
        }
    }
    let mut constructors: Vec<_> =
        (0..units.len()).flat_map(|unit| constructors(&mut linker, unit)).collect();
    constructors.sort_by_key(|&(priority, _)| priority);
    linker.module.initialisers = constructors.into_iter().map(|(_, function)| function).collect();
    while let Some((unit, pending)) = linker.pending.pop_front() {
        match pending {
            Pending::Function(id, text) => function::define(&mut linker, unit, id, text),
            Pending::Global(id, text) => constants::define(&mut linker, unit, id, text),
        }
    }
    linker.module.has_short_pointers = units.iter().any(|unit| unit.target.is_short);
    linker.module
}

/// The functions that a unit runs before `main`, each after its priority.
fn constructors(linker: &mut Linker, unit: usize) -> Vec<(i64, FunctionId)> {
    let read = &linker.units[unit];
    let list = read.find("llvm.global_ctors").and_then(|at| match read.symbols[at].definition {
        Definition::Variable { value, .. } => read.constant(value?),
        _ => None,
    });
    let Some(Value::Aggregate(entries)) = list.map(|list| list.value) else { return Vec::new() };
    let entries = entries.iter().filter_map(|entry| {
        let Value::Aggregate(fields) = &entry.value else { return None };
        let mut field = |index| constants::fold(linker, unit, fields.get(index)?);
        match (field(0)?, field(1)?) {
            (Operand::Const(priority), Operand::Function(function)) => Some((priority, function)),
            _ => None,
        }
    });
    entries.collect()
}

//! The globals that are inputs of a function, and the functions that its input may point to.

use std::collections::BTreeSet;

use heapwright_c::CProgram;
use heapwright_heap::Symbol;
use heapwright_machine::ir::{Function, FunctionId, GlobalId, Instr, Module, Name, Operand};
use heapwright_shape::{Entity, Program};

/// Each variable that some functions use and that a test could set, but for tables that are never changed.
pub fn inputs(
    program: &CProgram,
    module: &Module,
    functions: &BTreeSet<FunctionId>,
) -> Vec<Symbol> {
    let (mut used, mut calls_pointers) = (BTreeSet::new(), false);
    for function in functions.iter().map(|&id| &module.functions[id as usize]) {
        for mut block in function.blocks.iter().cloned() {
            calls_pointers |= !function.library
                && block
                    .steps
                    .iter()
                    .any(|it| matches!(it.0, Instr::Call { callee: Operand::Reg(_), .. }));
            used.extend(
                block.inputs_mut().filter_map(|it| {
                    if let Operand::Global(id, _) = *it { Some(id) } else { None }
                }),
            );
        }
    }
    let is_variable = |&id: &GlobalId| {
        let global = &module.globals[id as usize];
        let is_table =
            global.name.unit.is_some() && !(global.bytes.is_empty() && global.addresses.is_empty());
        !global.constant && global.size.is_some() && !(is_table && is_only_read(module, id))
    };
    let variables =
        used.into_iter().filter(is_variable).map(|id| &module.globals[id as usize].name);
    let own =
        module.functions.iter().filter(|it| calls_pointers && !it.library && !it.blocks.is_empty());
    let types = program.types();
    let symbol = |name: &Name| {
        let (ty, unit) = match program.entity(&name.text).ok()?? {
            Entity::Global { ty, unit } => (ty, unit),
            Entity::Function { ty, unit, .. }
                if types.ids().any(|pointer| types.pointee(pointer) == Some(ty)) =>
            {
                (ty, unit)
            }
            _ => return None,
        };
        name.unit.is_none_or(|own| own == unit).then(|| Symbol {
            name: name.text.clone(),
            ty,
            unit,
        })
    };
    variables
        .chain(own.map(|function| &function.name).filter(|name| name.text != "main"))
        .filter_map(symbol)
        .collect()
}

/// Whether the program does nothing with a global's address but load through it.
fn is_only_read(module: &Module, global: GlobalId) -> bool {
    let is_it = |operand: &Operand| matches!(*operand, Operand::Global(id, _) if id == global);
    let only_reads = |function: &Function| {
        let mut derived = BTreeSet::new();
        function.blocks.iter().cloned().all(|mut block| {
            let steps = std::mem::take(&mut block.steps);
            let is_plain = steps.into_iter().all(|(mut instr, _)| {
                let has_it = instr
                    .inputs_mut()
                    .iter()
                    .any(|it| is_it(it) || it.reg().is_some_and(|reg| derived.contains(&reg)));
                match instr {
                    Instr::Offset { to, .. } => derived.extend(has_it.then_some(to)),
                    Instr::Load { .. } => {}
                    _ => return !has_it,
                }
                true
            });
            is_plain
                && !block
                    .inputs_mut()
                    .any(|it| is_it(it) || it.reg().is_some_and(|reg| derived.contains(&reg)))
        })
    };
    module.functions.iter().all(only_reads)
        && !module.globals.iter().flat_map(|it| &it.addresses).any(|at| is_it(&at.1))
}

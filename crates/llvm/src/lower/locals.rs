//! Finds the variables of a function that can live in registers.

use crate::read::{Body, Op, Type, Typed, Value};

/// For each local, whether it is an `alloca` of one part that is only loaded and stored whole.
pub fn promotable(body: &Body) -> Vec<bool> {
    let mut widths = vec![None; body.uses.len()];
    for instruction in &body.blocks[0].instructions {
        if let (Some(local), Op::Alloca { ty, count: None }) = (instruction.result, &instruction.op)
        {
            widths[local as usize] = ty.width();
        }
    }
    let mut plain_uses = vec![0; body.uses.len()];
    let mut note = |address: &Typed, ty: &Type| {
        if let Value::Local(local) = address.value
            && widths[local as usize] == ty.width()
        {
            plain_uses[local as usize] += 1;
        }
    };
    for instruction in body.blocks.iter().flat_map(|block| &block.instructions) {
        match &instruction.op {
            Op::Load { ty, address } => note(address, ty),
            Op::Store { value, address } => note(address, &value.ty),
            _ => {}
        }
    }
    let locals = 0..body.uses.len();
    locals.map(|local| widths[local].is_some() && plain_uses[local] == body.uses[local]).collect()
}

//! Which registers are still wanted after each instruction: what a call must save, and what can be
//! moved and so changed in place.

use std::collections::BTreeSet;

use super::{Code, Instr, Op, Register};

type Live = BTreeSet<Register>;

pub fn mark(code: &mut Code, with_subjects: bool) {
    let outs = code.instrs.iter().flat_map(|instr| &instr.outs);
    let variable: Live =
        outs.chain(code.routines.iter().flat_map(|r| &r.params)).copied().collect();
    for routine in &code.routines {
        let (start, body) = (routine.body.start, &mut code.instrs[routine.body.clone()]);
        let after = live_after(body, start, &routine.results, with_subjects);
        let stored = body.iter().filter(|instr| !matches!(instr.op, Op::Compare(_)));
        let stored: Live = stored.flat_map(|instr| &instr.ins).map(|o| o.register).collect();
        for (instr, mut live) in body.iter_mut().zip(after) {
            live.retain(|register| variable.contains(register) && !instr.outs.contains(register));
            let mut later = live.clone();
            for operand in instr.ins.iter_mut().rev() {
                operand.is_last =
                    variable.contains(&operand.register) && later.insert(operand.register);
            }
            match &mut instr.op {
                Op::Call { saved, .. } => *saved = live.into_iter().collect(),
                Op::Read { kept, .. } => *kept = stored.contains(&instr.outs[0]),
                _ => {}
            }
        }
    }
}

fn live_after(body: &mut [Instr], start: usize, results: &[Register], subjects: bool) -> Vec<Live> {
    let (mut before, mut after) = (vec![Live::new(); body.len()], vec![Live::new(); body.len()]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, instr) in body.iter_mut().enumerate().rev() {
            let falls = !matches!(instr.op, Op::Return | Op::Jump(_) | Op::Turn(_));
            let target = instr.op.target_mut().map(|target| *target - start);
            let next = falls.then_some(index + 1).into_iter().chain(target);
            after[index] = next.flat_map(|next| before[next].iter().copied()).collect();
            let mut live = after[index].clone();
            live.retain(|register| !instr.outs.contains(register));
            live.extend(instr.ins.iter().map(|operand| operand.register));
            let is_explained = subjects && (matches!(instr.op, Op::Check { .. } | Op::Index));
            live.extend(instr.subject.filter(|_| is_explained).map(|subject| subject.register));
            live.extend(results.iter().filter(|_| matches!(instr.op, Op::Return)));
            changed |= live != before[index];
            before[index] = live;
        }
    }
    after
}

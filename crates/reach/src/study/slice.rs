//! What the marks depend on, through registers, memory and branches. Whether the rest ends, or is at
//! fault, is left aside, so the slice has all of the program's runs and perhaps more.

use std::collections::BTreeSet;

use heapwright_machine::ir::{Block, Exit, Function, Instr, Operand, Reg};

use super::code::{Code, call_of};
use super::flow::Flow;
use super::regions::{Regions, Set};

/// A function of so few blocks that ends the program is taken for an assumption, and is kept.
const GUARD_BLOCKS: usize = 8;

/// The lists have an item for each block.
struct Part {
    flow: Flow,
    /// The registers that matter as a block starts.
    live: Vec<BTreeSet<Reg>>,
    kept: Vec<Vec<bool>>,
    decides: Vec<bool>,
    /// Something in it is kept.
    is_needed: bool,
    is_result_needed: bool,
    /// A function of the library is kept whole or not at all, and so is all that it may call.
    is_whole: bool,
}

pub struct Slice {
    parts: Vec<Part>,
    /// What is read by something that is kept.
    memory: Set,
    is_changing: bool,
}

fn raise(flag: &mut bool, is_changing: &mut bool) {
    *is_changing |= !std::mem::replace(flag, true);
}

impl Slice {
    pub fn of(code: &Code, regions: &Regions) -> Slice {
        let part = |Function { blocks, .. }: &Function| Part {
            flow: Flow::of(blocks),
            live: vec![BTreeSet::new(); blocks.len()],
            kept: blocks.iter().map(|block| vec![false; block.steps.len()]).collect(),
            decides: vec![false; blocks.len()],
            is_needed: false,
            is_result_needed: false,
            is_whole: false,
        };
        let parts = code.functions.iter().map(part).collect();
        let mut slice = Slice { parts, memory: Set::default(), is_changing: true };
        while std::mem::take(&mut slice.is_changing) {
            for function in 0..code.functions.len() {
                for block in slice.parts[function].flow.postorder.clone() {
                    slice.sweep(code, regions, function, block);
                }
            }
        }
        slice
    }

    fn sweep(&mut self, code: &Code, regions: &Regions, index: usize, at: usize) {
        let (function, part) = (&code.functions[index], &self.parts[index]);
        let (block, is_whole) = (&function.blocks[at], part.is_whole);
        let mut live = BTreeSet::from_iter(
            part.flow.successors[at].iter().flat_map(|&next| &part.live[next]).copied(),
        );
        let mut matters = is_whole
            || part.decides[at]
            || match block.exit.0 {
                Exit::Return(_) => part.is_result_needed,
                Exit::NotModelled(_) => !function.library,
                Exit::Abort(_) => !function.library && function.blocks.len() <= GUARD_BLOCKS,
                _ => false,
            };
        live.extend(block.exit.0.reads().into_iter().filter(|_| matters));
        for (step, (instr, _)) in block.steps.iter().enumerate().rev() {
            let effect = regions.of_instr(code, index, instr);
            let is_read =
                instr.writes().iter().fold(is_whole, |is_read, to| live.remove(to) | is_read);
            let is_written = effect.writes.meets(self.memory);
            let reads = match instr {
                Instr::Call { callee, args, .. } => {
                    self.call(code, (*callee, args), (is_read, is_written, is_whole))
                }
                // Only as a part of a whole does the library matter, but for what it calls back.
                _ if function.library && !is_whole => None,
                _ => (is_read || is_written || matches!(instr, Instr::Pass(_))).then(|| {
                    self.memory.absorb(effect.reads, &mut self.is_changing);
                    instr.reads()
                }),
            };
            self.parts[index].kept[at][step] = reads.is_some();
            matters |= reads.is_some();
            live.extend(reads.into_iter().flatten());
        }
        let part = &mut self.parts[index];
        if matters {
            raise(&mut part.is_needed, &mut self.is_changing);
            part.flow.controllers[at]
                .iter()
                .for_each(|&by| raise(&mut part.decides[by], &mut self.is_changing));
        }
        self.is_changing |= live != part.live[at];
        part.live[at] = live;
    }

    /// The registers that a call needs, if it is kept.
    fn call(
        &mut self,
        code: &Code,
        (callee, args): (Operand, &[Operand]),
        (is_read, is_written, is_in_whole): (bool, bool, bool),
    ) -> Option<Vec<Reg>> {
        let callees = code.callees(callee).0;
        let is_needed = |&callee: &usize| {
            let (function, part) = (&code.functions[callee], &self.parts[callee]);
            match function.library || function.blocks.is_empty() {
                true => is_written || part.is_needed && code.calls_back(callee),
                false => part.is_needed,
            }
        };
        (is_read || callees.iter().any(is_needed)).then_some(())?;
        let mut reads = Vec::from_iter(callee.reg());
        for callee in callees {
            let part = &mut self.parts[callee];
            if is_in_whole || code.functions[callee].library {
                raise(&mut part.is_whole, &mut self.is_changing);
            } else if is_read {
                raise(&mut part.is_result_needed, &mut self.is_changing);
            }
            let params = part.live.first().into_iter().flatten();
            reads.extend(params.filter_map(|&param| args.get(param as usize)?.reg()));
        }
        Some(reads)
    }

    /// For each function, the blocks whose ways out do not matter.
    pub fn idle(&self) -> impl Iterator<Item = Vec<bool>> {
        self.parts.iter().map(|part| {
            let is_idle = |(ways, &decides): (&Vec<usize>, &bool)| {
                ways.len() > 1 && !decides && !part.is_whole
            };
            part.flow.successors.iter().zip(&part.decides).map(is_idle).collect()
        })
    }

    pub fn cut(&self, code: &Code) -> Code {
        let mut code = code.clone();
        for ((function, part), idle) in code.functions.iter_mut().zip(&self.parts).zip(self.idle())
        {
            for (at, Block { steps, exit }) in function.blocks.iter_mut().enumerate() {
                let mut kept = part.kept[at].iter();
                steps.retain(|_| kept.next() == Some(&true));
                if idle[at] {
                    exit.0 = part.flow.join[at]
                        .map_or(Exit::Return(Vec::new()), |join| Exit::Jump(join as u32));
                }
            }
        }
        code
    }

    /// Has each call of a function without a body give zero, unless it is kept. Gives their names.
    pub fn skip_calls(&self, code: &mut Code) -> BTreeSet<String> {
        let mut skipped = BTreeSet::new();
        for (index, part) in self.parts.iter().enumerate() {
            for &at in
                part.flow.postorder.iter().filter(|&&at| part.kept[at].last() == Some(&false))
            {
                let Some((Operand::Function(id), _)) = call_of(&code.functions[index].blocks[at])
                else {
                    continue;
                };
                let Some(callee) = code.index_of(id).filter(|&callee| code.is_unknown(callee))
                else {
                    continue;
                };
                skipped.insert(code.functions[callee].name.text.clone());
                let steps = &mut code.functions[index].blocks[at].steps;
                let Some((call, line)) = steps.pop() else { continue };
                steps.extend(
                    call.writes()
                        .into_iter()
                        .map(|to| (Instr::Move { to, from: Operand::Const(0) }, line)),
                );
            }
        }
        skipped
    }
}

//! The functions that a run may come to, with each call at the end of a block.

use std::collections::{BTreeSet, VecDeque};

use heapwright_machine::Program;
use heapwright_machine::ir::{
    Block, BlockId, Exit, Function, FunctionId, Instr, Operand, Selector, Tag,
};
use rustc_hash::FxHashMap;

/// Of a program that is loaded as it runs, only so many functions are studied.
const MOST_LOADED: usize = 200;

#[derive(Clone, Default)]
pub struct Code {
    pub functions: Vec<Function>,
    indices: FxHashMap<FunctionId, usize>,
    /// Where runs start, each with which of its parameters are pointers.
    pub entries: Vec<(usize, Vec<bool>)>,
    /// No other function can run.
    pub is_closed: bool,
    /// No other function can come to a mark.
    pub has_every_mark: bool,
    /// Those whose addresses are taken.
    indirect: Vec<usize>,
    /// Those that a selector is likely to give.
    selected: FxHashMap<Selector, Vec<usize>>,
    /// Those without a body that give an input, and do nothing else.
    pub sources: BTreeSet<usize>,
    pub globals: Vec<Variable>,
}

/// What matters of a global.
#[derive(Clone, Default)]
pub struct Variable {
    /// Code outside the sources can change it.
    pub is_public: bool,
    pub is_constant: bool,
    pub is_input: bool,
    /// The symbols whose addresses it starts with.
    pub addresses: Vec<Operand>,
}

impl Code {
    /// `passed` are the functions that an input may point to.
    pub fn of_module(
        program: &Program,
        entries: &[(FunctionId, Vec<bool>)],
        passed: &[FunctionId],
    ) -> Code {
        let (module, mut code) =
            (program.module(), Code { is_closed: true, has_every_mark: true, ..Code::default() });
        let roots = entries.iter().map(|entry| entry.0).chain(passed.iter().copied());
        for id in module.reachable(roots) {
            code.add(id, module.functions[id as usize].clone());
        }
        let mut symbols =
            Vec::from_iter(module.globals.iter().flat_map(|of| of.addresses.iter().map(|at| at.1)));
        for block in code.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            let callee = call_of(block).map(|_| block.steps.len() - 1);
            for (at, (instr, _)) in block.steps.iter_mut().enumerate() {
                symbols.extend(
                    instr
                        .inputs_mut()
                        .into_iter()
                        .skip(usize::from(callee == Some(at)))
                        .map(|it| *it),
                );
            }
            if let Exit::Return(results) = &block.exit.0 {
                symbols.extend(results);
            }
        }
        let taken = symbols
            .into_iter()
            .filter_map(|it| if let Operand::Function(id) = it { Some(id) } else { None });
        let taken = BTreeSet::from_iter(taken.chain(passed.iter().copied()));
        code.indirect = taken.into_iter().filter_map(|id| code.index_of(id)).collect();
        let variable = |global: &heapwright_machine::ir::Global| Variable {
            is_public: global.name.unit.is_none(),
            is_constant: global.constant,
            is_input: false,
            addresses: global.addresses.iter().map(|at| at.1).collect(),
        };
        code.globals = module.globals.iter().map(variable).collect();
        code.entries =
            entries.iter().map(|(id, pointers)| (code.indices[id], pointers.clone())).collect();
        code
    }

    /// `tags` are those of the classes whose methods a virtual call is likely to meet.
    pub fn of_runtime(program: &Program, entries: &[FunctionId], tags: &[Tag]) -> Code {
        let (mut code, mut pending) =
            (Code::default(), VecDeque::from_iter(entries.iter().copied()));
        let mut selected = FxHashMap::default();
        while let Some((id, runtime)) = pending.pop_front().zip(program.runtime()) {
            if code.indices.contains_key(&id) || code.functions.len() == MOST_LOADED {
                continue;
            }
            code.add(id, runtime.function(id));
            for (callee, ..) in
                code.functions.last().iter().flat_map(|it| &it.blocks).filter_map(call_of)
            {
                match callee {
                    Operand::Function(id) => pending.push_back(id),
                    Operand::Selected(selector) => {
                        let all = || {
                            BTreeSet::from_iter(
                                tags.iter().map(|&tag| program.select(selector, tag)),
                            )
                        };
                        pending.extend(&*selected.entry(selector).or_insert_with(all));
                    }
                    _ => {}
                }
            }
        }
        let known = |ids: BTreeSet<_>| ids.into_iter().filter_map(|id| code.index_of(id)).collect();
        code.selected =
            selected.into_iter().map(|(selector, ids)| (selector, known(ids))).collect();
        code
    }

    fn add(&mut self, id: FunctionId, mut function: Function) {
        let mut at = 0;
        while let Some(block) = function.blocks.get(at) {
            let call = block.steps.iter().position(|step| matches!(step.0, Instr::Call { .. }));
            let is_last =
                |call| call + 1 == block.steps.len() && matches!(block.exit.0, Exit::Jump(_));
            if let Some(call) = call.filter(|&call| !is_last(call)) {
                let (next, block) = (function.blocks.len() as BlockId, &mut function.blocks[at]);
                let (steps, jump) =
                    (block.steps.split_off(call + 1), (Exit::Jump(next), block.steps[call].1));
                let exit = std::mem::replace(&mut block.exit, jump);
                function.blocks.push(Block { steps, exit });
            }
            at += 1;
        }
        self.indices.insert(id, self.functions.len());
        self.functions.push(function);
    }

    pub fn index_of(&self, function: FunctionId) -> Option<usize> {
        self.indices.get(&function).copied()
    }

    /// Whether a function has no body, and may do anything.
    pub fn is_unknown(&self, function: usize) -> bool {
        self.functions[function].blocks.is_empty() && !self.sources.contains(&function)
    }

    /// The functions that a call may run, and whether it may run others. One that is unknown may call
    /// back any whose address is taken.
    pub fn callees(&self, callee: Operand) -> (Vec<usize>, bool) {
        match callee {
            Operand::Function(id) => match self.index_of(id) {
                Some(own) if self.is_unknown(own) => ([&[own], &self.indirect[..]].concat(), false),
                found => (Vec::from_iter(found), found.is_none()),
            },
            Operand::Selected(selector) => {
                (self.selected.get(&selector).cloned().unwrap_or_default(), true)
            }
            _ => (self.indirect.clone(), !self.is_closed),
        }
    }

    /// Whether a function of the library may run one of the user's.
    pub fn calls_back(&self, function: usize) -> bool {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![function]);
        while let Some(next) = pending.pop() {
            if !self.functions[next].library && !self.functions[next].blocks.is_empty() {
                return true;
            } else if seen.insert(next) {
                let calls = self.functions[next].blocks.iter().filter_map(call_of);
                pending.extend(calls.flat_map(|(callee, _)| self.callees(callee).0));
            }
        }
        false
    }

    pub fn marks(&self) -> BTreeSet<u32> {
        let steps = self
            .functions
            .iter()
            .flat_map(|function| &function.blocks)
            .flat_map(|block| &block.steps);
        steps
            .filter_map(|step| if let Instr::Pass(mark) = step.0 { Some(mark) } else { None })
            .collect()
    }

    /// The same, without any other mark.
    pub fn keeping(&self, mark: u32) -> Code {
        let mut code = self.clone();
        for block in code.functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.steps.retain(|step| !matches!(step.0, Instr::Pass(other) if other != mark));
        }
        code
    }
}

/// The callee and the arguments of the call that a block ends with.
pub fn call_of(block: &Block) -> Option<(Operand, &[Operand])> {
    match &block.steps.last()?.0 {
        Instr::Call { callee, args, .. } => Some((*callee, args)),
        _ => None,
    }
}

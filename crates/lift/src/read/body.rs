//! A function's code, with its loops.

use std::collections::{BTreeMap, BTreeSet};

use heapwright_machine::ir::{Block, Exit, Function, FunctionId, Instr, Line, Operand};
use heapwright_machine::{Liveness, Program};

pub struct Body {
    pub id: FunctionId,
    pub function: Function,
    pub live: Liveness,
    /// The blocks of each loop, by its head.
    pub loops: BTreeMap<usize, BTreeSet<usize>>,
    /// It is the JDK's or the C library's.
    pub is_library: bool,
}

impl Body {
    pub fn load(program: &Program, id: FunctionId) -> Body {
        let function = match program.runtime() {
            Some(runtime) => runtime.function(id),
            None => program.module().functions[id as usize].clone(),
        };
        let file = function.scopes.first().and_then(|scope| scope.file.as_ref());
        let is_jdk =
            file.is_some_and(|file| ["java", "jdk", "sun"].iter().any(|top| file.starts_with(top)));
        let is_library = is_jdk || function.library || function.blocks.is_empty();
        Body {
            id,
            live: Liveness::of(&function.blocks),
            loops: loops(&function),
            is_library,
            function,
        }
    }

    /// It only calls a function, which may then turn out to be a routine.
    pub fn calling(callee: FunctionId, params: u32) -> Body {
        let (args, line) = ((0..params).map(Operand::Reg).collect(), Line::default());
        let call = Instr::Call {
            callee: Operand::Function(callee),
            args,
            results: vec![params],
            catches: None,
        };
        let blocks = vec![Block {
            steps: vec![(call, line)],
            exit: (Exit::Return(vec![Operand::Reg(params)]), line),
        }];
        let (live, function) =
            (Liveness::of(&blocks), Function { params, blocks, ..Function::default() });
        Body { id: FunctionId::MAX, function, live, loops: BTreeMap::new(), is_library: false }
    }

    /// The class, if it has one, and its own name.
    pub fn names(&self) -> (&str, &str) {
        let name = &self.function.name.text;
        name.rsplit_once('.').unwrap_or(("", name))
    }
}

fn loops(function: &Function) -> BTreeMap<usize, BTreeSet<usize>> {
    let targets = |block: usize| function.blocks[block].exit.0.targets();
    let mut sources = vec![Vec::new(); function.blocks.len()];
    let mut open = Vec::from_iter((0..sources.len()).take(1).map(|first| (first, targets(first))));
    let mut back_edges = Vec::new();
    while let Some((block, left)) = open.last_mut() {
        let (block, Some(next)) = (*block, left.pop()) else {
            open.pop();
            continue;
        };
        sources[next].push(block);
        if open.iter().any(|above| above.0 == next) {
            back_edges.push((block, next));
        } else if sources[next].len() == 1 {
            open.push((next, targets(next)));
        }
    }
    let mut loops = BTreeMap::new();
    for (last, head) in back_edges {
        let (blocks, mut pending) =
            (loops.entry(head).or_insert(BTreeSet::from([head])), vec![last]);
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(&sources[block]);
            }
        }
    }
    loops
}

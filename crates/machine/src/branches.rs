//! The branches of a program, for whoever wants to know which are taken.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::ir::{Block, BlockId, Exit, FunctionId, Instr, Module, Operand};

/// One way out of a test in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Branch {
    pub function: String,
    pub file: PathBuf,
    pub line: u32,
    /// Which way it is, in a word or two: `true`, `case 3`.
    pub way: String,
}

impl Branch {
    /// The way of one that stands for a whole line.
    pub const STATEMENT: &str = "statement";
}

impl Module {
    /// These functions, and all that they may call or that a global points to.
    pub fn reachable(&self, roots: impl IntoIterator<Item = FunctionId>) -> BTreeSet<FunctionId> {
        let (mut found, mut globals) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = Vec::from_iter(roots.into_iter().map(Operand::Function));
        while let Some(symbol) = pending.pop() {
            match symbol {
                Operand::Function(id) if found.insert(id) => {
                    for mut block in self.functions[id as usize].blocks.iter().cloned() {
                        let steps =
                            block.steps.iter_mut().flat_map(|(instr, _)| instr.inputs_mut());
                        pending
                            .extend(steps.chain(block.exit.0.inputs_mut()).map(|operand| *operand));
                    }
                }
                Operand::Global(id, _) if globals.insert(id) => {
                    pending.extend(self.globals[id as usize].addresses.iter().map(|at| at.1));
                }
                _ => {}
            }
        }
        found
    }

    /// Text that changes whenever what these functions may do does. It names no symbol by its number.
    pub fn digest(&self, roots: impl IntoIterator<Item = FunctionId>) -> String {
        let (mut text, mut numbers) = (String::new(), Vec::new());
        let mut pending = std::collections::VecDeque::from_iter(
            roots.into_iter().chain(self.initialisers.iter().copied()).map(Operand::Function),
        );
        numbers.extend(pending.iter().copied());
        while let Some(symbol) = pending.pop_front() {
            let mut renumber = |operand: &mut Operand| {
                let (own, number) = match operand {
                    Operand::Function(id) => (Operand::Function(*id), id),
                    Operand::Global(id, _) => (Operand::Global(*id, 0), id),
                    _ => return,
                };
                *number = numbers.iter().take_while(|&&known| known != own).count() as u32;
                if *number as usize == numbers.len() {
                    numbers.push(own);
                    pending.push_back(own);
                }
            };
            match symbol {
                Operand::Function(id) => {
                    for mut block in self.functions[id as usize].blocks.iter().cloned() {
                        let steps =
                            block.steps.iter_mut().flat_map(|(instr, _)| instr.inputs_mut());
                        steps.chain(block.exit.0.inputs_mut()).for_each(&mut renumber);
                        text += &format!(
                            "{:?} {:?}\n",
                            Vec::from_iter(block.steps.iter().map(|step| &step.0)),
                            block.exit.0
                        );
                    }
                }
                Operand::Global(id, _) => {
                    let mut global = self.globals[id as usize].clone();
                    global.addresses.iter_mut().for_each(|at| renumber(&mut at.1));
                    text += &format!("{global:?}\n");
                }
                _ => {}
            }
        }
        text
    }

    /// Puts an [`Instr::Pass`] on each branch of some functions that lies in a file that is wanted.
    pub fn mark_branches(
        &mut self,
        functions: &BTreeSet<FunctionId>,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Vec<Branch> {
        let mut branches = Vec::new();
        for &id in functions {
            let function = &mut self.functions[id as usize];
            for index in 0..if function.library { 0 } else { function.blocks.len() } {
                let (mut exit, line) = function.blocks[index].exit.clone();
                let Some(file) = self.files.get(line.file as usize).filter(|file| is_wanted(file))
                else {
                    continue;
                };
                let mut marked = Vec::<(BlockId, BlockId)>::new();
                for (way, target) in ways(&mut exit) {
                    if marked.iter().all(|known| known.0 != *target) {
                        marked.push((*target, function.blocks.len() as BlockId));
                        let steps = vec![(Instr::Pass(branches.len() as u32), line)];
                        function.blocks.push(Block { steps, exit: (Exit::Jump(*target), line) });
                        branches.push(Branch {
                            function: function.name.text.clone(),
                            file: file.clone(),
                            line: line.number,
                            way,
                        });
                    }
                    *target = marked
                        .iter()
                        .find(|known| known.0 == *target)
                        .map_or(*target, |known| known.1);
                }
                function.blocks[index].exit.0 = exit;
            }
        }
        branches
    }

    /// The same for each line that has code, in each function.
    pub fn mark_lines(
        &mut self,
        functions: &BTreeSet<FunctionId>,
        is_wanted: &dyn Fn(&Path) -> bool,
    ) -> Vec<Branch> {
        let mut lines = Vec::new();
        for &id in functions {
            let (function, mut marks) = (&mut self.functions[id as usize], BTreeMap::new());
            let entered = BTreeSet::from_iter(
                function.blocks.iter().flat_map(|it| it.exit.0.targets()).chain([0]),
            );
            for &at in entered
                .iter()
                .filter(|&&at| !function.library && at < function.blocks.len())
                .collect::<Vec<_>>()
            {
                let (block, mut last) = (&mut function.blocks[at], None);
                let is_own = block.steps.is_empty() && matches!(block.exit.0, Exit::Jump(_))
                    || matches!(block.exit.0, Exit::Return(_));
                let steps = std::mem::take(&mut block.steps)
                    .into_iter()
                    .map(|(instr, line)| (Some(instr), line));
                for (instr, line) in steps.chain(is_own.then_some((None, block.exit.1))) {
                    let file = self
                        .files
                        .get(line.file as usize)
                        .filter(|file| line.number > 0 && is_wanted(file));
                    if let Some(file) = file.filter(|_| last.replace(line) != Some(line)) {
                        let mark = *marks.entry(line).or_insert_with(|| {
                            let (function, file) = (function.name.text.clone(), file.clone());
                            lines.push(Branch {
                                function,
                                file,
                                line: line.number,
                                way: Branch::STATEMENT.into(),
                            });
                            lines.len() as u32 - 1
                        });
                        block.steps.push((Instr::Pass(mark), line));
                    }
                    block.steps.extend(instr.map(|instr| (instr, line)));
                }
            }
        }
        lines
    }
}

fn ways(exit: &mut Exit) -> Vec<(String, &mut BlockId)> {
    match exit {
        Exit::Branch { condition: Operand::Reg(_), then, otherwise } if then != otherwise => {
            vec![("true".into(), then), ("false".into(), otherwise)]
        }
        Exit::Switch { cases, otherwise, .. } if !cases.is_empty() => {
            let cases = cases.iter_mut().map(|(value, target)| (format!("case {value}"), target));
            cases.chain([("default".into(), otherwise)]).collect()
        }
        _ => Vec::new(),
    }
}

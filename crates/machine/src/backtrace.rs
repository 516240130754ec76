//! The running calls, as a person is told of them.

use std::path::Path;

use crate::ir::Line;
use crate::machine::Machine;
use crate::stack::Frame;
use crate::stop::{Fault, Stop};

/// How many callers are named at each end of a long chain.
const NAMED_CALLERS: usize = 4;

/// A call that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activation<'p> {
    pub function: &'p str,
    pub line: Option<(&'p Path, u32)>,
}

impl<'p> Machine<'p> {
    /// The running calls, innermost first, without those of modelled libraries.
    pub fn backtrace(&self) -> impl Iterator<Item = Activation<'p>> {
        self.stack.frames().iter().rev().flat_map(|frame| self.activations(frame))
    }

    fn activations(&self, &Frame { code, pc, .. }: &Frame<'p>) -> Vec<Activation<'p>> {
        let (module, line) = (self.program.module(), code.sites[pc as usize].line);
        let at = |function, file: Option<&'p Path>, line: Line| Activation {
            function,
            line: file.filter(|_| line.number > 0).map(|file| (file, line.number)),
        };
        if let Some(function) = module.functions.get(code.function as usize) {
            let file = module.files.get(line.file as usize).map(|file| file.as_path());
            return Vec::from_iter(
                (!function.library).then(|| at(&function.name.text, file, line)),
            );
        }
        let scope = |line: Line| code.scopes.get(line.file as usize);
        let lines = std::iter::successors(Some(line), |&line| scope(line)?.caller);
        let scopes = lines.filter_map(|line| Some((scope(line)?, line)));
        scopes
            .filter_map(|(scope, line)| {
                Some(at(&scope.function, Some(scope.file.as_deref()?), line))
            })
            .collect()
    }

    /// Why it has just stopped, and at which line.
    pub fn explain(&self, stop: &Stop) -> String {
        let describe = |Activation { function, line }: Activation| match line {
            Some((path, line)) => {
                format!("`{function}` at {}:{line}", path.file_name().unwrap_or_default().display())
            }
            None => format!("`{function}`"),
        };
        // Where a library is run too, the innermost call says little by itself.
        let wanted = if self.program.runtime().is_some() { usize::MAX } else { 1 };
        let mut calls = Vec::from_iter(self.backtrace().take(wanted));
        calls.dedup();
        let mut calls = Vec::from_iter(calls.into_iter().map(describe));
        if calls.len() > 2 * NAMED_CALLERS + 1 {
            let hidden = NAMED_CALLERS..calls.len() - NAMED_CALLERS;
            calls.splice(hidden.clone(), [format!("{} more", hidden.len())]);
        }
        let thrown = match (stop, self.program.runtime()) {
            (Stop::Fault(Fault::Thrown(_)), _) => None,
            (Stop::Fault(fault), Some(runtime)) => runtime.class_of(fault).map(Fault::raised),
            _ => None,
        };
        let stop = thrown.map_or_else(|| stop.to_string(), |thrown| thrown.to_string());
        if calls.is_empty() { stop } else { format!("{stop}, in {}", calls.join(", from ")) }
    }
}

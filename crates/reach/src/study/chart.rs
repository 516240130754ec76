//! How many branches lie between each block and a mark, and between it and its function's return.

use heapwright_machine::ir::{Block, Exit, Instr};

use super::code::{Code, call_of};

/// There is no way.
pub const FAR: u32 = u32::MAX;
/// The way leads through code that has not been studied.
pub const UNCHARTED: u32 = 1 << 10;

#[derive(Clone)]
pub struct Chart {
    /// Before the function returns.
    pub to_mark: Vec<u32>,
    pub to_return: Vec<u32>,
}

/// A way that exists stays one, however long it is.
fn sum(a: u32, b: u32) -> u32 {
    if a == FAR || b == FAR { FAR } else { a.saturating_add(b).min(FAR - 1) }
}

impl Chart {
    /// To a mark, which may also lie `beyond` the return.
    pub fn distance(&self, block: usize, beyond: u32) -> u32 {
        self.to_mark[block].min(sum(self.to_return[block], beyond))
    }

    /// From the start: to a mark, and to the return.
    pub fn across(&self) -> (u32, u32) {
        (self.to_mark.first().copied().unwrap_or(FAR), self.to_return.first().copied().unwrap_or(0))
    }
}

pub fn draw(code: &Code, is_wanted: &dyn Fn(u32) -> bool) -> Vec<Chart> {
    let blank = |count| Chart { to_mark: vec![FAR; count], to_return: vec![FAR; count] };
    let mut charts =
        Vec::from_iter(code.functions.iter().map(|function| blank(function.blocks.len())));
    let mut is_changing = true;
    while std::mem::take(&mut is_changing) {
        for (index, function) in code.functions.iter().enumerate().rev() {
            // The block after a call is a late one, so sweeps go both ways.
            let blocks = function.blocks.iter().enumerate();
            for (at, block) in blocks.clone().rev().chain(blocks) {
                let (mut to_mark, to_return) = measure(code, &charts, index, block);
                if block
                    .steps
                    .iter()
                    .any(|step| matches!(step.0, Instr::Pass(mark) if is_wanted(mark)))
                {
                    to_mark = 0;
                }
                let chart = &mut charts[index];
                is_changing |= (to_mark, to_return) != (chart.to_mark[at], chart.to_return[at]);
                (chart.to_mark[at], chart.to_return[at]) = (to_mark, to_return);
            }
        }
    }
    charts
}

fn measure(code: &Code, charts: &[Chart], function: usize, block: &Block) -> (u32, u32) {
    let least = |a: (u32, u32), b: (u32, u32)| (a.0.min(b.0), a.1.min(b.1));
    let (own, targets) = (&charts[function], block.exit.0.targets());
    let step = u32::from(targets.len() > 1);
    let onward =
        targets.iter().map(|&next| (sum(own.to_mark[next], step), sum(own.to_return[next], step)));
    let mut after = match block.exit.0 {
        Exit::Return(_) => (FAR, 0),
        Exit::NotModelled(_) if code.functions[function].library => (FAR, UNCHARTED),
        // What follows it is not known.
        Exit::NotModelled(_) => (UNCHARTED, UNCHARTED),
        _ => onward.fold((FAR, FAR), least),
    };
    if let Some((callee, _)) = call_of(block) {
        let (callees, is_open) = code.callees(callee);
        let others = if is_open {
            (if code.has_every_mark { FAR } else { UNCHARTED }, 1)
        } else {
            (FAR, if callees.is_empty() { 0 } else { FAR })
        };
        let (to_mark, through) =
            callees.iter().map(|&callee| charts[callee].across()).fold(others, least);
        after = (to_mark.min(sum(through, after.0)), sum(through, after.1));
    }
    // Where there are exceptions, anything may end the call.
    (after.0, if code.is_closed { after.1 } else { after.1.min(UNCHARTED) })
}

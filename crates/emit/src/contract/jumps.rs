//! The recursive calls in a function's text, and what each must save. That shows only in the code
//! after a call, so it is worked out once the whole function is written.

use std::collections::{BTreeMap, HashSet};

use heapwright_shape::ir::PredId;

use super::Owner;
use super::frames::LEAVE;
use crate::text::variables_in;

#[derive(Clone)]
pub struct Variable {
    pub c_type: String,
    pub name: String,
    pub owner: Owner,
    /// Where in the text it is declared.
    pub offset: usize,
    pub is_param: bool,
}

pub struct Jump {
    pub offset: usize,
    pub depth: usize,
    pub from: Owner,
    pub to: PredId,
    /// Where each enclosing loop starts.
    pub loops: Vec<usize>,
    /// Each parameter, with its argument.
    pub bindings: Vec<(Variable, String)>,
}

#[derive(Default)]
pub struct Recursion {
    /// The variable for each member's result, if anything reads that.
    pub results: BTreeMap<PredId, Option<String>>,
    pub variables: Vec<Variable>,
    pub loops: Vec<usize>,
    pub jumps: Vec<Jump>,
}

/// A call that has to be returned from.
pub struct Resumption {
    pub number: usize,
    pub saved: Vec<Variable>,
}

impl Recursion {
    /// None for each call after which there is nothing left to do.
    pub fn resumptions(&self, text: &str) -> Vec<Option<Resumption>> {
        let mut number = 0;
        let resumption = |jump: &Jump| {
            (!jump.loops.is_empty() || !only_leaves(&text[jump.offset..])).then(|| {
                number += 1;
                Resumption { number, saved: self.live_after(jump, text) }
            })
        };
        self.jumps.iter().map(resumption).collect()
    }

    /// Names are unique, so a variable is still to be read if the text after the call mentions it,
    /// or if a loop that it stands outside does.
    fn live_after(&self, jump: &Jump, text: &str) -> Vec<Variable> {
        let mentioned_from = |offset: usize| {
            let later = self.jumps.iter().filter(|other| other.offset > offset);
            let args =
                later.flat_map(|other| &other.bindings).flat_map(|(_, arg)| variables_in(arg));
            args.chain(variables_in(&text[offset..])).collect::<HashSet<&str>>()
        };
        let starts = jump.loops.iter().chain([&jump.offset]);
        let stretches: Vec<_> = starts.map(|&start| (start, mentioned_from(start))).collect();
        let is_live = |variable: &&Variable| {
            variable.owner == jump.from
                && !self.is_constant(variable)
                && stretches.iter().any(|(start, mentioned)| {
                    variable.offset <= *start && mentioned.contains(&*variable.name)
                })
        };
        self.variables.iter().filter(is_live).cloned().collect()
    }

    fn is_constant(&self, variable: &Variable) -> bool {
        let mut bindings = self.jumps.iter().flat_map(|jump| &jump.bindings);
        variable.is_param
            && bindings.all(|(param, arg)| param.name != variable.name || *arg == param.name)
    }
}

/// Whether these lines do nothing but return.
fn only_leaves(text: &str) -> bool {
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        match line.trim() {
            "}" => {}
            "} else {" => drop(lines.find(|end| Some(*end) == line.strip_suffix(" else {"))),
            other => return other == LEAVE,
        }
    }
    false
}

//! The code as it is explored: with its marks, its inputs, and what a real run of it will need.

mod c;
mod globals;
mod java;

use std::path::PathBuf;

use heapwright_calls::{Entries, Error};
use heapwright_emit::Rig;
use heapwright_heap::{Budget, TypeId};
use heapwright_machine::Branch;
use heapwright_machine::ir::FunctionId;
use heapwright_native::Probe;
use heapwright_shape::Spec;
use rustc_hash::FxHashMap;

use crate::entrance::Entrance;
use crate::path::outside::Source;
use crate::study::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Branches,
    Statements,
}

/// What is marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Without a file, it is the subject's. A run counts only where the condition, in C, is true.
    Line {
        file: Option<PathBuf>,
        line: u32,
        condition: Option<String>,
    },
    /// A call of this function.
    Call(String),
    All(Criterion),
}

pub enum Start {
    Main(FunctionId),
    Ops(Vec<usize>),
}

pub struct Ground<'a> {
    pub program: heapwright_native::Code<'a>,
    pub spec: Spec,
    pub entries: Entries,
    pub code: Code,
    pub start: Start,
    pub is_free: bool,
    /// The type of each record that the code names.
    pub records: Vec<Option<TypeId>>,
    pub sources: FxHashMap<FunctionId, Source>,
    /// What each mark stands for, where all are wanted.
    pub targets: Vec<Branch>,
    /// The goal, as a noun phrase.
    pub title: String,
    pub rig: Rig,
    pub probe: Option<Probe>,
}

impl<'a> Ground<'a> {
    pub fn new(
        program: heapwright_native::Code<'a>,
        entrance: &Entrance,
        goal: &Goal,
        budget: &Budget,
    ) -> Result<Ground<'a>, Error> {
        match program {
            heapwright_native::Code::C(program) => c::ground(program, entrance, goal, budget),
            heapwright_native::Code::Java(program) => java::ground(program, entrance, goal),
        }
    }
}

fn no_code(file: &std::path::Path, line: u32, nearest: Option<u32>) -> Error {
    let help = nearest.map_or("no line of it has any".into(), |nearest| {
        format!("the nearest line that has some is {nearest}")
    });
    Error::usage(
        format!("{}:{line} has no code", heapwright_report::words::nearby(file).display()),
        help,
    )
}

//! What can be told of the code before it runs, put together as a plan for the paths.

mod chart;
pub mod code;
mod flow;
mod joins;
mod needs;
mod regions;
mod slice;
pub mod term;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use heapwright_machine::ir::FunctionId;
use heapwright_symbolic::Body;
use rustc_hash::FxHashMap;

pub use chart::{Chart, FAR, UNCHARTED};
use code::Code;
use flow::Flow;
use regions::Regions;
use slice::Slice;
use term::Need;

/// What a path consults in one function. Each list has an item for each block.
pub struct Routine {
    pub body: Arc<Body<'static>>,
    pub flow: Flow,
    /// What must hold there if a mark is to come before the function returns. It may be left empty.
    pub needs: Vec<Need>,
    /// No mark depends on the way that it is left.
    pub is_idle: Vec<bool>,
}

pub struct Plan {
    code: Code,
    pub routines: Vec<Routine>,
    pub charts: Vec<Chart>,
    /// The functions without a body that are taken to do nothing, since no mark depends on them.
    pub skipped: BTreeSet<String>,
}

impl Plan {
    /// For the whole code. With `is_pruned`, a path that cannot come to a mark is of no interest.
    /// Also gives a plan for only what the marks depend on, where that is much less. If no path
    /// of that one comes to a mark, no real one does.
    pub fn with_slice(mut code: Code, is_pruned: bool) -> (Plan, Option<Plan>) {
        let regions = Regions::of(&code);
        let slice = code.is_closed.then(|| Slice::of(&code, &regions));
        let cut = slice.as_ref().filter(|_| is_pruned).map(|slice| slice.cut(&code));
        let skipped = slice.as_ref().map(|slice| slice.skip_calls(&mut code)).unwrap_or_default();
        let mut whole = Plan { skipped, ..Plan::of(code, &regions, is_pruned) };
        for (routine, is_idle) in whole.routines.iter_mut().zip(slice.iter().flat_map(Slice::idle))
        {
            routine.is_idle = is_idle;
        }
        let gains =
            !whole.skipped.is_empty() || whole.routines.iter().any(|it| it.is_idle.contains(&true));
        let sliced = cut.filter(|_| gains).map(|code| Plan::of(code, &regions, true));
        (whole, sliced)
    }

    fn of(code: Code, regions: &Regions, is_pruned: bool) -> Plan {
        let flows =
            Vec::from_iter(code.functions.iter().map(|function| Flow::of(&function.blocks)));
        let charts = chart::draw(&code, &|_| true);
        let mut needs = match is_pruned {
            true => needs::infer(&code, &flows, &charts, regions),
            false => FxHashMap::default(),
        };
        let routine = |(index, flow): (usize, Flow)| {
            let function = &code.functions[index];
            let body = Body::new(Cow::Owned(function.clone()), joins::find(function, &flow)).into();
            let needs = needs.remove(&index).unwrap_or_default();
            Routine { body, flow, needs, is_idle: vec![false; function.blocks.len()] }
        };
        let routines = flows.into_iter().enumerate().map(routine).collect();
        Plan { code, routines, charts, skipped: BTreeSet::new() }
    }

    pub fn index_of(&self, function: FunctionId) -> Option<usize> {
        self.code.index_of(function)
    }

    /// Distances are from now on to the marks that are wanted.
    pub fn aim_at(&mut self, is_wanted: &dyn Fn(u32) -> bool) {
        self.charts = chart::draw(&self.code, is_wanted);
    }
}

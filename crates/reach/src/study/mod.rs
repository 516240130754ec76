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
use needs::Judge;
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

#[derive(Default)]
pub struct Plan {
    code: Code,
    /// Its slice.
    cut: Option<Code>,
    pub routines: Vec<Routine>,
    pub charts: Vec<Chart>,
    /// The functions without a body that are taken to do nothing, since no mark depends on them.
    pub skipped: BTreeSet<String>,
}

impl Plan {
    /// For a survey, which follows every path to its end.
    pub fn of_all(code: Code) -> Plan {
        let regions = Regions::of(&code);
        Plan::with_slice(code, &regions, |code| Some(Plan::of(code, FxHashMap::default())))
            .unwrap_or_default()
    }

    /// For the whole code, and for only what its marks depend on where that is much less. If no path
    /// of the second comes to a mark, no real one does. None if it is plain that none can.
    pub fn of_goal(code: Code, is_possible: Judge) -> Option<(Plan, Option<Plan>)> {
        let (regions, mut sliced) = (Regions::of(&code), None);
        let mut directed = |code: Code| {
            let flows =
                Vec::from_iter(code.functions.iter().map(|function| Flow::of(&function.blocks)));
            let needs = needs::infer(
                (&code, &flows, &chart::draw(&code, &|_| true)),
                &regions,
                is_possible,
            )?;
            Some(Plan::of(code, needs))
        };
        let mut whole = Plan::with_slice(code, &regions, &mut directed)?;
        let gains =
            !whole.skipped.is_empty() || whole.routines.iter().any(|it| it.is_idle.contains(&true));
        if let Some(cut) = whole.cut.take().filter(|_| gains) {
            sliced = Some(directed(cut)?);
        }
        Some((whole, sliced))
    }

    fn with_slice(
        mut code: Code,
        regions: &Regions,
        plan: impl FnOnce(Code) -> Option<Plan>,
    ) -> Option<Plan> {
        let slice = code.is_closed.then(|| Slice::of(&code, regions));
        let cut = slice.as_ref().map(|slice| slice.cut(&code));
        let skipped = slice.as_ref().map(|slice| slice.skip_calls(&mut code)).unwrap_or_default();
        let mut whole = Plan { skipped, cut, ..plan(code)? };
        for (routine, is_idle) in whole.routines.iter_mut().zip(slice.iter().flat_map(Slice::idle))
        {
            routine.is_idle = is_idle;
        }
        Some(whole)
    }

    fn of(code: Code, mut needs: FxHashMap<usize, Vec<Need>>) -> Plan {
        let (flows, charts) = (
            code.functions.iter().map(|function| Flow::of(&function.blocks)),
            chart::draw(&code, &|_| true),
        );
        let routine = |(index, flow): (usize, Flow)| {
            let function = &code.functions[index];
            let body = Body::new(Cow::Owned(function.clone()), joins::find(function, &flow)).into();
            let needs = needs.remove(&index).unwrap_or_default();
            Routine { body, flow, needs, is_idle: vec![false; function.blocks.len()] }
        };
        let routines = flows.enumerate().map(routine).collect();
        Plan { code, routines, charts, skipped: BTreeSet::new(), cut: None }
    }

    pub fn index_of(&self, function: FunctionId) -> Option<usize> {
        self.code.index_of(function)
    }

    /// Distances are from now on to the marks that are wanted.
    pub fn aim_at(&mut self, is_wanted: &dyn Fn(u32) -> bool) {
        self.charts = chart::draw(&self.code, is_wanted);
    }
}

//! One path from the start: the input that it makes up, where it is steered, and how it ends.

mod guide;
mod inputs;
mod necessity;
mod objects;
pub mod outside;
mod witness;

use heapwright_logic::Int;
use heapwright_machine::Fault;
use heapwright_symbolic::{End, Origin, Outcome, Pilot, Script, View, call, store};
use heapwright_verify::{Bounds, Context, Summaries, Value, Walk, Worker};

use crate::ground::{Ground, Start};
use crate::study::Plan;
use guide::Guide;
pub use guide::{Aim, Fitness, Label};
pub use witness::Witness;

/// How a path ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Returns,
    /// It ends the program, or in Java throws an exception of this class.
    Leaves(Option<String>),
    Crashes(Fault),
    /// It was stopped at its goal.
    Arrives,
    /// It is impossible, or can no longer meet its aim.
    Lost,
    /// It has had its share of forks, or of jumps.
    Paused {
        is_tired: bool,
    },
    /// What it would do is not known.
    Cut(End),
}

/// How far a path may go.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub fuel: u32,
    pub forks: u32,
}

/// What a path has shown.
pub struct Trip {
    pub answers: Box<[u32]>,
    pub ending: Ending,
    pub passed: Vec<u32>,
    pub hits: u32,
    /// How many answers came before the first hit.
    pub first_hit: usize,
    pub fitness: Fitness,
    pub labels: Vec<Label>,
    /// The function and the block that it ended in.
    pub site: (u32, u32),
    /// Inputs that were only tried in part, as noun phrases.
    pub gaps: Vec<&'static str>,
    /// A field of its input leads to an object that something else leads to.
    pub is_tangled: bool,
    pub effort: u64,
}

/// What takes paths.
pub struct Runner<'a> {
    pub ground: &'a Ground<'a>,
    pub context: &'a Context<'a>,
    pub summaries: Summaries,
    pub worker: Worker<'a>,
    pub paths: u64,
}

/// The call that a path has made.
#[derive(Default)]
struct Made {
    op: Option<usize>,
    locals: Vec<Value>,
    arguments: Vec<Int>,
    result: Option<Int>,
}

impl<'a> Runner<'a> {
    /// Takes the path that starts with some answers.
    pub fn run(
        &mut self,
        (plan, aim): (&Plan, Aim),
        answers: &[u32],
        allowance: Allowance,
    ) -> Outcome<Trip> {
        self.paths += 1;
        self.take((plan, aim), &mut Script::of(answers), allowance, |guide, _, ending| {
            let state = guide.walk.state();
            // What only an impossible path has not modelled is no matter.
            let is_void = matches!(ending, Ending::Cut(End::NotModelled(_)))
                && state.solver.is_consistent(&mut state.logic) == Ok(false);
            Ok(guide.trip(if is_void { Ending::Lost } else { ending }))
        })
    }

    /// Whether some input may take a path. That it does is only certain once it has a witness.
    pub fn is_feasible(&mut self) -> Outcome<bool> {
        let state = &mut self.worker.state;
        match state.solver.is_consistent(&mut state.logic).map_err(End::from) {
            Err(End::Solver(_) | End::OutOfMemory) => Ok(true),
            outcome => outcome,
        }
    }

    fn take<T>(
        &mut self,
        (plan, aim): (&Plan, Aim),
        script: &mut Script,
        allowance: Allowance,
        then: impl FnOnce(&mut Guide<'_, '_, 'a>, Made, Ending) -> Outcome<T>,
    ) -> Outcome<T> {
        let (ground, bounds) = (self.ground, Bounds { height: None, size: Some(u32::MAX) });
        script.rewind();
        self.worker.state.budget.check().map_err(End::Halted)?;
        Walk::take((self.context, &self.summaries), &mut self.worker, (script, bounds), |walk| {
            // In Java a fault is an exception, which the code may catch.
            let seeks_faults = aim.is_survey() || walk.types.is_java();
            walk.state().pilot =
                Some(Pilot { forks_left: allowance.forks, seeks_faults, ..Pilot::default() });
            let (mut guide, mut made) = (Guide::new(walk, ground, plan, aim), Made::default());
            let outcome = guide.begin(&mut made, allowance.fuel);
            let outcome = guide.walk.state().check_limits().and(outcome);
            let runtime = guide.walk.state().machine.program.runtime();
            let ending = match outcome {
                Ok(()) => Ending::Returns,
                Err(End::Fault(fault)) => match (*fault, runtime) {
                    (Fault::StackOverflow, _) => {
                        Ending::Cut(End::not_modelled("calls that nest thousands deep"))
                    }
                    (fault, Some(runtime)) => {
                        Ending::Leaves(runtime.class_of(&fault).map(String::from))
                    }
                    (Fault::Abort(_), _) => Ending::Leaves(None),
                    (fault, _) => Ending::Crashes(fault),
                },
                Err(End::Broken) => Ending::Arrives,
                Err(End::Infeasible) => Ending::Lost,
                Err(end @ (End::TooLong | End::OutOfFuel)) => {
                    Ending::Paused { is_tired: end == End::OutOfFuel }
                }
                Err(end @ End::Halted(_)) => return Err(end),
                Err(end) => Ending::Cut(end),
            };
            then(&mut guide, made, ending)
        })
    }
}

impl Guide<'_, '_, '_> {
    fn begin(&mut self, made: &mut Made, fuel: u32) -> Outcome {
        let (function, args) = match self.ground.start {
            Start::Main(main) => (main, vec![Int::ONE, self.empty_arguments()?]),
            Start::Ops(ref ops) => {
                let index = ops[self.walk.state().choose(ops.len())?];
                let op = &self.walk.spec.ops[index];
                let declares_size = self.walk.context.declares_size(&op.body.stmts);
                (made.op, made.locals) = (Some(index), self.walk.begin(op, declares_size)?);
                self.free_parameters(op, &mut made.locals)?;
                made.arguments = self.walk.prepare(index, &mut made.locals)?;
                (
                    self.walk.context.entries.ops[index].function,
                    self.walk.enter_call(index, &made.arguments)?,
                )
            }
        };
        made.result = Some(call(self, function, &args, View::Current, fuel)?);
        Ok(())
    }

    /// An `argv` whose only word is empty.
    fn empty_arguments(&mut self) -> Outcome<Int> {
        let state = self.walk.state();
        let bytes = if state.machine.program.module().has_short_pointers { 4 } else { 8 };
        let object = state.memory.allocate(3 * i128::from(bytes), Origin::Local, 0)?;
        state.memory[object].is_zeroed = true;
        let address = state.memory[object].address;
        store(self, address, bytes, (address + 2 * u64::from(bytes)).into())?;
        Ok(address.into())
    }
}

//! Runs a validator on terms. It takes both sides of each open branch, and joins what they come to.
//!
//! Which functions recurse, which loops walk the input and what changes as they go is not known at
//! first. Each time that it learns such a thing it notes it in a [plan](plan::Plan), and starts again.

mod body;
mod calls;
mod collections;
mod loops;
mod path;
mod plan;
mod routines;
mod step;

use std::collections::BTreeMap;
use std::rc::Rc;

use heapwright_heap::Types;
use heapwright_machine::Program;
use heapwright_machine::ir::{Exit, FunctionId, Operand};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Function, Pred, Ty};

use crate::Obstacle;
use crate::facts::{EQUAL, Test, require};
use crate::outcome::{Outcome, Routine, Slots};
use crate::term::{Form, Slot, Sort, Term};
use body::Body;
use path::{Frame, Path};
use plan::{Plan, Rejection, Site};

const MAX_STEPS: u32 = 1 << 21;
/// For finding out whether all that follows rejects.
const MAX_PROBE_STEPS: u32 = 1 << 12;
const MAX_BRANCHES: usize = 200;

pub enum Stop {
    Rejects,
    /// The instruction is to be run again on each side.
    Split(Test),
    /// A plan has changed.
    Restart,
    Obstacle(Obstacle),
}

pub type Flow<T = ()> = Result<T, Stop>;

pub fn obstacle<T>(what: impl Into<Obstacle>) -> Flow<T> {
    Err(Stop::Obstacle(what.into()))
}

/// Where a run ends.
pub enum Goal {
    Verdict,
    /// At any end that does not reject. What is not understood may be anything.
    Probe,
    /// At the return to this many frames, with nothing done but reading.
    Helper(usize),
    /// After one node of a routine, which started in this state.
    Routine(Site, Box<Path>),
}

pub struct Reader<'a> {
    types: &'a Types,
    program: &'a Program,
    bodies: BTreeMap<FunctionId, Rc<Body>>,
    plans: BTreeMap<Site, Plan>,
    routines: Vec<Routine>,
    /// The routines that are being read.
    active: Vec<Site>,
    steps: u32,
    probe_end: u32,
}

pub fn validator(
    spec: &Spec,
    program: &Program,
    pred: &Pred,
    function: &Function,
) -> Result<(Outcome, Vec<Routine>), Obstacle> {
    let (types, (bodies, plans, routines, active, steps, probe_end)) =
        (&spec.schema.types, Default::default());
    let mut reader = Reader { types, program, bodies, plans, routines, active, steps, probe_end };
    let id = program.function(&function.name, function.unit).ok_or("its body is in no source")?;
    let root = |(index, &ty): (usize, &_)| -> Term {
        match (&pred.body.locals[index].ty, types.scalar(ty, 0, None)) {
            (&Ty::Ptr(target), _) => Form::Root(index, Sort::Pointer(target)).into(),
            (Ty::Int, Some(scalar)) => {
                Term::from(Form::Root(index, Sort::Number)).wrap(scalar.width as u8, true)
            }
            _ => Form::Root(index, Sort::Bit).into(),
        }
    };
    let mut start = Path::default();
    start.frames.push(Frame::new(
        Body::calling(id, function.params.len() as u32).into(),
        function.params.iter().enumerate().map(root).collect(),
    ));
    start.rejection = (function.result != Types::VOID).then_some(Rejection::ZERO);
    loop {
        (reader.routines, reader.active) = Default::default();
        return match reader.run(start.clone(), &Goal::Verdict) {
            Ok(Some(outcome)) => Ok((outcome, reader.routines)),
            Err(Stop::Restart) => continue,
            Err(Stop::Obstacle(what)) => Err(what),
            _ => Err("it accepts nothing".into()),
        };
    }
}

/// One way through the code, with what it has checked and called since its last branch.
pub struct Run<'r, 'a> {
    reader: &'r mut Reader<'a>,
    goal: &'r Goal,
    path: Path,
    done: Outcome,
}

impl Reader<'_> {
    fn body(&mut self, id: FunctionId) -> Rc<Body> {
        self.bodies.entry(id).or_insert_with(|| Body::load(self.program, id).into()).clone()
    }

    /// None if it rejects every input.
    fn run(&mut self, path: Path, goal: &Goal) -> Flow<Option<Outcome>> {
        let mut run = Run { reader: self, goal, path, done: Outcome::default() };
        let rest = loop {
            match run.advance() {
                Ok(None) => {}
                Ok(Some(values)) => break Some(Outcome { values, ..Outcome::default() }),
                Err(Stop::Split(test)) => {
                    let mut side = |truth| {
                        let mut path = run.path.clone();
                        path.facts.assume(test.being(truth));
                        run.reader.run(path, goal)
                    };
                    break Outcome::either(&test, side(true)?, side(false)?);
                }
                Err(Stop::Rejects) => break None,
                // Code that only reports a fault need not be understood.
                Err(Stop::Obstacle(_))
                    if matches!(goal, Goal::Verdict | Goal::Routine(..))
                        && run.reader.rejects(run.path.clone()) =>
                {
                    break None;
                }
                Err(stop) => return Err(stop),
            }
        };
        rest.map(|rest| run.done.then(rest)).transpose().map_err(Stop::Obstacle)
    }

    /// Whether every way on from here is sure to reject the input.
    fn rejects(&mut self, path: Path) -> bool {
        self.probe_end = self.steps + MAX_PROBE_STEPS;
        matches!(self.run(path, &Goal::Probe), Ok(None))
    }
}

impl Run<'_, '_> {
    fn is_probe(&self) -> bool {
        matches!(self.goal, Goal::Probe)
    }

    /// Only a run that is no helper's may do more than read.
    fn act(&self) -> Flow {
        if let Goal::Helper(_) = self.goal { obstacle("a helper has an effect") } else { Ok(()) }
    }

    /// What a probe takes for a value that cannot be worked out.
    fn vague(&mut self, what: &str) -> Flow<Term> {
        if self.is_probe() { Ok(self.path.anything()) } else { obstacle(what) }
    }

    fn decide(&mut self, test: Test) -> Flow<bool> {
        let is_vague = |term: &Term| match **term {
            Form::Unknown(..) => !self.is_probe(),
            Form::Undefined | Form::Local(..) => true,
            _ => false,
        };
        let sides = [&test.left, &test.right];
        match self.path.facts.truth(&test) {
            Some(truth) => Ok(truth),
            None if sides.iter().any(|side| side.any(&mut |part| is_vague(part))) => {
                obstacle("it branches on more than its input")
            }
            None if self.path.facts.0.len() > MAX_BRANCHES => {
                obstacle("it has a loop that data bounds")
            }
            None => Err(Stop::Split(test)),
        }
    }

    /// The input is rejected unless this is so.
    fn check(&mut self, test: Test) -> Flow {
        match self.path.facts.truth(&test) {
            Some(false) => return Err(Stop::Rejects),
            Some(true) => {}
            None => {
                require(&mut self.done.checks, &vec![test.clone()]);
                self.path.facts.assume(test);
            }
        }
        Ok(())
    }

    /// One instruction. At the goal, it gives the values there.
    fn advance(&mut self) -> Flow<Option<Slots>> {
        self.reader.steps += 1;
        if self.reader.steps
            > if self.is_probe() { self.reader.probe_end.min(MAX_STEPS) } else { MAX_STEPS }
        {
            return obstacle("it has too many ways through");
        } else if let Some(from) = self.path.frame_mut().from.take().filter(|_| !self.is_probe()) {
            return self.arrive(from);
        }
        let Frame { body, block, step, .. } = self.path.frame();
        let (body, block, step) = (body.clone(), *block, *step);
        let block = &body.function.blocks[block];
        if let Some((instr, _)) = block.steps.get(step) {
            return self.step(instr).map(|()| None);
        }
        let next = match &block.exit.0 {
            &Exit::Jump(next) => next,
            &Exit::Branch { condition, then, otherwise } => {
                if self.equals(condition, 0)? {
                    otherwise
                } else {
                    then
                }
            }
            Exit::Switch { on, cases, otherwise } => {
                let mut taken = None;
                for &(value, next) in cases {
                    if taken.is_none() && self.equals(*on, value)? {
                        taken = Some(next);
                    }
                }
                taken.unwrap_or(*otherwise)
            }
            Exit::Return(results) => return self.leave(results.first().copied()),
            Exit::Throw(_) | Exit::Raise(_) | Exit::Abort(_) => return Err(Stop::Rejects),
            Exit::NotModelled(what) => return obstacle(format!("it has {what}")),
        };
        self.path.frame_mut().jump(next as usize);
        Ok(None)
    }

    fn equals(&mut self, operand: Operand, number: i64) -> Flow<bool> {
        let value = self.path.get(operand);
        self.decide(Test::of(value, EQUAL, Term::of(number)))
    }

    fn leave(&mut self, result: Option<Operand>) -> Flow<Option<Slots>> {
        let value = result.map_or(Term::of(0), |result| self.path.get(result));
        let depth = self.path.frames.len() - 1;
        if depth > 0 && !matches!(*self.goal, Goal::Helper(floor) if floor == depth) {
            self.path.frames.pop();
            self.path.resume(value);
            return Ok(None);
        }
        let rejects = self.path.rejection.map(|bad| bad.of(&value));
        match (self.goal, rejects) {
            (Goal::Helper(_), _) => Ok(Some([(Slot::Result, value)].into())),
            (_, Some(test)) if self.path.facts.truth(&test) == Some(true) => Err(Stop::Rejects),
            (Goal::Probe, _) => obstacle("it may accept"),
            (Goal::Routine(site, start), _) => self.finish(*site, start, Some(value)).map(Some),
            (_, Some(test)) if self.decide(test.clone())? => Err(Stop::Rejects),
            _ => self.settle_visits().map(|()| Some(Slots::new())),
        }
    }
}

//! The search for candidates with one number of nodes: runs the validator, and backtracks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use heapwright_machine::ir::FunctionId;
use heapwright_machine::{Fault, Image, Machine, Stop};
use rand_core::SeedableRng;
use rand_pcg::Pcg64;

use super::choice::{Choice, Tally};
use super::levels::Progress;
use super::plan::{PlanId, Plans};
use super::sketch::{Holder, Outline, Sketch, Target};
use super::{Quest, Remarks, Sizing};
use crate::error::Error;
use crate::walk::string;

/// Candidates between two pauses.
const STINT: u32 = 1 << 10;

/// An object that the search has made.
#[derive(Clone, Copy)]
pub struct Made {
    pub plan: PlanId,
    /// Its number in the machine. Offsets count from where it started when it was made.
    pub object: usize,
    /// How far it has been widened to start before that.
    pub before: u32,
    pub is_node: bool,
    /// It was made for a `void *`, in an object of this plan.
    pub payload_of: Option<PlanId>,
    /// The number of the string that it holds.
    pub text: Option<u64>,
}

/// Divides one search among threads or shards. Each meets the same subtrees in the same order, and
/// enters those whose ticket it has.
pub struct Share<'a> {
    pub depth: usize,
    pub tickets: Tickets<'a>,
    pub met: u64,
    pub drawn: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Tickets<'a> {
    /// No subtree is entered, and they are only counted.
    None,
    Drawn(&'a AtomicU64),
    Dealt(heapwright_heap::Shard),
}

pub struct Search<'a> {
    pub quest: Quest<'a>,
    pub machine: Machine<'a>,
    function: FunctionId,
    pub symbols: Image,
    pub plans: Plans<'a>,
    pub nodes: u32,
    pub made: Vec<Made>,
    /// For each of the machine's objects that is an input, its place in `made`.
    pub made_at: Vec<u32>,
    /// Objects as they were before they were widened.
    pub widened: Vec<(u32, Made)>,
    pub choices: Vec<Choice>,
    /// What exists for the pointers among `choices` to take.
    pub targets: Vec<Target>,
    pub tally: Tally,
    /// The plan of the field that must equal the size, and the argument that leads to it.
    size_field: Option<(PlanId, usize)>,
    /// How many choices come before the validator is called.
    prelude: usize,
    pub random: Option<Pcg64>,
    pub share: Option<Share<'a>>,
    started: bool,
    /// Some candidate wanted a further node.
    pub wanted_more: bool,
    pub remarks: Remarks,
    /// How many subtrees had been met at the first crash, and at the first endless run.
    pub remarked_at: [u64; 2],
}

impl<'a> Search<'a> {
    pub fn new(quest: Quest<'a>, nodes: u32) -> Result<Self, Error> {
        let Quest { spec, span, .. } = quest;
        let not_modelled = |what| Error::NotModelled { what, span };
        let (mut machine, function) = spec.machine(quest.function).map_err(not_modelled)?;
        let symbols = machine.symbols(&spec.schema);
        let symbols = symbols.map_err(|stop| not_modelled(machine.explain(&stop)))?;
        let mut plans = Plans::new(&quest);
        let size_field = match quest.extent.sizing {
            Sizing::Field { arg, scalar } => {
                Some((plans.settled(scalar, quest.extent.size.into()), arg))
            }
            Sizing::Length { arg, holder, scalar } => {
                Some((plans.array_of(holder, scalar, quest.extent.size.into()), arg))
            }
            _ => None,
        };
        Ok(Search {
            machine,
            function,
            symbols,
            nodes,
            made: Vec::new(),
            made_at: Vec::new(),
            widened: Vec::new(),
            choices: Vec::new(),
            targets: Vec::new(),
            tally: Tally { nodes: 0, openings: plans[Plans::ARGS].openings },
            plans,
            size_field,
            prelude: quest.args.len() + usize::from(size_field.is_some()),
            random: quest.shuffle.map(Pcg64::seed_from_u64),
            share: None,
            started: false,
            wanted_more: false,
            remarks: Remarks::default(),
            remarked_at: [u64::MAX; 2],
            quest,
        })
    }

    /// Goes on to the next candidate that is accepted, or for a while.
    pub fn advance(&mut self) -> Result<Progress, Error> {
        if !std::mem::replace(&mut self.started, true) && self.proceed()? {
            return Ok(Progress::Found);
        }
        for _ in 0..STINT {
            if self.choices.is_empty() {
                return Ok(Progress::Done);
            }
            if self.take_next()? && self.proceed()? {
                return Ok(Progress::Found);
            }
        }
        self.quest.budget.check().map(|()| Progress::Paused).map_err(Error::Halted)
    }

    /// Runs until there is a new choice to make, or a verdict. True if that is acceptance.
    #[inline]
    fn proceed(&mut self) -> Result<bool, Error> {
        let depth = self.choices.len();
        let is_cut = |share: &mut Share| depth == share.depth && !share.enters();
        if self.share.as_mut().is_some_and(is_cut) || depth <= self.prelude && !self.prepare()? {
            return Ok(false);
        }
        loop {
            let goes_on = match self.quest.fuel.run(&mut self.machine) {
                Stop::Returned => return Ok(self.accepts()),
                Stop::Unchosen(access) => !self.choose_for(&access),
                Stop::Fault(Fault::OutOfBounds(access)) if self.widen(&access)? => true,
                stop => return self.reject(&stop).map(|()| false),
            };
            if !goes_on {
                return Ok(false);
            }
        }
    }

    /// Chooses the arguments and the size's field, and is true once it has called the validator.
    fn prepare(&mut self) -> Result<bool, Error> {
        let (depth, args) = (self.choices.len(), self.quest.args.len());
        if depth < args {
            self.open(Holder::Arg(depth), Plans::ARGS, depth);
            return Ok(false);
        }
        if let Some((plan, arg)) = self.size_field.filter(|_| depth == args) {
            if let Target::Object(root, 0) = self.choices[arg].value {
                self.open(Holder::Object(root), plan, 0);
            }
            return Ok(false);
        }
        let numbers = (0..args).map(|arg| self.placed(arg)).collect::<Result<Vec<_>, _>>()?;
        let args = self.quest.spec.arguments(self.quest.function, numbers.into_iter());
        self.machine.call(self.function, &args).map_err(|stop| self.not_modelled(&stop))?;
        Ok(true)
    }

    #[inline]
    fn accepts(&mut self) -> bool {
        let depth = self.choices.len();
        self.tally.nodes == self.nodes
            && self.quest.spec.accepts(self.quest.function, self.machine.result())
            && self.share.as_mut().is_none_or(|share| depth >= share.depth || share.enters())
    }

    #[cold]
    fn reject(&mut self, stop: &Stop) -> Result<(), Error> {
        let is_unlikely = |choice: &Choice| choice.is_unlikely_null(&self.plans);
        let (remark, when) = match stop {
            Stop::Fault(Fault::Null(_)) if self.choices.iter().any(is_unlikely) => return Ok(()),
            Stop::Fault(_) => (&mut self.remarks.crash, &mut self.remarked_at[0]),
            Stop::OutOfFuel => (&mut self.remarks.endless, &mut self.remarked_at[1]),
            _ => return Err(self.not_modelled(stop)),
        };
        if remark.is_none() {
            *remark = Some(self.machine.explain(stop));
            *when = self.share.as_ref().map_or(0, |share| share.met);
        }
        Ok(())
    }

    pub fn not_modelled(&self, stop: &Stop) -> Error {
        Error::NotModelled { what: self.machine.explain(stop), span: self.quest.span }
    }

    /// Overwrites `sketch` with the candidate that was just accepted.
    pub fn sketch(&self, sketch: &mut Sketch) {
        sketch.objects.clear();
        sketch.cells.clear();
        for made in &self.made {
            let form = self.plans[made.plan].form;
            sketch.objects.push(Outline { ty: form.ty, size: form.size, is_node: made.is_node });
        }
        let before = |object: u32| self.made[object as usize].before;
        for choice in &self.choices {
            let mut scalar = self.plans[choice.plan].slots[choice.slot].scalar;
            if let Holder::Object(object) = choice.holder {
                scalar.bit += u64::from(before(object) - choice.before) * 8;
            }
            let target = match choice.value {
                Target::Object(object, offset) => {
                    Target::Object(object, offset + before(object) as i32)
                }
                other => other,
            };
            sketch.cells.push((choice.holder, scalar, target));
        }
        for (made, object) in self.made.iter().zip(0..) {
            let Some(text) = made.text else { continue };
            for (slot, byte) in
                self.plans[made.plan].slots.iter().zip(string(text).into_iter().chain([0]))
            {
                sketch.cells.push((
                    Holder::Object(object),
                    slot.scalar,
                    Target::Number(byte.into()),
                ));
            }
        }
    }
}

impl<'a> Share<'a> {
    pub fn new(depth: usize, tickets: Tickets<'a>) -> Self {
        Share { depth, tickets, met: 0, drawn: None }
    }

    fn enters(&mut self) -> bool {
        let this = self.met;
        self.met += 1;
        let tickets = match self.tickets {
            Tickets::None => return false,
            Tickets::Dealt(shard) => return shard.owns(this),
            Tickets::Drawn(tickets) => tickets,
        };
        if self.drawn.is_none_or(|drawn| drawn < this) {
            self.drawn = Some(tickets.fetch_add(1, Relaxed));
        }
        self.drawn == Some(this)
    }
}

//! The instances of one predicate or op at one size.

use std::ops::ControlFlow;

use heapwright_heap::Instance;
use heapwright_shape::Span;
use num_bigint::BigUint;

use crate::block::{Block, Contents};
use crate::code;
use crate::cursor::{Cursor, Dials};
use crate::error::Error;
use crate::lazy::Bare;
use crate::table::Tabled;
use crate::walk::{Abort, Env, Machine};

/// How a space was searched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Method {
    Tables,
    /// With what prevented tables, unless there was no recursion to table.
    Backtracking(Option<(&'static str, Span)>),
    /// A predicate that is code chose what it read.
    Validator,
}

/// What the search of a space has met so far that might make a test vacuous.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// The check that stopped the walk which came furthest.
    pub furthest_check: Option<(String, Span)>,
    /// Checks whose equality met an integer already chosen from 0 to K-1.
    pub late_equalities: Vec<Span>,
    /// Walks were cut off at this many objects.
    pub object_limit: Option<u32>,
    /// How a validator first crashed on a candidate, and where it first ran without end.
    pub crash: Option<String>,
    pub endless: Option<String>,
    /// A validator ran, and no field without a `values` declaration could hold the size.
    pub short_of_values: bool,
}

pub(crate) fn into_error(abort: Abort) -> Error {
    match abort {
        Abort::Error(error) => error,
        other => unreachable!("only a search that handles it can raise {other:?}"),
    }
}

/// Instances come in the same order every time.
pub struct Space<'a> {
    pub(crate) env: Env<'a>,
    pub(crate) args: usize,
    pub(crate) method: Method,
    pub(crate) tabled: Option<Tabled>,
    pub(crate) bare: Option<Bare>,
}

impl Space<'_> {
    pub fn method(&self) -> &Method {
        &self.method
    }

    /// The count, if it is known without visiting the instances.
    pub fn known_count(&self) -> Option<&BigUint> {
        self.tabled.as_ref().map(|tabled| &tabled.count)
    }

    pub fn count(&self) -> Result<BigUint, Error> {
        self.count_with(1)
    }

    /// As [`count`](Self::count), on up to this many threads.
    pub fn count_with(&self, jobs: usize) -> Result<BigUint, Error> {
        match (self.known_count(), &self.bare) {
            (Some(count), _) => Ok(count.clone()),
            (None, Some(bare)) => bare.count(&self.env, jobs).map(BigUint::from),
            (None, None) => self.backtrack_count(None).map_err(into_error),
        }
    }

    /// The count, if it is known or backtracking soon finds it. `None` when backtracking passes
    /// `limit`, or meets so many dead ends that it takes longer than that many instances should.
    pub fn count_up_to(&self, limit: u64) -> Result<Option<BigUint>, Error> {
        if let Some(count) = self.known_count() {
            return Ok(Some(count.clone()));
        }
        let steps = limit.saturating_mul(256).saturating_add(1 << 22);
        match self.env.meter.allowing(steps, || self.backtrack_count(Some(limit.into()))) {
            Err(Abort::Spent) => Ok(None),
            counted => counted.map(Some).map_err(into_error),
        }
    }

    fn backtrack_count(&self, limit: Option<BigUint>) -> Result<BigUint, Abort> {
        let (mut machine, mut count) = (Machine::root(&self.env), BigUint::ZERO);
        while machine.next(None)? {
            match machine.interval_sizes().try_fold(1u64, |all, one| all.checked_mul(one.into())) {
                Some(few) => count += few,
                None => count += machine.interval_sizes().product::<BigUint>(),
            }
            if limit.as_ref().is_some_and(|limit| count > *limit) {
                return Err(Abort::Spent);
            }
        }
        Ok(count)
    }

    pub fn blocks(&mut self, each: &mut dyn FnMut(Block) -> ControlFlow<()>) -> Result<(), Error> {
        if let Some(tabled) = &mut self.tabled {
            return tabled.blocks(&self.env, self.args, each).map_err(into_error);
        }
        if let Some(bare) = &self.bare {
            return bare.instances(&self.env, |instance| each(instance.clone().into()));
        }
        self.walk_blocks(&mut Machine::root(&self.env), &mut |block, _| each(block))
    }

    /// Also gives the machine as each block leaves it.
    pub(crate) fn walk_blocks(
        &self,
        machine: &mut Machine,
        each: &mut dyn FnMut(Block, &mut Machine) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        while machine.next(None).map_err(into_error)? {
            let (mut instance, mut digits) = Default::default();
            machine.write_instance(self.args, &mut instance);
            machine.write_digits(self.args, &mut digits);
            if each(Block::of(Contents::One(instance, digits)), machine).is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Builds each instance in turn, in one heap.
    pub fn instances(
        &mut self,
        mut each: impl FnMut(&Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (budget, mut halted, mut given) = (self.env.budget.clone(), Ok(()), 0u16);
        let mut give = |instance: &Instance| {
            given = given.wrapping_add(1);
            if given.is_multiple_of(1 << 12) {
                halted = budget.check();
                if halted.is_err() {
                    return ControlFlow::Break(());
                }
            }
            each(instance)
        };
        if self.tabled.is_some() {
            self.blocks(&mut |block| {
                let mut cursor = Cursor::new(&block, BigUint::ZERO);
                loop {
                    give(cursor.instance())?;
                    if !cursor.advance() {
                        return ControlFlow::Continue(());
                    }
                }
            })?;
        } else if let Some(bare) = &self.bare {
            bare.instances(&self.env, give)?;
        } else {
            self.backtrack_instances(give)?;
        }
        halted.map_err(Error::Halted)
    }

    /// Does without blocks, which would each be allocated.
    fn backtrack_instances(
        &self,
        mut each: impl FnMut(&Instance) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let mut machine = Machine::root(&self.env);
        let (mut instance, mut digits, mut dials) = (Instance::default(), vec![], Dials::default());
        while machine.next(None).map_err(into_error)? {
            machine.write_instance(self.args, &mut instance);
            machine.write_digits(self.args, &mut digits);
            dials.set(&digits, BigUint::ZERO);
            dials.write(&mut instance);
            loop {
                if each(&instance).is_break() {
                    return Ok(());
                }
                if !dials.turn(&mut instance) {
                    break;
                }
            }
        }
        Ok(())
    }

    pub fn observed(&self) -> Observed {
        let (notes, names) = (self.env.notes.borrow(), &self.env.code.names);
        let named = |site: code::Site| Some((names[site.check? as usize].clone(), site.span));
        Observed {
            furthest_check: notes.furthest.and_then(|(_, site)| named(site)),
            late_equalities: notes.late_equalities.iter().map(|site| site.span).collect(),
            object_limit: notes
                .remarks
                .object_limit
                .or(notes.capped.then(|| self.env.node_limit())),
            crash: notes.remarks.crash.clone(),
            endless: notes.remarks.endless.clone(),
            short_of_values: self.method == Method::Validator
                && self.env.bounds.values <= self.env.bounds.size,
        }
    }
}

//! What every command is given, and what each says of its bounds.

use std::path::Path;
use std::time::{Duration, Instant};

use heapwright_calls::{Entries, Error};
use heapwright_heap::{Budget, Halt};
use heapwright_native::{Code, Limits, Replayer, Sanitize};
use heapwright_report::words::counted;
use heapwright_report::{Doubt, Progress, Reason, Report, Run, Tally};
use heapwright_symbolic::{End, Outcome};
use heapwright_verify::{Context, Worker};

use crate::api::{Api, Supply};
use crate::call::{BLOCK_ROOM, Client, LONGEST_ARRAY};
use crate::explorer::{Explorer, Stage};
use crate::graph::{Cut, Graph};

#[derive(Clone, Copy, Debug, Default)]
pub struct Bounds {
    /// With none, it goes up for `time`.
    pub calls: Option<u32>,
    pub time: Duration,
    /// The most objects of one class in a state.
    pub objects: Option<u32>,
    /// The most of one class that the client holds.
    pub held: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    /// What the report calls the subject.
    pub subject: &'a str,
    pub code: Code<'a>,
    pub api: &'a Api,
    pub bounds: Bounds,
    /// Otherwise every sequence has a state of its own.
    pub merges: bool,
    pub solver: &'a str,
    pub memory: u64,
    pub sanitize: &'a Sanitize,
    pub limits: Limits,
    pub jobs: usize,
    pub out: &'a Path,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
}

/// A noun phrase, or a clause, for what ends a search that nothing of the user's has stopped.
pub fn error_of(end: End) -> Error {
    match end {
        End::Halted(halt) => halt.into(),
        End::NotModelled(what) => Error::NotModelled { what: what.into(), span: None },
        End::Solver(how) => {
            Error::NotModelled { what: format!("a question on which the solver {how}"), span: None }
        }
        _ => Error::NotModelled {
            what: "a call that does not come out the same when it is made again".into(),
            span: None,
        },
    }
}

impl<'a> Search<'a> {
    pub(crate) fn rooms(&self) -> Vec<usize> {
        let room = |(id, class): (usize, &crate::api::Class)| {
            let needed = self.api.goal.as_ref().map_or(0, |goal| goal.takes(id));
            let held = self.bounds.held.filter(|_| class.room > 0);
            held.map_or(class.room, |held| needed.max(held as usize))
        };
        self.api.classes.iter().enumerate().map(room).collect()
    }

    pub(crate) fn context<'c>(&self, entries: &'c Entries) -> Context<'c>
    where
        'a: 'c,
    {
        Context::new(&self.api.spec, entries, self.bounds.calls, self.limits.choices)
    }

    /// The budget for exploring: with no bound, this share of the time.
    pub(crate) fn allowance(&self, share: f64) -> Budget {
        match self.bounds.calls {
            Some(_) => self.budget.clone(),
            None => self.budget.until(Instant::now() + self.bounds.time.mul_f64(share)),
        }
    }

    pub(crate) fn worker<'c>(
        &self,
        context: &Context<'c>,
        budget: &'c Budget,
    ) -> Outcome<Worker<'c>> {
        let mut worker = Worker::new(context, self.solver, budget)?;
        worker.state.limit_memory(self.memory / 2 / self.jobs as u64);
        Ok(worker)
    }

    pub(crate) fn explorer<'c>(
        &self,
        context: &'c Context<'c>,
        rooms: &'c [usize],
        budget: &'c Budget,
    ) -> Result<Explorer<'c>, Error>
    where
        'a: 'c,
    {
        let workers = (0..self.jobs)
            .map(|_| self.worker(context, budget))
            .collect::<Outcome<_>>()
            .map_err(error_of)?;
        let Search { api, merges, memory, progress, bounds: Bounds { objects, .. }, .. } = *self;
        let (stage, paths) =
            (Stage { client: Client { api, rooms }, context }, vec![0; api.spec.ops.len()]);
        Ok(Explorer {
            stage,
            workers,
            graph: Graph::new(),
            objects,
            merges,
            memory,
            effort: u64::MAX,
            progress,
            paths,
        })
    }

    pub(crate) fn replayer(&self, budget: &'a Budget) -> Result<Replayer<'a>, Error> {
        Ok(Replayer::new(self.code, &self.api.spec, self.sanitize, self.limits, self.jobs, budget)?)
    }

    pub(crate) fn doubt(&self, reason: Reason, op: Option<usize>, message: String) -> Doubt {
        let op = op.map(|op| self.api.spec.ops[op].name.clone());
        Doubt { reason, subject: self.subject.into(), op, message, place: None }
    }

    /// What keeps a search from being a proof for every sequence of up to `calls` calls. With no
    /// bound, running out of time or memory only ends it.
    pub(crate) fn doubts(&self, graph: &Graph, calls: usize, stop: Option<&End>) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for (cut, &first) in graph.cuts.iter().filter(|(_, first)| **first <= calls) {
            if let Cut::NotModelled(op, what) = cut {
                let message = format!(
                    "this is not modelled, in a sequence of {}: {what}",
                    counted(first, "call")
                );
                let doubt = self.doubt(Reason::NotModelled, Some(*op), message);
                doubts.extend(
                    doubts.iter().all(|known: &Doubt| known.op != doubt.op).then_some(doubt),
                );
            }
        }
        let is_over = self.bounds.calls.is_none() && calls > 0 && self.budget.check().is_ok();
        let (reason, what) = match stop {
            None => return doubts,
            Some(End::Halted(Halt::Deadline) | End::OutOfMemory) if is_over => return doubts,
            Some(End::Halted(Halt::Deadline)) => (Reason::Timeout, "time ran out".into()),
            Some(End::Halted(Halt::Interrupted)) => (Reason::Interrupted, "interrupted".into()),
            Some(End::Solver(how)) => (Reason::Solver, format!("the solver {how}")),
            Some(_) => (Reason::Memory, "memory ran out (--memory)".into()),
        };
        doubts.push(self.doubt(
            reason,
            None,
            format!("{what}; every sequence of up to {} was followed", counted(calls, "call")),
        ));
        doubts
    }

    /// The sizes of objects that were tried, where arguments may give any.
    fn size_bounds(&self, graph: &Graph) -> Vec<String> {
        let has_arrays = self.api.supplies().any(|it| matches!(it, Supply::Array(_)));
        let arrays = has_arrays
            .then(|| format!("an array that is passed has up to {LONGEST_ARRAY} elements"));
        let blocks = graph
            .cuts
            .contains_key(&Cut::Large)
            .then(|| format!("an argument adds at most {BLOCK_ROOM} bytes to an object"));
        arrays.into_iter().chain(blocks).collect()
    }

    /// Arguments that were not all tried. A claim that nothing can happen is no proof `for_any_size`
    /// unless objects of every size were.
    pub(crate) fn untried(&self, graph: &Graph, for_any_size: bool) -> Option<Doubt> {
        let mut gaps = if for_any_size { self.size_bounds(graph) } else { Vec::new() };
        let is_sampled = self.api.supplies().any(Supply::is_sample);
        gaps.extend(
            is_sampled.then(|| "a string or a float that is passed is one of three".into()),
        );
        let is_long = graph.cuts.contains_key(&Cut::Long);
        gaps.extend(
            is_long.then(|| "a loop that an argument bounds runs a few dozen times".into()),
        );
        let message = format!(
            "not every argument was tried: {}; leave such methods out with --call, or bound their arguments in a shape file",
            gaps.join(", and ")
        );
        (!gaps.is_empty()).then(|| self.doubt(Reason::NotModelled, None, message))
    }

    /// `up to 5 calls`, with the other bounds that left something out.
    pub(crate) fn extent(&self, graph: &Graph, calls: usize, is_closed: bool) -> String {
        let length = if is_closed {
            "any number of calls".into()
        } else {
            format!("up to {}", counted(calls, "call"))
        };
        let objects = self.bounds.objects.filter(|_| graph.cuts.contains_key(&Cut::Objects));
        length
            + &objects.map_or(String::new(), |most| {
                format!(", with up to {} of a class", counted(most, "object"))
            })
    }

    /// Enters what was explored, and what that took for granted.
    pub(crate) fn account(
        &self,
        report: &mut Report,
        explorer: &mut Explorer,
        calls: usize,
        is_closed: bool,
    ) -> Vec<String> {
        let (graph, api) = (&explorer.graph, self.api);
        let tally = |calls: usize| Tally {
            size: calls as u32,
            count: graph.level(calls).len().into(),
            complete: true,
        };
        let sizes = (0..=calls.min(graph.depth())).map(tally).collect();
        report.runs.push(Run {
            subject: self.subject.into(),
            name: "states".into(),
            sizes,
            method: None,
        });
        report.notes.extend(api.notes.iter().cloned());
        let used = std::collections::BTreeSet::from_iter(
            explorer.workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.assumed)),
        );
        let mut assumed = vec!["allocation succeeds, and no other thread runs".to_owned()];
        assumed.extend(used.into_iter().map(|assumption| assumption.text(&api.spec)));
        let held =
            api.classes.iter().zip(explorer.stage.client.rooms).filter(|(_, room)| **room > 0);
        let held = Vec::from_iter(
            held.map(|(class, room)| format!("{room} `{}`", api.spec.schema.types[class.ty].name)),
        );
        assumed.extend((!held.is_empty()).then(|| {
            format!(
                "the client holds at most {} at a time (--hold)",
                heapwright_report::words::list(&held)
            )
        }));
        let mut supplies = api.supplies();
        assumed.extend(
            supplies
                .any(|it| matches!(it, Supply::Box { may_be_null: false, .. }))
                .then(|| "no box that is passed is null".to_owned()),
        );
        assumed.extend(self.size_bounds(graph));
        let extra = serde_json::json!({
            "max_calls": calls,
            "closed": is_closed,
            "paths": explorer.paths.iter().sum::<u64>().to_string(),
            "shapes": graph.shape_count().to_string(),
            "assumptions": assumed,
        });
        report.extra.extend(extra.as_object().cloned().unwrap_or_default());
        assumed
    }
}

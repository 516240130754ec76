//! Workers, each with a test program, that run batches and confirm what fails.

use std::sync::mpsc::sync_channel;
use std::sync::{Mutex, MutexGuard, PoisonError};

use heapwright_heap::{Budget, Instance};
use heapwright_report::{Journal, Progress, Reason};
use heapwright_search::{Cursor, Variety};
use heapwright_shape::{FailureKind, Spec};

use crate::build::Harness;
use crate::diagnosis::plain_message;
use crate::error::Error;
use crate::feed::{Batch, Feed, Slice, key};
use crate::ledger::{Entry, Fault, Ledger, Obstacle};
use crate::meter::Tap;
use crate::protocol::{End, Mode, Phase, Reply, Request};
use crate::server::{Limits, Server, Silence};
use crate::specimens::{Measure, Specimens, places};

/// After this many failures in one batch that do not come again alone, the op is given up.
const MAX_UNCONFIRMED: usize = 16;
const JVM_START_MILLIS: u32 = 200;
/// An op's batches are light until its inputs weigh this much.
const LIGHT: u64 = 100_000;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Pool<'a> {
    pub spec: &'a Spec,
    pub harness: &'a Harness,
    pub limits: Limits,
    pub jobs: usize,
    pub progress: &'a Progress,
    pub idle: Mutex<Vec<Server>>,
    /// What the inputs so far have held.
    pub variety: Mutex<Variety>,
}

impl Pool<'_> {
    /// Runs what `produce` feeds, and gives a ledger for each of `ops`.
    pub fn run(
        &self,
        ops: &[usize],
        budget: &Budget,
        produce: impl FnOnce(&Feed) -> Result<(), Error>,
    ) -> Result<Vec<Ledger>, Error> {
        self.run_tapped(ops, budget, (None, None), produce)
    }

    /// Also sends inputs that pass to a meter, and notes them in a journal.
    pub fn run_tapped(
        &self,
        ops: &[usize],
        budget: &Budget,
        (tap, journal): (Option<Tap>, Option<&Journal>),
        produce: impl FnOnce(&Feed) -> Result<(), Error>,
    ) -> Result<Vec<Ledger>, Error> {
        let measure = tap.as_ref().map_or(Measure::Off, |tap| tap.measure);
        let forward = &|lane: usize, ledger: &mut Ledger| {
            // A meter that has given up says why by itself.
            let parcel = (ops[lane], std::mem::take(&mut ledger.specimens));
            let _ = tap.as_ref().map(|tap| tap.sender.send(parcel));
        };
        let ledgers: Vec<Mutex<Ledger>> = ops.iter().map(|_| Mutex::default()).collect();
        let (sender, receiver) = sync_channel::<Batch>(self.jobs);
        // The last worker to end drops the receiver, so that a panic cannot leave the feed waiting.
        let receiver = std::sync::Arc::new(Mutex::new(receiver));
        std::thread::scope(|scope| {
            for receiver in std::iter::repeat_n(receiver, self.jobs) {
                let ledgers = &ledgers;
                scope.spawn(move || {
                    let mut worker = Worker {
                        pool: self,
                        budget,
                        measure,
                        server: None,
                        request: Request::new(&self.spec.schema.types),
                    };
                    // In the loop's own condition, the lock would be held while the batch runs.
                    let next = || lock(&receiver).recv().ok();
                    while let Some(batch) = next() {
                        let ledger = &ledgers[batch.lane];
                        worker.borrow_server(&batch);
                        if let Some(entry) = worker
                            .run(ops[batch.lane], &batch, &|| lock(ledger).wants(batch.number))
                        {
                            let mut ledger = lock(ledger);
                            ledger.enter(batch.number, entry);
                            if let Some((journal, (size, passed))) = journal.zip(ledger.passed()) {
                                journal.note(key(batch.lane, size), passed);
                            }
                            if ledger.specimens.cases.are_many() {
                                forward(batch.lane, &mut ledger);
                            }
                        }
                        lock(&self.idle).extend(worker.server.take());
                    }
                    lock(&self.variety).absorb(worker.request.into_variety());
                });
            }
            produce(&Feed { sender, ledgers: &ledgers, budget, journal })
        })?;
        let mut ledgers: Vec<Ledger> =
            ledgers.iter().map(|ledger| std::mem::take(&mut *lock(ledger))).collect();
        for (lane, ledger) in ledgers.iter_mut().enumerate() {
            ledger.close();
            forward(lane, ledger);
        }
        Ok(ledgers)
    }
}

struct Worker<'a> {
    pool: &'a Pool<'a>,
    budget: &'a Budget,
    measure: Measure,
    server: Option<Server>,
    request: Request<'a>,
}

impl Worker<'_> {
    /// For a light batch, waiting for another worker's JVM is quicker than starting one.
    fn borrow_server(&mut self, batch: &Batch) {
        let waits = self.pool.harness.launch.is_jvm && batch.weight < LIGHT;
        for _ in 0..if waits { JVM_START_MILLIS } else { 0 } {
            self.server = lock(&self.pool.idle).pop();
            if self.server.is_some() {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
    }

    /// Gives nothing if the batch was cut short, or is no longer wanted.
    fn run(&mut self, op: usize, batch: &Batch, wanted: &dyn Fn() -> bool) -> Option<Entry> {
        let total: u64 = batch.slices.iter().map(|slice| slice.count).sum();
        let mut entry =
            Entry { size: batch.size, inputs: total, closes: batch.closes, ..Entry::default() };
        let (mut done, mut passed, mut unconfirmed) = (0, total, 0);
        while done < total && !entry.stops {
            if self.budget.check().is_err() || !wanted() {
                return None;
            }
            self.request.begin(Mode::Fast, op, &[]);
            visit(&batch.slices, done, |input| {
                self.request.add(input);
                !self.request.is_full()
            });
            let outcome = self.ask().and_then(|reply| {
                (done, entry.runs) = (done + reply.started.max(1), entry.runs + reply.runs);
                self.pool.progress.advance(reply.started);
                entry.hashes |= reply.hashes;
                if reply.end != End::Finished {
                    let mut input = Instance::default();
                    visit(&batch.slices, done - 1, |failed| {
                        input.clone_from(failed);
                        false
                    });
                    let passed_before = std::mem::replace(&mut passed, done - 1);
                    let was_only_slow = self.confirm(op, input, &reply, &mut entry)?;
                    passed = if was_only_slow { passed_before } else { passed.min(passed_before) };
                    unconfirmed += 1;
                }
                Ok(())
            });
            let (reason, message) = match outcome {
                Err(Silence::Halted) => return None,
                Err(Silence::Died) => (
                    Reason::Interrupted,
                    "the test program was killed, or could not be started again",
                ),
                Ok(()) if unconfirmed > MAX_UNCONFIRMED => {
                    (Reason::NotReplayed, "many cases failed, and none did when run alone")
                }
                Ok(()) => continue,
            };
            entry.obstacle.get_or_insert(Obstacle { reason, message: message.into(), span: None });
            entry.stops = true;
        }
        let mut ends = batch.slices.iter().scan(0, |end, slice| {
            *end += slice.count;
            Some((*end, slice.block.order))
        });
        if let Some(fault) = &mut entry.fault {
            fault.order = ends.find(|(end, _)| *end >= done).map_or(0, |(_, order)| order);
        }
        entry.specimens = self.specimens(op, batch, passed.min(done));
        Some(entry)
    }

    /// Some of the first `passed` inputs of a batch.
    fn specimens(&mut self, op: usize, batch: &Batch, passed: u64) -> Specimens {
        let Some(stride) = self.measure.stride(batch.weight) else { return Specimens::default() };
        let request = &mut self.request;
        request.begin(Mode::Fast, op, &[]);
        let mut take = |first: u64, mut left: u64| {
            visit(&batch.slices, first, |input| {
                request.add(input);
                left -= 1;
                left > 0
            })
        };
        if stride == 1 && passed > 0 {
            take(0, passed);
        } else {
            places(stride, passed, batch.number).for_each(|place| take(place, 1));
        }
        let cases = request.cases();
        Specimens { thinned: cases.count < passed, cases }
    }

    fn ask(&mut self) -> Result<Reply, Silence> {
        let idle = self.server.take().or_else(|| lock(&self.pool.idle).pop());
        let mut server = match idle
            .map_or_else(|| Server::start(self.pool.harness, self.pool.limits, self.budget), Ok)
        {
            Ok(server) => server,
            Err(Error::Halted(_)) => return Err(Silence::Halted),
            Err(_) => return Err(Silence::Died),
        };
        let reply = server.ask(&mut self.request, self.budget)?;
        self.server = Some(server);
        Ok(reply)
    }

    /// Runs an input that failed again, alone and with the real allocator. True if it passes, and
    /// had only run out of time.
    fn confirm(
        &mut self,
        op: usize,
        input: Instance,
        first: &Reply,
        entry: &mut Entry,
    ) -> Result<bool, Silence> {
        let slow = first.end == End::Failed(FailureKind::Timeout);
        // After a slow run, the ways that its decisions could still go have not been tried.
        self.request.begin(Mode::Confirm, op, &if slow { Vec::new() } else { first.taken() });
        self.request.add(&input);
        let reply = self.ask()?;
        let (size, what) =
            (entry.size, plain_message(if reply.end == End::Finished { first } else { &reply }));
        let (reason, message) = match (reply.end, reply.phase) {
            // The machine was busy.
            (End::Finished, _) if slow => {
                entry.runs += reply.runs.saturating_sub(first.runs_of_last);
                return Ok(true);
            }
            (End::Finished, _) => {
                let cause = match (self.pool.harness.launch.is_jvm, reply.hashes) {
                    (_, true) => "it depends on identity hash codes",
                    (true, _) => {
                        "the code may keep state in the JDK, a thread or a file, or be random"
                    }
                    _ => {
                        "the code may keep state in a library or a thread-local variable, or depend on addresses"
                    }
                };
                (
                    Reason::NotReplayed,
                    format!(
                        "a case of size {size} failed ({what}), but not when run alone: {cause}"
                    ),
                )
            }
            (End::Unsteady, _) => (
                Reason::NotReplayed,
                format!(
                    "a case of size {size} fails with some identity hash codes ({what}), and passes with others"
                ),
            ),
            (End::NotModelled, _) => {
                (Reason::NotModelled, format!("a case of size {size} could not be run: {what}"))
            }
            (_, Phase::Before) => (
                Reason::NotReplayed,
                format!(
                    "an input of size {size} fails before the call when it is really built: {what}"
                ),
            ),
            (End::Failed(FailureKind::Timeout), Phase::After) => (
                Reason::NotModelled,
                format!("the checks after the call ran out of time on a case of size {size}"),
            ),
            _ => {
                (entry.fault, entry.stops) = (Some(Fault { size, input, reply, order: 0 }), true);
                return Ok(false);
            }
        };
        entry.stops = reply.end != End::Finished;
        entry.obstacle.get_or_insert(Obstacle { reason, message, span: None });
        Ok(false)
    }
}

/// Gives `each` the inputs from number `skip` on, for as long as it returns true.
#[inline]
fn visit(slices: &[Slice], mut skip: u64, mut each: impl FnMut(&Instance) -> bool) {
    for slice in slices {
        if skip >= slice.count {
            skip -= slice.count;
            continue;
        }
        let mut cursor = Cursor::new(&slice.block, (slice.first + skip).into());
        for left in (0..slice.count - std::mem::take(&mut skip)).rev() {
            if !each(cursor.instance()) {
                return;
            }
            if left > 0 {
                cursor.advance();
            }
        }
    }
}

//! Counts the cases of a bounded run beside it, to say how long it will take.

use std::ops::RangeInclusive;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use heapwright_heap::Budget;
use heapwright_report::Progress;
use heapwright_report::words::{counted, duration};
use heapwright_search::{BigUint, Bounds, Generator, Strategy, Subject};
use heapwright_shape::{PureFunctions, Spec};
use num_traits::ToPrimitive;

/// A run that is over by then pays nothing for a forecast.
const DELAY: Duration = Duration::from_millis(400);
/// The first cases are small and come in small batches, so their rate misleads.
const WARM_UP: Duration = Duration::from_secs(2);
const EFFORT: Duration = Duration::from_millis(1000);
/// Inputs that are found one at a time are counted up to here, and extrapolated beyond.
const MOST_VISITED: u64 = 100_000;
const LONG_SECONDS: f64 = 20.0;

pub struct Forecast<'a> {
    pub spec: &'a Spec,
    pub pure: &'a dyn PureFunctions,
    pub ops: &'a [usize],
    pub sizes: RangeInclusive<u32>,
    pub values: Option<u32>,
    /// It is one of this many.
    pub shards: u32,
    pub progress: &'a Progress,
}

impl Forecast<'_> {
    /// `over` is dropped when the run ends.
    pub fn announce(&self, budget: &Budget, over: &Receiver<()>) {
        let start = Instant::now();
        if over.recv_timeout(DELAY) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        let (mut exact, mut guessed) = (BigUint::ZERO, 0.0);
        for &op in self.ops {
            let (known, rest) =
                self.count(op, &budget.until(Instant::now() + EFFORT / self.ops.len() as u32));
            (exact, guessed) =
                (exact + known / self.shards, guessed + rest / f64::from(self.shards));
        }
        let total = exact.to_f64().unwrap_or(f64::INFINITY) + guessed;
        self.progress.status().total = Some(total);
        let rest = WARM_UP.saturating_sub(start.elapsed());
        if over.recv_timeout(rest) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        let rate = self.progress.status().done as f64 / start.elapsed().as_secs_f64();
        // Until tables are built nothing runs, and the rate says nothing.
        let seconds = total / if rate > 100.0 { rate } else { 1e6 };
        if seconds > LONG_SECONDS {
            let cases = match guessed {
                0.0 => counted(exact, "case"),
                f64::INFINITY => "more than 1e300 cases".into(),
                _ => format!("roughly {total:.0e} cases"),
            };
            self.progress.notice(format!(
                "this bound has {cases}; the estimate is {}. Ctrl-C reports what is done by then, and --sample tests large inputs quickly",
                duration(seconds)
            ));
        }
    }

    /// The cases that could be counted, and a guess at the rest from how those grew.
    fn count(&self, op: usize, budget: &Budget) -> (BigUint, f64) {
        let (subject, last) = (Subject::Op(op), *self.sizes.end());
        let Ok(mut generator) = Generator::new(self.spec, subject, self.pure, Strategy::Fastest)
        else {
            return Default::default();
        };
        let (mut exact, mut counts) = (BigUint::ZERO, Vec::new());
        for size in 0..=if subject.can_grow(self.spec) { last } else { 0 } {
            let count =
                generator.space(Bounds::new(size, self.values), budget).and_then(
                    |space| match space.known_count() {
                        Some(count) => Ok(Some(count.clone())),
                        None => space.count_up_to(MOST_VISITED),
                    },
                );
            let Ok(Some(count)) = count else {
                let [.., older, _, newest] = counts[..] else {
                    return (exact, if count.is_ok() { MOST_VISITED as f64 } else { 0.0 });
                };
                let growth = f64::sqrt(f64::max(newest / f64::max(older, 1.0), 1.0));
                let rest = (size.max(*self.sizes.start())..=last)
                    .map(|later| newest * growth.powf((later - size + 1).into()));
                return (exact, rest.sum());
            };
            counts.push(count.to_f64().unwrap_or(f64::INFINITY));
            if self.sizes.contains(&size) {
                exact += count;
            }
        }
        (exact, 0.0)
    }
}

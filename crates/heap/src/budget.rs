//! The two reasons for long work to stop early: a deadline, and the user's interrupt.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Why work stopped before it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Deadline,
    Interrupted,
}

/// Polled by anything that can take long. The default never runs out.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    pub deadline: Option<Instant>,
    pub interrupted: Arc<AtomicBool>,
}

impl Budget {
    pub fn check(&self) -> Result<(), Halt> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Halt::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::Deadline)
        } else {
            Ok(())
        }
    }

    /// It can still be interrupted.
    pub fn without_deadline(&self) -> Budget {
        Budget { deadline: None, interrupted: self.interrupted.clone() }
    }

    /// For showing what was found as time ran out: it ends this long after the deadline, or after now if that is later.
    pub fn with_grace(&self, grace: std::time::Duration) -> Budget {
        Budget {
            deadline: self.deadline.map(|deadline| deadline.max(Instant::now()) + grace),
            ..self.clone()
        }
    }

    /// This budget, ending at `deadline` if that comes sooner.
    pub fn until(&self, deadline: Instant) -> Budget {
        let deadline = self.deadline.map_or(deadline, |own| own.min(deadline));
        Budget { deadline: Some(deadline), interrupted: self.interrupted.clone() }
    }
}

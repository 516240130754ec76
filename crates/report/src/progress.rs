//! How far a command has come. Workers write it, and the command line draws it.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub struct Progress(Mutex<Status>);

#[derive(Clone, Debug, Default)]
pub struct Status {
    /// What is going on: `building`, `size 7`.
    pub stage: String,
    pub done: u64,
    pub total: Option<f64>,
    /// Things to say now rather than in the report.
    pub notices: Vec<String>,
}

impl Progress {
    pub fn status(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stage(&self, stage: impl Into<String>) {
        self.status().stage = stage.into();
    }

    /// Starts to count from zero.
    pub fn restart(&self, stage: impl Into<String>) {
        let mut status = self.status();
        (status.stage, status.done, status.total) = (stage.into(), 0, None);
    }

    pub fn advance(&self, steps: u64) {
        self.status().done += steps;
    }

    pub fn notice(&self, notice: String) {
        self.status().notices.push(notice);
    }
}

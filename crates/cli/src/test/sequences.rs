//! What `test` does with sequences of calls: runs them in place of generated inputs.

use std::path::Path;

use heapwright_calls::Trial;
use heapwright_report::Report;

use super::Args;
use crate::failure::Failure;
use crate::sequences::{Callable, Setting};
use crate::session::Session;

pub fn test(
    args: &Args,
    callable: &Callable,
    ops: &[usize],
    out: &Path,
    session: &Session,
) -> Result<Report, Failure> {
    let ((calls, values), memory) =
        (args.sequences.bounds(&args.bounds)?, args.sequences.memory.bytes());
    let (sanitize, limits) = (&args.native.sanitize(), args.limits());
    let sample = args.sampling.sample.map(|draws| (draws, args.sampling.seed));
    let trial = Trial { ops, max_size: args.bounds.max_size, sample };
    callable.report(Setting { calls, values, memory, sanitize, limits, out, session }, |search| {
        search.test(trial).map_err(|error| Failure::native(error, &search.spec.sources))
    })
}

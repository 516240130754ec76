//! `heapwright verify --calls`.

use heapwright_native::Limits;
use heapwright_report::Report;

use super::Args;
use crate::failure::Failure;
use crate::sequences::failure;
use crate::session::Session;
use crate::symbolic::Setting;
use crate::tracer::confirm;

pub fn verify(args: &Args, session: &Session) -> Result<Report, Failure> {
    let (subject, api) = args.symbolic.open(
        &args.subject,
        (args.invariant.as_deref(), false),
        &args.building,
        session,
    )?;
    let (sanitize, limits) =
        (&args.native.sanitize(), Limits { choices: args.choices, ..args.native.limits() });
    let setting = Setting { time: args.seconds, sanitize, limits, out: &args.running.out, session };
    let (search, ops) =
        (args.symbolic.search(&subject, &api, setting)?, args.ops.of(&[&subject])?.concat());
    let failure = |error| failure(error, &subject.spec.sources);
    let (mut report, breaches) = search.prove(&ops).map_err(failure)?;
    for breach in &breaches {
        confirm(&subject, search, breach, &mut report).map_err(failure)?;
    }
    Ok(report)
}

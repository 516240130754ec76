//! `heapwright generate --calls`.

use heapwright_calls::Listing;
use heapwright_emit::Sequence;
use heapwright_heap::Instance;
use heapwright_native::{Limits, Sanitize};
use heapwright_report::Report;

use super::Args;
use super::junit::Junit;
use super::sink::{Sink, declare_printer};
use crate::failure::Failure;
use crate::instances::Emit;
use crate::sequences::{Setting, failure};
use crate::session::Session;

pub fn generate(args: &Args, session: &Session) -> Result<Report, Failure> {
    let ((calls, values), memory) =
        (args.sequences.bounds(&args.bounds)?, args.sequences.memory.bytes());
    let mut callable = args.sequences.open(&args.subject, &args.building, session)?;
    args.emit.suit(&callable.subject)?;
    let has_pred = !callable.is_bare || args.pred.is_some();
    let pred = has_pred.then(|| callable.subject.pred(args.pred.as_deref())).transpose()?;
    let (sanitize, limits, out) = (&Sanitize::default(), Limits::default(), &*args.running.out);
    let setting = Setting { calls, values, memory, sanitize, limits, out, session };
    let roots = callable.search(setting, |search| {
        search.roots(pred).map_err(|error| failure(error, &search.spec.sources))
    })?;
    let declare = |name| declare_printer(&mut callable.subject, name, &roots);
    let printer = args.print.as_deref().map(declare).transpose()?;
    let subject = &callable.subject;
    let name = pred.map_or("state", |pred| &subject.spec.preds[pred].name);
    let wanted = pred.map(heapwright_search::Subject::Pred);
    callable.report(setting, |search| {
        let junit =
            Junit { args, subject, wanted, name, roots: &roots, out: &args.running.out, session };
        let mut sink = Sink::new(junit, printer)?;
        let mut show = |instance: &Instance, sequence: Sequence| {
            let lines = || serde_json::Value::from(search.lines(&sequence)).to_string();
            let calls = (args.emit != Emit::Junit).then(|| ("calls", lines()));
            sink.push(instance, Some(sequence), calls.as_slice())
        };
        let listing =
            Listing { pred, sizes: args.bounds.sizes(), judges: args.emit == Emit::Junit };
        let shows = !args.count && args.emit != Emit::None;
        let report = search.generate(&listing, if shows { Some(&mut show) } else { None });
        let mut notes = Vec::new();
        sink.finish(&mut notes)?;
        let mut report = report.map_err(|error| Failure::native(error, &subject.spec.sources))?;
        report.notes.extend(notes);
        Ok(report)
    })
}

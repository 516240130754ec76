//! `heapwright generate --calls`.

use heapwright_calls::Listing;
use heapwright_heap::Instance;
use heapwright_native::{Limits, Sanitize};
use heapwright_report::Report;

use super::Args;
use crate::failure::Failure;
use crate::instances::{Emit, Stream};
use crate::sequences::{Setting, failure};
use crate::session::Session;

pub fn generate(args: &Args, session: &Session) -> Result<Report, Failure> {
    let ((calls, values), memory) = (args.sequences.bounds(&args.bounds)?, args.sequences.memory());
    let callable = args.sequences.open(&args.subject, &args.building, session)?;
    let (subject, sources) = (&callable.subject, &callable.subject.spec.sources);
    let has_pred = !callable.is_bare || args.pred.is_some();
    let pred = has_pred.then(|| subject.pred(args.pred.as_deref())).transpose()?;
    let name = pred.map_or("state", |pred| &subject.spec.preds[pred].name);
    let (sanitize, limits, out) = (&Sanitize::default(), Limits::default(), &*args.running.out);
    callable.report(Setting { calls, values, memory, sanitize, limits, out, session }, |search| {
        let roots = search.roots(pred).map_err(|error| failure(error, sources))?;
        let mut stream = Stream::new(args.emit, subject, name, &roots, out);
        let mut show = |instance: &Instance, calls: Vec<String>| {
            stream.push(instance, &[("calls", serde_json::Value::from(calls).to_string())])
        };
        let (listing, shows) =
            (Listing { pred, sizes: args.bounds.sizes() }, !args.count && args.emit != Emit::None);
        let report = search.generate(&listing, if shows { Some(&mut show) } else { None });
        stream.finish()?;
        report.map_err(|error| Failure::native(error, sources))
    })
}

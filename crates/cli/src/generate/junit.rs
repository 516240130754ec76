//! `generate --emit junit`: a test for each instance, by public calls where some build it.

use heapwright_calls::{Charting, Error};
use heapwright_emit::{Input, Sequence};
use heapwright_emit_java::text::upper_camel;
use heapwright_emit_java::{Purpose, Runner, Tests};
use heapwright_heap::{Instance, Root};
use heapwright_native::{Limits, Sanitize, junit_banner, package};
use heapwright_report::words::counted;
use heapwright_search::Subject as Wanted;

use super::Args;
use crate::failure::Failure;
use crate::sequences::{self, Setting};
use crate::session::Session;
use crate::subject::Subject;

/// How many calls are tried in the search for sequences.
const EFFORT: u64 = 300_000;
const SECONDS: u64 = 10;

/// An instance, and the calls that build it, if those are known.
pub type Case = (Instance, Option<Sequence>);

pub struct Junit<'a> {
    pub args: &'a Args,
    pub subject: &'a Subject,
    /// There is none for the states of a bare class.
    pub wanted: Option<Wanted>,
    pub name: &'a str,
    pub roots: &'a [Root],
    pub out: &'a std::path::Path,
    pub session: &'a Session,
}

impl Junit<'_> {
    /// The file, and a note on it.
    pub fn text(&self, mut cases: Vec<Case>) -> Result<(String, String), Failure> {
        let (spec, program) = (&self.subject.spec, self.subject.java()?);
        if let Some(wanted) = self.wanted.filter(|_| !self.args.sequences.are_given()) {
            self.find_calls(wanted, &mut cases)?;
        }
        let (purpose, story) = match self.wanted {
            Some(Wanted::Op(op)) => (Purpose::Meet(op), "makes the call, and checks its contract"),
            Some(Wanted::Pred(pred)) => (Purpose::Check(pred), "and checks the predicate on it"),
            None => (Purpose::Build, "and fails if a call throws"),
        };
        let charted = self.wanted.map(|wanted| heapwright_calls::charted_spec(spec, wanted));
        let home = (charted.as_ref().unwrap_or(spec), &*program.classes as _, &*package(program));
        let class = upper_camel(self.name) + "Test";
        let mut tests = Tests::new(home, &class, Runner::Junit, SECONDS);
        for ((instance, calls), number) in cases.iter().zip(1..) {
            let input = calls.as_ref().map_or(Input::Built(instance), Input::Called);
            tests.add(&format!("{} {number}", self.name), input, self.roots, purpose);
        }
        let (class, story) =
            (tests.class().to_owned(), format!("Each test builds an input, {story}."));
        let called = cases.iter().filter(|(_, calls)| calls.is_some()).count();
        let note = format!(
            "{} for {class}.java: {called} by public calls, and {} by reflection",
            counted(cases.len(), "test"),
            cases.len() - called
        );
        Ok((tests.text(|opens| junit_banner(&class, opens, &story)), note))
    }

    /// Code that the machine does not model leaves the instances to reflection.
    fn find_calls(&self, wanted: Wanted, cases: &mut [Case]) -> Result<(), Failure> {
        let Junit { args, subject, session, .. } = *self;
        let (Ok(library), false) = (sequences::library(subject), subject.spec.ops.is_empty())
        else {
            return Ok(());
        };
        let max_size = args.bounds.sizes().map_or(0, |sizes| *sizes.end());
        let (calls, values) = args.sequences.bounds(&args.bounds)?;
        let setting = Setting {
            calls,
            values,
            memory: args.sequences.memory.bytes(),
            sanitize: &Sanitize::default(),
            limits: Limits::default(),
            out: &args.running.out,
            session,
        };
        sequences::search(subject, &library.for_clients(), setting, |search| {
            let charting = Charting { subject: wanted, max_size, effort: EFFORT };
            let found = search.atlas(charting).and_then(|mut atlas| {
                for (instance, calls) in cases {
                    *calls = atlas.calls(instance)?;
                }
                Ok(())
            });
            match found {
                Ok(()) | Err(Error::NotModelled { .. } | Error::Memory(_)) => Ok(()),
                Err(error) => Err(sequences::failure(error, &subject.spec.sources)),
            }
        })
    }
}

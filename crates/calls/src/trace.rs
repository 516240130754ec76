//! Whether calls reach the input of a finding, which was generated from a predicate.

use heapwright_native::{Counterexample, Replay};
use heapwright_report::Finding;
use heapwright_report::words::counted;
use heapwright_search::Projection;

use crate::chooser::Chooser;
use crate::error::Error;
use crate::expand::Lookout;
use crate::explore::{End, Explorer, Fate, Lookouts, Observer};
use crate::graph::{Edge, Graph};
use crate::history::script;
use crate::search::Search;
use crate::witness::add_calls;
use crate::world::{Choice, Mishap, World};

/// How many calls are spent on sequences longer than L, once none of L calls is found.
const BEYOND: u64 = 20_000;

/// What to look for.
#[derive(Clone, Copy)]
pub struct Tracing<'a> {
    pub counterexample: &'a Counterexample,
    /// How many calls may be tried. A bound on time would make reports differ from run to run.
    pub effort: u64,
}

enum Origin {
    Calls(Vec<Edge>, Choice),
    /// No sequence reaches it: of any length if `closed`, and otherwise of up to L calls.
    Unreachable {
        closed: bool,
    },
    Unknown(String),
}

/// An op's input, by its size and what the op needs of it.
#[derive(Clone)]
struct Quarry {
    op: usize,
    size: u32,
    projection: Projection,
}

struct Spotter<'a> {
    /// The op as `test` generated its inputs, with `assume`; and every op without.
    strict: Chooser<'a>,
    relaxed: Chooser<'a>,
    quarry: Quarry,
}

impl Lookout for Spotter<'_> {
    /// The choice that makes a state the quarry, or else the state's size.
    type Sight = Result<Choice, u32>;

    fn state(&mut self, world: &mut World, is_first: bool) -> Result<Self::Sight, Error> {
        let (scene, Quarry { op, size, projection }) = (world.scene(), &self.quarry);
        Ok(match self.strict.matching(*op, &scene, is_first, (*size, projection))? {
            Some(choice) => Ok(choice),
            None => Err(self.relaxed.size(&scene)?),
        })
    }
}

struct Seeker<'a> {
    search: Search<'a>,
    quarry: Quarry,
    limit: u32,
    found: Option<(usize, Choice)>,
}

impl<'a> Observer<'a> for Seeker<'a> {
    type Lookout = Spotter<'a>;

    fn lookouts(&self) -> Lookouts<'a, Spotter<'a>> {
        let (search, quarry) = (self.search, self.quarry.clone());
        Box::new(move || {
            let (strict, relaxed) =
                (search.chooser(search.spec)?, search.chooser(&search.library.relaxed)?);
            Ok(Spotter { strict, relaxed, quarry: quarry.clone() })
        })
    }

    fn state(&mut self, sight: Result<Choice, u32>, node: usize, _: u32) -> Fate {
        match sight {
            Ok(choice) => {
                self.found = Some((node, choice));
                Fate::Last
            }
            Err(size) => Fate::by_size(size, Some(self.limit)),
        }
    }
}

/// Says in a finding why it is not known whether calls reach its input.
pub fn untraceable(finding: &mut Finding, why: &str) {
    finding.extra.insert("reachable".into(), "unknown".into());
    finding.details.push(("calls", format!("unknown: {why}")));
}

impl Search<'_> {
    /// Adds the answer to the finding, and has its reproducer use the calls if there are any.
    pub fn trace(
        &self,
        tracing: Tracing,
        finding: &mut Finding,
    ) -> Result<(), heapwright_native::Error> {
        let outcome = self.without_counters(|| self.seek(tracing)).and_then(|origin| {
            match origin {
                Origin::Calls(path, choice) => {
                    self.rebuild(&path, choice, tracing.counterexample, finding)?;
                }
                Origin::Unreachable { closed } => self.unreachable(closed, finding),
                Origin::Unknown(why) => untraceable(finding, &why),
            }
            Ok(())
        });
        if let Err(error) = outcome {
            let doubt = error.into_doubt(self.subject, self.spec, "before any was found")?;
            untraceable(finding, &doubt.message);
        }
        Ok(())
    }

    fn unreachable(&self, closed: bool, finding: &mut Finding) {
        let bound =
            if closed { "calls".into() } else { format!("up to {}", counted(self.calls, "call")) };
        let values = counted(self.values, "value");
        finding.extra.insert("reachable".into(), "no".into());
        finding.details.push((
            "calls",
            format!(
                "no sequence of {bound} builds this input with {values}, so the predicate may be too loose"
            ),
        ));
    }

    /// Larger states may be needed on the way, but can be many, so they are let in a size at a time.
    fn seek(&self, Tracing { counterexample, mut effort }: Tracing) -> Result<Origin, Error> {
        let &Counterexample { op, size, ref input, .. } = counterexample;
        let mut explorer = Explorer::new(*self, false)?;
        let Some(projection) = self.chooser(self.spec)?.project(op, input)? else {
            return Ok(Origin::Unknown(
                "the op does not accept this input when it is given".into(),
            ));
        };
        let quarry = Quarry { op, size, projection };
        let mut seeker = Seeker { search: *self, quarry, limit: size, found: None };
        loop {
            let mut graph = Graph::default();
            let mut end = explorer.grow(&mut graph, self.calls, effort, &mut seeker)?;
            let (is_spent, is_whole) = (end == End::Spent, !graph.cut);
            if end == End::Length {
                let allowed = effort.min(graph.calls + BEYOND);
                end = explorer.grow(&mut graph, u32::MAX, allowed, &mut seeker)?;
            }
            if let Some((node, choice)) = seeker.found.take() {
                return Ok(Origin::Calls(graph.path(node), choice));
            } else if is_spent {
                return Ok(Origin::Unknown(
                    "none was found among those that --trace-calls allows".into(),
                ));
            } else if is_whole {
                return Ok(verdict(&graph, end));
            }
            (seeker.limit, effort) = (seeker.limit + 1, effort.saturating_sub(graph.calls));
        }
    }

    fn rebuild(
        &self,
        path: &[Edge],
        choice: Choice,
        counterexample: &Counterexample,
        finding: &mut Finding,
    ) -> Result<(), Error> {
        let mut explorer = Explorer::new(*self, false)?;
        let mut steps = explorer.retrace(path)?;
        let script = [script(&steps), counterexample.script.clone()].concat();
        let scene = explorer.world.scene();
        steps.push(explorer.step(scene, choice, &[], 0));
        let (sequence, replayer) = (explorer.sequence(&steps, true)?, self.replayer(self.spec)?);
        let replay = Replay { sequence: &sequence, script: &script };
        if replayer.run(replay)?.is_none() {
            let why = "calls build what the predicate describes of this input, but the op then \
                       passes, so it may depend on a field that the predicate leaves zero";
            untraceable(finding, why);
            return Ok(());
        }
        finding.extra.insert("reachable".into(), "yes".into());
        add_calls(finding, self.lines(&sequence));
        if let Some(path) = finding.reproducer.take() {
            let picture = finding.picture.take();
            let written = replayer.write(replay, finding, path);
            (finding.reproducer, finding.picture) = (Some(written?), picture);
        }
        Ok(())
    }
}

/// What a search shows that left nothing out, and found nothing.
fn verdict(graph: &Graph, end: End) -> Origin {
    let obscure = graph.mishaps.iter().find_map(|(_, mishap)| match mishap {
        Mishap::NotModelled(what) => Some(format!("this is not modelled: {what}")),
        Mishap::Crash { how, quiet: true, .. } => Some(format!("a call cannot be followed: {how}")),
        Mishap::Crash { .. } => None,
    });
    match obscure {
        Some(why) => Origin::Unknown(why),
        None if graph.calls == 0 => Origin::Unknown("no op starts a sequence".into()),
        None => Origin::Unreachable { closed: end == End::Exhausted && !graph.cut },
    }
}

//! `generate --calls`: the instances that sequences reach, each with a shortest one.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use heapwright_emit::Sequence;
use heapwright_heap::{Heap, Instance, JUNK, Leaf, Root, Types};
use heapwright_report::words::{self, counted};
use heapwright_report::{Report, Run, Tally, Warning};
use heapwright_shape::ir::PredId;

use crate::census::Census;
use crate::error::Error;
use crate::explore::{End, Explorer};
use crate::graph::Graph;
use crate::identity::{Identifier, Reached, Standing};
use crate::search::Search;
use crate::world::{Choice, Mishap};

/// Takes an instance, and the calls that build it.
pub type Show<'s> = dyn FnMut(&Instance, Sequence) -> ControlFlow<()> + 's;

/// What to list.
pub struct Listing {
    /// It gives the sizes, and says which states are alike.
    pub pred: Option<PredId>,
    pub sizes: Option<RangeInclusive<u32>>,
    /// Each sequence ends with the op that [runs the predicate](crate::charted_spec), if there is one.
    pub judges: bool,
}

impl Search<'_> {
    /// The arguments of each instance that [`generate`](Self::generate) shows.
    pub fn roots(&self, pred: Option<PredId>) -> Result<Vec<Root>, Error> {
        Ok(Identifier::new(*self, pred, 0)?.roots)
    }

    /// Without `show`, it only counts.
    pub fn generate(
        &self,
        listing: &Listing,
        mut show: Option<&mut Show>,
    ) -> Result<Report, heapwright_native::Error> {
        let (mut counts, mut complete) = (BTreeMap::new(), false);
        let sizes = listing.sizes.clone().unwrap_or(0..=u32::MAX);
        let mut report = self.reporting(Report::new("generate", "instance"), |report| {
            let (mut explorer, mut graph) = (Explorer::new(*self, false)?, Graph::default());
            let mut census = Census::new(*self, listing.pred, *sizes.end());
            let end = explorer.grow(&mut graph, self.calls, u64::MAX, &mut census)?;
            let wanted = || census.reached.values().filter(|reached| sizes.contains(&reached.size));
            wanted().for_each(|reached| *counts.entry(reached.size).or_insert(0u64) += 1);
            let rejected =
                wanted().filter(|reached| reached.standing == Standing::Rejected).count();
            report.warnings.extend((rejected > 0).then(|| rejection_warning(rejected)));
            report.extra.insert("closed".into(), (end == End::Exhausted).into());
            explorer.report_dead_ends(&mut graph, report)?;
            if let Some(show) = &mut show {
                let identifier = Identifier::new(*self, listing.pred, 0)?;
                let judges = listing.judges && listing.pred.is_some();
                explorer.list(&graph, &identifier, &mut wanted(), judges, show)?;
            }
            complete = report.doubts.is_empty();
            Ok(())
        })?;
        for size in listing.sizes.clone().into_iter().flatten() {
            counts.entry(size).or_default();
        }
        let tally = |(size, count): (u32, u64)| Tally { size, count: count.into(), complete };
        report.runs.push(Run {
            subject: self.subject.into(),
            name: listing.pred.map_or("states".into(), |pred| self.spec.preds[pred].name.clone()),
            sizes: counts.into_iter().map(tally).collect(),
            method: Some("calls".into()),
        });
        let sized = listing
            .sizes
            .clone()
            .map(|sizes| format!("of {}, ", words::sizes(&Vec::from_iter(sizes))));
        report.scope = format!(
            "{}reached by up to {} with {}",
            sized.unwrap_or_default(),
            counted(self.calls, "call"),
            counted(self.values, "value")
        );
        Ok(report)
    }
}

impl Search<'_> {
    /// Names the methods that did nothing but decline.
    pub(crate) fn note_refusals(&self, graph: &Graph, report: &mut Report) {
        let ops = self.spec.ops.iter().zip(&graph.is_refused);
        let refused = ops.filter(|(_, is_refused)| **is_refused == Some(true));
        let names = Vec::from_iter(refused.map(|(op, _)| format!("`{}`", op.name)));
        if !names.is_empty() {
            report.notes.push(format!("every call of these was refused: {}", names.join(", ")));
        }
    }
}

impl Explorer<'_> {
    /// Reports the calls that gave no state. Without contracts, a crash may be the caller's fault.
    pub(crate) fn report_dead_ends(
        &mut self,
        graph: &mut Graph,
        report: &mut Report,
    ) -> Result<(), Error> {
        let search = self.search;
        if graph.calls == 0 && search.calls > 0 {
            report.doubts.push(search.no_start());
        }
        search.note_refusals(graph, report);
        graph.mishaps.retain(|(edge, mishap)| match mishap {
            Mishap::Crash { how, .. } if !search.library.has_contracts => {
                let name = &search.spec.ops[edge.op as usize].name;
                let message = format!("calls of `{name}` that crash are left out: {how}");
                let help = Some("`test --calls` shows the shortest sequence that does".into());
                report.warnings.push(Warning { message, help, place: None });
                false
            }
            _ => true,
        });
        self.report_mishaps(graph, &|_| true, report)?;
        // There is no run for each op, so these are doubts about the whole.
        for doubt in &mut report.doubts {
            if let Some(op) = doubt.op.take() {
                doubt.message = format!("{op}: {}", doubt.message);
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        graph: &Graph,
        identifier: &Identifier,
        wanted: &mut dyn Iterator<Item = &Reached>,
        judges: bool,
        show: &mut Show,
    ) -> Result<(), Error> {
        self.search.progress.stage("writing the instances");
        for reached in wanted {
            self.search.budget.check()?;
            let steps = self.retrace(&graph.path(reached.node))?;
            let mut instance = identifier.instance(&self.world.scene(), &reached.args);
            clear_junk(&self.search.spec.schema.types, &mut instance.heap);
            let sequence = if judges {
                let last = Choice::judging(self.search.spec.ops.len(), &reached.args);
                self.sequence_before(&steps, &last)?
            } else {
                self.sequence(&steps, false)?
            };
            if show(&instance, sequence).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// In an instance, what was never given a value is zero.
fn clear_junk(types: &Types, heap: &mut Heap) {
    if types.is_java() {
        return;
    }
    let whole = heap.clone();
    for (index, object) in whole.objects.iter().enumerate().filter(|(_, of)| of.ty != Types::VOID) {
        heap.words[object.words()].fill(0);
        for Leaf { scalar, .. } in types.declared_leaves(object.ty, object.size.into()) {
            let bits = whole.bits(index, scalar.bit, scalar.width);
            if scalar.width <= 8 || bits != JUNK & scalar.ones() {
                heap.set_bits(index, scalar.bit, scalar.width, bits);
            }
        }
    }
}

fn rejection_warning(count: usize) -> Warning {
    let message = format!("the predicate rejects {} that calls reach", counted(count, "state"));
    Warning { message, help: Some("`compare` shows the smallest".into()), place: None }
}

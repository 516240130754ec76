//! `verify --calls`: contracts and an invariant hold along every sequence, for all arguments.

use heapwright_calls::{Entries, Error, add_calls};
use heapwright_emit::Sequence;
use heapwright_heap::{Budget, Kind};
use heapwright_machine::Fault;
use heapwright_native::{Replay, free_path, source_lines};
use heapwright_report::words::{assuming, counted};
use heapwright_report::{Finding, Reason, Report};
use heapwright_symbolic::{End, Outcome};
use heapwright_verify::Walk;

use crate::api::Api;
use crate::call::Call;
use crate::explorer::{Explorer, Watch, is_feasible};
use crate::graph::Edge;
use crate::search::{Search, error_of};
use crate::witness::{Leg, Witness};

/// A sequence that goes wrong on the machine.
pub struct Breach {
    pub op: usize,
    /// That of the input of its last call.
    pub size: u32,
    pub sequence: Sequence,
    pub script: Vec<u64>,
}

/// The first path that fails, for each op that is checked.
pub struct Inspector<'a> {
    pub api: &'a Api,
    pub checked: &'a [usize],
    pub found: Vec<Edge>,
}

impl Watch for Inspector<'_> {
    type Sight = ();

    fn look(&self, walk: &mut Walk, call: &mut Call, seen: &[(Edge, ())]) -> Outcome<Option<()>> {
        if !seen.is_empty()
            || !self.checked.contains(&call.op)
            || self.found.iter().any(|edge| edge.op == call.op)
        {
            return Ok(None);
        }
        let fails =
            if self.api.has_contracts { !call.holds(walk)? } else { call.is_crash(self.api, walk) };
        Ok((fails && is_feasible(walk)?).then_some(()))
    }

    fn note(&mut self, edge: Edge, (): ()) -> bool {
        self.found.extend(self.found.iter().all(|known| known.op != edge.op).then_some(edge));
        self.found.len() == self.checked.len()
    }
}

impl Call {
    /// Without a contract, most exceptions only decline an argument, or a call in this state.
    pub fn is_crash(&self, api: &Api, walk: &mut Walk) -> bool {
        let (Some(End::Fault(fault)), Some(class)) = (&self.mishap, self.caught(api, walk)) else {
            return self.mishap.is_some();
        };
        let types = walk.types;
        let params =
            api.spec.ops[self.op].call.method.iter().flat_map(|method| method.declared_params());
        let has_index = params.clone().any(|&ty| {
            matches!(types[ty].kind, Kind::Int { .. })
                || types.pointee(ty).is_some_and(|of| types.element(of).is_some())
        });
        let has_null = self
            .arguments
            .iter()
            .zip(api.spec.ops[self.op].call.method.iter().flat_map(|of| &of.params))
            .any(|(arg, &ty)| types.pointee(ty).is_some() && arg.literal() == Some(0));
        match &**fault {
            Fault::OutOfBounds(_) => !has_index,
            Fault::Null(_) | Fault::Wild(_) => !has_null,
            Fault::Thrown(_) => {
                class.ends_with("Error") || class == "java.lang.NullPointerException" && !has_null
            }
            _ => true,
        }
    }
}

impl Search<'_> {
    /// Checks the contracts of some ops, and the goal as an invariant. Also gives what goes wrong.
    pub fn prove(&self, checked: &[usize]) -> Result<(Report, Vec<Breach>), Error> {
        let entries = Entries::symbolic(self.code, &self.api.spec)?;
        let (context, rooms, budget) = (self.context(&entries), self.rooms(), self.allowance(1.0));
        let (mut explorer, mut completed) = (self.explorer(&context, &rooms, &budget)?, 0);
        let mut inspector = Inspector { api: self.api, checked, found: Vec::new() };
        let stop = self.inspect(&mut explorer, &mut inspector, &mut completed).err();
        let is_closed = completed < self.bounds.calls.unwrap_or(0) as usize
            && stop.is_none()
            && inspector.found.is_empty();
        let completed = if is_closed { self.bounds.calls.unwrap_or(0) as usize } else { completed };
        let mut report = Report::new("verify", "state");
        let assumed = self.account(&mut report, &mut explorer, completed, is_closed);
        report.summary = Some(assuming(&assumed));
        let paths = counted(explorer.paths.iter().sum::<u64>(), "path");
        report.scope = format!(
            "cover every sequence of {}, for all arguments, on {paths}",
            self.extent(&explorer.graph, completed, is_closed)
        );
        report.doubts =
            self.doubts(&explorer.graph, completed + usize::from(stop.is_none()), stop.as_ref());
        report
            .doubts
            .extend(self.untried(&explorer.graph, false).filter(|_| inspector.found.is_empty()));
        let wanted =
            checked.iter().copied().filter(|_| self.api.has_contracts).chain(self.api.goal_op());
        for op in wanted
            .filter(|&op| explorer.paths[op] == 0 && stop.is_none() && inspector.found.is_empty())
        {
            let doubt = self.doubt(
                Reason::NoCase,
                Some(op),
                "no sequence within the bounds comes to a state that it accepts".into(),
            );
            report
                .doubts
                .extend(report.doubts.iter().all(|known| known.op != doubt.op).then_some(doubt));
        }
        let budget = self.budget.without_deadline();
        let breaches = self.breaches(&explorer, &inspector.found, &budget)?;
        Ok((report, breaches))
    }

    /// A shortest sequence that ends with a failure of one op, if so many paths find one.
    pub fn trace(&self, op: usize, effort: u64) -> Result<Option<Breach>, Error> {
        let entries = Entries::symbolic(self.code, &self.api.spec)?;
        let (context, rooms) = (self.context(&entries), self.rooms());
        let mut explorer = Explorer { effort, ..self.explorer(&context, &rooms, self.budget)? };
        let mut inspector = Inspector { api: self.api, checked: &[op], found: Vec::new() };
        self.inspect(&mut explorer, &mut inspector, &mut 0).map_err(error_of)?;
        Ok(self.breaches(&explorer, &inspector.found, self.budget)?.pop())
    }

    /// It ends with the first number of calls after which anything fails.
    fn inspect(
        &self,
        explorer: &mut Explorer,
        inspector: &mut Inspector,
        completed: &mut usize,
    ) -> Outcome {
        let most = self.bounds.calls.unwrap_or(0) as usize;
        inspector.found.extend(explorer.judge(0, false)?);
        while inspector.found.is_empty()
            && *completed < most
            && !explorer.graph.level(*completed).is_empty()
        {
            self.progress.stage(counted(*completed + 1, "call"));
            if explorer.deepen(inspector, true)? && inspector.found.is_empty() {
                inspector.found.extend(explorer.judge(*completed + 1, false)?);
            }
            *completed += usize::from(inspector.found.is_empty());
        }
        Ok(())
    }

    pub(crate) fn breaches<'c>(
        &self,
        explorer: &Explorer<'c>,
        edges: &[Edge],
        budget: &'c Budget,
    ) -> Result<Vec<Breach>, Error> {
        let breach = |edge: &Edge| {
            let checks_last = self.api.has_contracts || Some(edge.op) == self.api.goal_op();
            let mut worker = self.worker(explorer.stage.context, budget)?;
            let Witness { mut sequence, script, size, .. } = explorer.stage.witness(
                &mut worker,
                &Leg::all(&explorer.graph, edge),
                checks_last,
            )?;
            sequence.steps.last_mut().into_iter().for_each(|last| last.throws = false);
            Ok(Breach { op: edge.op, size, sequence, script })
        };
        edges.iter().map(breach).collect::<Outcome<_>>().map_err(error_of)
    }

    /// Runs a breach for real, and adds a finding or else a doubt. `told` is what `test` says of its
    /// last call's input, which is the better story.
    pub fn confirm(
        &self,
        breach: &Breach,
        told: Option<Finding>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let (budget, spec) = (self.budget.without_deadline(), &self.api.spec);
        let (replayer, replay) = (
            Search { budget: &budget, ..*self }.replayer(&budget)?,
            Replay { sequence: &breach.sequence, script: &breach.script },
        );
        let (lines, name) =
            (source_lines(self.code, spec, &breach.sequence), &spec.ops[breach.op].name);
        let Some(replayed) = replayer.run(replay)? else {
            let message = format!(
                "it fails on the machine, but not when the real code runs after `{}`",
                lines.join(" ")
            );
            report.doubts.push(self.doubt(Reason::NotReplayed, Some(breach.op), message));
            return Ok(());
        };
        let mut finding =
            told.filter(|told| told.kind == replayed.kind.name()).unwrap_or_else(|| Finding {
                subject: self.subject.into(),
                kind: replayed.kind.name(),
                op: Some(name.clone()),
                check: replayed.check,
                message: replayed.message,
                stacks: replayed.stacks,
                output: replayed.output,
                ..Finding::default()
            });
        if breach.sequence.checks_last && finding.call.is_none() {
            finding.call = Some(format!(
                "{name}({})",
                heapwright_native::goal_arguments(self.code, spec, &breach.sequence).join(", ")
            ));
        }
        add_calls(&mut finding, lines);
        finding.extra.insert("reachable".into(), "yes".into());
        let stems = report.findings.iter().filter_map(|known| {
            Some(known.reproducer.as_ref()?.file_stem()?.to_string_lossy().into())
        });
        let path = finding
            .reproducer
            .take()
            .unwrap_or_else(|| free_path(self.out, name, &mut stems.collect()).with_extension("c"));
        let picture = finding.picture.take();
        match replayer.write(replay, &finding, path) {
            Ok(path) => finding.reproducer = Some(path),
            Err(error) => finding.details.push(("not saved", error.to_string())),
        }
        report.findings.push(Finding { picture, ..finding });
        Ok(())
    }
}

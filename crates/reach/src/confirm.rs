//! Runs what was found on the real code.

use heapwright_calls::Error;
use heapwright_emit::{Purpose, Rig, Scenario, Watch};
use heapwright_heap::Halt;
use heapwright_machine::{Fault, Stop};
use heapwright_native::{Code, Instruments, Scenarios, source_lines};
use heapwright_report::{Finding, file_stem};

use crate::ground::Ground;
use crate::path::Witness;
use crate::task::Task;

/// A real run may go on this long after the time for the search.
pub const GRACE: std::time::Duration = std::time::Duration::from_secs(8);

impl Ground<'_> {
    /// Has `work` use the file for some tests.
    pub fn with_file<T>(
        &self,
        purpose: Purpose,
        (stem, story): (String, &str),
        tests: &[Scenario],
        work: impl FnOnce(Scenarios) -> T,
    ) -> T {
        let rig = &Rig { purpose, ..self.rig.clone() };
        // The machine's order of evaluation, and its branches, are those of unoptimised code.
        let flags: &[&str] = match rig.watch {
            Some(Watch::Call { is_defined: true, .. }) => &["-O0", "-finstrument-functions"],
            _ => &["-O0"],
        };
        let instruments = Instruments { probe: self.probe.as_ref(), sanitizers: "", flags };
        let are_apart = purpose == Purpose::Suite && matches!(self.program, Code::C(_));
        work(Scenarios {
            code: self.program,
            spec: &self.spec,
            stem,
            story,
            tests,
            are_apart,
            rig,
            instruments,
        })
    }

    /// A test as it reads in a report.
    pub fn lines(&self, test: &Scenario) -> Vec<String> {
        let inputs = Vec::from_iter(test.inputs.iter().map(i128::to_string));
        let drawn = (!inputs.is_empty()).then(|| format!("// from outside: {}", inputs.join(", ")));
        let calls = if test.sequence.steps.is_empty() {
            vec!["main();".into()]
        } else {
            source_lines(self.program, &self.spec, &test.sequence)
        };
        drawn.into_iter().chain(calls).collect()
    }
}

/// What went wrong in a real run, where it did not even end.
pub fn complaint<T>(
    outcome: Result<T, heapwright_native::Error>,
) -> Result<Result<T, String>, Error> {
    match outcome {
        Err(heapwright_native::Error::Halted(Halt::Deadline)) => Ok(Err("it does not end".into())),
        Err(heapwright_native::Error::Build { output, .. }) => {
            let cause = output
                .lines()
                .find(|line| line.contains("error") || line.contains("undefined"))
                .unwrap_or(&output);
            Ok(Err(format!("it does not build: {}", cause.trim())))
        }
        outcome => Ok(Ok(outcome?)),
    }
}

impl Task<'_> {
    /// A finding with its reproducer, if the real code crashes too. It is the `number`th.
    pub(crate) fn confirm_fault(
        &self,
        ground: &Ground,
        (fault, witness): (&Fault, Witness),
        number: usize,
    ) -> Result<Option<Finding>, Error> {
        let Code::C(program) = ground.program else { return Ok(None) };
        let sanitizers =
            if program.compiler.sanitizer("address")?.is_ok() { "address" } else { "" };
        let (tests, stem) =
            ([witness.scenario], format!("{}-fault-{number}", file_stem(&self.entrance.name)));
        let (story, budget) = (
            &format!("It fails while {}.", Stop::Fault(fault.clone())),
            self.budget.with_grace(GRACE),
        );
        ground.with_file(Purpose::Fault, (stem, story), &tests, |file| {
            let file =
                Scenarios { instruments: Instruments { sanitizers, ..file.instruments }, ..file };
            let Ok(Some(crash)) = complaint(file.crash(self.limits, &budget))? else {
                return Ok(None);
            };
            let lines = ground.lines(&tests[0]);
            let mut finding = Finding {
                subject: self.subject.into(),
                kind: crash.kind.name(),
                op: Some(self.entrance.name.clone()),
                size: (!ground.is_free).then_some(witness.size),
                message: crash.message,
                stacks: crash.stacks,
                reproducer: Some(file.write_program(self.out)?),
                ..Finding::default()
            };
            heapwright_calls::add_calls(&mut finding, lines);
            Ok(Some(finding))
        })
    }
}

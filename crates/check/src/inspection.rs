//! The whole of `check`: each heap of a series in turn, up to the first that fails.

use std::path::Path;

use heapwright_dump::{Argument, Dump, Entry, Reach, Reader, Refusal, Seed};
use heapwright_heap::{Budget, Halt};
use heapwright_machine::ir::Module;
use heapwright_report::words::{counted, list};
use heapwright_report::{
    Doubt, FileError, Place, Progress, Reason, Report, Run, Tally, Warning, file_stem, write_file,
};
use heapwright_shape::ir::PredId;
use heapwright_shape::{Diagnostic, Spec};
use serde_json::json;

use crate::changes::{Stage, changes};
use crate::code::Code;
use crate::placing::place;
use crate::walk::outcome::{Blank, Claim, Gap, Outcome, Question, RealCode};
use crate::walk::{MAX_FAULTS, Walker};
use crate::{binding, findings, picture};

pub struct Inspection<'a> {
    /// The shape file, as the user named it.
    pub subject: &'a str,
    pub spec: &'a Spec,
    pub pred: PredId,
    /// The expressions for the predicate's arguments. Without any, variables are looked for.
    pub roots: &'a [String],
    /// The real code, if the shape file calls any, with the unit of each of the spec's functions.
    pub module: Option<(&'a Module, &'a [usize])>,
    pub budget: &'a Budget,
    pub progress: &'a Progress,
    /// The folder for pictures.
    pub out: &'a Path,
    /// Where to write the structure, as a snapshot.
    pub save: Option<&'a Path>,
}

#[derive(Debug)]
pub enum Error {
    Input(Diagnostic),
    File(FileError),
}

/// A heap, and each structure in it with the outcome of its walk.
struct Examined {
    dump: Dump,
    symbols: Vec<Option<u64>>,
    code: Option<RealCode>,
    structures: Vec<Structure>,
}

struct Structure {
    roots: Vec<Argument>,
    args: Vec<i128>,
    outcome: Outcome,
}

impl Inspection<'_> {
    /// The report, and whether it was cut short.
    pub fn run(
        &self,
        reader: &mut Reader,
        entries: &[Entry],
    ) -> Result<(Report, Option<Halt>), Error> {
        let code = Code::compile(self.spec, self.pred, false);
        let mut report = Report::new("check", "object");
        let (mut before, mut last, mut halt, mut checked) = (None, None, None, 0);
        self.progress.restart("checking");
        self.progress.status().total = Some(entries.len() as f64);
        for entry in entries {
            let heap = self.examine(reader, entry, &code, &mut report)?;
            let outcomes = || heap.structures.iter().map(|structure| &structure.outcome);
            halt = outcomes().find_map(|outcome| outcome.halt);
            let is_faulty = outcomes().any(|outcome| !outcome.faults.is_empty());
            (before, checked) = (last.replace(heap), checked + 1);
            self.progress.advance(1);
            if is_faulty || halt.is_some() {
                break;
            }
        }
        let Some(last) = last else { return Ok((report, halt)) };
        for structure in last.structures.iter().filter(|s| !s.outcome.faults.is_empty()) {
            self.explain(reader, &code, (before.as_ref(), &last), structure, &mut report)?;
        }
        self.summarise(&last, checked, entries.len(), &mut report);
        self.save(reader, &code, &last, &mut report)?;
        Ok((report, halt))
    }

    fn question<'a>(&'a self, heap: &'a Examined, args: &'a [i128]) -> Question<'a> {
        let Inspection { spec, pred, budget, .. } = *self;
        Question {
            spec,
            pred,
            memory: heap.dump.memory(),
            args,
            symbols: &heap.symbols,
            code: heap.code.as_ref(),
            budget,
        }
    }

    fn examine(
        &self,
        reader: &mut Reader,
        entry: &Entry,
        code: &Code,
        report: &mut Report,
    ) -> Result<Examined, Error> {
        let dump = reader.read(entry).map_err(Error::Input)?;
        let warnings = dump.warnings.iter().map(|why| Warning::of(why.clone(), &self.spec.sources));
        let warnings: Vec<_> =
            warnings.filter(|warning| !report.warnings.contains(warning)).collect();
        report.warnings.extend(warnings);
        let symbols = reader.symbol_addresses(&dump);
        let real = self.module.map(|module| place(self.spec, module, reader, &dump));
        let mut heap = Examined { symbols, code: real, dump, structures: Vec::new() };
        let bindings =
            match binding::bind(reader, &heap.dump, &self.spec.preds[self.pred], self.roots) {
                Ok(bindings) => bindings,
                Err(Refusal::Invalid(why)) => return Err(Error::Input(why)),
                Err(Refusal::Missing(why)) => {
                    report.doubts.push(self.doubt(Reason::MissingMemory, why.message, None));
                    Vec::new()
                }
            };
        for roots in bindings {
            let args: Vec<i128> = roots.iter().map(|root| root.value).collect();
            let outcome = Walker::new(self.question(&heap, &args), code).run();
            outcome.gaps.iter().for_each(|gap| self.add_gap(gap, &heap.dump, report));
            heap.structures.push(Structure { roots, args, outcome });
        }
        Ok(heap)
    }

    fn doubt(&self, reason: Reason, message: String, place: Option<Place>) -> Doubt {
        Doubt { reason, subject: self.subject.into(), op: None, message, place }
    }

    fn add_gap(&self, gap: &Gap, dump: &Dump, report: &mut Report) {
        let (reason, message) = match &gap.blank {
            Blank::NotModelled(what) => (Reason::NotModelled, format!("the walk needs {what}")),
            Blank::Missing(address) => (
                Reason::MissingMemory,
                format!(
                    "the memory at {address:#x} is missing from {}, because the core is truncated or \
                     `coredump_filter` or MADV_DONTDUMP left it out",
                    dump.name
                ),
            ),
        };
        let place = Some(Place::of(&self.spec.sources, gap.span));
        if report.doubts.iter().all(|doubt| (doubt.reason, &doubt.place) != (reason, &place)) {
            report.doubts.push(self.doubt(reason, message, place));
        }
    }

    fn claims(&self, code: &Code, heap: &Examined, structure: &Structure) -> Vec<Claim> {
        let unhurried = Budget::default();
        let mut walker = Walker::new(
            Question { budget: &unhurried, ..self.question(heap, &structure.args) },
            code,
        );
        walker.claims = Some(Vec::new());
        if structure.outcome.halt.is_none() {
            walker.run();
        }
        walker.claims.unwrap_or_default()
    }

    fn explain(
        &self,
        reader: &mut Reader,
        code: &Code,
        (before, heap): (Option<&Examined>, &Examined),
        structure: &Structure,
        report: &mut Report,
    ) -> Result<(), Error> {
        self.progress.stage("looking for the culprit");
        let Structure { roots, args, outcome } = structure;
        let found = findings::findings(self.question(heap, args), code, outcome, roots);
        for (index, (mut finding, focus)) in found.list.into_iter().enumerate() {
            finding.subject = self.subject.into();
            finding.extra.insert("heap".into(), json!(heap.dump.name));
            if let Some(before) = before.filter(|_| index == 0) {
                let lines = self.changes(code, before, (heap, structure), focus.seeds.first());
                finding.details.push(("heap", format!("{}, the first that fails", heap.dump.name)));
                finding.details.push((
                    "changed",
                    format!("since {}:\n{}", before.dump.name, lines.join("\n")),
                ));
                finding.extra.insert("changes".into(), json!(lines));
            }
            let number =
                Some(report.findings.len() + 1).filter(|&n| n > 1).map(|n| format!("-{n}"));
            let name = format!(
                "{}{}.svg",
                file_stem(&self.spec.preds[self.pred].name),
                number.unwrap_or_default()
            );
            let svg = picture::draw(reader, &heap.dump, roots, &focus, outcome.objects);
            match write_file(&self.out.join(&name), svg.as_bytes()) {
                Ok(()) => finding.picture = Some(self.out.join(name)),
                Err(error) => report.notes.push(error.to_string()),
            }
            report.findings.push(finding);
        }
        if found.untold > 0 {
            let at_least = if outcome.faults.len() >= MAX_FAULTS { "at least " } else { "" };
            report
                .notes
                .push(format!("not shown: {at_least}{}", counted(found.untold, "more fault")));
        }
        Ok(())
    }

    fn changes(
        &self,
        code: &Code,
        before: &Examined,
        (heap, structure): (&Examined, &Structure),
        blamed: Option<&Seed>,
    ) -> Vec<String> {
        let same = before.structures.iter().find(|earlier| earlier.args == structure.args);
        let earlier = same.or(before.structures.first()).map(|one| self.claims(code, before, one));
        let before = Stage { memory: before.dump.memory(), claims: &earlier.unwrap_or_default() };
        let after =
            Stage { memory: heap.dump.memory(), claims: &self.claims(code, heap, structure) };
        changes(&self.spec.schema, &before, &after, blamed.map(|seed| seed.address))
    }

    fn summarise(&self, last: &Examined, checked: usize, all: usize, report: &mut Report) {
        let name = &self.spec.preds[self.pred].name;
        let total = |part: fn(&Outcome) -> u64| {
            last.structures.iter().map(|s| part(&s.outcome)).sum::<u64>()
        };
        let (objects, unvouched) =
            (total(|outcome| outcome.objects), total(|outcome| outcome.unvouched));
        let texts =
            |s: &Structure| s.roots.iter().map(|one| one.root.name.clone()).collect::<Vec<_>>();
        let roots: Vec<Vec<String>> = last.structures.iter().map(texts).collect();
        let calls: Vec<String> =
            roots.iter().map(|roots| format!("{name}({})", roots.join(", "))).collect();
        let size = u32::try_from(objects).unwrap_or(u32::MAX);
        let sizes = vec![Tally { size, count: objects.into(), complete: report.doubts.is_empty() }];
        report.runs.push(Run {
            subject: self.subject.into(),
            name: name.clone(),
            sizes,
            ..Run::default()
        });
        report.scope = format!("owned by {}", list(&calls));
        if all > 1 {
            report.scope += &format!(" in the last of {all} heaps, which are all valid");
            if checked == 1 && !report.findings.is_empty() {
                report
                    .notes
                    .push(format!("{} fails, and is the first of the {all} heaps", last.dump.name));
            }
        }
        if self.roots.is_empty() && last.dump.has_real_addresses() && !report.findings.is_empty() {
            report
                .notes
                .push(format!("checked {}, found by type; --root names others", list(&calls)));
        }
        if unvouched > 0 {
            report.notes.push(format!(
                "freed memory cannot be told from live for {}, outside the heaps of glibc's malloc",
                counted(unvouched, "object")
            ));
        }
        let keys =
            [("heap", json!(last.dump.name)), ("heaps", json!(checked)), ("roots", json!(roots))];
        report.extra.extend(keys.map(|(key, value)| (key.into(), value)));
    }

    /// Saves the first structure that fails, or else the first.
    fn save(
        &self,
        reader: &mut Reader,
        code: &Code,
        heap: &Examined,
        report: &mut Report,
    ) -> Result<(), Error> {
        let faulty = heap.structures.iter().find(|structure| !structure.outcome.faults.is_empty());
        let (Some(path), Some(structure)) = (self.save, faulty.or(heap.structures.first())) else {
            return Ok(());
        };
        if structure.outcome.halt.is_some()
            || report.doubts.iter().any(|d| d.reason == Reason::MissingMemory)
        {
            report.notes.push(format!(
                "{} is not written, because the structure is not all there",
                path.display()
            ));
            return Ok(());
        }
        let seed = |Claim { base, ty, bytes }: Claim| {
            let address = base.min(bytes.start);
            Seed { address, ty, bytes: Some(bytes.end - address) }
        };
        let seeds: Vec<Seed> = self.claims(code, heap, structure).into_iter().map(seed).collect();
        let mut cut = reader.cut_around(&heap.dump, &structure.roots, &seeds, Reach::Seeds);
        cut.roots = self.spec.preds[self.pred].body.roots.clone().unwrap_or_default();
        let snapshot = cut.snapshot().ok_or_else(|| {
            let message = format!("the structure is too large to save as {}", path.display());
            Error::Input(
                Diagnostic::unplaced(message).help("a snapshot holds 2^20 objects, of 8 MiB each"),
            )
        })?;
        write_file(path, &snapshot).map_err(Error::File)?;
        report.extra.insert("snapshot".into(), json!(path.to_string_lossy()));
        report.notes.push(format!(
            "saved {} as {}",
            counted(structure.outcome.objects, "object"),
            path.display()
        ));
        Ok(())
    }
}

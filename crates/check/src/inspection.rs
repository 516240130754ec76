//! The whole of `check`: each heap of a series in turn, up to the first that fails.

use std::path::Path;

use heapwright_dump::{Argument, Dump, Entry, Reach, Reader, Refusal, Seed};
use heapwright_heap::{Budget, Halt, TypeId};
use heapwright_machine::ir::Module;
use heapwright_report::words::{counted, list};
use heapwright_report::{
    Doubt, FileError, Place, Progress, Reason, Report, Run, Tally, Warning, file_stem, write_file,
};
use heapwright_shape::ir::PredId;
use heapwright_shape::{Diagnostic, Spec};
use serde_json::json;

use crate::census::{self, Census};
use crate::changes::{Stage, changes};
use crate::code::Code;
use crate::instances::{self, Sample};
use crate::placing::place;
use crate::walk::outcome::{Blank, Claim, Gap, Outcome, Question, RealCode};
use crate::walk::{MAX_FAULTS, Walker};
use crate::{binding, findings, picture};

/// No further instance of a class is explained once there are this many findings.
const ENOUGH_FINDINGS: usize = 10;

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
    /// If every instance of a class was walked. The structures are then its samples.
    census: Option<(Census, Vec<Sample>)>,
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
            halt = outcomes()
                .find_map(|outcome| outcome.halt)
                .or(heap.census.as_ref().and_then(|of| of.0.halt));
            let is_faulty = outcomes().any(|outcome| !outcome.faults.is_empty());
            (before, checked) = (last.replace(heap), checked + 1);
            self.progress.advance(1);
            if is_faulty || halt.is_some() {
                break;
            }
        }
        let Some(last) = last else { return Ok((report, halt)) };
        let mut explained = 0;
        for structure in last.structures.iter().filter(|s| !s.outcome.faults.is_empty()) {
            let (sample, known) =
                (last.census.as_ref().map(|of| &of.1[explained]), report.findings.len());
            if sample.is_some() && known >= ENOUGH_FINDINGS {
                break;
            }
            self.explain(reader, &code, (before.as_ref(), &last), structure, &mut report)?;
            for (finding, sample) in
                report.findings[known..].iter_mut().zip(sample.into_iter().cycle())
            {
                finding.details.push(("instance", sample.reached()));
            }
            explained += 1;
        }
        self.summarise(&last, (checked, entries.len()), explained, &mut report);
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
        let mut heap = Examined { symbols, code: real, dump, structures: Vec::new(), census: None };
        if let Some((ty, class)) =
            self.class().filter(|_| self.roots.is_empty() && heap.dump.is_hprof())
        {
            self.take_census(&mut heap, code, (ty, class), report);
            return Ok(heap);
        }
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

    /// The type of the predicate's only parameter, and the class that it refers to.
    fn class(&self) -> Option<(TypeId, TypeId)> {
        let [param] = self.spec.preds[self.pred].body.roots.as_deref()? else { return None };
        Some((param.ty, self.spec.schema.types.pointee(param.ty)?))
    }

    fn take_census(
        &self,
        heap: &mut Examined,
        code: &Code,
        (ty, class): (TypeId, TypeId),
        report: &mut Report,
    ) {
        let (Some(objects), types) = (heap.dump.memory().objects(), &self.spec.schema.types) else {
            return;
        };
        let census = census::take(self.question(heap, &[]), code, objects, class);
        census.gaps.iter().for_each(|gap| self.add_gap(gap, &heap.dump, report));
        let (name, dump) = (&types[class].name, &heap.dump.name);
        let is_unknown = |ty: TypeId| objects.extends(types, ty, class).is_none();
        if types.ids().any(is_unknown) {
            let message = format!(
                "{dump} does not tell which classes implement `{name}`; name them with --classpath"
            );
            report.doubts.push(self.doubt(Reason::NotModelled, message, None));
        } else if census.structures == 0 && census.halt.is_none() {
            let message = format!("{dump} has no instance of `{name}`");
            report.doubts.push(self.doubt(Reason::NoCase, message, None));
        }
        let samples = instances::samples(&census, &self.spec.schema, &heap.dump, ty);
        let structure = |Sample { index, argument, .. }: &Sample| Structure {
            roots: vec![argument.clone()],
            args: vec![argument.value],
            outcome: census.samples[*index].1.clone(),
        };
        heap.structures = samples.iter().map(structure).collect();
        heap.census = Some((census, samples));
    }

    fn doubt(&self, reason: Reason, message: String, place: Option<Place>) -> Doubt {
        Doubt { reason, subject: self.subject.into(), op: None, message, place }
    }

    fn add_gap(&self, gap: &Gap, dump: &Dump, report: &mut Report) {
        let (reason, message) = match &gap.blank {
            Blank::NotModelled(what) => (Reason::NotModelled, format!("the walk needs {what}")),
            Blank::Missing(address) if dump.is_hprof() => {
                let (id, dump) = (dump.memory().shown(*address), &dump.name);
                (
                    Reason::MissingMemory,
                    format!("the object {id:#x} refers to one that {dump} lacks"),
                )
            }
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
            if before.is_some() && index == 0 {
                finding.details.push(("heap", format!("{}, the first that fails", heap.dump.name)));
            }
            // The collector moves objects, so those of two dumps cannot be paired.
            if let Some(before) = before.filter(|_| index == 0 && !heap.dump.is_hprof()) {
                let lines = self.changes(code, before, (heap, structure), focus.seeds.first());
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

    fn summarise(
        &self,
        last: &Examined,
        (checked, all): (usize, usize),
        explained: usize,
        report: &mut Report,
    ) {
        let name = &self.spec.preds[self.pred].name;
        let total = |part: fn(&Outcome) -> u64| {
            last.structures.iter().map(|s| part(&s.outcome)).sum::<u64>()
        };
        let (objects, unvouched) =
            (total(|outcome| outcome.objects), total(|outcome| outcome.unvouched));
        let objects = last.census.as_ref().map_or(objects, |(census, _)| census.objects);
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
        if let Some(((census, samples), (_, class))) = last.census.as_ref().zip(self.class()) {
            let class = &self.spec.schema.types[class].name;
            if census.structures != 1 {
                report.scope = format!(
                    "owned by {name} in {} of {class}",
                    counted(census.structures, "instance")
                );
            }
            instances::summarise(census, samples, explained, class, report);
        }
        if all > 1 {
            report.scope += &format!(" in the last of {all} heaps, which are all valid");
            if checked == 1 && !report.findings.is_empty() {
                report
                    .notes
                    .push(format!("{} fails, and is the first of the {all} heaps", last.dump.name));
            }
        }
        if self.roots.is_empty()
            && last.dump.has_real_addresses()
            && !last.dump.is_hprof()
            && !report.findings.is_empty()
        {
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

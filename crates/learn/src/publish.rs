//! Writes what was learnt: the shape file, its alternatives with their pictures, and the report.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use heapwright_draw::{Culprit, Scene};
use heapwright_heap::Schema;
use heapwright_report::words::{counted, list};
use heapwright_report::{FileError, Finding, Report, Run, Tally, Warning, write_file};
use serde_json::{Value, json};

use crate::choice::{Alternative, Learned, Rejection};
use crate::examples::Examples;
use crate::text::Text;

/// How a learned file starts.
pub const MARK: &str = "// Learnt from";
/// How many misfits of one heap are named, and how many heaps get a finding.
const NAMED: usize = 12;

pub struct Destination<'a> {
    pub output: &'a Path,
    /// The folder for alternatives and pictures.
    pub out: &'a Path,
    /// The `source` and `cflags` declarations, as the output sees them and as `out` does.
    pub declarations: [&'a str; 2],
    /// The text of the ops that follow the predicates.
    pub ops: &'a str,
}

impl Destination<'_> {
    pub fn publish(&self, examples: &Examples, learned: &Learned) -> Result<Report, FileError> {
        let subject = self.output.display().to_string();
        write_file(
            self.output,
            (file(examples, learned, &learned.text, self.declarations[0]) + self.ops).as_bytes(),
        )?;
        let mut report = Report::new("learn", "heap");
        let sizes = vec![Tally { size: 0, count: examples.valid.len().into(), complete: true }];
        report.runs.push(Run {
            subject: subject.clone(),
            name: learned.text.name.clone(),
            sizes,
            ..Run::default()
        });
        for (number, rejection) in (1..).zip(learned.rejected.iter().take(NAMED)) {
            report.findings.push(Finding {
                subject: subject.clone(),
                ..self.misfit(examples, rejection, number)?
            });
        }
        for &index in learned.accepted.iter().take(NAMED) {
            let message = format!(
                "{} is to be rejected, but every predicate found for the other heaps accepts it",
                examples.invalid[index].name
            );
            report.findings.push(Finding {
                subject: subject.clone(),
                kind: "contradiction",
                message,
                ..Finding::default()
            });
        }
        let on = learned.checks.iter().filter(|check| check.is_on).count();
        let summary = format!(
            "`{}`, with {} and {} commented out",
            learned.text.name,
            counted(on, "check"),
            learned.checks.len() - on
        );
        report.scope = format!("learnt from; {subject} has {summary}");
        if !report.findings.is_empty() {
            report.notes.push(format!("{subject} has the closest candidate, {summary}"));
        }
        if !learned.loose.is_empty() {
            let links: Vec<String> = learned.loose.iter().map(|link| format!("`{link}`")).collect();
            let help = Some("a wrong link there may go unnoticed; add a check by hand".into());
            report.warnings.push(Warning {
                message: format!("no rule explains {}", list(&links)),
                help,
                place: None,
            });
        }
        let mut alternatives = Vec::new();
        for (rank, alternative) in (1..).zip(&learned.alternatives) {
            alternatives.push(self.offer(
                examples,
                learned,
                alternative,
                rank,
                &mut report.notes,
            )?);
        }
        let check = |check: &crate::draft::Check| {
            json!({"name": check.name, "condition": check.condition, "enabled": check.is_on,
                   "cases": check.cases.to_string(), "exceptions": check.exceptions.to_string()})
        };
        report.extra.insert("shape".into(), subject.into());
        report.extra.insert("predicate".into(), learned.text.name.clone().into());
        report.extra.insert("checks".into(), learned.checks.iter().map(check).collect());
        report.extra.insert("alternatives".into(), alternatives.into());
        Ok(report)
    }

    fn save(&self, name: String, bytes: &[u8]) -> Result<PathBuf, FileError> {
        let path = self.out.join(name);
        write_file(&path, bytes).map(|()| path)
    }

    fn offer(
        &self,
        examples: &Examples,
        learned: &Learned,
        offered: &Alternative,
        rank: usize,
        notes: &mut Vec<String>,
    ) -> Result<Value, FileError> {
        let text = file(examples, learned, &offered.text, self.declarations[1]) + self.ops;
        let shape = self.save(format!("alternative-{rank}.shape"), text.as_bytes())?;
        let mut note = format!("alternative {rank}, {}: {}", shape.display(), offered.difference);
        let mut json = json!({"shape": shape.to_string_lossy(), "difference": offered.difference});
        if let Some(witness) = &offered.witness {
            let picture =
                self.save(format!("alternative-{rank}.svg"), witness.picture.as_bytes())?;
            let heap = self.save(format!("alternative-{rank}.json"), &witness.snapshot)?;
            let verb = if offered.is_looser { "accepts" } else { "rejects" };
            note += &format!(
                "\n      it alone {verb} the heap of {} in {}",
                counted(witness.size, "node"),
                picture.display()
            );
            json["separating_heap"] = json!({"picture": picture.to_string_lossy(), "snapshot": heap.to_string_lossy(),
                "size": witness.size, "accepted_by_alternative": offered.is_looser, "fails": witness.objection});
        }
        notes.push(note);
        Ok(json)
    }

    fn misfit(
        &self,
        examples: &Examples,
        rejection: &Rejection,
        number: usize,
    ) -> Result<Finding, FileError> {
        let (example, failure) = (&examples.valid[rejection.example], &rejection.failure);
        let schema = Schema { types: examples.types.clone(), symbols: example.symbols.clone() };
        let scene = Scene {
            schema: &schema,
            heap: &example.instance.heap,
            roots: &examples.roots,
            args: &example.instance.args,
        };
        let label = failure.check.clone().unwrap_or_else(|| failure.kind.name().into());
        let culprit = Culprit { object: rejection.object, fields: Vec::new(), label };
        let picture = heapwright_draw::finding(
            &example.name,
            "does not fit the closest candidate",
            &scene,
            None,
            &culprit,
        );
        let named = rejection.misfits.iter().take(NAMED);
        let mut lines: Vec<String> =
            named.map(|(node, rule)| format!("{node} breaks: {rule}")).collect();
        match rejection.misfits.len() {
            0 => lines.push(failure.message.clone()),
            count if count > NAMED => lines.push(format!("and {} more", count - NAMED)),
            _ => {}
        }
        let nodes = rejection.misfits.iter().map(|(node, _)| node.clone()).collect();
        Ok(Finding {
            kind: "misfit",
            check: failure.check.clone(),
            message: format!("{} does not fit the closest candidate", example.name),
            path: failure.path.clone(),
            details: vec![("nodes", lines.join("\n"))],
            picture: Some(self.save(format!("misfit-{number}.svg"), picture.as_bytes())?),
            extra: [("heap".into(), example.name.clone().into()), ("nodes".into(), nodes)]
                .into_iter()
                .collect(),
            ..Finding::default()
        })
    }
}

fn file(examples: &Examples, learned: &Learned, text: &Text, declarations: &str) -> String {
    let (heaps, records) =
        (counted(examples.valid.len(), "heap"), counted(learned.records, "object"));
    let classes = declarations.to_owned() + &classes(examples, text, declarations);
    let declarations = match declarations {
        _ if examples.types.is_java() => &classes,
        "" => {
            "// To use this without --exe, name the file that defines the types: source \"FILE.c\";\n"
        }
        given => given,
    };
    format!(
        "{MARK} {heaps} with {records}. Beside each check is how often it was put to the test.\n\
         // Those commented out always held, but may be accidents of the examples.\n\
         {declarations}\n{}",
        text.predicates
    )
}

/// A `class` declaration for each class that the predicates name, unless it is `declared` already.
pub fn classes(examples: &Examples, text: &Text, declared: &str) -> String {
    let types = &examples.types;
    let words = text.predicates.split(|c: char| !c.is_alphanumeric() && !"_.*".contains(c));
    let named = BTreeSet::from_iter(words.filter_map(|word| word.strip_prefix('*')));
    let classes = types.ids().filter(|&ty| named.contains(&*types[ty].name));
    let outermost = classes.filter_map(|ty| types.class(ty)?.binary_name.split('$').next());
    let lines = outermost.filter(|&name| name != "java.lang.Object");
    let lines = BTreeSet::from_iter(lines.map(|name| format!("class \"{name}\";\n")));
    lines.into_iter().filter(|line| !declared.contains(line)).collect()
}

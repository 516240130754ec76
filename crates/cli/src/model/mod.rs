//! What the commands share when their subject is a class model: its options, and what a search of it leaves in a report.

pub mod check;
pub mod generate;
pub mod mutate;
mod output;
mod picture;
mod story;
mod validating;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use heapwright_finder::{Bounds, Error, Finder, MAX_SIZE};
use heapwright_heap::Budget;
use heapwright_jvm::JavaProgram;
use heapwright_ocl::expr::Body;
use heapwright_ocl::{Diagram, Evaluator, Model, Obstacle, RuleId, Value};
use heapwright_report::words::{counted, list};
use heapwright_report::{Doubt, Place, Reason, Report, Run};
use heapwright_shape::{Build, Setting, SourceFile, Span};

use crate::args::Building;
use crate::failure::Failure;
use crate::session::halted;
use crate::subject::unknown;

#[derive(clap::Args)]
#[command(next_help_heading = "Class models")]
#[group(id = "Model")]
pub struct Args {
    /// How many objects a class has, with its subclasses: `Pilot=2`, `Pilot=1..3`, or `3` for at most 3 of each; may repeat
    #[arg(long, value_name = "N|CLASS=RANGE", value_delimiter = ',')]
    objects: Vec<String>,
    /// The values of an attribute, in OCL: `Person.age=17..19`, `Person.name='Ada',null`; may repeat
    #[arg(long, value_name = "ATTRIBUTE=VALUES")]
    domain: Vec<String>,
    /// A Java file with the model's classes or their validator; may repeat
    #[arg(long, value_name = "FILE")]
    source: Vec<PathBuf>,
}

/// A `.use` file.
pub struct Subject {
    /// The path as the user gave it.
    pub name: String,
    pub model: Model,
}

/// Refuses the first of these options that is given.
pub fn refuse(options: &[(bool, &str)], subject: &str) -> Result<(), Failure> {
    match options.iter().find(|(is_given, _)| *is_given) {
        Some((_, option)) => {
            Err(Failure::usage(format!("{option} is not for {subject}"), "leave it out"))
        }
        None => Ok(()),
    }
}

pub const MODEL: &str = "a class model";
pub const SHAPE: &str = "this subject, but for a class model in a .use file";

impl Args {
    pub fn given(&self) -> [(bool, &'static str); 3] {
        [
            (!self.objects.is_empty(), "--objects"),
            (!self.domain.is_empty(), "--domain"),
            (!self.source.is_empty(), "--source"),
        ]
    }

    /// The Java code, if any is named.
    fn java(&self, building: &Building, budget: &Budget) -> Result<Option<JavaProgram>, Failure> {
        if self.source.is_empty() && building.classpath.is_empty() {
            return Ok(None);
        }
        let folder = std::env::current_dir().unwrap_or_default();
        let setting = |path: &PathBuf| Setting {
            text: path.display().to_string(),
            folder: folder.clone(),
            span: Span::default(),
        };
        let build =
            Build { sources: self.source.iter().map(setting).collect(), ..Build::default() };
        JavaProgram::open(&build, &building.java_options(budget)).map(Some).map_err(|error| {
            match error.into() {
                heapwright_native::Error::Invalid(why) => {
                    Failure::unplaced(heapwright_shape::Diagnostic { span: None, ..why })
                }
                other => Failure::native(other, &Default::default()),
            }
        })
    }
}

impl Subject {
    pub fn open(path: &Path) -> Result<Subject, Failure> {
        Ok(Subject { name: path.display().to_string(), model: heapwright_ocl::load(path)? })
    }

    /// Makes what an option gave into a file of its own, so that a diagnostic can point into it.
    fn adopt(&mut self, option: &str, text: String) -> Span {
        let files = &mut self.model.sources.files;
        let span = Span { file: files.len() as u32, start: 0, end: text.len() as u32 };
        files.push(SourceFile { path: option.into(), text });
        span
    }

    fn expression(&mut self, option: &str, text: String) -> Result<Body, Failure> {
        let (span, model) = (self.adopt(option, text), &self.model);
        model
            .expression(model.sources.text(span), span)
            .map_err(|why| Failure::of(&why, &model.sources))
    }

    fn class(&self, name: &str) -> Result<usize, Failure> {
        let known = || self.model.classes.iter().map(|class| &*class.name).collect();
        self.model
            .class_named(name.trim())
            .ok_or_else(|| unknown(&self.name, "class", name, known()))
    }

    /// With no size given, the bounds of the classes may give one.
    fn bounds(
        &mut self,
        args: &Args,
        given: &crate::args::Bounds,
    ) -> Result<(Bounds, RangeInclusive<u32>), Failure> {
        let mut bounds = Bounds { values: given.values, ..Bounds::default() };
        if given.values == Some(0) {
            return Err(Failure::usage(
                "--values 0 leaves an attribute no value",
                "give 1 or more",
            ));
        }
        for text in &args.objects {
            if let Ok(most) = text.parse() {
                let classes = self.model.classes.iter().enumerate();
                let concrete = classes.filter(|(_, class)| class.has_objects());
                bounds.objects.extend(concrete.map(|(id, _)| (id, 0..=most)));
                continue;
            }
            let parsed = text.split_once('=').and_then(|(class, range)| {
                let (least, most) = range.split_once("..").unwrap_or((range, range));
                let most = if ["*", ""].contains(&most.trim()) {
                    u32::MAX
                } else {
                    most.trim().parse().ok()?
                };
                Some((class, least.trim().parse().ok()?..=most))
                    .filter(|(_, range)| !range.is_empty())
            });
            let malformed = || {
                Failure::usage(
                    format!("--objects {text} is not a class with a range"),
                    "write Pilot=2, Pilot=1..3 or Pilot=1..*",
                )
            };
            let (class, range) = parsed.ok_or_else(malformed)?;
            bounds.objects.push((self.class(class)?, range));
        }
        for text in &args.domain {
            let (attribute, values) = self.domain(text)?;
            bounds.domains.insert(attribute, values);
        }
        let model = &self.model;
        let most = |class| {
            bounds
                .objects
                .iter()
                .filter(|(own, _)| model.is_a(class, *own))
                .map(|(_, range)| *range.end())
                .min()
        };
        let mut concrete =
            (0..model.classes.len()).filter(|&class| model.classes[class].has_objects());
        let total = concrete
            .try_fold(0u32, |sum, class| sum.checked_add(most(class)?))
            .filter(|_| !args.objects.is_empty());
        match given.sizes().or(total.map(|total| 0..=total)) {
            Some(sizes) if *sizes.end() <= MAX_SIZE => Ok((bounds, sizes)),
            Some(_) => Err(Failure::usage(
                format!("an instance may be asked to have {MAX_SIZE} objects"),
                "ask for fewer",
            )),
            None => Err(Failure::usage(
                "this needs a size",
                "add --size N or --max-size N, or bound every class with --objects",
            )),
        }
    }

    fn domain(&mut self, text: &str) -> Result<(usize, Vec<Value>), Failure> {
        let wrong = |help: String| {
            Failure::usage(format!("--domain {text} is not a usable list of values"), help)
        };
        let parts =
            text.split_once('=').and_then(|(name, values)| Some((name.split_once('.')?, values)));
        let ((class, name), values) =
            parts.ok_or_else(|| wrong("write it as Person.age=17..19".into()))?;
        let (class, body) =
            (self.class(class)?, self.expression("--domain", format!("OrderedSet{{{values}}}"))?);
        let model = &self.model;
        let stored = || model.stored(class).map(|(_, id)| id);
        let known = stored().map(|id| &*model.attributes[id].name).collect();
        let id = stored().find(|&id| *model.attributes[id].name == *name.trim());
        let id = id.ok_or_else(|| unknown(&model.classes[class].name, "attribute", name, known))?;
        let (wanted, (empty, budget)) =
            (&model.attributes[id].ty, (Diagram::default(), Budget::default()));
        let fits =
            body.expr.ty.collection().is_some_and(|(_, element)| model.conforms(element, wanted));
        match Evaluator::new(model, &empty, &budget).run(&body, &[]) {
            Ok(Value::Collection(all)) if fits && !all.items.is_empty() => {
                Ok((id, all.items.clone()))
            }
            Ok(Value::Unknown) => Err(wrong("give fewer".into())),
            _ => Err(wrong(format!(
                "give one or more of type `{}`, with commas between",
                model.spell_type(wanted)
            ))),
        }
    }

    /// It starts with the notes on what was skipped.
    fn report(&self, command: &'static str, unit: &'static str) -> (Report, Run) {
        let report = Report { notes: self.model.notes.clone(), ..Report::new(command, unit) };
        (
            report,
            Run { subject: self.name.clone(), name: self.model.name.clone(), ..Run::default() },
        )
    }

    fn doubt(&self, reason: Reason, message: String, span: Option<Span>) -> Doubt {
        let place = span.map(|span| Place::of(&self.model.sources, span));
        Doubt { reason, subject: self.name.clone(), op: None, message, place }
    }

    fn names(&self, rules: &[RuleId]) -> Vec<String> {
        rules.iter().map(|&rule| self.model.rules[rule].name.clone()).collect()
    }

    /// `a`, `b` and `c`, each in back quotes.
    fn quoted(&self, rules: &[RuleId]) -> String {
        list(&Vec::from_iter(self.names(rules).iter().map(|name| format!("`{name}`"))))
    }

    /// Adds what stopped a search, and what it had to leave out.
    fn searched(
        &self,
        finder: &Finder,
        outcome: Result<(), Error>,
        run: &Run,
        report: &mut Report,
    ) {
        let model = &self.model;
        report.doubts.extend(outcome.err().map(|error| match error {
            Error::Halted(halt) => halted(halt, &self.name, &run.so_far()),
            Error::TooLarge => {
                let message = "this is not modelled: over two million possible links and values; ask for fewer objects or values";
                self.doubt(Reason::NotModelled, message.into(), None)
            }
        }));
        match finder.obstacle.get() {
            Some(Obstacle::Limit(Obstacle::ENDLESS, span)) => {
                let place = Place::of(&model.sources, span);
                report.notes.push(format!("left out: the diagrams on which {place} is {}, as they are neither valid nor invalid", Obstacle::ENDLESS));
            }
            Some(Obstacle::Limit(what, span)) => report.doubts.push(self.doubt(
                Reason::NotModelled,
                format!("this is not modelled: {what}"),
                Some(span),
            )),
            _ => {}
        }
        for attribute in finder.gaps().into_iter().map(|id| &model.attributes[id]) {
            let (name, ty) = (
                format!("{}.{}", model.classes[attribute.class].name, attribute.name),
                model.spell_type(&attribute.ty),
            );
            let message = format!(
                "this is not modelled: making up values of `{ty}`; list some with --domain {name}=VALUES"
            );
            report.doubts.push(self.doubt(Reason::NotModelled, message, None));
        }
    }
}

/// `heapwright lint`: gives what to print.
pub fn lint(path: &Path, report: &mut Report) -> Result<String, Failure> {
    let Subject { name, model } = Subject::open(path)?;
    let counts = [
        (model.classes.len(), "class"),
        (model.associations.len(), "association"),
        (model.invariants.len(), "invariant"),
    ];
    let notes = String::from_iter(model.notes.iter().map(|note| format!("note: {note}\n")));
    report.notes.extend(model.notes);
    Ok(format!(
        "{notes}{name} is well formed: {}\n",
        counts.map(|(count, noun)| counted(count, noun)).join(", ")
    ))
}

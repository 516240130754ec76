//! `heapwright view`.

use std::path::{Path, PathBuf};

use heapwright_report::words::{counted, number};
use heapwright_report::{Report, Run, Tally, write_file};
use heapwright_view::{Folding, Form, Page, Shapes, Survey, picture};
use serde_json::json;

use crate::args::{Building, Format, Running};
use crate::failure::Failure;
use crate::heaps::{HeapArgs, Heaps};
use crate::session::{self, Session};
use crate::{check, subject, terminal};

/// A page holds the last heaps of a series up to these limits.
const MAX_HEAPS: usize = 1000;
const MAX_SERIES_OBJECTS: usize = 4 << 20;
/// How many faults are spelled out in a picture or on the terminal.
const LISTED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// A shape file, whose predicates and patterns name the groups, or a class model (.use)
    #[arg(value_name = "SUBJECT")]
    subject: Option<PathBuf>,
    /// The explorer (.html) or the folded picture (.svg, .dot) [default: heap.html in --out]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Open groups this many levels deep
    #[arg(long, value_name = "DEPTH", default_value_t = 0)]
    unfold: usize,
    /// What links are held to
    #[arg(long, value_enum, default_value_t = Strictness::Auto)]
    shape: Strictness,
    /// Look for this predicate only [default: each that no other calls]
    #[arg(long, value_name = "P", requires = "subject")]
    pred: Option<String>,
    #[command(flatten)]
    heaps: HeapArgs,
    #[command(flatten)]
    building: Building,
    #[command(flatten)]
    running: Running,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strictness {
    /// The shape that all but a few links keep
    Auto,
    /// Lists and trees: sharing and cycles are faults
    #[value(alias = "list")]
    Tree,
    /// Only cycles are faults
    Dag,
    /// Only dangling and wild pointers are faults
    Graph,
}

impl Strictness {
    fn form(self) -> Option<Form> {
        match self {
            Strictness::Auto => None,
            Strictness::Tree => Some(Form::Tree),
            Strictness::Dag => Some(Form::Dag),
            Strictness::Graph => Some(Form::Graph),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Html,
    Svg,
    Dot,
}

impl Medium {
    fn of(path: &Path) -> Result<Medium, Failure> {
        match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
            "html" | "htm" => Ok(Medium::Html),
            "svg" => Ok(Medium::Svg),
            "dot" | "gv" => Ok(Medium::Dot),
            _ => Err(Failure::usage(
                format!("cannot tell what to write to {}", path.display()),
                "end its name with .html, .svg or .dot",
            )),
        }
    }
}

pub fn run(args: &Args) -> Result<u8, Failure> {
    let path = args.output.clone().unwrap_or_else(|| args.running.out.join("heap.html"));
    let medium = Medium::of(&path)?;
    let session = Session::start(&args.running, true);
    let mut report = Report::new("view", "object");
    match view(args, &session, &path, medium, &mut report) {
        Ok(summary) if args.running.format == Format::Text => {
            drop(session);
            return terminal::print(summary.as_bytes()).map(|_| 0);
        }
        Ok(_) => {}
        Err(Failure::Halted(halt)) => {
            let name = path.display().to_string();
            report.doubts.push(session::halted(halt, &name, "before anything was written"));
        }
        Err(failure) => return Err(failure),
    }
    session.finish(&report)
}

/// Writes the file, and gives what to say of it.
fn view(
    args: &Args,
    session: &Session,
    path: &Path,
    medium: Medium,
    report: &mut Report,
) -> Result<String, Failure> {
    if let Some(model) = args
        .subject
        .as_ref()
        .filter(|own| subject::Form::of(own, &args.building) == subject::Form::Model)
    {
        crate::model::refuse(&[(args.pred.is_some(), "--pred")], crate::model::MODEL)?;
        return crate::model::check::view(model, &args.heaps, (path, medium), session, report);
    }
    session.progress.stage("reading debug information");
    // A heap brings its own types, so a C file has nothing to add.
    let is_c =
        |path: &&Path| path.is_file() && path.extension().is_some_and(|e| e == "c" || e == "h");
    let shape = args.subject.as_deref().filter(|path| !is_c(path));
    let (mut heaps, spec) = args.heaps.open(shape, &args.building, &session.budget)?;
    let file = shape.zip(spec.as_ref());
    let code = match file.map(|(path, spec)| check::real_code(path, &args.building, spec, session))
    {
        // The predicates that need it are then shown as inconclusive.
        None | Some(Err(Failure::BadInput(_))) => None,
        Some(code) => code?,
    };
    let shapes = |(path, spec): (&Path, _)| {
        let named = |name| subject::pred(&path.display().to_string(), spec, Some(name));
        let pred = args.pred.as_deref().map(named).transpose()?;
        let module = code.as_ref().map(|(module, units)| (module, &units[..]));
        Ok::<_, Failure>(Shapes { spec, pred, arguments: &[], module, budget: &session.budget })
    };
    let shapes = file.map(shapes).transpose()?;
    let all = heaps.entries.len();
    let read = |index| survey(args, session, &mut heaps, shapes.as_ref(), index);
    write(args, session, (path, medium), (all, read), report)
}

/// `read` surveys each of `all` heaps. Only three are in memory at a time.
fn write(
    args: &Args,
    session: &Session,
    (path, medium): (&Path, Medium),
    (all, mut read): (usize, impl FnMut(usize) -> Result<Survey, Failure>),
    report: &mut Report,
) -> Result<String, Failure> {
    let (mut last, mut page, form) = (read(all - 1)?, Page::default(), args.shape.form());
    let room = (MAX_SERIES_OBJECTS / last.objects().max(1)).clamp(2, MAX_HEAPS);
    let first = all.saturating_sub(if medium == Medium::Html { room } else { 2 });
    let mut before: Option<Survey> = None;
    for index in first..all - 1 {
        let mut earlier = read(index)?;
        earlier.compare(before.as_ref());
        if medium == Medium::Html {
            page.add(&Folding::new(&earlier, form), &session.budget).map_err(Failure::Halted)?;
        }
        before = Some(earlier);
    }
    last.compare(before.as_ref());

    session.progress.stage("folding");
    let folding = Folding::new(&last, form);
    let text = if medium == Medium::Html {
        let left_out = format!("the first {} of {} heaps are left out", number(first), number(all));
        report.notes.extend((first > 0).then_some(left_out));
        page.add(&folding, &session.budget).map_err(Failure::Halted)?;
        page.finish(form, args.unfold, &report.notes)
    } else {
        report.notes.extend((all > 1).then(|| format!("the last of {} heaps", number(all))));
        draw(&last, &folding, args.unfold, medium, &mut report.notes)
    };
    session.budget.check().map_err(Failure::Halted)?;
    write_file(path, text.as_bytes())?;
    report.notes.extend(last.notes.clone());
    describe(&last, &folding, path, report);
    Ok(summary(&last, &folding, path, &report.notes))
}

fn survey(
    args: &Args,
    session: &Session,
    heaps: &mut Heaps,
    shapes: Option<&Shapes>,
    index: usize,
) -> Result<Survey, Failure> {
    session.progress.stage("finding structures");
    session.budget.check().map_err(Failure::Halted)?;
    let dump = heaps.read(index)?;
    let roots = Survey::roots(&mut heaps.reader, &dump, &args.heaps.roots)?;
    let mut survey = Survey::take(&mut heaps.reader, &dump, &roots);
    let arguments = if args.heaps.roots.is_empty() { &[][..] } else { &roots };
    let shapes = shapes.map(|shapes| Shapes { arguments, ..*shapes });
    let applied = survey.apply(shapes.as_ref(), (&mut heaps.reader, &dump), &session.budget);
    applied.map_err(Failure::Halted)?;
    Ok(survey)
}

fn draw(
    survey: &Survey,
    folding: &Folding,
    depth: usize,
    medium: Medium,
    notes: &mut Vec<String>,
) -> String {
    let (mut graph, shut) = picture(folding, depth);
    notes.extend((shut > 0).then(|| format!("{} left folded for size", counted(shut, "group"))));
    graph
        .values
        .extend(survey.changes().into_iter().chain(notes.clone()).chain(survey.notes.clone()));
    let title = format!("{}: {}", survey.name, counted(survey.objects(), "object"));
    match medium {
        Medium::Dot => heapwright_draw::dot_of_graph(&title, &graph),
        _ => heapwright_draw::of_graph(&title, &faults(folding).join("\n"), &graph),
    }
}

/// The first few, a line for each.
fn faults(folding: &Folding) -> Vec<String> {
    let listed = folding.faults.iter().take(LISTED);
    let mut lines: Vec<_> = listed.map(|f| format!("{}: {}", f.kind, f.message)).collect();
    let more = folding.faults.len() + folding.untold - lines.len();
    lines.extend((more > 0).then(|| format!("and {}", counted(more, "more fault"))));
    lines
}

fn describe(survey: &Survey, folding: &Folding, path: &Path, report: &mut Report) {
    let objects = survey.objects();
    let sizes = vec![Tally { size: objects as u32, count: objects.into(), complete: true }];
    report.runs.push(Run {
        subject: survey.name.clone(),
        name: "view".into(),
        sizes,
        method: None,
    });
    let groups = folding.outermost().into_iter();
    let groups = groups.map(|group| json!({"title": group.title, "objects": group.objects}));
    let marks = folding.faults.iter().map(|f| json!({"kind": f.kind, "message": f.message}));
    report.extra.insert("output".into(), path.to_string_lossy().into());
    report.extra.insert("groups".into(), groups.collect());
    report.extra.insert("marks".into(), marks.collect());
}

fn summary(survey: &Survey, folding: &Folding, path: &Path, notes: &[String]) -> String {
    let (objects, groups) = (counted(survey.objects(), "object"), folding.outermost());
    let mut text =
        format!("wrote {}: {objects}, {}\n", path.display(), counted(groups.len(), "group"));
    let group = |group: &heapwright_view::Caption| {
        format!("  {}: {}", group.title, counted(group.objects, "object"))
    };
    let notes = notes.iter().map(|note| format!("note: {note}"));
    for line in groups.iter().map(group).chain(faults(folding)).chain(notes) {
        text += &(line + "\n");
    }
    text
}

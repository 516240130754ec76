//! From the faults of a walk to findings: each is traced, told, and mended if one change will do.

use heapwright_dump::{Argument, Seed};
use heapwright_eval::Hop;
use heapwright_heap::{Kind, TypeId};
use heapwright_report::words::counted;
use heapwright_report::{Finding, Place};
use serde_json::json;

use crate::code::Code;
use crate::explain::names::Names;
use crate::explain::paths::{Field, Paths};
use crate::explain::{Narrator, Story};
use crate::picture::Focus;
use crate::repair::{Mender, Repair};
use crate::walk::Walker;
use crate::walk::outcome::{Fault, Outcome, Question};
use crate::walk::trace::Trace;

const MAX_FINDINGS: usize = 10;
/// How many of the objects before a fault are drawn.
const ANCESTORS: usize = 3;

#[derive(Default)]
pub struct Findings {
    pub list: Vec<(Finding, Focus)>,
    /// How many more there are.
    pub untold: usize,
}

/// `code` and `outcome` are those of the first walk, and `roots` name its arguments.
pub fn findings(
    question: Question,
    code: &Code,
    outcome: &Outcome,
    roots: &[Argument],
) -> Findings {
    let Question { spec, pred, memory, .. } = question;
    let traced = Code::compile(spec, pred, true);
    // A fault that was met is reported, even if time has run out since.
    let unhurried = Question { budget: &Default::default(), ..question };
    let trace = {
        let mut walker = Walker::new(unhurried, &traced);
        walker.trace = Some(Trace::of(&outcome.faults));
        walker.run();
        walker.trace.unwrap_or_default()
    };
    // As in C, an array's bare name points to its first element.
    let symbols =
        spec.schema.symbols.iter().map(|symbol| match spec.schema.types[symbol.ty].kind {
            _ if spec.schema.types.class(symbol.ty).is_some() => {
                Hop::Name(symbol.title(&spec.schema.types).into())
            }
            Kind::Array { .. } => Hop::Name(symbol.name.clone()),
            _ => Hop::Symbol(symbol.title(&spec.schema.types).into()),
        });
    let starts = roots.iter().map(|argument| start(&argument.root.name)).chain(symbols).collect();
    let paths = Paths { types: &spec.schema.types, code: &traced, trail: &trace.trail, starts };
    let names = Names { schema: &spec.schema, memory, typed: &typed_addresses(question) };
    let narrator = Narrator { spec, names, paths, trace: &trace };
    let (mut mender, mut findings) =
        (Mender::new(question, code, outcome.clone()), Findings::default());
    let mut blamed = Vec::new();
    for (fault, evidence) in outcome.faults.iter().zip(&trace.evidence) {
        if !mender.remains(fault) {
            continue;
        } else if findings.list.len() == MAX_FINDINGS {
            findings.untold += 1;
            continue;
        }
        let (story, before) = (narrator.tell(fault, evidence), mender.outcome.faults.len());
        let told = tell(&narrator, fault, &story);
        let Some(repair) = mender.mend(fault, evidence, &story, &narrator) else {
            findings.list.push(told);
            continue;
        };
        // A better value for a field that has been blamed is no new finding.
        let earlier = blamed.iter().position(|of: &Blamed| of.field == repair.field);
        let earlier = earlier.unwrap_or_else(|| {
            let (field, index) = (repair.field.clone(), findings.list.len());
            blamed.push(Blamed { field, index, told: told.clone(), faults: 0 });
            findings.list.push(told);
            blamed.len() - 1
        });
        let earlier = &mut blamed[earlier];
        earlier.faults += before - mender.outcome.faults.len();
        let is_alone = findings.list.len() == 1 && mender.outcome.faults.is_empty();
        let effect = match earlier.faults - 1 {
            _ if is_alone && mender.outcome.holds() => "the structure is valid".into(),
            _ if is_alone => "all that could be checked holds".into(),
            0 => "this fault is gone".into(),
            echoes => format!("this fault and {} are gone", counted(echoes, "other")),
        };
        let told = &mut findings.list[earlier.index];
        *told = earlier.told.clone();
        blame(told, &narrator, &repair, &effect, is_alone && mender.outcome.holds());
    }
    findings
}

/// A finding that has a culprit, as it was told without one, and how many faults that explains.
struct Blamed {
    field: Field,
    index: usize,
    told: (Finding, Focus),
    faults: usize,
}

/// What the symbols and the arguments point to.
fn typed_addresses(Question { spec, pred, args, symbols, .. }: Question) -> Vec<(u64, TypeId)> {
    let globals = symbols.iter().zip(&spec.schema.symbols);
    let params = args.iter().zip(spec.preds[pred].body.roots.iter().flatten());
    let params =
        params.filter_map(|(&arg, root)| Some((arg as u64, spec.schema.types.pointee(root.ty)?)));
    globals.filter_map(|(&at, symbol)| Some((at?, symbol.ty))).chain(params).collect()
}

/// The first step of the paths from a root.
fn start(root: &str) -> Hop {
    let is_simple = |text: &str| !text.starts_with(['(', '*', '&']) && !text.contains([' ', '+']);
    match root.strip_prefix('&') {
        Some(place) if is_simple(place) => Hop::Symbol(place.into()),
        _ if is_simple(root) => Hop::Name(root.into()),
        _ => Hop::Name(format!("({root})")),
    }
}

fn tell(narrator: &Narrator, fault: &Fault, story: &Story) -> (Finding, Focus) {
    let (names, paths, kind) = (narrator.names, &narrator.paths, fault.cause.kind().name());
    let mut finding = Finding {
        kind,
        check: story.check.clone(),
        message: story.message.clone(),
        place: Some(Place::of(&narrator.spec.sources, fault.span)),
        path: (story.way != 0).then(|| paths.path(story.way)),
        values: story.values.clone(),
        ..Finding::default()
    };
    if story.first_way != 0 {
        let first = paths.path(story.first_way);
        finding.extra.insert("first_path".into(), json!(first));
        finding.details.push(("first path", first));
    }
    if let Some(Seed { address, ty, .. }) = story.object {
        let object = names.object(address, ty);
        if let (Some(target), [field]) = (story.target, &story.fields[..]) {
            let held = field.current(names.memory).unwrap_or(target.address.into());
            finding
                .values
                .push((format!("{object}{}", field.steps), names.stored(&field.scalar, held)));
        }
        finding.extra.insert("object".into(), json!(object));
    }
    let seeds =
        story.object.into_iter().chain(story.target).chain(paths.holders(story.first_way).take(1));
    let focus = Focus {
        seeds: seeds.chain(paths.holders(story.way).take(ANCESTORS)).collect(),
        object: story.object.or(story.target).map(|seed| seed.address),
        fields: story.fields.clone(),
        links: paths.members_read(),
        label: story.check.clone().unwrap_or(kind.into()),
        title: story.message.clone(),
    };
    (finding, focus)
}

fn blame(
    (finding, focus): &mut (Finding, Focus),
    narrator: &Narrator,
    repair: &Repair,
    effect: &str,
    is_cure: bool,
) {
    let (names, Repair { field, value }) = (narrator.names, repair);
    let object = names.object(field.base, field.holder);
    let now =
        field.current(names.memory).map_or("?".into(), |now| names.stored(&field.scalar, now));
    let wanted = names.stored(&field.scalar, *value);
    let sentence = format!("{object}{} is {now}; with {wanted} there, {effect}", field.steps);
    finding.details.push(("culprit", sentence));
    let name = field.steps.trim_start_matches('.');
    let culprit =
        json!({"object": object, "field": name, "is": now, "should_be": wanted, "valid": is_cure});
    finding.extra.insert("culprit".into(), culprit);
    let target = names.schema.types.pointee(field.scalar.ty);
    focus.seeds.insert(0, Seed { address: field.base, ty: field.holder, bytes: None });
    focus.seeds.extend(target.map(|ty| Seed { address: *value as u64, ty, bytes: None }));
    focus.fields = vec![field.clone()];
}

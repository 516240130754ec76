//! The explorer: one HTML file with its style, its script and its data. `page/store.js` reads what
//! this module writes.

mod blobs;
mod objects;
mod paths;

use heapwright_draw::graph::Course;
use heapwright_heap::{Budget, Halt};
use heapwright_recognise::{Form, Link, Role};
use serde_json::{Value, json};

use crate::NONE;
use crate::boxes::Boxes;
use crate::folding::Folding;
use crate::survey::Survey;
use blobs::Blobs;

const FRAME: &str = include_str!("../../page/index.html");
const STYLE: &str = include_str!("../../page/style.css");
const MODULES: [&str; 10] = [
    include_str!("../../page/dom.js"),
    include_str!("../../page/store.js"),
    include_str!("../../page/scene.js"),
    include_str!("../../page/layout.js"),
    include_str!("../../page/paint.js"),
    include_str!("../../page/camera.js"),
    include_str!("../../page/inspect.js"),
    include_str!("../../page/search.js"),
    include_str!("../../page/explorer.js"),
    include_str!("../../page/main.js"),
];

/// How many objects or groups are unpacked at a time.
const CHUNK: usize = 512;
/// How many groups out from its target a link's source is looked for.
const NEAR: usize = 12;
const FORMS: [(Option<Form>, &str); 4] = [
    (None, "auto"),
    (Some(Form::Tree), "tree"),
    (Some(Form::Dag), "dag"),
    (Some(Form::Graph), "graph"),
];

/// Takes the heaps of a series in turn.
#[derive(Default)]
pub struct Page {
    blobs: Blobs,
    heaps: Vec<Value>,
    /// For each object of the last heap, a number that it keeps through the series.
    identities: Vec<u32>,
    born: u32,
}

impl Page {
    /// `chosen` is the folding that is shown first.
    pub fn add(&mut self, chosen: &Folding, budget: &Budget) -> Result<(), Halt> {
        let survey = chosen.survey;
        let mut boxes = Boxes::new(survey);
        let marked = (0..survey.cut.addresses.len() as u32).filter(|&o| survey.is_marked(o));
        let mut heap = json!({
            "name": survey.name,
            "count": survey.objects(),
            "notes": survey.notes,
            "changes": survey.changes(),
            "roots": survey.pins().collect::<Vec<_>>(),
            "objects": objects::write(survey, &mut boxes, &mut self.blobs, budget)?,
            "identity": self.identify(survey),
            "marked": self.blobs.column(marked),
            "paths": paths::write(survey, &mut self.blobs),
            "foldings": {},
        });
        // Forms that find the same faults fold alike, and are stored once.
        let mut stored = vec![(chosen.faults.clone(), self.folding(chosen, &boxes))];
        for (form, name) in FORMS {
            budget.check()?;
            let (faults, untold) = survey.faults_under(form);
            let known = stored.iter().find(|(others, _)| *others == faults).map(|s| s.1.clone());
            let mut folding =
                known.unwrap_or_else(|| self.folding(&Folding::new(survey, form), &boxes));
            folding["untold"] = untold.into();
            stored.push((faults, folding.clone()));
            heap["foldings"][name] = folding;
        }
        self.heaps.push(heap);
        Ok(())
    }

    fn identify(&mut self, survey: &Survey) -> usize {
        let identity = |object: usize| {
            let earlier = survey.changes.as_ref().map_or(NONE, |changes| changes.earlier[object]);
            self.identities.get(earlier as usize).copied().unwrap_or(self.born + object as u32)
        };
        self.identities = (0..survey.cut.addresses.len()).map(identity).collect();
        self.born += self.identities.len() as u32;
        self.blobs.column(self.identities.iter().copied())
    }

    /// The links that a shut group can show: those that leave it, but not to a sentinel or back.
    fn links(&mut self, folding: &Folding, boxes: &Boxes) -> Value {
        let (survey, links, mut kept) = (folding.survey, folding.survey.links(), Vec::new());
        let is_inward = |link: &Link| {
            let around = |group: &u32| Some(folding.groups.get(*group as usize)?.parent);
            let groups = std::iter::successors(Some(folding.group_of[link.to as usize]), around);
            groups.take(NEAR).any(|group| group == folding.group_of[link.from as usize])
        };
        for (id, link) in (0..).zip(&links.all).filter(|(_, link)| !is_inward(link)) {
            let hint = boxes.hint(id);
            let returns = survey.forest.holder(links, link.from) == Some(link.to);
            if hint.carries || !(returns || survey.found.roles[id as usize] == Role::Sentinel) {
                kept.push((link, u32::from(hint.carries) | course_code(hint.course) << 1));
            }
        }
        json!({
            "from": self.blobs.column(kept.iter().map(|(link, _)| link.from)),
            "to": self.blobs.column(kept.iter().map(|(link, _)| link.to)),
            "style": self.blobs.column(kept.iter().map(|(_, style)| *style)),
        })
    }

    fn folding(&mut self, folding: &Folding, boxes: &Boxes) -> Value {
        let caption = |group| {
            let caption = folding.caption(group);
            (caption.title, caption.rows)
        };
        let first = self.blobs.next();
        for (chunk, groups) in folding.groups.chunks(CHUNK).enumerate() {
            let is_heap = |index: usize| chunk == 0 && index == 0;
            let captions = groups.iter().enumerate();
            let captions = captions
                .map(|(i, g)| if is_heap(i) { ("heap".into(), vec![]) } else { caption(g) });
            self.blobs.json(&captions.collect::<Vec<_>>());
        }
        let fault = |fault: &crate::Fault| {
            let crate::Fault { kind, message, object, bit, target } = fault;
            json!({"kind": kind, "message": message, "object": object, "bit": bit, "target": target})
        };
        json!({
            "captions": first,
            "links": self.links(folding, boxes),
            "groupOf": self.blobs.column(folding.group_of.iter().copied()),
            "parent": self.blobs.column(folding.groups.iter().map(|group| group.parent)),
            "head": self.blobs.column(folding.groups.iter().map(|group| group.head)),
            "faults": self.blobs.json(&folding.faults.iter().map(fault).collect::<Vec<_>>()),
        })
    }

    /// The page opens `depth` levels deep, with structures held to `form`.
    pub fn finish(self, form: Option<Form>, depth: usize, notes: &[String]) -> String {
        let form = FORMS.iter().find(|(other, _)| *other == form).map_or("auto", |named| named.1);
        let manifest = json!({"chunk": CHUNK, "form": form, "depth": depth, "notes": notes, "heaps": self.heaps});
        // No text from a heap may end the element that holds it.
        let manifest = manifest.to_string().replace('<', "\\u003c");
        let data =
            format!("<script type=\"application/json\" id=\"manifest\">{manifest}</script>\n");
        let frame = FRAME.replace("/*STYLE*/", STYLE).replace("/*SCRIPT*/", &script());
        let (top, bottom) = frame.split_once("<!--DATA-->").unwrap_or((&frame, ""));
        [top, &data, &self.blobs.html, bottom].concat()
    }
}

fn course_code(course: Course) -> u32 {
    match course {
        Course::Beside => 0,
        Course::Below => 1,
        Course::Back => 2,
        Course::Named => 3,
    }
}

/// The modules as one. Each import is on a line of its own, and no two share a top-level name.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let lines = lines.filter(|line| !line.starts_with("import "));
    lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

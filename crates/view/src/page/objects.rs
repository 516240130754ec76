//! The fields of every object, in chunks.

use heapwright_draw::graph::{Cell, Value};
use heapwright_heap::{Budget, Halt};
use heapwright_recognise::Role;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::blobs::Blobs;
use super::{CHUNK, course_code};
use crate::boxes::Boxes;
use crate::survey::Survey;

/// Past this many fields of one object, only links and changes are kept.
const FIELDS: usize = 4096;

/// What objects of one type and size have in common. A field is its name and its bit offset.
#[derive(Serialize, Clone, PartialEq, Eq, Hash)]
struct Outline {
    noun: String,
    size: u32,
    fields: Vec<(String, u64)>,
    omitted: usize,
}

/// Its outline, its global's name or its number, its address, its state and its values.
type Record = (usize, String, u64, &'static str, Vec<Entry>);

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Plain(String),
    /// A style, a target or -1, and the text of a value that is no link.
    Styled(u32, i64, String),
}

#[derive(Serialize, Default)]
struct Chunk {
    outlines: Vec<Outline>,
    /// None for what has no box.
    records: Vec<Option<Record>>,
}

const CHANGED: u32 = 8;
const SENTINEL: u32 = 16;

/// Gives the number of the first chunk.
pub fn write(
    survey: &Survey,
    boxes: &mut Boxes,
    blobs: &mut Blobs,
    budget: &Budget,
) -> Result<usize, Halt> {
    let (first, count) = (blobs.next(), survey.cut.addresses.len());
    for start in (0..count).step_by(CHUNK) {
        budget.check()?;
        let (mut chunk, mut known) = (Chunk::default(), FxHashMap::default());
        for object in start as u32..count.min(start + CHUNK) as u32 {
            let is_shown = survey.forest.is_shown[object as usize];
            let record = is_shown.then(|| {
                let (outline, entries) = read(survey, boxes, object);
                let outline = *known.entry(outline).or_insert_with_key(|outline: &Outline| {
                    chunk.outlines.push(outline.clone());
                    chunk.outlines.len() - 1
                });
                record(survey, object, outline, entries)
            });
            chunk.records.push(record);
        }
        blobs.json(&chunk);
    }
    Ok(first)
}

fn record(survey: &Survey, object: u32, outline: usize, entries: Vec<Entry>) -> Record {
    let is_named = survey.global(object).is_some() || !survey.has_addresses;
    let name = if is_named { survey.short(object) } else { String::new() };
    let address = if survey.has_addresses { survey.cut.addresses[object as usize] } else { 0 };
    let states = [(survey.object(object).freed, "freed"), (survey.is_new(object), "new")];
    let state = states.iter().find(|state| state.0).map_or("", |state| state.1);
    (outline, name, address, state, entries)
}

fn read(survey: &Survey, boxes: &mut Boxes, object: u32) -> (Outline, Vec<Entry>) {
    let (held, cells) = (survey.object(object), boxes.read(object).cells);
    let (noun, size) = (survey.types()[held.ty].noun(), held.size);
    let (mut outline, mut entries) = (Outline { noun, size, fields: vec![], omitted: 0 }, vec![]);
    for (index, cell) in cells.into_iter().enumerate() {
        if index < FIELDS || cell.changed || cell.link().is_some() {
            entries.push(entry(survey, object, &cell));
            outline.fields.push((cell.name, cell.bits.start));
        } else {
            outline.omitted += 1;
        }
    }
    (outline, entries)
}

fn entry(survey: &Survey, object: u32, cell: &Cell) -> Entry {
    let hinted =
        cell.hint.map_or(0, |hint| u32::from(hint.carries) | course_code(hint.course) << 1);
    let style = hinted | if cell.changed { CHANGED } else { 0 };
    match &cell.value {
        Value::Link(link) => {
            let id = survey.links().at(object, cell.bits.start as u32);
            let is_sentinel =
                id.is_some_and(|id| survey.found.roles[id as usize] == Role::Sentinel);
            let style = style | if is_sentinel { SENTINEL } else { 0 };
            Entry::Styled(style, link.to as i64, link.note.clone())
        }
        value if style == 0 => Entry::Plain(value.text()),
        value => Entry::Styled(style, -1, value.text()),
    }
}

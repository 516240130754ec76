//! A dump's outer records: names, classes, stack traces, and the segments that hold the heap.

use std::sync::Arc;

use heapwright_heap::Budget;
use rustc_hash::FxHashMap;

use super::ids::Ranked;
use super::input::{Input, Origin, failed};
use super::segments::{Described, Keeper, Segments};
use super::{Class, Flaw, GcRoot, Holder, Outcome, Static, Store};

const VERSIONS: [&[u8]; 2] = [b"JAVA PROFILE 1.0.1\0", b"JAVA PROFILE 1.0.2\0"];
const NAME: u64 = 0x01;
const LOAD_CLASS: u64 = 0x02;
const FRAME: u64 = 0x04;
const TRACE: u64 = 0x05;
const HEAP: u64 = 0x0c;
const SEGMENT: u64 = 0x1c;
const END: u64 = 0x2c;
/// What a profiler may add, and says nothing of the heap.
const IGNORED: [u64; 7] = [0x03, 0x06, 0x07, 0x0a, 0x0b, 0x0d, 0x0e];

/// The JVM's own limits.
const MAX_NAME_BYTES: u64 = 65_535;
const MAX_DIMENSIONS: usize = 255;
const JDK_PACKAGES: [&str; 4] = ["java/", "jdk/", "sun/", "com/sun/"];

#[derive(Default)]
struct Tables {
    names: FxHashMap<u64, Arc<str>>,
    /// The name of each class, by its id.
    class_names: FxHashMap<u64, u64>,
    /// The id of each class, by its serial number.
    class_ids: FxHashMap<u64, u64>,
    /// The method's name and its class's serial number.
    frames: FxHashMap<u64, (u64, u64)>,
    /// The frames of each trace, innermost first.
    traces: FxHashMap<u64, Vec<u64>>,
}

pub fn load(origin: Origin, budget: &Budget) -> Outcome<Store> {
    let mut input = Input::open(origin, budget).map_err(failed)?;
    header(&mut input)?;
    let (mut tables, mut segments) = (Tables::default(), Segments::new());
    // Whether the heap has begun, and whether it has ended.
    let (mut has_heap, mut is_whole) = (false, false);
    while !input.is_over()? {
        let (tag, _time, length) = (input.number(1)?, input.number(4)?, input.number(4)?);
        let end = input.position() + length;
        match tag {
            HEAP | SEGMENT if is_whole => return Err(input.corrupt("a second heap follows")),
            HEAP | SEGMENT => {
                segments.read(&mut input, end)?;
                (has_heap, is_whole) = (true, tag == HEAP);
            }
            END => is_whole = true,
            NAME | LOAD_CLASS | FRAME | TRACE => tables.read(&mut input, tag, length)?,
            _ if IGNORED.contains(&tag) => input.skip(length)?,
            _ => return Err(input.corrupt(format!("no record has the tag {tag:#04x}"))),
        }
        if input.position() != end {
            return Err(input.corrupt("a record is not as long as it says"));
        }
    }
    if !has_heap || !is_whole {
        let (part, length) = (if has_heap { "end" } else { "start" }, input.position());
        return Err(Flaw::Damaged(format!(
            "the dump is truncated: it ends after {length} bytes, before the {part} of its heap"
        )));
    }
    segments.place_early(&input)?;
    tables.finish(segments, input)
}

fn header(input: &mut Input) -> Outcome<()> {
    let version = input.take(VERSIONS[0].len())?;
    if !VERSIONS.contains(&version) {
        let found = version[..version.len() - 1].escape_ascii();
        return Err(Flaw::Damaged(format!(
            "its format is `{found}`, and only 1.0.1 and 1.0.2 are read"
        )));
    }
    input.id_bytes = match input.number(4)? {
        bytes @ (4 | 8) => bytes as usize,
        bytes => return Err(input.corrupt(format!("its ids have {bytes} bytes, not 4 or 8"))),
    };
    input.skip(8)
}

fn corrupt(what: String) -> Flaw {
    Flaw::Damaged(format!("the dump is corrupt: {what}"))
}

impl Tables {
    fn read(&mut self, input: &mut Input, tag: u64, length: u64) -> Outcome<()> {
        let id_bytes = input.id_bytes as u64;
        match tag {
            NAME => {
                let bytes = length.checked_sub(id_bytes).filter(|&bytes| bytes <= MAX_NAME_BYTES);
                let bytes = bytes.ok_or_else(|| input.corrupt("no name has such a length"))?;
                self.names.insert(input.id()?, modified_utf8(input.take(bytes as usize)?));
            }
            LOAD_CLASS => {
                let (serial, id, _trace) = (input.number(4)?, input.id()?, input.number(4)?);
                self.class_ids.insert(serial, id);
                self.class_names.insert(id, input.id()?);
            }
            FRAME => {
                let (id, method) = (input.id()?, input.id()?);
                input.skip(2 * id_bytes)?;
                self.frames.insert(id, (method, input.number(4)?));
                input.skip(4)?;
            }
            _ => {
                let (serial, _thread, count) =
                    (input.number(4)?, input.number(4)?, input.number(4)?);
                if length != 12 + count * id_bytes {
                    return Err(input.corrupt("a stack trace is not as long as it says"));
                }
                self.traces.insert(serial, (0..count).map(|_| input.id()).collect::<Outcome<_>>()?);
            }
        }
        Ok(())
    }

    fn name(&self, id: u64) -> Outcome<Arc<str>> {
        let name = self.names.get(&id).filter(|name| !name.is_empty());
        name.cloned().ok_or_else(|| corrupt(format!("it lacks the name {id:#x}")))
    }

    fn class(&self, described: &Described) -> Outcome<Class> {
        let unnamed = || corrupt(format!("the class {:#x} has no name", described.id));
        let name = self.name(*self.class_names.get(&described.id).ok_or_else(unnamed)?)?;
        let name = internal_name(&name).ok_or_else(unnamed)?;
        let field = |&(name, basic)| Ok((self.name(name)?, basic));
        Ok(Class {
            superclass: described.superclass,
            fields: described.fields.iter().flatten().map(field).collect::<Outcome<_>>()?,
            is_own: described.has_loader && !JDK_PACKAGES.iter().any(|jdk| name.starts_with(jdk)),
            name,
        })
    }

    fn finish(self, segments: Segments, input: Input) -> Outcome<Store> {
        let Segments { mut store, classes, numbers, statics, roots, threads, deposits, .. } =
            segments;
        store.vault = deposits.close(input)?;
        store.classes = classes.iter().map(|class| self.class(class)).collect::<Outcome<_>>()?;
        for (class, name, basic, cell) in statics {
            store.statics.push(Static { class, name: self.name(name)?, basic, cell });
        }
        let cell_of = store.resolve()?;
        let method = |trace: u64, depth: u64| {
            let frame = self.traces.get(&trace)?.get(depth as usize)?;
            let (name, serial) = self.frames.get(frame)?;
            Some((*numbers.get(self.class_ids.get(serial)?)?, self.names.get(name)?.clone()))
        };
        for (code, keeper) in roots {
            let holder = match keeper {
                Keeper::Other(what) => Holder::Other(what),
                Keeper::Frame { thread, depth } => Holder::Frame {
                    method: threads.get(&thread).and_then(|&(_, trace)| method(trace, depth)),
                    thread: threads.get(&thread).map(|&(code, _)| cell_of(code)),
                },
            };
            store.roots.push(GcRoot { cell: cell_of(code), holder });
        }
        drop(cell_of);
        store.starts = Ranked::new(store.size() / 4, store.cells()).unwrap_or_default();
        Ok(store)
    }
}

/// In class files, a letter beyond 16 bits is two surrogates of three bytes each.
fn modified_utf8(bytes: &[u8]) -> Arc<str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => cesu8::from_java_cesu8(bytes).unwrap_or(String::from_utf8_lossy(bytes)).into(),
    }
}

/// Some writers spell classes as source does: `java.lang.String[]`.
fn internal_name(name: &str) -> Option<String> {
    let (name, slashed) = (name.trim_end_matches("[]"), name.replace('.', "/"));
    let (element, dimensions) = (&slashed[..name.len()], (slashed.len() - name.len()) / 2);
    let primitive = heapwright_jvm::descriptor::PRIMITIVES.iter().find(|known| known.1 == element);
    let whole = match primitive {
        _ if dimensions == 0 => element.into(),
        Some((letter, ..)) => "[".repeat(dimensions) + letter,
        None => format!("{}L{element};", "[".repeat(dimensions)),
    };
    (whole.len() - whole.trim_start_matches('[').len() <= MAX_DIMENSIONS).then_some(whole)
}

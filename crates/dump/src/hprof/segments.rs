//! The records within a dump's heap: roots, classes, instances and arrays.

use rustc_hash::FxHashMap;

use super::input::{Input, number};
use super::store::{Cell, Form, HEADER, Layout, MAX_INLINE, Store};
use super::vault::Deposits;
use super::{Basic, Flaw, Outcome};

const CLASS: u64 = 0x20;
const INSTANCE: u64 = 0x21;
const REFERENCES: u64 = 0x22;
const NUMBERS: u64 = 0x23;

/// No real class has more above it, and a damaged one could be its own superclass.
const MAX_DEPTH: usize = 200;
const MAX_INSTANCE_BYTES: u64 = 1 << 22;
const MAX_STORE_BYTES: usize = 4 * (u32::MAX as usize - 1);

/// The first layouts: an array of each basic type, a static field of each, and a class.
const FIRST_STATIC: usize = Basic::ALL.len();
const MIRROR: usize = 2 * Basic::ALL.len();

/// A class, before names are looked up.
#[derive(Default)]
pub struct Described {
    pub id: u64,
    pub superclass: Option<usize>,
    /// None until its own record has come.
    pub fields: Option<Vec<(u64, Basic)>>,
    pub has_loader: bool,
}

pub enum Keeper {
    Frame { thread: u64, depth: u64 },
    Other(&'static str),
}

#[derive(Default)]
pub struct Segments {
    /// Its references are still codes.
    pub store: Store,
    pub classes: Vec<Described>,
    /// The index of each class, by its id.
    pub numbers: FxHashMap<u64, usize>,
    /// Each with its class and its name.
    pub statics: Vec<(usize, u64, Basic, Cell)>,
    pub roots: Vec<(u32, Keeper)>,
    /// The object and the trace of each thread, by its serial number.
    pub threads: FxHashMap<u64, (u32, u64)>,
    pub deposits: Deposits,
    /// By a class's id, the layout of its instances and the length of their records.
    instances: FxHashMap<u64, (usize, usize)>,
    arrays: FxHashMap<u64, usize>,
    /// Instances that came before their classes, each with its id and that of its class.
    early: Vec<(u64, u64, Vec<u8>)>,
}

fn basic(input: &mut Input) -> Outcome<Basic> {
    let tag = input.number(1)? as u8;
    Basic::of_tag(tag).ok_or_else(|| input.corrupt(format!("no type has the tag {tag}")))
}

/// In the file.
#[inline(always)]
fn width(basic: Basic, id_bytes: usize) -> usize {
    if basic == Basic::Reference { id_bytes } else { basic.bytes() }
}

impl Segments {
    pub fn new() -> Segments {
        let arrays = Basic::ALL.map(|basic| Layout::new(Form::Array(basic), None, []));
        let statics = Basic::ALL.map(|of| Layout::new(Form::Static(of), None, [((0, 0), of)]));
        let mirror = Layout::new(Form::Mirror, None, []);
        let layouts = arrays.into_iter().chain(statics).chain([mirror]).collect();
        // No object is at null, or at `MISSING`.
        let store = Store { layouts, bytes: vec![0; HEADER], ..Store::default() };
        Segments { store, ..Segments::default() }
    }

    pub fn read(&mut self, input: &mut Input, end: u64) -> Outcome<()> {
        while input.position() < end {
            let (tag, id) = (input.number(1)?, input.id()?);
            match tag {
                CLASS..=NUMBERS if id == 0 => return Err(input.corrupt("an object has no id")),
                INSTANCE => self.instance(input, id)?,
                REFERENCES | NUMBERS => self.array(input, id, tag, end)?,
                CLASS => self.class(input, id)?,
                _ => self.root(input, id, tag)?,
            }
            self.store.bytes.resize(self.store.bytes.len().next_multiple_of(4), 0);
            if self.store.bytes.len() > MAX_STORE_BYTES {
                let why = "its objects take more than 16 GiB, which is the most that is read";
                return Err(Flaw::Damaged(why.into()));
            }
        }
        Ok(())
    }

    fn root(&mut self, input: &mut Input, id: u64, tag: u64) -> Outcome<()> {
        let code = self.store.codes.code(id)?;
        let mut other = |what, rest| input.skip(rest).map(|()| Keeper::Other(what));
        let keeper = match tag {
            0x04 | 0x06 => other("a thread's native code", 4)?,
            0x05 | 0xff => other("the JVM itself", 0)?,
            0x07 => other("a lock that is held", 0)?,
            0x01 => input.id().map(|_| Keeper::Other("a global reference of native code"))?,
            0x02 | 0x03 => Keeper::Frame { thread: input.number(4)?, depth: input.number(4)? },
            0x08 => {
                self.threads.insert(input.number(4)?, (code, input.number(4)?));
                Keeper::Other("a running thread")
            }
            _ => return Err(input.corrupt(format!("no part of a heap has the tag {tag:#04x}"))),
        };
        self.roots.push((code, keeper));
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, word: u32) {
        self.store.bytes.extend_from_slice(&word.to_be_bytes());
    }

    #[inline(always)]
    fn begin(&mut self, layout: usize, code: u32) -> Cell {
        self.store.bytes.resize(self.store.bytes.len().next_multiple_of(4), 0);
        let cell = (self.store.bytes.len() / 4) as Cell;
        self.push(layout as u32);
        self.push(code);
        cell
    }

    #[inline(always)]
    fn put(store: &mut Store, basic: Basic, bytes: &[u8]) -> Outcome<()> {
        if basic == Basic::Reference {
            let code = store.codes.code(number(bytes))?;
            store.bytes.extend_from_slice(&code.to_be_bytes());
        } else {
            store.bytes.extend_from_slice(bytes);
        }
        Ok(())
    }

    fn number(&mut self, id: u64) -> usize {
        *self.numbers.entry(id).or_insert_with(|| {
            self.classes.push(Described { id, ..Described::default() });
            self.classes.len() - 1
        })
    }

    fn class(&mut self, input: &mut Input, id: u64) -> Outcome<()> {
        let (_trace, superclass, loader) = (input.number(4)?, input.id()?, input.id()?);
        let (id_bytes, class) = (input.id_bytes, self.number(id));
        let is_new = self.classes[class].fields.is_none();
        input.skip(4 * id_bytes as u64 + 4)?;
        for _ in 0..input.number(2)? {
            let (_index, constant) = (input.number(2)?, basic(input)?);
            input.take(width(constant, id_bytes))?;
        }
        for _ in 0..input.number(2)? {
            let (name, basic) = (input.id()?, basic(input)?);
            let value = input.take(width(basic, id_bytes))?;
            if is_new {
                let cell = self.begin(FIRST_STATIC + basic as usize, self.statics.len() as u32);
                self.statics.push((class, name, basic, cell));
                Segments::put(&mut self.store, basic, value)?;
            }
        }
        let fields = (0..input.number(2)?).map(|_| Ok((input.id()?, basic(input)?)));
        let fields = Some(fields.collect::<Outcome<_>>()?);
        if is_new {
            let superclass = (superclass != 0).then(|| self.number(superclass));
            self.classes[class] = Described { id, superclass, fields, has_loader: loader != 0 };
            let code = self.store.codes.code(id)?;
            self.begin(MIRROR, code);
            self.roots.push((self.store.codes.code(loader)?, Keeper::Other("a loaded class")));
        }
        Ok(())
    }

    /// A class and those above it, if each has been described.
    fn lineage(&self, class: usize) -> Option<Vec<usize>> {
        let all = std::iter::successors(Some(class), |&class| self.classes[class].superclass);
        let all = Vec::from_iter(all.take(MAX_DEPTH));
        let is_described = all.iter().all(|&class| self.classes[class].fields.is_some());
        (is_described && all.len() < MAX_DEPTH).then_some(all)
    }

    #[cold]
    fn lay_out(&mut self, id: u64, id_bytes: usize) -> Option<(usize, usize)> {
        let class = *self.numbers.get(&id)?;
        let fields = self.lineage(class)?.into_iter().flat_map(|class| {
            let fields = self.classes[class].fields.iter().flatten().enumerate();
            fields.map(move |(index, &(_, basic))| ((class, index), basic))
        });
        let layout = Layout::new(Form::Instance, Some(class), fields);
        let length = layout.members.iter().map(|member| width(member.basic, id_bytes)).sum();
        self.store.layouts.push(layout);
        Some(*self.instances.entry(id).or_insert((self.store.layouts.len() - 1, length)))
    }

    #[inline(always)]
    fn instance(&mut self, input: &mut Input, id: u64) -> Outcome<()> {
        let (_trace, class, length) = (input.number(4)?, input.id()?, input.number(4)?);
        if length > MAX_INSTANCE_BYTES {
            return Err(input.corrupt(format!("an instance has {length} bytes")));
        }
        let id_bytes = input.id_bytes;
        let bytes = input.take(length as usize)?;
        if !self.place(id, class, bytes, id_bytes)? {
            self.early.push((id, class, bytes.into()));
        }
        Ok(())
    }

    /// Says whether the class is known yet.
    #[inline(always)]
    fn place(&mut self, id: u64, class: u64, mut bytes: &[u8], id_bytes: usize) -> Outcome<bool> {
        let known = self.instances.get(&class).copied().or_else(|| self.lay_out(class, id_bytes));
        let Some((layout, length)) = known else { return Ok(false) };
        if bytes.len() != length {
            return Err(Flaw::Damaged(format!(
                "the dump is corrupt: the object {id:#x} has {} bytes, and its class has {length}",
                bytes.len()
            )));
        }
        let code = self.store.codes.code(id)?;
        self.begin(layout, code);
        for index in 0..self.store.layouts[layout].members.len() {
            let basic = self.store.layouts[layout].members[index].basic;
            let (value, rest) = bytes.split_at(width(basic, id_bytes));
            Segments::put(&mut self.store, basic, value)?;
            bytes = rest;
        }
        Ok(true)
    }

    /// Once every class has come, places the instances that had to wait.
    pub fn place_early(&mut self, input: &Input) -> Outcome<()> {
        let lacks = |what| Flaw::Damaged(format!("the dump is corrupt: it lacks {what}"));
        let is_cut =
            |&class: &usize| self.classes[class].fields.is_some() && self.lineage(class).is_none();
        if let Some(class) = (0..self.classes.len()).find(is_cut) {
            return Err(lacks(format!("a superclass of the class {:#x}", self.classes[class].id)));
        }
        for (id, class, bytes) in std::mem::take(&mut self.early) {
            if !self.place(id, class, &bytes, input.id_bytes)? {
                return Err(lacks(format!("the class of the object {id:#x}")));
            }
        }
        self.store.bytes.resize(self.store.bytes.len().next_multiple_of(4), 0);
        Ok(())
    }

    fn array(&mut self, input: &mut Input, id: u64, tag: u64, end: u64) -> Outcome<()> {
        let (_trace, length) = (input.number(4)?, input.number(4)?);
        let (basic, layout) = match tag {
            REFERENCES => (Basic::Reference, self.array_layout(input.id()?)),
            _ => basic(input).map(|basic| (basic, basic as usize))?,
        };
        let width = width(basic, input.id_bytes);
        let bytes = length * width as u64;
        if input.position() + bytes > end {
            return Err(input.corrupt("an array is longer than the record that holds it"));
        }
        let code = self.store.codes.code(id)?;
        let cell = self.begin(layout, code);
        self.push(length as u32);
        if basic == Basic::Reference {
            input.pieces(bytes, |piece| {
                piece.chunks(width).try_for_each(|id| Segments::put(&mut self.store, basic, id))
            })
        } else if bytes > MAX_INLINE {
            let offset = self.deposits.take(input, bytes)?;
            self.store.long_arrays.push(cell);
            Segments::put(&mut self.store, Basic::Long, &offset.to_be_bytes())
        } else {
            Segments::put(&mut self.store, basic, input.take(bytes as usize)?)
        }
    }

    fn array_layout(&mut self, id: u64) -> usize {
        let class = self.number(id);
        *self.arrays.entry(id).or_insert_with(|| {
            self.store.layouts.push(Layout::new(Form::Array(Basic::Reference), Some(class), []));
            self.store.layouts.len() - 1
        })
    }
}

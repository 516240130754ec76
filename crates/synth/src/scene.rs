//! A state between two calls: what the client holds, all that this reaches, and what is known of the
//! numbers there.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use heapwright_heap::{TypeId, address};
use heapwright_logic::{Int, Projection};
use heapwright_machine::ir::Tag;
use heapwright_symbolic::{Cell, End, Origin, Outcome};
use heapwright_verify::{Pointer, Walk};

use crate::api::ClassId;

/// Unknowns are numbered in the order in which they come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    /// The address of a global is one too.
    Number(i64),
    Unknown(u32),
    /// So many bytes from an object's start, and perhaps an unknown more, as for a tag.
    Pointer {
        object: u32,
        offset: i64,
        unknown: Option<u32>,
    },
    /// A reference to a box of this class that holds an unknown. Below its range, it is null.
    Box(u32, TypeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub bit: i32,
    pub width: u8,
    pub shift: u8,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub tag: Tag,
    pub bytes: Range<i32>,
    pub is_live: bool,
    pub is_zeroed: bool,
    /// Where its slots end among those of the shape.
    pub end: u32,
}

/// States that differ only in addresses, and in what is known of their unknowns, have one shape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub handles: Vec<(ClassId, Content)>,
    /// The globals that calls have changed, by their addresses.
    pub globals: Vec<(u64, Vec<Slot>)>,
    pub blocks: Vec<Block>,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub shape: &'a Shape,
    pub facts: &'a Projection,
    /// No call has been made.
    pub is_first: bool,
}

/// A scene on a path. Its blocks are the path's first objects.
pub struct Loaded {
    pub unknowns: Vec<Int>,
    pub handles: Vec<(ClassId, Int)>,
}

impl Shape {
    /// It leaves out tags and the addresses of globals, which differ from run to run.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        let steady = |content: Content| match content {
            Content::Number(number) if address::split(number as u64).is_some() => {
                Content::Number(1)
            }
            Content::Box(unknown, _) => Content::Unknown(unknown),
            other => other,
        };
        self.handles
            .iter()
            .for_each(|&(class, content)| (class, steady(content)).hash(&mut hasher));
        self.blocks.iter().for_each(|block| (&block.bytes, block.end).hash(&mut hasher));
        self.slots.iter().for_each(|slot| (slot.bit, steady(slot.content)).hash(&mut hasher));
        hasher.finish()
    }

    pub fn count(&self, class: ClassId) -> usize {
        self.handles.iter().filter(|handle| handle.0 == class).count()
    }

    /// The most objects of one class, or in C of one size.
    pub fn largest_class(&self) -> usize {
        let kind = |block: &Block| (block.tag, if block.tag == 0 { block.bytes.len() } else { 0 });
        let mut kinds = Vec::from_iter(self.blocks.iter().filter(|block| block.is_live).map(kind));
        kinds.sort_unstable();
        kinds.chunk_by(|a, b| a == b).map(<[_]>::len).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> usize {
        let globals: usize = self.globals.iter().map(|global| size_of_val(&global.1[..])).sum();
        size_of::<Shape>() + size_of_val(&self.blocks[..]) + size_of_val(&self.slots[..]) + globals
    }
}

impl Scene<'_> {
    /// Puts it on a path that has just begun.
    pub fn load(self, walk: &mut Walk) -> Outcome<Loaded> {
        let (shape, unknowns) = (self.shape, walk.logic().embody(self.facts)?);
        walk.inherited = Some(shape.blocks.len());
        walk.data.extend(unknowns.iter().filter(|unknown| unknown.literal().is_none()));
        for block in &shape.blocks {
            let memory = &mut walk.state().memory;
            let id = memory.allocate(block.bytes.end.into(), Origin::Allocated, block.tag)?;
            (memory[id].bytes.start, memory[id].is_live, memory[id].is_zeroed) =
                (block.bytes.start.into(), block.is_live, block.is_zeroed);
        }
        let mut boxes = vec![None; unknowns.len()];
        let mut term = |walk: &mut Walk, content: Content| {
            Ok::<_, End>(match content {
                Content::Number(number) => number.into(),
                Content::Unknown(index) => unknowns[index as usize],
                Content::Pointer { object, offset, unknown } => {
                    let start = walk.address_of(object as usize).offset() + i128::from(offset);
                    walk.logic()
                        .add(unknown.map_or(Int::ZERO, |index| unknowns[index as usize]), start)
                }
                Content::Box(index, _) if let Some(known) = boxes[index as usize] => known,
                Content::Box(index, class) => {
                    let number = Some(unknowns[index as usize]);
                    *boxes[index as usize]
                        .insert(walk.make_pointer(Pointer { number, ..Pointer::to(class) })?)
                }
            })
        };
        let handles =
            shape.handles.iter().map(|&(class, content)| Ok((class, term(walk, content)?)));
        let handles = handles.collect::<Outcome<_>>()?;
        let mut fill = |walk: &mut Walk, object: usize, slots: &[Slot]| {
            for &Slot { bit, width, shift, content } in slots {
                let value = term(walk, content)?;
                walk.state().memory[object].initial.push(Cell {
                    bit: bit.into(),
                    width: width.into(),
                    shift,
                    value,
                });
            }
            Ok::<_, End>(())
        };
        let mut start = 0;
        for (object, block) in shape.blocks.iter().enumerate() {
            fill(
                walk,
                object,
                &shape.slots[std::mem::replace(&mut start, block.end as usize)..block.end as usize],
            )?;
        }
        for (address, slots) in &shape.globals {
            let (object, _) = walk.state().locate(*address).ok_or(End::Unsure)?;
            fill(walk, object, slots)?;
        }
        Ok(Loaded { unknowns, handles })
    }
}

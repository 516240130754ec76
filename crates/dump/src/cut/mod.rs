//! Cuts the objects that some roots reach out of a dump, into an instance of their own.

mod assemble;
mod guess;
mod links;
mod search;

use heapwright_heap::address::{self, MAX_OBJECTS};
use heapwright_heap::{Instance, Kind, Root, Schema, TypeId, snapshot};

use crate::debug::location::Storage;
use crate::reader::{Code, Dump, Reader, State};
use crate::roots::Argument;
use search::Search;

/// A part of a dump as an ordinary heap. A pointer to anything outside it keeps its raw value.
#[derive(Clone, Debug)]
pub struct Cut {
    /// The shape file's symbols, then the other globals and functions that were reached.
    pub schema: Schema,
    pub roots: Vec<Root>,
    /// Its arguments are the roots' values. Objects are in the order found, nearest first.
    pub instance: Instance,
    /// Where each object is in the dump; zero for a symbol that is nowhere.
    pub addresses: Vec<u64>,
    /// Pointers that were not followed, because the heap was full.
    pub unfollowed: usize,
    /// Objects of which only the first 8 MiB are kept.
    pub shortened: usize,
}

impl Cut {
    /// As a snapshot that defines its own types. None if some of it was left out.
    pub fn snapshot(mut self) -> Option<Vec<u8>> {
        // Views belong to a shape file, which declares them again.
        for ty in self.schema.types.ids() {
            if let Kind::Record { views, .. } = &mut self.schema.types.get_mut(ty).kind {
                views.clear();
            }
        }
        let types = snapshot::definitions(&self.schema.types, &self.instance.heap, &self.roots);
        let (mut writer, mut line) = (snapshot::Writer::new(&self.schema, &self.roots), Vec::new());
        writer.line(&self.instance, &[("types", types)], &mut line);
        (self.unfollowed + self.shortened == 0).then_some(line)
    }
}

/// Something that is known to be an object.
#[derive(Clone, Copy, Debug)]
pub struct Seed {
    pub address: u64,
    /// Its type, or that of its elements.
    pub ty: TypeId,
    /// Its size, where that need not be guessed.
    pub bytes: Option<u64>,
}

/// How far a cut goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Up to this many objects: the seeds, what they lead to, and then what the roots lead to.
    Nearest(usize),
    /// The seeds, and the freed blocks that they point to.
    Seeds,
}

impl Reader {
    /// Everything that these roots reach. A snapshot is whole under its own roots.
    ///
    /// A pointer's type says what it points to. The size of a `malloc` block tells an array from
    /// one object, and finds the struct around an intrusive link.
    pub fn cut(&mut self, dump: &Dump, roots: &[Argument]) -> Cut {
        match &dump.state {
            State::Snapshot(whole) if whole.roots.iter().eq(roots.iter().map(|r| &r.root)) => Cut {
                schema: Schema { types: self.types().clone(), symbols: whole.symbols.clone() },
                roots: whole.roots.clone(),
                instance: whole.instance.clone(),
                addresses: (0..whole.instance.heap.objects.len()).map(address::of).collect(),
                unfollowed: 0,
                shortened: 0,
            },
            _ => self.cut_around(dump, roots, &[], Reach::Nearest(MAX_OBJECTS)),
        }
    }

    pub fn cut_around(
        &mut self,
        dump: &Dump,
        roots: &[Argument],
        seeds: &[Seed],
        reach: Reach,
    ) -> Cut {
        if let Some(objects) = dump.memory().objects() {
            let schema = Schema { types: self.types().clone(), symbols: self.symbols.clone() };
            let (heap, places) = ((dump.memory(), objects), self.symbol_addresses(dump));
            return crate::java::cut::cut(heap, schema, &places, (roots, seeds), reach);
        }
        if let (State::Core(_), Code::Linked(linked)) = (&dump.state, &mut self.code) {
            linked.convert_all();
        }
        let text = self.program().type_named("char").ok().flatten();
        let (variables, places) = (self.variables(dump), self.symbol_addresses(dump));
        let variables = variables.iter().filter_map(|variable| match variable.storage {
            Storage::At(address) => Some((address, variable.ty)),
            _ => None,
        });
        let guesser = guess::Guesser::new(dump.memory(), self.types(), variables.collect(), text);
        let most = match reach {
            Reach::Nearest(most) => most,
            Reach::Seeds => MAX_OBJECTS,
        };
        let mut search = Search::new(guesser, most.min(MAX_OBJECTS - self.symbols.len()), reach);
        search.start(seeds.iter().copied());
        if reach != Reach::Seeds {
            search.start(roots.iter().filter_map(|Argument { root, value, .. }| {
                Some(Seed {
                    address: *value as u64,
                    ty: self.types().pointee(root.ty)?,
                    bytes: None,
                })
            }));
        }
        let schema = Schema { types: self.types().clone(), symbols: self.symbols.clone() };
        assemble::assemble(dump.memory(), schema, &places, search.finish(), roots)
    }
}

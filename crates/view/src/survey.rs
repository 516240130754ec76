//! One heap, with all that is known of it before it is folded.

use heapwright_dump::{Argument, Cut, Dump, Home, Reader, Refusal};
use heapwright_heap::{Budget, Halt, Heap, Object, Types, address};
use heapwright_recognise::{Family, Links, Recognition, recognise};
use heapwright_report::words::counted;

use crate::changes::Changes;
use crate::faults::Fault;
use crate::forest::Forest;
use crate::pools;
use crate::regions::{self, Regions, Shapes};

pub struct Survey {
    pub name: String,
    /// What was left out, or could not be tried.
    pub notes: Vec<String>,
    pub(crate) cut: Cut,
    pub(crate) has_addresses: bool,
    pub(crate) found: Recognition,
    pub(crate) forest: Forest,
    pub(crate) regions: Regions,
    /// Those that the shape file shows.
    pub(crate) faults: Vec<Fault>,
    pub(crate) changes: Option<Changes>,
    /// Each object that is somewhere, in order of address.
    by_address: Vec<u32>,
}

impl Survey {
    /// The values of these expressions, or else of the heap's variables. Those that live longest
    /// come first, since a structure is best seen from them and not from a cursor into it.
    pub fn roots(
        reader: &mut Reader,
        dump: &Dump,
        texts: &[String],
    ) -> Result<Vec<Argument>, Refusal> {
        let mut roots = reader.roots(dump, texts)?;
        if texts.is_empty() && dump.has_real_addresses() {
            let lifetimes: rustc_hash::FxHashMap<String, usize> = reader
                .variables(dump)
                .iter()
                .map(|v| (v.expression(), lifetime(&v.home)))
                .collect();
            let lifetime = |root: &Argument| lifetimes.get(root.root.name.trim_start_matches('&'));
            roots.sort_by_key(|root| std::cmp::Reverse(lifetime(root).copied()));
        }
        Ok(roots)
    }

    pub fn take(reader: &mut Reader, dump: &Dump, roots: &[Argument]) -> Survey {
        let mut cut = reader.cut(dump, roots);
        if dump.has_real_addresses() {
            pools::split(&mut cut);
        }
        let mut found = recognise(&cut.schema, &cut.instance.heap);
        let mut notes: Vec<String> = dump.warnings.iter().map(|why| why.message.clone()).collect();
        if cut.unfollowed > 0 {
            let (pointers, objects) = (counted(cut.unfollowed, "pointer"), cut.addresses.len());
            notes.push(format!("{pointers} not followed, after {}", counted(objects, "object")));
            // Such a pointer looks wild, and the links that would have answered are missing.
            found.flaws.retain(|flaw| flaw.target.is_some());
        }
        if cut.shortened > 0 {
            notes.push(format!("{} cut short at 8 MiB", counted(cut.shortened, "object")));
        }
        let mut by_address: Vec<u32> = (0..cut.addresses.len() as u32).collect();
        by_address.sort_unstable_by_key(|&object| cut.addresses[object as usize]);
        let regions = Regions::default();
        Survey {
            name: dump.name.clone(),
            notes,
            forest: Forest::grow(&cut, &found, &regions),
            has_addresses: dump.has_real_addresses(),
            cut,
            found,
            regions,
            faults: Vec::new(),
            changes: None,
            by_address,
        }
    }

    /// Finds the instances of a shape file's predicates and patterns, and of the JDK's collections.
    pub fn apply(
        &mut self,
        shapes: Option<&Shapes>,
        heap: (&mut Reader, &Dump),
        budget: &Budget,
    ) -> Result<(), Halt> {
        if shapes.is_none() && !self.types().is_java() {
            return Ok(());
        }
        regions::find(shapes, self, heap, budget)?;
        self.forest = Forest::grow(&self.cut, &self.found, &self.regions);
        Ok(())
    }

    /// Marks what differs from the heap before it in a series.
    pub fn compare(&mut self, before: Option<&Survey>) {
        self.changes = before.map(|before| Changes::between(before, self));
    }

    /// How many objects have a box, or are in a group. Strings are shown in their holders.
    pub fn objects(&self) -> usize {
        self.forest.order.len()
    }

    pub(crate) fn types(&self) -> &Types {
        &self.cut.schema.types
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.cut.instance.heap
    }

    pub(crate) fn object(&self, object: u32) -> &Object {
        &self.heap().objects[object as usize]
    }

    pub(crate) fn links(&self) -> &Links {
        &self.found.links
    }

    /// The family of the structure in which an object hangs.
    pub(crate) fn family(&self, object: u32) -> Option<&Family> {
        let structure =
            self.found.structures.get(self.forest.structure[object as usize] as usize)?;
        Some(&self.found.families[structure.family])
    }

    /// The roots that point to an object, each with its name.
    pub(crate) fn pins(&self) -> impl Iterator<Item = (&str, u32)> {
        pins(&self.cut).filter(|&(_, object)| self.forest.is_shown[object as usize])
    }

    /// The object that holds an address of the dump, and the offset in it.
    pub(crate) fn locate(&self, address: u64) -> Option<(u32, u64)> {
        let start = |object: u32| self.cut.addresses[object as usize];
        let after = self.by_address.partition_point(|&object| start(object) <= address);
        let object = *self.by_address[..after].last()?;
        let offset = address - start(object);
        (offset < self.object(object).size.max(1).into()).then_some((object, offset))
    }

    /// A word as the dump has it.
    pub(crate) fn original(&self, word: u64) -> u64 {
        self.heap().locate(word & address::MASK).map_or(word, |(object, _)| {
            word.wrapping_sub(address::of(object)).wrapping_add(self.cut.addresses[object])
        })
    }
}

fn lifetime(home: &Home) -> usize {
    match home {
        Home::Frame { depth, .. } => *depth,
        _ => usize::MAX,
    }
}

pub(crate) fn pins(cut: &Cut) -> impl Iterator<Item = (&str, u32)> {
    cut.roots.iter().zip(&cut.instance.args).filter_map(|(root, &value)| {
        let (object, _) = cut.instance.heap.locate(value as u64 & address::MASK)?;
        Some((&*root.name, object as u32))
    })
}

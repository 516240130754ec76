//! Lets a runtime's natives work on a path's memory. What they read is given each of its values.

use heapwright_logic::Int;
use heapwright_machine::ir::Tag;
use heapwright_machine::{Access, Fault, Objects, Reading, Stop};

use crate::access::{self, View};
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::memory::{ObjectId, Origin};
use crate::numbers;
use crate::state::State;

pub struct Lent<'h, H> {
    pub host: &'h mut H,
    pub view: View,
    /// What a native was told of as a stop.
    pub end: Option<End>,
}

impl State<'_> {
    /// The object that a reference leads to.
    pub(crate) fn referent(&mut self, address: u64) -> Outcome<ObjectId> {
        let access =
            Access { address, bytes: 0, write: false, demand: 0, usage: Default::default() };
        self.locate(address).map(|(id, _)| id).ok_or_else(|| Fault::Null(access).into())
    }

    pub fn make(&mut self, size: i128, tag: Tag) -> Outcome<ObjectId> {
        let id = self.memory.allocate(size, Origin::Allocated, tag)?;
        self.memory[id].is_zeroed = true;
        Ok(id)
    }
}

pub fn known<'p>(host: &mut impl Host<'p>, term: Int, what: &str) -> Outcome<i128> {
    let term = numbers::number(host, term)?;
    host.state().number(term, what)
}

impl<'p, H: Host<'p>> Lent<'_, H> {
    fn lend<T>(&mut self, work: impl FnOnce(&mut H) -> Outcome<T>) -> Result<T, Stop> {
        work(self.host).map_err(|end| {
            self.end = Some(end);
            Stop::OutOfFuel
        })
    }
}

impl<'p, H: Host<'p>> Reading for Lent<'_, H> {
    fn tag(&mut self, address: u64) -> Result<Tag, Stop> {
        self.lend(|host| host.state().referent(address).map(|id| host.state().memory[id].tag))
    }

    fn size(&mut self, address: u64) -> Result<u64, Stop> {
        self.lend(|host| {
            let id = host.state().referent(address)?;
            host.state().fix_size(id).map(|size| size as u64)
        })
    }

    fn need(&mut self, address: u64, bytes: u8) -> Result<u64, Stop> {
        let view = self.view;
        self.lend(|host| {
            let value = access::load(host, address, bytes, view)?;
            known(host, value, "a number for a native method").map(|known| known as u64)
        })
    }
}

impl<'p, H: Host<'p>> Objects for Lent<'_, H> {
    fn store(&mut self, address: u64, bytes: u8, bits: u64) -> Result<(), Stop> {
        self.lend(|host| access::store(host, address, bytes, Int::from(bits as i64)))
    }

    fn make(&mut self, size: u64, tag: Tag) -> Result<u64, Stop> {
        self.lend(|host| {
            host.state().make(size.into(), tag).map(|id| host.state().memory[id].address)
        })
    }

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Stop> {
        let view = self.view;
        self.lend(|host| access::copy(host, destination, source, size, view))
    }
}

//! A machine between two calls, with the structures that the caller holds; and one call in it.

use std::rc::Rc;
use std::sync::PoisonError;

use heapwright_heap::{Heap, Instance};
use heapwright_machine::{Image, Machine, State, Stop, Value};
use heapwright_shape::ir::LocalId;
use heapwright_shape::{FailureKind, PureFunctions};

use crate::counters::Counter;
use crate::decisions::Decisions;
use crate::error::Error;
use crate::invoke::FUEL;
use crate::roles::{ClassId, Supply};
use crate::search::{Library, Search};

/// Something that the caller holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub class: ClassId,
    pub address: u64,
    /// It is no structure, but an object that one has let go.
    pub loose: bool,
}

/// The world as predicates see it. The instance's arguments are the handles.
#[derive(Clone)]
pub struct Scene {
    pub instance: Instance,
    pub image: Image,
    pub handles: Vec<Handle>,
    /// What each handle says that its size is, where a class without contracts can.
    pub sizes: Vec<Option<u32>>,
}

impl Scene {
    /// The size of all that is held, as far as structures measure themselves.
    pub fn measured(&self) -> u32 {
        self.sizes.iter().flatten().fold(0, |sum, &size| sum.saturating_add(size))
    }

    /// The handles of a class, as addresses of the instance.
    pub fn held(&self, class: ClassId, loose: bool) -> impl Iterator<Item = i128> {
        let all = self.handles.iter().zip(&self.instance.args);
        all.filter(move |(of, _)| (of.class, of.loose) == (class, loose)).map(|(_, &at)| at)
    }
}

/// One way to call an op in a scene. Its new objects are numbered after the scene's.
#[derive(Clone, Debug)]
pub struct Choice {
    pub op: usize,
    pub params: Vec<i128>,
    pub arguments: Vec<i128>,
    pub new: Heap,
    pub size: u32,
}

impl Choice {
    /// The op's input: the scene with the new objects, and the parameters.
    pub fn input(&self, scene: &Scene) -> Instance {
        let mut heap = scene.instance.heap.clone();
        for object in &self.new.objects {
            let index = heap.allocate(object.ty, object.size);
            let words = heap.objects[index].words();
            heap.words[words].copy_from_slice(&self.new.words[object.words()]);
        }
        Instance { heap, args: self.params.clone() }
    }
}

/// Why a call gave no state.
#[derive(Clone, Debug, PartialEq)]
pub enum Mishap {
    /// `how` is a clause, with the line. The real code need not stop where it is `quiet`.
    Crash { kind: FailureKind, how: String, quiet: bool },
    /// A noun phrase, with the line.
    NotModelled(String),
}

/// An exception that the caller catches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thrown {
    /// By this one of the op's `throws`.
    Expected(usize),
    /// Without contracts, it says that the call is not allowed.
    Refusal,
}

/// A call that has returned, or thrown what it may.
pub struct Return {
    /// The scene's objects, and then the choice's.
    pub image: Image,
    /// As the language reads it, but a pointer is the machine's address.
    pub result: Option<i128>,
    pub thrown: Option<Thrown>,
    /// Objects from this one on were made by the call.
    pub first_made: usize,
    /// What the caller may go on to hold. There are several where it has no room for all.
    pub holdings: Vec<Vec<Handle>>,
}

pub struct World<'a> {
    pub library: &'a Library,
    pub machine: Machine<'a>,
    pub handles: Vec<Handle>,
    symbols: Image,
    /// How many decisions of one call fork.
    pub forks: usize,
    pub pure: &'a dyn PureFunctions,
    /// The fields that its states leave out.
    pub counters: Rc<[Counter]>,
    pub keeps_loose: bool,
}

impl<'a> World<'a> {
    pub fn new(search: Search<'a>, keeps_loose: bool) -> Result<Self, Error> {
        let Search { library, pure, limits, .. } = search;
        let mut machine = Machine::new(&library.program)?;
        let symbols = machine.symbols(&library.relaxed.schema)?;
        let (handles, forks) = (Vec::new(), limits.choices as usize);
        let counters = library.counters.lock().unwrap_or_else(PoisonError::into_inner);
        let counters = counters.as_deref().unwrap_or_default().into();
        Ok(World { library, machine, handles, symbols, forks, pure, counters, keeps_loose })
    }

    pub fn reset(&mut self) {
        self.machine.reset();
        self.handles.clear();
    }

    pub fn capture(&self) -> State {
        let label = |handle: &Handle| 2 * handle.class as u64 + u64::from(handle.loose);
        let roots = self.handles.iter().flat_map(|handle| [handle.address, label(handle)]);
        self.machine.capture(&roots.map(Value::of).collect::<Vec<_>>()).0
    }

    pub fn restore(&mut self, state: &State) -> Result<(), Error> {
        let handle = |pair: &[Value]| {
            let (address, label) = (pair[0].bits, pair[1].bits);
            Handle { class: label as usize / 2, address, loose: label % 2 == 1 }
        };
        self.handles = self.machine.restore(state)?.chunks(2).map(handle).collect();
        Ok(())
    }

    /// Its objects are numbered in the same way wherever the machine has put them.
    pub fn scene(&mut self) -> Scene {
        let roots: Vec<Value> = self.handles.iter().map(|held| Value::of(held.address)).collect();
        let mut image = self.symbols.clone();
        let instance = self.machine.export(&self.library.relaxed.schema, &mut image, &roots);
        let measured = self.library.measure.map(|_| roots.iter().map(|&root| self.measure(root)));
        let sizes = measured.into_iter().flatten().collect();
        Scene { instance, image, handles: self.handles.clone(), sizes }
    }

    fn measure(&mut self, structure: Value) -> Option<u32> {
        let (machine, function) = (&mut self.machine, self.library.measure?);
        let (start, fuel) = (machine.mark(), std::mem::replace(&mut machine.fuel, FUEL));
        let returns =
            machine.call(function, &[structure]).is_ok() && machine.run() == Stop::Returned;
        let size = machine.result().known().filter(|_| returns);
        machine.undo(start);
        machine.fuel = fuel;
        size?.try_into().ok()
    }

    /// Makes the new objects and the call. The handles are left for the caller to replace.
    pub fn call(
        &mut self,
        scene: &Scene,
        choice: &Choice,
        decisions: &mut Decisions,
    ) -> Result<Return, Mishap> {
        let role = &self.library.roles.ops[choice.op];
        let before = role.may_only_look.then(|| self.capture());
        let image = self.place(scene, &choice.new).map_err(|stop| self.mishap(stop))?;
        let first_made = self.machine.memory.object_count();
        let (result, thrown) = match self.run(&image, choice, decisions) {
            Ok(result) => (result, None),
            Err(stop) => {
                let thrown = self.catch(&stop, scene, choice).ok_or_else(|| self.mishap(stop))?;
                (self.library.relaxed.ops[choice.op].call.result.map(|_| 0), Some(thrown))
            }
        };
        let holdings = match before {
            Some(state) if !self.handles.is_empty() && state == self.capture() => {
                vec![self.handles.clone()]
            }
            _ => self.holdings(choice, &image, result),
        };
        Ok(Return { image, result, thrown, first_made, holdings })
    }

    /// The handles that the op did not take, and then those that it gives.
    fn holdings(&self, choice: &Choice, image: &Image, result: Option<i128>) -> Vec<Vec<Handle>> {
        let (roles, memory) = (&self.library.roles, &self.machine.memory);
        let role = &roles.ops[choice.op];
        let address = |local: LocalId| match choice.params.get(local) {
            Some(&param) => image.translate(param as u64),
            None => result.unwrap_or(0) as u64,
        };
        let is_taken = |handle: &Handle| {
            let mut params = role.params.iter().enumerate();
            params.any(|(param, supply)| {
                matches!(supply, Supply::Structure { .. } | Supply::Loose(_))
                    && address(param) == handle.address
            })
        };
        let mut held: Vec<Handle> = self.handles.iter().copied().filter(|h| !is_taken(h)).collect();
        let released = role.releases.iter().filter(|&&(_, class)| roles.is_lent(class));
        let released = released.filter(|_| self.keeps_loose).map(|pair| (pair, true));
        for (&(local, class), loose) in role.gives.iter().map(|pair| (pair, false)).chain(released)
        {
            let address = address(local);
            let is_live = memory.extent(address).is_some_and(|extent| extent.live);
            if is_live && held.iter().all(|handle| handle.address != address) {
                // One object that was let go stands for all of them.
                held.retain(|handle| !(loose && handle.loose));
                held.push(Handle { class, address, loose });
            }
        }
        held.retain(|handle| memory.extent(handle.address).is_some_and(|extent| extent.live));
        held.sort_by_key(|handle| (handle.loose, handle.class));
        self.within_room(held)
    }

    /// Every way to drop structures until each class has no more than its room.
    fn within_room(&self, held: Vec<Handle>) -> Vec<Vec<Handle>> {
        let places = |class| {
            let held = &held;
            (0..held.len()).filter(move |&at| (held[at].class, held[at].loose) == (class, false))
        };
        let mut classes = self.library.roles.classes.iter().enumerate();
        let Some((crowded, _)) = classes.find(|(id, class)| places(*id).count() > class.room)
        else {
            return vec![held];
        };
        let without = |at: usize| self.within_room([&held[..at], &held[at + 1..]].concat());
        places(crowded).flat_map(without).collect()
    }
}

//! A machine between two calls, with the structures that the caller holds; and one call in it.

use heapwright_heap::{Heap, Instance, Kind, TypeId, address};
use heapwright_machine::{Class, Fault, Image, Machine, State, Stop, Value};
use heapwright_report::words::nearby;
use heapwright_shape::FailureKind;
use heapwright_shape::ir::LocalId;

use crate::decisions::Decisions;
use crate::error::Error;
use crate::roles::{ClassId, Supply};
use crate::search::Library;

/// A call that makes more jumps than this is taken not to return.
const FUEL: u64 = 1 << 26;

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
}

impl Scene {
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

/// A call that has returned.
pub struct Return {
    /// The scene's objects, and then the choice's.
    pub image: Image,
    /// As the language reads it, but a pointer is the machine's address.
    pub result: Option<i128>,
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
    forks: usize,
    pub keeps_loose: bool,
}

impl<'a> World<'a> {
    pub fn new(library: &'a Library, forks: u32, keeps_loose: bool) -> Result<Self, Error> {
        let mut machine = Machine::new(&library.program)?;
        let symbols = machine.symbols(&library.relaxed.schema)?;
        let (handles, forks) = (Vec::new(), forks as usize);
        Ok(World { library, machine, handles, symbols, forks, keeps_loose })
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
    pub fn scene(&self) -> Scene {
        let roots: Vec<Value> = self.handles.iter().map(|held| Value::of(held.address)).collect();
        let mut image = self.symbols.clone();
        let instance = self.machine.export(&self.library.relaxed.schema, &mut image, &roots);
        Scene { instance, image, handles: self.handles.clone() }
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
        let result = self.run(&image, choice, decisions).map_err(|stop| self.mishap(stop))?;
        let holdings = match before {
            Some(state) if !self.handles.is_empty() && state == self.capture() => {
                vec![self.handles.clone()]
            }
            _ => self.holdings(choice, &image, result),
        };
        Ok(Return { image, result, first_made, holdings })
    }

    /// How many ordinary calls the last one was worth.
    pub fn effort(&self) -> u64 {
        const JUMPS: u64 = 1 << 13;
        1 + FUEL.saturating_sub(self.machine.fuel) / JUMPS
    }

    fn place(&mut self, scene: &Scene, new: &Heap) -> Result<Image, Stop> {
        let (memory, mut image) = (&mut self.machine.memory, scene.image.clone());
        let first = memory.object_count();
        image.addresses.extend((first..first + new.objects.len()).map(address::of));
        for object in &new.objects {
            memory.allocate(object.size.into(), Class::Allocated, Value::default())?;
            for (to, &word) in memory.newest_words().iter_mut().zip(&new.words[object.words()]) {
                *to = Value::of(image.translate(word));
            }
        }
        Ok(image)
    }

    /// Scalars cross in 64 bits, floats as doubles.
    fn is_float(&self, ty: TypeId) -> bool {
        self.library.relaxed.schema.types[ty].kind == Kind::Float
    }

    fn run(
        &mut self,
        image: &Image,
        choice: &Choice,
        decisions: &mut Decisions,
    ) -> Result<Option<i128>, Stop> {
        let entry = &self.library.entries[choice.op];
        let argument = |&(index, ty): &(usize, Option<TypeId>)| match ty {
            Some(ty) if self.is_float(ty) => Value::of((choice.arguments[index] as f64).to_bits()),
            _ => Value::of(image.translate(choice.arguments[index] as u64)),
        };
        let arguments: Vec<Value> = entry.arguments.iter().map(argument).collect();
        self.machine.fuel = FUEL;
        self.machine.call(entry.function, &arguments)?;
        for turn in 0.. {
            match self.machine.run() {
                Stop::Returned => {
                    decisions.taken.truncate(turn);
                    break;
                }
                Stop::Intercepted(function) => {
                    let chosen = self.library.chosen.iter().find(|(known, _)| *known == function);
                    let choose = &self.library.relaxed.choices[chosen.map_or(0, |found| found.1)];
                    let ways = choose.values.len() as u32;
                    let value = choose.values[decisions.decide(turn, ways, turn < self.forks)];
                    self.answer(choose.function.result, value)?;
                }
                stop => return Err(stop),
            }
        }
        let result = self.library.relaxed.ops[choice.op].call.result;
        result.map(|(_, ty)| self.result(ty)).transpose()
    }

    fn answer(&mut self, ty: TypeId, value: i128) -> Result<(), Stop> {
        /// What a decision costs, so that a loop on them ends before they fill the memory.
        const COST: u64 = 64;
        self.machine.fuel = self.machine.fuel.checked_sub(COST).ok_or(Stop::OutOfFuel)?;
        let scalar = self.library.relaxed.schema.types.scalar(ty, 0, None);
        let spare = scalar.map_or(0, |scalar| 64 - scalar.width);
        let bits = scalar.map_or(0, |scalar| scalar.encode(value));
        self.machine.answer(Value::of(((bits << spare) as i64 >> spare) as u64));
        Ok(())
    }

    fn result(&self, ty: TypeId) -> Result<i128, Stop> {
        let bits = self.machine.result().known().ok_or(Fault::Uninitialised)?;
        Ok(match self.library.relaxed.schema.types[ty].kind {
            Kind::Float if f64::from_bits(bits).fract() != 0.0 => {
                return Err(Stop::NotModelled("a float that is not a whole number".into()));
            }
            Kind::Float => f64::from_bits(bits) as i128,
            Kind::Int { signed: true } | Kind::Enum { signed: true, .. } => (bits as i64).into(),
            _ => bits.into(),
        })
    }

    fn mishap(&self, stop: Stop) -> Mishap {
        let mut lines = self.machine.backtrace().filter_map(|activation| activation.line);
        let line = lines.find(|(file, _)| !file.ends_with(heapwright_llvm::APPENDED_FILE));
        let at = line.map(|(file, line)| format!(", at {}:{line}", nearby(file).display()));
        let at = at.unwrap_or_default();
        match stop {
            Stop::Fault(fault) => {
                let quiet = fault == Fault::Uninitialised;
                Mishap::Crash { kind: FailureKind::Crash, how: format!("{fault}{at}"), quiet }
            }
            Stop::NotModelled(what) => Mishap::NotModelled(what + &at),
            _ => {
                let how = format!("it does not return{at}");
                Mishap::Crash { kind: FailureKind::Timeout, how, quiet: true }
            }
        }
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

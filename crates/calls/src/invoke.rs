//! One call on the machine: its new objects, its arguments, and how it ends.

use heapwright_eval::Evaluator;
use heapwright_heap::{Heap, Kind, TypeId, address};
use heapwright_machine::{Class, Fault, Image, Stop, Value};
use heapwright_report::words::nearby;
use heapwright_shape::FailureKind;

use crate::decisions::Decisions;
use crate::world::{Choice, Mishap, Scene, Thrown, World};

/// A call that makes more jumps than this is taken not to return.
pub const FUEL: u64 = 1 << 26;

impl World<'_> {
    /// How many ordinary calls the last one was worth.
    pub fn effort(&self) -> u64 {
        const JUMPS: u64 = 1 << 13;
        1 + FUEL.saturating_sub(self.machine.fuel) / JUMPS
    }

    pub(crate) fn place(&mut self, scene: &Scene, new: &Heap) -> Result<Image, Stop> {
        let (machine, mut image) = (&mut self.machine, scene.image.clone());
        let first = machine.memory.object_count();
        image.addresses.extend((first..first + new.objects.len()).map(address::of));
        for object in &new.objects {
            machine.allocate(object.ty, object.size.into(), Class::Allocated, Value::default())?;
        }
        let is_java = self.library.is_java();
        for (object, number) in new.objects.iter().zip(first..) {
            for (&word, index) in new.words[object.words()].iter().zip(0..) {
                let may_point =
                    !is_java || machine.is_reference(address::of(number), index as usize);
                let word = if may_point { machine.place(&image, word)? } else { word };
                machine.memory.set_bits(number, index * 64..(index + 1) * 64, word);
            }
        }
        Ok(image)
    }

    /// Scalars cross in 64 bits. A thunk takes each float as a double.
    fn is_single(&self, ty: TypeId) -> bool {
        self.library.is_java() && self.library.types()[ty].size == 4
    }

    fn argument(&mut self, image: &Image, number: i128, ty: Option<TypeId>) -> Result<Value, Stop> {
        let (types, is_java) = (self.library.types(), self.library.is_java());
        Ok(match ty.map(|ty| (ty, &types[ty].kind)) {
            Some((ty, Kind::Float)) if self.is_single(ty) => {
                Value::narrowed((number as f32).to_bits().into(), 32)
            }
            Some((_, Kind::Float)) => Value::of((number as f64).to_bits()),
            Some((ty, &Kind::Int { signed })) if is_java => match signed {
                true => Value::narrowed(number as u64, types[ty].size as u8 * 8),
                false => Value::of((number as u16).into()),
            },
            _ => Value::of(self.machine.place(image, number as u64)?),
        })
    }

    pub(crate) fn run(
        &mut self,
        image: &Image,
        choice: &Choice,
        decisions: &mut Decisions,
    ) -> Result<Option<i128>, Stop> {
        let entry = &self.library.entries[choice.op];
        let argument =
            |&(index, ty): &(usize, _)| self.argument(image, choice.arguments[index], ty);
        let arguments = entry.arguments.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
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
        let scalar = self.library.types().scalar(ty, 0, None);
        let spare = scalar.map_or(0, |scalar| 64 - scalar.width);
        let bits = scalar.map_or(0, |scalar| scalar.encode(value));
        self.machine.answer(Value::of(((bits << spare) as i64 >> spare) as u64));
        Ok(())
    }

    fn result(&self, ty: TypeId) -> Result<i128, Stop> {
        let unknown = || match self.library.is_java() {
            true => Stop::NotModelled("a result that could not be worked out".into()),
            false => Fault::Uninitialised.into(),
        };
        let bits = self.machine.result().known().ok_or_else(unknown)?;
        let real = match self.is_single(ty) {
            true => f32::from_bits(bits as u32).into(),
            false => f64::from_bits(bits),
        };
        Ok(match self.library.types()[ty].kind {
            Kind::Float if real.fract() != 0.0 => {
                return Err(Stop::NotModelled("a float that is not a whole number".into()));
            }
            Kind::Float => real as i128,
            Kind::Int { signed: false } if self.library.is_java() => (bits as u16).into(),
            Kind::Int { signed: true } | Kind::Enum { signed: true, .. } => (bits as i64).into(),
            _ => bits.into(),
        })
    }

    /// What the caller catches, where a call that stops in this way keeps to its contract.
    pub(crate) fn catch(&self, stop: &Stop, scene: &Scene, choice: &Choice) -> Option<Thrown> {
        let (spec, machine) = (&self.library.relaxed, &self.machine);
        let op = &spec.ops[choice.op];
        if let Some(client) = &self.library.client {
            let is_refusal = client.is_refusal(machine, stop, spec, choice);
            return is_refusal.then_some(Thrown::Refusal);
        }
        let mut clauses = op.call.throws.iter().enumerate();
        clauses.clone().find(|(_, throws)| machine.throws(stop, throws.class))?;
        let before = Evaluator { spec, pure: self.pure }.before(op, &choice.input(scene));
        let found = clauses.find(|(_, of)| before.expects(of) && machine.throws(stop, of.class));
        found.map(|(clause, _)| Thrown::Expected(clause))
    }

    pub(crate) fn mishap(&self, stop: Stop) -> Mishap {
        let how = match stop {
            _ if self.library.is_java() => self.machine.explain(&stop),
            Stop::Fault(_) | Stop::NotModelled(_) => format!("{stop}{}", self.line()),
            _ => format!("it does not return{}", self.line()),
        };
        match stop {
            Stop::Fault(fault) => {
                let quiet = fault == Fault::Uninitialised;
                Mishap::Crash { kind: FailureKind::Crash, how, quiet }
            }
            Stop::NotModelled(_) => Mishap::NotModelled(how),
            _ => Mishap::Crash { kind: FailureKind::Timeout, how, quiet: true },
        }
    }

    fn line(&self) -> String {
        let mut lines = self.machine.backtrace().filter_map(|activation| activation.line);
        let line = lines.find(|(file, _)| !file.ends_with(heapwright_llvm::APPENDED_FILE));
        let at = line.map(|(file, line)| format!(", at {}:{line}", nearby(file).display()));
        at.unwrap_or_default()
    }
}

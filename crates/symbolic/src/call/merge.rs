//! Runs every way through a short stretch of branches, and goes on as one path whose values are choices.

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::{BlockId, Exit, Instr, Reg};

use super::steer::{Question, question};
use super::{Body, Call, UNDEFINED};
use crate::access;
use crate::end::{End, Outcome};
use crate::host::Host;
use crate::numbers;

/// Where the ways out of a branch meet. On the way there is no loop, call, allocation or mark.
#[derive(Clone, Debug)]
pub struct Join {
    pub block: BlockId,
    /// The registers that are assigned on the way, each with whether it is read afterwards.
    pub assigned: Vec<(Reg, bool)>,
}

/// An address and a number of bytes.
type Place = (u64, u8);

/// One way through the stretch.
#[derive(Clone)]
struct Way {
    guard: Bool,
    stores: Vec<(Place, Int)>,
    /// Those of [`Join::assigned`], at its end.
    registers: Vec<Int>,
}

/// What all the ways come to.
struct Merged {
    registers: Vec<Int>,
    stores: Vec<(Place, Int)>,
}

fn clashes(a: Place, b: Place) -> bool {
    a != b && a.0 < b.0 + u64::from(b.1) && b.0 < a.0 + u64::from(a.1)
}

impl<'p, H: Host<'p>> Call<'_, 'p, H> {
    /// False, with nothing changed, where some way would have to fork or is at fault.
    pub(super) fn merge(&mut self, body: &Body, asked: Question, join: &Join) -> Outcome<bool> {
        let (before, state) = (self.held(join), self.host.state());
        let outer = std::mem::replace(&mut state.is_attempting, true);
        state.provisos = Some(Vec::new());
        let outcome = self.attempt(body, asked, join);
        let state = self.host.state();
        let provisos = state.provisos.take().unwrap_or_default();
        state.is_attempting = outer;
        match outcome {
            Ok(Merged { registers, stores }) => {
                provisos
                    .into_iter()
                    .try_for_each(|it| state.trust(it)?.then_some(()).ok_or(End::Infeasible))?;
                self.hold(join, &registers);
                let store =
                    |((address, bytes), value)| access::store(self.host, address, bytes, value);
                stores.into_iter().try_for_each(store).map(|()| true)
            }
            Err(end @ (End::Halted(_) | End::Solver(_) | End::OutOfMemory)) => Err(end),
            Err(_) => {
                self.hold(join, &before);
                Ok(false)
            }
        }
    }

    fn held(&self, join: &Join) -> Vec<Int> {
        join.assigned.iter().map(|&(reg, _)| self.registers[self.base + reg as usize]).collect()
    }

    fn hold(&mut self, join: &Join, values: &[Int]) {
        for (&(reg, _), &value) in join.assigned.iter().zip(values) {
            self.registers[self.base + reg as usize] = value;
        }
    }

    fn attempt(&mut self, body: &Body, asked: Question, join: &Join) -> Outcome<Merged> {
        let (start, mut ways) =
            (Way { guard: Bool::TRUE, stores: Vec::new(), registers: Vec::new() }, Vec::new());
        self.split((body, join), asked, start, &mut ways)?;
        if ways.len() < 2 {
            return Err(End::Unsure);
        }
        let (mut registers, mut stores) = (Vec::new(), Vec::<(Place, Int)>::new());
        for (index, &(_, is_live)) in join.assigned.iter().enumerate() {
            let each = ways.iter().filter(|_| is_live).map(|way| (way.guard, way.registers[index]));
            registers.push(self.choice(each.filter(|it| it.1.offset() != i128::MIN).collect())?);
        }
        for &(place, _) in ways.iter().flat_map(|way| &way.stores) {
            if stores.iter().any(|known| clashes(known.0, place)) {
                return Err(End::Unsure);
            } else if stores.iter().all(|known| known.0 != place) {
                let each = ways.iter().map(|way| Ok((way.guard, self.peek(way, place)?)));
                let each = each.collect::<Outcome<_>>()?;
                stores.push((place, self.choice(each)?));
            }
        }
        Ok(Merged { registers, stores })
    }

    /// A pointer that differs from way to way would only have to fork later.
    fn choice(&mut self, mut cases: Vec<(Bool, Int)>) -> Outcome<Int> {
        let (Some((_, last)), state) = (cases.pop(), self.host.state()) else {
            return Ok(UNDEFINED);
        };
        cases.retain(|case| !state.logic.same(case.1, last));
        cases.into_iter().try_fold(last, |rest, (guard, value)| {
            let has_pointer = state.is_pointer(value) || state.is_pointer(last);
            if has_pointer { Err(End::Unsure) } else { Ok(state.logic.choice(guard, value, rest)) }
        })
    }

    fn split(
        &mut self,
        of: (&Body, &Join),
        asked: Question,
        way: Way,
        ways: &mut Vec<Way>,
    ) -> Outcome {
        let [a, b] = asked.sides.map(|side| self.get(side));
        let (condition, before) =
            (numbers::condition(self.host, asked.test, a, b)?, self.held(of.1));
        let truth = self.host.state().logic.truth(condition);
        for answer in [true, false].into_iter().filter(|&answer| truth != Some(!answer)) {
            let own = if truth.is_some() { Bool::TRUE } else { condition.being(answer) };
            let guard = self.host.state().logic.and(way.guard, own);
            self.hold(of.1, &before);
            self.answer(asked, answer);
            self.follow(of, asked.ways[usize::from(!answer)], Way { guard, ..way.clone() }, ways)?;
        }
        Ok(())
    }

    fn follow(
        &mut self,
        of: (&Body, &Join),
        at: BlockId,
        mut way: Way,
        ways: &mut Vec<Way>,
    ) -> Outcome {
        if at == of.1.block {
            ways.push(Way { registers: self.held(of.1), ..way });
            return Ok(());
        }
        let block = &of.0.function.blocks[at as usize];
        let (steps, asked) = question(block);
        let known = self.host.state().provisos.as_ref().map_or(0, Vec::len);
        steps.iter().try_for_each(|(instr, _)| self.suppose(instr, &mut way))?;
        let state = self.host.state();
        for proviso in state.provisos.iter_mut().flatten().skip(known) {
            *proviso = state.logic.or(!way.guard, *proviso);
        }
        match (&block.exit.0, asked) {
            (&Exit::Jump(next), _) => self.follow(of, next, way, ways),
            (_, asked) => self.split(of, asked.ok_or(End::Unsure)?, way, ways),
        }
    }

    /// Carries out an instruction, but only notes a store.
    fn suppose(&mut self, instr: &Instr, way: &mut Way) -> Outcome {
        let (to, value) = match *instr {
            Instr::Compare { test, to, left, right } => {
                let (a, b) = (self.get(left), self.get(right));
                let condition = numbers::condition(self.host, test, a, b)?;
                (to, self.host.state().logic.choice(condition, Int::ONE, Int::ZERO))
            }
            Instr::Load { to, address, bytes, usage } => {
                let place = (self.address(address)?, bytes);
                self.host.state().reading = (usage, bytes);
                let value = self.peek(way, place);
                self.host.state().reading = Default::default();
                (to, value?)
            }
            Instr::Store { address, bytes, from } => {
                let (address, value) = (self.address(address)?, self.get(from));
                self.host.state().place(address, bytes.into(), true)?;
                way.stores.push(((address, bytes), self.host.state().widened(value, bytes)));
                return Ok(());
            }
            _ => return self.step(instr),
        };
        self.registers[self.base + to as usize] = value;
        Ok(())
    }

    /// What a way has left at a place.
    fn peek(&mut self, way: &Way, place: Place) -> Outcome<Int> {
        match way.stores.iter().rfind(|store| store.0 == place || clashes(store.0, place)) {
            Some(store) if store.0 == place => Ok(store.1),
            Some(_) => Err(End::Unsure),
            None => access::load(self.host, place.0, place.1, self.view),
        }
    }
}

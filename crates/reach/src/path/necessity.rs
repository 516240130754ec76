//! Holds a path to what it needs if it is to come to its mark.

use heapwright_logic::{Bool, Int};
use heapwright_machine::ir::{Operand, Reg};
use heapwright_symbolic::{End, Outcome, State};
use rustc_hash::FxHashMap;

use super::Runner;
use crate::study::term::{Literal, Need, Term};

struct Reader<'a, 'p> {
    state: &'a mut State<'p>,
    /// With none, nothing is known of them, or of memory.
    registers: Option<&'a [Int]>,
    unknowns: FxHashMap<Reg, Int>,
    /// What stands for each load that the path cannot answer, by its address and size. Without a list,
    /// such a load and any pointer that is yet to be chosen are unknown.
    guesses: Option<Vec<(Int, u8, Int)>>,
}

/// Ends the path if it cannot meet the need, and otherwise assumes what it can of that.
pub fn impose(state: &mut State, need: &Need, registers: &[Int]) -> Outcome {
    if need.is_nothing() {
        return Ok(());
    } else if state.script.is_new() {
        let mark = state.logic.begin();
        let mut reader = Reader::new(state, Some(registers), true);
        let cases = Vec::from_iter(need.cases.iter().map(|case| reader.all(case)));
        let any = cases.into_iter().fold(Bool::FALSE, |any, case| state.logic.or(any, case));
        let is_possible = state.may(any);
        state.logic.end(mark);
        if is_possible == Ok(false) {
            return Err(End::Infeasible);
        }
    }
    for literal in need.core() {
        let fact = Reader::new(state, Some(registers), false).all(&[literal]);
        if state.logic.truth(fact) != Some(true) {
            state.assume(fact)?;
        }
    }
    Ok(())
}

impl Runner<'_> {
    /// False if some literals hold in no state at all.
    pub fn is_possible(&mut self, literals: &[Literal]) -> bool {
        let state = &mut self.worker.state;
        state.clear();
        let all = Reader::new(state, None, true).all(literals);
        state.may(all) != Ok(false)
    }
}

impl<'a, 'p> Reader<'a, 'p> {
    fn new(state: &'a mut State<'p>, registers: Option<&'a [Int]>, may_guess: bool) -> Self {
        Reader {
            state,
            registers,
            unknowns: FxHashMap::default(),
            guesses: may_guess.then(Vec::new),
        }
    }

    fn register(&mut self, reg: Reg) -> Option<Int> {
        match self.registers {
            Some(known) => {
                known.get(reg as usize).copied().filter(|value| value.offset() != i128::MIN)
            }
            None => Some(*self.unknowns.entry(reg).or_insert_with(|| self.state.any_load(8))),
        }
    }

    /// What is unknown is taken to hold.
    fn all(&mut self, literals: &[Literal]) -> Bool {
        literals.iter().fold(Bool::TRUE, |all, (term, truth)| {
            let own = self.truth(term).map_or(Bool::TRUE, |condition| condition.being(*truth));
            self.state.logic.and(all, own)
        })
    }

    fn truth(&mut self, term: &Term) -> Option<Bool> {
        if let Term::Test(test, [a, b]) = term {
            let (a, b) = (self.value(a)?, self.value(b)?);
            return self.state.suppose_test(*test, a, b);
        }
        let value = self.value(term)?;
        Some(!self.state.logic.eq(value, 0))
    }

    fn value(&mut self, term: &Term) -> Option<Int> {
        let value = match term {
            &Term::Leaf(operand) => match self.state.machine.program.resolve(operand) {
                Operand::Const(number) => number.into(),
                Operand::Reg(reg) => self.register(reg)?,
                _ => return None,
            },
            Term::Arith(op, width, [a, b]) => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                self.state.suppose(*op, *width, a, b)?
            }
            Term::Narrow(width, value) => {
                let value = self.value(value)?;
                self.state.suppose_narrow(value, *width)?
            }
            Term::Offset([base, index], scale) => {
                let (base, index) = (self.value(base)?, self.value(index)?);
                self.state.logic.combine(base, (*scale).into(), index)
            }
            Term::Test(..) => {
                let truth = self.truth(term)?;
                self.state.logic.choice(truth, Int::ONE, Int::ZERO)
            }
            Term::Choice([condition, a, b]) => {
                let (condition, a, b) = (self.truth(condition)?, self.value(a)?, self.value(b)?);
                let has_pointer = self.state.is_pointer(a) || self.state.is_pointer(b);
                let is_open = self.state.logic.truth(condition).is_none();
                (!(has_pointer && is_open)).then(|| self.state.logic.choice(condition, a, b))?
            }
            &Term::Load(ref address, bytes, _) => {
                let address = self.value(address)?;
                self.registers
                    .and_then(|_| self.state.glance(address, bytes))
                    .or_else(|| self.guess(address, bytes))?
            }
        };
        (self.guesses.is_some() || !self.state.has_address(value)).then_some(value)
    }

    fn guess(&mut self, address: Int, bytes: u8) -> Option<Int> {
        let (guesses, state) = (self.guesses.as_mut()?, &mut *self.state);
        let mut value = state.any_load(bytes);
        for &(earlier, _, known) in guesses.iter().filter(|guess| guess.1 == bytes) {
            let is_same = state.logic.eq(earlier, address);
            value = state.logic.choice(is_same, known, value);
        }
        guesses.push((address, bytes, value));
        Some(value)
    }
}

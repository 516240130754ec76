//! Reasons backward from the marks, to what must hold for a run to come to one. A store is followed
//! through each pointer that it may alias, and a loop keeps what it cannot change.

use std::collections::BTreeSet;
use std::rc::Rc;

use heapwright_machine::ir::{Exit, Instr, Operand, Reg, Test};
use rustc_hash::FxHashMap;

use super::chart::{Chart, FAR};
use super::code::Code;
use super::flow::Flow;
use super::regions::{Regions, Set};
use super::term::{Literal, Need, Term};

/// If the heads of loops still change after so many sweeps, nothing is asked of them.
const MOST_SWEEPS: usize = 10;

/// False if no values of registers and memory satisfy some literals.
pub type Judge<'a> = &'a mut dyn FnMut(&[Literal]) -> bool;

struct Inference<'a> {
    is_possible: Judge<'a>,
    /// Only a function's own marks count, and not those of what it calls.
    is_local: bool,
    code: &'a Code,
    flows: &'a [Flow],
    charts: &'a [Chart],
    regions: &'a Regions,
    /// A function that is being worked on has an empty list.
    known: FxHashMap<usize, Vec<Need>>,
}

/// For each function that may come to a mark, what each of its blocks needs. None if no call of the
/// functions that have the marks can come to one, whatever it is given.
pub fn infer(
    (code, flows, charts): (&Code, &[Flow], &[Chart]),
    regions: &Regions,
    is_possible: Judge,
) -> Option<FxHashMap<usize, Vec<Need>>> {
    let known = FxHashMap::default();
    let mut inference =
        Inference { is_possible, is_local: true, code, flows, charts, regions, known };
    let is_marked = |&function: &usize| {
        let mut steps = code.functions[function].blocks.iter().flat_map(|block| &block.steps);
        steps.any(|step| matches!(step.0, Instr::Pass(_)))
    };
    let marked = Vec::from_iter((0..code.functions.len()).filter(is_marked));
    if code.has_every_mark
        && !marked.is_empty()
        && marked.iter().all(|&it| inference.at_start(it).cases.is_empty())
    {
        return None;
    }
    (inference.is_local, inference.known) = Default::default();
    (0..code.functions.len()).for_each(|function| _ = inference.at_start(function));
    Some(inference.known)
}

fn is_register(term: &Term, is_it: impl Fn(Reg) -> bool) -> bool {
    matches!(*term, Term::Leaf(Operand::Reg(reg)) if is_it(reg))
}

fn reads(term: &Term, written: Set) -> bool {
    matches!(*term, Term::Load(_, _, regions) if regions.meets(written))
}

impl Inference<'_> {
    fn at_start(&mut self, function: usize) -> Need {
        if self.charts[function].across().0 == FAR {
            return Need::default();
        } else if !self.known.contains_key(&function) {
            self.known.insert(function, Vec::new());
            let needs = self.of_function(function);
            self.known.insert(function, needs);
        }
        self.known[&function].first().cloned().unwrap_or_else(Need::nothing)
    }

    fn of_function(&mut self, function: usize) -> Vec<Need> {
        let flow = &self.flows[function];
        let heads = flow.postorder.iter().filter(|&&block| flow.is_head(block));
        let loops =
            FxHashMap::from_iter(heads.map(|&head| (head, self.changes_in(function, head))));
        let mut needs = vec![Need::default(); flow.successors.len()];
        for sweep in 1.. {
            let mut is_changing = false;
            for &block in
                flow.postorder.iter().filter(|&&at| self.charts[function].to_mark[at] != FAR)
            {
                let mut need = self.before(function, block, &needs);
                if block == 0 || loops.contains_key(&block) {
                    need.cases.retain(|case| case.is_empty() || (self.is_possible)(case));
                }
                if let Some((assigned, written)) = loops.get(&block) {
                    need = need.without(&|term| {
                        is_register(term, |reg| assigned.contains(&reg)) || reads(term, *written)
                    });
                    need = if sweep < MOST_SWEEPS {
                        needs[block].clone().or(need)
                    } else {
                        Need::nothing()
                    };
                    is_changing |= need != needs[block];
                }
                needs[block] = need;
            }
            if !is_changing {
                break;
            }
        }
        needs
    }

    /// The registers and the memory that a loop may change.
    fn changes_in(&self, function: usize, head: usize) -> (BTreeSet<Reg>, Set) {
        let (mut assigned, mut written) = (BTreeSet::new(), Set::default());
        for block in self.flows[function].loop_at(head) {
            for (instr, _) in &self.code.functions[function].blocks[block].steps {
                assigned.extend(instr.writes());
                written |= self.regions.of_instr(self.code, function, instr).writes;
            }
        }
        (assigned, written)
    }

    fn before(&mut self, function: usize, block: usize, needs: &[Need]) -> Need {
        let (own, at) = (&self.code.functions[function], |next: u32| needs[next as usize].clone());
        let block = &own.blocks[block];
        let after = match block.exit.0 {
            Exit::Jump(next) => at(next),
            Exit::Branch { condition, then, otherwise } => at(then)
                .and(&Term::of(condition), true)
                .or(at(otherwise).and(&Term::of(condition), false)),
            Exit::Switch { on, ref cases, otherwise } => {
                let is = |value| {
                    Term::Test(Test::Eq, [on, Operand::Const(value)].map(Term::of)).folded()
                };
                let rest = cases
                    .iter()
                    .fold(at(otherwise), |need, &(value, _)| need.and(&is(value), false));
                cases
                    .iter()
                    .fold(rest, |need, &(value, next)| need.or(at(next).and(&is(value), true)))
            }
            Exit::NotModelled(_) if !own.library => Need::nothing(),
            _ => Need::default(),
        };
        block.steps.iter().rev().fold(after, |need, (instr, _)| self.step(function, instr, need))
    }

    fn step(&mut self, function: usize, instr: &Instr, after: Need) -> Need {
        let (effect, assigned) =
            (self.regions.of_instr(self.code, function, instr), instr.writes());
        let both = |a, b| [a, b].map(Term::of);
        let value = match *instr {
            Instr::Pass(_) => return Need::nothing(),
            Instr::Store { address, bytes, from } => {
                let stored = |load| through(load, (Term::of(address), bytes, Term::of(from)));
                return after.changed((&|term| reads(term, effect.writes), &stored));
            }
            Instr::Move { from, .. } => Some(Term::Leaf(from)),
            Instr::Arith { op, width, left, right, .. } => {
                Some(Term::Arith(op, width, both(left, right)))
            }
            Instr::Compare { test, left, right, .. } => Some(Term::Test(test, both(left, right))),
            Instr::Narrow { width, from, .. } => Some(Term::Narrow(width, Term::of(from))),
            Instr::Offset { base, index, scale, .. } => {
                Some(Term::Offset(both(base, index), scale))
            }
            Instr::Load { address, bytes, .. } => {
                Some(Term::Load(Term::of(address), bytes, effect.reads))
            }
            _ => None,
        };
        let value = value.map(Term::folded);
        let need = after
            .changed((&|term| is_register(term, |reg| assigned.contains(&reg)), &|_| value.clone()))
            .without(&|term| reads(term, effect.writes));
        let (Instr::Call { callee, args, .. }, false) = (instr, self.is_local) else { return need };
        let (callees, is_open) = self.code.callees(*callee);
        let passed = |term| {
            let Term::Leaf(Operand::Reg(param)) = term else { return None };
            args.get(param as usize).map(|&arg| Term::of(arg))
        };
        callees.iter().fold(
            if is_open && !self.code.has_every_mark { Need::nothing() } else { need },
            |need, &callee| {
                let inside = self.at_start(callee);
                // Unknown code may call back with any arguments.
                let is_direct = !self.code.is_unknown(callees[0]) || inside.cases.is_empty();
                need.or(if is_direct {
                    inside.changed((&|term| is_register(term, |_| true), &passed))
                } else {
                    Need::nothing()
                })
            },
        )
    }
}

/// What a load after a store comes to before it. Two accesses of one size are the same or apart.
fn through(load: Term, (address, bytes, value): (Rc<Term>, u8, Rc<Term>)) -> Option<Rc<Term>> {
    let Term::Load(from, width, _) = &load else { return None };
    let ((base, start), (other, offset)) = (from.split(), address.split());
    let gap = (base == other).then(|| start.wrapping_sub(offset));
    if gap.is_some_and(|gap| gap >= bytes.into() || gap <= -i64::from(*width)) {
        return Some(load.into());
    }
    let value = if bytes < 8 { Term::Narrow(bytes * 8, value).folded() } else { value };
    match gap {
        _ if *width != bytes => None,
        Some(gap) => (gap == 0).then_some(value),
        None => Some(
            Term::Choice([
                Term::Test(Test::Eq, [from.clone(), address]).into(),
                value,
                load.into(),
            ])
            .into(),
        ),
    }
}

//! Which memory each instruction may read and write. A region is a global, the objects that one
//! instruction makes, or all of the input; the analysis is Andersen's.

use std::ops::{BitOr, BitOrAssign};

use heapwright_machine::ir::{Exit, Function, Instr, Operand};

use super::code::Code;

/// Beyond this many, regions share numbers, which only makes them coarser.
const COUNT: usize = 256;
/// Each call of these makes a region of its own.
const ALLOCATORS: [&str; 2] = ["malloc", "calloc"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Set([u64; COUNT / 64]);

impl Set {
    pub const ALL: Set = Set([u64::MAX; COUNT / 64]);
    const NONE: Set = Set([0; COUNT / 64]);
    const INPUT: Set = Set([1, 0, 0, 0]);

    fn of(region: usize) -> Set {
        let (mut set, bit) = (Set::NONE, 1 + region % (COUNT - 1));
        set.0[bit / 64] = 1 << (bit % 64);
        set
    }

    pub fn meets(self, other: Set) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    fn without(self, other: Set) -> Set {
        Set(std::array::from_fn(|at| self.0[at] & !other.0[at]))
    }

    fn members(self) -> impl Iterator<Item = usize> {
        (0..COUNT).filter(move |bit| self.0[bit / 64] >> (bit % 64) & 1 == 1)
    }

    /// Adds another, and notes whether that is news.
    pub fn absorb(&mut self, other: Set, is_changing: &mut bool) {
        *is_changing |= other.without(*self) != Set::NONE;
        *self |= other;
    }
}

impl BitOr for Set {
    type Output = Set;

    fn bitor(self, other: Set) -> Set {
        Set(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }
}

impl BitOrAssign for Set {
    fn bitor_assign(&mut self, other: Set) {
        *self = *self | other;
    }
}

/// What some code reads and writes.
#[derive(Clone, Copy, Default)]
pub struct Effect {
    pub reads: Set,
    pub writes: Set,
}

#[derive(Default)]
pub struct Regions {
    /// Otherwise anything may be anywhere.
    is_known: bool,
    /// Where each register of each function may point, and each function's results.
    points: Vec<Vec<Set>>,
    results: Vec<Set>,
    /// Where the pointers in each region may point.
    contents: Vec<Set>,
    /// The globals that an input may point to, those that unknown code can name, and the constants.
    exposed: Set,
    public: Set,
    constant: Set,
    effects: Vec<Effect>,
}

impl Regions {
    pub fn of(code: &Code) -> Regions {
        let mut regions = Regions { is_known: code.is_closed, ..Regions::default() };
        if !code.is_closed {
            return regions;
        }
        regions.start(code);
        let mut is_changing = true;
        while std::mem::take(&mut is_changing) {
            let mut site = code.globals.len();
            for (index, function) in code.functions.iter().enumerate() {
                for block in &function.blocks {
                    for (instr, _) in &block.steps {
                        regions.follow(code, (index, instr), &mut site, &mut is_changing);
                        let Effect { reads, writes } = regions.effect(code, index, instr);
                        regions.effects[index].reads.absorb(reads, &mut is_changing);
                        regions.effects[index].writes.absorb(writes, &mut is_changing);
                    }
                    if let Exit::Return(results) = &block.exit.0 {
                        let all = regions.union(index, results);
                        regions.results[index].absorb(all, &mut is_changing);
                    }
                }
            }
        }
        regions
    }

    fn start(&mut self, code: &Code) {
        let registers = |function: &Function| {
            let assigned =
                function.blocks.iter().flat_map(|it| &it.steps).flat_map(|step| step.0.writes());
            vec![Set::NONE; assigned.map(|reg| reg + 1).fold(function.params, u32::max) as usize]
        };
        self.points = code.functions.iter().map(registers).collect();
        (self.results, self.contents) =
            (vec![Set::NONE; self.points.len()], vec![Set::NONE; COUNT]);
        self.effects = vec![Effect::default(); self.points.len()];
        self.contents[0] = Set::INPUT;
        let mut variable = Set::NONE;
        for (id, global) in code.globals.iter().enumerate() {
            let (own, held) = (Set::of(id), self.union(0, &global.addresses));
            own.members().for_each(|region| self.contents[region] |= held);
            if global.is_input {
                own.members().for_each(|region| self.contents[region] |= Set::INPUT);
                self.contents[0] |= held;
                self.exposed |= own;
            }
            *if global.is_constant { &mut self.constant } else { &mut variable } |= own;
            self.public |= if global.is_public && !global.is_constant { own } else { Set::NONE };
        }
        self.constant = self.constant.without(variable);
        for (entry, pointers) in &code.entries {
            let params = self.points[*entry].iter_mut().zip(pointers);
            params.filter(|param| *param.1).for_each(|(points, _)| *points = Set::INPUT);
        }
    }

    fn points(&self, function: usize, operand: Operand) -> Set {
        match operand {
            Operand::Reg(reg) => {
                self.points[function].get(reg as usize).copied().unwrap_or_default()
            }
            Operand::Global(id, _) => Set::of(id as usize),
            _ => Set::NONE,
        }
    }

    fn union(&self, function: usize, operands: &[Operand]) -> Set {
        operands.iter().fold(Set::NONE, |all, &operand| all | self.points(function, operand))
    }

    fn held_in(&self, set: Set) -> Set {
        set.members().fold(Set::NONE, |all, region| all | self.contents[region])
    }

    /// With the regions that may be the same memory.
    fn aliases(&self, set: Set) -> Set {
        let side = |from: Set, to: Set| if set.meets(from) { to } else { Set::NONE };
        set | side(Set::INPUT, self.exposed) | side(self.exposed, Set::INPUT)
    }

    fn follow(
        &mut self,
        code: &Code,
        (function, instr): (usize, &Instr),
        site: &mut usize,
        is_changing: &mut bool,
    ) {
        let mut store = |regions: &mut Regions, address, value| {
            let targets = regions.aliases(regions.points(function, address));
            targets
                .members()
                .for_each(|region| regions.contents[region].absorb(value, is_changing));
            Set::NONE
        };
        let mut made = |regions: &mut Regions| {
            *site += 1;
            regions.constant = regions.constant.without(Set::of(*site));
            Set::of(*site)
        };
        let result = match *instr {
            Instr::Move { from, .. } | Instr::Narrow { from, .. } => self.points(function, from),
            Instr::Arith { left, right, .. } => self.union(function, &[left, right]),
            Instr::Offset { base: Operand::Const(_), index: base, .. }
            | Instr::Offset { base, .. } => self.points(function, base),
            Instr::Load { address, bytes, .. } => {
                let held = self.held_in(self.points(function, address));
                if bytes < 8 { held.without(Set::INPUT) } else { held }
            }
            Instr::Store { address, from, .. } => {
                let value = self.points(function, from);
                store(self, address, value)
            }
            Instr::Copy { destination, source, .. } => {
                let value = self.held_in(self.points(function, source));
                store(self, destination, value)
            }
            Instr::Allocate { .. } => made(self),
            Instr::Call { callee, .. } if is_allocation(code, callee) => made(self),
            Instr::Call { callee, ref args, .. } => {
                let mut results = Set::NONE;
                for callee in code.callees(callee).0 {
                    for (param, &arg) in
                        args.iter().enumerate().take(code.functions[callee].params as usize)
                    {
                        let points = self.points(function, arg);
                        self.points[callee][param].absorb(points, is_changing);
                    }
                    results |= self.results[callee];
                }
                results
            }
            _ => Set::NONE,
        };
        instr
            .writes()
            .iter()
            .for_each(|&to| self.points[function][to as usize].absorb(result, is_changing));
    }

    /// Freeing counts for nothing, since only a fault could tell that it was left out.
    fn effect(&self, code: &Code, function: usize, instr: &Instr) -> Effect {
        let read = |address| Effect { reads: self.points(function, address), writes: Set::NONE };
        let written = |address| self.aliases(self.points(function, address));
        match *instr {
            Instr::Load { address, .. } => read(address),
            Instr::Store { address, .. } | Instr::Fill { destination: address, .. } => {
                Effect { reads: Set::NONE, writes: written(address) }
            }
            Instr::Copy { destination, source, .. } => {
                Effect { writes: written(destination), ..read(source) }
            }
            Instr::Call { callee, .. } if is_allocation(code, callee) => Effect::default(),
            Instr::Call { callee, ref args, .. } => {
                code.callees(callee).0.into_iter().fold(Effect::default(), |all, callee| {
                    let own = if code.is_unknown(callee) {
                        self.unknown(self.union(function, args))
                    } else {
                        self.effects[callee]
                    };
                    Effect { reads: all.reads | own.reads, writes: all.writes | own.writes }
                })
            }
            _ => Effect::default(),
        }
    }

    /// A function without a body may change the public globals, and all that its arguments lead to.
    fn unknown(&self, mut given: Set) -> Effect {
        let mut is_growing = true;
        while std::mem::take(&mut is_growing) {
            given.absorb(self.held_in(given), &mut is_growing);
        }
        Effect {
            reads: Set::NONE,
            writes: self.aliases(given.without(self.constant)) | self.public,
        }
    }

    /// An access through a pointer of which nothing is known may be anywhere.
    pub fn of_instr(&self, code: &Code, function: usize, instr: &Instr) -> Effect {
        use Instr::*;
        let is_lost =
            |&address: &Operand| !self.is_known || self.points(function, address) == Set::NONE;
        match instr {
            Load { address, .. } if is_lost(address) => {
                Effect { reads: Set::ALL, writes: Set::NONE }
            }
            Store { address, .. } | Fill { destination: address, .. } if is_lost(address) => {
                Effect { reads: Set::NONE, writes: Set::ALL }
            }
            Copy { destination, source, .. } if is_lost(destination) || is_lost(source) => {
                Effect { reads: Set::ALL, writes: Set::ALL }
            }
            _ if self.is_known => self.effect(code, function, instr),
            Call { .. } | Native { .. } | Once { .. } => {
                Effect { reads: Set::ALL, writes: Set::ALL }
            }
            _ => Effect::default(),
        }
    }
}

fn is_allocation(code: &Code, callee: Operand) -> bool {
    let Operand::Function(id) = callee else { return false };
    let function = code.index_of(id).map(|index| &code.functions[index]);
    function.is_some_and(|function| function.library && ALLOCATORS.contains(&&*function.name.text))
}

//! Variables and facts, with a trail that takes back a trial.

use crate::bits::Bitwise;
use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::order::{Edge, Search};

/// The end of a linked list.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub enum Definition {
    Free,
    /// Free too. An equality is solved for the newest of these, whatever its range.
    Address,
    Choice(Bool, Int, Int),
    /// Both are Euclid's, as in SMT-LIB.
    Quotient(Int, Int),
    Remainder(Int, Int),
    Product(Int, Int),
    Bits(Bitwise, Int, Int),
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub definition: Definition,
    pub range: (i128, i128),
    pub item: u32,
    /// Some definition has it.
    pub is_operand: bool,
}

/// What is known of a variable.
#[derive(Clone, Copy, Debug)]
pub struct State {
    pub least: i128,
    pub most: i128,
    pub value: Option<Int>,
    /// The heads of its lists: of watches, and of the edges that bound it from above and below.
    pub watches: u32,
    pub above: u32,
    pub below: u32,
}

/// A fact that ranges, values and edges do not capture.
#[derive(Clone, Copy, Debug)]
pub struct Pending {
    pub fact: Bool,
    pub is_active: bool,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    State(Var, State),
    Retired(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Mark {
    trail: usize,
    facts: usize,
    edges: usize,
    pending: usize,
    watches: usize,
    defined: usize,
    pub(crate) touched: usize,
}

#[derive(Default)]
pub struct Logic {
    pub(crate) items: Vec<(Var, i128)>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) states: Vec<State>,
    /// The variables that have definitions, and may be used again.
    pub(crate) defined: Vec<Var>,
    pub facts: Vec<Bool>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) pending: Vec<Pending>,
    /// Each is a pending fact, and the next watch of its variable.
    pub(crate) watches: Vec<(u32, u32)>,
    /// The pending facts that the running trials have looked at.
    pub(crate) touched: Vec<u32>,
    pub(crate) queue: Queue,
    pub(crate) search: Search,
    pub(crate) trials: u32,
    trail: Vec<Change>,
    pub(crate) is_spoilt: bool,
}

/// What propagation has yet to look at.
#[derive(Default)]
pub struct Queue {
    pub moved: Vec<Var>,
    pub new: Vec<Bool>,
    pub woken: Vec<u32>,
    pub has_solved: bool,
}

impl Logic {
    pub fn new() -> Logic {
        Logic { nodes: vec![Node::True], ..Logic::default() }
    }

    /// Forgets everything, and keeps the memory.
    pub fn clear(&mut self) {
        self.items.clear();
        self.nodes.truncate(1);
        self.variables.clear();
        self.states.clear();
        self.trail.clear();
        let (trail, facts, edges, pending, watches, defined, touched) = Default::default();
        self.truncate(Mark { trail, facts, edges, pending, watches, defined, touched });
        (self.trials, self.is_spoilt) = (0, false);
    }

    /// A number has outgrown 127 bits, so no answer can be trusted.
    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt
    }

    /// About how much memory its terms take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.items[..])
            + size_of_val(&self.nodes[..])
            + size_of_val(&self.states[..])
            + size_of_val(&self.variables[..])
    }

    pub fn fresh(&mut self, least: i128, most: i128) -> Int {
        self.declare(Definition::Free, (least, most))
    }

    /// An unknown 64-bit word that stands for a pointer.
    pub fn address(&mut self) -> Int {
        self.declare(Definition::Address, (i64::MIN.into(), i64::MAX.into()))
    }

    pub(crate) fn declare(&mut self, definition: Definition, (least, most): (i128, i128)) -> Int {
        if least == most {
            return Int::of(least);
        }
        self.is_spoilt |= least <= -i128::MAX || most == i128::MAX;
        let (var, item) = (self.variables.len() as Var, self.items.len() as u32);
        self.items.push((var, 1));
        self.variables.push(Variable { definition, range: (least, most), item, is_operand: false });
        let (value, watches, above, below) = (None, NONE, NONE, NONE);
        self.states.push(State {
            least: least.max(-i128::MAX),
            most,
            value,
            watches,
            above,
            below,
        });
        if !matches!(definition, Definition::Free | Definition::Address) {
            self.defined.push(var);
        }
        if let Definition::Choice(_, a, b)
        | Definition::Quotient(a, b)
        | Definition::Remainder(a, b)
        | Definition::Product(a, b)
        | Definition::Bits(_, a, b) = definition
        {
            for term in [a, b] {
                for index in 0..term.len {
                    let operand = self.item(term, index).0;
                    self.variables[operand as usize].is_operand = true;
                }
            }
        }
        self.term(var)
    }

    #[inline]
    pub fn term(&self, var: Var) -> Int {
        Int { start: self.variables[var as usize].item, len: 1, offset: 0 }
    }

    /// Without any, the quick prover seldom misses a conflict.
    pub fn has_definitions(&self) -> bool {
        !self.defined.is_empty()
    }

    /// Whether the quick prover is likely to know all that bears on a condition.
    pub fn is_plain_about(&self, condition: Bool) -> bool {
        let is_settled = |pending: &Pending| {
            !pending.is_active || matches!(self.node(pending.fact), Node::Zero(_))
        };
        let is_alone = |&(var, _): &(Var, i128)| {
            let (variable, state) = (&self.variables[var as usize], &self.states[var as usize]);
            let mut watches =
                std::iter::successors(self.watches.get(state.watches as usize), |watch| {
                    self.watches.get(watch.1 as usize)
                });
            matches!(variable.definition, Definition::Free | Definition::Address)
                && !variable.is_operand
                && watches.all(|watch| is_settled(&self.pending[watch.0 as usize]))
        };
        let mut is_plain = true;
        self.terms(condition, &mut |term| {
            let is_order = term.len < 2 || self.ends(term, 1).is_some();
            is_plain &= is_order && self.items(term).iter().all(is_alone);
        });
        is_plain
    }

    /// The number that the next variable will get.
    pub fn next_variable(&self) -> Var {
        self.variables.len() as Var
    }

    #[inline]
    pub fn is_address(&self, var: Var) -> bool {
        matches!(self.variables[var as usize].definition, Definition::Address)
    }

    #[inline]
    pub(crate) fn edit(&mut self, var: Var) -> &mut State {
        if self.trials > 0 {
            self.trail.push(Change::State(var, self.states[var as usize]));
        }
        &mut self.states[var as usize]
    }

    pub(crate) fn retire(&mut self, pending: u32) {
        if self.trials > 0 {
            self.trail.push(Change::Retired(pending));
        }
        self.pending[pending as usize].is_active = false;
    }

    /// Starts a trial. A term that is made during it may rely on its facts, and must not outlive it.
    pub fn begin(&mut self) -> Mark {
        self.trials += 1;
        Mark {
            trail: self.trail.len(),
            facts: self.facts.len(),
            edges: self.edges.len(),
            pending: self.pending.len(),
            watches: self.watches.len(),
            defined: self.defined.len(),
            touched: self.touched.len(),
        }
    }

    /// Takes back all that was assumed since.
    pub fn end(&mut self, mark: Mark) {
        self.trials -= 1;
        for change in self.trail.drain(mark.trail..).rev() {
            match change {
                Change::State(var, state) => self.states[var as usize] = state,
                Change::Retired(pending) => self.pending[pending as usize].is_active = true,
            }
        }
        self.truncate(mark);
    }

    fn truncate(&mut self, mark: Mark) {
        self.facts.truncate(mark.facts);
        self.edges.truncate(mark.edges);
        self.pending.truncate(mark.pending);
        self.watches.truncate(mark.watches);
        self.defined.truncate(mark.defined);
        self.touched.truncate(mark.touched);
    }
}

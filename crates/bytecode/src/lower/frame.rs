//! One body that is being lowered: its variables, its operand stack, and where its paths meet.

use heapwright_machine::ir::{BlockId, Builder, Operand, Reg, Tag};
use rustc_hash::{FxHashMap, FxHashSet};

use super::DAMAGED;
use crate::Result;
use crate::insn::{Body, Handler, Insn, Label, Letter};

/// A value, and what is known of it. Its register is never assigned again while it is in use.
#[derive(Clone, Copy)]
pub struct Item {
    pub operand: Operand,
    /// It is not null.
    pub is_object: bool,
    pub class: Option<Tag>,
}

/// Where a body that is put in place of a call goes on, and where its result goes.
#[derive(Clone, Copy)]
pub struct Return {
    pub block: BlockId,
    pub result: Reg,
}

pub struct Frame<'b> {
    pub body: &'b Body,
    pub at: Label,
    pub back: Option<Return>,
    pub stack: Vec<Item>,
    /// In a static initialiser: where to go if the statement that is under way is not modelled.
    pub excuse: Option<BlockId>,
    variables: FxHashMap<u16, Reg>,
    /// The variables that are assigned more than once, and what is known of the others.
    changing: FxHashSet<u16>,
    settled: FxHashMap<u16, Item>,
    /// Where paths meet: the block and the depth of the stack, once one has come there.
    joins: FxHashMap<Label, Option<(BlockId, usize)>>,
    /// They take the stack across a join.
    carriers: Vec<Reg>,
    pending: Vec<Label>,
    /// The join whose code has just been started.
    resumed: Option<Label>,
}

impl From<Operand> for Item {
    fn from(operand: Operand) -> Item {
        Item { operand, is_object: false, class: None }
    }
}

impl<'b> Frame<'b> {
    pub fn new(body: &'b Body, args: Vec<Item>, back: Option<Return>, code: &mut Builder) -> Self {
        let slots = body.params.iter().scan(0, |next: &mut u16, letter| {
            Some(std::mem::replace(next, next.saturating_add(letter.slots() as u16)))
        });
        let stored = body.insns.iter().filter_map(|insn| match *insn {
            Insn::Store(_, slot) | Insn::Increment(slot, _) => Some(slot),
            _ => None,
        });
        let mut seen = FxHashSet::default();
        let changing = slots.clone().chain(stored).filter(|&slot| !seen.insert(slot)).collect();
        let targets = body.insns.iter().flat_map(Insn::labels);
        let joins =
            targets.chain(body.handlers.iter().map(|it| it.target)).map(|it| (it, None)).collect();
        let (stack, variables, settled, carriers, pending) = Default::default();
        let mut frame = Frame {
            body,
            at: 0,
            back,
            stack,
            excuse: None,
            variables,
            changing,
            settled,
            joins,
            carriers,
            pending,
            resumed: None,
        };
        slots.zip(args).for_each(|(slot, arg)| frame.assign(slot, arg, code));
        frame
    }

    /// The second slot of a `long` or a `double` is only filler.
    pub fn push(&mut self, letter: Letter, item: impl Into<Item>) {
        self.stack
            .extend([item.into(), Operand::Undefined.into()].into_iter().take(letter.slots()));
    }

    pub fn pop(&mut self, letter: Letter) -> Result<Item> {
        let rest = self.stack.len().checked_sub(letter.slots()).ok_or(DAMAGED)?;
        Ok(self.stack.drain(rest..).next().unwrap_or(Operand::Undefined.into()))
    }

    pub fn value(&mut self, letter: Letter) -> Result<Operand> {
        self.pop(letter).map(|item| item.operand)
    }

    /// The last is on top.
    pub fn arguments(&mut self, letters: &[Letter]) -> Result<Vec<Item>> {
        let mut args =
            letters.iter().rev().map(|&letter| self.pop(letter)).collect::<Result<Vec<_>>>()?;
        args.reverse();
        Ok(args)
    }

    pub fn shuffle(&mut self, taken: usize, pushed: &[usize]) -> Result<()> {
        let taken = self.stack.split_off(self.stack.len().checked_sub(taken).ok_or(DAMAGED)?);
        self.stack.extend(pushed.iter().map(|&index| taken[index]));
        Ok(())
    }

    pub fn load(&mut self, letter: Letter, slot: u16, code: &mut Builder) {
        let item = self.settled.get(&slot).copied();
        let item = item.unwrap_or_else(|| {
            let variable = self.variable(slot, code);
            code.copy(Operand::Reg(variable)).into()
        });
        self.push(letter, item);
    }

    pub fn store(&mut self, letter: Letter, slot: u16, code: &mut Builder) -> Result<()> {
        self.pop(letter).map(|item| self.assign(slot, item, code))
    }

    /// The one assignment of a variable comes before each of its uses, so they can take its value.
    fn assign(&mut self, slot: u16, item: Item, code: &mut Builder) {
        if self.changing.contains(&slot) {
            let variable = self.variable(slot, code);
            code.assign(variable, item.operand);
        } else {
            self.settled.insert(slot, item);
        }
    }

    fn variable(&mut self, slot: u16, code: &mut Builder) -> Reg {
        *self.variables.entry(slot).or_insert_with(|| code.registers(1))
    }

    /// Whether other paths lead to the present instruction, and this is not yet its turn.
    pub fn meets_others(&mut self) -> bool {
        self.resumed.take() != Some(self.at) && self.joins.contains_key(&self.at)
    }

    /// Readies the stack for a jump to a label, and gives the block to jump to.
    pub fn join(&mut self, label: Label, code: &mut Builder) -> Result<BlockId> {
        for (depth, item) in self.stack.iter().enumerate() {
            if depth == self.carriers.len() {
                self.carriers.push(code.registers(1));
            }
            code.assign(self.carriers[depth], item.operand);
        }
        let (block, depth) = *self.joins.entry(label).or_default().get_or_insert_with(|| {
            self.pending.push(label);
            (code.block(), self.stack.len())
        });
        if depth == self.stack.len() { Ok(block) } else { Err(DAMAGED.into()) }
    }

    /// Starts on the earliest join that has been reached and not yet written.
    pub fn resume(&mut self, code: &mut Builder) -> Option<Label> {
        self.pending.sort_unstable_by(|a, b| b.cmp(a));
        let label = self.pending.pop()?;
        let (block, depth) = self.joins[&label]?;
        code.enter(block);
        self.stack =
            self.carriers[..depth].iter().map(|&reg| code.copy(Operand::Reg(reg)).into()).collect();
        (self.resumed, self.excuse) = (Some(label), None);
        Some(label)
    }

    /// Those that cover the present instruction, in the order in which they are tried. An
    /// initialiser has none: it catches what is not modelled instead.
    pub fn handlers(&self) -> impl Iterator<Item = &'b Handler> + use<'b> {
        let (at, has_any) = (self.at, !self.body.is_static_block());
        self.body.handlers.iter().filter(move |handler| has_any && handler.range.contains(&at))
    }

    pub fn is_guarded(&self) -> bool {
        self.handlers().next().is_some()
    }

    /// Whether the code runs straight on to a `throw`.
    pub fn is_failing(&self) -> bool {
        let is_straight =
            |insn: &&Insn| insn.labels().is_empty() && !matches!(insn, Insn::Return(_));
        self.body.insns[self.at..]
            .iter()
            .take_while(is_straight)
            .any(|insn| matches!(insn, Insn::Throw))
    }
}

//! Jumps, returns and exceptions.
//!
//! The machine turns a fault into an exception if a caller would catch that. Only inside a `try`
//! must the code test for one itself.

use heapwright_machine::ir::{Block, BlockId, Catch, Exit, Instr, Operand, Test};

use super::frame::{Frame, Item, Return};
use super::{DAMAGED, Flow, Lowering};
use crate::Result;
use crate::branches::targets;
use crate::insn::Letter::{I, L};
use crate::insn::{Insn, Label, Relation};
use crate::linker::{Routine, Word};

pub const NULL: &str = "java.lang.NullPointerException";

impl Lowering<'_> {
    pub(super) fn transfer(&mut self, frame: &mut Frame, insn: &Insn) -> Result<Flow> {
        let exit = match insn {
            &Insn::If(relation, label) => {
                let right = frame.value(I)?;
                return self.jump_if(frame, relation, right, label);
            }
            &Insn::IfZero(relation, label) => {
                return self.jump_if(frame, relation, Operand::Const(0), label);
            }
            &Insn::Goto(label) => Exit::Jump(frame.join(label, &mut self.code)?),
            Insn::Switch(cases, otherwise) => {
                let on = frame.value(I)?;
                let ways = targets(insn, frame.at);
                let mut join = |label| {
                    let block = frame.join(label, &mut self.code)?;
                    Ok::<_, String>(self.marked(
                        frame,
                        ways.partition_point(|&way| way < label),
                        block,
                    ))
                };
                let cases = cases
                    .iter()
                    .map(|&(key, label)| Ok((key, join(label)?)))
                    .collect::<Result<_>>()?;
                Exit::Switch { on, cases, otherwise: join(*otherwise)? }
            }
            &Insn::Return(letter) => match (frame.value(letter)?, frame.back) {
                (value, Some(Return { block, result })) => {
                    self.code.assign(result, value);
                    Exit::Jump(block)
                }
                (value, None) => Exit::Return(vec![value]),
            },
            Insn::Throw => {
                let exception = frame.pop(L)?;
                self.check_null(frame, exception)?;
                return self.throw(frame, exception.operand).map(|()| Flow::Ends);
            }
            Insn::Raise(class) => Exit::Raise(class),
            Insn::Abort(how) => Exit::Abort(how.clone()),
            Insn::NotModelled(what) => Exit::NotModelled(what.clone()),
            _ => return Err(DAMAGED.into()),
        };
        Ok(self.end(exit))
    }

    fn jump_if(
        &mut self,
        frame: &mut Frame,
        relation: Relation,
        right: Operand,
        label: Label,
    ) -> Result<Flow> {
        let left = frame.pop(I)?;
        let left = if left.is_object && right == Operand::Const(0) {
            Operand::Const(1)
        } else {
            left.operand
        };
        let (left, right) = if relation.is_swapped { (right, left) } else { (left, right) };
        let then = frame.join(label, &mut self.code)?;
        let (condition, then) =
            (self.code.compare(relation.test, left, right), self.marked(frame, 1, then));
        self.leave_if(condition, then);
        self.mark(frame, 0).into_iter().for_each(|pass| self.code.push(pass));
        Ok(Flow::GoesOn)
    }

    /// What says that one of the ways out of this jump has been taken, if that is wanted.
    fn mark(&self, frame: &Frame, way: usize) -> Option<Instr> {
        let routine = self.chain.last().filter(|_| !self.linker.marks.is_empty())?;
        Some(Instr::Pass(self.linker.marks.get(&(routine.clone(), frame.at))? + way as u32))
    }

    /// A block that leads to another, by way of a mark.
    fn marked(&mut self, frame: &Frame, way: usize, target: BlockId) -> BlockId {
        let Some(pass) = self.mark(frame, way) else { return target };
        let (block, line) = (self.code.block(), self.code.line);
        self.code.blocks[block as usize] =
            Block { steps: vec![(pass, line)], exit: (Exit::Jump(target), line) };
        block
    }

    /// Goes on in a new block if the condition is zero.
    pub(super) fn leave_if(&mut self, condition: Operand, then: BlockId) {
        let otherwise = self.code.block();
        self.code.exit(Exit::Branch { condition, then, otherwise });
        self.code.enter(otherwise);
    }

    /// Writes a path, which does not come back, that is taken unless the condition is zero.
    pub(super) fn aside(
        &mut self,
        condition: Operand,
        write: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (otherwise, then) = (self.code.block(), self.code.block());
        self.code.exit(Exit::Branch { condition, then, otherwise });
        self.code.enter(then);
        write(self)?;
        self.code.enter(otherwise);
        Ok(())
    }

    /// Ends the block with a jump to the first handler that fits, or else leaves the function.
    pub(super) fn throw(&mut self, frame: &mut Frame, exception: Operand) -> Result<()> {
        let stack = std::mem::replace(&mut frame.stack, vec![exception.into()]);
        for handler in frame.handlers() {
            let block = frame.join(handler.target, &mut self.code)?;
            let fits =
                handler.class.as_ref().map(|class| self.is(exception.into(), class)).transpose()?;
            self.leave_if(fits.unwrap_or(Operand::Const(1)), block);
        }
        frame.stack = stack;
        self.code.exit(Exit::Throw(exception));
        Ok(())
    }

    /// Throws a new exception of this class unless the condition is zero.
    pub(super) fn raise_if(
        &mut self,
        frame: &mut Frame,
        condition: Operand,
        class: &'static str,
    ) -> Result<()> {
        self.aside(condition, |this| {
            if frame.is_guarded() {
                let raiser = this.linker.id(&Routine::Raiser(class));
                this.call(frame, Operand::Function(raiser), &[])?;
            }
            this.code.exit(Exit::Raise(class));
            Ok(())
        })
    }

    /// Comes before something that would fault on null.
    pub(super) fn check_null(&mut self, frame: &mut Frame, reference: Item) -> Result<()> {
        if reference.is_object || !frame.is_guarded() {
            return Ok(());
        }
        let is_null = self.code.not(reference.operand);
        self.raise_if(frame, is_null, NULL)
    }

    /// Calls a function, whose exceptions go to the handlers, and gives its result.
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        callee: Operand,
        args: &[Item],
    ) -> Result<Operand> {
        if frame.body.is_static_block() {
            let (result, caught) = self.catching(callee, args, Some(Catch::NotModelled));
            let excuse = *frame.excuse.get_or_insert_with(|| self.code.block());
            self.leave_if(caught, excuse);
            return Ok(result);
        }
        let (result, caught) =
            self.catching(callee, args, frame.is_guarded().then_some(Catch::Exception));
        if frame.is_guarded() {
            self.aside(caught, |this| this.throw(frame, caught))?;
        }
        Ok(result)
    }

    /// Gives the result, and what was caught.
    pub(super) fn catching(
        &mut self,
        callee: Operand,
        args: &[Item],
        catches: Option<Catch>,
    ) -> (Operand, Operand) {
        let result = self.code.registers(2);
        let results = (result..=result + u32::from(catches.is_some())).collect();
        let args = args.iter().map(|arg| arg.operand).collect();
        self.code.push(Instr::Call { callee, args, results, catches });
        (Operand::Reg(result), Operand::Reg(result + 1))
    }

    /// In an initialiser, an assignment of what is not modelled spoils only its field. Any other
    /// statement keeps the exit that its excuse was made with, and spoils them all.
    pub(super) fn end_statement(&mut self, frame: &mut Frame, last: &Insn) -> Result<()> {
        let excuse = frame.excuse.take_if(|_| frame.stack.is_empty() || !last.labels().is_empty());
        if let (Some(excuse), Insn::PutStatic(field)) = (excuse, last) {
            let (next, class) = (self.code.block(), self.linker.loader.field(field)?.class);
            let address = self.linker.address(&Word::field(&class, &field.name))?;
            self.code.exit(Exit::Jump(next));
            self.code.enter(excuse);
            self.poke(address, crate::insn::Letter::of(&field.descriptor), Operand::Undefined);
            self.code.exit(Exit::Jump(next));
            self.code.enter(next);
        }
        Ok(())
    }

    pub(super) fn equals(&mut self, value: Operand, number: u32) -> Operand {
        self.code.compare(Test::Eq, value, Operand::Const(number.into()))
    }
}

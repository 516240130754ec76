//! From a body to a function of the machine. The operand stack exists only here, and small methods
//! are put in place of their calls.

mod calls;
mod flow;
mod frame;
mod identity;
mod numbers;
mod objects;

use std::sync::Arc;

use heapwright_machine::ir::{Builder, Exit, Function, Instr, Line, Name, Operand, Scope, Tag};

use crate::Result;
use crate::insn::{Body, Insn, Letter};
use crate::linker::{Linker, Routine};
use frame::{Frame, Item, Return};

/// How many instructions may be put in place of the calls of one function.
const INLINING_BUDGET: usize = 1500;
const DAMAGED: &str = "bytecode that a JVM would refuse";

struct Lowering<'a> {
    linker: &'a Linker,
    code: Builder,
    scopes: Vec<Scope>,
    /// The routine that is being lowered, and those that are being put into it.
    chain: Vec<Routine>,
    budget: usize,
    /// The classes that it makes objects of, which its virtual calls are likely to meet.
    made: Vec<Tag>,
}

/// Whether the instruction after one can be reached from it.
#[derive(PartialEq)]
enum Flow {
    GoesOn,
    Ends,
}

pub fn function(linker: &Linker, routine: &Routine) -> Function {
    let missing = |what| Arc::new(Body::default().with([Insn::NotModelled(what)]));
    let body = linker.body(routine).unwrap_or_else(missing);
    let runs_once =
        matches!(routine, Routine::Initialiser(_) | Routine::Raiser(_)) || body.is_static_block();
    let mut lowering = Lowering {
        linker,
        code: Builder::new(DAMAGED),
        scopes: Vec::new(),
        chain: vec![routine.clone()],
        budget: if runs_once || linker.is_plain { 0 } else { INLINING_BUDGET },
        made: Vec::new(),
    };
    let params = body.params.len() as u32;
    lowering.code.registers(params as usize);
    let first = lowering.code.block();
    lowering.code.enter(first);
    let arg = |reg| Item { is_object: reg == 0 && body.has_receiver, ..Operand::Reg(reg).into() };
    lowering.body(&body, (0..params).map(arg).collect(), None);
    let name = Name { text: lowering.scopes[0].function.clone(), unit: None };
    Function { name, params, blocks: lowering.code.blocks, library: false, scopes: lowering.scopes }
}

impl Body {
    fn is_static_block(&self) -> bool {
        self.method.as_ref().is_some_and(|(_, name)| name == "<clinit>")
    }
}

impl Lowering<'_> {
    /// Writes a body from the current block on. Without a place to return to, it is the function's own.
    fn body(&mut self, body: &Body, args: Vec<Item>, back: Option<Return>) {
        let caller = back.map(|_| self.code.line);
        let (function, file) =
            body.method.as_ref().map_or_else(Default::default, |(class, name)| {
                let class_name =
                    class.name.rsplit('/').next().unwrap_or_default().replace('$', ".");
                (format!("{class_name}.{name}"), Some(self.linker.source(class)))
            });
        self.scopes.push(Scope { function, file, caller });
        let scope = self.scopes.len() as u32 - 1;
        let mut frame = Frame::new(body, args, back, &mut self.code);
        let mut next = Some(0);
        while let Some(at) = next {
            frame.at = at;
            self.code.line = Line { file: scope, number: body.line_at(at) };
            let flow =
                self.arrive(&mut frame).unwrap_or_else(|what| self.end(Exit::NotModelled(what)));
            next = if flow == Flow::GoesOn { Some(at + 1) } else { frame.resume(&mut self.code) };
        }
    }

    /// Code that others jump to is written once, in its own turn.
    fn arrive(&mut self, frame: &mut Frame) -> Result<Flow> {
        if frame.meets_others() {
            let block = frame.join(frame.at, &mut self.code)?;
            return Ok(self.end(Exit::Jump(block)));
        }
        let insn = frame.body.insns.get(frame.at).ok_or(DAMAGED)?;
        if self
            .linker
            .watched
            .iter()
            .any(|(routine, at)| *at == frame.at && self.chain.last() == Some(routine))
        {
            self.code.push(Instr::Pass(0));
        }
        let flow = self.step(frame, insn)?;
        self.end_statement(frame, insn)?;
        Ok(flow)
    }

    fn end(&mut self, exit: Exit) -> Flow {
        self.code.exit(exit);
        Flow::Ends
    }

    fn step(&mut self, frame: &mut Frame, insn: &Insn) -> Result<Flow> {
        match insn {
            &Insn::Number(letter, bits) => frame.push(letter, Operand::Const(bits)),
            &Insn::Unknown(letter) => frame.push(letter, Operand::Undefined),
            &Insn::Load(letter, slot) => frame.load(letter, slot, &mut self.code),
            &Insn::Store(letter, slot) => frame.store(letter, slot, &mut self.code)?,
            &Insn::Increment(slot, by) => {
                let steps = [
                    Insn::Load(Letter::I, slot),
                    Insn::int(by),
                    Insn::Arith(Letter::I, heapwright_machine::ir::Arith::Add),
                    Insn::Store(Letter::I, slot),
                ];
                steps.iter().try_for_each(|insn| self.step(frame, insn).map(drop))?;
            }
            &Insn::Shuffle(taken, pushed) => frame.shuffle(taken, pushed)?,
            Insn::Arith(..)
            | Insn::Real(..)
            | Insn::Negate(_)
            | Insn::Convert(..)
            | Insn::Compare(..) => {
                self.number(frame, insn)?;
            }
            Insn::Call(dispatch, method) => self.invoke(frame, *dispatch, method)?,
            Insn::Site(site) => {
                self.invoke(frame, crate::insn::Dispatch::Static, &self.linker.link(site)?)?
            }
            Insn::Ask(question, descriptor) => self.ask(frame, question, descriptor)?,
            Insn::Native(native, descriptor) => self.native(frame, *native, descriptor)?,
            Insn::Attempt(routine, descriptor, failed) => {
                self.attempt(frame, routine, descriptor, *failed)?
            }
            Insn::Identity => self.identity(frame)?,
            Insn::If(..)
            | Insn::IfZero(..)
            | Insn::Goto(_)
            | Insn::Switch(..)
            | Insn::Return(_)
            | Insn::Throw
            | Insn::Raise(_)
            | Insn::Abort(_)
            | Insn::NotModelled(_) => return self.transfer(frame, insn),
            _ => self.object(frame, insn)?,
        }
        Ok(Flow::GoesOn)
    }
}

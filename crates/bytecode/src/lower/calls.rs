//! Calls. A virtual one is put in place behind a test that it would come to the method guessed.

use std::sync::Arc;

use heapwright_jvm::flags;
use heapwright_machine::ir::{Aspect, Catch, Exit, Instr, Operand};

use super::frame::{Frame, Item, Return};
use super::{DAMAGED, Lowering};
use crate::Result;
use crate::insn::{Body, Dispatch, Insn, Label, Letter, Member};
use crate::linker::{Question, Routine};
use crate::natives::Native;
use crate::resolve::Found;

/// In instructions.
const MAX_INLINED: usize = 64;
const MAX_NESTING: usize = 10;

/// Whether a method writes out the digits of its last argument.
fn spells(found: &Found) -> bool {
    let (class, method) = (found.class.name.strip_prefix("java/lang/"), found.method());
    let takes_one = method.descriptor.starts_with("(I)") || method.descriptor.starts_with("(J)");
    takes_one
        && matches!(
            (class, &*method.name),
            (Some("AbstractStringBuilder"), "append") | (Some("Integer" | "Long"), "toString")
        )
}

impl Lowering<'_> {
    pub(super) fn invoke(
        &mut self,
        frame: &mut Frame,
        dispatch: Dispatch,
        method: &Member,
    ) -> Result<()> {
        if method.class == "java/lang/invoke/VarHandle" {
            return match dispatch {
                // Its static methods are fences.
                Dispatch::Static => Ok(()),
                _ => self.invoke(frame, Dispatch::Static, &self.linker.link_handle(method)?),
            };
        }
        let found = self.linker.loader.method(method)?;
        if found.method().is(flags::STATIC) != (dispatch == Dispatch::Static) {
            return Err(DAMAGED.into());
        }
        let (params, letter) = Letter::all(&method.descriptor, dispatch != Dispatch::Static);
        let mut args = frame.arguments(&params)?;
        if let Some(number) = args.last_mut().filter(|_| self.linker.is_symbolic && spells(&found))
        {
            let (native, args) = (Native::Spelt.number(), vec![number.operand]);
            number.operand = self.code.compute(|to| Instr::Native { to, native, args });
        }
        let is_watched = self.watch_identity(frame, &found)?;
        let result = match dispatch {
            Dispatch::Static => {
                self.initialise(frame, &found.class.name)?;
                self.direct(frame, &found.routine(), args)?
            }
            Dispatch::Virtual if !found.is_fixed() => self.dispatch(frame, &found, method, args)?,
            _ => self.fixed(frame, &found, args)?,
        };
        if is_watched {
            self.refuse_identity()?;
        }
        frame.push(letter, result);
        Ok(())
    }

    /// A call of a known method on a receiver that may be null.
    fn fixed(&mut self, frame: &mut Frame, found: &Found, mut args: Vec<Item>) -> Result<Operand> {
        let reads_a_field = |body: Arc<Body>| {
            matches!(body.insns[..], [Insn::Load(_, 0), Insn::Get(_), ..])
                && body.handlers.is_empty()
        };
        if frame.is_guarded() || !self.linker.body(&found.routine()).is_ok_and(reads_a_field) {
            self.touch(frame, args[0])?;
        }
        args[0].is_object = true;
        self.direct(frame, &found.routine(), args)
    }

    /// Throws if a reference is null.
    pub(super) fn touch(&mut self, frame: &mut Frame, reference: Item) -> Result<()> {
        self.check_null(frame, reference)?;
        if !reference.is_object && !frame.is_guarded() {
            self.code.compute(|to| Instr::Describe {
                to,
                address: reference.operand,
                aspect: Aspect::Tag,
            });
        }
        Ok(())
    }

    fn dispatch(
        &mut self,
        frame: &mut Frame,
        found: &Found,
        named: &Member,
        args: Vec<Item>,
    ) -> Result<Operand> {
        let (linker, question) = (self.linker, found.question());
        let selector = linker.selector(&question)?;
        let select =
            |tag| linker.routines.get(heapwright_machine::Runtime::select(linker, selector, tag));
        if let Some(tag) = args[0].class {
            return self.direct(frame, &select(tag), args);
        }
        // What this function makes, or else what the code names, or else the usual box.
        let declared = heapwright_jvm::descriptor::of_class(&named.class);
        let fits = |&tag: &u32| linker.loader.fits(&linker.kinds.of(tag).descriptor, &declared);
        let guess = match found.method().is(flags::ABSTRACT) {
            true => self
                .made
                .iter()
                .copied()
                .chain(linker.tag("Ljava/lang/Integer;"))
                .find(fits)
                .map(select),
            false => Some(found.routine()),
        };
        let Some((guess, body)) =
            guess.and_then(|guess| Some((guess.clone(), self.inlinable(frame, &guess)?)))
        else {
            return self.call(frame, Operand::Selected(selector), &args);
        };
        let back = Return { block: self.code.block(), result: self.code.registers(1) };
        let answer = self.answer(args[0].operand, &question)?;
        let is_right = self.equals(answer, linker.id(&guess));
        let is_wrong = self.code.not(is_right);
        self.aside(is_wrong, |this| {
            let result = this.call(frame, Operand::Selected(selector), &args)?;
            this.code.assign(back.result, result);
            this.code.exit(Exit::Jump(back.block));
            Ok(())
        })?;
        let receiver = Item { is_object: true, ..args[0] };
        Ok(self.inline(&guess, &body, [&[receiver], &args[1..]].concat(), back))
    }

    pub(super) fn direct(
        &mut self,
        frame: &mut Frame,
        routine: &Routine,
        args: Vec<Item>,
    ) -> Result<Operand> {
        let Some(body) = self.inlinable(frame, routine) else {
            return self.call(frame, Operand::Function(self.linker.id(routine)), &args);
        };
        let back = Return { block: self.code.block(), result: self.code.registers(1) };
        Ok(self.inline(routine, &body, args, back))
    }

    /// Inside a `try`, it is the call that catches.
    fn inlinable(&self, frame: &Frame, routine: &Routine) -> Option<Arc<Body>> {
        let is_open =
            self.budget > 0 && self.chain.len() < MAX_NESTING && !self.chain.contains(routine);
        let body = (is_open && !frame.is_guarded() && !frame.is_failing())
            .then(|| self.linker.body(routine).ok())??;
        (body.handlers.is_empty() && body.insns.len() <= MAX_INLINED.min(self.budget))
            .then_some(body)
    }

    fn inline(&mut self, routine: &Routine, body: &Body, args: Vec<Item>, back: Return) -> Operand {
        let line = self.code.line;
        self.budget -= body.insns.len();
        self.chain.push(routine.clone());
        self.body(body, args, Some(back));
        self.chain.pop();
        self.code.enter(back.block);
        self.code.line = line;
        Operand::Reg(back.result)
    }

    pub(super) fn answer(&mut self, address: Operand, question: &Question) -> Result<Operand> {
        let selector = Operand::Const(self.linker.selector(question)?.into());
        Ok(self.code.compute(|to| Instr::Lookup { to, address, selector }))
    }

    pub(super) fn ask(
        &mut self,
        frame: &mut Frame,
        question: &Question,
        descriptor: &str,
    ) -> Result<()> {
        let (params, letter) = Letter::all(descriptor, false);
        let args = frame.arguments(&params)?;
        let result = self.call(frame, Operand::Selected(self.linker.selector(question)?), &args)?;
        frame.push(letter, result);
        Ok(())
    }

    pub(super) fn native(
        &mut self,
        frame: &mut Frame,
        native: Native,
        descriptor: &str,
    ) -> Result<()> {
        let (params, letter) = Letter::all(descriptor, false);
        let args = frame.arguments(&params)?.into_iter().map(|arg| arg.operand).collect();
        frame.push(
            letter,
            self.code.compute(|to| Instr::Native { to, native: native.number(), args }),
        );
        Ok(())
    }

    pub(super) fn attempt(
        &mut self,
        frame: &mut Frame,
        routine: &Routine,
        descriptor: &str,
        failed: Label,
    ) -> Result<()> {
        let (params, letter) = Letter::all(descriptor, false);
        let (args, callee) =
            (frame.arguments(&params)?, Operand::Function(self.linker.id(routine)));
        let (result, caught) = self.catching(callee, &args, Some(Catch::NotModelled));
        let failed = frame.join(failed, &mut self.code)?;
        self.leave_if(caught, failed);
        frame.push(letter, result);
        Ok(())
    }
}

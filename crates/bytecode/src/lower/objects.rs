//! Fields, arrays, classes and constants.

use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::{Classes, Constant as Literal};
use heapwright_machine::ir::{Arith, Aspect, Instr, Operand, Test, Usage};

use super::frame::{Frame, Item};
use super::{DAMAGED, Lowering};
use crate::insn::Letter::{self, C, F, I, J, L};
use crate::insn::{Insn, Member};
use crate::kinds::{OBJECT, STRING};
use crate::linker::{Constant, NO, Question, Routine, Word, YES};
use crate::loader::unloadable;
use crate::routines::static_block;
use crate::{Result, library};

impl Lowering<'_> {
    pub(super) fn object(&mut self, frame: &mut Frame, insn: &Insn) -> Result<()> {
        match insn {
            Insn::Constant(constant) => frame.push(L, self.constant(constant)?),
            Insn::Get(field) => {
                let (address, letter) = (self.field(frame, field)?, Letter::of(&field.descriptor));
                let value = self.peek(address, letter);
                self.watch_order(frame, field, value)?;
                frame.push(letter, value);
            }
            Insn::Put(field) => {
                let letter = Letter::of(&field.descriptor);
                let (value, address) = (frame.value(letter)?, self.field(frame, field)?);
                self.poke(address, letter, value);
            }
            Insn::GetStatic(field) => self.get_static(frame, field)?,
            Insn::PutStatic(field) => {
                let (letter, class) =
                    (Letter::of(&field.descriptor), self.linker.loader.field(field)?.class);
                self.initialise(frame, &class.name)?;
                self.poke(
                    self.linker.address(&Word::field(&class, &field.name))?,
                    letter,
                    frame.value(letter)?,
                );
            }
            Insn::Initialise(class) => self.initialise(frame, class)?,
            Insn::New(class) => {
                let tag = self.linker.tag(&of_class(class))?;
                self.initialise(frame, class)?;
                self.made.push(tag);
                frame.push(
                    L,
                    self.make(tag, Operand::Const(self.linker.kinds.of(tag).size() as i64)),
                );
            }
            Insn::NewArray(array, depth) => self.new_array(frame, array, *depth)?,
            Insn::Length => {
                let array = frame.pop(L)?;
                self.check_null(frame, array)?;
                frame.push(I, self.describe(array.operand, Aspect::Length));
            }
            &Insn::Element(letter) => {
                let (_, address) = self.element(frame, letter)?;
                frame.push(letter, self.peek(address, letter));
            }
            &Insn::SetElement(letter) => self.set_element(frame, letter)?,
            Insn::Cast(class) => {
                let value = frame.pop(L)?;
                let answer = self.fits(value, class)?;
                let is_wrong = self.equals(answer, NO);
                self.raise_if(frame, is_wrong, "java.lang.ClassCastException")?;
                frame.push(L, value);
            }
            Insn::Is(class) => {
                let value = frame.pop(L)?;
                frame.push(I, self.is(value, class)?);
            }
            Insn::Answer(question) => {
                let value = frame.value(L)?;
                frame.push(I, self.answer(value, question)?);
            }
            Insn::Touch => frame.pop(L).and_then(|reference| self.touch(frame, reference))?,
            Insn::Address(word) => frame.push(L, self.linker.address(word)?),
            Insn::Displace => {
                let (index, base) = (frame.value(J)?, frame.value(L)?);
                frame.push(L, self.code.compute(|to| Instr::Offset { to, base, index, scale: 1 }));
            }
            &Insn::Peek(letter) => {
                let address = frame.value(L)?;
                frame.push(letter, self.peek(address, letter));
            }
            &Insn::Poke(letter) => {
                let (value, address) = (frame.value(letter)?, frame.value(L)?);
                self.poke(address, letter, value);
            }
            _ => return Err(DAMAGED.into()),
        }
        Ok(())
    }

    pub(super) fn peek(&mut self, address: Operand, letter: Letter) -> Operand {
        let usage = Usage { pointer: letter == L, member: None };
        let value =
            self.code.compute(|to| Instr::Load { to, address, bytes: letter.bytes(), usage });
        self.code.extend(value, letter.width(), letter != C)
    }

    pub(super) fn poke(&mut self, address: Operand, letter: Letter, from: Operand) {
        self.code.push(Instr::Store { address, bytes: letter.bytes(), from });
    }

    pub(super) fn describe(&mut self, address: Operand, aspect: Aspect) -> Operand {
        self.code.compute(|to| Instr::Describe { to, address, aspect })
    }

    fn make(&mut self, tag: u32, size: Operand) -> Item {
        let operand = self.code.compute(|to| Instr::New { to, size, tag });
        Item { operand, is_object: true, class: Some(tag) }
    }

    /// Takes an object, and gives the address of its field.
    fn field(&mut self, frame: &mut Frame, field: &Member) -> Result<Operand> {
        let (object, loader) = (frame.pop(L)?, &self.linker.loader);
        let offset = loader.offset(&loader.field(field)?)?;
        self.check_null(frame, object)?;
        Ok(self.code.offset(object.operand, offset))
    }

    fn get_static(&mut self, frame: &mut Frame, field: &Member) -> Result<()> {
        let (found, letter) = (self.linker.loader.field(field)?, Letter::of(&field.descriptor));
        let closed = library::closed_field(&found.class, &field.name);
        if let Some(what) = closed.filter(|_| !self.is_within(frame, &found.class.name)) {
            return Err(what);
        }
        let value = match &found.field().constant {
            _ if self.linker.is_plain && field.name == "$assertionsDisabled" => Operand::Const(0),
            _ if let Some(stream) = library::standard_stream(&found.class, &field.name) => {
                self.constant(&stream)?.operand
            }
            Some(Literal::Integer(number)) => Operand::Const(*number),
            Some(Literal::Real(real)) if letter == F => {
                Operand::Const(((*real as f32).to_bits() as i32).into())
            }
            Some(Literal::Real(real)) => Operand::Const(real.to_bits() as i64),
            Some(Literal::Text(text)) => {
                self.constant(&Constant::Text(text.encode_utf16().collect()))?.operand
            }
            None => {
                self.initialise(frame, &found.class.name)?;
                self.peek(self.linker.address(&Word::field(&found.class, &field.name))?, letter)
            }
        };
        frame.push(letter, value);
        Ok(())
    }

    /// Whether this is the class's own initialiser.
    fn is_within(&self, frame: &Frame, class: &str) -> bool {
        frame.body.is_static_block()
            && frame.body.method.as_ref().is_some_and(|(own, _)| own.name == class)
    }

    /// An object may come from a driver, so only a static method is sure of its own class.
    pub(super) fn initialise(&mut self, frame: &Frame, class: &str) -> Result<()> {
        let own = frame.body.method.as_ref().filter(|_| !frame.body.has_receiver);
        let lineage = self.linker.loader.lineage(class).map_err(unloadable)?;
        let has_code = lineage.iter().find(|it| static_block(it).is_some());
        if let Some(first) = has_code.filter(|_| own.is_none_or(|(own, _)| own.name != class)) {
            self.once(
                &Word::Initialised(first.name.clone()),
                &Routine::Initialiser(first.name.clone()),
            )?;
        }
        Ok(())
    }

    /// Runs a routine if a word is zero, and gives the word's address.
    fn once(&mut self, word: &Word, routine: &Routine) -> Result<Operand> {
        let (flag, function) = (self.linker.address(word)?, self.linker.id(routine));
        if self.linker.is_plain {
            return Ok(flag);
        }
        let is_done = self.peek(flag, L);
        let is_due = self.code.not(is_done);
        self.code.when(is_due, |code| code.push(Instr::Once { function, flag }));
        Ok(flag)
    }

    fn constant(&mut self, constant: &Constant) -> Result<Item> {
        let address =
            self.once(&Word::Constant(constant.clone()), &Routine::Constant(constant.clone()))?;
        let class = match constant {
            Constant::Text(_) => Some(self.linker.tag(STRING)?),
            Constant::Instance(class) => Some(self.linker.tag(&of_class(class))?),
            Constant::Mirror(_) => None,
        };
        Ok(Item { operand: self.peek(address, L), is_object: true, class })
    }

    fn new_array(&mut self, frame: &mut Frame, array: &str, depth: usize) -> Result<()> {
        let lengths = frame.arguments(&vec![I; depth])?;
        let (element, tag) = (array.strip_prefix('[').ok_or(DAMAGED)?, self.linker.tag(array)?);
        let made = match lengths[..] {
            [] => return Err(DAMAGED.into()),
            [Item { operand: length, .. }] => {
                let is_negative = self.code.compare(Test::Lt, length, Operand::Const(0));
                self.raise_if(frame, is_negative, "java.lang.NegativeArraySizeException")?;
                let size = self.code.arith(
                    Arith::Mul,
                    64,
                    length,
                    Operand::Const(Letter::of(element).bytes().into()),
                );
                self.make(tag, size)
            }
            _ => self.direct(frame, &Routine::Grid(array.into(), depth), lengths)?.into(),
        };
        frame.push(L, made);
        Ok(())
    }

    /// Takes an array and an index, and gives the array and the element's address.
    fn element(&mut self, frame: &mut Frame, letter: Letter) -> Result<(Item, Operand)> {
        let (index, array) = (frame.value(I)?, frame.pop(L)?);
        if frame.is_guarded() {
            self.check_null(frame, array)?;
            let length = self.describe(array.operand, Aspect::Length);
            let is_outside = self.code.compare(Test::UnsignedLe, length, index);
            self.raise_if(frame, is_outside, "java.lang.ArrayIndexOutOfBoundsException")?;
        }
        let (base, scale) = (array.operand, letter.bytes().into());
        Ok((array, self.code.compute(|to| Instr::Offset { to, base, index, scale })))
    }

    fn set_element(&mut self, frame: &mut Frame, letter: Letter) -> Result<()> {
        let value = frame.value(letter)?;
        let (array, address) = self.element(frame, letter)?;
        if letter == L && value != Operand::Const(0) {
            let selector = self.answer(array.operand, &Question::Element)?;
            let answer = self.code.compute(|to| Instr::Lookup { to, address: value, selector });
            let is_wrong = self.equals(answer, NO);
            self.aside(is_wrong, |this| {
                // A bad index comes first.
                this.peek(address, L);
                this.raise_if(frame, Operand::Const(1), "java.lang.ArrayStoreException")
            })?;
        }
        self.poke(address, letter, value);
        Ok(())
    }

    /// Gives `YES`, `NO`, or 0 for null.
    fn fits(&mut self, value: Item, class: &str) -> Result<Operand> {
        let known = value
            .class
            .map(|tag| self.linker.loader.fits(&self.linker.kinds.of(tag).descriptor, class));
        match known {
            Some(fits) => Ok(Operand::Const(if fits { YES } else { NO }.into())),
            None if class == OBJECT => {
                Ok(self.code.compare(Test::Ne, value.operand, Operand::Const(0)))
            }
            None => self.answer(value.operand, &Question::Fits(class.into())),
        }
    }

    pub(super) fn is(&mut self, value: Item, class: &str) -> Result<Operand> {
        self.fits(value, class).map(|answer| self.equals(answer, YES))
    }
}

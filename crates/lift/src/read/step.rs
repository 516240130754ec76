//! The instructions that neither jump nor call.

use heapwright_heap::{BoxKind, Repr, TypeId, Types};
use heapwright_machine::ir::{self, Arith, Aspect, Catch, ELEMENT_SHIFT, Instr, Tag};

use super::path::Object;
use super::{Flow, Run, obstacle};
use crate::facts::{EQUAL, GREATER, LESS, Test, UNEQUAL};
use crate::term::{Field, Form, Operator, Slot, Sort, Term, limits};

const MAX_PARTS: usize = 1 << 9;
pub const UNKNOWN_MEMORY: &str = "it reads an array, a global or a part of a field";

/// The number of bytes in a box, if a term can hold its number.
pub fn box_bytes(kind: BoxKind) -> Option<u8> {
    [(BoxKind::Integer, 4), (BoxKind::Long, 8)].iter().find(|of| of.0 == kind).map(|of| of.1)
}

/// A pointer, and the constant that has been added to it.
fn displaced(address: &Term) -> (Term, i128) {
    match &**address {
        Form::Sum(parts, offset) if let [(base, 1)] = &parts[..] => (base.clone(), *offset),
        _ => (address.clone(), 0),
    }
}

impl Run<'_, '_> {
    pub(super) fn step(&mut self, instr: &Instr) -> Flow {
        let value = match *instr {
            // This is how strings are joined, and what it catches is no exception.
            Instr::Call { catches: Some(Catch::NotModelled), ref results, .. } => {
                self.skip("it joins strings")?;
                results
                    .last()
                    .into_iter()
                    .for_each(|&caught| self.path.set(Slot::Register(caught), Term::of(0)));
                return Ok(());
            }
            Instr::Call { catches: Some(_), .. } => return obstacle("it catches exceptions"),
            Instr::Call { callee, ref args, .. } => return self.call(callee, args),
            Instr::Move { from, .. } => self.path.get(from),
            Instr::Arith { op, width, left, right, .. } => {
                let (a, b) = (self.path.get(left), self.path.get(right));
                self.arith(op, width, a, b)?.wrap(width, true)
            }
            Instr::Compare { test, left, right, .. } => {
                let (a, b) = (self.path.get(left), self.path.get(right));
                Term::of(self.compare(test, a, b)?)
            }
            Instr::Narrow { width, from, .. } => self.path.get(from).wrap(width, true),
            Instr::Offset { base, index, scale, .. } => {
                let (base, index) = (self.path.get(base), self.path.get(index));
                match (&*base, index.constant()) {
                    (&Form::Local(object, at), Some(index)) => {
                        Form::Local(object, at.wrapping_add((index as i64).wrapping_mul(scale)))
                            .into()
                    }
                    _ => base.plus(scale.into(), &index),
                }
            }
            Instr::Load { address, bytes, .. } => {
                let address = self.path.get(address);
                self.load(&address, bytes)?
            }
            Instr::Store { address, bytes, from } => {
                let (address, value) = (self.path.get(address), self.path.get(from));
                let Form::Local(object, offset) = *address else {
                    return obstacle("it writes to more than its own variables");
                };
                let cell = self.act().and_then(|()| self.cell(object, offset, bytes))?;
                self.path.set(cell, value.wrap(bytes * 8, true));
                value
            }
            Instr::Allocate { size, .. } => self.make(size, 0)?,
            Instr::New { size, tag, .. } => self.make(size, tag)?,
            Instr::Describe { address, aspect, .. } => {
                let address = self.path.get(address);
                self.describe(&address, aspect)?
            }
            Instr::Lookup { address, selector, .. } => {
                let (address, selector) = (self.path.get(address), self.path.get(selector));
                let answer = match (self.tag(&address), selector.constant()) {
                    (Some(tag), Some(selector)) => self.reader.program.select(selector as u32, tag),
                    _ if address.constant().is_some() => 0,
                    _ => {
                        return self
                            .skip("it asks for the class of an object that may have several");
                    }
                };
                Term::choice(Test::is_set(&address), Term::of(answer), Term::of(0))
            }
            Instr::Float { .. } => self.vague("it computes with floats")?,
            _ => return self.skip("it copies memory, or uses a constant or a native method"),
        };
        let mut parts = 0..MAX_PARTS;
        if value.any(&mut |_| parts.next().is_none()) {
            return obstacle("it computes too much at one node");
        }
        self.path.resume(value);
        Ok(())
    }

    /// A probe passes over what may do anything.
    pub(super) fn skip(&mut self, what: &str) -> Flow {
        let value = self.vague(what)?;
        self.path.is_blind = true;
        self.path.resume(value);
        Ok(())
    }

    fn arith(&mut self, op: Arith, width: u8, a: Term, b: Term) -> Flow<Term> {
        use Arith::*;
        if a.target().or(b.target()).is_some() {
            return self.vague("it computes with addresses");
        }
        let is_unsigned = matches!(op, UnsignedDiv | UnsignedRem | UnsignedShr);
        let a = if is_unsigned { a.wrap(width, false) } else { a };
        let operator = match (op, b.constant()) {
            (Add | ExactAdd, _) => return Ok(a.plus(1, &b)),
            (Sub | ExactSub, _) => return Ok(a.plus(-1, &b)),
            (Shl, Some(by @ 0..)) if by < width.into() => return Ok(Term::sum([(a, 1 << by)], 0)),
            (Shr | UnsignedShr, Some(by @ 0..)) if by < width.into() => Operator::Shr,
            (Mul | ExactMul, _) => Operator::Mul,
            (Div | UnsignedDiv, Some(1..)) => Operator::Div,
            (Rem | UnsignedRem, Some(1..)) => Operator::Rem,
            (And, _) => Operator::And,
            (Or, _) => Operator::Or,
            (Xor, _) => Operator::Xor,
            _ => return self.vague("it divides or shifts by a variable"),
        };
        Ok(Term::apply(operator, a, b))
    }

    fn compare(&mut self, test: ir::Test, mut a: Term, mut b: Term) -> Flow<bool> {
        use ir::Test::*;
        let orders = match test {
            Eq => EQUAL,
            Ne => UNEQUAL,
            Lt | UnsignedLt => LESS,
            Le | UnsignedLe => LESS | EQUAL,
        };
        let is_box =
            |side: &Term| side.target().is_some_and(|ty| self.reader.types.boxes(ty).is_some());
        let is_ordered = orders & GREATER != (orders & LESS) << 2;
        if is_ordered && a.target().or(b.target()).is_some() || is_box(&a) && is_box(&b) {
            return obstacle("it depends on where objects lie");
        } else if let UnsignedLt | UnsignedLe = test {
            let width = if a.fits(limits(32, true)) && b.fits(limits(32, true)) { 32 } else { 64 };
            (a, b) = (a.wrap(width, false), b.wrap(width, false));
        }
        // An answer that is the same for null needs no branch on that.
        let truth = |leaf: &Term| Test::of(leaf.clone(), orders, b.clone()).truth();
        match a.map_leaves(&mut |leaf| truth(leaf).map(Term::of)).and_then(|all| all.constant()) {
            Some(truth) => Ok(truth == 1),
            None => self.decide(Test::of(self.path.facts.term(&a), orders, b)),
        }
    }

    fn make(&mut self, size: ir::Operand, tag: Tag) -> Flow<Term> {
        match self.path.get(size).constant() {
            Some(size) => {
                Ok(self.path.make(Object { tag, size, is_zeroed: tag != 0, collection: None }))
            }
            None => self.vague("it makes an array whose length depends on its input"),
        }
    }

    fn cell(&self, object: usize, offset: i64, bytes: u8) -> Flow<Slot> {
        let (cell, end) =
            (Slot::Cell { object, offset, bytes }, offset.saturating_add(bytes.into()));
        let overlaps = |other: &Slot| {
            matches!(*other, Slot::Cell { object: of, offset: at, bytes: size }
                if *other != cell && of == object && at < end && offset < at + i64::from(size))
        };
        let is_inside = 0 <= offset && i128::from(end) <= self.path.objects[object].size;
        if is_inside && !self.path.cells.keys().any(overlaps) {
            Ok(cell)
        } else {
            obstacle(UNKNOWN_MEMORY)
        }
    }

    fn load(&mut self, address: &Term, bytes: u8) -> Flow<Term> {
        let (types, (base, offset)) = (self.reader.types, displaced(address));
        if base.constant().is_some_and(|known| (0..1 << 16).contains(&known)) {
            return Err(super::Stop::Rejects);
        } else if self.path.is_blind {
            return Ok(self.path.anything());
        } else if let Form::Local(object, offset) = **address {
            return self.cell(object, offset, bytes).map(|cell| self.path.slot(cell));
        }
        let value = base.target().and_then(|ty| match types.boxes(ty) {
            Some(kind) => (offset == 0 && box_bytes(kind) == Some(bytes))
                .then(|| base.unbox(limits(bytes * 8, true))),
            None => field(types, ty, offset, bytes).map(|field| base.read(&field.into())),
        });
        let Some(value) = value else { return self.vague(UNKNOWN_MEMORY) };
        self.check(Test::is_set(&base))?;
        Ok(value.wrap(bytes * 8, true))
    }

    fn describe(&mut self, address: &Term, aspect: Aspect) -> Flow<Term> {
        self.check(Test::is_set(address))?;
        match (&**address, aspect) {
            (&Form::Local(object, _), Aspect::Length) => {
                let Object { tag, size, .. } = self.path.objects[object];
                Ok(Term::of(size >> (tag >> ELEMENT_SHIFT)))
            }
            (_, Aspect::Tag) => Ok(self.tag(address).map_or(Form::Undefined.into(), Term::of)),
            _ => self.vague(UNKNOWN_MEMORY),
        }
    }

    /// That of the one class that a reference may have.
    pub(super) fn tag(&self, reference: &Term) -> Option<Tag> {
        if let Form::Local(object, _) = **reference {
            return Some(self.path.objects[object].tag);
        }
        let (types, ty) = (self.reader.types, reference.target()?);
        let class = match types.boxes(ty) {
            Some(kind) => types.box_class(kind)?,
            None if types.ids().any(|other| other != ty && types.extends(other, ty)) => {
                return None;
            }
            None => ty,
        };
        Some(self.reader.program.runtime()?.tag_of(class))
    }
}

fn field(types: &Types, record: TypeId, offset: i128, bytes: u8) -> Option<Field> {
    if types.fields(record).is_empty() || !types.views(record).is_empty() {
        return None;
    }
    let mut leaves = types.leaves(record, types[record].size).into_iter().filter(|leaf| {
        i128::from(leaf.scalar.bit) == offset * 8
            && leaf.scalar.width.next_multiple_of(8) == u32::from(bytes) * 8
    });
    let leaf =
        leaves.next().filter(|leaf| leaf.scalar.repr != Repr::Float && leaves.next().is_none())?;
    let (is_bool, range) =
        (types[leaf.scalar.ty].kind == heapwright_heap::Kind::Bool, leaf.scalar.range());
    let sort = types
        .pointee(leaf.scalar.ty)
        .map_or(if is_bool { Sort::Bit } else { Sort::Number }, Sort::Pointer);
    (is_bool || leaf.scalar.width % 8 == 0).then(|| Field {
        path: leaf.path,
        sort,
        range: range.into_inner(),
    })
}

//! What Java adds: classes, the lengths of arrays, and boxes, which are values to a predicate.

use heapwright_heap::{BoxKind, Boxed, TypeId, Types};
use heapwright_logic::{Bool, Int, Var};
use heapwright_shape::ir::Reference;
use heapwright_symbolic::{Cell, End, ObjectId, Outcome, View, box_bytes, read};

use super::pointers::{Pointer, Role};
use super::{Phase, Walk};
use crate::assumption::Assumption;
use crate::value::Value;

impl Walk<'_, '_> {
    pub fn reference(&mut self, operator: Reference, operand: Value) -> Outcome<Value> {
        Ok(match operator {
            Reference::Is(class) => Value::Bool(Bool::of(self.is(operand.int(), class)?)),
            Reference::Length => Value::Int(self.length(operand.int())?),
            Reference::Unbox => Value::Int(self.unbox(operand.int())?),
            Reference::Box(kind) => {
                let (number, range) = (self.number(&operand), self.types.box_range(kind));
                let fits = self.logic().within(number, *range.start(), *range.end());
                self.demand(fits)?;
                Value::Int(self.boxed(kind, number)?)
            }
            Reference::Chars | Reference::Text => {
                return Err(End::not_modelled("the text of a `String`"));
            }
        })
    }

    pub fn class_of(&mut self, object: ObjectId) -> Option<TypeId> {
        let tag = self.state().memory[object].tag;
        self.usage(object).ty.or_else(|| Some(self.state().layout(tag)?.ty))
    }

    pub fn is_instance(&mut self, object: ObjectId, class: TypeId) -> bool {
        self.class_of(object).is_some_and(|own| own == class || self.types.extends(own, class))
    }

    /// Chooses the class of the object that a reference will lead to.
    fn choose_class(&mut self, var: Var, pointer: Pointer, used_as: TypeId) -> Outcome<TypeId> {
        if let Some(class) = pointer.class {
            return Ok(class);
        }
        let narrower = if self.types.extends(used_as, pointer.ty) { used_as } else { pointer.ty };
        let mut classes = self.types.choices(narrower);
        classes.retain(|&class| {
            self.types.extends(class, used_as) && self.types.extends(class, pointer.ty)
        });
        self.rely_on(Assumption::Classes);
        let class = classes[self.state().choose(classes.len())?];
        self.pointer_mut(var).into_iter().for_each(|pointer| pointer.class = Some(class));
        Ok(class)
    }

    pub fn make_instance(
        &mut self,
        var: Var,
        pointer: Pointer,
        used_as: TypeId,
    ) -> Outcome<ObjectId> {
        let class = self.choose_class(var, pointer, used_as)?;
        let Some(element) = self.types.element(class) else {
            return self.make_object(class, self.types[class].size.into());
        };
        let reference = self.logic().term(var);
        let length = self.unknown_length(reference, var, pointer)?;
        self.impose_domains()?;
        let length = self.known_length(length)?;
        self.make_object(class, length * i128::from(self.types[element].size))
    }

    fn is(&mut self, reference: Int, class: TypeId) -> Outcome<bool> {
        let open = if self.phase == Phase::Before {
            self.resolve(reference, false)?
        } else {
            self.settle_fully(reference)?
        };
        let is_null = self.logic().eq(reference, 0);
        if self.state().decide(is_null)? {
            return Ok(false);
        }
        match open {
            Some((_, pointer)) if pointer.role != Role::Input => return Err(End::Unsure),
            Some((var, pointer)) => {
                let may_box = pointer.class.is_none() && self.types.boxes(pointer.ty).is_some();
                if !may_box || self.state().choose(2)? == 1 {
                    return self
                        .choose_class(var, pointer, pointer.ty)
                        .map(|own| self.types.extends(own, class));
                }
                self.make_box(var, pointer)?;
            }
            None => {}
        }
        let (object, _) = self.target(reference, class)?;
        Ok(self.is_instance(object, class))
    }

    /// It can be constrained before the array is owned, so it stays unknown until then.
    pub fn length(&mut self, reference: Int) -> Outcome<Int> {
        match self.resolve(reference, false)? {
            Some((_, pointer)) if pointer.role != Role::Input => return Err(End::Unsure),
            Some((var, pointer)) if self.phase == Phase::Before || pointer.length.is_some() => {
                return self.unknown_length(reference, var, pointer);
            }
            _ => {}
        }
        let (object, _) = self.target(reference, Types::VOID)?;
        let Some(element) = self.class_of(object).and_then(|class| self.types.element(class))
        else {
            return self.fail();
        };
        Ok((self.state().memory[object].bytes.end / self.types[element].size as i64).into())
    }

    fn unknown_length(&mut self, reference: Int, var: Var, pointer: Pointer) -> Outcome<Int> {
        if let Some(length) = pointer.length {
            return Ok(length);
        }
        let is_null = self.logic().eq(reference, 0);
        self.state().assume(!is_null)?;
        let length = self.datum((0, i32::MAX.into()), pointer.lengths, Types::INT);
        self.pointer_mut(var).into_iter().for_each(|pointer| pointer.length = Some(length));
        Ok(length)
    }

    /// A constant of an enum, or a truth value, is one of the program's own objects.
    pub fn boxed(&mut self, kind: BoxKind, number: Int) -> Outcome<Int> {
        match (box_bytes(kind), self.types.box_class(kind)) {
            (Some(bytes), Some(class)) => {
                let object = self.make_object(class, 8)?;
                self.state().memory[object].initialise(Cell::new(0, u32::from(bytes) * 8, number));
                Ok(self.address_of(object))
            }
            _ if matches!(kind, BoxKind::Boolean | BoxKind::Enum(_)) => {
                let word = kind.word(self.state().number(number, "a constant")?);
                Ok(self.state().machine.place_box(word)?.into())
            }
            _ => Err(End::not_modelled(format!("an unknown `{}`", kind.name()))),
        }
    }

    pub fn make_box(&mut self, var: Var, pointer: Pointer) -> Outcome {
        let kind = self.types.boxes(pointer.ty).unwrap_or(BoxKind::Integer);
        if self.phase == Phase::Before || box_bytes(kind).is_none() {
            self.state().be_sure()?;
        }
        let (least, most) = self.types.box_range(kind).into_inner();
        let number =
            pointer.number.unwrap_or_else(|| self.datum((least, most), pointer.values, Types::INT));
        if self.phase != Phase::Before {
            self.impose_domains()?;
        }
        let is_there = self.logic().le(least, number);
        let address =
            if self.state().decide(is_there)? { self.boxed(kind, number)? } else { Int::ZERO };
        let reference = self.logic().term(var);
        let is_there = self.logic().eq(reference, address);
        Ok(self.logic().assume(is_there)?)
    }

    /// The kind of the box that a known reference leads to, and its number if it has one.
    pub fn contents(&mut self, reference: Int) -> Outcome<Option<(BoxKind, Option<Int>)>> {
        let found =
            self.logic().constant(reference).and_then(|known| self.state().locate(known as u64));
        let Some((object, _)) = found else { return Ok(None) };
        let class = self.class_of(object).filter(|&class| self.types.is_value(class));
        let Some(kind) = class.and_then(|class| self.types.boxes(class)) else { return Ok(None) };
        let Some(width) = box_bytes(kind).map(|bytes| u32::from(bytes) * 8) else {
            let address = self.state().memory[object].address;
            let number = self.state().machine.boxed(address).and_then(Boxed::number_of);
            return Ok(Some((kind, number.map(|(_, number)| number.into()))));
        };
        let (bits, logic) = (read(self, object, 0..width.into(), View::Current)?, self.logic());
        Ok(Some((
            kind,
            Some(if kind == BoxKind::Character {
                logic.unsigned(bits, width)
            } else {
                logic.signed(bits, width)
            }),
        )))
    }

    pub fn unbox(&mut self, reference: Int) -> Outcome<Int> {
        match self.resolve(reference, self.phase != Phase::Before)? {
            Some((_, pointer)) if pointer.role != Role::Input => return Err(End::Unsure),
            Some((var, pointer)) if self.types.boxes(pointer.ty).is_some() => {
                self.rely_on(Assumption::Boxes);
                self.make_box(var, pointer)?;
            }
            _ => {}
        }
        match self.contents(reference)? {
            Some((_, Some(number))) => Ok(number),
            Some((kind, None)) => {
                Err(End::not_modelled(format!("`as int` of a `{}`", kind.name())))
            }
            None => self.fail(),
        }
    }

    /// Two boxes are the same to a predicate if their values are.
    pub fn same_reference(&mut self, a: Int, b: Int) -> Outcome<Bool> {
        // Whether a fold is empty can stay a term, so asking does not open it.
        let root = [(a, b), (b, a)].into_iter().find(|(_, other)| other.literal() == Some(0));
        if let Some((var, pointer)) = root.and_then(|(root, _)| self.unchosen(root))
            && self.fold_rooted_at(var, &pointer).is_some()
            && let is_null = self.logic().eq(a, b)
            && (self.census.is_none() || self.logic().truth(is_null).is_some())
        {
            return Ok(is_null);
        } else if !self.types.is_java() || self.logic().same(a, b) {
            return self.same_address(a, b);
        }
        for (one, other) in [(a, b), (b, a)] {
            let is_box =
                self.unchosen(one).is_some_and(|(_, of)| self.types.boxes(of.ty).is_some());
            if is_box && self.contents(other)?.is_some() {
                let is_null = self.same_address(one, Int::ZERO)?;
                if self.state().decide(is_null)? {
                    return Ok(Bool::FALSE);
                }
                self.settle_fully(one)?;
            }
        }
        let is_same = self.same_address(a, b)?;
        match (self.contents(a)?, self.contents(b)?) {
            (Some((one, Some(a))), Some((other, Some(b)))) if one == other => {
                Ok(self.logic().eq(a, b))
            }
            (Some((one, _)), Some((other, _))) if one == other && is_same != Bool::TRUE => {
                Err(End::not_modelled(format!("a comparison of two `{}`s", one.name())))
            }
            _ => Ok(is_same),
        }
    }
}

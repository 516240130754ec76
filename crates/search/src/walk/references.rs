//! Java's references. One that is open may still become null, a box, or an object of any named
//! class that fits. A box has a variable of its own for its number, so keys in boxes are ordered,
//! tabled and deferred just as plain integers are.

use heapwright_heap::{BoxKind, Boxed, Repr, TypeId, Types};
use heapwright_shape::ir::Reference;

use super::{Machine, Step, Stop, Value, Var, require};
use crate::code::Field;

/// The field for the number in a box.
pub fn number_field(kind: BoxKind, values: Option<u16>) -> Field {
    let (ty, width, repr) = match kind {
        BoxKind::Boolean => (Types::BOOL, 1, Repr::Bool),
        BoxKind::Byte => (Types::INT, 8, Repr::Signed),
        BoxKind::Short => (Types::INT, 16, Repr::Signed),
        BoxKind::Character => (Types::INT, 16, Repr::Unsigned),
        BoxKind::Integer => (Types::INT, 32, Repr::Signed),
        BoxKind::Long => (Types::INT, 64, Repr::Signed),
        BoxKind::Float => (Types::INT, 25, Repr::Signed),
        BoxKind::Double => (Types::INT, 54, Repr::Signed),
        BoxKind::String => (Types::INT, 12, Repr::Unsigned),
        BoxKind::Enum(ty) => (ty, 16, Repr::Unsigned),
    };
    Field { ty, width, repr, values }
}

impl Machine<'_> {
    pub(super) fn reference(&mut self, operator: Reference, value: Value) -> Step<Value> {
        Ok(match operator {
            Reference::Is(class) => Value::Int(self.is(value, class)?.into()),
            Reference::Length => self.length(value)?,
            Reference::Unbox => self.unbox(value, None)?,
            Reference::Box(kind) => {
                let number = self.int(value)?;
                require(self.types().box_range(kind).contains(&number))?;
                Value::Int(kind.word(number).into())
            }
            Reference::Chars => {
                if let Value::Var(var, _) = self.store.resolve(value)
                    && self.is_open_pointer(var)
                {
                    self.open_box(var, BoxKind::String)?;
                }
                let Value::Int(word) = self.pointer(value)? else { return Err(Stop::Fail) };
                let Some(Boxed::Text(units)) = Boxed::of(word as u64) else {
                    return Err(Stop::Fail);
                };
                self.list_of(units.iter().map(|&unit| Value::Int(unit.into())), false)
            }
            Reference::Text => {
                let items = self.needed_items(value)?;
                let unit = |item| match self.store.resolve(item) {
                    Value::Int(unit) => u16::try_from(unit).ok(),
                    _ => None,
                };
                let units: Option<_> = self.store.items[items].iter().copied().map(unit).collect();
                Value::Int(Boxed::Text(units.ok_or(Stop::Fail)?).word().into())
            }
        })
    }

    fn declared(&self, var: u32) -> TypeId {
        self.store.var(var).target.map_or(Types::VOID, |(ty, _)| ty)
    }

    /// The box that an open reference becomes if nothing makes it anything else.
    #[inline]
    pub fn default_box(&self, var: u32) -> Option<BoxKind> {
        self.types().boxes(self.declared(var)).filter(|_| !self.store.var(var).exact)
    }

    /// The number in a box, which may still be open.
    pub fn unbox(&mut self, value: Value, kind: Option<BoxKind>) -> Step<Value> {
        if let Value::Var(var, _) = self.store.resolve(value) {
            if self.is_open_pointer(var) {
                self.open_box(var, kind.or(self.default_box(var)).ok_or(Stop::Fail)?)?;
            } else if !self.open_given_box(var)? {
                self.enumerate(var, None)?;
            }
        }
        match self.store.resolve(value) {
            // What it must differ from is only looked at when a word is complete.
            Value::Boxed(_, number) if self.store.var(number).constrained => {
                self.int(Value::Var(number, 0)).map(Value::Int)
            }
            Value::Boxed(_, number) => Ok(Value::Var(number, 0)),
            Value::Int(word) => Boxed::number_of(word as u64)
                .map(|(_, number)| Value::Int(number))
                .ok_or(Stop::Fail),
            _ => Err(Stop::Fail),
        }
    }

    /// Gives each its number, which is left open. Were that made between two choices, a walk that
    /// came back to the second would meet the variables in another order.
    pub(super) fn open_needed_boxes(&mut self) -> Step {
        for var in 0..self.store.vars.len() as u32 {
            let Var { needed, value, .. } = *self.store.var(var);
            let is_open = needed && value.is_none() && self.is_open_pointer(var);
            if let Some(kind) = self.default_box(var).filter(|_| is_open) {
                self.open_box(var, kind)?;
            }
        }
        Ok(())
    }

    fn open_box(&mut self, var: u32, kind: BoxKind) -> Step {
        let Var { field, constrained, .. } = *self.store.var(var);
        let number = self.add_number(number_field(kind, field.values));
        self.store.update_var(number, |number| number.constrained = constrained);
        self.bind(var, Value::Boxed(kind, number))
    }

    /// The low bits of a box's word are its number, so a given heap can supply them as a field.
    fn open_given_box(&mut self, var: u32) -> Step<bool> {
        let Var { field, given, .. } = *self.store.var(var);
        let Some(Value::Int(word)) = self.given_value(var)? else { return Ok(false) };
        let small = |&(_, number): &(BoxKind, i128)| i32::try_from(number).is_ok();
        let Some((kind, _)) = Boxed::number_of(word as u64).filter(small) else { return Ok(false) };
        let field = number_field(kind, field.values);
        let number = self.add_number(Field { width: field.width.min(32), ..field });
        self.store.update_var(number, |number| number.given = given);
        self.store.assign(var, Value::Boxed(kind, number));
        Ok(true)
    }

    fn add_number(&mut self, field: Field) -> u32 {
        self.store.add_var(Var { needed: true, ..Var::new(field, None) })
    }

    fn is(&mut self, value: Value, class: TypeId) -> Step<bool> {
        let types = self.types();
        if let Value::Var(var, _) = self.store.resolve(value) {
            if !self.is_open_pointer(var) {
                self.enumerate(var, None)?;
            } else if !self.store.var(var).exact {
                self.classify(var)?;
            }
        }
        let exact = match self.store.resolve(value) {
            Value::Var(var, _) => Some(self.declared(var)),
            Value::Ptr(object, _) => Some(self.store.object(object).shape.ty),
            Value::Boxed(kind, _) => types.box_class(kind),
            Value::Int(word) => types.class_of_box(word as u64),
            _ => None,
        };
        Ok(exact.is_some_and(|exact| types.extends(exact, class)))
    }

    /// Makes an open reference null, a box of some kind, or one to an object of some class.
    fn classify(&mut self, var: u32) -> Step {
        let (types, declared) = (self.types(), self.declared(var));
        let is_named =
            |&ty: &TypeId| types.class(ty).is_some_and(|class| class.is_named && class.is_value);
        let named = types.ids().filter(is_named).filter(|&ty| types.extends(ty, declared));
        let mut kinds = Vec::from_iter(named.chain([declared]).filter_map(|ty| types.boxes(ty)));
        kinds.sort_unstable();
        kinds.dedup();
        let classes = types.choices(declared);
        let index = self.choose((classes.len() + kinds.len().max(1)) as u64)? as usize;
        match (classes.get(index), kinds.get(index.wrapping_sub(classes.len()))) {
            (Some(&class), _) => self.set_class(var, class),
            (None, Some(&kind)) => self.open_box(var, kind)?,
            (None, None) => self.bind(var, Value::NULL)?,
        }
        Ok(())
    }

    fn set_class(&mut self, var: u32, class: TypeId) {
        self.store.update_var(var, |var| {
            (var.target, var.exact, var.needed, var.non_null) =
                (Some((class, 0)), true, true, true);
        });
    }

    fn length(&mut self, array: Value) -> Step<Value> {
        match self.pointer(array)? {
            Value::Var(var, _) => Ok(Value::Var(self.length_var(var), 0)),
            Value::Ptr(object, _)
                if (object as usize) < self.env.symbols() && !self.is_given(object) =>
            {
                Err(self.not_modelled("the length of an array in a `static final` field"))
            }
            Value::Ptr(object, _) => {
                let shape = self.store.object(object).shape;
                self.array_length(shape.ty, shape.size).map(Value::Int).ok_or(Stop::Fail)
            }
            _ => Err(Stop::Fail),
        }
    }

    fn array_length(&self, array: TypeId, size: u32) -> Option<i128> {
        let types = self.types();
        Some((u64::from(size) / types[types.element(array)?].size).into())
    }

    fn length_var(&mut self, var: u32) -> u32 {
        let Var { length, lengths, .. } = *self.store.var(var);
        length.unwrap_or_else(|| {
            let field = Field { ty: Types::INT, width: 31, repr: Repr::Unsigned, values: lengths };
            let length = self.add_number(field);
            self.store.update_var(var, |var| {
                (var.length, var.needed, var.non_null) = (Some(length), true, true);
            });
            length
        })
    }

    /// Chooses the class or the length of what an open reference leads to, and gives its size.
    pub(super) fn extent(&mut self, var: u32) -> Step<u32> {
        let (types, declared) = (self.types(), self.declared(var));
        if let Some(element) = types.element(declared) {
            let length = Value::Var(self.length_var(var), 0);
            let size = self.int(length)? * i128::from(types[element].size);
            let size = u32::try_from(size).ok().filter(|&size| size < 1 << 23);
            return size.ok_or_else(|| self.not_modelled("an object of 8 MiB or more"));
        }
        if !self.store.var(var).exact {
            let classes = types.choices(declared);
            if classes.is_empty() {
                let message = format!("no named class is a `{}`", types[declared].name);
                return Err(
                    self.invalid(&message, "name each class to generate with `class \"…\";`")
                );
            }
            let index = self.choose(classes.len() as u64)?;
            self.set_class(var, classes[index as usize]);
        }
        Ok(types[self.declared(var)].size as u32)
    }

    /// Notes that a reference is used as a `class`. False if it cannot be one.
    pub(super) fn use_as_class(&mut self, reference: Value, class: TypeId) -> bool {
        let types = self.types();
        match reference {
            Value::Var(var, _) if types.extends(self.declared(var), class) => true,
            Value::Var(var, _)
                if !self.store.var(var).exact && types.extends(class, self.declared(var)) =>
            {
                self.store.update_var(var, |var| var.target = Some((class, 0)));
                true
            }
            Value::Var(var, _) => {
                !self.store.var(var).exact && types.overlap(class, self.declared(var))
            }
            Value::Ptr(object, _) => types.extends(self.store.object(object).shape.ty, class),
            _ => true,
        }
    }

    /// Fails unless an open reference can be this value, which is told what was known of it.
    pub(super) fn admit(&mut self, var: u32, value: Value) -> Step {
        let (types, declared) = (self.types(), self.declared(var));
        let Var { exact, length, .. } = *self.store.var(var);
        let holds_box = |kind: BoxKind| {
            let is_below =
                || types.box_class(kind).is_some_and(|class| types.extends(class, declared));
            require(!exact && (types.boxes(declared) == Some(kind) || is_below()))
        };
        match value {
            Value::NULL => Ok(()),
            Value::Int(word) => holds_box(Boxed::of(word as u64).ok_or(Stop::Fail)?.kind()),
            Value::Boxed(kind, _) => holds_box(kind),
            Value::Ptr(object, _) => {
                let shape = self.store.object(object).shape;
                require(if exact {
                    shape.ty == declared
                } else {
                    types.extends(shape.ty, declared)
                })?;
                let Some((length, count)) = length.zip(self.array_length(shape.ty, shape.size))
                else {
                    return Ok(());
                };
                self.unify(Value::Var(length, 0), Value::Int(count))
            }
            Value::Var(other, _) => self.merge(var, other),
            _ => Err(Stop::Fail),
        }
    }

    fn merge(&mut self, var: u32, other: u32) -> Step {
        let (declared, Var { exact, length, .. }) = (self.declared(var), *self.store.var(var));
        if !self.use_as_class(Value::Var(other, 0), declared) {
            require(!self.store.var(var).non_null)?;
            return self.bind(other, Value::NULL);
        }
        if exact {
            require(self.declared(other) == declared)?;
            self.set_class(other, declared);
        }
        if length.is_some() && self.store.var(other).length.is_some() {
            return Err(
                self.not_modelled("comparing two arrays of known length before either is owned")
            );
        }
        self.store.update_var(other, |other| other.length = other.length.or(length));
        Ok(())
    }
}

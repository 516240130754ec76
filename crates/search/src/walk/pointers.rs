//! Choosing pointers. One stays open, with a record of what it differs from, until the walk owns
//! its target, reads through it or finds it equal to another. So no object is made that the walk
//! does not own, and objects are numbered in the order of discovery, which rules out copies.

use heapwright_heap::{Kind, TypeId, Types};

use super::{Machine, Shape, Step, Value, require};

impl Machine<'_> {
    /// Whether a variable that is not chosen yet stands for a pointer that may lead anywhere.
    #[inline]
    pub fn is_open_pointer(&self, var: u32) -> bool {
        self.store.var(var).given.is_none() && self.may_lead_anywhere(var)
    }

    #[inline]
    pub(super) fn may_lead_anywhere(&self, var: u32) -> bool {
        let var = self.store.var(var);
        let Some((target, _)) = var.target else { return false };
        // On a pointer to numbers, a `values` declaration is about the numbers.
        var.field.values.is_none_or(|values| {
            if self.types().is_java() {
                return self.env.spec.values[usize::from(values)].lists_integers()
                    || self.types().element(target).is_some();
            }
            let listed = &self.env.declared[usize::from(values)];
            target != Types::VOID && !listed.iter().any(|value| matches!(value, Value::Ptr(..)))
        })
    }

    /// Binds a variable, unless that would break what is known of it.
    #[inline]
    pub fn bind(&mut self, var: u32, value: Value) -> Step {
        let state = self.store.var(var);
        if state.given.is_some() {
            return self.agree(var, value);
        }
        require(!(state.non_null && value == Value::NULL))?;
        let constrained = state.constrained;
        if state.target.is_some() && self.types().is_java() {
            self.admit(var, value)?;
        }
        if let Value::Var(other, offset) = value {
            self.pass_on(var, other, offset);
        }
        self.store.assign(var, value);
        let store = &self.store;
        require(
            !constrained || store.unlike.iter().all(|&(a, b)| store.resolve(a) != store.resolve(b)),
        )
    }

    /// Tells `other` what was known of `var`, which is about to become `other + offset`.
    fn pass_on(&mut self, var: u32, other: u32, offset: i32) {
        let known = *self.store.var(var);
        self.store.update_var(other, |other| {
            other.needed = true;
            other.non_null |= known.non_null && offset == 0;
            other.constrained |= known.constrained;
        });
        if let Some((ty, start)) = known.target {
            self.use_as(Value::Var(other, offset + start), ty);
        }
    }

    /// Records that two values, of which one at least is not chosen, differ.
    pub fn separate(&mut self, a: Value, b: Value) {
        if let (Value::Var(var, 0), Value::NULL) | (Value::NULL, Value::Var(var, 0)) = (a, b) {
            return self.store.update_var(var, |var| (var.needed, var.non_null) = (true, true));
        }
        for side in [a, b] {
            if let Value::Var(var, _) = side {
                self.store.update_var(var, |var| (var.needed, var.constrained) = (true, true));
            }
        }
        self.store.unlike.push((a, b));
    }

    /// Whether the open pointer `var + offset` equals `other`, which is resolved and is no alias of
    /// it. Unless it `must`, both answers are tried.
    pub(super) fn pointer_equals(
        &mut self,
        var: u32,
        offset: i32,
        other: Value,
        must: bool,
    ) -> Step<bool> {
        let (this, wanted) = (Value::Var(var, offset), other.offset(-offset));
        let (state, store) = (self.store.var(var), &self.store);
        let same_pair = |&(a, b): &(Value, Value)| {
            let pair = (store.resolve(a), store.resolve(b));
            pair == (this, other) || pair == (other, this)
        };
        let impossible = match wanted {
            Value::NULL if state.non_null => true,
            Value::Int(_) if offset != 0 && wanted != Value::NULL => true,
            Value::Var(same, _) if same == var => true,
            _ => state.constrained && store.unlike.iter().any(same_pair),
        };
        if impossible {
            return Ok(false);
        }
        if must || self.choose_equal()? {
            return self.bind(var, wanted).map(|()| true);
        }
        self.separate(this, other);
        Ok(false)
    }

    /// Notes that the walk takes `pointer` to point to a `ty`, which may show that its object is
    /// part of a larger one. False if the object cannot hold a `ty` there.
    #[inline]
    pub fn use_as(&mut self, pointer: Value, ty: TypeId) -> bool {
        match pointer {
            _ if self.types().is_java() => self.use_as_class(pointer, ty),
            Value::Var(var, offset) => {
                if let Some(known) = self.store.var(var).target
                    && known != (ty, offset)
                    && self.encloses((ty, offset), known)
                {
                    self.store.update_var(var, |var| var.target = Some((ty, offset)));
                }
                true
            }
            Value::Ptr(object, offset) => {
                let shape = self.store.object(object).shape;
                (shape.ty, shape.start) == (ty, offset) || self.widen(object, ty, offset)
            }
            _ => true,
        }
    }

    /// Whether a type at one offset is a better account of an object than another at another.
    fn encloses(&self, (outer, start): (TypeId, i32), (inner, inner_start): (TypeId, i32)) -> bool {
        let types = self.types();
        let Ok(offset) = u64::try_from(inner_start - start) else { return false };
        let larger = types[outer].size > types[inner].size;
        types.holds(outer, offset, inner) || larger && (offset == 0 || inner == Types::VOID)
    }

    fn widen(&mut self, object: u32, ty: TypeId, offset: i32) -> bool {
        if self.is_given(object) {
            self.retype(object, ty, offset);
            return true;
        }
        let (types, shape) = (self.types(), self.store.object(object).shape);
        if object as usize >= self.env.symbols()
            && self.encloses((ty, offset), (shape.ty, shape.start))
        {
            let end = (shape.start + shape.size as i32).max(offset + types[ty].size as i32);
            self.store
                .reshape(object, Shape { ty, start: offset, size: (end - offset) as u32, ..shape });
            return true;
        }
        let Ok(inside) = u64::try_from(offset - shape.start) else { return false };
        let stride = if types.is_flexible(shape.ty) { 0 } else { types[shape.ty].size };
        let in_element = inside.checked_rem(stride).unwrap_or(inside);
        let is_record = |ty: TypeId| matches!(types[ty].kind, Kind::Record { .. });
        in_element == 0
            || !is_record(shape.ty)
            || !is_record(ty)
            || types.holds(shape.ty, in_element, ty)
    }

    /// The values that make the open pointer `var` lead into one of `objects`.
    pub(super) fn targets_in(&self, var: u32, objects: impl Iterator<Item = u32>) -> Vec<Value> {
        let types = self.types();
        let (wanted, start) = self.store.var(var).target.unwrap_or((Types::VOID, 0));
        let mut targets = Vec::new();
        for object in objects.filter(|&object| !self.is_foreign(object)) {
            let shape = self.store.object(object).shape;
            let mut found =
                |offset: u64| targets.push(Value::Ptr(object, shape.start + offset as i32 - start));
            let whole = shape.ty == wanted && u64::from(shape.size) == types[wanted].size;
            if whole || wanted == Types::VOID && shape.size == 0 {
                found(0);
            } else if types.is_java() {
                types.offsets_of(wanted, shape.ty, 0).into_iter().for_each(found);
            } else {
                types.visit(shape.ty, shape.size.into(), &mut |ty, offset| {
                    if ty == wanted || wanted == Types::VOID {
                        found(offset);
                    }
                });
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    /// Every object, member, global and function that the open pointer `var` could lead to.
    pub(super) fn targets(&self, var: u32) -> Step<Vec<Value>> {
        let (wanted, _) = self.store.var(var).target.unwrap_or((Types::VOID, 0));
        let function = matches!(self.types()[wanted].kind, Kind::Function(_));
        if !function && (self.callee.is_some() || !self.store.children.is_empty()) {
            return Err(self.untabled("this pointer may lead to an object that another call owns"));
        }
        Ok(self.targets_in(var, 0..self.store.at.objects))
    }

    /// Gives a variable each value that it can still have, making no new object.
    pub fn settle(&mut self, var: u32) -> Step {
        if !self.is_open_pointer(var) {
            return self.enumerate(var, None);
        } else if self.default_box(var).is_some() {
            return self
                .unbox(Value::Var(var, 0), None)
                .and_then(|number| self.int(number))
                .map(drop);
        }
        let targets = self.targets(var)?;
        let index = self.choose(targets.len() as u64 + 1)? as usize;
        self.bind(var, index.checked_sub(1).map_or(Value::NULL, |index| targets[index]))
    }

    /// Resolves a pointer, choosing it if it has a `values` declaration or holds a number.
    #[inline]
    pub(super) fn pointer(&mut self, value: Value) -> Step<Value> {
        match self.store.resolve(value) {
            Value::Var(var, _) if !self.is_open_pointer(var) => {
                self.enumerate(var, None)?;
                Ok(self.store.resolve(value))
            }
            Value::Boxed(_, number) => {
                self.int(Value::Var(number, 0))?;
                Ok(self.store.resolve(value))
            }
            resolved => Ok(resolved),
        }
    }

    pub(super) fn container(&mut self, pointer: Value, offset: i32, ty: TypeId) -> Step<Value> {
        if self.equal(pointer, Value::NULL)? {
            return Ok(Value::NULL);
        }
        let outer = self.store.resolve(pointer).offset(-offset);
        self.use_as(outer, ty);
        Ok(outer)
    }
}

//! Choosing integers: what each may be, and how a check narrows that.

use std::ops::RangeInclusive;

use heapwright_heap::{INF, Kind, Repr, TypeId, Types};
use rustc_hash::FxHashMap;

use super::{Abort, MAX_CHOICE, Machine, Step, Value, Var, require};
use crate::code::{Field, Mode};
use crate::generator::Bounds;
use crate::table::Tables;

/// What to do about a link that is worked out from addresses.
pub(super) const COMPUTED_LINKS: &str = "to name the tag bits of a pointer, declare a `view`; \
    a structure with XOR links or self-relative offsets must be built by a C wrapper";

/// What a value is chosen from when no check says.
pub enum Domain<'a> {
    /// From the first to the second, both included.
    Range(i128, i128),
    /// 0 to K-1, or as many of those as fit.
    Default(i128),
    Listed(&'a [Value]),
}

/// What decides the domains at one size. Threads can share it.
#[derive(Clone, Copy)]
pub struct Domains<'a> {
    pub types: &'a Types,
    pub bounds: Bounds,
    /// What each `values` declaration gives.
    pub declared: &'a [Vec<Value>],
    pub enums: &'a FxHashMap<TypeId, Vec<Value>>,
}

impl<'a> Domains<'a> {
    pub fn of(&self, field: Field) -> Domain<'a> {
        if let Some(values) = field.values {
            return Domain::Listed(&self.declared[usize::from(values)]);
        }
        if let Kind::Enum { .. } = self.types[field.ty].kind {
            return Domain::Listed(&self.enums[&field.ty]);
        }
        if let Some(class) = self.types.class(field.ty) {
            return Domain::Range(0, class.constants.len() as i128 - 1);
        }
        let limits = limits(field);
        match field.repr == Repr::Bool || (1..=4).contains(&field.width) {
            true => Domain::Range(*limits.start(), *limits.end()),
            false => Domain::Default((i128::from(self.bounds.values) - 1).min(*limits.end())),
        }
    }
}

pub fn enum_values(types: &Types) -> FxHashMap<TypeId, Vec<Value>> {
    let values = |ty: TypeId| match &types[ty].kind {
        Kind::Enum { variants, .. } => {
            let mut values: Vec<_> = variants.iter().map(|&(_, value)| Value::Int(value)).collect();
            values.sort_unstable();
            values.dedup();
            Some((ty, values))
        }
        _ => None,
    };
    types.ids().filter_map(values).collect()
}

/// The integers that a field can hold.
fn limits(field: Field) -> RangeInclusive<i128> {
    match field.repr {
        _ if field.width == 0 => -INF..=INF,
        Repr::Pointer { .. } => i64::MIN.into()..=u64::MAX.into(),
        _ => field.scalar(0).range(),
    }
}

impl<'a> Machine<'a> {
    pub fn fresh(&mut self, field: Field) -> Value {
        let target = self.types().pointee(field.ty).map(|ty| (ty, 0));
        Value::Var(self.store.add_var(Var::new(field, target)), 0)
    }

    pub fn domain(&self, field: Field) -> Domain<'a> {
        self.env.domains().of(field)
    }

    /// The ends of a field's domain, if it has no gaps and the field can hold all of it.
    pub fn contiguous(&self, field: Field) -> Option<(i128, i128)> {
        let (first, last) = match self.domain(field) {
            Domain::Range(first, last) => (first, last),
            Domain::Default(last) => (0, last),
            Domain::Listed(values) => match (values.first()?, values.last()?) {
                (&Value::Int(first), &Value::Int(last))
                    if last.checked_sub(first)? == values.len() as i128 - 1 =>
                {
                    (first, last)
                }
                _ => return None,
            },
        };
        let holds = limits(field);
        (holds.contains(&first) && holds.contains(&last)).then_some((first, last))
    }

    /// Needs an integer.
    #[inline]
    pub fn int(&mut self, value: Value) -> Step<i128> {
        match self.store.resolve(value) {
            Value::Int(value) => Ok(value),
            open => self.choose_int(open),
        }
    }

    fn choose_int(&mut self, value: Value) -> Step<i128> {
        match value {
            Value::Var(var, _) if !self.is_open_pointer(var) => self.enumerate(var, None)?,
            Value::Key(run, _) => self.fix_keys(run)?,
            _ => {
                return Err(
                    self.invalid("this depends on the address of an object", COMPUTED_LINKS)
                );
            }
        }
        self.int(value)
    }

    /// Gives a variable each value of its domain, or those of them that lie `within` two others.
    pub fn enumerate(&mut self, var: u32, within: Option<(i128, i128)>) -> Step {
        if let Some(held) = self.given_value(var)? {
            self.accept(var, held, within.is_some());
            return Ok(());
        }
        let (least, most) = within.unwrap_or((-INF, INF));
        if let Some((first, last)) = self.store.var(var).interval {
            let index = self.choose((last - first + 1) as u64)?;
            self.store.assign(var, Value::Int(i128::from(first) + i128::from(index)));
            return Ok(());
        }
        match self.domain(self.store.var(var).field) {
            Domain::Range(first, last) => self.take_between(var, first.max(least), last.min(most)),
            Domain::Default(last) => {
                self.take_between(var, least.max(0), last.min(most))?;
                self.store.mark_default(var);
                Ok(())
            }
            Domain::Listed(values) => {
                let index = self.choose(values.len() as u64)?;
                self.take(var, values[index as usize])
            }
        }
    }

    pub(super) fn count_between(&self, first: i128, last: i128) -> Step<u64> {
        match last.saturating_sub(first).saturating_add(1).max(0) {
            count if count <= MAX_CHOICE.into() => Ok(count as u64),
            _ => Err(self.invalid(
                "this choice is infinite, or has more than 2^24 values",
                "compare with `<` and `<=`, which choose from 0 to K-1, or give a shorter range",
            )),
        }
    }

    fn take_between(&mut self, var: u32, first: i128, last: i128) -> Step {
        let count = self.count_between(first, last)?;
        if self.whim.is_some() && self.store.var(var).field.width > 4 {
            return self.draw(var, first, count);
        }
        let index = self.choose(count)?;
        self.bind(var, Value::Int(first + i128::from(index)))
    }

    /// Binds a variable to a value, if its type can hold that.
    pub fn take(&mut self, var: u32, value: Value) -> Step {
        let Var { field, target, .. } = *self.store.var(var);
        match value {
            Value::Int(int) if target.is_some() => self.bind(var, Value::Int((int as u64).into())),
            Value::Int(int) => {
                let constants = self.types().class(field.ty).map(|class| class.constants.len());
                require(constants.is_none_or(|count| int < count as i128))?;
                require(
                    limits(field).contains(&int) || field.repr == Repr::Float && int.abs() == INF,
                )?;
                self.bind(var, value)
            }
            _ => {
                require(field.is_pointer() || field.width == 64 && field.repr != Repr::Float)?;
                self.bind(var, value)
            }
        }
    }

    /// Whether `value` is from `first` to `last`.
    pub(super) fn within(
        &mut self,
        value: Value,
        first: i128,
        last: i128,
        mode: Mode,
    ) -> Step<bool> {
        if let (Value::Var(var, _), Mode::Offer | Mode::Must) = (self.firm(value)?, mode) {
            if let Some(held) = self.given_value(var)? {
                let fits = (Value::Int(first)..=Value::Int(last)).contains(&held);
                return if fits { self.bind(var, held).map(|()| true) } else { Ok(false) };
            }
            let limits = limits(self.store.var(var).field);
            let (first, last) = (first.max(*limits.start()), last.min(*limits.end()));
            let count = self.count_between(first, last)?;
            let index = self.choose(count + u64::from(mode == Mode::Offer))?;
            if index < count {
                return self.bind(var, Value::Int(first + i128::from(index))).map(|()| true);
            }
            (first..=last).for_each(|other| self.separate(Value::Var(var, 0), Value::Int(other)));
            return Ok(false);
        }
        Ok((first..=last).contains(&self.int(value)?))
    }

    /// Whether `a` is below `b`, in a check: values that would make it false are not tried.
    pub(super) fn below(
        &mut self,
        a: Value,
        b: Value,
        strict: bool,
        tables: Option<&mut Tables>,
    ) -> Step<bool> {
        let gap = i128::from(strict);
        match (self.store.resolve(a), self.store.resolve(b)) {
            (Value::Int(a), Value::Int(b)) => return Ok(if strict { a < b } else { a <= b }),
            (a @ Value::Key(..), b) | (a, b @ Value::Key(..)) if self.callee.is_some() => {
                let tables = tables.filter(|_| strict).ok_or(Abort::Unordered)?;
                return self.order_keys(a, b, tables).map(|()| true);
            }
            (Value::Var(var, _), Value::Int(b)) if !self.is_open_pointer(var) => {
                self.narrow(var, -INF, b - gap)?
            }
            (Value::Int(a), Value::Var(var, _)) if !self.is_open_pointer(var) => {
                self.narrow(var, a.saturating_add(gap), INF)?
            }
            (Value::Var(a, _), Value::Var(b, _)) => {
                self.choose_either(a, b)?;
                return self.below(Value::Var(a, 0), Value::Var(b, 0), strict, tables);
            }
            _ => return Ok(self.order(a, b)?.then(strict.cmp(&false)).is_le()),
        }
        // A listed value is chosen whether or not it fits; an interval that is left does fit.
        Ok(match (self.store.resolve(a), self.store.resolve(b)) {
            (Value::Var(..), _) | (_, Value::Var(..)) => true,
            _ => self.less(a, b, strict)?,
        })
    }

    /// `p as int`. A pointer that is not chosen yet will be chosen as an integer.
    pub(super) fn cast_to_int(&mut self, value: Value) -> Step<Value> {
        Ok(match self.firm(value)? {
            Value::Var(var, 0) => {
                self.store.update_var(var, |var| (var.target, var.needed) = (None, true));
                value
            }
            Value::Int(address) => Value::Int((address as i64).into()),
            other => other,
        })
    }

    /// `x as *T`. A word that is not chosen yet, cast to a pointer to a record, becomes a pointer.
    pub(super) fn cast_to_pointer(&mut self, value: Value, ty: TypeId) -> Step<Value> {
        match self.firm(value)? {
            Value::Var(var, _)
                if self.store.var(var).field.width == 64 && !self.types().fields(ty).is_empty() =>
            {
                self.store.update_var(var, |var| var.target = var.target.or(Some((ty, 0))));
                Ok(value)
            }
            Value::Ptr(..) => Ok(value),
            _ => Ok(Value::Int((self.int(value)? as u64).into())),
        }
    }
}

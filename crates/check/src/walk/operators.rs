//! The instructions that compute a value from others. An unknown operand gives an unknown result.

use heapwright_eval::wording;
use heapwright_heap::INF;
use heapwright_shape::ArithError;
use heapwright_shape::ir::{Arith, Builtin, Expr, PureId, Ty};

use super::outcome::{Blank, Cause};
use super::{Step, Stop, Walker, known, not_modelled, stop};
use crate::code::{Instr, Op, Operand};
use crate::rope::Rope;
use crate::value::Value;

/// The longest loop and the longest collection, beyond one more for each byte that is owned. A
/// corrupt count cannot then hang the walk.
const MAX_ELEMENTS: u64 = 1 << 24;

#[cold]
pub(super) fn undefined<T>(why: String) -> Step<T> {
    stop(Stop::Fault(Cause::Undefined(why)))
}

#[inline]
pub(super) fn apply(op: Arith, a: i128, b: i128) -> Step<i128> {
    op.apply(a, b).or_else(|error| match error {
        ArithError::Undefined(what) => undefined(format!("it involves {what}")),
        ArithError::TooLarge => not_modelled("an integer of more than 127 bits"),
    })
}

fn collect(items: Vec<Value>, set: bool) -> Value {
    Value::List(if set { Rope::set_of(items) } else { items.into_iter().collect() })
}

impl<'a> Walker<'a> {
    #[inline]
    fn number(&self, operand: &Operand) -> Step<i128> {
        known(self.get(operand).number())
    }

    fn list(&self, operand: &Operand) -> Step<&Rope<Value>> {
        known(self.get(operand).list())
    }

    #[inline]
    fn within_limit(&self, count: i128) -> Step<()> {
        if count > (MAX_ELEMENTS + self.owned_bytes).into() {
            return not_modelled("a loop or a collection far longer than the structure");
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn operate(&mut self, instr: &'a Instr<'a>) -> Step<Value> {
        let ins = &instr.ins[..];
        if !ins.iter().all(|operand| self.get(operand).is_known()) {
            self.is_partial |= matches!(instr.op, Op::String(_));
            return Ok(Value::Unknown);
        }
        Ok(match instr.op {
            Op::Arith(op) => {
                // A pointer with its tag masked off has come the way of the word that held it.
                let origin = self.get(&ins[0]).origin().max(self.get(&ins[1]).origin());
                Value::int(apply(op, self.number(&ins[0])?, self.number(&ins[1])?)?, origin)
            }
            Op::Not => Value::truth(self.number(&ins[0])? == 0),
            Op::ToPointer => {
                Value::pointer(self.number(&ins[0])? as u64, self.get(&ins[0]).origin())
            }
            Op::Container { offset, .. } => match self.number(&ins[0])? as u64 {
                0 => self.take(&ins[0]),
                link => Value::pointer(link.wrapping_sub(offset), self.hop(link, ins, true)),
            },
            Op::Address(place) => self.address(place, ins)?,
            Op::Owned(place) => self.owned(place, ins)?,
            Op::String(pointer) => self.string(pointer, ins)?,
            Op::Reference(operator, _) => self.reference(operator, &ins[0])?,
            Op::Pure(function, whole) => self.pure(function, whole, ins),
            Op::InRange { inclusive } => {
                let (item, from, to) = (self.get(&ins[0]), self.get(&ins[1]), self.get(&ins[2]));
                Value::truth(from <= item && (item < to || (inclusive && item == to)))
            }
            Op::In { set: true } => {
                Value::truth(self.list(&ins[1])?.search(self.get(&ins[0])).is_ok())
            }
            Op::In { .. } => {
                Value::truth(self.list(&ins[1])?.iter().any(|one| one == self.get(&ins[0])))
            }
            Op::Builtin { builtin: Builtin::Len, .. } => {
                Value::int(known(self.get(&ins[0]).length())?, 0)
            }
            Op::Builtin { builtin: Builtin::Abs, .. } => Value::int(self.number(&ins[0])?.abs(), 0),
            Op::Builtin { builtin, of_set, to_set } => {
                self.builtin(builtin, self.list(&ins[0])?, of_set, to_set)?
            }
            Op::Collect { set } => collect(ins.iter().map(|item| self.take(item)).collect(), set),
            Op::Index => {
                let (list, index) = (self.list(&ins[0])?, self.number(&ins[1])?);
                match usize::try_from(index).ok().and_then(|index| list.get(index)) {
                    Some(item) => item.clone(),
                    None => return undefined(wording::bad_index(index, list.len() as u64)),
                }
            }
            _ => Value::List(self.rearrange(&instr.op, ins)?),
        })
    }

    /// The instructions that give a list.
    fn rearrange(&mut self, op: &Op, ins: &[Operand]) -> Step<Rope<Value>> {
        if let Op::Range { inclusive } = *op {
            let (from, to) =
                (self.number(&ins[0])?, self.number(&ins[1])?.saturating_add(inclusive.into()));
            self.within_limit(to.saturating_sub(from))?;
            return Ok((from..to).map(|number| Value::int(number, 0)).collect());
        }
        let (mut list, other) = (known(self.take(&ins[0]).into_list())?, self.take(&ins[1]));
        match *op {
            Op::Add { set: true, .. } => list.add(other),
            Op::Add { front, .. } => list.insert(if front { 0 } else { list.len() }, other),
            Op::Join { set } => list = self.join(list, known(other.into_list())?, set)?,
            Op::Subtract => list = list.without(known(other.list())?),
            _ => {
                let (from, to) = (known(other.number())?, self.number(&ins[2])?);
                if !(0 <= from && from <= to && to <= list.len() as i128) {
                    return undefined(wording::bad_range(from, to, list.len() as u64));
                }
                list = list.slice(from as usize, to as usize);
            }
        }
        Ok(list)
    }

    fn join(&self, a: Rope<Value>, b: Rope<Value>, set: bool) -> Step<Rope<Value>> {
        let joined = if set { a.union(b) } else { a.concat(b) };
        self.within_limit(joined.len() as i128).map(|()| joined)
    }

    fn builtin(
        &self,
        builtin: Builtin,
        list: &Rope<Value>,
        of_set: bool,
        to_set: bool,
    ) -> Step<Value> {
        let items = || list.iter().cloned().collect::<Vec<_>>();
        let extreme = |found: Option<&Value>| {
            found.cloned().map_or_else(|| undefined("the collection is empty".into()), Ok)
        };
        match builtin {
            Builtin::Min => extreme(if of_set { list.get(0) } else { list.iter().min() }),
            Builtin::Max => extreme(if of_set { list.last() } else { list.iter().max() }),
            Builtin::Sum => {
                let add = |sum, item: &Value| apply(Arith::Add, sum, known(item.number())?);
                list.iter().try_fold(0, add).map(|sum| Value::int(sum, 0))
            }
            Builtin::Reverse => Ok(Value::List(items().into_iter().rev().collect())),
            Builtin::Flatten => {
                let join = |all, part: &Value| self.join(all, known(part.list())?.clone(), to_set);
                list.iter().try_fold(Rope::default(), join).map(Value::List)
            }
            _ => {
                let mut items = items();
                items.sort_unstable();
                Ok(collect(items, to_set))
            }
        }
    }

    /// A call that cannot be made is a gap, and the walk goes on without its result.
    fn pure(&mut self, function: PureId, whole: &Expr, ins: &[Operand]) -> Value {
        let number = |(operand, arg): (&Operand, &Expr)| match (self.get(operand).number(), &arg.ty)
        {
            (Some(address), Ty::Ptr(_)) => (address as u64).into(),
            (number, _) => number.unwrap_or(0),
        };
        let args: Vec<i128> = ins.iter().zip(whole.operands()).map(number).collect();
        match (self.call_pure(function, &args), &whole.ty) {
            (Ok(address), Ty::Ptr(_)) => Value::pointer(address as u64, 0),
            (Ok(number), _) => Value::int(number, 0),
            (Err(what), _) => {
                self.record(self.next - 1, Stop::Gap(Blank::NotModelled(what)));
                Value::Unknown
            }
        }
    }

    #[inline]
    pub(super) fn add_lengths(&mut self, Instr { ins, outs, .. }: &Instr) -> Step<()> {
        match self.get(&ins[0]).length().zip(self.get(&ins[1]).length()) {
            Some((a, b)) => {
                self.within_limit(a + b)?;
                self.registers[outs[0]].put(Value::Small((a + b) as i64, 0));
            }
            None => self.forget(outs),
        }
        Ok(())
    }

    pub(super) fn turn(&mut self, Instr { ins, outs, .. }: &Instr) -> Step<()> {
        let (counter, turns) = (self.number(&ins[0])?, self.number(&ins[1])?);
        self.within_limit(if counter == -INF { INF } else { turns })?;
        self.registers[outs[0]] = Value::int(counter.saturating_add(1), 0);
        self.registers[outs[1]] = Value::int(turns + 1, 0);
        Ok(())
    }

    pub(super) fn unpack(&mut self, Instr { ins, outs, .. }: &Instr) {
        let record = self.take(&ins[0]).into_list().unwrap_or_default();
        for (index, &out) in outs.iter().enumerate() {
            self.registers[out] = record.get(index).cloned().unwrap_or_default();
        }
    }
}

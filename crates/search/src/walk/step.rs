//! The machine's inner loop: what each instruction does.

use heapwright_shape::ArithError;
use heapwright_shape::ir::Arith;

use super::lists::MAX_ITEMS;
use super::{Machine, Step, Stop, Value, require};
use crate::code::{Instr, Mode};
use crate::table::Tables;

impl Machine<'_> {
    /// Runs until the path ends or fails.
    pub(super) fn run(&mut self, mut tables: Option<&mut Tables>) -> Step {
        let instrs = &self.env.code.instrs[..];
        loop {
            self.spend(1)?;
            let (to, value) = match instrs[self.store.at.pc as usize] {
                Instr::Move { to, from } => (to, self.get(from)),
                Instr::Jump(target) => {
                    self.store.at.pc = target;
                    continue;
                }
                Instr::Branch { condition, when, target } => {
                    let taken = (self.int(self.get(condition))? != 0) == when;
                    self.store.at.pc = if taken { target } else { self.store.at.pc + 1 };
                    continue;
                }
                Instr::Compare { op, a, b, target } => {
                    let taken = match (self.peek(a), self.peek(b)) {
                        (Value::Int(a), Value::Int(b)) => op.accepts(a.cmp(b)),
                        _ => self.compare(op, self.get(a), self.get(b))?,
                    };
                    self.store.at.pc = if taken { target } else { self.store.at.pc + 1 };
                    continue;
                }
                Instr::Breach { bit, target } => {
                    let breaks = self.store.at.breaches & bit == 0 && self.choose(2)? == 0;
                    self.store.at.breaches |= if breaks { bit } else { 0 };
                    self.store.at.pc = if breaks { self.store.at.pc + 1 } else { target };
                    continue;
                }
                Instr::Repeat { index, until, target } => {
                    let next = self.int(self.get(index))? + 1;
                    let more = next < self.int(self.get(until))?;
                    self.store.set(index, Value::Int(next));
                    self.store.at.pc = if more { target } else { self.store.at.pc + 1 };
                    continue;
                }
                Instr::Read { to, ref loc, field } => match self.known_cell(loc, field) {
                    Some(&value) => (to, value),
                    None => (to, self.read(loc, field)?),
                },
                Instr::Scale { to, sum, index, stride, length } => {
                    let (sum, index) = (self.int(self.get(sum))?, self.int(self.get(index))?);
                    require(length.is_none_or(|length| (0..length.into()).contains(&index)))?;
                    (to, Value::Int(sum.saturating_add(index.saturating_mul(stride.into()))))
                }
                Instr::Arith { to, op, a, b } => {
                    let (a, b) = (self.int(self.get(a))?, self.int(self.get(b))?);
                    (to, Value::Int(self.arith(op, a, b)?))
                }
                Instr::Append { to, item } => (to, self.append(self.get(to), self.get(item))?),
                Instr::Equal { to, a, b, mode } => {
                    let holds = self.equate(self.get(a), self.get(b), mode)?;
                    (to, self.judged(holds, mode)?)
                }
                Instr::Call { to, pred, ref args, share } => {
                    match self.call(pred, args, share, tables.as_deref_mut())? {
                        Some(result) => (to, result),
                        None => continue,
                    }
                }
                Instr::Share { to } => (to, self.share(tables.is_some())?),
                Instr::Return(result) => {
                    match self.leave(self.get(result), tables.as_deref_mut())? {
                        Some(returned) => returned,
                        None => return Ok(()),
                    }
                }
                Instr::Finish => return self.finish(),
                ref other => {
                    self.other(other, tables.as_deref_mut())?;
                    self.store.at.pc += 1;
                    continue;
                }
            };
            self.store.set(to, value);
            self.store.at.pc += 1;
        }
    }

    /// The instructions that neither jump nor are among the most frequent.
    #[inline(never)]
    fn other(&mut self, instr: &Instr, tables: Option<&mut Tables>) -> Step {
        let (to, value) = match *instr {
            Instr::Require(condition) => {
                let holds = self.int(self.get(condition))? != 0;
                return self.judged(holds, Mode::Must).map(drop);
            }
            Instr::RequireBelow { a, b, strict } => {
                let holds = self.below(self.get(a), self.get(b), strict, tables)?;
                return self.judged(holds, Mode::Must).map(drop);
            }
            Instr::Own { ref loc, width, count, owner } => {
                let width = self.int(self.get(count))?.saturating_mul(width.into());
                return self.own(loc, width, owner, tables);
            }
            Instr::Finite { from, until } => {
                let (from, until) = (self.int(self.get(from))?, self.int(self.get(until))?);
                let finite = until.saturating_sub(from) <= MAX_ITEMS.into();
                return if finite { Ok(()) } else { Err(self.too_long()) };
            }
            Instr::Size(size) if self.given.is_some() => {
                return self.add_given_size(self.get(size));
            }
            Instr::Measure { .. } if self.given.is_some() => return Ok(()),
            Instr::Size(size) => return self.add_size(self.get(size)),
            Instr::Measure { breaches } => {
                require(self.store.at.breaches == breaches)?;
                return self.measure();
            }
            Instr::Need(value) => return self.need_at_end(self.get(value)),
            Instr::NeedField { ref loc, field } => return self.need_field(loc, field),
            Instr::Address { to, ref loc } => (to, self.address(loc)?),
            Instr::Container { to, pointer, offset, ty } => {
                (to, self.container(self.get(pointer), offset, ty)?)
            }
            Instr::Owned { to, ref loc } => (to, Value::Int(self.owned(loc)?.into())),
            Instr::String { to, pointer, ty } => (to, self.string(self.get(pointer), ty)?),
            Instr::Reference { to, operator, of } => (to, self.reference(operator, self.get(of))?),
            Instr::ToInt { to, from } => (to, self.cast_to_int(self.get(from))?),
            Instr::ToPointer { to, from, ty } => (to, self.cast_to_pointer(self.get(from), ty)?),
            Instr::In { to, item, list, mode } => {
                let holds = self.contains(self.get(list), self.get(item), mode)?;
                (to, self.judged(holds, mode)?)
            }
            Instr::InRange { to, item, from, until, inclusive, mode } => {
                let (from, until) = (self.int(self.get(from))?, self.int(self.get(until))?);
                let last = if inclusive { until } else { until - 1 };
                let holds = self.within(self.get(item), from, last, mode)?;
                (to, self.judged(holds, mode)?)
            }
            Instr::List { to, set, ref items } => {
                let start = self.gather(items);
                (to, self.list_from(start, set))
            }
            Instr::Record { to, ref fields } => {
                (to, Value::Record(self.gather(fields), self.store.items.len() as u32))
            }
            Instr::Member { to, record, index } => match self.get(record) {
                Value::Record(start, _) => (to, self.store.items[(start + index) as usize]),
                _ => return Err(Stop::Fail),
            },
            Instr::Range { to, from, until } => {
                let (from, until) = (self.int(self.get(from))?, self.int(self.get(until))?);
                self.spend((until.max(from) - from) as usize)?;
                (to, self.list_of((from..until).map(Value::Int), false))
            }
            Instr::Join { to, a, b } => (to, self.join(self.get(a), self.get(b))?),
            Instr::Subtract { to, a, b } => (to, self.subtract(self.get(a), self.get(b))?),
            Instr::Index { to, list, index } => (to, self.index(self.get(list), self.get(index))?),
            Instr::Slice { to, list, from, until } => {
                (to, self.slice(self.get(list), self.get(from), self.get(until))?)
            }
            Instr::Builtin { to, builtin, of, set } => {
                (to, self.builtin(builtin, self.get(of), set)?)
            }
            Instr::TargetSize { to } => (to, Value::Int(self.env.bounds.size.into())),
            Instr::Pure { to, function, ref args } => (to, self.pure(function, args)?),
            Instr::Portion { .. } if self.given.is_some() => return Ok(()),
            Instr::Validate { function, ref args, sizing, .. } if self.given.is_some() => {
                return self.validate_given(function, args, sizing);
            }
            Instr::Portion { to, sizing } => (to, self.portion(sizing)?),
            Instr::Validate { function, ref args, portion, sizing } => {
                return self.validate(function, args, portion, sizing);
            }
            Instr::Fresh { to, field } => (to, self.fresh(field)),
            _ => return Ok(()),
        };
        self.store.set(to, value);
        Ok(())
    }

    #[inline]
    fn judged(&mut self, holds: bool, mode: Mode) -> Step<Value> {
        if mode == Mode::Must {
            require(holds)?;
            self.store.at.passed += 1;
        }
        Ok(Value::Int(holds.into()))
    }

    /// Copies registers to the end of the items, and says where they start.
    fn gather(&mut self, registers: &[u32]) -> u32 {
        let start = self.store.items.len() as u32;
        for &register in registers {
            self.store.items.push(self.get(register));
        }
        start
    }

    #[inline]
    pub(super) fn arith(&self, op: Arith, a: i128, b: i128) -> Step<i128> {
        op.apply(a, b).map_err(|error| match error {
            ArithError::Undefined(_) => Stop::Fail,
            ArithError::TooLarge => self.not_modelled("an integer of more than 127 bits"),
        })
    }
}

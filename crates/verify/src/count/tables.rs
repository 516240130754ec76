//! For a recursive call, how many substructures give each result.

use std::ops::Range;

use heapwright_heap::Types;
use heapwright_logic::{Bool, Int};
use heapwright_shape::ir::{PredId, Ty};
use heapwright_symbolic::{Cell, End, Outcome, View, read};
use num_bigint::BigUint;

use super::forks::FEW;
use crate::lemma::Lemma;
use crate::value::{Slots, Value};
use crate::walk::Walk;
use crate::walk::pointers::Pointer;

/// What a call can tell of a value. The same number is the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Sketch {
    Known(i128),
    Object(usize),
    Unknown(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pred: PredId,
    height: i128,
    size: Option<i128>,
    args: Vec<Sketch>,
    /// What it may read outside itself, where that can be read.
    outside: Vec<Option<Sketch>>,
}

#[derive(Clone, Debug)]
pub struct Row {
    /// For each part of the result that is a number.
    results: Vec<Option<i128>>,
    /// Without sizes, 1 stands for any but 0.
    size: i128,
    pub count: BigUint,
}

impl Row {
    pub fn add_to(self, rows: &mut Vec<Row>) {
        match rows.iter_mut().find(|row| (&row.results, row.size) == (&self.results, self.size)) {
            Some(row) => row.count += self.count,
            None => rows.push(self),
        }
    }
}

impl Walk<'_, '_> {
    fn sketch(&mut self, term: Int, seen: &mut Vec<Int>) -> Outcome<Sketch> {
        let (least, most) = self.logic().range(term);
        let known = if most - least < FEW as i128 {
            Some(self.state().number(term, "a field")?)
        } else {
            None
        };
        let object = known.and_then(|known| self.state().locate(known as u64));
        if let Some(known) =
            known.filter(|_| object.is_none_or(|(object, _)| !self.is_input(object)))
        {
            return Ok(Sketch::Known(known));
        }
        let place =
            seen.iter().position(|&other| self.logic().same(other, term)).unwrap_or(seen.len());
        seen.extend((place == seen.len()).then_some(term));
        Ok(if known.is_some() { Sketch::Object(place) } else { Sketch::Unknown(place) })
    }

    fn key(&mut self, pred: PredId, args: &[Value], size: Option<i128>) -> Outcome<Key> {
        let height = self.level.height.offset().min(size.unwrap_or(i128::MAX));
        let (mut key, mut seen) =
            (Key { pred, height, size, args: Vec::new(), outside: Vec::new() }, Vec::new());
        for arg in args {
            let number = self.number(arg);
            self.resolve(number, true)?;
            key.args.push(self.sketch(number, &mut seen)?);
        }
        for outside in &self.summaries.of(pred).reads {
            let place =
                self.outside(args, outside).filter(|(object, bits)| self.owns(*object, bits));
            let sketch = |(object, bits): (_, Range<i64>)| {
                let value = if bits.end - bits.start > 64 {
                    Err(End::Unsure)
                } else {
                    read(self, object, bits, View::Initial)
                }?;
                self.resolve(value, true).and_then(|_| self.sketch(value, &mut seen))
            };
            key.outside.push(place.map(sketch).transpose()?);
        }
        Ok(key)
    }

    /// Forks on the rows for a call, and gives the size and the results of one.
    pub fn look_up(&mut self, pred: PredId, args: &[Value]) -> Outcome<(Int, Vec<Option<i128>>)> {
        let (tables, has_sizes) =
            self.census.as_ref().map(|of| (of.tables, of.has_sizes)).ok_or(End::Unsure)?;
        let capacity = self.summaries.of(pred).most_nodes(self.level.height.offset());
        let room = capacity.min(self.most_nodes - self.weight.offset());
        let size = match has_sizes {
            true if room > 1 << 12 => return Err(End::Unsure),
            true => Some(self.state().choose((room + 1).max(0) as usize)? as i128),
            false => None,
        };
        let key = self.key(pred, args, size)?;
        let Some(rows) = tables.get(&key) else {
            self.census.iter_mut().for_each(|census| census.wanted = Some(key.clone()));
            return Err(End::Unsure);
        };
        let (row, var) = (&rows[self.state().choose(rows.len())?], self.logic().next_variable());
        let size = if has_sizes || row.size == 0 {
            row.size.into()
        } else {
            self.logic().fresh(1, capacity.max(1))
        };
        if let Some(census) = &mut self.census {
            census.weight *= &row.count;
            census.vague.extend(size.literal().is_none().then_some(var));
        }
        Ok((size, row.results.clone()))
    }

    fn embody(&mut self, sketch: Sketch, ty: &Ty, made: &mut Vec<Int>) -> Outcome<Int> {
        let (Sketch::Object(place) | Sketch::Unknown(place)) = sketch else {
            return Ok(if let Sketch::Known(number) = sketch { number.into() } else { Int::ZERO });
        };
        if place == made.len() {
            made.push(match (sketch, ty.target()) {
                (Sketch::Object(_), ty) => {
                    let ty = ty.unwrap_or(Types::VOID);
                    let object = self.make_object(ty, self.types[ty].size.into())?;
                    self.usage(object).before.add(i64::MIN..i64::MAX);
                    self.address_of(object)
                }
                (_, Some(ty)) => self.make_pointer(Pointer::to(ty))?,
                _ => self.logic().fresh(i64::MIN.into(), i64::MAX.into()),
            });
        }
        made.get(place).copied().ok_or(End::Unsure)
    }

    /// One path through a body, on arguments like those of a key.
    pub(super) fn row(&mut self, key: &Key) -> Outcome<Row> {
        let (locals, mut made, mut args) =
            (&self.spec.preds[key.pred].body.locals, Vec::new(), Vec::new());
        for (&sketch, local) in key.args.iter().zip(locals) {
            let number = self.embody(sketch, &local.ty, &mut made)?;
            args.push(if local.ty == Ty::Bool {
                Value::Bool(Bool::of(number.offset() != 0))
            } else {
                Value::Int(number)
            });
        }
        (0..self.spec.schema.symbols.len()).for_each(|symbol| _ = self.symbol(symbol));
        for (outside, &sketch) in self.summaries.of(key.pred).reads.iter().zip(&key.outside) {
            let Some(((object, bits), sketch)) = self.outside(&args, outside).zip(sketch) else {
                continue;
            };
            self.usage(object).before.add(bits.clone());
            let is_new =
                Cell::overlapping(&self.worker.state.memory[object].initial, &bits).is_empty();
            let value = self.embody(sketch, &Ty::Int, &mut made)?;
            if is_new && !matches!(sketch, Sketch::Unknown(_)) {
                self.state().memory[object].initialise(Cell::new(
                    bits.start,
                    (bits.end - bits.start) as u32,
                    value,
                ));
            }
        }
        (self.level.height, self.level.is_late) = (key.height.into(), true);
        self.most_nodes = key.size.unwrap_or(self.most_nodes);
        let (mut slots, mut results) = (Slots::new(), Vec::new());
        self.activate(key.pred, args)?.flatten(&mut slots);
        let summary = self.summaries.of(key.pred);
        for (slot, (value, (_, ty))) in slots.iter().zip(&summary.slots).enumerate() {
            results.push(match (value, ty) {
                _ if summary.lemmas.contains(&Lemma::IsSize { slot }) => None,
                (&Value::Bool(truth), _) => Some(self.state().decide(truth)?.into()),
                (&Value::Int(number), Ty::Int) => {
                    Some(self.logic().constant(number).ok_or(End::Unsure)?)
                }
                _ => None,
            });
        }
        match (key.size, self.weight.literal()) {
            (Some(wanted), size) if size != Some(wanted) => Err(End::Infeasible),
            (size, known) => self.weighed(results, size.unwrap_or((known != Some(0)).into())),
        }
    }

    pub(super) fn weighed(&mut self, results: Vec<Option<i128>>, size: i128) -> Outcome<Row> {
        if self.logic().has_definitions() && !self.state().is_feasible()? {
            return Err(End::Infeasible);
        }
        let count = self.census.as_ref().map(|census| census.weight.clone()).unwrap_or_default();
        Ok(Row { results, size, count })
    }
}

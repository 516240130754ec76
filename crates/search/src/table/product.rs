//! What a path through the root stands for, when its calls are tabled.

use heapwright_heap::{BoxKind, Patch};
use num_bigint::BigUint;

use super::{Alternative, Footprint, Run, Tables};
use crate::block::Digit;
use crate::combination;
use crate::walk::{Machine, Step, Value};

/// An argument of the root.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Number(i128),
    Slot(u32, i32),
    /// A rank, and the box that the key is in.
    Key(u32, Option<BoxKind>),
}

/// A path through the root, which stands for every combination of its parts and its keys.
#[derive(Clone, Debug)]
pub struct Product {
    pub root: Alternative,
    pub footprint: Footprint,
    pub args: Vec<Source>,
    /// The runs whose keys are left to choose, each with the rank of its first.
    pub runs: Vec<(u32, Run)>,
    /// All the keys, in which those of the other runs are final.
    pub keys: Vec<i128>,
    pub digits: Vec<Digit>,
    pub patches: Vec<Patch>,
    pub count: BigUint,
}

impl Machine<'_> {
    /// The number of instances that a path through the root stands for.
    fn multiplicity(&self, tables: &Tables) -> BigUint {
        let open = self.store.runs.iter().filter(|run| run.chosen.is_none());
        let keys: BigUint = open.map(|run| combination::count(run.width, run.len.into())).product();
        let keys = self.interval_sizes().fold(keys, |count, size| count * size);
        self.store
            .children
            .iter()
            .fold(keys, |count, child| count * &tables.groups[child.group as usize].count)
    }

    pub fn product(&self, args: usize, tables: &Tables) -> Step<Product> {
        let (mut ranks, mut runs, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for (run, index) in self.store.runs.iter().zip(0..) {
            ranks.push(Some(keys.len() as u32));
            if run.chosen.is_none() {
                runs.push((keys.len() as u32, *run));
            }
            keys.extend((0..run.len).map(
                |rank| match self.store.resolve(Value::Key(index, rank)) {
                    Value::Int(key) => key,
                    _ => 0,
                },
            ));
        }
        let (root, footprint) = self.lay_out(&[], &[], &ranks, tables)?;
        let source = |arg| match arg {
            Value::Int(value) => Source::Number(value),
            Value::Ptr(object, offset) => Source::Slot(object, offset),
            Value::Key(run, rank) => Source::Key(ranks[run as usize].unwrap_or(0) + rank, None),
            Value::Boxed(kind, number) => match self.store.resolve(Value::Var(number, 0)) {
                Value::Key(run, rank) => {
                    Source::Key(ranks[run as usize].unwrap_or(0) + rank, Some(kind))
                }
                _ => Source::Number(0),
            },
            _ => Source::Number(0),
        };
        let mut digits = Vec::new();
        self.write_digits(args, &mut digits);
        let args = self.arguments(args).map(source).collect();
        Ok(Product {
            root,
            footprint,
            args,
            runs,
            keys,
            digits,
            patches: self.patches(),
            count: self.multiplicity(tables),
        })
    }
}

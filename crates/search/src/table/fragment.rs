//! The part of a heap that crosses a tabled call, going in or coming out. Its objects and
//! variables are numbered in the order met, so equal fragments are equal as values.

use std::ops::Range;

use heapwright_heap::BoxKind;

use super::hidden::Summary;
use crate::code::Field;
use crate::walk::{Shape, Value, Var};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Int(i128),
    Ptr(u32, i32),
    Var(u32, i32),
    /// Going in, the lower (0) or upper (1) bound. Coming out, a rank among the call's keys.
    Key(u32),
    Boxed(BoxKind, Box<Term>),
    List {
        set: bool,
        items: Vec<Term>,
    },
    Record(Vec<Term>),
    /// One of [`Fragment::summaries`].
    Hidden(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outline {
    pub shape: Shape,
    pub depth: u8,
    /// Going in, all that is owned. Coming out, what the call claimed.
    pub claims: Vec<Range<i64>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fragment {
    /// Going in, the arguments. Coming out, what became of each variable given, then the result.
    pub values: Vec<Term>,
    pub objects: Vec<Outline>,
    pub vars: Vec<Var>,
    pub cells: Vec<(u32, i64, Field, Term)>,
    pub unlike: Vec<(Term, Term)>,
    pub summaries: Vec<Summary>,
}

/// The machine's own numbers for what a fragment lists.
#[derive(Default)]
pub struct Export {
    pub objects: Vec<u32>,
    pub depths: Vec<u8>,
    pub vars: Vec<u32>,
    /// The cells that went, by object and bit.
    pub cells: Vec<(u32, i64)>,
    /// The collections that stayed hidden, each with its number in the result.
    pub hidden: Vec<(u32, Value)>,
    /// Coming out, the rank of the first key of each run. Going in, empty.
    pub ranks: Vec<Option<u32>>,
}

pub fn number(known: &mut Vec<u32>, index: u32) -> u32 {
    let position = known.iter().position(|&other| other == index).unwrap_or(known.len());
    if position == known.len() {
        known.push(index);
    }
    position as u32
}

impl Export {
    pub fn starting_with(objects: u32, vars: u32) -> Export {
        let depths = vec![0; objects as usize];
        Export {
            objects: (0..objects).collect(),
            depths,
            vars: (0..vars).collect(),
            ..Export::default()
        }
    }

    pub fn object(&mut self, object: u32, depth: u8) -> u32 {
        let number = number(&mut self.objects, object);
        self.depths.resize(self.objects.len(), depth);
        number
    }

    /// The term for a value that needs nothing more to be listed.
    pub fn listed(&self, value: Value) -> Option<Term> {
        let position = |known: &[u32], index| {
            known.iter().position(|&other| other == index).map(|at| at as u32)
        };
        match value {
            Value::Int(value) => Some(Term::Int(value)),
            Value::Ptr(object, offset) => Some(Term::Ptr(position(&self.objects, object)?, offset)),
            Value::Var(var, offset) => Some(Term::Var(position(&self.vars, var)?, offset)),
            _ => None,
        }
    }
}

//! Inductive definitions in separation logic: what lowering makes, and each target prints.

use heapwright_heap::TypeId;

use crate::Omission;
use crate::term::Term;

pub struct Theory {
    pub definitions: Vec<Definition>,
    /// The types that are owned.
    pub cells: Vec<TypeId>,
    pub omissions: Vec<Omission>,
}

/// The inputs and the heap determine the outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub name: String,
    pub comments: Vec<String>,
    pub inputs: Vec<Term>,
    pub outputs: Vec<Term>,
    pub body: Formula,
}

/// A separating conjunction, in which a variable is bound before it is used.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    pub conjuncts: Vec<Conjunct>,
    pub end: End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum End {
    /// The value of each output.
    Return(Vec<Term>),
    Branch(Term, Box<Formula>, Box<Formula>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Conjunct {
    Holds {
        condition: Term,
        label: Option<String>,
    },
    /// `contents` pairs the address of each part with the variable that it binds.
    Object {
        pointer: Term,
        contents: Vec<(Term, Term)>,
    },
    Array {
        first: Term,
        from: Term,
        to: Term,
        values: Term,
    },
    Text {
        pointer: Term,
        chars: Term,
    },
    Call {
        name: String,
        inputs: Vec<Term>,
        outputs: Vec<Term>,
    },
    Omitted(Omission),
}

impl Conjunct {
    pub fn binds(&self) -> Vec<&Term> {
        match self {
            Conjunct::Holds { .. } | Conjunct::Omitted(_) => Vec::new(),
            Conjunct::Object { contents, .. } => contents.iter().map(|(_, value)| value).collect(),
            Conjunct::Array { values: bound, .. } | Conjunct::Text { chars: bound, .. } => {
                vec![bound]
            }
            Conjunct::Call { outputs, .. } => outputs.iter().collect(),
        }
    }

    pub fn uses(&self) -> Vec<&Term> {
        match self {
            Conjunct::Omitted(_) => Vec::new(),
            Conjunct::Holds { condition, .. } => vec![condition],
            Conjunct::Object { pointer, contents } => {
                [pointer].into_iter().chain(contents.iter().map(|(address, _)| address)).collect()
            }
            Conjunct::Text { pointer, .. } => vec![pointer],
            Conjunct::Array { first, from, to, .. } => vec![first, from, to],
            Conjunct::Call { inputs, .. } => inputs.iter().collect(),
        }
    }
}

impl Formula {
    /// The conjuncts of every branch.
    pub fn all_conjuncts(&self) -> Vec<&Conjunct> {
        let mut all = Vec::from_iter(&self.conjuncts);
        if let End::Branch(_, then, otherwise) = &self.end {
            all.extend(then.all_conjuncts());
            all.extend(otherwise.all_conjuncts());
        }
        all
    }

    /// Calls `each` on every term that it uses, and on all within them.
    pub fn walk<'a>(&'a self, each: &mut dyn FnMut(&'a Term)) {
        self.conjuncts.iter().flat_map(Conjunct::uses).for_each(|term| term.walk(each));
        match &self.end {
            End::Return(values) => values.iter().for_each(|value| value.walk(each)),
            End::Branch(test, then, otherwise) => {
                test.walk(each);
                then.walk(each);
                otherwise.walk(each);
            }
        }
    }

    /// The variables that it uses, in order of appearance.
    pub fn variables(&self) -> Vec<&Term> {
        let mut found = Vec::new();
        self.walk(&mut |term| {
            if term.name().is_some() && !found.contains(&term) {
                found.push(term);
            }
        });
        found
    }

    /// Calls `each` on the name and the arguments of each call of `callee`.
    pub fn edit_calls(&mut self, callee: &str, each: &dyn Fn(&mut String, &mut Vec<Term>)) {
        for conjunct in &mut self.conjuncts {
            match conjunct {
                Conjunct::Call { name, inputs, .. } if name == callee => each(name, inputs),
                _ => {}
            }
        }
        if let End::Branch(_, then, otherwise) = &mut self.end {
            then.edit_calls(callee, each);
            otherwise.edit_calls(callee, each);
        }
    }
}

impl Theory {
    /// Definitions that call each other, grouped. Each group follows those that it calls.
    pub fn groups(&self) -> Vec<Vec<&Definition>> {
        let reached = Vec::from_iter((0..self.definitions.len()).map(|start| self.reached(start)));
        let mut groups = Vec::new();
        let mut placed = vec![false; reached.len()];
        for start in 0..reached.len() {
            // A caller reaches all that its callee does, and more.
            let mut pending = reached[start].clone();
            pending.sort_by_key(|&index| (reached[index].len(), index));
            for index in pending {
                if placed[index] {
                    continue;
                }
                let mut group = reached[index].clone();
                group.retain(|&other| reached[other].contains(&index));
                group.iter().for_each(|&member| placed[member] = true);
                groups.push(group.iter().map(|&member| &self.definitions[member]).collect());
            }
        }
        groups
    }

    fn reached(&self, start: usize) -> Vec<usize> {
        let (mut reached, mut pending) = (vec![start], vec![start]);
        while let Some(index) = pending.pop() {
            for conjunct in self.definitions[index].body.all_conjuncts() {
                let Conjunct::Call { name, .. } = conjunct else { continue };
                let callee = self.definitions.iter().position(|other| other.name == *name);
                if let Some(callee) = callee.filter(|callee| !reached.contains(callee)) {
                    reached.push(callee);
                    pending.push(callee);
                }
            }
        }
        reached
    }
}

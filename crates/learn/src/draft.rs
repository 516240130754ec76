//! What has been learnt about one skeleton: the pieces from which its predicates are written.

use std::collections::BTreeMap;

use crate::names::Scope;

#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// One for each part.
    pub bodies: Vec<Body>,
    /// One for each edge.
    pub calls: Vec<Call>,
    /// The length of the rules plus that of what they leave unexplained, roughly in bits.
    pub cost: i64,
    pub misfits: Vec<Misfit>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub scope: Scope,
    pub params: Vec<Param>,
    /// The parameter at which its walk ends, if there is one.
    pub anchor: Option<String>,
    /// Statements that come right after the node is owned.
    pub prelude: Vec<String>,
    /// An array that the prelude owns.
    pub tower: Option<usize>,
    pub checks: Vec<Check>,
    /// What it returns beside its nodes, each with its formula. They are zero where it ends.
    pub measures: Vec<(&'static str, String)>,
    /// A check speaks of `nodes`.
    pub names_nodes: bool,
    /// The fields that a rule accounts for.
    pub settled: Vec<bool>,
    /// The links that no rule pins down.
    pub loose: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub ty: String,
    /// What each edge passes. One that is not here passes the parameter on.
    pub args: BTreeMap<usize, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The variable for its result.
    pub name: String,
    /// The variable for all its nodes. It differs from `name` for an array of links.
    pub all: String,
    pub stop: Stop,
}

/// Where an edge leads no further.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stop {
    #[default]
    Null,
    Anchor,
    /// Where this condition holds.
    When(String),
    Never,
}

/// Where a check stands in its predicate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// Where the walk ends.
    End,
    #[default]
    BeforeCalls,
    AfterCalls,
    /// After the headers that are found through nodes, and the overlays.
    Last,
}

#[derive(Clone, Debug, Default)]
pub struct Check {
    pub name: String,
    pub condition: String,
    /// The loops around it, outermost first: `i in 0..t.width`.
    pub loops: Vec<String>,
    pub stage: Stage,
    /// How often the examples could have contradicted it, and what is counted.
    pub cases: usize,
    pub unit: &'static str,
    /// How many of those cases do.
    pub exceptions: usize,
    /// It is written, and not commented out.
    pub is_on: bool,
    /// It only says that a member never changed, which is often an accident of the examples.
    pub is_constant: bool,
    /// The example that must be rejected, and is by this check.
    pub rejects: Option<String>,
}

/// A record that breaks a rule which most of the others keep.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub example: usize,
    pub address: u64,
    pub rule: String,
}

impl Draft {
    /// Each check, by its part and its place there.
    pub fn checks(&self) -> impl Iterator<Item = ((usize, usize), &Check)> {
        self.bodies.iter().enumerate().flat_map(|(part, body)| {
            body.checks.iter().enumerate().map(move |(index, check)| ((part, index), check))
        })
    }
}

impl Body {
    /// Adds a parameter, unless one is given the same arguments already. Gives its name.
    pub fn param(&mut self, name: &str, ty: String, args: BTreeMap<usize, String>) -> String {
        if let Some(same) = self.params.iter().find(|param| param.args == args && param.ty == ty) {
            return same.name.clone();
        }
        let name = self.scope.fresh(name);
        self.params.push(Param { name: name.clone(), ty, args });
        name
    }

    pub fn measure(&mut self, name: &'static str, formula: String) {
        if self.measures.iter().all(|(known, _)| *known != name) {
            self.measures.push((name, formula));
        }
    }
}

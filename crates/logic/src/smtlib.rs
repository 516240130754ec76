//! Writes facts in SMT-LIB. Variables are numbered as they are met, so that the same question has
//! the same text on every path.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bits::{Bitwise, magnitude};
use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::store::{Definition, Logic};

pub struct Script<'a> {
    logic: &'a Logic,
    names: FxHashMap<Var, usize>,
    /// Declarations and assertions.
    pub text: String,
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

impl<'a> Script<'a> {
    pub fn new(logic: &'a Logic) -> Script<'a> {
        Script { logic, names: FxHashMap::default(), text: String::new() }
    }

    pub fn assert(&mut self, fact: Bool) {
        let fact = self.condition(fact);
        _ = writeln!(self.text, "(assert {fact})");
    }

    pub fn condition(&mut self, condition: Bool) -> String {
        let text = match self.logic.node(condition) {
            Node::True => "true".into(),
            Node::AtMostZero(term) => format!("(<= {} 0)", self.term(term)),
            Node::Zero(term) => format!("(= {} 0)", self.term(term)),
            Node::And(a, b) => format!("(and {} {})", self.condition(a), self.condition(b)),
        };
        if condition.is_negated() { format!("(not {text})") } else { text }
    }

    pub fn term(&mut self, term: Int) -> String {
        let mut parts = Vec::new();
        for &(var, times) in self.logic.items(term) {
            let name = self.name(var);
            parts.push(if times == 1 { name } else { format!("(* {} {name})", number(times)) });
        }
        parts.extend((term.offset != 0 || parts.is_empty()).then(|| number(term.offset)));
        if parts.len() == 1 { parts.concat() } else { format!("(+ {})", parts.join(" ")) }
    }

    fn name(&mut self, var: Var) -> String {
        if let Some(known) = self.names.get(&var) {
            return format!("v{known}");
        }
        let variable = self.logic.variables[var as usize];
        let mut binary = |op, a, b| Some(format!("({op} {} {})", self.term(a), self.term(b)));
        let value = match variable.definition {
            Definition::Free | Definition::Address => None,
            Definition::Quotient(a, b) => binary("div", a, b),
            Definition::Remainder(a, b) => binary("mod", a, b),
            Definition::Product(a, b) => binary("*", a, b),
            Definition::Choice(condition, a, b) => Some(format!(
                "(ite {} {} {})",
                self.condition(condition),
                self.term(a),
                self.term(b)
            )),
            Definition::Bits(op, a, b) => Some(self.bits(op, a, b, variable.range)),
        };
        let (name, (least, most)) = (format!("v{}", self.names.len()), variable.range);
        self.names.insert(var, self.names.len());
        let (least, most) = (number(least), number(most));
        _ = writeln!(self.text, "(declare-const {name} Int)(assert (<= {least} {name} {most}))");
        value.iter().for_each(|value| _ = writeln!(self.text, "(assert (= {name} {value}))"));
        name
    }

    /// The result's range says how many bits matter, and whether the highest is a sign.
    fn bits(&mut self, op: Bitwise, a: Int, b: Int, range: (i128, i128)) -> String {
        let width = magnitude(range) + u32::from(range.0 < 0);
        let [a, b] = [a, b].map(|side| format!("((_ int2bv {width}) {})", self.term(side)));
        let op = match op {
            Bitwise::And => "bvand",
            Bitwise::Or => "bvor",
            Bitwise::Xor => "bvxor",
        };
        let natural = format!("(bv2nat ({op} {a} {b}))");
        let half = 1u128 << (width - 1);
        match range.0 < 0 {
            true => format!("(- (mod (+ {natural} {half}) {}) {half})", 2 * half),
            false => natural,
        }
    }
}

impl Logic {
    /// The facts that share a variable with a condition, directly or through other facts.
    pub(crate) fn facts_about(&self, condition: Bool) -> Vec<Bool> {
        let variables = |condition: Bool| {
            let mut found = FxHashSet::default();
            self.terms(condition, &mut |term| self.gather(term, &mut found));
            found
        };
        let mut reached = variables(condition);
        let mut facts =
            Vec::from_iter(self.facts.iter().map(|&fact| (fact, variables(fact), false)));
        let mut is_growing = true;
        while std::mem::take(&mut is_growing) {
            for (_, own, is_taken) in facts.iter_mut().filter(|fact| !fact.2) {
                if !own.is_disjoint(&reached) {
                    reached.extend(own.iter());
                    (*is_taken, is_growing) = (true, true);
                }
            }
        }
        facts.into_iter().filter(|fact| fact.2).map(|fact| fact.0).collect()
    }

    /// The variables of a term, and those of their definitions.
    pub fn gather(&self, term: Int, found: &mut FxHashSet<Var>) {
        for &(var, _) in self.items(term) {
            if !found.insert(var) {
                continue;
            }
            let (a, b) = match self.variables[var as usize].definition {
                Definition::Free | Definition::Address => continue,
                Definition::Choice(condition, a, b) => {
                    self.terms(condition, &mut |term| self.gather(term, found));
                    (a, b)
                }
                Definition::Quotient(a, b)
                | Definition::Remainder(a, b)
                | Definition::Product(a, b)
                | Definition::Bits(_, a, b) => (a, b),
            };
            [a, b].into_iter().for_each(|side| self.gather(side, found));
        }
    }
}

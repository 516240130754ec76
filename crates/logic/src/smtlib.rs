//! Writes facts in SMT-LIB. Variables are numbered as they are met, so that the same question has
//! the same text on every path.

use std::fmt::Write;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::formula::{Bool, Node};
use crate::int::{Int, Var};
use crate::store::{Definition, Logic, Variable};
use crate::words::{MANY_SHIFTS, is_shift, width, word};

pub struct Script<'a> {
    pub logic: &'a Logic,
    names: FxHashMap<Var, usize>,
    /// Otherwise it has integers.
    pub has_words: bool,
    /// Declarations and assertions.
    pub text: String,
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

impl<'a> Script<'a> {
    /// It asserts the facts, and can go on to write the other terms.
    pub fn new(logic: &'a Logic, facts: &[Bool], others: &[Int]) -> Script<'a> {
        let mut all = FxHashSet::default();
        facts.iter().for_each(|&fact| logic.terms(fact, &mut |term| logic.gather(term, &mut all)));
        others.iter().for_each(|&term| logic.gather(term, &mut all));
        let definitions = || all.iter().map(|&var| logic.variables[var as usize].definition);
        let has_words = definitions().any(|definition| logic.needs_words(definition))
            || definitions().filter(|&definition| is_shift(definition)).count() >= MANY_SHIFTS;
        let mut script =
            Script { logic, names: FxHashMap::default(), has_words, text: String::new() };
        for &fact in facts {
            let fact = script.condition(fact);
            _ = writeln!(script.text, "(assert {fact})");
        }
        script
    }

    pub fn condition(&mut self, condition: Bool) -> String {
        let text = match self.logic.node(condition) {
            Node::True => "true".into(),
            Node::AtMostZero(term) => {
                self.against_zero(if self.has_words { "bvsle" } else { "<=" }, term)
            }
            Node::Zero(term) => self.against_zero("=", term),
            Node::And(a, b) => format!("(and {} {})", self.condition(a), self.condition(b)),
        };
        if condition.is_negated() { format!("(not {text})") } else { text }
    }

    fn against_zero(&mut self, test: &str, term: Int) -> String {
        let zero = if self.has_words { word(0, self.logic.width_of(term)) } else { "0".into() };
        format!("({test} {} {zero})", self.term(term))
    }

    pub fn term(&mut self, term: Int) -> String {
        if self.has_words {
            return self.word(term, self.logic.width_of(term));
        }
        let mut parts = Vec::new();
        for &(var, times) in self.logic.items(term) {
            let name = self.name(var);
            parts.push(if times == 1 { name } else { format!("(* {} {name})", number(times)) });
        }
        parts.extend((term.offset != 0 || parts.is_empty()).then(|| number(term.offset)));
        if parts.len() == 1 { parts.concat() } else { format!("(+ {})", parts.join(" ")) }
    }

    pub(crate) fn name(&mut self, var: Var) -> String {
        if let Some(known) = self.names.get(&var) {
            return format!("v{known}");
        }
        let Variable { definition, range: (least, most), .. } = self.logic.variables[var as usize];
        let bits = width((least, most));
        let value = if self.has_words {
            self.defined_word(definition, bits)
        } else {
            self.defined(definition)
        };
        let name = format!("v{}", self.names.len());
        self.names.insert(var, self.names.len());
        let (sort, test, [least, most]) = match self.has_words {
            true => {
                (format!("(_ BitVec {bits})"), "bvsle", [least, most].map(|end| word(end, bits)))
            }
            false => ("Int".into(), "<=", [least, most].map(number)),
        };
        _ = writeln!(self.text, "(declare-const {name} {sort})");
        _ = writeln!(self.text, "(assert (and ({test} {least} {name}) ({test} {name} {most})))");
        value.iter().for_each(|value| _ = writeln!(self.text, "(assert (= {name} {value}))"));
        name
    }

    /// Products and operations on bits are only ever written as words.
    fn defined(&mut self, definition: Definition) -> Option<String> {
        let (head, a, b) = match definition {
            Definition::Quotient(a, b) => ("div".into(), a, b),
            Definition::Remainder(a, b) => ("mod".into(), a, b),
            Definition::Choice(condition, a, b) => {
                (format!("ite {}", self.condition(condition)), a, b)
            }
            _ => return None,
        };
        Some(format!("({head} {} {})", self.term(a), self.term(b)))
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

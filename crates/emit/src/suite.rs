//! One C file that builds valid and invalid inputs, and tests a validator on each.

use heapwright_heap::Instance;

use crate::inputs::Inputs;
use crate::text::{Lines, call, identifier, literal};

const RUNNER: &str = include_str!("../runtime/suite.h");

/// The file comes in pieces, so that it can be streamed.
pub struct Suite<'a> {
    /// Its scope is where `main` goes. The program's other units are sections of the same file,
    /// each compiled with `-DHW_UNIT=n`.
    pub inputs: Inputs<'a>,
    /// The lines that bring in each unit.
    pub includes: &'a [String],
}

/// How to call a validator, and to understand it.
pub struct Verdict<'a> {
    /// Without one there is a `main` only if the macro `VALIDATOR` names it.
    pub function: Option<&'a str>,
    /// It takes this many of the first roots.
    pub params: usize,
    /// What follows its result in a condition that is true for a valid input: `!= 0`. Without one,
    /// it accepts by returning.
    pub comparison: Option<&'a str>,
    pub abort_rejects: bool,
    pub seconds: u64,
}

impl Suite<'_> {
    /// `command` is the shell command for its first line.
    pub fn header(&self, command: &str, story: &str) -> String {
        let (scope, mut out) = (self.inputs.scope, Lines::default());
        out.line(format!("// {command}\n//"));
        out.comment(story);
        out.line("");
        for (position, unit) in self.other_units().enumerate() {
            let keyword = if position == 0 { "if" } else { "elif" };
            out.line(format!("#{keyword} HW_UNIT == {}", unit + 1));
            out.text += &self.includes[unit];
        }
        if self.other_units().next().is_some() {
            out.line("#else");
        }
        out.text + &self.inputs.header(scope.unit.map_or("", |unit| &self.includes[unit.index]))
    }

    /// The function for input number `number`, counting from 0, under a comment.
    pub fn function(&self, number: u64, instance: &Instance, caption: &str) -> String {
        let mut out = Lines::default();
        out.line("");
        out.comment(caption);
        out.text + self.inputs.function(number, instance).trim_start()
    }

    /// `violates` says for each input what is wrong with it, if anything is.
    pub fn footer(&self, violates: &[Option<String>], verdict: &Verdict) -> String {
        let (name, mut out) = (identifier(self.inputs.name), Lines::default());
        out.text = self.inputs.footer(violates.len() as u64);
        out.line("\n// What each input violates. NULL if it is valid.");
        out.line(format!("const char *const {name}_violates[] = {{"));
        for what in violates {
            out.line(format!("    {},", what.as_deref().map_or("NULL".into(), literal)));
        }
        out.line("    NULL,\n};\n");
        if verdict.function.is_none() {
            out.line("#ifdef VALIDATOR");
        }
        let (count, seconds, aborts) =
            (violates.len(), verdict.seconds, u8::from(verdict.abort_rejects));
        out.line(format!(
            "enum {{ HW_INPUTS = {count}, HW_SECONDS = {seconds}, HW_ABORT_REJECTS = {aborts} }};\n"
        ));
        out.open("static const char *hw_violates(size_t hw_input)");
        out.line(format!("return {name}_violates[hw_input];"));
        out.close();
        self.accepts(&name, verdict, &mut out);
        out.line("");
        out.text += RUNNER;
        let conditions = [verdict.function.is_none(), self.other_units().next().is_some()];
        conditions.into_iter().filter(|&open| open).for_each(|_| out.line("#endif"));
        out.text
    }

    fn accepts(&self, name: &str, verdict: &Verdict, out: &mut Lines) {
        let (roots, mut names) = (&self.inputs.roots[..verdict.params], self.inputs.scope.names());
        let args = roots.iter().map(|root| format!("hw_given.{}", names.fresh(&root.name)));
        let run = call(verdict.function.unwrap_or("VALIDATOR"), args);
        out.line("");
        out.open("static int hw_accepts(size_t hw_input)");
        let unused = if verdict.params == 0 { "__attribute__((unused)) " } else { "" };
        out.line(format!(
            "{unused}struct {name}_arguments hw_given = {name}_builders[hw_input]();"
        ));
        match verdict.comparison {
            Some(comparison) => out.line(format!("return {run} {comparison};")),
            None => [format!("{run};"), "return 1;".into()].iter().for_each(|line| out.line(line)),
        }
        out.close();
    }

    fn other_units(&self) -> impl Iterator<Item = usize> {
        (0..self.includes.len()).filter(|&unit| !self.inputs.scope.is_in(unit))
    }
}

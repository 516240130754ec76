//! A program in one file that builds an input, makes one call, and checks its contract.

use heapwright_emit::Input;
use heapwright_jvm::Classes;
use heapwright_shape::Spec;

use crate::source::{File, Source};
use crate::text::{Lines, Names, banner, call};

pub struct Reproducer<'a> {
    pub spec: &'a Spec,
    pub classes: &'a dyn Classes,
    /// With dots, and empty for the unnamed package.
    pub package: &'a str,
    /// The simple name of its class.
    pub class: &'a str,
    pub op: usize,
    pub input: Input<'a>,
    /// After this long, it counts as a `timeout`.
    pub seconds: u64,
    pub story: &'a str,
}

impl Reproducer<'_> {
    /// `command` is given the options that the JVM needs, and makes the first line.
    pub fn text(&self, command: impl FnOnce(&[String]) -> String) -> String {
        let mut source = Source::new(self.spec, self.classes, self.package);
        let (mut names, mut out) = (Names::default(), Lines::default());
        let (class, statements) = (source.fresh(self.class), source.fresh("reproduce"));
        out.open("public static void main(String[] args) throws InterruptedException");
        out.line(format!("Trial.run({}, {class}::{statements});", self.seconds));
        out.close();
        out.gap();
        out.line("@SuppressWarnings({\"rawtypes\", \"unchecked\"})");
        out.open(format!("private static void {statements}() throws Throwable"));
        let params = match self.input {
            Input::Built(input) => {
                let roots = self.spec.ops[self.op].body.roots.as_deref().unwrap_or_default();
                Some(source.build(input, roots, &mut names, &mut out))
            }
            Input::Called(sequence) => {
                let (lines, params) = source.calls(sequence, &mut names);
                lines.iter().for_each(|line| out.line(line));
                sequence.checks_last.then_some(params)
            }
        };
        if let Some(params) = params {
            out.line(format!(
                "Trial.meet({});",
                call(&format!("new {}", source.op(self.op)), params)
            ));
        }
        out.close();
        let banner = &banner(&format!("{}\n\n{}", command(&source.opens()), self.story));
        let head = &format!("final class {class}");
        source.file(File { banner, head, members: &out.text, ..File::default() })
    }
}

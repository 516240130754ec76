//! Many inputs as one file of tests, for JUnit 5 or with a `main` of its own.

use heapwright_emit::Input;
use heapwright_heap::{Root, Types};
use heapwright_jvm::Classes;
use heapwright_shape::Spec;
use heapwright_shape::ir::{Method, PredId};

use crate::source::{File, Source};
use crate::text::{Lines, Names, call, string};

/// A class file has room for 65,535 constants, so further tests go into nested classes.
const GROUP: usize = 200;

const JUNIT_IMPORTS: [&str; 6] = [
    "org.junit.jupiter.api.Assertions",
    "org.junit.jupiter.api.DisplayName",
    "org.junit.jupiter.api.Nested",
    "org.junit.jupiter.api.Test",
    "org.junit.jupiter.api.function.Executable",
    "java.time.Duration",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Junit,
    Main,
}

/// What a test does with its input.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// Nothing: it is enough that no call throws.
    Build,
    Check(PredId),
    Meet(usize),
    /// Gives it to the [judge](Tests::judge), with what is wrong with it, if anything is.
    Judge(Option<&'a str>),
}

/// What accepts or rejects inputs.
pub enum Judge<'a> {
    /// The predicate stands in for a validator, until the reader names one.
    Pred(PredId),
    Validator {
        method: &'a Method,
        /// What follows its result, to say that it accepts. If nothing does, it accepts by returning.
        comparison: Option<&'a str>,
        /// An exception that it throws on purpose is a way to reject.
        throw_rejects: bool,
    },
}

pub struct Tests<'a> {
    source: Source<'a>,
    runner: Runner,
    class: String,
    /// How long one test may take.
    seconds: u64,
    methods: Vec<String>,
    helpers: Lines,
}

impl<'a> Tests<'a> {
    /// javac takes minutes and gigabytes for more.
    pub const MOST: usize = 50_000;

    pub fn new(
        (spec, classes, package): (&'a Spec, &'a dyn Classes, &str),
        class: &str,
        runner: Runner,
        seconds: u64,
    ) -> Tests<'a> {
        let mut source = Source::new(spec, classes, package);
        let imported = JUNIT_IMPORTS.iter().filter_map(|whole| whole.rsplit('.').next());
        imported.chain(["accepts", "attempt", "expect"]).for_each(|name| _ = source.fresh(name));
        let class = source.fresh(class);
        Tests { source, runner, class, seconds, methods: Vec::new(), helpers: Lines::default() }
    }

    pub fn class(&self) -> &str {
        &self.class
    }

    pub fn add(&mut self, title: &str, input: Input, roots: &[Root], purpose: Purpose) {
        let (mut names, mut out, source) = (Names::default(), Lines::default(), &mut self.source);
        let number = self.methods.len() + 1;
        if self.runner == Runner::Junit {
            out.line(format!("@Test\n@DisplayName({})", string(title)));
            out.open(format!("void input{number}() throws Throwable"));
        } else {
            out.comment(title);
            out.open(format!("static void input{number}() throws Throwable"));
        }
        let args = match input {
            Input::Built(instance) => source.build(instance, roots, &mut names, &mut out),
            Input::Called(sequence) => {
                let (lines, args) = source.calls(sequence, &mut names);
                lines.iter().for_each(|line| out.line(line));
                args
            }
        };
        let last = match purpose {
            Purpose::Build => None,
            Purpose::Check(pred) => Some(call(&source.pred(pred), args)),
            Purpose::Meet(op) => {
                Some(call("Trial.meet", [call(&format!("new {}", source.op(op)), args)]))
            }
            Purpose::Judge(fault) => {
                Some(call("expect", [fault.map_or("null".into(), string), call("accepts", args)]))
            }
        };
        match (last, self.runner) {
            (Some(last), Runner::Junit) => out.line(format!("attempt(() -> {last});")),
            (Some(last), Runner::Main) => out.line(last + ";"),
            (None, _) => {}
        }
        out.close();
        self.methods.push(out.text);
    }

    /// Says what judges the inputs, which have these roots.
    pub fn judge(&mut self, judge: Judge, roots: &[Root]) {
        let (source, out, mut names) = (&mut self.source, &mut self.helpers, Names::default());
        let args = Vec::from_iter(roots.iter().map(|root| names.variable(&root.name)));
        let typed = roots.iter().zip(&args);
        let declared = typed.map(|(root, name)| format!("{} {name}", source.erased(root.ty)));
        let (head, thrown) = (call("accepts", declared), names.fresh("thrown"));
        let (verdict, caught) = match judge {
            Judge::Pred(pred) => {
                out.comment(
                    "This runs the predicate. Put a call of your own validator in its place.",
                );
                (format!("{};\nreturn true;", call(&source.pred(pred), args)), Some("Failure"))
            }
            Judge::Validator { method, comparison, throw_rejects } => {
                let cast = |(&ty, name): (_, &String)| match source.erased(ty) {
                    "Object" | "boolean" | "long" => name.clone(),
                    narrower => format!("({narrower}) {name}"),
                };
                let args = Vec::from_iter(method.params.iter().zip(&args).map(cast));
                let made = call(&source.invoker(method), args);
                let verdict = match comparison {
                    None => format!("{made};\nreturn true;"),
                    Some(comparison) => {
                        let number = match source.erased(method.result) {
                            _ if method.result == Types::BOOL => format!("({made} ? 1 : 0)"),
                            "Object" => format!("({made} == null ? 0 : 1)"),
                            _ => made,
                        };
                        format!("return {number} {comparison};")
                    }
                };
                (verdict, throw_rejects.then_some("Throwable"))
            }
        };
        out.open(format!("private static boolean {head}"));
        if let Some(caught) = caught {
            out.open("try");
            out.line(verdict);
            out.reopen(format!("catch ({caught} {thrown})"));
            if caught == "Throwable" {
                out.line(format!("if (!Trial.isDeliberate({thrown})) {{\n  throw {thrown};\n}}"));
            }
            out.line("return false;");
            out.close();
        } else {
            out.line(verdict);
        }
        out.close();
        out.member(
            r#"private static void expect(String fault, boolean isAccepted) {
  if (isAccepted && fault != null) {
    throw Failure.of("accepts", "it", "accepts an invalid input (" + fault + ")");
  } else if (!isAccepted && fault == null) {
    throw Failure.of("rejects", "it", "rejects a valid input");
  }
}"#,
        );
    }

    /// `banner` is given the options that the JVM needs, and makes the comment at the top.
    pub fn text(mut self, banner: impl FnOnce(&[String]) -> String) -> String {
        let (mut out, groups) = (Lines::default(), Vec::from_iter(self.methods.chunks(GROUP)));
        let classes =
            Vec::from_iter((1..=groups.len()).map(|n| self.source.fresh(&format!("Part{n}"))));
        let calls = |group: usize| {
            let numbers = (group * GROUP + 1..).take(groups.get(group).map_or(0, |all| all.len()));
            numbers.map(|number| format!("input{number}();\n")).collect()
        };
        let run_all = |statements: String, out: &mut Lines| {
            if self.runner == Runner::Main {
                out.gap();
                out.open("static void runAll() throws Throwable");
                out.line(statements);
                out.close();
            }
        };
        if self.runner == Runner::Main {
            let seconds = self.seconds + groups.len() as u64 / 2;
            out.open("public static void main(String[] args) throws InterruptedException");
            out.line(format!("Trial.run({seconds}, {}::runAll);", self.class));
            out.close();
        }
        if groups.len() <= 1 {
            run_all(calls(0), &mut out);
            self.methods.iter().for_each(|method| out.member(method));
        } else {
            run_all(classes.iter().map(|class| format!("{class}.runAll();\n")).collect(), &mut out);
            for (index, (group, class)) in groups.iter().zip(&classes).enumerate() {
                let kind =
                    if self.runner == Runner::Junit { "@Nested\nclass" } else { "static class" };
                out.gap();
                out.open(format!("{kind} {class}"));
                run_all(calls(index), &mut out);
                group.iter().for_each(|method| out.member(method));
                out.close();
            }
        }
        out.member(&self.helpers.text);
        if self.runner == Runner::Junit {
            out.member(&attempt(self.seconds));
        }
        let is_used = |whole: &&str| {
            self.runner == Runner::Junit && (groups.len() > 1 || !whole.ends_with("Nested"))
        };
        let imports = Vec::from_iter(JUNIT_IMPORTS.into_iter().filter(is_used));
        let head =
            format!("@SuppressWarnings({{\"rawtypes\", \"unchecked\"}})\nclass {}", self.class);
        let banner = crate::text::banner(&banner(&self.source.opens()));
        let (banner, imports, head, members) = (&banner, &imports, &head, &out.text);
        self.source.file(File { banner, imports, head, members, runtime_is_beside: false })
    }
}

fn attempt(seconds: u64) -> String {
    format!(
        "private static void attempt(Executable checked) {{
  try {{
    Assertions.assertTimeoutPreemptively(Duration.ofSeconds({seconds}), checked);
  }} catch (Failure failure) {{
    Assertions.fail(failure.getMessage(), failure.getCause());
  }}
}}"
    )
}

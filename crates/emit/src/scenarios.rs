//! One C file of tests, each a sequence of calls whose results are asserted.

use crate::rig::{Purpose, Rig, imports};
use crate::scope::Scope;
use crate::sequence::{Sequence, Style};
use crate::text::{Lines, identifier, integer};
use crate::thunk;

/// A test.
pub struct Scenario {
    /// That of the op which it is there for.
    pub name: String,
    /// With no steps, it runs the program's `main`.
    pub sequence: Sequence,
    /// What the program takes from outside, in order.
    pub inputs: Vec<i128>,
    /// Otherwise it ends the program.
    pub returns: bool,
}

impl Scenario {
    pub fn new(name: String, sequence: Sequence) -> Scenario {
        Scenario { name, sequence, inputs: Vec::new(), returns: true }
    }
}

const EXPECT: &str = r#"
#define HW_EXPECT(condition)                                                    \
    do {                                                                        \
        if (!(condition)) {                                                     \
            hw_print(2, "line %d: expected %s\n", __LINE__, #condition);        \
            hw_exit(1);                                                         \
        }                                                                       \
    } while (0)
"#;

const SANITIZERS: &str = r#"
// A test ends with what it has built still there, and may ask for more memory than there is.
__attribute__((weak)) const char *__asan_default_options(void) {
    return "detect_leaks=0:allocator_may_return_null=1:detect_stack_use_after_return=1";
}
"#;

const ABORTS: &str = r#"
static void hw_aborted(int signal) {
    hw_exit(signal);
}
"#;

const APART: &str = r#"
// Each test starts afresh, in a process of its own. Unless it `returns`, it ends the program.
static int hw_fails(int number, void (*test)(void), int returns) {
    int status = 1;
    if (hw_fork() == 0) {
        test();
        hw_exit(returns ? 0 : 99);
    }
    hw_wait(&status);
    if (returns ? status == 0 : status % 256 == 0 && status != 99 * 256)
        return 0;
    hw_print(2, "test %d fails\n", number);
    return 1;
}
"#;

pub struct CScenarios<'a> {
    /// Where `main` goes. The program's other units are sections of the same file.
    pub scope: Scope<'a>,
    /// The lines that bring in each unit.
    pub includes: &'a [String],
    pub tests: &'a [Scenario],
    /// Each test needs a process of its own.
    pub are_apart: bool,
    pub rig: &'a Rig,
}

impl CScenarios<'_> {
    /// `command` is the shell command for its first line.
    pub fn text(&self, command: &str, story: &str) -> String {
        let (scope, mut out, mut own) = (self.scope, Lines::default(), Lines::default());
        let ops = Vec::from_iter(std::collections::BTreeSet::from_iter(
            self.tests.iter().flat_map(|test| test.sequence.ops()),
        ));
        out.line(format!("// {command}\n//"));
        out.comment(story);
        out.line("");
        out.text.extend(self.rig.watch.as_ref().map(|watch| watch.prologue()));
        let others = Vec::from_iter((0..self.includes.len()).filter(|&unit| !scope.is_in(unit)));
        for (position, &unit) in others.iter().enumerate() {
            out.line(format!(
                "#{} HW_UNIT == {}",
                if position == 0 { "if" } else { "elif" },
                unit + 1
            ));
            out.text += &self.includes[unit];
            thunk::exports(scope, unit, &ops, &mut out);
        }
        out.text.extend((!others.is_empty()).then_some("#else\n"));
        out.text.extend(scope.unit.map(|unit| &*self.includes[unit.index]));
        let tests = self.tests_and_main();
        let may_abort = tests.contains("hw_aborted");
        let parts = [
            (EXPECT, tests.contains("HW_EXPECT")),
            (SANITIZERS, true),
            (ABORTS, may_abort),
            (APART, self.are_apart),
        ];
        own.text.extend(parts.into_iter().filter(|part| part.1).map(|part| part.0));
        self.rig.support(&mut own);
        thunk::imports(scope, &ops, &mut own);
        if tests.contains("hw_new(") {
            let made =
                scope.spec.allocator.as_ref().map_or("aligned_alloc(align, size)".into(), |own| {
                    format!("{}(size)", own.allocate.name)
                });
            own.line(format!("\n#define hw_new(size, align) __builtin_memset({made}, 0, size)"));
        }
        own.text += &tests;
        out.line("");
        out.text.extend(
            ["alloc(", "NULL"]
                .iter()
                .any(|word| own.text.contains(word))
                .then_some("#include <stdlib.h>\n"),
        );
        out.text += &(imports(&own.text) + &own.text);
        out.text.extend((!others.is_empty()).then_some("#endif\n"));
        out.text
    }

    fn tests_and_main(&self) -> String {
        let (mut out, mut calls) = (Lines::default(), Vec::new());
        for (test, number) in self.tests.iter().zip(1..) {
            let name = format!("hw_test_{number}_{}", identifier(&test.name));
            out.line("");
            out.open(format!("static void {name}(void)"));
            self.body(test, &mut out);
            out.close();
            calls.push(match self.are_apart {
                true => {
                    format!("failures += hw_fails({number}, {name}, {});", u8::from(test.returns))
                }
                false => format!("{name}();"),
            });
        }
        out.line("");
        out.open("int main(void)");
        out.text.extend(self.are_apart.then_some("    int failures = 0;\n"));
        calls.iter().for_each(|call| out.line(call));
        out.line(if self.are_apart { "return failures != 0;" } else { "return 0;" });
        out.close();
        out.text
    }

    fn body(&self, test: &Scenario, out: &mut Lines) {
        if !test.inputs.is_empty() {
            let rows = test.inputs.chunks(12).map(|row| {
                Vec::from_iter(row.iter().map(|&it| integer(it as i64 as i128))).join(", ")
            });
            out.line(format!(
                "static const long long inputs[] = {{{}}};",
                Vec::from_iter(rows).join(",\n        ")
            ));
            out.line(format!("hw_inputs = inputs, hw_inputs_left = {};", test.inputs.len()));
        }
        if !test.returns && self.rig.purpose != Purpose::Fault {
            out.line("hw_signal(6, hw_aborted);");
        }
        let style =
            if self.rig.purpose == Purpose::Suite { Style::Asserting } else { Style::Running };
        test.sequence.write(self.scope, style).0.iter().for_each(|line| out.line(line));
        if let Some((main, _)) = self.rig.main.as_ref().filter(|_| test.sequence.steps.is_empty()) {
            out.line("static char name[1], *arguments[2] = {name};");
            out.line(format!(
                "int (*volatile program)(int, char **) = (int (*)(int, char **)){main};"
            ));
            out.line("program(1, arguments);");
        }
    }
}

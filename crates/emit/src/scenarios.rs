//! One C file of tests, each a sequence of calls whose results are asserted.

use crate::scope::Scope;
use crate::sequence::{Sequence, Style};
use crate::text::{Lines, identifier};
use crate::thunk;

/// A test.
pub struct Scenario {
    /// That of the op which it is there for.
    pub name: String,
    pub sequence: Sequence,
}

const EXPECT: &str = r#"
#include <stdio.h>
#include <stdlib.h>

#define HW_EXPECT(condition)                                                    \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "line %d: expected %s\n", __LINE__, #condition);    \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

// A test ends at the call that it is there for, so LeakSanitizer would report what it has built.
__attribute__((weak)) int __lsan_is_turned_off(void) { return 1; }
"#;

const APART: &str = r#"
#include <sys/wait.h>
#include <unistd.h>

// The code has globals, so each test starts afresh in a process of its own.
static void hw_apart(void (*test)(void)) {
    int status = 1;
    if (fork() == 0) {
        test();
        exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        exit(1);
}
"#;

pub struct CScenarios<'a> {
    /// Where `main` goes. The program's other units are sections of the same file.
    pub scope: Scope<'a>,
    /// The lines that bring in each unit.
    pub includes: &'a [String],
    pub tests: &'a [Scenario],
    pub has_globals: bool,
}

impl CScenarios<'_> {
    /// `command` is the shell command for its first line.
    pub fn text(&self, command: &str, story: &str) -> String {
        let (scope, mut out, mut bodies) = (self.scope, Lines::default(), Lines::default());
        let ops = Vec::from_iter(std::collections::BTreeSet::from_iter(
            self.tests.iter().flat_map(|test| test.sequence.ops()),
        ));
        out.line(format!("// {command}\n//"));
        out.comment(story);
        out.line("");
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
        out.text += EXPECT;
        out.text.extend(self.has_globals.then_some(APART));
        thunk::imports(scope, &ops, &mut out);
        let names = Vec::from_iter(
            self.tests
                .iter()
                .zip(1..)
                .map(|(test, number)| format!("hw_test_{number}_{}", identifier(&test.name))),
        );
        for (test, name) in self.tests.iter().zip(&names) {
            bodies.line("");
            bodies.open(format!("static void {name}(void)"));
            test.sequence
                .write(scope, Style::Asserting)
                .0
                .iter()
                .for_each(|line| bodies.line(line));
            bodies.close();
        }
        if bodies.text.contains("hw_new(") {
            let made =
                scope.spec.allocator.as_ref().map_or("aligned_alloc(align, size)".into(), |own| {
                    format!("{}(size)", own.allocate.name)
                });
            out.line(format!("\n#define hw_new(size, align) __builtin_memset({made}, 0, size)"));
        }
        out.text += &bodies.text;
        out.line("");
        out.open("int main(void)");
        names.iter().for_each(|name| {
            out.line(if self.has_globals {
                format!("hw_apart({name});")
            } else {
                format!("{name}();")
            })
        });
        out.line("return 0;");
        out.close();
        out.text.extend((!others.is_empty()).then_some("#endif\n"));
        out.text
    }
}

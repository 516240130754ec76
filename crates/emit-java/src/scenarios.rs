//! One Java file of tests, each a sequence of calls whose results are asserted.

use heapwright_emit::{Scenario, Style};

use crate::source::{File, Source};
use crate::suite::Runner;
use crate::text::{Lines, Names, banner, lower_camel, upper_camel, words};

/// Each with what stands in for it where there is no JUnit.
const ASSERTIONS: [(&str, &str); 6] = [
    (
        "assertEquals",
        "static void assertEquals(long a, long b) {\n  assertTrue(a == b);\n}\n\nstatic void assertEquals(Object a, Object b) {\n  assertTrue(a.equals(b));\n}",
    ),
    ("assertFalse", "static void assertFalse(boolean is) {\n  assertTrue(!is);\n}"),
    ("assertNotNull", "static void assertNotNull(Object a) {\n  assertTrue(a != null);\n}"),
    ("assertNull", "static void assertNull(Object a) {\n  assertTrue(a == null);\n}"),
    ("assertThrows", THROWS),
    (
        "assertTrue",
        "static void assertTrue(boolean is) {\n  if (!is) {\n    throw new AssertionError(\"a result is not as expected\");\n  }\n}",
    ),
];

const THROWS: &str = "interface Executable {
  void execute() throws Throwable;
}

static void assertThrows(Class<?> wanted, Executable call) {
  Throwable found = null;
  try {
    call.execute();
  } catch (Throwable thrown) {
    found = thrown;
  }
  assertTrue(wanted.isInstance(found));
}";

impl Source<'_> {
    /// The whole file of the class with this name. `comment` is given the options that the JVM needs.
    pub fn scenarios(
        mut self,
        class: &str,
        tests: &[Scenario],
        runner: Runner,
        comment: impl FnOnce(&[String]) -> String,
    ) -> String {
        ASSERTIONS
            .iter()
            .map(|it| it.0)
            .chain(["Test", "Executable", class])
            .for_each(|name| _ = self.fresh(name));
        let (mut out, mut names) = (Lines::default(), Vec::new());
        for (test, number) in tests.iter().zip(1..) {
            names.push(format!(
                "{}{number}",
                lower_camel(&upper_camel(&test.name))
                    .trim_start_matches(|c: char| !c.is_alphabetic())
            ));
            out.gap();
            if runner == Runner::Junit {
                out.line("@Test");
            }
            out.open(format!("void {}() throws Throwable", names[number - 1]));
            self.write_calls(&test.sequence, &mut Names::default(), Style::Asserting)
                .0
                .iter()
                .for_each(|line| out.line(line));
            out.close();
        }
        let (mut imports, is_junit) = (Vec::new(), runner == Runner::Junit);
        let is_used = |name: &str| {
            words(&out.text).any(|word| word == name) || !is_junit && name == "assertTrue"
        };
        let used = Vec::from_iter(ASSERTIONS.into_iter().filter(|it| is_used(it.0)));
        if is_junit {
            imports.extend(
                used.iter().map(|it| format!("static org.junit.jupiter.api.Assertions.{}", it.0)),
            );
            imports.push("org.junit.jupiter.api.Test".into());
        } else {
            out.gap();
            out.open("public static void main(String[] args) throws Throwable");
            names.iter().for_each(|name| out.line(format!("new {class}().{name}();")));
            out.close();
            used.iter().for_each(|it| out.member(it.1));
        }
        let head = &format!("@SuppressWarnings({{\"rawtypes\", \"unchecked\"}})\nclass {class}");
        let (banner, imports) =
            (&banner(&comment(&self.opens())), &Vec::from_iter(imports.iter().map(String::as_str)));
        self.file(File { banner, imports, head, members: &out.text, runtime_is_beside: false })
    }
}

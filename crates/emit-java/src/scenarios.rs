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

/// `CLASS` stands for the suite's.
const APART: &str = r#"// The code has static fields, so each test runs with classes that are loaded for it alone.
private static boolean ranApart(String test) throws Throwable {
  ClassLoader own = CLASS.class.getClassLoader();
  if ("apart".equals(own.getName())) {
    return false;
  }
  ClassLoader apart = new ClassLoader("apart", ClassLoader.getPlatformClassLoader()) {
    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try (java.io.InputStream in = own.getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null || name.matches("org[.](junit|opentest4j|jacoco)[.].*")) {
          return own.loadClass(name);
        }
        byte[] bytes = in.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length, CLASS.class.getProtectionDomain());
      } catch (java.io.IOException cause) {
        throw new ClassNotFoundException(name, cause);
      }
    }
  };
  Class<?> suite = apart.loadClass(CLASS.class.getName());
  java.lang.reflect.Constructor<?> maker = suite.getDeclaredConstructor();
  java.lang.reflect.Method method = suite.getDeclaredMethod(test);
  maker.setAccessible(true);
  method.setAccessible(true);
  try {
    method.invoke(maker.newInstance());
  } catch (java.lang.reflect.InvocationTargetException thrown) {
    throw thrown.getCause();
  }
  return true;
}"#;

impl Source<'_> {
    /// The whole file of the class with this name. `comment` is given the options that the JVM needs.
    pub fn scenarios(
        mut self,
        class: &str,
        (tests, has_statics): (&[Scenario], bool),
        runner: Runner,
        comment: impl FnOnce(&[String]) -> String,
    ) -> String {
        ASSERTIONS
            .iter()
            .map(|it| it.0)
            .chain(["Test", "Executable", "ranApart", class])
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
            if has_statics {
                out.open(format!("if (ranApart(\"{}\"))", names[number - 1]));
                out.line("return;");
                out.close();
            }
            self.write_calls(&test.sequence, &mut Names::default(), Style::Asserting)
                .0
                .iter()
                .for_each(|line| out.line(line));
            out.close();
        }
        if has_statics {
            out.member(&APART.replace("CLASS", class));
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

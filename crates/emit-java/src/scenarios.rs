//! One Java file of tests, each a sequence of calls whose results are asserted.

use heapwright_emit::{Purpose, Rig, Scenario, Style, Watch};

use crate::source::{File, Source};
use crate::suite::Runner;
use crate::text::{Lines, Names, banner, lower_camel, string, upper_camel, words};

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

/// The same.
const HITS: &str = r#"// Runs this class again under the JDK's debugger, and counts how often a line starts.
static int hits(int line, int enough, String... classes) throws Exception {
  com.sun.jdi.connect.ListeningConnector connector = com.sun.jdi.Bootstrap.virtualMachineManager()
      .listeningConnectors().stream().filter(it -> it.name().endsWith("SocketListen")).findAny().get();
  var settings = connector.defaultArguments();
  settings.get("localAddress").setValue("127.0.0.1");
  settings.get("timeout").setValue("60000");
  String address = connector.startListening(settings);
  var command = new java.util.ArrayList<String>();
  command.add(System.getProperty("java.home") + "/bin/java");
  command.addAll(java.lang.management.ManagementFactory.getRuntimeMXBean().getInputArguments());
  command.add("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1" + address.replaceAll(".*:", ":"));
  command.addAll(java.util.List.of("-cp", System.getProperty("java.class.path"), CLASS.class.getName(), "run"));
  Process child = new ProcessBuilder(command).inheritIO().start();
  com.sun.jdi.VirtualMachine vm = connector.accept(settings);
  var requests = vm.eventRequestManager();
  requests.createClassPrepareRequest().enable();
  com.sun.jdi.ThreadReference own = null;
  var armed = new java.util.HashSet<com.sun.jdi.ReferenceType>();
  for (int hits = 0; ; ) {
    com.sun.jdi.event.EventSet events = vm.eventQueue().remove();
    for (com.sun.jdi.event.Event event : events) {
      if (event instanceof com.sun.jdi.event.ClassPrepareEvent) {
        var prepared = (com.sun.jdi.event.ClassPrepareEvent) event;
        own = prepared.referenceType().name().equals(CLASS.class.getName()) ? prepared.thread() : own;
      } else if (event instanceof com.sun.jdi.event.BreakpointEvent && isCalled((com.sun.jdi.event.BreakpointEvent) event)) {
        hits++;
      }
      if (hits == enough || event instanceof com.sun.jdi.event.VMDeathEvent) {
        child.destroyForcibly();
        return hits;
      }
    }
    for (String name : own == null ? new String[0] : classes) {
      for (com.sun.jdi.ReferenceType type : vm.classesByName(name)) {
        for (com.sun.jdi.Method method : armed.add(type) ? type.methods() : java.util.List.<com.sun.jdi.Method>of()) {
          int before = -1;
          for (com.sun.jdi.Location at : method.isAbstract() || method.isNative() ? java.util.List.<com.sun.jdi.Location>of() : method.allLineLocations()) {
            if (at.lineNumber() == line && before != line) {
              requests.createBreakpointRequest(at).enable();
            }
            before = at.lineNumber();
          }
        }
      }
    }
    events.resume();
  }
}

// The JVM uses its own classes too, as it loads others and links calls. That does not count.
static boolean isCalled(com.sun.jdi.event.BreakpointEvent event) throws Exception {
  var frames = event.thread().frames().stream().map(it -> it.location().method().toString()).toList();
  String own = CLASS.class.getName();
  return frames.stream().noneMatch(it -> it.matches(".*(<clinit>|ClassLoader|MethodHandleNatives|MethodHandles|MethodType|\\.Class\\.).*")
          || it.startsWith(own + "$"))
      && frames.stream().anyMatch(it -> it.startsWith(own + ".main("));
}"#;

impl Source<'_> {
    /// The whole file of the class with this name. `comment` is given the options that the JVM needs.
    pub fn scenarios(
        mut self,
        class: &str,
        (tests, has_statics, rig): (&[Scenario], bool, &Rig),
        runner: Runner,
        comment: impl FnOnce(&[String]) -> String,
    ) -> String {
        ASSERTIONS
            .iter()
            .map(|it| it.0)
            .chain(["Test", "Executable", "ranApart", "hits", class])
            .for_each(|name| _ = self.fresh(name));
        let style = if rig.purpose == Purpose::Suite { Style::Asserting } else { Style::Running };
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
            self.write_calls(&test.sequence, &mut Names::default(), style)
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
            words(&out.text).any(|word| word == name)
                || !is_junit && name == "assertTrue" && style == Style::Asserting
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
            let watched = match (&rig.watch, rig.purpose) {
                (Some(Watch::Breakpoint { classes, line }), Purpose::Goal { times, .. }) => {
                    let (enough, test) =
                        times.map_or((1, "> 0".into()), |times| (times + 1, format!("== {times}")));
                    let classes =
                        Vec::from_iter(classes.iter().map(|name| string(name))).join(", ");
                    out.open("if (args.length == 0)");
                    out.line(format!(
                        "System.exit(hits({line}, {enough}, {classes}) {test} ? 0 : 1);"
                    ));
                    out.close();
                    Some(HITS.replace("CLASS", class))
                }
                _ => None,
            };
            names.iter().for_each(|name| out.line(format!("new {class}().{name}();")));
            out.close();
            watched.iter().for_each(|text| out.member(text));
            used.iter().for_each(|it| out.member(it.1));
        }
        let head = &format!("@SuppressWarnings({{\"rawtypes\", \"unchecked\"}})\nclass {class}");
        let (banner, imports) =
            (&banner(&comment(&self.opens())), &Vec::from_iter(imports.iter().map(String::as_str)));
        self.file(File { banner, imports, head, members: &out.text, runtime_is_beside: false })
    }
}

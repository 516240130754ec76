"""Instance mutation against negation, on the class models' validators with planted faults.

Every fault that the operators below can make is planted, each in a copy of the validator's methods.
The tests that `mutate --emit junit` writes are replayed, as so many would take long to compile.
`--set survivors=FILE` lists the faults that each suite misses.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Template

from measure import ROOT, Bench, BenchError, Figure

MODELS = ROOT / "examples/models"
JARS = "/usr/share/java/org.jacoco.core.jar:/usr/share/java/asm-all.jar"
METHOD = re.compile(
    r"^    (?:private static boolean (\w+)|boolean (isValid))\(.*?^    }\n",
    re.MULTILINE | re.DOTALL,
)
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")
OPPOSITES = {"==": "!=", "&&": "||", "true": "false", "+=": "-="}
OPPOSITES |= {b: a for a, b in OPPOSITES.items()}
# Each part has its options of `mutate`, and each strategy the parts that it joins.
PARTS = {
    "instance": ("--by", "instance"),
    "single": ("--by", "spec", "--each", "1"),
    "ten": ("--by", "spec", "--each", "10"),
    "pairs": ("--by", "spec", "--negate", "2", "--each", "1"),
}
STRATEGIES = {
    "single negation": ("single",),
    "single negation, `--each 10`": ("ten",),
    "singles and pairs": ("single", "pairs"),
    "instance mutation": ("instance",),
    "instance mutation, singles and pairs": ("instance", "single", "pairs"),
}
DRIVER = Template(r"""
import java.lang.invoke.MethodHandles;
import java.lang.reflect.*;
import java.nio.file.*;
import java.util.*;
import org.jacoco.core.analysis.*;
import org.jacoco.core.data.*;
import org.jacoco.core.instr.Instrumenter;
import org.jacoco.core.runtime.*;

/** For each list of suites, prints its distinct tests, branches taken and in all, and faults. */
class Replay {
  static final List<Object> ROOTS = new ArrayList<>();
  static final List<Method> VALIDATORS = new ArrayList<>();

  static <T> List<T> slice(Collection<T> items, int head, int tail) {
    List<T> all = new ArrayList<>(items);
    return all.isEmpty() ? all : all.subList(head, all.size() - tail);
  }

  static <T> List<T> first(Collection<T> items) {
    return items.stream().limit(1).toList();
  }

  /** A validator that throws is wrong. */
  static boolean agrees(int fault, boolean valid) throws IllegalAccessException {
    try {
      for (Object root : ROOTS) {
        if (!(Boolean) VALIDATORS.get(fault).invoke(root)) return !valid;
      }
      return valid;
    } catch (InvocationTargetException thrown) {
      return false;
    }
  }

  static void replay(String test, BitSet found) throws Throwable {
    Diagram diagram = new Diagram();
    for (String line : test.split("\t")) {
      String[] pieces = line.split("\"", -1);
      String[] words = new String[pieces.length / 2];
      Arrays.setAll(words, at -> pieces[2 * at + 1]);
      if (line.startsWith("diagram.add(")) {
        diagram.add(words[0], words[1]);
      } else if (line.startsWith("diagram.set(")) {
        diagram.set(words[0], words[1], Arrays.copyOfRange(words, 2, words.length));
      } else if (line.startsWith("diagram.offer(")) {
        diagram.offer(words[0], words[1], Arrays.copyOfRange(words, 2, words.length));
      }
    }
    ROOTS.clear();
    diagram.call("$subject", "enlist", "()Z");
    boolean valid = test.endsWith("assertTrue");
    if (!agrees(0, valid)) throw new AssertionError("the right validator fails " + test);
    for (int at = found.nextClearBit(1); at <= $faults; at = found.nextClearBit(at + 1)) {
      if (!agrees(at, valid)) found.set(at);
    }
  }

  public static void main(String[] args) throws Throwable {
    IRuntime runtime = new LoggerRuntime();
    RuntimeData probes = new RuntimeData();
    runtime.startup(probes);
    byte[] plain = Files.readAllBytes(Path.of(args[0], "$subject.class"));
    byte[] probed = new Instrumenter(runtime).instrument(plain, "$subject");
    Class<?> subject = MethodHandles.lookup().defineClass(probed);
    for (int fault = 0; fault <= $faults; fault++) {
      VALIDATORS.add(subject.getDeclaredMethod("isValid_" + fault));
    }
    for (String suites : List.of(args).subList(1, args.length)) {
      Set<String> tests = new LinkedHashSet<>();
      for (String file : suites.split(",")) tests.addAll(Files.readAllLines(Path.of(file)));
      BitSet found = new BitSet();
      for (String test : tests) replay(test, found);
      ExecutionDataStore hits = new ExecutionDataStore();
      probes.collect(hits, new SessionInfoStore(), false);
      CoverageBuilder coverage = new CoverageBuilder();
      new Analyzer(hits, coverage).analyzeClass(plain, "$subject");
      probes.reset();
      int taken = 0;
      int branches = 0;
      for (IMethodCoverage method : coverage.getClasses().iterator().next().getMethods()) {
        if (method.getName().endsWith("_0")) {
          taken += method.getBranchCounter().getCoveredCount();
          branches += method.getBranchCounter().getTotalCount();
        }
      }
      System.out.println(tests.size() + " " + taken + " " + branches + " " + found);
    }
  }

$diagram}
""")


@dataclass(frozen=True)
class Subject:
    model: str
    java: str
    sizes: tuple[int, ...]
    # Instance mutants are too many at this size.
    negated_size: int


SUBJECTS = [
    Subject("crew", "CabinCrew", (5, 7), 10),
    Subject("freight", "Truck", (4, 5), 6),
    Subject("school", "School", (4,), 7),
]


def edits(code: str, enums: dict[str, list[str]]) -> Iterator[tuple[tuple[int, int], str]]:
    """Each fault, as a span of the code and what takes its place."""
    for match in re.finditer(r"(?<= )[<>]=?(?= )", code):
        yield from ((match.span(), other) for other in RELATIONS)
    for match in re.finditer(r"==|!=|&&|\|\||\+=|\btrue\b|\bfalse\b", code):
        yield match.span(), OPPOSITES[match[0]]
    for match in re.finditer(r"\b\d+\b", code):
        yield from ((match.span(), str(int(match[0]) + step)) for step in (-1, 1))
    for match in re.finditer(r"!(?!=)|\+(?==)", code):
        yield match.span(), ""
    for match in re.finditer(r"\b(\w+)\.([A-Z]+)\b", code):
        yield from ((match.span(2), other) for other in enums[match[1]])
    for match in re.finditer(r"if \((.*)\) \{$", code, re.MULTILINE):
        yield match.span(1), f"({match[1]}) && false"
        # The validators' conditions are flat, with one kind of connective each.
        connective = " && " if " && " in match[1] else " || "
        operands = match[1].split(connective)
        for at in range(len(operands) if len(operands) > 1 else 0):
            yield match.span(1), connective.join(operands[:at] + operands[at + 1 :])
    for match in re.finditer(r"for \(\w+ \w+ : (.*)\) \{$", code, re.MULTILINE):
        for part in ("slice({}, 1, 0)", "slice({}, 0, 1)", "first({})"):
            yield match.span(1), "Replay." + part.format(match[1])


def planted(source: str) -> tuple[str, list[str]]:
    """The class with copies of its validator, of which 0 is right, and each copy's changed line."""
    methods = list(METHOD.finditer(source))
    code = "".join(method[0] for method in methods)
    names = re.compile(rf"\b({'|'.join(method[1] or method[2] for method in methods)})\(")
    enums = {name: body.split(", ") for name, body in re.findall(r"enum (\w+) \{ (.*) }", source)}
    copies = {code: ""}
    for (start, end), text in edits(code, enums):
        copy = code[:start] + text + code[end:]
        copies.setdefault(copy, copy.splitlines()[code.count("\n", 0, start)].strip())
    added = "".join(names.sub(rf"\1_{number}(", copy) for number, copy in enumerate(copies))
    added += "    boolean enlist() { return Replay.ROOTS.add(this); }\n"
    return source[: source.rindex("}")] + added + "}\n", list(copies.values())


def emit(bench: Bench, subject: Subject, size: int, part: str) -> str:
    command = [bench.heapwright, "mutate", MODELS / f"{subject.model}.use", *PARTS[part]]
    java = ["--source", str(MODELS / f"{subject.java}.java"), "--validator", "isValid"]
    rest = ["--max-size", str(size), "--coverage", "off", "--emit", "junit", "-j1"]
    return bench.run([*map(str, command), *java, *rest]).stdout


def tests(suite: str) -> str:
    """One line for each test, without its name or message, so that equal tests count once."""
    found = re.findall(r"= new Diagram\(\);\s+(.*?assert(?:True|False))", suite, re.DOTALL)
    if len(found) != suite.count("@Test"):
        raise BenchError("the emitted suite has a test of an unknown form")
    return "".join(re.sub(r"\n\s*", "\t", test) + "\n" for test in found)


def build(bench: Bench, subject: Subject, suite: str) -> list[str]:
    """Compiles the faults and the driver, which borrows the suite's `Diagram`."""
    source, faults = planted((MODELS / f"{subject.java}.java").read_text())
    imports = "".join(re.findall(r"^import java\..*\n", suite, re.MULTILINE))
    diagram = suite[suite.index("    static final class Diagram") : suite.rindex("}")]
    driver = DRIVER.substitute(subject=subject.java, faults=len(faults) - 1, diagram=diagram)
    folder = bench.scratch / subject.model
    folder.mkdir()
    (folder / f"{subject.java}.java").write_text(source)
    (folder / "Replay.java").write_text(imports + driver)
    bench.run(["javac", "-cp", JARS, "-d", folder, *folder.glob("*.java")], cores=1)
    return faults


def study(bench: Bench, subject: Subject) -> Iterator[Figure]:
    rows = {
        (size, name): parts
        for size in (*subject.sizes, subject.negated_size)
        for name, parts in STRATEGIES.items()
        if size in subject.sizes or "instance" not in parts
    }
    for size, part in sorted({(size, part) for (size, _), parts in rows.items() for part in parts}):
        (bench.scratch / f"{part}-{size}").write_text(tests(emit(bench, subject, size, part)))
    faults = build(bench, subject, emit(bench, subject, subject.sizes[0], "single"))
    suites = [",".join(f"{part}-{size}" for part in parts) for (size, _), parts in rows.items()]
    java = ["java", "-cp", f"{JARS}:{subject.model}", "Replay", subject.model]
    lines = bench.run([*java, *suites], cores=1).stdout.splitlines()
    ever: set[int] = set()
    missed: list[str] = []
    for (size, name), line in zip(rows, lines, strict=True):
        title = f"{subject.model} to size {size}: {name}"
        count, taken, branches, *found = map(int, re.findall(r"\d+", line))
        ever.update(found)
        missed += [f"{title}: {faults[at]}\n" for at in range(1, len(faults)) if at not in found]
        detail = f"{count:,} tests take {taken} of {branches} branches"
        yield Figure(title, len(found), "faults", detail)
    yield Figure(f"{subject.model}: any suite", len(ever), "faults", f"of {len(faults) - 1}")
    if "survivors" in bench.options:
        with Path(bench.options["survivors"]).open("a") as out:
            out.writelines(missed)


def figures(bench: Bench) -> Iterator[Figure]:
    for subject in SUBJECTS:
        yield from study(bench, subject)

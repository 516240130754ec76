"""`mutate`, `generate` and `check` on class models.

With `--set use=CLASSPATH`, USE checks the same scripts through its Java API. It needs Java 21:
`--set use-java=PROGRAM` names another `java` than that on the path.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import ROOT, Bench, Figure, Timing, agree

MODELS = ROOT / "examples/models"
CREW = MODELS / "crew.use"
INVARIANTS = {
    "pilotAndCopilotAreDistinct",
    "seniorFAIsAmongFAs",
    "seniorFAHasMostExperience",
    "experienceIsGreaterThanZero",
}
OBJECTS = 100_000
# USE tries every pair again for each attendant, so it is given a smaller script for uniqueness.
PAIRED_OBJECTS = 1_000
UNIQUENESS = """
context FlightAttendant
  inv experienceIsUnique:
    FlightAttendant.allInstances->forAll(a, b | a <> b implies a.experience <> b.experience)
"""
USE_DRIVER = """
import java.io.*;
import java.nio.file.*;
import java.util.List;
import org.tzi.use.parser.shell.ShellCommandCompiler;
import org.tzi.use.parser.use.USECompiler;
import org.tzi.use.uml.mm.ModelFactory;
import org.tzi.use.uml.sys.MSystem;

class UseCheck {
  public static void main(String[] args) throws Exception {
    var log = new PrintWriter(System.err, true);
    var text = Files.readString(Path.of(args[0]));
    var model = USECompiler.compileSpecification(text, args[0], log, new ModelFactory());
    var system = new MSystem(model);
    for (String line : Files.readAllLines(Path.of(args[1]))) {
      system.execute(ShellCommandCompiler.compileShellCommand(model, system.state(),
          system.getVariableEnvironment(), line.substring(1), args[1], log, false));
    }
    boolean valid = system.state().check(log, false, false, true, List.of());
    System.out.println(system.state().numObjects());
    System.exit(valid ? 0 : 1);
  }
}
"""


def run(bench: Bench, *arguments: str | int | Path) -> Timing:
    return bench.run([bench.heapwright, *arguments], cores=1)


def check(bench: Bench, model: Path, script: Path, objects: int) -> Timing:
    """Fails unless the script is valid and has so many objects."""
    timing = run(bench, "check", model, "--heap", script, "--format", "json")
    agree(f"objects in {script.name}", int(json.loads(timing.stdout)["count"]), objects)
    return timing


def use(bench: Bench, model: Path, script: Path, objects: int) -> Timing:
    driver = bench.scratch / "UseCheck.java"
    driver.write_text(USE_DRIVER)
    java = bench.options.get("use-java", "java")
    timing = bench.run([java, "-cp", bench.options["use"], driver, model, script], cores=1)
    agree(f"objects in {script.name}", objects, int(timing.stdout.split()[-1]))
    return timing


def negations(bench: Bench) -> Iterator[Figure]:
    (timing,) = bench.best(partial(run, bench, "mutate", CREW, "--by", "spec", "--max-size", 10))
    broken = [json.loads(line)["violates"] for line in timing.stdout.splitlines()]
    alone = {names[0] for names in broken if len(names) == 1}
    agree("invariants violated alone", alone & INVARIANTS, INVARIANTS)
    detail = f"{len(broken)} instances for {len(alone)} constraints, up to size 10"
    yield Figure("all single negations of the crew", timing.wall, "s", detail, at_most=1)


def samples(bench: Bench) -> Iterator[Figure]:
    for name in ("crew", "freight", "school"):
        model, script = MODELS / f"{name}.use", bench.scratch / f"{name}.soil"
        (timing,) = bench.best(
            partial(run, bench, "generate", model, "--size", 30, "--sample", 1, "--emit", "soil")
        )
        script.write_text(timing.stdout)
        check(bench, model, script, 30)
        title = f"a valid `{name}` of thirty objects"
        yield Figure(title, timing.wall, "s", "`check` accepts it", at_most=5)


def crews(bench: Bench, objects: int) -> Path:
    """A script of valid crews of five objects, in which no two attendants are equally senior."""
    script = bench.scratch / f"crews-{objects}.soil"
    with script.open("w") as out:
        for n in range(objects // 5):
            out.write(
                f"!create c{n} : CabinCrew\n"
                f"!create p{n}, q{n} : Pilot\n"
                f"!create a{n}, b{n} : FlightAttendant\n"
                f"!set a{n}.experience := {2 * n + 2}\n"
                f"!set b{n}.experience := {2 * n + 1}\n"
                f"!insert (c{n}, p{n}) into IsPilot\n"
                f"!insert (c{n}, q{n}) into IsCopilot\n"
                f"!insert (c{n}, a{n}) into IsAttendant\n"
                f"!insert (c{n}, b{n}) into IsAttendant\n"
                f"!insert (c{n}, a{n}) into IsSenior\n"
            )
    return script


def checks(bench: Bench) -> Iterator[Figure]:
    unique = bench.scratch / "unique.use"
    unique.write_text(CREW.read_text() + UNIQUENESS)
    for model, suffix, compared in (
        (CREW, "", OBJECTS),
        (unique, ", with uniqueness", PAIRED_OBJECTS),
    ):
        for objects, target in ((OBJECTS, 5), (10 * OBJECTS, None)):
            script = crews(bench, objects)
            (timing,) = bench.best(partial(check, bench, model, script, objects))
            megabytes = script.stat().st_size / 1e6
            detail = f"{timing.peak_bytes >> 20:,} MiB for a script of {megabytes:.0f} MB"
            title = f"`check` of {objects:,} objects{suffix}"
            yield Figure(title, timing.wall, "s", detail, at_most=target)
        if "use" in bench.options:
            job = (bench, model, crews(bench, compared), compared)
            ours, theirs = bench.best(partial(check, *job), partial(use, *job))
            title = f"`check` of {compared:,} objects{suffix}, against USE"
            detail = f"{ours.wall:.2f} s and {theirs.wall:.1f} s"
            yield Figure(title, theirs.wall / ours.wall, "times as fast", detail)


def figures(bench: Bench) -> Iterator[Figure]:
    yield from negations(bench)
    yield from samples(bench)
    yield from checks(bench)

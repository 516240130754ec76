"""`synth`, `cover` and `verify --calls` on Java classes, with JaCoCo to confirm the branches."""

import json
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from measure import ROOT, Bench, BenchError, Command, Figure, Timing, agree

EXAMPLES = ROOT / "examples"
LINK = EXAMPLES / "synth/Link.java"
SEARCH_TREE = EXAMPLES / "synth/SearchTree.java"
# Each has a number of calls that is enough for every branch that can be taken.
SUBJECTS = {
    "compare/java/AvlTree.java": 8,
    "synth/ParentAvlTree.java": 8,
    "compare/java/RedBlackTree.java": 10,
    "synth/RedBlackMap.java": 10,
    "synth/AaTree.java": 8,
    "synth/SearchTree.java": 6,
    "synth/LeftistHeap.java": 6,
    "synth/SkewHeap.java": 6,
    "synth/BinomialHeap.java": 8,
    "synth/SinglyLinkedList.java": 6,
    "synth/DoublyLinkedList.java": 8,
    "synth/CircularList.java": 6,
    "synth/CachingList.java": 6,
    "synth/LinkedStack.java": 6,
}
# No public method calls these, so only their branches may be left out of a suite.
UNCALLED = {"RedBlackTree.repOk", "RedBlackTree.blackHeight", "RedBlackTree.isBetween"}
LATER_GOALS = {"on order alone": "isValley", "with arithmetic": "isSum"}
# Each has its class, its invariant, and its target in seconds.
INVARIANTS = {
    "AVL tree": ("ParentAvlTree", "isAvl", 10),
    "search tree": ("SearchTree", "isOrdered", 10),
    "AA tree": ("AaTree", "isAa", 60),
}
UNMERGED_CALLS = 7
JARS = (
    "org.jacoco.core",
    "asm-all",
    "junit-jupiter-api",
    "junit-jupiter-engine",
    "junit-platform-commons",
    "junit-platform-engine",
    "junit-platform-launcher",
    "apiguardian-api",
    "opentest4j",
)


def run(bench: Bench, *arguments: str | int | Path) -> Timing:
    return bench.run([bench.heapwright, *arguments, "--format", "json"], cores=2)


def report(timing: Timing) -> dict[str, Any]:
    return dict(json.loads(timing.stdout))


def synth(bench: Bench, subject: Path, *goals: str) -> Timing:
    """Times the last goal, on no graph but what those before it saved."""
    out = tempfile.mkdtemp(dir=bench.scratch)
    runs = [run(bench, "synth", subject, "--goal", goal, "--timed", "--out", out) for goal in goals]
    return runs[-1]


def goals(bench: Bench) -> Iterator[Figure]:
    link = partial(synth, bench, LINK, "Link.isWanted")
    link()  # Fills the build cache.
    (timing,) = bench.best(link)
    found = report(timing)
    detail = f"{len(found['calls'])} calls, with a warm build cache and no saved graph"
    yield Figure("`synth` of three links", timing.wall, "s", detail, at_most=1)
    yield Figure("its search", found["search_seconds"], "s", f"{found['count']} states")

    for name, goal in LATER_GOALS.items():
        (timing,) = bench.best(
            partial(synth, bench, SEARCH_TREE, "Goals.isZigzag", f"Goals.{goal}")
        )
        found = report(timing)
        if found["reused_calls"] < len(found["calls"]):
            raise BenchError(f"`{goal}` was not met on the saved graph")
        detail = f"{len(found['calls'])} calls; the whole command takes {timing.wall:.2f} s"
        title = f"search of a saved graph, for a goal {name}"
        yield Figure(title, found["search_seconds"], "s", detail, at_most=0.05)


def taken_branches(bench: Bench, suites: dict[Path, Path]) -> dict[str, int]:
    """What JaCoCo counts in each source file, once every subject's suite has run and passed."""
    jars = ":".join(f"/usr/share/java/{jar}.jar" for jar in JARS)
    driver = ROOT / "bench/baselines/TakenBranches.java"
    bench.run(["javac", "-cp", jars, "-d", "driver", driver])
    bench.run(["javac", "-cp", jars, "-d", "classes", *suites, *suites.values()])
    names = [suite.stem for suite in suites.values()]
    lines = bench.run(["java", "-cp", f"{jars}:driver", driver.stem, "classes", *names]).stdout
    return {file: int(count) for file, count in map(str.split, lines.splitlines())}


def coverage(bench: Bench) -> Iterator[Figure]:
    seconds, reports = 0.0, {}
    for name, calls in SUBJECTS.items():
        (timing,) = bench.best(partial(run, bench, "cover", EXAMPLES / name, "--calls", calls))
        seconds += timing.wall
        reports[EXAMPLES / name] = found = report(timing)
        for branch in found["each_branch"]:
            expected = "infeasible" if branch["function"] in UNCALLED else "covered"
            agree(f"a branch at {name}:{branch['line']}", branch["status"], expected)
    branches, covered, infeasible, tests = (
        sum(found[key] for found in reports.values())
        for key in ("branches", "covered", "infeasible", "tests")
    )
    yield Figure(f"`cover` of {len(reports)} classes", seconds, "s", f"{tests} tests", at_most=300)
    yield Figure("branches covered", covered, "", f"of {branches}, with none undecided")
    yield Figure("branches shown infeasible", infeasible, "", "all in a `repOk` that nothing calls")

    taken = taken_branches(bench, {path: Path(found["suite"]) for path, found in reports.items()})
    confirmed = sum(taken[path.name] for path in reports)
    detail = "the suites, compiled and run by JUnit"
    yield Figure("branches that JaCoCo confirms", confirmed, "", detail, covered, covered)


def verify(subject: str, invariant: str, calls: int) -> Command:
    path = EXAMPLES / f"synth/{subject}.java"
    return ["verify", path, "--calls", calls, "--invariant", f"Invariants.{invariant}"]


def states(timing: Timing) -> int:
    return int(report(timing)["count"])


def proofs(bench: Bench) -> Iterator[Figure]:
    for name, (subject, invariant, target) in INVARIANTS.items():
        (timing,) = bench.best(partial(run, bench, *verify(subject, invariant, 8)))
        detail = f"{states(timing):,} states, {int(report(timing)['paths']):,} paths"
        yield Figure(f"`verify --calls 8`, {name}", timing.wall, "s", detail, at_most=target)

    search = partial(run, bench, *verify("SearchTree", "isOrdered", UNMERGED_CALLS))
    merged, apart = bench.best(search, partial(search, "--no-merge"))
    title = f"gain of merging, search tree, {UNMERGED_CALLS} calls"
    detail = f"{merged.wall:.2f} s, and {apart.wall:.2f} s with `--no-merge`"
    yield Figure(f"{title}: time", apart.wall / merged.wall, "times", detail)
    detail = f"{states(merged):,} states, and {states(apart):,} with `--no-merge`"
    yield Figure(f"{title}: states", states(apart) / states(merged), "times", detail)


def figures(bench: Bench) -> Iterator[Figure]:
    yield from goals(bench)
    yield from coverage(bench)
    yield from proofs(bench)

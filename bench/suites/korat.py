"""Predicates that are code, beside Korat on its own examples.

`--set korat=CLASSPATH` names a build of Korat with its examples and libraries. On JDK 17 its
generated array classes must not have a final `tester` field. Without one, the baseline is a search
in Korat's manner, written in C.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from statistics import geometric_mean

from measure import ROOT, Bench, BenchError, Command, Figure, Timing, agree

SHAPES = {
    "C": ROOT / "examples/counts/code/korat.shape",
    "Java": ROOT / "examples/counts/java/korat.shape",
}
CORES = {1: "one core", 2: "two cores"}
BASELINE = ROOT / "bench/baselines/reexecute.c"
# What Korat's class loader needs on JDK 17.
JAVA = [
    "java",
    "-Dsun.reflect.inflationThreshold=2147483647",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
]


@dataclass(frozen=True)
class Row:
    pred: str
    size: int
    bounds: str
    korat_class: str


ROWS = [
    Row("binary_tree", 12, "--size 12", "binarytree.BinaryTree"),
    Row("search_tree", 9, "--size 9 --values 9", "searchtree.SearchTree"),
    Row("red_black", 10, "--size 10 --values 10", "redblacktree.RedBlackTree"),
    Row("array_heap", 9, "--max-size 9 --values 10", "heaparray.HeapArray"),
    Row("union_find", 6, "--max-size 6 --values 6", "disjset.DisjSet"),
    Row("fibonacci", 6, "--max-size 6 --values 6", "fibheap.FibonacciHeap"),
]


def ours(bench: Bench, language: str, row: Row, cores: int) -> Timing:
    subject: Command = [SHAPES[language], "--pred", row.pred, *row.bounds.split()]
    flags = ["--count", "--jobs", str(cores), "--format", "json"]
    return bench.run([bench.heapwright, "generate", *subject, *flags], cores=cores)


def theirs(bench: Bench, row: Row) -> Timing:
    """Korat gets every core, for its compiler and its collector."""
    classpath = bench.options.get("korat")
    if classpath is None:
        return bench.run(["./reexecute", row.pred, row.size])
    subject = ["--class", f"korat.examples.{row.korat_class}", "--args", str(row.size)]
    return bench.run([*JAVA, "-cp", classpath, "korat.Korat", *subject])


def found(output: str) -> int:
    match = re.search(r"^(?:New found:)?(\d+)$", output, re.MULTILINE)
    if match is None:
        raise BenchError(f"the baseline gave no count:\n{output}")
    return int(match[1])


def figures(bench: Bench) -> Iterator[Figure]:
    has_korat = "korat" in bench.options
    peer = "Korat" if has_korat else "the search in C"
    bench.run(["cc", "-O2", BASELINE, "-o", "reexecute"])
    for shape in SHAPES.values():
        # Korat's examples are compiled beforehand too.
        bench.run([bench.heapwright, "lint", shape])
    ratios: dict[tuple[str, int], list[float]] = {key: [] for key in product(SHAPES, CORES)}
    for row in ROWS:
        contenders = (partial(ours, bench, language, row, cores) for language, cores in ratios)
        other, *timings = bench.best(partial(theirs, bench, row), *contenders)
        for (language, cores), timing in zip(ratios, timings, strict=True):
            count = int(json.loads(timing.stdout)["count"])
            agree(row.pred, count, found(other.stdout))
            ratios[language, cores].append(other.wall / timing.wall)
            if cores == 1:
                yield Figure(
                    f"`{row.pred}` {row.size} in {language}, one core, against {peer}",
                    other.wall / timing.wall,
                    "times",
                    f"{count:,} instances in {timing.wall:.2f} s and {other.wall:.2f} s",
                    at_least=1 if has_korat else None,
                )
    for (language, cores), measured in ratios.items():
        name = f"geometric mean in {language}, {CORES[cores]}"
        yield Figure(name, geometric_mean(measured), "times", at_least=3 if has_korat else None)

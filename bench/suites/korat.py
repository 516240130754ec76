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
from statistics import geometric_mean

from measure import ROOT, Bench, BenchError, Figure, Timing, agree

SHAPE = ROOT / "examples/counts/code/korat.shape"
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


def ours(bench: Bench, row: Row, cores: int) -> Timing:
    flags = [*row.bounds.split(), "--count", "--jobs", str(cores), "--format", "json"]
    return bench.run([bench.heapwright, "generate", SHAPE, "--pred", row.pred, *flags], cores=cores)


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
    ratios: dict[int, list[float]] = {1: [], 2: []}
    for row in ROWS:
        other, one, two = bench.best(
            partial(theirs, bench, row), partial(ours, bench, row, 1), partial(ours, bench, row, 2)
        )
        count = int(json.loads(one.stdout)["count"])
        agree(row.pred, count, found(other.stdout))
        ratios[1].append(other.wall / one.wall)
        ratios[2].append(other.wall / two.wall)
        yield Figure(
            f"`{row.pred}` {row.size}, one core, against {peer}",
            ratios[1][-1],
            "times",
            f"{count:,} instances in {one.wall:.2f} s and {other.wall:.2f} s",
            at_least=1 if has_korat else None,
        )
    for cores, name in ((1, "one core"), (2, "two cores")):
        mean = geometric_mean(ratios[cores])
        yield Figure(f"geometric mean, {name}", mean, "times", at_least=3 if has_korat else None)

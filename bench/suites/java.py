"""`test` in a JVM, and `check` on HPROF dumps of a gigabyte."""

import json
from collections.abc import Iterator
from functools import partial

from measure import ROOT, Bench, Command, Figure, agree

JDK = ROOT / "examples/jdk"
TESTS = {
    "tree-map": "--max-size 10 --values 14",
    "linked-list": "--max-size 6",
    "priority-queue": "--max-size 7",
}
ENTRIES = 8_400_000


def test_rate(bench: Bench, name: str, bounds: str) -> Figure:
    command: Command = [bench.heapwright, "test", JDK / f"{name}.shape", *bounds.split()]
    (run,) = bench.best(partial(bench.run, [*command, "--format", "json"], cold=True))
    cases = int(json.loads(run.stdout)["count"])
    detail = f"{cases:,} cases in {run.wall:.2f} s, with compiling and coverage"
    return Figure(f"`test` of `{name}`", cases / run.wall, "a second", detail, at_least=100_000)


def dump(bench: Bench, name: str, maps: int) -> Iterator[Figure]:
    path = bench.scratch / "heap.hprof"
    bench.run(["javac", "-d", ".", ROOT / "bench/baselines/BigHeap.java"])
    bench.run(["java", "-Xmx3g", "BigHeap", path, maps, ENTRIES // maps])
    root = ["--root", "BigHeap.maps[0]"] if maps == 1 else []
    command: Command = [bench.heapwright, "check", JDK / "tree-map.shape", "--heap", path, *root]
    (run,) = bench.best(partial(bench.run, [*command, "--format", "json"]))
    agree("objects", int(json.loads(run.stdout)["count"]), ENTRIES + maps)
    size = path.stat().st_size
    path.unlink()
    detail = f"{size / 1e9:.2f} GB, of which {ENTRIES:,} entries are walked"
    yield Figure(f"`check` of a dump of {name}", run.wall, "s", detail, at_most=20)
    detail = f"{run.peak_bytes >> 20} MiB"
    yield Figure(
        "its peak memory, against its size", run.peak_bytes / size, "times", detail, at_most=1
    )


def figures(bench: Bench) -> Iterator[Figure]:
    for name, bounds in TESTS.items():
        yield test_rate(bench, name, bounds)
    yield from dump(bench, "one map", 1)
    yield from dump(bench, "10,000 maps", 10_000)

"""`test` beside an exhaustive loop written by hand, on the same cases and sanitizers."""

import json
from collections.abc import Iterator

from measure import ROOT, Bench, Figure, Timing, agree

SHAPE = ROOT / "examples/rbtree/rbtree.shape"
LOOP = ROOT / "bench/baselines/rbtree_loop.c"
SIZE = 16


def figures(bench: Bench) -> Iterator[Figure]:
    def test(size: int, cores: int, cold: bool = True) -> Timing:
        bounds = ["--op", "insert", "--max-size", str(size), "--jobs", str(cores)]
        command = [bench.heapwright, "test", SHAPE, *bounds, "--format", "json"]
        return bench.run([str(word) for word in command], cores=cores, cold=cold)

    def loop() -> Timing:
        script = 'cc -O2 -fsanitize=address,undefined "$0" -o loop && ./loop "$1"'
        return bench.run(["sh", "-c", script, LOOP, SIZE], cores=1)

    by_hand, one, two = bench.best(loop, lambda: test(SIZE, 1), lambda: test(SIZE, 2))
    cases = int(json.loads(one.stdout)["count"])
    agree("cases", cases, int(by_hand.stdout.split()[0]))
    yield Figure(
        "one core, against the loop",
        by_hand.wall / one.wall,
        "times",
        f"{cases:,} cases in {one.wall:.2f} s and {by_hand.wall:.2f} s, compiling included",
        at_least=2,
    )
    yield Figure(
        "two cores, against one", one.wall / two.wall, "times", f"{two.wall:.2f} s", at_least=1.7
    )

    test(4, 1, cold=False)
    few, many = test(SIZE - 3, 1, cold=False), test(SIZE + 2, 1, cold=False)
    counts = [int(json.loads(run.stdout)["count"]) for run in (few, many)]
    yield Figure(
        f"peak memory for {counts[1] // counts[0]} times the cases",
        many.peak_bytes / few.peak_bytes,
        "times",
        f"{few.peak_bytes >> 20} MiB, then {many.peak_bytes >> 20} MiB",
        at_most=1.5,
    )

    def small() -> Timing:
        return bench.run([bench.heapwright, "test", SHAPE, "--max-size", 6])

    first = small()
    (again,) = bench.best(small)
    detail = f"every op up to size 6; the first run took {first.wall:.2f} s"
    yield Figure("a small test, run again", again.wall, "s", detail, at_most=0.5)

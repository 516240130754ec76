"""`generate` beside an enumerator of red-black trees written by hand."""

import json
from collections.abc import Iterator

from measure import ROOT, Bench, Figure, Timing, agree

SHAPE = ROOT / "examples/counts/red-black.shape"
ENUMERATOR = ROOT / "bench/baselines/rbtree_enumerate.c"
SIZE = 31


def figures(bench: Bench) -> Iterator[Figure]:
    def generate(size: int, *flags: str) -> Timing:
        bounds = ["--size", str(size), "--values", str(size), "--format", "json"]
        return bench.run([bench.heapwright, "generate", SHAPE, *bounds, *flags], cores=1)

    bench.run(["cc", "-O2", ENUMERATOR, "-o", "enumerate"])
    by_hand, ours = bench.best(
        lambda: bench.run(["./enumerate", SIZE], cores=1), lambda: generate(SIZE, "--emit", "none")
    )
    trees = int(json.loads(ours.stdout)["count"])
    agree("trees", trees, int(by_hand.stdout))
    yield Figure(
        "`--emit none`, against the enumerator",
        by_hand.wall / ours.wall,
        "of its rate",
        f"{trees:,} trees in {ours.wall:.2f} s and {by_hand.wall:.2f} s",
        at_least=1 / 3,
    )

    (counting,) = bench.best(lambda: generate(100, "--count"))
    digits = len(json.loads(counting.stdout)["count"])
    yield Figure(
        "counting red-black trees of size 100", counting.wall, "s", f"{digits} digits", at_most=1
    )

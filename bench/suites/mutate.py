"""How many mutants of red-black trees `mutate` makes and judges in a second, on one core."""

import json
from collections.abc import Iterator

from measure import ROOT, Bench, Figure, Timing, agree

SHAPE = ROOT / "examples/rbtree/rbtree.shape"
SIZE = 9


def figures(bench: Bench) -> Iterator[Figure]:
    mutate = [str(bench.heapwright), "mutate", str(SHAPE), "--max-size", str(SIZE), "--jobs", "1"]

    def in_memory() -> Timing:
        return bench.run([*mutate, "--emit", "none", "--format", "json"], cores=1)

    def streamed() -> Timing:
        return bench.run(["sh", "-c", '"$@" | wc -l', "sh", *mutate], cores=1)

    quiet, printed = bench.best(in_memory, streamed)
    mutants = int(json.loads(quiet.stdout)["count"])
    agree("mutants", mutants, int(printed.stdout))
    yield Figure(
        "mutants, with `--emit none`",
        mutants / quiet.cpu,
        "a second",
        f"{mutants:,} from up to {SIZE} nodes in {quiet.cpu:.2f} s of CPU time",
        at_least=200_000,
    )
    yield Figure("mutants, as JSON", mutants / printed.cpu, "a second", f"{printed.cpu:.2f} s")

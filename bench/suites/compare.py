"""`compare` on the five structures of the study, at size 6."""

import json
from collections.abc import Iterator
from functools import partial

from measure import ROOT, Bench, Figure, agree

SIZE = 6
CASES = {
    "avl-tree/avl-tree": "equal",
    "compare/array-heap": "equal",
    "compare/fibonacci-heap": "equal_with_longer_sequences",
    "compare/union-find": "looser_harmless",
    "compare/red-root": "looser_false_alarms",
}


def figures(bench: Bench) -> Iterator[Figure]:
    total = 0.0
    for name, case in CASES.items():
        shape = ROOT / "examples" / f"{name}.shape"
        command = [str(bench.heapwright), "compare", str(shape), "--max-size", str(SIZE)]
        (timing,) = bench.best(partial(bench.run, [*command, "--format", "json"]))
        report = json.loads(timing.stdout)
        agree(f"the case of {shape.stem}", report["case"], case)
        total += timing.wall
        detail = (
            f"calls reach {int(report['both']):,} of {int(report['count']):,} instances; "
            f"{timing.cpu:.1f} s of CPU, {timing.peak_bytes >> 20} MiB"
        )
        yield Figure(shape.stem, timing.wall, "s", detail)
    yield Figure(f"all five at size {SIZE}", total, "s", at_most=30)

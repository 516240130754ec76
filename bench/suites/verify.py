"""`verify` on two cores, beside `test` as the black-box baseline."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from measure import ROOT, Bench, Command, Figure, Timing

BSD = "bsd-tree/bsd-tree.shape --op insert,remove"
TREE_MAP = "jdk/tree-map.shape --op put,remove"
# Each has its arguments, and its target in seconds.
ROWS = {
    "libbsd's red-black tree, height 4": (f"{BSD} --height 4", None),
    "height 7": (f"{BSD} --height 7", 3),
    "height 10": (f"{BSD} --height 10", 20),
    "height 12": (f"{BSD} --height 12", 120),
    "`TreeMap`, height 7": (f"{TREE_MAP} --height 7", 6),
    "`TreeMap`, height 10": (f"{TREE_MAP} --height 10", 40),
    "`TreeMap`, height 12": (f"{TREE_MAP} --height 12", 240),
    "AVL tree, height 7": ("avl-tree/avl-tree.shape --op insert,remove --height 7", 20),
    "stack, size 128": ("verify/stack.shape --max-size 128", 1),
    "queue of two stacks, size 128": ("verify/queue.shape --max-size 128", 1),
    "file system, height 10": ("verify/files.shape --height 10", 1),
    "red-black tree with a `repOk`, height 7": ("verify/red-black-validator.shape --height 7", 30),
}


def run(bench: Bench, command: str, arguments: str, status: int = 0) -> tuple[Timing, Any]:
    shape, *options = arguments.split()
    words: Command = [bench.heapwright, command, ROOT / "examples" / shape, *options]
    (timing,) = bench.best(partial(bench.run, [*words, "--format", "json"], cores=2, status=status))
    return timing, json.loads(timing.stdout)


def covered(report: dict[str, Any]) -> str:
    digits = report["count"]
    count = f"{int(digits):,}" if len(digits) < 13 else f"{digits[0]}.{digits[1]}e{len(digits) - 1}"
    beyond = ", and every size" if report["every_size"] else ""
    return f"{int(report['paths']):,} paths for {count} structures{beyond}"


def figures(bench: Bench) -> Iterator[Figure]:
    for name, (arguments, target) in ROWS.items():
        timing, report = run(bench, "verify", arguments)
        yield Figure(name, timing.wall, "s", covered(report), at_most=target)
    for size in (7, 15):
        timing, report = run(bench, "test", f"{BSD} --max-size {size} --coverage off")
        detail = f"{int(report['count']):,} cases; height {size.bit_length()} needs this size"
        yield Figure(f"`test` of libbsd's tree, size {size}", timing.wall, "s", detail)

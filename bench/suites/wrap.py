"""Guards beside hand-written validators that keep a visited set, by CPU time in one process."""

from collections.abc import Iterator
from dataclasses import dataclass

from measure import ROOT, Bench, Figure

STRUCTURES = {"dlist": "doubly linked list", "rbtree": "red-black tree"}
SIZES = (1_000, 10_000, 100_000, 1_000_000, 10_000_000)


@dataclass(frozen=True)
class Race:
    """Nanoseconds a node, and bytes of scratch memory."""

    validator_time: float
    validator_bytes: float
    guard_time: float
    guard_bytes: float


def build(bench: Bench, name: str) -> None:
    shape = ROOT / f"examples/{name}/{name}.shape"
    bench.run([bench.heapwright, "wrap", shape, "--no-ops", "-o", name])
    baseline = ROOT / f"bench/baselines/validate_{name}.h"
    bench.run(["cc", "-O2", "-I", name, "-x", "c", baseline, "-o", f"{name}/race"])


def race(bench: Bench, name: str, size: int, order: str) -> Race:
    printed = bench.run([bench.scratch / name / "race", size, order]).stdout
    return Race(*map(float, printed.split()))


def figures(bench: Bench) -> Iterator[Figure]:
    for name, title in STRUCTURES.items():
        build(bench, name)
        races = {
            (size, order): race(bench, name, size, order)
            for size in SIZES
            for order in ("ordered", "shuffled")
        }
        for (size, order), run in races.items():
            yield Figure(
                f"{title}, {size:,} nodes, {order} in memory: against the validator",
                run.validator_time / run.guard_time,
                "times",
                f"{run.guard_time:.1f} ns and {run.validator_time:.1f} ns a node",
                at_least=1,
            )
        # Shuffled nodes would measure the caches.
        small, large = races[SIZES[-2], "ordered"], races[SIZES[-1], "ordered"]
        growth = f"{SIZES[-1] // SIZES[-2]} times the nodes"
        slowdown = large.guard_time / small.guard_time
        yield Figure(f"{title}: time a node, for {growth}", slowdown, "times", at_most=2)
        each = large.guard_bytes / SIZES[-1]
        yield Figure(
            f"{title}: scratch memory a node, for {growth}",
            each / (small.guard_bytes / SIZES[-2]),
            "times",
            f"{each:.1f} bytes a node; the validator has {large.validator_bytes / SIZES[-1]:.1f}",
            at_most=1.5,
        )

"""`check` on cores of long lists and a large tree, beside drgn."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, Command, Figure, Timing, agree

BASELINES = ROOT / "bench/baselines"
DRGN = ROOT / "target/drgn"
MILLION = 1_000_000
# A node has 24 bytes, and malloc adds 8.
NODE_BYTES = 24


def drgn_python(bench: Bench) -> Path:
    if not (DRGN / "bin/drgn").exists():
        bench.run([sys.executable, "-m", "venv", DRGN])
        bench.run([DRGN / "bin/pip", "install", "-q", "drgn"])
    return DRGN / "bin/python"


def figures(bench: Bench) -> Iterator[Figure]:
    def capture(nodes: int, mode: str) -> str:
        core = f"{mode}-{nodes}.core"
        command = ["capture", "-o", core, "--at", "built", "--", "./program", str(nodes), mode]
        bench.run([bench.heapwright, *command])
        return core

    def check(core: str, nodes: int) -> Timing:
        pred = "counted_tree" if core.startswith("tree") else "counted_list"
        command = ["check", str(BASELINES / "long_list.shape"), "--pred", pred, "--heap", core]
        status = int(core.startswith("broken"))
        run = bench.run([bench.heapwright, *command, "--format", "json"], cores=1, status=status)
        report = json.loads(run.stdout)
        agree("objects", int(report["count"]), nodes + 1)
        agree("culprits", [f["culprit"]["field"] for f in report["findings"]], ["prev"] * status)
        return run

    def against_drgn(mode: str, passed: int) -> Figure:
        core = capture(MILLION, mode)
        walk: Command = [python, BASELINES / "drgn_walk.py", core, "program"]
        ours, theirs = bench.best(lambda: check(core, MILLION), lambda: bench.run(walk, cores=1))
        agree("nodes", passed, int(theirs.stdout))
        name = f"a {mode} list of a million nodes, against drgn"
        detail = f"{ours.cpu:.2f} and {theirs.cpu:.2f} CPU seconds"
        return Figure(name, theirs.cpu / ours.cpu, "times as fast", detail, at_least=5)

    def at_scale(mode: str, name: str) -> Iterator[Figure]:
        many = 10 * MILLION
        small, large = capture(MILLION, mode), capture(many, mode)
        one, ten = bench.best(lambda: check(small, MILLION), lambda: check(large, many))
        (bench.scratch / large).unlink()
        yield Figure(f"{name} of ten million nodes", ten.cpu, "CPU seconds", at_most=5)
        yield Figure(f"{name}: ten million against one", ten.cpu / one.cpu, "times", at_most=13)
        yield Figure(
            f"{name}: peak memory against its nodes' size",
            ten.peak_bytes / (many * NODE_BYTES),
            "times",
            f"{ten.peak_bytes >> 20} MiB, with the mapped core",
            at_most=2,
        )

    python = drgn_python(bench)
    bench.run(["cc", "-g", "-O2", BASELINES / "long_list.c", "-o", "program"])
    yield against_drgn("sound", MILLION)
    yield against_drgn("broken", MILLION - 2)
    yield from at_scale("sound", "a list")
    yield from at_scale("broken", "a broken list")
    yield from at_scale("tree", "a search tree")

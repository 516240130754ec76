"""How long `learn` takes on five small cores of each structure, and on one of 100,000 nodes."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from measure import ROOT, Bench, Figure, Timing, agree

STUDY = ROOT / "crates/learn/tests/learning"
SMALL = ["1", "6", "17", "31", "40"]
LARGE = "100000"
LARGE_ROOTS = ["bsd_rb", "bsd_tailq", "threaded", "skiplist", "uthash"]


def capture(bench: Bench, program: Path, name: str, sizes: list[str]) -> Path:
    cores = bench.scratch / name
    options = ["-o", str(cores), "--at", "built", "--every"]
    heapwright = ["env", "G_SLICE=always-malloc", str(bench.heapwright)]
    bench.run([*heapwright, "capture", *options, "--", str(program), *sizes])
    return cores


def learn(bench: Bench, cores: Path, root: str) -> Timing:
    output = ["-o", str(bench.scratch / "learned.shape"), "--out", str(bench.scratch / "out")]
    heaps = ["--heap", str(cores), "--root", root]
    command = [str(bench.heapwright), "learn", *heaps, *output, "--format", "json"]
    (timing,) = bench.best(lambda: bench.run(command, cores=1))
    agree(f"the verdict on {root}", json.loads(timing.stdout)["verdict"], "holds")
    return timing


def slowest(name: str, timings: dict[str, Timing], at_most: float) -> Figure:
    root = max(timings, key=lambda root: timings[root].cpu)
    median = sorted(timing.cpu for timing in timings.values())[len(timings) // 2]
    detail = f"CPU time of `{root}`, the slowest of {len(timings)}; the median is {median:.2f} s"
    return Figure(name, timings[root].cpu, "s", detail, at_most=at_most)


def figures(bench: Bench) -> Iterator[Figure]:
    program = bench.scratch / "zoo"
    paths = f"{shlex.quote(str(STUDY / 'zoo.c'))} -o {shlex.quote(str(program))}"
    bench.run(["sh", "-c", f"gcc -g {paths} $(pkg-config --cflags --libs glib-2.0)"])
    roots = re.findall(r'^    \("(\w+)", ', (STUDY / "study.rs").read_text(), re.MULTILINE)

    cores = capture(bench, program, "small", SMALL)
    timings = {root: learn(bench, cores, root) for root in roots}
    yield slowest("learning from five cores of up to 40 nodes", timings, 2)

    cores = capture(bench, program, "large", [LARGE])
    timings = {root: learn(bench, cores, root) for root in LARGE_ROOTS}
    yield slowest("learning from a core of 100,000 nodes", timings, 10)

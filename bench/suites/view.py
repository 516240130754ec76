"""How long `view` takes on a million objects, and how quickly its page answers in Chromium."""

import json
from collections.abc import Iterator
from functools import partial

from measure import ROOT, Bench, Figure, agree

PAGE = ROOT / "crates/view"
SIZES = (250_000, 1_000_000)
PAGES_PER_WORD = 40


def figures(bench: Bench) -> Iterator[Figure]:
    bench.run(["cc", "-g", ROOT / "examples/heaps/index.c", "-o", "index"])
    runs = []
    for size in SIZES:
        # A word is itself, its text and its pages.
        program = ["./index", str(size // (PAGES_PER_WORD + 3)), str(PAGES_PER_WORD)]
        core = f"{size}.core"
        bench.run([bench.heapwright, "capture", "-o", core, "--at", "finish", "--", *program])
        view = [str(bench.heapwright), "view", "--heap", core, "-o", f"{size}.html"]
        runs.append(partial(bench.run, [*view, "--format", "json"], cores=1))
    small, large = bench.best(*runs)
    reports = [json.loads(run.stdout) for run in (small, large)]
    agree("faults", [len(report["marks"]) for report in reports], [1, 1])
    few, many = (int(report["count"]) for report in reports)
    page = bench.scratch / f"{SIZES[-1]}.html"
    sizes = (
        f"{large.peak_bytes / 1e6:.0f} MB of memory, a page of {page.stat().st_size / 1e6:.0f} MB"
    )
    yield Figure("a core to HTML", large.cpu, "s", f"{many:,} objects, {sizes}", at_most=10)
    yield Figure(
        "time for each object, against a quarter as many",
        (large.cpu / many) / (small.cpu / few),
        "times",
        f"{few:,} objects take {small.cpu:.2f} s",
        at_most=1.5,
    )

    bench.run(["npm", "install", "--prefix", PAGE, "--silent", "--no-audit", "--no-fund"])
    times = json.loads(bench.run(["node", PAGE / "tests/timing.js", page]).stdout)
    yield Figure("first picture in the page", times["paint"], "s", at_most=2)
    yield Figure("slowest unfolding, down to a leaf", times["unfold"], "s", at_most=0.2)
    yield Figure("a search of every object", times["search"], "s")

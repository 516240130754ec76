"""How evenly `--shard` divides a run, what dividing costs, and what resuming saves."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from statistics import mean

from measure import ROOT, Bench, BenchError, Figure, Timing, agree

TABLED = "test rbtree/rbtree.shape --op insert --max-size 16 --coverage off"
PROOF = "verify bsd-tree/bsd-tree.shape --op insert,remove --height 10"
DIVIDED = {
    "`test`, tables": TABLED,
    "`test`, backtracking": (
        "test array-heap/array-heap.shape --op push --size 8 --values 8 --coverage off"
    ),
    "`generate`, backtracking": "generate counts/fibonacci-heap.shape --size 6 --values 8 --count",
    "`generate`, a validator": (
        "generate counts/code/korat.shape --pred search_tree --size 9 --values 9 --count"
    ),
    "`verify`": PROOF,
}
RESUMED = {"`test`": TABLED, "`verify`": PROOF}
SHARDS = (4, 16)
UNEVEN = 1.2


def command(bench: Bench, arguments: str, *more: str) -> list[str]:
    verb, shape, *options = arguments.split()
    subject = str(ROOT / "examples" / shape)
    return [
        str(bench.heapwright),
        verb,
        subject,
        *options,
        "--jobs",
        "1",
        "--format",
        "json",
        *more,
    ]


def thriftiest(bench: Bench, commands: list[list[str]]) -> list[Timing]:
    """The run of each that took the least CPU time. They take turns, as in `Bench.best`."""
    rounds = [[bench.run(words) for words in commands] for _ in range(bench.repeats)]
    return [min(runs, key=lambda run: run.cpu) for runs in zip(*rounds, strict=True)]


def work(run: Timing) -> int:
    report = json.loads(run.stdout)
    return int(report.get("paths", report["count"]))


def divided(bench: Bench, name: str, arguments: str) -> Iterator[Figure]:
    # The same build serves every shard, so compiling is left out of all times.
    bench.run(command(bench, arguments, "--shard", "1/16", "--out", "warm"))
    unit = "paths" if arguments.startswith("verify") else "cases"
    for count in SHARDS:
        out = f"out-{count}"
        parts = [
            command(bench, arguments, "--shard", f"{index + 1}/{count}", "--out", out)
            for index in range(count)
        ]
        whole, *shards = thriftiest(bench, [command(bench, arguments), *parts])
        merged = bench.run([bench.heapwright, "merge", out, "--format", "json"])
        agree("count", json.loads(merged.stdout)["count"], json.loads(whole.stdout)["count"])
        agree(unit, work(merged), work(whole))

        sizes, times = [work(shard) for shard in shards], [shard.cpu for shard in shards]
        title = f"{name}, {count} shards"
        detail = f"{min(sizes):,} to {max(sizes):,} of {work(whole):,}"
        yield Figure(
            f"{title}: most {unit}", max(sizes) / mean(sizes), "of the mean", detail, at_most=UNEVEN
        )
        detail = f"{min(times):.2f} s to {max(times):.2f} s"
        yield Figure(
            f"{title}: most CPU", max(times) / mean(times), "of the mean", detail, at_most=UNEVEN
        )
        detail = f"{sum(times):.2f} s and {whole.cpu:.2f} s"
        yield Figure(f"{title}: all CPU", sum(times) / whole.cpu, "of one machine's", detail)


def kill_after(bench: Bench, words: list[str], seconds: float) -> None:
    env = {**os.environ, "HEAPWRIGHT_CACHE": str(bench.scratch / "cache")}
    with subprocess.Popen(
        words, cwd=bench.scratch, env=env, stdout=subprocess.DEVNULL, start_new_session=True
    ) as child:
        time.sleep(seconds)
        if child.poll() is not None:
            raise BenchError(f"`{' '.join(words)}` ended before it could be killed")
        os.killpg(child.pid, signal.SIGKILL)


def resumed(bench: Bench, name: str, arguments: str) -> Figure:
    words = command(bench, arguments)
    (whole,) = bench.best(partial(bench.run, words))

    def second_half() -> Timing:
        kill_after(bench, words, whole.wall / 2)
        return bench.run(words)

    (rest,) = bench.best(second_half)
    report = json.loads(rest.stdout)
    agree("count", report["count"], json.loads(whole.stdout)["count"])
    detail = f"{rest.wall:.2f} s to finish, and {whole.wall:.2f} s from the start"
    if not report.get("resumed"):
        detail += "; there was no journal yet"
    saved = 100 * (1 - rest.wall / whole.wall)
    return Figure(f"{name}, killed half-way: time saved by resuming", saved, "%", detail)


def figures(bench: Bench) -> Iterator[Figure]:
    for name, arguments in DIVIDED.items():
        yield from divided(bench, name, arguments)
    for name, arguments in RESUMED.items():
        yield resumed(bench, name, arguments)

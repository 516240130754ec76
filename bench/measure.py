"""What a benchmark suite is given, and the figures that it gives back."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

Command = Sequence[str | int | Path]


class BenchError(Exception):
    """A command failed, or two that should agree did not."""


@dataclass(frozen=True)
class Timing:
    """One run of a command, with its children."""

    wall: float
    cpu: float
    peak_bytes: int
    stdout: str


@dataclass(frozen=True)
class Figure:
    """A measurement, and the target that it is held to, if any."""

    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


@dataclass
class Bench:
    """Runs commands in a scratch folder, with a build cache of their own."""

    heapwright: Path
    scratch: Path
    repeats: int
    options: Mapping[str, str] = field(default_factory=dict)

    def run(
        self, command: Command, *, cores: int | None = None, cold: bool = False, status: int = 0
    ) -> Timing:
        """`cores` pins the command to that many; `cold` starts it with an empty build cache."""
        words = [str(word) for word in command]
        if cores is not None:
            allowed = sorted(os.sched_getaffinity(0))[:cores]
            words = ["taskset", "-c", ",".join(map(str, allowed)), *words]
        cache = tempfile.mkdtemp(dir=self.scratch) if cold else str(self.scratch / "cache")
        env = {**os.environ, "HEAPWRIGHT_CACHE": cache}
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            start = time.perf_counter()
            child = subprocess.Popen(words, cwd=self.scratch, env=env, stdout=out, stderr=err)
            _, ending, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(ending)
            out.seek(0)
            err.seek(0)
            if child.returncode != status:
                raise BenchError(f"`{' '.join(words)}` exited {child.returncode}:\n{err.read()}")
            return Timing(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, out.read())

    def best(self, *contenders: Callable[[], Timing]) -> list[Timing]:
        """The fastest run of each. They take turns, so that a busy spell hits them alike."""
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [min(runs, key=lambda run: run.wall) for runs in zip(*rounds, strict=True)]


def agree(what: str, ours: object, theirs: object) -> None:
    """A ratio means nothing unless both sides did the same work."""
    if ours != theirs:
        raise BenchError(f"{what}: heapwright gives {ours}, and the baseline {theirs}")

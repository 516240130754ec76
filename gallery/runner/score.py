"""Measures the mutation score on a seeded sample, and prints its table."""

import hashlib
import json
import random
import sys
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .driver import Change, Driver
from .entries import Entry
from .mutant import copy_of, mutants_of
from .upstream import GALLERY, UPSTREAM
from .verdict import hunt

CACHE = UPSTREAM / "results"
SECONDS = 10
TARGET = 0.95


@dataclass(frozen=True)
class Trial:
    name: str
    change: Change
    # Empty if heapwright found nothing.
    finding: str
    seconds: float
    # Why it is equivalent, if equivalent.toml says that it is.
    reason: str | None

    @property
    def caught(self) -> bool:
        return bool(self.finding) and self.seconds <= SECONDS

    @property
    def equivalent(self) -> bool:
        """A label counts only while neither the driver nor heapwright contradicts it."""
        return self.reason is not None and self.change is Change.UNSEEN and not self.finding


def cached(inputs: list[str], compute: Callable[[], str]) -> str:
    path = CACHE / hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(compute())
        draft.rename(path)
    return path.read_text()


def texts(entry: Entry, folder: Path) -> list[str]:
    """The files in a folder that bear on an entry: its own, and those shared by its family."""
    family = entry.name.split("-")[0]
    paths = [*folder.glob(f"{family}*"), *folder.glob("*.h")]
    return [path.read_text() for path in sorted(paths)]


def trials(binary: Path, entry: Entry, count: int, seed: int) -> Iterator[Trial]:
    """Draws mutants until `count` have compiled to code that is not the original's."""
    mutants = mutants_of(entry)
    random.Random(f"{seed} {entry.name}").shuffle(mutants)
    reasons = tomllib.loads((GALLERY / "equivalent.toml").read_text())
    drivers = texts(entry, GALLERY / "drivers")
    shapes = [
        *texts(entry, GALLERY),
        str(entry.size),
        hashlib.sha256(binary.read_bytes()).hexdigest(),
    ]
    with copy_of(entry) as copy:
        driver = Driver(copy)

        def judge() -> str:
            outcome = hunt(binary, entry, copy.folder)
            return json.dumps([outcome.finding, outcome.seconds])

        for mutant in mutants:
            if count == 0:
                return
            with copy.holding(mutant):
                change = Change(cached([mutant.text, *drivers], lambda: driver.compare().value))
                if change in (Change.BROKEN, Change.IDENTICAL):
                    continue
                finding, seconds = json.loads(cached([mutant.text, *shapes], judge))
            count -= 1
            print(f"{mutant.name}: {change.value}; {finding or 'no finding'}", file=sys.stderr)
            yield Trial(mutant.name, change, finding, seconds, reasons.get(mutant.name))


def row(name: str, sample: list[Trial]) -> str:
    seen = [trial for trial in sample if trial.change is Change.SEEN]
    caught = [trial for trial in sample if trial.caught]
    equivalent = sum(trial.equivalent for trial in sample)
    cells = [
        name,
        len(sample),
        f"{sum(trial.caught for trial in seen)} of {len(seen)}",
        sum(trial.change is Change.UNSEEN for trial in caught),
        equivalent,
        len(sample) - len(caught) - equivalent,
        f"{max((trial.seconds for trial in caught), default=0):.1f}",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def measure(binary: Path, entries: list[Entry], count: int, seed: int) -> bool:
    """Whether the score meets the target."""
    print("| entry | mutants | differ: caught | also caught | equivalent | missed | slowest, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    everything: list[Trial] = []
    for entry in entries:
        sample = list(trials(binary, entry, count, seed))
        print(row(entry.name, sample), flush=True)
        everything += sample
    print(row("all", everything), end="\n\n")
    changed = [trial for trial in everything if not trial.equivalent]
    for trial in changed:
        if not trial.caught:
            late = f", found after {trial.seconds:.1f} s" if trial.finding else ""
            print(f"missed {trial.name}: {trial.change.value}{late}")
    caught = sum(trial.caught for trial in changed)
    score = caught / max(len(changed), 1)
    print(f"caught {caught} of {len(changed)}: {score:.1%}")
    return score >= TARGET

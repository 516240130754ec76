"""Runs `heapwright test` on an entry, and reads its report."""

import json
import resource
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .entries import Entry
from .mutant import HEADERS
from .upstream import SetupError


@dataclass(frozen=True)
class Outcome:
    verdict: str
    cases: int
    # CPU seconds, the compiler's included.
    seconds: float
    # The smallest finding, in words.
    finding: str
    warnings: list[str]


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def test(binary: Path, entry: Entry, gallery: Path, size: int) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="gallery-") as out:
        command = [str(binary), "test", f"{entry.name}.shape", "--max-size", str(size)]
        command += ["--jobs", "1", "--timeout", "300", "--format", "json", "--out", out]
        command += ["--cflags", f"-I{HEADERS}"]
        before = cpu_of_children()
        done = subprocess.run(command, cwd=gallery, capture_output=True, text=True)
        seconds = cpu_of_children() - before
    if done.returncode not in (0, 1, 3):
        raise SetupError(f"heapwright failed on {entry.name}:\n{done.stderr or done.stdout}")
    report = json.loads(done.stdout)
    finding = ""
    if report["findings"]:
        first = min(report["findings"], key=lambda finding: finding["size"])
        finding = f"{first['op']}: {first.get('check') or first['kind']} at size {first['size']}"
    warnings = [warning["message"] for warning in report.get("warnings", [])]
    return Outcome(report["verdict"], int(report["count"]), seconds, finding, warnings)


def hunt(binary: Path, entry: Entry, gallery: Path) -> Outcome:
    """Tries half the entry's size first, which spares the ops that hold most of their cases."""
    early = test(binary, entry, gallery, (entry.size + 1) // 2)
    if early.verdict == "violated":
        return early
    full = test(binary, entry, gallery, entry.size)
    return replace(full, seconds=early.seconds + full.seconds)

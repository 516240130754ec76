"""`verify` against `test` on mutants of the examples: it must never hold where `test` fails.

`--set mutants=N` sets how many are drawn from each subject.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from measure import ROOT, Bench, BenchError, Figure

sys.path.append(str(ROOT / "gallery"))
from runner.mutation import mutations  # type: ignore[import-not-found]

FUNCTION = re.compile(r"^\w[^\n;=]*?(\w+)\([^;{}]*\)\s*\{", re.MULTILINE)
VERDICTS = {0: "holds", 1: "violated", 2: "refused", 3: "inconclusive"}


@dataclass(frozen=True)
class Subject:
    shape: str
    source: str
    size: int


SUBJECTS = [
    Subject("search-tree/search-tree.shape", "search-tree.c", 4),
    Subject("avl-tree/avl-tree.shape", "avl-tree.c", 7),
    Subject("rbtree/rbtree.shape", "rbtree.c", 6),
    Subject("dlist/dlist.shape", "dlist.c", 4),
    Subject("circular-list/circular-list.shape", "circular-list.c", 3),
    Subject("array-heap/array-heap.shape", "array-heap.c", 4),
    Subject("pointer-heap/pointer-heap.shape", "pointer-heap.c", 5),
    Subject("hash-table/hash-table.shape", "hash-table.c", 2),
    Subject("verify/queue.shape", "stacks.c", 4),
    Subject("verify/files.shape", "files.c", 4),
    Subject("compare/java/avl-tree.shape", "AvlTree.java", 6),
    Subject("compare/java/array-heap.shape", "ArrayHeap.java", 4),
    Subject("verify/red-black.shape", "../compare/java/RedBlackTree.java", 6),
]


def mutants(subject: Subject, most: int) -> list[str]:
    """Methods are moved to the margin, where the definitions of functions are looked for."""
    text = ((ROOT / "examples" / subject.shape).parent / subject.source).read_text()
    if subject.source.endswith(".java"):
        text = re.sub(r"^ +(?=(public|private|static) )", "", text, flags=re.MULTILINE)
    found = [one for name in sorted(set(FUNCTION.findall(text))) for one in mutations(text, name)]
    drawn = random.Random(1).sample(found, min(most, len(found)))
    return [mutation.apply(text) for mutation in drawn]


def judge(bench: Bench, subject: Subject, number: int, text: str) -> tuple[str, str]:
    folder = bench.scratch / f"{Path(subject.shape).stem}-{Path(subject.source).name}-{number}"
    shape = shutil.copytree(ROOT / "examples", folder) / subject.shape
    (shape.parent / subject.source).write_text(text)

    def run(command: str, *more: str) -> str:
        bounds = ["--max-size", str(subject.size), "--trace-calls", "0", "--case-timeout", "0.3"]
        words = [str(bench.heapwright), command, str(shape), *bounds, *more, "-j1", "--timeout=60"]
        env = {**os.environ, "HEAPWRIGHT_CACHE": str(bench.scratch / "cache")}
        ran = subprocess.run([*words, "--format", "json"], cwd=folder, env=env, capture_output=True)
        if ran.returncode not in VERDICTS:
            raise BenchError(f"{command} fails in {folder}:\n{ran.stderr.decode()}")
        if ran.returncode == 3:
            doubt = json.loads(ran.stdout)["inconclusive"][0]["message"]
            print(f"{command} in {folder.name}: {doubt}", file=sys.stderr)
        return VERDICTS[ran.returncode]

    # A finding has been run for real already, so `test` could only agree.
    proved = run("verify")
    tested = run("test", "--coverage", "off") if proved in ("holds", "inconclusive") else proved
    if proved == "holds" and tested == "violated":
        raise BenchError(f"verify holds on this mutant of {subject.source}:\n{text}")
    shutil.rmtree(folder)
    return proved, tested


def figures(bench: Bench) -> Iterator[Figure]:
    most = int(bench.options.get("mutants", "30"))
    outcomes: dict[str, Counter[tuple[str, str]]] = {"C": Counter(), "Java": Counter()}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for subject in SUBJECTS:
            texts = mutants(subject, most)
            language = "Java" if subject.source.endswith(".java") else "C"
            outcomes[language].update(pool.map(partial(judge, bench, subject), range(most), texts))
    compiled = 0
    for language, counts in outcomes.items():
        verdicts = Counter(proved for proved, _ in counts.elements() if proved != "refused")
        compiled += verdicts.total()
        detail = ", ".join(
            f"{verdicts[name]} {name}" for name in ("violated", "holds", "inconclusive")
        )
        detail += f"; `test` finds {counts['inconclusive', 'violated']} of the last"
        missed = counts["holds", "violated"]
        yield Figure(
            f"{language} mutants that hold, and fail a test", missed, "", detail, at_most=0
        )
    yield Figure("mutants that compile", compiled, "", at_least=300)

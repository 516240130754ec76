"""`reach` and `cover --function`, beside libFuzzer and angr, and checked by TestCov."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from measure import ROOT, Bench, BenchError, Command, Figure, Timing, agree

BASELINES = ROOT / "bench/baselines"
EXAMPLES = ROOT / "examples/reach"
GOALS = EXAMPLES / "goals.c"
JOSEPHUS = EXAMPLES / "josephus.c"
BSD_TREE = ROOT / "examples/bsd-tree/bsd-tree.shape"
TREE_SIZE = 12
TASK = EXAMPLES / "task.c"
# Each number of rounds has its target in seconds.
ROUNDS = {20: 0.2, 200: 2}
# Seconds for each goal.
LIMIT, FUZZER_LIMIT, ANGR_LIMIT = 10, 10, 20
# Neither runs with the newest releases of what it depends on.
PACKAGES = {
    "angr": ("angr==9.2.213", "bitstring<4.4", "pycparser==3.0"),
    "testcov": ("testcov==3.7", "pycparser<3"),
}
DATA_MODELS = {"LP64": "-64", "ILP32": "-32"}
REACHED, PROVED, UNDECIDED = "reached", "proved unreachable", "undecided"


@dataclass(frozen=True)
class Goal:
    function: str
    arity: int
    line: int


@dataclass(frozen=True)
class Outcome:
    verdict: str
    seconds: float

    def __str__(self) -> str:
        return self.verdict if self.verdict == UNDECIDED else f"{self.seconds:.2f} s"


def marked(mark: str) -> Iterator[Goal]:
    """The lines of goals.c that end in this comment."""
    function, arity = "", 0
    for number, line in enumerate(GOALS.read_text().splitlines(), 1):
        if header := re.match(r"int (\w+)\((.*)\)", line):
            function, arity = header[1], header[2].count(",") + 1
        elif line.endswith(f"/* {mark} */"):
            yield Goal(function, arity, number)


def installed(bench: Bench, tool: str) -> Path:
    """The folder of programs in the tool's own environment."""
    programs = ROOT / "target" / tool / "bin"
    if not (programs / tool).exists():
        bench.run([sys.executable, "-m", "venv", programs.parent])
        bench.run([programs / "pip", "install", "-q", *PACKAGES[tool]])
    return programs


def attempt(bench: Bench, command: Command) -> tuple[subprocess.CompletedProcess[str], float]:
    """Runs a command whose exit code is part of what is measured, and gives its seconds."""
    words = ["env", f"HEAPWRIGHT_CACHE={bench.scratch / 'cache'}", *map(str, command)]
    start = time.perf_counter()
    done = subprocess.run(words, cwd=bench.scratch, capture_output=True, text=True)
    return done, time.perf_counter() - start


def run(bench: Bench, *arguments: str | int | Path) -> tuple[Timing, Any]:
    command = partial(bench.run, [bench.heapwright, *arguments, "--timed", "--format", "json"])
    command()  # Fills the build cache.
    (timing,) = bench.best(command)
    return timing, json.loads(timing.stdout)


def searched(report: dict[str, Any]) -> str:
    return f"the search takes {report['search_seconds']:.3f} s"


def covered(report: dict[str, Any]) -> str:
    counts = (f"{report[status]} {status}" for status in ("covered", "infeasible", "undecided"))
    return f"{', '.join(counts)}; {searched(report)}"


def josephus(bench: Bench) -> Iterator[Figure]:
    subject: Command = [JOSEPHUS, "--function", "survivor"]
    timing, report = run(bench, "cover", *subject)
    agree("branches taken", report["covered"], report["confirmed"]["of"])
    yield Figure("Josephus, all branches", timing.wall, "s", covered(report), at_most=1)
    for rounds, target in ROUNDS.items():
        timing, report = run(bench, "reach", *subject, "--line", "josephus.c:22", "--times", rounds)
        agree("people in the ring", report["arguments"]["n"], rounds + 1)
        yield Figure(f"{rounds} rounds", timing.wall, "s", searched(report), at_most=target)


def aimed_at(goal: Goal) -> Command:
    return ["reach", GOALS, "--function", goal.function, "--line", f"{GOALS.name}:{goal.line}"]


def forty_ifs(bench: Bench) -> Figure:
    (goal,) = marked("goal behind forty branches")
    timing, report = run(bench, *aimed_at(goal))
    detail = f"paths: {report['count']}; {searched(report)}"
    return Figure("forty independent `if`s", timing.wall, "s", detail, at_most=1)


def red_black(bench: Bench) -> Iterator[Figure]:
    """What `test` takes on every small tree stands for the branches that are feasible."""
    for op in ("insert", "remove"):
        command: Command = ["cover", BSD_TREE, "--function", op, "--timed", "--format", "json"]
        done, seconds = attempt(bench, [bench.heapwright, *command])
        if done.returncode not in (0, 3):
            raise BenchError(f"`cover` of `{op}` exited {done.returncode}:\n{done.stderr}")
        report = json.loads(done.stdout)
        yield Figure(f"libbsd's red-black {op}", seconds, "s", covered(report), at_most=30)

        command = ["test", BSD_TREE, "--op", op, "--max-size", TREE_SIZE, "--format", "json"]
        (coverage,) = json.loads(bench.run([bench.heapwright, *command]).stdout)["coverage"]
        feasible = sum(file["branches_taken"] for file in coverage["files"])
        taken, of = report["confirmed"]["covered"], report["confirmed"]["of"]
        detail = f"`test` up to size {TREE_SIZE} takes {feasible}"
        yield Figure("its branches, as gcov counts them", taken, f"of {of}", detail, feasible)


def heapwright(bench: Bench, goal: Goal) -> Outcome:
    done, seconds = attempt(bench, [bench.heapwright, *aimed_at(goal), "--timeout", LIMIT])
    verdict = {0: REACHED, 1: PROVED, 3: UNDECIDED}.get(done.returncode)
    if verdict is None:
        raise BenchError(f"`reach` of `{goal.function}` exited {done.returncode}:\n{done.stderr}")
    return Outcome(verdict, seconds)


def build_driver(bench: Bench, goal: Goal, output: str, *flags: str) -> Path:
    words = ", ".join(f"words[{i}]" for i in range(goal.arity))
    call = f"-DCALL={goal.function}({words})"
    bench.run(["clang", "-O1", *flags, call, BASELINES / "goal_driver.c", "-o", output])
    return bench.scratch / output


def libfuzzer(bench: Bench, goal: Goal) -> Outcome:
    fuzzer = build_driver(bench, goal, "fuzzer", "-fsanitize=fuzzer")
    limits = [f"-max_total_time={FUZZER_LIMIT}", f"-timeout={FUZZER_LIMIT}", "-max_len=20"]
    done, seconds = attempt(bench, [fuzzer, "-seed=1", "-use_value_profile=1", *limits])
    return Outcome(REACHED if "goal met" in done.stderr else UNDECIDED, seconds)


def angr(bench: Bench, goal: Goal) -> Outcome:
    """An input counts if it meets the goal natively. Running out of paths counts as a proof."""
    library = build_driver(bench, goal, "driver.so", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    script: Command = [installed(bench, "angr") / "python", BASELINES / "angr_goal.py"]
    found = json.loads(bench.run([*script, library, ANGR_LIMIT, "input"]).stdout)
    verdict = PROVED if found["verdict"] == "exhausted" else UNDECIDED
    if found["verdict"] == "reached":
        fuzzer = build_driver(bench, goal, "fuzzer", "-fsanitize=fuzzer")
        if "goal met" in attempt(bench, [fuzzer, "input"])[0].stderr:
            verdict = REACHED
    return Outcome(verdict, found["seconds"])


def beside_peers(bench: Bench) -> Iterator[Figure]:
    only_theirs = []
    for mark, expected in (("goal", REACHED), ("unreachable", PROVED)):
        goals = list(marked(mark))
        solved = {"heapwright": 0, "libFuzzer": 0, "angr": 0}
        for goal in goals:
            ours = heapwright(bench, goal)
            if ours.verdict != UNDECIDED:
                agree(f"`{goal.function}`", ours.verdict, expected)
            peers = {"libFuzzer": libfuzzer(bench, goal), "angr": angr(bench, goal)}
            if expected == PROVED and any(peer.verdict == REACHED for peer in peers.values()):
                raise BenchError(f"a peer reaches `{goal.function}`, which is marked unreachable")
            solvers = [t for t, o in {"heapwright": ours, **peers}.items() if o.verdict == expected]
            for tool in solvers:
                solved[tool] += 1
            if solvers and "heapwright" not in solvers:
                only_theirs.append(f"`{goal.function}`")
            theirs = (
                f"{tool} {peer if peer.verdict in (expected, UNDECIDED) else 'wrongly gives up'}"
                for tool, peer in peers.items()
            )
            yield Figure(f"`{goal.function}`: {ours.verdict}", ours.seconds, "s", ", ".join(theirs))
        count = solved.pop("heapwright")
        detail = ", ".join(f"{tool} {number}" for tool, number in solved.items())
        yield Figure(f"goals {expected}", count, f"of {len(goals)}", detail, max(solved.values()))
    detail = ", ".join(only_theirs)
    yield Figure("goals that only a peer solves", len(only_theirs), "", detail, at_most=0)


def testcov(bench: Bench, command: str, goal: str, model: str) -> tuple[str, Any]:
    """What TestCov prints of the suite for a property, and heapwright's own report."""
    prp = EXAMPLES / f"coverage-{goal}.prp"
    task = shutil.copy(TASK, bench.scratch)  # TestCov writes beside it.
    _, report = run(bench, command, task, "--property", prp, "--data-model", model)
    validator: Command = [installed(bench, "testcov") / "testcov", "--no-isolation", "--no-plots"]
    suite: Command = ["--test-suite", report["test_suite"], "--goal", prp, DATA_MODELS[model]]
    return bench.run([*validator, *suite, "--output", f"{goal}-{model}", task]).stdout, report


def test_comp(bench: Bench) -> Iterator[Figure]:
    for model in DATA_MODELS:
        printed, _ = testcov(bench, "reach", "error-call", model)
        confirmed = "Result: TRUE" in printed
        yield Figure(f"error calls that TestCov confirms, {model}", confirmed, "of 1", at_least=1)
        printed, report = testcov(bench, "cover", "branches", model)
        share = re.search(r"^Coverage: ([\d.]+)%", printed, re.MULTILINE)
        if share is None:
            raise BenchError(f"TestCov gives no coverage:\n{printed}")
        detail = f"{report['tests']} tests for {report['covered']} of {report['branches']} branches"
        title = f"branches that TestCov confirms, {model}"
        yield Figure(title, float(share[1]), "%", detail, at_least=100)


def figures(bench: Bench) -> Iterator[Figure]:
    yield from josephus(bench)
    yield forty_ifs(bench)
    yield from red_black(bench)
    yield from test_comp(bench)
    yield from beside_peers(bench)

"""What gdb does for `heapwright capture`. It runs in a folder that has plan.json, and leaves there
the cores, numbered from 1, and result.json."""

import json
import os
import signal
import sys
from typing import Any

FOLDER = os.environ["HEAPWRIGHT_CAPTURE"]
sys.path.insert(0, FOLDER)

import gdb  # type: ignore[import-untyped]  # noqa: E402
from heapwright import write_core  # noqa: E402

CRASHES = "SIGSEGV SIGBUS SIGABRT SIGILL SIGFPE SIGSYS"


def run(command: str) -> None:
    gdb.execute(command, to_string=True)


def take(result: dict[str, Any]) -> None:
    write_core(os.path.join(FOLDER, f"{result['cores'] + 1}.core"))
    result["cores"] += 1


def attach(pid: int, result: dict[str, Any]) -> None:
    run(f"attach {pid}")
    try:
        take(result)
    finally:
        run("detach")


def restore_environment(plan: dict[str, Any]) -> None:
    """The program gets the user's environment, and not that of gdb."""
    for name in ("HEAPWRIGHT_CAPTURE", "LINES", "COLUMNS", "SHELL"):
        run(f"unset environment {name}")
    for name, value in plan["environment"].items():
        run(f"set environment {name}={value}")


def launch(plan: dict[str, Any], result: dict[str, Any]) -> None:
    restore_environment(plan)
    run("handle all nostop noprint pass")
    run(f"handle {CRASHES} stop print")
    events: list[Any] = []
    gdb.events.stop.connect(events.append)
    entry = gdb.Breakpoint(function=plan["function"]) if plan["function"] else None
    if entry:
        entry.ignore_count = plan["skip"]
    run("run")
    while gdb.selected_thread() is not None:
        crash = getattr(events[-1], "stop_signal", None)
        if crash is None or plan["or_crash"]:
            take(result)
        if crash or result["cores"] == plan["most"]:
            result["crash"] = crash
            break
        if entry and plan["spread"]:
            entry.ignore_count = entry.hit_count // 5
        run("continue")
    if entry:
        result["entries"], result["unknown"] = entry.hit_count, entry.pending
    if gdb.selected_thread() is not None:
        run("kill")
    elif (fatal := gdb.convenience_variable("_exitsignal")) is not None:
        result["exit"] = f"was killed by {signal.Signals(int(fatal)).name}"
    else:
        result["exit"] = f"exited with status {gdb.convenience_variable('_exitcode')}"


def main() -> None:
    with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as file:
        plan = json.load(file)
    result: dict[str, Any] = {"cores": 0}
    try:
        if plan["pid"]:
            attach(plan["pid"], result)
        else:
            launch(plan, result)
    except (gdb.error, OSError) as error:
        result["error"] = str(error)
    with open(os.path.join(FOLDER, "result.json"), "w", encoding="utf-8") as file:
        json.dump(result, file)


main()

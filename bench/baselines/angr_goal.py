"""Searches goal_driver.c's `attempt` with angr, and prints its verdict and seconds as JSON.

Arguments: the driver as a shared library, a limit in seconds, and a file for the input it finds.
"""

import json
import logging
import os
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

import angr  # type: ignore[import-not-found]
import claripy  # type: ignore[import-not-found]

WORDS = 5
# angr fixes an unknown size or address to one value unless it is told how far they may range.
LARGEST_BLOCK = 16_384


def main(library: str, limit: str, found: str) -> None:
    logging.disable()
    project = angr.Project(library, auto_load_libs=False)
    start = time.perf_counter()

    def finish(verdict: str) -> NoReturn:
        print(json.dumps({"verdict": verdict, "seconds": time.perf_counter() - start}), flush=True)
        os._exit(0)

    # A signal would wait for z3 to return.
    threading.Timer(float(limit), finish, ["timeout"]).start()

    words = claripy.BVS("words", 32 * WORDS)
    address, end = (project.loader.extern_object.allocate(size) for size in (4 * WORDS, 1))
    entry = project.loader.find_symbol("attempt").rebased_addr
    state = project.factory.call_state(entry, address, ret_addr=end, prototype="int f(void *)")
    state.memory.store(address, words)
    state.libc.max_variable_size = LARGEST_BLOCK
    search = project.factory.simulation_manager(state)
    while search.active:
        search.explore(find=end)
        for path in search.found:
            if path.satisfiable(extra_constraints=[path.regs.eax == 1]):
                path.add_constraints(path.regs.eax == 1)
                Path(found).write_bytes(path.solver.eval(words, cast_to=bytes))
                finish("reached")
        search.drop(stash="found")
    finish("error" if search.errored else "exhausted")


if __name__ == "__main__":
    main(*sys.argv[1:])

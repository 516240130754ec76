"""Tells whether a mutant changes behaviour, without heapwright: see drivers/driver.h."""

import hashlib
import os
import subprocess
from enum import Enum

from .mutant import HEADERS, Copy
from .upstream import SetupError

# CPU seconds. The originals take less than one.
LIMIT = 2


class Change(Enum):
    BROKEN = "does not compile"
    IDENTICAL = "identical code"
    UNSEEN = "same to the driver"
    SEEN = "differs"


class Driver:
    """Made while the copy holds the original, to which it compares what the copy holds later."""

    def __init__(self, copy: Copy) -> None:
        self.copy = copy
        self.code = self.build()
        self.result = self.run() if self.code else None
        if self.result is None:
            raise SetupError(f"drivers/{copy.entry.name}.c fails on the original code")

    def build(self) -> str | None:
        """The digest of the machine code."""
        entry, folder = self.copy.entry, self.copy.folder
        options = "-O1 -fwhole-program -fsanitize=address -Werror=implicit-function-declaration"
        command = f"gcc {options} -I{HEADERS} drivers/{entry.name}.c -o driver {entry.flags}"
        if subprocess.run(command, shell=True, cwd=folder, capture_output=True).returncode != 0:
            return None
        return hashlib.sha256((folder / "driver").read_bytes()).hexdigest()

    def run(self) -> bytes | None:
        """What it prints, unless it crashes, leaks or hangs."""
        done = subprocess.run(
            ["prlimit", f"--cpu={LIMIT}", "--core=0", "./driver"],
            cwd=self.copy.folder,
            capture_output=True,
            env=os.environ | {"G_SLICE": "always-malloc", "ASAN_OPTIONS": "symbolize=0"},
        )
        return done.stdout if done.returncode == 0 else None

    def compare(self) -> Change:
        code = self.build()
        if code is None:
            return Change.BROKEN
        if code == self.code:
            return Change.IDENTICAL
        return Change.UNSEEN if self.run() == self.result else Change.SEEN

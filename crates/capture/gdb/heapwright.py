"""heapwright's commands for gdb. Load this file with `source`, and see `help heapwright`."""

import os
import struct
import subprocess
import tempfile

import gdb  # type: ignore[import-not-found]

PROGRAM = "heapwright"
COMMANDS = ("check", "view", "learn")

SEGMENT = struct.Struct("<IIQQQQQQ")
LOAD, READABLE, MAX_SEGMENTS = 1, 4, 0xFFFE
TABLE_OFFSET, TABLE_LENGTH = 32, 56


def write_core(path: str) -> None:
    """A core of the stopped program."""
    gdb.execute(f"generate-core-file {path}", to_string=True)
    inferior = gdb.selected_inferior()
    if getattr(getattr(inferior, "connection", None), "type", "native") == "native":
        list_omitted_memory(path, inferior.pid)


def list_omitted_memory(path: str, pid: int) -> None:
    """Adds an empty segment for each mapping that gdb left out, as the kernel would have.

    Without one, a pointer to that memory would look like a pointer to nothing.
    """
    with open(path, "r+b") as core, open(f"/proc/{pid}/maps", "rb") as maps:
        header = core.read(64)
        core.seek(struct.unpack_from("<Q", header, TABLE_OFFSET)[0])
        table = core.read(struct.unpack_from("<H", header, TABLE_LENGTH)[0] * SEGMENT.size)
        dumped = {segment[3] for segment in SEGMENT.iter_unpack(table) if segment[0] == LOAD}
        for span, access, *_ in map(bytes.split, maps):
            start, end = (int(bound, 16) for bound in span.split(b"-"))
            if access.startswith(b"r") and start not in dumped:
                table += SEGMENT.pack(LOAD, READABLE, 0, start, 0, 0, end - start, 1)
        if len(table) <= MAX_SEGMENTS * SEGMENT.size:
            offset = core.seek(-core.seek(0, os.SEEK_END) % 8, os.SEEK_END)
            core.write(table)
            core.seek(TABLE_OFFSET)
            core.write(struct.pack("<Q", offset))
            core.seek(TABLE_LENGTH)
            core.write(struct.pack("<H", len(table) // SEGMENT.size))


class Heapwright(gdb.Command):  # type: ignore[misc]
    """Run heapwright on the stopped program: heapwright check SHAPE [--root EXPR]...

    The options are those of the command line, without --heap and --exe.
    Afterwards $heapwright holds the exit code: 0 holds, 1 violated, 2 bad input, 3 inconclusive.
    """

    def __init__(self) -> None:
        super().__init__("heapwright", gdb.COMMAND_DATA, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        words = gdb.string_to_argv(argument)
        if not words or words[0] not in COMMANDS:
            raise gdb.GdbError("usage: heapwright check SHAPE [--root EXPR]...")
        if gdb.selected_thread() is None:
            raise gdb.GdbError("The program is not being run.")
        with tempfile.TemporaryDirectory(prefix="heapwright-") as folder:
            core = os.path.join(folder, "core")
            write_core(core)
            line = [PROGRAM, *words, "--heap", core, "--exe", gdb.current_progspace().filename]
            try:
                ran = subprocess.run(line, capture_output=True, errors="replace", check=False)
            except OSError as cause:
                raise gdb.GdbError(f"cannot run {PROGRAM}: {cause.strerror}") from None
        gdb.write(ran.stderr + ran.stdout)
        gdb.set_convenience_variable("heapwright", ran.returncode)


Heapwright()

"""heapwright's commands for gdb. Load this file with `source`, and see `help heapwright`."""

import os
import struct
import subprocess
import tempfile
from typing import BinaryIO, NamedTuple

import gdb  # type: ignore[import-untyped]

PROGRAM = "heapwright"
COMMANDS = ("check", "view", "learn")

PAGE, CHUNK, MAX_SEGMENTS = 4096, 1 << 20, 0xFFFE
HEADER, SEGMENT = struct.Struct("<16sHHIQQQIHHHHHH"), struct.Struct("<IIQQQQQQ")
ET_CORE, EM_X86_64, PT_LOAD, PT_NOTE = 4, 62, 1, 4
NT_PRSTATUS, NT_AUXV, NT_FILE = 1, 6, 0x46494C45
# In the kernel's order.
REGISTERS = """r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags
    rsp ss fs_base gs_base ds es fs gs"""


class Mapping(NamedTuple):
    start: int
    end: int
    access: bytes
    offset: int
    path: bytes
    facts: dict[bytes, list[bytes]]

    def is_touched(self) -> bool:
        return any(self.facts.get(key, [b"0"])[0] != b"0" for key in (b"Anonymous:", b"Swap:"))

    def kept(self) -> int:
        """How many bytes the core holds. Of a constant file, the first page says which it is."""
        if b"r" not in self.access or {b"dd", b"io", b"pf"} & set(self.facts.get(b"VmFlags:", [])):
            return 0
        if b"w" in self.access or self.is_touched() or not self.path.startswith(b"/"):
            return self.end - self.start
        return PAGE if self.offset == 0 else 0

    def flags(self) -> int:
        return sum(
            bit for bit, letter in ((4, b"r"), (2, b"w"), (1, b"x")) if letter in self.access
        )


def write_core(path: str) -> None:
    """A core of the stopped program.

    gdb's own would copy memory that is only reserved, of which a sanitizer has terabytes, and
    would not list what it leaves out. It serves for remote programs and other processors.
    """
    inferior = gdb.selected_inferior()
    is_local = getattr(getattr(inferior, "connection", None), "type", "native") == "native"
    is_known = inferior.architecture().name() == "i386:x86-64"
    mappings = read_mappings(inferior.pid) if is_local and is_known else []
    if not 0 < len(mappings) < MAX_SEGMENTS:
        gdb.execute(f"generate-core-file {path}", to_string=True)
        return
    with open(f"/proc/{inferior.pid}/auxv", "rb") as auxv:
        notes = thread_notes() + note(NT_AUXV, auxv.read()) + file_note(mappings)
    offset = HEADER.size + SEGMENT.size * (len(mappings) + 1)
    table = [SEGMENT.pack(PT_NOTE, 0, offset, 0, 0, len(notes), 0, 4)]
    offset += len(notes) + -(offset + len(notes)) % PAGE
    private = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(private, "wb") as core, open(f"/proc/{inferior.pid}/mem", "rb", 0) as memory:
        for each in mappings:
            kept, size = copy(memory, each, core, offset), each.end - each.start
            table.append(
                SEGMENT.pack(PT_LOAD, each.flags(), offset, each.start, 0, kept, size, PAGE)
            )
            offset += kept
        core.truncate(offset)
        core.seek(0)
        sizes = (HEADER.size, SEGMENT.size, len(table), 0, 0, 0)
        core.write(
            HEADER.pack(b"\x7fELF\2\1\1", ET_CORE, EM_X86_64, 1, 0, HEADER.size, 0, 0, *sizes)
        )
        core.write(b"".join(table) + notes)


def read_mappings(pid: int) -> list[Mapping]:
    mappings: list[Mapping] = []
    with open(f"/proc/{pid}/smaps", "rb") as lines:
        for line in lines:
            first, *rest = line.split()
            if first.endswith(b":"):
                mappings[-1].facts[first] = rest
            else:
                start, end = (int(bound, 16) for bound in first.split(b"-"))
                path = b"".join(line.rstrip(b"\n").split(None, 5)[5:])
                mappings.append(Mapping(start, end, rest[0], int(rest[1], 16), path, {}))
    return mappings


def copy(memory: BinaryIO, mapping: Mapping, core: BinaryIO, offset: int) -> int:
    """Gives the number of bytes that the core then holds. Zeros are left as holes in the file."""
    kept, done = mapping.kept(), 0
    if not mapping.path and not mapping.is_touched():
        return kept
    while done < kept:
        try:
            data = os.pread(memory.fileno(), min(CHUNK, kept - done), mapping.start + done)
        except (OSError, OverflowError):
            break
        if not data:
            break
        if data != bytes(len(data)):
            core.seek(offset + done)
            core.write(data)
        done += len(data)
    return done


def note(kind: int, data: bytes) -> bytes:
    return struct.pack("<III8s", 5, len(data), kind, b"CORE") + data + bytes(-len(data) % 4)


def thread_notes() -> bytes:
    """The selected thread comes first."""
    selected, frame, notes = gdb.selected_thread(), gdb.selected_frame(), b""
    for thread in sorted(gdb.selected_inferior().threads(), key=lambda t: (t != selected, t.num)):
        thread.switch()
        values = (int(gdb.newest_frame().read_register(name)) % 2**64 for name in REGISTERS.split())
        notes += note(NT_PRSTATUS, struct.pack("<32xI76x27Q8x", thread.ptid[1], *values))
    selected.switch()
    frame.select()
    return notes


def file_note(mappings: list[Mapping]) -> bytes:
    files = [each for each in mappings if each.path.startswith(b"/")]
    rows = b"".join(
        struct.pack("<QQQ", each.start, each.end, each.offset // PAGE) for each in files
    )
    paths = b"".join(each.path + b"\0" for each in files)
    return note(NT_FILE, struct.pack("<QQ", len(files), PAGE) + rows + paths)


class Heapwright(gdb.Command):  # type: ignore[misc]
    """Run heapwright on the stopped program.

    heapwright check SHAPE [--root EXPR]...
    heapwright view [SHAPE] [--root EXPR]... [-o FILE]

    The options are those of the command line, without --heap and --exe.
    Afterwards $heapwright holds the exit code: 0 holds, 1 violated, 2 bad input, 3 inconclusive.
    """

    def __init__(self) -> None:
        super().__init__("heapwright", gdb.COMMAND_DATA, gdb.COMPLETE_FILENAME)

    def invoke(self, argument: str, _from_tty: bool) -> None:
        self.dont_repeat()
        words = gdb.string_to_argv(argument)
        if not words or words[0] not in COMMANDS:
            raise gdb.GdbError("usage: heapwright check|view [SHAPE] [--root EXPR]...")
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

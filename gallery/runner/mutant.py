"""An entry's mutants, and a scratch copy of the gallery to put one in."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .entries import Entry
from .mutation import Mutation, mutations
from .upstream import GALLERY, UPSTREAM, SetupError

# In a scratch copy, installed headers are overridden from this folder.
HEADERS = "headers"


@dataclass(frozen=True)
class Mutant:
    file: str
    function: str
    source: str
    mutation: Mutation

    @property
    def name(self) -> str:
        """Says where and how, without quoting the library."""
        start = self.mutation.start
        line = self.source.count("\n", 0, start) + 1
        column = start - self.source.rfind("\n", 0, start)
        return f"{Path(self.file).name}:{line}:{column}:{self.mutation.operator}"

    @property
    def text(self) -> str:
        return self.mutation.apply(self.source)


def mutants_of(entry: Entry) -> list[Mutant]:
    folder = UPSTREAM / entry.package.folder if entry.package else Path("/usr/include")
    mutants = []
    for file, functions in entry.code.items():
        try:
            source = (folder / file).read_text()
        except OSError as error:
            raise SetupError(f"cannot read {folder / file}: {error.strerror}") from error
        for function in functions.split():
            found = mutations(source, function)
            if not found:
                raise SetupError(f"this version of {folder / file} does not define {function}")
            mutants += [Mutant(file, function, source, mutation) for mutation in found]
    return mutants


def fault_of(entry: Entry) -> Mutant | None:
    if entry.fault is None:
        return None
    function, index = entry.fault
    inside = (mutant for mutant in mutants_of(entry) if mutant.function == function)
    return [mutant for mutant in inside if mutant.mutation.operator == "delete"][index]


@dataclass(frozen=True)
class Copy:
    entry: Entry
    folder: Path

    @contextmanager
    def holding(self, mutant: Mutant) -> Iterator[None]:
        package = self.entry.package
        path = self.folder / (f"upstream/{package.folder}" if package else HEADERS) / mutant.file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(mutant.text)
        try:
            yield
        finally:
            path.write_text(mutant.source)


@contextmanager
def copy_of(entry: Entry) -> Iterator[Copy]:
    with tempfile.TemporaryDirectory(prefix="gallery-") as scratch:
        folder = Path(scratch) / "gallery"
        shutil.copytree(GALLERY, folder, ignore=shutil.ignore_patterns("upstream", "runner"))
        if entry.package:
            name = entry.package.folder
            shutil.copytree(UPSTREAM / name, folder / "upstream" / name)
        yield Copy(entry, folder)

"""Unpacks Debian's source packages into gallery/upstream, without needing root."""

import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

GALLERY = Path(__file__).resolve().parent.parent
UPSTREAM = GALLERY / "upstream"


class SetupError(Exception):
    """Something that the gallery needs could not be fetched or built."""


@dataclass(frozen=True)
class Package:
    """The authors' own archive is used, without Debian's patches."""

    name: str
    folder: str
    members: tuple[str, ...]
    configure: tuple[str, ...] = ()


def output_of(command: list[str], folder: Path) -> str:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise SetupError(f"`{' '.join(command)}` failed:\n{done.stderr.strip()}")
    return done.stdout


def private_apt(scratch: Path) -> list[str]:
    """An apt-get that knows the sources of this system's Debian release, from its own mirror."""
    line = "deb-src $(REPO_URI) $(RELEASE) main"
    filters = ["Origin: Debian", "Identifier: Packages", "Component: main"]
    targets = output_of(["apt-get", "indextargets", "--format", line, *filters], scratch)
    # Suites such as bookworm-security add patches, which are not wanted.
    lines = {target for target in targets.splitlines() if "-" not in target.split()[2]}
    if not lines:
        raise SetupError("apt knows no Debian mirror; run `apt-get update`, or use --installed")
    (scratch / "sources.list").write_text("\n".join(lines) + "\n")
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "none").mkdir()
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "none",
        "State::Lists": "lists",
        "Cache": ".",
    }
    apt = ["apt-get", "-qq", *(f"-oDir::{key}={scratch / name}" for key, name in places.items())]
    output_of([*apt, "update"], scratch)
    return apt


def unpack(package: Package, apt: list[str], scratch: Path) -> None:
    output_of([*apt, "source", "--download-only", package.name], scratch)
    archives = scratch.glob(f"{package.name}_*.orig.tar.*")
    archive = next(path for path in archives if path.suffix != ".asc")
    tree = scratch / f"{package.folder}.tree"
    tree.mkdir()
    members = [f"*/{member}" for member in package.members]
    options = ["--strip-components=1", "--wildcards", "--no-wildcards-match-slash"]
    output_of(["tar", "xf", str(archive), *options, *members], tree)
    if package.configure:
        output_of(list(package.configure), tree)
    shutil.move(tree, UPSTREAM / package.folder)


def fetch(packages: set[Package]) -> None:
    """Fetches those that are missing. A folder appears only when it is complete."""
    missing = [package for package in packages if not (UPSTREAM / package.folder).exists()]
    if not missing:
        return
    UPSTREAM.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=UPSTREAM) as scratch:
        apt = private_apt(Path(scratch))
        for package in sorted(missing, key=lambda package: package.name):
            print(f"fetching {package.name}", flush=True)
            unpack(package, apt, Path(scratch))

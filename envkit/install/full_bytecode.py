"""Compile all of a prefix's Python code, for an environment that cannot write its own bytecode later.

The bytecode goes by each source's hash and not its time, and the same sources always give the same bytes.
"""

import hashlib
import os
import tempfile
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from envkit import cache_layout, parallel, processes, progress
from envkit.errors import EnvkitError, disk_error
from envkit.files import remove_file
from envkit.install import layout
from envkit.install.contents import Owner, contents_of
from envkit.lock.model import Lock
from envkit.targets import facts
from envkit.targets.resources import usable_processors

_JOB = Path(__file__).parents[1] / "jobs" / "compile_bytecode.py"
_FILES_PER_BATCH = 400
_FIRST_PYTHON = (3, 7)
"""Earlier ones have no bytecode that goes by a hash."""


def compile_all(cache: Path, lock: Lock, prefix: Path, *, is_read_only: bool) -> None:
    """Give every module its bytecode. In a prefix that is read-only, Python need not check it again."""
    (prefix / layout.CACHE_ENTRIES).unlink(missing_ok=True)  # nothing is left to add to the cache
    python = lock.find("python", "conda")
    if not python or facts.numbers(python.version) < _FIRST_PYTHON:
        return
    mode = "UNCHECKED_HASH" if is_read_only else "CHECKED_HASH"
    folder = cache / cache_layout.FULL_BYTECODE
    folder.mkdir(exist_ok=True)
    batches = _batches(prefix)
    with progress.task("Compiling bytecode", sum(map(len, batches)), "files") as advance:

        def place(sources: list[str]) -> None:
            archive = folder / _key(prefix, sources, f"{python.sha256} {mode}")
            if not _is_intact(archive):
                _compile(prefix, sources, mode, archive)
            _extract(archive, prefix)
            advance(len(sources))

        parallel.each(place, batches, usable_processors())


def _batches(prefix: Path) -> list[list[str]]:
    """Return the paths of the modules in batches, each from one package.

    Python's output depends on what it has compiled before, so no package may share a process with another.
    """
    owners = {file.path: owner for owner, files in contents_of(prefix).items() for file in files}
    grouped: dict[Owner | None, list[str]] = defaultdict(list)
    for path in sorted(layout.site_packages(prefix).parent.rglob("*.py")):
        name = path.relative_to(prefix).as_posix()
        if path.is_file():
            grouped[owners.get(name)].append(name)
    return [
        names[start : start + _FILES_PER_BATCH]
        for names in grouped.values()
        for start in range(0, len(names), _FILES_PER_BATCH)
    ]


def _key(prefix: Path, sources: list[str], setting: str) -> str:
    digest = hashlib.sha256(setting.encode())
    for name in sources:
        digest.update(os.fsencode(name) + hashlib.sha256((prefix / name).read_bytes()).digest())
    return digest.hexdigest()[:32]


def _is_intact(archive: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as opened:
        os.utime(archive)  # tells `clean` when it was last used
        return opened.testzip() is None
    return False


def _compile(prefix: Path, sources: list[str], mode: str, archive: Path) -> None:
    """Compile the sources with the prefix's Python, into a new archive."""
    environ = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    with tempfile.TemporaryDirectory(prefix=".bytecode-", dir=archive.parents[1]) as scratch:
        listing, written = Path(scratch, "sources"), Path(scratch, "bytecode")
        listing.write_bytes(b"\0".join(map(os.fsencode, sources)))
        with listing.open("rb") as names:
            done = processes.run(
                [layout.python_in(prefix), "-B", "-S", _JOB, written, mode],
                cwd=prefix,
                env=environ | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"},
                stdin=names,
            )
        if done.returncode:
            why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            hint = "Check that the environment's Python starts on this machine."
            raise disk_error(why) or EnvkitError("the bytecode cannot be compiled", why, hint)
        written.replace(archive)


def _extract(archive: Path, prefix: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        for name in opened.namelist():
            path = prefix / name
            path.parent.mkdir(exist_ok=True)
            if path.exists():
                remove_file(path)  # it may be a link into the cache
            path.write_bytes(opened.read(name))

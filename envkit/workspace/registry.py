"""Record the projects that use the cache, so that `clean` in one project keeps the files of the others.

Nightly builds vanish from their index, so the cache may hold the last copy of one. The names of those that a
project has locked are recorded too, for the times when `clean` cannot read the project.
"""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from envkit import cache_layout, settings
from envkit.files import write_atomically

NIGHTLY_WHEEL = r"[^/ ]*(\.dev[0-9]{8}|(\+|%2B)git)[^/ ]*\.whl"
"""Matches the file name of a nightly, or of the triton built for one. git reads this pattern too."""
_NIGHTLIES_SUFFIX = ".nightlies"


def remember(root: Path) -> None:
    """Record that the project uses the cache, and add the nightlies that its locks name now."""
    record = _record_of(root)
    with suppress(OSError):  # a command that needs the cache will report the fault
        record.parent.mkdir(exist_ok=True)
        if not record.exists() or record.read_bytes() != bytes(root):
            write_atomically(record, bytes(root))
        recorded = recorded_nightlies(root)
        nightlies = locked_nightlies(root).union(recorded or ())
        if nightlies != recorded:
            write_atomically(record.with_suffix(_NIGHTLIES_SUFFIX), "\n".join(sorted(nightlies)))


def projects() -> list[Path]:
    """Return the folder of every project that has used the cache, whether or not it still exists."""
    records = (settings.cache_dir() / cache_layout.PROJECTS).glob("?" * 8)
    roots = [record.read_bytes() for record in records if record.is_file()]
    return [Path(os.fsdecode(root)) for root in roots if root and b"\0" not in root]


def recorded_nightlies(root: Path) -> set[str] | None:
    """Return the file name of every nightly that the project has locked, or None if there is no record."""
    try:
        return set(_record_of(root).with_suffix(_NIGHTLIES_SUFFIX).read_text("utf-8", "replace").split())
    except OSError:
        return None


def locked_nightlies(root: Path) -> set[str]:
    """Return the nightlies in the project's lock files. They are read as text, so a damaged lock counts."""
    locks = [path for path in root.glob("lockfiles/*.yml") if path.is_file()]
    return nightlies_in("\n".join(path.read_text("utf-8", "replace") for path in locks))


def nightlies_in(text: str) -> set[str]:
    """Return the file names of the nightly wheels whose URLs are in the text."""
    lines = [line for line in text.splitlines() if ".whl" in line and (".dev" in line or "git" in line)]
    matches = (re.search(NIGHTLY_WHEEL, line) for line in lines)
    return {match[0].replace("%2B", "+") for match in matches if match}


def _record_of(root: Path) -> Path:
    return settings.cache_dir() / cache_layout.PROJECTS / f"{zlib.crc32(bytes(root)):08x}"

"""Guard a prefix's files against edits: make the shared ones read-only, and record each one's size and time.

A hard-linked file is the same file in the cache and in every environment that has it, so an edit would
change them all. Read-only files stop most edits, and the snapshot shows cheaply which files may have had one.
"""

import json
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from envkit.files import WRITE_BITS, read_versioned_json, replacing
from envkit.install.layout import SNAPSHOT

FORMAT = 1
_NANOSECONDS = 10**9

Snapshot = dict[str, Sequence[int]]
"""Each file's size and modification time in nanoseconds, by its path from the prefix."""


def take(prefix: Path, paths: Iterable[str], *, protect: bool) -> Snapshot:
    """Return a snapshot of those of the paths that exist. With `protect`, make shared files read-only."""
    base = f"{prefix}/"
    snapshot: Snapshot = {}
    for path in paths:
        try:
            status = os.lstat(base + path)
        except OSError:
            continue
        snapshot[path] = status.st_size, status.st_mtime_ns
        if protect and status.st_nlink > 1 and status.st_mode & WRITE_BITS and stat.S_ISREG(status.st_mode):
            with suppress(PermissionError):  # on a shared cache, another user may own it
                os.chmod(base + path, status.st_mode & ~WRITE_BITS)  # noqa: PTH101 (Path is slower)
    return snapshot


def differences(prefix: Path, before: Snapshot) -> set[str]:
    """Return the paths that are gone, or have another size or time."""
    base = f"{prefix}/"
    differing = set()
    for path, (size, time) in before.items():
        try:
            status = os.lstat(base + path)
        except OSError:
            differing.add(path)
            continue
        # tar and container images keep a file's time only to the second.
        if status.st_size != size or status.st_mtime_ns not in (time, time - time % _NANOSECONDS):
            differing.add(path)
    return differing


def write(prefix: Path, snapshot: Snapshot) -> None:
    with replacing(prefix / SNAPSHOT) as temporary:
        temporary.write_text(json.dumps({"format": FORMAT, "files": snapshot}))


def read(prefix: Path) -> Snapshot | None:
    """Return the stored snapshot, or None if it is absent or damaged."""
    record = read_versioned_json(prefix / SNAPSHOT, FORMAT) or {}
    try:
        files: Snapshot = record["files"]
        return files if all(type(size) is type(time) is int for size, time in files.values()) else None
    except (KeyError, AttributeError, TypeError, ValueError):
        return None

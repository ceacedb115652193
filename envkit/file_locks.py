"""Locks between processes. `run` imports this module, so filelock is imported only when one is taken."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envkit import progress

_PATIENCE = 0.2
"""Seconds of waiting for a lock that are not worth a message."""


@contextmanager
def exclusively(path: Path, waiting: str) -> Iterator[None]:
    """Hold a lock that the system drops when the process ends, however it ends.

    If another holds it, `waiting` is said, with who that is.
    """
    import platform

    from filelock import FileLock, Timeout

    lock, note = FileLock(path), path.with_suffix(".holder")
    try:
        lock.acquire(timeout=_PATIENCE)
    except Timeout:
        holder = holder_of(path)
        progress.say(waiting.removesuffix("...") + (f" ({holder})..." if holder else "..."))
        lock.acquire()
    try:
        with suppress(OSError):
            note.write_text(
                f"process {os.getpid()} on {platform.node()}, in {Path.cwd()}", "utf-8", "replace"
            )
        yield
    finally:
        with suppress(OSError):
            note.unlink()
        lock.release()


def holder_of(path: Path) -> str | None:
    """Who is inside `exclusively` for this path, in words."""
    try:
        return path.with_suffix(".holder").read_text("utf-8", "replace")
    except OSError:
        return None


def is_held(path: Path) -> bool:
    """Whether anyone is inside `exclusively` for this path."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True

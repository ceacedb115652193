"""Locks between processes. `run` imports this module, so filelock is imported only when one is taken."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from envkit import progress

_SILENT_WAIT = 0.2
"""The seconds to wait for a lock before telling the user."""
_of_threads: dict[Path, threading.Lock] = {}


@contextmanager
def exclusively(path: Path, waiting: str) -> Iterator[None]:
    """Hold a lock that the system drops when the process ends, however it ends.

    If another process holds it, the message `waiting` is shown, with a description of that process.
    The threads of this process take turns in silence.
    """
    with _of_threads.setdefault(path, threading.Lock()), _among_processes(path, waiting):
        yield


@contextmanager
def _among_processes(path: Path, waiting: str) -> Iterator[None]:
    import platform

    from filelock import FileLock, Timeout

    lock = FileLock(path)
    holder_file = path.with_suffix(".holder")
    try:
        lock.acquire(timeout=_SILENT_WAIT)
    except Timeout:
        holder = holder_of(path)
        progress.say(waiting.removesuffix("...") + (f" ({holder})..." if holder else "..."))
        lock.acquire()
    try:
        with suppress(OSError):
            description = f"process {os.getpid()} on {platform.node()}, in {Path.cwd()}"
            holder_file.write_text(description, "utf-8", "replace")
        yield
    finally:
        with suppress(OSError):
            holder_file.unlink()
        lock.release()


def holder_of(path: Path) -> str | None:
    """Describe the process that holds this lock, or return None if none has said that it does."""
    try:
        return path.with_suffix(".holder").read_text("utf-8", "replace")
    except OSError:
        return None


def is_held(path: Path) -> bool:
    """Return whether any process holds this lock."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True

"""Mark a prefix while a job on this machine runs in it, so that `clean` spares it."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from envkit.install.layout import IN_USE


def hold(prefix: Path) -> None:
    """Mark the prefix as in use for as long as this process, or any that it starts, lives."""
    with suppress(OSError):  # some cluster file systems have no locks
        descriptor = os.open(prefix / IN_USE, os.O_RDONLY)
        if sys.platform != "win32":
            import fcntl

            os.set_inheritable(descriptor, True)
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)


def is_in_use(prefix: Path) -> bool:
    """Return whether a process on this machine holds the prefix."""
    path = prefix / IN_USE
    try:
        if sys.platform == "win32":
            # Windows will not rename a file that any process has open.
            path.rename(path.with_suffix(".free")).rename(path)
        else:
            import fcntl

            with path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return True
    except OSError:
        pass
    return False

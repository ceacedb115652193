"""Mark a prefix while a job on this machine runs in it, so that `clean` spares it."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from envkit.install.layout import IN_USE


def hold(prefix: Path) -> None:
    """Mark the prefix as in use for as long as this process, or any that it starts, lives."""
    with suppress(OSError):  # some cluster file systems have no locks
        descriptor = os.open(prefix / IN_USE, os.O_RDONLY)
        if sys.platform != "win32":
            import fcntl

            os.set_inheritable(descriptor, True)
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def is_in_use(prefix: Path) -> bool:
    """Return whether a process on this machine holds the prefix."""
    with unused(prefix) as is_unused:
        return not is_unused


@contextmanager
def unused(prefix: Path) -> Iterator[bool]:
    """Yield whether no process on this machine holds the prefix. If so, `hold` waits for the block to end."""
    path, is_unused = prefix / IN_USE, True
    with ExitStack() as held:
        try:
            if sys.platform == "win32":
                # Windows will not rename a file that any process has open.
                path.rename(path.with_suffix(".free")).rename(path)
            else:
                import fcntl

                fcntl.flock(held.enter_context(path.open("r+b")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            is_unused = False
        except OSError:
            pass
        yield is_unused

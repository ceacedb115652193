"""Mark a prefix as used, so that envkit neither removes nor updates it. `workspace/use.py` reads the marks.

A job holds a lock on a file, which other machines may be unable to see. So it also leaves a file with its
machine's name. A shell cannot hold a lock, and leaves a file called MACHINE@PROCESS.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from envkit.install.layout import IN_USE, USE_MARKS


def this_machine() -> str:
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    return os.uname().nodename


def start_recording(prefix: Path) -> None:
    """Make the folder of marks. Everyone who can run the prefix's Python must be able to leave one."""
    (prefix / USE_MARKS).mkdir(exist_ok=True)
    with suppress(OSError):  # some disks have no modes
        (prefix / USE_MARKS).chmod(0o1777)


def mark_shell(prefix: Path, leaving: Path | None) -> None:
    """Record that the calling shell enters the prefix, and no longer starts programs in `leaving`."""
    shell = f"@{os.getppid()}"
    _mark(prefix, shell)
    if leaving and _mark(leaving):  # what the shell started there may still run
        with suppress(OSError):
            (leaving / USE_MARKS / f"{this_machine()}{shell}").unlink()


def _mark(prefix: Path, ending: str = "") -> bool:
    """Leave a mark, and return whether that succeeded. An image, for one, has no folder for them."""
    with suppress(OSError):
        (prefix / USE_MARKS / f"{this_machine()}{ending}").touch()
        return True
    return False


def hold(prefix: Path) -> None:
    """Mark the prefix as in use for as long as this process, or any that it starts, lives."""
    with suppress(OSError):  # some cluster file systems have no locks
        descriptor = os.open(prefix / IN_USE, os.O_RDONLY)
        if sys.platform != "win32":
            import fcntl

            os.set_inheritable(descriptor, True)
            fcntl.flock(descriptor, fcntl.LOCK_SH)
    _mark(prefix)


def is_in_use(prefix: Path) -> bool:
    """Return whether a process on this machine holds the prefix."""
    with unused(prefix) as is_unused:
        return is_unused is False


@contextmanager
def unused(prefix: Path) -> Iterator[bool | None]:
    """Yield whether no process on this machine holds the prefix, or None if the disk cannot tell.

    If none does, `hold` waits for the block to end.
    """
    path = prefix / IN_USE
    with ExitStack() as held:
        is_unused: bool | None = True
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
            is_unused = None
        yield is_unused

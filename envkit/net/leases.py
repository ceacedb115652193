"""Keep `clean` from running while another command uses the cache.

Take a lease before a project's own lock, or two commands could wait for each other.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from envkit import cache_layout
from envkit.file_locks import exclusively, holder_of, is_held

_CLEANING = "Waiting for the cache to be cleaned"
_THIS_PROCESS = os.urandom(6).hex()
"""Identifies this process. A process id is not enough, because several hosts may share a cache."""


@contextmanager
def using(cache: Path) -> Iterator[None]:
    """Hold a lease on the cache during the block. Any number of commands may hold one at once."""
    lease = cache / cache_layout.LEASES / f"{_THIS_PROCESS}-{os.urandom(3).hex()}.lock"
    with ExitStack() as held:
        with exclusively(_gate(cache), _CLEANING):
            held.callback(lease.unlink, missing_ok=True)
            held.enter_context(exclusively(lease, ""))
        yield


@contextmanager
def alone(cache: Path) -> Iterator[None]:
    """Wait until no command holds a lease, and let none take one during the block."""
    folder = cache / cache_layout.LEASES
    while True:
        with exclusively(_gate(cache), _CLEANING):
            lease = next(filter(is_held, folder.glob("*.lock")), None)
            if not lease:
                for stale in folder.glob("*"):
                    stale.unlink(missing_ok=True)
                yield
                return
        # Wait outside the gate, so that one slow command does not hold up all that start after it.
        with exclusively(lease, "Waiting for another envkit that is using the cache"):
            pass


def other_users(cache: Path) -> list[str]:
    """Describe the other processes that hold a lease now."""
    leases = [path.with_suffix(".lock") for path in (cache / cache_layout.LEASES).glob("*.holder")]
    held = [lease for lease in leases if not lease.name.startswith(_THIS_PROCESS) and is_held(lease)]
    return sorted(set(filter(None, map(holder_of, held))))


def _gate(cache: Path) -> Path:
    """Return the lock that a command holds briefly to take a lease, and that `clean` holds throughout."""
    return cache / f"{cache_layout.LEASES}.lock"

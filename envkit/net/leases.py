"""Keep `clean` and the commands that use the cache apart. Take either before a project's own lock."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from envkit.file_locks import exclusively, holder_of, is_held

_CLEANING = "Waiting for the cache to be cleaned"
_THIS_PROCESS = os.urandom(6).hex()
"""A process id would not do: hosts share a cache."""


@contextmanager
def using(cache: Path) -> Iterator[None]:
    """Any number of commands may use it at once."""
    lease = cache / "leases" / f"{_THIS_PROCESS}-{os.urandom(3).hex()}.lock"
    with ExitStack() as held:
        with exclusively(_gate(cache), _CLEANING):
            held.callback(lease.unlink, missing_ok=True)
            held.enter_context(exclusively(lease, ""))
        yield


@contextmanager
def alone(cache: Path) -> Iterator[None]:
    """It waits outside the gate, so that one slow command does not hold up all that start after it."""
    while True:
        with exclusively(_gate(cache), _CLEANING):
            if not (lease := next(filter(is_held, cache.glob("leases/*.lock")), None)):
                for stale in cache.glob("leases/*"):
                    stale.unlink(missing_ok=True)
                yield
                return
        with exclusively(lease, "Waiting for another envkit that is using the cache"):
            pass


def other_users(cache: Path) -> list[str]:
    """Who else is using it now, in words."""
    leases = (lease for lease in cache.glob("leases/*.holder") if not lease.name.startswith(_THIS_PROCESS))
    held = (lease for lease in leases if is_held(lease.with_suffix(".lock")))
    return sorted(set(filter(None, map(holder_of, held))))


def _gate(cache: Path) -> Path:
    return cache / "leases.lock"

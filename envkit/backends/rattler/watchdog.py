"""Wait for rattler, which has no time-out for silence and must not be running when Python exits."""

import asyncio
import atexit
import os
import threading
import time
from collections.abc import Coroutine
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from envkit import settings

T = TypeVar("T")
_POLL_SECONDS = 0.05
_SECONDS_TO_CANCEL = 1
_exiting = threading.Event()
_failures: list[Exception] = []
_waiting: set[threading.Event] = set()


class StalledError(Exception):
    """rattler has neither fetched nor computed anything for the whole time-out."""


def complete(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine as `asyncio.run` does, but never wait for a task whose wake-up a signal cut off."""
    with closing(asyncio.new_event_loop()) as loop:
        try:
            return loop.run_until_complete(work)
        finally:
            if unfinished := asyncio.all_tasks(loop):
                for task in unfinished:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(unfinished, timeout=_SECONDS_TO_CANCEL))


def watched(work: Coroutine[Any, Any, T], cache: Path) -> T:
    """Run one of rattler's coroutines, and raise StalledError if it falls silent.

    `cache` is where it writes.
    """
    done = threading.Event()
    _waiting.add(done)
    try:
        return complete(_watch(work, cache))
    except Exception as error:
        if "coalesced" not in str(error):
            _failures.append(error)
            raise
        # Of several threads that wait for one fetch, only the first is told why it failed.
        time.sleep(0.2)
        causes = [cause for cause in _failures if isinstance(cause, StalledError | type(error))]
        raise (causes[-1] if causes else error) from None
    finally:
        done.set()
        _waiting.discard(done)


async def _watch(work: Coroutine[Any, Any, T], cache: Path) -> T:
    """Wait for the work as long as bytes reach the cache, or the solver keeps a core busy."""
    task, limit = asyncio.ensure_future(work), settings.timeout()
    since, worked, fetched = time.monotonic(), time.process_time(), None
    while not _exiting.is_set():
        if (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
            return task.result()
        if time.monotonic() - since < limit / 2:
            continue
        now = _cached_bytes(cache)
        if now != fetched or time.process_time() - worked > limit / 4:
            since, worked, fetched = time.monotonic(), time.process_time(), now
        elif time.monotonic() - since > limit:
            raise StalledError(f"It stalled: nothing came for {limit:.0f} s (ENVKIT_TIMEOUT).")
    raise asyncio.CancelledError


def _cached_bytes(cache: Path) -> int:
    total = 0
    for folder, _, names in os.walk(cache):
        for name in names:
            with suppress(OSError):
                total += Path(folder, name).stat().st_size
    return total


@atexit.register
def _cancel_all() -> None:
    """End all work before Python exits. rattler's threads abort a process that is shutting down."""
    _exiting.set()
    for done in list(_waiting):
        done.wait(_SECONDS_TO_CANCEL)

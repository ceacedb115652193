"""Decide which archive is unpacked next. The largest goes first, or it would end up running alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_MOST_WITH_MUCH_MEMORY = 2


class Unpacking(NamedTuple):
    size: int
    needs_much_memory: bool
    """Whether its decompressor may take up to 128 MB, as zstd does for a large conda package."""


class Scheduler:
    """Lets one thread unpack on each core, and limits how many of them use much memory."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._changed = threading.Condition()
        self.waiting: list[Unpacking] = []
        self._running: list[Unpacking] = []

    @contextmanager
    def turn(self, unpacking: Unpacking) -> Iterator[None]:
        """Wait until this unpacking may start, and count it as running during the block."""
        with self._changed:
            self.waiting.append(unpacking)
            self._changed.wait_for(lambda: self._next() == unpacking)
            self.waiting.remove(unpacking)
            self._running.append(unpacking)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(unpacking)
                self._changed.notify_all()

    def _next(self) -> Unpacking | None:
        """Return the largest of the waiting unpackings that may start now."""
        if len(self._running) >= self._cores:
            return None
        has_memory = sum(each.needs_much_memory for each in self._running) < _MOST_WITH_MUCH_MEMORY
        return max((each for each in self.waiting if has_memory or not each.needs_much_memory), default=None)

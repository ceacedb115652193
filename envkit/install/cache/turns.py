"""Which archive is unpacked next: the largest, since one that starts late keeps a single core busy alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

_MOST_WINDOWS = 2


class Archive(NamedTuple):
    size: int
    needs_window: bool
    """Whether its decompressor may hold up to 128 MB."""


class Turns:
    def __init__(self, cores: int) -> None:
        self._cores, self._changed = cores, threading.Condition()
        self.waiting: list[Archive] = []
        self._running: list[Archive] = []

    @contextmanager
    def of(self, archive: Archive) -> Iterator[None]:
        with self._changed:
            self.waiting.append(archive)
            self._changed.wait_for(lambda: self._next() == archive)
            self.waiting.remove(archive)
            self._running.append(archive)
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._running.remove(archive)
                self._changed.notify_all()

    def _next(self) -> Archive | None:
        if len(self._running) >= self._cores:
            return None
        has_window = sum(each.needs_window for each in self._running) < _MOST_WINDOWS
        return max((each for each in self.waiting if has_window or not each.needs_window), default=None)

"""Work on several things at once, in threads that never hold up a Ctrl-C."""

import queue
import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def start(work: Callable[[T], R], items: Iterable[T], workers: int = 8) -> list[Future[R]]:
    """Start the work on each item, and return the futures in order. Cancelling one keeps it from starting."""
    jobs = [(item, Future[R]()) for item in items]
    waiting = queue.SimpleQueue[tuple[T, Future[R]]]()
    for job in jobs:
        waiting.put(job)

    def drain() -> None:
        while True:
            try:
                item, future = waiting.get_nowait()
            except queue.Empty:
                return
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(item))
                except BaseException as error:
                    future.set_exception(error)

    for _ in range(min(workers, len(jobs))):
        threading.Thread(target=drain, daemon=True).start()
    return [future for _, future in jobs]


def each(work: Callable[[T], R], items: Iterable[T], workers: int = 8) -> list[R]:
    """Do the work on each item in parallel, and return the results in order."""
    futures = start(work, items, workers)
    try:
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


class Once:
    """Shares a result among threads. The first to ask for a key starts the work, and all wait for it."""

    def __init__(self) -> None:
        self._futures: dict[Hashable, Future[Any]] = {}
        self._guard = threading.Lock()

    def future(self, key: Hashable, work: Callable[[], R]) -> Future[R]:
        with self._guard:
            if key not in self._futures:
                (self._futures[key],) = start(lambda _: work(), [key])
            return self._futures[key]

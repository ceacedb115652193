"""Let the library report progress without printing. The command line installs the listener."""

from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Advance(Protocol):
    def __call__(self, done: int = 0, *, more: int = 0) -> None:
        """Count `done` units as finished, and `more` units as newly known work."""


def ignore(done: int = 0, *, more: int = 0) -> None:
    pass


class Listener:
    """Receives the library's messages. This one ignores them."""

    def say(self, message: str) -> None:
        pass

    def warn(self, message: str) -> None:
        pass

    def task(self, title: str, total: int, unit: str) -> AbstractContextManager[Advance]:
        return nullcontext(ignore)


_listener = Listener()


def listen(listener: Listener) -> None:
    global _listener
    _listener = listener


def say(message: str) -> None:
    _listener.say(message)


def warn(message: str) -> None:
    _listener.warn(message)


def task(title: str, total: int = 0, unit: str = "steps") -> AbstractContextManager[Advance]:
    """Show a progress bar during the block. With `unit="bytes"` it shows sizes."""
    return _listener.task(title, total, unit)

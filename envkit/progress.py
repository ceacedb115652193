"""Let the library report progress without printing. The command line installs the listener."""

from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Advance(Protocol):
    """A callback that moves a progress bar."""

    def __call__(self, done: int = 0, *, more: int = 0) -> None:
        """Add `done` to the finished count, and `more` to the total."""


def ignore(done: int = 0, *, more: int = 0) -> None:
    """Do nothing. This is the `Advance` for work that shows no bar."""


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
    """Send all later messages to this listener."""
    global _listener
    _listener = listener


def say(message: str) -> None:
    _listener.say(message)


def warn(message: str) -> None:
    _listener.warn(message)


def task(title: str, total: int = 0, unit: str = "steps") -> AbstractContextManager[Advance]:
    """Show a progress bar during the block, and yield its `Advance`. With `unit="bytes"` it shows sizes."""
    return _listener.task(title, total, unit)

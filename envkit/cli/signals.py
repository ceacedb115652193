"""Make Ctrl-C, SIGTERM and SIGHUP stop a command cleanly, wherever Python runs their handler."""

import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from envkit.errors import EnvkitError

_received: signal.Signals | None = None
_is_command_over = False


class StoppedError(EnvkitError):
    def __init__(self) -> None:
        number = _received or signal.SIGINT
        super().__init__("interrupted", f"envkit got {number.name}.", "Run the command again to carry on.")
        self.exit_code = 128 + number


@contextmanager
def stoppable() -> Iterator[None]:
    """Within the block, make each of the signals unwind the stack as Ctrl-C does."""
    global _is_command_over
    try:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _stop)
        yield
    except BaseException:
        if _received:  # the code that it interrupted may have raised an error of its own
            raise StoppedError from None
        raise
    finally:
        _is_command_over = True


def _stop(number: int, _frame: object) -> None:
    """Handle a signal: stop the child programs, and raise KeyboardInterrupt."""
    global _received
    if _is_command_over:
        # Only the answer is left to give. If that blocks, the next signal ends the process.
        signal.signal(number, signal.SIG_DFL)
        return
    _received = signal.Signals(number)
    if number != signal.SIGINT:
        # A closing terminal and a scheduler both repeat theirs, which would cut the cleaning up short.
        signal.signal(number, lambda *_: None)
    try:
        _silence_abandoned_objects()
        from envkit import processes

        processes.stop_all()
    finally:  # the signal may have come in the middle of importing one of those modules
        raise KeyboardInterrupt


def _silence_abandoned_objects() -> None:
    """Hide the complaints of objects, coroutines and tasks that the signal left half done."""
    sys.unraisablehook = _recover_dropped_interrupt
    sys.excepthook = lambda *_: None  # rattler's threads print through it that their event loop is gone
    warnings.simplefilter("ignore")
    if logging := sys.modules.get("logging"):
        logging.disable()


def _recover_dropped_interrupt(dropped: Any) -> None:
    """Raise an interrupt again if Python dropped it because it came in a finaliser.

    This hook cannot raise either, so it installs a profiler that raises at the next call.
    """
    if isinstance(dropped.exc_value, KeyboardInterrupt):
        sys.setprofile(_interrupt_once)


def _interrupt_once(frame: FrameType, *_: object) -> None:
    if frame.f_code is not _recover_dropped_interrupt.__code__ and not _is_command_over:
        raise KeyboardInterrupt  # Python removes a profiler that raises

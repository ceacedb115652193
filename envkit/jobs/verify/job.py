"""How a check reports its results."""

from __future__ import annotations

import time
import traceback
from contextlib import contextmanager
from typing import Any, Iterator

from ..channel import Channel


class Skipped(Exception):
    """The check does not apply here; the message says why."""


class Failed(Exception):
    """The check failed in a way that needs no traceback."""

    def __init__(self, detail: str, cause: str | None = None) -> None:
        super().__init__(detail)
        self.cause = cause  # a Cause of envkit.proof.report


class Job:
    def __init__(self, request: dict[str, Any], channel: Channel) -> None:
        self.emit = channel.emit
        self.request = request
        self.device: str = request["device"]
        self.seeds = range(request["seeds"])
        self.failed_last = False
        self._last_pulse = time.monotonic()

    @property
    def kind(self) -> str:
        """The device without its index."""
        return self.device.partition(":")[0]

    def pulse(self) -> None:
        """Tell envkit that this is no hang."""
        if time.monotonic() - self._last_pulse > 0.25:
            self._last_pulse = time.monotonic()
            self.emit("alive")

    def tell(self, **facts: Any) -> None:
        self.emit("facts", facts=facts)

    def measured(self, name: str, measure: str, figure: float, detail: str = "") -> None:
        """`measure` names the tolerance that envkit holds the figure to."""
        self.emit("result", name=name, measure=measure, figure=figure, detail=detail)

    def counted(self, name: str, wrong: int, total: int, what: str) -> None:
        """The figure is how many are wrong; `what` describes the others."""
        self.measured(name, "count", wrong, f"{max(0, total - wrong)} of {total} {what}")

    def passed(self, name: str, detail: str) -> None:
        self.emit("result", name=name, detail=detail)

    @contextmanager
    def check(self, name: str) -> Iterator[None]:
        """An exception, crash or hang inside is put down to this name."""
        self.emit("enter", name=name)
        failed = False
        try:
            yield
        except Skipped as reason:
            self.emit("skipped", name=name, detail=str(reason))
        except Failed as reason:
            failed = True
            self.emit("error", name=name, detail=str(reason), traceback="", cause=reason.cause)
        except BaseException as error:
            failed = True
            detail = f"{type(error).__name__}: {error}"
            self.emit("error", name=name, detail=detail, traceback=traceback.format_exc())
        self.failed_last = failed
        self.emit("leave")

"""Give a check the means to report its results to envkit."""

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
        """Tell envkit that the job is making progress, so that it is not taken to have hung."""
        if time.monotonic() - self._last_pulse > 0.25:
            self._last_pulse = time.monotonic()
            self.emit("alive")

    def tell(self, **facts: Any) -> None:
        """Send facts about the environment."""
        self.emit("facts", facts=facts)

    def measured(self, name: str, measure: str, figure: float, detail: str = "") -> None:
        """Report a figure. `measure` names the tolerance that envkit compares it with."""
        self.emit("result", name=name, measure=measure, figure=figure, detail=detail)

    def counted(self, name: str, wrong: int, total: int, what: str) -> None:
        """Report how many of `total` things are wrong. `what` describes the right ones."""
        self.measured(name, "count", wrong, f"{max(0, total - wrong)} of {total} {what}")

    def passed(self, name: str, detail: str) -> None:
        self.emit("result", name=name, detail=detail)

    @contextmanager
    def check(self, name: str) -> Iterator[None]:
        """Run a block as the named check, so that an exception, crash or hang in it fails that check."""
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

"""How a check reports. Results go to a file of their own, where no library's printing disturbs them."""

from __future__ import annotations

import json
import os
import traceback
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Iterator


class Skipped(Exception):
    """The check does not apply here; the message says why."""


class Failed(Exception):
    """The check failed in a way that needs no traceback."""


class Job:
    def __init__(self, folder: Path, request: dict[str, Any]) -> None:
        self.folder = folder
        self.request = request
        self.device: str = request["device"]
        self.seeds = range(request["seeds"])
        self.failed_last = False
        self.is_rank = "backend" in request
        self._events = folder / (f"events-{os.environ['RANK']}.jsonl" if self.is_rank else "events.jsonl")

    @property
    def kind(self) -> str:
        """The device without its index."""
        return self.device.partition(":")[0]

    def emit(self, event: str, **fields: Any) -> None:
        line = json.dumps({"event": event, "printed": (self.folder / "output.log").stat().st_size, **fields})
        with self._events.open("a") as events:
            events.write(line + "\n")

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
            self.emit("error", name=name, detail=str(reason), traceback="")
        except BaseException as error:
            failed = True
            detail = f"{type(error).__name__}: {error}"
            self.emit("error", name=name, detail=detail, traceback=traceback.format_exc())
        self.failed_last = failed
        self.emit("leave")

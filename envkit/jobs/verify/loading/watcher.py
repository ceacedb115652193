"""Watch which modules and packages this process looks for."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from ..job import Job
from .records import normalized

_SKIP_LISTS = ("torch._dynamo.trace_rules", "torch._dynamo.skipfiles")
"""Their function `add` finds pandas, ONNX and others only to note the folders not to compile."""


class ImportWatcher:
    """A finder that finds nothing, and notes each name.

    On a cold network disk an import takes minutes, so each new module also tells envkit that it is no hang.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        self._seen: set[str] = set()
        self._names = {name.partition(".")[0] for name in sys.modules}
        self._reported: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._seen and not _is_for_a_skip_list(sys._getframe(1)):
            self._seen.add(name)
            self._names.add(name.partition(".")[0])
            self._job.pulse()

    def find_distributions(self, context: Any = None) -> list[Any]:
        """Note a package whose metadata is asked for by name, as `importlib.metadata.version` does."""
        if getattr(context, "name", None):
            self._names.add(normalized(context.name))
        return []

    def names(self) -> list[str]:
        """Return the top-level modules and the packages that were looked for so far, found or not."""
        return sorted(self._names)

    def new_names(self) -> list[str]:
        """Return those of `names` that this method has not returned before."""
        new = self._names - self._reported
        self._reported |= new
        return sorted(new)


def _is_for_a_skip_list(frame: FrameType) -> bool:
    """Return whether the import system, which runs in this frame, was called by one of the skip lists."""
    while frame.f_back and frame.f_globals.get("__package__") == "importlib":
        frame = frame.f_back
    return frame.f_code.co_name == "add" and frame.f_globals.get("__name__") in _SKIP_LISTS

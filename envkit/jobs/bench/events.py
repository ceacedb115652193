"""How the job answers: one JSON line for each event, in a file that no library prints to."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any


class Events:
    def __init__(self, path: Path) -> None:
        self._file = path.open("a", buffering=1)

    def emit(self, event: str, **fields: Any) -> None:
        self._file.write(json.dumps({"event": event, **fields}) + "\n")


class Refusal(Exception):
    """A failure that the job can explain. envkit picks the exit code, and a missing hint, by `kind`."""

    def __init__(self, kind: str, what: str, why: str = "", hint: str = "") -> None:
        super().__init__(what)
        self.fields = {"kind": kind, "what": what, "why": why, "hint": hint}


def require(*modules: str) -> None:
    """Name all that are missing at once, before any time goes into importing the others."""
    from importlib.util import find_spec

    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise Refusal("missing", " ".join(missing))

"""Notice when the job reads a file that an earlier run of the comparison left behind, such as a cache."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import Any

from . import records


def watch() -> None:
    """Record each such file under the job's folder. Python 3.7 has no audit hooks, and records none."""
    earlier_runs = os.environ.get("ENVKIT_COMPARE_EARLIER_RUNS")
    if not earlier_runs or not hasattr(sys, "addaudithook"):
        return
    start, end, folder = earlier_runs.split(" ", 2)

    def on_event(event: str, details: tuple[Any, ...]) -> None:
        if event != "open" or details[2] & (os.O_WRONLY | os.O_TRUNC) or isinstance(details[0], int):
            return
        with suppress(OSError, ValueError):
            path = os.path.abspath(os.fsdecode(details[0]))  # noqa: PTH100 (pathlib would slow every start)
            is_data = path.startswith(folder + os.sep) and not path.endswith(".pyc")
            if is_data and os.path.isfile(path) and int(start) < os.stat(path).st_mtime_ns <= int(end):  # noqa: PTH113, PTH116
                records.write("left over", path)

    sys.addaudithook(on_event)

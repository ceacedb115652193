"""Append this process's records to a file of its own, as JSON lines that `compare` reads afterwards."""

from __future__ import annotations

import json
import os
import time
from contextlib import contextmanager
from typing import IO, Iterator

FOLDER = os.environ.get("ENVKIT_COMPARE_RECORDS", "")
STARTED = time.perf_counter()
"""When this Python started, near enough."""
_files: dict[int, IO[str]] = {}
"""By process id, since a forked child must not write to its parent's file."""


def write(kind: str, *fields: object) -> None:
    """Write one record at once, so that it survives a process that ends with `os._exit`."""
    pid = os.getpid()
    if pid not in _files:
        path = f"{FOLDER}/{time.time_ns():020d}-{pid}.jsonl"
        _files[pid] = open(path, "a", buffering=1, encoding="utf-8")  # noqa: PTH123, SIM115
    _files[pid].write(json.dumps([kind, *fields]) + "\n")


@contextmanager
def reporting_failure() -> Iterator[None]:
    """Record an error of the probe's own, and keep it from ending the user's job."""
    try:
        yield
    except Exception as error:
        write("error", f"{type(error).__name__}: {error}"[:200])

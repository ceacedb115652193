"""Send a job's events to envkit, as JSON lines in a file that no library prints to."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from .lifeline import die_with_envkit

SCRATCH = Path(__file__).parents[1]


class Channel:
    def __init__(self, name: str) -> None:
        self._path = SCRATCH / name

    def emit(self, event: str, **fields: Any) -> None:
        """Append an event, with the size of the job's output so far, so that envkit can match the two."""
        line = json.dumps({"event": event, "printed": (SCRATCH / "output.log").stat().st_size, **fields})
        with self._path.open("a") as events:
            events.write(line + "\n")


def connect(request: dict[str, Any]) -> Channel:
    """Return the job's channel, and tie the job's life to envkit's. Each torchrun rank gets its own file."""
    die_with_envkit(SCRATCH)
    return Channel(f"events-{os.environ['RANK']}.jsonl" if request.get("is_rank") else "events.jsonl")

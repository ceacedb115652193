"""Run the steps that envkit asked for, in order."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import signal
import sys
import time
from typing import Any

from ..channel import Channel
from .job import Job


class _ImportPulse:
    """On a cold network disk an import takes minutes. Each new module tells envkit that it is no hang."""

    def __init__(self, job: Job) -> None:
        self.job, self.last = job, time.monotonic()
        self.seen: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self.seen and time.monotonic() - self.last > 0.25:
            self.last = time.monotonic()
            self.job.emit("alive")
        self.seen.add(name)


def main(request: dict[str, Any], channel: Channel) -> None:
    job = Job(request, channel)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)  # envkit asks where a hang is
    sys.meta_path.insert(0, _ImportPulse(job))
    # Collecting while torch builds its million long-lived objects frees nothing and costs a fifth of the run.
    gc.disable()
    for step in request["steps"]:
        job.emit("step", name=step["name"])
        with job.check(step["name"]):
            module, function = step["function"].rsplit(".", 1)
            getattr(importlib.import_module(f".{module}", __package__), function)(job)
        gc.freeze()
        if step["essential"] and job.failed_last:
            if request.get("is_rank"):
                sys.exit(1)  # so that torchrun ends the others, which would wait for this one
            break
    job.emit("end")

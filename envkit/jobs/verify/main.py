"""Run the steps that envkit asked for, in order."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import json
import signal
import sys
from pathlib import Path

from .job import Job
from .lifeline import die_with_envkit


def main(request_file: Path) -> None:
    job = Job(request_file.parent, json.loads(request_file.read_bytes()))
    die_with_envkit(job.folder)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)  # envkit asks where a hang is
    # Collecting while torch builds its million long-lived objects frees nothing and costs a fifth of the run.
    gc.disable()
    for step in job.request["steps"]:
        job.emit("step", name=step["name"])
        with job.check(step["name"]):
            module, function = step["function"].split(".")
            getattr(importlib.import_module(f".{module}", __package__), function)(job)
        gc.freeze()
        if step["essential"] and job.failed_last:
            if job.is_rank:
                sys.exit(1)  # so that torchrun ends the others, which would wait for this one
            break
    job.emit("end")

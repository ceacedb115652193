"""Run the steps that envkit asked for, in order, and then load the packages."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import signal
import sys
from typing import Any

from ..channel import Channel
from .job import Job
from .loading import bytecode, wanted
from .loading.load import load_all


class _ImportPulse:
    """On a cold network disk an import takes minutes. Each new module tells envkit that it is no hang."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.seen: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self.seen:
            self.job.pulse()
        self.seen.add(name)

    def top_names(self) -> list[str]:
        return sorted({name.partition(".")[0] for name in (*self.seen, *sys.modules)})


def main(request: dict[str, Any], channel: Channel) -> None:
    job = Job(request, channel)
    bytecode.bypass_for_own_code()
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)  # envkit asks where a hang is
    pulse = _ImportPulse(job)
    sys.meta_path.insert(0, pulse)
    # Collecting while torch builds its million long-lived objects frees nothing and costs a fifth of the run.
    gc.disable()
    load = request.get("load")
    if load and "asked" in load:
        # Before any step, so that envkit knows what is left if one of them crashes.
        load["wanted"] = wanted.find(load["asked"], load["also"], load["skip"], load["root"])
        job.tell(wanted=load["wanted"])
    for step in request["steps"]:
        job.emit("step", name=step["name"])
        with job.check(step["name"]):
            module, function = step["function"].rsplit(".", 1)
            getattr(importlib.import_module(f".{module}", __package__), function)(job)
        gc.freeze()
        if step["essential"] and job.failed_last:
            if request.get("is_rank"):
                sys.exit(1)  # so that torchrun ends the others, which would wait for this one
            job.emit("end")
            return
    job.tell(looked_for_by_torch=pulse.top_names())
    job.emit("end")
    if load:
        load_all(job, load["wanted"], load.get("before", []))
        job.tell(looked_for=pulse.top_names())

"""Run the steps that envkit asked for, in order, and then load the packages."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import signal
import sys
from itertools import takewhile
from typing import Any

from ..channel import Channel
from .job import Job
from .loading import bytecode, wanted
from .loading.load import load_all
from .loading.watcher import ImportWatcher


def main(request: dict[str, Any], channel: Channel) -> None:
    job = Job(request, channel)
    bytecode.bypass_for_own_code()
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, all_threads=False)  # envkit asks where a hang is
    watcher = ImportWatcher(job)
    # Collecting while torch builds its million long-lived objects frees nothing and costs a fifth of the run.
    gc.disable()
    load = request.get("load")
    if load and "asked" in load:
        # Before any step, so that envkit knows what is left if one of them crashes.
        load["wanted"] = wanted.find(load)
        job.tell(wanted=load["wanted"])
        if load.get("only_lists"):
            return
    watcher.start()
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
    job.tell(looked_for_by_torch=watcher.names())
    job.emit("end")
    if load:
        load_all(job, watcher, _with_statements(load), load.get("before", []))


def _with_statements(load: dict[str, Any]) -> list[wanted.Wanted]:
    """Return the packages, with the project's statements after the early ones.

    So the statements' results outlast the removal of a package that the project does not import.
    """
    early = list(takewhile(lambda each: wanted.is_early(each, load), load["wanted"]))
    return [*early, *load.get("statements", []), *load["wanted"][len(early) :]]

"""Run the checks that are programs of their own. This process never imports torch, and so holds no GPU."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..channel import SCRATCH
from .inventory import is_installed
from .job import Job, Skipped

# Each brings a C++ or OpenMP runtime that may clash with torch's.
_COMMON_LIBRARIES = (
    "numpy",
    "scipy.linalg",
    "scipy.fft",
    "pandas",
    "PIL.Image",
    "matplotlib.path",
    "sqlite3",
)
_NO_COLLECTING = "import gc; gc.disable()"  # it would take a fifth of the time, and free nothing
_WORK = "x = torch.ones(256, 256); assert (x @ x).sum().item() == 256 ** 3"
_NUMPY_WORK = "y = numpy.ones((256, 256)); assert (y @ y).sum() == 256 ** 3"
RANKS = 2


def _run(job: Job, name: str, detail: str, arguments: list[str], **options: Any) -> None:
    """Run Python with these arguments, and report its exit code as the named check."""
    options.setdefault("stdin", subprocess.DEVNULL)
    exit_code = subprocess.call([sys.executable, "-X", "faulthandler", *arguments], **options)
    job.emit("program", name=name, detail=detail, exit_code=exit_code)


def import_orders(job: Job) -> None:
    """Check that torch works when imported before, and after, other common libraries."""
    others = [
        name
        for name in _COMMON_LIBRARIES
        if is_installed(name.replace("sqlite3", "_sqlite3").partition(".")[0])
    ]
    work = [_WORK, _NUMPY_WORK, _WORK] if "numpy" in others else [_WORK]
    for order, modules in (("torch-first", ["torch", *others]), ("torch-last", [*others, "torch"])):
        with job.check(f"import-order.{order}"):
            code = "\n".join([_NO_COLLECTING, *(f"import {name}" for name in modules), *work])
            _run(job, f"import-order.{order}", ", ".join(modules), ["-c", code])


def scripts(job: Job) -> None:
    """Run each of the user's own scripts as a check."""
    paths = [Path(script) for script in job.request["scripts"]]
    for path in paths:
        name = f"script.{path.name if sum(other.name == path.name for other in paths) == 1 else path}"
        with job.check(name):
            variables = {**os.environ, "ENVKIT_DEVICE": job.device}
            _run(job, name, "exited 0", [str(path)], cwd=job.request["cwd"], env=variables)


def distributed(job: Job) -> None:
    """Check DDP with two processes under torchrun."""
    backend = _backend(job)
    if not job.request["found"]["has_torchrun"]:
        raise Skipped("torchrun needs torch 1.9")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    steps = [
        {"name": "torch.import", "function": "imports.import_torch", "essential": True},
        {"name": "ddp", "function": "training.rank.train", "essential": True},
    ]
    request = SCRATCH / "rank.json"
    request.write_text(json.dumps({**job.request, "steps": steps, "backend": backend, "is_rank": True}))
    variables = {**os.environ, "OMP_NUM_THREADS": "1"}
    if sys.platform == "win32":
        variables["USE_LIBUV"] = "0"  # Windows wheels are built without it
    else:
        # A host name that does not resolve, as is common on laptops and in containers, would stall gloo.
        variables.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    launch = ["-m", "torch.distributed.run", f"--nproc_per_node={RANKS}", "--max_restarts=0"]
    meet = ["--master_addr=127.0.0.1", f"--master_port={port}"]
    # torchrun detaches the ranks, so they share this standard input to learn of envkit's end.
    arguments = [*launch, *meet, str(SCRATCH / "start.py"), str(request)]
    detail = f"{RANKS} processes over {backend}, started by torchrun"
    _run(job, "ddp", detail, arguments, env=variables, stdin=None)
    _relay(job)


def _backend(job: Job) -> str:
    """Return the distributed backend for the device, or skip the check if there is none to test."""
    if job.kind == "mps":
        raise Skipped("MPS has no distributed backend")
    if job.kind == "cpu":
        backend = "gloo"
    elif ":" in job.device:
        raise Skipped(f"--device names {job.device} alone")
    else:
        cuda_backend = "gloo" if sys.platform == "win32" else "nccl"
        backend = "xccl" if job.kind == "xpu" else cuda_backend
        if job.request["found"]["count"] < RANKS:
            raise Skipped(f"{backend} needs a GPU for each of {RANKS} processes, and there is one")
    if backend not in job.request["found"]["backends"]:
        raise Skipped(f"this build of torch has no {backend}")
    return backend


def _relay(job: Job) -> None:
    """Pass the ranks' measurements and errors on to envkit."""
    for path in sorted(SCRATCH.glob("events-*.jsonl")):
        for event in map(json.loads, path.read_text().splitlines()):
            if "measure" in event:
                job.emit(**event)
            elif event["event"] == "error":
                job.emit(**{**event, "name": "ddp.rank"})

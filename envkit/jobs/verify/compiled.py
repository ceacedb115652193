"""Check torch.compile, where there is a compiler for it to use."""

from __future__ import annotations

import os
import subprocess
import sys
from typing import Any

import torch

from ..channel import SCRATCH
from . import device
from .compare import as_float64, largest_error, relative_error
from .inventory import is_installed
from .job import Job, Skipped
from .training import reference


def compile_and_run(job: Job) -> None:
    """Compile a small function, and check its values and gradients against the reference."""
    _need_compiler(job)
    # A kernel cached by another environment would prove nothing about this one's compiler.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(SCRATCH / "inductor")
    os.environ["TRITON_CACHE_DIR"] = str(SCRATCH / "triton")
    try:
        compiled = torch.compile(_fused, fullgraph=True, options={"compile_threads": 1})
    except RuntimeError as refusal:
        if "supported" in str(refusal):  # this Python or Windows is newer than this torch's compiler
            raise Skipped(str(refusal)) from None
        raise
    for seed in job.seeds:
        torch.manual_seed(seed)
        start, upstream = torch.randn(16, 32), torch.randn(16, 32)
        x, x64 = start.clone().to(job.device).requires_grad_(), as_float64(start).requires_grad_()
        got, wanted = compiled(x), reference.softmax(x64.sin() * x64)
        got.backward(upstream.to(job.device))
        wanted.backward(as_float64(upstream))
        errors = {"forward": relative_error(got, wanted), "backward": relative_error(x.grad, x64.grad)}
        job.measured("compile", "operator", *largest_error(errors))


def _fused(x: Any) -> Any:
    return (x.sin() * x).softmax(-1)


def _need_compiler(job: Job) -> None:
    """Skip the check unless this torch and machine have what torch.compile needs."""
    device.need_torch((2, 8) if job.kind == "mps" else (2, 0), f"torch.compile on {job.kind}")
    if job.kind in ("cuda", "xpu") and not is_installed("triton"):
        raise Skipped("triton is not installed")
    if job.kind == "cuda" and not torch.version.hip and torch.cuda.get_device_capability()[0] < 7:
        raise Skipped("triton needs a GPU of sm_70 or later")
    if job.kind == "mps":
        return  # Metal's compiler is part of macOS
    usual = {"win32": "cl", "darwin": "clang++"}.get(sys.platform, "g++" if job.kind == "cpu" else "gcc")
    compiler = os.environ.get("CXX" if job.kind == "cpu" else "CC") or usual
    try:
        # macOS has a clang++ that only offers to install the real one.
        asked = [compiler, "/help" if compiler == "cl" else "--version"]
        works = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        works = False
    if not works:
        raise Skipped(f"there is no compiler: {compiler} does not run")

"""Check common operators, forward and backward, against float64 on the CPU."""

from __future__ import annotations

import math
import re
from typing import Any, Callable

import torch
from torch.nn import functional

from . import device
from .compare import as_float64, largest_error, relative_error
from .job import Job, Skipped
from .operators import CASES, Case

# name: (fill in place, mean, standard deviation)
_FILLS: dict[str, tuple[Callable[[Any], Any], float, float]] = {
    "normal": (lambda x: x.normal_(), 0.0, 1.0),
    "uniform": (lambda x: x.uniform_(), 0.5, 1 / math.sqrt(12)),
    "bernoulli": (lambda x: x.bernoulli_(0.5), 0.5, 0.5),
    "dropout": (lambda x: x.copy_(functional.dropout(torch.ones_like(x), 0.5)), 1.0, 1.0),
}


def sweep(job: Job) -> None:
    for name, case in CASES.items():
        with job.check(f"operator.{name}"):
            device.need_torch(case.since, name)
            try:
                for seed in job.seeds:
                    job.measured(f"operator.{name}", "operator", *largest_error(_errors(job, case, seed)))
            except (RuntimeError, TypeError) as refusal:
                refused = re.search(r"not (currently )?(support|implement)|[Uu]nsupported", str(refusal))
                if case.optional and refused and job.kind == "mps" and not job.request["no_fallback"]:
                    raise Skipped(str(refusal).splitlines()[0]) from None
                raise
    for name in _FILLS:
        with job.check(f"operator.{name}-strided"):
            for seed in job.seeds:
                _fill(job, name, seed)


def _reversed_in_memory(tensor: Any) -> Any:
    """Return the same values with the dimensions laid out in reverse, so not contiguous."""
    order = list(reversed(range(tensor.dim())))
    return tensor.permute(order).contiguous().permute(order)


def _errors(job: Job, case: Case, seed: int) -> dict[str, float]:
    """Run one case, and return the errors of its result and of each input's gradient."""
    torch.manual_seed(seed)
    starts = [torch.randn(shape) for shape in case.shapes]
    moved = [start.clone().to(job.device) for start in starts]
    inputs = [
        (_reversed_in_memory(x) if n in case.strided else x).requires_grad_() for n, x in enumerate(moved)
    ]
    references = [as_float64(start).requires_grad_() for start in starts]
    got, wanted = case.run(*inputs), (case.reference_forward or case.run)(*references)
    device.assert_on_device(got, job.device)
    # Mostly positive, so that the sums in a backward pass do not cancel down to their own rounding.
    upstream = torch.randn(wanted.shape) + 0.5
    got.backward(upstream.to(job.device))
    gradients = torch.autograd.grad(wanted, references, as_float64(upstream))
    backward = {f"gradient of input {n}": relative_error(x.grad, gradients[n]) for n, x in enumerate(inputs)}
    return {"forward": relative_error(got, wanted), **backward}


def _fill(job: Job, name: str, seed: int) -> None:
    """Check a random fill of a non-contiguous tensor. On MPS these once did nothing (pytorch#165267)."""
    fill, mean, deviation = _FILLS[name]
    torch.manual_seed(seed)
    tensor = torch.full((200, 200), 9.0, device=job.device).t()
    fill(tensor)
    values = as_float64(tensor)
    got = torch.stack([values.mean() - mean + deviation, values.std()])
    figure = relative_error(got, torch.tensor([deviation, deviation]))
    job.measured(f"operator.{name}-strided", "spread", figure, "mean and deviation of 40,000 draws")

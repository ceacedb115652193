"""Measure how far a result is from its reference."""

from __future__ import annotations

import math
from typing import Any

import torch


def as_float64(tensor: Any) -> Any:
    """Return a float64 copy on the CPU. It is moved first, because MPS has no float64."""
    return tensor.detach().cpu().to(torch.float64, copy=True).contiguous()


def relative_error(got: Any, wanted: Any, floor: float = 1e-30) -> float:
    """Return the largest difference, as a share of the reference's largest value. A NaN gives infinity."""
    if got is None or got.shape != wanted.shape:
        return math.inf
    wanted = as_float64(wanted)
    share = float((as_float64(got) - wanted).abs().max()) / max(float(wanted.abs().max()), floor)
    return math.inf if math.isnan(share) else share


def largest_error(errors: dict[str, float]) -> tuple[float, str]:
    """Return the largest error and its name."""
    where = max(errors, key=errors.__getitem__)
    return errors[where], where


def gradient_errors(got: dict[str, Any], wanted: dict[str, Any]) -> dict[str, float]:
    """Return each parameter's gradient error, by name."""
    # A gradient that nearly cancels holds the rounding of the larger ones that it was summed from.
    floor = 0.01 * max(float(gradient.abs().max()) for gradient in wanted.values())
    return {name: relative_error(got[name], wanted[name], floor) for name in wanted}

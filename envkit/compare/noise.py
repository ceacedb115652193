"""Compare a series that varies from run to run, by Student's test on summaries of each run."""

import math
import statistics
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_PARTS = 4
_FAR_APART = 20
"""Runs that all lie this many of the steadier side's ranges away from it differ, however they scatter."""


class Shift(NamedTuple):
    """How one summary of the runs, such as their last value, differs between the sides."""

    summary: str
    old: float
    new: float
    margin: float
    """The difference that noise alone could explain."""
    is_far_apart: bool


def shifts(old: Sequence[Sequence[float]], new: Sequence[Sequence[float]], chance: float) -> list[Shift]:
    """Compare the runs' means, parts and ends. Noise alone exceeds any of the margins with that `chance`.

    The values within one run are not independent, so each run gives one sample of each summary.
    """
    before, after = [_summaries(run) for run in old], [_summaries(run) for run in new]
    names = [name for name in before[0] if all(name in run for run in (*before, *after))]
    return [
        _shift(name, [run[name] for run in before], [run[name] for run in after], chance / len(names))
        for name in names
    ]


def mean(numbers: Sequence[float]) -> float:
    """Return the mean, even of numbers whose sum would overflow."""
    count = len(numbers)
    total = sum(numbers)
    return total / count if math.isfinite(total) else sum(number / count for number in numbers)


def _summaries(run: Sequence[float]) -> dict[str, float]:
    """Summarise a run's finite values. The ends count alone, since a mean would hide a change in them."""
    finite = list(filter(math.isfinite, run))
    if len(finite) < 2:
        return {"its value": finite[0]} if finite else {}
    found = {"its mean": mean(finite), "its first value": finite[0], "its last value": finite[-1]}
    size = len(finite) // _PARTS
    if size > 1:
        found |= {f"its quarter {n + 1}": mean(finite[n * size : (n + 1) * size]) for n in range(_PARTS)}
    return found


def _shift(name: str, old: list[float], new: list[float], chance: float) -> Shift:
    scale = max(map(abs, old + new)) or 1  # so that the squares of large values stay finite
    variance = sum(
        statistics.variance([number / scale for number in side]) / len(side) for side in (old, new)
    )
    margin = critical_t(len(old) + len(new) - 2, chance) * math.sqrt(variance) * scale
    steadier = min(old, new, key=lambda side: max(side) - min(side))
    distance = max(min(new) - max(old), min(old) - max(new))
    spread = max(max(steadier) - min(steadier), abs(mean(steadier)) / _FAR_APART)
    is_far_apart = len(old) > 2 and distance > _FAR_APART * spread > 0
    return Shift(name, mean(old), mean(new), margin, is_far_apart)


@cache
def critical_t(freedom: int, chance: float) -> float:
    """Return the value that |t| exceeds with that chance. `freedom` must be even, which has a closed form."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        series = sum(math.comb(2 * k, k) / 4**k * math.cos(angle) ** (2 * k) for k in range(freedom // 2))
        low, high = (angle, high) if math.sin(angle) * series < 1 - chance else (low, angle)
    return math.sqrt(freedom) * math.tan(low)

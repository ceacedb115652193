"""Compare two runs of one series, value by value."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from envkit.compare.series import Series

_MOST_DRIFT = 30
"""Rounding builds up, so a measured value at step N may be off by N tolerances, up to this many."""
DEFAULT_RTOL = 1e-4
_LARGEST_EXACT_INTEGER = 2**53
_SMALLEST_PARAMETER = 0.01
"""A parameter's norm is judged as if it were at least this share of the largest, whose rounding it holds."""


class Tolerance(NamedTuple):
    rtol: float
    atol: float

    def allowance(self, size: float) -> float:
        return self.atol + self.rtol * abs(size)


@dataclass(frozen=True)
class Gap:
    """One place where the two sides' numbers differ, whether by more than the tolerance or not."""

    label: str
    index: int | None
    """The step, or the place in the series from 1. None unless the gap is of a value."""
    old: float
    new: float
    of: Literal["value", "mean", "count"] = "value"
    summary: str = ""
    """For a gap of means, what was averaged over the runs."""

    @property
    def relative(self) -> float:
        return relative_gap(self.old, self.new)


def relative_gap(old: float, new: float) -> float:
    if not (math.isfinite(old) and math.isfinite(new)):
        return 0 if repr(old) == repr(new) else math.inf
    return abs(new - old) / (abs(old) or abs(new) or 1)


def on_shared_steps(runs: Sequence[Series]) -> list[Series]:
    """Return the runs of a series cut down to the steps that all of them measured."""
    if all(run.steps == runs[0].steps for run in runs):
        return list(runs)
    shared = set(runs[0].steps or ()).intersection(*(run.steps or () for run in runs))
    cut = []
    for run in runs:
        assert run.steps is not None
        places = [place for place, step in enumerate(run.steps) if step in shared]
        cut.append(run.only(places))
    return cut


def places_beyond(old: Series, new: Series, tolerance: Tolerance) -> Iterator[int]:
    """Yield each place, from 0, at which the two runs differ by more than the tolerance."""
    if old.values.tobytes() == new.values.tobytes():
        return
    floor = _smallest_size(old)
    # Token ids and counts are never rounded, so they must be equal unless the user has widened the tolerance.
    is_exact = tolerance.rtol <= DEFAULT_RTOL and not old.steps and _are_integers(old) and _are_integers(new)
    for place, (before, after) in enumerate(zip(old.values, new.values, strict=False)):
        if before == after:
            continue
        if not (math.isfinite(before) and math.isfinite(after)):
            if relative_gap(before, after):
                yield place
            continue
        drift = min(old.steps[place], _MOST_DRIFT) if old.steps else 1
        if old.is_by_parameter:
            drift = _MOST_DRIFT
        size = 0 if is_exact else max(abs(before), floor) * drift
        if abs(after - before) > tolerance.allowance(size):
            yield place


def _are_integers(series: Series) -> bool:
    return all(value.is_integer() and abs(value) < _LARGEST_EXACT_INTEGER for value in series.values)


def _smallest_size(series: Series) -> float:
    """Return the size below which a measured value is not judged relative to itself.

    A loss or a gradient that has fallen close to zero is mostly rounding.
    """
    if not series.steps and not series.is_by_parameter:
        return 0
    sizes = [abs(value) for value in series.values if math.isfinite(value)] or [0]
    return max(sizes) * _SMALLEST_PARAMETER if series.is_by_parameter else statistics.median_low(sizes)


def last_digit(*numbers: float) -> float:
    """Return what the last printed digit of these numbers is worth: 0.01 for 0.5 and 0.25."""
    exponents = [Decimal(repr(number)).normalize().as_tuple().exponent for number in numbers]
    return 10.0 ** min(exponent for exponent in (*exponents, 0) if isinstance(exponent, int))

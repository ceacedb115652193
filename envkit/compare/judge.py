"""Whether two sides' numbers agree, given what varies from run to run by itself."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from envkit.compare.numbers import Key, Series, Value

_FALSE_ALARMS = 0.01
"""The chance that noise alone is called a difference, over all the series of one comparison."""
TOO_NOISY = 0.01
"""Noise that would hide a relative change of this size is too large to tell."""
_MOST_ROUNDING_FLIPS = 0.25

Runs = Sequence[dict[Key, Series]]
Status = Literal["agree", "differ", "noisy", "clock", "one-sided"]


class Tolerance(NamedTuple):
    rtol: float
    atol: float

    def admits(self, old: float, new: float, slack: float = 0) -> bool:
        if not (math.isfinite(old) and math.isfinite(new)):
            return repr(old) == repr(new)
        return abs(new - old) <= self.atol + self.rtol * abs(old) + slack * 1.001


@dataclass(frozen=True)
class Gap:
    label: str
    index: int | None
    """Of the value in its series, from 1. None for the mean of a noisy one, or for its length."""
    old: float
    new: float
    line: int = 0
    of: Literal["value", "mean", "count"] = "value"

    @property
    def relative(self) -> float:
        if not (math.isfinite(self.old) and math.isfinite(self.new)):
            return 0 if repr(self.old) == repr(self.new) else math.inf
        return abs(self.new - self.old) / (abs(self.old) or abs(self.new) or 1)


@dataclass(frozen=True)
class Judged:
    label: str
    status: Status
    old: Sequence[float] = ()
    new: Sequence[float] = ()
    """For a noisy series, the mean of the runs at each place."""
    first: Gap | None = None
    """The first difference."""
    largest: Gap | None = None
    """Even where it is within the tolerance."""
    hidden: float | None = None
    """For a noisy series, the relative change of its mean that the noise could hide."""
    is_counter: bool = False


def judge(old_runs: Runs, new_runs: Runs, tolerance: Tolerance, ignored: Sequence[str] = ()) -> list[Judged]:
    everything = {key: series for run in (*old_runs, *new_runs) for key, series in run.items()}
    judged: list[Judged] = []
    for key, series in everything.items():
        old, new = ([run[key] for run in runs if key in run] for runs in (old_runs, new_runs))
        if series.is_clock or series.label in ignored:
            judged.append(Judged(series.label, "clock"))
        elif len(old) == len(old_runs) and len(new) == len(new_runs):
            found = _of_series(series.label, old, new, tolerance, _FALSE_ALARMS / len(everything))
            judged.append(replace(found, is_counter=series.is_counter))
        elif (len(old), len(new)) in ((len(old_runs), 0), (0, len(new_runs))):
            judged.append(_of_one_side(series, bool(old), is_message=key[0] == "stderr"))
    return judged


def _of_one_side(series: Series, is_old: bool, is_message: bool) -> Judged:
    """A library's new message may hold a number. A result that is printed again and again is no message."""
    count = len(series.values)
    if is_message or count < 2:
        return Judged(series.label, "one-sided")
    gap = Gap(series.label, None, *((count, 0) if is_old else (0, count)), series.values[0].line, "count")
    return Judged(series.label, "differ", first=gap, largest=gap)


def _of_series(
    label: str, old: list[Series], new: list[Series], tolerance: Tolerance, chance: float
) -> Judged:
    is_sampled = all(s.last_shown for s in old + new) and len({len(s.values) for s in old + new}) > 1
    before, after = ([s.last_shown if is_sampled else s.values for s in side] for side in (old, new))
    repeats = all(
        _differences(label, side[0], run, tolerance)[0] is None for side in (before, after) for run in side
    )
    if not repeats:
        return _of_noise(label, before, after, tolerance, chance)
    first, largest = _differences(label, before[0], after[0], tolerance)
    old_curve, new_curve = ([value.number for value in side[0]] for side in (before, after))
    return Judged(label, "differ" if first else "agree", old_curve, new_curve, first, largest)


def _differences(
    label: str, old: list[Value], new: list[Value], tolerance: Tolerance
) -> tuple[Gap | None, Gap]:
    """The first, and the largest."""
    pairs = list(zip(old, new, strict=False))
    gaps = [Gap(label, index, a.number, b.number, b.line) for index, (a, b) in enumerate(pairs, 1)]
    beyond = [gap for gap in gaps if not tolerance.admits(gap.old, gap.new)]
    # Rounding can flip the last digit of two close numbers, but only now and then.
    if len(beyond) <= max(1, _MOST_ROUNDING_FLIPS * len(gaps)):
        slack = [min(a.unit, b.unit) for a, b in pairs]
        beyond = [
            gap for gap, unit in zip(gaps, slack, strict=True) if not tolerance.admits(gap.old, gap.new, unit)
        ]
    if len(old) != len(new):
        beyond.append(Gap(label, None, len(old), len(new), new[-1].line, "count"))
    return next(iter(beyond), None), max(beyond or gaps, key=lambda gap: gap.relative)


def _of_noise(
    label: str, old: list[list[Value]], new: list[list[Value]], tolerance: Tolerance, chance: float
) -> Judged:
    """Student's test on the runs' means: the values within one run are not independent."""
    before, after = ([_mean([value.number for value in run]) for run in side] for side in (old, new))
    old_curve, new_curve = (
        [_mean([v.number for v in place]) for place in zip(*side, strict=False)] for side in (old, new)
    )
    gap = Gap(label, None, _mean(before), _mean(after), new[0][0].line, "mean")
    if not all(map(math.isfinite, before + after)):
        finite = sorted(sum(map(math.isfinite, side)) for side in (before, after))
        # It differs when one side always diverges, and the other never.
        differs, margin = finite == [0, len(before)], math.inf
    else:
        spread = math.sqrt((statistics.variance(before) + statistics.variance(after)) / len(before))
        margin = _critical_t(2 * len(before) - 2, chance) * spread
        differs = not tolerance.admits(gap.old, gap.new, margin)
    hidden = margin / (_mean([abs(number) for number in old_curve]) or 1)
    return Judged(
        label, "differ" if differs else "noisy", old_curve, new_curve, gap if differs else None, gap, hidden
    )


def _mean(numbers: Sequence[float]) -> float:
    return sum(numbers) / len(numbers)


def _critical_t(freedom: int, chance: float) -> float:
    """What |t| exceeds with that chance. For an even `freedom`, its distribution has a closed form."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        series = sum(math.comb(2 * k, k) / 4**k * math.cos(angle) ** (2 * k) for k in range(freedom // 2))
        low, high = (angle, high) if math.sin(angle) * series < 1 - chance else (low, angle)
    return math.sqrt(freedom) * math.tan(low)

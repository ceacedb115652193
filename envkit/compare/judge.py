"""Decide for each series whether the two sides agree, given how it varies between runs of one side."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from envkit.compare import noise
from envkit.compare.labels import Guess, guess
from envkit.compare.series import Key, RunSeries, Series, Witness
from envkit.compare.values import Gap, Tolerance, last_digit, on_shared_steps, places_beyond, relative_gap

TOO_NOISY = 0.01
"""Noise that could hide a relative change of this size is too large to tell."""
_FALSE_ALARMS = 0.01
"""The chance that noise alone is called a difference, over all the series of one comparison."""
_COARSE = 0.005
"""A clock whose last digit is worth more than this share of it can repeat exactly by chance."""
_MANY_DIGITS = 20
"""A coarse clock does not repeat on both sides and also move by this many times its last digit."""
_UNLIKE = 1.5
"""Two sides whose means are this many times apart do not vary alike."""
_FINE = 0.001
"""A printed loss may round the other way if its last digit is worth less than this share of its largest."""

Status = Literal["agree", "differ", "noisy", "clock", "one-sided"]
WhyLeftOut = Literal["ignored", "clock", "machine", "varies", "message", "irregular", "erased"]


class Criteria(NamedTuple):
    tolerance: Tolerance
    ignored: Collection[str] = ()
    """Patterns of the labels to leave out."""
    kept: Collection[str] = ()
    """Patterns of the labels to judge, whatever they look like."""


@dataclass(frozen=True)
class Judged:
    key: Key
    status: Status
    """A series that is left out has the status "clock", or "one-sided" if some runs lack it."""
    guess: Guess
    old: Sequence[float] = ()
    new: Sequence[float] = ()
    """The values of each side's first run."""
    first: Gap | None = None
    """The first difference."""
    largest: Gap | None = None
    """The largest gap, even if it is within the tolerance."""
    hidden: float | None = None
    """For a series that varies between runs, the relative change that its noise could hide."""
    why_left_out: WhyLeftOut | None = None
    is_by_parameter: bool = False
    varies_alike: bool = False
    """Whether it varies between runs around much the same mean on both sides, as a clock would."""

    @property
    def label(self) -> str:
        return self.key.label

    @property
    def is_evidence(self) -> bool:
        """Whether it was compared, and is a result and not merely a counter or a setting."""
        if self.why_left_out:
            return False
        # In "step 3/100 0.67", the last number has no label of its own, and is a result.
        is_unlabelled_result = " #" in self.label and not all(value.is_integer() for value in self.old[:100])
        return self.guess != Guess.SETTING or is_unlabelled_result


def judge(old_runs: Sequence[RunSeries], new_runs: Sequence[RunSeries], criteria: Criteria) -> list[Judged]:
    """Judge every series of the runs. Each side must have the same number of runs, and at least two."""
    keys = list(dict.fromkeys(key for run in (*old_runs, *new_runs) for key in run))
    judged = []
    for key in keys:
        old, new = ([run.get(key) for run in runs] for runs in (old_runs, new_runs))
        judged.append(_judge_series(key, old, new, criteria, _FALSE_ALARMS / len(keys)))
    return _without_learnt_clocks(_with_rounding_excused(judged, criteria.tolerance))


def matches(key: Key, patterns: Collection[str]) -> bool:
    """Return whether any of the patterns of --keep or --ignore names the series. `lr` names `lr #2` too."""
    labels = (key.label, key.label.partition(" #")[0])
    return any(label == pattern or fnmatchcase(label, pattern) for label in labels for pattern in patterns)


def _judge_series(
    key: Key, old: list[Series | None], new: list[Series | None], criteria: Criteria, chance: float
) -> Judged:
    kind = Guess.METRIC if matches(key, criteria.kept) else guess(key)
    left_out = Judged(key, "clock", kind)
    if matches(key, criteria.ignored):
        return replace(left_out, why_left_out="ignored")
    if kind == Guess.MACHINE:
        return replace(left_out, why_left_out="machine")
    before, after = [run for run in old if run], [run for run in new if run]
    is_in_every_run = len(before) + len(after) == len(old) + len(new)
    if key.witness == Witness.ERASED_BAR and not (is_in_every_run and _is_exact(before, after)):
        return replace(left_out, why_left_out="erased")
    if not is_in_every_run:
        return _judge_missing(left_out, before, after, len(old))

    runs = on_shared_steps(before + after)
    if key.witness == Witness.PROGRESS_BAR and len({len(run.values) for run in runs}) > 1:
        runs = [run.only([len(run.values) - 1]) for run in runs]  # the clock decided how many there were
    before, after = runs[: len(old)], runs[len(old) :]
    found = Judged(
        key, "agree", kind, before[0].values, after[0].values, is_by_parameter=runs[0].is_by_parameter
    )
    if not (_repeats(before, criteria.tolerance) and _repeats(after, criteria.tolerance)):
        if kind == Guess.CLOCK:
            return replace(left_out, why_left_out="clock")
        return _judge_noisy(found, before, after, criteria.tolerance, chance)
    found = _judge_repeating(found, before[0], after[0], criteria.tolerance)
    if kind == Guess.CLOCK and not _is_too_exact_for_a_clock(found, before, after):
        return replace(left_out, why_left_out="clock")
    return found


def _judge_missing(series: Judged, old: list[Series], new: list[Series], runs: int) -> Judged:
    """Judge a series that some runs lack. A result is then a difference, but a library's message is not."""
    if series.guess == Guess.CLOCK:
        return replace(series, why_left_out="clock")
    if series.guess != Guess.METRIC:
        if {len(old), len(new)} != {0, runs}:
            return replace(series, status="one-sided", why_left_out="irregular")
        if series.key.witness in (Witness.STDERR, Witness.PROGRESS_BAR):
            return replace(series, status="one-sided", why_left_out="message")
    if runs not in (len(old), len(new)):  # each side sometimes lacks it
        return replace(series, status="noisy", hidden=math.inf)
    counts = [len(side[0].values) if len(side) == runs else 0 for side in (old, new)]
    gap = Gap(series.label, None, counts[0], counts[1], "count")
    return replace(series, status="differ", first=gap, largest=gap)


def _repeats(runs: list[Series], tolerance: Tolerance) -> bool:
    """Return whether one side's runs give the same values, within the tolerance."""
    return all(
        len(run.values) == len(runs[0].values) and next(places_beyond(runs[0], run, tolerance), None) is None
        for run in runs[1:]
    )


def _is_exact(old: list[Series], new: list[Series]) -> bool:
    """Return whether each side's runs give the very same values."""
    return all(run.values == side[0].values for side in (old, new) for run in side)


def _is_too_exact_for_a_clock(series: Judged, old: list[Series], new: list[Series]) -> bool:
    """Return whether a series with a clock's name repeats more exactly than a coarse clock could."""
    if not _is_exact(old, new):
        return False
    shown = [value for value in (*series.old[:100], *series.new[:100]) if value]
    if any(last_digit(value) < _COARSE * abs(value) for value in shown):
        return True
    gap = series.largest
    return bool(
        gap and gap.of == "value" and abs(gap.new - gap.old) > _MANY_DIGITS * last_digit(gap.old, gap.new)
    )


def _gap_at(place: int, label: str, old: Series, new: Series) -> Gap:
    return Gap(label, old.steps[place] if old.steps else place + 1, old.values[place], new.values[place])


def _judge_repeating(series: Judged, old: Series, new: Series, tolerance: Tolerance) -> Judged:
    """Compare a series that repeats on each side, value by value."""
    if old.values.tobytes() == new.values.tobytes():
        return series

    def size(place: int) -> float:
        return relative_gap(old.values[place], new.values[place])

    first = next(places_beyond(old, new, tolerance), None)
    shared = range(min(len(old.values), len(new.values)))
    largest = max(shared if first is None else places_beyond(old, new, tolerance), key=size)
    series = replace(series, largest=_gap_at(largest, series.label, old, new))
    if first is not None:
        return replace(series, status="differ", first=_gap_at(first, series.label, old, new))
    if len(old.values) != len(new.values):
        gap = Gap(series.label, None, len(old.values), len(new.values), "count")
        return replace(series, status="differ", first=gap, largest=gap)
    return series


def _judge_noisy(
    series: Judged, old: list[Series], new: list[Series], tolerance: Tolerance, chance: float
) -> Judged:
    """Compare a series that varies between runs: by what repeats in it, then by its statistics."""
    gap = _steady_difference(series.label, old, new, tolerance) or _divergence(series.label, old, new)
    if gap:
        return replace(series, status="differ", first=gap, largest=gap, hidden=0)
    shifts = noise.shifts([run.values for run in old], [run.values for run in new], chance)
    if not shifts:
        return replace(series, status="noisy", hidden=math.inf)
    typical = abs(shifts[0].old)
    gaps = {shift: Gap(series.label, None, shift.old, shift.new, "mean", shift.summary) for shift in shifts}
    hidden = max((abs(s.new - s.old) + s.margin) / (max(abs(s.old), typical) or 1e-300) for s in shifts)
    differing = [
        gaps[shift]
        for shift in shifts
        if shift.is_far_apart or abs(shift.new - shift.old) > tolerance.allowance(shift.old) + shift.margin
    ]
    largest = max(differing or gaps.values(), key=lambda each: each.relative)
    if differing:
        return replace(series, status="differ", first=differing[0], largest=largest, hidden=hidden)
    smaller, larger = sorted((abs(shifts[0].old), abs(shifts[0].new)))
    varies_alike = larger <= _UNLIKE * smaller
    return replace(series, status="noisy", largest=largest, hidden=hidden, varies_alike=varies_alike)


def _steady_difference(label: str, old: list[Series], new: list[Series], tolerance: Tolerance) -> Gap | None:
    """Return the first difference in the count of values, or in a value, that repeats exactly on each side.

    A value that one run holds many times, as a coarse accuracy does, could repeat by chance.
    """
    lengths = [{len(run.values) for run in side} for side in (old, new)]
    if len(lengths[0]) == len(lengths[1]) == 1 and lengths[0] != lengths[1]:
        return Gap(label, None, len(old[0].values), len(new[0].values), "count")
    shortest = min(*lengths[0], *lengths[1])
    occurrences: Counter[float] | None = None
    for place in places_beyond(old[0], new[0], tolerance):
        if place >= shortest or old[1].values[place] != old[0].values[place]:
            continue
        if all(run.values[place] == side[0].values[place] for side in (old, new) for run in side):
            occurrences = occurrences or Counter(old[0].values)
            if occurrences[old[0].values[place]] == 1:
                return _gap_at(place, label, old[0], new[0])
    return None


def _divergence(label: str, old: list[Series], new: list[Series]) -> Gap | None:
    """Return the first NaN or infinity of one side at a place where no run of the other side has one."""
    in_old, in_new = _not_finite(old), _not_finite(new)
    if (place := _first_lone(in_new, in_old, old[0])) is not None:
        return _gap_at(place, label, old[0], in_new[place])
    if (place := _first_lone(in_old, in_new, new[0])) is not None:
        return _gap_at(place, label, in_old[place], new[0])
    return None


def _not_finite(runs: list[Series]) -> dict[int, Series]:
    """Return each place at which one of the runs has a NaN or an infinity, with that run."""
    suspects = (run for run in runs if not math.isfinite(sum(run.values)))
    return {
        place: run for run in suspects for place, value in enumerate(run.values) if not math.isfinite(value)
    }


def _first_lone(own: Collection[int], other: Collection[int], other_run: Series) -> int | None:
    """Return the first of one side's places that the other side reached with a finite value."""
    # Mixed precision overflows now and then on both sides, at steps that depend on chance.
    if len(other) >= len(own) / 2:
        return None
    return min((place for place in own if place not in other and place < len(other_run.values)), default=None)


def _with_rounding_excused(judged: list[Judged], tolerance: Tolerance) -> list[Judged]:
    """Accept a printed loss or norm that only rounds the other way, if the measured ones agree."""
    measured = [series for series in judged if series.key.witness == Witness.MEASURED]
    if not measured or any(series.status == "differ" for series in measured):
        return judged

    def only_rounds_differently(series: Judged) -> bool:
        if series.hidden is not None or len(series.old) != len(series.new) or not series.old:
            return False
        if not any(word in series.label.lower() for word in ("loss", "norm")):
            return False
        finest = _FINE * max(map(abs, series.old))
        return all(
            abs(new - old) <= tolerance.allowance(old) + 1.001 * min(last_digit(old, new), finest)
            for old, new in zip(series.old, series.new, strict=True)
            if old != new
        )

    return [
        replace(series, status="agree", first=None)
        if series.status == "differ" and only_rounds_differently(series)
        else series
        for series in judged
    ]


def _without_learnt_clocks(judged: list[Judged]) -> list[Judged]:
    """Leave out a series of unknown meaning that varies, alike on both sides, while the results repeat."""
    known = [series for series in judged if series.guess == Guess.METRIC and not series.why_left_out]
    if not known or any(series.hidden is not None for series in known):
        return judged
    return [
        replace(series, status="clock", why_left_out="varies", hidden=None)
        if series.varies_alike and series.guess == Guess.UNKNOWN
        else series
        for series in judged
    ]

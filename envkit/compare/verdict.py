"""Put the judged series of a comparison together into one verdict."""

import math
from collections.abc import Sequence
from typing import Literal

from envkit.compare.judge import TOO_NOISY, Judged
from envkit.compare.labels import Guess
from envkit.compare.series import Witness
from envkit.compare.values import Gap

Verdict = Literal["agree", "differ", "too-noisy", "no-numbers"]
_ENOUGH_VALUES = 5
"""With fewer distinct values, as with one accuracy, a job that varies may print the same twice by chance."""


def verdict_of(series: Sequence[Judged]) -> Verdict:
    """Return "agree" only if there are results, none differs, and no noise could hide a difference."""
    results = results_in(series)
    if any(each.status == "differ" for each in series):
        return "differ"
    if not results or diverged(series):
        return "no-numbers"
    return "too-noisy" if any((each.hidden or 0) > TOO_NOISY for each in results) else "agree"


def results_in(series: Sequence[Judged]) -> list[Judged]:
    """Return the series that count as evidence: those that were compared, less counters and settings."""
    return [each for each in series if each.is_evidence]


def diverged(series: Sequence[Judged]) -> list[Judged]:
    """Return the losses and weights that end in NaN or infinity on both sides, which is no agreement."""
    return [
        each
        for each in results_in(series)
        if each.label.lower().endswith(("loss", "weight norm")) and each.old and each.new
        if not math.isfinite(each.old[-1]) and not math.isfinite(each.new[-1])
    ]


def is_settled(series: Sequence[Judged]) -> bool:
    """Return whether the job repeats itself, so that more runs would show nothing new."""
    if any(each.hidden is not None or each.why_left_out in ("varies", "irregular") for each in series):
        return False
    differing = [each for each in series if each.status == "differ"]
    if any(each.guess == Guess.CLOCK or each.key.witness == Witness.ERASED_BAR for each in differing):
        return False
    distinct = sum(len(set(each.old[:100])) for each in results_in(series))
    return not differing or distinct >= _ENOUGH_VALUES


def first_difference(series: Sequence[Judged]) -> Gap | None:
    """Return the earliest difference, by how far into its series it lies. Measured ones come first."""

    def order(each: Judged) -> tuple[bool, bool, float]:
        index = each.first.index if each.first else None
        if each.key.witness == Witness.MEASURED:
            return False, each.is_by_parameter, index or math.inf
        return True, False, index / len(each.old) if index else 1

    earliest = min((each for each in series if each.first), key=order, default=None)
    return earliest.first if earliest else None


def largest_difference(series: Sequence[Judged]) -> Gap | None:
    """Return the largest difference, or where there is none, the largest gap within the tolerance."""
    differing = [each for each in series if each.status == "differ"]
    curves = [each for each in results_in(series) if not each.is_by_parameter]
    gaps = [each.largest for each in differing or curves if each.largest]
    return max(gaps, key=lambda gap: gap.relative, default=None)

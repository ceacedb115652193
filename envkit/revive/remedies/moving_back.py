"""Search a package's earlier releases for the last one that does not have an error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.version import Version

from envkit.manifest.model import PipRequirement
from envkit.notes import note
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.releases import PublishedVersion
from envkit.resolve.rules.python import OLDEST_PYTHON
from envkit.revive.changes import ChangePlan, Constraint, extended
from envkit.revive.remedies import facts
from envkit.revive.trials import Trial, Trials

_FEW_RELEASES = 12


@dataclass(frozen=True)
class MoveBack:
    """The plan to search one package's earlier releases for one without this failure."""

    package: str
    failure: LoadFailure
    releases: Sequence[Version]
    """The releases before the installed one, oldest first."""
    installed: Version
    starts: Sequence[int]
    """The indexes into `releases` at which to look first for one that works, the latest first."""

    @property
    def bounds(self) -> Sequence[Version]:
        """For each release, the next one. A constraint below that bound selects the release."""
        return [*self.releases[1:], self.installed]

    def to(self, index: int, because: LoadFailure) -> ChangePlan:
        """Return the constraint that takes the package back to the release at this index."""
        why = note("later-fails", error=because.error)
        return (Constraint(self.package, f"{self.package}<{self.bounds[index]}", why),)

    def is_about(self, failure: LoadFailure) -> bool:
        """Return whether a failure is the same as the one that is being cured.

        Missing symbols of torch count as one failure, since each release of an extension lacks another.
        """
        is_same_import = failure.package == self.failure.package
        both_lack_symbols = is_same_import and failure.kind == self.failure.kind == "torch-symbol"
        return both_lack_symbols or failure.error == self.failure.error

    def between(self, low: int | None, high: int) -> int | None:
        """Return the index of the release to try next. `high` has the error; `low` is not known to."""
        if low is None:
            return next((start for start in self.starts if start < high), None)
        untried = range(low + 1, high)
        if not untried:
            return None
        # Things break where the version takes its largest step, so those places come before the middle.
        largest = min(map(self._changing_digit, untried))
        if self._changing_digit(low) < largest:
            return low + 1
        places = [index for index in untried if self._changing_digit(index) == largest]
        return places[len(places) // 2]

    def _changing_digit(self, index: int) -> int:
        """Return which part of the version changes after this release: 0 for the major one."""
        pairs = zip(self.releases[index].release, self.bounds[index].release, strict=False)
        return next((digit for digit, (old, new) in enumerate(pairs) if old != new), 2)


class Bisection:
    """Tries each release on the failing imports alone, and only the best one on all imports."""

    def __init__(self, trials: Trials, trial: Trial, move: MoveBack) -> None:
        self._trials, self._trial, self._move = trials, trial, move
        self._broken = {failure.package for failure in trial.failures if move.is_about(failure)}
        self._partial_trials: dict[int, Trial] = {}

    def run(self) -> None:
        """Find where the error begins, and then the latest release below it that works.

        A release with another error is at first taken to be too old.
        """
        end = len(self._move.bounds)
        self._narrow(None, end, self._has_the_error)
        low = max(filter(self._works, self._partial_trials), default=None)
        if low is not None:
            high = min((index for index in self._partial_trials if index > low), default=end)
            self._narrow(low, high, lambda index: not self._works(index))

    def confirmed(self) -> Trial:
        """Run and return the whole trial of the latest release that fails least."""
        hopeful = [
            i
            for i, partial in self._partial_trials.items()
            if not partial.error and not self._has_the_error(i)
        ]
        best = min(hopeful, key=lambda index: (len(self._failing(index)), -index), default=None)
        return self._trial if best is None else self._trials.run(self._plan(best, self._failure_after(best)))

    def _plan(self, index: int, because: LoadFailure) -> ChangePlan:
        return extended(self._trial.plan, self._move.to(index, because))

    def _failure_after(self, index: int) -> LoadFailure:
        """Return the failure of the nearest later release, which is the reason for the bound."""
        cured = self._broken - self._failing(index)
        later = (self._partial_trials[other] for other in sorted(self._partial_trials) if other > index)
        failures = (failure for partial in later for failure in partial.failures if failure.package in cured)
        return next(failures, self._move.failure)

    def _narrow(self, low: int | None, high: int, is_too_new: Callable[[int], bool]) -> None:
        """Bisect between two indexes until no release is left to try."""
        while (index := self._move.between(low, high)) is not None:
            self._partial_trials[index] = self._trials.run(
                self._plan(index, self._move.failure), self._broken
            )
            ends_a_good_run = low == index - 1 and self._works(index - 1) and self._failing(index)
            if ends_a_good_run or is_too_new(index):
                high = index
            else:
                low = index

    def _failing(self, index: int) -> set[str]:
        return self._partial_trials[index].failing & self._broken

    def _works(self, index: int) -> bool:
        return not self._partial_trials[index].error and not self._failing(index)

    def _has_the_error(self, index: int) -> bool:
        return any(map(self._move.is_about, self._partial_trials[index].failures))


def move_back(trials: Trials, trial: Trial, suspect: facts.Suspect, days: Sequence[str]) -> MoveBack | None:
    """Return the search over the suspect's earlier releases, or None if it has none that could install."""
    line, python = facts.line_for(trial, suspect.package), facts.python_of(trial) or 0
    if isinstance(line, PipRequirement) and line.url:
        return None
    # Where the manifest leaves Python open, the solver takes one that the older release has wheels for.
    pythons = [python] if facts.is_pinned(trial, "python") else range(python, OLDEST_PYTHON - 1, -1)
    earlier = [
        release
        for release in facts.published(trials, trial, suspect.package)
        if release.version < suspect.version and release.version in facts.range_of(line)
        if release.is_source_only or any(release.has_wheel(trial.request.target, minor) for minor in pythons)
    ]
    if not earlier:
        return None
    versions = [release.version for release in earlier]
    return MoveBack(
        suspect.package, suspect.failure, versions, suspect.version, _starting_points(earlier, days)
    )


def _starting_points(releases: Sequence[PublishedVersion], days: Sequence[str]) -> list[int]:
    """Return the releases of the authors' days and one two series earlier, the latest first.

    Without days, or with few releases, it steps ever further back.
    """
    last_of_series = list({each.version.release[:2]: index for index, each in enumerate(releases)}.values())
    of_days = [
        max(known)
        for day in days
        if (known := [index for index, each in enumerate(releases) if facts.was_out_by(each, day)])
    ]
    if of_days and len(releases) > _FEW_RELEASES:
        before = [index for index in last_of_series if index < min(of_days)]
        return sorted({*of_days, *before[-2:][:1]}, reverse=True)
    steps = last_of_series if len(last_of_series) > _FEW_RELEASES else range(len(releases))
    return sorted({steps[max(len(steps) - 3**power, 0)] for power in range(5)}, reverse=True)

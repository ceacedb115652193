"""Try remedies one at a time, keep each that helps, and then take back those that were not needed."""

from collections.abc import Sequence
from contextlib import suppress

from envkit.backends.uv.failures import BuildError
from envkit.install.source.builds import CannotBuildError
from envkit.revive.changes import Constraint, Cutoff, Line, Plan, extended
from envkit.revive.reading.imports import top_of
from envkit.revive.remedies import importing, installing
from envkit.revive.remedies.importing import MoveBack
from envkit.revive.trials import Bench, OutOfBudget, Trial


def search(bench: Bench, days: Sequence[str]) -> tuple[Trial, bool]:
    """The best trial, and whether the limits ended the search."""
    walk = _Search(bench, days)
    try:
        trial = walk.installed(bench.run(installing.first_changes(bench.request(()))))
        while trial.failures and (better := walk.improved(trial)):
            trial = better
    except OutOfBudget:
        return _best(bench), True
    with suppress(OutOfBudget):
        walk.prune(_best(bench))
    return _best(bench), False


def _best(bench: Bench) -> Trial:
    """Of equals the latest, which in a bisection has the later release."""
    trials = list(bench.made.values())
    return min((trial for trial in reversed(trials) if not trial.error), key=_badness, default=trials[0])


def _badness(trial: Trial) -> tuple[int, int, int]:
    return len({top_of(f.package) for f in trial.failures}), len(trial.failures), len(trial.plan)


def _helps(before: Trial, after: Trial) -> bool:
    """One error often hides the next, so it is enough that one has gone and nothing else has broken."""
    if after.error:
        return False
    failing = {failure.package for failure in before.failures}
    # A package that has just been added is loaded too, under its own name.
    failing |= {
        change.name for change in after.plan if isinstance(change, Line) and change not in before.plan
    }
    is_level = {f.package for f in after.failures} <= failing and bool(before.errors - after.errors)
    return is_level or _badness(after)[:2] < _badness(before)[:2]


class _Search:
    def __init__(self, bench: Bench, days: Sequence[str]) -> None:
        self._bench, self._days = bench, days
        self._visited: list[set[tuple[str, str]]] = []
        self._useless: set[object] = set()

    def installed(self, trial: Trial) -> Trial:
        """The same trial where no remedy gets it to install."""
        for remedy in installing.remedies(self._bench, trial, self._days) if trial.error else ():
            if (plan := extended(trial.plan, remedy)) not in self._bench.made:
                other = self._bench.run(plan)
                if _obstacle(other) != _obstacle(trial) and not (other := self.installed(other)).error:
                    return other
        return trial

    def improved(self, trial: Trial) -> Trial | None:
        self._visited.append(trial.errors)
        for remedy in importing.remedies(self._bench, trial, self._days):
            key = (remedy.package, remedy.error) if isinstance(remedy, MoveBack) else remedy
            if not remedy or key in self._useless:
                continue
            other = (
                self._last_that_works(trial, remedy)
                if isinstance(remedy, MoveBack)
                else self._with(trial, remedy)
            )
            if _helps(trial, other) and other.errors not in self._visited:
                return other
            self._useless.add(key)
        return None

    def prune(self, trial: Trial) -> None:
        """A later bound or date may have made an earlier one needless."""
        for change in trial.plan[:-1]:
            if isinstance(change, Constraint | Cutoff) or change.why.code == "later-fails":
                other = self._bench.run(tuple(each for each in trial.plan if each != change))
                if not other.error and other.errors <= trial.errors:
                    trial = other

    def _with(self, trial: Trial, remedy: Plan) -> Trial:
        other = self._bench.run(extended(trial.plan, remedy))
        # A bound that does not lock is simply wrong, but a new package may need more done for it.
        return self.installed(other) if any(change.why.code == "undeclared" for change in remedy) else other

    def _last_that_works(self, trial: Trial, move: MoveBack) -> Trial:
        """Step back until the error is gone, then bisect. Any other failure means too old a release."""
        low: int | None = None
        high, best, guesses = len(move.bounds), trial, iter(move.guesses)
        while low is None or high - low > 1:
            if (index := next(guesses, None) if low is None else (low + high) // 2) is None:
                break
            other = self._with(trial, move.to(index))
            if any(failure.error == move.error for failure in other.failures):
                high = index
                continue
            low = index
            if _helps(trial, other) and (best is trial or _badness(other) <= _badness(best)):
                best = other
        return best


def _obstacle(trial: Trial) -> object:
    """The same for two releases of one package that do not build."""
    error = trial.error
    if isinstance(error, CannotBuildError):
        return error.package.name
    if isinstance(error, BuildError) and error.release:
        return error.release[0]
    return error and error.why

"""Try remedies one at a time, keep each that helps, and then take back those that were not needed."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from envkit.backends.uv.failures import BuildError
from envkit.install.source.builds import CannotBuildError
from envkit.revive.changes import Change, ChangePlan, Constraint, Cutoff, LineEdit, extended
from envkit.revive.reading.instructions import Instructions
from envkit.revive.remedies import importing, installing
from envkit.revive.remedies.moving_back import Bisection, MoveBack
from envkit.revive.trials import LimitReachedError, Trial, Trials

_TRIALS_FOR_THE_REST = 5


def search(
    trials: Trials,
    days: Sequence[str],
    listed: Mapping[str, str] | None = None,
    told: Instructions | None = None,
) -> tuple[Trial, bool]:
    """Return the best trial, and whether a limit ended the search for the main scripts early.

    `listed` are the packages that the authors name anywhere, and `told` is what their guides say.
    """
    walk = _Search(trials, days, listed or {}, told or Instructions())
    try:
        walk.improve(walk.installed(trials.run(installing.first_changes(trials.request(())))))
    except LimitReachedError:
        return trials.best(), True
    with suppress(LimitReachedError):
        walk.prune(trials.best())
        if trials.best().is_revived:
            trials.widen(_TRIALS_FOR_THE_REST)
            walk.improve(trials.best())
    return trials.best(), False


def _helps(before: Trial, after: Trial) -> bool:
    """Return whether a remedy made progress.

    One error often hides the next, so it is enough that one has gone and nothing else has broken.
    """
    if after.error or (before.is_revived and not after.is_revived):
        return False
    # A package that has just been added is loaded too, under its own name.
    added = {
        change.name for change in after.plan if isinstance(change, LineEdit) and change not in before.plan
    }
    is_level = after.failing <= before.failing | added and bool(before.errors - after.errors)
    return is_level or after.failure_counts < before.failure_counts


class _Search:
    def __init__(
        self, trials: Trials, days: Sequence[str], listed: Mapping[str, str], told: Instructions
    ) -> None:
        self._trials, self._days, self._listed, self._told = trials, days, listed, told
        self._visited: list[set[tuple[str, str]]] = []
        self._useless: set[object] = set()

    def installed(self, trial: Trial) -> Trial:
        """Apply remedies until the plan locks and installs. If none works, return the given trial."""
        if not trial.error:
            return trial
        for remedy in installing.remedies(self._trials, trial, self._days):
            plan = extended(trial.plan, remedy)
            if plan in self._trials.made:
                continue
            other = self._trials.run(plan)
            if _obstacle(other) != _obstacle(trial):
                other = self.installed(other)
                if not other.error:
                    return other
        return trial

    def improve(self, trial: Trial) -> None:
        """Apply remedies until nothing fails, or none helps."""
        while trial.failures and (better := self._improved(trial)):
            trial = better

    def _improved(self, trial: Trial) -> Trial | None:
        """Return the first trial that does better, trying sure remedies before guesses."""
        self._visited.append(trial.errors)
        for remedy in filter(None, importing.certain_remedies(self._trials, trial, self._listed)):
            if remedy not in self._useless:
                other = self._trials.run(extended(trial.plan, remedy))
                # A bound that does not lock is simply wrong, but a new package may need more done for it.
                if any(change.why.code == "undeclared" for change in remedy):
                    other = self.installed(other)
                if self._is_progress(trial, other):
                    return other
                self._useless.add(remedy)
        for guess in importing.guesses(self._trials, trial, self._days, self._told):
            key = (guess.package, guess.failure.error) if isinstance(guess, MoveBack) else guess
            if key not in self._useless:
                if isinstance(guess, MoveBack):
                    other = self._moved_back(trial, guess)
                else:
                    other = self._with(trial, guess)
                if self._is_progress(trial, other):
                    return other
                self._useless.add(key)
        return None

    def prune(self, trial: Trial) -> None:
        """Try the plan without each earlier bound, since a later one may have made it needless."""
        for change in list(filter(_is_bound, trial.plan))[:-1]:
            plan = tuple(each for each in trial.plan if each != change)
            failures = (failure for each in self._trials.made.values() for failure in each.failures)
            cured = {f.package for f in failures if f.error == change.why.data.get("error")} - trial.failing
            for only in (cured, set()):
                other = self._trials.run(plan, only)
                if other.error or not other.errors <= trial.errors:
                    break
            else:
                trial = other

    def _is_progress(self, before: Trial, after: Trial) -> bool:
        return _helps(before, after) and after.errors not in self._visited

    def _with(self, trial: Trial, guess: ChangePlan) -> Trial:
        """Try a guess on the failing imports alone, and on everything only if that helps."""
        partial = self._trials.run(extended(trial.plan, guess), trial.failing)
        return trial if partial.error or trial.errors <= partial.errors else self._trials.run(partial.plan)

    def _moved_back(self, trial: Trial, move: MoveBack) -> Trial:
        """Bisect a package's earlier releases, and return the best trial among them."""
        bisection = Bisection(self._trials, trial, move)
        try:
            bisection.run()
        except LimitReachedError:
            bisection.confirmed()  # so that what was found counts
            raise
        return bisection.confirmed()


def _is_bound(change: Change) -> bool:
    """Return whether the change limits a version or a date."""
    return isinstance(change, Constraint | Cutoff) or change.why.code in ("later-fails", "pin-fails")


def _obstacle(trial: Trial) -> object:
    """Return what kept the trial from installing. It is equal for all failed builds of one package."""
    error = trial.error
    if isinstance(error, CannotBuildError):
        return error.package.name
    if isinstance(error, BuildError) and error.release:
        return error.release[0]
    return error and error.why

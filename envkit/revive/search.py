"""Try remedies one at a time, keep each that helps, and then take back those that were not needed."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from envkit.backends.uv.failures import BuildError
from envkit.install.source.builds import CannotBuildError
from envkit.revive.changes import Change, Constraint, Cutoff, Line, Plan, extended
from envkit.revive.reading.imports import top_of
from envkit.revive.remedies import importing, installing
from envkit.revive.remedies.moving_back import Bisection, MoveBack
from envkit.revive.trials import OutOfBudget, Trial, Trials


def search(trials: Trials, days: Sequence[str], listed: Collection[str] = ()) -> tuple[Trial, bool]:
    """The best trial, and whether the limits ended the search."""
    walk = _Search(trials, days, listed)
    try:
        trial = walk.installed(trials.run(installing.first_changes(trials.request(()))))
        while trial.failures and (better := walk.improved(trial)):
            trial = better
    except OutOfBudget:
        return _best(trials), True
    with suppress(OutOfBudget):
        walk.prune(_best(trials))
    return _best(trials), False


def _best(trials: Trials) -> Trial:
    """Of equals the latest, which in a bisection has the later release."""
    made = list(trials.made.values())
    whole = (trial for trial in reversed(made) if not trial.error and not trial.only)
    return min(whole, key=lambda trial: (_badness(trial), len(trial.plan)), default=made[0])


def _badness(trial: Trial) -> tuple[int, int]:
    return len(set(map(top_of, trial.failing))), len(trial.failures)


def _helps(before: Trial, after: Trial) -> bool:
    """One error often hides the next, so it is enough that one has gone and nothing else has broken."""
    if after.error:
        return False
    # A package that has just been added is loaded too, under its own name.
    added = {change.name for change in after.plan if isinstance(change, Line) and change not in before.plan}
    is_level = after.failing <= before.failing | added and bool(before.errors - after.errors)
    return is_level or _badness(after) < _badness(before)


class _Search:
    def __init__(self, trials: Trials, days: Sequence[str], listed: Collection[str]) -> None:
        self._trials, self._days, self._listed = trials, days, listed
        self._visited: list[set[tuple[str, str]]] = []
        self._useless: set[object] = set()

    def installed(self, trial: Trial) -> Trial:
        """The same trial where no remedy gets it to install."""
        for remedy in installing.remedies(self._trials, trial, self._days) if trial.error else ():
            if (plan := extended(trial.plan, remedy)) not in self._trials.made:
                other = self._trials.run(plan)
                if _obstacle(other) != _obstacle(trial) and not (other := self.installed(other)).error:
                    return other
        return trial

    def improved(self, trial: Trial) -> Trial | None:
        self._visited.append(trial.errors)
        for remedy in filter(None, importing.certain_remedies(trial, self._listed)):
            if remedy not in self._useless:
                other = self._trials.run(extended(trial.plan, remedy))
                # A bound that does not lock is simply wrong, but a new package may need more done for it.
                if any(change.why.code == "undeclared" for change in remedy):
                    other = self.installed(other)
                if self._is_progress(trial, other):
                    return other
                self._useless.add(remedy)
        for guess in importing.guesses(self._trials, trial, self._days):
            key = (guess.package, guess.failure.error) if isinstance(guess, MoveBack) else guess
            if key not in self._useless:
                other = (
                    self._moved_back(trial, guess)
                    if isinstance(guess, MoveBack)
                    else self._with(trial, guess)
                )
                if self._is_progress(trial, other):
                    return other
                self._useless.add(key)
        return None

    def prune(self, trial: Trial) -> None:
        """A later bound or date may have made an earlier one needless."""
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

    def _with(self, trial: Trial, guess: Plan) -> Trial:
        """Most guesses change nothing, which the imports that fail are enough to show."""
        glance = self._trials.run(extended(trial.plan, guess), trial.failing)
        return trial if glance.error or trial.errors <= glance.errors else self._trials.run(glance.plan)

    def _moved_back(self, trial: Trial, move: MoveBack) -> Trial:
        bisection = Bisection(self._trials, trial, move)
        try:
            bisection.run()
        except OutOfBudget:
            bisection.confirmed()  # so that what was found counts
            raise
        return bisection.confirmed()


def _is_bound(change: Change) -> bool:
    return isinstance(change, Constraint | Cutoff) or change.why.code in ("later-fails", "pin-fails")


def _obstacle(trial: Trial) -> object:
    """The same for two releases of one package that do not build."""
    error = trial.error
    if isinstance(error, CannotBuildError):
        return error.package.name
    if isinstance(error, BuildError) and error.release:
        return error.release[0]
    return error and error.why

"""Lock each changed manifest, have it examined, and remember the results."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from envkit import progress
from envkit.errors import DiskError, EnvkitError, NoSolutionError, UnreachableError
from envkit.lock.model import Lock, Options
from envkit.manifest import cooldown
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import Request, request_for
from envkit.net.session import Session
from envkit.notes import Note
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.pins import Pins
from envkit.resolve.relax.changes import Relaxation
from envkit.resolve.resolver import Resolver
from envkit.revive.changes import ChangePlan, applied
from envkit.revive.examining import Examiner, identity
from envkit.revive.priorities import Priorities, Priority
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.imports import top_module_of
from envkit.targets.target import Target


@dataclass(frozen=True)
class Trial:
    """One plan, and what happened when it was locked, installed and imported."""

    plan: ChangePlan
    request: Request
    lock: Lock | None = None
    error: EnvkitError | None = None
    """Why there was no environment to try."""
    found: Sequence[LoadFailure] = ()
    """All that failed or stopped early."""
    failures: Sequence[LoadFailure] = ()
    """Those that the search is now trying to cure."""
    essential: Sequence[LoadFailure] = ()
    """Those that stop a main script."""
    only: frozenset[str] = frozenset()
    """The imports and packages that were tried, if not all were."""

    @property
    def failing(self) -> set[str]:
        return {failure.package for failure in self.failures}

    @property
    def failure_counts(self) -> tuple[int, ...]:
        """How many top-level modules fail and how many failures there are, first of the essential ones."""
        groups = [{failure.package for failure in each} for each in (self.essential, self.failures)]
        return tuple(count for names in groups for count in (len(set(map(top_module_of, names))), len(names)))

    @property
    def works(self) -> bool:
        return not self.error and not self.failures

    @property
    def is_revived(self) -> bool:
        return not self.error and not self.essential

    @property
    def errors(self) -> set[tuple[str, str]]:
        return {(failure.package, failure.error) for failure in self.failures}


@dataclass(frozen=True)
class Limits:
    trials: int
    minutes: float


class LimitReachedError(Exception):
    """The search has used up --max-trials, --max-minutes or its share of the disk."""


@dataclass
class Trials:
    """Runs trials within the user's limits, and remembers each one's result."""

    session: Session
    path: Path
    """The manifest's path. The file itself is neither read nor written."""
    manifest: bytes
    copy: ProjectCopy | None
    """Where the trials run. With None they run in the project itself, as its proof does."""
    target: Target
    may_fall_back: bool
    pins: Pins
    imports: Sequence[str]
    check: Sequence[str]
    limits: Limits
    show: Callable[[int, Trial], None]
    priorities: Priorities = field(default_factory=Priorities)
    may_compile: bool = True
    """Whether a trial may compile a package that the first one did not."""
    made: dict[ChangePlan, Trial] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._resolver = Resolver(self.session)
        self._deadline = time.monotonic() + self.limits.minutes * 60
        self._by_files: dict[tuple[str, frozenset[str]], list[LoadFailure]] = {}
        self._focus = Priority.ESSENTIAL
        start = read_manifest(self.path, self.manifest)
        self._unused_groups = start.groups.keys() - start.solved_groups(self.target)
        self.examiner = Examiner(
            self.session,
            self.path,
            self.copy,
            self.imports,
            start.imports_skip,
            self.check,
            self.priorities,
            self._deadline,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.examiner.free(self._locks_to_keep())

    def best(self) -> Trial:
        """Return the whole trial with the fewest failures, then the fewest changes; on a tie, the latest."""
        made = list(self.made.values())
        whole = (trial for trial in reversed(made) if not trial.error and not trial.only)
        return min(whole, key=lambda trial: (trial.failure_counts, len(trial.plan)), default=made[0])

    def widen(self, more_trials: int) -> None:
        """Go on to the failures that stop no main script, for a few more trials that compile nothing."""
        self._focus, self.may_compile = Priority.WANTED, False
        self.limits = replace(self.limits, trials=min(self.limits.trials, len(self.made) + more_trials))
        self.made = {plan: self._sorted(trial, trial.found) for plan, trial in self.made.items()}

    def applied(self, plan: ChangePlan, worded: Callable[[Note], str] | None = None) -> bytes:
        """Return the manifest with the plan's changes. With `worded`, each has its reason as a comment."""
        return applied(self.manifest, plan, self.path.parent, self.target, worded, self._unused_groups)

    def request(self, plan: ChangePlan) -> Request:
        """Return what the manifest asks for once the plan is applied."""
        manifest = read_manifest(self.path, self.applied(plan))
        request = request_for(manifest, self.target)
        return self.copy.request_in_copy(request) if self.copy else request

    def lock(self, request: Request) -> Lock:
        """Return the request's lock, with no pin relaxed."""
        return self._lock(request, relax=False)[0]

    def relaxations(self, request: Request) -> list[Relaxation]:
        """Return the changes with which --relax locks the request, in the order in which it made them."""
        return self._lock(request, relax=True)[1]

    def _lock(self, request: Request, relax: bool) -> tuple[Lock, list[Relaxation]]:
        """Lock the request. Later trials keep the Python that the first lock found."""
        # A trial runs packages that nobody has chosen, so they wait even if the manifest has no cooldown.
        request = replace(request, cooldown=request.cooldown or cooldown.DEFAULT)
        options = replace(self.pins.previous.options if self.pins.previous else Options(), relax=relax)
        with progress.task(f"Locking {self.target.name}"):
            lock, relaxations = self._resolver.lock_and_relaxations(
                request, options, self.pins, self.may_fall_back
            )
        if not self.pins.python:  # finding the Python for which old pins have wheels takes many solves
            python = tuple(package for package in lock.of("conda") if package.name == "python")
            self.pins = replace(self.pins, siblings=[*self.pins.siblings, Lock(self.target, python)])
        return lock, relaxations

    def run(self, plan: ChangePlan, only: Collection[str] = ()) -> Trial:
        """Try the plan, unless it has been tried. With `only`, load just those imports and packages."""
        trial, only = self.made.get(plan), frozenset(only)
        if trial and (trial.error or trial.only in (only, frozenset())):
            return trial
        is_spent = len(self.made) >= self.limits.trials or time.monotonic() > self._deadline
        if self.made and not trial and (is_spent or not self._has_room()):
            raise LimitReachedError
        # An equal plan may carry other reasons for its changes, so this one replaces it.
        trial = replace(trial or Trial(plan, self.request(plan)), plan=plan, only=only)
        try:
            lock = trial.lock or self.lock(trial.request)
            trial = replace(trial, lock=lock)
            self._refuse_new_builds(lock)
            if (identity(lock), frozenset()) in self._by_files:
                trial = replace(trial, only=frozenset())
            key = (identity(lock), trial.only)
            if key not in self._by_files:
                self._by_files[key] = self.examiner.failures(lock, only)
            trial = self._sorted(trial, self._by_files[key])
        except EnvkitError as error:
            if isinstance(error, UnreachableError | DiskError):
                raise  # no other trial would fare better
            trial = replace(trial, error=error)
        self.made[plan] = trial
        self.show(list(self.made).index(plan) + 1, trial)
        return trial

    def _sorted(self, trial: Trial, found: Sequence[LoadFailure]) -> Trial:
        """Return the trial with these results, sorted by how much they matter."""
        failures = [failure for failure in found if self.priorities.of(failure) <= self._focus]
        essential = [failure for failure in failures if self.priorities.of(failure) == Priority.ESSENTIAL]
        return replace(trial, found=found, failures=failures, essential=essential)

    def _refuse_new_builds(self, lock: Lock) -> None:
        earlier = [trial.lock.compilers for trial in self.made.values() if trial.lock and not trial.error]
        new = sorted(set(lock.compilers).difference(*earlier))
        if new and earlier and not self.may_compile:
            raise NoSolutionError(f"{new[0]} would have to be compiled", " ".join(new))

    def _locks_to_keep(self) -> list[Lock]:
        lock = self.best().lock if self.made else None
        return [lock] if lock else []

    def _has_room(self) -> bool:
        """Free the losing trials' downloads if they have grown too large, and return whether that helped."""
        if self.examiner.footprint.is_too_large(self._locks_to_keep()):
            self.examiner.free(self._locks_to_keep())
        return not self.examiner.footprint.is_too_large(self._locks_to_keep())

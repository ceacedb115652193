"""Lock a changed manifest, install it apart from the project, and try the imports there."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from envkit import cache_layout, progress
from envkit.errors import DiskError, EnvkitError, NoSolutionError, UnreachableError
from envkit.files import remove_tree, write_atomically
from envkit.install.runtime import Runtime
from envkit.install.scratch import ScratchEnvironment, scratch_environment
from envkit.lock.model import Lock, Options
from envkit.manifest.reader import read_manifest
from envkit.manifest.request import Request, request_for
from envkit.net.session import Session
from envkit.proof.loading.model import LoadFailure
from envkit.proof.loading.survey import survey
from envkit.resolve.pins import Pins
from envkit.resolve.relax.changes import Relaxation
from envkit.resolve.resolver import Resolver
from envkit.revive.changes import ChangePlan, applied
from envkit.revive.check import CHECK, run_check
from envkit.revive.footprint import Footprint
from envkit.revive.owners import comparable, owners_in
from envkit.revive.priorities import Priorities, Priority
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.entry_scripts import EntryScript, Role
from envkit.revive.reading.imports import top_module_of
from envkit.revive.running import blocked, run_entries
from envkit.secrets import redact_all
from envkit.targets.target import Target

_LEAST_CHECK_SECONDS = 60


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
        self._focus, self._footprint = Priority.ESSENTIAL, Footprint(self.session)
        self._removals: list[Future[None]] = []
        self._skipped = read_manifest(self.path, self.manifest).imports_skip
        project = hashlib.sha256(bytes(self.path)).hexdigest()[:16]
        self._folder = self.session.cache / cache_layout.REVIVE / project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait(self._removals)
        self._footprint.free(self._locks_to_keep())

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

    def request(self, plan: ChangePlan) -> Request:
        """Return what the manifest asks for once the plan is applied."""
        manifest = read_manifest(self.path, applied(self.manifest, plan, self.path.parent, self.target))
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
            if (_identity(lock), frozenset()) in self._by_files:
                trial = replace(trial, only=frozenset())
            key = (_identity(lock), trial.only)
            if key not in self._by_files:
                self._by_files[key] = self._remembered(lock, only)
            trial = self._sorted(trial, self._by_files[key])
        except EnvkitError as error:
            if isinstance(error, UnreachableError | DiskError):
                raise  # no other trial would fare better
            trial = replace(trial, error=error)
        self.made[plan] = trial
        self.show(list(self.made).index(plan) + 1, trial)
        return trial

    def forget(self) -> None:
        """Delete the saved results, so that the next search looks afresh at a machine that may be fixed."""
        remove_tree(self._folder)

    def other_scripts(self, trial: Trial) -> list[LoadFailure]:
        """Start the scripts that the search does not, in the trial's environment. Return their failures."""
        entries = [each for each in self.priorities.entries if each.role in (Role.OTHER, Role.ASIDE)]
        if not entries or not trial.lock or not self.copy:
            return []
        with scratch_environment(self.session, trial.lock, self.copy.root / self.path.name) as scratch:
            failures = self._started(entries, self._runtime_in(scratch, trial.lock), trial.found)
            return [_redacted(comparable(failure, scratch.prefix, {})) for failure in failures]

    def _runtime_in(self, scratch: ScratchEnvironment, lock: Lock) -> Runtime:
        """Return a runtime whose variables lead to the copy, and not to the project or the shell's modules."""
        runtime = scratch.runtime()
        if self.copy:
            runtime.environ["PWD"] = str(self.copy.root)
            entries = runtime.environ.pop("PYTHONPATH", "").split(os.pathsep)
            if "PYTHONPATH" in lock.variables | lock.run_variables:
                runtime.environ["PYTHONPATH"] = os.pathsep.join(map(self.copy.in_copy, entries))
        return runtime

    def _started(
        self, entries: Sequence[EntryScript], runtime: Runtime, known: Sequence[LoadFailure]
    ) -> list[LoadFailure]:
        """Start the entries whose imports are not `known` to fail, and return the failures of all."""
        failing = {failure.package.removesuffix(" (module)") for failure in known}
        failed = {entry.name: failing.intersection(self.priorities.imports_of(entry)) for entry in entries}
        failures = [blocked(entry, failed[entry.name]) for entry in entries if failed[entry.name]]
        ready = [entry for entry in entries if not failed[entry.name]]
        if ready and self.copy:
            with progress.task("Starting the scripts"):
                failures += run_entries(ready, runtime, self.copy)
        return failures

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
        if self._footprint.is_too_large(self._locks_to_keep()):
            wait(self._removals)
            self._footprint.free(self._locks_to_keep())
        return not self._footprint.is_too_large(self._locks_to_keep())

    def _code_digest(self) -> str:
        """Return a hash of the code that the trials run, so that an edit is not given an old result."""
        files = sorted({file for entry in self.priorities.entries for file in entry.script.files})
        return hashlib.sha256(
            repr([(str(file), file.stat().st_mtime_ns) for file in files]).encode()
        ).hexdigest()

    def _remembered(self, lock: Lock, only: frozenset[str]) -> list[LoadFailure]:
        """Return the lock's failures, from an interrupted search's saved results if there are any.

        With --check nothing is saved, since a command may depend on anything.
        """
        if self.check:
            return self._failures(lock, only)
        key = json.dumps([_identity(lock), self._code_digest(), self.imports, self._skipped, sorted(only)])
        file = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError, TypeError):
            return [LoadFailure(**failure) for failure in json.loads(file.read_bytes())]
        failures = self._failures(lock, only)
        write_atomically(file, json.dumps(list(map(asdict, failures))))
        return failures

    def _failures(self, lock: Lock, only: frozenset[str]) -> list[LoadFailure]:
        """Install the lock, and return how the imports and the check fail in the project's copy."""
        root = self.copy.root if self.copy else self.path.parent
        packages = [p for p in lock.packages if canonicalize_name(p.name) in only] if only else lock.direct()
        imports = [entry for entry in self.imports if not only or only & {entry, f"{entry} (module)"}]
        # An environment is removed in the background, since that takes as long as the next lock.
        self._footprint.note(lock)
        with scratch_environment(self.session, lock, root / self.path.name, self._removals) as scratch:
            runtime, owners = self._runtime_in(scratch, lock), owners_in(scratch.prefix)
            with progress.task("Trying the imports"):
                failures = survey(runtime, imports, self._skipped, root, packages)
            searched = [each for each in self.priorities.entries if each.role in (Role.MAIN, Role.MODEL)]
            failures += self._started([e for e in searched if not only or e.name in only], runtime, failures)
            scratch.installation.keep_bytecode()
            if self.copy and self.check and (not only or CHECK in only):
                seconds = max(self._deadline - time.monotonic(), _LEAST_CHECK_SECONDS)
                command = list(map(self.copy.in_copy, self.check))
                with progress.task("Running the check"):
                    failures += run_check(command, runtime, root, seconds, owners)
        return [_redacted(comparable(failure, scratch.prefix, owners)) for failure in failures]


def _identity(lock: Lock) -> str:
    """Return what decides a trial's result: the lock's files and its variables."""
    return f"{lock.digest} {sorted(lock.run_variables.items())}"


def _redacted(failure: LoadFailure) -> LoadFailure:
    """Return the failure without the secrets that the project's code printed, since it may be saved."""
    return LoadFailure(**redact_all(asdict(failure)))

"""Lock a changed manifest, install it apart from the project, and try the imports there."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from packaging.utils import canonicalize_name

from envkit import cache_layout, progress
from envkit.errors import DiskError, EnvkitError, UnreachableError
from envkit.files import remove_tree, write_atomically
from envkit.install.scratch import scratch_environment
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
from envkit.revive.owners import comparable, owners_in
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.imports import top_module_of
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
    failures: Sequence[LoadFailure] = ()
    unused_scripts: Sequence[LoadFailure] = ()
    """Console scripts that fail to load, though their packages import. The project does not run them."""
    only: frozenset[str] = frozenset()
    """The imports and packages that were tried, if not all were."""

    @property
    def failing(self) -> set[str]:
        return {failure.package for failure in self.failures}

    @property
    def works(self) -> bool:
        return not self.error and not self.failures

    @property
    def errors(self) -> set[tuple[str, str]]:
        return {(failure.package, failure.error) for failure in self.failures}


@dataclass(frozen=True)
class Limits:
    trials: int
    minutes: float


class LimitReachedError(Exception):
    """The search has used up --max-trials or --max-minutes."""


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
    made: dict[ChangePlan, Trial] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._resolver = Resolver(self.session)
        self._deadline = time.monotonic() + self.limits.minutes * 60
        self._by_files: dict[tuple[str, frozenset[str]], list[LoadFailure]] = {}
        self._removals: list[Future[None]] = []
        self._skipped = read_manifest(self.path, self.manifest).imports_skip
        project = hashlib.sha256(bytes(self.path)).hexdigest()[:16]
        self._folder = self.session.cache / cache_layout.REVIVE / project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        wait(self._removals)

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
        if self.made and is_spent and not trial:
            raise LimitReachedError
        # An equal plan may carry other reasons for its changes, so this one replaces it.
        trial = replace(trial or Trial(plan, self.request(plan)), plan=plan, only=only)
        try:
            lock = trial.lock or self.lock(trial.request)
            trial = replace(trial, lock=lock)
            if (lock.digest, frozenset()) in self._by_files:
                trial = replace(trial, only=frozenset())
            key = (lock.digest, trial.only)
            if key not in self._by_files:
                self._by_files[key] = self._remembered(lock, only)
            scripts = [failure for failure in self._by_files[key] if self._is_unused_script(failure, lock)]
            failures = [failure for failure in self._by_files[key] if failure not in scripts]
            trial = replace(trial, failures=failures, unused_scripts=scripts)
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

    def _is_unused_script(self, failure: LoadFailure, lock: Lock) -> bool:
        """Return whether the failure is only a console script, which the proof can skip.

        The proof cannot skip a script alone if a package or a module has the same name.
        """
        names = {CHECK, *map(top_module_of, self.imports), *(package.name for package in lock.packages)}
        return failure.part == "script" and canonicalize_name(failure.what) not in map(
            canonicalize_name, names
        )

    def _remembered(self, lock: Lock, only: frozenset[str]) -> list[LoadFailure]:
        """Return the lock's failures, from an interrupted search's saved results if there are any.

        With --check nothing is saved, since a command may depend on anything.
        """
        if self.check:
            return self._failures(lock, only)
        key = json.dumps([lock.digest, self.imports, self._skipped, sorted(only)])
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
        # Removing an environment takes as long as the next lock, so the two overlap.
        with scratch_environment(self.session, lock, root / self.path.name, self._removals) as scratch:
            runtime, owners = scratch.runtime(), owners_in(scratch.prefix)
            runtime.environ["PWD"] = str(root)
            with progress.task("Trying the imports"):
                failures = survey(runtime, imports, self._skipped, root, packages)
            scratch.installation.keep_bytecode()
            if self.copy and self.check and (not only or CHECK in only):
                seconds = max(self._deadline - time.monotonic(), _LEAST_CHECK_SECONDS)
                command = list(map(self.copy.in_copy, self.check))
                with progress.task("Running the check"):
                    failures += run_check(command, runtime, root, seconds, owners)
        return [_redacted(comparable(failure, scratch.prefix, owners)) for failure in failures]


def _redacted(failure: LoadFailure) -> LoadFailure:
    """Return the failure without the secrets that the project's code printed, since it may be saved."""
    return LoadFailure(**redact_all(asdict(failure)))

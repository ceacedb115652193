"""Install one trial's lock apart from the project, and find out what fails there."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from envkit import cache_layout, progress
from envkit.files import remove_tree, write_atomically
from envkit.install.runtime import Runtime
from envkit.install.scratch import ScratchEnvironment, scratch_environment
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.proof.loading.model import MODULE_MARK, LoadFailure
from envkit.proof.loading.survey import survey
from envkit.revive.check import CHECK, run_check
from envkit.revive.footprint import Footprint
from envkit.revive.owners import comparable, owners_in
from envkit.revive.priorities import Priorities
from envkit.revive.project_copy import ProjectCopy
from envkit.revive.reading.entry_scripts import EntryScript, Role
from envkit.revive.running import blocked, run_entries
from envkit.secrets import redact_all

_LEAST_CHECK_SECONDS = 60


@dataclass
class Examiner:
    session: Session
    path: Path
    """The manifest's path."""
    copy: ProjectCopy | None
    imports: Sequence[str]
    skipped: Sequence[str]
    check: Sequence[str]
    priorities: Priorities
    deadline: float

    def __post_init__(self) -> None:
        self.footprint = Footprint(self.session)
        self._removals: list[Future[None]] = []
        project = hashlib.sha256(bytes(self.path)).hexdigest()[:16]
        self._folder = self.session.cache / cache_layout.REVIVE / project

    def failures(self, lock: Lock, only: frozenset[str]) -> list[LoadFailure]:
        """Return the lock's failures, from an interrupted search's saved results if there are any.

        With --check nothing is saved, since a command may depend on anything.
        """
        if self.check:
            return self._examined(lock, only)
        key = json.dumps([identity(lock), self._code_digest(), self.imports, self.skipped, sorted(only)])
        file = self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError, TypeError):
            return [LoadFailure(**failure) for failure in json.loads(file.read_bytes())]
        failures = self._examined(lock, only)
        write_atomically(file, json.dumps(list(map(asdict, failures))))
        return failures

    def other_scripts(self, lock: Lock, known: Sequence[LoadFailure]) -> list[LoadFailure]:
        """Start the scripts that the search does not, in the lock's environment. Return their failures."""
        entries = [each for each in self.priorities.entries if each.role in (Role.OTHER, Role.ASIDE)]
        if not entries or not self.copy:
            return []
        with scratch_environment(self.session, lock, self.copy.root / self.path.name) as scratch:
            failures = self._started(entries, self._runtime_in(scratch, lock), known)
            return [_redacted(comparable(failure, scratch.prefix, {})) for failure in failures]

    def forget(self) -> None:
        """Delete the saved results, so that the next search looks afresh at a machine that may be fixed."""
        remove_tree(self._folder)

    def free(self, kept: Sequence[Lock]) -> None:
        """Wait until the trials' environments are gone, and remove the downloads that `kept` do not need."""
        wait(self._removals)
        self.footprint.free(kept)

    def _examined(self, lock: Lock, only: frozenset[str]) -> list[LoadFailure]:
        """Install the lock, and return how the imports and the check fail in the project's copy."""
        root = self.copy.root if self.copy else self.path.parent
        packages = [p for p in lock.packages if canonicalize_name(p.name) in only] if only else lock.direct()
        imports = [entry for entry in self.imports if not only or only & {entry, entry + MODULE_MARK}]
        # An environment is removed in the background, since that takes as long as the next lock.
        self.footprint.note(lock)
        with scratch_environment(self.session, lock, root / self.path.name, self._removals) as scratch:
            runtime, owners = self._runtime_in(scratch, lock), owners_in(scratch.prefix)
            with progress.task("Trying the imports"):
                failures = survey(runtime, imports, self.skipped, root, packages)
            searched = [each for each in self.priorities.entries if each.role in (Role.MAIN, Role.MODEL)]
            failures += self._started([e for e in searched if not only or e.name in only], runtime, failures)
            if self.copy and self.check and (not only or CHECK in only):
                seconds = max(self.deadline - time.monotonic(), _LEAST_CHECK_SECONDS)
                command = list(map(self.copy.in_copy, self.check))
                with progress.task("Running the check"):
                    failures += run_check(command, runtime, root, seconds, owners)
        return [_redacted(comparable(failure, scratch.prefix, owners)) for failure in failures]

    def _runtime_in(self, scratch: ScratchEnvironment, lock: Lock) -> Runtime:
        """Return a runtime whose variables lead to the copy, not to the project or the shell's modules."""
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
        failing = {failure.asked_as for failure in known}
        failed = {entry.name: failing.intersection(self.priorities.imports_of(entry)) for entry in entries}
        failures = [blocked(entry, failed[entry.name]) for entry in entries if failed[entry.name]]
        ready = [entry for entry in entries if not failed[entry.name]]
        if ready and self.copy:
            with progress.task("Starting the scripts"):
                failures += run_entries(ready, runtime, self.copy)
        return failures

    def _code_digest(self) -> str:
        """Return a hash of the code that the trials run, so that an edit is not given an old result."""
        files = sorted({file for entry in self.priorities.entries for file in entry.script.files})
        return hashlib.sha256(
            repr([(str(file), file.stat().st_mtime_ns) for file in files]).encode()
        ).hexdigest()


def identity(lock: Lock) -> str:
    """Return what decides a trial's result: the lock's files and its variables."""
    return f"{lock.digest} {sorted(lock.run_variables.items())}"


def _redacted(failure: LoadFailure) -> LoadFailure:
    """Return the failure without the secrets that the project's code printed, since it may be saved."""
    return LoadFailure(**redact_all(asdict(failure)))

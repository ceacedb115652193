"""The one answer to "are this target's lock, environment and proof current?".

Every command asks a `State`. `run` and the shells ask through `state_cache`, which remembers its answer.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from envkit.errors import EnvkitError
from envkit.install import entry_points, local_sources
from envkit.install.layout import INSTALLED_LOCK
from envkit.lock import foreign
from envkit.lock.diff import changes
from envkit.lock.model import Lock
from envkit.lock.staleness import is_fresh_without, only_local_projects_changed, stale_reasons
from envkit.manifest.request import LOCAL_FILES, LOCAL_PROJECTS, LOCAL_VERSIONS
from envkit.proof.history import LastProof, ProofKey, covering_proof
from envkit.proof.imports import Imports
from envkit.targets.target import built_in
from envkit.workspace import drift, locks
from envkit.workspace.drift import Drift
from envkit.workspace.generation import Generation
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import Project

_MOST_DRIFTS_SHOWN = 20


class State:
    """Compares one generation with the project and with its own records. Each part is read on demand."""

    def __init__(self, project: Project, generation: Generation) -> None:
        self.project = project
        self.generation = generation

    @classmethod
    def of_target(cls, project: Project, name: str) -> "State | None":
        """Return the state of the target's current generation, or None if it is not installed."""
        generation = project.home.current(name)
        return cls(project, generation) if generation else None

    @cached_property
    def mismatch(self) -> Mismatch | None:
        """The first reason why the environment is not current, short of looking at each of its files."""
        if self.has_moved:
            return Mismatch(Cause.MOVED)
        found = self._lock_mismatch() or self.outdated_install
        if not found and self.package_drift:
            return Mismatch(Cause.DRIFT, tuple(map(str, self.package_drift)))
        return found

    @property
    def has_moved(self) -> bool:
        return self.generation.has_moved(self.project.root)

    # The lock against the manifest.

    @cached_property
    def lock_state(self) -> locks.LockState | None:
        """None for a target that the manifest does not know, such as one from --lockfile."""
        name = self.generation.target
        if not self.project.has_manifest or not (name in self.project.declared or built_in(name)):
            return None
        state = locks.check(self.project, self.project.target(name))
        if state.status == "stale" and state.lock:
            absent = local_sources.without_source(self.generation.prefix, self.project.root)
            if absent and is_fresh_without(state.lock, self.project.request(state.target), absent):
                return locks.LockState(state.target, "fresh", state.lock)
        return state

    def _lock_mismatch(self) -> Mismatch | None:
        if not self.project.has_manifest:
            return None
        try:
            self.project.manifest  # noqa: B018 (reading it is the check)
        except EnvkitError as error:
            return Mismatch(Cause.BAD_MANIFEST, (error.what,))
        try:
            state = self.lock_state
        except EnvkitError as error:
            return Mismatch(Cause.BAD_LOCK, (error.what,))
        if state is None:
            return None if self.generation.target == foreign.NAME else Mismatch(Cause.UNDECLARED)
        if state.error:
            return Mismatch(Cause.BAD_LOCK, (state.error.what,))
        if state.status == "stale":
            is_local = state.lock and only_local_projects_changed(
                state.lock, self.project.request(state.target)
            )
            return Mismatch(Cause.LOCAL_CHANGED if is_local else Cause.MANIFEST_CHANGED, state.reasons)
        if state.status == "missing":
            installed = self.generation.readable_lock
            reasons = stale_reasons(installed, self.project.request(state.target)) if installed else []
            return Mismatch(Cause.MANIFEST_CHANGED, tuple(reasons)) if reasons else Mismatch(Cause.NOT_LOCKED)
        return None

    # The environment against the lock.

    @cached_property
    def outdated_install(self) -> Mismatch | None:
        """How the environment differs from what installing the project's lock would give now."""
        installed = self.generation.readable_lock
        if not installed:
            return Mismatch(Cause.BAD_INSTALLED_LOCK)
        locked = self.lock_state.lock if self.lock_state else None
        return self.difference_from(locked.without(installed.left_out) if locked else installed)

    def difference_from(self, lock: Lock) -> Mismatch | None:
        """Return how the environment differs from what installing this lock would give now."""
        installed, prefix, root = self.generation.readable_lock, self.generation.prefix, self.project.root
        if not installed:
            return Mismatch(Cause.BAD_INSTALLED_LOCK)
        if differences := lock_differences(installed, lock):
            return Mismatch(Cause.LOCK_CHANGED, differences)
        if names := entry_points.outdated(prefix, installed, root):
            return Mismatch(Cause.SCRIPTS_CHANGED, tuple(names))
        if paths := local_sources.changed(prefix, installed, root):
            return Mismatch(Cause.SOURCE_CHANGED, tuple(paths))
        return None

    # The environment against its own records.

    @cached_property
    def package_drift(self) -> list[Drift]:
        """The packages that were added, removed or replaced since the install, as by pip."""
        return drift.package_drift(self.generation.prefix)

    @cached_property
    def edited_files(self) -> list[Drift]:
        """The packages' files that were changed or deleted since the install. It looks at every file."""
        return drift.edited_files(self.generation.prefix)

    def drift(self, deep: bool = False) -> list[Drift]:
        """Return all that has changed in the environment. `deep` hashes every file and looks for strays."""
        files = drift.file_drift(self.generation.prefix) if deep else self.edited_files
        return list(dict.fromkeys([*self.package_drift, *files]))

    # The proof.

    @cached_property
    def proof(self) -> LastProof | None:
        """The proof, passed or not, that covers this host, the target's device and today's checks."""
        with suppress(EnvkitError):  # without a readable manifest, today's checks are unknown
            manifest = self.project.manifest
            key = ProofKey.of(self.generation.lock, manifest.verify_scripts, Imports.of(manifest))
            return covering_proof(self.generation.state_dir, key)
        return None

    @property
    def is_proved(self) -> bool:
        """Whether a proof passed, and the environment has not been changed since it was installed."""
        return bool(self.proof and self.proof.is_final and not self.drift())

    # For `state_cache`.

    def watched_paths(self) -> list[Path]:
        """Return the files and folders that `mismatch` depends on, besides the manifest and the lock."""
        prefix = self.generation.prefix
        paths = [prefix / INSTALLED_LOCK, *local_sources.watched_paths(prefix, self.project.root)]
        with suppress(EnvkitError):
            paths += self.project.manifest.other_files()
        return paths


def drift_error(state: State) -> EnvkitError:
    """Return the refusal of a generation that has drifted, with the way to repair it."""
    name, project, changed = state.generation.target, state.project, state.drift()
    lines = [str(each) for each in changed[:_MOST_DRIFTS_SHOWN]]
    if len(changed) > len(lines):
        lines.append(f"and {len(changed) - len(lines)} more")
    hint = f"Run {project.command(f'create --repair --target {name}')}."
    if state.package_drift:
        hint += f" To keep a package, add it to {project.path.name} first."
    return EnvkitError(f"{name} has drifted from its lock", "\n".join(lines), hint)


def lock_differences(installed: Lock, locked: Lock) -> tuple[str, ...]:
    """Describe the differences between two locks that matter to an environment, named packages first.

    How the manifest words a requirement, and the notes on how the lock was found, do not matter.
    """
    named = {*installed.named, *locked.named}
    changed = sorted(changes(installed, locked), key=lambda each: f"{each.manager}:{each.name}" not in named)
    found = []
    for change in changed:
        package = locked.find(change.name, change.manager)
        if change.old and change.new:
            found.append(f"{change.name} {change.old} -> {change.new}")
        elif package and package.is_local:
            found.append(f"{change.name} is not installed")
        else:
            found.append(f"{change.name} {change.new or change.old} was {change.change}")
    before, now = (lock.variables | lock.run_variables for lock in (installed, locked))
    found += [f"{name} changed" for name in sorted({*before, *now}) if before.get(name) != now.get(name)]
    if found:
        return tuple(found)
    if installed.digest != locked.digest:
        return ("a package's source changed",)
    # A named package is proved, and wins a file that two packages write.
    found += [f"{key.partition(':')[2]} is now asked for" for key in sorted(named - set(installed.named))]
    if any(installed.asked.get(part) != locked.asked.get(part) for part in (LOCAL_PROJECTS, LOCAL_FILES)):
        found.append("a local project's build files changed")
    elif installed.asked.get(LOCAL_VERSIONS) not in (None, locked.asked.get(LOCAL_VERSIONS)):
        found.append("a local project's version changed")
    if _build_settings(installed) != _build_settings(locked):
        found.append("the target or its build settings changed")
    return tuple(found)


def _build_settings(lock: Lock) -> tuple[object, ...]:
    return lock.target, lock.no_build_isolation, lock.build_index

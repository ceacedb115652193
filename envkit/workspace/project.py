"""The folder that holds a manifest, with its locks and environments.

`run` passes through here on every call, so the manifest and lock readers are imported when they are needed.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import advice, progress
from envkit.errors import EnvkitError, InputError
from envkit.files import write_atomically
from envkit.install.layout import has_python, python_in
from envkit.targets.target import MACHINES, Target, built_in, canonical_name, name_for
from envkit.workspace import labels
from envkit.workspace.finding import has_envkit_table, nearest_manifest
from envkit.workspace.generation import Generation
from envkit.workspace.home import Home
from envkit.workspace.labels import LOCK_FOLDER, MANIFEST_NAMES

if TYPE_CHECKING:
    from envkit.lock.model import Lock
    from envkit.manifest.model import DeclaredTarget, Manifest
    from envkit.manifest.request import Request

COMPARED_PREFIX = "ENVKIT_COMPARED_PREFIX"
"""`compare` sets this variable, so that an envkit inside the job stays in the environment being compared."""


class Project:
    def __init__(self, path: Path, *, unsaved: bytes | None = None, warns: bool = True) -> None:
        """`path` is the manifest's. It need not exist, since a lock or a pack can be installed without one.

        `unsaved` is content to read in place of the file's. With `warns`, the manifest's warnings are shown.
        """
        self.root = path.absolute().parent.resolve()
        self.path = self.root / path.name
        self._unsaved = unsaved
        self._warns = warns
        advice.speak_of(self.path)

    def read_again(self) -> "Project":
        """Return the same project, with nothing remembered of its manifest."""
        return Project(self.path, unsaved=self._unsaved)

    @property
    def has_manifest(self) -> bool:
        return self._unsaved is not None or self.path.exists()

    def manifest_bytes(self) -> bytes:
        """Return the manifest's content, with the edit that is not saved yet if there is one."""
        return self.path.read_bytes() if self._unsaved is None else self._unsaved

    @cached_property
    def _label(self) -> str:
        return labels.label_of(self.path) if self.has_manifest else ""

    @cached_property
    def home(self) -> Home:
        return Home(self.root, self._label)

    @classmethod
    def nearest(cls, file: Path | None) -> "Project | None":
        """Return the project that --file names, or else the nearest one in this folder or above."""
        if file:
            if not file.is_file():
                raise InputError(f"there is no {file}", hint="Check the path given to --file.")
            return cls(file)
        path = nearest_manifest(Path.cwd())
        return cls(path) if path else None

    @classmethod
    def find(cls, file: Path | None) -> "Project":
        """Return the nearest project, and fail if there is none."""
        if project := cls.nearest(file):
            return project
        raise _no_manifest("in this folder or above")

    @classmethod
    def nearest_or_new(cls, file: Path | None) -> "Project":
        """Return the nearest project, or else one in this folder whose manifest is yet to be written."""
        return cls.nearest(file) or cls(Path(MANIFEST_NAMES[0]))

    @cached_property
    def manifest(self) -> "Manifest":
        """The parsed manifest, which is empty where there is no file."""
        from envkit.manifest.model import Manifest
        from envkit.manifest.reader import read_manifest

        if not self.has_manifest:
            return Manifest(self.path)
        # Messages give the line numbers of the file that the user can see.
        saved = self.path.read_bytes() if self._unsaved is not None and self.path.exists() else None
        manifest = read_manifest(self.path, self._unsaved, saved)
        if self._warns:
            for warning in manifest.warnings:
                progress.warn(warning)
            self._warn_of_hidden_pyproject()
        return manifest

    def _warn_of_hidden_pyproject(self) -> None:
        """Warn if this environment.yml hides envkit's keys in a pyproject.toml that has no locks."""
        other = self.root / labels.PYPROJECT
        if self.path.name in MANIFEST_NAMES and has_envkit_table(other):
            label = labels.label_of(other)
            if not any(labels.target_of(lock.name, label) for lock in labels.all_locks(self.root)):
                progress.warn(f"[tool.envkit] in {other.name} is not read, because {self.path.name} is here")

    @cached_property
    def declared(self) -> "dict[str, DeclaredTarget]":
        """The targets under `envkit:`, or else the CPU target of each platform under `platforms:`."""
        from envkit.manifest.model import DeclaredTarget

        platforms = [platform for platform in self.manifest.platforms if platform in MACHINES.values()]
        implied = filter(None, (built_in(name_for(platform, "cpu")) for platform in platforms))
        return self.manifest.targets or {target.name: DeclaredTarget(target) for target in implied}

    def write_first_manifest(self, content: str | bytes) -> None:
        write_atomically(self.path, content)
        for stale in ("manifest", "declared", "_label", "home"):
            vars(self).pop(stale, None)

    def target(self, name: str) -> Target:
        return self.manifest.target(name)

    def targets(self, names: Sequence[str] = ()) -> list[Target]:
        """Return the named targets, or with no names all that are declared or locked."""
        known = [name for name in self.locked_names() if name in self.declared or built_in(name)]
        return list(dict.fromkeys(map(self.target, names or [*self.declared, *known])))

    def request(self, target: Target) -> "Request":
        """Return what the manifest asks of this target."""
        from envkit.manifest.request import request_for

        if not self.has_manifest:
            raise _no_manifest(f"in {self.root}")
        return request_for(self.manifest, target)

    def lock_path(self, name: str) -> Path:
        return self.root / LOCK_FOLDER / labels.lock_name(self._label, name)

    def shown_lock_path(self, name: str) -> str:
        """Return the lock's path from the project's folder, for messages."""
        return self.lock_path(name).relative_to(self.root).as_posix()

    def target_locked_in(self, filename: str) -> str | None:
        """Return the target whose lock has this file name, or None if it is not a lock of this manifest."""
        return labels.target_of(filename, self._label)

    def locked_names(self) -> list[str]:
        return sorted(filter(None, (self.target_locked_in(p.name) for p in labels.all_locks(self.root))))

    def lock(self, name: str) -> "Lock | None":
        """Read the target's lock file, if it has one."""
        from envkit.lock.reader import read_lock

        return read_lock(self.lock_path(name)) if self.lock_path(name).exists() else None

    def installed_lock(self, name: str) -> "Lock | None":
        """Return the lock of the target's current generation, if it has one that can be read."""
        generation = self.home.current(name)
        return generation.readable_lock if generation else None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep every other envkit from changing this manifest's locks and environments during the block."""
        with self.home.exclusive():
            # An older project's environment.yml has the plain names without a record.
            is_new = not self.home.exists() and not self.locked_names()
            if not self._label and (self.path.name != MANIFEST_NAMES[0] or is_new):
                labels.keep_plain_names(self.path)
            yield

    def prepare(self, name: str) -> None:
        """Check that the target can be installed, and remove what killed runs left. Hold `exclusive`."""
        self.home.prepare(name)
        if not self._label and not self.home.exists():  # a clone, which had only its locks
            labels.keep_plain_names(self.path)
        for temporary in self.root.glob(f"{LOCK_FOLDER}/.*.????????.tmp"):
            if self.target_locked_in(temporary.name[1:].rsplit(".", 2)[0]):
                temporary.unlink()

    def command(self, words: str, rest: str = "") -> str:
        """Return an envkit command for this manifest, in backticks, to offer as a next step."""
        advice.speak_of(self.path)
        return advice.command(words, rest)

    def named_target(self, given: str | None) -> str | None:
        """Return the target's name from --target, else ENVKIT_TARGET, else the one last installed here."""
        name = given or os.environ.get("ENVKIT_TARGET") or self.home.last_target()
        return canonical_name(name) if name else None

    def current(self, given: str | None) -> Generation:
        """Return the named target's current generation, even if it cannot be used. Fail if it has none."""
        name = self.named_target(given)
        if not name:
            raise EnvkitError(f"nothing is installed in {self.root}", hint=f"Run {self.command('create')}.")
        if generation := self.home.current(name):
            return generation
        self.target(name)  # a misspelt name gets its own error
        others = ", ".join(self.home.installed_names())
        why = f"Installed: {others}." if others else ""
        raise EnvkitError(f"{name} is not installed", why, f"Run {self.command(f'create --target {name}')}.")

    def compared(self) -> Generation | None:
        """Return the environment of this project that an outer `envkit compare` is running its job in."""
        prefix = os.environ.get(COMPARED_PREFIX)
        generation = Generation.at(Path(prefix)) if prefix else None
        return generation if generation and generation.project == self.root else None

    def installed(self, given: str | None) -> Generation:
        """Return the named target's current generation. Fail if it has none, or if it cannot be used."""
        generation = self.compared() or self.current(given)
        if generation.has_moved(self.root):
            raise EnvkitError(
                f"the project has moved since {generation.target} was installed",
                f"Its programs still point into {generation.installed_at}.",
                f"Run {self.command(f'create --target {generation.target}')}, which rebuilds it.",
            )
        if not has_python(generation.prefix):
            raise EnvkitError(
                f"{generation.target} has lost its Python",
                f"{python_in(generation.prefix)} is gone or cannot be run, and another would take its place.",
                f"Run {self.command(f'create --repair --target {generation.target}')}.",
            )
        return generation

    def all_installed(self) -> list[Generation]:
        return [self.installed(name) for name in self.home.installed_names()]


def _no_manifest(where: str) -> InputError:
    return InputError(
        f"there is no environment.yml or pyproject.toml {where}",
        hint="Write one with `envkit init`, or name another file with --file.",
    )

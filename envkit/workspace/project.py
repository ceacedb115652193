"""The folder that holds a manifest, with its locks and environments.

`run` passes through here on every call, so the manifest and lock readers are imported when they are needed.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.files import staged, write_atomically
from envkit.install.layout import has_python, python_in
from envkit.targets.target import MACHINES, Target, built_in, canonical_name, name_for
from envkit.workspace import labels
from envkit.workspace.generation import Generation
from envkit.workspace.home import Home
from envkit.workspace.labels import LOCK_FOLDER, MANIFEST_NAMES

if TYPE_CHECKING:
    from envkit.lock.model import Lock
    from envkit.manifest.model import DeclaredTarget, Manifest
    from envkit.manifest.request import Request


class Project:
    def __init__(self, path: Path) -> None:
        """`path` is the manifest's, which need not exist: a lock or a pack can be installed without one."""
        self.root = path.absolute().parent.resolve()
        self.path = self.root / path.name

    @cached_property
    def _label(self) -> str:
        return labels.label_of(self.path)

    @cached_property
    def home(self) -> Home:
        return Home(self.root, self._label)

    @classmethod
    def nearest(cls, file: Path | None) -> "Project | None":
        if file:
            if not file.is_file():
                raise InputError(f"there is no {file}", hint="Check the path given to --file.")
            return cls(file)
        here = Path.cwd()
        for folder in (here, *here.parents):
            for name in MANIFEST_NAMES:
                if (folder / name).is_file():
                    return cls(folder / name)
            if Home(folder).exists():
                return cls(folder / MANIFEST_NAMES[0])
        return None

    @classmethod
    def find(cls, file: Path | None) -> "Project":
        if project := cls.nearest(file):
            return project
        raise _no_manifest("in this folder or above")

    @classmethod
    def nearest_or_new(cls, file: Path | None) -> "Project":
        return cls.nearest(file) or cls(Path(MANIFEST_NAMES[0]))

    @cached_property
    def manifest(self) -> "Manifest":
        """Empty where there is no file."""
        from envkit.manifest.model import Manifest
        from envkit.manifest.reader import read_manifest

        manifest = read_manifest(self.path) if self.path.exists() else Manifest(self.path)
        for warning in manifest.warnings:
            progress.warn(warning)
        return manifest

    @cached_property
    def declared(self) -> "dict[str, DeclaredTarget]":
        """Those under `envkit:`; failing that, the plain target of each platform under `platforms:`."""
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
        """The named targets; with no names, all that are declared or locked."""
        known = [name for name in self.locked_names() if name in self.declared or built_in(name)]
        return list(dict.fromkeys(map(self.target, names or [*self.declared, *known])))

    def request(self, target: Target) -> "Request":
        from envkit.manifest.request import request_for

        if not self.path.exists():
            raise _no_manifest(f"in {self.root}")
        return request_for(self.manifest, target)

    def lock_path(self, name: str) -> Path:
        return self.root / LOCK_FOLDER / labels.lock_name(self._label, name)

    def shown_lock_path(self, name: str) -> str:
        return self.lock_path(name).relative_to(self.root).as_posix()

    def target_locked_in(self, filename: str) -> str | None:
        """None for a file that is not one of this manifest's locks."""
        return labels.target_of(filename, self._label)

    def locked_names(self) -> list[str]:
        return sorted(filter(None, (self.target_locked_in(p.name) for p in labels.all_locks(self.root))))

    def lock(self, name: str) -> "Lock | None":
        from envkit.lock.reader import read_lock

        return read_lock(self.lock_path(name)) if self.lock_path(name).exists() else None

    def saving(self, lock: "Lock | None") -> AbstractContextManager[None]:
        """Writes the lock, if there is one, and puts it in place when the block ends well."""
        from envkit.lock.writer import render

        return staged(self.lock_path(lock.target.name), render(lock)) if lock else nullcontext()

    def switch(self, generation: Generation, lock_to_save: "Lock | None") -> None:
        """The lock is written first and renamed last, so a full disk stops this before the link moves."""
        with self.saving(lock_to_save):
            self.home.switch(generation)

    def installed_lock(self, name: str) -> "Lock | None":
        generation = self.home.current(name)
        return generation.readable_lock if generation else None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Held while locks or environments change. Another envkit with this manifest waits for it."""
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
        """An envkit command for this manifest, to offer as a next step."""
        file = "" if self.path.name == MANIFEST_NAMES[0] else f"--file {self.path.name}"
        return f"`{' '.join(filter(None, ('envkit', words, file, rest)))}`"

    def named_target(self, given: str | None) -> str | None:
        """From --target, then ENVKIT_TARGET, then the one last installed here."""
        name = given or os.environ.get("ENVKIT_TARGET") or self.home.last_target()
        return canonical_name(name) if name else None

    def current(self, given: str | None) -> Generation:
        """The named target's environment, even one that has been moved."""
        name = self.named_target(given)
        if generation := self.home.current(name) if name else None:
            return generation
        if not name:
            raise EnvkitError(f"nothing is installed in {self.root}", hint=f"Run {self.command('create')}.")
        self.target(name)
        others = ", ".join(self.home.installed_names())
        why = f"Installed: {others}." if others else ""
        raise EnvkitError(f"{name} is not installed", why, f"Run {self.command(f'create --target {name}')}.")

    def installed(self, given: str | None) -> Generation:
        """The named target's environment, ready to use."""
        generation = self.current(given)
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
        f"there is no environment.yml {where}",
        hint="Write one with `envkit init`, or name another file with --file.",
    )

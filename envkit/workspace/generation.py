"""One finished installation of a lock. envkit never changes its packages while anything can use it.

`run` imports this module, so the lock's reader and writer are imported only where they are needed.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envkit import advice
from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, staged, write_atomically, write_json
from envkit.install.activation import activated, lock_variables, program_folders
from envkit.install.layout import CONDA_STATE, IN_USE, INSTALLED_LOCK, INVENTORY, STATE_FOLDER, site_packages
from envkit.workspace.entering import in_use
from envkit.workspace.links import followed

if TYPE_CHECKING:
    from envkit.install.runtime import Runtime
    from envkit.lock.model import Lock

FORMAT = 1
_KEYS = {"target", "digest", "prefix", "project", "created"}
_RECORD = STATE_FOLDER / "generation.json"
_WHOLE_LOCK = STATE_FOLDER / "whole-lock.yml"


class Generation:
    def __init__(self, entry: Path, record: dict[str, Any]) -> None:
        self.entry = entry
        """Its place in the project: the prefix itself, or a link to it under ENVKIT_ENVS_DIR."""
        self.prefix = followed(entry)
        self.target: str = record["target"]
        self.digest: str = record["digest"]
        self.installed_at = Path(record["prefix"])
        self.project = Path(record["project"])
        self.created: float = record["created"]
        self.lock_hashes: dict[str, int] | None = record.get("lock_hashes")
        """A hash of each of the project's locks when it was made."""

    @classmethod
    def at(cls, entry: Path) -> "Generation | None":
        """Return the generation at this entry of `.envkit/.g`, or None if it was never finished."""
        record = read_versioned_json(followed(entry) / _RECORD, FORMAT)
        return cls(entry, record) if record and record.keys() >= _KEYS else None

    @classmethod
    def finish(
        cls,
        entry: Path,
        lock: "Lock",
        whole: "Lock",
        project: Path,
        lock_hashes: dict[str, int] | None = None,
    ) -> "Generation":
        """Record that the entry is complete. `lock` was installed: it is `whole` less what was left out."""
        prefix = followed(entry)
        if lock != whole:
            write_atomically(prefix / _WHOLE_LOCK, _rendered(whole))
        in_use.start_recording(prefix)
        record = {
            "format": FORMAT,
            "target": lock.target.name,
            "digest": lock.digest,
            "prefix": str(prefix),
            "project": str(project),
            "created": time.time(),
            "lock_hashes": lock_hashes,
        }
        write_json(prefix / _RECORD, record)
        return cls(entry, record)

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def finished(self) -> float:
        """When it was finished, by the clock of its disk."""
        return (self.prefix / _RECORD).stat().st_mtime

    @property
    def state_dir(self) -> Path:
        return self.prefix / STATE_FOLDER

    @cached_property
    def lock(self) -> "Lock":
        """The lock of exactly the packages that were installed."""
        return self._read_lock(self.prefix / INSTALLED_LOCK)

    @cached_property
    def whole_lock(self) -> "Lock":
        """The project's lock that it was installed from, including the groups that were left out."""
        path = self.prefix / _WHOLE_LOCK
        return self._read_lock(path) if path.exists() else self.lock

    def records(self, lock: "Lock", whole: "Lock") -> bool:
        """Return whether its copies of the lock equal these in every detail."""
        with suppress(EnvkitError):
            return self.lock.same(lock) and self.whole_lock.same(whole)
        return False

    @contextmanager
    def adopting(self, lock: "Lock", whole: "Lock") -> Iterator[None]:
        """Replace its copies of the lock when the block ends well, with a lock that installs the same.

        `rollback` then restores the lock that the project last had with this environment.
        """
        with ExitStack() as renames:
            if not self.records(lock, whole):
                renames.enter_context(staged(self.prefix / INSTALLED_LOCK, _rendered(lock)))
                renames.enter_context(staged(self.prefix / _WHOLE_LOCK, _rendered(whole)))
            yield

    def _read_lock(self, path: Path) -> "Lock":
        from envkit.lock.reader import read_lock

        try:
            return read_lock(path)
        except EnvkitError as error:
            hint = f"Run {advice.command(f'create --repair --target {self.target}')}."
            raise EnvkitError(f"{path} cannot be read", f"{error.what}\n{error.why}".strip(), hint) from None

    @cached_property
    def readable_lock(self) -> "Lock | None":
        """The same as `lock`, or None if that file is damaged."""
        with suppress(EnvkitError, OSError):
            return self.lock
        return None

    def has_lock_of(self, other: "Generation") -> bool:
        """Return whether both were installed from the same lock."""
        if self.digest != other.digest:
            return False
        mine, theirs = self.readable_lock, other.readable_lock
        return mine.same(theirs) if mine and theirs else True

    def has_moved(self, root: Path) -> bool:
        """Return whether the prefix or the project is no longer where it was at the install.

        Either breaks it: scripts hold the prefix's path, and editable packages hold the project's.
        """
        return (self.installed_at.resolve(), self.project.resolve()) != (self.prefix, root)

    def package_lists(self) -> list[Path]:
        """Return the paths that change when a package or a variable is added or removed by hand."""
        prefix = self.prefix
        return [site_packages(prefix), prefix / "conda-meta", prefix / INVENTORY, prefix / CONDA_STATE]

    def hold(self) -> bool:
        """Keep it as it is while this process lives. Return False if it has been given up already."""
        in_use.hold(self.prefix)
        with suppress(OSError):  # tells `clean` when it was last used
            os.utime(self.prefix / IN_USE)
        now = Generation.at(self.entry)
        return now is not None and now.created == self.created

    def give_up(self) -> bool:
        """Remove its record, so that no job starts in it any more. Return False if a job is using it."""
        with in_use.unused(self.prefix) as is_unused:
            if is_unused is not False:
                (self.prefix / _RECORD).unlink()
        return is_unused is not False

    def entered_sibling(self) -> "Generation | None":
        """Return the project's other generation that the calling shell has activated, if there is one."""
        prefix = os.environ.get("ENVKIT_PREFIX")
        entered = Generation.at(Path(prefix)) if prefix else None
        is_sibling = entered and entered.project == self.project and entered.prefix != self.prefix
        return entered if is_sibling else None

    def environ(self) -> dict[str, str]:
        """Return all the environment variables for a job that runs in it."""
        environ = activated(self.prefix) | lock_variables(self.prefix, self.digest)
        # The shell's earlier generation leaves PATH, or a program that was removed would still be found.
        entered = self.entered_sibling()
        earlier = program_folders(entered.prefix) if entered else []
        folders = (folder for folder in environ["PATH"].split(os.pathsep) if Path(folder) not in earlier)
        return environ | {"PATH": os.pathsep.join(dict.fromkeys(folders))}

    def runtime(self) -> "Runtime":
        from envkit.install.runtime import runtime_of_prefix

        return runtime_of_prefix(self.prefix, self.lock)


def _rendered(lock: "Lock") -> str:
    from envkit.lock.writer import render

    return render(lock)

"""One finished installation of a lock. envkit never changes its packages afterwards."""

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, write_json
from envkit.install.layout import INSTALLED_LOCK, STATE_FOLDER

if TYPE_CHECKING:
    from envkit.install.runtime import Runtime
    from envkit.lock.model import Lock

FORMAT = 1
_KEYS = {"target", "digest", "prefix", "project", "created"}
_RECORD = STATE_FOLDER / "generation.json"


class Generation:
    def __init__(self, entry: Path, record: dict[str, Any]) -> None:
        self.entry = entry
        """Its place in the project: the prefix itself, or a link to it under ENVKIT_ENVS_DIR."""
        self.prefix = entry.resolve()
        self.target: str = record["target"]
        self.digest: str = record["digest"]
        self.installed_at = Path(record["prefix"])
        self.project = Path(record["project"])
        self.created: float = record["created"]

    @classmethod
    def at(cls, entry: Path) -> "Generation | None":
        """None for one that was never finished."""
        record = read_versioned_json(entry / _RECORD, FORMAT)
        return cls(entry, record) if record and record.keys() >= _KEYS else None

    @classmethod
    def finish(cls, entry: Path, lock: "Lock", project: Path) -> "Generation":
        record = {
            "format": FORMAT,
            "target": lock.target.name,
            "digest": lock.digest,
            "prefix": str(entry.resolve()),
            "project": str(project),
            "created": time.time(),
        }
        write_json(entry / _RECORD, record)
        return cls(entry, record)

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def state_dir(self) -> Path:
        return self.prefix / STATE_FOLDER

    @cached_property
    def lock(self) -> "Lock":
        from envkit.lock.reader import read_lock

        path = self.prefix / INSTALLED_LOCK
        try:
            return read_lock(path)
        except EnvkitError as error:
            hint = f"Run `envkit create --repair --target {self.target}`."
            raise EnvkitError(f"{path} cannot be read", f"{error.what}\n{error.why}".strip(), hint) from None

    @cached_property
    def readable_lock(self) -> "Lock | None":
        """None where its copy of the lock is damaged."""
        with suppress(EnvkitError, OSError):
            return self.lock
        return None

    def has_lock_of(self, other: "Generation") -> bool:
        mine, theirs = self.readable_lock, other.readable_lock
        return mine.same(theirs) if mine and theirs else self.digest == other.digest

    def has_moved(self, root: Path) -> bool:
        """Scripts hold the prefix's path, and editable packages the project's."""
        return (self.installed_at.resolve(), self.project.resolve()) != (self.prefix, root)

    def runtime(self) -> "Runtime":
        from envkit.install.runtime import runtime_of_prefix

        return runtime_of_prefix(self.prefix, self.lock)

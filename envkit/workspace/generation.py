"""One finished installation of a lock. envkit never changes its packages afterwards."""

import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from envkit.files import read_versioned_json, write_json
from envkit.install.layout import INSTALLED_LOCK, STATE_FOLDER

if TYPE_CHECKING:
    from envkit.install.runtime import Runtime
    from envkit.lock.model import Lock

FORMAT = 1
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
        return cls(entry, record) if record else None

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

        return read_lock(self.prefix / INSTALLED_LOCK)

    def has_moved(self, root: Path) -> bool:
        """Scripts hold the prefix's path, and editable packages the project's."""
        return (self.installed_at.resolve(), self.project.resolve()) != (self.prefix, root)

    def runtime(self) -> "Runtime":
        from envkit.install.runtime import runtime_of_prefix

        return runtime_of_prefix(self.prefix, self.lock)

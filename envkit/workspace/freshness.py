"""Remember which locks were found to fit which manifest, by their bytes.

Parsing both takes longer than all the rest of a `create` or `lock --check` that has nothing to do.
"""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import envkit
from envkit import settings
from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, write_json
from envkit.proof.history import Imports
from envkit.targets.target import built_in
from envkit.workspace.project import Project

FORMAT = 3
_NIGHTLY = re.compile(rb"\.dev\d{8}")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_of(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


class Freshness:
    """Make it before the manifest is read, so that an edit during the command is not taken as checked."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._path = settings.cache_dir() / "fresh" / _digest(bytes(project.path))[:16]
        key, record = self._key(), None
        with suppress(EnvkitError):
            record = read_versioned_json(self._path, FORMAT)
        if not record or record["format"] != FORMAT or record.get("key") != key:
            record = {
                "format": FORMAT,
                "key": key,
                "declared": None,
                "scripts": [],
                "imports": [],
                "locks": {},
            }
        self._record = record

    def _key(self) -> str:
        # Another release of envkit may judge the same bytes differently.
        judge = f"{envkit.__version__} {Path(envkit.__file__).stat().st_mtime_ns}"
        return f"{judge} {_digest(content_of(self._project.path))}"

    def lock_bytes(self, name: str) -> bytes:
        return content_of(self._project.lock_path(name))

    def is_fresh(self, name: str) -> bool:
        """False also when it is not known."""
        return name in self._record["locks"] and self._record["locks"][name] == _digest(self.lock_bytes(name))

    def target_names(self) -> list[str]:
        """Those of `Project.targets()`; empty when they are not known."""
        declared = self._record["declared"]
        if declared is None:
            return []
        return list(dict.fromkeys([*declared, *filter(built_in, self._project.locked_names())]))

    def verify_scripts(self) -> list[Path]:
        """The manifest's. They are known whenever a lock `is_fresh`."""
        return list(map(Path, self._record["scripts"]))

    def imports(self) -> Imports:
        """Known as `verify_scripts` are."""
        also, skip = self._record["imports"] or ((), ())
        return Imports(tuple(also), tuple(skip))

    def note(self, fresh: Mapping[str, bytes]) -> None:
        """`fresh` holds the content of locks that fit the manifest."""
        manifest = self._project.manifest
        # Not remembered: manifests that warn or read other files, and nightlies, whose warning goes by date.
        if manifest.warnings or not manifest.stands_alone or self._record["key"] != self._key():
            return
        locks = {name: _digest(content) for name, content in fresh.items() if not _NIGHTLY.search(content)}
        record = self._record | {
            "declared": [*self._project.declared],
            "scripts": list(map(str, manifest.verify_scripts)),
            "imports": [list(manifest.imports_also), list(manifest.imports_skip)],
            "locks": self._record["locks"] | locks,
        }
        if record != self._record:
            with suppress(OSError):
                write_json(self._path, record)

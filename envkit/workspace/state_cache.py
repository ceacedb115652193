"""Remember `State`'s answer for `run` and the shells, which ask on every call and must start quickly.

The answer is kept with a stamp of each path that it depends on, and worked out again when one changes.
"""

import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import envkit
from envkit import settings
from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, write_json
from envkit.install.activation import DIGEST_VARIABLE
from envkit.install.layout import CONDA_STATE, INVENTORY, site_packages
from envkit.secrets import hide_secrets
from envkit.workspace.generation import Generation
from envkit.workspace.mismatch import Cause, Mismatch
from envkit.workspace.project import COMPARED_PREFIX, Project

FORMAT = 1
DRIFT_SUFFIX = "+drifted"
_LARGEST_FILE_TO_READ = 4_000_000


class QuickState(NamedTuple):
    mismatch: Mismatch | None
    has_drifted: bool
    tasks: dict[str, str]
    """The manifest's tasks. While it cannot be read, the ones that it last had."""

    def environ(self, generation: Generation) -> dict[str, str]:
        """Return a job's variables. The digest says so if the packages are no longer the locked ones."""
        digest = generation.digest + (DRIFT_SUFFIX if self.has_drifted else "")
        environ = generation.environ() | {DIGEST_VARIABLE: digest}
        if COMPARED_PREFIX in environ:
            environ["PYTHONNOUSERSITE"] = ""  # compare's probe is loaded from the user's site
        return environ


def quick_state(project: Project, generation: Generation) -> QuickState:
    """Return the remembered answer if it still holds, and otherwise ask `State` and remember that."""
    if project.compared():  # it is meant to differ from the lock
        return QuickState(None, False, project.manifest.tasks)
    lock_path = project.lock_path(generation.target)
    path = settings.cache_dir() / "fresh" / f"{zlib.crc32(bytes(lock_path)):08x}"
    # Another release of envkit may judge the same files differently.
    key = f"{envkit.__version__} {Path(__file__).stat().st_mtime_ns} {generation.prefix} {project.path}"
    record, tasks = _read(path), {}
    with suppress(KeyError, TypeError, ValueError):
        tasks = dict(record["tasks"])
        if record["key"] == key and record["stamps"] == _stamps(map(Path, record["stamps"])):
            stored = record["mismatch"]
            mismatch = Mismatch(Cause(stored[0]), tuple(stored[1])) if stored else None
            return QuickState(mismatch, record["has_drifted"], tasks)

    from envkit.workspace.state import State  # importing the readers takes longer than all of `run`

    # Stamps are taken before the answer, so that an edit in between is noticed next time.
    prefix = generation.prefix
    package_lists = [site_packages(prefix), prefix / "conda-meta", prefix / INVENTORY, prefix / CONDA_STATE]
    stamps = _stamps([project.path, lock_path, *package_lists])
    state = State(Project(project.path, warns=False), generation)
    stamps |= _stamps(state.watched_paths())
    is_readable = not (state.mismatch and state.mismatch.cause == Cause.BAD_MANIFEST)
    if is_readable:
        with suppress(EnvkitError):
            tasks = state.project.manifest.tasks
    answer = QuickState(state.mismatch, bool(state.package_drift), tasks)
    if is_readable and all(hide_secrets(command) == command for command in tasks.values()):
        with suppress(OSError):  # the cache may be read-only
            write_json(path, {"format": FORMAT, "key": key, "stamps": stamps, **answer._asdict()})
    return answer


def _read(path: Path) -> dict[str, Any]:
    with suppress(EnvkitError):
        return read_versioned_json(path, FORMAT) or {}
    return {}


def _stamps(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): _stamp(path) for path in paths}


def _stamp(path: Path) -> str:
    """Return text that changes with a file's content, or when a folder gains or loses an entry."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) or status.st_size > _LARGEST_FILE_TO_READ:
            return f"{status.st_size} {status.st_mtime_ns}"
        return f"{status.st_size} {zlib.crc32(path.read_bytes())}"
    except OSError:
        return "absent"

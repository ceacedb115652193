"""How an environment lags behind its manifest and lock.

`run` asks on every call, so the answer is cached with a mark of each file that it rests on, and the files
are parsed only when a mark has changed.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import envkit
from envkit import settings
from envkit.errors import EnvkitError
from envkit.files import read_versioned_json, write_json
from envkit.secrets import redact
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.lock.model import Lock
    from envkit.manifest.model import Manifest

FORMAT = 1
_LARGEST_READ = 4_000_000


class Lag(NamedTuple):
    cause: Literal[
        "bad-manifest", "bad-lock", "bad-copy", "undeclared", "manifest", "unlocked", "lock", "entry-points"
    ]
    details: tuple[str, ...] = ()


class Standing(NamedTuple):
    lag: Lag | None
    tasks: dict[str, str]
    """The manifest's. While it cannot be read, those that it last had."""


def standing_of(project: Project, generation: Generation) -> Standing:
    if not project.path.exists():
        return Standing(None, {})
    path = settings.cache_dir() / "fresh" / f"{zlib.crc32(bytes(project.lock_path(generation.target))):08x}"
    # Another release of envkit may judge the same files differently.
    key = f"{envkit.__version__} {Path(__file__).stat().st_mtime_ns} {generation.name} {project.path}"
    kept, tasks = _read(path), {}
    with suppress(KeyError, TypeError, ValueError):
        tasks = dict(kept["tasks"])
        if kept["key"] == key and kept["marks"] == _marks(map(Path, kept["marks"])):
            return Standing(kept["lag"] and Lag(kept["lag"][0], tuple(kept["lag"][1])), tasks)

    from envkit.manifest.reader import read_manifest

    # Marked before they are read, so that an edit meanwhile is not taken as seen.
    marks = _marks([project.path, project.lock_path(generation.target)])
    try:
        manifest = read_manifest(project.path)
    except EnvkitError as error:
        return Standing(Lag("bad-manifest", (error.what,)), tasks)
    marks |= _marks(manifest.other_files())
    lag = _lag(project, manifest, generation)
    is_storable = all(redact(command) == command for command in manifest.tasks.values())
    if is_storable and not (lag and lag.cause == "bad-copy"):
        with suppress(OSError):  # the cache may be read-only
            record = {"format": FORMAT, "key": key, "marks": marks, "lag": lag, "tasks": manifest.tasks}
            write_json(path, record)
    return Standing(lag, manifest.tasks)


def _read(path: Path) -> dict[str, Any]:
    with suppress(EnvkitError):
        return read_versioned_json(path, FORMAT) or {}
    return {}


def _marks(paths: Iterable[Path]) -> dict[str, str]:
    return {str(path): _mark(path) for path in paths}


def _mark(path: Path) -> str:
    try:
        status = path.stat()
        content = status.st_mtime_ns if status.st_size > _LARGEST_READ else zlib.crc32(path.read_bytes())
    except OSError:
        return "absent"
    return f"{status.st_size} {content}"


def _lag(project: Project, manifest: "Manifest", generation: Generation) -> Lag | None:
    from envkit.install import entry_points
    from envkit.lock import foreign
    from envkit.lock.staleness import stale_reasons
    from envkit.manifest.request import request_for
    from envkit.targets.target import built_in

    name = generation.target
    if name not in manifest.targets and not built_in(name):
        return None if name == foreign.NAME else Lag("undeclared")
    if not (installed := generation.readable_lock):
        return Lag("bad-copy")
    try:
        locked = project.lock(name)
    except EnvkitError as error:
        return Lag("bad-lock", (error.what,))
    request = request_for(manifest, manifest.target(name))
    if reasons := stale_reasons(locked or installed, request):
        return Lag("manifest", tuple(reasons))
    if not locked:
        return Lag("unlocked")
    if differences := _differences(installed, locked.without(installed.left_out)):
        return Lag("lock", differences)
    if names := entry_points.outdated(generation.prefix, installed, project.root):
        return Lag("entry-points", tuple(names))
    return None


def _differences(installed: "Lock", locked: "Lock") -> tuple[str, ...]:
    """Only what a job would notice. The packages that the user named come first."""
    from envkit.lock.diff import changes

    named = {*installed.named, *locked.named}
    found = []
    for each in sorted(changes(installed, locked), key=lambda c: f"{c.manager}:{c.name}" not in named):
        if each.old and each.new:
            found.append(f"{each.name} {each.old} -> {each.new}")
        elif (package := locked.find(each.name, each.manager)) and package.is_local:
            found.append(f"{each.name} is not installed")
        else:
            found.append(f"{each.name} {each.new or each.old} was {each.change}")
    before, now = (lock.variables | lock.run_variables for lock in (installed, locked))
    found += [f"{name} changed" for name in sorted({*before, *now}) if before.get(name) != now.get(name)]
    if not found and installed.digest != locked.digest:
        found.append("a package's source changed")
    return tuple(found)

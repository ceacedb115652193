"""Find the generations and cached files that nothing needs any more."""

import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from envkit import settings
from envkit.backends.rattler import link as conda
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError
from envkit.files import discard
from envkit.install import sources, unpacked
from envkit.legacy import store
from envkit.lock.model import Lock
from envkit.workspace import registry
from envkit.workspace.generation import Generation
from envkit.workspace.in_use import is_in_use
from envkit.workspace.project import MANIFEST_NAMES, Project

_DAY = 86400


@dataclass(frozen=True)
class Item:
    kind: str
    """environment or cache."""
    label: str
    path: Path
    spared: str = ""
    """Why it stays. Empty for one that goes."""
    size: int = 0
    """The bytes that its removal frees."""


def survey(project: Project | None, keep_days: float, keep_previous: bool) -> list[Item]:
    """Every generation of the project, and what can go from the cache."""
    cutoff = time.time() - keep_days * _DAY
    generations = list(_generations(project, cutoff, keep_previous)) if project else []
    leaving = {item.path for item in generations if not item.spared}
    locks = list(_needed_locks(project, leaving))
    return _with_sizes([*generations, *_unused_cache(locks, cutoff)])


def remove(project: Project | None, items: Iterable[Item]) -> None:
    for item in items:
        if item.spared:
            continue
        if project and item.kind == "environment":
            project.home.discard(item.path)
        else:
            discard(item.path)


def _generations(project: Project, cutoff: float, keep_previous: bool) -> Iterator[Item]:
    home = project.home
    roles: dict[str, str] = {}
    for name in home.installed_names():
        for role, generation in (
            ("previous", home.previous(name) if keep_previous else None),
            ("current", home.current(name)),
        ):
            roles |= {generation.name: role} if generation else {}
    retired = home.retired()
    for entry in home.entries():
        generation = Generation.at(entry)
        last_served = retired.get(entry.name, generation.created if generation else 0)
        spared = roles.get(entry.name) or (
            "in use" if is_in_use(entry) else "recent" * (last_served > cutoff)
        )
        day = time.strftime("%Y-%m-%d", time.localtime(generation.created)) if generation else ""
        yield Item(
            "environment", f"{generation.target} of {day}" if generation else "unfinished", entry, spared
        )


def _needed_locks(project: Project | None, leaving: set[Path]) -> Iterator[Lock]:
    """Of every project that uses this cache: its lock files, and those of its generations."""
    for root in {*registry.projects(), *([project.root] if project else [])}:
        other = Project(root / MANIFEST_NAMES[0])
        for name in other.locked_names():
            with suppress(EnvkitError, OSError):
                yield from filter(None, [other.lock(name)])
        for entry in set(other.home.entries()) - leaving:
            with suppress(EnvkitError, OSError):
                if generation := Generation.at(entry):
                    yield generation.lock


def _unused_cache(locks: list[Lock], cutoff: float) -> Iterator[Item]:
    def is_old(path: Path) -> bool:
        return path.lstat().st_mtime <= cutoff

    packages = {package for lock in locks for package in lock.packages}
    recent = [file for file in store.root().glob("*/[!.]*") if not is_old(file.parent)]
    installers = [lock.miniforge for lock in locks if lock.miniforge]
    hashes = {package.sha256 for package in packages} | {file.parent.name for file in recent}
    hashes |= {installer.sha256 for installer in installers if installer.sha256}
    miniforges = {installer.version for installer in installers}
    built = [
        w
        for lock in locks
        for p in lock.of("pip")
        if p.needs_building and (w := sources.cached_wheel(p, lock))
    ]
    filenames = {package.filename for package in packages} | {file.name for file in recent + built}
    stems = set(map(conda.stem, filenames))
    releases = {wheels.release_of(name) for name in filenames if name.endswith(".whl")}
    cache = settings.cache_dir()
    unused = {
        "downloads": (path for path in store.root().glob("*") if path.name not in hashes),
        "unpacked conda packages": (
            p for p in conda.cache_dir().glob("*/") if p.is_dir() and p.name not in stems
        ),
        "unpacked wheels": (path for path, release in wheels.unpacked().items() if release not in releases),
        "bytecode": (path for path in unpacked.root().glob("*") if path.name not in hashes),
        "built wheels": set(cache.glob("built/[!.]*")) - {wheel.parent for wheel in built},
        "git checkouts": (path for path in cache.glob("git/[!.]*") if path.name not in hashes),
        "Miniforge": (
            path for path in cache.glob("miniforge/*") if path.is_dir() and path.name not in miniforges
        ),
        "index pages": (*cache.glob("pages/*"), *cache.glob("indexes/*")),
        "left by interruptions": (
            path
            for pattern in ("partial/" + "?" * 64, ".pack-*", ".conda-lock-*", "built/.*.tmp", "git/.*.tmp")
            for path in cache.glob(pattern)
        ),
    }
    for label, paths in unused.items():
        yield from (Item("cache", label, path) for path in list(paths) if is_old(path))


def _with_sizes(items: list[Item]) -> list[Item]:
    """A file that is hard-linked frees its space with its last link."""
    links: Counter[tuple[int, int]] = Counter()

    def freed(path: Path) -> int:
        files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
        total = 0
        for status in map(Path.lstat, files if path.is_dir() else [path]):
            links[status.st_dev, status.st_ino] += 1
            total += status.st_size * (links[status.st_dev, status.st_ino] == status.st_nlink)
        return total

    return [item if item.spared else replace(item, size=freed(item.path)) for item in items]

"""Find the generations and cached files that nothing needs any more."""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal

from envkit import progress
from envkit.backends.uv import cache as uv_cache
from envkit.errors import EnvkitError
from envkit.files import discard, sha256_of
from envkit.install.cache import unpacked
from envkit.install.layout import INSTALLED_LOCK
from envkit.install.source.packages import cached_wheel
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.net.session import Session
from envkit.workspace import labels, registry
from envkit.workspace.entering.in_use import is_in_use
from envkit.workspace.generation import Generation
from envkit.workspace.home import Home
from envkit.workspace.links import followed
from envkit.workspace.project import Project

_DAY = 86400
_LEFTOVERS = (
    "partial/" + "?" * 64,
    ".pack-*",
    ".compare-*",
    ".conda-lock-*",
    ".link-*",
    ".repodata-*",
    "*/.*.tmp",
)
_OF_OLDER_RELEASES = ("conda/*", "unpacked/*")


class Spared(StrEnum):
    CURRENT = "current"
    PREVIOUS = "previous"
    IN_USE = "in use"
    RECENT = "recent"
    STUCK = "could not be removed"


@dataclass(frozen=True)
class Item:
    kind: Literal["environment", "cache"]
    label: str
    path: Path
    spared: Spared | None = None
    """None for one that goes."""
    size: int = 0
    """The bytes that its removal frees."""


def survey(project: Project | None, session: Session, keep_days: float, keep_previous: bool) -> list[Item]:
    """Every generation of the project, and what can go from the cache."""
    cutoff = time.time() - keep_days * _DAY
    generations = list(_generations(project, cutoff, keep_previous)) if project else []
    leaving = {item.path for item in generations if not item.spared}
    locks = list(_needed_locks(project, leaving))
    return _with_sizes([*generations, *_unused_cache(session, locks, cutoff)])


def remove(project: Project | None, item: Item) -> Item:
    """The item as it stands afterwards."""
    if item.spared:
        return item
    is_gone = False
    with suppress(PermissionError):  # as for a file that is open on Windows
        if project and item.kind == "environment":
            project.home.discard(item.path)
            is_gone = not item.path.exists()
        else:
            is_gone = discard(item.path)
    return item if is_gone else replace(item, spared=Spared.STUCK, size=0)


def _generations(project: Project, cutoff: float, keep_previous: bool) -> Iterator[Item]:
    home = project.home
    roles: dict[str, Spared] = {}
    for name in home.installed_names():
        if keep_previous and (previous := home.previous(name)):
            roles[previous.name] = Spared.PREVIOUS
        roles[project.current(name).name] = Spared.CURRENT
    retired = home.retired()
    for entry in home.entries():
        label, created = "unfinished", 0.0
        if generation := Generation.at(entry):
            if not generation.readable_lock:
                progress.warn(f"{generation.prefix / INSTALLED_LOCK} is damaged")
            created = generation.created
            label = f"{generation.target} of {time.strftime('%Y-%m-%d', time.localtime(created))}"
        spared = roles.get(entry.name)
        if not spared and is_in_use(followed(entry)):
            spared = Spared.IN_USE
        if not spared and retired.get(entry.name, created) > cutoff:
            spared = Spared.RECENT
        yield Item("environment", label, entry, spared)


def _needed_locks(project: Project | None, leaving: set[Path]) -> Iterator[Lock]:
    """Of every project that uses this cache: its lock files, and those of its generations."""
    for root in {*registry.projects(), *([project.root] if project else [])}:
        for path in labels.all_locks(root):
            with suppress(EnvkitError, OSError):
                yield read_lock(path)
        for entry in {entry for home in Home.all_in(root) for entry in home.entries()} - leaving:
            with suppress(EnvkitError, OSError):
                if generation := Generation.at(entry):
                    yield generation.lock


def _unused_cache(session: Session, locks: list[Lock], cutoff: float) -> Iterator[Item]:
    def is_old(path: Path) -> bool:
        return path.lstat().st_mtime <= cutoff

    packages = {package for lock in locks for package in lock.packages}
    recent = [file for file in session.store.root.glob("*/[!.]*") if not is_old(file.parent)]
    installers = [lock.miniforge for lock in locks if lock.miniforge]
    hashes = {package.sha256 for package in packages} | {file.parent.name for file in recent}
    hashes |= {installer.sha256 for installer in installers if installer.sha256}
    miniforges = {installer.version for installer in installers}
    sources = [(package, lock) for lock in locks for package in lock.of("pip") if package.needs_building]
    built = [wheel for package, lock in sources if (wheel := cached_wheel(session, package, lock))]
    trees = {unpacked.entry_of(session.cache, sha256) for sha256 in hashes | set(map(sha256_of, built))}
    in_cache = session.cache.glob
    unused = {
        "downloads": (path for path in session.store.root.glob("*") if path.name not in hashes),
        "unpacked packages": {p for p in in_cache(f"{unpacked.FOLDER}/[!.]*") if p.is_dir()} - trees,
        "unpacked by older releases": (path for pattern in _OF_OLDER_RELEASES for path in in_cache(pattern)),
        "build tools": uv_cache.unpacked(session),
        "built wheels": set(in_cache("built/[!.]*")) - {wheel.parent for wheel in built},
        "git checkouts": (path for path in in_cache("git/[!.]*") if path.name not in hashes),
        "Miniforge": (p for p in in_cache("miniforge/*") if p.is_dir() and p.name not in miniforges),
        "results of revive": in_cache("revive/*"),
        "index pages": (*in_cache("pages/*"), *in_cache("indexes/*")),
        "left by interruptions": (path for pattern in _LEFTOVERS for path in in_cache(pattern)),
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
            if links[status.st_dev, status.st_ino] == status.st_nlink:
                total += status.st_size
        return total

    def sized(item: Item) -> Item:
        return replace(item, size=freed(followed(item.path) if item.kind == "environment" else item.path))

    return [item if item.spared else sized(item) for item in items]

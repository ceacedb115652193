"""Find and remove the generations and cached files that nothing needs any more."""

import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple

from envkit import cache_layout, progress
from envkit.backends import git
from envkit.backends.uv import cache as uv_cache
from envkit.errors import EnvkitError
from envkit.files import discard, sha256_of
from envkit.install.cache import unpacked
from envkit.install.layout import INSTALLED_LOCK
from envkit.install.source.packages import cached_wheel
from envkit.lock.model import Lock
from envkit.lock.reader import read_lock
from envkit.net import cache_upgrade, leases
from envkit.net.session import Session
from envkit.workspace import drift, labels, registry
from envkit.workspace.entering.in_use import is_in_use
from envkit.workspace.generation import Generation
from envkit.workspace.home import Home
from envkit.workspace.links import followed
from envkit.workspace.project import Project
from envkit.workspace.use import Use, last_use, use_of

USUAL_DAYS = 7
_SECONDS_IN_A_DAY = 86400
_DOWNLOADS = "downloads"
_KEPT_ENVIRONMENTS = "environments of scripts, --with and --at"


class Spared(StrEnum):
    """The reason why an item is kept."""

    CURRENT = "current"
    PREVIOUS = "previous"
    IN_USE = "in use"
    OTHER_MACHINE = "used on another machine"
    RECENT = "recent"
    UNREACHABLE = "its disk is not mounted"
    OTHER_PROJECT = "made by another project"
    NIGHTLY = "a nightly that may be locked elsewhere"
    STUCK = "could not be removed"


@dataclass(frozen=True)
class Item:
    kind: Literal["environment", "cache"]
    label: str
    path: Path
    spared: Spared | None = None
    """None if the item is to be removed."""
    size: int = 0
    """The number of bytes that removing it frees."""
    files: int = 0
    """The number of files and folders that removing it frees, as a quota counts them."""


class Keep(NamedTuple):
    """What to keep although no current generation or lock file needs it."""

    days: float | None
    """Keep whatever was used within this many days. If it is None, what another machine used is kept too."""
    previous: bool
    """Keep the generations that `rollback` would restore."""
    nightlies: bool
    """Keep the nightlies that other branches lock, or that unreachable projects have locked."""

    @property
    def cutoff(self) -> float:
        """The time after which a use counts as recent."""
        return time.time() - (USUAL_DAYS if self.days is None else self.days) * _SECONDS_IN_A_DAY


def clean(project: Project | None, session: Session, keep: Keep, dry_run: bool) -> list[Item]:
    """Remove what is not needed. Return all the project's generations, and the cache's unused entries."""
    has_home = project is not None and project.home.folder.exists()
    with (
        nullcontext() if dry_run else leases.alone(session.cache),
        project.exclusive() if project and has_home else nullcontext(),
    ):
        cache_upgrade.adopt(session.cache)
        items = _survey(project, session, keep)
        return items if dry_run else [_remove(project, item) for item in items]


def _survey(project: Project | None, session: Session, keep: Keep) -> list[Item]:
    """Decide what goes and what is spared, and measure it, without removing anything."""
    roots = set(registry.projects())
    generations = []
    if project:
        roots.add(project.root)
        generations = list(_generations(project.home, keep))
    leaving = {item.path for item in generations if not item.spared}
    locks = [lock for root in roots for lock in _locks_of(root, leaving)]
    kept = list(_kept_environments(session, keep))
    staying = filter(None, (Generation.at(item.path) for item in kept if item.spared))
    locks += filter(None, (generation.readable_lock for generation in staying))
    cached = list(_unused_cache(session, locks, keep.cutoff))
    if keep.nightlies:
        cached = _sparing_nightlies(cached, roots)
    return _with_sizes(project, [*generations, *kept, *cached])


def _remove(project: Project | None, item: Item) -> Item:
    """Remove the item unless it is spared. If that fails, return it marked as stuck."""
    if item.spared:
        return item
    kept = Generation.at(item.path) if item.label == _KEPT_ENVIRONMENTS else None
    if kept and not kept.give_up():  # a job has started since the survey
        return replace(item, spared=Spared.IN_USE, size=0, files=0)
    is_gone = False
    with suppress(PermissionError):  # Windows raises this for a file that is open
        if project and item.kind == "environment":
            project.home.discard(item.path)
            is_gone = not item.path.exists()
        else:
            is_gone = discard(item.path)
    return item if is_gone else replace(item, spared=Spared.STUCK, size=0, files=0)


def _generations(home: Home, keep: Keep) -> Iterator[Item]:
    """Yield an item for each of the project's generations, whether it is spared or not."""
    current = home.linked_names()
    rollback_points = [home.previous(name) for name in home.installed_names()]
    previous = {generation.name for generation in rollback_points if generation and keep.previous}
    retired = home.retired()
    for entry in home.entries():
        label = "unfinished"
        if generation := Generation.at(entry):
            if not generation.readable_lock:
                progress.warn(f"{generation.prefix / INSTALLED_LOCK} is damaged")
            label = f"{generation.target} of {time.strftime('%Y-%m-%d', time.localtime(generation.created))}"
        spared = None
        if entry.name in retired.keys() | current and not followed(entry).parent.exists():
            label, spared = "unreadable", Spared.UNREACHABLE
        elif entry.name in current:
            spared = Spared.CURRENT
        elif entry.name in previous:
            spared = Spared.PREVIOUS
        elif not generation:
            spared = _why_unfinished_stays(followed(entry), retired.get(entry.name, 0), keep)
        else:
            spared = _why_it_stays(generation, retired.get(entry.name, generation.created), keep, is_old=True)
        if not spared and generation and _owner_is_out_of_sight(home, entry):
            spared = Spared.OTHER_PROJECT
        if not spared and home.owner_of(entry) not in (None, home.root):
            label = f"link to another project's {label}"
        yield Item("environment", label, entry, spared)


def _kept_environments(session: Session, keep: Keep) -> Iterator[Item]:
    """Yield an item for each environment in the cache, whether it is spared or not."""
    for path in filter(Path.is_dir, (session.cache / cache_layout.ENVIRONMENTS).glob("[!.]*")):
        if generation := Generation.at(path):
            spared = _why_it_stays(generation, last_use(generation), keep, is_old=False)
        else:
            spared = _why_unfinished_stays(path, 0, keep)
        yield Item("cache", _KEPT_ENVIRONMENTS, path, spared)


def _why_it_stays(generation: Generation, retired: float, keep: Keep, is_old: bool) -> Spared | None:
    """Return the use that keeps a generation, if any. One that `is_old` will not be asked for again."""
    use = use_of(generation, retired, may_unmark=False)
    if use in (Use.HERE, Use.QUEUED):
        return Spared.IN_USE
    if keep.days is None and use == Use.ELSEWHERE:
        return Spared.OTHER_MACHINE
    if max(retired, last_use(generation)) <= keep.cutoff:
        return None
    may_go_early = is_old and keep.days is None and use == Use.NONE
    return (
        None
        if may_go_early and drift.is_as_installed(generation.prefix, generation.finished)
        else Spared.RECENT
    )


def _why_unfinished_stays(prefix: Path, retired: float, keep: Keep) -> Spared | None:
    if is_in_use(prefix):
        return Spared.IN_USE
    return Spared.RECENT if retired > keep.cutoff else None


def _owner_is_out_of_sight(home: Home, entry: Path) -> bool:
    """Return whether the entry links to another project's prefix, and that project's own link cannot be seen.

    The entry is then kept, because it may be the only thing that still leads the user to the prefix.
    """
    owner = home.owner_of(entry)
    if owner is None or owner == home.root:
        return False
    return not os.path.lexists(owner / entry.relative_to(home.root))


def _locks_of(root: Path, leaving: set[Path]) -> Iterator[Lock]:
    """Yield a project's lock files, and the locks of those of its generations that are staying."""
    with suppress(PermissionError):  # on a shared cache, the project may be another user's
        for path in labels.all_locks(root):
            with suppress(EnvkitError, OSError):
                yield read_lock(path)
        for entry in {entry for home in Home.all_in(root) for entry in home.entries()} - leaving:
            with suppress(EnvkitError, OSError):
                if generation := Generation.at(entry):
                    yield generation.lock


def _unused_cache(session: Session, locks: list[Lock], cutoff: float) -> Iterator[Item]:
    """Yield the cache's entries that none of the locks needs, and that were last used before `cutoff`."""

    def is_old(path: Path) -> bool:
        return path.lstat().st_mtime <= cutoff

    def entries(folder: str) -> set[Path]:
        return set((session.cache / folder).glob("[!.]*"))

    def folders(folder: str) -> set[Path]:
        return {path for path in entries(folder) if path.is_dir()}

    installers = [lock.miniforge for lock in locks if lock.miniforge]
    releases = {installer.version for installer in installers}
    hashes = {package.sha256 for lock in locks for package in (*lock.packages, *lock.build_tools)}
    hashes |= {installer.sha256 for installer in installers if installer.sha256}
    hashes |= {path.name for path in entries(cache_layout.DOWNLOADS) if not is_old(path)}
    built = _built_wheels(session, locks)
    trees = {unpacked.entry_of(session.cache, sha256) for sha256 in hashes | set(map(sha256_of, built))}
    leftovers = [*cache_layout.TEMPORARY_PATTERNS, f"{cache_layout.PARTIAL_DOWNLOADS}/{'?' * 64}"]
    unused: dict[str, Iterable[Path]] = {
        _DOWNLOADS: [path for path in entries(cache_layout.DOWNLOADS) if path.name not in hashes],
        "unpacked packages": folders(cache_layout.UNPACKED) - trees,
        "build tools": uv_cache.unpacked(session),
        "built wheels": entries(cache_layout.BUILT_WHEELS) - {wheel.parent for wheel in built},
        "git checkouts": [path for path in entries(cache_layout.GIT_CHECKOUTS) if path.name not in hashes],
        "Miniforge": [path for path in folders(cache_layout.MINIFORGE) if path.name not in releases],
        "locks of scripts and --with": entries(cache_layout.ENVIRONMENTS)
        - folders(cache_layout.ENVIRONMENTS),
        "parts of images": entries(cache_layout.FULL_BYTECODE)
        | entries(cache_layout.TOOLS)
        | entries(cache_layout.BASE_IMAGES),
        "results of revive": entries(cache_layout.REVIVE),
        "index pages": entries(cache_layout.INDEX_PAGES)
        | entries(cache_layout.GENERATED_INDEXES)
        | entries(cache_layout.WHEEL_METADATA),
        "left by interruptions": [path for pattern in leftovers for path in session.cache.glob(pattern)],
    }
    for label, paths in unused.items():
        yield from (Item("cache", label, path) for path in paths if is_old(path))


def _built_wheels(session: Session, locks: list[Lock]) -> set[Path]:
    """Return the cached wheels that were built from the locks' source packages."""
    sources = [(package, lock) for lock in locks for package in lock.of("pip") if package.needs_building]
    wheels = (cached_wheel(session, package, lock) for package, lock in sources)
    return {wheel for wheel in wheels if wheel}


def _sparing_nightlies(items: list[Item], roots: Iterable[Path]) -> list[Item]:
    """Spare the downloaded nightlies that a project may still need, since their index drops them."""
    nightlies = {
        item: registry.nightlies_in("\n".join(file.name for file in item.path.glob("*.whl")))
        for item in items
        if item.label == _DOWNLOADS
    }
    candidates = set().union(*nightlies.values())
    if not candidates:
        return items
    needed = set().union(*(_nightlies_needed_by(root, candidates) for root in roots))
    spared = {item for item, names in nightlies.items() if names & needed}
    return [replace(item, spared=Spared.NIGHTLY) if item in spared else item for item in items]


def _nightlies_needed_by(root: Path, candidates: set[str]) -> set[str]:
    """Return the nightlies that any branch of the project locks; if that is unknown, all that it might."""
    with suppress(OSError, git.GitError, git.GitMissingError):
        if Home(root).folder.is_dir() or labels.all_locks(root):
            on_branches = git.search_all_refs(root, registry.NIGHTLY_WHEEL, labels.LOCK_FOLDER)
            return registry.locked_nightlies(root) | registry.nightlies_in(on_branches)
    recorded = registry.recorded_nightlies(root)
    return candidates if recorded is None else recorded


def _with_sizes(project: Project | None, items: list[Item]) -> list[Item]:
    """Fill in what each item that is to go frees. A hard-linked file counts when its last link goes."""
    links_seen: Counter[tuple[int, int]] = Counter()

    def measured(item: Item, path: Path) -> Item:
        size = files = 0
        for status in _status_of_all(str(path)):
            is_folder = stat.S_ISDIR(status.st_mode)
            links_seen[status.st_dev, status.st_ino] += 1
            if is_folder or links_seen[status.st_dev, status.st_ino] == status.st_nlink:
                size += 0 if is_folder else status.st_size
                files += 1
        return replace(item, size=size, files=files)

    def sized(item: Item) -> Item:
        if item.spared:
            return item
        if item.kind == "cache":
            return measured(item, item.path)
        if project and project.home.owner_of(item.path) == project.root:
            return measured(item, followed(item.path))
        return item  # only the link to it goes

    return list(map(sized, items))


def _status_of_all(path: str) -> Iterator[os.stat_result]:
    """Yield the status of the path, and of everything under it."""
    with suppress(FileNotFoundError):
        yield os.lstat(path)
        for folder, folders, names in os.walk(path):
            for name in (*folders, *names):
                yield os.lstat(f"{folder}/{name}")

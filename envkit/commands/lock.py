"""`envkit lock`: solve several targets at once, and write the locks that changed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from envkit import advice, parallel, progress
from envkit.backends import git
from envkit.backends.uv.cache import forget_recent_pages
from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.lock.merge import merged
from envkit.lock.model import Lock, Options
from envkit.lock.reader import ConflictedLockError, DamagedLockError, shown
from envkit.lock.writer import render, write_lock
from envkit.manifest.names import pypi_name
from envkit.net.session import Session
from envkit.resolve.loop import TriedRevision
from envkit.resolve.resolver import Resolver
from envkit.targets.target import Target
from envkit.workspace import locks
from envkit.workspace.project import Project

EVERYTHING = "*"


@dataclass(frozen=True)
class LockOutcome:
    target: Target
    status: Literal["written", "unchanged", "failed", "damaged"]
    """A lock is "damaged" only while it waits to be solved again."""
    old: Lock | None = None
    new: Lock | None = None
    error: Exception | None = None
    record: list[TriedRevision] = field(default_factory=list)


def lock_targets(
    project: Project,
    session: Session,
    targets: Sequence[Target],
    given: Options,
    update: frozenset[str] = frozenset(),
    repair: bool = False,
    write: bool = True,
) -> Iterator[LockOutcome]:
    """Lock the targets in parallel, and yield their outcomes in order. One that fails keeps its old lock.

    Without `write`, the caller is to write those whose status is "written".
    """
    starts = [_start(project, target, repair) for target in targets]
    moving = _updates(starts, update - {EVERYTHING})

    def is_pending(start: LockOutcome) -> bool:
        if start.status != "unchanged" or not start.old:
            return start.status != "failed"
        is_moving = EVERYTHING in update or moving & _spellings_in(start.old)
        return bool(is_moving) or not locks.is_current(project, start.target, start.old, given)

    def solve(start: LockOutcome) -> Lock:
        options = locks.options_after(start.old, start.target, given)
        if EVERYTHING in update:  # the dates stored in the lock no longer apply
            options = replace(given, relax=options.relax)
        pins = locks.pins_for(project, start.target, start.old, siblings)
        pins = replace(pins, update=moving, update_all=EVERYTHING in update)
        return resolver.lock(project.request(start.target), options, pins, record=start.record)

    pending = list(filter(is_pending, starts))
    if not pending:
        yield from starts
        return
    siblings = locks.readable(project, {start.target.name: start.old for start in starts})
    forget_recent_pages(session, moving | update)
    resolver = Resolver(session)
    futures = dict(zip((start.target for start in pending), parallel.start(solve, pending), strict=True))
    with progress.task(f"Locking {', '.join(target.name for target in futures)}"):
        for start in starts:
            try:
                outcome = _solved(start, futures[start.target].result()) if start.target in futures else start
                if write and outcome.new and outcome.status == "written":
                    write_lock(project.lock_path(start.target.name), outcome.new)
                yield outcome
            except (EnvkitError, OSError) as error:
                yield replace(start, status="failed", new=None, error=error)


def _start(project: Project, target: Target, repair: bool) -> LockOutcome:
    """Return the target's outcome before any solving, with the lock whose pins are to be kept."""
    path = project.lock_path(target.name)
    try:
        with suppress(ConflictedLockError):
            lock = project.lock(target.name)
            return LockOutcome(target, "unchanged", lock, lock)
        progress.say(f"The lock of {target.name} has merge conflicts: keeping what both sides changed")
        return LockOutcome(target, "damaged", merged(path.read_bytes(), shown(path), git.merge_base_of(path)))
    except InputError as error:
        if not (repair and isinstance(error, DamagedLockError)):
            return LockOutcome(target, "failed", error=error)
        lock = project.installed_lock(target.name)
        source = "with the installed environment's pins" if lock else "afresh, since it is not installed here"
        progress.say(f"The lock of {target.name} is damaged: locking it {source}")
        return LockOutcome(target, "damaged", lock)


def _spellings(name: str) -> set[str]:
    return {name.lower(), pypi_name(name)} - {""}


def _spellings_in(lock: Lock | None) -> set[str]:
    return {spelling for package in lock.packages for spelling in _spellings(package.name)} if lock else set()


def _updates(starts: Sequence[LockOutcome], names: frozenset[str]) -> frozenset[str]:
    """Return the names to update as both conda and pip spell them. Refuse one that no lock holds."""
    known = set().union(*(_spellings_in(start.old) for start in starts)) if names else set()
    for name in sorted(names):
        if all(start.old for start in starts) and not _spellings(name) & known:
            hint = did_you_mean(name, known) + f"To add a package, list it in {advice.manifest()}."
            raise InputError(f"no lock holds a package called '{name}'", hint=hint)
    return frozenset().union(*map(_spellings, names))


def _solved(start: LockOutcome, lock: Lock) -> LockOutcome:
    """Return the outcome for a newly solved lock, which is unchanged if it equals the old one."""
    old = start.old if start.status != "damaged" else None
    # `replace` drops the old file's bytes, so that other line endings alone are no change.
    if old and old.digest == lock.digest and render(replace(old)) == render(lock):
        return start
    return replace(start, status="written", new=lock)

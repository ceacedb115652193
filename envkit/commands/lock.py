"""`envkit lock` over several targets: check them, or solve them at once and write what changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from envkit.errors import EnvkitError, InputError, did_you_mean
from envkit.lock.model import Lock
from envkit.lock.reader import DamagedLockError, ForeignLockError
from envkit.lock.staleness import stale_reasons
from envkit.targets.target import Target
from envkit.workspace.locks import Locker, Wishes
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Outcome:
    target: Target
    status: str
    """From a check: fresh, stale, missing or damaged. From locking: written, unchanged or failed."""
    old: Lock | None = None
    new: Lock | None = None
    reasons: tuple[str, ...] = ()
    error: Exception | None = None


def chosen_targets(project: Project, names: Sequence[str]) -> list[Target]:
    if targets := project.targets(names):
        return targets
    raise InputError(
        "no target is declared or locked",
        hint="Name one with --target, or declare some under `envkit: targets:`. `envkit targets` lists them.",
    )


def check(project: Project, target: Target) -> Outcome:
    request = project.request(target)
    try:
        lock = project.lock(target.name)
    except (DamagedLockError, ForeignLockError) as error:
        return Outcome(target, "damaged", reasons=(error.what, *error.why.splitlines()), error=error)
    if lock is None:
        return Outcome(target, "missing")
    reasons = tuple(stale_reasons(lock, request))
    return Outcome(target, "stale" if reasons else "fresh", lock, lock, reasons)


def relock(project: Project, targets: Sequence[Target], wishes: Wishes, repair: bool) -> Iterator[Outcome]:
    """One outcome for each target, in order. A target that fails keeps its lock and stops no other."""
    from envkit import parallel, progress

    locker = Locker(project)
    starts = [_start(project, target, repair) for target in targets]
    plans = dict(zip(targets, _plans(starts, wishes), strict=True))
    pending = [
        start
        for start in starts
        if start.status == "damaged"
        or (start.status != "failed" and not locker.is_current(start.target, start.old, plans[start.target]))
    ]
    if not pending:
        yield from starts
        return
    locker.prepare(start.target for start in pending)
    futures = parallel.start(lambda s: locker.solve(s.target, s.old, plans[s.target]), pending)
    with progress.task(f"Locking {', '.join(start.target.name for start in pending)}"):
        for start in starts:
            if start not in pending:
                yield start
                continue
            try:
                yield _saved(project, start, futures[pending.index(start)].result())
            except (EnvkitError, OSError) as error:
                yield replace(start, status="failed", new=None, error=error)


def _start(project: Project, target: Target, repair: bool) -> Outcome:
    """The lock whose pins are to be kept."""
    from envkit import progress

    try:
        lock = project.lock(target.name)
    except InputError as error:
        if not (repair and isinstance(error, DamagedLockError)):
            return Outcome(target, "failed", error=error)
        lock = project.installed_lock(target.name)
        source = "with the installed environment's pins" if lock else "afresh, since it is not installed here"
        progress.say(f"The lock of {target.name} is damaged: locking it {source}")
        return Outcome(target, "damaged", lock)
    return Outcome(target, "unchanged", lock, lock)


def _plans(starts: Sequence[Outcome], wishes: Wishes) -> list[Wishes]:
    """For each target, the wishes with only those updates that its lock holds."""
    if not wishes.update:
        return [wishes] * len(starts)
    from envkit.manifest.names import pypi_name

    def spellings(name: str) -> set[str]:
        return {name.lower(), pypi_name(name)} - {""}

    held = [
        {s for p in start.old.packages for s in spellings(p.name)} if start.old else set() for start in starts
    ]
    known = set().union(*held)
    for name in sorted(wishes.update):
        if all(held) and not spellings(name) & known:
            hint = did_you_mean(name, known) + "To add a package, list it in environment.yml."
            raise InputError(f"no lock holds a package called '{name}'", hint=hint)
    asked = frozenset().union(*map(spellings, wishes.update))
    return [replace(wishes, update=asked & names) for names in held]


def _saved(project: Project, start: Outcome, lock: Lock) -> Outcome:
    from envkit.lock.writer import render, write_lock

    if start.status != "damaged" and start.old and render(start.old) == render(lock):
        return start
    write_lock(project.lock_path(start.target.name), lock)
    return replace(start, status="written", new=lock)

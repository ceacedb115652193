"""A project's locks against its manifest. A fresh lock costs no network, and no import of the resolver."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.lock.model import Lock, Options
from envkit.lock.reader import DamagedLockError, ForeignLockError
from envkit.lock.staleness import stale_reasons
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace.project import Project


@dataclass(frozen=True)
class LockState:
    target: Target
    status: Literal["fresh", "stale", "missing", "damaged"]
    lock: Lock | None = None
    reasons: tuple[str, ...] = ()
    error: InputError | None = None


def check(project: Project, target: Target) -> LockState:
    request = project.request(target)
    try:
        lock = project.lock(target.name)
    except (DamagedLockError, ForeignLockError) as error:
        return LockState(target, "damaged", reasons=(error.what, *error.why.splitlines()), error=error)
    if lock is None:
        return LockState(target, "missing")
    reasons = tuple(stale_reasons(lock, request))
    return LockState(target, "stale" if reasons else "fresh", lock, reasons)


def require_fresh(project: Project, target: Target) -> Lock:
    """For commands that must not lock."""
    state = check(project, target)
    if state.error:
        raise state.error
    if state.lock and state.status == "fresh":
        return state.lock
    raise EnvkitError(
        f"the lock of {target.name} is {state.status}",
        "\n".join(state.reasons),
        f"Run `envkit lock --target {target.name}`.",
    )


def current_lock(project: Project, target: Target, given: Options) -> Lock | None:
    """The lock on disk, if it fits the manifest and the command's options."""
    lock = project.lock(target.name)
    if lock and options_after(lock, target, given) == lock.options:
        return None if stale_reasons(lock, project.request(target)) else lock
    return None


def solve(
    project: Project, session: Session, target: Target, given: Options, may_fall_back: bool = False
) -> Lock:
    """A new lock that keeps every pin of the one on disk that still fits. Writes nothing."""
    previous = project.lock(target.name)
    with progress.task(f"Locking {target.name}"):
        return Locker(project).solve(target, previous, Wishes(given, may_fall_back=may_fall_back))


def options_after(previous: Lock | None, target: Target, given: Options) -> Options:
    """A lock's options persist until others are given."""
    stored = previous.options if previous else Options()
    if previous and previous.target.nightly != target.nightly:
        stored = replace(stored, nightly=None)  # the manifest's date is the later word
    return Options(
        given.relax or stored.relax,
        given.nightly or stored.nightly,
        given.exclude_newer or stored.exclude_newer,
    )


@dataclass(frozen=True)
class Wishes:
    """What one command asks for, beyond the manifest."""

    options: Options = field(default_factory=Options)
    update: frozenset[str] = frozenset()
    update_all: bool = False
    may_fall_back: bool = False


class Locker:
    """Shares what it fetches among the targets of one command. Writes nothing."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._registries: Any = None

    def prepare(self, targets: Iterable[Target]) -> Any:
        """Call it first if several threads are going to solve."""
        from envkit.resolve.head_start import registries_for

        self._registries = registries_for(map(self._project.request, targets))
        return self._registries

    def is_current(self, target: Target, previous: Lock | None, wishes: Wishes) -> bool:
        return (
            previous is not None
            and not (wishes.update or wishes.update_all)
            and _options(target, previous, wishes) == previous.options
            and not stale_reasons(previous, self._project.request(target))
        )

    def solve(self, target: Target, previous: Lock | None, wishes: Wishes) -> Lock:
        """Keeps every pin of `previous` that still fits and is not being updated."""
        registries = self._registries or self.prepare([target])
        from envkit.resolve.pins import Pins
        from envkit.resolve.resolver import resolve

        options, update = _options(target, previous, wishes), wishes.update
        if previous and _nightly_date(previous.target, previous.options) != _nightly_date(target, options):
            update |= set(previous.family())  # companions are the newest that fit the new date
        pins = Pins(previous, update, wishes.update_all)
        return resolve(self._project.request(target), registries, pins, options, wishes.may_fall_back)


def lock_for(project: Project, target: Target) -> Lock:
    """The lock on disk if it is fresh, or else a new one that keeps its pins. Writes nothing."""
    from envkit import progress

    wishes = Wishes()
    locker, previous = Locker(project), project.lock(target.name)
    if previous and locker.is_current(target, previous, wishes):
        return previous
    with progress.task(f"Locking {target.name}"):
        return locker.solve(target, previous, wishes)


def _options(target: Target, previous: Lock | None, wishes: Wishes) -> Options:
    """Stored options persist until others are given. Updating everything lets go of the dates."""
    given, stored = wishes.options, previous.options if previous else Options()
    if wishes.update_all:
        stored = Options(relax=stored.relax)
    elif previous and previous.target.nightly != target.nightly:
        stored = replace(stored, nightly=None)  # the manifest's date is the later word
    return Options(
        given.relax or stored.relax,
        given.nightly or stored.nightly,
        given.exclude_newer or stored.exclude_newer,
    )


def _nightly_date(target: Target, options: Options) -> str | None:
    return options.nightly or target.nightly

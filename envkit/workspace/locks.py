"""A project's locks against its manifest. A fresh lock costs no network, and no import of the resolver."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from envkit import progress
from envkit.errors import EnvkitError, InputError
from envkit.lock.imported import Imported, read_imported
from envkit.lock.model import Lock, Options
from envkit.lock.reader import DamagedLockError, ForeignLockError
from envkit.lock.staleness import stale_reasons
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace.labels import LOCK_SUFFIX
from envkit.workspace.project import Project


@dataclass(frozen=True)
class LockState:
    target: Target
    status: Literal["fresh", "stale", "missing", "damaged"]
    lock: Lock | None = None
    reasons: tuple[str, ...] = ()
    error: InputError | None = None


def chosen_targets(project: Project, names: Sequence[str]) -> list[Target]:
    if targets := project.targets(names):
        return targets
    hint = "Name one with --target, or declare some under `envkit: targets:`. `envkit targets` lists them."
    raise InputError("no target is declared or locked", hint=hint)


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


def warn_if_stale(project: Project, target: Target) -> tuple[str, ...]:
    """For commands that answer from the lock. Returns the reasons."""
    state = check(project, target)
    if state.status != "stale":
        return ()
    more = f" (and {len(state.reasons) - 1} more)" if state.reasons[1:] else ""
    hint = f"Run {project.command('lock')}."
    progress.warn(f"the lock of {target.name} is stale: {state.reasons[0]}{more}. {hint}")
    return state.reasons


def readable(project: Project, known: Mapping[str, Lock | None]) -> tuple[Lock, ...]:
    """The locks of the project's targets, read unless `known` has them. A damaged one is passed over."""
    found = []
    for target in project.targets():
        with suppress(InputError):
            found.append(known[target.name] if target.name in known else project.lock(target.name))
    return tuple(filter(None, found))


def imported_path(project: Project) -> Path:
    path = project.lock_path("imported")
    return path.with_name(path.name.removesuffix(LOCK_SUFFIX) + ".json")


def imported(project: Project, target: Target) -> Imported | None:
    """What `init --from` found, for a target that has yet to be locked."""
    if project.lock_path(target.name).exists():
        return None
    return read_imported(imported_path(project), target.platform)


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
    return lock if lock and is_current(project, target, lock, given) else None


def is_current(project: Project, target: Target, lock: Lock, given: Options) -> bool:
    has_options = options_after(lock, target, given) == lock.options
    return has_options and not stale_reasons(lock, project.request(target))


def solve(
    project: Project, session: Session, target: Target, given: Options, may_fall_back: bool = False
) -> Lock:
    """A new lock that keeps every pin of the one on disk that still fits. Writes nothing."""
    from envkit.resolve.pins import Pins
    from envkit.resolve.resolver import Resolver

    previous = project.lock(target.name)
    options = options_after(previous, target, given)
    with progress.task(f"Locking {target.name}"):
        return Resolver(session).lock(
            project.request(target),
            options,
            Pins(
                previous, siblings=readable(project, {target.name: None}), imported=imported(project, target)
            ),
            may_fall_back,
        )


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

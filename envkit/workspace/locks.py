"""Check a project's locks against its manifest, and solve one again when it no longer fits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from envkit import advice, progress, settings
from envkit.errors import EnvkitError, InputError
from envkit.lock.imported import Imported, for_platform, read_imported
from envkit.lock.model import Lock, Options
from envkit.lock.other_tools import read_other_lock
from envkit.lock.reader import DamagedLockError, ForeignLockError
from envkit.lock.staleness import stale_reasons
from envkit.lock.writer import write_lock
from envkit.net.session import Session
from envkit.targets.target import Target
from envkit.workspace.finding import other_lock_in
from envkit.workspace.labels import LOCK_SUFFIX, PYPROJECT
from envkit.workspace.project import Project

if TYPE_CHECKING:
    from envkit.resolve.pins import Pins


@dataclass(frozen=True)
class LockState:
    target: Target
    status: Literal["fresh", "stale", "missing", "damaged"]
    lock: Lock | None = None
    reasons: tuple[str, ...] = ()
    error: InputError | None = None


def chosen_targets(project: Project, names: Sequence[str]) -> list[Target]:
    """Return the named targets, or all of the project's. Fail if there are none."""
    if targets := project.targets(names):
        return targets
    hint = (
        f"Name one with --target, or declare some under {advice.key('targets')}. `envkit targets` lists them."
    )
    raise InputError("no target is declared or locked", hint=hint)


def check(project: Project, target: Target) -> LockState:
    """Read the target's lock and compare it with the manifest, offline."""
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
    """Warn if the target's lock is stale, and return the reasons. It serves commands that read the lock."""
    state = check(project, target)
    if state.status != "stale":
        return ()
    more = f" (and {len(state.reasons) - 1} more)" if state.reasons[1:] else ""
    hint = f"Run {project.command('lock')}."
    progress.warn(f"the lock of {target.name} is stale: {state.reasons[0]}{more}. {hint}")
    return state.reasons


def readable(project: Project, known: Mapping[str, Lock | None]) -> tuple[Lock, ...]:
    """Return the locks of the project's targets, from `known` or the disk. A damaged one is skipped."""
    found = []
    for target in project.targets():
        with suppress(InputError):
            found.append(known[target.name] if target.name in known else project.lock(target.name))
    return tuple(filter(None, found))


def imported_path(project: Project) -> Path:
    """Return where `init --from` keeps another tool's pins until the first lock."""
    path = project.lock_path("imported")
    return path.with_name(path.name.removesuffix(LOCK_SUFFIX) + ".json")


def require_fresh(project: Project, target: Target) -> Lock:
    """Return the target's lock, and fail if it is missing, damaged or stale."""
    state = check(project, target)
    if state.error:
        raise state.error
    if state.lock and state.status == "fresh":
        return state.lock
    raise EnvkitError(
        f"the lock of {target.name} is {state.status}",
        "\n".join(state.reasons),
        f"Run {project.command(f'lock --target {target.name}')}.",
    )


def current_lock(project: Project, target: Target, given: Options) -> Lock | None:
    """Return the saved lock if it fits the manifest and the command's options."""
    lock = project.lock(target.name)
    return lock if lock and is_current(project, target, lock, given) else None


def updated(project: Project, session: Session, target: Target) -> Lock:
    """Return the target's lock, after solving and writing it if it is stale or missing."""
    with project.exclusive():
        if lock := current_lock(project, target, Options()):
            return lock
        lock = solve(project, session, target, Options())
        write_lock(project.lock_path(target.name), lock)
        progress.say(f"Wrote {project.shown_lock_path(target.name)}.")
        return lock


def is_current(project: Project, target: Target, lock: Lock, given: Options) -> bool:
    """Return whether the lock fits the manifest and the command's options."""
    has_options = options_after(lock, target, given) == lock.options
    return has_options and not stale_reasons(lock, project.request(target))


def solve(
    project: Project, session: Session, target: Target, given: Options, may_fall_back: bool = False
) -> Lock:
    """Return a new lock that keeps every pin of the saved one that still fits. Nothing is written."""
    from envkit.resolve.resolver import Resolver  # a fresh lock need not wait for the solvers to load

    previous = project.lock(target.name)
    options, pins = options_after(previous, target, given), pins_for(project, target, previous)
    with progress.task(f"Locking {target.name}"):
        return Resolver(session).lock(project.request(target), options, pins, may_fall_back)


def pins_for(
    project: Project, target: Target, previous: Lock | None, siblings: Sequence[Lock] | None = None
) -> "Pins":
    """Gather the versions that a new lock should keep: its own, the other targets', and an imported lock's.

    A caller that has already read the other targets' locks passes them as `siblings`.
    """
    from envkit.resolve.pins import Pins  # as in `solve`

    if siblings is None:
        siblings = readable(project, {target.name: None})
    is_locked = project.lock_path(target.name).exists()
    return Pins(previous, siblings=siblings, imported=None if is_locked else _imported(project, target))


def _imported(project: Project, target: Target) -> Imported | None:
    """Return what a first lock keeps: the lock of the pyproject.toml's own tool, or what `init` stored."""
    from envkit.resolve.reading.first_question import allowed_pythons  # as in `solve`

    path = other_lock_in(project.root)
    if project.path.name != PYPROJECT or not path:
        return read_imported(imported_path(project), target.platform)
    request = project.request(target)
    other = read_other_lock(path, allowed_pythons(request.conda), request.solved_groups)
    python = {"conda:python": other.python} if other.python else {}
    return Imported(
        path.name, for_platform(other.versions, target.platform) | python, other.commits, other.forked
    )


def may_fall_back(project: Project, target: Target) -> bool:
    """Return whether torch may come from another source when its index is down.

    In CI a declared target must fail instead, or its lock would change with nobody watching.
    """
    return not (settings.in_ci() and target.name in project.declared)


def options_after(previous: Lock | None, target: Target, given: Options) -> Options:
    """Return the options for the next lock: the given ones, and otherwise those of the previous lock."""
    stored = previous.options if previous else Options()
    if previous and previous.target.nightly != target.nightly:
        stored = replace(stored, nightly=None)  # the manifest's date is the later word
    return Options(
        given.relax or stored.relax,
        given.nightly or stored.nightly,
        given.exclude_newer or stored.exclude_newer,
    )

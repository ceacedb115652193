"""Find or install the two environments of a comparison."""

from dataclasses import dataclass
from pathlib import Path

from envkit.commands.diff import against_ref
from envkit.errors import EnvkitError, InputError
from envkit.install.runtime import Runtime, runtime_of_prefix
from envkit.lock.model import Lock
from envkit.net.session import Session
from envkit.targets.target import built_in, canonical_name
from envkit.workspace import other_locks
from envkit.workspace.entering import in_use
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project
from envkit.workspace.scratch import environment_of


@dataclass(frozen=True)
class Side:
    name: str
    lock: Lock
    prefix: Path
    runtime: Runtime


def side_of(name: str, generation: Generation) -> Side:
    """Return a generation as a side, and keep `clean` from removing it meanwhile."""
    in_use.hold(generation.prefix)
    lock, prefix = generation.lock, generation.prefix
    return Side(name, lock, prefix, runtime_of_prefix(prefix, lock, strict=True))


def other_side(project: Project, session: Session, current: Generation, against: str | None) -> Side:
    """Return the previous generation, another target, or a git ref's lock, installing it if need be."""
    if against is not None:
        name, lock = against, _lock_named(project, current, against)
    elif previous := project.home.previous(current.target):
        name, lock = "previous", previous.lock
    else:
        hint = "Upgrade it first, or name a git ref or another target with --against."
        raise EnvkitError(f"{current.target} has no previous environment", hint=hint)
    return side_of(name, environment_of(project, session, lock, with_earlier_code=True))


def other_targets_changed(project: Project, current: Generation, against: str | None) -> list[str]:
    """Return the other targets whose locks differ between the two states that are being compared."""
    if against is None:
        previous = project.home.previous(current.target)
        return other_locks.changed_since(project, previous) if previous else []
    if _is_target(project, against):
        return []
    pairs = [pair for pair in against_ref(project, against, []) if pair.title != current.target]
    return [pair.title for pair in pairs if pair.new and (not pair.old or pair.old.digest != pair.new.digest)]


def _is_target(project: Project, word: str) -> bool:
    return canonical_name(word) in project.declared or bool(built_in(word))


def _lock_named(project: Project, current: Generation, against: str) -> Lock:
    """Return the lock that --against names: a target's, or else the current target's at a git ref."""
    target = canonical_name(against)
    if _is_target(project, against):
        if lock := project.installed_lock(target) or project.lock(target):
            return lock
        raise InputError(f"{target} is not locked", hint=f"Run {project.command(f'lock --target {target}')}.")
    try:
        (pair,) = against_ref(project, against, [current.target])
    except InputError as error:
        raise error.reworded(hint="Name a commit, branch or tag of the project, or a target.") from None
    if not pair.old:
        raise InputError(f"{current.target} had no lock at {against}", hint="Name a later ref, or a target.")
    return pair.old.without(current.lock.left_out)

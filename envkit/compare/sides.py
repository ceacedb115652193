"""The two environments of a comparison."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from envkit.commands.diff import against_ref
from envkit.errors import EnvkitError, InputError
from envkit.install import variables
from envkit.install.installer import install
from envkit.install.layout import has_python
from envkit.lock.model import Lock
from envkit.net import leases
from envkit.net.session import Session
from envkit.targets import host
from envkit.targets.target import built_in, canonical_name
from envkit.workspace import target_choice
from envkit.workspace.entering import in_use
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Side:
    name: str
    lock: Lock
    prefix: Path


def side_of(name: str, generation: Generation) -> Side:
    in_use.hold(generation.prefix)
    return Side(name, generation.lock, generation.prefix)


@contextmanager
def other_side(
    project: Project, session: Session, current: Generation, against: str | None
) -> Iterator[Side]:
    """The previous generation, another target or a git ref's lock. What is not installed is, for a while."""
    if against is None:
        if not (previous := project.home.previous(current.target)):
            hint = "Upgrade it first, or name a git ref or another target with --against."
            raise EnvkitError(f"{current.target} has no previous environment", hint=hint)
        name, lock = "previous", previous.lock
    else:
        name, lock = against, _lock_named(project, current, against)
    if generation := _generation_of(project, lock):
        yield side_of(name, generation)
        return
    target_choice.check_platform(lock.target, "run the same command.")
    target_choice.check_machine(lock, host.probe(), with_gpu=True)
    # In the cache, so that it is made of links.
    with (
        leases.using(session.cache),
        tempfile.TemporaryDirectory(prefix=".compare-", dir=session.cache) as folder,
    ):
        prefix = Path(folder).resolve()
        install(session, lock, prefix, project.root)
        variables.name_manifest(prefix, project.path)
        yield Side(name, lock, prefix)


def _generation_of(project: Project, lock: Lock) -> Generation | None:
    for generation in filter(None, map(Generation.at, project.home.entries())):
        is_usable = not generation.has_moved(project.root) and has_python(generation.prefix)
        if is_usable and generation.digest == lock.digest and generation.lock.variables == lock.variables:
            return generation
    return None


def _lock_named(project: Project, current: Generation, against: str) -> Lock:
    target = canonical_name(against)
    if target in project.declared or built_in(target):
        if lock := project.installed_lock(target) or project.lock(target):
            return lock
        raise InputError(f"{target} is not locked", hint=f"Run `envkit lock --target {target}`.")
    (pair,) = against_ref(project, against, [current.target])
    if not pair.old:
        raise InputError(f"{current.target} had no lock at {against}", hint="Name a later ref, or a target.")
    return pair.old.without(current.lock.left_out)

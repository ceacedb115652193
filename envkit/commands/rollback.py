"""Go back to the environment and the lock that came before."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit import progress
from envkit.errors import EnvkitError
from envkit.files import write_atomically
from envkit.install import variables
from envkit.install.installer import install
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net import leases
from envkit.net.session import Session
from envkit.proof.history import Imports
from envkit.workspace import drift, up_to_date
from envkit.workspace.entering.shells import tell_if_left_behind
from envkit.workspace.generation import Generation
from envkit.workspace.links import followed
from envkit.workspace.project import Project


class Rollback(NamedTuple):
    left: Lock
    restored: Lock
    backup: Path | None
    """Where the replaced lock file went, if no environment held a copy of it."""
    is_proved: bool
    """Whether a proof covers the restored environment on this host, with today's checks."""


def roll_back(project: Project, session: Session, name: str | None) -> Rollback:
    from_git = f"Restore an older lock from git, and run {project.command('create --locked')}."
    project.current(name)  # fails before `exclusive` would make a folder
    with leases.using(session.cache), project.exclusive():
        current = project.current(name)
        previous = project.home.previous(current.target)
        if not previous:
            why = "It has had only this one, or `envkit clean --all` has removed the last."
            raise EnvkitError(f"{current.target} has no earlier environment", why, from_git)
        try:
            lock, whole = previous.lock, previous.whole_lock
        except EnvkitError as error:
            raise error.reworded(hint=from_git) from None
        left, path = current.readable_lock, project.lock_path(current.target)
        # One that came from --lockfile may have no place among the project's locks.
        lock_to_save = whole if path.exists() or (lock.asked and project.path.exists()) else None
        backup = _back_up(project, path, [whole, current.whole_lock] if left else [whole])
        if reason := _why_unusable(project, previous):
            progress.say(f"{reason}, so {previous.target} is rebuilt")
            previous = _rebuild(project, session, previous, lock_to_save)
        else:
            project.switch(previous, lock_to_save)
        tell_if_left_behind(project, previous.target)
        return Rollback(left or lock, lock, backup, _is_proved(project, previous))


def _why_unusable(project: Project, generation: Generation) -> str | None:
    if generation.has_moved(project.root):
        return f"The project has moved from {generation.project}"
    drifts = drift.package_drift(generation.prefix) + drift.file_drift(generation.prefix, hashing=False)
    losses = [each for each in drifts if each.change != "added"]
    return f"The earlier environment is damaged ({losses[0]})" if losses else None


def _rebuild(project: Project, session: Session, old: Generation, lock_to_save: Lock | None) -> Generation:
    project.prepare(old.target)
    with project.home.new_entry(old.target) as entry:
        install(session, old.lock, followed(entry), project.root)
        variables.name_manifest(followed(entry), project.path)
        rebuilt = Generation.finish(entry, old.lock, old.whole_lock, project.root)
        project.switch(rebuilt, lock_to_save)
    return rebuilt


def _is_proved(project: Project, generation: Generation) -> bool:
    with suppress(EnvkitError):  # a broken manifest may be the reason for going back
        return up_to_date.is_proved(generation, project.manifest.verify_scripts, Imports.of(project.manifest))
    return False


def _back_up(project: Project, path: Path, installed: list[Lock]) -> Path | None:
    copies = [render(lock).encode().replace(b"\r\n", b"\n") for lock in installed]
    if not path.exists() or path.read_bytes().replace(b"\r\n", b"\n") in copies:
        return None
    backup = project.home.folder / ".replaced" / path.name
    write_atomically(backup, path.read_bytes())
    return backup

"""`envkit rollback`: go back to the environment and the lock that came before."""

import zlib
from pathlib import Path
from typing import NamedTuple

from envkit import progress
from envkit.errors import EnvkitError
from envkit.files import write_atomically
from envkit.install.installer import install
from envkit.lock.model import Lock
from envkit.lock.staleness import without_secret_values
from envkit.lock.writer import render
from envkit.net.session import Session
from envkit.workspace.entering.shells import tell_if_left_behind
from envkit.workspace.generation import Generation
from envkit.workspace.links import followed
from envkit.workspace.project import Project
from envkit.workspace.state import State
from envkit.workspace.transaction import Transaction, transaction


class Rollback(NamedTuple):
    left: Lock
    """The lock of the environment that was current before."""
    restored: State
    backup: Path | None
    """Where the replaced lock file went, if no environment held a copy of it."""


def roll_back(project: Project, session: Session, name: str | None) -> Rollback:
    """Make the target's previous generation current, and rebuild it first if it is damaged or has moved."""
    from_git = f"Restore an older lock from git, and run {project.command('create --locked')}."
    project.current(name)  # fails before the transaction would make a folder
    with transaction(project, session) as change:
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
        # A lock that came from --lockfile may have no place among the project's locks.
        if path.exists() or (lock.asked and project.has_manifest):
            change.locks.append(without_secret_values(whole))
        backup = _back_up(project, path, [whole, current.whole_lock] if left else [whole])
        restored = State(project, previous)
        if reason := _why_unusable(restored):
            progress.say(f"{reason}, so {previous.target} is rebuilt")
            restored = State(project, _rebuilt(change, session, previous))
        change.generation = restored.generation
        change.commit()
    tell_if_left_behind(project, previous.target)
    return Rollback(left or lock, restored, backup)


def _why_unusable(state: State) -> str | None:
    """Return why the generation must be rebuilt. A package that the user added by hand is no reason."""
    if state.has_moved:
        return f"The project has moved from {state.generation.project}"
    losses = [each for each in state.drift() if each.change != "added"]
    return f"The earlier environment is damaged ({losses[0]})" if losses else None


def _rebuilt(change: Transaction, session: Session, old: Generation) -> Generation:
    """Install the old generation's lock into a new generation."""
    project = change.project
    project.prepare(old.target)
    entry = change.enter(project.home.new_entry(old.target))
    install(session, old.lock, followed(entry), project.path)
    return Generation.finish(entry, old.lock, old.whole_lock, project.root, old.lock_hashes)


def _back_up(project: Project, path: Path, installed: list[Lock]) -> Path | None:
    """Copy the lock file aside unless it equals one of the installed locks, and return the copy's path."""
    installed = [*installed, *map(without_secret_values, installed)]
    copies = [render(lock).encode().replace(b"\r\n", b"\n") for lock in installed]
    if not path.exists():
        return None
    content = path.read_bytes()
    if content.replace(b"\r\n", b"\n") in copies:
        return None
    backup = project.home.folder / ".replaced" / path.name
    if backup.exists() and backup.read_bytes() != content:
        backup = backup.with_name(f"{zlib.crc32(content):08x}-{path.name}")
    write_atomically(backup, content)
    return backup

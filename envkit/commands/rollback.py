"""Go back to the environment and the lock that came before."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from envkit import progress
from envkit.errors import EnvkitError
from envkit.files import write_atomically
from envkit.install.installer import install
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.net.session import Session
from envkit.proof.history import Imports
from envkit.workspace import up_to_date
from envkit.workspace.generation import Generation
from envkit.workspace.project import Project


class Rollback(NamedTuple):
    left: Lock
    restored: Lock
    backup: Path | None
    """Where the replaced lock file went, if no environment held a copy of it."""
    is_proved: bool
    """Whether a proof covers the restored environment on this host, with today's checks."""


def roll_back(project: Project, session: Session, name: str | None) -> Rollback:
    project.current(name)  # fails before `exclusive` would make a folder
    with project.exclusive():
        current = project.current(name)
        previous = project.home.previous(current.target)
        if not previous:
            why = "It has had only this one, or `envkit clean --all` has removed the last."
            hint = "Restore an older lock from git, and run `envkit create --locked`."
            raise EnvkitError(f"{current.target} has no earlier environment", why, hint)
        path = project.lock_path(current.target)
        # One that came from --lockfile may have no place among the project's locks.
        save_lock = path.exists() or (bool(previous.lock.asked) and project.path.exists())
        backup = _back_up(project, path, [current.lock, previous.lock])
        lock_to_save = previous.lock if save_lock else None
        if previous.has_moved(project.root):
            progress.say(f"The project has moved from {previous.project}, so {previous.target} is rebuilt")
            project.home.prepare(previous.target)
            with project.home.new_entry(previous.target) as entry:
                install(session, previous.lock, entry.resolve(), project.root)
                previous = Generation.finish(entry, previous.lock, project.root)
                project.switch(previous, lock_to_save)
        else:
            project.switch(previous, lock_to_save)
        return Rollback(current.lock, previous.lock, backup, _is_proved(project, previous))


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

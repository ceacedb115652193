"""Go back to the environment and the lock that came before."""

from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from envkit.errors import EnvkitError
from envkit.files import write_atomically
from envkit.lock.model import Lock
from envkit.lock.writer import render
from envkit.workspace import creation
from envkit.workspace.project import Project


class Rollback(NamedTuple):
    left: Lock
    restored: Lock
    backup: Path | None
    """Where the replaced lock file went, if no environment held a copy of it."""


def roll_back(project: Project, name: str | None) -> Rollback:
    project.current(name)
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
        if previous.has_moved(project.root):
            creation.create(project, previous.lock, creation.Order(verify=False), save_lock)
        else:
            with creation.staged_lock(project, previous.lock) if save_lock else nullcontext():
                project.home.switch(previous)
        return Rollback(current.lock, previous.lock, backup)


def _back_up(project: Project, path: Path, installed: list[Lock]) -> Path | None:
    if not path.exists() or path.read_bytes().replace(b"\r\n", b"\n") in [
        render(lock).encode() for lock in installed
    ]:
        return None
    backup = project.home.folder / ".replaced" / path.name
    write_atomically(backup, path.read_bytes())
    return backup

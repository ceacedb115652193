"""Find the locks that `envkit diff` compares: files, targets, or a target at a git ref."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envkit import advice
from envkit.backends import git
from envkit.errors import InputError
from envkit.lock.model import Lock
from envkit.lock.reader import parse_lock, read_lock, shown
from envkit.targets.target import canonical_name
from envkit.workspace import locks
from envkit.workspace.labels import LOCK_FOLDER
from envkit.workspace.project import Project


@dataclass(frozen=True)
class Pair:
    title: str
    old: Lock | None
    new: Lock | None
    stale: tuple[str, ...] = ()
    """What the manifest asks for that `new` does not yet show."""


def of_two(old: str, new: str, file: Path | None) -> Pair:
    """Read two locks, each given as a file or as the name of a locked target."""

    def read(word: str) -> Lock:
        if Path(word).is_file():
            return read_lock(Path(word))
        if word.endswith((".yml", ".yaml")) or Path(word).name != word:
            raise InputError(f"there is no {word}", hint="Give a lock file, or the name of a locked target.")
        project = Project.find(file)
        name = project.target(word).name
        if lock := project.lock(name):
            return lock
        raise InputError(f"{name} is not locked", hint=f"Run {advice.command(f'lock --target {name}')}.")

    return Pair(f"{old} to {new}", read(old), read(new))


def against_ref(project: Project, ref: str, names: Sequence[str]) -> list[Pair]:
    """Pair each target's lock at a git ref with its lock now. With no names, take every target."""
    try:
        files = git.files_at(project.root, ref, LOCK_FOLDER)
    except git.GitMissingError as error:
        raise error.reworded(hint="Install it, or name two lock files.") from None
    except git.GitError as error:
        hint = "Name a commit, branch or tag of the project, or two lock files."
        raise InputError(error.what, error.why, hint) from None
    then = {target: raw for file, raw in files.items() if (target := project.target_locked_in(file))}
    locked = sorted({*then, *project.locked_names()})
    pairs = []
    for name in dict.fromkeys(map(canonical_name, names or locked)):
        if name not in locked:
            project.target(name)
            hint = f"Run {advice.command(f'lock --target {name}')}."
            raise InputError(f"{name} is not locked, now or at {ref}", hint=hint)
        old = parse_lock(then[name], f"{ref}:{shown(project.lock_path(name))}") if name in then else None
        pairs.append(Pair(name, old, project.lock(name), _stale_reasons(project, name)))
    return pairs


def _stale_reasons(project: Project, name: str) -> tuple[str, ...]:
    """Return why the target's lock is stale, or nothing if the manifest cannot say."""
    try:
        return locks.check(project, project.target(name)).reasons
    except InputError:
        return ()

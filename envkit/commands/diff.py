"""Find the locks that `envkit diff` compares: files, targets, or a target at a git ref."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from envkit.errors import EnvkitError, InputError
from envkit.lock.model import Lock
from envkit.lock.reader import parse_lock, read_lock, shown
from envkit.targets.target import canonical_name
from envkit.workspace.project import LOCK_SUFFIX, Project


@dataclass(frozen=True)
class Pair:
    title: str
    old: Lock | None
    new: Lock | None


def of_two(old: str, new: str, file: Path | None) -> Pair:
    """Each is a lock file or the name of a locked target."""

    def read(word: str) -> Lock:
        if Path(word).is_file():
            return read_lock(Path(word))
        if word.endswith((".yml", ".yaml")) or Path(word).name != word:
            raise InputError(f"there is no {word}", hint="Give a lock file, or the name of a locked target.")
        project = Project.find(file)
        name = project.target(word).name
        if lock := project.lock(name):
            return lock
        raise InputError(f"{name} is not locked", hint=f"Run `envkit lock --target {name}`.")

    return Pair(f"{old} to {new}", read(old), read(new))


def against_ref(project: Project, ref: str, names: Sequence[str]) -> list[Pair]:
    """With no names, every target that is locked now or was then."""
    _git(project, "rev-parse", "--git-dir", failure=f"{project.root} is not in a git repository")
    tree = _git(
        project,
        *("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{tree}}"),
        failure=f"git knows no ref '{ref}'",
    )
    folder = project.lock_path("").parent.name
    listing = _git(
        project, "ls-tree", "-z", tree.decode().strip(), f"{folder}/", failure=f"cannot list {ref}"
    )
    blobs = {
        Path(path).name.removesuffix(LOCK_SUFFIX): entry.split()[2]
        for entry, _, path in (row.partition("\t") for row in listing.decode(errors="replace").split("\0"))
        if path.endswith(LOCK_SUFFIX)
    }
    locked = sorted({*blobs, *project.locked_names()})
    pairs = []
    for name in dict.fromkeys(map(canonical_name, names or locked)):
        if name not in locked:
            project.target(name)
            raise InputError(
                f"{name} is not locked, now or at {ref}", hint=f"Run `envkit lock --target {name}`."
            )
        raw = (
            _git(project, "cat-file", "blob", blobs[name], failure=f"cannot read {ref}")
            if name in blobs
            else None
        )
        old = None if raw is None else parse_lock(raw, f"{ref}:{shown(project.lock_path(name))}")
        pairs.append(Pair(name, old, project.lock(name)))
    return pairs


def _git(project: Project, *arguments: str, failure: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=project.root, capture_output=True)
    except FileNotFoundError:
        raise EnvkitError("git is not installed", hint="Install it, or name two lock files.") from None
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip()
        raise InputError(failure, why, "Name a commit, branch or tag of the project, or two lock files.")
    return done.stdout

"""The part of a lock that is to be installed or packed."""

from collections.abc import Collection
from dataclasses import replace

from envkit.errors import InputError, did_you_mean
from envkit.lock.model import Lock
from envkit.workspace.project import Project


def check_groups(project: Project, names: Collection[str], lock: Lock | None = None) -> None:
    """A given lock may know groups that the manifest does not."""
    known = {*project.manifest.groups, *((*lock.groups, *lock.left_out) if lock else ())}
    for name in sorted(set(names) - known):
        why = f"The groups are {', '.join(sorted(known))}." if known else "There are no groups."
        hint = did_you_mean(name, known) + "Groups are declared under `envkit: groups:`."
        raise InputError(f"there is no group called '{name[:200]}'", why, hint)


def without_groups(lock: Lock, names: Collection[str]) -> Lock:
    if lacking := sorted(set(lock.left_out) - set(names)):
        raise InputError(
            f"the lock of {lock.target.name} lacks the group {', '.join(lacking)}",
            "It came from a pack that left it out.",
            "Bring the whole lock or another pack, or run `envkit lock --update`.",
        )
    return lock.without(names)


def without_local_projects(lock: Lock) -> Lock:
    """What they depend on stays, and so do local archives, which have a hash."""
    kept = tuple(package for package in lock.packages if package.sha256 or not package.is_local)
    return lock if kept == lock.packages else replace(lock, packages=kept)

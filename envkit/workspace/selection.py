"""Select the part of a lock that is to be installed or packed."""

from collections.abc import Collection
from dataclasses import replace

from envkit import advice
from envkit.errors import InputError, did_you_mean
from envkit.lock.model import Lock
from envkit.workspace.project import Project


def check_groups(project: Project, names: Collection[str], lock: Lock | None = None) -> None:
    """Refuse a group that neither the manifest nor the given lock knows."""
    known = {*project.manifest.groups, *((*lock.groups, *lock.left_out) if lock else ())}
    for name in sorted(set(names) - known):
        why = f"The groups are {', '.join(sorted(known))}." if known else "There are no groups."
        hint = did_you_mean(name, known) + f"Groups are declared under {advice.groups()}."
        raise InputError(f"there is no group called '{name[:200]}'", why, hint)


def without_groups(lock: Lock, names: Collection[str]) -> Lock:
    """Return the lock without these groups. Refuse one that already lacks a group that is wanted."""
    if lacking := sorted(set(lock.left_out) - set(names)):
        raise InputError(
            f"the lock of {lock.target.name} lacks the group {', '.join(lacking)}",
            "It came from a pack that left it out.",
            f"Bring the whole lock or another pack, or run {advice.command('lock --update')}.",
        )
    return lock.without(names)


def without_local_projects(lock: Lock) -> Lock:
    """Return the lock without its local folders. Their dependencies and local archives stay."""
    kept = tuple(package for package in lock.packages if package.sha256 or not package.is_local)
    return lock if kept == lock.packages else replace(lock, packages=kept)

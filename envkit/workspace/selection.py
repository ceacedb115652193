"""Select the part of a lock that is to be installed or packed."""

from collections.abc import Collection
from dataclasses import replace

from envkit import advice
from envkit.errors import InputError, did_you_mean
from envkit.lock.model import Lock
from envkit.manifest.pyproject.listed import group_among
from envkit.workspace.project import Project


def check_groups(project: Project, names: Collection[str], lock: Lock | None = None) -> tuple[str, ...]:
    """Return the groups that the names mean. Refuse one that neither the manifest nor the lock knows."""
    known = {*project.manifest.groups, *((*lock.groups, *lock.left_out) if lock else ())}
    meant = tuple(group_among(name, known) for name in names)
    for name in sorted(set(meant) - known):
        why = f"The groups are {', '.join(sorted(known))}." if known else "There are no groups."
        hint = did_you_mean(name, known) + f"Groups are declared under {advice.groups()}."
        raise InputError(f"there is no group called '{name[:200]}'", why, hint)
    return meant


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

"""List the packages that differ between two locks."""

from dataclasses import dataclass

from envkit.lock.model import Lock, Package


@dataclass(frozen=True)
class Change:
    manager: str
    name: str
    change: str
    """added, removed, changed, or rebuilt: the same version from another file."""
    old: str | None
    new: str | None


def changes(old: Lock | None, new: Lock | None) -> list[Change]:
    """Return the change to each package, sorted by manager and name. None stands for an empty lock."""
    before, after = _by_manager_and_name(old), _by_manager_and_name(new)
    found = []
    for key in sorted(before.keys() | after.keys()):
        if key not in before:
            found.append(Change(*key, "added", None, after[key].version))
        elif key not in after:
            found.append(Change(*key, "removed", before[key].version, None))
        elif before[key].version != after[key].version:
            found.append(Change(*key, "changed", before[key].version, after[key].version))
        elif before[key].sha256 != after[key].sha256:
            found.append(Change(*key, "rebuilt", _with_build(before[key]), _with_build(after[key])))
    return found


def _by_manager_and_name(lock: Lock | None) -> dict[tuple[str, str], Package]:
    return {(package.manager, package.name): package for package in lock.packages} if lock else {}


def _with_build(package: Package) -> str:
    """Return a version with what tells its files apart: conda's build string, or the start of the hash."""
    return f"{package.version} ({package.build or package.sha256[:8]})"

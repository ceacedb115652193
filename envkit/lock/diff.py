"""What changed between two locks."""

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
    before, after = ({(p.manager, p.name): p for p in lock.packages} if lock else {} for lock in (old, new))
    found = []
    for key in sorted(before.keys() | after.keys()):
        was, now = before.get(key), after.get(key)
        if was is None or now is None:
            found.append(
                Change(
                    *key,
                    "added" if now else "removed",
                    was.version if was else None,
                    now.version if now else None,
                )
            )
        elif was.version != now.version:
            found.append(Change(*key, "changed", was.version, now.version))
        elif was.sha256 != now.sha256:
            found.append(Change(*key, "rebuilt", _with_build(was), _with_build(now)))
    return found


def _with_build(package: Package) -> str:
    return f"{package.version} ({package.build or package.sha256[:8]})"

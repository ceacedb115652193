"""Find the manifest's packages whose versions differ between targets, and say why they do."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.version import Version

from envkit.lock.model import Lock, Package
from envkit.manifest.names import rules_out, shared_name, version_order
from envkit.notes import Note, note
from envkit.targets import facts


@dataclass(frozen=True)
class Difference:
    """A package of which one target has an older version than another."""

    name: str
    target: str
    version: str
    highest: str
    """The highest version that another target has."""
    cause: Note


def differences(locks: Sequence[Lock], before: Mapping[str, Lock | None]) -> list[Difference]:
    """Return the differences between the locks, apart from those of pip and the torch family.

    `before` holds the earlier lock of each target that has just been solved.
    """
    holders: dict[str, list[tuple[Lock, Package]]] = {}
    for lock in locks:
        for package in lock.direct():
            name = shared_name(package.name)
            if name not in (*facts.FAMILY, "pip"):
                holders.setdefault(name, []).append((lock, package))
    found = []
    for name, pairs in sorted(holders.items()):
        ahead, highest = max(pairs, key=lambda pair: _comparable_version(pair[1]))
        for lock, package in pairs:
            if _comparable_version(package) != _comparable_version(highest):
                earlier = before.get(lock.target.name, lock)
                cause = _cause(package, lock, ahead, highest.version, earlier)
                found.append(Difference(name, lock.target.name, package.version, highest.version, cause))
    return found


def ranges_asked(lock: Lock, *names: str) -> frozenset[str]:
    """Return the manifest's lines that limit the versions of these packages for the lock's target."""
    with_range = re.compile(rf"(\S+::)?({'|'.join(map(re.escape, names))})(\[.*\])?( [\d@<>=!~]|[<>=!~])")
    lines = (line for part in ("conda", "pip", "constraints") for line in lock.asked.get(part, ()))
    return frozenset(filter(with_range.match, lines))


def _comparable_version(package: Package) -> tuple[tuple[int, ...], Version]:
    """Return a key that sorts versions, leaving out a local label and Python's patch number."""
    return version_order(facts.series(package.version) if package.name == "python" else package.version)


def _cause(package: Package, lock: Lock, ahead: Lock, highest: str, earlier: Lock | None) -> Note:
    """Return why `lock` has an older version of a package than the `highest`, which `ahead` has."""
    if own := ranges_asked(lock, package.name) - ranges_asked(ahead, package.name):
        return note("own-line", min(own))
    for found in lock.notes:
        if found.subject == package.name and {"bound", "newer"} & found.data.keys():
            return found
    for other in lock.packages:
        bound = dict(other.depends).get(package.name, "")
        if rules_out(bound, highest):
            return note(
                "needed-by", other.name if other.is_project else other.label, name=package.name, range=bound
            )
    if earlier and package.label in {old.label for old in earlier.packages}:
        return note("kept-pin", package.name)
    source = "conda" if package.manager == "conda" else "the index"
    return note("nothing-newer", source, python=facts.series(lock.python))

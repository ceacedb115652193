"""The packages that the manifest names and that targets have in different versions, with the cause."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion

from envkit.lock.model import Lock, Package
from envkit.manifest.names import pypi_name
from envkit.notes import Note, note
from envkit.targets import facts


@dataclass(frozen=True)
class Difference:
    name: str
    target: str
    version: str
    highest: str
    """What another target has."""
    cause: Note


def differences(locks: Sequence[Lock], before: Mapping[str, Lock | None]) -> list[Difference]:
    """Other than torch's. `before` holds the earlier lock of each target that has just been solved."""
    holders: dict[str, list[tuple[Lock, Package]]] = {}
    for lock in locks:
        for package in lock.direct():
            holders.setdefault(pypi_name(package.name) or package.name, []).append((lock, package))
    found = []
    for name, pairs in sorted(holders.items()):
        ahead, highest = max(pairs, key=lambda pair: facts.numbers(_version(pair[1])))
        for lock, package in pairs if name not in (*facts.FAMILY, "pip") else ():
            if facts.numbers(_version(package)) != facts.numbers(_version(highest)):
                earlier = before.get(lock.target.name, lock)
                cause = _cause(package, lock, ahead, highest.version, earlier)
                found.append(Difference(name, lock.target.name, package.version, highest.version, cause))
    return found


def _version(package: Package) -> str:
    return facts.series(package.version) if package.name == "python" else package.version.partition("+")[0]


def _cause(package: Package, lock: Lock, ahead: Lock, highest: str, earlier: Lock | None) -> Note:
    for part in ("conda", "pip", "constraints"):
        for line in sorted(set(lock.asked.get(part, ())) - set(ahead.asked.get(part, ()))):
            if re.match(rf"{re.escape(package.name)}[ <>=!~]", line):
                return note("own-line", line)
    for found in lock.notes:
        if found.subject == package.name and {"bound", "newer"} & found.data.keys():
            return found
    for other in lock.packages:
        if _rules_out(bound := dict(other.depends).get(package.name, ""), highest):
            return note("needed-by", other.label, name=package.name, range=bound)
    if earlier and package.label in {old.label for old in earlier.packages}:
        return note("kept-pin", package.name)
    source = "conda" if package.manager == "conda" else "the index"
    return note("nothing-newer", source, python=facts.series(lock.python))


def _rules_out(bound: str, version: str) -> bool:
    try:
        return not SpecifierSet(bound.partition(" ")[0]).contains(version, prereleases=True)
    except (InvalidSpecifier, InvalidVersion):
        return False

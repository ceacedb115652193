"""Store the versions that a project had under another tool, for each target's first lock to keep."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion

from envkit.errors import InputError
from envkit.files import read_versioned_json, write_json
from envkit.lock.model import Lock, Package
from envkit.manifest.names import public_version, pypi_name

FORMAT = 1
ANY_PLATFORM = "*"
Versions = dict[str, dict[str, str]]
"""Versions by platform, then by manager:name. A conda version is followed by a space and its build.

ANY_PLATFORM holds the versions for whatever a platform's own entry does not list.
"""


class Commit(NamedTuple):
    ref: str
    """The branch or tag that was asked for, or nothing for the default branch."""
    hash: str


Commits = dict[tuple[str, str], Commit]
"""The commit that each git requirement was locked at, by `names.repository` of its URL."""


@dataclass(frozen=True)
class Imported:
    """The imported versions for one platform, and the name of the file or environment that they came from."""

    source: str
    versions: dict[str, str]
    commits: Commits = field(default_factory=dict)
    forked: frozenset[str] = frozenset()
    """The packages that the other tool locked in several versions, so that another target's is no guide."""

    def of(self, manager: str) -> list[Package]:
        """Return one manager's versions as packages. They have no hash, and at most a file name as URL."""
        found = []
        for key, release in self.versions.items():
            owner, _, name = key.partition(":")
            version, _, build = release.partition(" ")
            if owner == manager:
                url = f"{name}-{version}-{build}.conda" if build else ""
                found.append(Package(manager, name, version.partition("+")[0], url))
        return found

    def moved_in(self, lock: Lock) -> list[tuple[str, str, str]]:
        """Return each package whose version the lock changed, with the imported and the locked version."""
        former = [*self.of("conda"), *self.of("pip")]
        by_key = {package.key: package.version for package in former}
        by_pypi_name = {pypi_name(package.name): package.version for package in former}
        found = []
        for package in lock.packages:
            was = by_key.get(package.key)
            is_python_package = package.manager == "pip" or "python" in dict(package.depends)
            if was is None and is_python_package:  # the other manager may have supplied it
                was = by_pypi_name.get(pypi_name(package.name))
            if was and package.name == "python":  # only its series is known
                was = package.version if package.version.startswith(f"{was}.") else was
            if was and package.is_download and not _is_same_release(was, package.version):
                found.append((package.name, was, package.version))
        return found


def for_platform(versions: Versions, platform: str) -> dict[str, str]:
    return versions.get(ANY_PLATFORM, {}) | versions.get(platform, {})


def write_imported(path: Path, source: str, versions: Versions) -> None:
    write_json(path, {"format": FORMAT, "source": source, "versions": versions})


def read_imported(path: Path, platform: str) -> Imported | None:
    """Read the versions for a platform, or return None if nothing was imported."""
    if not path.exists():
        return None
    try:
        record = read_versioned_json(path, FORMAT) or {}
        versions = for_platform(record["versions"], platform)
        return Imported(str(record["source"]), {key: str(version) for key, version in versions.items()})
    except (KeyError, TypeError, AttributeError):
        hint = "Restore it from git, or delete it to lock the newest versions."
        raise InputError(f"{path.name} is not as `envkit init` wrote it", hint=hint) from None


def _is_same_release(one: str, other: str) -> bool:
    """Compare two versions without their local labels, because the target chooses the +variant."""
    try:
        return public_version(one) == public_version(other)
    except InvalidVersion:
        return one == other

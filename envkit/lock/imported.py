"""The versions that a project had under another tool, which a target's first lock keeps."""

from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from envkit.errors import InputError
from envkit.files import read_versioned_json, write_json
from envkit.lock.model import Lock, Package
from envkit.manifest.names import pypi_name

FORMAT = 1
ANY_PLATFORM = "*"
Versions = dict[str, dict[str, str]]
"""By platform, then by manager:name; conda's with a space and the build. ANY_PLATFORM fills the gaps."""


@dataclass(frozen=True)
class Imported:
    """Of one platform."""

    source: str
    versions: dict[str, str]

    def of(self, manager: str) -> list[Package]:
        """With no hash, and for a URL only conda's file name."""
        found = []
        for key, release in self.versions.items():
            (owner, _, name), (version, _, build) = key.partition(":"), release.partition(" ")
            if owner == manager:
                url = f"{name}-{version}-{build}.conda" if build else ""
                found.append(Package(manager, name, version.partition("+")[0], url))
        return found

    def moved_in(self, lock: Lock) -> list[tuple[str, str, str]]:
        """The packages that the lock has in another version: the name, the imported version, the lock's."""
        former = [*self.of("conda"), *self.of("pip")]
        by_key = {package.key: package.version for package in former}
        by_pypi_name = {pypi_name(package.name): package.version for package in former}
        found = []
        for package in (package for package in lock.packages if package.is_download):
            is_pythonic = package.manager == "pip" or "python" in dict(package.depends)
            others = by_pypi_name.get(pypi_name(package.name)) if is_pythonic else None
            if (was := by_key.get(package.key, others)) and not _is_same(was, package.version):
                found.append((package.name, was, package.version))
        return found


def write_imported(path: Path, source: str, versions: Versions) -> None:
    write_json(path, {"format": FORMAT, "source": source, "versions": versions})


def read_imported(path: Path, platform: str) -> Imported | None:
    if not path.exists():
        return None
    try:
        record = read_versioned_json(path, FORMAT) or {}
        versions = record["versions"].get(ANY_PLATFORM, {}) | record["versions"].get(platform, {})
        return Imported(str(record["source"]), {key: str(version) for key, version in versions.items()})
    except (KeyError, TypeError, AttributeError):
        hint = "Restore it from git, or delete it to lock the newest versions."
        raise InputError(f"{path.name} is not as `envkit init` wrote it", hint=hint) from None


def _is_same(one: str, other: str) -> bool:
    """The target chooses the +variant."""
    try:
        return Version(Version(one).public) == Version(Version(other).public)
    except InvalidVersion:
        return one == other

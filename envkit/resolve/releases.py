"""Group a project's files into releases, and say which of them a target can install."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from packaging.version import Version

from envkit.backends.indexes import IndexFile
from envkit.targets import tags
from envkit.targets.choice import PYTHON_MINORS
from envkit.targets.target import Target


@dataclass(frozen=True)
class PublishedVersion:
    """One version of a project, with its files."""

    version: Version
    files: tuple[IndexFile, ...]

    @property
    def uploaded(self) -> str:
        """The time of its first upload, in ISO 8601. It is empty where the index does not say."""
        return min(file.link.uploaded for file in self.files)

    @property
    def day(self) -> str:
        """The day of its first upload, as YYYY-MM-DD. It is empty where the index does not say."""
        return self.uploaded[:10]

    @property
    def has_sdist(self) -> bool:
        return not all(file.tags for file in self.files)

    @property
    def is_source_only(self) -> bool:
        return not any(file.tags for file in self.files)

    def has_wheel(self, target: Target, python_minor: int) -> bool:
        """Return whether one of its wheels installs on the target with that Python."""
        wheels = [file.link.filename for file in self.files if file.tags]
        return bool(tags.best_wheel(wheels, target, python_minor))

    def has_wheel_for_some_python(self, target: Target) -> bool:
        """Return whether one of its wheels is for the target's system and processor, of whatever age."""
        return any(
            tag.platform == "any"
            or (tags.is_for_hardware(tag.platform, target) and tags.python_minors(tag, PYTHON_MINORS))
            for file in self.files
            for tag in file.tags
        )


def by_version(files: Iterable[IndexFile]) -> list[PublishedVersion]:
    """Group files by their version without its local tag, oldest first."""
    grouped: dict[Version, list[IndexFile]] = {}
    for file in files:
        grouped.setdefault(file.public, []).append(file)
    return [PublishedVersion(version, tuple(grouped[version])) for version in sorted(grouped)]


def is_final_on_conda(version: str) -> bool:
    return not re.search(r"(a|b|rc|dev)\d", version)


def final_releases(files: Iterable[IndexFile]) -> list[PublishedVersion]:
    """Return the releases that are neither yanked nor pre-releases, oldest first."""
    return by_version(file for file in files if not (file.version.is_prerelease or file.link.yanked))

"""Look up what the registries have for a target, so that --relax tries only versions that exist."""

from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet

from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement, Requirement
from envkit.resolve.question import Question
from envkit.resolve.releases import by_version, final_releases
from envkit.targets import tags
from envkit.targets.facts import FAMILY
from envkit.targets.target import cpu_target


@dataclass(frozen=True)
class Published:
    """Answers questions about the channels and indexes of one solve."""

    question: Question
    indexes: Indexes
    channels: Channels
    _of_pip: dict[str, list[str]] = field(default_factory=dict, init=False)

    def of_conda(self, name: str) -> list[str]:
        """Return the versions that conda's channels have for the target, oldest first."""
        return self.channels.versions(self.question.target, self.question.channels, [name]).get(name, [])

    def of_pip(self, name: str) -> list[str]:
        """Return the releases that the target could install with some Python, oldest first."""
        if name not in self._of_pip:
            may_build = name not in names.known("wheels_only")
            self._of_pip[name] = [
                str(release.version)
                for release in final_releases(self.indexes.releases(name))
                if (may_build and release.has_sdist)
                or release.has_wheel_for_some_python(self.question.target)
            ]
        return self._of_pip[name]

    def may_have(self, line: Requirement) -> bool:
        """Return False if conda is known to have no version that the line allows, and True otherwise."""
        is_wheel = names.needs_torch(line.name) or names.pypi_name(line.name) in FAMILY
        if not isinstance(line, CondaSpec) or is_wheel:
            return True
        return any(names.admits(line, version) for version in self.of_conda(line.name))

    def lacks_wheel(self, line: PipRequirement, python: str) -> bool:
        """Return whether a package that is never built has no allowed wheel for that Python."""
        if line.name in FAMILY or line.name not in names.known("wheels_only"):
            return False
        allowed = SpecifierSet(line.specifier)
        releases = by_version(file for file in self.indexes.releases(line.name) if file.version in allowed)
        return not any(release.has_wheel(self.question.target, tags.minor_of(python)) for release in releases)

    def is_python_package(self, conda_name: str) -> bool:
        """Return whether PyPI's package of that name is the same software. For ffmpeg it is not."""
        name = names.pypi_name(conda_name)
        if not name or name in ("pip", "setuptools", "wheel"):
            return False
        needs = self._needs_on_linux(conda_name) or set()
        # A metapackage, such as sentencepiece, needs Python only through another (sentencepiece-python).
        needs_python = "python" in needs or name in map(names.pypi_name, needs)
        return needs_python and bool(self.of_pip(name))

    def is_elsewhere_only(self, line: Requirement) -> bool:
        """Return whether a package is published, but only for other platforms."""
        if isinstance(line, CondaSpec) and not names.needs_torch(line.name):
            return not self.of_conda(line.name) and self._needs_on_linux(line.name) is not None
        wanted = names.as_pip(line) if isinstance(line, CondaSpec) else line
        allowed, files = SpecifierSet(wanted.specifier), self.indexes.releases(wanted.name)
        if any(release.has_wheel_for_some_python(self.question.target) for release in by_version(files)):
            return False
        # An sdist of another release does not count: it would hold code for those other platforms.
        asked = [file for file in files if file.version in allowed] or files
        return bool(asked) and all(file.tags for file in asked)

    def is_known(self, conda_name: str) -> bool:
        """Return whether the channels have a package of that name at all."""
        return self._needs_on_linux(conda_name) is not None

    def _needs_on_linux(self, name: str) -> set[str] | None:
        """Return a conda package's dependencies on linux-64, where channels have the most, or None."""
        return self.channels.needs(cpu_target("linux-64"), self.question.channels, name)

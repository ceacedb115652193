"""What the registries have of one package for a target, so that --relax tries only versions that exist."""

from dataclasses import dataclass, field

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.backends.indexes import Indexes, Release
from envkit.backends.rattler.solve import Channels
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.resolve.question import Question
from envkit.targets import tags
from envkit.targets.choice import PYTHON_MINORS
from envkit.targets.facts import FAMILY
from envkit.targets.target import built_in


@dataclass(frozen=True)
class Published:
    question: Question
    indexes: Indexes
    channels: Channels
    _of_pip: dict[str, list[str]] = field(default_factory=dict, init=False)

    def of_conda(self, name: str) -> list[str]:
        """Oldest first."""
        return self.channels.versions(self.question.target, self.question.channels, [name]).get(name, [])

    def of_pip(self, name: str) -> list[str]:
        """The releases that the target could install with some Python, oldest first."""
        if name not in self._of_pip:
            may_build, usable = name not in names.known("wheels_only"), set[Version]()
            for release in self.indexes.releases(name):
                is_new = not (
                    release.version in usable or release.version.is_prerelease or release.link.yanked
                )
                if is_new and (self._fits(release) if release.tags else may_build):
                    usable.add(release.public)
            self._of_pip[name] = [str(version) for version in sorted(usable)]
        return self._of_pip[name]

    def may_have(self, line: CondaSpec | PipRequirement) -> bool:
        """False where no solve is needed to know that conda lacks it."""
        is_wheel = names.needs_torch(line.name) or names.pypi_name(line.name) in FAMILY
        if not isinstance(line, CondaSpec) or is_wheel:
            return True
        return any(names.admits(line, version) for version in self.of_conda(line.name))

    def lacks_wheel(self, line: PipRequirement, python: str) -> bool:
        """Whether it pins a package that is never built, at a release with no wheel for that Python."""
        if line.name in FAMILY or line.name not in names.known("wheels_only"):
            return False
        allowed = SpecifierSet(line.specifier)
        wheels = [
            r.link.filename for r in self.indexes.releases(line.name) if r.tags and r.version in allowed
        ]
        return not tags.best_wheel(wheels, self.question.target, tags.minor_of(python))

    def _fits(self, release: Release) -> bool:
        return any(
            tag.platform == "any"
            or (
                tags.is_for_hardware(tag.platform, self.question.target)
                and tags.python_minors(tag, PYTHON_MINORS)
            )
            for tag in release.tags
        )

    def is_python_package(self, conda_name: str) -> bool:
        """Whether PyPI's namesake is the same thing, as it is not for git or ffmpeg."""
        name = names.pypi_name(conda_name)
        if not name or name in ("pip", "setuptools", "wheel"):
            return False
        needs = self._needs_on_linux(conda_name) or set()
        # Some only gather others, as sentencepiece does sentencepiece-python.
        is_pythonic = "python" in needs or name in map(names.pypi_name, needs)
        return is_pythonic and bool(self.of_pip(name))

    def is_elsewhere_only(self, line: CondaSpec | PipRequirement) -> bool:
        """Whether it is published, but only for other platforms. A mistyped name is not."""
        if isinstance(line, CondaSpec) and not names.needs_torch(line.name):
            return not self.of_conda(line.name) and self._needs_on_linux(line.name) is not None
        wanted = names.as_pip(line) if isinstance(line, CondaSpec) else line
        allowed, releases = SpecifierSet(wanted.specifier), self.indexes.releases(wanted.name)
        # The sdist of some other release does not make up for it: it would be of code for those platforms.
        asked = [release for release in releases if release.version in allowed] or releases
        return bool(asked) and all(release.tags for release in asked) and not any(map(self._fits, releases))

    def is_known(self, conda_name: str) -> bool:
        return self._needs_on_linux(conda_name) is not None

    def _needs_on_linux(self, name: str) -> set[str] | None:
        """Channels have most for linux-64, so that is where to learn what a package is."""
        linux = built_in("linux-cpu")
        assert linux
        return self.channels.needs(linux, self.question.channels, name)

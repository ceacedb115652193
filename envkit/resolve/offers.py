"""What the registries have of one package for a target, so that --relax tries only versions that exist."""

from contextlib import suppress

from packaging.specifiers import SpecifierSet
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from envkit.lock.model import Options
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.net.pages import Link
from envkit.resolve import locations, tags
from envkit.resolve.intent import read_intent
from envkit.resolve.solver import Registries
from envkit.targets.choice import PYTHON_MINORS
from envkit.targets.target import built_in


class Offers:
    def __init__(self, request: Request, registries: Registries) -> None:
        self._intent, self._registries = read_intent(request, Options(), conda_torch=False), registries

    def _releases(self, name: str) -> list[tuple[Version, Link]]:
        return locations.releases(name, self._intent.pip_options, self._intent.request.root)

    def of_conda(self, name: str) -> list[str]:
        """Oldest first."""
        intent = self._intent
        return self._registries.channels.versions(intent.target, intent.channels, [name]).get(name, [])

    def of_pip(self, name: str) -> list[str]:
        """The releases that the target could install with some Python, oldest first."""
        may_build = name not in names.known("wheels_only")
        usable = {
            version
            for version, link in self._releases(name)
            if not version.is_prerelease and not link.yanked
            if (self._fits(link.filename) if link.filename.endswith(".whl") else may_build)
        }
        return [str(version) for version in sorted({Version(version.public) for version in usable})]

    def _fits(self, filename: str) -> bool:
        with suppress(ValueError):
            return any(
                tag.platform == "any"
                or (
                    tags.is_for_hardware(tag.platform, self._intent.target)
                    and tags.python_minors(tag, frozenset(PYTHON_MINORS))
                )
                for tag in parse_wheel_filename(filename)[3]
            )
        return False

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
        allowed, releases = SpecifierSet(wanted.specifier), self._releases(wanted.name)
        # The sdist of some other release does not make up for it: it would be of code for those platforms.
        asked = [link for version, link in releases if version in allowed] or [link for _, link in releases]
        has_source = any(not link.filename.endswith(".whl") for link in asked)
        return bool(asked) and not has_source and not any(self._fits(link.filename) for _, link in releases)

    def _needs_on_linux(self, name: str) -> set[str] | None:
        """Channels have most for linux-64, so that is where to learn what a package is."""
        linux = built_in("linux-cpu")
        assert linux
        return self._registries.channels.needs(linux, self._intent.channels, name)

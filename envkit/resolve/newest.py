"""Find the releases that are newer than a lock's. Nothing is solved, and no package is downloaded."""

import re
from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import parallel
from envkit.backends.indexes import Indexes
from envkit.errors import NoSolutionError
from envkit.lock.model import Lock, Options, Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import Request
from envkit.net.mirrors import is_torch_url
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.releases import PublishedVersion, by_version, final_releases
from envkit.resolve.resolver import Resolver
from envkit.resolve.torch.candidates import candidates
from envkit.resolve.torch.catalogue import Catalogue
from envkit.targets import facts, tags
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Newer:
    """A locked package that has a newer release."""

    manager: str
    name: str
    locked: str
    newest: str
    pin: str | None
    """The manifest's line that rules the newest out, with its place, or a local project's requirement."""
    direct: bool


def admits(line: PipRequirement, version: str) -> bool:
    """Return whether the line allows that version, whichever variant it names."""
    return SpecifierSet(names.without_local(line.specifier)).contains(version, prereleases=True)


class Survey:
    """Compares one lock with what its channels and indexes now have."""

    def __init__(self, request: Request, lock: Lock, resolver: Resolver) -> None:
        self._request, self._lock, self._channels = request, lock, resolver.channels
        self._minor = tags.minor_of(lock.python)
        from_conda = bool(lock.torch and lock.torch.source == "conda-forge")
        self._question = first_question(request, Options(nightly=lock.options.nightly), from_conda)
        self._indexes = Indexes(resolver.session, self._question.pip_options, request.root)

    def newer(self) -> list[Newer]:
        """Return each package that has a newer release for the target, sorted by manager and name."""
        conda, wheels = parallel.each(lambda find: find(), [self._conda, self._wheels])
        releases = {package.name: newest for package, newest in conda.items()}
        unfit = self._channels.for_other_pythons(
            self._lock.target, self._question.channels, releases, self._lock.python
        )

        def pin(package: Package, newest: str) -> str | None:
            needs_python = package.manager == "conda" and package.name in unfit
            return self._pin(package, newest) or (self._python_pin() if needs_python else None)

        return [
            Newer(p.manager, p.name, p.version, newest, pin(p, newest), p.key in self._lock.direct_keys)
            for p, newest in sorted((conda | wheels).items(), key=lambda p: (p[0].manager, p[0].name))
        ]

    def awaited_release(self) -> str | None:
        """Return the stable release that the lock's nightly or candidate led to, if the target has it."""
        torch = self._lock.torch
        if not torch or torch.channel == "stable":
            return None
        release = Version(Version(torch.version).base_version)
        stable = replace(self._request, target=replace(self._request.target, channel="stable", nightly=None))
        builds = self._torch_builds(replace(self._question, request=stable, channel="stable"))
        return next((str(build.version) for build in reversed(builds) if build.version >= release), None)

    def _torch_builds(self, question: Question) -> list[Build]:
        """Return the builds that the target can run with the lock's Python, ignoring pins, best first."""
        wanted = replace(
            question.torch_filter, specifier=SpecifierSet(), pythons=frozenset({self._minor}), hint=None
        )
        unpinned = replace(question, torch_filter=wanted, nightly=None, family=())
        try:
            return candidates(unpinned, Catalogue(unpinned, self._indexes, None), Pins()).ranked
        except NoSolutionError:
            return []

    def _conda(self) -> dict[Package, str]:
        """Return the newest final version of each conda package that is behind."""
        locked = self._lock.of("conda")
        listed = self._channels.versions(
            self._lock.target, self._question.channels, [package.name for package in locked]
        )
        found = {}
        for package in locked:
            released = [v for v in listed.get(package.name, []) if not re.search(r"(a|b|rc|dev)\d", v)]
            if released and released[-1] != package.version:
                is_listed = package.version in released
                if is_listed or facts.numbers(released[-1]) > facts.numbers(package.version):
                    found[package] = released[-1]
        return found

    def _wheels(self) -> dict[Package, str]:
        """Return the newest version of each of pip's packages that is behind."""
        has_torch = self._lock.torch and self._lock.torch.source in ("pypi", "pytorch")
        best = next(iter(self._torch_builds(self._question)), None) if has_torch else None
        catalogue = Catalogue(replace(self._question, nightly=None), self._indexes, None)
        by_url = {line.name for line in self._question.pip if line.url}

        def newest(package: Package) -> str | None:
            if package.name == "torch":
                return best.label(self._lock.target) if best else None
            if not is_torch_url(package.url):
                return self._newest_of(self._releases(package))
            if best and best.source == "pytorch" and package.name in FAMILY:
                return self._newest_of(by_version(catalogue.files(best.variant, package.name)))
            return None  # a triton moves with its torch

        locked = [p for p in self._lock.of("pip") if p.is_download and p.name not in by_url]
        return {
            package: version
            for package, version in zip(locked, parallel.each(newest, locked), strict=True)
            if version and Version(Version(version).public) > Version(Version(package.version).public)
        }

    def _releases(self, package: Package) -> list[PublishedVersion]:
        """Return the final releases for the lock's Python. Sdists count if the locked file is one."""
        return final_releases(
            file
            for file in self._indexes.releases(package.name)
            if file.tags or package.needs_building
            if tags.admits_python(file.link.requires_python, self._lock.python)
        )

    def _newest_of(self, releases: list[PublishedVersion]) -> str | None:
        """Return the newest version that the target can install, with its local tag if it has one."""
        for release in reversed(releases):
            if release.has_sdist or release.has_wheel(self._lock.target, self._minor):
                return str(max(file.version for file in release.files))
        return None

    def _python_pin(self) -> str:
        """Return what fixes the Python, as the reason against a release that has no build for it."""
        pins = (
            f"{spec.origin}: {spec}" for spec in self._request.conda if spec.name == "python" and spec.version
        )
        return next(pins, f"the lock's python {facts.series(self._lock.python)}")

    def _pin(self, package: Package, newest: str) -> str | None:
        """Return the manifest's line that rules out that version, with its place."""
        name, public = names.pypi_name(package.name) or package.name, newest.partition("+")[0]
        for spec in self._request.conda:
            if (names.pypi_name(spec.name) or spec.name) == name and not names.admits(spec, public):
                return f"{spec.origin}: {spec}"
        for project in self._lock.direct():
            bound = dict(project.depends).get(name, "")
            if project.is_project and names.rules_out(bound, public):
                return f"{project.name}: {name}{bound}"
        if package.manager == "conda" and name not in FAMILY:
            return None
        for line in self._request.pip:
            if line.name == name and not admits(line, public):
                return f"{line.origin}: {line}"
        return None

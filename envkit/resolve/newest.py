"""What the indexes have that is newer than a lock. Nothing is solved, and no package is downloaded."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import parallel
from envkit.errors import NoSolutionError
from envkit.legacy import credentials, mirrors
from envkit.lock.model import Lock, Options, Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import Request
from envkit.resolve import tags
from envkit.resolve.intent import Intent, read_intent
from envkit.resolve.solver import Registries
from envkit.resolve.torch_builds import Catalogue, File
from envkit.resolve.torch_options import torch_options
from envkit.targets import facts
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY


@dataclass(frozen=True)
class Newer:
    manager: str
    name: str
    locked: str
    newest: str
    pin: str | None
    """The manifest's line that rules the newest out, with its place."""


def admits(line: PipRequirement, version: str) -> bool:
    """Whichever variant the line names."""
    return SpecifierSet(re.sub(r"\+[\w.]+", "", line.specifier)).contains(version, prereleases=True)


class Survey:
    def __init__(self, request: Request, lock: Lock, registries: Registries) -> None:
        for url in request.urls():
            credentials.register(url)
        self._request, self._lock, self._registries = request, lock, registries
        self._minor = int(lock.python.split(".")[1])
        from_conda = bool(lock.torch and lock.torch.source == "conda-forge")
        self._intent = read_intent(request, Options(nightly=lock.options.nightly), from_conda)

    def newer(self) -> list[Newer]:
        conda, wheels = parallel.each(lambda find: find(), [self._conda, self._wheels])
        return [
            Newer(package.manager, package.name, package.version, newest, self._pin(package, newest))
            for package, newest in sorted((conda | wheels).items(), key=lambda p: (p[0].manager, p[0].name))
        ]

    def awaited_release(self) -> str | None:
        """The stable release that the lock's nightly or candidate leads to, once the target can have it."""
        torch = self._lock.torch
        if not torch or torch.channel == "stable":
            return None
        release = Version(Version(torch.version).base_version)
        stable = replace(self._request, target=replace(self._request.target, channel="stable", nightly=None))
        builds = self._torch_builds(replace(self._intent, request=stable, channel="stable"))
        return next((str(build.version) for build in reversed(builds) if build.version >= release), None)

    def _torch_builds(self, intent: Intent) -> list[Build]:
        """Those that the target can run with the lock's Python, whatever is pinned; best first."""
        want = replace(intent.want, specifier=SpecifierSet(), pythons=frozenset({self._minor}), hint=None)
        unpinned = replace(intent, want=want, nightly=None, family=())
        try:
            return torch_options(unpinned, Catalogue(unpinned, self._registries.pages, None)).ranked
        except NoSolutionError:
            return []

    def _conda(self) -> dict[Package, str]:
        locked = self._lock.of("conda")
        listed = self._registries.channels.versions(
            self._lock.target, self._intent.channels, [package.name for package in locked]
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
        has_torch = self._lock.torch and self._lock.torch.source in ("pypi", "pytorch")
        best = next(iter(self._torch_builds(self._intent)), None) if has_torch else None
        catalogue = Catalogue(replace(self._intent, nightly=None), self._registries.pages, None)
        by_url = {line.name for line in self._intent.pip if line.url}

        def newest(package: Package) -> str | None:
            if package.name == "torch":
                return best.label(self._lock.target) if best else None
            if not mirrors.is_torch_url(package.url):
                return self._newest_of(self._releases(package, catalogue))
            if best and best.source == "pytorch" and package.name in FAMILY:
                return self._newest_of(catalogue.files(best.variant, package.name))
            return None  # a triton moves with its torch

        locked = [p for p in self._lock.of("pip") if p.is_download and p.name not in by_url]
        return {
            package: version
            for package, version in zip(locked, parallel.each(newest, locked), strict=True)
            if version and Version(Version(version).public) > Version(Version(package.version).public)
        }

    def _releases(self, package: Package, catalogue: Catalogue) -> list[File]:
        """From the index that has the locked version, so that no namesake on another is offered."""
        extra = [
            credentials.register(option.value)
            for option in self._intent.pip_options
            if option.name == "extra-index-url"
        ]
        pages = [f"{url}/{package.name}/" for url in extra if "://" in url]
        for page in (*pages, catalogue.pypi_page(package.name)):
            files = self._registries.pages.files(page)
            if any(file.version == Version(package.version) for file in files):
                return [
                    file
                    for file in files
                    if not (file.link.yanked or file.version.is_prerelease)
                    and (file.tags or package.needs_building)
                    and tags.admits_python(file.link.requires_python, self._lock.python)
                ]
        return []

    def _newest_of(self, files: Iterable[File]) -> str | None:
        for file in sorted(files, key=lambda file: file.version, reverse=True):
            if not file.tags or tags.best_wheel([file.link.filename], self._lock.target, self._minor):
                return str(file.version)
        return None

    def _pin(self, package: Package, newest: str) -> str | None:
        name, public = names.pypi_name(package.name) or package.name, newest.partition("+")[0]
        for spec in self._request.conda:
            if (names.pypi_name(spec.name) or spec.name) == name and not names.admits(spec, public):
                return f"{spec.origin}: {spec}"
        for line in self._request.pip if package.manager == "pip" or name in FAMILY else ():
            if line.name == name and not admits(line, public):
                return f"{line.origin}: {line}"
        return None

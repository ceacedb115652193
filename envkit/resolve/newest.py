"""Find the releases that are newer than a lock's. Nothing is solved, and no package is downloaded."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from envkit import parallel
from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.errors import NoSolutionError
from envkit.lock.model import Lock, Options, Package
from envkit.manifest import names
from envkit.manifest.cooldown import Cooldown, duration_in
from envkit.manifest.model import PipRequirement
from envkit.manifest.names import public_version
from envkit.manifest.request import Request
from envkit.net.mirrors import is_torch_url
from envkit.notes import Note, note
from envkit.resolve.pins import Pins
from envkit.resolve.question import Question
from envkit.resolve.reading.first_question import first_question
from envkit.resolve.releases import PublishedVersion, by_version, final_releases, is_final_on_conda
from envkit.resolve.torch.candidates import candidates
from envkit.resolve.torch.catalogue import Catalogue
from envkit.resolve.yanked import yanked_among
from envkit.targets import facts, tags
from envkit.targets.choice import Build
from envkit.targets.facts import FAMILY

_EARLIEST = Version("0.dev0")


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
    waiting_until: str | None = None
    """When the cooldown lets the newest in, in ISO 8601, if it does not yet."""


def admits(line: PipRequirement, version: str) -> bool:
    """Return whether the line allows that version, whichever variant it names."""
    return SpecifierSet(names.without_local(line.specifier)).contains(version, prereleases=True)


class Survey:
    """Compares one lock with what its channels and indexes now have."""

    def __init__(self, request: Request, lock: Lock, channels: Channels) -> None:
        self._request, self._lock, self._channels = request, lock, channels
        self._upload_times: dict[Package, dict[str, str]] = {}
        self._minor = tags.minor_of(lock.python)
        from_conda = bool(lock.torch and lock.torch.source == "conda-forge")
        options = Options(
            nightly=lock.options.nightly, exclude_newer=duration_in(lock.options.exclude_newer or "")
        )
        question = first_question(request, options, from_conda)
        self._cooldown, self.question = question.cooldown, replace(question, cooldown=Cooldown())
        self.indexes = Indexes(channels.session, self.question.pip_options, request.root)

    def newer(self) -> list[Newer]:
        """Return each package that has a newer release for the target, sorted by manager and name."""
        conda, wheels = parallel.each(lambda find: find(), [self._conda, self._wheels])
        releases = {package.name: newest for package, newest in conda.items()}
        unfit = self._channels.for_other_pythons(
            self._lock.target, self.question.channels, releases, self._lock.python
        )
        found = []
        for package, newest in (conda | wheels).items():
            pin = self.pin_against(package, newest)
            if not pin and package.manager == "conda" and package.name in unfit:
                pin = self._python_pin()
            until = None if self.is_exempt(package) else self.old_enough_at(package, newest)
            is_direct = package.key in self._lock.direct_keys
            found.append(Newer(package.manager, package.name, package.version, newest, pin, is_direct, until))
        return sorted(found, key=lambda each: (each.manager, each.name))

    def yanked(self) -> list[Note]:
        """Return a note for each locked release that its index has yanked."""
        return yanked_among(self._from_indexes(), self.indexes)

    def _from_indexes(self) -> list[Package]:
        by_url = self.question.by_url
        return [p for p in self._lock.of("pip") if p.is_download and p.name not in by_url]

    def other_versions(self, package: Package) -> dict[Version, str]:
        """Return the other final releases that the target can install, in order, with their spelling."""
        is_wheel = package.manager == "pip"
        listed = self._wheel_versions(package, _EARLIEST) if is_wheel else list(self._uploads(package))
        found = {}
        for text in listed:
            with suppress(InvalidVersion):
                found[public_version(text)] = text
        others = (
            each for each in found if each != public_version(package.version) and not each.is_prerelease
        )
        return {version: found[version] for version in sorted(others)}

    def has_sdist_from(self, package: Package, lowest: Version) -> bool:
        """Return whether one of pip's packages has an sdist for the lock's Python, from that version on."""
        if package.manager != "pip":
            return False
        sdists = self._releases(package, lowest, with_sdists=True)
        return any(release.has_sdist for release in sdists)

    def is_exempt(self, package: Package) -> bool:
        """Return whether the manifest exempts the package from the cooldown."""
        return bool({package.name, names.pypi_name(package.name)} & set(self._request.cooldown_exempt))

    def old_enough_at(self, package: Package, version: str) -> str | None:
        """Return when that version will be as old as the cooldown asks, or None if it already is."""
        until = self._cooldown.waits_until(self._uploaded(package, version)) if self._cooldown else None
        return until.isoformat(timespec="seconds") if until else None

    def last_day_against(self, package: Package, version: str) -> Note | None:
        """Return the manifest's or the lock's own last day, if that version was published after it."""
        stored = self._lock.options.exclude_newer
        days = {
            "after-last-day": self._request.exclude_newer,
            "after-stored-day": None if duration_in(stored or "") else stored,
        }
        for code, day in days.items():
            if day and self._uploaded(package, version)[:10] > day:
                return note(code, package.name, day=day)
        return None

    def _uploaded(self, package: Package, version: str) -> str:
        """Return when a version of the package was first published, or nothing if that is unknown."""
        key = version if package.manager == "conda" else str(public_version(version))
        return self._uploads(package).get(key, "")

    def _uploads(self, package: Package) -> dict[str, str]:
        """Return each version's upload time. Of conda's, only the builds for the lock's Python count."""
        if package not in self._upload_times:
            if package.manager == "conda":
                lock, channels = self._lock, self.question.channels
                times = self._channels.uploads(lock.target, channels, [package.name], lock.python)
                self._upload_times[package] = times.get(package.name, {})
            else:
                releases = by_version(self.indexes.releases(package.name))
                self._upload_times[package] = {str(each.version): each.uploaded for each in releases}
        return self._upload_times[package]

    def awaited_release(self) -> str | None:
        """Return the stable release that the lock's nightly or candidate led to, if the target has it."""
        torch = self._lock.torch
        if not torch or torch.channel == "stable":
            return None
        release = Version(Version(torch.version).base_version)
        stable = replace(self._request, target=replace(self._request.target, channel="stable", nightly=None))
        builds = self._torch_builds(replace(self.question, request=stable, channel="stable"))
        return next((str(build.version) for build in reversed(builds) if build.version >= release), None)

    def _torch_builds(self, question: Question) -> list[Build]:
        """Return the builds that the target can run with the lock's Python, ignoring pins, best first."""
        wanted = replace(
            question.torch_filter, specifier=SpecifierSet(), pythons=frozenset({self._minor}), hint=None
        )
        unpinned = replace(question, torch_filter=wanted, nightly=None, family=())
        try:
            return candidates(unpinned, Catalogue(unpinned, self.indexes, None), Pins()).ranked
        except NoSolutionError:
            return []

    def _conda(self) -> dict[Package, str]:
        """Return the newest final version of each conda package that is behind."""
        locked = self._lock.of("conda")
        listed = self._channels.versions(
            self._lock.target, self.question.channels, [package.name for package in locked]
        )
        found = {}
        for package in locked:
            released = [v for v in listed.get(package.name, []) if is_final_on_conda(v)]
            if released and released[-1] != package.version:
                is_listed = package.version in released
                if is_listed or facts.numbers(released[-1]) > facts.numbers(package.version):
                    found[package] = released[-1]
        return found

    def _wheels(self) -> dict[Package, str]:
        """Return the newest version of each of pip's packages that is behind."""
        locked = self._from_indexes()
        listed = parallel.each(
            lambda package: self._wheel_versions(package, public_version(package.version)), locked
        )
        return {
            package: versions[-1]
            for package, versions in zip(locked, listed, strict=True)
            if versions and public_version(versions[-1]) > public_version(package.version)
        }

    @cached_property
    def _torches(self) -> list[Build]:
        has_torch = self._lock.torch and self._lock.torch.source in ("pypi", "pytorch")
        return self._torch_builds(self.question) if has_torch else []

    def _wheel_versions(self, package: Package, since: Version) -> list[str]:
        """Return the versions of one of pip's packages that the target can install, the best last.

        Those before `since` may be left out.
        """
        if package.name == "torch":
            return [build.label(self._lock.target) for build in reversed(self._torches)]
        if not is_torch_url(package.url):
            return self._installable(self._releases(package, since, with_sdists=package.needs_building))
        best = next(iter(self._torches), None)
        if best and best.source == "pytorch" and package.name in FAMILY:
            catalogue = Catalogue(replace(self.question, nightly=None), self.indexes, None)
            return self._installable(by_version(catalogue.files(best.variant, package.name)))
        return []  # a triton moves with its torch

    def _releases(self, package: Package, since: Version, with_sdists: bool) -> list[PublishedVersion]:
        """Return the final releases for the lock's Python, from that version on."""
        return final_releases(
            file
            for file in self.indexes.releases_since(package.name, since)
            if file.tags or with_sdists
            if tags.admits_python(file.link.requires_python, self._lock.python)
        )

    def _installable(self, releases: list[PublishedVersion]) -> list[str]:
        """Return the versions that the target can install, each with its local tag if it has one."""
        return [
            str(max(file.version for file in release.files))
            for release in releases
            if release.has_sdist or release.has_wheel(self._lock.target, self._minor)
        ]

    def _python_pin(self) -> str:
        """Return what fixes the Python, as the reason against a release that has no build for it."""
        pins = (
            f"{spec.origin}: {spec}" for spec in self._request.conda if spec.name == "python" and spec.version
        )
        return next(pins, f"the lock's python {facts.series(self._lock.python)}")

    def pin_against(self, package: Package, newest: str) -> str | None:
        """Return the manifest's line that rules out that version, with its place."""
        name, public = names.shared_name(package.name), newest.partition("+")[0]
        for spec in self._request.conda:
            if names.shared_name(spec.name) == name and not names.admits(spec, public):
                return f"{spec.origin}: {spec}"
        for project in self._lock.direct():
            bound = dict(project.depends).get(name, "")
            if project.is_project and names.rules_out(bound, public):
                return f"{project.name}: {name}{bound}"
        is_for_pip = package.manager == "pip" or name in FAMILY
        for line in (
            *(self._request.pip if is_for_pip else ()),
            *self._request.constraints,
            *self._request.overrides,
        ):
            if line.name == name and not admits(line, public):
                return f"{line.origin}: {line}"
        return None

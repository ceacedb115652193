"""Solve conda packages, and list what the channels have."""

import base64
import itertools
import re
import sys
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import rattler
from rattler import exceptions
from rattler.networking.middleware import AddHeadersMiddleware
from rattler.package.build_string import BuildString

from envkit import cache_layout, parallel
from envkit.backends.mentions import packages_in
from envkit.backends.rattler import index_cache
from envkit.backends.rattler.cooldown import excepted, uploaded
from envkit.backends.rattler.solutions import Record, Solutions, is_solution
from envkit.backends.rattler.watchdog import StalledError, watched
from envkit.errors import EnvkitError, InputError, NetworkError, NoSolutionError, UnreachableError, disk_error
from envkit.lock.model import Package
from envkit.manifest.cooldown import Cooldown, end_of
from envkit.manifest.model import CondaSpec
from envkit.net.mirrors import CONDA, host_of
from envkit.net.session import Session
from envkit.secrets import redact_urls, strip_credentials
from envkit.targets import facts
from envkit.targets.target import Target

T = TypeVar("T")

_ATTEMPTS = 4
_LONGEST_FETCH = 3600
"""rattler times a whole transfer, so this is generous, and `watched` notices silence."""
_TRUSTED = {
    "win32": "Here conda's solver trusts only Windows' own root certificates, and not SSL_CERT_FILE.",
    "darwin": "Here conda's solver trusts only the keychain's certificates, and not SSL_CERT_FILE.",
}


class CondaConflictError(NoSolutionError):
    """conda's packages have no solution. The attributes are read from rattler's message."""

    def __init__(self, target: str, words: str) -> None:
        why = words.removeprefix("Cannot solve the request because of: ").strip()
        # Before its summary, the solver also lists builds that merely are for another Python.
        summary = strip_credentials(why).rpartition("The conflict comes from these requested packages")[2]
        super().__init__(f"conda has no solution for {target}", why, packages=packages_in(summary))
        missing = re.match(r"No candidates were found for (?:\S+::)?([\w.-]+) ?(.*)\.", why)
        self.missing = (missing[1], missing[2]) if missing else None
        """The name and range of a spec that nothing matches."""
        self.too_new = frozenset(
            re.findall(
                r"([\w.-]+) [^\s|]+(?: \| \S+)* (?:is|are) excluded because the package is uploaded after",
                why,
            )
        )
        """The packages of which `exclude-newer` hid a release."""


class MissingChannelError(NoSolutionError):
    """The server does not have a channel that the manifest names."""

    is_final = True

    def __init__(self, channel: str, why: str) -> None:
        super().__init__(
            f"there is no channel {channel}", why, "Fix its name, or pass --relax to do without it."
        )
        self.channel = channel


class Channels:
    """Solves and queries conda's channels. A command has one, so that its targets share each download."""

    def __init__(self, session: Session) -> None:
        self.session, self._once = session, parallel.Once()

    @property
    def _cache(self) -> Path:
        return self._once.future("cache", partial(index_cache.shared_or_own, self.session)).result()

    @property
    def _gateway(self) -> rattler.Gateway:
        return self._once.future("gateway", self._new_gateway).result()

    @property
    def _client(self) -> rattler.Client:
        return self._once.future("client", self._new_client).result()

    def _new_client(self) -> rattler.Client:
        middleware: list[Any] = [AddHeadersMiddleware(self._authorisation)]
        return rattler.Client(middleware, timeout=_LONGEST_FETCH)

    def _new_gateway(self) -> rattler.Gateway:
        config = rattler.SourceConfig(
            cache_action="force-cache-only" if self.session.offline else "cache-or-fetch"
        )
        return rattler.Gateway(self._cache, config, client=self._client)

    def prefetch(self, target: Target, channels: Sequence[str]) -> None:
        """Start to download the repodata while other things are fetched. A failure shows again in `solve`."""
        self._once.future((target.platform, *channels), lambda: self._published(target, channels, ["python"]))

    def solve(
        self,
        target: Target,
        channels: Sequence[str],
        specs: Sequence[CondaSpec],
        constraints: Iterable[str] = (),
        keep: Collection[Package] = (),
        exclude_newer: str | None = None,
        cooldown: Cooldown | None = None,
    ) -> list[Record]:
        """Return conda's solution, sorted by name, or raise CondaConflictError.

        The packages in `keep` are favoured wherever they still fit. One without a hash stands for any build
        of its release.
        """
        solutions = self.solutions(target, channels, specs, exclude_newer)
        bounds = [rattler.MatchSpec(constraint) for constraint in constraints]
        earlier = solutions.of(keep)
        without_channels = [self._match_spec(replace(spec, channel="")) for spec in specs]
        if earlier and is_solution(earlier, without_channels, bounds):
            return earlier
        listed = self._published(target, channels, [package.name for package in keep]) if keep else []
        limit, young = end_of(exclude_newer), []
        if cooldown:
            young = excepted(cooldown, partial(self._published, target, channels))
            young = [
                record for record in young if not exclude_newer or uploaded(record)[:10] <= exclude_newer
            ]
            limit = cooldown.cutoff
            for record in young:  # rattler lets these in only if they seem old enough
                record.timestamp = record.indexed_timestamp = limit
        work = partial(
            rattler.solve,
            self._sources(channels),
            [self._match_spec(spec) for spec in specs],
            gateway=self._gateway,
            platforms=_subdirs(target),
            virtual_packages=_virtual_packages(target),
            constraints=bounds,
            locked_packages=_favoured([*listed, *young], keep, specs),
            additional_packages=young,
            # As conda does by default: old files list channels in any order.
            channel_priority=rattler.ChannelPriority.Flexible,
            exclude_newer=limit,
            timestamp_policy="allow-missing",
        )
        try:
            records = sorted(
                map(self._record, self._wait(work, channels)), key=lambda record: record.package.name
            )
        except exceptions.SolverError as error:
            raise CondaConflictError(target.name, str(error)) from None
        solutions.add(records)
        return records

    def solutions(
        self, target: Target, channels: Sequence[str], specs: Sequence[CondaSpec], exclude_newer: str | None
    ) -> Solutions:
        """Return the cache of earlier solutions for the same machine, channels and last day."""
        urls = [redact_urls(strip_credentials(self._url(channel))) for channel in channels]
        from_channels = sorted((spec.name, spec.channel) for spec in specs if spec.channel)
        machine = [target.platform, *map(str, _virtual_packages(target))]
        folder = self.session.cache / cache_layout.CONDA_INDEXES / "solutions"
        return Solutions(folder, repr((machine, urls, from_channels, exclude_newer)))

    def versions(self, target: Target, channels: Sequence[str], names: Iterable[str]) -> dict[str, list[str]]:
        """Return the published versions of each name, oldest first."""
        return {
            name: list(builds)
            for name, builds in _by_release(self._published(target, channels, names)).items()
        }

    def uploads(
        self, target: Target, channels: Sequence[str], names: Iterable[str], python: str | None = None
    ) -> dict[str, dict[str, str]]:
        """Return each name's versions, oldest first, with the time of the first build if it is known.

        With `python`, only the builds that accept it count.
        """
        records = [r for r in self._published(target, channels, names) if not python or _runs_on(r, python)]
        return {
            name: {version: min(map(uploaded, builds)) for version, builds in releases.items()}
            for name, releases in _by_release(records).items()
        }

    def for_other_pythons(
        self, target: Target, channels: Sequence[str], releases: Mapping[str, str], python: str
    ) -> set[str]:
        """Return the names of those releases that have no build for this Python."""
        fitting = {
            record.name.normalized
            for record in self._published(target, channels, releases)
            if str(record.version) == releases[record.name.normalized] and _runs_on(record, python)
        }
        return releases.keys() - fitting

    def needs(self, target: Target, channels: Sequence[str], name: str) -> set[str] | None:
        """Return what the newest release of a package depends on, or None if there is no such package."""
        newest = max(
            self._published(target, channels, [name]), key=lambda record: record.version, default=None
        )
        return {_split(dependency)[0] for dependency in newest.depends} if newest else None

    def names(self, target: Target, channels: Sequence[str]) -> list[str]:
        """Return the name of every package that the channels have for the target."""
        listed = self._wait(partial(self._gateway.names, self._sources(channels), _subdirs(target)), channels)
        return [name.normalized for name in listed]

    def license_of(self, archive: Path | str) -> str | None:
        """Return the licence in a package's own index.json, given its path or its URL."""
        if isinstance(archive, Path):
            return rattler.IndexJson.from_package_archive(archive).license
        self.session.http.fetch(archive, lambda response: None, method="HEAD")  # it raises typed errors
        url = self._url(archive)
        try:
            index = watched(rattler.IndexJson.from_remote_url(self._client, url), self._cache)
        except (OSError, StalledError) as error:
            hint = self.session.mirrors.advice(archive)
            raise NetworkError(f"cannot read {archive}", str(error), hint, url=archive) from None
        return index.license if index else None

    def _published(
        self, target: Target, channels: Sequence[str], names: Iterable[str]
    ) -> list[rattler.RepoDataRecord]:
        work = partial(self._gateway.query, self._sources(channels), _subdirs(target), list(names), False)
        return [record for found in self._wait(work, channels) for record in found]

    def _wait(self, start: Callable[[], Coroutine[Any, Any, T]], channels: Sequence[str]) -> T:
        """Run one of rattler's coroutines to its end, and try again while a network fault may pass."""
        for attempt in itertools.count(1):
            try:
                return watched(start(), self._cache)
            except (exceptions.GatewayError, StalledError) as error:
                failure = self._unavailable(str(error), channels)
                may_pass = re.search(r"\b(408|429|5\d\d)[ )]|error sending request|connection", str(error))
            if attempt == _ATTEMPTS or not may_pass:
                break
            if not isinstance(failure, NetworkError) or not self._is_responding(failure.url):
                break
        raise failure

    def _is_responding(self, url: str) -> bool:
        """Wait until the server answers, or return False. rattler's own retries ignore Retry-After."""
        try:
            self.session.http.exists(strip_credentials(url))
        except NetworkError:
            return False
        return True

    def _sources(self, channels: Sequence[str]) -> list[rattler.Channel]:
        return [rattler.Channel(self._url(channel)) for channel in channels]

    def _url(self, channel: str) -> str:
        """Return the URL to fetch a channel from, with its mirror and token."""
        credentials, mirrors = self.session.credentials, self.session.mirrors
        if "://" in channel or channel.startswith("$"):
            return credentials.with_token(credentials.plain(channel))
        return credentials.with_token(mirrors.served(f"{mirrors.conda_upstream()}/{channel}"))

    def _authorisation(self, host: str, path: str) -> dict[str, str] | None:
        """Return the header with the host's login, from the manifest, a mirror variable or .netrc."""
        # requests takes a tenth of a second to import, and a cached solution needs none of it. This runs on
        # rattler's threads, where importing only a submodule would race the main thread's import.
        import requests

        login = self.session.credentials.login_for(host) or requests.utils.get_netrc_auth(f"https://{host}")
        if not login:
            return None
        return {"Authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()}

    def _match_spec(self, spec: CondaSpec) -> rattler.MatchSpec:
        text = " ".join((spec.name, spec.version or "*", spec.build))
        try:
            return rattler.MatchSpec(f"{self._url(spec.channel)}::{text}" if spec.channel else text)
        except exceptions.InvalidMatchSpecError as error:
            raise InputError(f"{spec.origin}: cannot read '{spec}'", str(error), "Fix the version.") from None

    def _record(self, record: rattler.RepoDataRecord) -> Record:
        """Convert rattler's record, with the upstream URL and without virtual packages among its needs."""
        if not record.sha256:
            why = "envkit locks only what it can check."
            raise EnvkitError(f"{record.url} has no sha256 in its channel", why, "Index the channel again.")
        edges = dict(pair for pair in map(_split, reversed(record.depends)) if not pair[0].startswith("__"))
        package = Package(
            manager="conda",
            name=record.name.normalized,
            version=str(record.version),
            url=redact_urls(self.session.mirrors.upstream_conda(strip_credentials(record.url))),
            sha256=record.sha256.hex(),
            md5=(record.md5 or b"").hex(),
            depends=tuple(sorted(edges.items())),
        )
        floors = re.findall(r"__(?:glibc|osx) >=(\d+(?:\.\d+)?)", " ".join(record.depends))
        return Record(package, max(floors, key=facts.numbers, default=None), bool(uploaded(record)))

    def _unavailable(self, cause: str, channels: Sequence[str]) -> EnvkitError:
        """Turn rattler's message about a channel that it could not read into a typed error."""
        why = "\n".join(dict.fromkeys(cause.replace("Caused by: ", "").splitlines()))
        if local_fault := disk_error(why):
            return local_fault
        if self.session.offline:
            what = f"the index of {', '.join(channels)} is not in the cache"
            return NetworkError(what, why, "Run it once without --offline.")
        if re.search(r"could not find subdir|\b40[34]\b", cause):
            for name in (c for c in channels if re.fullmatch(r"[\w./-]+", c) and c != "conda-forge"):
                if re.search(rf"/{re.escape(name)}\b", cause):
                    return MissingChannelError(name, why)
        named = re.search(r"(https?|file)://[^\s)']+", cause)
        url = named[0] if named else self._url(channels[0])
        hint = f"Check the network and the channels' names, or set {CONDA} to a mirror."
        if "invalid peer certificate" in cause:
            why += "\n" + _TRUSTED.get(sys.platform, "SSL_CERT_FILE can name a file with its authority.")
            hint = f"Trust the server's authority, or set {CONDA} to a mirror."
            return UnreachableError(f"the certificate of {host_of(url)} is not trusted", why, hint, url=url)
        if "(Connect)" in cause:
            return UnreachableError(f"{host_of(url) or url} cannot be reached", why, hint, url=url)
        if re.search(r"(?i)decod|pars|expected value|frame descriptor|401|coalesced", cause):
            why += "\nA login page may be standing in for the channel's index; a login goes in .netrc."
        return NetworkError(f"cannot read the channel at {host_of(url) or url}", why, hint, url=url)


def _by_release(
    records: Iterable[rattler.RepoDataRecord],
) -> dict[str, dict[str, list[rattler.RepoDataRecord]]]:
    """Group the builds by name and then by version, oldest first."""
    found: dict[str, dict[str, list[rattler.RepoDataRecord]]] = {}
    for record in sorted(records, key=lambda record: record.version):
        found.setdefault(record.name.normalized, {}).setdefault(str(record.version), []).append(record)
    return found


def _favoured(
    listed: Sequence[rattler.RepoDataRecord], keep: Collection[Package], specs: Sequence[CondaSpec]
) -> list[rattler.RepoDataRecord]:
    """Return one record for each name in `keep`: its very file, or else its release's most fitting build."""
    hashes = {package.sha256 for package in keep}
    releases = {(package.name, package.version) for package in keep if not package.sha256}
    filenames = {package.filename for package in keep}
    pinned = (re.fullmatch(r"(?:==)?(\d+\.\d+).*", spec.version) for spec in specs if spec.name == "python")
    pythons = [*(pin[1] for pin in pinned if pin), *(each.version for each in keep if each.name == "python")]
    families = [(spec.name, spec.build) for spec in specs if spec.build]

    def rank(record: rattler.RepoDataRecord) -> tuple[bool, bool, bool, bool, int]:
        return (
            not pythons or _runs_on(record, pythons[0]),
            all(fnmatchcase(str(record.build), b) for name, b in families if name == record.name.normalized),
            f"{record.name.normalized}-{record.version}-{record.build}.conda" in filenames,
            not record.track_features,
            record.build_number,
        )

    kept = [r for r in listed if (r.sha256 or b"").hex() in hashes]
    released = sorted((r for r in listed if (r.name.normalized, str(r.version)) in releases), key=rank)
    return list({record.name.normalized: record for record in (*released, *kept)}.values())


def _runs_on(record: rattler.RepoDataRecord, python: str) -> bool:
    """Return whether a build accepts that Python, given as a version or as a series."""
    version = rattler.Version(python if python.count(".") > 1 else f"{python}.99")
    ranges = [rest.partition(" ")[0] for name, rest in map(_split, record.depends) if name == "python"]
    is_free_threaded = any(re.fullmatch(r"python_abi .*t", dependency) for dependency in record.depends)
    return not is_free_threaded and all(rattler.VersionSpec(each or "*").matches(version) for each in ranges)


def _split(dependency: str) -> tuple[str, str]:
    """Split a conda dependency into its name and the rest."""
    name, rest = re.findall(r"([\w.-]+)\s*(.*)", dependency)[0]
    return name, rest


def _subdirs(target: Target) -> list[rattler.Subdir]:
    return [rattler.Subdir(target.platform), rattler.Subdir("noarch")]


def _virtual_packages(target: Target) -> list[rattler.GenericVirtualPackage]:
    """Describe the target to the solver. Nothing is taken from the machine that runs envkit."""
    systems: dict[str, dict[str, str | None]] = {
        "linux": {"__unix": "0", "__linux": "4.18", "__glibc": target.glibc},
        "osx": {"__unix": "0", "__osx": target.macos},
        "win": {"__win": "10"},
    }
    versions = systems[target.system]
    if target.accelerator == "cuda":
        driven = [
            major
            for major, floors in facts.data("hardware")["drivers"].items()
            if not target.driver or facts.numbers(floors[target.system])[0] <= facts.numbers(target.driver)[0]
        ]
        versions["__cuda"] = f"{max(driven, default=9)}.9"
    # The oldest processor of the platform, as conda and pixi take it for another machine.
    builds = {"__archspec": {"linux-aarch64": "aarch64", "osx-arm64": "m1"}.get(target.platform, "x86_64")}
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(str(version)), BuildString(builds.get(name, "0"))
        )
        for name, version in {**versions, "__archspec": "1"}.items()
    ]

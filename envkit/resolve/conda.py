"""Solve conda packages. All that resolving asks of py-rattler is in this module."""

import base64
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import rattler
from rattler import exceptions
from rattler.networking.middleware import AddHeadersMiddleware, RetryMiddleware
from rattler.package.build_string import BuildString

from envkit import parallel
from envkit.errors import (
    EnvkitError,
    InputError,
    NetworkError,
    NoSolutionError,
    UnreachableError,
    did_you_mean,
)
from envkit.legacy import credentials, mirrors, settings
from envkit.lock.model import Package
from envkit.manifest.model import CondaSpec
from envkit.resolve import nearest
from envkit.resolve.channels import MissingChannelError
from envkit.resolve.watchdog import StalledError, repodata_dir, watched
from envkit.secrets import redact, strip_credentials
from envkit.targets import facts
from envkit.targets.target import Target

_LONGEST_FETCH = 3600
"""rattler times a whole transfer, so this is generous, and `watched` notices silence."""


@dataclass(frozen=True)
class Record:
    package: Package
    depends: tuple[str, ...]
    """As the channel gives them, virtual packages included."""

    @property
    def needs(self) -> set[str]:
        return {_split(dependency)[0] for dependency in self.depends}


def _split(dependency: str) -> tuple[str, str]:
    name, rest = re.findall(r"([\w.-]+)\s*(.*)", dependency)[0]
    return name, rest


def _authorisation(host: str, path: str) -> dict[str, str] | None:
    # This runs on rattler's threads, where importing a submodule would race the main thread's import.
    import requests

    login = credentials.login_for(host) or requests.utils.get_netrc_auth(f"https://{host}")
    return (
        {"Authorization": "Basic " + base64.b64encode(":".join(login).encode()).decode()} if login else None
    )


def _channel_url(channel: str) -> str:
    is_url = "://" in channel or channel.startswith("$")
    url = credentials.register(channel) if is_url else mirrors.served(f"{mirrors.conda_upstream()}/{channel}")
    return credentials.with_token(url)


def _virtual_packages(target: Target) -> list[rattler.GenericVirtualPackage]:
    """From the target alone, never from this machine."""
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
    return [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(str(version)), BuildString("0")
        )
        for name, version in versions.items()
    ]


class Channels:
    """One for a whole run, so that targets share each download of repodata."""

    def __init__(self) -> None:
        client = rattler.Client(
            [RetryMiddleware(3), AddHeadersMiddleware(_authorisation)], timeout=_LONGEST_FETCH
        )
        config = rattler.SourceConfig(
            cache_action="force-cache-only" if settings.offline else "cache-or-fetch"
        )
        self._gateway = rattler.Gateway(repodata_dir(), config, client=client)
        self._once = parallel.Once()

    def prefetch(self, target: Target, channels: Sequence[str]) -> None:
        """Start on the repodata while other things are fetched. A failure shows again in `solve`."""
        self._once.future((target.platform, *channels), lambda: self.versions(target, channels, ["python"]))

    def solve(
        self,
        target: Target,
        channels: Sequence[str],
        specs: Sequence[CondaSpec],
        constraints: Iterable[str] = (),
        keep: Collection[Package] = (),
        exclude_newer: str | None = None,
    ) -> list[Record]:
        """`keep` are favoured wherever they still fit."""
        sources = [rattler.Channel(_channel_url(channel)) for channel in channels]
        platforms = [rattler.Subdir(target.platform), rattler.Subdir("noarch")]

        async def solve() -> list[rattler.RepoDataRecord]:
            hashes = {package.sha256 for package in keep}
            listed = (
                await self._gateway.query(sources, platforms, [p.name for p in keep], False) if keep else []
            )
            return await rattler.solve(
                sources,
                [_match_spec(spec) for spec in specs],
                gateway=self._gateway,
                platforms=platforms,
                virtual_packages=_virtual_packages(target),
                constraints=[rattler.MatchSpec(constraint) for constraint in constraints],
                locked_packages=list(
                    {
                        r.name.normalized: r
                        for found in listed
                        for r in found
                        if (r.sha256 or b"").hex() in hashes
                    }.values()
                ),
                # As conda does by default: old files list channels in any order.
                channel_priority=rattler.ChannelPriority.Flexible,
                exclude_newer=datetime.fromisoformat(f"{exclude_newer}T23:59:59").replace(tzinfo=UTC)
                if exclude_newer
                else None,
                timestamp_policy="allow-missing",
            )

        try:
            return sorted(map(_record, watched(solve())), key=lambda record: record.package.name)
        except exceptions.SolverError as error:
            why = str(error).removeprefix("Cannot solve the request because of: ").strip()
            raise self._no_solution(why, target, channels) from None
        except (exceptions.GatewayError, StalledError) as error:
            raise _unavailable(str(error), channels) from None

    def _published(
        self, target: Target, channels: Sequence[str], names: Iterable[str]
    ) -> list[rattler.RepoDataRecord]:
        """Oldest first."""
        sources = [rattler.Channel(_channel_url(channel)) for channel in channels]
        platforms = [rattler.Subdir(target.platform), rattler.Subdir("noarch")]
        try:
            listed = watched(self._gateway.query(sources, platforms, list(names), False))
        except (exceptions.GatewayError, StalledError) as error:
            raise _unavailable(str(error), channels) from None
        return sorted((record for found in listed for record in found), key=lambda record: record.version)

    def versions(self, target: Target, channels: Sequence[str], names: Iterable[str]) -> dict[str, list[str]]:
        """The published versions of each name, oldest first."""
        versions: dict[str, dict[str, None]] = {}
        for record in self._published(target, channels, names):
            versions.setdefault(record.name.normalized, {})[str(record.version)] = None
        return {name: list(found) for name, found in versions.items()}

    def needs(self, target: Target, channels: Sequence[str], name: str) -> set[str] | None:
        """What the newest release of a package depends on. None where there is no such package."""
        records = self._published(target, channels, [name])
        return {_split(dependency)[0] for dependency in records[-1].depends} if records else None

    def _no_solution(self, why: str, target: Target, channels: Sequence[str]) -> NoSolutionError:
        what = f"conda has no solution for {target.name}"
        if not (missing := re.match(r"No candidates were found for (?:\S+::)?([\w.-]+) ?(.*)\.", why)):
            return NoSolutionError(what, why)
        name, place = missing[1], f"{', '.join(channels)} for {target.platform}"
        if versions := self.versions(target, channels, [name]).get(name):
            near = ", ".join(nearest.around(missing[2], versions))
            return NoSolutionError(what, f"There is no {name} {missing[2]} in {place}. Nearest: {near}.")
        sources = [rattler.Channel(_channel_url(channel)) for channel in channels]
        listed = watched(
            self._gateway.names(sources, [rattler.Subdir(target.platform), rattler.Subdir("noarch")])
        )
        suggestion = did_you_mean(name, (known.normalized for known in listed))
        return NoSolutionError(
            what, f"There is no {name} in {place}.", f"{suggestion}If PyPI has it, move it under `pip:`."
        )


def _match_spec(spec: CondaSpec) -> rattler.MatchSpec:
    text = " ".join((spec.name, spec.version or "*", spec.build))
    try:
        return rattler.MatchSpec(f"{_channel_url(spec.channel)}::{text}" if spec.channel else text)
    except exceptions.InvalidMatchSpecError as error:
        raise InputError(f"{spec.origin}: cannot read '{spec}'", str(error), "Mend the version.") from None


def _record(record: rattler.RepoDataRecord) -> Record:
    if not record.sha256:
        why = "envkit locks only what it can check."
        raise EnvkitError(f"{record.url} has no sha256 in its channel", why, "Index the channel again.")
    edges = dict(pair for pair in map(_split, reversed(record.depends)) if not pair[0].startswith("__"))
    package = Package(
        manager="conda",
        name=record.name.normalized,
        version=str(record.version),
        url=redact(mirrors.upstream_conda(strip_credentials(record.url))),
        sha256=record.sha256.hex(),
        md5=(record.md5 or b"").hex(),
        depends=tuple(sorted(edges.items())),
    )
    return Record(package, tuple(record.depends))


def _unavailable(cause: str, channels: Sequence[str]) -> EnvkitError:
    from envkit.legacy import http

    url = re.search(r"(https?|file)://[^\s)']+", cause)
    place = http.host_of(url[0] if url else _channel_url(channels[0])) or (url[0] if url else channels[0])
    why = "\n".join(dict.fromkeys(cause.replace("Caused by: ", "").splitlines()))
    if settings.offline:
        return NetworkError(
            f"the index of {', '.join(channels)} is not in the cache", why, "Run it once without --offline."
        )
    for channel in (c for c in channels if re.fullmatch(r"[\w./-]+", c) and c != "conda-forge"):
        if re.search(rf"/{re.escape(channel)}\b", cause) and re.search(
            r"could not find subdir|\b40[34]\b", cause
        ):
            return MissingChannelError(channel, why)
    hint = f"Check the network and the channels' names, or set {mirrors.CONDA} to a mirror."
    if "(Connect)" in cause:
        return UnreachableError(f"{place} cannot be reached", why, hint)
    if re.search(r"(?i)decod|pars|expected value|frame descriptor|401|coalesced", cause):
        why += "\nA login page may be standing in for the channel's index; a login goes in .netrc."
    return NetworkError(f"cannot read the channel at {place}", why, hint)


def needing(records: Sequence[Record], culprits: Collection[str]) -> set[str]:
    """The names of the records that depend on any of `culprits`, however indirectly, and their own."""
    found = {record.package.name for record in records if record.package.name in culprits}
    while more := {record.package.name for record in records if record.needs & found} - found:
        found |= more
    return found

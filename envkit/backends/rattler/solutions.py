"""Keep earlier conda solutions, so that a lock whose conda side still fits needs no repodata."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import rattler
from rattler.package.build_string import BuildString

from envkit.files import write_json
from envkit.graph import reached
from envkit.lock.model import Package


@dataclass(frozen=True)
class Record:
    """A package in conda's solution."""

    package: Package
    os_floor: str | None = None
    """The oldest glibc or macOS that it loads on."""
    is_dated: bool = True
    """Whether its channel says how old it is."""

    @property
    def needs(self) -> set[str]:
        return {name for name, _ in self.package.depends}


@dataclass(frozen=True)
class Solutions:
    """The cached solutions for one machine and set of channels.

    A lock cannot serve in their place: it lacks each package's `os_floor`, and a merged one may be no
    solution.
    """

    folder: Path
    setting: str
    """Whatever else decides a solve: the machine, the channels and the last day."""

    def add(self, records: Sequence[Record]) -> None:
        """Keep a solution. It only saves time, so a failure to write is ignored."""
        with suppress(OSError):
            write_json(self._path(record.package for record in records), list(map(asdict, records)))

    def of(self, packages: Iterable[Package]) -> list[Record]:
        """Return the solution that consists of exactly these files, or an empty list if none is cached."""
        try:
            return [
                Record(
                    Package(**each["package"] | {"depends": tuple(map(tuple, each["package"]["depends"]))}),
                    each["os_floor"],
                    each["is_dated"],
                )
                for each in json.loads(self._path(packages).read_bytes())
            ]
        except (OSError, ValueError, LookupError, TypeError):
            return []

    def _path(self, packages: Iterable[Package]) -> Path:
        hashes = sorted(package.sha256 for package in packages if package.sha256)
        return self.folder / f"{hashlib.sha256(repr((self.setting, hashes)).encode()).hexdigest()[:32]}.json"


def is_solution(
    records: Sequence[Record], specs: Sequence[rattler.MatchSpec], constraints: Sequence[rattler.MatchSpec]
) -> bool:
    """Return whether the records meet every spec and constraint, and hold nothing that is not needed."""
    packages = {record.package.name: record.package for record in records}

    def is_met(spec: rattler.MatchSpec) -> bool:
        package = packages.get(_name(spec))
        return not package or spec.matches(
            rattler.PackageRecord(package.name, package.version, BuildString(package.build), 0, "noarch")
        )

    needed = reached(map(_name, specs), {record.package.name: record.needs for record in records})
    return needed == packages.keys() and all(map(is_met, [*specs, *constraints]))


def _name(spec: rattler.MatchSpec) -> str:
    return str(spec).split()[0]

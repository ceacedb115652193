"""Refuse a lock that would compile a years-old release, and find the nearest pins that get a wheel."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from packaging.version import Version

from envkit.backends.indexes import IndexFile
from envkit.errors import EnvkitError, NoSolutionError
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.manifest.request import Request
from envkit.resolve.answer import Solve


class OldSourceError(NoSolutionError):
    """The only release of a named package that fits is an sdist, and years older than its wheels."""

    def __init__(
        self,
        old: Package,
        day: date,
        newest: IndexFile,
        against: Mapping[PipRequirement, str],
        versions: Mapping[str, str],
    ) -> None:
        """`against` has the manifest's lines that rule the newest wheel out, each with what that needs."""
        label = f"{old.name} {newest.version}"
        why = [f"{label} has a wheel, but needs {needs}." for needs in against.values()]
        super().__init__(
            f"only {old.label}, a source release of {day.year}, fits the other lines",
            "\n".join(why) or f"{label} has a wheel, but its requirements conflict with them.",
            f"To see the whole conflict, ask for {old.name}>={newest.version}. "
            f"To compile the old release, pin {old.name}=={old.version}.",
            packages=[*(line.name for line in against), old.name],
        )
        self.old = old
        self.pinned = {line.name: Version(versions[line.name]).public for line in against}
        """The version at which each of those lines holds its package."""


def with_nearest_pins(
    error: EnvkitError, refusal: OldSourceError, request: Request, solve: Solve
) -> EnvkitError:
    """Add to the error the pins that get a wheel: the nearest below the given ones, or else later ones."""
    for operator in ("<=", ">="):
        ranges = {name: operator + version for name, version in refusal.pinned.items()}
        if not ranges:
            break
        answer = solve(_with_ranges(request, ranges))
        found = next((each for each in answer.pip_packages if each.name == refusal.old.name), None)
        if not answer.failure and found and not found.needs_building:
            pins = " and ".join(f"{name}=={Version(answer.versions[name]).public}" for name in ranges)
            return error.reworded(
                hint=f"Ask for {pins} instead, which locks the wheel of {found.label}.\n{error.hint}"
            )
    return error


def _with_ranges(request: Request, ranges: Mapping[str, str]) -> Request:
    """Return the request with those ranges in place of the packages' own, in conda's lines too."""

    def loosened(lines: tuple[PipRequirement, ...]) -> tuple[PipRequirement, ...]:
        return tuple(replace(line, specifier=ranges.get(line.name, line.specifier)) for line in lines)

    conda = (
        replace(spec, version=ranges.get(names.pypi_name(spec.name), spec.version)) for spec in request.conda
    )
    return replace(
        request, conda=tuple(conda), pip=loosened(request.pip), constraints=loosened(request.constraints)
    )

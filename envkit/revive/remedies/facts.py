"""What remedies look up: the authors' pins, and the releases and Pythons that there are to choose from."""

from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.backends.indexes import Indexes
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.notes import Note
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.failure.blame import lines_of
from envkit.resolve.releases import PublishedVersion, final_releases
from envkit.resolve.rules.python import OLDEST_PYTHON
from envkit.revive.changes import LineEdit
from envkit.revive.trials import Trial, Trials
from envkit.targets import tags
from envkit.targets.facts import FAMILY


class Suspect(NamedTuple):
    """A package that may be the cause of a failure."""

    package: str
    version: Version
    failure: LoadFailure


def line_for(trial: Trial, package: str) -> CondaSpec | PipRequirement | None:
    """Return the manifest's line for the package. If both conda and pip have one, return pip's."""
    lines = [line for line in lines_of(trial.request) if package in (line.name, *names.pypi_names(line.name))]
    return next((line for line in reversed(lines) if not getattr(line, "is_constraint", False)), None)


def range_of(line: CondaSpec | PipRequirement | None) -> SpecifierSet:
    """Return the versions that the line allows, in pip's terms."""
    if isinstance(line, CondaSpec):
        return names.specifier_of(line) or SpecifierSet()
    return SpecifierSet(names.without_local(line.specifier) if line else "")


def is_pinned(trial: Trial, package: str) -> bool:
    """Return whether the manifest holds the package to one release or one series."""
    clauses = range_of(line_for(trial, package))
    return any(c.operator in ("==", "===") and "." in c.version.removesuffix(".*") for c in clauses)


def added_by_search(trial: Trial) -> set[str]:
    """Return the packages that the search has added for missing modules, other than torch's family."""
    return {change.name for change in trial.plan if change.why.code == "undeclared"} - set(FAMILY)


def python_of(trial: Trial) -> int | None:
    """Return the minor version of the trial's Python, or None if it did not lock."""
    return tags.minor_of(trial.lock.python) if trial.lock else None


def python_line(minor: int, why: Note) -> LineEdit:
    """Return the change that pins Python to this minor version."""
    return LineEdit("python", f"python=3.{minor}", why, "conda")


def python_of_day(day: str) -> int:
    """Return the minor version of the Python that was usual on that day.

    A new Python comes each October, and projects take it up a year or so later.
    """
    return max(int(day[:4]) - 2013, OLDEST_PYTHON)


def published(trials: Trials, trial: Trial, package: str) -> list[PublishedVersion]:
    """Return the package's releases, oldest first, without pre-releases and yanked files."""
    indexes = Indexes(trials.session, trial.request.pip_options, trial.request.root)
    return final_releases(indexes.releases(package))


def was_out_by(release: PublishedVersion, day: str) -> bool:
    return bool(release.day) and release.day <= day


def nearest(releases: list[PublishedVersion], version: Version) -> list[PublishedVersion]:
    """Return the other releases by distance from this one, later and earlier in turn, its series first."""
    later = [each for each in releases if each.version > version]
    earlier = [each for each in reversed(releases) if each.version < version]
    ranked = [*enumerate(later), *enumerate(earlier)]
    same_series = version.release[:2]
    ranked.sort(key=lambda pair: (pair[1].version.release[:2] != same_series, pair[0]))
    return [release for _, release in ranked]

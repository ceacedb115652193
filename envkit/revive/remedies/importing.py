"""Remedies for an environment in which something does not import. The authors' pins go last."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.notes import Note, note
from envkit.proof.loading.model import LoadFailure
from envkit.revive.changes import Change, Constraint, Cutoff, Exclusion, Line, Plan, in_place_of
from envkit.revive.reading.imports import top_of, was_standard
from envkit.revive.reading.modules import packages_for
from envkit.revive.remedies import facts
from envkit.revive.trials import Bench, Trial
from envkit.targets.facts import FAMILY

_HEADLESS = {
    "opencv-python": "opencv-python-headless",
    "opencv-contrib-python": "opencv-contrib-python-headless",
}
_PYTHON_WITH_OLD_MODULES = 11
_NEAREST_TRIED = 2
_FEW_RELEASES = 12


@dataclass(frozen=True)
class MoveBack:
    """Search a package's earlier releases for the last one that does not have an error."""

    package: str
    error: str
    bounds: Sequence[Version]
    """Each admits one more release or series than the one before."""
    guesses: Sequence[int]
    """Where to look first for a bound that works, the latest first."""

    def to(self, index: int) -> Plan:
        bound = self.bounds[index]
        return (Constraint(self.package, f"{self.package}<{bound}", note("later-fails", error=self.error)),)


def remedies(bench: Bench, trial: Trial, days: Sequence[str]) -> Iterator[Plan | MoveBack]:
    yield tuple(dict.fromkeys(_undeclared(trial)))
    cures = list(
        dict.fromkeys(change for failure in trial.failures for change in _known_cure(trial, failure))
    )
    yield tuple(cures)
    yield from ((cure,) for cure in cures if isinstance(cure, Constraint))

    yield from _from_conda(trial)

    # No other version supplies a module that nothing holds, or a library of the system's.
    curable = [f for f in trial.failures if f.kind not in ("missing-library", "hung") and not is_unknown(f)]
    if not curable:
        return
    culprits, of_pins = _culprits(curable), _days_of_pins(bench, trial)
    # A day before the latest pin was published cannot lock.
    days = sorted({max([day, *of_pins]) for day in (*days, *of_pins)}, reverse=True)
    for package, failure in culprits:
        if not facts.is_pinned(trial, package):
            yield from _move_back(bench, trial, package, failure, days)
    for day in (day for day in days if day < (trial.request.exclude_newer or "9")):
        yield (Cutoff("", day, note("of-its-time", day)),)
    yield from _older_python(trial, curable, days)
    for package, failure in culprits:
        if facts.is_pinned(trial, package):
            yield from _other_pins(bench, trial, package, failure)


def is_unknown(failure: LoadFailure) -> bool:
    """Whether the project itself imports a module that nothing installed holds."""
    absent = failure.missing or ""
    return failure.kind == "missing-module" and not failure.at_fault and not was_standard(absent)


def _undeclared(trial: Trial) -> Iterator[Line]:
    assert trial.lock
    locked = {name for package in trial.lock.packages for name in names.pypi_names(package.name)}
    tried = {change.name for change in trial.plan}
    for failure in trial.failures:
        if failure.kind == "missing-module" and failure.missing and not failure.requirement:
            is_own = top_of(failure.package) == top_of(failure.missing)
            packages = packages_for(failure.package.replace(":", ".") if is_own else failure.missing)
            if packages and locked.isdisjoint(packages) and packages[0] not in tried:
                why = note("undeclared", top_of(failure.missing), by=failure.at_fault or "the code")
                yield Line(packages[0], packages[0], why)


def _known_cure(trial: Trial, failure: LoadFailure) -> Iterator[Change]:
    assert trial.lock
    why = note("later-fails", error=failure.error)
    if failure.requirement:
        wanted = Requirement(failure.requirement)
        line = facts.line_for(trial, wanted.name)
        if wanted.extras:
            yield Line(wanted.name, f"{wanted}{facts.range_of(line)}", note("needed", error=failure.error))
        elif not failure.at_fault_version:
            yield Line(wanted.name, str(wanted), note("needed", error=failure.error))
        elif not facts.is_pinned(trial, wanted.name):
            yield Constraint(wanted.name, str(wanted), why)
    if failure.kind == "missing-library":
        for name, headless in _HEADLESS.items():
            if (package := trial.lock.find(name, "pip")) and failure.at_fault in _HEADLESS:
                why = note("headless", name, library=failure.missing)
                yield Line(headless, f"{headless}=={package.version}", why)
                yield Exclusion(name, name, why)
    is_too_new = (
        was_standard(failure.missing or "") and (facts.python_of(trial) or 0) > _PYTHON_WITH_OLD_MODULES
    )
    if is_too_new and not facts.is_pinned(trial, "python"):
        yield facts.python_line(_PYTHON_WITH_OLD_MODULES, why)


def _from_conda(trial: Trial) -> Iterator[Plan]:
    """Conda's build brings the libraries that a wheel expects of the system, as mpi4py's does MPI."""
    assert trial.lock
    for failure in trial.failures:
        name = failure.at_fault or ""
        is_known = name in packages_for(name.replace("-", "_")) and name not in FAMILY
        if failure.kind == "missing-library" and is_known and trial.lock.find(name, "pip"):
            why = note("wheel-lacks-library", library=failure.missing)
            wanted = name + names.conda_range(facts.range_of(facts.line_for(trial, name)))
            yield (Line(name, "", why), Line(name, wanted, why, "conda"))


def _culprits(failures: Sequence[LoadFailure]) -> list[tuple[str, LoadFailure]]:
    """Each with its commonest error, the one that breaks most first."""
    counts = Counter((failure.at_fault, failure.error) for failure in failures)
    found: dict[str, LoadFailure] = {}
    for failure in sorted(failures, key=lambda failure: -counts[failure.at_fault, failure.error]):
        if failure.at_fault and failure.at_fault_version:
            found.setdefault(failure.at_fault, failure)
    return list(found.items())


def _installed(failure: LoadFailure) -> Version | None:
    try:
        return Version(Version(failure.at_fault_version or "").base_version)
    except InvalidVersion:
        return None


def _move_back(
    bench: Bench, trial: Trial, package: str, failure: LoadFailure, days: Sequence[str]
) -> Iterator[MoveBack]:
    line, python = facts.line_for(trial, package), facts.python_of(trial) or 0
    if not (installed := _installed(failure)) or (isinstance(line, PipRequirement) and line.url):
        return
    # Where the manifest leaves Python open, the solver takes one that the older release has wheels for.
    pythons = [python] if facts.is_pinned(trial, "python") else range(python, facts.OLDEST_PYTHON - 1, -1)
    earlier = [
        release
        for release in facts.published(bench, trial, package)
        if release.version < installed and release.version in facts.range_of(line)
        if release.is_source_only or any(release.has_wheel(trial, minor) for minor in pythons)
    ]
    following = [*(release.version for release in earlier[1:]), installed]
    steps = list(zip(earlier, following, strict=False))
    if len(steps) > _FEW_RELEASES:  # names go between series, and a trial takes many seconds
        steps = [(last, bound) for last, bound in steps if _series(last.version) != _series(bound)] or steps
    of_days = [sum("" < release.day <= day for release, _ in steps) - 1 for day in days]
    ever_further = [len(steps) - 3**power for power in range(5)]
    dated = [index for index in of_days if index >= 0]
    # Little is gained by going back far beyond the authors' time.
    guesses = [*dated, min(dated) - 2] if dated and len(earlier) > _FEW_RELEASES else ever_further
    if steps:
        ordered = sorted({max(index, 0) for index in guesses}, reverse=True)
        yield MoveBack(package, failure.error, [bound for _, bound in steps], ordered)


def _series(version: Version) -> tuple[int, ...]:
    return version.release[: 3 if version.release[:2] == (0, 0) else 2]


def _days_of_pins(bench: Bench, trial: Trial) -> list[str]:
    """The day of the latest release that the authors pin, if there is one."""
    pins = {line.name: pin for line in trial.request.pip if (pin := names.exact_pin(line.specifier))}
    days = [
        max(file.link.uploaded for file in release.files)[:10]
        for name, pin in pins.items()
        for release in facts.published(bench, trial, name)
        if release.version in facts.range_of(facts.line_for(trial, name))
    ]
    return sorted(filter(None, days))[-1:]


def _older_python(trial: Trial, failures: Sequence[LoadFailure], days: Sequence[str]) -> Iterator[Plan]:
    python, why = facts.python_of(trial) or 0, note("later-fails", error=failures[0].error)
    minors = [facts.python_of_day(day) for day in days] or [python - 2, python - 4]
    for minor in dict.fromkeys(minors):
        if facts.OLDEST_PYTHON <= minor < python:
            yield (facts.python_line(minor, why),)


def _other_pins(bench: Bench, trial: Trial, package: str, failure: LoadFailure) -> Iterator[Plan]:
    line, installed = facts.line_for(trial, package), _installed(failure)
    if not line or not installed:
        return
    why: Note = note("pin-fails", line, error=failure.error)
    if failure.requirement and Requirement(failure.requirement).name == package:
        yield (in_place_of(line, "", why), Constraint(package, failure.requirement, why))
    usable = [
        release
        for release in facts.nearest(facts.published(bench, trial, package), installed)
        if release.is_source_only or release.has_wheel(trial, facts.python_of(trial) or 0)
    ]
    for release in usable[:_NEAREST_TRIED]:
        yield (in_place_of(line, str(release.version), why),)

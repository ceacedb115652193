"""Remedies for an environment in which something does not import. The authors' pins are changed last."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit.breakages import was_in_standard_library
from envkit.manifest import names
from envkit.notes import note
from envkit.project_code.modules import packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.rules.python import OLDEST_PYTHON
from envkit.revive.changes import Change, ChangePlan, Constraint, Cutoff, Exclusion, LineEdit, in_place_of
from envkit.revive.reading.imports import top_module_of
from envkit.revive.remedies import facts
from envkit.revive.remedies.commits import earlier_commits
from envkit.revive.remedies.moving_back import MoveBack, move_back
from envkit.revive.trials import Trial, Trials
from envkit.targets.facts import FAMILY

_HEADLESS = {
    "opencv-python": "opencv-python-headless",
    "opencv-contrib-python": "opencv-contrib-python-headless",
}
_NETWORK_ERRORS = ("URLError", "HTTPError", "ConnectionError", "ProxyError", "SSLError", "gaierror")
_PYTHON_WITH_OLD_MODULES = 11
_NEAREST_TRIED = 2


def certain_remedies(trial: Trial, listed: Collection[str]) -> Iterator[ChangePlan]:
    """Yield the remedies that the errors themselves name.

    `listed` are the packages in the project's requirements files.
    """
    yield tuple(dict.fromkeys(_undeclared(trial, listed)))
    cures = dict.fromkeys(change for failure in trial.failures for change in _known_cure(trial, failure))
    yield tuple(cures)
    yield from ((cure,) for cure in cures if isinstance(cure, Constraint))
    yield from _from_conda(trial)


def guesses(trials: Trials, trial: Trial, days: Sequence[str]) -> Iterator[ChangePlan | MoveBack]:
    """Yield the remedies that might help: earlier releases, commits, dates and Pythons, then other pins."""
    curable = list(filter(may_depend_on_a_version, trial.failures))
    if not curable:
        return
    suspects, of_pins = _suspects(trial, curable), _days_of_pins(trials, trial)
    pinned = [suspect for suspect in suspects if facts.is_pinned(trial, suspect.package)]
    # A day before the latest pin was published cannot lock.
    days = sorted({max([day, *of_pins]) for day in (*days, *of_pins)}, reverse=True)
    for suspect in suspects:
        if suspect not in pinned and (move := move_back(trials, trial, suspect, days)):
            yield move
    yield from earlier_commits(trials, trial, [suspect.package for suspect in suspects], days)
    cutoff = trial.request.exclude_newer
    for day in days:
        if not cutoff or day < cutoff:
            yield (Cutoff("", day, note("of-its-time", day)),)
    yield from _older_python(trial, curable, days)
    for suspect in pinned:
        yield from _other_pins(trials, trial, suspect, max(of_pins, default=""))


def may_depend_on_a_version(failure: LoadFailure) -> bool:
    """Return whether another version of some package could cure the failure.

    None supplies an unknown module, a system library or a network.
    """
    is_of_machine = failure.kind in ("missing-library", "hung") or failure.error.startswith(_NETWORK_ERRORS)
    return not is_of_machine and not is_unknown(failure)


def is_unknown(failure: LoadFailure) -> bool:
    """Return whether the project itself imports a module that no installed package holds."""
    absent = failure.missing or ""
    return failure.is_absent_module and not was_in_standard_library(absent)


def _undeclared(trial: Trial, listed: Collection[str]) -> Iterator[LineEdit]:
    """Yield a line for each missing module whose package is known and not yet installed."""
    assert trial.lock
    locked = {name for package in trial.lock.packages for name in names.pypi_names(package.name)}
    tried = {change.name for change in trial.plan}
    for failure in trial.failures:
        if failure.kind == "missing-module" and failure.missing and not failure.requirement:
            is_own = top_module_of(failure.package) == top_module_of(failure.missing)
            packages = packages_for(failure.package.replace(":", ".") if is_own else failure.missing)
            if not packages and (namesake := canonicalize_name(top_module_of(failure.missing))) in listed:
                packages = [namesake]
            if packages and locked.isdisjoint(packages) and packages[0] not in tried:
                why = note("undeclared", top_module_of(failure.missing), by=failure.at_fault or "the code")
                yield LineEdit(packages[0], packages[0], why)


def _known_cure(trial: Trial, failure: LoadFailure) -> Iterator[Change]:
    """Yield the changes that are known to cure this failure."""
    assert trial.lock
    why = note("later-fails", error=failure.error)
    if failure.requirement:
        wanted = Requirement(failure.requirement)
        line = facts.line_for(trial, wanted.name)
        if wanted.extras:
            yield LineEdit(
                wanted.name, f"{wanted}{facts.range_of(line)}", note("needed", error=failure.error)
            )
        elif not failure.at_fault_version:
            yield LineEdit(wanted.name, str(wanted), note("needed", error=failure.error))
        elif not facts.is_pinned(trial, wanted.name):
            yield Constraint(wanted.name, str(wanted), why)
    if failure.kind == "missing-library":
        for name, headless in _HEADLESS.items():
            if (package := trial.lock.find(name, "pip")) and failure.at_fault in _HEADLESS:
                why = note("headless", name, library=failure.missing)
                yield LineEdit(headless, f"{headless}=={package.version}", why)
                yield Exclusion(name, name, why)
    is_too_new = (
        was_in_standard_library(failure.missing or "")
        and (facts.python_of(trial) or 0) > _PYTHON_WITH_OLD_MODULES
    )
    if is_too_new and not facts.is_pinned(trial, "python"):
        yield facts.python_line(_PYTHON_WITH_OLD_MODULES, why)


def _from_conda(trial: Trial) -> Iterator[ChangePlan]:
    """Yield plans that take a package from conda when its wheel needs a library that the system lacks."""
    assert trial.lock
    for failure in trial.failures:
        name = failure.at_fault or ""
        is_known = name in packages_for(name.replace("-", "_")) and name not in FAMILY
        if failure.kind == "missing-library" and is_known and trial.lock.find(name, "pip"):
            why = note("wheel-lacks-library", library=failure.missing)
            versions = names.conda_range(facts.range_of(facts.line_for(trial, name)))
            for conda_name in names.conda_names(name):
                yield (LineEdit(name, "", why), LineEdit(conda_name, conda_name + versions, why, "conda"))


def _suspects(trial: Trial, failures: Sequence[LoadFailure]) -> list[facts.Suspect]:
    """Return the packages that tracebacks blame, the worst first, and then those that were imported."""
    assert trial.lock
    counts = Counter((failure.at_fault, failure.error) for failure in failures)
    failures = sorted(failures, key=lambda failure: -counts[failure.at_fault, failure.error])
    locked = {name: each.version for each in trial.lock.packages for name in names.pypi_names(each.name)}
    named = [(failure.at_fault, failure.at_fault_version, failure) for failure in failures]
    named += [
        (name, locked.get(name), failure)
        for failure in failures
        for name in (failure.package, *packages_for(top_module_of(failure.package)))
    ]
    found: dict[str, facts.Suspect] = {}
    for name, version, failure in named:
        if name and version:
            with suppress(InvalidVersion):
                found.setdefault(name, facts.Suspect(name, Version(Version(version).base_version), failure))
    return list(found.values())


def _days_of_pins(trials: Trials, trial: Trial) -> list[str]:
    """Return the day of the latest release that the authors pin, in a list that may be empty."""
    pinned = {line.name for line in trial.request.pip if names.exact_pin(line.specifier)}
    days = [
        max(file.link.uploaded for file in release.files)[:10]
        for name in pinned
        for release in facts.published(trials, trial, name)
        if release.version in facts.range_of(facts.line_for(trial, name))
    ]
    return sorted(filter(None, days))[-1:]


def _older_python(trial: Trial, failures: Sequence[LoadFailure], days: Sequence[str]) -> Iterator[ChangePlan]:
    """Yield pins to the Pythons of the authors' days, or with no days, to two and four versions back."""
    python, why = facts.python_of(trial) or 0, note("later-fails", error=failures[0].error)
    minors = [facts.python_of_day(day) for day in days] or [python - 2, python - 4]
    for minor in dict.fromkeys(minors):
        if OLDEST_PYTHON <= minor < python:
            yield (facts.python_line(minor, why),)


def _other_pins(trials: Trials, trial: Trial, suspect: facts.Suspect, day: str) -> Iterator[ChangePlan]:
    """Yield other releases for a pinned package: the nearest, then the newest on `day`.

    `day` is that of the latest pin, since authors often raise one pin and forget another.
    """
    package, installed, failure = suspect
    line = facts.line_for(trial, package)
    assert line
    why = note("pin-fails", line, error=failure.error)
    if failure.requirement and Requirement(failure.requirement).name == package:
        yield (in_place_of(line, "", why), Constraint(package, failure.requirement, why))
    usable = [
        release
        for release in facts.nearest(facts.published(trials, trial, package), installed)
        if release.is_source_only or release.has_wheel(trial.request.target, facts.python_of(trial) or 0)
    ]
    until_then = [each.version for each in usable if each.version > installed and facts.was_out_by(each, day)]
    for version in [*(each.version for each in usable[:_NEAREST_TRIED]), *sorted(until_then)[-1:]]:
        yield (in_place_of(line, str(version), why),)

"""Remedies for an environment in which something does not import. The authors' pins are changed last."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from envkit.breakages import was_in_standard_library
from envkit.manifest import names
from envkit.notes import note
from envkit.project_code.modules import packages_for, well_known_packages_for
from envkit.proof.loading.model import LoadFailure
from envkit.resolve.rules.python import OLDEST_PYTHON
from envkit.revive.changes import Change, ChangePlan, Constraint, Cutoff, Exclusion, LineEdit, in_place_of
from envkit.revive.reading.imports import top_module_of
from envkit.revive.reading.instructions import Instructions
from envkit.revive.remedies import facts, missing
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


def certain_remedies(trials: Trials, trial: Trial, listed: Mapping[str, str]) -> Iterator[ChangePlan]:
    """Yield the remedies that the errors themselves name. `listed` are the packages that the authors name."""
    yield tuple(dict.fromkeys(missing.undeclared(trials, trial, listed)))
    yield from missing.project_on_the_path(trials, trial)
    cures = dict.fromkeys(change for failure in trial.failures for change in _known_cure(trial, failure))
    yield tuple(cures)
    yield from ((cure,) for cure in cures if isinstance(cure, Constraint))
    yield from _from_conda(trial)


def guesses(
    trials: Trials, trial: Trial, days: Sequence[str], told: Instructions
) -> Iterator[ChangePlan | MoveBack]:
    """Yield the remedies that might help.

    The authors' own versions and date come first, since they move torch and its neighbours together. Then
    come earlier releases, commits, dates and Pythons, and last other pins.
    """
    curable = list(filter(may_depend_on_a_version, trial.failures))
    if not curable:
        return
    suspects, of_pins = _suspects(trial, curable), _days_of_pins(trials, trial)
    pinned = [suspect for suspect in suspects if facts.is_pinned(trial, suspect.package)]
    has_history = bool(days)
    # A day before the latest pin was published cannot lock.
    days = sorted({max([day, *of_pins]) for day in (*days, *of_pins)}, reverse=True)
    cutoff = trial.request.exclude_newer
    dates = [
        (Cutoff("", day, note("of-its-time", day)),)
        for day in days
        if not _is_day(cutoff) or day < str(cutoff)
    ]
    if as_told := _as_told(trial, told):
        yield as_told
    if has_history:
        yield from dates[:1]
    for suspect in suspects:
        if suspect not in pinned and (move := move_back(trials, trial, suspect, days)):
            yield move
            yield from dates[:1]
    yield from earlier_commits(trials, trial, [suspect.package for suspect in suspects], days)
    yield from dates
    yield from _older_python(trial, curable, days)
    added = facts.added_by_search(trial)
    for suspect in pinned:
        # No pin of the authors' is moved to suit a package that they never asked for.
        if added.isdisjoint([suspect.failure.package, *packages_for(top_module_of(suspect.failure.package))]):
            yield from _other_pins(trials, trial, suspect, max(of_pins, default=""))


def _is_day(cutoff: str | None) -> bool:
    return bool(cutoff and re.match(r"\d{4}-", cutoff))


def _as_told(trial: Trial, told: Instructions) -> ChangePlan:
    """Return the versions that the README or the Dockerfile gives, where the manifest leaves them open."""
    why, wanted = note("as-told"), dict(told.packages)
    if told.torch and not Requirement(wanted.get("torch", "torch")).specifier:
        wanted["torch"] = f"torch=={told.torch}.*"
    changes: list[Change] = [
        Constraint(name, f"{name}{specifier}", why)
        for name, text in wanted.items()
        if (specifier := Requirement(text).specifier)
        if facts.line_for(trial, name) and not facts.is_pinned(trial, name) and name != "python"
    ]
    minor = int(told.python.partition(".")[2] or 0)
    if minor >= OLDEST_PYTHON and not facts.is_pinned(trial, "python") and minor != facts.python_of(trial):
        changes.append(facts.python_line(minor, why))
    return tuple(changes)


def may_depend_on_a_version(failure: LoadFailure) -> bool:
    """Return whether another version of some package could cure the failure.

    None supplies a module that is simply absent, a system library or a network.
    """
    absent = failure.missing or ""
    if failure.kind == "missing-module" and "." not in absent and not failure.requirement:
        return was_in_standard_library(absent)
    if failure.kind == "blocked" or (failure.error.startswith("SyntaxError") and not failure.at_fault):
        return False
    is_of_machine = failure.kind in ("missing-library", "hung") or failure.error.startswith(_NETWORK_ERRORS)
    return not is_of_machine and not is_unknown(failure)


def is_unknown(failure: LoadFailure) -> bool:
    """Return whether the project itself imports a module that no installed package holds."""
    absent = failure.missing or ""
    return failure.is_absent_module and not was_in_standard_library(absent)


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
        is_known = name in well_known_packages_for(name.replace("-", "_")) and name not in FAMILY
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

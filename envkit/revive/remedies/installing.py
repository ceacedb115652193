"""Remedies for a manifest that does not lock or install. The authors' pins are changed last."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from envkit.backends.uv.failures import BuildError
from envkit.errors import NoSolutionError, UnavailableSourceError
from envkit.install.source.builds import CannotBuildError
from envkit.manifest import names
from envkit.manifest.model import CondaSpec, PipRequirement
from envkit.manifest.request import Request
from envkit.manifest.source import LocalSource
from envkit.notes import note
from envkit.resolve.failure.blame import blamed
from envkit.resolve.reading.first_question import allowed_pythons, settled_pythons
from envkit.resolve.relax.changes import DroppedChannel, Kind, Relaxation
from envkit.resolve.rules.python import OLDEST_PYTHON
from envkit.revive.changes import (
    Change,
    ChangePlan,
    Constraint,
    Cutoff,
    Exclusion,
    NoChannel,
    extended,
    in_place_of,
)
from envkit.revive.remedies import facts
from envkit.revive.remedies.commits import earlier_commits
from envkit.revive.trials import Trial, Trials
from envkit.targets.facts import FAMILY

_NEAREST_TRIED = 2


def first_changes(request: Request) -> ChangePlan:
    """Return the changes that need no trial: a Python that is too old to prove is raised."""
    if max(allowed_pythons(request.conda), default=0) >= OLDEST_PYTHON:
        return ()
    for spec in request.conda:
        if spec.name == "python" and re.match(r"[=<]*(2|3\.[0-7]\b)", spec.version):
            return (facts.python_line(OLDEST_PYTHON, note("python-too-old", spec)),)
    return ()


def remedies(trials: Trials, trial: Trial, days: Sequence[str]) -> Iterator[ChangePlan]:
    """Yield plans that might get a failed trial to lock and install, the gentlest first."""
    error = trial.error
    if isinstance(error, CannotBuildError):
        yield from _for_a_build(trials, trial, error.package.name, error.package.version, days)
        for source in (line for line in trial.request.pip if line.url == error.package.url):
            yield (in_place_of(source, None, note("does-not-build", source)),)
    if not isinstance(error, NoSolutionError):
        return
    suspects = blamed(trial.request, error)
    if isinstance(error, BuildError) and error.release:
        yield from _for_a_build(trials, trial, *error.release, days)
    if added := facts.added_by_search(trial):
        # A line that the search added is worth less than any of the authors', which locked without it.
        lines = [line for name in sorted(added) if (line := facts.line_for(trial, name))]
        for line in [each for each in lines if each in suspects] or lines:
            why = next(change.why for change in trial.plan if change.name == line.name)
            if facts.range_of(line):
                yield (in_place_of(line, "", why),)
            yield (in_place_of(line, None, note("cannot-be-had", line)),)
        return
    yield from earlier_commits(trials, trial, error.packages, days)
    try:
        yield _relaxed(trials, trial, ())
    except NoSolutionError as refusal:
        suspects = blamed(trial.request, refusal)[:_NEAREST_TRIED]
        if isinstance(refusal, UnavailableSourceError) and any(map(_is_remote, suspects[:1])):
            raise  # a repository that is out of reach today may be back tomorrow
        for commit in earlier_commits(trials, trial, refusal.packages, days):
            with suppress(NoSolutionError):
                yield _relaxed(trials, trial, commit)
        for line in suspects:
            if line.name not in ("python", "pip") and names.pypi_name(line.name) not in FAMILY:
                yield (in_place_of(line, None, note("cannot-be-had", line)),)


def _is_remote(line: CondaSpec | PipRequirement) -> bool:
    return isinstance(line, PipRequirement) and bool(line.source) and not isinstance(line.source, LocalSource)


def _for_a_build(
    trials: Trials, trial: Trial, name: str, written: str, days: Sequence[str]
) -> Iterator[ChangePlan]:
    """Yield plans that avoid building this release: another Python, another release, or none at all."""
    name, line = canonicalize_name(name), facts.line_for(trial, canonicalize_name(name))
    if isinstance(line, PipRequirement) and line.url:
        return
    try:
        version = Version(written)
    except InvalidVersion:
        return
    releases, why = facts.published(trials, trial, name), note("does-not-build", f"{name} {version}")
    allowed = settled_pythons(allowed_pythons(trial.request.conda))
    pythons = sorted((minor for minor in allowed if minor >= OLDEST_PYTHON), reverse=True)
    python = facts.python_of(trial) or next(iter(pythons), OLDEST_PYTHON)
    failed = next((each for each in releases if each.version == version), None)
    if failed and facts.is_pinned(trial, name):
        fitting = [minor for minor in pythons if failed.has_wheel(trial.request.target, minor)]
        if failed.is_source_only and failed.day:
            fitting = [minor for minor in pythons if minor == facts.python_of_day(failed.day) < python]
        yield from ((facts.python_line(minor, why),) for minor in fitting[:1])

    others = facts.nearest(releases, version)
    others = [each for each in others if each.has_wheel(trial.request.target, python)] or others[:1]
    within = [each for each in others if each.version in facts.range_of(line)]
    for release in within[:_NEAREST_TRIED]:
        yield (Constraint(name, f"{name}=={release.version}", why),)
    if not line:
        yield from ((Cutoff("", day, note("of-its-time", day)),) for day in days[:1])
        yield (Exclusion(name, name, why),)
        return
    if not within:
        for release in others[:_NEAREST_TRIED]:
            yield (in_place_of(line, str(release.version), why),)
    if name not in FAMILY:
        yield (in_place_of(line, None, why),)


def _relaxed(trials: Trials, trial: Trial, first: ChangePlan) -> ChangePlan:
    """Return `first` and the changes that --relax would then make, so that the manifest locks without it."""
    request = trials.request(extended(trial.plan, first))
    return (*first, *(change for each in trials.relaxations(request) for change in _as_changes(each)))


def _as_changes(relaxation: Relaxation) -> list[Change]:
    """Return the edits of the manifest that do what --relax did."""
    if isinstance(relaxation, DroppedChannel):
        return [NoChannel(relaxation.name, "", note("dropped-channel", relaxation.name))]
    line = relaxation.line
    why = note("cannot-be-had", line)
    match relaxation.kind:
        case Kind.FOREIGN:
            return [in_place_of(line, None, note("foreign", line))]
        case Kind.BUILD_DROPPED | Kind.PATH_DROPPED:
            version = line.version.lstrip("=") if isinstance(line, CondaSpec) else ""
            return [in_place_of(line, version, note("any-build"))]
        case Kind.UNAVAILABLE:
            return [in_place_of(line, None, why)]
        case Kind.TO_PYPI:
            wheel = PipRequirement(names.pypi_name(line.name))
            return [in_place_of(line, None, why), in_place_of(wheel, relaxation.version, why)]
        case Kind.OTHER_BUILD | Kind.OTHER_VERSION:
            is_allowed = facts.range_of(line).contains(
                relaxation.version.removesuffix(".*"), prereleases=True
            )
            return [in_place_of(line, relaxation.version, note("only-this", line) if is_allowed else why)]

"""Get past source packages: those that cannot be built while locking, and those that need a compiler."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.backends.uv.failures import BuildError
from envkit.backends.uv.problem import Metadata
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.resolve.question import SourceFacts
from envkit.resolve.sources import sdists, setup_files
from envkit.targets import tags

_YEARS = timedelta(days=3 * 365)


def real_name(answer: Answer) -> Iterator[Revision]:
    """pip let #egg= be wrong for years, and files of that time rely on it."""
    failure, known = answer.failure, answer.question.sources
    if not isinstance(failure, BuildError) or not (name := failure.real_name):
        return
    if (line := _line_of(failure, answer)) and known.names.get(line.url) != name:
        reason = note("real-name", line.name or line.url, name=name)
        yield _learning(answer, replace(known, names={**known.names, line.url: name}), reason, departs=True)


def old_setuptools(answer: Answer) -> Iterator[Revision]:
    failure, known = answer.failure, answer.question.sources
    if isinstance(failure, BuildError) and failure.lacks_pkg_resources and not known.old_setuptools:
        yield _learning(answer, replace(known, old_setuptools=True), note("build-with-old-setuptools"))


def stated_requirements(answer: Answer) -> Iterator[Revision]:
    """Read what the package says of itself, without running it."""
    failure, known = answer.failure, answer.question.sources
    if not isinstance(failure, BuildError):
        return
    if failure.release:
        is_new = failure.release not in [(each.name, each.version) for each in known.metadata]
        if is_new and (metadata := sdists.recorded_metadata(*failure.release, answer.indexes)):
            others = _other_pinned_extensions(answer, metadata.name) if failure.needs_its_machine else []
            learnt = replace(known, metadata=tuple(dict.fromkeys([*known.metadata, metadata, *others])))
            yield _learning(answer, learnt, note("read-not-built", metadata.name))
    elif (line := _line_of(failure, answer)) and (stated := setup_files.stated_by(line, answer.indexes)):
        name = stated.metadata.name
        # Any other failure is the project's own, and would only come again when it is installed.
        is_expected = failure.needs_its_machine or name in answer.question.request.no_build_isolation
        if is_expected and stated.metadata not in known.metadata:
            learnt = replace(
                known, metadata=(*known.metadata, stated.metadata), names={**known.names, line.url: name}
            )
            reason = note("read-not-built" if stated.is_complete else "requirements-unknown", name)
            yield _learning(answer, learnt, reason, departs=not stated.is_complete)


def _other_pinned_extensions(answer: Answer, name: str) -> list[Metadata]:
    """They come in sets, and each would fail in its turn, after a build of many seconds."""
    pins = {
        line.name: pin
        for line in answer.question.pip
        if line.name != name and line.name.startswith("torch-") and (pin := names.exact_pin(line.specifier))
        if (line.name, pin) not in [(each.name, each.version) for each in answer.question.sources.metadata]
        if not any(r.tags and str(r.public) == pin for r in answer.indexes.releases(line.name))
    }
    found = (sdists.recorded_metadata(other, pin, answer.indexes) for other, pin in pins.items())
    return list(filter(None, found))


def torch_for_a_build(answer: Answer) -> Iterator[Revision]:
    """The last resort, as it may download gigabytes."""
    failure, known = answer.failure, answer.question.sources
    if isinstance(failure, BuildError) and failure.asks_for_torch and not known.may_fetch_torch:
        yield _learning(answer, replace(known, may_fetch_torch=True), note("build-with-torch"))


def earlier_release_with_a_wheel(answer: Answer) -> Iterator[Revision]:
    """It spares the user a compiler, if it is recent and holds nothing else back."""
    question = answer.question
    for package in (package for package in answer.pip_packages if compiled_wheels(package, answer)):
        allowed = SpecifierSet(",".join(line.specifier for line in question.pip if line.name == package.name))
        earlier = [
            release.link.filename
            for release in answer.indexes.releases(package.name)
            if release.tags and release.version < Version(package.version) and release.version in allowed
        ]
        if tags.best_wheel(earlier, question.target, tags.minor_of(answer.python)):
            yield Revision(
                replace(question, wheels_only=question.wheels_only | {package.name}),
                [note("earlier-wheel", package.name, newer=package.version, version="an earlier release")],
                partial(_moves_only, package.name, answer),
                departs=True,
            )


def compiled_wheels(package: Package, answer: Answer) -> list[str]:
    """The wheels of an sdist's release for other platforms or Pythons, which show that it is compiled."""
    as_asked = {*answer.indexes.names("no-binary"), *(line.name for line in answer.question.pip if line.url)}
    if not (package.is_download and package.needs_building) or {package.name, ":all:"} & as_asked:
        return []
    return [
        release.link.filename
        for release in answer.releases_of(package)
        if release.version == Version(package.version) and any(tag.platform != "any" for tag in release.tags)
    ]


def is_years_before(old: date | None, new: date | None) -> bool:
    return bool(old and new and new - old > _YEARS)


def _moves_only(name: str, before: Answer, after: Answer) -> bool:
    if not (before.wheels and after.wheels):
        return False
    versions, held = before.wheels.versions, after.question.wheels_only - before.question.wheels_only
    moved = {
        other for other, version in after.wheels.versions.items() if versions.get(other, version) != version
    }
    return moved <= held and not is_years_before(
        after.wheels.uploaded.get(name), before.wheels.uploaded.get(name)
    )


def _line_of(failure: BuildError, answer: Answer) -> PipRequirement | None:
    """As the manifest has it: uv was perhaps given another name, or the locked commit."""
    place = failure.line and names.repository(failure.line.url)
    return next((line for line in answer.question.pip if names.repository(line.url) == place), None)


def _learning(answer: Answer, known: SourceFacts, reason: Note, departs: bool = False) -> Revision:
    notes = (*known.notes, reason) if departs else known.notes
    return Revision(replace(answer.question, sources=replace(known, notes=notes)), [reason])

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

_LONGEST_STEP_BACK = timedelta(days=3 * 365)


def real_name(answer: Answer) -> Iterator[Revision]:
    """Use a source's own name where its line gives another.

    pip let #egg= be wrong for years, and files of that time rely on it.
    """
    failure, known = answer.failure, answer.question.sources
    if not isinstance(failure, BuildError) or not failure.real_name:
        return
    name, line = failure.real_name, _line_of(failure, answer)
    if line and known.names.get(line.url) != name:
        reason = note("real-name", line.name or line.url, name=name)
        yield _with_facts(
            answer, replace(known, names={**known.names, line.url: name}), reason, is_noted=True
        )


def old_setuptools(answer: Answer) -> Iterator[Revision]:
    """Give builds a setuptools that has pkg_resources, after one failed without it."""
    failure, known = answer.failure, answer.question.sources
    if isinstance(failure, BuildError) and failure.lacks_pkg_resources and not known.old_setuptools:
        yield _with_facts(answer, replace(known, old_setuptools=True), note("build-with-old-setuptools"))


def stated_requirements(answer: Answer) -> Iterator[Revision]:
    """Give uv the requirements that a package's files state, after its build failed to give them."""
    failure, known = answer.failure, answer.question.sources
    if not isinstance(failure, BuildError):
        return
    if failure.release:
        is_new = failure.release not in [(each.name, each.version) for each in known.metadata]
        if is_new and (metadata := sdists.recorded_metadata(*failure.release, answer.indexes)):
            others = _other_pinned_extensions(answer, metadata.name) if failure.needs_its_machine else []
            learnt = replace(known, metadata=tuple(dict.fromkeys([*known.metadata, metadata, *others])))
            yield _with_facts(answer, learnt, note("read-not-built", metadata.name))
    elif (line := _line_of(failure, answer)) and (stated := setup_files.stated_by(line, answer.indexes)):
        name = stated.metadata.name
        # Any other failure is the project's own, and would only come again when it is installed.
        is_expected = failure.needs_its_machine or name in answer.question.request.no_build_isolation
        if is_expected and stated.metadata not in known.metadata:
            learnt = replace(
                known, metadata=(*known.metadata, stated.metadata), names={**known.names, line.url: name}
            )
            reason = note("read-not-built" if stated.is_complete else "requirements-unknown", name)
            yield _with_facts(answer, learnt, reason, is_noted=not stated.is_complete)


def _other_pinned_extensions(answer: Answer, name: str) -> list[Metadata]:
    """Return the recorded metadata of the other `torch-*` sdists that the manifest pins.

    They come in sets, and each would fail in its turn, after a build of many seconds.
    """
    already_read = {(each.name, each.version) for each in answer.question.sources.metadata}
    found = []
    for line in answer.question.pip:
        pin = names.exact_pin(line.specifier)
        if (
            not pin
            or line.name == name
            or not line.name.startswith("torch-")
            or (line.name, pin) in already_read
        ):
            continue
        has_wheel = any(file.tags and str(file.public) == pin for file in answer.indexes.releases(line.name))
        if not has_wheel and (metadata := sdists.recorded_metadata(line.name, pin, answer.indexes)):
            found.append(metadata)
    return found


def torch_for_a_build(answer: Answer) -> Iterator[Revision]:
    """Let a build download the torch that it asks for. This is the last resort, as it may be gigabytes."""
    failure, known = answer.failure, answer.question.sources
    if isinstance(failure, BuildError) and failure.asks_for_torch and not known.may_fetch_torch:
        yield _with_facts(answer, replace(known, may_fetch_torch=True), note("build-with-torch"))


def earlier_release_with_a_wheel(answer: Answer) -> Iterator[Revision]:
    """Spare the user a compiler by taking an earlier wheel, if it is recent and holds nothing else back."""
    question = answer.question
    for package in answer.pip_packages:
        if not compiled_wheels(package, answer):
            continue
        allowed = SpecifierSet(",".join(line.specifier for line in question.pip if line.name == package.name))
        earlier = [
            release.link.filename
            for release in answer.indexes.releases(package.name)
            if release.tags and release.version < Version(package.version) and release.version in allowed
        ]
        if tags.best_wheel(earlier, question.target, tags.minor_of(answer.python)):
            yield Revision(
                question.with_pip_choices(wheels_only=question.for_pip.wheels_only | {package.name}),
                [note("earlier-wheel", package.name, newer=package.version, version="an earlier release")],
                partial(_moves_only, package.name, answer),
                is_noted=True,
                is_judged_at_once=True,
            )


def compiled_wheels(package: Package, answer: Answer) -> list[str]:
    """Return an sdist's wheels for other platforms or Pythons, which show that it is compiled.

    The list is empty if the manifest asks for the source, by URL or with --no-binary.
    """
    is_as_asked = package.name in answer.question.by_url or answer.indexes.is_built_from_source(package.name)
    if not (package.is_download and package.needs_building) or is_as_asked:
        return []
    return [
        release.link.filename
        for release in answer.releases_of(package)
        if release.version == Version(package.version) and any(tag.platform != "any" for tag in release.tags)
    ]


def _is_years_before(old: date | None, new: date | None) -> bool:
    return bool(old and new and new - old > _LONGEST_STEP_BACK)


def _moves_only(name: str, before: Answer, after: Answer) -> bool:
    """Return whether only packages held to wheels changed, and `name` did not go back by years."""
    if not (before.wheels and after.wheels):
        return False
    versions = before.wheels.versions
    held = after.question.for_pip.wheels_only - before.question.for_pip.wheels_only
    moved = {
        other for other, version in after.wheels.versions.items() if versions.get(other, version) != version
    }
    return moved <= held and not _is_years_before(
        after.wheels.uploaded.get(name), before.wheels.uploaded.get(name)
    )


def _line_of(failure: BuildError, answer: Answer) -> PipRequirement | None:
    """Return the failed line as the manifest has it.

    uv may have been given another name, or the locked commit.
    """
    place = failure.line and names.repository(failure.line.url)
    return next((line for line in answer.question.pip if names.repository(line.url) == place), None)


def _with_facts(answer: Answer, known: SourceFacts, reason: Note, is_noted: bool = False) -> Revision:
    """Return a revision with those facts. Its note stays with them, as they outlive this search."""
    notes = (*known.notes, reason) if is_noted else known.notes
    return Revision(replace(answer.question, sources=replace(known, notes=notes)), [reason])

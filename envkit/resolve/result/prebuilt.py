"""Say where each compiled extension came from, and why one was not prebuilt."""

from collections.abc import Iterator

from packaging.version import Version

from envkit.lock.model import Lock
from envkit.net.mirrors import host_of
from envkit.notes import Note, note
from envkit.resolve.answer import Answer
from envkit.resolve.prebuilt.table import prebuilt_table
from envkit.resolve.prebuilt.wanted import is_kept, is_placeholder
from envkit.resolve.releases import final_releases

_OF_A_FILE = ("prebuilt", "prebuilt-earlier", "no-prebuilt", "source-unreachable")


def prebuilt_notes(lock: Lock, answer: Answer) -> Iterator[Note]:
    """Yield the notes on the lock's extensions. A file that the previous lock had keeps the notes it had."""
    prebuilt, previous = answer.question.prebuilt, answer.pins.previous
    for package in lock.of("pip"):
        extension = prebuilt_table().get(package.name)
        if not extension:
            continue
        if previous and is_kept(package, answer.pins):
            yield from (n for n in previous.notes if n.code in _OF_A_FILE and n.subject == package.name)
        else:
            yield from (each for each in prebuilt.notes if each.subject == package.name)
            if package.name in prebuilt.with_wheels:
                yield note("prebuilt", package.name, version=package.version, host=host_of(package.url))
                yield from _later_source(package.name, package.version, answer)
        if not extension.can_be_on(lock.target) and (package.needs_building or is_placeholder(package)):
            yield note("not-for-this-machine", package.name, selector=extension.only_for)
    taken = {spec.name for spec in prebuilt.conda}
    for name, built in answer.of_conda.items():
        if built.name in taken and lock.find(built.name, "conda"):
            yield note("prebuilt-by-conda", name, version=built.version)
            yield from _later_source(name, built.version, answer)


def _later_source(name: str, version: str, answer: Answer) -> Iterator[Note]:
    """Yield a note if the prebuilt release is taken in place of a later one that PyPI has as source."""
    limit, allowed = answer.question.options.exclude_newer, answer.allowed(name)
    later = [
        release.version
        for release in final_releases(answer.indexes.on_default(name))
        if release.version > Version(version) and release.version in allowed
        if release.is_source_only and (not limit or release.day <= limit)
        if not answer.question.cooldown.holds(name, release.version, release.uploaded)
    ]
    if later:
        yield note("prebuilt-earlier", name, newer=str(later[-1]))

"""Keep a package that the user named from being left years behind so that an indirect one can be new."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.backends.indexes import Release
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.targets import tags
from envkit.targets.facts import FAMILY

YEAR = timedelta(days=365)


def named_packages_come_first(answer: Answer) -> Iterator[Revision]:
    """Ask for a later release of each named package that is over a year behind.

    uv would sooner take an old release of one package than change another that it decided earlier.
    """
    question, kept = answer.question, answer.pins.wheel_versions()
    for package in answer.pip_packages:
        if kept.get(package.name) != package.version and later_releases(package, answer, YEAR):
            floor = PipRequirement(package.name, f">{package.version}", is_constraint=True)
            other = replace(question, pip=(*question.pip, floor))
            yield Revision(other, [note("named-comes-first", floor)], partial(_costs_nothing_named, answer))


def later_releases(package: Package, answer: Answer, gap: timedelta) -> list[Release]:
    """Return the files of a named package that its line allows and that came at least `gap` later.

    If the package's own date is unknown, every later version counts.
    """
    question, uploaded = answer.question, answer.uploaded
    lines = [line for line in question.pip if line.name == package.name]
    allowed = SpecifierSet(",".join(line.specifier for line in lines))
    is_open = not names.exact_pin(str(allowed)) and not any(line.url for line in lines)
    day = uploaded.get(package.name)
    # Only one that is old beside the others is worth a request for its page.
    is_old = not day or max(uploaded.values()) - day > gap
    is_named = package.name in answer.named and package.name not in FAMILY
    if not (is_named and package.is_download and is_open and is_old):
        return []
    first = (day + gap).isoformat() if day else ""
    last = question.options.exclude_newer or date.max.isoformat()
    return [
        release
        for release in answer.releases_of(package)
        if release.version > Version(package.version) and allowed.contains(release.version, prereleases=False)
        if first <= release.link.uploaded[:10] <= last and not release.link.yanked
        if tags.admits_python(release.link.requires_python, answer.python)
    ]


def _costs_nothing_named(before: Answer, after: Answer) -> bool:
    """Return whether torch and the named packages did not go back, and nothing more needs building."""
    if after.failure:
        return False
    versions = before.versions
    built = {package.name for package in before.pip_packages if package.needs_building}
    guarded = (before.named | set(FAMILY)) & versions.keys() & after.versions.keys()
    has_gone_back = any(Version(after.versions[name]) < Version(versions[name]) for name in guarded)
    return not has_gone_back and all(p.name in built for p in after.pip_packages if p.needs_building)

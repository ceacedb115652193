"""Keep a package that the user named from being left years behind so that another can be new."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

from packaging.version import Version

from envkit.backends.indexes import IndexFile
from envkit.backends.wheel_metadata import MetadataReader
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.manifest.model import PipRequirement
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.failure.old_source import OldSourceError
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.rules.offers import YEAR, gone_back, lost_wheels
from envkit.resolve.wheels import requirements_of
from envkit.targets import tags
from envkit.targets.facts import FAMILY


def named_packages_come_first(answer: Answer) -> Iterator[Revision]:
    """Ask for a later release of each named package that is over a year behind.

    uv would sooner take an old release of one package than change another that it decided earlier.
    """
    question, kept = answer.question, answer.pins.wheel_versions()
    for package in answer.pip_packages:
        is_kept = kept.get(package.name, "").partition("+")[0] == package.version.partition("+")[0]
        if not is_kept and later_releases(package, answer, YEAR):
            floor = PipRequirement(package.name, f">{Version(package.version).public}", is_constraint=True)
            search = replace(question.torch_search, may_widen=False)
            other = replace(question, pip=(*question.pip, floor), torch_search=search)
            other = other.with_pip_choices(first=(*question.for_pip.first, package.name))
            keep = partial(_costs_less_than_it_gains, package.name, answer)
            yield Revision(other, [note("named-comes-first", floor)], keep)


def no_slide_to_an_old_source(answer: Answer) -> Iterator[Revision]:
    """Ask for a wheel of a named package that would be compiled from a years-old release, or else refuse.

    uv ends there when every later release conflicts with the manifest: the old one is too old to object.
    A release that a line, another package or an earlier lock asks for is left alone.
    """
    question, kept = answer.question, answer.pins.wheel_versions()
    for package in answer.pip_packages:
        wheels = _compiled_years_later(package, answer)
        if not wheels or kept.get(package.name) == package.version:
            continue
        floor = PipRequirement(package.name, f">{package.version}", is_constraint=True)
        other = replace(question, pip=(*question.pip, floor))
        other = other.with_pip_choices(wheels_only=question.for_pip.wheels_only | {package.name})
        yield Revision(other, [note("wheel-comes-first", floor)], if_it_solves)
        newest = max(wheels, key=lambda wheel: wheel.version)
        raise OldSourceError(
            package, answer.uploaded[package.name], newest, lines_against(newest, answer), answer.versions
        )


def _compiled_years_later(package: Package, answer: Answer) -> list[IndexFile]:
    """Return an sdist's compiled wheels for the target that came years later, and that every bound allows."""
    question = answer.question
    is_source_asked_for = answer.indexes.is_built_from_source(package.name)
    if not package.needs_building or is_source_asked_for or package.name not in answer.uploaded:
        return []
    bounds = [dict(other.depends).get(package.name, "") for other in answer.pip_packages]
    bounds += [line.specifier for line in question.request.overrides if line.name == package.name]
    bounds += [cap.specifier for cap in answer.caps if cap.name == package.name]
    return [
        file
        for file in later_releases(package, answer, 2 * YEAR)
        if any(tag.platform != "any" for tag in file.tags)
        if tags.best_wheel([file.link.filename], question.target, tags.minor_of(answer.python))
        if not any(names.rules_out(bound, str(file.version)) for bound in bounds)
    ]


def lines_against(wheel: IndexFile, answer: Answer) -> dict[PipRequirement, str]:
    """Return each of the manifest's lines that holds a package outside a wheel's range, with that range."""
    question = answer.question
    lines = {line.name: line for line in (*question.pip, *question.family) if line.specifier}
    metadata = MetadataReader(answer.indexes.session).read(wheel.link)
    required = requirements_of(metadata, tags.marker_environment(question.target, answer.python))
    return {
        lines[name]: f"{name}{bound}"
        for name, bound in required.items()
        if name in lines and name in answer.versions
        if not bound.contains(answer.versions[name], prereleases=True)
    }


def later_releases(package: Package, answer: Answer, gap: timedelta) -> list[IndexFile]:
    """Return the files of a named package that its line allows and that came at least `gap` later.

    If the package's own date is unknown, every later version counts.
    """
    question, uploaded = answer.question, answer.uploaded
    if package.name not in answer.direct or package.name in FAMILY or not package.is_download:
        return []
    lines = [line for line in question.pip if line.name == package.name]
    allowed = answer.asked_range(package.name)
    is_open = not names.exact_pin(str(allowed)) and not any(line.url for line in lines)
    day = uploaded.get(package.name)
    # Only one that is old beside the others is worth a request for its page.
    is_old = not day or max(uploaded.values()) - day > gap
    is_prebuilt = package.name in question.prebuilt.with_wheels  # it has a note of its own
    if is_prebuilt or not (is_open and is_old):
        return []
    first = (day + gap).isoformat() if day else ""
    last = question.options.exclude_newer or date.max.isoformat()
    return [
        release
        for release in answer.releases_of(package)
        if release.version > Version(package.version) and allowed.contains(release.version, prereleases=False)
        if first <= release.link.uploaded[:10] <= last and not release.link.yanked
        if not question.cooldown.holds(package.name, release.version, release.link.uploaded)
        if tags.admits_python(release.link.requires_python, answer.python)
    ]


def _costs_less_than_it_gains(name: str, before: Answer, after: Answer) -> bool:
    """Return whether the package came further forward than torch or any other of the user's went back.

    None of those may lose over a year, or its wheel.
    """
    if after.failure or lost_wheels(before, after) & before.direct:
        return False
    losers = gone_back(before, after) & {*before.direct, *FAMILY}
    if after.question.prebuilt.instead_of and not before.question.prebuilt.instead_of:
        losers -= set(FAMILY)  # the extensions took torch back
    dated = before.uploaded.keys() & after.uploaded.keys()
    losers -= set(FAMILY) - dated  # the PyTorch index gives no day of release
    if not losers:
        return True
    if not {name, *losers} <= dated:
        return False
    loss = max(before.uploaded[each] - after.uploaded[each] for each in losers)
    return loss <= min(YEAR, after.uploaded[name] - before.uploaded[name])

"""Keep to the bound that one locked package states on another only under an extra.

Such a package uses the other whenever it finds it, whether or not the extra was asked for.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit.lock.model import Package
from envkit.manifest.model import PipRequirement
from envkit.notes import note
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap
from envkit.resolve.rules.offers import YEAR, is_free_of_cost, lost_wheels, sacrificed, with_cap, with_warning
from envkit.resolve.wheels import contests_any, requirements_by_extra
from envkit.targets import tags
from envkit.targets.facts import FAMILY

_FOR_DEVELOPERS = re.compile(
    r"test|dev|doc|lint|typing|mypy|quality|bench|example|^ci$|style|check|^min|strict"
)
_DEVELOPERS_TOOLS = ("black", "flake8", "isort", "mypy", "pylint", "pyright", "pytest", "ruff")
"""No package uses these when it finds them, though some have an extra of that name."""

Extras = Mapping[str, Mapping[str, SpecifierSet]]
"""For each extra of a package, the range that it requires of each other package."""


def bounds_under_extras(answer: Answer) -> Iterator[Revision]:
    """Move either of two packages, where one rules out the other's version under every extra that counts."""
    question, wheels, versions = answer.question, answer.wheels, answer.versions
    if not wheels:
        return
    environment = tags.marker_environment(question.target, answer.python)
    for package in answer.pip_packages:
        metadata = wheels.metadata.get(package.name)
        if not metadata or question.is_overridden(package.name) or not contests_any(metadata, versions):
            continue
        # An indirect package is heeded only where it names an extra after a package that matters to the user.
        only = None if package.name in answer.direct else {"torch", "pytorch", *answer.direct}
        extras = requirements_by_extra(metadata, environment, only)
        for other in sorted({name for stated in extras.values() for name in stated} & versions.keys()):
            is_ahead_on_purpose = other in FAMILY and question.channel != "stable"
            if (
                other in (package.name, *_DEVELOPERS_TOOLS)
                or is_ahead_on_purpose
                or question.is_overridden(other)
            ):
                continue
            bounds = _bounds_that_count(extras, package, other, answer)
            is_met = any(bound.contains(versions[other], prereleases=True) for bound in bounds.values())
            if bounds and not is_met:
                first_extra = next(iter(bounds))
                yield from _ways_to_meet(answer, package, other, first_extra, bounds[first_extra])


def _bounds_that_count(
    extras: Extras, package: Package, other: str, answer: Answer
) -> dict[str, SpecifierSet]:
    """Return the bounds on the other package, by extra, of which one must be met.

    An extra that is named after it decides alone. Without one, the extras for users count, where the user
    asked for the package and seems to use the extra.
    """
    bounds = {extra: stated[other] for extra, stated in extras.items() if other in stated}
    own_names = ("torch", "pytorch") if other == "torch" else (other,)
    if own := {extra: bound for extra, bound in bounds.items() if extra in own_names}:
        return own
    # A package that always requires the other has stated its range there.
    if package.name not in answer.direct or other in dict(package.depends):
        return {}
    if len(bounds) > 1:
        bounds.pop("all", None)  # it repeats the others, those for developers too
    return {
        extra: bound
        for extra, bound in bounds.items()
        if not _FOR_DEVELOPERS.search(extra) and _is_in_use(extras[extra], package, other, answer)
    }


def _is_in_use(stated: Mapping[str, SpecifierSet], package: Package, other: str, answer: Answer) -> bool:
    """Return whether enough of an extra's packages are locked to show that its feature is meant.

    An extra for JAX that also bounds SciPy says nothing about an environment without JAX.
    """
    own = stated.keys() - dict(package.depends).keys() - {package.name}
    locked = own & answer.versions.keys()
    if other in answer.direct:
        return other == "torch" or 2 * len(locked) >= len(own)
    return other == "torch" or locked == own


def _ways_to_meet(
    answer: Answer, package: Package, other: str, extra: str, bound: SpecifierSet
) -> Iterator[Revision]:
    """Offer to find a release whose bound the other package meets, or to move that one into the bound."""
    version = answer.versions[other]
    cap = Cap(other, str(bound), "bound-under-extra", package.label)
    previous = answer.pins.previous
    was_warned_of = previous is not None and cap.unmet in previous.notes
    if not was_warned_of and answer.pins.has_all({package.name: package.version, other: version}):
        return  # the team has been running this pair, which outranks a guess from an extra
    if other != "torch" and other not in answer.direct:
        # What other packages require of it outranks an extra that nobody asked for.
        yield with_cap(answer, cap, partial(is_free_of_cost, answer))
        return
    # One that is below the bound is held there by something. One that is above it is merely the newest, and
    # an earlier release of the package would admit it only for not having heard of it.
    if _is_below(version, bound):
        with_extra = PipRequirement(package.name, extras=(extra,))
        same_other = PipRequirement(other, f"=={Version(version).public}", is_constraint=True)
        yield Revision(
            answer.question.with_pip_choices(probe=(with_extra, same_other)),
            [note("probing", with_extra, other=other)],
            partial(_spares_the_rest, answer, package.name),
            once=True,
            is_judged_at_once=True,
        )
    yield with_cap(
        answer, cap, if_it_solves if other == "torch" else partial(_spares_the_rest, answer, other)
    )
    yield with_warning(answer, cap.unmet)


def _spares_the_rest(before: Answer, moving: str, after: Answer) -> bool:
    """Return whether it solves, `moving` keeps its wheel, and no other package of the user's loses a year."""
    if after.failure or moving in lost_wheels(before, after):
        return False
    return sacrificed(before, after, YEAR) <= {moving}


def _is_below(version: str, bound: SpecifierSet) -> bool:
    floors = [clause.version for clause in bound if clause.operator in (">", ">=", "==", "~=")]
    return any(Version(floor.removesuffix(".*")) > Version(version) for floor in floors)


def release_found_by_a_probe(answer: Answer) -> Iterator[Revision]:
    """Turn a probe's result into a cap, which keeps the release and not the extra's other requirements."""
    question, versions = answer.question, answer.versions
    if question.for_pip.probe:
        name, other = (line.name for line in question.for_pip.probe)
        cap = Cap(
            name,
            f"<={Version(versions[name]).public}",
            "later-need-other-torch",
            f"{other} {versions.get(other)}",
        )
        yield Revision(question.with_pip_choices(probe=()).capped(cap), [cap.note])

"""Cap NumPy and setuptools for wheels that need an older one than their metadata admits."""

import re
from collections.abc import Iterator
from datetime import date

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from envkit import breakages, parallel
from envkit.lock.model import Package
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision
from envkit.resolve.question import Cap
from envkit.resolve.rules.examining import examine, is_compiled, is_third_party_wheel
from envkit.resolve.rules.offers import with_cap, with_warning
from envkit.targets.facts import FAMILY

_NUMPY_2_HEADERS = date(2024, 3, 30)
"""The day of its first release candidate. Nothing earlier can have been built for it."""
_REBUILT_FOR_NUMPY_2 = date(2025, 1, 1)
_NUMPY_2 = breakages.named("numpy-2-abi")
_PKG_RESOURCES = breakages.named("pkg-resources")
# Python 3.12 stopped bringing setuptools, so a year later those who imported it had to say so.
_DECLARING_SETUPTOOLS = date(2024, 10, 1)
_RID_OF_PKG_RESOURCES = date(2026, 6, 1)


def wheels_built_for_numpy_1(answer: Answer) -> Iterator[Revision]:
    """Hold NumPy below 2 for a wheel that was compiled against NumPy 1."""
    for package in numpy_1_suspects(answer):
        day = answer.uploaded.get(package.name)
        if (day and day < _NUMPY_2_HEADERS) or examine(package, answer).is_for_numpy_1:
            cap = Cap("numpy", _NUMPY_2.bound, "built-for-numpy-1", package.label)
            yield with_cap(answer, cap)
            yield with_warning(answer, cap.unmet)


def numpy_1_suspects(answer: Answer) -> list[Package]:
    """Return the wheels that may have been compiled against NumPy 1, if the answer has a later NumPy."""
    if Version(answer.versions.get("numpy", "1")).major < 2 or answer.question.is_overridden("numpy"):
        return []
    return [package for package in answer.pip_packages if _may_be_for_numpy_1(package, answer)]


def _may_be_for_numpy_1(package: Package, answer: Answer) -> bool:
    """Rule a wheel in or out by its date and its release's other files, without downloading it."""
    if not (is_compiled(package) and "numpy" in dict(package.depends)) or package.name in FAMILY:
        return False
    day = answer.uploaded.get(package.name)
    if day and not _NUMPY_2_HEADERS <= day < _REBUILT_FOR_NUMPY_2:
        return day < _NUMPY_2_HEADERS
    # Python 3.13 has only NumPy 2, so a release with wheels for it has been rebuilt.
    releases = (r for r in answer.releases_of(package) if r.version == Version(package.version))
    if any(re.fullmatch(r"cp3(1[3-9]|[2-9]\d)", tag.abi) for release in releases for tag in release.tags):
        return False
    return is_third_party_wheel(package, answer)


def wheels_that_import_pkg_resources(answer: Answer) -> Iterator[Revision]:
    """Add a setuptools that still has pkg_resources, for a wheel that imports it."""
    suspects = pkg_resources_suspects(answer)
    contents = parallel.each(lambda package: examine(package, answer), suspects)
    importers = [p for p, found in zip(suspects, contents, strict=True) if found.imports_pkg_resources]
    if importers:
        cap = Cap(
            "setuptools",
            _PKG_RESOURCES.bound,
            "imports-pkg-resources",
            importers[0].label,
            is_requirement=True,
        )
        yield with_cap(answer, cap)
        yield with_warning(answer, cap.unmet)


def pkg_resources_suspects(answer: Answer) -> list[Package]:
    """Return the wheels that may import pkg_resources, if the answer has no setuptools that supplies it."""
    question, setuptools = answer.question, answer.versions.get("setuptools")
    is_supplied = setuptools and SpecifierSet(_PKG_RESOURCES.bound).contains(setuptools, prereleases=True)
    if is_supplied or question.is_excluded("setuptools") or question.is_overridden("setuptools"):
        return []
    return [package for package in answer.pip_packages if _may_import_pkg_resources(package, answer)]


def _may_import_pkg_resources(package: Package, answer: Answer) -> bool:
    """Pick wheels by their age, so that a lock downloads few. One of unknown age is always picked."""
    is_likely = package.name in answer.direct or "setuptools" in dict(package.depends)
    cutoff = _RID_OF_PKG_RESOURCES if is_likely else _DECLARING_SETUPTOOLS
    metadata = answer.wheels.metadata.get(package.name) if answer.wheels else None
    if package.name in answer.uploaded:
        is_old = answer.uploaded[package.name] < cutoff
    else:
        is_old = not (metadata and metadata.built) or metadata.built < cutoff.isoformat()
    return is_old and package.name != "setuptools" and is_third_party_wheel(package, answer)

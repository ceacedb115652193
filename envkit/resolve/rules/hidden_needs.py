"""Wheels that need an older NumPy or setuptools than their metadata admits."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from packaging.version import Version

from envkit import parallel
from envkit.lock.model import Package
from envkit.manifest import names
from envkit.resolve.answer import Answer
from envkit.resolve.loop import Revision, if_it_solves
from envkit.resolve.question import Cap
from envkit.resolve.sources.wheel_contents import LARGEST, contents_of
from envkit.targets.facts import FAMILY

_NUMPY_2_HEADERS = date(2024, 3, 30)
"""The day of its first release candidate. Nothing earlier can have been built for it."""
_REBUILT_FOR_NUMPY_2 = date(2025, 1, 1)
_WITHOUT_PKG_RESOURCES = "82"
# Python 3.12 stopped bringing setuptools, so a year later those who imported it had to say so.
_DECLARING_SETUPTOOLS = date(2024, 10, 1)
_RID_OF_PKG_RESOURCES = date(2026, 6, 1)


def capping(answer: Answer, cap: Cap) -> Revision:
    return Revision(answer.question.capped(cap), [cap.note], if_it_solves)


def is_compiled(package: Package) -> bool:
    return not package.needs_building and not package.filename.endswith("-any.whl")


def can_examine(package: Package, answer: Answer) -> bool:
    """Where the index gives no size, the family and NVIDIA's libraries are what would be too large."""
    is_huge = package.name in FAMILY or names.matches_any(package.name, names.known("cuda_only"))
    size = answer.wheels.sizes.get(package.sha256, 0) if answer.wheels else 0
    is_routed = answer.route and package.filename in answer.route.listed
    return package.is_download and not (package.needs_building or is_huge or is_routed) and size <= LARGEST


def wheels_built_for_numpy_1(answer: Answer) -> Iterator[Revision]:
    question = answer.question
    if Version(answer.versions.get("numpy", "1")).major < 2 or question.is_overridden("numpy"):
        return
    for package in answer.pip_packages:
        is_suspect = is_compiled(package) and "numpy" in dict(package.depends) and package.name not in FAMILY
        if (
            is_suspect
            and ("numpy", package.name) not in question.examined
            and _is_for_numpy_1(package, answer)
        ):
            cap = Cap("numpy", "<2", "built-for-numpy-1", package.label)
            yield capping(answer, cap)
            yield Revision(question.having_examined("numpy", package.name), [cap.unmet], departs=True)


def _is_for_numpy_1(package: Package, answer: Answer) -> bool:
    day = answer.wheels.uploaded.get(package.name) if answer.wheels else None
    if day and not _NUMPY_2_HEADERS <= day < _REBUILT_FOR_NUMPY_2:
        return day < _NUMPY_2_HEADERS
    # Python 3.13 has only NumPy 2, so a release with wheels for it has been rebuilt.
    releases = (r for r in answer.indexes.releases(package.name) if r.version == Version(package.version))
    if any(re.fullmatch(r"cp3(1[3-9]|[2-9]\d)", tag.abi) for release in releases for tag in release.tags):
        return False
    return can_examine(package, answer) and contents_of(answer.indexes.session, package).is_for_numpy_1


def wheels_that_import_pkg_resources(answer: Answer) -> Iterator[Revision]:
    question, setuptools = answer.question, answer.versions.get("setuptools")
    has_it = setuptools and Version(setuptools) < Version(_WITHOUT_PKG_RESOURCES)
    is_excluded = any(package.name == "setuptools" for package in question.request.exclude)
    is_settled = question.is_overridden("setuptools") or ("pkg_resources", "") in question.examined
    if has_it or is_excluded or is_settled:
        return
    suspects = [package for package in answer.pip_packages if _may_import_pkg_resources(package, answer)]
    contents = parallel.each(lambda package: contents_of(answer.indexes.session, package), suspects)
    if package := next(
        (p for p, found in zip(suspects, contents, strict=True) if found.imports_pkg_resources), None
    ):
        cap = Cap("setuptools", f"<{_WITHOUT_PKG_RESOURCES}", "imports-pkg-resources", package.label)
        needing = replace(question.capped(cap), undeclared=(*question.undeclared, "setuptools"))
        yield Revision(needing, [cap.note], if_it_solves)
        yield Revision(question.having_examined("pkg_resources", ""), [cap.unmet], departs=True)


def _may_import_pkg_resources(package: Package, answer: Answer) -> bool:
    """Few enough that fetching them does not slow a lock."""
    day = answer.wheels.uploaded.get(package.name) if answer.wheels else None
    is_likely = package.name in answer.named or "setuptools" in dict(package.depends)
    if package.name == "setuptools" or not can_examine(package, answer):
        return False
    if day is None:
        return is_likely and not is_compiled(package)
    return day < (_RID_OF_PKG_RESOURCES if is_likely else _DECLARING_SETUPTOOLS)

"""Decide which wheels the rules may download and look inside."""

from envkit.lock.model import Package
from envkit.manifest import names
from envkit.resolve.answer import Answer
from envkit.resolve.sources.wheel_contents import Contents, contents_of
from envkit.targets.facts import FAMILY

_LARGEST_EXAMINED = 60_000_000


def is_compiled(package: Package) -> bool:
    """Return whether the package is a wheel for one platform."""
    return not package.needs_building and not package.filename.endswith("-any.whl")


def is_third_party_wheel(package: Package, answer: Answer) -> bool:
    """Return whether the package is a wheel, other than the torch family's, its index's or NVIDIA's."""
    comes_with_torch = package.name in FAMILY or names.matches_any(package.name, names.known("cuda_only"))
    is_routed = package.filename in answer.routed_files
    return not (package.needs_building or comes_with_torch or is_routed)


def is_too_large(package: Package, answer: Answer) -> bool:
    """Return whether the wheel is too large to download for a lock, which may be for another machine."""
    return bool(answer.wheels and answer.wheels.sizes.get(package.sha256, 0) > _LARGEST_EXAMINED)


def examine(package: Package, answer: Answer) -> Contents:
    """Return what a wheel's code needs, or no needs if it is too large, which the lock then notes."""
    return Contents() if is_too_large(package, answer) else contents_of(answer.indexes, package)

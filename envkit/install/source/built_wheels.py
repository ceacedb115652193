"""Cache the wheels that are built from source, each under a hash of what its build depended on."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from envkit import cache_layout, progress
from envkit.files import discard, staged_folder
from envkit.install.cache import listing
from envkit.install.source import build_variables, trees
from envkit.install.source.builds import starts_isolated
from envkit.lock.model import Lock, Package
from envkit.net.session import Session
from envkit.targets import facts

_LISTING = "listing"
_VARIABLES = "variables.json"
"""The manifest's value, or null, for each variable that the build may have read."""


class _Scope(Enum):
    """How much of its environment a built wheel depends on, and so which other locks can use it."""

    ISOLATED = auto()
    TORCH = auto()
    ENVIRONMENT = auto()


def find(session: Session, package: Package, lock: Lock) -> Path | None:
    """Return a wheel from an earlier build of the package that suits this lock, if there is one."""
    for scope in _Scope:
        if scope is _Scope.ISOLATED and not starts_isolated(lock, package):
            continue
        folder = _wheel_folder(session, package, lock, scope)
        wheel = next(folder.glob("*.whl"), None)
        if not wheel:
            continue
        known = listing.read(folder / _LISTING)
        if not known or not listing.if_intact(folder, known):
            progress.warn(f"{wheel.name} is corrupt in the cache, so it is discarded")
            discard(folder)
        elif _has_same_variables(folder, lock):
            os.utime(folder)  # tells `clean` when it was last used
            return wheel
    return None


def store(
    session: Session, package: Package, lock: Lock, wheel: Path, is_isolated: bool, variables: Iterable[str]
) -> Path:
    """Cache a wheel that has just been built, and return its path there. Its build read `variables`."""
    folder = _wheel_folder(session, package, lock, _scope_of(lock, package, wheel, is_isolated))
    return _copy_in(wheel, folder, lock, variables)


def keep(session: Session, package: Package, lock: Lock, wheel: Path) -> None:
    """Cache a wheel that was built elsewhere, for this very lock alone."""
    _copy_in(wheel, _wheel_folder(session, package, lock, _Scope.ENVIRONMENT), lock, ())


def _copy_in(wheel: Path, folder: Path, lock: Lock, variables: Iterable[str]) -> Path:
    """Copy a wheel into its folder in the cache, unless one that suits is there, and return its path."""
    if not any(folder.glob("*.whl")) or not _has_same_variables(folder, lock):
        discard(folder)
    with staged_folder(folder) as temporary:
        shutil.copyfile(wheel, temporary / wheel.name)
        (temporary / _VARIABLES).write_text(
            json.dumps({name: lock.variables.get(name) for name in variables})
        )
        listing.write(temporary / _LISTING, listing.take(temporary, listing.paths_in(temporary)))
    return next(folder.glob("*.whl"))


def _has_same_variables(folder: Path, lock: Lock) -> bool:
    """Return whether the lock sets the variables that the cached build read as they were set then."""
    record = folder / _VARIABLES
    then = json.loads(record.read_bytes()) if record.exists() else {}
    return all(lock.variables.get(name) == value for name, value in then.items())


def _scope_of(lock: Lock, package: Package, wheel: Path, is_isolated: bool) -> _Scope:
    """Return how much of the environment a wheel that has just been built depends on."""
    if is_isolated:
        return _Scope.ISOLATED
    if package.name in lock.torch_extensions or wheel.name.endswith("-none-any.whl"):
        return _Scope.TORCH
    return _Scope.ENVIRONMENT


def _wheel_folder(session: Session, package: Package, lock: Lock, scope: _Scope) -> Path:
    """Return the cache's folder for the wheel. Its name is a hash of everything that affects the build."""
    key = [package.sha256, trees.subdirectory(package), lock.target.platform]
    if scope is _Scope.TORCH:
        key += _binary_interface(lock)
    else:
        key += [lock.python, lock.digest if scope is _Scope.ENVIRONMENT else ""]
    if scope is not _Scope.ISOLATED:
        key += [f"{name}={value}" for name, value in sorted(build_variables.for_gpus(lock).items())]
    return session.cache / cache_layout.BUILT_WHEELS / hashlib.sha256(" ".join(key).encode()).hexdigest()[:32]


def _binary_interface(lock: Lock) -> list[str]:
    """Return what an extension is compiled against: torch's very file, Python, NumPy and the system."""
    torch, python, numpy = lock.family().get("torch"), lock.find("python", "conda"), lock.find("numpy")
    return [
        torch.sha256 if torch else "",
        facts.series(lock.python) + ("t" if python and python.build.endswith("t") else ""),
        # Code that was built beside NumPy 2, or without NumPy, runs beside any.
        "numpy 1" if numpy and numpy.version.startswith("1.") else "",
        lock.target.glibc or lock.target.macos or "",
    ]

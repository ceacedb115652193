"""Build the wheels of a lock's source packages, so that a pack installs with no network and no tools."""

import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from packaging.utils import parse_wheel_filename
from packaging.version import Version

from envkit import progress
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.install.layout import python_in
from envkit.install.linking.wheel import check_archive
from envkit.install.scratch import scratch_environment
from envkit.install.source import compilers
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder, CannotBuildError, starts_isolated
from envkit.install.source.trees import local_path
from envkit.lock.model import Lock, Package
from envkit.net.session import Session
from envkit.net.store import HashMismatchError
from envkit.targets import host
from envkit.targets.target import Target
from envkit.workspace.target_choice import shortfalls_here


class Builds(NamedTuple):
    """The outcome for each source package, by its name."""

    wheels: dict[str, Path]
    failures: dict[str, EnvkitError]


def build_wheels(session: Session, lock: Lock, manifest: Path, scratch: Path) -> Builds:
    """Find or build a wheel of each source package. New wheels of local packages are put in `scratch`."""
    builds = Builds({}, {})
    waiting = []
    for package in sources.of(lock):
        if package.editable:
            progress.warn(f"{package.name} is editable here, but a pack installs it as it is now")
        if ready := _ready_wheel(session, package, lock, manifest.parent):
            builds.wheels[package.name] = ready
        else:
            waiting.append(package)
    if waiting:
        machine = host.probe()
        if machine.platform == lock.target.platform and not shortfalls_here(lock, machine, with_gpu=False):
            _build_natively(session, lock, manifest, waiting, scratch, builds)
        else:
            builder = _own_python_builder(session, lock, manifest.parent, machine.platform, scratch / "venv")
            for package in waiting:
                with _recording_failure(package, builds):
                    builds.wheels[package.name] = _build_pure(builder, package, scratch, lock.target.platform)
    for name, wheel in builds.wheels.items():
        check_archive(name, wheel)
        _warn_of_newer_glibc(name, wheel, lock.target)
    return builds


def _ready_wheel(session: Session, package: Package, lock: Lock, root: Path) -> Path | None:
    """Return the package's wheel if it needs no build: a local wheel, or one from the cache."""
    if package.is_local and not package.needs_building:
        return local_path(package, root)
    return sources.cached_wheel(session, package, lock)


@contextmanager
def _recording_failure(package: Package, builds: Builds) -> Iterator[None]:
    """Record a failure of the package's build, and go on. Bad input and network faults are raised."""
    try:
        yield
    except (InputError, NetworkError, HashMismatchError):
        raise
    except EnvkitError as error:
        builds.failures[package.name] = error


def _build_natively(
    session: Session, lock: Lock, manifest: Path, packages: list[Package], scratch: Path, builds: Builds
) -> None:
    """Build the packages in order, in an environment of the rest of the lock: a build may need torch."""
    published = tuple(package for package in lock.packages if not sources.is_source(package))
    with scratch_environment(session, replace(lock, packages=published), manifest) as environment:
        builder = Builder(session, lock, environment.prefix, manifest.parent)
        python = python_in(environment.prefix)
        wheels.install(session, builds.wheels.values(), python)
        for package in packages:
            with _recording_failure(package, builds):
                compilers.require(lock, [package])
                wheel = _build(builder, package, scratch)
                wheels.install(session, [wheel], python)
                builds.wheels[package.name] = wheel


def _own_python_builder(session: Session, lock: Lock, root: Path, platform: str, venv: Path) -> Builder:
    """Return a builder that uses envkit's own Python, for a target that cannot run on this machine."""
    # The cache files these wheels under this machine's platform, so the target's own builds never take them.
    local_lock = replace(lock, target=replace(lock.target, platform=platform), packages=(), build_tools=())
    if sys.platform == "win32":  # there, a venv's python.exe is not where a conda prefix has it
        return Builder(session, local_lock, Path(sys.base_prefix), root)
    wheels.make_venv(session, venv)
    return Builder(session, local_lock, venv, root)


def _build(builder: Builder, package: Package, scratch: Path) -> Path:
    """Build an ordinary wheel of the package, even if it is editable."""
    if package.is_local:
        wheel = sources.local_wheel(builder, package, scratch / "built" / package.name)
        # A local project without a setup.py may have no code on purpose, and only list dependencies.
        must_have_code = (local_path(package, builder.root) / "setup.py").exists()
    else:
        wheel = sources.built_wheel(builder, replace(package, editable=False))
        must_have_code = True
    if package.editable and must_have_code and _has_only_metadata(wheel):
        raise EnvkitError(
            f"{package.name} works only as an editable package",
            "Its wheel holds no code, as happens when find_packages() finds no folder with an __init__.py.",
            "Add the missing __init__.py files, or list its packages in setup.py.",
        )
    return wheel


def _has_only_metadata(wheel: Path) -> bool:
    with zipfile.ZipFile(wheel) as archive:
        return all(name.partition("/")[0].endswith(".dist-info") for name in archive.namelist())


def _build_pure(builder: Builder, package: Package, scratch: Path, platform: str) -> Path:
    """Build a wheel for another platform, which is possible only for pure Python that builds in isolation."""
    if not starts_isolated(builder.lock, package):
        why = "It builds against the environment's own packages."
    else:
        try:
            wheel = _build(builder, package, scratch)
        except CannotBuildError:
            if package.name not in builder.lock.compilers:
                raise
            why = "It has code to compile."
        else:
            _, _, _, tags = parse_wheel_filename(wheel.name)
            if "py3-none-any" in map(str, tags):
                return wheel
            why = f"Built here, it gives {wheel.name}."
    hint = f"Write the pack on a {platform} machine that can run the target."
    raise EnvkitError(f"{package.name} cannot be built for {platform} on this machine", why, hint)


def _warn_of_newer_glibc(name: str, wheel: Path, target: Target) -> None:
    """Warn if the wheel was compiled against a newer glibc than the oldest that the target allows."""
    if not target.glibc:
        return
    with zipfile.ZipFile(wheel) as archive:
        libraries = [member for member in archive.namelist() if re.search(r"\.so(\.\d+)*$", member)]
        symbols = {v for each in libraries for v in re.findall(rb"\0GLIBC_(2\.\d+)", archive.read(each))}
    needed = max((Version(symbol.decode()) for symbol in symbols), default=None)
    if needed and needed > Version(target.glibc):
        progress.warn(
            f"the wheel of {name} needs glibc {needed}, and {target.name} allows {target.glibc}. "
            f"If the other machine's is older than {needed}, write the pack on a machine with that glibc"
        )

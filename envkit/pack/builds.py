"""Wheels of a lock's source packages, as far as this machine can build them for the lock's target."""

import sys
from dataclasses import replace
from pathlib import Path

from packaging.utils import parse_wheel_filename

from envkit import progress
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.install.installer import install
from envkit.install.layout import python_in
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder
from envkit.install.source.trees import local_path
from envkit.lock.model import Lock, Package
from envkit.net.session import Session
from envkit.net.store import HashMismatchError
from envkit.targets import host
from envkit.workspace.target_choice import shortfalls_here


def built_wheels(session: Session, lock: Lock, root: Path, scratch: Path) -> dict[str, Path]:
    """By package name. One that cannot be built is left out, with a warning."""
    built = {}
    for package in sources.of(lock):
        if package.editable:
            progress.warn(f"{package.name} is editable here, but a pack installs it as it is now")
        if ready := _ready_wheel(session, package, lock, root):
            built[package.name] = ready
    if not (waiting := [replace(p, editable=False) for p in sources.of(lock) if p.name not in built]):
        return built
    machine, builder = host.probe(), Builder(session, lock, scratch / "env", root)
    lacks = shortfalls_here(lock, machine, with_gpu=False)
    is_native = machine.platform == lock.target.platform and not lacks
    if is_native:
        _install_published(builder, built)
    else:
        builder = _with_own_python(builder, machine.platform)
    for package in waiting:
        try:
            if is_native:
                wheel = _build(builder, package, scratch)
                wheels.install(session, [wheel], python_in(builder.prefix))
            else:
                wheel = _build_pure(builder, package, scratch, lock.target.platform)
            built[package.name] = wheel
        except (InputError, NetworkError, HashMismatchError):
            raise
        except EnvkitError as error:
            progress.warn("\n".join(filter(None, (error.what, error.why, error.hint))))
    return built


def _ready_wheel(session: Session, package: Package, lock: Lock, root: Path) -> Path | None:
    if package.is_local and (source := local_path(package, root)).suffix == ".whl":
        return source
    return sources.cached_wheel(session, package, lock)


def _install_published(builder: Builder, ready: dict[str, Path]) -> None:
    """Any build may turn out to need torch, or another of the lock's packages."""
    published = tuple(package for package in builder.lock.packages if not sources.is_source(package))
    builder.prefix.mkdir()
    install(builder.session, replace(builder.lock, packages=published), builder.prefix, builder.root)
    wheels.install(builder.session, ready.values(), python_in(builder.prefix))


def _with_own_python(builder: Builder, platform: str) -> Builder:
    # The cache files these wheels under this machine's platform, so the target's own builds never take them.
    lock = replace(builder.lock, target=replace(builder.lock.target, platform=platform), packages=())
    if sys.platform == "win32":
        return replace(builder, lock=lock, prefix=Path(sys.base_prefix))
    wheels.make_venv(builder.session, builder.prefix)
    return replace(builder, lock=lock)


def _build(builder: Builder, package: Package, scratch: Path) -> Path:
    if not package.is_local:
        return sources.built_wheel(builder, package)
    source, output = local_path(package, builder.root), scratch / "built" / package.name
    builder.run(package, source, lambda build: build.wheel(source, output))
    return next(output.glob("*.whl"))


def _build_pure(builder: Builder, package: Package, scratch: Path, platform: str) -> Path:
    """For another machine than this, only a wheel of pure Python will do."""
    why = "It builds against the environment's own packages."
    if package.name not in builder.lock.no_build_isolation:
        wheel = _build(builder, package, scratch)
        if "py3-none-any" in map(str, parse_wheel_filename(wheel.name)[3]):
            return wheel
        why = f"Built here, it gives {wheel.name}."
    hint = f"To include its wheel, write the pack on a {platform} machine that can run the target."
    raise EnvkitError(f"{package.name} cannot be built for {platform} on this machine", why, hint)

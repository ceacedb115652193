"""Wheels of a lock's source packages, as far as this machine can build them for the lock's target."""

import sys
from dataclasses import replace
from pathlib import Path

from packaging.utils import parse_wheel_filename

from envkit import progress
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError, NetworkError
from envkit.install import sources
from envkit.install.installer import install
from envkit.legacy import uv
from envkit.lock.model import Lock, Package
from envkit.net.store import HashMismatchError
from envkit.targets import host
from envkit.targets.needs import os_shortfalls


def built_wheels(lock: Lock, root: Path, scratch: Path) -> dict[str, Path]:
    """By package name. One that cannot be built is left out, with a warning."""
    packages = [package for package in lock.of("pip") if sources.is_source(package)]
    built = {}
    for package in packages:
        if package.editable:
            progress.warn(f"{package.name} is editable here, but a pack installs it as it is now")
        local = sources.local_path(package, root) if package.is_local else None
        ready = local if local and local.suffix == ".whl" else sources.cached_wheel(package, lock)
        if ready:
            built[package.name] = ready
    if waiting := [package for package in packages if package.name not in built]:
        builder = _Builder(lock, root, scratch, built)
        for package in sources.in_build_order(waiting, lock):
            try:
                built[package.name] = builder.build(replace(package, editable=False))
            except (InputError, NetworkError, HashMismatchError):
                raise
            except EnvkitError as error:
                progress.warn("\n".join(filter(None, (error.what, error.why, error.hint))))
    return built


class _Builder:
    """Builds in the lock's own environment where that runs here, and elsewhere with envkit's Python."""

    def __init__(self, lock: Lock, root: Path, scratch: Path, ready: dict[str, Path]) -> None:
        self._lock, self._root, self._scratch = lock, root, scratch
        machine = host.probe()
        self._is_native = machine.platform == lock.target.platform and not os_shortfalls(
            lock.needs, machine.macos, machine.glibc
        )
        self._prefix = scratch / "env"
        if self._is_native:
            # Any build may turn out to need torch, or another of the lock's packages.
            kept = (package for package in lock.packages if not sources.is_source(package))
            self._prefix.mkdir()
            install(replace(lock, packages=tuple(kept)), self._prefix, root)
            wheels.install(ready, self._prefix)
            return
        # Filed in the cache under this machine, so that the target's own builds never take these for theirs.
        self._lock = replace(lock, target=replace(lock.target, platform=machine.platform), packages=())
        self._platform = lock.target.platform
        if sys.platform == "win32":
            self._prefix = Path(sys.base_prefix)
        else:
            uv.run(["venv", "--python", sys.executable, self._prefix])

    def build(self, package: Package) -> Path:
        if not self._is_native and not sources.is_isolated(package, self._lock):
            raise self._needs_its_machine(package, "It builds against the environment's own packages.")
        if package.is_local:
            wheel = self._build_local(package)
        else:
            wheel = sources.built_wheel(package, self._lock, self._prefix)
        if self._is_native:
            wheels.install({package.name: wheel}, self._prefix)
        elif not any(str(tag) == "py3-none-any" for tag in parse_wheel_filename(wheel.name)[3]):
            raise self._needs_its_machine(package, f"Built here, it gives {wheel.name}.")
        return wheel

    def _build_local(self, package: Package) -> Path:
        output = self._scratch / "built" / package.name
        source = sources.local_path(package, self._root)
        sources.build_into(output, package, self._lock, source, self._prefix)
        return next(output.glob("*.whl"))

    def _needs_its_machine(self, package: Package, why: str) -> EnvkitError:
        hint = f"To include its wheel, write the pack on a {self._platform} machine that can run the target."
        return EnvkitError(f"{package.name} cannot be built for {self._platform} on this machine", why, hint)

"""Get a wheel of each of a lock's source packages, from the cache or by building it."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from envkit.install import downloads
from envkit.install.cache import unpacked
from envkit.install.source import build_variables, built_wheels, trees
from envkit.install.source.builds import Builder, starts_isolated
from envkit.install.source.clean_copy import clean_copy
from envkit.install.source.fingerprint import fingerprint
from envkit.lock.model import Lock, Package
from envkit.net.session import Session


def is_source(package: Package) -> bool:
    """Return whether the package is built here, or is a local file, rather than a published binary."""
    return package.needs_building or package.is_local


def of(lock: Lock) -> list[Package]:
    """Return the source packages in build order. Builds without isolation go last: they may need others."""
    return sorted(filter(is_source, lock.of("pip")), key=lambda p: not starts_isolated(lock, p))


def missing(session: Session, packages: Iterable[Package], lock: Lock) -> list[Package]:
    """Return those of the packages, of any kind, that cannot be installed without the network."""

    def is_available(package: Package) -> bool:
        if package.is_local or (package.needs_building and cached_wheel(session, package, lock)):
            return True
        if package.is_git:
            return trees.checkout_folder(session, package).exists()
        if package.manager == "pip" and unpacked.is_present(session.cache, package.sha256):
            return True
        return bool(downloads.cached(session, package))

    return [package for package in packages if not is_available(package)]


def install_editable(builder: Builder, package: Package) -> None:
    """Install a folder or a commit in editable mode. A commit is copied into the prefix's src/ for that."""
    if package.is_local:
        source = trees.local_path(package, builder.root)
    else:
        source = trees.copy_into(builder.session, package, builder.prefix / "src" / package.name)
    builder.run(package, source, lambda build: build.install_editable(package.name, source))


@contextmanager
def wheel_of(builder: Builder, package: Package, ready: Path | None = None) -> Iterator[Path]:
    """Yield a wheel of the source package, which lasts until the block ends. `ready` is one that exists.

    Call it once the prefix holds every conda package and published wheel, so that a build can find torch.
    """
    if ready:
        yield ready
    elif package.is_local:
        with tempfile.TemporaryDirectory(prefix="envkit-") as output:
            yield local_wheel(builder, package, Path(output))
    else:
        yield built_wheel(builder, package)


def local_wheel(builder: Builder, package: Package, output: Path) -> Path:
    """Return a local package's wheel: the file itself, or one that is built into the empty `output`.

    An extension of torch is cached, by the content of its folder.
    """
    source = trees.local_path(package, builder.root)
    if source.suffix == ".whl":
        return source
    with clean_copy(source, builder.root.resolve()) if source.is_dir() else nullcontext(source) as copy:
        if package.name in builder.lock.torch_extensions:
            content = fingerprint(copy) if copy.is_dir() else package.sha256
            if content:
                known = replace(package, sha256=content)
                return built_wheels.find(builder.session, known, builder.lock) or _build(
                    builder, known, copy, output
                )
        builder.run(package, copy, lambda build: build.wheel(copy, output))
    return next(output.glob("*.whl"))


def cached_wheel(session: Session, package: Package, lock: Lock) -> Path | None:
    """Return the wheel from an earlier build of this sdist or commit, if the cache has it."""
    return None if package.is_local or package.editable else built_wheels.find(session, package, lock)


def built_wheel(builder: Builder, package: Package) -> Path:
    """Return the wheel of an sdist or a commit, from the cache or by building it."""
    if wheel := cached_wheel(builder.session, package, builder.lock):
        return wheel
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
        source = trees.copy_into(builder.session, package, Path(scratch, "source"))
        return _build(builder, package, source, Path(scratch, "wheel"))


def _build(builder: Builder, package: Package, source: Path, output: Path) -> Path:
    """Build a wheel in the folder `output`, and return its copy in the cache."""
    variables = build_variables.read_by(source)
    is_isolated = builder.run(package, source, lambda build: build.wheel(source, output))
    wheel = next(output.glob("*.whl"))
    return built_wheels.store(builder.session, package, builder.lock, wheel, is_isolated, variables)


def keep_wheels(session: Session, lock: Lock, wheels: Mapping[str, Path]) -> None:
    """Cache a pack's wheels of sdists and commits, by name, so that the lock installs again without the pack.

    They are filed as builds against this very lock, so no other lock takes them.
    """
    for package in lock.of("pip"):
        is_cacheable = package.needs_building and not package.is_local and not package.editable
        if is_cacheable and package.name in wheels and not cached_wheel(session, package, lock):
            built_wheels.keep(session, package, lock, wheels[package.name])

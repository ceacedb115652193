"""Build a lock's source packages, and cache the wheels that are built from sdists and commits."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from envkit import cache_layout, progress
from envkit.files import discard, staged_folder
from envkit.install import downloads
from envkit.install.cache import listing
from envkit.install.source import compilers, trees
from envkit.install.source.builds import Builder
from envkit.install.source.clean_copy import clean_copy
from envkit.lock.model import Lock, Package
from envkit.net.session import Session

_LISTING = "listing"


def is_source(package: Package) -> bool:
    """Return whether the package is built here, or is a local file, rather than a published binary."""
    return package.needs_building or package.is_local


def of(lock: Lock) -> list[Package]:
    """Return the source packages in build order. Builds without isolation go last: they may need others."""
    return sorted(filter(is_source, lock.of("pip")), key=lambda p: p.name in lock.no_build_isolation)


def missing(session: Session, packages: Iterable[Package], lock: Lock) -> list[Package]:
    """Return those of the packages, of any kind, that cannot be installed without the network."""

    def is_available(package: Package) -> bool:
        if package.is_local or (package.needs_building and cached_wheel(session, package, lock)):
            return True
        if package.is_git:
            return trees.checkout_folder(session, package).exists()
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
    """Return a local package's wheel: the file itself, or one that is built into the empty `output`."""
    source = trees.local_path(package, builder.root)
    if source.suffix == ".whl":
        return source
    with clean_copy(source, builder.root.resolve()) if source.is_dir() else nullcontext(source) as copy:
        builder.run(package, copy, lambda build: build.wheel(copy, output))
    return next(output.glob("*.whl"))


def cached_wheel(session: Session, package: Package, lock: Lock) -> Path | None:
    """Return the wheel from an earlier build of this sdist or commit, if the cache has it."""
    if package.is_local or package.editable:
        return None
    # A build that started in isolation may have been retried without it.
    for is_isolated in (package.name not in lock.no_build_isolation, False):
        folder = _wheel_folder(session, package, lock, is_isolated)
        wheel = next(folder.glob("*.whl"), None)
        if not wheel:
            continue
        known = listing.read(folder / _LISTING)
        if known and listing.is_intact(folder, known):
            os.utime(folder)  # tells `clean` when it was last used
            return wheel
        progress.warn(f"{wheel.name} is corrupt in the cache, so it is discarded")
        discard(folder)
    return None


def built_wheel(builder: Builder, package: Package) -> Path:
    """Return the wheel of an sdist or a commit, from the cache or by building it."""
    session, lock = builder.session, builder.lock
    if wheel := cached_wheel(session, package, lock):
        return wheel
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
        source = trees.copy_into(session, package, Path(scratch, "source"))
        output = Path(scratch, "wheel")
        is_isolated = builder.run(package, source, lambda build: build.wheel(source, output))
        return _store(next(output.glob("*.whl")), _wheel_folder(session, package, lock, is_isolated))


def keep_wheels(session: Session, lock: Lock, wheels: Mapping[str, Path]) -> None:
    """Cache a pack's wheels of sdists and commits, by name, so that the lock installs again without the pack.

    They are filed as builds against this very lock, so no other lock takes them.
    """
    for package in lock.of("pip"):
        is_cacheable = package.needs_building and not package.is_local and not package.editable
        if is_cacheable and package.name in wheels and not cached_wheel(session, package, lock):
            _store(wheels[package.name], _wheel_folder(session, package, lock, is_isolated=False))


def _store(wheel: Path, folder: Path) -> Path:
    """Copy a wheel into its folder in the cache, unless one is there, and return its path there."""
    if not any(folder.glob("*.whl")):
        discard(folder)
    with staged_folder(folder) as temporary:
        shutil.copyfile(wheel, temporary / wheel.name)
        listing.write(temporary / _LISTING, listing.take(temporary, listing.paths_in(temporary)))
    return next(folder.glob("*.whl"))


def _wheel_folder(session: Session, package: Package, lock: Lock, is_isolated: bool) -> Path:
    """Return the cache's folder for the wheel. Its name is a hash of everything that affects the build."""
    # A build without isolation may compile against anything in the environment.
    environment = "" if is_isolated else lock.digest
    key = [package.sha256, trees.subdirectory(package), lock.target.platform, lock.python, environment]
    if not is_isolated or package.name in lock.compilers:
        key += [f"{name}={value}" for name, value in sorted(compilers.gpu_variables(lock).items())]
    return session.cache / cache_layout.BUILT_WHEELS / hashlib.sha256(" ".join(key).encode()).hexdigest()[:32]

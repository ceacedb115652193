"""Install a lock's source packages, and keep the wheels of sdists and commits in the cache."""

import hashlib
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from envkit import progress
from envkit.files import discard, staged_folder
from envkit.install import downloads
from envkit.install.cache import listing
from envkit.install.source import compilers, trees
from envkit.install.source.builds import Builder
from envkit.lock.model import Lock, Package
from envkit.net.session import Session

_LISTING = "listing"


def is_source(package: Package) -> bool:
    return package.needs_building or package.is_local


def of(lock: Lock) -> list[Package]:
    """In the order to build them: those that are not isolated come last, since they may need the others."""
    return sorted(filter(is_source, lock.of("pip")), key=lambda p: p.name in lock.no_build_isolation)


def missing(session: Session, packages: Iterable[Package], lock: Lock) -> list[Package]:
    """Those of any kind that cannot be installed without the network."""

    def is_at_hand(package: Package) -> bool:
        if package.is_local or (package.needs_building and cached_wheel(session, package, lock)):
            return True
        if package.is_git:
            return trees.checkout_folder(session, package).exists()
        return bool(downloads.cached(session, package))

    return [package for package in packages if not is_at_hand(package)]


def install_editable(builder: Builder, package: Package) -> None:
    if package.is_local:
        source = trees.local_path(package, builder.root)
    else:
        source = trees.copy_into(builder.session, package, builder.prefix / "src" / package.name)
    builder.run(package, source, lambda build: build.install_editable(package.name, source))


@contextmanager
def wheel_of(builder: Builder, package: Package, given: Path | None = None) -> Iterator[Path]:
    """The prefix already holds every conda package and published wheel, so a build finds torch."""
    if given or not package.is_local:
        yield given or built_wheel(builder, package)
    elif (source := trees.local_path(package, builder.root)).suffix == ".whl":
        yield source
    else:
        with tempfile.TemporaryDirectory(prefix="envkit-") as output:
            builder.run(package, source, lambda build: build.wheel(source, Path(output)))
            yield next(Path(output).glob("*.whl"))


def cached_wheel(session: Session, package: Package, lock: Lock) -> Path | None:
    """The wheel that an earlier build of this sdist or commit gave."""
    if package.is_local or package.editable:
        return None
    for is_isolated in (package.name not in lock.no_build_isolation, False):
        folder = _wheel_folder(session, package, lock, is_isolated)
        if not (wheel := next(folder.glob("*.whl"), None)):
            continue
        if _is_whole(wheel):
            os.utime(folder)  # tells `clean` when it was last used
            return wheel
        progress.warn(f"{wheel.name} is corrupt in the cache, so it is discarded")
        discard(folder)
    return None


def built_wheel(builder: Builder, package: Package) -> Path:
    """The wheel of an sdist or a commit, for the prefix's Python."""
    session, lock = builder.session, builder.lock
    if wheel := cached_wheel(session, package, lock):
        return wheel
    with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
        source, output = trees.copy_into(session, package, Path(scratch, "source")), Path(scratch, "wheel")
        is_isolated = builder.run(package, source, lambda build: build.wheel(source, output))
        folder = _wheel_folder(session, package, lock, is_isolated)
        if not any(folder.glob("*.whl")):
            discard(folder)
        with staged_folder(folder) as temporary:
            shutil.move(next(output.glob("*.whl")), temporary)
            listing.write(temporary / _LISTING, listing.take(temporary, listing.paths_in(temporary)))
    return next(folder.glob("*.whl"))


def _is_whole(wheel: Path) -> bool:
    if known := listing.read(wheel.with_name(_LISTING)):
        return listing.is_intact(wheel.parent, known)
    try:  # older releases kept no listing
        with zipfile.ZipFile(wheel) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error):
        return False


def _wheel_folder(session: Session, package: Package, lock: Lock, is_isolated: bool) -> Path:
    # A build without isolation may compile against anything in the environment.
    surroundings = "" if is_isolated else lock.digest
    key = [package.sha256, trees.subdirectory(package), lock.target.platform, lock.python, surroundings]
    if not is_isolated or package.name in lock.compilers:
        key += [f"{name}={value}" for name, value in sorted(compilers.gpu_variables(lock).items())]
    return session.cache / "built" / hashlib.sha256(" ".join(key).encode()).hexdigest()[:32]

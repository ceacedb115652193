"""Install a lock's source packages, and keep the wheels of sdists and commits in the cache."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from envkit.backends.uv import wheels
from envkit.files import staged_folder
from envkit.install import downloads
from envkit.install.layout import python_in
from envkit.install.source import trees
from envkit.install.source.builds import Builder
from envkit.lock.model import Lock, Package
from envkit.net.session import Session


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


def install(builder: Builder, package: Package) -> None:
    """The prefix already holds every conda package and published wheel, so a build finds torch."""
    session, prefix = builder.session, builder.prefix
    if package.is_local:
        source = trees.local_path(package, builder.root)
    elif package.editable:
        source = trees.copy_into(session, package, prefix / "src" / package.name)
    else:
        wheels.install(session, {package.name: built_wheel(builder, package)}, python_in(prefix))
        return
    builder.run(package, source, lambda build: build.install(package.name, source, package.editable))


def cached_wheel(session: Session, package: Package, lock: Lock) -> Path | None:
    """The wheel that an earlier build of this sdist or commit gave."""
    if package.is_local or package.editable:
        return None
    for is_isolated in (package.name not in lock.no_build_isolation, False):
        folder = _wheel_folder(session, package, lock, is_isolated)
        if wheel := next(folder.glob("*.whl"), None):
            os.utime(folder)  # tells `clean` when it was last used
            return wheel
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
        with staged_folder(folder) as temporary:
            shutil.move(next(output.glob("*.whl")), temporary)
    return next(folder.glob("*.whl"))


def _wheel_folder(session: Session, package: Package, lock: Lock, is_isolated: bool) -> Path:
    # A build without isolation may compile against anything in the environment.
    surroundings = "" if is_isolated else lock.digest
    key = [package.sha256, trees.subdirectory(package), lock.target.platform, lock.python, surroundings]
    return session.cache / "built" / hashlib.sha256(" ".join(key).encode()).hexdigest()[:32]

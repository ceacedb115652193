"""Get a locked package's unpacked files, and link conda's into a prefix."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from envkit import parallel, progress
from envkit.backends.rattler import link as conda
from envkit.install import downloads
from envkit.install.cache import unpacked
from envkit.install.locate import full_url
from envkit.lock.model import Lock, Package
from envkit.net.session import Session


def unpack(
    session: Session, lock: Lock | None, package: Package, advance: progress.Advance, thorough: bool = False
) -> unpacked.Unpacked:
    """Return the package's files in the cache, after downloading and unpacking it if that is needed."""
    cached = downloads.cached(session, package)
    if lock:
        archive = cached or downloads.fetch_locked(session, lock, package, advance)
    else:
        archive = cached or downloads.fetch(session, package, advance)

    def checked_archive() -> Path:
        if not cached:
            return archive  # it was hashed just now, as it arrived
        session.store.forget_check(package.sha256)
        return downloads.fetch(session, package, advance)

    sha256 = archive.parent.name
    return unpacked.ensure(session.cache, sha256, package.name, checked_archive, thorough)


def link_conda(
    session: Session, trees: Mapping[Package, unpacked.Unpacked], prefix: Path, platform: str
) -> None:
    """Link unpacked conda packages into the prefix. Their post-link scripts are not run."""
    archives = [
        conda.Archive(
            package,
            session.store.path_of(package.sha256, package.filename),
            tree.folder,
            full_url(session, package),
        )
        for package, tree in trees.items()
    ]
    conda.link(session, archives, prefix, platform)


def install_conda(
    session: Session, packages: Sequence[Package], prefix: Path, platform: str, title: str
) -> None:
    """Install tools that are no part of an environment, under a progress bar with that title."""
    with progress.task(title, unit="bytes") as advance:
        trees = parallel.each(lambda package: unpack(session, None, package, advance), packages)
        link_conda(session, dict(zip(packages, trees, strict=True)), prefix, platform)

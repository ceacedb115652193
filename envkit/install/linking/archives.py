"""Get a locked package's unpacked files, and link conda's into a prefix."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from envkit import parallel, progress
from envkit.backends.rattler import link as conda
from envkit.files import remove_tree
from envkit.install import downloads
from envkit.install.cache import unpacked
from envkit.install.cache.arriving import unzip_on_arrival
from envkit.install.cache.unzip import Checksums
from envkit.install.locate import full_url
from envkit.lock.model import Lock, Package
from envkit.lock.nightly import day_of
from envkit.net.session import Session
from envkit.net.store import TooLargeError

_LARGEST_KEPT_WHEEL = 10_000_000


def unpack(
    session: Session, lock: Lock | None, package: Package, advance: progress.Advance, thorough: bool = False
) -> unpacked.Unpacked:
    """Return the package's files in the cache, after downloading and unpacking it if that is needed."""

    def from_store(folder: Path) -> Checksums:
        session.store.forget_check(package.sha256)  # it may have changed while its size and time did not
        return unpacked.from_file(
            downloads.fetch_locked(session, lock, package, advance), folder, package.filename
        )

    def without_keeping_if_large(folder: Path) -> Checksums:
        if downloads.cached(session, package):
            return from_store(folder)
        urls = downloads.urls_of(session, package)
        try:
            archive = session.store.fetch(
                urls, package.sha256, package.filename, advance, _LARGEST_KEPT_WHEEL
            )
        except TooLargeError as large:
            return _unzip_large(session, package, large, folder, advance)
        return unpacked.from_file(archive, folder, package.filename)

    if lock and _needs_no_archive(lock, package):
        return unpacked.ensure(
            session.cache, package.sha256, package.name, without_keeping_if_large, thorough
        )
    if downloads.cached(session, package):
        return unpacked.ensure(session.cache, package.sha256, package.name, from_store, thorough)
    archive = downloads.fetch_locked(session, lock, package, advance)
    from_download = partial(unpacked.from_file, archive, filename=package.filename)
    return unpacked.ensure(session.cache, archive.parent.name, package.name, from_download, thorough)


def _needs_no_archive(lock: Lock, package: Package) -> bool:
    """Return whether the package is a wheel that its index will go on serving.

    rattler needs a conda package's archive. A nightly, or a file that is given by its URL, may vanish.
    """
    is_nightly = day_of(package.version) or re.search("/(nightly|test)/", package.url)
    if package.manager != "pip" or not package.sha256 or is_nightly:
        return False
    return not any(package.filename in unquote(line) for line in lock.asked.get("pip", []))


def _unzip_large(
    session: Session, package: Package, large: TooLargeError, folder: Path, advance: progress.Advance
) -> Checksums:
    """Unpack a wheel as it arrives or, failing that, from a download that is then removed."""
    if checksums := unzip_on_arrival(session, large.url, large.size, package.sha256, folder, advance):
        return checksums
    remove_tree(folder)
    urls = downloads.urls_of(session, package)
    with session.store.borrowing(urls, package.sha256, package.filename, advance) as archive:
        return unpacked.from_file(archive, folder, package.filename)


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

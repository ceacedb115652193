"""Keep each archive's unpacked files in the cache, under its sha256.

Environments may hard-link these files, so a forced edit or a chmod in one environment can reach the cache.
The files are therefore used only while they match their listing. Otherwise the archive is unpacked again.
"""

import filecmp
import os
import stat
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from envkit import cache_layout, progress
from envkit.backends.rattler import link as conda
from envkit.errors import EnvkitError
from envkit.file_locks import exclusively
from envkit.files import discard, remove_tree, sibling_temp
from envkit.install.cache import listing
from envkit.install.cache.scheduler import Scheduler, Unpacking
from envkit.install.cache.unzip import unzip

_FILES = "files"
_LISTING = "listing"
_LARGE_ARCHIVE = 8_000_000
_scheduler = Scheduler(cores=min(os.cpu_count() or 1, 8))


class Unpacked(NamedTuple):
    folder: Path
    files: listing.Listing


def entry_of(cache: Path, sha256: str) -> Path:
    """Return the folder for an archive's files and bytecode. Its name is short, for Windows' path limit."""
    return cache / cache_layout.UNPACKED / sha256[:24]


def ensure(cache: Path, sha256: str, name: str, archive: Callable[[], Path], thorough: bool) -> Unpacked:
    """Return an archive's unpacked files, and unpack it first if they are absent or have changed.

    `archive` must return the file, checked against `sha256`. With `thorough`, the listing is not trusted, and
    the cached files are compared with the archive's byte for byte.
    """
    entry = entry_of(cache, sha256)
    if not thorough and (ready := _if_intact(entry)):
        return ready
    with exclusively(entry.with_suffix(".lock"), f"Waiting for another envkit that is unpacking {name}"):
        if not thorough and (ready := _if_intact(entry)):
            return ready
        return _unpack_into(entry, name, archive())


def _if_intact(entry: Path) -> Unpacked | None:
    known = listing.read(entry / _LISTING)
    if not known or not listing.is_intact(entry / _FILES, known):
        return None
    os.utime(entry)  # tells `clean` when it was last used
    return Unpacked(entry / _FILES, known)


def _unpack_into(entry: Path, name: str, archive: Path) -> Unpacked:
    """Unpack the archive. If the entry's files are all correct they stay, since environments share them."""
    folder = entry / _FILES
    fresh = sibling_temp(entry)
    try:
        digests = _unpack(archive, fresh)
        paths = sorted(digests) or listing.paths_in(fresh)
        if folder.exists() and not all(_is_same(fresh / path, folder / path) for path in paths):
            progress.warn(f"the cache's files of {name} were changed, so they are unpacked again")
            discard(entry)
        if not folder.exists():
            discard(entry)
            entry.mkdir()
            fresh.rename(folder)
    finally:
        remove_tree(fresh)
    files = listing.take(folder, paths, digests)
    discard(entry / _LISTING)
    listing.write(entry / _LISTING, files)
    return Unpacked(folder, files)


def _unpack(archive: Path, folder: Path) -> dict[str, str]:
    """Unpack a wheel or a conda package. For a wheel, return the digest of each file."""
    size = archive.stat().st_size
    is_conda = archive.suffix != ".whl"
    try:
        with _scheduler.turn(Unpacking(size, needs_much_memory=is_conda and size > _LARGE_ARCHIVE)):
            if is_conda:
                conda.unpack(archive, folder)
                return {}
            return unzip(archive, folder)
    except zipfile.BadZipFile as error:
        hint = "It is the file that was locked. Pin another release, or build it again."
        raise EnvkitError(f"{archive.name} cannot be unpacked", str(error), hint) from None


def _is_same(fresh: Path, cached: Path) -> bool:
    """Return whether two files, or two symbolic links, have the same mode and content."""
    try:
        mode = fresh.lstat().st_mode
        if not listing.is_same_mode(mode, cached.lstat().st_mode):
            return False
        if stat.S_ISLNK(mode):
            return fresh.readlink() == cached.readlink()
        return filecmp.cmp(fresh, cached, shallow=False)
    except OSError:
        return False

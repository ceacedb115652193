"""Each archive's unpacked files, under its sha256.

Environments may hard-link them, so an edit or a chmod in one can reach the cache. They are used only while
they stand as they were unpacked. In any doubt the archive is unpacked again, and it alone decides.
"""

import filecmp
import os
import stat
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from envkit import progress
from envkit.backends.rattler import link as conda
from envkit.errors import EnvkitError
from envkit.file_locks import exclusively
from envkit.files import discard, remove_tree, sibling_temp
from envkit.install.cache import listing
from envkit.install.cache.turns import Archive, Turns
from envkit.install.cache.unzip import unzip

FOLDER = "trees"
_FILES, _LISTING = "files", "listing"
_LARGE = 8_000_000
_turns = Turns(cores=min(os.cpu_count() or 1, 8))


class Unpacked(NamedTuple):
    folder: Path
    files: listing.Listing


def entry_of(cache: Path, sha256: str) -> Path:
    """The folder with all that is kept of one archive. Its name is short, for Windows' limit on paths."""
    return cache / FOLDER / sha256[:24]


def ensure(cache: Path, sha256: str, name: str, archive: Callable[[], Path], thorough: bool) -> Unpacked:
    """`archive` gives the file, checked against `sha256`. With `thorough`, no time stamp is believed."""
    entry = entry_of(cache, sha256)
    folder, record = entry / _FILES, entry / _LISTING
    if not thorough and (ready := _if_intact(entry)):
        return ready
    with exclusively(entry.with_suffix(".lock"), f"Waiting for another envkit that is unpacking {name}"):
        if not thorough and (ready := _if_intact(entry)):
            return ready
        fresh = sibling_temp(entry)
        try:
            digests = _unpack(archive(), fresh)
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
        discard(record)
        listing.write(record, files)
        return Unpacked(folder, files)


def _if_intact(entry: Path) -> Unpacked | None:
    known = listing.read(entry / _LISTING)
    if not known or not listing.is_intact(entry / _FILES, known):
        return None
    os.utime(entry)  # tells `clean` when it was last used
    return Unpacked(entry / _FILES, known)


def _unpack(archive: Path, folder: Path) -> dict[str, str]:
    """Returns the digests of a wheel's files."""
    size, is_conda = archive.stat().st_size, archive.suffix != ".whl"
    try:
        with _turns.of(Archive(size, needs_window=is_conda and size > _LARGE)):
            if is_conda:
                conda.unpack(archive, folder)
                return {}
            return unzip(archive, folder)
    except zipfile.BadZipFile as error:
        hint = "It is the file that was locked. Pin another release, or build it again."
        raise EnvkitError(f"{archive.name} cannot be unpacked", str(error), hint) from None


def _is_same(right: Path, kept: Path) -> bool:
    try:
        mode = right.lstat().st_mode
        if mode != kept.lstat().st_mode:
            return False
        return right.readlink() == kept.readlink() if stat.S_ISLNK(mode) else filecmp.cmp(right, kept, False)
    except OSError:
        return False

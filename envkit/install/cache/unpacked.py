"""Keep each archive's unpacked files in the cache, under its sha256.

Environments may hard-link these files, so a forced edit or a chmod in one environment can reach the cache.
The files are therefore used only while they match their listing. Otherwise the archive is unpacked again.
"""

import filecmp
import json
import os
import stat
import zipfile
from collections.abc import Callable, Iterable
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from envkit import cache_layout, progress
from envkit.backends.rattler import link as conda
from envkit.errors import EnvkitError
from envkit.file_locks import exclusively
from envkit.files import crc32_of, discard, read_versioned_json, remove_tree, replacing, sibling_temp
from envkit.install.cache import listing
from envkit.install.cache.scheduler import Scheduler, Unpacking
from envkit.install.cache.unzip import Checksums, digest_of, unzip

_FILES = "files"
_LISTING = "listing"
_CRCS = "crcs"
_LARGE_ARCHIVE = 8_000_000
_scheduler = Scheduler(cores=min(os.cpu_count() or 1, 8))


class Unpacked(NamedTuple):
    folder: Path
    files: listing.Listing
    crcs: dict[str, int]
    """See `Checksums`."""


Unpacker = Callable[[Path], Checksums]
"""Unpacks an archive into a new folder, after checking its hash. A conda package has no checksums."""


def entry_of(cache: Path, sha256: str) -> Path:
    """Return the folder for an archive's files and bytecode. Its name is short, for Windows' path limit."""
    return cache / cache_layout.UNPACKED / sha256[:24]


def is_present(cache: Path, sha256: str) -> bool:
    """Return whether the archive was unpacked. Its files may have changed since."""
    return bool(sha256) and (entry_of(cache, sha256) / _LISTING).exists()


def stored(cache: Path, sha256: str) -> Unpacked | None:
    """Return the archive's files as they were listed, without looking at them."""
    entry = entry_of(cache, sha256)
    files = listing.read(entry / _LISTING) if sha256 else None
    crcs = (read_versioned_json(entry / _CRCS, listing.FORMAT) or {}).get("files", {})
    return Unpacked(entry / _FILES, files, crcs) if files else None


def ensure(cache: Path, sha256: str, name: str, unpack: Unpacker, thorough: bool) -> Unpacked:
    """Return an archive's unpacked files, and unpack it first if they are absent or have changed.

    With `thorough`, their sizes and times are not trusted, and all their content is checked. Whenever
    they are in doubt their bytecode is dropped, since it cannot be checked.
    """
    entry = entry_of(cache, sha256)
    if not thorough and (ready := _if_intact(cache, sha256)):
        return ready
    with exclusively(entry.with_suffix(".lock"), f"Waiting for another envkit that is unpacking {name}"):
        if not thorough and (ready := _if_intact(cache, sha256)):
            return ready
        for bytecode in entry.glob("bytecode-*"):  # it may be of an edit that has since been undone
            discard(bytecode)
        known = stored(cache, sha256)
        if known and _has_right_content(known):
            return _listed(
                entry, known.files, Checksums({p: f.digest for p, f in known.files.items()}, known.crcs)
            )
        return _unpack_into(entry, name, unpack)


def from_file(archive: Path, folder: Path, filename: str) -> Checksums:
    """Unpack a wheel or a conda package, which is published under that name, into the folder."""
    size = archive.stat().st_size
    is_conda = not filename.endswith(".whl")
    try:
        with _scheduler.turn(Unpacking(size, needs_much_memory=is_conda and size > _LARGE_ARCHIVE)):
            if is_conda:
                conda.unpack(archive, folder)
                return Checksums({}, {})
            with archive.open("rb") as wheel:
                return unzip(wheel, zipfile.ZipFile(wheel), folder)
    except zipfile.BadZipFile as error:
        hint = "It is the file that was locked. Pin another release, or build it again."
        raise EnvkitError(f"{filename} cannot be unpacked", str(error), hint) from None


def _if_intact(cache: Path, sha256: str) -> Unpacked | None:
    known = stored(cache, sha256)
    files = known and listing.if_intact(known.folder, known.files)
    if not known or not files:
        return None
    os.utime(known.folder.parent)  # tells `clean` when it was last used
    return known._replace(files=files)


def _has_right_content(known: Unpacked) -> bool:
    """Return whether every file has its listed mode and checksum. Only a wheel's files have checksums."""

    def is_right(path: str, listed: listing.ListedFile) -> bool:
        file = known.folder / path
        if not listed.digest or not listing.is_same_mode(file.lstat().st_mode, listed.mode):
            return False
        return crc32_of(file) == known.crcs[path] if path in known.crcs else digest_of(file) == listed.digest

    try:
        return all(starmap(is_right, known.files.items()))
    except OSError:
        return False


def _unpack_into(entry: Path, name: str, unpack: Unpacker) -> Unpacked:
    """Unpack the archive. If the entry's files are all correct they stay, since environments share them."""
    folder = entry / _FILES
    fresh = sibling_temp(entry)
    try:
        checksums = unpack(fresh)
        paths = sorted(checksums.digests) or listing.paths_in(fresh)
        if folder.exists() and not all(_is_same(fresh / path, folder / path) for path in paths):
            progress.warn(f"the cache's files of {name} were changed, so they are unpacked again")
            discard(entry)
        if not folder.exists():
            discard(entry)
            entry.mkdir()
            fresh.rename(folder)
    finally:
        remove_tree(fresh)
    return _listed(entry, paths, checksums)


def _listed(entry: Path, paths: Iterable[str], checksums: Checksums) -> Unpacked:
    """Record the entry's files as they are now."""
    files = listing.take(entry / _FILES, paths, checksums.digests)
    discard(entry / _LISTING)
    if checksums.crcs:
        with replacing(entry / _CRCS) as temporary:
            temporary.write_text(json.dumps({"format": listing.FORMAT, "files": checksums.crcs}))
    listing.write(entry / _LISTING, files)
    return Unpacked(entry / _FILES, files, checksums.crcs)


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

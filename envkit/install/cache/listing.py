"""Record the size, mode and time of a cached folder's files, so that a change shows without reading them."""

import json
import os
import threading
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from envkit.files import WRITE_BITS, replacing

FORMAT = 1
_LONGEST_WAIT = 0.2
_checking = threading.Lock()


class ListedFile(NamedTuple):
    size: int
    mode: int
    mtime_ns: int
    digest: str = ""
    """The file's hash, in the form that a wheel's RECORD uses."""


Listing = dict[str, ListedFile]
"""An entry for each path from the folder, with forward slashes."""


def paths_in(folder: Path) -> list[str]:
    """Return the paths of all the files and symbolic links under the folder."""
    paths = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                paths += [f"{entry.name}/{path}" for path in paths_in(Path(entry))]
            else:
                paths.append(entry.name)
    return sorted(paths)


def take(folder: Path, paths: Iterable[str], digests: Mapping[str, str] | None = None) -> Listing:
    """Return a listing of the paths as they are now."""
    listing = {}
    for path in paths:
        status = os.lstat(f"{folder}/{path}")
        digest = digests.get(path, "") if digests else ""
        listing[path] = ListedFile(status.st_size, status.st_mode, status.st_mtime_ns, digest)
    return listing


def is_same_mode(first: int, second: int) -> bool:
    """Compare two modes without their write bits, which a file loses when an environment shares it."""
    return first | WRITE_BITS == second | WRITE_BITS


def if_intact(folder: Path, listing: Listing) -> Listing | None:
    """Return the listing with the write bits that the files have now, or None if one of them has changed."""
    # On a local disk, threads that check at once spend most of the time competing for the interpreter's lock,
    # so they take turns. On a network disk their waiting overlaps, so none of them waits long for its turn.
    has_turn = _checking.acquire(timeout=_LONGEST_WAIT)
    try:
        base, now = f"{folder}/", {}
        for path, (size, mode, mtime_ns, digest) in listing.items():
            status = os.lstat(base + path)
            if (
                status.st_size != size
                or status.st_mtime_ns != mtime_ns
                or not is_same_mode(status.st_mode, mode)
            ):
                return None
            now[path] = ListedFile(size, status.st_mode, mtime_ns, digest)
        return now
    except OSError:
        return None
    finally:
        if has_turn:
            _checking.release()


def write(path: Path, listing: Listing) -> None:
    """Store the listing. It is not flushed to the disk, because its checksum shows if a crash has cut it."""
    body = json.dumps(listing).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(_header(body) + b"\n" + body)


def read(path: Path) -> Listing | None:
    """Return the stored listing, or None if it is absent, damaged or in another format."""
    try:
        header, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    if header != _header(body):
        return None
    return {name: ListedFile(*row) for name, row in json.loads(body).items()}


def _header(body: bytes) -> bytes:
    return f"format {FORMAT} crc {zlib.crc32(body):08x}".encode()

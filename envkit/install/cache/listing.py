"""How a folder's files stood when envkit made them, so that a later change shows without reading them."""

import json
import os
import threading
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from envkit.files import replacing

FORMAT = 1
_LONGEST_WAIT = 0.2
_checking = threading.Lock()


class Entry(NamedTuple):
    size: int
    mode: int
    mtime_ns: int
    digest: str = ""
    """As a wheel's RECORD spells it."""


Listing = dict[str, Entry]
"""By path from the folder, with forward slashes."""


def paths_in(folder: Path) -> list[str]:
    """Its files and symbolic links."""
    paths = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                paths += [f"{entry.name}/{path}" for path in paths_in(Path(entry))]
            else:
                paths.append(entry.name)
    return sorted(paths)


def take(folder: Path, paths: Iterable[str], digests: Mapping[str, str] | None = None) -> Listing:
    statuses = ((path, os.lstat(f"{folder}/{path}")) for path in paths)
    known = digests or {}
    return {path: Entry(s.st_size, s.st_mode, s.st_mtime_ns, known.get(path, "")) for path, s in statuses}


def unchanged(folder: Path, listing: Listing) -> Listing:
    base, kept = f"{folder}/", {}
    for path, entry in listing.items():
        try:
            status = os.lstat(base + path)
        except OSError:
            continue
        if (status.st_size, status.st_mode, status.st_mtime_ns) == entry[:3]:
            kept[path] = entry
    return kept


def is_intact(folder: Path, listing: Listing) -> bool:
    # On a local disk, threads that do this at once spend most of the time passing the interpreter's lock.
    # On a network disk they overlap the waiting, so none waits long for its turn.
    has_turn = _checking.acquire(timeout=_LONGEST_WAIT)
    try:
        return len(unchanged(folder, listing)) == len(listing)
    finally:
        if has_turn:
            _checking.release()


def write(path: Path, listing: Listing) -> None:
    body = json.dumps(listing).encode()
    with replacing(path) as temporary:  # not synced to the disk: the seal shows one that a crash has cut
        temporary.write_bytes(_seal(body) + b"\n" + body)


def read(path: Path) -> Listing | None:
    """None when it is absent, damaged or of another format."""
    try:
        seal, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return None
    return {name: Entry(*row) for name, row in json.loads(body).items()} if seal == _seal(body) else None


def _seal(body: bytes) -> bytes:
    return f"format {FORMAT} crc {zlib.crc32(body):08x}".encode()

"""The layout of a pack, and how one is written. It is a plain tar file, so it can be opened without envkit.

docs/networks.md describes the format.
"""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from envkit import __version__, progress
from envkit.errors import InputError
from envkit.files import sha256_of
from envkit.hashing import CHUNK, HashingWriter
from envkit.lock.model import Package
from envkit.output_file import OutputFile, is_stream, start_of

FORMAT = 1
INDEX = "pack.json"
LOCK = "lock.yml"
PROJECT = "project/"
PACKAGES = "packages/"
BUILT = "built/"
MINIFORGE = "miniforge/"
ENVKIT = "envkit/"
LARGEST_TEXT = 50 << 20
"""The limit on the index, the lock and each of the project's files, which are read into memory."""
BUILT_ENTRY = re.compile(rf"{BUILT}\w[\w.+!-]*\.whl")


def entry_of(package: Package) -> str:
    """Return a package's name in a pack. It has a folder, since URLs can share a name such as main.zip."""
    return f"{PACKAGES}{package.name}/{package.filename}"


def stays_inside(entry: str) -> bool:
    """Return whether a name stays inside the folder that it is extracted to, on any system.

    Windows also reads backslashes and drives, and drops the dots and spaces at the end of a name.
    """
    return not re.search(r"[\\:\x00-\x1f]", entry) and all(part.strip(". ") for part in entry.split("/"))


def pack_file(path: Path) -> OutputFile:
    """Return the file to write a pack to. An earlier pack starts with the tar header of its index."""
    if is_stream(path):
        raise InputError(f"a pack cannot be written to {path}", hint="Give --output the name of a file.")
    return OutputFile(path, "pack", lambda path: start_of(path).startswith(INDEX.encode() + b"\0"))


def write_pack(
    path: Path,
    description: Mapping[str, object],
    entries: Mapping[str, bytes | Path],
    known_hashes: Mapping[str, str],
) -> str:
    """Write the entries after an index that holds `description` and their hashes. Return the pack's sha256.

    Only the entries that `known_hashes` lacks are hashed for the index. The same entries always give the same
    bytes, and no reader ever sees a part of the file.
    """
    for name, content in entries.items():
        _check_entry(name, content)
    files = {
        name: {"sha256": known_hashes.get(name) or _sha256(content), "size": _size(content)}
        for name, content in entries.items()
    }
    index = {"format": FORMAT, "envkit": __version__, **description, "files": files}
    everything = {INDEX: (json.dumps(index, indent=2) + "\n").encode(), **entries}
    total = sum(map(_size, everything.values()))
    with pack_file(path).opened() as file, progress.task(f"Writing {path.name}", total, "bytes") as advance:
        hashing = HashingWriter(file.write)
        _write_tar(hashing, everything, advance)
    return hashing.sha256


def _check_entry(name: str, content: bytes | Path) -> None:
    """Refuse an entry that the reader would refuse."""
    if not stays_inside(name) or (name.startswith(BUILT) and not BUILT_ENTRY.fullmatch(name)):
        why = "That name is not safe on every system."
        raise InputError(f"a pack cannot hold a file called {name}", why, "Give the file a plainer name.")
    if name.startswith(PROJECT) and _size(content) > LARGEST_TEXT:
        why = f"The limit for a project's own files is {LARGEST_TEXT >> 20} MB."
        raise InputError(f"{name.removeprefix(PROJECT)} is too large for a pack", why, "Make it smaller.")


def _write_tar(file: Any, entries: Mapping[str, bytes | Path], advance: progress.Advance) -> None:
    with tarfile.TarFile(fileobj=file, mode="w", encoding="utf-8", copybufsize=CHUNK) as archive:
        for name, content in entries.items():
            header = tarfile.TarInfo(name)
            header.size = _size(content)
            with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source:
                archive.addfile(header, source)
            advance(header.size)


def _size(content: bytes | Path) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def _sha256(content: bytes | Path) -> str:
    return hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else sha256_of(content)

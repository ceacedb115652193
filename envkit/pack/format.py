"""The pack: a plain tar file, so that a machine with no envkit can take envkit out of it.

docs/networks.md describes the format.
"""

import hashlib
import io
import json
import os
import re
import tarfile
from collections.abc import Mapping
from pathlib import Path

from envkit import __version__, progress
from envkit.files import naming, replacing, sha256_of
from envkit.lock.model import Package

FORMAT = 1
INDEX = "pack.json"
LOCK = "lock.yml"
PROJECT, PACKAGES, BUILT, MINIFORGE, ENVKIT = "project/", "packages/", "built/", "miniforge/", "envkit/"
CHUNK = 1 << 20


def entry_of(package: Package) -> str:
    # Files that were given by URL can share a name, such as main.zip.
    return f"{PACKAGES}{package.name}/{package.filename}"


def stays_inside(entry: str) -> bool:
    """On any system: Windows takes backslashes and drives, and drops a name's final dots and spaces."""
    return not re.search(r"[\\:\x00-\x1f]", entry) and all(part.strip(". ") for part in entry.split("/"))


def is_pack(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(INDEX) + 1) == INDEX.encode() + b"\0"


def write_pack(path: Path, described: Mapping[str, object], entries: Mapping[str, bytes | Path]) -> None:
    """The same entries give the same bytes, and a reader never sees a part of the file."""
    files = {name: _measure(content) for name, content in entries.items()}
    index = {"format": FORMAT, "envkit": __version__, **described, "files": files}
    everything = {INDEX: (json.dumps(index, indent=2) + "\n").encode(), **entries}
    total = sum(map(_size, everything.values()))
    with replacing(path) as temporary, progress.task(f"Writing {path.name}", total, "bytes") as advance:
        try:
            _write_tar(temporary, everything, advance)
        except OSError as error:
            if error.filename in (None, str(temporary)):
                raise naming(error, path) from error
            raise


def _write_tar(path: Path, entries: Mapping[str, bytes | Path], advance: progress.Advance) -> None:
    with path.open("wb") as file:
        with tarfile.TarFile(fileobj=file, mode="w", encoding="utf-8", copybufsize=CHUNK) as archive:
            for name, content in entries.items():
                header = tarfile.TarInfo(name)
                header.size = _size(content)
                with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source:
                    archive.addfile(header, source)
                advance(header.size)
        file.flush()
        os.fsync(file.fileno())


def _size(content: bytes | Path) -> int:
    return len(content) if isinstance(content, bytes) else content.stat().st_size


def _measure(content: bytes | Path) -> dict[str, object]:
    sha256 = hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else sha256_of(content)
    return {"sha256": sha256, "size": _size(content)}

"""Read which files each package of a prefix owns, from conda-meta and RECORD files, and check those files."""

import base64
import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envkit import parallel
from envkit.files import crc32_of, sha256_of
from envkit.install.layout import site_packages


class File(NamedTuple):
    path: str
    """The path from the prefix, with forward slashes."""
    sha256: str = ""
    size: int | None = None
    holds_prefix: bool = False
    """Whether the prefix's own path was written into it when it was installed."""
    set_aside: str = ""
    """Where rattler put it instead, because another conda package has the same path."""
    is_link: bool = False


Owner = tuple[str, str]
"""A package's manager and name."""
Contents = dict[Owner, list[File]]
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error)


def conda_contents(prefix: Path, damaged: list[Path] | None = None) -> Contents:
    """Return the files of each conda package. A record that cannot be read is appended to `damaged`."""
    contents: Contents = {}
    for path in prefix.glob("conda-meta/*.json"):
        try:
            entries = json.loads(path.read_bytes()).get("paths_data", {}).get("paths", [])
            contents["conda", path.stem.rsplit("-", 2)[0]] = list(_conda_files(entries))
        except _UNREADABLE:
            if damaged is not None:
                damaged.append(path)
    return contents


def contents_of(prefix: Path, damaged: list[Path] | None = None) -> Contents:
    """Return the files of every package, without bytecode, which Python rewrites.

    A record that cannot be read is appended to `damaged`.
    """
    contents = conda_contents(prefix, damaged)
    from_conda = {
        file.path for files in contents.values() for file in files if file.path.endswith("/METADATA")
    }
    site = site_packages(prefix)
    base = site.relative_to(prefix).as_posix()
    for record in site.glob("*.dist-info/RECORD"):
        if f"{base}/{record.parent.name}/METADATA" in from_conda:
            continue
        try:
            contents["pip", _name_of(record.parent)] = list(files_of_wheel(prefix, record.parent))
        except _UNREADABLE:
            if damaged is not None:
                damaged.append(record)
    return contents


def info_folders(prefix: Path) -> dict[str, Path]:
    """Return the .dist-info folder of each installed Python package, by its name."""
    return {_name_of(info): info for info in site_packages(prefix).glob("*.dist-info")}


def _name_of(info: Path) -> str:
    return canonicalize_name(info.name.partition("-")[0])


def without_losers(contents: Contents, winners: Mapping[str, Owner]) -> Contents:
    """Return the contents with each path that several packages write listed only under its winner."""
    return {
        owner: [file for file in files if winners.get(file.path, owner) == owner]
        for owner, files in contents.items()
    }


def _conda_files(entries: list[dict[str, Any]]) -> Iterator[File]:
    """Yield the files in the `paths` list of a conda-meta record."""
    for entry in entries:
        path = entry["_path"].replace("\\", "/")
        set_aside = ""
        if entry.get("original_path"):
            set_aside = path
            path = entry["original_path"].replace("\\", "/")
        if path.endswith(".pyc") or entry.get("path_type") == "directory":
            continue
        sha256 = entry.get("sha256_in_prefix", "")
        if entry.get("path_type") == "softlink":
            yield File(path, set_aside=set_aside, is_link=True)
        elif entry.get("prefix_placeholder"):
            yield File(path, sha256, holds_prefix=True, set_aside=set_aside)
        else:
            sha256 = sha256 or entry.get("sha256", "")
            yield File(path, sha256, entry.get("size_in_bytes"), set_aside=set_aside)


def files_of_wheel(prefix: Path, info: Path, with_bytecode: bool = False) -> Iterator[File]:
    """Yield the files in the RECORD of a .dist-info folder."""
    site = info.parent.relative_to(prefix).as_posix()
    for row in csv.reader((info / "RECORD").read_text("utf-8", "replace").splitlines()):
        if len(row) != 3 or (row[0].endswith(".pyc") and not with_bytecode):
            continue
        name, digest, size = row
        path = f"{site}/{name}"
        if ".." in path:
            path = os.path.normpath(path).replace("\\", "/")
        algorithm, _, encoded = digest.partition("=")
        sha256 = base64.urlsafe_b64decode(encoded + "==").hex() if algorithm == "sha256" else ""
        yield File(path, sha256, int(size) if size.isdecimal() else None)


def as_record(rows: Iterable[Iterable[object]]) -> bytes:
    """Return the content of a RECORD with these rows, each of a path, a digest and a size."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def mismatches(
    prefix: Path, contents: Contents, crcs: Mapping[str, int], trusted_until: float = float("-inf")
) -> dict[Owner, dict[str, str]]:
    """Return, for each package, its paths that are "missing" or "changed".

    A file is not hashed if it has the right size and was last modified no later than `trusted_until`, or if
    it has the CRC-32 in `crcs`.
    """
    found: dict[Owner, dict[str, str]] = {}
    suspects: list[tuple[Owner, File]] = []
    base = f"{prefix}/"
    for owner, files in contents.items():
        for file in files:
            try:
                status = os.lstat(base + file.path)
            except OSError:
                found.setdefault(owner, {})[file.path] = "missing"
                continue
            if file.sha256 and (status.st_mtime > trusted_until or file.size not in (None, status.st_size)):
                suspects.append((owner, file))
    if not suspects:
        return found
    large = _checksums(crc32_of, prefix, [file.path for _, file in suspects if file.path in crcs])
    suspects = [
        (owner, file)
        for owner, file in suspects
        if file.path not in crcs or large[file.path] != crcs[file.path]
    ]
    hashes = _checksums(sha256_of, prefix, [file.path for _, file in suspects])
    # Older generations do not record which package won a shared path, so the hash of any of them is right.
    correct = {
        file.path for files in contents.values() for file in files if hashes.get(file.path) == file.sha256
    }
    for owner, file in suspects:
        if file.path not in correct:
            found.setdefault(owner, {})[file.path] = "changed"
    return found


def _checksums(checksum: Callable[[str], object], prefix: Path, paths: list[str]) -> dict[str, object]:
    """Return the checksum of each path, or None for one that is not a file."""

    def of_batch(batch: list[str]) -> dict[str, object]:
        files = {path: f"{prefix}/{path}" for path in batch}
        return {path: checksum(file) if os.path.isfile(file) else None for path, file in files.items()}  # noqa: PTH113

    workers = min(os.cpu_count() or 1, 8)
    batches = parallel.each(of_batch, [paths[start::workers] for start in range(workers)], workers)
    return {path: found for batch in batches for path, found in batch.items()}

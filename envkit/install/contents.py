"""The files that each package of a prefix owns, by its installer's own records."""

import base64
import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from envkit import parallel
from envkit.files import sha256_of
from envkit.install.layout import site_packages


class File(NamedTuple):
    path: str
    """From the prefix, with forward slashes."""
    sha256: str = ""
    size: int | None = None
    holds_prefix: bool = False
    set_aside: str = ""
    """Where rattler put it, because another conda package has the same path."""


Owner = tuple[str, str]
"""A package's manager and name."""
Contents = dict[Owner, list[File]]
_UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error)


def conda_contents(prefix: Path, damaged: list[Path] | None = None) -> Contents:
    """Records that cannot be read are left out, and added to `damaged`."""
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
    """Bytecode is left out: Python rewrites it."""
    contents = conda_contents(prefix, damaged)
    site = site_packages(prefix)
    from_conda = {
        file.path for files in contents.values() for file in files if file.path.endswith("/METADATA")
    }
    base = site.relative_to(prefix).as_posix()
    for record in site.glob("*.dist-info/RECORD"):
        if f"{base}/{record.parent.name}/METADATA" not in from_conda:
            name = canonicalize_name(record.parent.name.partition("-")[0])
            try:
                contents["pip", name] = list(_wheel_files(record, base))
            except _UNREADABLE:
                if damaged is not None:
                    damaged.append(record)
    return contents


def without_losers(contents: Contents, winners: Mapping[str, Owner]) -> Contents:
    """A path that several packages write belongs only to the one that won it."""
    return {
        owner: [file for file in files if winners.get(file.path, owner) == owner]
        for owner, files in contents.items()
    }


def _conda_files(entries: list[dict[str, Any]]) -> Iterator[File]:
    for entry in entries:
        path, aside = entry["_path"].replace("\\", "/"), ""
        if original := entry.get("original_path"):
            path, aside = original.replace("\\", "/"), path
        if path.endswith(".pyc") or entry.get("path_type") == "directory":
            continue
        sha256 = entry.get("sha256_in_prefix", "")
        if entry.get("path_type") == "softlink":
            yield File(path, set_aside=aside)
        elif entry.get("prefix_placeholder"):
            yield File(path, sha256, holds_prefix=True, set_aside=aside)
        else:
            yield File(path, sha256 or entry.get("sha256", ""), entry.get("size_in_bytes"), set_aside=aside)


def _wheel_files(record: Path, base: str) -> Iterator[File]:
    for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
        if len(row) == 3 and not row[0].endswith(".pyc"):
            path = f"{base}/{row[0]}"
            if ".." in path:
                path = os.path.normpath(path).replace("\\", "/")
            kind, _, digest = row[1].partition("=")
            sha256 = base64.urlsafe_b64decode(digest + "==").hex() if kind == "sha256" else ""
            yield File(path, sha256, int(row[2]) if row[2].isdecimal() else None)


def departures(
    prefix: Path, contents: Contents, trusted_until: dict[Owner, float]
) -> dict[Owner, dict[str, str]]:
    """For each package, its paths that are missing or changed.

    A file of the right size is not hashed if it is older than its package's time in `trusted_until`.
    """
    found: dict[Owner, dict[str, str]] = {}
    suspects: list[tuple[Owner, File]] = []
    base = f"{prefix}/"
    for owner, files in contents.items():
        trusted = trusted_until.get(owner, float("-inf"))
        for file in files:
            try:
                status = os.lstat(base + file.path)
            except OSError:
                found.setdefault(owner, {})[file.path] = "missing"
                continue
            if file.sha256 and (status.st_mtime > trusted or file.size not in (None, status.st_size)):
                suspects.append((owner, file))
    if not suspects:
        return found
    hashes = _hashes(prefix, (file.path for _, file in suspects))
    # Older generations do not record who won a shared path, so any of its packages may have.
    sound = {f.path for files in contents.values() for f in files if hashes.get(f.path) == f.sha256}
    for owner, file in suspects:
        if file.path not in sound:
            found.setdefault(owner, {})[file.path] = "changed"
    return found


def _hashes(prefix: Path, paths: Iterable[str]) -> dict[str, str | None]:
    def of_share(share: list[str]) -> dict[str, str | None]:
        return {path: sha256_of(prefix / path) if (prefix / path).is_file() else None for path in share}

    every, workers = list(paths), min(os.cpu_count() or 1, 8)
    shares = parallel.each(of_share, [every[start::workers] for start in range(workers)], workers)
    return {path: digest for share in shares for path, digest in share.items()}

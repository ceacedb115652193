"""Unpack conda packages and link them into a prefix, with py-rattler."""

import json
import os
import struct
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import rattler
from rattler.exceptions import InstallerError
from rattler.package.build_string import BuildString
from rattler.package_streaming import download_and_extract

from envkit.backends.rattler.watchdog import StalledError, complete, watched
from envkit.errors import DiskError, EnvkitError, disk_hint, is_denied, is_disk_full
from envkit.files import set_link
from envkit.lock.model import Package
from envkit.net.session import Session

_BYTECODE_HEADER = struct.Struct("<4xIII")
"""The start of a .pyc file: its flags (0 unless it is checked by hash), and its source's time and size."""


class Archive(NamedTuple):
    """A conda package with its downloaded file and its unpacked folder."""

    package: Package
    path: Path
    unpacked: Path
    upstream_url: str


def unpack(archive: Path, folder: Path) -> None:
    """Unpack a .conda or .tar.bz2 file into the folder."""

    async def work() -> None:
        # rattler's plain `extract` holds the interpreter's lock, which would stop every other thread.
        await download_and_extract(rattler.Client(), archive.as_uri(), folder)

    try:
        watched(work(), folder)
    except (OSError, StalledError) as error:
        raise _failure(f"{archive.name} cannot be unpacked", error) from None
    _undo_rounding(folder)


def _undo_rounding(folder: Path) -> None:
    """Set each source file's time back to the one that its bytecode records.

    rattler rounds a file's time to the nearest second, but bytecode records it rounded down. Python would
    take the package's own bytecode for stale, and compile all of torch again in the first job.
    """
    for parent, _, names in os.walk(folder):
        if not parent.endswith("__pycache__"):
            continue
        for name in names:
            source = Path(parent).with_name(name.partition(".")[0] + ".py")
            with suppress(OSError, struct.error), Path(parent, name).open("rb", buffering=0) as bytecode:
                flags, seconds, size = _BYTECODE_HEADER.unpack(bytecode.read(_BYTECODE_HEADER.size))
                status = source.lstat()
                if not flags and (status.st_mtime, status.st_size) == (seconds + 1, size):
                    os.utime(source, (seconds, seconds))


def link(session: Session, archives: Sequence[Archive], prefix: Path, platform: str) -> None:
    """Link the packages into the prefix. `platform` is the lock's: under Rosetta, envkit's differs."""
    records = list(map(_record, archives))
    # rattler locks its whole cache while it links, and knows packages only by name, so each call has its own.
    with tempfile.TemporaryDirectory(prefix=".link-", dir=session.cache) as cache:
        offered = [_offer(Path(cache), archive) for archive in archives]
        subdir = rattler.Subdir(platform)
        work = rattler.install(
            records, prefix, Path(cache), platform=subdir, execute_link_scripts=False, show_progress=False
        )
        try:
            complete(work)
        except InstallerError as error:
            raise _failure("the conda packages cannot be installed", error) from None
    for archive, folder in zip(archives, offered, strict=True):
        _record_origin(prefix, archive, folder)


def _record_origin(prefix: Path, archive: Archive, temporary_folder: Path) -> None:
    """Make the package's conda-meta record name its upstream URL, which `conda list --explicit` prints."""
    package = archive.package
    path = prefix / "conda-meta" / f"{package.name}-{package.version}-{package.build}.json"
    text = path.read_bytes()
    text = text.replace(_as_json(archive.path.as_uri()), _as_json(archive.upstream_url))
    text = text.replace(_as_json(temporary_folder), _as_json(archive.unpacked))
    path.write_bytes(text)


def _offer(cache: Path, archive: Archive) -> Path:
    """Make the unpacked files appear in a package cache of rattler's, and return their folder there."""
    folder = cache / archive.package.filename.removesuffix(".conda").removesuffix(".tar.bz2")
    with suppress(OSError):  # on a disk without links, rattler unpacks the archive itself
        set_link(folder, archive.unpacked)
        # rattler trusts a cached folder whose lock file holds a revision number and the archive's hash.
        revision = (1).to_bytes(8)
        Path(f"{folder}.lock").write_bytes(revision + bytes.fromhex(archive.package.sha256))
    return folder


def _as_json(value: object) -> bytes:
    return json.dumps(str(value), ensure_ascii=False).encode()


def _failure(what: str, error: Exception) -> EnvkitError:
    why = str(error).replace("Caused by: ", "")
    kind = DiskError if is_disk_full(why) or is_denied(why) else EnvkitError
    return kind(what, why, disk_hint(why))


def _record(archive: Archive) -> rattler.RepoDataRecord:
    """Describe the package to rattler, with the file in the store as its URL."""
    package = archive.package
    index = rattler.IndexJson.from_package_directory(archive.unpacked)
    channel, subdir, _ = archive.upstream_url.rsplit("/", 2)
    described = rattler.PackageRecord(
        index.name,
        package.version,
        BuildString(package.build),
        index.build_number,
        subdir,
        noarch=index.noarch,
        # Channels correct a package's dependencies after it is built. The lock has the corrected ones.
        depends=[f"{name} {constraint}".strip() for name, constraint in package.depends],
        sha256=bytes.fromhex(package.sha256),
        md5=bytes.fromhex(package.md5) or None,
        size=archive.path.stat().st_size,
        license=index.license,
        python_site_packages_path=index.python_site_packages_path,
    )
    return rattler.RepoDataRecord(described, package.filename, archive.path.as_uri(), channel)

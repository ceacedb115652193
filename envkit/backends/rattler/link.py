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
from envkit.errors import EnvkitError, disk_hint
from envkit.files import set_link
from envkit.lock.model import Package
from envkit.net.session import Session

_BYTECODE_HEADER = struct.Struct("<4xIII")
"""Flags, which are 0 unless it is checked by hash, then the source's time and size."""


class Archive(NamedTuple):
    package: Package
    path: Path
    unpacked: Path
    upstream_url: str


def unpack(archive: Path, folder: Path) -> None:
    async def work() -> None:
        # rattler's plain `extract` stops every other thread.
        await download_and_extract(rattler.Client(), archive.as_uri(), folder)

    try:
        watched(work(), folder)
    except (OSError, StalledError) as error:
        raise _failure(f"{archive.name} cannot be unpacked", error) from None
    _undo_rounding(folder)


def _undo_rounding(folder: Path) -> None:
    """rattler rounds a file's time to the nearest second, and bytecode records it rounded down.

    Python would take a package's own bytecode for stale, and compile all of torch again in the first job.
    """
    for parent, _, names in os.walk(folder):
        for name in names if parent.endswith("__pycache__") else ():
            source = Path(parent).with_name(name.partition(".")[0] + ".py")
            with suppress(OSError, struct.error), Path(parent, name).open("rb", buffering=0) as bytecode:
                flags, seconds, size = _BYTECODE_HEADER.unpack(bytecode.read(_BYTECODE_HEADER.size))
                status = source.lstat()
                if not flags and (status.st_mtime, status.st_size) == (seconds + 1, size):
                    os.utime(source, (seconds, seconds))


def link(session: Session, archives: Sequence[Archive], prefix: Path, platform: str) -> None:
    """`platform` is the lock's, which under Rosetta is not that of envkit's own Python."""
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
    # `conda list --explicit` should name where a package came from, not envkit's cache.
    for archive, record, folder in zip(archives, records, offered, strict=True):
        package = archive.package
        path = prefix / "conda-meta" / f"{package.name}-{package.version}-{package.build}.json"
        text = path.read_bytes()
        for passing, lasting in ((record.url, archive.upstream_url), (folder, archive.unpacked)):
            text = text.replace(_quoted(passing), _quoted(lasting))
        path.write_bytes(text)


def _offer(cache: Path, archive: Archive) -> Path:
    """Enter the unpacked files in a cache of rattler's."""
    folder = cache / archive.package.filename.removesuffix(".conda").removesuffix(".tar.bz2")
    with suppress(OSError):  # on a disk without links, rattler unpacks the archive itself
        set_link(folder, archive.unpacked)
        revision = (1).to_bytes(8)
        Path(f"{folder}.lock").write_bytes(revision + bytes.fromhex(archive.package.sha256))
    return folder


def _quoted(value: object) -> bytes:
    return json.dumps(str(value), ensure_ascii=False).encode()


def _failure(what: str, error: Exception) -> EnvkitError:
    why = str(error).replace("Caused by: ", "")
    return EnvkitError(what, why, disk_hint(why))


def _record(archive: Archive) -> rattler.RepoDataRecord:
    package, index = archive.package, rattler.IndexJson.from_package_directory(archive.unpacked)
    channel, subdir, _ = archive.upstream_url.rsplit("/", 2)
    described = rattler.PackageRecord(
        index.name,
        package.version,
        BuildString(package.build),
        index.build_number,
        subdir,
        noarch=index.noarch,
        # The channel's corrections are in the lock, not in the archive.
        depends=[f"{name} {constraint}".strip() for name, constraint in package.depends],
        sha256=bytes.fromhex(package.sha256),
        md5=bytes.fromhex(package.md5) or None,
        size=archive.path.stat().st_size,
        license=index.license,
        python_site_packages_path=index.python_site_packages_path,
    )
    return rattler.RepoDataRecord(described, package.filename, archive.path.as_uri(), channel)

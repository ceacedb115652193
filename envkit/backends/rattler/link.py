"""Link conda packages into a prefix with py-rattler, and look after the unpacked copies that it keeps."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import rattler
from rattler.exceptions import InstallerError
from rattler.package.build_string import BuildString

from envkit.backends.linking import LinkError
from envkit.files import discard
from envkit.lock.model import Package
from envkit.net.session import Session


class Archive(NamedTuple):
    package: Package
    path: Path
    upstream_url: str


def link(session: Session, archives: Sequence[Archive], prefix: Path, platform: str) -> None:
    """`platform` is the lock's, which under Rosetta is not that of envkit's own Python."""
    records = list(map(_record, archives))
    work = rattler.install(
        records,
        prefix,
        _cache(session),
        platform=rattler.Subdir(platform),
        execute_link_scripts=True,
        show_progress=False,
    )
    try:
        asyncio.run(work)
    except InstallerError as error:
        why, filenames = str(error).replace("Caused by: ", ""), (a.package.filename for a in archives)
        raise LinkError("the conda packages cannot be installed", why, filenames) from None
    # `conda list --explicit` should name where a package came from, not envkit's cache.
    for (package, _, upstream_url), record in zip(archives, records, strict=True):
        path = prefix / "conda-meta" / f"{package.name}-{package.version}-{package.build}.json"
        local, upstream = json.dumps(record.url).encode(), json.dumps(upstream_url).encode()
        path.write_bytes(path.read_bytes().replace(local, upstream))


def unpacked_except(session: Session, filenames: Iterable[str]) -> list[Path]:
    """The cache's folders of all other packages than these."""
    kept = {_folder(session, filename) for filename in filenames}
    return [path for path in _cache(session).glob("*") if path.is_dir() and path not in kept]


def forget_unpacked(session: Session, filename: str) -> None:
    discard(_folder(session, filename))


def _cache(session: Session) -> Path:
    return session.cache / "conda"


def _folder(session: Session, filename: str) -> Path:
    return _cache(session) / filename.removesuffix(".conda").removesuffix(".tar.bz2")


def _record(archive: Archive) -> rattler.RepoDataRecord:
    package, index = archive.package, rattler.IndexJson.from_package_archive(archive.path)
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

"""Link conda packages into a prefix. All that installing asks of py-rattler is in this module."""

import json
from collections.abc import Mapping
from pathlib import Path

from envkit import settings
from envkit.errors import LinkError
from envkit.files import discard
from envkit.install.locate import full_url
from envkit.lock.model import Package


def cache_dir() -> Path:
    return settings.cache_dir() / "conda"


def stem(filename: str) -> str:
    """The name of a package's folder in the cache."""
    return filename.removesuffix(".conda").removesuffix(".tar.bz2")


def link(archives: Mapping[Package, Path], prefix: Path, platform: str) -> None:
    """`platform` is the lock's, which under Rosetta is not that of envkit's own Python."""
    import asyncio

    import rattler
    from rattler.exceptions import InstallerError
    from rattler.package.build_string import BuildString

    def record(package: Package, archive: Path) -> rattler.RepoDataRecord:
        index = rattler.IndexJson.from_package_archive(archive)
        described = rattler.PackageRecord(
            index.name,
            package.version,
            BuildString(package.build),
            index.build_number,
            package.url.split("/")[-2],
            noarch=index.noarch,
            # The channel's corrections are in the lock, not in the archive.
            depends=[f"{name} {constraint}".strip() for name, constraint in package.depends],
            sha256=bytes.fromhex(package.sha256),
            md5=bytes.fromhex(package.md5) or None,
            size=archive.stat().st_size,
            license=index.license,
            python_site_packages_path=index.python_site_packages_path,
        )
        channel = full_url(package).rsplit("/", 2)[0]
        return rattler.RepoDataRecord(described, package.filename, archive.as_uri(), channel)

    records = {package: record(package, archive) for package, archive in archives.items()}
    work = rattler.install(
        [*records.values()],
        prefix,
        cache_dir(),
        platform=rattler.Subdir(platform),
        execute_link_scripts=True,
        show_progress=False,
    )
    try:
        asyncio.run(work)
    except InstallerError as error:
        why = str(error).replace("Caused by: ", "")
        raise LinkError("the conda packages cannot be installed", why) from None
    # `conda list --explicit` should name where a package came from, not envkit's cache.
    for package, linked in records.items():
        path = prefix / "conda-meta" / f"{package.name}-{package.version}-{package.build}.json"
        local, true = (json.dumps(url).encode() for url in (linked.url, full_url(package)))
        path.write_bytes(path.read_bytes().replace(local, true))


def forget_unpacked(package: Package) -> None:
    discard(cache_dir() / stem(package.filename))

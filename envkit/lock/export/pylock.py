"""Write a lock's pip packages as pylock.toml."""

from collections.abc import Callable
from dataclasses import replace

import tomli_w
from packaging import pylock
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit.errors import InputError
from envkit.lock.model import Lock, Package
from envkit.manifest.source import GitSource, LocalSource
from envkit.targets.tags import platform_marker


def pylock_text(lock: Lock, path_of: Callable[[LocalSource], str]) -> str:
    """Return the text of pylock.toml. `path_of` gives a local package's path from that file."""
    python = lock.find("python", "conda")
    series = ".".join(map(str, _version(python).release[:2])) if python else None
    document = pylock.Pylock(
        lock_version=Version("1.0"),
        created_by="envkit",
        requires_python=SpecifierSet(f"=={series}.*") if series else None,
        environments=[Marker(platform_marker(lock.target))],
        packages=[_entry(package, path_of) for package in lock.of("pip")],
    )
    return tomli_w.dumps(document.to_dict())


def _version(package: Package) -> Version:
    """Return a package's version, or refuse the export if it is not a standard one."""
    try:
        return Version(package.version)
    except ValueError:
        what = f"pylock cannot hold the version of {package.name}, '{package.version[:200]}'"
        raise InputError(
            what, hint=f"Choose another format, or run `envkit lock --update {package.name}`."
        ) from None


def _entry(package: Package, path_of: Callable[[LocalSource], str]) -> pylock.Package:
    """Return a package as a repository, a directory, a source archive or a wheel."""
    entry, source = pylock.Package(name=canonicalize_name(package.name)), package.source
    if isinstance(source, GitSource):
        vcs = pylock.PackageVcs(
            type="git",
            url=source.repository,
            commit_id=package.sha256,
            subdirectory=source.subdirectory or None,
        )
        return replace(entry, vcs=vcs)
    url = path = subdirectory = None
    if isinstance(source, LocalSource):
        path = path_of(source)
        if not package.sha256:
            return replace(entry, directory=pylock.PackageDirectory(path=path, editable=package.editable))
    else:
        url, subdirectory = source.url, source.subdirectory or None
    # The format has a version for a file, and forbids one for a source tree.
    entry = replace(entry, version=_version(package))
    hashes = {"sha256": package.sha256}
    if package.needs_building:
        archive = pylock.PackageArchive(url=url, path=path, hashes=hashes, subdirectory=subdirectory)
        return replace(entry, archive=archive)
    return replace(
        entry, wheels=[pylock.PackageWheel(name=package.filename, url=url, path=path, hashes=hashes)]
    )

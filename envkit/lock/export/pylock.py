"""A lock's pip packages as pylock.toml."""

from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qs

import tomli_w
from packaging import pylock
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from envkit.errors import InputError
from envkit.lock.model import Lock, Package
from envkit.targets.tags import platform_marker


def pylock_text(lock: Lock, path_of: Callable[[Package], str]) -> str:
    python = lock.find("python", "conda")
    series = python and ".".join(map(str, _version(python).release[:2]))
    document = pylock.Pylock(
        lock_version=Version("1.0"),
        created_by="envkit",
        requires_python=SpecifierSet(f"=={series}.*") if series else None,
        environments=[Marker(platform_marker(lock.target))],
        packages=[_entry(package, path_of) for package in lock.of("pip")],
    )
    return tomli_w.dumps(document.to_dict())


def _version(package: Package) -> Version:
    try:
        return Version(package.version)
    except ValueError:
        what = f"pylock cannot hold the version of {package.name}, '{package.version[:200]}'"
        raise InputError(
            what, hint=f"Choose another format, or run `envkit lock --update {package.name}`."
        ) from None


def _entry(package: Package, path_of: Callable[[Package], str]) -> pylock.Package:
    entry = pylock.Package(name=canonicalize_name(package.name))
    url, _, fragment = package.url.partition("#")
    subdirectory = parse_qs(fragment).get("subdirectory", [None])[0]
    if package.is_git:
        url = url.removeprefix("git+").removesuffix(f"@{package.sha256}")
        vcs = pylock.PackageVcs(type="git", url=url, commit_id=package.sha256, subdirectory=subdirectory)
        return replace(entry, vcs=vcs)
    if not package.sha256:
        directory = pylock.PackageDirectory(path=path_of(package), editable=package.editable)
        return replace(entry, directory=directory)
    # The format has a version for a file, and forbids one for a source tree.
    entry = replace(entry, version=_version(package))
    link, path = (None, path_of(package)) if package.is_local else (url, None)
    hashes = {"sha256": package.sha256}
    if package.needs_building:
        archive = pylock.PackageArchive(url=link, path=path, hashes=hashes, subdirectory=subdirectory)
        return replace(entry, archive=archive)
    wheel = pylock.PackageWheel(name=package.filename, url=link, path=path, hashes=hashes)
    return replace(entry, wheels=[wheel])

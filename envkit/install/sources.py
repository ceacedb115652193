"""Build and install what is not a published wheel: sdists, git commits, local folders, editables."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import parse_qs

from envkit import progress
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError
from envkit.files import remove_tree, sha256_of, sibling_temp
from envkit.install import builds, downloads, git
from envkit.install.builds import is_isolated as is_isolated
from envkit.install.layout import python_in
from envkit.legacy import settings, uv
from envkit.lock.model import Lock, Package
from envkit.manifest.model import LOCAL


def is_source(package: Package) -> bool:
    return package.needs_building or package.is_local


def cached_wheel(package: Package, lock: Lock) -> Path | None:
    """The wheel that an earlier build of this sdist or commit gave."""
    if package.is_local or package.editable:
        return None
    for isolated in dict.fromkeys([is_isolated(package, lock), False]):
        folder = _wheel_folder(package, lock, isolated)
        if wheel := next(folder.glob("*.whl"), None):
            os.utime(folder)
            return wheel
    return None


def in_build_order(packages: Iterable[Package], lock: Lock) -> list[Package]:
    """Those that build in the environment come last, since they may need the others there."""
    return sorted(packages, key=lambda package: not is_isolated(package, lock))


def refuse_if_offline(published: Iterable[Package], from_source: Iterable[Package], lock: Lock) -> None:
    lacking = [package for package in published if not downloads.cached(package)]
    downloads.refuse_if_offline([*lacking, *(p for p in from_source if not is_at_hand(p, lock))])


def is_at_hand(package: Package, lock: Lock) -> bool:
    """Whether its source or its wheel is on this machine."""
    if package.is_local or cached_wheel(package, lock):
        return True
    return git.cached_checkout(package).exists() if package.is_git else bool(downloads.cached(package))


def install(package: Package, lock: Lock, prefix: Path, root: Path) -> None:
    """The prefix already holds every conda package and published wheel, so a build finds torch."""
    if not package.editable and not package.is_local:
        wheels.install({package.name: built_wheel(package, lock, prefix)}, prefix)
        return
    if package.is_git:
        path = Path(shutil.copytree(git.checkout(package), prefix / "src" / package.name, symlinks=True))
        path /= _subdirectory(package)
    else:
        path = local_path(package, root)
    requirement = ["-e", path.as_uri()] if package.editable else [path.as_uri()]

    def command(flags: list[str], config: Mapping[str, object], environ: Mapping[str, str]) -> None:
        # uv would not notice that a folder's code has changed since it last built it.
        fresh = ["--refresh-package", package.name] * (not settings.offline)
        wheels.pip_install([*flags, *fresh, "--no-sources", *requirement], prefix, config, environ)

    builds.build(package, lock, path, prefix, command)


def built_wheel(package: Package, lock: Lock, prefix: Path) -> Path:
    """The wheel of an sdist or a commit, built for the prefix's Python and kept in the cache."""
    if wheel := cached_wheel(package, lock):
        return wheel
    output = sibling_temp(_wheel_folder(package, lock, isolated=True))
    try:
        with tempfile.TemporaryDirectory(prefix="envkit-") as scratch:
            isolated = build_into(output, package, lock, _unpacked(package, Path(scratch, "source")), prefix)
        folder = _wheel_folder(package, lock, isolated)
        if not folder.exists():
            output.rename(folder)
    finally:
        remove_tree(output)
    return next(folder.glob("*.whl"))


def build_into(output: Path, package: Package, lock: Lock, source: Path, prefix: Path) -> bool:
    """Write a source folder's wheel into `output`. Returns whether it was built in isolation."""
    words = ["build", "--wheel", "--no-sources", "--python", str(python_in(prefix)), "-o", str(output)]

    def command(flags: list[str], config: Mapping[str, object], environ: Mapping[str, str]) -> None:
        uv.run([*words, *flags, source], config=config, environ=environ)

    return builds.build(package, lock, source, prefix, command)


def local_path(package: Package, root: Path) -> Path:
    path = (root / package.url.removeprefix(LOCAL)).resolve()
    if not path.exists():
        hint = "Run envkit in a full checkout of the project."
        raise InputError(f"there is no {path}", f"{package.name} is installed from there.", hint)
    if package.sha256 and sha256_of(path) != package.sha256:
        raise EnvkitError(
            f"{path} does not match its sha256", "It has changed since it was locked.", "Run `envkit lock`."
        )
    return path


def _wheel_folder(package: Package, lock: Lock, isolated: bool) -> Path:
    # A build without isolation may compile against anything in the environment.
    surroundings = "" if isolated else lock.digest
    key = [package.sha256, _subdirectory(package), lock.target.platform, lock.python, surroundings]
    return settings.cache_dir() / "built" / hashlib.sha256(" ".join(key).encode()).hexdigest()[:32]


def _subdirectory(package: Package) -> str:
    name = parse_qs(package.url.partition("#")[2]).get("subdirectory", [""])[0]
    if Path(name).anchor or ".." in Path(name).parts:
        raise InputError(
            f"{package.name}'s subdirectory {name} lies outside it", hint="Mend the requirement."
        )
    return name


def _unpacked(package: Package, folder: Path) -> Path:
    if package.is_git:
        shutil.copytree(git.checkout(package), folder, symlinks=True)
        return folder / _subdirectory(package)
    with progress.task(f"Downloading {package.filename}", unit="bytes") as advance:
        archive = downloads.fetch(package, advance)
    if archive.suffix == ".zip":
        shutil.unpack_archive(archive, folder)
    else:
        shutil.unpack_archive(archive, folder, "tar", filter="data")
    top = list(folder.iterdir())
    return (top[0] if len(top) == 1 and top[0].is_dir() else folder) / _subdirectory(package)

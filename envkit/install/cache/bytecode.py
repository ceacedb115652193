"""Share compiled bytecode among prefixes through the cache. Compiling takes half of a first job's time."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from envkit.install import snapshot
from envkit.install.cache import listing
from envkit.install.cache.unpacked import entry_of
from envkit.install.contents import File, contents_of
from envkit.install.linking.placing import Placer
from envkit.lock.model import Lock, Package


def link(cache: Path, lock: Lock, prefix: Path) -> None:
    """Link the packages' cached bytecode into the prefix. Python ignores any that does not fit its source."""
    placer = Placer(prefix)
    for _, folder in _bytecode_folders(cache, lock):
        with suppress(OSError):  # bytecode only saves time
            for path in _intact_files(folder):
                placer.link(f"{folder}/{path}", path)


def keep(cache: Path, lock: Lock, prefix: Path, contested: Collection[str], since: float) -> None:
    """Add to the cache what Python has compiled in the prefix since that time.

    The `contested` paths are left out, because in another prefix another package may win them.
    """
    contents = contents_of(prefix)
    for package, folder in _bytecode_folders(cache, lock):
        owned = contents.get((package.manager, package.name), ())
        files = [file for file in owned if file.path not in contested]
        new = list(_compiled_since(since, prefix, files, tag=folder.name))
        if not new:
            continue
        with suppress(OSError):
            earlier = _intact_files(folder)
            placer = Placer(folder)
            for path in new:
                placer.link(f"{prefix}/{path}", path)
            protect(folder, new)
            listing.write(folder.with_suffix(".listing"), earlier | listing.take(folder, new))


def protect(folder: Path, paths: Collection[str]) -> None:
    """Make the shared ones among these bytecode files read-only.

    Python replaces stale bytecode and never writes into it. Windows would refuse to replace a read-only file.
    """
    if sys.platform != "win32":
        snapshot.take(folder, paths, protect=True)


def _bytecode_folders(cache: Path, lock: Lock) -> list[tuple[Package, Path]]:
    """Return each published package with its folder of bytecode, which has a name such as cpython-312."""
    tag = "cpython-" + "".join(lock.python.split(".")[:2])
    published = [package for package in lock.packages if package.sha256 and not package.needs_building]
    return [(package, entry_of(cache, package.sha256) / tag) for package in published]


def _intact_files(folder: Path) -> listing.Listing:
    return listing.unchanged(folder, listing.read(folder.with_suffix(".listing")) or {})


def _compiled_since(since: float, prefix: Path, files: list[File], tag: str) -> Iterator[str]:
    """Yield the paths of the files' bytecode that is no older than `since`."""
    expected: dict[str, set[str]] = {}
    for file in files:
        if file.path.endswith(".py") and not file.holds_prefix:
            folder, _, module = file.path.removesuffix(".py").rpartition("/")
            expected.setdefault(f"{folder}/__pycache__", set()).add(f"{module}.{tag}.pyc")
    for folder, names in expected.items():
        with suppress(OSError), os.scandir(f"{prefix}/{folder}") as entries:
            for entry in entries:
                if entry.name in names and entry.stat().st_mtime >= since:
                    yield f"{folder}/{entry.name}"

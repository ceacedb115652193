"""Give a prefix the bytecode that jobs in earlier ones compiled. Compiling takes half of a first job's time.

`jobs/share_bytecode.py` stores each file as `PATH SIZE TIME`, where PATH is the module's path from the
standard library's folder with % for each slash. A file that no longer has that size and time was changed.
"""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from envkit.install import layout, snapshot
from envkit.install.cache.unpacked import entry_of
from envkit.install.linking.placing import Placer
from envkit.lock.model import Lock


def link(cache: Path, lock: Lock, prefix: Path, contested: Collection[str], *, is_new_prefix: bool) -> None:
    """Link the packages' cached bytecode into the prefix, and tell its Python where to store more.

    Python ignores bytecode that does not fit its source. In a new prefix, the cache's replaces what a package
    came with, since that must have been stale. The `contested` paths get none: it may be another package's.
    """
    tag = "cpython-" + "".join(lock.python.split(".")[:2])
    published = [package for package in lock.packages if package.sha256 and not package.needs_building]
    entries = [entry_of(cache, package.sha256) for package in published]
    library = layout.site_packages(prefix).parent
    start = library.relative_to(prefix).as_posix()
    placer, placed = Placer(library), []
    for entry in entries:
        with suppress(OSError):  # bytecode only saves time
            for module, file in _stored_in(entry / f"bytecode-{tag}"):
                folder, slash, name = module.rpartition("/")
                path = f"{folder}{slash}__pycache__/{name}.{tag}.pyc"
                is_wanted = is_new_prefix or not os.path.lexists(f"{library}/{path}")
                if is_wanted and f"{start}/{module}.py" not in contested and _is_intact(file):
                    placer.link(file.path, path)
                    placed.append(path)
    protect(library, placed)
    (prefix / layout.CACHE_ENTRIES).write_bytes(b"\0".join(map(bytes, entries)))


def protect(folder: Path, paths: Collection[str]) -> None:
    """Make the shared ones among these bytecode files read-only.

    Python replaces stale bytecode and never writes into it. Windows would refuse to replace a read-only file.
    """
    if sys.platform != "win32":
        snapshot.take(folder, paths, protect=True)


def _stored_in(folder: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield each module's path and newest file. Remove the others, which jobs wrote at the same time."""
    with os.scandir(folder) as files:
        finished = [file for file in files if not file.name.startswith(".")]
    seen = set()
    for file in sorted(finished, key=lambda file: file.name.rpartition(" ")[2], reverse=True):
        module = file.name.rsplit(" ", 2)[0].replace("%", "/")
        if module in seen:
            with suppress(OSError):
                Path(file).unlink()
        elif ".." not in module:
            seen.add(module)
            yield module, file


def _is_intact(file: os.DirEntry[str]) -> bool:
    status = file.stat()
    return file.name.endswith(f" {status.st_size} {status.st_mtime_ns}")

"""What the cache knows of each unpacked package: when it was last found whole, and its bytecode.

Environments hard-link their files from the cache, so an edit in one reaches all that come after it.
"""

import json
import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from envkit import settings
from envkit.files import read_versioned_json, remove_tree, sibling_temp
from envkit.install.contents import Contents, departures
from envkit.lock.model import Lock, Package

FORMAT = 1


def root() -> Path:
    return settings.cache_dir() / "unpacked"


def _stamp(package: Package) -> Path:
    return root() / package.sha256 / "checked.json"


def _shared(lock: Lock, contents: Contents) -> list[Package]:
    return [p for p in lock.packages if p.sha256 and not p.editable and (p.manager, p.name) in contents]


def check(
    lock: Lock, prefix: Path, contents: Contents, thorough: bool, just_unpacked: Collection[Package]
) -> tuple[list[Package], list[str]]:
    """The packages of a new prefix that are not as they were unpacked, and every path unlike its record."""
    started = time.time()
    stamps = {package: read_versioned_json(_stamp(package), FORMAT) for package in _shared(lock, contents)}
    # With no stamp, a package has just been unpacked from a checked file.
    trusted = dict.fromkeys(contents, started)
    trusted |= {(package.manager, package.name): stamp["time"] for package, stamp in stamps.items() if stamp}
    found = departures(prefix, contents, {} if thorough else trusted)
    corrupt = []
    for package, stamp in stamps.items():
        unlike = sorted(_portable(path) for path in found.get((package.manager, package.name), {}))
        is_fresh = not stamp and (package in just_unpacked or not thorough)
        if not is_fresh and not set(unlike) <= set(stamp["unlike"] if stamp else ()):
            corrupt.append(package)
            continue
        # Some packages list their own files wrongly, or change them in a link script.
        record = {"format": FORMAT, "time": started, "unlike": stamp["unlike"] if stamp else unlike}
        path = _stamp(package)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = sibling_temp(path)
        temporary.write_text(json.dumps(record))
        temporary.replace(path)
    return corrupt, sorted(path for paths in found.values() for path in paths)


def _portable(path: str) -> str:
    """The same for every Python."""
    return path.rpartition("site-packages/")[2]


def forget(package: Package) -> None:
    remove_tree(root() / package.sha256)


def _bytecode_folder(package: Package, lock: Lock) -> Path:
    return root() / package.sha256 / _cache_tag(lock)


def _cache_tag(lock: Lock) -> str:
    return "cpython-" + "".join(lock.python.split(".")[:2])


def link_bytecode(lock: Lock, prefix: Path, contents: Contents) -> None:
    """Compiling is half of a first job. Python ignores any of this that does not match its source."""
    for package in _shared(lock, contents):
        kept = _bytecode_folder(package, lock)
        for folder, _, names in os.walk(kept):
            if names:
                _link_all(Path(folder), prefix / Path(folder).relative_to(kept), names)


def keep_bytecode(lock: Lock, prefix: Path, contents: Contents, since: float) -> None:
    """Give the cache what Python has compiled in the prefix since that time."""
    suffix = f".{_cache_tag(lock)}.pyc"
    for package in _shared(lock, contents):
        sources: dict[str, set[str]] = {}
        for file in contents[package.manager, package.name]:
            if file.path.endswith(".py") and not file.holds_prefix:
                folder, _, name = file.path.rpartition("/")
                sources.setdefault(f"{folder}/__pycache__", set()).add(name[:-3] + suffix)
        for folder, names in sources.items():
            with suppress(OSError), os.scandir(f"{prefix}/{folder}") as entries:
                new = [
                    entry.name for entry in entries if entry.name in names and entry.stat().st_mtime >= since
                ]
                if new:
                    _link_all(prefix / folder, _bytecode_folder(package, lock) / folder, new)


def _link_all(source: Path, destination: Path, names: list[str]) -> None:
    with suppress(OSError):  # it only saves time
        destination.mkdir(parents=True, exist_ok=True)
        for name in names:
            (destination / name).unlink(missing_ok=True)
            try:
                os.link(source / name, destination / name)
            except OSError:
                temporary = sibling_temp(destination / name)
                shutil.copy2(source / name, temporary)
                temporary.replace(destination / name)

"""Share compiled bytecode among prefixes through the cache. Compiling is half of a first job's time."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from envkit.install.cache import listing
from envkit.install.cache.unpacked import entry_of
from envkit.install.contents import File, contents_of
from envkit.install.linking.placing import Placer
from envkit.lock.model import Lock, Package


def link(cache: Path, lock: Lock, prefix: Path) -> None:
    """Python ignores any of it that does not match its source."""
    placer = Placer(prefix)
    for _, kept in _folders(cache, lock):
        with suppress(OSError):  # bytecode only saves time
            for path in _sound(kept):
                placer.link(f"{kept}/{path}", path)


def keep(cache: Path, lock: Lock, prefix: Path, contested: Collection[str], since: float) -> None:
    """Give the cache what Python has compiled in the prefix since that time."""
    contents = contents_of(prefix)
    for package, kept in _folders(cache, lock):
        files = [f for f in contents.get((package.manager, package.name), ()) if f.path not in contested]
        if new := list(_compiled(prefix, files, kept.name, since)):
            with suppress(OSError):
                placer, earlier = Placer(kept), _sound(kept)
                for path in new:
                    placer.link(f"{prefix}/{path}", path)
                listing.write(kept.with_suffix(".listing"), earlier | listing.take(kept, new))


def _folders(cache: Path, lock: Lock) -> list[tuple[Package, Path]]:
    """Each is named as Python tags its bytecode."""
    tag = "cpython-" + "".join(lock.python.split(".")[:2])
    return [(p, entry_of(cache, p.sha256) / tag) for p in lock.packages if p.sha256 and not p.needs_building]


def _sound(kept: Path) -> listing.Listing:
    return listing.unchanged(kept, listing.read(kept.with_suffix(".listing")) or {})


def _compiled(prefix: Path, files: list[File], tag: str, since: float) -> Iterator[str]:
    expected: dict[str, set[str]] = {}
    for file in files:
        if file.path.endswith(".py") and not file.holds_prefix:
            folder, _, module = file.path.removesuffix(".py").rpartition("/")
            expected.setdefault(f"{folder}/__pycache__", set()).add(f"{module}.{tag}.pyc")
    for folder, names in expected.items():
        with suppress(OSError), os.scandir(f"{prefix}/{folder}") as entries:
            yield from (
                f"{folder}/{e.name}" for e in entries if e.name in names and e.stat().st_mtime >= since
            )

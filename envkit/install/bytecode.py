"""Share compiled bytecode among prefixes through the cache. Compiling is half of a first job's time."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from envkit.files import replacing
from envkit.install.cache_check import cached_packages, records_of
from envkit.install.contents import Contents
from envkit.lock.model import Lock


def link(cache: Path, lock: Lock, prefix: Path, contents: Contents) -> None:
    """Python ignores any of it that does not match its source."""
    for package in cached_packages(lock, contents):
        kept = records_of(cache, package) / _tag(lock)
        for folder, _, names in os.walk(kept):
            _link_all(Path(folder), prefix / Path(folder).relative_to(kept), names)


def keep(cache: Path, lock: Lock, prefix: Path, contents: Contents, since: float) -> None:
    """Give the cache what Python has compiled in the prefix since that time."""
    tag = _tag(lock)
    for package in cached_packages(lock, contents):
        expected: dict[str, set[str]] = {}
        for file in contents[package.manager, package.name]:
            if file.path.endswith(".py") and not file.holds_prefix:
                folder, _, module = file.path.removesuffix(".py").rpartition("/")
                expected.setdefault(f"{folder}/__pycache__", set()).add(f"{module}.{tag}.pyc")
        for folder, names in expected.items():
            with suppress(OSError), os.scandir(f"{prefix}/{folder}") as entries:
                new = [e.name for e in entries if e.name in names and e.stat().st_mtime >= since]
                _link_all(prefix / folder, records_of(cache, package) / tag / folder, new)


def _tag(lock: Lock) -> str:
    return "cpython-" + "".join(lock.python.split(".")[:2])


def _link_all(source: Path, destination: Path, names: list[str]) -> None:
    if not names:
        return
    with suppress(OSError):  # bytecode only saves time
        destination.mkdir(parents=True, exist_ok=True)
        for name in names:
            (destination / name).unlink(missing_ok=True)
            try:
                os.link(source / name, destination / name)
            except OSError:
                with replacing(destination / name) as temporary:
                    shutil.copy2(source / name, temporary)

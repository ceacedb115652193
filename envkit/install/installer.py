"""A Lock to a finished prefix."""

import json
import re
import sys
import time
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

from envkit import parallel, progress
from envkit.backends.rattler import link as conda
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError, LinkError, is_disk_full
from envkit.files import remove_tree
from envkit.install import downloads, drift, sources, unpacked
from envkit.install.contents import Contents, contents_of
from envkit.install.layout import IN_USE, INSTALLED_LOCK, PIN_MODULE, STATE_FOLDER, site_packages
from envkit.lock.model import Lock, Package
from envkit.lock.writer import render

_PIN = Path(__file__).parents[1] / "jobs" / "pin.py"


@dataclass(frozen=True)
class Installation:
    lock: Lock
    prefix: Path
    contents: Contents
    finished: float

    def keep_bytecode(self) -> None:
        """Call it after the prefix's first job, so that later prefixes need not compile the same."""
        unpacked.keep_bytecode(self.lock, self.prefix, self.contents, self.finished)


def install(
    lock: Lock,
    prefix: Path,
    root: Path,
    *,
    built: Mapping[str, Path] | None = None,
    through_conda_lock: bool = False,
    thorough: bool = False,
) -> Installation:
    """Fill an empty prefix. Local packages are found from `root`, and `built` has wheels for source packages.

    With `thorough`, every file that comes from the cache is hashed.
    """
    if sys.platform != "win32" and (awkward := re.search(r"""['"\\\n]""", str(prefix))):
        raise InputError(
            f"an environment cannot live in {prefix.parent}",
            f"Conda packages paste their path into quoted strings, which its {awkward[0]!r} would break.",
            "Set ENVKIT_ENVS_DIR to a folder with a plainer path, or give --prefix one.",
        )
    unlike: list[str] = []
    if through_conda_lock:
        from envkit.miniforge.conda_lock import install_with_conda_lock

        install_with_conda_lock(lock, prefix, root)
        contents = contents_of(prefix)
    else:
        contents, unlike = _from_a_sound_cache(lock, prefix, root, built or {}, thorough)
        unpacked.link_bytecode(lock, prefix, contents)
    _furnish(lock, prefix)
    drift.record_inventory(prefix, unlike)
    return Installation(lock, prefix, contents, time.time())


def empty(prefix: Path) -> None:
    """The folder itself stays: it may be a mount point."""
    for child in prefix.iterdir():
        if child.is_dir() and not child.is_symlink():
            remove_tree(child)
        else:
            child.unlink()


def _from_a_sound_cache(
    lock: Lock, prefix: Path, root: Path, built: Mapping[str, Path], thorough: bool
) -> tuple[Contents, list[str]]:
    """The prefix's contents, and the paths in it that are unlike their records by nature."""
    forgotten: set[Package] = set()
    while True:
        try:
            _fill(lock, prefix, root, built)
            contents = contents_of(prefix)
            corrupt, unlike = unpacked.check(lock, prefix, contents, thorough, forgotten)
        except LinkError as error:
            corrupt = [p for p in lock.packages if p.is_download and p.filename in error.why]
            if set(corrupt) <= forgotten or is_disk_full(error.why):
                raise
        if not corrupt:
            return contents, unlike
        names = ", ".join(package.name for package in corrupt)
        if set(corrupt) <= forgotten:
            why = "Something is changing the cache while envkit reads it."
            raise EnvkitError(f"the files of {names} do not match their hashes", why, "Try again.")
        progress.warn(f"the cache's files of {names} were changed or are corrupt, so they are unpacked again")
        forgotten.update(corrupt)
        for package in corrupt:
            _forget(package, lock)
        empty(prefix)


def _forget(package: Package, lock: Lock) -> None:
    if package.manager == "conda":
        conda.forget_unpacked(package)
    elif wheel := sources.cached_wheel(package, lock) or downloads.cached(package):
        wheels.forget_unpacked(wheel)
    unpacked.forget(package)


def _fill(lock: Lock, prefix: Path, root: Path, built: Mapping[str, Path]) -> None:
    from_source = [p for p in lock.of("pip") if sources.is_source(p) and p.name not in built]
    published = [p for p in lock.of("pip") if not sources.is_source(p)]
    files = [*lock.of("conda"), *published]
    sources.refuse_if_offline(files, from_source, lock)
    with progress.task(f"Installing {len(lock.packages)} packages", unit="bytes") as advance:
        # Conda's files come first, so that wheels download while those are linked.
        futures = dict(zip(files, parallel.start(lambda p: downloads.fetch(p, advance), files), strict=True))
        try:
            conda.link(
                {package: futures[package].result() for package in lock.of("conda")},
                prefix,
                lock.target.platform,
            )
            provided = _provided_by_conda(lock, prefix)
            _install_as_they_arrive({futures[p]: p.name for p in published if p.name not in provided}, prefix)
        finally:
            for future in futures.values():
                future.cancel()
    wheels.install({name: wheel for name, wheel in built.items() if name not in provided}, prefix)
    for package in sources.in_build_order(from_source, lock):
        if package.name not in provided:
            sources.install(package, lock, prefix, root)


def _provided_by_conda(lock: Lock, prefix: Path) -> set[str]:
    """Locked wheels that a conda package turns out to hold under a name of its own."""
    present = drift.inventory(prefix)["pip"]
    doubled = [package for package in lock.of("pip") if package.name in present and package.is_download]
    for package in doubled:
        if (version := present[package.name][0]) != package.version:
            progress.warn(
                f"a conda package provides {package.name} {version}, so {package.version} is left out"
            )
    return {package.name for package in doubled}


def _install_as_they_arrive(waiting: dict[Future[Path], str], prefix: Path) -> None:
    while waiting:
        arrived, _ = wait(waiting, return_when=FIRST_COMPLETED)
        wheels.install({waiting.pop(future): future.result() for future in arrived}, prefix)


def _furnish(lock: Lock, prefix: Path) -> None:
    """What makes a conda prefix one of envkit's."""
    (prefix / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    (prefix / "conda-meta" / "state").write_text(json.dumps({"env_vars": lock.variables}))
    (prefix / INSTALLED_LOCK).write_bytes(render(lock).encode())
    (prefix / IN_USE).touch()
    if lock.python.startswith("3."):
        site = site_packages(prefix)
        (site / f"{PIN_MODULE}.py").write_bytes(_PIN.read_bytes())
        # Python reads these files in order of name, and the others may add paths through the link.
        (site / f"zz{PIN_MODULE}.pth").write_text(f"import {PIN_MODULE}\n")

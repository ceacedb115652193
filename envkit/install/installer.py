"""A Lock to a finished prefix."""

import re
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import dataclass
from pathlib import Path

from envkit import parallel, progress
from envkit.backends.linking import LinkError
from envkit.backends.rattler import link as conda
from envkit.backends.uv import wheels
from envkit.errors import EnvkitError, InputError
from envkit.files import empty_folder, remove_tree
from envkit.install import bytecode, cache_check, downloads, inventory, layout, variables
from envkit.install.contents import Contents, contents_of
from envkit.install.locate import full_url
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder
from envkit.lock.model import Lock, Package
from envkit.lock.writer import render
from envkit.net.session import Session

_PIN = Path(__file__).parents[1] / "jobs" / "pin.py"

Filler = Callable[[Session, Lock, Path, Path], None]
"""Puts a lock's packages into a prefix, with the project's folder as its last argument."""


@dataclass(frozen=True)
class Installation:
    cache: Path
    lock: Lock
    prefix: Path
    contents: Contents
    finished: float

    def keep_bytecode(self) -> None:
        """Call it after the prefix's first job, so that later prefixes need not compile the same."""
        bytecode.keep(self.cache, self.lock, self.prefix, self.contents, self.finished)


def install(
    session: Session,
    lock: Lock,
    prefix: Path,
    root: Path,
    *,
    built: Mapping[str, Path] | None = None,
    thorough: bool = False,
    filler: Filler | None = None,
) -> Installation:
    """Fill an empty prefix. Local packages are found from `root`, and `built` has wheels for source packages.

    With `thorough`, every file that comes from the cache is hashed. A `filler` replaces envkit's own linking.
    """
    if sys.platform != "win32" and (awkward := re.search(r"""['"\\\n]""", str(prefix))):
        raise InputError(
            f"an environment cannot live in {prefix.parent}",
            f"Conda packages paste their path into quoted strings, which its {awkward[0]!r} would break.",
            "Set ENVKIT_ENVS_DIR to a folder with a plainer path, or give --prefix one.",
        )
    unlike: list[str] = []
    if filler:
        filler(session, lock, prefix, root)
        contents = contents_of(prefix)
    else:
        contents, unlike = _fill_and_check(session, lock, prefix, root, built or {}, thorough)
        bytecode.link(session.cache, lock, prefix, contents)
    _add_own_files(lock, prefix)
    inventory.write(prefix, unlike)
    return Installation(session.cache, lock, prefix, contents, time.time())


def _fill_and_check(
    session: Session, lock: Lock, prefix: Path, root: Path, built: Mapping[str, Path], thorough: bool
) -> tuple[Contents, list[str]]:
    """Starts again when the cache was corrupt. Returns the contents, and the paths unlike their records."""
    refreshed: set[Package] = set()
    while True:
        try:
            _fill(session, lock, prefix, root, built)
            contents = contents_of(prefix)
            corrupt, unlike = cache_check.check(session.cache, lock, prefix, contents, thorough, refreshed)
        except LinkError as error:
            corrupt = [p for p in lock.packages if p.is_download and p.filename in error.damaged]
            if refreshed.issuperset(corrupt):
                raise
        if not corrupt:
            return contents, unlike
        names = ", ".join(package.name for package in corrupt)
        if refreshed.issuperset(corrupt):
            why = "Something is changing the cache while envkit reads it."
            raise EnvkitError(f"the files of {names} do not match their hashes", why, "Try again.")
        progress.warn(f"the cache's files of {names} were changed or are corrupt, so they are unpacked again")
        refreshed.update(corrupt)
        for package in corrupt:
            _drop_from_cache(session, package, lock)
        empty_folder(prefix)


def _drop_from_cache(session: Session, package: Package, lock: Lock) -> None:
    if package.manager == "conda":
        conda.forget_unpacked(session, package.filename)
    elif wheel := sources.cached_wheel(session, package, lock) or downloads.cached(session, package):
        wheels.forget_unpacked(session, wheel.name)
    remove_tree(cache_check.records_of(session.cache, package))


def _fill(session: Session, lock: Lock, prefix: Path, root: Path, built: Mapping[str, Path]) -> None:
    from_source = [package for package in sources.of(lock) if package.name not in built]
    published = [package for package in lock.of("pip") if not sources.is_source(package)]
    # Conda's files come first, so that wheels download while those are linked.
    files, python = [*lock.of("conda"), *published], layout.python_in(prefix)
    downloads.refuse_if_offline(session, sources.missing(session, [*files, *from_source], lock))
    with progress.task(f"Installing {len(lock.packages)} packages", unit="bytes") as advance:
        started = parallel.start(lambda package: downloads.fetch(session, package, advance), files)
        futures = dict(zip(files, started, strict=True))
        try:
            archives = [conda.Archive(p, futures[p].result(), full_url(session, p)) for p in lock.of("conda")]
            conda.link(session, archives, prefix, lock.target.platform)
            provided = _provided_by_conda(lock, prefix)
            waiting = {futures[p]: p.name for p in published if p.name not in provided}
            while waiting:
                arrived, _ = wait(waiting, return_when=FIRST_COMPLETED)
                wheels.install(session, {waiting.pop(future): future.result() for future in arrived}, python)
        finally:
            for future in started:
                future.cancel()
    wheels.install(session, {name: wheel for name, wheel in built.items() if name not in provided}, python)
    builder = Builder(session, lock, prefix, root)
    for package in from_source:
        if package.name not in provided:
            sources.install(builder, package)


def _provided_by_conda(lock: Lock, prefix: Path) -> set[str]:
    """Locked wheels that a conda package turns out to hold under a name of its own."""
    present = inventory.python_versions(prefix)
    doubled = {p.name: p.version for p in lock.of("pip") if p.name in present and p.is_download}
    for name, version in doubled.items():
        if present[name] != version:
            progress.warn(f"a conda package provides {name} {present[name]}, so {version} is left out")
    return set(doubled)


def _add_own_files(lock: Lock, prefix: Path) -> None:
    (prefix / layout.STATE_FOLDER).mkdir(parents=True, exist_ok=True)
    variables.write(prefix, lock)
    (prefix / layout.INSTALLED_LOCK).write_bytes(render(lock).encode())
    (prefix / layout.IN_USE).touch()
    if lock.python.startswith("3."):
        site, module = layout.site_packages(prefix), layout.PIN_MODULE
        (site / f"{module}.py").write_bytes(_PIN.read_bytes())
        # Python reads .pth files in order of name. This one goes last, to see the paths that others add.
        (site / f"zz{module}.pth").write_text(f"import {module}\n")

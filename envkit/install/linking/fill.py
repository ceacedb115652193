"""Download, unpack and link a lock's packages. Each is unpacked while others still download."""

import json
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from envkit import parallel, progress
from envkit.backends.rattler import link as conda
from envkit.files import sha256_of
from envkit.install import downloads, inventory
from envkit.install.cache import unpacked
from envkit.install.contents import Contents, conda_contents, departures, without_losers
from envkit.install.linking import post_link
from envkit.install.linking.overlaps import Claims, Overlap
from envkit.install.linking.wheel import WheelLinker
from envkit.install.locate import full_url
from envkit.install.source import compilers
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder
from envkit.install.source.trees import local_path
from envkit.lock.model import Lock, Package
from envkit.net.session import Session

_WORKERS = 12
"""More than should download at once, since some are always unpacking."""


class Filling:
    def __init__(self, session: Session, lock: Lock, prefix: Path, root: Path, thorough: bool) -> None:
        self._session, self._lock, self._prefix, self._root = session, lock, prefix, root
        self._thorough = thorough
        self._claims = Claims(lock, prefix)
        self._conda: Contents = {}
        self._conda_programs: set[str] = set()
        self._linked_at = 0.0

    def run(self, built: Mapping[str, Path]) -> inventory.Particulars:
        """`built` has wheels for packages that would be built from source."""
        session, lock = self._session, self._lock
        to_build = [package for package in sources.of(lock) if package.name not in built]
        published = [package for package in lock.of("pip") if not sources.is_source(package)]
        files = [*lock.of("conda"), *published]
        downloads.refuse_if_offline(session, sources.missing(session, [*files, *to_build], lock))
        compilers.require(lock, [p for p in to_build if not sources.cached_wheel(session, p, lock)])
        wheels, provided = self._link_published(published)
        builder = Builder(session, lock, self._prefix, self._root)
        for package in sorted(sources.of(lock), key=lambda package: package.name not in built):
            if package.name not in provided:
                self._add_source(wheels, builder, package, built.get(package.name))
        for overlap in self._claims.overlaps():
            progress.warn(_sentence(overlap))
        return self._particulars(wheels)

    def _link_published(self, published: list[Package]) -> tuple[WheelLinker, set[str]]:
        lock, rank = self._lock, self._claims.rank
        # torch's wheels are the largest, so they start first and are linked last. The order of linking is
        # fixed, so that even names that differ only in case end the same way on a disk that ignores it.
        ranked = sorted(published, key=lambda package: rank["pip", package.name])
        ahead = _WORKERS // 3
        files = [*ranked[:ahead], *lock.of("conda"), *ranked[ahead:]]
        with progress.task(f"Installing {len(lock.packages)} packages", unit="bytes") as advance:
            started = parallel.start(lambda package: self._unpacked(package, advance), files, _WORKERS)
            futures = dict(zip(files, started, strict=True))
            try:
                self._link_conda({package: futures[package].result() for package in lock.of("conda")})
                wheels, provided = WheelLinker(self._prefix, self._claims), self._provided_by_conda()
                for package in reversed(ranked):
                    if package.name not in provided:
                        wheels.link(package.name, futures[package].result(), {})
            finally:
                for future in started:
                    future.cancel()
        return wheels, provided

    def _unpacked(self, package: Package, advance: progress.Advance) -> unpacked.Unpacked:
        session = self._session
        was_cached = downloads.cached(session, package)
        path = was_cached or downloads.fetch_locked(session, self._lock, package, advance)

        def checked() -> Path:
            if was_cached:
                session.store.doubt(package.sha256)
            return downloads.fetch(session, package, advance) if was_cached else path

        return unpacked.ensure(session.cache, path.parent.name, package.name, checked, self._thorough)

    def _link_conda(self, trees: Mapping[Package, unpacked.Unpacked]) -> None:
        session, prefix = self._session, self._prefix
        archives = [
            conda.Archive(p, session.store.path_of(p.sha256, p.filename), tree.folder, full_url(session, p))
            for p, tree in trees.items()
        ]
        conda.link(session, archives, prefix, self._lock.target.platform)
        self._linked_at, self._conda = time.time(), conda_contents(prefix)
        self._conda_programs = {p for t in trees.values() for p, e in t.files.items() if e.mode & 0o100}
        files = [(owner, file) for owner, owned in sorted(self._conda.items()) for file in owned]
        for owner, file in files:
            if not file.set_aside:
                self._claims.hold(file.path, owner)
        for owner, file in files:
            if file.set_aside and self._claims.claim(file.path, owner, f"{prefix}/{file.set_aside}"):
                (prefix / file.path).unlink(missing_ok=True)
                shutil.copy2(prefix / file.set_aside, prefix / file.path, follow_symlinks=False)
        post_link.run_all(self._lock, prefix)

    def _provided_by_conda(self) -> set[str]:
        """Locked wheels that a conda package turns out to hold under a name of its own."""
        present = inventory.python_versions(self._prefix)
        doubled = {p.name: p.version for p in self._lock.of("pip") if p.name in present and p.is_download}
        for name, version in doubled.items():
            if present[name] != version:
                progress.warn(f"a conda package provides {name} {present[name]}, so {version} is left out")
        return set(doubled)

    def _add_source(
        self, wheels: WheelLinker, builder: Builder, package: Package, given: Path | None
    ) -> None:
        if package.editable and not given:
            sources.install_editable(builder, package)
            return
        notes = {}
        if package.is_local and not given:
            source = local_path(package, self._root)
            kind = "dir_info" if source.is_dir() else "archive_info"
            notes["direct_url.json"] = json.dumps({"url": source.as_uri(), kind: {}})
        with sources.wheel_of(builder, package, given) as file:
            tree = unpacked.ensure(
                self._session.cache, sha256_of(file), package.name, lambda: file, self._thorough
            )
        wheels.link(package.name, tree, notes)

    def _particulars(self, wheels: WheelLinker) -> inventory.Particulars:
        winners = self._claims.winners()
        # Some conda packages list their own files wrongly, or change them in a link script.
        contents = without_losers(self._conda, winners)
        trusted = {} if self._thorough else dict.fromkeys(contents, self._linked_at)
        unlike = sorted(
            path for paths in departures(self._prefix, contents, trusted).values() for path in paths
        )
        hashed = {file.path for files in contents.values() for file in files if file.sha256}
        programs = (self._conda_programs & hashed).union(wheels.programs) - winners.keys()
        return inventory.Particulars(unlike, winners, sorted(programs))


def _sentence(overlap: Overlap) -> str:
    (winner, loser), paths = (f"{name} ({manager})" for manager, name in overlap[:2]), overlap.paths
    what = paths[0].rpartition("site-packages/")[2]
    if len(paths) > 1:
        what += f" and {len(paths) - 1} more"
    return (
        f"{winner} and {loser} both write {what}, with different contents. The files of {overlap.winner[1]} "
        f"are used. If {overlap.loser[1]} is not needed, remove it, or list it under `envkit: exclude:`"
    )

"""Download, unpack and link a lock's packages. Each is unpacked while others are still downloading."""

import shutil
import stat
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from envkit import __version__, advice, parallel, progress
from envkit.files import remove_file, sha256_of
from envkit.install import downloads, inventory, toolchain
from envkit.install.cache import bytecode, unpacked
from envkit.install.contents import Contents, File, Owner, conda_contents, mismatches, without_losers
from envkit.install.linking import archives, post_link
from envkit.install.linking.overlaps import Claims, Overlap
from envkit.install.linking.wheel import WheelLinker
from envkit.install.snapshot import Snapshot
from envkit.install.source import compilers
from envkit.install.source import packages as sources
from envkit.install.source.builds import Builder
from envkit.install.update import Remains
from envkit.lock.model import Lock, Package
from envkit.net.session import Session

_WORKERS = 12
"""More threads than should download at once, because some of them are always unpacking."""
_EARLY_WHEELS = 4
"""The number of wheels that start downloading before the conda packages do."""


class PrefixFiller:
    """Fills one prefix: conda packages first, then published wheels, then packages built from source."""

    def __init__(
        self, session: Session, lock: Lock, prefix: Path, root: Path, thorough: bool, remains: Remains | None
    ) -> None:
        """`remains` is what the prefix holds already, if it is not empty."""
        self._session = session
        self._lock = lock
        self._prefix = prefix
        self._root = root
        self._thorough = thorough
        self._remains = remains
        self._conda_packages = [] if remains else lock.of("conda")
        self._pip_packages = [p for p in lock.of("pip") if not remains or p.name not in remains.wheels]
        self._claims = Claims(lock, prefix, is_update=remains is not None)
        self._conda_contents: Contents = {}
        self._conda_executables: set[str] = set()
        self._wheel_executables: list[str] = []
        self._crcs: dict[str, int] = {}
        self.protected: Snapshot = dict(remains.files) if remains else {}
        """The files that are known to be guarded against edits, with their sizes and times."""
        self._conda_linked_at = 0

    def run(self, built: Mapping[str, Path]) -> dict[str, Owner]:
        """Install every package, and return the package that owns each path.

        `built` holds ready wheels of source packages, by name.
        """
        session, lock = self._session, self._lock
        to_build = [package for package in sources.of(lock) if package.name not in built]
        published = [package for package in self._pip_packages if not sources.is_source(package)]
        unbuilt = [package for package in to_build if not sources.cached_wheel(session, package, lock)]
        tools = [tool for package in unbuilt for tool in compilers.locked_tools(lock, package)]
        needed = dict.fromkeys([*self._conda_packages, *published, *to_build, *tools])
        if session.offline:
            downloads.refuse_if_offline(session, sources.missing(session, needed, lock))
        compilers.require(lock, unbuilt)

        linker, provided_by_conda = self._link_published(published)
        builder = Builder(session, lock, self._prefix, self._root)
        # The ready wheels go first, because a build may need them.
        for package in sorted(sources.of(lock), key=lambda package: package.name not in built):
            if package.name not in provided_by_conda:
                self._add_source_package(linker, builder, package, built.get(package.name))
        for overlap in self._claims.overlaps():
            progress.warn(_overlap_warning(overlap))
        self._wheel_executables, self._crcs = linker.executables, linker.crcs
        self.protected |= linker.protected
        return self._claims.owners

    def _link_published(self, wheels: list[Package]) -> tuple[WheelLinker, set[str]]:
        """Link the conda packages and the wheels. Also return the names of wheels that conda provides."""
        conda_packages = self._conda_packages
        # torch's wheels are the largest, so they start first and are linked last. The order of linking is
        # fixed, so that names that differ only in case give the same result on a disk that ignores case.
        ranked = sorted(wheels, key=lambda package: self._claims.rank["pip", package.name])
        queue = [*ranked[:_EARLY_WHEELS], *conda_packages, *ranked[_EARLY_WHEELS:]]
        with progress.task(f"Installing {len(self._lock.packages)} packages", unit="bytes") as advance:
            unpack = partial(
                archives.unpack, self._session, self._lock, advance=advance, thorough=self._thorough
            )
            started = parallel.start(unpack, queue, _WORKERS)
            futures = dict(zip(queue, started, strict=True))
            try:
                if conda_packages:
                    self._link_conda({package: futures[package].result() for package in conda_packages})
                linker = WheelLinker(self._prefix, self._claims)
                provided_by_conda = self._provided_by_conda()
                for package in reversed(ranked):
                    if package.name not in provided_by_conda:
                        linker.link(package.name, futures[package].result())
            finally:
                for future in started:
                    future.cancel()
        linked = [*conda_packages, *(package for package in wheels if package.name not in provided_by_conda)]
        for tree in [futures[package].result() for package in linked]:
            bytecode.protect(tree.folder, [path for path in tree.files if path.endswith(".pyc")])
        return linker, provided_by_conda

    def _link_conda(self, trees: Mapping[Package, unpacked.Unpacked]) -> None:
        """Link the conda packages with rattler, settle their overlaps, and run their post-link scripts."""
        archives.link_conda(self._session, trees, self._prefix, self._lock.target.platform)
        self._conda_linked_at = time.time_ns()
        self._conda_contents = conda_contents(self._prefix)
        self._conda_executables = {
            path for tree in trees.values() for path, entry in tree.files.items() if entry.mode & stat.S_IXUSR
        }
        self._settle_conda_overlaps()
        toolchain.escape_compiler_flags(self._prefix)
        post_link.run_all(self._lock, self._prefix, self._conda_contents)

    def _settle_conda_overlaps(self) -> None:
        """Where rattler set a package's file aside for another's, put the file of envkit's winner there."""
        prefix = self._prefix
        files = [(owner, file) for owner, owned in sorted(self._conda_contents.items()) for file in owned]
        for owner, file in files:
            if not file.set_aside:
                self._claims.hold(file.path, owner)
        for owner, file in files:
            if file.set_aside and self._claims.claim(file.path, owner, f"{prefix}/{file.set_aside}"):
                remove_file(prefix / file.path)
                shutil.copy2(prefix / file.set_aside, prefix / file.path, follow_symlinks=False)

    def _provided_by_conda(self) -> set[str]:
        """Return the names of the locked wheels that a conda package of another name turns out to hold."""
        present = inventory.python_versions(self._prefix)
        doubled = [wheel for wheel in self._pip_packages if wheel.name in present and wheel.is_download]
        for wheel in doubled:
            if present[wheel.name] != wheel.version:
                provided = f"{wheel.name} {present[wheel.name]}"
                progress.warn(f"a conda package provides {provided}, so {wheel.version} is left out")
        return {wheel.name for wheel in doubled}

    def _add_source_package(
        self, linker: WheelLinker, builder: Builder, package: Package, ready_wheel: Path | None
    ) -> None:
        """Install a source package from its ready wheel, or else build it."""
        if package.editable and not ready_wheel:
            sources.install_editable(builder, package)
            return
        with sources.wheel_of(builder, package, ready_wheel) as wheel:
            unpack = partial(unpacked.from_file, wheel, filename=wheel.name)
            tree = unpacked.ensure(
                self._session.cache, sha256_of(wheel), package.name, unpack, self._thorough
            )
        linker.link(package.name, tree)

    def file_facts(self, snapshot: Snapshot) -> inventory.FileFacts:
        """Return the facts to record, given a snapshot that was taken after `run`."""

        def may_be_modified(file: File) -> bool:
            if self._thorough or file.path not in snapshot:
                return True
            size, modified_at = snapshot[file.path]
            return file.size not in (None, size) or modified_at > self._conda_linked_at

        winners = self._claims.winners()
        contents = without_losers(self._conda_contents, winners)
        # Some conda packages list their own files wrongly, or change them in a post-link script.
        suspects = {owner: list(filter(may_be_modified, files)) for owner, files in contents.items()}
        modified = sorted(path for paths in mismatches(self._prefix, suspects, {}).values() for path in paths)
        regular_files = {file.path for files in contents.values() for file in files if file.sha256}
        executables = (self._conda_executables & regular_files).union(self._wheel_executables)
        before = self._remains.facts if self._remains else inventory.FileFacts([], {}, [])
        return inventory.FileFacts(
            modified + before.modified_at_install,
            winners | before.winners,
            sorted(executables.union(before.executables) - winners.keys()),
            crcs={**before.crcs, **self._crcs},
            linked_by=__version__,
        )


def _overlap_warning(overlap: Overlap) -> str:
    winner_manager, winner = overlap.winner
    loser_manager, loser = overlap.loser
    what = overlap.paths[0].rpartition("site-packages/")[2]
    if len(overlap.paths) > 1:
        what += f" and {len(overlap.paths) - 1} more"
    return (
        f"{winner} ({winner_manager}) and {loser} ({loser_manager}) both write {what}, with different "
        f"contents. The files of {winner} are used. If {loser} is not needed, remove it, or list it under "
        + advice.key("exclude")
    )

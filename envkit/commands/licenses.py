"""Find the licences of a lock's packages, and write its bill of materials."""

from dataclasses import dataclass, replace
from pathlib import Path

from envkit import parallel, progress
from envkit.backends.indexes import Indexes
from envkit.backends.rattler.solve import Channels
from envkit.backends.remembered import remembered
from envkit.backends.wheel_metadata import MetadataReader, read_local_wheel
from envkit.errors import NotFoundError
from envkit.install.cache import unpacked
from envkit.install.locate import full_url
from envkit.lock.export.cyclonedx import cyclonedx_text
from envkit.lock.licenses import license_in, license_name
from envkit.lock.model import Lock, Package
from envkit.net.pages import Link
from envkit.net.session import Session
from envkit.resolve.sources.stated import build_files

_PARALLEL_READS = 12


def bill_of_materials(session: Session, lock: Lock) -> str:
    """Return the lock as CycloneDX JSON. The same lock always gives the same bytes."""
    return cyclonedx_text(lock, licenses_of(session, lock.packages))


def licenses_of(session: Session, packages: tuple[Package, ...]) -> dict[str, str | None]:
    """Return the licence that each locked file declares, by the package's key, or None if it is unknown.

    Git and local sources are unknown. A file that is not in the cache is read from its server, in part.
    """
    reader = _Reader(session)
    with progress.task("Reading licences"):
        found = parallel.each(reader.license_of, packages, _PARALLEL_READS)
    return {package.key: name for package, name in zip(packages, found, strict=True)}


@dataclass(frozen=True)
class _License:
    name: str | None


class _Reader:
    """Reads each file's licence once, and keeps it in the cache under the file's sha256."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._channels, self._wheels = Channels(session), MetadataReader(session)

    def license_of(self, package: Package) -> str | None:
        if not package.is_download:
            return None
        key = f"license {package.sha256 or package.url}"
        try:
            return remembered(self._session, key, _License, lambda: _License(self._read(package))).name
        except NotFoundError as error:
            progress.warn(f"the licence of {package.label} is unknown: {error.what}")
            return None

    def _read(self, package: Package) -> str | None:
        session = self._session
        stored = session.store.cached(package.sha256, package.filename)
        if package.manager == "conda":
            return license_name(self._channels.license_of(stored or self._url(package)))
        if package.needs_building:
            located = package if stored else replace(package, url=full_url(session, package))
            return license_in(build_files(located, Indexes(session, (), Path())).get("PKG-INFO", ""))
        if stored:
            return read_local_wheel(stored).license
        tree = unpacked.stored(session.cache, package.sha256)
        if tree and (metadata := next(tree.folder.glob("*.dist-info/METADATA"), None)):
            return license_in(metadata.read_text("utf-8", "replace"))
        return self._wheels.read(Link(self._url(package), package.sha256)).license

    def _url(self, package: Package) -> str:
        return self._session.mirrors.served(full_url(self._session, package))

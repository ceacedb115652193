"""A lock's files, from the store or else the network."""

from collections.abc import Iterable
from pathlib import Path

from envkit import progress
from envkit.errors import NetworkError
from envkit.install.locate import full_url
from envkit.legacy import mirrors, settings, store
from envkit.lock.model import Package


def cached(package: Package) -> Path | None:
    return store.cached(package.sha256, package.filename)


def fetch(package: Package, advance: progress.Advance) -> Path:
    """The package's file, checked against its sha256."""
    if path := cached(package):
        return path
    url = full_url(package).partition("#")[0]
    return store.fetch(mirrors.sources_of(url), package.sha256, package.filename, advance)


def refuse_if_offline(missing: Iterable[Package]) -> None:
    names = [package.filename if package.is_download else package.url for package in missing]
    if names and settings.offline:
        raise NetworkError(
            f"the cache lacks {len(names)} of the locked files, and the network is not to be used",
            "\n".join(names),
            "Run it once without --offline, or bring them in a pack: `envkit pack`.",
        )

"""A lock's files, from the store or else the network."""

from collections.abc import Sequence
from pathlib import Path

from envkit import parallel, progress
from envkit.errors import NetworkError
from envkit.install.locate import full_url
from envkit.lock.model import Lock, Package
from envkit.lock.nightly import day_of
from envkit.net.session import Session
from envkit.net.store import HashMismatchError


def cached(session: Session, package: Package) -> Path | None:
    return session.store.cached(package.sha256, package.filename)


def fetch(session: Session, package: Package, advance: progress.Advance) -> Path:
    """The package's file, checked against its sha256."""
    if path := cached(session, package):
        return path
    urls = session.mirrors.sources_of(full_url(session, package).partition("#")[0])
    return session.store.fetch(urls, package.sha256, package.filename, advance)


def fetch_locked(session: Session, lock: Lock, package: Package, advance: progress.Advance) -> Path:
    try:
        return fetch(session, package, advance)
    except HashMismatchError as error:
        if package not in lock.family().values() or not (day := day_of(package.version)):
            raise
        relock = f"envkit lock --target {lock.target.name} --nightly {day} --update torch"
        why = f"{error.why}\nA nightly is sometimes built again, and published under the same name."
        raise error.reworded(
            why=why, hint=f"It was not used. To take the new file, run `{relock}`."
        ) from None


def fetch_all(session: Session, packages: Sequence[Package], title: str) -> dict[Package, Path]:
    with progress.task(title, unit="bytes") as advance:
        return dict(parallel.each(lambda package: (package, fetch(session, package, advance)), packages))


def refuse_if_offline(session: Session, missing: Sequence[Package]) -> None:
    if missing and session.offline:
        raise NetworkError(
            f"the cache lacks {len(missing)} of the locked files, and the network is not to be used",
            "\n".join(package.filename if package.is_download else package.url for package in missing),
            "Run it once without --offline, or bring them in a pack: `envkit pack`.",
        )

"""Get a lock's files from the store, or else from the network."""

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
    """Return the package's file if the store has it intact."""
    return session.store.cached(package.sha256, package.filename)


def urls_of(session: Session, package: Package) -> list[str]:
    """Return the URLs from which to download the package, in the order to try them."""
    return session.mirrors.sources_of(full_url(session, package).partition("#")[0])


def fetch(session: Session, package: Package, advance: progress.Advance) -> Path:
    """Return the package's file, checked against its sha256. Download it if the store lacks it."""
    if path := cached(session, package):
        return path
    return session.store.fetch(urls_of(session, package), package.sha256, package.filename, advance)


def fetch_locked(session: Session, lock: Lock | None, package: Package, advance: progress.Advance) -> Path:
    """Fetch the package, and explain a wrong hash if it is a nightly that was published again."""
    try:
        return fetch(session, package, advance)
    except HashMismatchError as error:
        day = day_of(package.version)
        if not day or not lock or package not in lock.family().values():
            raise
        relock = f"envkit lock --target {lock.target.name} --nightly {day} --update torch"
        why = f"{error.why}\nA nightly is sometimes built again, and published under the same name."
        hint = f"It was not used. To take the new file, run `{relock}`."
        raise error.reworded(why=why, hint=hint) from None


def fetch_all(session: Session, packages: Sequence[Package], title: str) -> dict[Package, Path]:
    """Fetch the packages in parallel, under a progress bar with that title."""
    with progress.task(title, unit="bytes") as advance:
        return dict(parallel.each(lambda package: (package, fetch(session, package, advance)), packages))


def refuse_if_offline(session: Session, missing: Sequence[Package]) -> None:
    """Raise one error that lists all the missing packages, if envkit may not use the network."""
    if missing and session.offline:
        raise NetworkError(
            f"the cache lacks {len(missing)} of the locked files, and envkit is offline",
            "\n".join(package.filename if package.is_download else package.url for package in missing),
            "Run it once without --offline, or bring them in a pack: `envkit pack`.",
        )

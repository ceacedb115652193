"""Keep track of what a search downloads, and remove what only its losing trials needed."""

from collections.abc import Iterable

from envkit.files import remove_tree
from envkit.install.cache.unpacked import entry_of, stored
from envkit.lock.model import Lock
from envkit.net import leases
from envkit.net.session import Session

MOST_BYTES = 2_000_000_000
"""How much the losing trials' downloads may come to. Unpacked, they take about three times as much again."""


class Footprint:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._there_before = {folder.name for folder in session.store.root.glob("*")}
        self._brought: set[str] = set()

    def note(self, lock: Lock) -> None:
        """Remember which of the lock's files are new to the cache. Call it before the lock is installed."""
        hashes = {package.sha256 for package in lock.packages if package.is_download and package.sha256}
        new = hashes - self._there_before - self._brought
        self._brought.update(sha256 for sha256 in new if not entry_of(self._session.cache, sha256).exists())

    def is_too_large(self, kept: Iterable[Lock]) -> bool:
        """Return whether the downloads that none of the `kept` locks needs have passed MOST_BYTES."""
        return sum(map(self._size_of, self._losers(kept))) > MOST_BYTES

    def _size_of(self, sha256: str) -> int:
        """Return the size of a download or, for a large wheel, whose archive is not kept, of its files."""
        size = sum(file.stat().st_size for file in (self._session.store.root / sha256).glob("*"))
        tree = None if size else stored(self._session.cache, sha256)
        return sum(file.size for file in tree.files.values()) if tree else size

    def free(self, kept: Iterable[Lock]) -> None:
        """Remove those downloads and their unpacked files, unless another envkit is using the cache."""
        if leases.other_users(self._session.cache):
            return
        for sha256 in self._losers(kept):
            remove_tree(entry_of(self._session.cache, sha256))
            remove_tree(self._session.store.root / sha256)
            self._brought.discard(sha256)

    def _losers(self, kept: Iterable[Lock]) -> set[str]:
        return self._brought - {package.sha256 for lock in kept for package in lock.packages}
